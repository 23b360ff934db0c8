"""What training and the kernels share: weights as bytes with a scale for each row, and the
buckets for the distance between two positions."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shabaka.parser_ext import network
from shabaka.storage.section import Section, require

Floats = NDArray[np.float32]

# No trained weight comes near this, and sums of such stay finite.
_LARGEST_VALUE = 1e3
# Where each bucket starts, in either direction.
_STARTS = (1, 2, 3, 4, 5, 6, 8, 11, 15, 22, 35)
_DISTANCES = np.arange(-_STARTS[-1], _STARTS[-1] + 1)
_SIZES = np.searchsorted(_STARTS, abs(_DISTANCES), "right")

# By distance, with zero in the middle.
BUCKETS = (len(_STARTS) + np.sign(_DISTANCES) * _SIZES).astype(np.int32)
ROOT_BUCKET = 2 * len(_STARTS) + 1
# A rival token is tried with these neighbours, which are in these buckets as its heads. As its
# dependents they are in the opposite ones.
_REACHES = np.delete(np.arange(-10, 11), 10)
HEAD_BUCKETS = np.append(ROOT_BUCKET, BUCKETS[_REACHES + _STARTS[-1]])
DEPENDENT_BUCKETS = HEAD_BUCKETS[:0:-1].copy()


def buckets(size: int, has_root: bool) -> NDArray[np.int64]:
    """For each pair of positions. The root, if there is one, is the first."""
    positions, most = np.arange(size), _STARTS[-1]
    found = BUCKETS[(positions - positions[:, None]).clip(-most, most) + most]
    if has_root:
        found[:, 0] = ROOT_BUCKET
    return np.asarray(found, np.int64)


class Neighbours(NamedTuple):
    """For each of some words, the root and the tokens to either side, as rows of a table."""

    rows: NDArray[np.intp]
    is_missing: NDArray[np.bool_]

    @classmethod
    def of(cls, roots: Any, firsts: Any, lasts: Any, ends: Any, step: int = 1) -> Neighbours:
        """From the places of a word's first and last token, and of its sentence's end, after the
        root. A sentence's rows are `step` apart."""
        places = np.where(_REACHES < 0, firsts[:, None], lasts[:, None]) + _REACHES
        is_missing = (places < 1) | (places >= ends[:, None])
        rows = roots[:, None] + step * places * ~is_missing
        return cls(np.column_stack([roots, rows]), np.pad(is_missing, ((0, 0), (1, 0))))


def quantize(weights: Floats, bias: Floats | None = None) -> Section:
    """A table or, with its bias, a linear layer."""
    largest = 127 if bias is None else network.LARGEST_BYTE_WEIGHT
    scales = (abs(weights).max(1) / largest).astype(np.float32)
    values = np.rint(weights / np.maximum(scales, 1e-30)[:, None]).astype(np.int8, order="C")
    arrays = {"values": values, "scales": scales}
    return Section(arrays=arrays if bias is None else arrays | {"bias": bias})


def _floats(section: Section, name: str, size: int) -> Floats:
    values = section.array(name, np.float32, (size,))
    require(abs(values).max() < _LARGEST_VALUE, f"the array {name} is out of range")
    return values


def read_table(section: Section, rows: int | None) -> tuple[NDArray[np.int8], Floats]:
    values = section.array("values", np.int8, (rows, None))
    return values, _floats(section, "scales", len(values))


def as_floats(section: Section) -> Floats:
    values, scales = read_table(section, None)
    return values * scales[:, None]


def blended(old: Section, new: Section, share: float) -> Section:
    """Weights that go this share of the way to the new ones (Wortsman et al. 2022). Rows and
    layers that the old section lacks stay as they are."""
    if "values" not in new.arrays:
        parts = {k: blended(old.parts[k], new.parts[k], share) for k in new.parts if k in old.parts}
        return replace(new, parts=new.parts | parts)

    def between(before: Floats, after: Floats) -> Floats:
        return np.concatenate(
            [before + share * (after[: len(before)] - before), after[len(before) :]]
        )

    bias = between(old.arrays["bias"], new.arrays["bias"]) if "bias" in new.arrays else None
    return quantize(between(as_floats(old), as_floats(new)), bias)


def read_linear(section: Section) -> network.ByteLinear:
    values, scales = read_table(section, None)
    return network.ByteLinear(values, scales, _floats(section, "bias", len(values)))
