import numpy as np
from numpy.typing import NDArray

from shabaka.parser_ext.arrays import Floats, Ints

WORD: int
FIRST_TOKEN: int
LATER_TOKEN: int
REACH: int
OWN_ROW: int
UNUSED: int

class HashedBatch:
    """Rows of words and tokens. `priors` adds to every label's score, `evidence` to each part's."""

    kinds: NDArray[np.uint8]

    def __init__(
        self,
        attributes: NDArray[np.uint32],  # (rows, width)
        kinds: NDArray[np.uint8],  # (rows,)
        priors: Floats,  # (rows,)
        evidence: Floats | None = None,  # (rows, parts)
        offsets: list[int] | None = None,  # of each sentence's words; by default there is one
    ) -> None: ...

class TokenTemplates:
    def __init__(self, table: Ints) -> None: ...
    def keys(self, batch: HashedBatch) -> NDArray[np.uint32]:
        """The features of each row, by template; 0 where an attribute is empty."""
