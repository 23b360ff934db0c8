"""Sentences as hashed attributes, and the templates that make features of them."""

cimport cython
from libc.stdint cimport int32_t, uint32_t, uint64_t, uint8_t

import numpy as np


cdef class HashedBatch:
    def __cinit__(
        self,
        const uint32_t[:, ::1] attributes not None,
        const uint8_t[::1] kinds not None,
        const float[::1] priors not None,
        const float[:, ::1] evidence=None,
        offsets=None,
    ):
        cdef Py_ssize_t row, rows = kinds.shape[0]
        self.has_evidence = evidence is not None
        if attributes.shape[0] != rows or priors.shape[0] != rows or (
            self.has_evidence and evidence.shape[0] != rows
        ):
            raise ValueError("the arrays of a sentence differ in length")
        if rows and kinds[0] != WORD:
            raise ValueError("a sentence must start with a word")
        for row in range(rows):
            if kinds[row] == WORD:
                if row + 1 == rows or kinds[row + 1] != FIRST_TOKEN:
                    raise ValueError("a word has no analysis")
                self.words.push_back(row)
            elif kinds[row] > LATER_TOKEN:
                raise ValueError("a row is of no known kind")
        self.offsets = offsets or [0, self.words.size()]
        if self.offsets[0] or self.offsets.back() != <int>self.words.size():
            raise ValueError("the offsets do not fit the words")
        self.owners = np.repeat(np.arange(self.offsets.size() - 1), np.diff(self.offsets)).tolist()
        self.words.push_back(rows)
        self.attributes, self.kinds = attributes, kinds
        self.priors, self.evidence = priors, evidence


cdef class TokenTemplates:
    def __cinit__(self, const int32_t[:, ::1] table not None):
        array = np.asarray(table)
        is_shaped = table.shape[1] == 7 and array.size
        if not is_shaped or array.min() < 0 or array[:, 1::2].max() > UNUSED:
            raise ValueError("the templates are malformed")
        self.table, self.count, self.width = table, table.shape[0], array[:, 2::2].max() + 1

    cdef check(self, HashedBatch batch):
        if batch.attributes.shape[1] < self.width:
            raise ValueError("the sentence has too few attributes")

    cdef void fill(self, HashedBatch batch, int word, int row, uint32_t *keys) noexcept nogil:
        """A key for each template: 0 if one of its attributes is empty."""
        cdef const uint32_t *sources[OWN_ROW + 1]
        cdef const int32_t *slots
        cdef int i, slot, other, words = batch.words.size() - 1
        cdef uint32_t key, value
        for i in range(OWN_ROW):
            other = word + i - REACH
            sources[i] = NULL
            if 0 <= other < words and batch.owners[other] == batch.owners[word]:
                sources[i] = &batch.attributes[batch.words[other], 0]
        sources[<int>OWN_ROW] = &batch.attributes[row, 0]
        for i in range(self.count):
            slots = &self.table[i, 0]
            key = slots[0]
            for slot in range(1, 7, 2):
                if slots[slot] == UNUSED:
                    break
                value = sources[slots[slot]][slots[slot + 1]] if sources[slots[slot]] else 2
                if value == 0:
                    key = 0
                    break
                key = mix(key, value)
            keys[i] = key

    def keys(self, HashedBatch batch not None):
        self.check(batch)
        result = np.zeros((batch.kinds.shape[0], self.count), np.uint32)
        cdef uint32_t[:, ::1] keys = result
        cdef int word, row
        with nogil:
            for word in range(<int>batch.words.size() - 1):
                for row in range(batch.words[word] + 1, batch.words[word + 1]):
                    self.fill(batch, word, row, &keys[row, 0])
        return result


@cython.final
cdef class FeatureIndex:
    def __cinit__(self, const uint32_t[::1] keys not None):
        cdef Py_ssize_t i, size = 2, slot
        while size < 2 * keys.shape[0]:
            size *= 2
        self.slots.resize(size)
        for i in range(keys.shape[0]):
            slot = keys[i] & (size - 1)
            while self.slots[slot]:
                slot = (slot + 1) & (size - 1)
            self.slots[slot] = (<uint64_t>keys[i] << 32) | i
