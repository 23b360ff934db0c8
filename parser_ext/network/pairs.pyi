import numpy as np
from numpy.typing import NDArray

from shabaka.parser_ext.arrays import Floats, Ints

class PairScores:
    """Within each sentence, each query times each key, plus the query's further entry for the
    bucket of their distance. Unless `root_bucket` is -1, a sentence's first key is in that one."""

    values: Floats
    rows: NDArray[np.intp]  # where each position's `values` start
    def __init__(
        self, starts: Ints, queries: Floats, keys: Floats, buckets: Ints, root_bucket: int
    ) -> None: ...
    def log_totals(self, sharpness: float) -> Floats: ...
    def best_heads(self) -> Ints:
        """Each position's in the best projective tree with one root (Eisner 1996)."""
    def open_cells(self, posts: Ints, margin: float) -> tuple[Ints, Ints, Ints]:
        """Open each span that has a binary tree within `margin` of the best, scored by its spans
        of two tokens or more. A post is a position's node, and the first and last that it opens.

        Returns squares of cells by node, their offsets, and the spans that they index: two
        positions, and the second in its sentence. A closed cell is -1, and one off the path 0.
        """

def rectified_sums(firsts: Floats, seconds: Floats, pairs: Ints) -> Floats:
    """`maximum(firsts[pairs[:, 0]] + seconds[pairs[:, 1]], 0)`"""

def log_totals(scores: Floats, sharpness: float) -> Floats:
    """For each row, the log of the sum of `exp(scores * sharpness)`."""

def shift_halves(scores: Floats, shifts: Floats, factor: float) -> Floats:
    """Add `shifts[0]` to the rows' first halves and `shifts[1]` to their second, and multiply."""
