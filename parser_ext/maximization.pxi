# The M-step.

cdef float LEAST_TOTAL = 1e-20


def sum_shards(float[:, ::1] shards, double[::1] total, Py_ssize_t first, Py_ssize_t last):
    cdef Py_ssize_t shard, i, start = first, end
    cdef float* values
    cdef double* sums = &total[0]
    check(0 <= first <= last <= total.shape[0] == shards.shape[1], "columns out of range")
    with nogil:
        # A stretch at a time, so that the sums stay in the cache.
        while start < last:
            end = min(start + 1024, last)
            memset(sums + start, 0, (end - start) * sizeof(double))
            for shard in range(shards.shape[0]):
                values = &shards[shard, 0]
                for i in range(start, end):
                    sums[i] += values[i]
                    values[i] = 0
            start = end


def estimate(
    const double[:, ::1] counts,
    const float[:, ::1] smoother,
    float[:, ::1] values,
    const float[:, ::1] guesses=None,
    float backoff=0,
):
    cdef lanes totals[MOST_VECTORS]
    cdef lanes current[MOST_VECTORS]
    cdef lanes* row
    cdef lanes total
    cdef int i, k, column, columns = counts.shape[1], width = columns // LANE_COUNT
    cdef float sightings, weight = 1
    cdef double all_sightings = 0
    cdef bint is_tag = guesses is not None, is_smoothed = smoother is not None
    cdef unsigned mode
    check(columns % LANE_COUNT == 0 and 0 < width <= MOST_VECTORS, "wrong number of substates")
    check(values.shape[0] == counts.shape[0] and values.shape[1] == columns, "wrong values")
    if is_smoothed:
        check(smoother.shape[0] == smoother.shape[1] == columns, "wrong smoother")
    if is_tag:
        check(guesses.shape[0] == counts.shape[0] and guesses.shape[1] == columns, "wrong guesses")
    with nogil:
        mode = flush_subnormals()
        clear(totals, width)
        for i in range(counts.shape[0]):
            row = <lanes*>&values[i, 0]
            for column in range(columns):
                (<float*>row)[column] = counts[i, column]
            if is_tag:
                total = splat(0)
                for k in range(width):
                    total += row[k]
                weight = sightings = sum_of(total)
                all_sightings += sightings
                add_scaled(row, <const lanes*>&guesses[i, 0], backoff, width)
                for k in range(width):
                    row[k] *= splat(1 / max(sightings + backoff, LEAST_TOTAL))
            add_scaled(totals, row, weight, width)
        for k in range(width):
            total = maximum(totals[k], splat(LEAST_TOTAL))
            totals[k] = splat(all_sightings if is_tag else 1) / total
        for i in range(counts.shape[0]):
            row = <lanes*>&values[i, 0]
            for k in range(width):
                row[k] *= totals[k]
                current[k] = row[k]
            for k in range(width if is_smoothed else 0):
                total = splat(0)
                for column in range(columns):
                    total += (<const lanes*>&smoother[column, 0])[k] * splat(
                        (<float*>current)[column]
                    )
                row[k] = total
        restore_subnormals(mode)
