"""Layers whose weights are stored as bytes, with a scale for each row."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from shabaka.parser_ext import network
from shabaka.storage.section import Scalar, Section, require

Floats = NDArray[np.float32]

# No trained weight comes near this, and sums of such stay finite.
_LARGEST_VALUE = 1e3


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


def _padded(values: NDArray[Scalar]) -> NDArray[Scalar]:
    """With rows of zeros, to fill the last panel."""
    padding = -len(values) % network.PANEL_SIZE
    return np.concatenate([values, np.zeros((padding, *values.shape[1:]), values.dtype)])


def _aligned(values: NDArray[np.int32]) -> NDArray[np.int32]:
    """A copy that starts on a cache line, so that no load straddles two."""
    room = np.empty(values.size + 16, np.int32)
    start = -room.ctypes.data % 64 // 4
    copy = room[start : start + values.size].reshape(values.shape)
    copy[...] = values
    return copy


class Embedding:
    def __init__(self, section: Section, rows: int) -> None:
        self._values = section.array("values", np.int8, (rows, None))
        self._scales = _floats(section, "scales", rows)
        self.width = self._values.shape[1]

    def add(self, rows: NDArray[np.int32], sums: Floats) -> None:
        network.add_rows(self._values, self._scales, rows, sums)


class Linear:
    def __init__(self, section: Section) -> None:
        values = section.array("values", np.int8, (None, None))
        self.outputs = len(values)
        scales, bias = (_floats(section, name, self.outputs) for name in ("scales", "bias"))
        values, scales, bias = _padded(values), _padded(scales), _padded(bias)
        panels = values.view(np.int32).reshape(-1, network.PANEL_SIZE, values.shape[1] // 4)
        weights = _aligned(panels.transpose(0, 2, 1))
        offsets = -network.BYTE_ZERO * values.sum(1, np.int32)
        self.kernel = network.ByteLinear(weights, offsets, scales, bias)

    def __call__(self, inputs: Floats) -> Floats:
        outputs = np.empty((len(inputs), self.kernel.outputs), np.float32)
        self.kernel.apply(inputs, outputs)
        return outputs[:, : self.outputs]


def relu(values: Floats) -> Floats:
    """A new, contiguous array."""
    rectified: Floats = np.maximum(values, 0)
    return rectified


def log_totals(scores: Floats, sharpness: float = 1) -> Floats:
    """What a softmax over each row subtracts from its logarithms."""
    totals = np.empty(len(scores), np.float32)
    network.log_totals(scores, sharpness, totals)
    return totals
