# A partial tree.
#
# Tokens count from 1. Node 0 stands for "no such token", and the root follows the last token
# (Ballesteros and Nivre 2013).

cimport cython
from libc.stdint cimport uint32_t, uint8_t
from libc.string cimport memcpy
from libcpp.vector cimport vector

cpdef enum Focus:
    # The top of the stack and the front of the buffer. In easy-first they are the pending
    # tokens to the left and to the right of a possible arc.
    S0, S1, S2, B0, B1, B2, B3
    # The ends of the arc that is being labelled.
    GOVERNOR, DEPENDENT

cpdef enum Link:
    HEAD, LEFT, LEFT2, RIGHT, RIGHT2  # outermost dependents, and the next ones inward
    FIRST, LAST  # of the subtree
    BEFORE, AFTER
    GUIDE, GUIDE_LEFT, GUIDE_RIGHT, GUIDE_LAST  # in another parser's tree

cpdef enum Built:
    # What the parser knows of a token. The given columns are numbered after these.
    LABEL, LEFT_COUNT, RIGHT_COUNT, LEFT_LABELS, RIGHT_LABELS

cpdef enum Atom:
    VALUE  # of one token; the others compare two
    SAME
    AGREES  # as a head and its dependent
    BETWEEN  # the difference of running counts
    ORDER
    DISTANCE

cpdef enum:
    TEMPLATE_SIZE = 6
    MOST_LABELS = 1024

cdef enum:
    FOCI = 9
    LINKS = 13
    BUILT = 5
    ATOM_KINDS = 6
    # There are no more nodes, atoms or templates than this, so buffers can be on the stack.
    MOST = 1024


cdef cppclass State:
    int root, columns
    int focus[FOCI]
    vector[int] links
    vector[uint32_t] cells

    inline int *link(int node) noexcept nogil:
        return &this.links[node * <size_t>LINKS]

    inline uint32_t *cell(int node) noexcept nogil:
        return &this.cells[node * <size_t>this.columns]

    inline int start(
        const uint32_t *tokens, const int *guide, int count, int given
    ) except -1 nogil:
        cdef int node, head
        cdef int *own
        this.root, this.columns = count + 1, BUILT + given
        this.links.assign((count + 2) * <size_t>LINKS, 0)
        this.cells.assign((count + 2) * <size_t>this.columns, 0)
        for node in range(FOCI):
            this.focus[node] = 0
        for node in range(1, this.root):
            memcpy(this.cell(node) + BUILT, tokens + (node - 1) * <size_t>given, 4 * given)
            own = this.link(node)
            own[<int>FIRST] = own[<int>LAST] = own[<int>GUIDE_LAST] = node
            own[<int>BEFORE], own[<int>AFTER] = node - 1, node + 1
            own[<int>GUIDE] = guide[node - 1] or this.root
        for node in range(count, 0, -1):
            head = this.link(node)[<int>GUIDE]
            own = this.link(head)
            if head > node:
                own[<int>GUIDE_LEFT] = node
            elif own[<int>GUIDE_RIGHT] == 0:
                own[<int>GUIDE_RIGHT] = node
                own[<int>GUIDE_LAST] = this.link(node)[<int>GUIDE_LAST]
        return 0

    inline void attach(int head, int dependent, int label) noexcept nogil:
        # Both systems attach a head's dependents from the inside outward.
        cdef int *links = this.link(head)
        cdef uint32_t *cells = this.cell(head)
        this.link(dependent)[<int>HEAD] = head
        this.cell(dependent)[<int>LABEL] = label + 1
        if dependent < head:
            links[<int>LEFT2], links[<int>LEFT] = links[<int>LEFT], dependent
            links[<int>FIRST] = this.link(dependent)[<int>FIRST]
            cells[<int>LEFT_COUNT] += 1
            cells[<int>LEFT_LABELS] |= 1U << (label & 31)
        else:
            links[<int>RIGHT2], links[<int>RIGHT] = links[<int>RIGHT], dependent
            links[<int>LAST] = this.link(dependent)[<int>LAST]
            cells[<int>RIGHT_COUNT] += 1
            cells[<int>RIGHT_LABELS] |= 1U << (label & 31)


@cython.final
cdef class StateTemplates:
    cdef const int[:, ::1] steps, atoms, templates
    cdef const uint8_t[:, :, ::1] agreement
    cdef int columns

    cdef inline uint32_t atom(
        self, State *state, int kind, int first, int column, int second, int other
    ) noexcept nogil
    cdef int extract(self, State *state, uint32_t *keys) noexcept nogil
    cdef int reach(self, int first, int last)
