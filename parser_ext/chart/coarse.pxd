cimport cython
from libcpp.vector cimport vector

from shabaka.parser_ext.chart.emissions cimport Arc
from shabaka.parser_ext.em.forest cimport Edge, Item, Leaf
from shabaka.parser_ext.lanes cimport LANE_COUNT, lanes


cdef struct ChartRule:
    int parent
    int operand  # where its group finds the score that it multiplies
    float probability


cdef struct RuleChildren:
    int left
    int right
    int number


cdef struct Split:
    int width  # of the left child
    const lanes* left
    const lanes* right
    # Brings the children's product to the scale of their parent.
    float factors[LANE_COUNT]


cdef struct Candidate:
    int parent  # position in its block
    Edge edge  # with chart positions for children


cdef struct Block:
    float open[LANE_COUNT]  # 1 or 0
    int first  # vector, or NO_BLOCK
    lanes* right
    lanes* pair_sums


cdef struct Diagonal:
    # The cells of one width.
    int slots
    Block* blocks
    float* exponents


@cython.final
cdef class CoarseGrammar:
    cdef const int[:, ::1] source
    cdef vector[ChartRule] rules
    cdef vector[RuleChildren] children
    cdef vector[int] slot_symbols, upper, group_starts, pair_starts, pair_rights
    cdef int slots, first_right, first_tag, root, tags
    cdef int first_tag_symbol


@cython.final
cdef class Chart:
    cdef CoarseGrammar grammar
    cdef const int* cells  # as `Search.run` takes them, or null if all are open
    cdef vector[Item] items
    cdef vector[Edge] edges
    cdef vector[Leaf] leaves

    cdef vector[float] buffer
    cdef vector[Block] all_blocks
    cdef vector[Diagonal] diagonals
    cdef vector[int] first_leaves
    cdef vector[Candidate] candidates
    cdef vector[int] cursors
    cdef int last_node, widest_arc
    cdef lanes* inside
    # An item's posterior so far; once the item is made, its number.
    cdef lanes* mass

    # The block in hand.
    cdef int width, start
    cdef lanes* block
    cdef lanes* is_open
    cdef vector[Split] splits  # those that some open cell has both children for
    cdef int split_count
    cdef lanes* pair_sums  # and then the exponents that they are relative to
    cdef lanes* gains  # by slot: an edge is kept if its score times this is above 1
    cdef lanes* totals
    cdef vector[int] opened
    cdef int open_count

    cdef inline Block* block_at(self, int width, int start) noexcept nogil
    cdef inline int position(self, int width, int start, int slot) noexcept nogil
    cdef inline lanes* left_cells(self, int width) noexcept nogil
    cdef inline lanes* right_cells(self, int width, int start) noexcept nogil
    cdef inline lanes* exponents(self, int width, int start) noexcept nogil
    cdef inline int blocks(self, int width) noexcept nogil
    cdef inline int leaf_slot(self, const Leaf* leaf) noexcept nogil
    cdef inline float leaf_score(self, const Leaf* leaf, const Arc* arc) noexcept nogil
    cdef double run_inside(self, const Arc* arcs, int count) except? 1 nogil
    cdef inline bint take(self, int width, int number) noexcept nogil
    cdef inline lanes split_exponents(self, int split) noexcept nogil
    cdef int fill_block(self) except -1 nogil
    cdef void find_splits(self, lanes exponents) noexcept nogil
    cdef void sum_pairs(self, lanes exponents) noexcept nogil
    cdef int run_outside(self, const Arc* arcs, float threshold) except -1 nogil
    cdef bint open_slots(self, bint upper, float threshold) noexcept nogil
    cdef inline int offer(self, int rule, int split, lanes scores) except -1 nogil
    cdef int offer_leaves(self, const Arc* arcs) except -1 nogil
    cdef int make_items(self) except -1 nogil
