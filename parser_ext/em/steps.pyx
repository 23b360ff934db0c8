"""The E-step over the training trees, with the loss of merging twin substates, and the M-step."""

cimport cython
from libc.math cimport INFINITY, log
from libc.string cimport memset
from libcpp.vector cimport vector

from shabaka.parser_ext.checks cimport check, check_range, check_starts
from shabaka.parser_ext.em.forest cimport LEXICAL, NO_CHILD, Edge, Forest, Item, Leaf
from shabaka.parser_ext.em.inside_outside cimport InsideOutside, RuleTable, check_rules, same_rules
from shabaka.parser_ext.lanes cimport (
    LANE_COUNT, MOST_CLASSES, MOST_VECTORS, add_scaled, clear, flush_subnormals, lanes, maximum,
    restore_subnormals, splat, sum_of,
)

LANES = LANE_COUNT
MAX_CLASSES = MOST_CLASSES

cdef float LEAST_TOTAL = 1e-20


@cython.final
cdef class GoldTrees:
    cdef const int[:, ::1] rules
    cdef const int[::1] entry_symbols
    cdef int symbols
    cdef vector[Item] items
    cdef vector[Edge] edges
    cdef vector[int] starts

    def __init__(
        self,
        const int[::1] nodes,
        const int[::1] starts,
        const int[:, ::1] rules,
        const int[::1] entry_symbols,
        int symbols,
    ):
        cdef int tree
        check_rules(rules, symbols)
        check_range(entry_symbols, 0, symbols, "tags")
        check_range(nodes, -entry_symbols.shape[0], rules.shape[0], "nodes")
        check_starts(starts, starts.shape[0] - 1, nodes.shape[0])
        self.rules, self.entry_symbols, self.symbols = rules, entry_symbols, symbols
        self.starts = list(starts)
        self.items.resize(nodes.shape[0])
        self.edges.resize(nodes.shape[0])
        for tree in range(starts.shape[0] - 1):
            self.add_tree(nodes, starts[tree], starts[tree + 1])

    cdef int add_tree(self, const int[::1] nodes, int start, int end) except -1:
        cdef vector[int] stack
        cdef Item* items = self.items.data() + start
        cdef int position, node, number, side, symbol
        cdef int children[3]
        for position in range(start, end):
            node, number = nodes[position], end - 1 - position
            if node < 0:
                symbol = self.entry_symbols[~node]
                self.edges[start + number] = Edge(LEXICAL, ~node, NO_CHILD, 0)
            else:
                symbol = self.rules[node, 0]
                for side in range(2, 0, -1):
                    children[side] = NO_CHILD
                    if self.rules[node, side] != NO_CHILD:
                        check(not stack.empty(), "a rule lacks a child")
                        children[side] = stack.back()
                        stack.pop_back()
                        check(items[children[side]].symbol == self.rules[node, side], "wrong child")
                self.edges[start + number] = Edge(node, children[1], children[2], 0)
            items[number] = Item(symbol, 0, 0, number, number + 1)
            stack.push_back(number)
        check(stack.size() == 1, "the nodes are not one tree")
        return 0

    def expect(
        self,
        int first,
        int last,
        RuleTable table not None,
        const float[::1] emissions,
        float[::1] rule_counts,
        float[::1] entry_counts,
        const double[::1] shares=None,
        double[::1] losses=None,
    ):
        cdef InsideOutside scores = InsideOutside()
        cdef vector[Leaf] leaves
        cdef vector[int] first_substates = [0]
        cdef Forest forest
        cdef int tree, entry, symbol, offset = 0
        cdef double score, likelihood = 0
        cdef bint merging = losses is not None
        cdef unsigned mode
        check(0 <= first <= last < <int>self.starts.size(), "trees out of range")
        check(table.substates.shape[0] == self.symbols, "the table has other symbols")
        check(same_rules(table.rules, self.rules), "the table has other rules")
        leaves.resize(self.entry_symbols.shape[0])
        for entry in range(self.entry_symbols.shape[0]):
            leaves[entry].offset = offset
            offset += table.widths[self.entry_symbols[entry]]
        check(offset * LANE_COUNT == emissions.shape[0] == entry_counts.shape[0], "wrong lexicon")
        check(rule_counts.shape[0] == table.values.shape[0], "wrong size of rule counts")
        for symbol in range(self.symbols):
            first_substates.push_back(first_substates.back() + table.substates[symbol])
        if merging:
            check(shares is not None, "losses need shares")
            check(shares.shape[0] == losses.shape[0] == first_substates.back(), "wrong shares")
        with nogil:
            mode = flush_subnormals()
            try:
                forest.leaves = leaves.data()
                for tree in range(first, last):
                    forest.items = &self.items[self.starts[tree]]
                    forest.edges = &self.edges[self.starts[tree]]
                    forest.size = self.starts[tree + 1] - self.starts[tree]
                    score = scores.run_inside(&forest, table, <const lanes*>&emissions[0])
                    if score == -INFINITY:
                        continue  # Pruning took its last derivation.
                    likelihood += score
                    scores.run_outside(
                        &forest,
                        table,
                        <const lanes*>&emissions[0],
                        0,
                        <lanes*>&rule_counts[0],
                        <lanes*>&entry_counts[0],
                    )
                    if merging:
                        add_losses(&forest, scores, first_substates.data(), &shares[0], &losses[0])
            finally:
                restore_subnormals(mode)
        return likelihood


cdef void add_losses(
    const Forest* forest,
    InsideOutside scores,
    const int* first_substates,
    const double* shares,
    double* losses,
) noexcept nogil:
    """Petrov et al. (2006), section 2.2: merge one pair of twins at one node at a time."""
    cdef int i, pair, k, first, symbol
    cdef const float* inside
    cdef const float* outside
    cdef double apart, merged
    for i in range(forest.size):
        symbol = forest.items[i].symbol
        first = first_substates[symbol]
        inside = <float*>(scores.inside + scores.places[i].offset)
        outside = <float*>(scores.outside + scores.places[i].offset)
        for pair in range((first_substates[symbol + 1] - first) // 2):
            k = 2 * pair
            apart = <double>inside[k] * outside[k] + <double>inside[k + 1] * outside[k + 1]
            merged = shares[first + k] * inside[k] + shares[first + k + 1] * inside[k + 1]
            merged *= <double>outside[k] + outside[k + 1]
            losses[first + k] -= log(max(max(1 - apart, 0) + merged, 1e-30))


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
