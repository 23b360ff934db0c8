from collections.abc import Callable, Sequence
from typing import Any

def take(column: list[Any], rows: Sequence[int]) -> list[Any]: ...
def conllu_rows(
    words: Any,
    tokens: Any,
    features: list[str],
    usual_roles: Callable[[tuple[str, ...], tuple[str | None, ...]], Sequence[str]],
) -> list[str]:
    """The lines of each sentence of `Words` and `Tokens`. `features` has the cells of FEATS.

    MISC gets a token's offsets and whatever else a reader could not tell from the other cells.
    """
