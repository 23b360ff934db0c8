"""Find the analyses in a lattice that someone else made, so that its arcs can be tagged."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from shabaka.lattice.analysis import Analysis, Reading
from shabaka.lattice.labels import LabelSet
from shabaka.lattice.lattice import Arc
from shabaka.lattice.normalization import clean
from shabaka.treebank.sentence import Role, Token


class Route(NamedTuple):
    """A path through one word, as indices of arcs."""

    arcs: tuple[int, ...]
    weight: float


def predicted(arc: Arc, labels: LabelSet, label: int) -> Arc:
    _, upos, xpos, feats = labels.labels[label]
    return arc._replace(upos=upos, xpos=xpos, feats=feats, hint=labels.hints[label])


def token_analysis(tokens: Sequence[Token | Arc], readings: Sequence[Reading] = ()) -> Analysis:
    """The tokens of one word. Unless their roles name one base, it is the longest that may be."""
    forms = tuple([clean(token.form) for token in tokens])
    if len(forms) == 1:
        return Analysis(forms, 0, tuple(readings))
    ranks = [(token.role == Role.BASE, len(token.form)) for token in tokens]
    return Analysis(forms, ranks.index(max(ranks)), tuple(readings))


def word_routes(arcs: Sequence[Arc]) -> Iterator[list[Route]]:
    """For each word, the best route through each of its arcs, likeliest first.

    All routes could be exponentially many. Words that an arc spans count as one.
    """
    start, reach = 0, 0
    for i, arc in enumerate(arcs):
        if i and arc.source >= reach and arc.word != arcs[i - 1].word:
            yield _routes(arcs, range(start, i))
            start = i
        reach = max(reach, arc.target)
    if arcs:
        yield _routes(arcs, range(start, len(arcs)))


def _routes(arcs: Sequence[Arc], own: range) -> list[Route]:
    if len(own) == 1:
        return [Route((own[0],), 0.0)]
    heads = {arcs[own[0]].source: Route((), 0.0)}
    tails = {max(arcs[i].target for i in own): Route((), 0.0)}
    for i in own:
        head, target = heads[arcs[i].source], arcs[i].target
        if target not in heads or head.weight + arcs[i].weight > heads[target].weight:
            heads[target] = Route((*head.arcs, i), head.weight + arcs[i].weight)
    for i in reversed(own):
        tail, source = tails[arcs[i].target], arcs[i].source
        if source not in tails or tail.weight + arcs[i].weight >= tails[source].weight:
            tails[source] = Route((i, *tail.arcs), tail.weight + arcs[i].weight)
    found = {}
    for i in own:
        head, tail = heads[arcs[i].source], tails[arcs[i].target]
        found[(*head.arcs, i, *tail.arcs)] = head.weight + arcs[i].weight + tail.weight
    best = max(found.values())
    return [Route(each, found[each] - best) for each in sorted(found, key=lambda r: -found[r])]
