# cython: boundscheck=True
"""The walk that joins a tree's tokens as the head rules plan for each phrase."""

from libcpp.vector cimport vector


def follow_plans(list outline, list leaves, plan, empty, list heads, list relations):
    # The finished constituents, and the three tokens that each offers.
    cdef list handles = []
    cdef vector[int] slots
    cdef int size, first, dependent, governor, head, end, subject, token = 0
    for label, size in outline:
        if size <= 0:
            handles.append(empty(label) if size else leaves[token])
            slots.resize(slots.size() + 3, token)
            token += size == 0
            continue
        first = 3 * (len(handles) - size)
        phrase, arcs, head, end, subject = <tuple>plan(label, *handles[first // 3 :])
        handles[first // 3 :] = (phrase,)
        for dependent, governor, relation in <tuple>arcs:
            dependent = slots.at(first + dependent)
            heads[dependent], relations[dependent] = slots.at(first + governor) + 1, relation
        head, end = slots.at(first + head), slots.at(first + end)
        subject = slots.at(first + subject)
        slots.resize(first + 3)
        slots[first], slots[first + 1], slots[first + 2] = head, end, subject
