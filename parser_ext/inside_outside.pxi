# Inside-outside over the substates of a forest: the E-step, and every latent pass of parsing.
#
# An item's inside scores are scaled by a power of two so that the largest lies in [1, 2).
# Its outside scores are scaled so that inside times outside is the posterior itself.

# Together these two keep every outside score within the range of a float.
cdef float LEAST_ITEM = 1e-24
cdef float LEAST_SUBSTATE = 1e-12


cdef struct Place:
    int offset
    float exponent


@cython.final
cdef class InsideOutside:
    cdef vector[float] buffer
    cdef vector[Place] place_buffer
    cdef Place* places
    cdef lanes* inside
    cdef lanes* outside
    cdef int vectors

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
