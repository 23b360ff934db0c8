"""The encoder's layers. Weights are bytes, and each input row is rounded to bytes as it comes."""

cimport cython
from libc.math cimport expf, logf
from libcpp.vector cimport vector

from shabaka.parser_ext.checks cimport check, check_range
from shabaka.parser_ext.lanes cimport LANE_COUNT, lanes, largest_of, maximum, minimum, splat, sum_of

cdef extern from "network/bytes.h" nogil:
    ctypedef int int_lanes
    int_lanes add_products(int_lanes sums, const int* inputs, const int* weights)
    int_lanes load_ints(const int* values)
    lanes as_floats(int_lanes values)
    void store_bytes(int* bytes, lanes values)

cdef enum:
    # The outputs whose weights lie together, in four vectors.
    PANEL = 32
    # The byte that stands for an input of zero.
    ZERO = 64

PANEL_SIZE = PANEL
LARGEST_BYTE_WEIGHT = 31
BYTE_ZERO = ZERO


def add_rows(
    const signed char[:, ::1] table,
    const float[::1] scales,
    const int[:, :] rows,
    float[:, :] sums,
):
    cdef int i, k, row, column, width = table.shape[1]
    cdef float* total
    cdef const signed char* values
    cdef float scale
    check(scales.shape[0] == table.shape[0] and width > 0, "a row needs one scale")
    check(sums.shape[0] == rows.shape[0] and sums.shape[1] == width, "wrong shape of sums")
    check(sums.strides[1] == sizeof(float), "the sums are not in rows")
    for i in range(rows.shape[0]):
        total = &sums[i, 0]
        for k in range(rows.shape[1]):
            row = rows[i, k]
            if not 0 <= row < table.shape[0]:
                raise ValueError("row out of range")
            values, scale = &table[row, 0], scales[row]
            if scale != 0:
                for column in range(width):
                    total[column] += scale * values[column]


cdef inline float round_row(const lanes* row, int vectors, int* bytes) noexcept nogil:
    """Store the row as bytes around ZERO, and return their step."""
    cdef lanes largest = splat(1e-12), factor
    cdef int k
    for k in range(vectors):
        largest = maximum(largest, maximum(row[k], -row[k]))
    cdef float step = largest_of(largest) / (ZERO - 1)
    factor = splat(1 / step)
    for k in range(vectors):
        store_bytes(bytes + 2 * k, row[k] * factor + splat(ZERO + 0.5))
    return step


