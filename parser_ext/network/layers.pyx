"""The encoder's layers. Weights are bytes, and each input row is rounded to bytes as it comes.

A row's result does not depend on the rows beside it.
"""

cimport cython
from libc.string cimport memcpy
from libcpp.vector cimport vector

from shabaka.parser_ext.checks cimport check, check_range, check_starts
from shabaka.parser_ext.lanes cimport (
    LANE_COUNT, lanes, largest_of, maximum, minimum, reserve, splat
)

import numpy as np

cdef extern from "network/bytes.h" nogil:
    enum: ZERO, RUN, TILE_ROWS, TILE_VECTORS, WIDEST_WEIGHT
    ctypedef int int_lanes
    int_lanes add_products(int_lanes partial, int inputs, int_lanes weights)
    void multiply_tile(
        int rows, int* inputs, int fours, int_lanes* weights, int_lanes* offsets, int_lanes* sums
    )
    lanes as_floats(int_lanes values)
    void store_bytes(int* bytes, lanes values)
    void prefetch "__builtin_prefetch"(const void* address)

cdef enum:
    # The outputs whose weights lie together.
    PANEL = TILE_VECTORS * LANE_COUNT
    # The rows, or sentences, that pass over a panel while it is in the nearest cache.
    BLOCK = 8 * TILE_ROWS

# What every build can multiply, and whether this one can any byte.
LARGEST_BYTE_WEIGHT, TAKES_WHOLE_BYTES = 31, WIDEST_WEIGHT == 127


def sum_rows(const signed char[:, ::1] table, const float[::1] scales, const int[:, :] rows):
    cdef int i, k, column, width = table.shape[1]
    cdef float[:, ::1] sums = np.zeros((rows.shape[0], width), np.float32)
    cdef float* total
    cdef const signed char* values
    cdef float scale
    check(scales.shape[0] == table.shape[0] and width > 0, "a row needs one scale")
    for k in range(rows.shape[1]):
        check_range(rows[:, k], 0, table.shape[0], "row")
    with nogil:
        for i in range(rows.shape[0]):
            for k in range(rows.shape[1]):
                total, values, scale = &sums[i, 0], &table[rows[i, k], 0], scales[rows[i, k]]
                for column in range(width if scale else 0):
                    total[column] += scale * values[column]
    return sums.base


def add_rows(
    const float[:, ::1] values, const float[::1] factors, const Py_ssize_t[::1] rows,
    float[:, ::1] sums,
):
    cdef int i, column, width = values.shape[1]
    cdef float* total
    cdef const float* own
    cdef float factor
    check(values.shape[0] == factors.shape[0] == rows.shape[0], "a row needs a factor and a place")
    check(0 < width <= sums.shape[1], "wrong width of sums")
    for i in range(rows.shape[0]):
        check(0 <= rows[i] < sums.shape[0], "row out of range")
    with nogil:
        for i in range(rows.shape[0]):
            total, own, factor = &sums[rows[i], 0], &values[i, 0], factors[i]
            for column in range(width):
                total[column] += factor * own[column]


