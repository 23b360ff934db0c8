"""The weights of a sparse linear classifier, to and from arrays."""

from libc.stdint cimport uint8_t
from libc.string cimport memcpy

import numpy as np


cdef class Weights:
    def __init__(self, const uint32_t[::1] keys, const float[:, ::1] values):
        cdef Py_ssize_t count = keys.shape[0], width = values.shape[1]
        if values.shape[0] != count or width == 0 or width % LANES:
            raise ValueError("the weights do not fit their keys")
        self.table.width = width
        self.table.keys.assign(count + 1, 0)
        self.table.values.assign((count + 1) * width, 0)
        if count:
            memcpy(&self.table.keys[1], &keys[0], count * sizeof(uint32_t))
            memcpy(&self.table.values[width], &values[0, 0], count * width * sizeof(float))
        self.table.index()

    def arrays(self):
        """Copies of the keys, the weights, and each weight's sum of squared gradients."""
        cdef Py_ssize_t rows = self.table.keys.size(), width = self.table.width
        self.table.squares.resize(rows * width)
        return (
            np.array(<uint32_t[:rows]>self.table.keys.data())[1:],
            np.array(<float[:rows, :width]>self.table.values.data())[1:],
            np.array(<float[:rows, :width]>self.table.squares.data())[1:],
        )

    def keep(self, const uint8_t[::1] is_kept):
        """Forget the features that are not marked."""
        cdef size_t row, kept = 1, width = self.table.width, lane
        if <size_t>is_kept.shape[0] + 1 != self.table.keys.size():
            raise ValueError("there must be one mark for each feature")
        self.table.squares.resize(self.table.values.size())
        for row in range(1, self.table.keys.size()):
            if is_kept[row - 1]:
                self.table.keys[kept] = self.table.keys[row]
                for lane in range(width):
                    self.table.values[kept * width + lane] = self.table.values[row * width + lane]
                    self.table.squares[kept * width + lane] = self.table.squares[row * width + lane]
                kept += 1
        self.table.keys.resize(kept)
        self.table.values.resize(kept * width)
        self.table.squares.resize(kept * width)
        self.table.index()
