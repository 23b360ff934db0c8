# Hashes of the values of attributes. `value` is the hash of what comes before, if anything does.

from libc.stdint cimport int64_t, uint32_t

from shabaka.parser_ext.crf.features cimport mix
from shabaka.parser_ext.lexicon.letters cimport Text, but_first, literal, stands_at, take_count

cdef enum:
    # A host with this many bits in its count has no need of its letters.
    COMMON = 6


cdef inline uint32_t hashed(Text text, uint32_t value=0) noexcept nogil:
    cdef int i
    for i in range(text.size):
        value = mix(value, text.data[i]) | 1
    return value


cdef inline uint32_t mark(const char *characters, uint32_t value=0) noexcept nogil:
    return hashed(literal(characters), value)


cdef inline uint32_t hashed_or(Text text, const char *otherwise) noexcept nogil:
    return hashed(text) if text.size else mark(otherwise)


cdef inline uint32_t spaced(uint32_t value) noexcept nogil:
    return mark(" ", value)


cdef inline uint32_t truth(bint is_true, uint32_t value=0) noexcept nogil:
    return mark("True", value) if is_true else mark("False", value)


cdef inline uint32_t number(int integer, uint32_t value=0) noexcept nogil:
    if integer < 0:
        return number(-integer, mark("-", value))
    return mix(number(integer // 10, value) if integer > 9 else value, c"0" + integer % 10) | 1


cdef inline int bits(int64_t count) noexcept nogil:
    cdef int found = 0
    while found < COMMON and count >> found:
        found += 1
    return found


cdef inline uint32_t rivalry(int64_t own, int64_t others, uint32_t value=0) noexcept nogil:
    return number(min(others, 3), spaced(number(min(own, 3), value)))


cdef inline uint32_t summary(Text row) noexcept nogil:
    """The commonest tag, and the next with a mark if it is a close rival."""
    cdef Text best, second
    cdef int64_t most = take_count(&row, &best), fewer = take_count(&row, &second)
    if fewer < 0:
        return hashed_or(best, "?")
    cdef uint32_t both = hashed(second, spaced(hashed(best)))
    return mark("!", both) if fewer * 4 > most else both


cdef inline int64_t total_count(Text row) noexcept nogil:
    cdef Text value
    cdef int64_t total = 0
    while row.size:
        total += take_count(&row, &value)
    return total


cdef inline Text unmarked(Text key) noexcept nogil:
    """A key without the tab that marks it as not Arabic."""
    return but_first(key, stands_at(key, 0, literal("\t")))


cdef inline uint32_t joined(const Text *keys, int count) noexcept nogil:
    cdef uint32_t value = hashed(unmarked(keys[0])) if count else mark("-")
    cdef int i
    for i in range(1, count):
        value = hashed(unmarked(keys[i]), mark("+", value))
    return value


cdef inline Text whole(const Text *tokens, int count) noexcept nogil:
    """Neighbouring lines, with the breaks between them."""
    return Text(tokens[0].data, tokens[count - 1].data + tokens[count - 1].size - tokens[0].data)
