import numpy as np
from numpy.typing import NDArray

from shabaka.parser_ext.arrays import Floats, Ints

LARGEST_BYTE_WEIGHT: int
TAKES_WHOLE_BYTES: bool

def sum_rows(table: NDArray[np.int8], scales: Floats, rows: Ints) -> Floats:
    """For each of `rows`, the sum of the scaled rows of the table that it lists."""

def add_rows(values: Floats, factors: Floats, rows: NDArray[np.intp], sums: Floats) -> None:
    """Add each of the values, times its factor, to the start of its row of `sums`."""

class ByteLinear:
    inputs: int
    outputs: int
    def __init__(self, values: NDArray[np.int8], scales: Floats, bias: Floats) -> None: ...
    def __call__(self, inputs: Floats) -> Floats: ...

def add_bilstm(layers: list[ByteLinear], starts: Ints, inputs: Floats, sums: Floats) -> None:
    """Add its states over the sentences with these `starts` to `sums`, which may be the inputs.

    Each direction has a layer for its inputs and one for its state, with gates in torch's order.
    """
