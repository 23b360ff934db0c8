"""Dynamic programs over the encoder's scores. Tables are square and hold each span both ways
round, so that every maximum runs along two rows.
"""

from libc.math cimport INFINITY
from libc.string cimport memset
from libcpp.vector cimport vector

from shabaka.parser_ext.checks cimport check
from shabaka.parser_ext.lanes cimport LANE_COUNT, lanes, largest_of, maximum, splat


cdef inline float best_sum(const float* a, const float* b, int first, int end) noexcept nogil:
    """The largest `a[k] + b[k]` for `first <= k < end`."""
    cdef lanes largest = splat(-INFINITY)
    cdef float best = -INFINITY
    if end - first < LANE_COUNT:
        for first in range(first, end):
            best = max(best, a[first] + b[first])
        return best
    while first < end:
        first = min(first, end - LANE_COUNT)
        largest = maximum(largest, (<const lanes*>(a + first))[0] + (<const lanes*>(b + first))[0])
        first += LANE_COUNT
    return largest_of(largest)


cdef inline int best_place(const float* a, const float* b, int first, int end) noexcept nogil:
    cdef int k, best = first
    for k in range(first + 1, end):
        if a[k] + b[k] > a[best] + b[best]:
            best = k
    return best


def span_gaps(const float[:, ::1] scores, float[:, ::1] gaps):
    cdef Py_ssize_t size = scores.shape[0]
    cdef int width, i, j
    cdef vector[float] tables
    cdef float* inside
    cdef float* above  # the best of everything but a span's children
    cdef float outside
    check(size == scores.shape[1] == gaps.shape[0] == gaps.shape[1] > 1, "wrong shape of scores")
    with nogil:
        tables.resize(2 * size * size)
        inside, above = tables.data(), tables.data() + size * size
        for width in range(2, size):
            for i in range(size - width):
                j = i + width
                inside[i * size + j] = inside[j * size + i] = scores[i, j] + best_sum(
                    inside + i * size, inside + j * size, i + 1, j
                )
        memset(&gaps[0, 0], 0, size * size * sizeof(float))
        for width in range(size - 1, 1, -1):
            for i in range(size - width):
                j = i + width
                outside = 0 if width == size - 1 else max(
                    best_sum(above + i * size, inside + j * size, j + 1, size),
                    best_sum(above + j * size, inside + i * size, 0, i),
                )
                above[i * size + j] = above[j * size + i] = outside + scores[i, j]
                gaps[i, j] = gaps[j, i] = inside[size - 1] - outside - inside[i * size + j]


def best_heads(const float[:, ::1] scores):
    cdef Py_ssize_t size = scores.shape[0]
    cdef int width, i, j, k, head, end, token
    cdef vector[float] tables
    cdef vector[int] heads, stack
    cdef float* complete  # by head and end
    cdef float* by_end
    cdef float* linked  # by head and dependent
    cdef float best
    check(size == scores.shape[1] > 1, "wrong shape of scores")
    with nogil:
        tables.resize(3 * size * size)
        heads.resize(size)
        complete = tables.data()
        by_end, linked = complete + size * size, complete + 2 * size * size
        for width in range(1, size - 1):
            for i in range(1, size - width):
                j = i + width
                best = best_sum(complete + i * size, complete + j * size + 1, i, j)
                linked[i * size + j] = best + scores[j, i]
                linked[j * size + i] = best + scores[i, j]
                complete[i * size + j] = by_end[j * size + i] = best_sum(
                    linked + i * size, by_end + j * size, i + 1, j + 1
                )
                complete[j * size + i] = by_end[i * size + j] = best_sum(
                    linked + j * size, by_end + i * size, i, j
                )
        for k in range(1, size):
            linked[k] = scores[k, 0] + complete[k * size + 1]
        head = best_place(linked, by_end + (size - 1) * size, 1, size)
        push_pair(stack, head, 1)
        push_pair(stack, head, size - 1)
        while not stack.empty():
            head, end = stack[stack.size() - 2], stack.back()
            stack.resize(stack.size() - 2)
            i, j = min(head + 1, end), max(head, end + 1)
            token = best_place(linked + head * size, by_end + end * size, i, j)
            heads[token] = head
            i, j = min(head, token), max(head, token)
            k = best_place(complete + i * size, complete + j * size + 1, i, j)
            push_pair(stack, i, k)
            push_pair(stack, j, k + 1)
            push_pair(stack, token, end)
        heads.erase(heads.begin())
    return heads


cdef inline int push_pair(vector[int]& stack, int head, int end) except -1 nogil:
    if head != end:
        stack.push_back(head)
        stack.push_back(end)
    return 0
