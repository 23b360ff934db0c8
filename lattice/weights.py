"""The CRF's weights, and how they are stored."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from shabaka.lattice.labels import LabelSet
from shabaka.lattice.settings import Settings
from shabaka.lattice.templates import template_table
from shabaka.parser_ext import crf
from shabaka.storage.section import Section, require

_LARGEST_GAP = 255
_CACHE_LINE = 64


@dataclass(frozen=True, slots=True)
class Weights:
    """A row of parts for each of the features in `keys`, then biases and transitions."""

    labels: LabelSet
    keys: NDArray[np.uint32]
    values: NDArray[np.float32]

    @classmethod
    def zeros(cls, labels: LabelSet, keys: NDArray[np.uint32]) -> Weights:
        return cls(labels, keys, np.zeros(_size(labels, keys), np.float32))

    def kernel(self, settings: Settings) -> crf.Crf:
        """A kernel that shares `values`."""
        return _kernel(self.labels, self.keys, self.values, settings)

    def rounded(self, settings: Settings) -> RoundedWeights:
        """The weights as they will be stored, less those that count least."""
        width = len(self.labels.parts)
        rows, rest = np.split(self.values, [len(self.keys) * width])
        rows = rows.reshape(-1, width)
        is_used = _is_among_largest(np.abs(rows).max(1), settings.most_features)
        values = np.append(rows[is_used], rest)
        values *= _is_among_largest(np.abs(values), settings.most_weights)
        steps = np.rint(values / settings.weight_step).clip(-127, 127).astype(np.int8)
        return RoundedWeights(self.labels, self.keys[is_used], steps, settings.weight_step)


@dataclass(frozen=True, slots=True)
class RoundedWeights:
    """`Weights` as multiples of `step`."""

    labels: LabelSet
    keys: NDArray[np.uint32]
    steps: NDArray[np.int8]
    step: float

    def kernel(self, settings: Settings) -> crf.Crf:
        rows, rest = np.split(self.steps, [len(self.keys) * len(self.labels.parts)])
        values = rest * np.float32(self.step)
        return _kernel(self.labels, self.keys, values, settings, rows, self.step)

    def to_section(self) -> Section:
        """A byte for each weight that is not zero, and one for its distance from the last."""
        is_stored = self.steps != 0
        is_stored[::_LARGEST_GAP] = True
        places = np.flatnonzero(is_stored)
        gaps = np.diff(places, prepend=0).astype(np.uint8)
        return Section(
            {"step": self.step},
            {"keys": self.keys, "gaps": gaps, "steps": self.steps[places]},
            {"labels": self.labels.to_section()},
        )

    @classmethod
    def from_section(cls, section: Section) -> RoundedWeights:
        labels = LabelSet.from_section(section.parts["labels"])
        keys, step = section.array("keys", np.uint32), section.meta["step"]
        gaps, stored = section.array("gaps", np.uint8), section.array("steps", np.int8)
        size = _size(labels, keys)
        fits = len(gaps) == len(stored) and gaps.sum() < size
        require(fits and 0 < step < 1, "the arc weights are damaged")
        # Aligned, so that one of PADT's rows is one read from memory.
        room = np.zeros(size + _CACHE_LINE, np.int8)
        steps = room[-room.__array_interface__["data"][0] % _CACHE_LINE :][:size]
        crf.scatter(gaps, stored, steps)
        return cls(labels, keys, steps, step)


def _size(labels: LabelSet, keys: NDArray[np.uint32]) -> int:
    left, right = labels.transitions
    return len(keys) * len(labels.parts) + len(labels.labels) + int(left.max() + right.max()) + 1


def _kernel(
    labels: LabelSet,
    keys: NDArray[np.uint32],
    values: NDArray[np.float32],
    settings: Settings,
    steps: NDArray[np.int8] | None = None,
    step: float = 0,
) -> crf.Crf:
    return crf.Crf(
        crf.TokenTemplates(template_table()),
        keys,
        values,
        len(labels.parts),
        *labels.trie(),
        *labels.transitions,
        settings.labels_kept,
        settings.label_beam,
        settings.analysis_beam,
        steps,
        step,
    )


def _is_among_largest(sizes: NDArray[np.float32], most: int) -> NDArray[np.bool_]:
    floor = np.partition(sizes, -most - 1)[-most - 1] if len(sizes) > most else 0
    return sizes > floor
