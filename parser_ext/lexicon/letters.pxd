# Runs of letters in an array of UTF-8 bytes.

from libc.stdint cimport int64_t, uint8_t
from libc.string cimport strlen
from libcpp.string cimport string
from libcpp.vector cimport vector


cdef struct Text:
    const uint8_t *data
    int size


cdef inline Text view(const string &owner) noexcept nogil:
    return Text(<const uint8_t *>owner.data(), owner.size())


cdef inline Text literal(const char *characters) noexcept nogil:
    return Text(<const uint8_t *>characters, strlen(characters))


cdef inline bint is_continuation(uint8_t byte) noexcept nogil:
    return byte & 0xC0 == 0x80


cdef inline int length(Text text) noexcept nogil:
    cdef int i, letters = 0
    for i in range(text.size):
        letters += not is_continuation(text.data[i])
    return letters


cdef inline Text first(Text text, int letters) noexcept nogil:
    cdef int size = 0
    while size < text.size and (letters > 0 or is_continuation(text.data[size])):
        letters -= not is_continuation(text.data[size])
        size += 1
    return Text(text.data, size)


cdef inline Text last(Text text, int letters) noexcept nogil:
    cdef int start = text.size
    while start > 0 and letters > 0:
        start -= 1
        letters -= not is_continuation(text.data[start])
    return Text(text.data + start, text.size - start)


cdef inline Text but_first(Text text, int letters) noexcept nogil:
    cdef int size = first(text, letters).size
    return Text(text.data + size, text.size - size)


cdef inline Text but_last(Text text, int letters) noexcept nogil:
    return Text(text.data, text.size - last(text, letters).size)


cdef inline bint stands_at(Text text, int start, Text part) noexcept nogil:
    # Words are too short for memcmp to pay, and Arabic letters differ in their last byte.
    cdef int i = part.size
    if start < 0 or start + part.size > text.size:
        return False
    while i and text.data[start + i - 1] == part.data[i - 1]:
        i -= 1
    return i == 0


cdef inline bint equal(Text text, Text other) noexcept nogil:
    return text.size == other.size and stands_at(text, 0, other)


cdef inline bint contains(Text text, Text part) noexcept nogil:
    cdef int start
    for start in range(text.size - part.size + 1):
        if stands_at(text, start, part):
            return True
    return False


cdef inline Text take(Text *rest, uint8_t separator) noexcept nogil:
    """What precedes the next separator. `rest` moves past both."""
    cdef Text field = Text(rest.data, 0)
    while field.size < rest.size and rest.data[field.size] != separator:
        field.size += 1
    cdef int used = min(field.size + 1, rest.size)
    rest[0] = Text(rest.data + used, rest.size - used)
    return field


cdef inline vector[Text] split(Text text, uint8_t separator):
    cdef vector[Text] fields
    cdef const uint8_t *end = text.data + text.size
    while fields.empty() or fields.back().data + fields.back().size < end:
        fields.push_back(take(&text, separator))
    return fields


cdef inline int64_t take_count(Text *row, Text *value) noexcept nogil:
    """The next value of a table's row, and its count: -1 if that is not a count."""
    value[0] = take(row, b" ")
    cdef Text digits = take(row, b" ")
    cdef int64_t count = 0
    cdef int i
    if not value.size or not 0 < digits.size < 10:
        return -1
    for i in range(digits.size):
        if not 0 <= digits.data[i] - c"0" < 10:
            return -1
        count = count * 10 + digits.data[i] - c"0"
    return count


cdef inline Text of_bytes(bytes owner) except *:
    if len(owner) >= 1 << 30:
        raise ValueError("the text is too long")
    return Text(<const uint8_t *>owner, len(owner))


cdef inline bytes to_bytes(Text text):
    return (<const char *>text.data)[:text.size]
