"""CATiB tags for UD Arabic-PADT tokens."""

import re

from shabaka.grammar.conversion.catib import NOM, PNX, PROP, PRT, VRB, VRB_PASS, has_article
from shabaka.grammar.conversion.nodes import Node
from shabaka.treebank.arabic import is_arabic, strip_diacritics

PRONOUN_CLASSES = ("personal_pronouns", "demonstratives", "relative_pronouns")
CLAUSE_RELATIONS = ("acl", "advcl", "ccomp", "csubj", "parataxis")

_PARTICLE_CLASSES = ("prepositions", "conjunctions", "adverbial_conjunctions", "inna", "particles")
_VERB_SHAPE = re.compile("^(?!ال)(?:[يتنأا].*[^ة]|..+(?:ت|وا|نا))$")
_COMMON_SHAPE = re.compile("^(?:[وبك]ال|لل)...|...(?:ات|ية|يين)$|...اً$")


def catib_tag(node: Node) -> str:
    token = node.token
    match token.upos:
        case "PUNCT":
            return PNX
        case "SYM":
            return NOM if token.form in "%٪$€£" else PNX
        case "VERB":
            return VRB_PASS if token.feats.get("Voice") == "Pass" else VRB
        case "AUX":
            is_verb = node.relation == "cop" or "Person" in token.feats
            return VRB if is_verb else PRT
        case "ADP":
            return PRT if node.is_in("prepositions") else NOM
        case "CCONJ" | "SCONJ" | "PART" | "INTJ":
            return NOM if node.is_in("relative_adverbs") else PRT
        case "ADV":
            return PRT if node.is_in(*_PARTICLE_CLASSES) else NOM
        case "PROPN":
            return PROP
        case "NOUN":
            return PROP if node.is_in("names") else NOM
        case "X":
            return _unanalysed_tag(node)
    return NOM


def _unanalysed_tag(node: Node) -> str:
    """PADT's X is mostly a name, but also any word that its analyzer missed."""
    form, feats = node.token.form, node.token.feats
    if "Foreign" in feats or not is_arabic(form):
        return PROP
    if "Abbr" in feats:
        is_unit = node.head.token.upos == "NUM"
        return NOM if is_unit or node.is_in("common_abbreviations") else PROP
    if node.is_in(*PRONOUN_CLASSES, "large_numbers", "unanalysed_nouns"):
        return NOM
    if node.is_in("kana") and not node.dependents("case"):
        return VRB
    is_function_word = node.relation in ("case", "mark", "cc", "fixed", "advmod", "aux")
    if node.is_in(*_PARTICLE_CLASSES) and (is_function_word or not node.is_in("prepositions")):
        return PRT
    if _is_verb(node):
        return VRB
    if is_function_word or node.relation in ("amod", "xcomp"):
        return NOM
    if node.is_in("names", "name_prefixes") or _is_beside_name(node):
        return PROP
    is_common = (
        _COMMON_SHAPE.search(form)
        or node.dependents("det", "obj", "obl:arg")
        or any(_is_genitive(node, child) or _agrees(node, child) for child in node.right)
    )
    return NOM if is_common or form.endswith("ة") else PROP


def _is_verb(node: Node) -> bool:
    if any(child.token.upos == "ADP" for child in node.dependents("case")):
        return False
    has_arguments = node.dependents("nsubj", "obj", "ccomp", "aux", "mark", "advmod")
    is_clause = node.relation in CLAUSE_RELATIONS and node.dependents("obl", "obl:arg", "xcomp")
    shaped = _VERB_SHAPE.match(strip_diacritics(node.token.form))
    return bool(shaped and (has_arguments or is_clause))


def _is_beside_name(node: Node) -> bool:
    linked = [node.head, *node.head.children] if node.relation in ("nmod", "flat") else []
    return not _COMMON_SHAPE.match(node.token.form) and any(
        abs(other.index - node.index) == 1 and other.token.upos in ("X", "PROPN")
        for other in [*linked, *node.dependents("nmod", "flat")]
    )


def _is_genitive(node: Node, child: Node) -> bool:
    return (
        child.index == node.index + 1
        and not has_article(node.token.form)
        and child.token.upos in ("NOUN", "PRON")
        and child.token.feats.get("Case") == "Gen"
    )


def _agrees(node: Node, child: Node) -> bool:
    """An indefinite adjective shows that its noun is no name."""
    return child.relation == "amod" and child.token.feats.get("Definite") == "Ind"
