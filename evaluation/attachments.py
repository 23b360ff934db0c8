"""The kinds of attachment that Marton, Habash and Rambow (2013) score apart (section 8.3)."""

from collections.abc import Iterable, Sequence
from itertools import compress

from shabaka.evaluation.agreement import Attachment, agreement_shares
from shabaka.evaluation.counts import Shares, shares
from shabaka.evaluation.scoring import Scores
from shabaka.treebank.clitics import PREPOSITIONS
from shabaka.treebank.features import morphology
from shabaka.treebank.sentence import Sentence, Token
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


def accuracy_by_type(gold: Iterable[Sequence[Token]], hits: Iterable[bool]) -> Shares:
    """A hit is a token's."""
    types = (each for tokens in gold for each in attachment_types(tokens))
    return shares(TYPES, zip(types, hits, strict=True))


def attachment_shares(gold: Sequence[Sentence], scores: Scores) -> dict[str, Shares]:
    """Agreement is judged by the gold features, over the arcs between tokens that are right."""
    alignment, system, ours = scores.alignment, scores.alignment.system, scores.alignment.gold
    attachments: list[Attachment] = [(None, None)] * len(ours.forms)
    for token, partner in zip(alignment.gold_tokens, alignment.system_tokens, strict=True):
        head, sentence = alignment.to_gold[system.heads[partner]], ours.sentence_of_token[token]
        start, end = ours.sentence_starts[sentence : sentence + 2]
        number = int(head - start + 1) if start <= head < end else None
        attachments[token] = number, system.relations[partner]
    sentences = [sentence.tokens for sentence in compress(gold, scores.chosen)]
    chosen = compress(attachments, scores.chosen[ours.sentence_of_token])
    return {
        "attachment_types": accuracy_by_type(sentences, scores["LAS"].hits.tolist()),
        "agreement": agreement_shares(sentences, chosen),
        "gold_agreement": agreement_shares(sentences),
    }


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
