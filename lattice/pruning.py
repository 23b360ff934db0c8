"""From weighed analyses to lattices of the likely ones."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import chain, repeat
from operator import itemgetter
from typing import Any, TypeVar

import numpy as np

from shabaka.lattice.lattice import Lattices
from shabaka.lattice.lexicon import Lexicon
from shabaka.lattice.settings import LEAST_PROBABILITY, LatticeOptions
from shabaka.lattice.weighing import Weighed
from shabaka.lattice.word_types import Analyses, Segment, WordType
from shabaka.treebank.arabic import normalize_alif
from shabaka.treebank.batch import transposed

Step = TypeVar("Step", bound=tuple[Any, ...])

_second = itemgetter(1)
# A choice with this share of the threshold's probability changes the others only by rounding.
_NEGLIGIBLE = 1e-3


def prune(
    analyses: Analyses, weighed: Weighed, options: LatticeOptions, lexicon: Lexicon
) -> Lattices:
    weighed = weighed.merged()
    types, firsts, posteriors = analyses.types, weighed.firsts, weighed.posteriors
    if not types:
        return Lattices.of([]).take([], analyses.offsets)
    # Most words have one analysis that leaves the others below the threshold. They are chains.
    least = 1 - min(options.threshold or 0, 0.5) ** (1 / weighed.sharpness)
    sure = np.flatnonzero(posteriors > (least if options.threshold else math.inf))
    sure_words, chosen = firsts.searchsorted(sure, "right") - 1, firsts[:-1].copy()
    chosen[sure_words] = sure
    is_doubtful = np.diff(firsts) > 1
    is_doubtful[sure_words] = False
    rivals = {}
    for i in np.flatnonzero(is_doubtful).tolist():
        kept = _likely(types[i], range(firsts[i], firsts[i + 1]), weighed, options)
        chosen[i] = kept[0][0]
        if len(kept) > 1:
            rivals[i] = kept
    indices = weighed.analyses[chosen].tolist()
    segments: list[Sequence[Segment]] = list(
        map(WordType.segments, types, indices, repeat(lexicon))
    )
    branches = []
    for i, kept in rivals.items():
        segments[i], arcs = _branches(types[i], kept, weighed, lexicon)
        branches += [(i, place, *arc) for place, arc in enumerate(arcs)]

    sizes = np.fromiter(map(len, segments), np.intp, len(segments))
    words, first_arcs = np.repeat(np.arange(len(types)), sizes), np.append(0, sizes.cumsum())
    tokens = np.arange(len(words)) - first_arcs[words]
    sources, targets, weights, owners = (
        tokens.copy(),
        tokens + 1,
        np.zeros(len(words)),
        chosen[words],
    )
    if branches:
        word, place, *columns, owner, token = map(np.array, zip(*branches, strict=True))
        rows = first_arcs[word] + place
        sources[rows], targets[rows], weights[rows] = columns
        owners[rows], tokens[rows] = owner, token
    first_nodes = np.append(0, targets[first_arcs[1:] - 1].cumsum())
    first_words = np.repeat(analyses.offsets[:-1], analyses.sizes)[words]
    shifts = first_nodes[words] - first_nodes[first_words]

    forms, starts, ends, roles, spellings, fixed = transposed([*chain(*segments)], 6)
    own_types = list(map(types.__getitem__, words.tolist()))
    predictions, readings = weighed.tagging.describe(own_types, owners, tokens, fixed)
    return Lattices(
        first_arcs[analyses.offsets].tolist(),
        (sources + shifts).astype(np.int32), (targets + shifts).astype(np.int32), forms,
        weights * (options.weights != "unweighted"), (words - first_words).tolist(), starts, ends,
        roles, [None] * len(forms), predictions, spellings, readings,
    )  # fmt: skip


def _likely(
    word: WordType, choices: range, weighed: Weighed, options: LatticeOptions
) -> list[tuple[int, float]]:
    """The choices that are kept, likeliest first, with their relative probabilities.

    The grammar cannot tell alifs apart, so the likeliest spelling stands for the others.
    """
    merged: dict[tuple[object, ...], tuple[int, float]] = {}
    pairs = zip(choices, weighed.posteriors[choices.start : choices.stop].tolist(), strict=True)
    negligible = _NEGLIGIBLE * (options.threshold or 0) ** (1 / weighed.sharpness)
    for choice, posterior in sorted(pairs, key=_second, reverse=True):
        if posterior < negligible:
            break
        forms = word.analyses[weighed.analyses[choice]].forms
        key = normalize_alif(" ".join(forms)), *weighed.tagging.kinds(word, choice)
        first, mass = merged.get(key, (choice, LEAST_PROBABILITY))
        merged[key] = first, mass + posterior
    ranked = [(choice, mass**weighed.sharpness) for choice, mass in merged.values()]
    ranked.sort(key=_second, reverse=True)
    floor = (options.threshold or 0) * sum([mass for _, mass in ranked])
    return ranked[:1] + [pair for pair in ranked[1 : options.top_k] if pair[1] >= floor]


def _branches(
    word: WordType, kept: list[tuple[int, float]], weighed: Weighed, lexicon: Lexicon
) -> tuple[list[Segment], list[tuple[int, int, float, int, int]]]:
    """Each arc's segment; and its nodes, its weight, its choice and its place in that.

    A token that several choices share is as in the likeliest.
    """
    owners: dict[tuple[object, ...], tuple[int, int]] = {}
    paths, segments = [], {}
    for choice, probability in reversed(kept):
        own = segments[choice] = word.segments(weighed.analyses[choice], lexicon)
        kinds = weighed.tagging.kinds(word, choice)
        path = [(*segment[:4], kind) for segment, kind in zip(own, kinds, strict=True)]
        owners |= {step: (choice, i) for i, step in enumerate(path)}
        paths.append((path, probability))
    arcs = [(a, b, weight, *owners[step]) for a, b, step, weight in word_arcs(paths)]
    return [segments[choice][i] for *_, choice, i in arcs], arcs


def word_arcs(paths: Sequence[tuple[Sequence[Step], float]]) -> list[tuple[int, int, Step, float]]:
    """Arcs (source, target, piece, weight) over nodes from 0 whose paths are these, given
    with their probabilities. The likeliest arc from a node comes first.

    The paths go into a trie in which an arc has the probability of its token given those
    before it. Nodes are then merged only where all that follows them is equal, weights
    included, so no new path arises.
    """
    # A step is a node, a piece, and whether that ends the word: in a ligature, one path may
    # begin another.
    targets: dict[tuple[int, Step, bool], int] = {}
    mass, depths = [0.0], [0]
    for path, probability in paths:
        node = 0
        mass[0] += probability
        for depth, piece in enumerate(path, 1):
            node = targets.setdefault((node, piece, depth == len(path)), len(mass))
            if node == len(mass):
                mass.append(0.0)
                depths.append(depth)
            mass[node] += probability
    steps = list(targets)
    leaving: list[list[tuple[Step, float, int]]] = [[] for _ in mass]
    # Numbered backwards from the end of the word, so that targets are numbered first.
    nodes: dict[tuple[tuple[Step, float, int], ...], int] = {}
    for node in sorted(range(len(mass)), key=depths.__getitem__, reverse=True):
        leaving[node].sort()
        merged = nodes.setdefault(tuple(leaving[node]), len(nodes))
        if node:
            source, piece, _ = steps[node - 1]
            leaving[source].append((piece, math.log(mass[node] / mass[source]), merged))
    last = len(nodes) - 1
    return [
        (last - source, last - target, piece, weight)
        for arcs, source in reversed(nodes.items())
        for piece, weight, target in sorted(arcs, key=_second, reverse=True)
    ]
