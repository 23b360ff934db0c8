# The k best trees of a forest whose edges' scores add up (Huang and Chiang 2005).

cdef struct Derivation:
    double score
    int edge
    int left  # the ranks of the children's derivations
    int right


cdef bint worse(const Derivation& one, const Derivation& other) noexcept nogil:
    return one.score < other.score or (one.score == other.score and one.edge > other.edge)


@cython.final
cdef class BestTrees:
    cdef vector[Derivation] derivations, heap
    cdef vector[int] firsts, counts

    cdef int consider(
        self, const Forest* forest, const double* scores, int e, int left, int right
    ) except -1 nogil:
        cdef const Edge* edge = forest.edges + e
        cdef double score = scores[e]
        cdef int lefts = 1 if edge.rule == LEXICAL else self.counts[edge.left]
        cdef int rights = 1 if edge.right == NO_CHILD else self.counts[edge.right]
        if left >= lefts or right >= rights or not score > -INFINITY:
            return 0
        if edge.rule != LEXICAL:
            score += self.derivations[self.firsts[edge.left] + left].score
        if edge.right != NO_CHILD:
            score += self.derivations[self.firsts[edge.right] + right].score
        self.heap.push_back(Derivation(score, e, left, right))
        push_heap(self.heap.begin(), self.heap.end(), worse)
        return 0

    cdef int find(self, const Forest* forest, const double* scores, int k) except -1 nogil:
        """Return how many trees there are, at most `k`."""
        cdef int i, e
        cdef Derivation best
        self.derivations.clear()
        self.firsts.resize(forest.size)
        self.counts.assign(forest.size, 0)
        for i in range(forest.size - 1, -1, -1):
            self.firsts[i] = self.derivations.size()
            self.heap.clear()
            for e in range(forest.items[i].first_edge, forest.items[i].edge_end):
                self.consider(forest, scores, e, 0, 0)
            while not self.heap.empty():
                pop_heap(self.heap.begin(), self.heap.end(), worse)
                best = self.heap.back()
                self.heap.pop_back()
                self.derivations.push_back(best)
                self.counts[i] += 1
                if self.counts[i] == k:
                    break
                # Each pair of ranks has one predecessor, so none is offered twice.
                self.consider(forest, scores, best.edge, best.left, best.right + 1)
                if best.right == 0:
                    self.consider(forest, scores, best.edge, best.left + 1, 0)
        return self.counts[0]

    cdef tuple tree(self, const Forest* forest, int rank):
        cdef vector[int] stack = [self.firsts[0] + rank]
        cdef double score = self.derivations[stack[0]].score
        cdef Derivation derivation
        cdef const Edge* edge
        cdef list nodes = [], arcs = []
        while not stack.empty():
            derivation = self.derivations[stack.back()]
            stack.pop_back()
            edge = forest.edges + derivation.edge
            if edge.rule == LEXICAL:
                nodes.append(~forest.leaves[edge.left].symbol)
                arcs.append(forest.leaves[edge.left].arc)
                continue
            if edge.rule != IDENTITY:
                nodes.append(edge.rule)
            stack.push_back(self.firsts[edge.left] + derivation.left)
            if edge.right != NO_CHILD:
                stack.push_back(self.firsts[edge.right] + derivation.right)
        nodes.reverse()
        arcs.reverse()
        return score, nodes, arcs
