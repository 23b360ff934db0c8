"""A guess at a word's parts, from lists of affixes."""

from cpython.unicode cimport PyUnicode_4BYTE_KIND, PyUnicode_FromKindAndData
from libcpp.string cimport string

from shabaka.parser_ext.lexicon.letters cimport (
    Text, but_first, contains, equal, first, length, literal, of_bytes, split, stands_at, to_bytes,
)

cdef enum:
    RADICALS = 3
    LONGEST_WORD = 64
    LONGEST_TEMPLATE = 7


def without_vowels(str text not None):
    cdef Py_UCS4[LONGEST_WORD] letters
    cdef Py_UCS4 letter
    cdef int size = 0
    if len(text) > LONGEST_WORD:
        return ""
    for letter in text:
        if "\u0621" <= letter <= "\u063a" or "\u0641" <= letter <= "\u064a":
            letters[size] = letter
            size += 1
        elif not "\u064b" <= letter <= "\u0652":
            return ""
    if size == len(text):
        return text
    return PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, letters, size)


cdef class Affixes:
    def __cinit__(
        self,
        bytes article not None,
        bytes prefixes not None,
        bytes suffixes not None,
        bytes sure_suffix not None,
        bytes weak_letters not None,
        bytes augments not None,
        bytes verb_prefixes not None,
    ):
        self.lists = article, prefixes, suffixes, sure_suffix, weak_letters, augments, verb_prefixes
        self.article, self.sure_suffix = of_bytes(article), of_bytes(sure_suffix)
        self.weak_letters, self.verb_prefixes = of_bytes(weak_letters), of_bytes(verb_prefixes)
        self.prefixes = split(of_bytes(prefixes), b" ")
        self.suffixes = split(of_bytes(suffixes), b" ")
        self.augments = split(of_bytes(augments), b" ")

    cdef Shape cut(self, Text form) noexcept nogil:
        cdef Text bare = form, stem, suffix
        if stands_at(form, 0, self.article) and length(form) > length(self.article) + 1:
            bare = but_first(form, length(self.article))
        for suffix in self.suffixes:
            stem = Text(bare.data, bare.size - suffix.size)
            if stands_at(bare, stem.size, suffix) and (
                length(stem) >= RADICALS or equal(suffix, self.sure_suffix)
            ):
                return Shape(bare.size < form.size, bare, stem, suffix)
        return Shape(bare.size < form.size, bare, bare, literal(""))

    cdef Text prefix(self, Text stem) noexcept nogil:
        cdef Text prefix
        if length(stem) >= RADICALS:
            for prefix in self.prefixes:
                if prefix.size < stem.size and stands_at(stem, 0, prefix):
                    return prefix
        return literal("")

    cdef Text shared(self, Shape shape) noexcept nogil:
        # A singular may itself end in what looks like a suffix.
        cdef Text stem = self.cut(shape.stem).stem
        if shape.has_article or length(stem) <= RADICALS:
            return stem
        return but_first(stem, contains(self.verb_prefixes, first(stem, 1)))

    cdef string masked(self, Text stem):
        cdef string pattern
        cdef Text letter
        cdef int i, letters = length(stem), augmented = 0
        if letters > LONGEST_TEMPLATE:
            return string(<const char *>"long")
        if letters > RADICALS:
            augmented = min(letters - RADICALS + 1, <int>self.augments.size())
        for i in range(letters):
            letter, stem = first(stem, 1), but_first(stem, 1)
            if not contains(self.weak_letters, letter) and not (
                i < augmented and contains(self.augments[i], letter)
            ):
                letter = literal("_")
            pattern.append(<const char *>letter.data, letter.size)
        return pattern

    def shape(self, bytes form not None):
        cdef Shape shape = self.cut(of_bytes(form))
        return shape.has_article, length(self.prefix(shape.stem)), length(shape.suffix)

    def shared_stem(self, bytes form not None):
        return to_bytes(self.shared(self.cut(of_bytes(form))))

    def template(self, bytes stem not None):
        return <bytes>self.masked(of_bytes(stem))
