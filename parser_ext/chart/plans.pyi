from collections.abc import Callable
from typing import TypeVar

_Shape = TypeVar("_Shape")

def follow_plans(
    outline: list[tuple[str, int]],
    leaves: list[_Shape],
    plan: Callable[..., tuple[_Shape, tuple[tuple[int, int, str], ...], int, int, int]],
    empty: Callable[[str], _Shape],
    heads: list[int],
    relations: list[str],
) -> None: ...
