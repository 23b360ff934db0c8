"""Tagging the arcs of lattices that someone else made, by the analyses that lie in them."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from shabaka.lattice.analysis import Analysis
from shabaka.lattice.encoding import Rows
from shabaka.lattice.lattice import Lattices, Prediction
from shabaka.lattice.settings import LEAST_PROBABILITY
from shabaka.lattice.weighing import CrfWeigher
from shabaka.treebank.arabic import is_arabic
from shabaka.treebank.clitics import PARTICLES, PREPOSITIONS, PRONOUNS, infer_roles, join_tokens
from shabaka.treebank.forms import clean, fixed_tags, is_plain
from shabaka.treebank.sentence import Role

# These pronouns are more often words of their own.
_ALSO_WORDS = ("ك", "كما")
_LETTERS = re.compile(r"[^\W_]+")
# A letter that is no word or clitic, and is common as an abbreviation.
_INITIAL = "د"


class Route(NamedTuple):
    """A path through one word, as indices of arcs."""

    arcs: tuple[int, ...]
    weight: float


class Tagger:
    """Threads may share one."""

    def __init__(self, weigher: CrfWeigher) -> None:
        self._weigher = weigher
        size = weigher.encoder.settings.cached_words
        self._rows: Callable[..., Rows] = lru_cache(size)(self._encode)

    def tag(self, lattices: Lattices) -> list[Prediction]:
        """Each arc's, from the likeliest analysis that has it."""
        forms, (words, roles) = (
            list(map(_first_word, lattices.forms)),
            _with_clitics_joined(lattices),
        )
        graph = _Graph(
            lattices.sources.tolist(), lattices.targets.tolist(), lattices.weights.tolist()
        )
        rows, offsets, all_routes = [], [0], []
        for start, end in lattices.ranges():
            for routes in graph.word_routes(range(start, end), words):
                analyses = [token_analysis([(forms[i], roles[i]) for i in r.arcs]) for r in routes]
                rows.append(self._rows(tuple(analyses), tuple([each.weight for each in routes])))
                all_routes += routes
            offsets.append(len(rows))
        weighed = self._weigher.decode(rows, offsets)
        best, chances = [0] * len(forms), [-1.0] * len(forms)
        found = zip(
            all_routes, weighed.first_rows.tolist(), weighed.posteriors.tolist(), strict=True
        )
        for route, first, chance in found:
            for row, i in enumerate(route.arcs, first):
                if chance > chances[i]:
                    best[i], chances[i] = row, chance
        labels = weighed.label_set.fitted(
            weighed.labels[best].tolist(), map(fixed_tags, lattices.forms)
        )
        return [weighed.label_set.predictions[label] for label in labels]

    def _encode(self, analyses: Sequence[Analysis], weights: Sequence[float]) -> Rows:
        bounded = [max(weight, math.log(LEAST_PROBABILITY)) for weight in weights]
        return self._weigher.encoder.word(join_tokens(analyses[0].forms), analyses, bounded)


def token_analysis(tokens: Sequence[tuple[str, Role]]) -> Analysis:
    """The tokens of one word. Unless their roles name one base, it is the longest that may be."""
    forms = tuple([clean(form) for form, _ in tokens])
    if len(forms) == 1:
        return Analysis(forms)
    ranks = [(role == Role.BASE, len(form)) for form, role in tokens]
    return Analysis(forms, ranks.index(max(ranks)))


def _with_clitics_joined(lattices: Lattices) -> tuple[list[int], list[Role]]:
    """The arcs' words and roles. Where tokens came one to a word, evident clitics join their hosts.

    The CRF knows a pronoun suffix only as part of a word.
    """
    words, roles, sources = lattices.words.copy(), lattices.roles.copy(), lattices.sources.tolist()
    for a, b in lattices.ranges():
        if words[a:b] == sources[a:b] == list(range(b - a)):
            forms = list(map(clean, lattices.forms[a:b]))
            starts = [i for i in range(b - a) if not (i and _is_joined(forms[i - 1], forms[i]))]
            for word, (start, end) in enumerate(pairwise([*starts, b - a])):
                words[a + start : a + end] = [word] * (end - start)
                roles[a + start : a + end] = infer_roles(forms[start:end], [None] * (end - start))
    return words, roles


def _first_word(form: str) -> str:
    """An Arabic token with a hyphen or dot stands for its first word, or for an initial.

    The CRF has seen such marks only in punctuation.
    """
    if form.isalpha() or not is_arabic(form) or fixed_tags(form):
        return form
    parts = _LETTERS.findall(clean(form))
    if parts == [clean(form)]:
        return form
    return next((part for part in parts if len(part) > 1 and is_arabic(part)), _INITIAL)


def _is_joined(form: str, following: str) -> bool:
    is_proclitic = form in PARTICLES or form in PREPOSITIONS
    is_enclitic = following in PRONOUNS and following not in _ALSO_WORDS
    return (is_proclitic or is_enclitic) and is_plain(form) and is_plain(following)


class _Graph(NamedTuple):
    sources: list[int]
    targets: list[int]
    weights: list[float]

    def word_routes(self, arcs: range, words: Sequence[int]) -> Iterator[list[Route]]:
        """For each word of a sentence, the best route through each of its arcs, likeliest first.

        All routes could be exponentially many. Words that an arc spans count as one.
        """
        start, reach = arcs.start, 0
        for i in arcs:
            if i > start and self.sources[i] >= reach and words[i] != words[i - 1]:
                yield self._routes(range(start, i))
                start = i
            reach = max(reach, self.targets[i])
        if arcs:
            yield self._routes(range(start, arcs.stop))

    def _routes(self, own: range) -> list[Route]:
        if len(own) == 1:
            return [Route((own[0],), 0.0)]
        sources, targets, weights = self
        heads = {sources[own[0]]: Route((), 0.0)}
        tails = {max(targets[i] for i in own): Route((), 0.0)}
        for i in own:
            head, target = heads[sources[i]], targets[i]
            if target not in heads or head.weight + weights[i] > heads[target].weight:
                heads[target] = Route((*head.arcs, i), head.weight + weights[i])
        for i in reversed(own):
            tail, source = tails[targets[i]], sources[i]
            if source not in tails or tail.weight + weights[i] >= tails[source].weight:
                tails[source] = Route((i, *tail.arcs), tail.weight + weights[i])
        found = {}
        for i in own:
            head, tail = heads[sources[i]], tails[targets[i]]
            found[(*head.arcs, i, *tail.arcs)] = head.weight + weights[i] + tail.weight
        best = max(found.values())
        return [Route(each, found[each] - best) for each in sorted(found, key=lambda r: -found[r])]
