# The rules of a latent grammar, and the two loops that apply one to an edge.

cdef struct Row:
    uint16_t left
    uint16_t right


cdef struct LatentRule:
    const Row* rows
    const lanes* values
    int size
    int width  # vectors to a row


@cython.final
cdef class RuleTable:
    cdef const int[:, ::1] rules
    cdef const int[::1] substates
    cdef const uint16_t[:, ::1] rows
    cdef const float[::1] values
    cdef vector[LatentRule] latent
    cdef vector[int] widths

    def __init__(
        self,
        const int[:, ::1] rules,
        const int[::1] substates,
        const int[::1] row_starts,
        const uint16_t[:, ::1] rows,
        const float[::1] values,
    ):
        cdef int rule, row, lefts, rights, width, symbols = substates.shape[0]
        cdef Py_ssize_t offset = 0
        check_rules(rules, symbols)
        check(rows.shape[1] == 2, "a row needs two substates")
        check_range(substates, 1, MOST_CLASSES + 1, "substates")
        check_starts(row_starts, rules.shape[0], rows.shape[0])
        self.rules, self.substates, self.rows, self.values = rules, substates, rows, values
        self.widths = [vectors_for(count) for count in substates]
        self.latent.resize(rules.shape[0])
        for rule in range(rules.shape[0]):
            lefts = substates[rules[rule, 1]]
            rights = 1 if rules[rule, 2] == NO_CHILD else substates[rules[rule, 2]]
            for row in range(row_starts[rule], row_starts[rule + 1]):
                check(rows[row, 0] < lefts and rows[row, 1] < rights, "substate out of range")
            width = self.widths[rules[rule, 0]]
            self.latent[rule] = LatentRule(
                <const Row*>&rows[0, 0] + row_starts[rule],
                <const lanes*>&values[0] + offset,
                row_starts[rule + 1] - row_starts[rule],
                width,
            )
            offset += self.latent[rule].size * width
        check(offset * LANE_COUNT == values.shape[0], "rule values do not match their rows")


cdef int check_rules(const int[:, ::1] rules, int symbols) except -1:
    check(rules.shape[0] > 0 and rules.shape[1] == 3, "a rule needs three symbols")
    check_range(rules[:, 0], 0, symbols, "parents")
    check_range(rules[:, 1], 0, symbols, "left children")
    check_range(rules[:, 2], NO_CHILD, symbols, "right children")
    return 0


cdef bint same_rules(const int[:, ::1] one, const int[:, ::1] other) noexcept:
    return one.shape[0] == other.shape[0] and not memcmp(
        &one[0, 0], &other[0, 0], 3 * one.shape[0] * sizeof(int)
    )


# A row is worked in strips of at most four vectors, which fit in registers. The size of
# these types makes the width of a strip a constant of each specialization.
cdef struct One:
    char size[1]
cdef struct Two:
    char size[2]
cdef struct Three:
    char size[3]
cdef struct Four:
    char size[4]

ctypedef fused Strip:
    One
    Two
    Three
    Four


cdef struct Children:
    const float* left
    const float* right
    float* left_outside
    float* right_outside


cdef inline void strip_inside(
    Strip* strip, const LatentRule* rule, int first, Children children, float factor, lanes* parent
) noexcept nogil:
    cdef lanes total[4]
    cdef lanes weight
    cdef const lanes* values = rule.values + first
    cdef int row, k
    for k in range(<int>sizeof(Strip)):
        total[k] = splat(0)
    for row in range(rule.size):
        weight = splat(children.left[rule.rows[row].left] * children.right[rule.rows[row].right])
        for k in range(<int>sizeof(Strip)):
            total[k] += values[k] * weight
        values += rule.width
    for k in range(<int>sizeof(Strip)):
        parent[first + k] += total[k] * splat(factor)


cdef inline float strip_outside(
    Strip* strip,
    const LatentRule* rule,
    int first,
    Children children,
    float factor,
    const lanes* parent,
    lanes* counts,
) noexcept nogil:
    cdef lanes outside[4]
    cdef lanes term, total
    cdef const lanes* values = rule.values + first
    cdef const Row* rows = rule.rows
    cdef float left, right, through, posterior = 0
    cdef int row, k, width = rule.width
    cdef Row states
    for k in range(<int>sizeof(Strip)):
        outside[k] = parent[first + k] * splat(factor)
    for row in range(rule.size):
        states = rows[row]
        left, right = children.left[states.left], children.right[states.right]
        for k in range(<int>sizeof(Strip)):
            term = values[row * width + k] * outside[k]
            if k:
                total += term
            else:
                total = term
            if counts != NULL:
                counts[row * width + first + k] += term * splat(left * right)
        through = sum_of(total)
        children.left_outside[states.left] += through * right
        children.right_outside[states.right] += through * left
        posterior += through * (left * right)
    return posterior


cdef inline void rule_inside(
    const LatentRule* rule, Children children, float factor, lanes* parent
) noexcept nogil:
    cdef int first = 0
    while rule.width - first >= 4:
        strip_inside(<Four*>NULL, rule, first, children, factor, parent)
        first += 4
    if rule.width - first == 1:
        strip_inside(<One*>NULL, rule, first, children, factor, parent)
    elif rule.width - first == 2:
        strip_inside(<Two*>NULL, rule, first, children, factor, parent)
    elif rule.width - first == 3:
        strip_inside(<Three*>NULL, rule, first, children, factor, parent)


cdef inline float rule_outside(
    const LatentRule* rule, Children children, float factor, const lanes* parent, lanes* counts
) noexcept nogil:
    """Pass the parent's outside scores down, add to `counts`, and return the posterior."""
    cdef int first = 0
    cdef float posterior = 0
    while rule.width - first >= 4:
        posterior += strip_outside(<Four*>NULL, rule, first, children, factor, parent, counts)
        first += 4
    if rule.width - first == 1:
        posterior += strip_outside(<One*>NULL, rule, first, children, factor, parent, counts)
    elif rule.width - first == 2:
        posterior += strip_outside(<Two*>NULL, rule, first, children, factor, parent, counts)
    elif rule.width - first == 3:
        posterior += strip_outside(<Three*>NULL, rule, first, children, factor, parent, counts)
    return posterior
