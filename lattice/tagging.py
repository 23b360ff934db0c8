"""Tagging the arcs of lattices that someone else made, by the analyses that lie in them."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from shabaka.lattice.analysis import Analysis
from shabaka.lattice.builtin import BuiltinAnalyzer
from shabaka.lattice.full_analyses import LexiconAnalyzer
from shabaka.lattice.lattice import Lattices
from shabaka.lattice.settings import LEAST_PROBABILITY, SETTINGS
from shabaka.lattice.weighing import Weighed, Weigher
from shabaka.lattice.word_types import Analyses, WordType
from shabaka.morphology import tags
from shabaka.treebank.arabic import is_arabic
from shabaka.treebank.batch import offsets_of, transposed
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

    def __init__(self, weigher: Weigher, builtin: BuiltinAnalyzer | LexiconAnalyzer) -> None:
        self._weigher, self._builtin = weigher, builtin
        self._word_type = lru_cache(SETTINGS.cached_words)(self._describe)

    def tag(
        self, lattices: Lattices, threshold: float = 1, wanted: Sequence[str | None] = ()
    ) -> Lattices:
        """Each arc with the tag and reading of its likeliest analysis, by preference one with its
        `wanted` UPOS. Another word class whose share is above `threshold` gets an arc beside it.
        """
        analyses, routes = self.analyze(lattices)
        weighed = self._weigher.weigh(analyses)
        return tag_routes(lattices, routes, analyses, weighed, threshold, wanted)

    def analyze(self, lattices: Lattices) -> tuple[Analyses, list[list[Route]]]:
        """The lattices' words, and the routes through each, which are its analyses."""
        words, roles = _with_clitics_joined(lattices)
        forms = list(map(_first_word, lattices.forms))
        graph = _Graph(
            lattices.sources.tolist(), lattices.targets.tolist(), lattices.weights.tolist()
        )
        by_sentence = [list(graph.word_routes(range(*own), words)) for own in lattices.ranges()]
        all_routes = list(chain(*by_sentence))
        types = [
            self._word_type(
                *[(tuple([(forms[i], roles[i]) for i in arcs]), w) for arcs, w in routes]
            )
            for routes in all_routes
        ]
        return Analyses(offsets_of(map(len, by_sentence)), types), all_routes

    def _describe(self, *routes: tuple[Sequence[tuple[str, Role]], float]) -> WordType:
        """From each route's tokens and weight."""
        analyses = [token_analysis(tokens) for tokens, _ in routes]
        written = join_tokens([form for form, _ in routes[0][0]])
        weights = [max(weight, math.log(LEAST_PROBABILITY)) for _, weight in routes]
        completed = self._builtin.complete(written, analyses)
        return WordType(written, join_tokens(analyses[0].forms), completed, None, weights)


def tag_routes(
    lattices: Lattices,
    all_routes: Sequence[Sequence[Route]],
    analyses: Analyses,
    weighed: Weighed,
    threshold: float,
    wanted: Sequence[str | None],
) -> Lattices:
    """As `Tagger.tag`, by these weights for what `Tagger.analyze` gave."""
    types, weighed = analyses.types, weighed.merged()
    # For each arc and kind of tag: its posterior, and the word, choice and token that have it.
    rivals: list[dict[int, tuple[float, int, int, int]]] = [{} for _ in lattices.forms]
    posteriors = weighed.posteriors.tolist()
    for word, choices in enumerate(pairwise(weighed.firsts.tolist())):
        for choice in sorted(range(*choices), key=posteriors.__getitem__, reverse=True):
            arcs = all_routes[word][weighed.analyses[choice]].arcs
            kinds = weighed.tagging.kinds(types[word], choice)
            for token, (i, kind) in enumerate(zip(arcs, kinds, strict=True)):
                known = rivals[i].get(kind, (LEAST_PROBABILITY, word, choice, token))
                rivals[i][kind] = known[0] + posteriors[choice], *known[1:]
    kept = []
    for i, own in enumerate(rivals):
        if len(own) > 1 and wanted and wanted[i]:
            own = {k: v for k, v in own.items() if tags.decode(k)[0] == wanted[i]} or own
        first, *others = ranked = sorted(own.values(), reverse=True)
        shares = [(each[0] / first[0]) ** weighed.sharpness for each in ranked]
        kept.append((i, 0.0, *first[1:]))
        for each, share in zip(others, shares[1:], strict=True):
            if share > threshold * sum(shares):
                kept.append((i, math.log(share), *each[1:]))
    rows, weights, owners, *places = transposed(kept, 5)
    tagged = lattices.take(rows, np.searchsorted(rows, lattices.offsets).tolist())
    tagged.weights = tagged.weights + weights
    chosen, tokens = np.array(places, np.intp)
    shapes = list(map(fixed_tags, tagged.forms))
    found = weighed.tagging.describe([types[i] for i in owners], chosen, tokens, shapes)
    tagged.predictions = found[0]
    tagged.readings = [own or given for own, given in zip(found[1], tagged.readings, strict=True)]
    return tagged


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
