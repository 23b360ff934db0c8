# A sparse linear classifier: a row of weights, one for each class, for every hashed feature.

from libc.math cimport fabsf, sqrtf
from libc.stdint cimport uint32_t, uint64_t
from libcpp.vector cimport vector

cdef extern from *:
    void prefetch "__builtin_prefetch"(const void *) noexcept nogil

cpdef enum:
    LANES = 4  # rows are summed this many classes at a time


cdef struct Slot:
    uint32_t key
    int row


cdef struct Lesson:
    float rate
    float damping  # added to AdaGrad's sum of squares
    float margin  # added to the score of every wrong choice
    float least_gradient  # smaller ones are not worth their time or their space
    float admission  # an unknown feature's chance of a row, for each unit of gradient
    float exploration  # the chance of following a wrong move
    float dropout


cdef inline float uniform(uint64_t *random) noexcept nogil:
    random[0] = random[0] * 6364136223846793005ULL + 1442695040888963407ULL
    return (random[0] >> 40) * <float>(1.0 / (1 << 24))


cdef cppclass WeightTable:
    # Open addressing. Row 0 is all zeros and marks a free slot, so a miss needs no branch.
    vector[Slot] slots
    vector[uint32_t] keys
    vector[float] values
    vector[float] squares
    int width
    uint32_t mask

    inline int slot(uint32_t key) noexcept nogil:
        cdef uint32_t at = key & this.mask
        while this.slots[at].row != 0 and this.slots[at].key != key:
            at = (at + 1) & this.mask
        return at

    inline int index() except -1 nogil:
        cdef size_t size = 1024, row
        while size < 4 * this.keys.size():
            size *= 2
        this.slots.assign(size, Slot(0, 0))
        this.mask = size - 1
        for row in range(1, this.keys.size()):
            this.slots[this.slot(this.keys[row])] = Slot(this.keys[row], row)
        return 0

    inline int add(uint32_t key) except -1 nogil:
        cdef int row = this.keys.size()
        this.keys.push_back(key)
        this.values.resize((row + 1) * <size_t>this.width)
        this.squares.resize(this.values.size())
        this.slots[this.slot(key)] = Slot(key, row)
        if 2 * this.keys.size() > this.slots.size():
            this.index()
        return row

    inline void score(const uint32_t *keys, int count, int *rows, float *scores) noexcept nogil:
        # Three passes, so that the cache misses of each one overlap.
        cdef const float *values = this.values.data()
        cdef const float *row
        cdef size_t width = this.width
        cdef float sums[LANES]
        cdef int i, block, lane
        for i in range(count):
            prefetch(&this.slots[keys[i] & this.mask])
        for i in range(count):
            rows[i] = this.slots[this.slot(keys[i])].row
            prefetch(values + rows[i] * width)
        for block in range(this.width // LANES):
            for lane in range(LANES):
                sums[lane] = 0
            for i in range(count):
                row = values + rows[i] * width + block * LANES
                for lane in range(LANES):
                    sums[lane] += row[lane]
            for lane in range(LANES):
                scores[block * LANES + lane] = sums[lane]

    inline int update(
        const uint32_t *keys, int count, int *rows, const float *gradient,
        const Lesson *lesson, uint64_t *random,
    ) except -1 nogil:
        # AdaGrad. Chance admission keeps out most of the features that occur only once or twice.
        cdef float largest = 0, step
        cdef size_t at
        cdef int i, lane
        for lane in range(this.width):
            largest = max(largest, fabsf(gradient[lane]))
        if largest < lesson.least_gradient:
            return 0
        for i in range(count):
            if rows[i] != 0:
                prefetch(&this.squares[rows[i] * <size_t>this.width])
            elif uniform(random) < lesson.admission * largest:
                rows[i] = this.slots[this.slot(keys[i])].row or this.add(keys[i])
        for lane in range(this.width):
            step = gradient[lane]
            if fabsf(step) < lesson.least_gradient:
                continue
            for i in range(count):
                if rows[i] != 0:
                    at = rows[i] * <size_t>this.width + lane
                    this.squares[at] += step * step
                    this.values[at] += lesson.rate * step / sqrtf(this.squares[at] + lesson.damping)
        return 0


cdef class Weights:
    cdef WeightTable table
