from libc.math cimport fabsf, sqrtf
from libc.stdint cimport int32_t, int8_t, uint32_t, uint64_t, uint8_t
cimport cython
from libcpp.vector cimport vector

cdef extern from *:
    void prefetch "__builtin_prefetch"(const void *) noexcept nogil


cpdef enum:
    # The kinds of row.
    WORD = 0
    FIRST_TOKEN = 1
    LATER_TOKEN = 2
    # A template is a salt and three (source, column) pairs. Sources below OWN_ROW are words,
    # from REACH before the token's to REACH after it.
    REACH = 2
    OWN_ROW = 5
    UNUSED = 6


cdef class HashedBatch:
    cdef const uint32_t[:, ::1] attributes
    cdef readonly const uint8_t[::1] kinds
    cdef const float[::1] priors
    cdef const float[:, ::1] evidence
    cdef bint has_evidence
    cdef vector[int] words  # the row of each word, and then the number of rows
    cdef vector[int] offsets  # the first word of each sentence, and then the number of words
    cdef vector[int] owners  # the sentence of each word


cdef class TokenTemplates:
    cdef const int32_t[:, ::1] table
    cdef int count, width

    cdef check(self, HashedBatch batch)
    cdef void fill(self, HashedBatch batch, int word, int row, uint32_t *keys) noexcept nogil


@cython.final
cdef class FeatureIndex:
    cdef vector[uint64_t] slots  # a key above the number of its feature; open addressing

    cdef inline void fetch(self, uint32_t key) noexcept nogil:
        prefetch(&self.slots[key & (self.slots.size() - 1)])

    cdef inline int find(self, uint32_t key) noexcept nogil:
        """The feature's number, or -1."""
        cdef size_t mask = self.slots.size() - 1, slot = key & mask
        while self.slots[slot] and self.slots[slot] >> 32 != key:
            slot = (slot + 1) & mask
        return <int><uint32_t>self.slots[slot] if self.slots[slot] else -1


cdef inline uint32_t mix(uint32_t key, uint32_t value) noexcept nogil:
    cdef uint64_t product = ((<uint64_t>key << 32) | value) * 0x9E3779B97F4A7C15ULL
    product = (product ^ (product >> 29)) * 0xBF58476D1CE4E5B9ULL
    return <uint32_t>(product >> 32)


cdef inline uint32_t mix_tag(uint32_t key, uint64_t tag) noexcept nogil:
    return mix(mix(key, <uint32_t>tag), tag >> 32)


cdef inline bint is_kept(uint32_t key, float dropout, uint32_t seed) noexcept nogil:
    return key != 0 and not (dropout > 0 and mix(seed, key) < <uint32_t>(dropout * 4294967295.0))


cdef inline bint matters(float error) noexcept nogil:
    """A smaller one is not worth a step."""
    return fabsf(error) > 0.002


cdef inline void step(float *weight, float *square, float error, float rate) noexcept nogil:
    """AdaGrad (Duchi, Hazan and Singer 2011)."""
    square[0] += error * error
    weight[0] += rate * error / sqrtf(square[0])


ctypedef fused weight_t:
    int8_t
    float


cdef inline void add_rows(
    const weight_t *weights, float step, const int *features, int count, int parts, float *sums
) noexcept nogil:
    cdef const weight_t *rows[4]
    cdef int i, part
    for part in range(parts):
        sums[part] = 0
    # Four rows at a time spare most of the stores.
    for i in range(0, count - 3, 4):
        for part in range(4):
            rows[part] = weights + <Py_ssize_t>features[i + part] * parts
        for part in range(parts):
            sums[part] += (rows[0][part] * step + rows[1][part] * step) + (
                rows[2][part] * step + rows[3][part] * step
            )
    for i in range(count - count % 4, count):
        rows[0] = weights + <Py_ssize_t>features[i] * parts
        for part in range(parts):
            sums[part] += rows[0][part] * step
