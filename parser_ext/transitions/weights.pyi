import numpy as np
from numpy.typing import NDArray

from shabaka.parser_ext.arrays import Floats

LANES: int

class Weights:
    """`values` has a row for each key, and a multiple of `LANES` columns."""

    def __init__(self, keys: NDArray[np.uint32], values: Floats) -> None: ...
    def arrays(self) -> tuple[NDArray[np.uint32], Floats, Floats]: ...
    def keep(self, is_kept: NDArray[np.uint8]) -> None: ...
