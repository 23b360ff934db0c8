from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from shabaka.parser_ext.arrays import Ints

ROW_WIDTH: int
_Analysis = TypeVar("_Analysis")

class ReadingHasher:
    """`masks` has the bits of a tag for upos, word_class, inherent, case and state."""

    def __init__(
        self, masks: Mapping[str, int], article: str, cost_scale: float, usual_beam: float
    ) -> None: ...
    def describe(
        self,
        typed: str,
        analyses: Sequence[Any],
        weights: Sequence[float],
        keys: list[str],
        usage: Ints,
        first: int,
        is_plain: bool,
        cues: Callable[[tuple[int, ...], str], int],
    ) -> tuple[bytes, bytes, bytes, bytes, list[int], list[Any]]:
        """The fields of `Rows`. From `first` on, `keys` and `usage` have the word's, and then
        that of each analysis's host."""

def group_readings(
    found: object,
    beam: float,
    most: int,
    reading: type,
    analysis: type[_Analysis],
    describe: Callable[[tuple[int, ...], int], tuple[object, object, object]],
) -> list[list[_Analysis]]:
    """For each word type that the lexicon `found`, its `most` cheapest readings within `beam` of
    the cheapest, by split. `describe` gives a reading's codes, tags and feats."""
