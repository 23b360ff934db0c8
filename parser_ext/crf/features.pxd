from libc.stdint cimport int32_t, uint32_t, uint64_t, uint8_t
from libcpp.vector cimport vector

cpdef enum:
    # The kinds of row.
    WORD = 0
    FIRST_TOKEN = 1
    LATER_TOKEN = 2
    # A template is a salt and three (source, column) pairs. Sources below OWN_ROW are words,
    # from REACH before the token's to REACH after it.
    REACH = 2
    OWN_ROW = 5
    UNUSED = 6


cdef class HashedBatch:
    cdef const uint32_t[:, ::1] attributes
    cdef const uint8_t[::1] kinds
    cdef const float[::1] priors
    cdef const float[:, ::1] evidence
    cdef bint has_evidence
    cdef vector[int] words  # the row of each word, and then the number of rows
    cdef vector[int] offsets  # the first word of each sentence, and then the number of words
    cdef vector[int] owners  # the sentence of each word


cdef class TokenTemplates:
    cdef const int32_t[:, ::1] table
    cdef int count, width

    cdef check(self, HashedBatch batch)
    cdef void fill(self, HashedBatch batch, int word, int row, uint32_t *keys) noexcept nogil


cdef inline uint32_t mix(uint32_t key, uint32_t value) noexcept nogil:
    cdef uint64_t product = ((<uint64_t>key << 32) | value) * 0x9E3779B97F4A7C15ULL
    product = (product ^ (product >> 29)) * 0xBF58476D1CE4E5B9ULL
    return <uint32_t>(product >> 32)
