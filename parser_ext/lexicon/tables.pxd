from libc.stdint cimport uint32_t
from libcpp.vector cimport vector

from shabaka.parser_ext.lexicon.letters cimport Text


cdef struct Entry:
    int key, row  # where they start


cdef class CountTable:
    cdef readonly bytes keys, rows
    cdef Text key_text, row_text
    cdef vector[Entry] slots  # open addressing; a key of -1 is free

    cdef Text find(self, Text key) noexcept nogil
    cdef Text commonest(self, Text key) noexcept nogil


cdef uint32_t checksum(Text text) noexcept nogil