@cython.final
cdef class ByteLinear:
    cdef vector[float] storage
    cdef int_lanes* weights  # by panel, four inputs and output
    cdef int_lanes* offsets  # by panel, run and output; they undo the inputs' ZERO
    cdef lanes* scales
    cdef lanes* bias
    cdef int fours, runs, panels
    cdef readonly int inputs, outputs

    def __init__(
        self, const signed char[:, ::1] values, const float[::1] scales, const float[::1] bias
    ):
        cdef int output, four, panel, k, outputs = values.shape[0], fours = values.shape[1] // 4
        cdef int_lanes* offset
        check(fours > 0 and values.shape[1] % 16 == 0, "wrong number of inputs")
        check(scales.shape[0] == bias.shape[0] == outputs > 0, "an output needs a scale and a bias")
        self.inputs, self.outputs, self.fours = 4 * fours, outputs, fours
        self.runs, self.panels = (fours + RUN - 1) // RUN, (outputs + PANEL - 1) // PANEL
        cdef size_t vectors = self.panels * TILE_VECTORS
        self.scales = reserve(self.storage, vectors * (2 + fours + self.runs))
        self.bias, self.weights = self.scales + vectors, <int_lanes*>(self.scales + 2 * vectors)
        self.offsets = self.weights + vectors * fours
        memcpy(self.scales, &scales[0], outputs * sizeof(float))
        memcpy(self.bias, &bias[0], outputs * sizeof(float))
        for output in range(outputs):
            for four in range(fours):
                k = (output // PANEL * fours + four) * PANEL + output % PANEL
                (<int*>self.weights)[k] = (<const int*>&values[output, 0])[four]
        for panel in range(self.panels):
            for four in range(fours):
                offset = self.offsets + (panel * self.runs + four // RUN) * TILE_VECTORS
                for k in range(TILE_VECTORS):
                    # ~(~a + b) is a - b, in shorts as in ints.
                    offset[k] = ~add_products(
                        ~offset[k],
                        ZERO * 0x01010101,
                        self.weights[(panel * fours + four) * TILE_VECTORS + k],
                    )

    def __call__(self, const float[:, ::1] inputs):
        cdef float[:, ::1] outputs = np.empty((inputs.shape[0], self.panels * PANEL), np.float32)
        cdef vector[int] bytes = vector[int](BLOCK * self.fours)
        cdef float steps[BLOCK]
        cdef int first = 0, count
        check(inputs.shape[1] == self.inputs, "wrong width of inputs")
        with nogil:
            while first < inputs.shape[0]:
                count = min(<int>BLOCK, inputs.shape[0] - first)
                self.round(<const lanes*>&inputs[first, 0], count, bytes.data(), steps)
                self.multiply(bytes.data(), steps, count, <lanes*>&outputs[first, 0], False)
                first += count
        return outputs.base[:, : self.outputs]

    cdef void round(self, const lanes* inputs, int count, int* bytes, float* steps) noexcept nogil:
        """Store each row as bytes around ZERO, and their step."""
        cdef int row, k, vectors = self.inputs // LANE_COUNT
        cdef lanes largest, factor
        for row in range(count):
            largest = splat(1e-12)
            for k in range(vectors):
                largest = maximum(largest, maximum(inputs[k], -inputs[k]))
            steps[row] = largest_of(largest) / (ZERO - 1)
            factor = splat(1 / steps[row])
            for k in range(vectors):
                store_bytes(bytes + LANE_COUNT // 4 * k, inputs[k] * factor + splat(ZERO + 0.5))
            inputs, bytes = inputs + vectors, bytes + self.fours

    cdef void multiply(
        self, int* bytes, float* steps, int count, lanes* outputs, bint is_added
    ) noexcept nogil:
        """The products are added to the outputs, or else to the bias."""
        cdef int_lanes sums[TILE_ROWS * TILE_VECTORS]
        cdef int panel, first, row, k, width = self.panels * TILE_VECTORS
        cdef lanes* own
        cdef lanes* base
        cdef lanes* scales
        for panel in range(self.panels):
            first, scales = 0, self.scales + panel * TILE_VECTORS
            while first < count:
                multiply_tile(
                    count - first, &bytes[first * self.fours], self.fours,
                    self.weights + panel * self.fours * TILE_VECTORS,
                    self.offsets + panel * self.runs * TILE_VECTORS, sums,
                )
                for row in range(min(<int>TILE_ROWS, count - first)):
                    own = outputs + (first + row) * width + panel * TILE_VECTORS
                    base = own if is_added else self.bias + panel * TILE_VECTORS
                    for k in range(TILE_VECTORS):
                        own[k] = base[k] + (
                            as_floats(sums[row * TILE_VECTORS + k]) * scales[k]
                            * splat(steps[first + row])
                        )
                first += TILE_ROWS


cdef inline lanes squash(lanes x) noexcept nogil:
    """tanh, to within 1e-4, by Lambert's continued fraction."""
    x = minimum(maximum(x, splat(-4.97)), splat(4.97))
    cdef lanes square = x * x
    return x * (splat(135135) + square * (splat(17325) + square * (splat(378) + square))) / (
        splat(135135) + square * (splat(62370) + square * (splat(3150) + square * splat(28)))
    )


cdef inline lanes gate(lanes x) noexcept nogil:
    return splat(0.5) + splat(0.5) * squash(splat(0.5) * x)


def add_bilstm(layers, const int[::1] starts, const float[:, ::1] inputs, float[:, ::1] sums):
    cdef ByteLinear from_inputs, from_state
    cdef int size = sums.shape[1] // 2, fours = inputs.shape[1] // 4, side, block
    # Longest first, so that the sentences of a block that go on are its first.
    cdef const Py_ssize_t[::1] order = np.argsort(-np.diff(starts))
    cdef vector[int] bytes = vector[int](inputs.shape[0] * fours)
    cdef vector[float] steps = vector[float](inputs.shape[0])
    check(sums.shape[0] == inputs.shape[0] and sums.shape[1] == 2 * size, "wrong shape of sums")
    check(len(layers) == 4, "each direction needs two layers")
    check_starts(starts, order.shape[0], inputs.shape[0])
    for side in range(2):
        from_inputs, from_state = <ByteLinear?>layers[2 * side], <ByteLinear?>layers[2 * side + 1]
        check(from_inputs.outputs == from_state.outputs == 4 * size, "a unit needs four gates")
        check(from_inputs.inputs == inputs.shape[1], "wrong width of inputs")
        check(from_state.inputs == size, "wrong width of states")
        with nogil:
            if side == 0 and inputs.shape[0]:
                from_inputs.round(<lanes*>&inputs[0, 0], steps.size(), bytes.data(), steps.data())
            for block in range((order.shape[0] + BLOCK - 1) // BLOCK if inputs.shape[0] else 0):
                add_lstm(
                    from_inputs, from_state, side, &starts[0], &order[block * BLOCK],
                    min(<int>BLOCK, order.shape[0] - block * BLOCK), bytes.data(), steps.data(),
                    <lanes*>&sums[0, side * size],
                )


cdef int add_lstm(
    ByteLinear from_inputs, ByteLinear from_state, bint backward, const int* starts,
    const Py_ssize_t* order, int count, const int* inputs, const float* input_steps, lanes* sums,
) except -1 nogil:
    """A block of sentences go in step."""
    cdef int vectors = from_state.inputs // LANE_COUNT, fours = from_inputs.fours, step, i, k
    cdef vector[float] memory
    cdef vector[int] bytes = vector[int](count * max(fours, from_state.fours))
    cdef lanes* cells = reserve(memory, 6 * count * vectors)
    cdef lanes* states = cells + count * vectors
    cdef lanes* all_gates = states + count * vectors
    cdef lanes* gates
    cdef lanes* cell
    cdef Py_ssize_t rows[BLOCK]
    cdef float steps[BLOCK]
    for step in range(starts[order[0] + 1] - starts[order[0]]):
        while starts[order[count - 1]] + step >= starts[order[count - 1] + 1]:
            count -= 1
        for i in range(count):
            rows[i] = starts[order[i] + 1] - 1 - step if backward else starts[order[i]] + step
            memcpy(&bytes[i * fours], inputs + rows[i] * fours, fours * sizeof(int))
            steps[i] = input_steps[rows[i]]
        from_inputs.multiply(bytes.data(), steps, count, all_gates, False)
        from_state.round(states, count, bytes.data(), steps)
        from_state.multiply(bytes.data(), steps, count, all_gates, True)
        for i in range(count):
            gates, cell = all_gates + 4 * i * vectors, cells + i * vectors
            for k in range(vectors):
                prefetch(sums + 2 * rows[i] * vectors + k)
                cell[k] = (
                    gate(gates[k]) * squash(gates[2 * vectors + k])
                    + gate(gates[vectors + k]) * cell[k]
                )
        for i in range(count):
            gates, cell = all_gates + 4 * i * vectors, cells + i * vectors
            for k in range(vectors):
                states[i * vectors + k] = gate(gates[3 * vectors + k]) * squash(cell[k])
                sums[2 * rows[i] * vectors + k] += states[i * vectors + k]
    return 0
