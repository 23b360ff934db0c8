"""Tables of counted values, looked up in the bytes that a model stores."""

from libc.stdint cimport uint32_t

from shabaka.parser_ext.lexicon.letters cimport (
    Text, literal, of_bytes, stands_at, take, take_count, to_bytes,
)

import zlib

cdef uint32_t[256] CRC_TABLE
CRC_TABLE[:] = [zlib.crc32(bytes([byte]), 0xFFFFFFFF) ^ 0xFFFFFFFF for byte in range(256)]


cdef uint32_t checksum(Text text) noexcept nogil:
    """As `zlib.crc32`."""
    cdef uint32_t value = 0xFFFFFFFFU
    cdef int i
    for i in range(text.size):
        value = CRC_TABLE[(value ^ text.data[i]) & 0xFF] ^ (value >> 8)
    return ~value


cdef class CountTable:
    def __cinit__(self, bytes keys not None, bytes rows not None):
        cdef Text key, row, value
        cdef size_t size = 2, slot
        self.keys, self.rows = keys, rows
        self.key_text, self.row_text = of_bytes(keys), of_bytes(rows)
        cdef Text other_keys = self.key_text, other_rows = self.row_text
        cdef size_t count = keys.count(b"\n") + 1
        while size < 2 * count:
            size *= 2
        self.slots.resize(size, Entry(-1, 0))
        while other_keys.size or other_rows.size:
            key, row = take(&other_keys, b"\n"), take(&other_rows, b"\n")
            if not key.size or not row.size:
                raise ValueError("a key lacks its row")
            slot = checksum(key) & (size - 1)
            while self.slots[slot].key >= 0:
                slot = (slot + 1) & (size - 1)
            self.slots[slot] = Entry(key.data - self.key_text.data, row.data - self.row_text.data)
            if row.data[row.size - 1] == c" ":
                raise ValueError("a row is not values and counts")
            while row.size:
                if take_count(&row, &value) < 0:
                    raise ValueError("a row is not values and counts")

    cdef Text find(self, Text key) noexcept nogil:
        """The key's row, which is empty if it has none."""
        cdef size_t mask = self.slots.size() - 1, slot = checksum(key) & mask
        cdef Entry entry
        cdef Text rest
        while self.slots[slot].key >= 0:
            entry = self.slots[slot]
            rest = Text(self.key_text.data + entry.key, self.key_text.size - entry.key)
            if stands_at(rest, 0, key) and take(&rest, b"\n").size == key.size:
                rest = Text(self.row_text.data + entry.row, self.row_text.size - entry.row)
                return take(&rest, b"\n")
            slot = (slot + 1) & mask
        return literal("")

    cdef Text commonest(self, Text key) noexcept nogil:
        cdef Text row = self.find(key)
        return take(&row, b" ")

    def row(self, str key not None):
        owner = key.encode("utf-8", "replace")
        cdef Text row = self.find(of_bytes(owner))
        return to_bytes(row).decode().split(" ") if row.size else []
