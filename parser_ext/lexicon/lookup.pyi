from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

LONGEST_WORD: int

class Part:
    def __init__(
        self,
        text: bytes,
        names: bytes,
        columns: NDArray[np.int32],
        shapes: NDArray[np.uint64],
        clitics: NDArray[np.uint64],
        compatible: bytes,
        categories: int,
        features: Iterable[int],
    ) -> None: ...

def find_morphemes(
    part: Part, text: bytes, costs: NDArray[np.float32]
) -> tuple[NDArray[np.int32], NDArray[np.int32]]: ...
def look_up(
    parts: Iterable[Part],
    text: bytes,
    spelling_costs: NDArray[np.float32],
    counts: NDArray[np.int32],
    letter_costs: NDArray[np.float32],
    overwrites: NDArray[np.uint8],
    merged: int,
    slight_cost: float,
    guess_above: float,
    guess_margin: float,
    guess_beam: float,
) -> tuple[
    bytes,
    NDArray[np.int32],
    NDArray[np.int32],
    NDArray[np.float32],
    NDArray[np.int32],
    NDArray[np.int32],
    NDArray[np.uint64],
]: ...
