# The two transition systems and their dynamic oracles (Goldberg and Nivre 2012, 2013).
#
# A move's cost is the number of gold arcs that it puts out of reach. The gold tree must be
# projective, and its heads are nodes of the state: the root follows the last token.

from libc.stdint cimport uint8_t
from libcpp.vector cimport vector

from shabaka.parser_ext.checks cimport check_range
from shabaka.parser_ext.transitions.state cimport B0, S0, State

cpdef enum Move:
    LEFT_ARC, RIGHT_ARC, SHIFT, REDUCE

cdef enum:
    IMPOSSIBLE = -1


cdef cppclass ArcEager:
    vector[int] stack
    int front, root
    const int *gold
    vector[uint8_t] is_stacked, is_attached
    # Of each node's gold dependents, those in the buffer and those in the stack with no head.
    vector[int] buffered, waiting

    inline int start(int count, const int *gold) except -1 nogil:
        cdef int node
        this.stack.assign(3, 0)  # so that the top three can always be read
        this.front, this.root, this.gold = 1, count + 1, gold
        this.is_stacked.assign(count + 2, False)
        this.is_attached.assign(count + 2, False)
        this.buffered.assign(count + 2, 0)
        this.waiting.assign(count + 2, 0)
        for node in range(1, this.root):
            this.buffered[gold[node]] += 1
        return 0

    inline void costs(int *costs) noexcept nogil:
        # Once the root is in front there is no choice left, and this is not called.
        cdef int top = this.stack.back(), front = this.front, head = this.gold[this.front]
        costs[<int>SHIFT] = this.is_stacked[head] + this.waiting[front]
        costs[<int>LEFT_ARC] = costs[<int>RIGHT_ARC] = costs[<int>REDUCE] = IMPOSSIBLE
        if top == 0:
            return
        costs[<int>RIGHT_ARC] = this.waiting[front]
        if head != top and (head > front or this.is_stacked[head]):
            costs[<int>RIGHT_ARC] += 1
        if this.is_attached[top]:
            costs[<int>REDUCE] = this.buffered[top]
        else:
            costs[<int>LEFT_ARC] = this.buffered[top] + (this.gold[top] > front)

    inline int apply(int move) except -1 nogil:
        cdef int top = this.stack.back(), front = this.front
        if move == LEFT_ARC or move == REDUCE:
            this.stack.pop_back()
            this.is_stacked[top] = False
            this.waiting[this.gold[top]] -= move == LEFT_ARC
        else:
            this.stack.push_back(front)
            this.is_stacked[front], this.is_attached[front] = True, move == RIGHT_ARC
            this.buffered[this.gold[front]] -= 1
            this.waiting[this.gold[front]] += move == SHIFT
            this.front += 1
        return 0

    inline void look(State *state) noexcept nogil:
        cdef int k
        for k in range(3):
            state.focus[<int>S0 + k] = this.stack[this.stack.size() - 1 - k]
        for k in range(4):
            state.focus[<int>B0 + k] = this.front + k if this.front + k <= this.root else 0


cdef cppclass EasyFirst:
    # The pending tokens, linked both ways. A move joins one of them to the next.
    vector[int] before, after
    int root
    bint single_root
    const int *gold
    vector[uint8_t] is_attached
    vector[int] waiting  # each node's pending gold dependents

    inline int start(int count, const int *gold, bint single_root) except -1 nogil:
        cdef int node
        this.root, this.gold, this.single_root = count + 1, gold, single_root
        this.before.assign(count + 2, 0)
        this.after.assign(count + 2, 0)
        this.is_attached.assign(count + 2, False)
        this.waiting.assign(count + 2, 0)
        for node in range(count + 1):
            this.after[node], this.before[node + 1] = node + 1, node
        for node in range(1, this.root):
            this.waiting[gold[node]] += 1
        return 0

    inline int head(int left, int move) noexcept nogil:
        return this.after[left] if move == LEFT_ARC else left

    inline int dependent(int left, int move) noexcept nogil:
        return left if move == LEFT_ARC else this.after[left]

    inline int cost(int left, int move) noexcept nogil:
        if this.after[left] == this.root and (
            move == RIGHT_ARC or (this.single_root and this.before[left] != 0)
        ):
            return IMPOSSIBLE
        cdef int dependent = this.dependent(left, move)
        cdef int head = this.gold[dependent]
        return this.waiting[dependent] + (
            head != this.head(left, move) and not this.is_attached[head]
        )

    inline void apply(int left, int move) noexcept nogil:
        cdef int dependent = this.dependent(left, move)
        this.after[this.before[dependent]] = this.after[dependent]
        this.before[this.after[dependent]] = this.before[dependent]
        this.is_attached[dependent] = True
        this.waiting[this.gold[dependent]] -= 1

    inline void look(State *state, int left) noexcept nogil:
        cdef int k, node = left
        for k in range(3):
            state.focus[<int>S0 + k], node = node, this.before[node]
        node = this.after[left]
        for k in range(4):
            state.focus[<int>B0 + k] = node
            node = this.after[node] if node else 0


cdef inline int read_gold(vector[int] &gold, const int *heads, int count) except -1 nogil:
    # Without heads, the oracles tell only which moves are possible.
    cdef int i
    gold.assign(count + 2, 0)
    for i in range(count):
        gold[i + 1] = heads[i] if heads != NULL and heads[i] != 0 else count + 1
    return 0


cdef inline check_heads(const int[::1] heads):
    check_range(heads, 0, heads.shape[0] + 1, "a head is")
