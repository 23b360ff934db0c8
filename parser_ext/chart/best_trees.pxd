cimport cython
from libcpp.vector cimport vector

from shabaka.parser_ext.em.forest cimport Forest
from shabaka.parser_ext.em.inside_outside cimport RuleTable


cdef struct Derivation:
    double score
    int edge
    int left  # the ranks of the children's derivations
    int right


@cython.final
cdef class BestTrees:
    cdef vector[Derivation] derivations, heap
    cdef vector[int] firsts, counts

    cdef int consider(
        self, const Forest* forest, const double* scores, int e, int left, int right
    ) except -1 nogil
    cdef int find(self, const Forest* forest, const double* scores, int k) except -1 nogil
    cdef tuple tree(self, const Forest* forest, int rank)


cdef int mark_viterbi(
    const Forest* forest, RuleTable table, const float* emissions, double* scores
) except -1 nogil
