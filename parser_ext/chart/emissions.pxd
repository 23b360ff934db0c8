cimport cython
from libcpp.vector cimport vector

from shabaka.parser_ext.em.forest cimport Leaf
from shabaka.parser_ext.em.inside_outside cimport RuleTable
from shabaka.parser_ext.lanes cimport lanes

cdef enum:
    MOST_FEATURES = 31


cdef struct Arc:
    int source
    int target


cdef struct Terminal:
    int word
    int features[MOST_FEATURES]


@cython.final
cdef class TagScorer:
    cdef int first_tag, tags, words, features
    cdef const int[::1] word_starts
    cdef const int[:, ::1] entries
    cdef const float[::1] novelty
    cdef const float[::1] prior
    cdef const float[:, ::1] weights

    cdef int add_leaves(
        self,
        int arc,
        const unsigned char* mask,
        const Terminal* terminal,
        double weight,
        float threshold,
        vector[Leaf]& leaves,
    ) except -1 nogil


@cython.final
cdef class SubstateScorer:
    cdef TagScorer tags
    cdef const int[::1] substates
    cdef const int[:, ::1] feature_rows
    cdef const float[::1] emissions
    cdef const float[::1] weights
    cdef const lanes* first_weight
    cdef const float[::1] priors
    # Where each tag begins in the three arrays above, in vectors.
    cdef vector[size_t] emission_starts, weight_starts, prior_starts

    cdef const float* ratios(
        self, int tag, int row, const Terminal* terminal, lanes* scratch
    ) noexcept nogil


@cython.final
cdef class LatentPass:
    cdef RuleTable table
    cdef SubstateScorer lexicon
    cdef const int[::1] ancestors
    cdef const float[::1] shares
    cdef vector[int] first_substates

    cdef void emit(self, const Leaf* leaf, const Terminal* terminal, lanes* scores) noexcept nogil
