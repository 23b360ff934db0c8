from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from shabaka.parser_ext.arrays import Doubles, Floats, Ints
from shabaka.parser_ext.chart.coarse import CoarseGrammar
from shabaka.parser_ext.chart.emissions import LatentPass, TagScorer

MAX_WEIGHT: float
# Labels in postorder with their numbers of children, the arcs, and the score.
_Tree = tuple[list[tuple[str, int]], list[int], float]
# A rule, its start and end nodes, and its posterior.
_Span = tuple[int, int, int, float]

class Search:
    """A workspace for one thread: the chart, the pruning passes, then a product of grammars."""

    log_scores: list[float]  # the last lattice's total, in each pass that found a tree
    sizes: list[int]  # the edges of its forest after each pruning

    def __init__(
        self,
        tags: TagScorer,
        pruning: Sequence[LatentPass],
        final: Sequence[LatentPass],
        labels: Sequence[str],
        brackets: Sequence[Sequence[str]],
    ) -> None: ...
    def run(
        self,
        coarse: CoarseGrammar,
        options: Mapping[str, float],
        chosen: Ints,
        offsets: Ints,
        arcs: Ints,
        terminals: Ints,
        masks: NDArray[np.uint8],
        weights: Doubles,
        cells: Ints | None = None,
        cell_offsets: Ints | None = None,
        votes: Floats | None = None,
    ) -> list[tuple[list[_Tree], bool, list[float], list[_Span], list[int]]]:
        """For each chosen lattice: its best trees, whether every pass found one, the posteriors
        of its arcs and spans, and each arc's likeliest symbol by the lexicon alone.

        `offsets` groups the arcs, each a source and a target, sorted by source. A terminal is a
        word or -1, then MAX_FEATURES features padded with -1. A mask has a bit for each tag that
        the arc may have, or none to leave that to the lexicon.

        `cells` has a square for each chosen lattice, by start and end node: a row of `votes`, or
        -1 to close the cell. A row adds to the score of an edge by its parent: first each symbol
        as the parent of a binary rule or a token, then each as the parent of a unary rule.
        """
