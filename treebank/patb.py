"""From the leaves of Penn Arabic Treebank (PATB) trees to tokens and words."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from shabaka.treebank.arabic import is_arabic, strip_diacritics
from shabaka.treebank.clitics import PARTICLES, PREPOSITIONS, PRONOUNS
from shabaka.treebank.conll import parse_pairs
from shabaka.treebank.scripts import Script, token_from_buckwalter
from shabaka.treebank.sentence import Token, Word
from shabaka.treebank.tags import EMPTY_TAG, patb_features, reduce_tag, stem_tag
from shabaka.treebank.tree import Tree
from shabaka.treebank.words import assign_roles, group_tokens, is_punctuation

_NULL_MORPHEME = re.compile(r"\+?(?:\((?:null|نُ?لل)\)|\[(?:nll|نلل)\]|^nullp$|^نُ?للة$)\+?")
_INNER_JOIN = re.compile(r"(?<=.)-?\+-?(?=.)")
_ESCAPES = {"-PLUS-": "+", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_ESCAPE = re.compile("|".join(_ESCAPES))
_CLOSING = frozenset(".،,؛;؟?!:)]»%")
_OPENING = frozenset("([«")


class Leaf(NamedTuple):
    """A leaf that is a token, with what was taken off its form and tag."""

    node: Tree
    joins_previous: bool
    joins_next: bool
    features: str

    @property
    def form(self) -> str:
        return self.node.form or ""


def clean_leaves(tree: Tree, script: Script) -> list[Leaf]:
    """Take features off the labels and marks off the forms, in place."""
    leaves: list[Leaf] = []
    for node in tree.preorder():
        features = ""
        if node.label.find("##") > 0:
            node.label, features = node.label.split("##")[:2]
        if node.form is None or node.label == EMPTY_TAG:
            continue
        before = after = False
        if script is not Script.OTHER:
            node.form, before, after = _clean_form(node.form, node.label, script)
            if leaves and leaves[-1].joins_next and node.form[1:2].isalnum():
                # After a proclitic, the hyphen on a number or a Latin word is a mark too.
                node.form = node.form.removeprefix("-")
        if not node.form:
            host = strip_diacritics(leaves[-1].form) if leaves else ""
            if not (_is_pronoun(node.label) and host.endswith(("ي", "ى"))):
                node.label, node.form = EMPTY_TAG, "*"
                continue
            # The pronoun "my" has merged with the ya of its host.
            node.form = "ي"
        leaves.append(Leaf(node, before, after, features))
    return leaves


@lru_cache(maxsize=1 << 16)
def _clean_form(form: str, tag: str, script: Script) -> tuple[str, bool, bool]:
    """The form, empty if it has no letter of its own, and its marks on either side."""
    if form in _ESCAPES:
        return _ESCAPES[form], False, False
    shielded = form.replace("-PLUS-", "\0")
    text = _NULL_MORPHEME.sub("", _ESCAPE.sub(lambda match: _ESCAPES[match[0]], shielded))
    text = _INNER_JOIN.sub("", text)
    bare = text.strip("-+")
    if script is Script.BUCKWALTER:
        bare = token_from_buckwalter(bare, tag)
    marks = text.startswith(("-", "+")), text.endswith(("-", "+"))
    if is_arabic(bare):
        return bare.replace("\0", "+"), *marks
    is_silent = _is_pronoun(tag) and (text.strip("-+") in ("~a", "a") or is_punctuation(bare))
    if is_silent or (not bare and _NULL_MORPHEME.search(form)):
        return "", *marks
    # Hyphens and plus signs belong to numbers, punctuation and Latin words.
    kept = shielded.replace("\0", "+")
    return token_from_buckwalter(kept, tag) if script is Script.BUCKWALTER else kept, False, False


def _is_pronoun(tag: str) -> bool:
    return reduce_tag(tag, "bies") in ("PRP", "PRP$")


def leaf_token(leaf: Leaf) -> Token:
    token = Token(leaf.form, xpos=leaf.node.label)
    if leaf.features:
        features = parse_pairs(leaf.features)
        token.lemma = features.pop("lem", None)
        token.feats = patb_features(features.get("atbpos", "")) | features
    return token


def joins_from_marks(leaves: Sequence[Leaf]) -> list[bool]:
    """For each pair of neighbours, whether they are in one word. One mark is enough."""
    return [left.joins_next or right.joins_previous for left, right in pairwise(leaves)]


def joins_from_tags(leaves: Sequence[Leaf]) -> list[bool]:
    """The same for leaves without marks, from their tags and forms."""
    tokens = [(strip_diacritics(leaf.form), leaf.node.label) for leaf in leaves]
    return [_is_proclitic(*left) or _is_enclitic(*left, *right) for left, right in pairwise(tokens)]


def _is_proclitic(form: str, tag: str) -> bool:
    if form == "ال":
        return reduce_tag(tag, "bies") in ("DT", "RP")
    is_particle = reduce_tag(tag, "bies") in ("CC", "IN", "RP")
    return is_particle and (form in PARTICLES or form in PREPOSITIONS)


def _is_enclitic(host: str, host_tag: str, form: str, tag: str) -> bool:
    if form in ("ما", "من"):
        return host in ("من", "عن", "م", "ع") and reduce_tag(host_tag, "bies") == "IN"
    if not (form in PRONOUNS and _is_pronoun(tag) and is_arabic(host)):
        return False
    if form not in ("هما", "هم", "هن") or reduce_tag(tag, "bies") == "PRP$":
        return True
    # These are free pronouns too. Compound tags tell a verb's object from its subject.
    host_kind = reduce_tag(host_tag, "bies")
    if host_kind.startswith("VB") and stem_tag(host_tag) not in (None, "PSEUDO_VERB", "VERB"):
        return "_DO" in tag
    is_host = host_kind.startswith("VB") or host_kind == "IN" or host in ("لكن", "إن", "إيا")
    return "_DO" in tag or (is_host and host not in ("إذا", "اذا", "إذ", "لو", "بينما", "حيث"))


def rebuild_words(tokens: Sequence[Token], joins: Sequence[bool]) -> list[Word]:
    """Words as a newspaper prints them: no diacritics, and punctuation set close."""
    words = group_tokens(tokens, joins)
    for word in words:
        word.form = strip_diacritics(word.form).replace("ٱ", "ا")
        assign_roles(word.tokens)
    for word, following in pairwise(words):
        if word.form in _OPENING or following.form in _CLOSING:
            word.space_after = False
    return words
