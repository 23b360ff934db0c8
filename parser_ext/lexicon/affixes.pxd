from libcpp.string cimport string
from libcpp.vector cimport vector

from shabaka.parser_ext.lexicon.letters cimport Text


cdef struct Shape:
    bint has_article
    Text bare, stem, suffix


cdef class Affixes:
    cdef object lists  # the owners of the texts below
    cdef Text article, sure_suffix, weak_letters, verb_prefixes
    cdef vector[Text] prefixes, suffixes, augments

    cdef Shape cut(self, Text form) noexcept nogil
    cdef Text prefix(self, Text stem) noexcept nogil
    cdef Text shared(self, Shape shape) noexcept nogil
    cdef string masked(self, Text stem)
