# The single best derivation of a forest, substates included.

cdef struct Choice:
    double score  # a logarithm
    int edge
    int left  # the children's substates
    int right


cdef int mark_viterbi(
    const Forest* forest, RuleTable table, const lanes* emissions, double* scores
) except -1 nogil:
    """Score the edges so that only the best derivation's tree is possible."""
    cdef vector[Choice] choices
    cdef vector[int] firsts, substates
    cdef Choice best
    cdef const Edge* edge
    cdef int i, e, count
    firsts.resize(forest.size)
    for i in range(forest.size - 1, -1, -1):
        firsts[i], count = choices.size(), table.substates[forest.items[i].symbol]
        choices.resize(firsts[i] + count, Choice(-INFINITY, -1, 0, 0))
        for e in range(forest.items[i].first_edge, forest.items[i].edge_end):
            scores[e] = -INFINITY
            relax(forest, e, table, emissions, choices.data(), firsts.data(), firsts[i], count)
    if choices[firsts[0]].edge < 0:
        return 0
    substates.resize(forest.size, -1)
    substates[0] = 0
    for i in range(forest.size):
        if substates[i] >= 0:
            best = choices[firsts[i] + substates[i]]
            scores[best.edge] = best.score if i == 0 else 0
            edge = forest.edges + best.edge
            if edge.rule != LEXICAL:
                substates[edge.left] = best.left
                if edge.right != NO_CHILD:
                    substates[edge.right] = best.right
    return 0


cdef void relax(
    const Forest* forest,
    int e,
    RuleTable table,
    const lanes* emissions,
    Choice* choices,
    const int* firsts,
    int first,
    int count,
) noexcept nogil:
    """Let edge `e` improve the `count` choices of its parent, which begin at `first`."""
    cdef const Edge* edge = forest.edges + e
    cdef const LatentRule* rule
    cdef const Leaf* leaf
    cdef Choice below
    cdef int k
    if edge.rule == LEXICAL:
        leaf = forest.leaves + edge.left
        below = Choice(leaf.exponent * M_LN2, e, 0, 0)
        improve(choices + first, count, below, <const float*>(emissions + leaf.offset))
    elif edge.rule == IDENTITY:
        for k in range(count):
            if choices[firsts[edge.left] + k].score > choices[first + k].score:
                choices[first + k] = Choice(choices[firsts[edge.left] + k].score, e, k, 0)
    else:
        rule = &table.latent[edge.rule]
        for k in range(rule.size):
            below = Choice(0, e, rule.rows[k].left, rule.rows[k].right)
            below.score = choices[firsts[edge.left] + below.left].score
            if edge.right != NO_CHILD:
                below.score += choices[firsts[edge.right] + below.right].score
            improve(choices + first, count, below, <const float*>(rule.values + k * rule.width))


cdef inline void improve(
    Choice* choices, int count, Choice below, const float* values
) noexcept nogil:
    cdef int k
    cdef double score
    for k in range(count):
        # A value of at most 1 cannot lift a losing score, which saves most logarithms.
        if values[k] > 0 and (values[k] > 1 or below.score > choices[k].score):
            score = below.score + logf(values[k])
            if score > choices[k].score:
                choices[k] = Choice(score, below.edge, below.left, below.right)
