"""A CRF's weights, and how they are stored."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from shabaka.lattice.settings import ReadingSettings, Settings
from shabaka.parser_ext import crf
from shabaka.storage.section import Section, require

# As the kernels take them: keys, weights, and the keys' rows as multiples of a step.
KernelArrays = tuple[NDArray[np.uint32], NDArray[np.float32], NDArray[np.int8] | None, float]

_LARGEST_GAP = 255
_CACHE_LINE = 64


@dataclass(frozen=True, slots=True)
class Weights:
    """A row of `width` for each of the features in `keys`, and then the other weights."""

    keys: NDArray[np.uint32]
    values: NDArray[np.float32]
    width: int

    @classmethod
    def zeros(cls, keys: NDArray[np.uint32], width: int, others: int) -> Weights:
        return cls(keys, np.zeros(len(keys) * width + others, np.float32), width)

    def arrays(self) -> KernelArrays:
        """A kernel shares `values`."""
        return self.keys, self.values, None, 0.0

    def rounded(self, settings: Settings | ReadingSettings) -> RoundedWeights:
        """The weights as they will be stored, less those that count least."""
        rows, rest = np.split(self.values, [len(self.keys) * self.width])
        rows = rows.reshape(-1, self.width)
        is_used = _is_among_largest(np.abs(rows).max(1), settings.most_features)
        values = np.append(rows[is_used], rest)
        values *= _is_among_largest(np.abs(values), settings.most_weights)
        steps = np.rint(values / settings.weight_step).clip(-127, 127).astype(np.int8)
        return RoundedWeights(self.keys[is_used], steps, self.width, settings.weight_step)


@dataclass(frozen=True, slots=True)
class RoundedWeights:
    """`Weights` as multiples of `step`."""

    keys: NDArray[np.uint32]
    steps: NDArray[np.int8]
    width: int
    step: float

    @property
    def row_weights(self) -> int:
        return len(self.keys) * self.width

    def arrays(self) -> KernelArrays:
        rows, rest = np.split(self.steps, [self.row_weights])
        return self.keys, rest * np.float32(self.step), rows, self.step

    def unrounded(self, keys: NDArray[np.uint32]) -> Weights:
        """To go on training, with rows of zeros for those of the `keys` that are new."""
        new = np.setdiff1d(keys, self.keys)
        steps = np.insert(self.steps, self.row_weights, np.zeros(len(new) * self.width, np.int8))
        return Weights(np.append(self.keys, new), steps * np.float32(self.step), self.width)

    def to_section(self, **parts: Section) -> Section:
        """A byte for each weight that is not zero, and one for its distance from the last."""
        is_stored = self.steps != 0
        is_stored[::_LARGEST_GAP] = True
        places = np.flatnonzero(is_stored)
        gaps = np.diff(places, prepend=0).astype(np.uint8)
        return Section(
            {"step": self.step},
            {"keys": self.keys, "gaps": gaps, "steps": self.steps[places]},
            parts,
        )

    @classmethod
    def from_section(cls, section: Section, width: int, others: int) -> RoundedWeights:
        keys, step = section.array("keys", np.uint32), section.meta["step"]
        gaps, stored = section.array("gaps", np.uint8), section.array("steps", np.int8)
        size = len(keys) * width + others
        fits = len(gaps) == len(stored) and gaps.sum() < size
        require(fits and 0 < step < 1, "the arc weights are damaged")
        # Aligned, so that a row of 64 is one read from memory.
        room = np.zeros(size + _CACHE_LINE, np.int8)
        steps = room[-room.__array_interface__["data"][0] % _CACHE_LINE :][:size]
        crf.scatter(gaps, stored, steps)
        return cls(keys, steps, width, step)


def _is_among_largest(sizes: NDArray[np.float32], most: int) -> NDArray[np.bool_]:
    floor = np.partition(sizes, -most - 1)[-most - 1] if len(sizes) > most else 0
    return sizes > floor
