import numpy as np
from numpy.typing import NDArray

from shabaka.parser_ext.arrays import Floats, Ints

PANEL_SIZE: int
LARGEST_BYTE_WEIGHT: int
BYTE_ZERO: int

def add_rows(table: NDArray[np.int8], scales: Floats, rows: Ints, sums: Floats) -> None:
    """To each row of `sums`, add the scaled rows of the table that `rows` lists for it."""

class ByteLinear:
    """`weights` is (outputs / PANEL_SIZE, inputs / 4, PANEL_SIZE), each entry four signed bytes.

    `offsets` are -BYTE_ZERO times the sum of each output's weights.
    """

    @property
    def inputs(self) -> int: ...
    @property
    def outputs(self) -> int: ...
    def __init__(self, weights: Ints, offsets: Ints, scales: Floats, bias: Floats) -> None: ...
    def apply(self, inputs: Floats, outputs: Floats) -> None: ...

def add_lstm(
    from_inputs: ByteLinear, from_state: ByteLinear, backward: bool, inputs: Floats, sums: Floats
) -> None:
    """Add an LSTM's states to `sums`. Its gates are in torch's order; `from_state` has no bias."""

def score_pairs(
    queries: Floats, keys: Floats, buckets: Ints, root_bucket: int, scores: Floats
) -> None:
    """Each query times each key, plus the query's further entry for the bucket of their distance.

    Unless `root_bucket` is -1, the first key is in that one.
    """

def log_totals(scores: Floats, sharpness: float, totals: Floats) -> None:
    """For each row, the log of the sum of `exp(scores * sharpness)`."""
