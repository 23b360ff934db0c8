"""The kinds of attachment that Marton, Habash and Rambow (2013) score apart (section 8.3)."""

from collections.abc import Iterable, Sequence

from shabaka.treebank.clitics import PREPOSITIONS
from shabaka.treebank.features import morphology
from shabaka.treebank.sentence import Token
from shabaka.treebank.tags import CATIB_RELATIONS

TYPES = ("SBJ", "OBJ", "MOD-N", "MOD-Prep", "IDF")

_FROM_UD = {"nsubj": "SBJ", "csubj": "SBJ", "obj": "OBJ", "iobj": "OBJ", "ccomp": "OBJ"}
_UD_MODIFIERS = ("nmod", "obl", "amod", "appos", "det")
# For a treebank whose PRT does not tell a preposition from a conjunction.
_PREPOSITIONS = PREPOSITIONS | {"من", "إلى", "الى", "عن", "على", "في", "حتى", "منذ", "مذ"}
_NOMINALS = ("NOM", "PROP")
_MODIFIED = (*_NOMINALS, "VRB", "VRB-PASS")


def attachment_types(gold: Sequence[Token]) -> list[str | None]:
    """Each token's type in a CATiB or UD tree, if it has one."""
    if all(token.relation in CATIB_RELATIONS for token in gold):
        objects = {token.head for token in gold if token.relation == "OBJ"}
        return [_catib_type(each, gold, i in objects) for i, each in enumerate(gold, 1)]
    marked = {token.head for token in gold if token.relation == "case"}
    return [_ud_type(each, gold, i in marked) for i, each in enumerate(gold, 1)]


def accuracy_by_type(
    gold: Iterable[Sequence[Token]], hits: Iterable[bool]
) -> dict[str, tuple[int, int]]:
    """How many attachments of each type are right, and how many there are. A hit is a token's."""
    types = (each for tokens in gold for each in attachment_types(tokens))
    found: dict[str | None, list[bool]] = {name: [] for name in (*TYPES, None)}
    for name, hit in zip(types, hits, strict=True):
        found[name].append(bool(hit))
    return {name: (sum(found[name]), len(found[name])) for name in TYPES}


def _catib_type(token: Token, tokens: Sequence[Token], has_object: bool) -> str | None:
    if token.relation != "MOD":
        return token.relation if token.relation in TYPES else None
    if not token.head or morphology(tokens[token.head - 1]).catib not in _MODIFIED:
        return None
    own = morphology(token)
    if own.catib in _NOMINALS:
        return "MOD-N"
    is_preposition = own.part_of_speech == "prep" if own.is_described else own.form in _PREPOSITIONS
    return "MOD-Prep" if is_preposition and has_object else None


def _ud_type(token: Token, tokens: Sequence[Token], has_preposition: bool) -> str | None:
    """UD hangs a preposition from its noun, so it is the noun's attachment that counts."""
    relation = (token.relation or "").partition(":")[0]
    if relation not in _UD_MODIFIERS or not token.head:
        return _FROM_UD.get(relation)
    if has_preposition:
        return "MOD-Prep"
    is_construct = tokens[token.head - 1].feats.get("Definite") == "Cons"
    return "IDF" if relation == "nmod" and is_construct else "MOD-N"
