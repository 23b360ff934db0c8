from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from shabaka.parser_ext.arrays import Ints

TEMPLATE_SIZE: int
MOST_LABELS: int

Focus = IntEnum("Focus", "S0 S1 S2 B0 B1 B2 B3 GOVERNOR DEPENDENT")
Link = IntEnum(
    "Link",
    "HEAD LEFT LEFT2 RIGHT RIGHT2 FIRST LAST BEFORE AFTER GUIDE GUIDE_LEFT GUIDE_RIGHT GUIDE_LAST",
)
Built = IntEnum("Built", "LABEL LEFT_COUNT RIGHT_COUNT LEFT_LABELS RIGHT_LABELS")
Atom = IntEnum("Atom", "VALUE SAME AGREES BETWEEN ORDER DISTANCE")

class StateTemplates:
    """Features of a state, over tokens that have `columns` given columns.

    The nodes are the foci and then one for each row (earlier node, link) of `steps`. A row of
    `atoms` is (kind, node, column, node, column). A row of `templates` joins atoms, which count
    from 1, and is padded with 0. `agreement` is indexed by a head's class, a dependent's class,
    and whether the head comes first.
    """

    def __init__(
        self,
        steps: Ints,
        atoms: Ints,
        templates: Ints,
        agreement: NDArray[np.uint8],
        columns: int,
    ) -> None: ...
