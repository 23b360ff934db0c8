# Vectors of floats. A module that cimports this is built for each instruction set.

from libc.stdint cimport uintptr_t
from libcpp.vector cimport vector

cdef extern from "lanes.h" nogil:
    # Declared as a float so that Cython lets the arithmetic operators through.
    ctypedef float lanes
    enum: LANE_COUNT
    lanes splat(float x)
    lanes where_above(lanes a, lanes b, lanes value)
    lanes maximum(lanes a, lanes b)
    lanes minimum(lanes a, lanes b)
    int bits_above(lanes a, lanes b)
    float sum_of(lanes a)
    float largest_of(lanes a)
    float first_of(lanes a)
    lanes powers_of_two(lanes x)
    lanes exponentials(lanes x)
    lanes exponents_of(lanes x)
    lanes load_first(const float* values, int count)
    unsigned flush_subnormals()
    void restore_subnormals(unsigned mode)
    int lowest_bit "__builtin_ctz"(unsigned bits)

cdef enum:
    # The most substates of a symbol, and the most tags.
    MOST_VECTORS = 512
    MOST_CLASSES = MOST_VECTORS * LANE_COUNT
    # The exponent of a score of zero. Exponents are whole numbers kept in floats.
    DEAD = -1000000000


cdef inline int vectors_for(int count) noexcept nogil:
    return (count + LANE_COUNT - 1) // LANE_COUNT


cdef inline float power_of_two(float exponent) noexcept nogil:
    return first_of(powers_of_two(splat(exponent)))


cdef inline lanes* reserve(vector[float]& buffer, size_t count) except NULL nogil:
    """Room for `count` vectors, aligned to a cache line. The old content may be lost."""
    cdef size_t floats = (count + 2) * LANE_COUNT
    if buffer.size() < floats:
        buffer.clear()
        buffer.shrink_to_fit()
        buffer.resize(floats + floats // 8)
    return <lanes*>((<uintptr_t>buffer.data() + 63) & ~<uintptr_t>63)


cdef inline void clear(lanes* values, size_t count) noexcept nogil:
    cdef size_t k
    for k in range(count):
        values[k] = splat(0)


cdef inline void add_scaled(
    lanes* total, const lanes* values, float factor, int count
) noexcept nogil:
    cdef int k
    for k in range(count):
        total[k] += values[k] * splat(factor)
