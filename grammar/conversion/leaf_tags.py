"""Bies tags for the tokens of a CATiB tree."""

from shabaka.grammar.conversion.catib import (
    IDF,
    MOD,
    NOM,
    NOMINALS,
    OBJ,
    PNX,
    PRD,
    PROP,
    PRT,
    VRB,
    VRB_PASS,
    has_article,
)
from shabaka.grammar.conversion.nodes import Node
from shabaka.treebank.errors import InputError, Place
from shabaka.treebank.sentence import Role
from shabaka.treebank.tags import FOREIGN

VERB_TAGS = ("VB", "VBD", "VBP", "VBN")

_FIXED_TAGS = {PNX: "PUNC", PROP: "NNP", VRB_PASS: "VBN", FOREIGN: "FW"}
_TAGS_BY_UPOS = {"ADJ": "JJ", "NUM": "CD", "ADV": "RB", "PRON": "PRP"}
_SOUND_ENDINGS = ("ات", "ون", "ين", "ان", "و", "ي", "ا")


def leaf_tag(node: Node, place: Place | None) -> str:
    """The tag without the mark of the article. It always tells the CATiB tag."""
    token = node.token
    if token.xpos in _FIXED_TAGS:
        return _FIXED_TAGS[token.xpos]
    if token.xpos == VRB:
        return _verb_tag(node)
    if token.xpos == PRT:
        return _particle_tag(node)
    if token.xpos == NOM:
        tag = _nominal_tag(node)
        is_possessive = tag == "PRP" and node.relation == IDF
        return "PRP$" if is_possessive and not node.head.is_in("noun_prepositions") else tag
    raise InputError(
        f"token {node.index} ({token.form}) has the tag {token.xpos or '_'}, which is not one of "
        "CATiB's; convert a UD file to CATiB first",
        place,
    )


def _verb_tag(node: Node) -> str:
    feats = node.token.feats
    if feats.get("Mood") == "Imp" or feats.get("asp") == "c":
        return "VB"
    if aspect := feats.get("Aspect") or feats.get("asp"):
        return "VBP" if aspect in ("Imp", "i") else "VBD"
    return "VBP" if node.form.startswith(("ي", "ت", "ن")) else "VBD"


def _particle_tag(node: Node) -> str:
    has_complement = bool(node.dependents(OBJ, PRD))
    if node.is_in("conjunctions"):
        return "CC"
    if node.is_in("prepositions", "inna", "adverbial_conjunctions") and has_complement:
        return "IN"
    if node.token.upos == "CCONJ" or (
        node.is_in("inna", "adverbial_conjunctions") and not node.is_in("prepositions")
    ):
        return "CC"
    return "IN" if node.token.upos in ("ADP", "SCONJ") else "RP"


def _nominal_tag(node: Node) -> str:
    token = node.token
    upos = _known_upos(node)
    if node.is_in("noun_prepositions") and node.dependents(IDF) and upos in (None, "ADP"):
        return "IN"
    if node.is_in("relative_adverbs") or (
        node.is_in("adverbial_conjunctions") and node.dependents(OBJ)
    ):
        return "WRB"
    if upos in _TAGS_BY_UPOS:
        return _TAGS_BY_UPOS[upos]
    if upos in (None, "DET"):
        if node.is_in("demonstratives"):
            return "DT"
        if upos or node.is_in("relative_pronouns", "free_relatives"):
            return "WP"
        if token.role is Role.ENCLITIC or node.is_in("personal_pronouns"):
            return "PRP"
        if token.form[:1].isdecimal() or node.is_in("ten", "tens", "large_numbers"):
            return "CD"
        if _looks_attributive(node):
            return "JJ"
    is_plural = token.feats.get("Number") in ("Plur", "Dual") or token.feats.get("num") in (
        "p",
        "d",
    )
    return "NNS" if is_plural and node.form.endswith(_SOUND_ENDINGS) else "NN"


def _known_upos(node: Node) -> str | None:
    upos = node.token.upos or node.token.feats.get("ud")
    return None if upos == "X" or upos in _FIXED_TAGS or upos == NOM else upos


def _looks_attributive(node: Node) -> bool:
    """A modifier that follows its noun at once and agrees with it in definiteness."""
    head = node.head
    return (
        node.relation == MOD
        and head.token.xpos in NOMINALS
        and head.index == node.index - 1
        and not node.dependents(IDF)
        and has_article(node.token.form) == has_article(head.token.form)
    )
