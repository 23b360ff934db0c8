"""What the encoder sees of a token: pieces of its form, its vector and the segmenter's tags."""

from __future__ import annotations

import re
from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from shabaka.lattice.lattice import Arc, Lattices, Prediction
from shabaka.lattice.usage import checksum
from shabaka.neural.settings import EncoderSettings
from shabaka.storage.section import Section, pack_strings
from shabaka.treebank.forms import model_key, token_key

# A token's columns: rows of the table of forms, of vectors, and of tags. Row 0 is nothing.
COLUMNS = FORMS, VECTOR, TAGS = slice(0, 11), slice(11, 12), slice(12, 24)
WIDTH = TAGS.stop
_ENDS = ("start", "end")
_CACHED_FORMS = 30_000
_STEM_LETTER = re.compile("[^اويةتمنء]")


def _pieces(form: str, key: str) -> list[str]:
    stem = key[2:] if key.startswith("ال") and len(key) > 3 else key
    return [
        f"={key}",
        f"~{stem.removesuffix('ة')}",
        # Hamza tells some function words apart, when the writer has it.
        f"!{model_key(form)}" if len(key) <= 4 else "",
        f"%{_STEM_LETTER.sub('-', stem[:9])}",
        f"<{key[:2]}",
        f"[{stem[:1]}",
        f"[{stem[:3]}",
        f">{key[-1:]}",
        f">{key[-2:]}",
        f">{key[-3:]}",
        f"#{min(len(stem), 9)}{key.isascii():d}{key.isalpha():d}",
    ]


def _tag_parts(role: str, tag: str | None, feats: Iterable[tuple[str, str]]) -> list[str]:
    return [f"@{role}", f"/{tag}", *(f"{name}={value}" for name, value in feats)]


class Vocabulary:
    def __init__(self, pieces: list[str], keys: NDArray[np.uint32], tag_parts: list[str]) -> None:
        """`keys` are the checksums of those with a vector, which load quicker than strings."""
        self._pieces, self._tag_parts = (
            dict(zip(names, range(1, len(names) + 1), strict=True)) for names in (pieces, tag_parts)
        )
        self._keys, order = keys, np.argsort(keys, kind="stable")
        self._sorted_keys, self._key_rows = keys[order].data, (order + 1).data
        self.sizes = [len(each) + 1 for each in (pieces, keys, tag_parts)]  # of the three tables
        self._form_rows = lru_cache(_CACHED_FORMS)(self._find_form)
        self._tag_rows = lru_cache(_CACHED_FORMS)(self._find_tags)
        self._start, self._end = (
            bytes(4 * TAGS.start) + self._tag_columns([name]) for name in _ENDS
        )

    @classmethod
    def learn(cls, tokens: Sequence[Arc], keys: list[str], settings: EncoderSettings) -> Vocabulary:
        """`keys` are those that have a vector."""
        sightings: Counter[str] = Counter()
        forms: Counter[str] = Counter()
        for form, count in Counter(token.form for token in tokens).items():
            for piece in filter(None, _pieces(form, token_key(form))):
                sightings[piece] += count
                forms[piece] += 1
        pieces = [
            piece
            for piece, count in sightings.items()
            if (
                count >= settings.least_form_count
                if piece[0] in "=~!"
                else forms[piece] >= settings.least_piece_count
            )
        ]
        tags = {(token.role, token.upos or token.xpos, token.feats) for token in tokens}
        parts = {part for each in tags for part in _tag_parts(*each)}
        return cls(
            sorted(pieces), np.array([*map(checksum, keys)], np.uint32), [*_ENDS, *sorted(parts)]
        )

    def rows(self, paths: Lattices) -> list[NDArray[np.int32]]:
        """For each path, (tokens + 2, WIDTH), with its start first and its end last."""
        tags = map(self._tag_rows, paths.roles, paths.predictions)
        rows = list(map(bytes.__add__, map(self._form_rows, paths.forms), tags))
        joined = (b"".join([self._start, *rows[a:b], self._end]) for a, b in paths.ranges())
        return [np.frombuffer(each, np.int32).reshape(-1, WIDTH) for each in joined]

    def _find_form(self, form: str) -> bytes:
        key, row = token_key(form), self._pieces.get
        rows = [row(piece, 0) for piece in _pieces(form, key)]
        place = bisect_left(self._sorted_keys, own := checksum(key))
        has_vector = place < len(self._keys) and self._sorted_keys[place] == own
        return array("i", [*rows, self._key_rows[place] if has_vector else 0]).tobytes()

    def _find_tags(self, role: str, own: Prediction) -> bytes:
        return self._tag_columns(_tag_parts(role, own.upos or own.xpos, own.feats))

    def _tag_columns(self, parts: Iterable[str]) -> bytes:
        rows = [self._tag_parts[part] for part in parts if part in self._tag_parts]
        return array("i", [*rows, *[0] * WIDTH][: WIDTH - TAGS.start]).tobytes()

    def to_section(self) -> Section:
        names = {"pieces": pack_strings(self._pieces), "tag_parts": pack_strings(self._tag_parts)}
        return Section(arrays={"keys": self._keys} | names)

    @classmethod
    def from_section(cls, section: Section) -> Vocabulary:
        keys = section.array("keys", np.uint32)
        return cls(section.strings("pieces"), keys, section.strings("tag_parts"))
