"""Inside-outside over the substates of a forest: the E-step, and every latent pass of parsing.

An item's inside scores are scaled by a power of two so that the largest lies in [1, 2).
Its outside scores are scaled so that inside times outside is the posterior itself.
"""

cimport cython
from libc.math cimport INFINITY, M_LN2, log
from libc.string cimport memset

from shabaka.parser_ext.checks cimport check, check_range, check_starts
from shabaka.parser_ext.em.forest cimport IDENTITY, LEXICAL, Item
from shabaka.parser_ext.lanes cimport (
    DEAD, LANE_COUNT, MOST_CLASSES, MOST_VECTORS, add_scaled, clear, exponents_of, first_of, lanes,
    largest_of, maximum, power_of_two, powers_of_two, reserve, splat, sum_of, vectors_for,
    where_above,
)

# With LEAST_ITEM, this keeps every outside score within the range of a float.
cdef float LEAST_SUBSTATE = 1e-12


@cython.final
cdef class RuleTable:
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


@cython.final
cdef class InsideOutside:
    cdef inline float edge_exponent(self, const Forest* forest, const Edge* edge) noexcept nogil:
        if edge.rule == LEXICAL:
            return forest.leaves[edge.left].exponent
        return self.places[edge.left].exponent + self.places[edge.right].exponent

    cdef inline Children children(self, const Edge* edge) noexcept nogil:
        cdef int left = self.places[edge.left].offset, right = self.places[edge.right].offset
        return Children(
            <float*>(self.inside + left),
            <float*>(self.inside + right),
            <float*>(self.outside + left),
            <float*>(self.outside + right),
        )

    cdef int lay_out(self, const Forest* forest, RuleTable table) except -1 nogil:
        cdef int i
        if <int>self.place_buffer.size() <= forest.size:
            self.place_buffer.resize(forest.size + 1)
        # The absent child of a unary rule is an item of one substate, scoring 1.
        self.places = self.place_buffer.data() + 1
        self.places[<int>NO_CHILD] = Place(0, 0)
        self.vectors = 1
        for i in range(forest.size):
            self.places[i].offset = self.vectors
            self.vectors += table.widths[forest.items[i].symbol]
        self.inside = reserve(self.buffer, 2 * self.vectors)
        self.outside = self.inside + self.vectors
        memset(self.inside, 0, 2 * self.vectors * sizeof(lanes))
        self.inside[0] = splat(1)
        return 0

    cdef double run_inside(
        self, const Forest* forest, RuleTable table, const lanes* emissions
    ) except? 1 nogil:
        """Return the log of the forest's total score."""
        cdef int i, e, width
        cdef const Item* item
        cdef const Edge* edge
        cdef lanes* scores
        cdef float exponent, factor
        self.lay_out(forest, table)
        for i in range(forest.size - 1, -1, -1):
            item = forest.items + i
            width = table.widths[item.symbol]
            scores = self.inside + self.places[i].offset
            edge = forest.edges + item.first_edge
            if item.edge_end == item.first_edge + 1 and edge.rule == IDENTITY:
                # Common once a forest is pruned, and already to scale.
                add_scaled(scores, self.inside + self.places[edge.left].offset, 1, width)
                self.places[i].exponent = self.places[edge.left].exponent
                continue
            exponent = DEAD // 2
            for e in range(item.first_edge, item.edge_end):
                exponent = max(exponent, self.edge_exponent(forest, forest.edges + e))
            for e in range(item.first_edge, item.edge_end):
                edge = forest.edges + e
                factor = power_of_two(self.edge_exponent(forest, edge) - exponent)
                if factor == 0:
                    continue
                if edge.rule >= 0:
                    rule_inside(&table.latent[edge.rule], self.children(edge), factor, scores)
                elif edge.rule == IDENTITY:
                    add_scaled(scores, self.inside + self.places[edge.left].offset, factor, width)
                else:
                    add_scaled(scores, emissions + forest.leaves[edge.left].offset, factor, width)
            self.places[i].exponent = rescale(scores, width, exponent)
        if self.places[0].exponent == DEAD:
            return -INFINITY
        return log(first_of(self.inside[1])) + self.places[0].exponent * M_LN2

    cdef void run_outside(
        self,
        const Forest* forest,
        RuleTable table,
        const lanes* emissions,
        float threshold,
        lanes* rule_counts,
        lanes* leaf_counts,
    ) noexcept nogil:
        """Set each edge's posterior, skipping the items whose own is not above `threshold`.

        The counts, unless null, are laid out like the rule values and the emissions.
        """
        cdef lanes outside[MOST_VECTORS]
        cdef int i, e, k, width, offset
        cdef const Item* item
        cdef const LatentRule* rule
        cdef const lanes* source
        cdef lanes* counts = NULL
        cdef lanes total, term
        cdef Edge* edge
        cdef float factor
        cdef bint wanted
        (<float*>(self.outside + 1))[0] = 1 / first_of(self.inside[1])
        for i in range(forest.size):
            item = forest.items + i
            width = table.widths[item.symbol]
            offset = self.places[i].offset
            total = splat(0)
            for k in range(width):
                outside[k] = where_above(
                    self.inside[offset + k], splat(0), self.outside[offset + k]
                )
                total += outside[k] * self.inside[offset + k]
            wanted = sum_of(total) > threshold
            for e in range(item.first_edge, item.edge_end):
                edge = forest.edges + e
                edge.posterior = 0
                if not wanted:
                    continue
                factor = power_of_two(self.edge_exponent(forest, edge) - self.places[i].exponent)
                if factor == 0:
                    continue
                if edge.rule >= 0:
                    rule = &table.latent[edge.rule]
                    if rule_counts != NULL:
                        counts = rule_counts + (rule.values - table.latent[0].values)
                    edge.posterior = rule_outside(
                        rule, self.children(edge), factor, outside, counts
                    )
                    continue
                if edge.rule == IDENTITY:
                    offset = self.places[edge.left].offset
                    source = self.inside + offset
                    add_scaled(self.outside + offset, outside, factor, width)
                else:
                    offset = forest.leaves[edge.left].offset
                    source = emissions + offset
                total = splat(0)
                for k in range(width):
                    term = outside[k] * splat(factor) * source[k]
                    total += term
                    if leaf_counts != NULL and edge.rule == LEXICAL:
                        leaf_counts[offset + k] += term
                edge.posterior = sum_of(total)


cdef inline float rescale(lanes* scores, int width, float exponent) noexcept nogil:
    """Bring the largest score into [1, 2) and return the new exponent."""
    cdef lanes largest = scores[0], shift, factor
    cdef int k
    for k in range(1, width):
        largest = maximum(largest, scores[k])
    largest = splat(largest_of(largest))
    if not first_of(largest) > LEAST_ITEM:
        clear(scores, width)
        return DEAD
    shift = exponents_of(largest)
    factor = powers_of_two(-shift)
    for k in range(width):
        scores[k] *= factor
        scores[k] = where_above(scores[k], splat(LEAST_SUBSTATE), scores[k])
    return exponent + first_of(shift)