@cython.final
cdef class ByteLinear:
    cdef const int[:, :, ::1] weights  # panel, four inputs, output
    cdef const int[::1] offsets  # undo the inputs' ZERO
    cdef const float[::1] scales, bias
    cdef readonly int inputs, outputs

    def __init__(
        self,
        const int[:, :, ::1] weights,
        const int[::1] offsets,
        const float[::1] scales,
        const float[::1] bias,
    ):
        self.inputs, self.outputs = 4 * weights.shape[1], PANEL * weights.shape[0]
        check(weights.shape[2] == PANEL and self.outputs > 0, "wrong shape of weights")
        check(self.inputs > 0 and self.inputs % 16 == 0, "wrong number of inputs")
        check(
            offsets.shape[0] == scales.shape[0] == bias.shape[0] == self.outputs,
            "an output needs one offset, scale and bias",
        )
        self.weights, self.offsets, self.scales, self.bias = weights, offsets, scales, bias

    def apply(self, const float[:, ::1] inputs, float[:, ::1] outputs):
        check(inputs.shape[1] == self.inputs, "wrong width of inputs")
        check(outputs.shape[1] == self.outputs, "wrong width of outputs")
        check(inputs.shape[0] == outputs.shape[0] > 0, "wrong number of rows")
        with nogil:
            self.multiply(&inputs[0, 0], inputs.shape[0], &outputs[0, 0])

    cdef int multiply(self, const float* inputs, int rows, float* outputs) except -1 nogil:
        cdef vector[int] bytes
        cdef vector[float] steps
        cdef int row, panel, fours = self.inputs // 4
        bytes.resize(<size_t>rows * fours)
        steps.resize(rows)
        for row in range(rows):
            steps[row] = round_row(
                <const lanes*>(inputs + <size_t>row * self.inputs),
                self.inputs // LANE_COUNT,
                &bytes[<size_t>row * fours],
            )
        # A panel's weights stay in the nearest cache while every row passes.
        for panel in range(self.outputs // PANEL):
            for row in range(rows):
                self.multiply_panel(
                    panel,
                    &bytes[<size_t>row * fours],
                    steps[row],
                    &self.bias[0],
                    outputs + <size_t>row * self.outputs,
                )
        return 0

    cdef inline void multiply_panel(
        self, int panel, const int* bytes, float step, const float* base, float* outputs
    ) noexcept nogil:
        """Set this panel's outputs to `base` plus the products."""
        cdef const int* weights = &self.weights[panel, 0, 0]
        cdef const lanes* scales = <const lanes*>&self.scales[panel * PANEL]
        cdef int_lanes sums[4]
        cdef int _, k
        for k in range(4):
            sums[k] = load_ints(&self.offsets[panel * PANEL + k * LANE_COUNT])
        for _ in range(self.inputs // 16):
            for k in range(4):
                sums[k] = add_products(sums[k], bytes, weights + k * LANE_COUNT)
            bytes += 4
            weights += 4 * PANEL
        for k in range(4):
            (<lanes*>outputs)[4 * panel + k] = (
                (<const lanes*>base)[4 * panel + k] + as_floats(sums[k]) * scales[k] * splat(step)
            )


cdef inline lanes squash(lanes x) noexcept nogil:
    """tanh, to within 1e-4, by Lambert's continued fraction."""
    x = minimum(maximum(x, splat(-4.97)), splat(4.97))
    cdef lanes square = x * x
    return x * (splat(135135) + square * (splat(17325) + square * (splat(378) + square))) / (
        splat(135135) + square * (splat(62370) + square * (splat(3150) + square * splat(28)))
    )


cdef inline lanes gate(lanes x) noexcept nogil:
    return splat(0.5) + splat(0.5) * squash(splat(0.5) * x)


def add_lstm(
    ByteLinear from_inputs not None,
    ByteLinear from_state not None,
    bint backward,
    const float[:, ::1] inputs,
    float[:, :] sums,
):
    cdef int size = from_state.inputs, vectors = size // LANE_COUNT, rows = inputs.shape[0]
    cdef int step, row, panel, k
    cdef vector[float] all_gates, memory
    cdef vector[int] bytes
    cdef lanes* gates
    cdef lanes* cell
    cdef lanes* state
    cdef float scale
    check(from_inputs.outputs == from_state.outputs == 4 * size, "a unit needs four gates")
    check(inputs.shape[1] == from_inputs.inputs, "wrong width of inputs")
    check(sums.shape[0] == rows > 0 and sums.shape[1] == size, "wrong shape of sums")
    check(sums.strides[1] == sizeof(float), "the sums are not in rows")
    with nogil:
        all_gates.resize(<size_t>rows * 4 * size)
        memory.resize(2 * size)
        bytes.resize(size // 4)
        cell = <lanes*>memory.data()
        state = cell + vectors
        from_inputs.multiply(&inputs[0, 0], rows, all_gates.data())
        for step in range(rows):
            row = rows - 1 - step if backward else step
            gates = <lanes*>&all_gates[<size_t>row * 4 * size]
            scale = round_row(state, vectors, bytes.data())
            for k in range(vectors):
                # To and fro, so that the panels read last are still in the nearest cache.
                panel = vectors - 1 - k if step & 1 else k
                from_state.multiply_panel(panel, bytes.data(), scale, <float*>gates, <float*>gates)
            for k in range(vectors):
                cell[k] = (
                    gate(gates[k]) * squash(gates[2 * vectors + k])
                    + gate(gates[vectors + k]) * cell[k]
                )
                state[k] = gate(gates[3 * vectors + k]) * squash(cell[k])
                (<lanes*>&sums[row, 0])[k] += state[k]


def score_pairs(
    const float[:, ::1] queries,
    const float[:, ::1] keys,
    const int[::1] buckets,
    int root_bucket,
    float[:, ::1] scores,
):
    cdef int size = keys.shape[0], width = keys.shape[1], most = buckets.shape[0] // 2
    cdef int i, j, k
    cdef const lanes* query
    cdef const lanes* key
    cdef lanes total
    check(width > 0 and width % LANE_COUNT == 0, "wrong width of keys")
    check(queries.shape[0] == scores.shape[0] == scores.shape[1] == size, "wrong number of rows")
    check(buckets.shape[0] % 2, "the buckets have no middle")
    check_range(buckets, 0, queries.shape[1] - width, "buckets")
    check(root_bucket < queries.shape[1] - width, "the root's bucket is out of range")
    with nogil:
        for i in range(size):
            query = <const lanes*>&queries[i, 0]
            for j in range(size):
                key, total = <const lanes*>&keys[j, 0], splat(0)
                for k in range(width // LANE_COUNT):
                    total += query[k] * key[k]
                k = buckets[most + max(-most, min(j - i, most))]
                if j == 0 and root_bucket >= 0:
                    k = root_bucket
                scores[i, j] = sum_of(total) + queries[i, width + k]


def log_totals(const float[:, :] scores, float sharpness, float[::1] totals):
    cdef int row, k, width = scores.shape[1]
    cdef const float* values
    cdef float largest, floor, total
    check(totals.shape[0] == scores.shape[0] and width > 0, "wrong shape of scores")
    check(width == 1 or scores.strides[1] == sizeof(float), "the scores are not in rows")
    for row in range(scores.shape[0]):
        values, total = &scores[row, 0], 0
        largest = values[0]
        for k in range(width):
            largest = max(largest, values[k])
        # Most scores are too far behind to be worth an exponential.
        floor = largest - 12 / sharpness
        for k in range(width):
            if values[k] >= floor:
                total += expf((values[k] - largest) * sharpness)
        totals[row] = largest * sharpness + logf(total)
