# Checks of arrays as they enter a kernel.


cdef inline int check(bint condition, str problem) except -1:
    if not condition:
        raise ValueError(problem)
    return 0


cdef inline int check_range(const int[:] values, int low, int high, str name) except -1:
    cdef Py_ssize_t i
    for i in range(values.shape[0]):
        if not low <= values[i] < high:
            raise ValueError(f"{name} out of range")
    return 0


cdef inline int check_starts(const int[::1] starts, Py_ssize_t groups, Py_ssize_t total) except -1:
    """Group `i` runs from `starts[i]` to `starts[i + 1]`, and the groups tile `total`."""
    cdef Py_ssize_t i
    check(starts.shape[0] == groups + 1, "wrong number of groups")
    check(starts[0] == 0 and starts[groups] == total, "groups do not cover their array")
    for i in range(groups):
        check(starts[i] <= starts[i + 1], "groups out of order")
    return 0
