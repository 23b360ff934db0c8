"""The dense chart of the unsplit grammar, which leaves a pruned forest for the latent passes.

A cell is a pair of lattice nodes, and its width their difference. A block is eight
neighbouring cells of one width, a cell to a lane, each scaled by its own power of two.
The inside pass fills the blocks. The outside pass hands each item's posterior down its
edges, and keeps those that get enough of it. A closed cell takes no binary rule, and a block
of closed cells takes neither time nor memory.
"""

cimport cython
from libc.math cimport INFINITY, M_LN2, log
from libc.string cimport memset

from shabaka.parser_ext.checks cimport check, check_range
from shabaka.parser_ext.em.forest cimport LEXICAL, NO_CHILD
from shabaka.parser_ext.em.inside_outside cimport LEAST_ITEM, check_rules
from shabaka.parser_ext.lanes cimport (
    DEAD, MOST_CLASSES, bits_above, clear, exponents_of, first_of, lowest_bit, maximum,
    power_of_two, powers_of_two, reserve, splat, vectors_for, where_above,
)

from numpy import asarray

from shabaka.parser_ext.chart.rules import arrange

cdef enum:
    # Groups of rules, as rules.py arranges them. Three more follow for each tag, and then the
    # rules over two phrases, in a group for each parent.
    UNARY_OVER_PHRASE = 0
    UNARY_OVER_TAG = 1
    TAG_GROUPS = 2
    PHRASE_THEN_TAG = 0
    TAG_THEN_TAG = 1
    TAG_THEN_PHRASE = 2
    # Wider cells sum their pairs again on the way down, which keeps that memory linear.
    WIDEST_KEPT_SUMS = 96
    # Split points taken at once, so that a pair's sum is loaded and stored less often.
    SPLIT_BATCH = 4
    # Bounds a forest's memory. It also keeps item numbers exact in a float.
    MOST_EDGES = 6000000
    NO_BLOCK = -1

cdef enum Direction:
    UPWARD, DOWNWARD


@cython.final
cdef class CoarseGrammar:
    def __init__(
        self, const int[:, ::1] rules, const float[::1] probabilities, int first_tag, int tags
    ):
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


