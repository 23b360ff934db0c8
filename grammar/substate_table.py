"""Rows of values over substates, laid out as the kernels read them."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from shabaka.parser_ext import em

_CACHE_LINE = 64


def padded(count: Any) -> Any:
    return -(-count // em.LANES) * em.LANES


def aligned_zeros(size: int, dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """Vector loads that straddle two cache lines take twice as long."""
    spare = np.zeros(size + _CACHE_LINE, dtype)
    first = -spare.ctypes.data % _CACHE_LINE // spare.itemsize
    return spare[first : first + size]


def aligned(values: NDArray[np.float32]) -> NDArray[np.float32]:
    copy = aligned_zeros(values.size).reshape(values.shape)
    copy[:] = values
    return copy


class SubstateTable:
    """For each symbol a block of rows, with a column for each substate, in one flat array."""

    def __init__(
        self, rows: NDArray[Any], substates: NDArray[np.int32], dtype: DTypeLike = np.float32
    ) -> None:
        self.rows, self.substates = rows, substates
        self.starts = np.append(0, np.cumsum(rows * padded(substates.astype(np.int64))))
        self.values = aligned_zeros(self.starts[-1], dtype)

    @cached_property
    def padded_blocks(self) -> list[NDArray[Any]]:
        widths = padded(self.substates)
        blocks = np.split(self.values, self.starts[1:-1])
        return [block.reshape(-1, width) for block, width in zip(blocks, widths, strict=True)]

    @cached_property
    def blocks(self) -> list[NDArray[Any]]:
        pairs = zip(self.padded_blocks, self.substates, strict=True)
        return [block[:, :count] for block, count in pairs]

    def empty_like(self) -> SubstateTable:
        return SubstateTable(self.rows, self.substates)

    def cut(self, symbol: int) -> tuple[NDArray[Any], NDArray[Any]]:
        """The values before this symbol's, and the rest."""
        return self.values[: self.starts[symbol]], self.values[self.starts[symbol] :]
