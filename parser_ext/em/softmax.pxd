from libc.math cimport INFINITY, expf

from shabaka.parser_ext.lanes cimport LANE_COUNT, add_scaled, clear, lanes, splat


cdef inline void softmax_ratios(
    const int* rows, int count, const lanes* weights, const float* prior, int width, lanes* ratios
) noexcept nogil:
    """P(class | features) / prior, given the features' rows of weights; -1 is no feature."""
    cdef float* values = <float*>ratios
    cdef float largest = -INFINITY, total = 0
    cdef int k
    clear(ratios, width)
    for k in range(count):
        if rows[k] >= 0:
            add_scaled(ratios, weights + <size_t>rows[k] * width, 1, width)
    for k in range(width * LANE_COUNT):
        if prior[k] > 0:
            largest = max(largest, values[k])
    for k in range(width * LANE_COUNT):
        values[k] = expf(values[k] - largest) if prior[k] > 0 else 0
        total += values[k] * prior[k]
    if total > 0:
        for k in range(width):
            ratios[k] *= splat(1 / total)
