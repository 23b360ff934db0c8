from shabaka.parser_ext.lanes cimport (
    exponentials, lanes, largest_of, maximum, splat, sum_of, where_above,
)


cdef inline void softmax_ratios(
    const int* rows, int count, const lanes* weights, const float* prior, int width, lanes* ratios
) noexcept nogil:
    """P(class | features) / prior, given the features' rows of weights; -1 is no feature."""
    cdef const lanes* priors = <const lanes*>prior
    cdef lanes score, largest = splat(-1e30), total = splat(0)
    cdef int k, part
    for part in range(width):
        score = where_above(splat(1e-37), priors[part], splat(-1e30))  # for the padding
        for k in range(count):
            if rows[k] >= 0:
                score += weights[<size_t>rows[k] * width + part]
        ratios[part], largest = score, maximum(largest, score)
    largest = splat(largest_of(largest))
    for part in range(width):
        ratios[part] = where_above(priors[part], splat(0), exponentials(ratios[part] - largest))
        total += ratios[part] * priors[part]
    if sum_of(total) > 0:
        for part in range(width):
            ratios[part] *= splat(1 / sum_of(total))
