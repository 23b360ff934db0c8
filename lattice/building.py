"""Turn the weighted analyses of a word into arcs."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from shabaka.lattice.lattice import Arc
from shabaka.treebank.sentence import Role


class Piece(NamedTuple):
    """A token of an analysis, with its characters in the written word."""

    form: str
    start: int
    end: int
    role: Role


Path = tuple[Piece, ...]


def word_arcs(paths: Sequence[tuple[Path, float]]) -> list[Arc]:
    """Arcs over nodes from 0 whose paths are these, given with their probabilities.

    The paths go into a trie in which an arc has the probability of its token given those
    before it. Nodes are then merged only where all that follows them is equal, weights
    included, so no new path arises.
    """
    mass: dict[Path, float] = defaultdict(float)
    for path, probability in paths:
        for length in range(len(path) + 1):
            mass[path[:length]] += probability
    leaving: dict[Path, list[tuple[Piece, float, int]]] = defaultdict(list)
    # Numbered backwards from the end of the word, so that targets are numbered first.
    nodes: dict[tuple[tuple[Piece, float, int], ...], int] = {}
    for prefix in sorted(mass, key=len, reverse=True):
        node = nodes.setdefault(tuple(sorted(leaving[prefix])), len(nodes))
        if prefix:
            weight = math.log(mass[prefix] / mass[prefix[:-1]])
            leaving[prefix[:-1]].append((prefix[-1], weight, node))
    last = len(nodes) - 1
    return [
        Arc(last - source, last - target, form, weight, 0, start, end, role)
        for arcs, source in reversed(nodes.items())
        for (form, start, end, role), weight, target in arcs
    ]
