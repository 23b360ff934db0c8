from collections.abc import Callable, Iterable, Sequence
from typing import Any

from numpy.typing import NDArray

def take(column: list[Any], rows: NDArray[Any]) -> list[Any]: ...
def transposed(rows: Iterable[Sequence[Any]], width: int) -> list[list[Any]]: ...
def conllu_rows(
    words: Any,
    tokens: Any,
    format_features: Callable[[tuple[tuple[str, str], ...]], str],
    usual_roles: Callable[[tuple[str, ...], tuple[str | None, ...]], Sequence[str]],
) -> list[str]:
    """The lines of each sentence of `Words` and `Tokens`.

    MISC gets a token's offsets and whatever else a reader could not tell from the other cells.
    """
