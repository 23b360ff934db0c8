"""Gold trees made projective for the oracles, and the costs that the oracles give."""

from libc.stdlib cimport abs

from shabaka.parser_ext.checks cimport check

import numpy as np


def projective_heads(const int[::1] heads):
    """Lift each non-projective arc, shortest first, to its head's head (Nivre and Nilsson 2005)."""
    check_heads(heads)
    lifted = np.concatenate([[0], heads]).astype(np.int32)
    cdef int[::1] head = lifted
    cdef int count = heads.shape[0], node, between, above, steps, shortest, length
    for node in range(1, count + 1):
        above, steps = node, 0
        while above != 0 and steps <= count:
            above, steps = head[above], steps + 1
        check(above == 0, "the heads form a cycle")
    with nogil:
        while True:
            shortest, length = 0, count
            for node in range(1, count + 1):
                if head[node] == 0 or abs(head[node] - node) >= length:
                    continue
                for between in range(min(node, head[node]) + 1, max(node, head[node])):
                    above = between
                    while above != 0 and above != head[node]:
                        above = head[above]
                    if above == 0:
                        shortest, length = node, abs(head[node] - node)
                        break
            if shortest == 0:
                break
            head[shortest] = head[head[shortest]]
    return lifted[1:]


def arc_eager_costs(const int[::1] heads, moves):
    """The cost of each move that is possible after these."""
    cdef vector[int] gold
    cdef ArcEager system
    cdef int costs[4]
    check_heads(heads)
    read_gold(gold, &heads[0], heads.shape[0])
    system.start(heads.shape[0], gold.data())
    for move in (*moves, None):
        possible = {}
        if system.front < system.root:
            system.costs(costs)
            possible = {k: costs[k] for k in range(4) if costs[k] != IMPOSSIBLE}
        if move is None:
            return possible
        check(move in possible, "an impossible move")
        system.apply(move)


def easy_first_costs(const int[::1] heads, moves):
    """The cost of each pair (pending token, move) that is possible after these."""
    cdef vector[int] gold
    cdef EasyFirst system
    check_heads(heads)
    read_gold(gold, &heads[0], heads.shape[0])
    system.start(heads.shape[0], gold.data(), False)
    for move in (*moves, None):
        possible = {
            (left, k): system.cost(left, k)
            for left in range(1, system.root)
            for k in range(2)
            if not system.is_attached[left] and system.cost(left, k) != IMPOSSIBLE
        }
        if move is None:
            return possible
        check(move in possible, "an impossible move")
        system.apply(move[0], move[1])
