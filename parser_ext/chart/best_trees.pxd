# The k best trees of a forest whose edges' scores add up (Huang and Chiang 2005), and its
# single best derivation, substates included.

from libc.math cimport INFINITY, M_LN2, logf
from libcpp.algorithm cimport pop_heap, push_heap
from libcpp.vector cimport vector

from shabaka.parser_ext.em.forest cimport IDENTITY, LEXICAL, NO_CHILD, Edge, Forest, Leaf
from shabaka.parser_ext.em.inside_outside cimport LatentRule, RuleTable
from shabaka.parser_ext.lanes cimport LANE_COUNT


cdef struct Choice:
    double score  # a logarithm
    int edge
    int left  # the children's substates
    int right


cdef struct Derivation:
    double score
    int edge
    int left  # the ranks of the children's derivations
    int right


cdef cppclass Tree:
    double score
    vector[int] nodes  # in postorder: a rule, or `~symbol` for a tag
    vector[int] arcs


cdef inline bint worse(const Derivation& one, const Derivation& other) noexcept nogil:
    return one.score < other.score or (one.score == other.score and one.edge > other.edge)


cdef cppclass BestTrees:
    vector[Derivation] derivations, heap
    vector[int] firsts, counts
    int k

    inline int consider(
        const Forest* forest, const double* scores, int e, int left, int right
    ) except -1 nogil:
        cdef const Edge* edge = forest.edges + e
        cdef double score = scores[e]
        cdef int lefts = 1 if edge.rule == LEXICAL else this.counts[edge.left]
        cdef int rights = 1 if edge.right == NO_CHILD else this.counts[edge.right]
        if left >= lefts or right >= rights or not score > -INFINITY:
            return 0
        if edge.rule != LEXICAL:
            score += this.derivations[this.firsts[edge.left] + left].score
        if edge.right != NO_CHILD:
            score += this.derivations[this.firsts[edge.right] + right].score
        if this.k == 1 and not this.heap.empty():
            if score > this.heap[0].score:
                this.heap[0] = Derivation(score, e, left, right)
            return 0
        this.heap.push_back(Derivation(score, e, left, right))
        push_heap(this.heap.begin(), this.heap.end(), worse)
        return 0

    inline int find(
        const Forest* forest, const double* scores, int k, vector[Tree]& trees
    ) except -1 nogil:
        cdef int i, e
        cdef Derivation best
        this.k = k
        this.derivations.clear()
        this.firsts.resize(forest.size)
        this.counts.assign(forest.size, 0)
        for i in range(forest.size - 1, -1, -1):
            this.firsts[i] = this.derivations.size()
            this.heap.clear()
            for e in range(forest.items[i].first_edge, forest.items[i].edge_end):
                this.consider(forest, scores, e, 0, 0)
            while not this.heap.empty():
                pop_heap(this.heap.begin(), this.heap.end(), worse)
                best = this.heap.back()
                this.heap.pop_back()
                this.derivations.push_back(best)
                this.counts[i] += 1
                if this.counts[i] == k:
                    break
                # Each pair of ranks has one predecessor, so none is offered twice.
                this.consider(forest, scores, best.edge, best.left, best.right + 1)
                if best.right == 0:
                    this.consider(forest, scores, best.edge, best.left + 1, 0)
        trees.resize(this.counts[0])
        for i in range(this.counts[0]):
            trees[i].score = this.derivations[this.firsts[0] + i].score
            this.write(forest, this.firsts[0] + i, &trees[i])
        return 0

    inline int write(const Forest* forest, int number, Tree* tree) except -1 nogil:
        cdef Derivation derivation = this.derivations[number]
        cdef const Edge* edge = forest.edges + derivation.edge
        if edge.rule == LEXICAL:
            tree.nodes.push_back(~forest.leaves[edge.left].symbol)
            tree.arcs.push_back(forest.leaves[edge.left].arc)
            return 0
        this.write(forest, this.firsts[edge.left] + derivation.left, tree)
        if edge.right != NO_CHILD:
            this.write(forest, this.firsts[edge.right] + derivation.right, tree)
        if edge.rule != IDENTITY:
            tree.nodes.push_back(edge.rule)
        return 0


cdef inline int mark_viterbi(
    const Forest* forest, RuleTable table, const float* emissions, double* scores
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


cdef inline void relax(
    const Forest* forest,
    int e,
    RuleTable table,
    const float* emissions,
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
        improve(choices + first, count, below, emissions + leaf.offset * LANE_COUNT)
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
