# Vectors of eight floats, and the small helpers that every kernel uses.

cdef extern from "lanes.h" nogil:
    # Declared as a float so that Cython lets the arithmetic operators through.
    ctypedef float lanes
    lanes splat(float x)
    lanes where_above(lanes a, lanes b, lanes value)
    lanes maximum(lanes a, lanes b)
    lanes minimum(lanes a, lanes b)
    int bits_above(lanes a, lanes b)
    float sum_of(lanes a)
    float largest_of(lanes a)
    float first_of(lanes a)
    lanes powers_of_two(lanes x)
    lanes exponents_of(lanes x)
    unsigned flush_subnormals()
    void restore_subnormals(unsigned mode)
    bint has_avx2()
    int lowest_bit "__builtin_ctz"(unsigned bits)

cdef enum:
    LANE_COUNT = 8
    # The most substates of a symbol, and the most tags.
    MOST_VECTORS = 512
    MOST_CLASSES = MOST_VECTORS * LANE_COUNT
    # The exponent of a score of zero. Exponents are whole numbers kept in floats.
    DEAD = -1000000000

LANES = LANE_COUNT
MAX_CLASSES = MOST_CLASSES


def cpu_has_avx2():
    return has_avx2()


cdef inline int vectors_for(int count) noexcept nogil:
    return (count + LANE_COUNT - 1) // LANE_COUNT


cdef inline float power_of_two(float exponent) noexcept nogil:
    return first_of(powers_of_two(splat(exponent)))


cdef lanes* reserve(vector[float]& buffer, size_t count) except NULL nogil:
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


cdef int check(bint condition, str problem) except -1:
    if not condition:
        raise ValueError(problem)
    return 0


cdef int check_range(const int[:] values, int low, int high, str name) except -1:
    cdef Py_ssize_t i
    for i in range(values.shape[0]):
        if not low <= values[i] < high:
            raise ValueError(f"{name} out of range")
    return 0


cdef int check_starts(const int[::1] starts, Py_ssize_t groups, Py_ssize_t total) except -1:
    """Group `i` runs from `starts[i]` to `starts[i + 1]`, and the groups tile `total`."""
    cdef Py_ssize_t i
    check(starts.shape[0] == groups + 1, "wrong number of groups")
    check(starts[0] == 0 and starts[groups] == total, "groups do not cover their array")
    for i in range(groups):
        check(starts[i] <= starts[i + 1], "groups out of order")
    return 0
