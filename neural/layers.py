"""What training and the kernels share: weights as bytes with a scale for each row, and the
buckets for the distance between two positions."""

from __future__ import annotations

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


def buckets(size: int, has_root: bool) -> NDArray[np.int64]:
    """For each pair of positions. The root, if there is one, is the first."""
    positions, most = np.arange(size), _STARTS[-1]
    found = BUCKETS[(positions - positions[:, None]).clip(-most, most) + most]
    if has_root:
        found[:, 0] = ROOT_BUCKET
    return np.asarray(found, np.int64)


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


def read_linear(section: Section) -> network.ByteLinear:
    values, scales = read_table(section, None)
    return network.ByteLinear(values, scales, _floats(section, "bias", len(values)))
