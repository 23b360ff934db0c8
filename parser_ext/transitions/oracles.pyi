from collections.abc import Iterable
from enum import IntEnum

from shabaka.parser_ext.arrays import Ints

Move = IntEnum("Move", "LEFT_ARC RIGHT_ARC SHIFT REDUCE")

def projective_heads(heads: Ints) -> Ints: ...
def arc_eager_costs(heads: Ints, moves: Iterable[int]) -> dict[int, int]: ...
def easy_first_costs(
    heads: Ints, moves: Iterable[tuple[int, int]]
) -> dict[tuple[int, int], int]: ...
