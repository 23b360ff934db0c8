"""Scores for the pairs of positions in each sentence, and the dynamic programs over them.

Tables are square and hold each span both ways round, so that every maximum runs along two rows.
"""

cimport cython
from libc.math cimport INFINITY, logf
from libcpp.vector cimport vector

from shabaka.parser_ext.checks cimport check, check_range, check_starts
from shabaka.parser_ext.lanes cimport (
    LANE_COUNT, exponentials, lanes, largest_of, load_first, maximum, reserve, splat, sum_of,
    vectors_for,
)

import numpy as np


@cython.final
cdef class PairScores:
    cdef const int[::1] starts
    cdef const Py_ssize_t[::1] squares  # where each sentence's scores start
    cdef float[::1] scores
    cdef readonly object values, rows

    def __init__(
        self,
        const int[::1] starts,
        const float[:, :] queries,
        const float[:, ::1] keys,
        const int[::1] buckets,
        int root_bucket,
    ):
        cdef int width = keys.shape[1], most = buckets.shape[0] // 2
        cdef int sentence, size, i, j, k, part
        cdef vector[float] memory
        cdef float* columns
        cdef float* row
        cdef const float* query
        cdef lanes totals[4]
        sizes = np.diff(starts).astype(np.intp)
        check_starts(starts, len(sizes), keys.shape[0])
        check(queries.shape[0] == keys.shape[0] and sizes.min() > 1, "wrong number of rows")
        check(queries.strides[1] == sizeof(float) and width % 4 == 0, "wrong layout of queries")
        check(buckets.shape[0] % 2, "the buckets have no middle")
        check_range(buckets, 0, queries.shape[1] - width, "buckets")
        check(root_bucket < queries.shape[1] - width, "the root's bucket is out of range")
        self.rows = np.append(0, sizes.repeat(sizes).cumsum())
        self.starts, self.squares = starts, self.rows[np.asarray(starts)]
        self.scores = np.empty(self.squares[len(sizes)] + LANE_COUNT, np.float32)
        self.values = self.scores.base[:-LANE_COUNT]
        with nogil:
            for sentence in range(starts.shape[0] - 1):
                size = starts[sentence + 1] - starts[sentence]
                # A key to a lane. What the last vector writes past a row, the next overwrites.
                columns = <float*>reserve(memory, vectors_for(size) * width)
                for j in range(size):
                    row = columns + j // LANE_COUNT * width * LANE_COUNT + j % LANE_COUNT
                    for k in range(width):
                        row[k * LANE_COUNT] = keys[starts[sentence] + j, k]
                for i in range(size):
                    query = &queries[starts[sentence] + i, 0]
                    row = &self.scores[self.squares[sentence] + i * size]
                    for j in range(vectors_for(size)):
                        totals[0] = totals[1] = totals[2] = totals[3] = splat(0)
                        for k in range(0, width, 4):
                            for part in range(4):
                                totals[part] += (
                                    splat(query[k + part]) * (<lanes*>columns)[j * width + k + part]
                                )
                        (<lanes*>row)[j] = (totals[0] + totals[1]) + (totals[2] + totals[3])
                    for j in range(size):
                        k = buckets[most + max(-most, min(j - i, most))]
                        row[j] += query[width + (k if j or root_bucket < 0 else root_bucket)]

    def log_totals(self, float sharpness):
        cdef const Py_ssize_t[::1] rows = self.rows
        cdef float[::1] totals = np.empty(rows.shape[0] - 1, np.float32)
        cdef int i
        with nogil:
            for i in range(totals.shape[0]):
                totals[i] = log_total(&self.scores[rows[i]], rows[i + 1] - rows[i], sharpness)
        return totals.base

    def best_heads(self):
        cdef int[::1] heads = np.zeros(len(self.rows) - 1, np.int32)
        cdef int i, first
        with nogil:
            for i in range(self.starts.shape[0] - 1):
                first = self.starts[i]
                find_heads(&self.scores[self.squares[i]], self.starts[i + 1] - first, &heads[first])
        return heads.base

    def open_cells(self, const int[:, ::1] posts, float margin):
        cdef int sentence, first, size, nodes, i, j, a, b, count = 0
        cdef vector[float] gaps
        cdef int* own
        check(posts.shape[0] == len(self.rows) - 1 and posts.shape[1] == 3, "wrong shape of posts")
        sides = np.asarray(posts)[np.asarray(self.starts)[1:] - 1, 0].astype(np.intp) + 1
        cdef const int[::1] offsets = np.append(0, (sides * sides).cumsum()).astype(np.int32)
        check(sides @ sides < 2**31, "too many cells")
        cdef int[::1] cells = np.full(offsets[len(sides)], -1, np.int32)
        cdef int[:, ::1] spans = np.empty((self.scores.shape[0] // 2, 3), np.int32)
        spans[0, :] = 0
        with nogil:
            for sentence in range(offsets.shape[0] - 1):
                first, size = self.starts[sentence], self.starts[sentence + 1]
                nodes, size, own = posts[size - 1, 0] + 1, size - first, &cells[offsets[sentence]]
                for i in range(first, first + size):
                    if not 0 <= posts[i, 1] <= posts[i, 0] <= posts[i, 2] < nodes:
                        raise ValueError("posts out of range")
                gaps.assign(3 * size * size, 0)
                find_gaps(&self.scores[self.squares[sentence]], size, gaps.data())
                for i in range(size):
                    for j in range(i, size):
                        if gaps[i * size + j] < margin:
                            for a in range(posts[first + i, 1], posts[first + i, 2] + 1):
                                for b in range(posts[first + j, 1], posts[first + j, 2] + 1):
                                    own[a * nodes + b] = own[b * nodes + a] = 0
                for i in range(first, first + size):
                    for j in range(i + 1, first + size):
                        if own[posts[i, 0] * nodes + posts[j, 0]] == 0:
                            count += 1
                            own[posts[i, 0] * nodes + posts[j, 0]] = count
                            spans[count, 0], spans[count, 1], spans[count, 2] = i, j, j - first
        return cells.base, offsets.base, spans.base[: count + 1]


def rectified_sums(const float[:, :] firsts, const float[:, :] seconds, const int[:, :] pairs):
    cdef int i, k, width = firsts.shape[1]
    cdef float[:, ::1] sums = np.empty((pairs.shape[0], width), np.float32)
    cdef const lanes* first
    cdef const lanes* second
    check(seconds.shape[1] == width and width % LANE_COUNT == 0, "wrong width of shares")
    check(firsts.strides[1] == seconds.strides[1] == sizeof(float), "the shares are not in rows")
    check(pairs.shape[1] >= 2, "wrong shape of pairs")
    check_range(pairs[:, 0], 0, firsts.shape[0], "pairs")
    check_range(pairs[:, 1], 0, seconds.shape[0], "pairs")
    with nogil:
        for i in range(pairs.shape[0]):
            first, second = <lanes*>&firsts[pairs[i, 0], 0], <lanes*>&seconds[pairs[i, 1], 0]
            for k in range(width // LANE_COUNT):
                (<lanes*>&sums[i, 0])[k] = maximum(first[k] + second[k], splat(0))
    return sums.base


def log_totals(const float[:, :] scores, float sharpness):
    cdef float[::1] totals = np.empty(scores.shape[0], np.float32)
    cdef int i
    check(scores.shape[1] == 1 or scores.strides[1] == sizeof(float), "the scores are not in rows")
    with nogil:
        for i in range(scores.shape[0]):
            totals[i] = log_total(&scores[i, 0], scores.shape[1], sharpness)
    return totals.base


def shift_halves(const float[:, :] scores, const float[:, :] shifts, float factor):
    cdef float[:, ::1] shifted = np.empty((scores.shape[0], scores.shape[1]), np.float32)
    cdef int i, half, k, size = scores.shape[1] // 2
    cdef const float* values
    cdef float* own
    cdef float shift
    check(scores.strides[1] == sizeof(float) and scores.shape[1] % 2 == 0, "wrong layout of scores")
    check(shifts.shape[0] == 2 and shifts.shape[1] == scores.shape[0], "wrong shape of shifts")
    with nogil:
        for i in range(scores.shape[0]):
            for half in range(2):
                own, values = &shifted[i, half * size], &scores[i, half * size]
                shift = shifts[half, i]
                for k in range(size):
                    own[k] = (values[k] + shift) * factor
    return shifted.base


cdef inline float log_total(const float* scores, int count, float sharpness) noexcept nogil:
    cdef lanes largest = splat(-INFINITY), total = splat(0)
    cdef int k
    for k in range(vectors_for(count)):
        largest = maximum(largest, load_first(scores + k * LANE_COUNT, count - k * LANE_COUNT))
    cdef float best = largest_of(largest)
    for k in range(vectors_for(count)):
        largest = load_first(scores + k * LANE_COUNT, count - k * LANE_COUNT)
        total += exponentials((largest - splat(best)) * splat(sharpness))
    return best * sharpness + logf(sum_of(total))


cdef inline float best_sum(const float* a, const float* b, int first, int end) noexcept nogil:
    """The largest `a[k] + b[k]` for `first <= k < end`."""
    cdef lanes largest = splat(-INFINITY)
    while end - first > LANE_COUNT:
        largest = maximum(largest, (<const lanes*>(a + first))[0] + (<const lanes*>(b + first))[0])
        first += LANE_COUNT
    return largest_of(
        maximum(largest, load_first(a + first, end - first) + load_first(b + first, end - first))
    )


cdef inline int best_place(const float* a, const float* b, int first, int end) noexcept nogil:
    cdef int k, best = first
    for k in range(first + 1, end):
        if a[k] + b[k] > a[best] + b[best]:
            best = k
    return best


cdef void find_gaps(const float* scores, int size, float* gaps) noexcept nogil:
    """How far the best tree with each span is behind the best. `gaps` is three squares of zeros."""
    cdef int width, i, j
    cdef float* inside = gaps + size * size
    cdef float* above = inside + size * size  # the best of everything but a span's children
    cdef float outside
    for width in range(2, size):
        for i in range(size - width):
            j = i + width
            inside[i * size + j] = inside[j * size + i] = scores[i * size + j] + best_sum(
                inside + i * size, inside + j * size, i + 1, j
            )
    for width in range(size - 1, 1, -1):
        for i in range(size - width):
            j = i + width
            outside = 0 if width == size - 1 else max(
                best_sum(above + i * size, inside + j * size, j + 1, size),
                best_sum(above + j * size, inside + i * size, 0, i),
            )
            above[i * size + j] = above[j * size + i] = outside + scores[i * size + j]
            gaps[i * size + j] = inside[size - 1] - outside - inside[i * size + j]


cdef int find_heads(const float* scores, int size, int* heads) except -1 nogil:
    cdef int width, i, j, k, head, end, token
    cdef vector[float] tables = vector[float](3 * size * size)
    cdef vector[int] stack
    cdef float* complete = tables.data()  # by head and end
    cdef float* by_end = complete + size * size
    cdef float* linked = by_end + size * size  # by head and dependent
    cdef float best
    for width in range(1, size - 1):
        for i in range(1, size - width):
            j = i + width
            best = best_sum(complete + i * size, complete + j * size + 1, i, j)
            linked[i * size + j] = best + scores[j * size + i]
            linked[j * size + i] = best + scores[i * size + j]
            complete[i * size + j] = by_end[j * size + i] = best_sum(
                linked + i * size, by_end + j * size, i + 1, j + 1
            )
            complete[j * size + i] = by_end[i * size + j] = best_sum(
                linked + j * size, by_end + i * size, i, j
            )
    for k in range(1, size):
        linked[k] = scores[k * size] + complete[k * size + 1]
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
    return 0


cdef inline int push_pair(vector[int]& stack, int head, int end) except -1 nogil:
    if head != end:
        stack.push_back(head)
        stack.push_back(end)
    return 0
