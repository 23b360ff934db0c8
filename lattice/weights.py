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


@dataclass(frozen=True, slots=True)
class Weights:
    """A row of parts for each of the features in `keys`, then biases and transitions."""

    labels: LabelSet
    keys: NDArray[np.uint32]
    values: NDArray[np.float32]

    @classmethod
    def zeros(cls, labels: LabelSet, keys: NDArray[np.uint32]) -> Weights:
        left, right = labels.transitions
        size = len(keys) * len(labels.parts) + len(labels.labels) + left.max() + right.max() + 1
        return cls(labels, keys, np.zeros(size, np.float32))

    def kernel(self, settings: Settings) -> crf.Crf:
        """A kernel that shares `values`."""
        return crf.Crf(
            crf.Templates(template_table()),
            self.keys,
            self.values,
            len(self.labels.parts),
            *self.labels.trie(),
            *self.labels.transitions,
            settings.labels_kept,
            settings.label_beam,
            settings.analysis_beam,
        )

    def rounded(self, settings: Settings) -> Weights:
        """The weights as they will be stored, less those that count least."""
        width = len(self.labels.parts)
        rows, rest = np.split(self.values, [len(self.keys) * width])
        rows = rows.reshape(-1, width)
        is_used = _is_among_largest(np.abs(rows).max(1), settings.most_features)
        values = np.append(rows[is_used], rest)
        values *= _is_among_largest(np.abs(values), settings.most_weights)
        steps = np.rint(values / settings.weight_step).clip(-127, 127).astype(np.int8)
        return Weights(self.labels, self.keys[is_used], steps * np.float32(settings.weight_step))

    def to_section(self, settings: Settings) -> Section:
        """A byte for each weight that is not zero, and one for its distance from the last."""
        is_stored = self.values != 0
        is_stored[::_LARGEST_GAP] = True
        places = np.flatnonzero(is_stored)
        arrays = {
            "keys": self.keys,
            "gaps": np.diff(places, prepend=0).astype(np.uint8),
            "steps": np.rint(self.values[places] / settings.weight_step).astype(np.int8),
        }
        return Section({"step": settings.weight_step}, arrays, {"labels": self.labels.to_section()})

    @classmethod
    def from_section(cls, section: Section) -> Weights:
        labels = LabelSet.from_section(section.parts["labels"])
        weights = cls.zeros(labels, section.array("keys", np.uint32))
        step = section.meta["step"]
        gaps, steps = section.array("gaps", np.uint8), section.array("steps", np.int8)
        fits = len(gaps) == len(steps) and gaps.sum() < len(weights.values)
        require(fits and 0 < step < 1, "the arc weights are damaged")
        crf.scatter(gaps, steps, step, weights.values)
        return weights


def _is_among_largest(sizes: NDArray[np.float32], most: int) -> NDArray[np.bool_]:
    floor = np.partition(sizes, -most - 1)[-most - 1] if len(sizes) > most else 0
    return sizes > floor
