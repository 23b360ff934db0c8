cimport cython
from libc.stdint cimport uint16_t
from libc.string cimport memcmp
from libcpp.vector cimport vector

from shabaka.parser_ext.checks cimport check, check_range
from shabaka.parser_ext.em.forest cimport NO_CHILD, Edge, Forest
from shabaka.parser_ext.lanes cimport lanes

cdef extern from *:
    # An item that scores less at its own scale is dead.
    const float LEAST_ITEM "1e-24f"


cdef struct Row:
    uint16_t left
    uint16_t right


cdef struct LatentRule:
    const Row* rows
    const lanes* values
    int size
    int width  # vectors to a row


cdef struct Children:
    const float* left
    const float* right
    float* left_outside
    float* right_outside


cdef struct Place:
    int offset
    float exponent


@cython.final
cdef class RuleTable:
    cdef const int[:, ::1] rules
    cdef const int[::1] substates
    cdef const uint16_t[:, ::1] rows
    cdef const float[::1] values
    cdef vector[LatentRule] latent
    cdef vector[int] widths


@cython.final
cdef class InsideOutside:
    cdef vector[float] buffer
    cdef vector[Place] place_buffer
    cdef Place* places
    cdef lanes* inside
    cdef lanes* outside
    cdef int vectors

    cdef inline float edge_exponent(self, const Forest* forest, const Edge* edge) noexcept nogil
    cdef inline Children children(self, const Edge* edge) noexcept nogil
    cdef int lay_out(self, const Forest* forest, RuleTable table) except -1 nogil
    cdef double run_inside(
        self, const Forest* forest, RuleTable table, const lanes* emissions
    ) except? 1 nogil
    cdef void run_outside(
        self,
        const Forest* forest,
        RuleTable table,
        const lanes* emissions,
        float threshold,
        lanes* rule_counts,
        lanes* leaf_counts,
    ) noexcept nogil


cdef inline int check_rules(const int[:, ::1] rules, int symbols) except -1:
    check(rules.shape[0] > 0 and rules.shape[1] == 3, "a rule needs three symbols")
    check_range(rules[:, 0], 0, symbols, "parents")
    check_range(rules[:, 1], 0, symbols, "left children")
    check_range(rules[:, 2], NO_CHILD, symbols, "right children")
    return 0


cdef inline bint same_rules(const int[:, ::1] one, const int[:, ::1] other) noexcept:
    return one.shape[0] == other.shape[0] and not memcmp(
        &one[0, 0], &other[0, 0], 3 * one.shape[0] * sizeof(int)
    )
