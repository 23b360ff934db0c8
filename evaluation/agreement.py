"""How grammatical trees are in gender and number (Marton, Habash and Rambow 2013, section 8.3)."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from shabaka.evaluation.counts import Shares, shares
from shabaka.treebank.agreement import NOUN, VERB, agreement_class, agrees
from shabaka.treebank.features import morphology
from shabaka.treebank.sentence import Token

KINDS = ("subject-verb", "noun-adjective")
# A head, from 1 or 0 for a root, and a relation.
Attachment = tuple[int | None, str | None]

_RELATIONS = {
    ("SBJ", VERB): KINDS[0],
    ("nsubj", VERB): KINDS[0],
    ("MOD", NOUN): KINDS[1],
    ("amod", NOUN): KINDS[1],
}


class Pair(NamedTuple):
    """`head` and `dependent` count tokens from 1."""

    kind: str
    head: int
    dependent: int
    agrees: bool


def agreement_pairs(
    tokens: Sequence[Token], tree: Sequence[Attachment] | None = None
) -> Iterator[Pair]:
    """The pairs in a CATiB or UD tree, by default the tokens' own, judged by the tokens' features.

    A pair is left out if its noun comes first and is coordinated, as the whole may be what agrees.
    """
    if tree is None:
        tree = [(token.head, token.relation) for token in tokens]
    described = list(map(morphology, tokens))
    classes = list(map(agreement_class, described))
    coordinated = {
        head
        for (head, relation), token in zip(tree, described, strict=True)
        if relation == "conj" or (relation == "MOD" and token.part_of_speech == "conj")
    }
    for dependent, (head, relation) in enumerate(tree, 1):
        if not (head and relation):
            continue
        kind = _RELATIONS.get((relation.partition(":")[0], classes[head - 1][0]))
        verdict = agrees(classes[head - 1], classes[dependent - 1], head < dependent)
        if kind and verdict is not None:
            noun = dependent if kind == KINDS[0] else head
            if noun not in coordinated or noun == max(head, dependent):
                yield Pair(kind, head, dependent, verdict)


def agreement_shares(
    sentences: Iterable[Sequence[Token]], attachments: Iterable[Attachment] | None = None
) -> Shares:
    """Of the sentences' own trees, or of those that an attachment for each token makes."""
    rest = attachments and iter(attachments)
    pairs = (agreement_pairs(s, [*islice(rest, len(s))] if rest else None) for s in sentences)
    return shares(KINDS, ((pair.kind, pair.agrees) for own in pairs for pair in own))
