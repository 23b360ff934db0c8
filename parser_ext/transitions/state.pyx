"""The features that templates read from a partial tree."""

cimport cython
from libc.stdlib cimport abs

import numpy as np


cdef inline uint32_t mix(uint32_t value) noexcept nogil:
    value = (value ^ (value >> 16)) * 0x7FEB352DU
    value = (value ^ (value >> 15)) * 0x846CA68BU
    return value ^ (value >> 16)


@cython.final
cdef class StateTemplates:
    def __init__(self, steps, atoms, templates, agreement, int columns):
        self.steps, self.atoms, self.templates, self.columns = steps, atoms, templates, columns
        self.agreement = agreement
        if not len(agreement) or agreement.shape != (len(agreement), len(agreement), 2):
            raise ValueError("the table of agreement has the wrong shape")
        nodes, cells = FOCI + len(steps), BUILT + columns
        limits = (
            (steps, np.stack([np.arange(FOCI, nodes), np.full(len(steps), LINKS)], 1)),
            (atoms, np.array([ATOM_KINDS, nodes, cells, nodes, cells])),
            (templates, np.full(TEMPLATE_SIZE, len(atoms) + 1)),
        )
        if columns < 1 or max(nodes, len(atoms) + 1, len(templates)) > MOST or not all(
            table.shape[1] == limit.shape[limit.ndim - 1] and ((table >= 0) & (table < limit)).all()
            for table, limit in limits
        ):
            raise ValueError("the feature templates are out of range")

    cdef inline uint32_t atom(
        self, State *state, int kind, int first, int column, int second, int other
    ) noexcept nogil:
        cdef uint32_t left = state.cell(first)[column], right, last
        cdef int gap
        if kind == VALUE:
            return left if 0 < first < state.root else 0xFFFFFFFEU + (first == 0)
        if first == 0 or second == 0 or first == state.root or second == state.root:
            return 100 + (first == 0) + 2 * (second == 0) + 4 * (first == state.root)
        right = state.cell(second)[other]
        if kind == SAME:
            return left == right
        if kind == AGREES:
            last = self.agreement.shape[0] - 1
            return self.agreement[min(left, last), min(right, last), <int>(first < second)]
        if kind == BETWEEN:
            return min(right - left if right > left else left - right, 3U)
        if kind == ORDER:
            return (first < second) + (first <= second)
        gap = abs(second - first)
        gap = gap if gap < 6 else 6 if gap < 9 else 7 if gap < 14 else 8 if gap < 25 else 9
        return 2 * gap + (first < second)

    cdef int extract(self, State *state, uint32_t *keys) noexcept nogil:
        cdef int nodes[MOST]
        cdef uint32_t atoms[MOST]
        cdef const int *row
        cdef uint32_t key
        cdef int i, k
        for i in range(FOCI):
            nodes[i] = state.focus[i]
        for i in range(self.steps.shape[0]):
            nodes[FOCI + i] = state.link(nodes[self.steps[i, 0]])[self.steps[i, 1]]
        atoms[0] = 0
        for i in range(self.atoms.shape[0]):
            row = &self.atoms[i, 0]
            key = self.atom(state, row[0], nodes[row[1]], row[2], nodes[row[3]], row[4])
            atoms[i + 1] = mix(key + (i + 1) * 0x9E3779B9U)
        for i in range(self.templates.shape[0]):
            row, key = &self.templates[i, 0], self.templates.shape[0]
            for k in range(TEMPLATE_SIZE):
                key += atoms[row[k]]
            keys[i] = key
        return self.templates.shape[0]

    cdef int reach(self, int first, int last):
        """How many of these foci, from the first, a feature may depend on."""
        used = np.concatenate([np.asarray(self.steps)[:, 0], np.asarray(self.atoms)[:, 1::2].flat])
        return used[(used >= first) & (used <= last)].max(initial=first) - first + 1
