# The unsplit grammar, as chart_rules.py arranges it for the chart.

cdef enum:
    # Groups of rules. Three more follow for each tag.
    TWO_PHRASES = 0
    UNARY_OVER_PHRASE = 1
    UNARY_OVER_TAG = 2
    TAG_GROUPS = 3
    PHRASE_THEN_TAG = 0
    TAG_THEN_TAG = 1
    TAG_THEN_PHRASE = 2
    # Wider cells sum their pairs again on the way down, which keeps that memory linear.
    WIDEST_KEPT_SUMS = 96


cdef struct ChartRule:
    int parent
    int operand  # where its group finds the score that it multiplies
    float probability


cdef struct RuleChildren:
    int left
    int right
    int number


@cython.final
cdef class CoarseGrammar:
    cdef const int[:, ::1] source
    cdef vector[ChartRule] rules
    cdef vector[RuleChildren] children
    cdef vector[int] slot_symbols, upper, group_starts, pair_starts, pair_rights
    cdef int slots, first_right, first_tag, root, tags
    cdef int first_tag_symbol

    def __init__(
        self, const int[:, ::1] rules, const float[::1] probabilities, int first_tag, int tags
    ):
        from numpy import asarray

        from shabaka.parser_ext.chart_rules import arrange

        check(first_tag > 0 and tags > 0, "a grammar needs a root and a tag")
        check_rules(rules, first_tag + tags)
        check_range(rules[:, 0], 0, first_tag, "parents")
        check(probabilities.shape[0] == rules.shape[0], "a rule needs one probability")
        arranged = arrange(asarray(rules), asarray(probabilities), first_tag, tags)
        self.source, self.tags, self.slots = rules, tags, len(arranged.slot_symbols)
        self.first_right, self.first_tag = arranged.first_right, arranged.first_tag
        self.root, self.first_tag_symbol = arranged.root, first_tag
        self.slot_symbols, self.upper = arranged.slot_symbols, arranged.upper
        self.group_starts = arranged.group_starts
        self.pair_starts = arranged.pairs[:, 0].searchsorted(range(self.first_tag + 1))
        self.pair_rights = 2 * arranged.pairs[:, 1]
        cdef const int[:, ::1] slots = arranged.rules
        cdef const float[::1] values = arranged.probabilities
        cdef int r
        self.rules.resize(slots.shape[0])
        self.children.resize(slots.shape[0])
        for r in range(slots.shape[0]):
            self.rules[r] = ChartRule(slots[r, 0], slots[r, 1], values[r])
            self.children[r] = RuleChildren(slots[r, 2], slots[r, 3], slots[r, 4])

    def chart_bytes(self, nodes):
        per_cell = 4 * self.first_tag - 2 * self.first_right
        kept_sums = min(nodes // 2, WIDEST_KEPT_SUMS) * self.pair_rights.size()
        return sizeof(float) * (nodes + LANE_COUNT) * (nodes // 2 * per_cell + kept_sums)