@cython.final
cdef class Chart:
    cdef inline Block* block_at(self, int width, int start) noexcept nogil:
        return self.diagonals[width].blocks + (start >> 3)

    cdef inline int position(self, int width, int start, int slot) noexcept nogil:
        return ((self.block_at(width, start).first + slot) << 3) + (start & 7)

    cdef inline lanes* left_cells(self, int width) noexcept nogil:
        return self.inside + (self.position(width, self.start, 0) >> 3)

    cdef inline lanes* right_cells(self, int width, int start) noexcept nogil:
        """Eight cells from any start, with slot `s` at index `2 * s`.

        Right children are not aligned with blocks. Each has a copy in a cache line that runs
        on into the next block, so that they are still one load.
        """
        cdef lanes* line = self.block_at(width, start).right - 2 * self.grammar.first_right
        return <lanes*>(<float*>line + (start & 7))

    cdef inline lanes* exponents(self, int width, int start) noexcept nogil:
        return <lanes*>(self.diagonals[width].exponents + start)

    cdef inline int blocks(self, int width) noexcept nogil:
        return vectors_for(self.last_node - width + 1)

    cdef inline int leaf_slot(self, const Leaf* leaf) noexcept nogil:
        return leaf.symbol + self.grammar.first_tag - self.grammar.first_tag_symbol

    cdef inline float leaf_score(self, const Leaf* leaf, const Arc* arc) noexcept nogil:
        """At the scale of its cell."""
        cdef float exponent = self.diagonals[arc.target - arc.source].exponents[arc.source]
        return leaf.score * power_of_two(leaf.exponent - exponent)

    cdef double run_inside(self, const Arc* arcs, int count) except? 1 nogil:
        """Fill the chart from `leaves`, and return the log of the lattice's total score."""
        cdef int i, width, block, position
        cdef const Leaf* leaf
        cdef const Arc* arc
        cdef float* exponent
        cdef float score
        self.last_node = self.widest_arc = 0
        for i in range(count):
            self.last_node = max(self.last_node, arcs[i].target)
            self.widest_arc = max(self.widest_arc, arcs[i].target - arcs[i].source)
        lay_out(self)
        self.first_leaves.assign(self.last_node + 1, 0)
        for i in range(<int>self.leaves.size()):
            arc = arcs + self.leaves[i].arc
            exponent = <float*>self.exponents(arc.target - arc.source, arc.source)
            exponent[0] = max(exponent[0], self.leaves[i].exponent)
            self.first_leaves[arc.source + 1] += 1
        for i in range(self.last_node):
            self.first_leaves[i + 1] += self.first_leaves[i]
        for i in range(<int>self.leaves.size()):
            leaf = &self.leaves[i]
            arc = arcs + leaf.arc
            width = arc.target - arc.source
            position = self.position(width, arc.source, self.leaf_slot(leaf))
            (<float*>self.inside)[position] += self.leaf_score(leaf, arc)
        for width in range(1, self.last_node + 1):
            for block in range(self.blocks(width)):
                if self.take(width, block):
                    self.fill_block()
        if not self.take(self.last_node, 0):
            return -INFINITY
        score = first_of(self.block[self.grammar.root])
        if not score > 0:
            return -INFINITY
        return log(score) + first_of(self.exponents(self.last_node, 0)[0]) * M_LN2

    cdef inline bint take(self, int width, int number) noexcept nogil:
        """Take a block in hand, and return whether it has a place."""
        cdef Block* block = self.diagonals[width].blocks + number
        self.width, self.start = width, number * LANE_COUNT
        self.block, self.pair_sums = self.inside + block.first, block.pair_sums
        self.is_open = <lanes*>block.open
        return block.first != NO_BLOCK

    cdef inline lanes split_exponents(self, int split) noexcept nogil:
        """Far below zero where the cell is closed or a child is empty."""
        return (
            self.exponents(split, self.start)[0]
            + self.exponents(self.width - split, self.start + split)[0]
            + (splat(1) - self.is_open[0]) * splat(DEAD)
        )

    cdef int fill_block(self) except -1 nogil:
        cdef lanes* block = self.block
        cdef lanes* exponents = self.exponents(self.width, self.start)
        cdef lanes* copy = self.right_cells(self.width, self.start)
        cdef lanes top = exponents[0], largest = splat(0), factor, shift, alive
        cdef int split, slot, slots = self.diagonals[self.width].slots
        cdef int first_right = self.grammar.first_right
        for split in range(1, self.width):
            top = maximum(top, self.split_exponents(split))
        factor = powers_of_two(exponents[0] - top)
        for slot in range(self.grammar.first_tag, slots):
            block[slot] *= factor
        self.find_splits(top)
        if self.split_count:
            self.sum_pairs(top)
            apply_binary(UPWARD, self)
        elif self.width > self.widest_arc:
            return 0
        apply_unary(UPWARD, self)
        for slot in range(slots):
            largest = maximum(largest, block[slot])
        shift = exponents_of(largest)
        alive = where_above(largest, splat(LEAST_ITEM), splat(1))
        factor = powers_of_two(-shift) * alive
        exponents[0] = (top + shift) * alive + splat(DEAD) * (splat(1) - alive)
        for slot in range(slots):
            block[slot] *= factor
        for slot in range(first_right, slots):
            copy[2 * slot] = block[slot]
        if self.start:
            copy = self.right_cells(self.width, self.start - LANE_COUNT)
            for slot in range(first_right, slots):
                copy[2 * slot + 1] = block[slot]
        return 0

    cdef void find_splits(self, lanes exponents) noexcept nogil:
        cdef Split* split = self.splits.data()
        cdef int width, k
        cdef lanes children
        for width in range(1, self.width):
            children = self.split_exponents(width)
            if not bits_above(children, splat(DEAD // 2)):
                continue
            split.width, split.left = width, self.left_cells(width)
            split.right = self.right_cells(self.width - width, self.start + width)
            (<lanes*>split.factors)[0] = where_above(
                children, splat(DEAD // 2), powers_of_two(children - exponents)
            )
            split += 1
        self.split_count = split - self.splits.data()
        # Padding for the last batch.
        for k in range(SPLIT_BATCH - 1):
            split[k] = self.splits[0]
            (<lanes*>split[k].factors)[0] = splat(0)

    cdef void sum_pairs(self, lanes exponents) noexcept nogil:
        """Sum left times right over all split points, for each pair of phrases in a rule."""
        cdef const lanes* lefts[SPLIT_BATCH]
        cdef const lanes* rights[SPLIT_BATCH]
        cdef lanes factors[SPLIT_BATCH]
        cdef lanes scaled[SPLIT_BATCH]
        cdef lanes* sums = self.pair_sums
        cdef const int* starts = self.grammar.pair_starts.data()
        cdef const int* pair_rights = self.grammar.pair_rights.data()
        cdef const Split* split
        cdef int batch, k, slot, pair, right
        clear(sums, self.grammar.pair_rights.size())
        sums[self.grammar.pair_rights.size()] = exponents
        for batch in range((self.split_count + SPLIT_BATCH - 1) // SPLIT_BATCH):
            for k in range(SPLIT_BATCH):
                split = &self.splits[batch * SPLIT_BATCH + k]
                lefts[k], rights[k], factors[k] = split.left, split.right, factors_of(split)
            for slot in range(self.grammar.first_tag):
                if starts[slot] == starts[slot + 1]:
                    continue
                for k in range(SPLIT_BATCH):
                    scaled[k] = lefts[k][slot] * factors[k]
                for pair in range(starts[slot], starts[slot + 1]):
                    right = pair_rights[pair]
                    sums[pair] = (
                        sums[pair]
                        + scaled[0] * rights[0][right]
                        + scaled[1] * rights[1][right]
                        + scaled[2] * rights[2][right]
                        + scaled[3] * rights[3][right]
                    )

    cdef int run_outside(self, const Arc* arcs, float threshold) except -1 nogil:
        """Make a forest of the edges with a posterior above `threshold`; return whether it fits."""
        cdef int width, block, e
        cdef float* numbers = <float*>self.mass
        cdef Edge* edge
        self.items.clear()
        self.edges.clear()
        numbers[self.position(self.last_node, 0, self.grammar.root)] = 1
        for width in range(self.last_node, 0, -1):
            for block in range(self.blocks(width)):
                if not self.take(width, block):
                    continue
                if self.open_slots(True, threshold):
                    apply_unary(DOWNWARD, self)
                    self.make_items()
                if self.open_slots(False, threshold):
                    self.find_splits(self.exponents(width, self.start)[0])
                    if width > WIDEST_KEPT_SUMS:
                        self.sum_pairs(self.exponents(width, self.start)[0])
                    if self.split_count:
                        apply_binary(DOWNWARD, self)
                    if width <= self.widest_arc:
                        self.offer_leaves(arcs)
                    self.make_items()
                if self.edges.size() > MOST_EDGES:
                    return False
        for e in range(<int>self.edges.size()):
            edge = &self.edges[e]
            if edge.rule != LEXICAL:
                edge.left = <int>numbers[edge.left]
                if edge.right != NO_CHILD:
                    edge.right = <int>numbers[edge.right]
        return True

    cdef bint open_slots(self, bint upper, float threshold) noexcept nogil:
        """Open the block's upper or lower slots that have mass, and return whether any has."""
        cdef const lanes* mass = self.mass + (self.block - self.inside)
        cdef const int* is_upper = self.grammar.upper.data()
        cdef int* opened = self.opened.data()
        cdef int slot, count = 0
        for slot in range(self.diagonals[self.width].slots):
            opened[count] = slot  # Without a branch, which would often be mispredicted.
            count += (bits_above(mass[slot], splat(0)) != 0) & (is_upper[slot] == upper)
        for slot in opened[:count]:
            self.gains[slot] = mass[slot] / maximum(
                splat(threshold) * self.block[slot], splat(1e-36)
            )
        self.open_count = count
        return count > 0

    cdef inline int offer(self, int rule, int split, lanes scores) except -1 nogil:
        """Note the rule's edges in the lanes where they score enough."""
        cdef RuleChildren children = self.grammar.children[rule]
        cdef Candidate candidate
        cdef int lane, parent = self.grammar.rules[rule].parent
        cdef int bits = bits_above(scores * self.gains[parent], splat(1))
        cdef lanes shares = scores / self.block[parent]
        while bits:
            lane = lowest_bit(bits)
            bits &= bits - 1
            candidate.parent = parent * LANE_COUNT + lane
            candidate.edge.rule = children.number
            candidate.edge.left = self.position(split, self.start + lane, children.left)
            candidate.edge.right = NO_CHILD
            if children.right != NO_CHILD:
                candidate.edge.right = self.position(
                    self.width - split, self.start + split + lane, children.right
                )
            candidate.edge.posterior = (<float*>&shares)[lane]
            self.candidates.push_back(candidate)
        return 0

    cdef int offer_leaves(self, const Arc* arcs) except -1 nogil:
        cdef int i, parent, lane
        cdef const Leaf* leaf
        cdef float score
        for i in range(
            self.first_leaves[self.start],
            self.first_leaves[min(self.start + LANE_COUNT, self.last_node)],
        ):
            leaf = &self.leaves[i]
            if arcs[leaf.arc].target - arcs[leaf.arc].source != self.width:
                continue
            lane = arcs[leaf.arc].source - self.start
            parent = self.leaf_slot(leaf) * LANE_COUNT + lane
            score = self.leaf_score(leaf, arcs + leaf.arc)
            if score * (<float*>self.gains)[parent] > 1:
                score /= (<float*>self.block)[parent]
                self.candidates.push_back(Candidate(parent, Edge(LEXICAL, i, NO_CHILD, score)))
        return 0

    cdef int make_items(self) except -1 nogil:
        """Turn the open slots into items, sharing each one's mass among its candidates."""
        cdef float* everywhere = <float*>self.mass
        cdef float* mass = everywhere + LANE_COUNT * (self.block - self.inside)
        cdef float* totals = <float*>self.totals
        cdef int slot, bits, lane, parent, count, end = self.edges.size()
        cdef const Candidate* candidate
        cdef Edge edge
        cdef size_t i
        cdef int opened
        for opened in range(self.open_count):
            slot = self.opened[opened]
            self.totals[slot] = splat(0)
            memset(&self.cursors[slot * LANE_COUNT], 0, LANE_COUNT * sizeof(int))
        for i in range(self.candidates.size()):
            candidate = &self.candidates[i]
            totals[candidate.parent] += candidate.edge.posterior
            self.cursors[candidate.parent] += 1
        for opened in range(self.open_count):
            slot = self.opened[opened]
            bits = bits_above(self.gains[slot], splat(0))
            self.gains[slot] = splat(0)
            while bits:
                lane = lowest_bit(bits)
                bits &= bits - 1
                parent = slot * LANE_COUNT + lane
                count, self.cursors[parent] = self.cursors[parent], end
                totals[parent] = mass[parent] / totals[parent]
                mass[parent] = self.items.size()
                self.items.push_back(
                    Item(
                        self.grammar.slot_symbols[slot],
                        self.start + lane,
                        self.start + lane + self.width,
                        end,
                        end + count,
                    )
                )
                end += count
        self.edges.resize(end)
        for i in range(self.candidates.size()):
            parent, edge = self.candidates[i].parent, self.candidates[i].edge
            # A child must show some mass, or it would never become an item.
            edge.posterior = max(<float>1e-30, edge.posterior * totals[parent])
            self.edges[self.cursors[parent]] = edge
            self.cursors[parent] += 1
            if edge.rule != LEXICAL:
                everywhere[edge.left] += edge.posterior
                if edge.right != NO_CHILD:
                    everywhere[edge.right] += edge.posterior
        self.candidates.clear()
        return 0


cdef inline lanes factors_of(const Split* split) noexcept nogil:
    return (<const lanes*>split.factors)[0]


# Where a chart's blocks lie in its buffer. One whose cells are all closed has no place.
cdef int open_blocks(Chart chart) except -1 nogil:
    """Place the blocks that have an open cell or a leaf, and return their vectors."""
    cdef size_t vectors = 0, count = 0
    cdef int width, k, lane, start
    cdef bint is_needed, is_open
    cdef Block* block
    cdef const int* cells = chart.cells
    chart.diagonals.resize(chart.last_node + 1)
    for width in range(1, chart.last_node + 1):
        count += chart.blocks(width)
    chart.all_blocks.resize(count)
    block = chart.all_blocks.data()
    for width in range(1, chart.last_node + 1):
        chart.diagonals[width].blocks = block
        chart.diagonals[width].slots = (
            chart.grammar.slots if width <= chart.widest_arc else chart.grammar.first_tag
        )
        for k in range(chart.blocks(width)):
            is_needed = width <= chart.widest_arc
            for lane in range(LANE_COUNT):
                start = k * LANE_COUNT + lane
                is_open = start + width <= chart.last_node and (
                    cells == NULL or cells[start * (chart.last_node + 2) + width] >= 0
                )
                block.open[lane] = is_open
                is_needed |= is_open
            block.first = <int>vectors if is_needed else NO_BLOCK
            vectors += is_needed * chart.diagonals[width].slots
            if vectors >= 2**28:
                raise MemoryError("the lattice is too large for one chart")
            block += 1
    return vectors


cdef (size_t, size_t) place(Chart chart, lanes* lines, lanes* sums) noexcept nogil:
    """Place the copies of right children, the exponents and the sums of pairs, and return the
    vectors that they take of `lines` and `sums`. Wide cells share the first sums."""
    cdef size_t pairs = chart.grammar.pair_rights.size() + 1, used_lines = 0, used_sums = pairs
    cdef int width, k, count
    cdef Block* blocks
    for width in range(1, chart.last_node + 1):
        blocks, count = chart.diagonals[width].blocks, chart.blocks(width)
        for k in range(count):
            if max(blocks[k].first, blocks[min(k + 1, count - 1)].first) >= 0:
                blocks[k].right = lines + used_lines
                used_lines += 2 * (chart.diagonals[width].slots - chart.grammar.first_right)
            blocks[k].pair_sums = sums
            if width <= WIDEST_KEPT_SUMS and blocks[k].first != NO_BLOCK:
                blocks[k].pair_sums += used_sums
                used_sums += pairs
    for width in range(1, chart.last_node + 1):
        chart.diagonals[width].exponents = <float*>(lines + used_lines)
        used_lines += chart.blocks(width) + 1
    return used_lines, used_sums


cdef int lay_out(Chart chart) except -1 nogil:
    cdef size_t lines, sums, vectors = open_blocks(chart)
    cdef int width, k
    lines, sums = place(chart, NULL, NULL)
    chart.inside = reserve(chart.buffer, 2 * vectors + lines + sums + 2 * chart.grammar.slots)
    chart.mass = chart.inside + vectors
    place(chart, chart.mass + vectors, chart.mass + vectors + lines)
    memset(chart.inside, 0, (2 * vectors + lines) * sizeof(lanes))
    for width in range(1, chart.last_node + 1):
        for k in range(chart.blocks(width) + 1):
            chart.exponents(width, 0)[k] = splat(DEAD)
    chart.gains = chart.mass + vectors + lines + sums
    chart.totals = chart.gains + chart.grammar.slots
    chart.cursors.resize(chart.grammar.slots * LANE_COUNT)
    chart.opened.resize(chart.grammar.slots)
    clear(chart.gains, chart.grammar.slots)
    chart.splits.resize(chart.last_node + SPLIT_BATCH)
    return 0


# The walk over the rules of one block. Upward it adds their scores; downward it offers
# the edges that score enough to the forest.
cdef inline int apply_group(
    Direction direction, Chart chart, int group, int split, const lanes* operands, lanes factor
) except -1 nogil:
    """Apply rules whose score is `factor` times one of `operands`."""
    cdef const ChartRule* rules = chart.grammar.rules.data()
    cdef lanes* block = chart.block
    cdef const lanes* gains = chart.gains
    cdef lanes scores
    cdef int r
    for r in range(chart.grammar.group_starts[group], chart.grammar.group_starts[group + 1]):
        scores = splat(rules[r].probability) * factor * operands[rules[r].operand]
        if direction == UPWARD:
            block[rules[r].parent] += scores
        elif bits_above(scores * gains[rules[r].parent], splat(1)):
            chart.offer(r, split, scores)
    return 0


cdef inline int apply_pairs(Direction direction, Chart chart) except -1 nogil:
    """Apply the rules over two phrases. Downward, only those of the open parents."""
    cdef const ChartRule* rules = chart.grammar.rules.data()
    cdef const int* starts = chart.grammar.group_starts.data() + TAG_GROUPS + 3 * chart.grammar.tags
    cdef const lanes* sums = chart.pair_sums
    cdef lanes total, least, factor
    cdef int r, parent
    if direction == UPWARD:
        for parent in range(chart.grammar.first_tag):
            total = splat(0)
            for r in range(starts[parent], starts[parent + 1]):
                total += splat(rules[r].probability) * sums[rules[r].operand]
            chart.block[parent] = total
    else:
        factor = chart.exponents(chart.width, chart.start)[0]
        factor = powers_of_two(sums[chart.grammar.pair_rights.size()] - factor)
        for parent in chart.opened.data()[:chart.open_count]:
            if parent >= chart.grammar.first_tag:
                break
            least = splat(1) / (factor * chart.gains[parent])
            for r in range(starts[parent], starts[parent + 1]):
                if bits_above(splat(rules[r].probability) * sums[rules[r].operand], least):
                    offer_splits(chart, r)
    return 0


cdef int offer_splits(Chart chart, int r) except -1 nogil:
    cdef const Split* splits = chart.splits.data()
    cdef RuleChildren children = chart.grammar.children[r]
    cdef lanes probability = splat(chart.grammar.rules[r].probability)
    cdef lanes scores, gains = chart.gains[chart.grammar.rules[r].parent] * probability
    cdef int split
    for split in range(chart.split_count):
        scores = (
            factors_of(splits + split)
            * splits[split].left[children.left]
            * splits[split].right[2 * children.right]
        )
        if bits_above(scores * gains, splat(1)):
            chart.offer(r, splits[split].width, scores * probability)
    return 0


cdef int apply_unary(Direction direction, Chart chart) except -1 nogil:
    apply_group(direction, chart, UNARY_OVER_PHRASE, chart.width, chart.block, splat(1))
    if chart.width <= chart.widest_arc:
        apply_group(direction, chart, UNARY_OVER_TAG, chart.width, chart.block, splat(1))
    return 0


cdef int apply_binary(Direction direction, Chart chart) except -1 nogil:
    cdef const Split* split
    cdef int k, width = chart.width
    apply_pairs(direction, chart)
    for k in range(chart.split_count):
        split = &chart.splits[k]
        if width - split.width <= chart.widest_arc:
            apply_tags(direction, chart, split, True)
        if split.width <= chart.widest_arc:
            apply_tags(direction, chart, split, False)
    return 0


cdef inline int apply_tags(
    Direction direction, Chart chart, const Split* children, bint on_right
) except -1 nogil:
    """Apply the rules of each tag that the cells on one side of a split have."""
    cdef const lanes* left = children.left
    cdef const lanes* right = children.right
    cdef lanes factor, factors = factors_of(children)
    cdef int tag, group, split = children.width, first = chart.grammar.first_tag, count = 0
    cdef int present[MOST_CLASSES]
    cdef const lanes* scores = right + 2 * first if on_right else left + first
    for tag in range(chart.grammar.tags):
        present[count] = tag
        count += bits_above(scores[tag << on_right] * factors, splat(0)) != 0
    for tag in present[:count]:
        group, factor = TAG_GROUPS + 3 * tag, scores[tag << on_right] * factors
        if not on_right:
            apply_group(direction, chart, group + TAG_THEN_PHRASE, split, right, factor)
            continue
        apply_group(direction, chart, group + PHRASE_THEN_TAG, split, left, factor)
        if split <= chart.widest_arc:
            apply_group(direction, chart, group + TAG_THEN_TAG, split, left, factor)
    return 0
