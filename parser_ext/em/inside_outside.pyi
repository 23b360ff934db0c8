import numpy as np
from numpy.typing import NDArray

from shabaka.parser_ext.arrays import Floats, Ints

class RuleTable:
    """The rules of a latent grammar. It keeps the arrays, and sees later changes to `values`.

    `rules` is (rules, 3): parent, left and right, which is -1 in a unary rule. A rule has the
    rows from `row_starts[rule]`; `rows` is (rows, 2): a left and a right substate. `values`
    has for each row the probability under each parent substate, padded to a multiple of LANES.
    """

    def __init__(
        self,
        rules: Ints,
        substates: Ints,
        row_starts: Ints,
        rows: NDArray[np.uint16],
        values: Floats,
    ) -> None: ...
