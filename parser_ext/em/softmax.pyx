"""Softmax regression over sparse binary features, relative to a prior."""

cimport cython
from libc.math cimport sqrtf
from libcpp.vector cimport vector

from shabaka.parser_ext.checks cimport check, check_range
from shabaka.parser_ext.lanes cimport (
    LANE_COUNT, MOST_CLASSES, MOST_VECTORS, add_scaled, lanes, splat, sum_of,
)


@cython.boundscheck(False)
cdef inline const lanes* rows_of(const float[:, ::1] weights) noexcept nogil:
    """There may be none: a rare tag has no feature."""
    return <const lanes*>&weights[0, 0]


cdef int check_softmax(
    const int[:, ::1] examples,
    const float[::1] prior,
    const float[:, ::1] weights,
    const float[:, ::1] outcomes,
) except -1:
    cdef int k, classes = prior.shape[0]
    check(0 < classes <= MOST_CLASSES and classes % LANE_COUNT == 0, "wrong number of classes")
    check(weights.shape[1] == outcomes.shape[1] == classes, "the arrays differ in classes")
    check(examples.shape[0] == outcomes.shape[0], "the arrays differ in examples")
    for k in range(examples.shape[1]):
        check_range(examples[:, k], -1, weights.shape[0], "features")
    return 0


def predict_softmax(
    const int[:, ::1] examples,
    const float[::1] prior,
    const float[:, ::1] weights,
    float[:, ::1] ratios,
):
    cdef Py_ssize_t i
    check_softmax(examples, prior, weights, ratios)
    with nogil:
        for i in range(examples.shape[0]):
            softmax_ratios(
                &examples[i, 0],
                examples.shape[1],
                rows_of(weights),
                &prior[0],
                prior.shape[0] // LANE_COUNT,
                <lanes*>&ratios[i, 0],
            )


def fit_softmax(
    const int[:, ::1] examples,
    const float[:, ::1] targets,
    const int[::1] order,
    const float[::1] prior,
    float[:, ::1] weights,
    float rate,
    float damping,
):
    cdef lanes gradient[MOST_VECTORS]
    cdef vector[float] squares
    cdef const lanes* target
    cdef lanes* rows = <lanes*>rows_of(weights)
    cdef lanes total
    cdef float square, step_size
    cdef int step, i, k, row, width = prior.shape[0] // LANE_COUNT
    check_softmax(examples, prior, weights, targets)
    check_range(order, 0, examples.shape[0], "examples")
    squares.resize(weights.shape[0], damping)
    with nogil:
        for step in range(order.shape[0]):
            i = order[step]
            softmax_ratios(&examples[i, 0], examples.shape[1], rows, &prior[0], width, gradient)
            target = <const lanes*>&targets[i, 0]
            total = splat(0)
            for k in range(width):
                gradient[k] = target[k] - gradient[k] * (<const lanes*>&prior[0])[k]
                total += gradient[k] * gradient[k]
            square = sum_of(total)
            for k in range(examples.shape[1]):
                row = examples[i, k]
                if row >= 0:
                    squares[row] += square
                    step_size = rate / sqrtf(squares[row])
                    add_scaled(rows + <size_t>row * width, gradient, step_size, width)
