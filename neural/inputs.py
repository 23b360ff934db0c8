"""What the encoder sees of a token: pieces of its form, its vector and the segmenter's tags."""

from __future__ import annotations

import re
from array import array
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from shabaka.lattice.lattice import Arc, Lattices, Prediction
from shabaka.lattice.usage import checksum
from shabaka.neural.settings import EncoderSettings
from shabaka.storage.section import Section, pack_strings
from shabaka.treebank.batch import Ints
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
        f"#{min(len(stem), 9)}{+key.isascii()}{+key.isalpha()}",
    ]


def _tag_parts(role: str, own: Prediction) -> list[str]:
    parts = [
        f"@{role}",
        f"/{own.upos or own.xpos}",
        *(f"{name}={value}" for name, value in own.feats),
    ]
    # A hint ends in the case if the word's form shows it.
    case = own.hint.rpartition("-")[2]
    return parts + [f"!{case}"] * (("Case", case) in own.feats)


class Vocabulary:
    def __init__(self, pieces: list[str], keys: NDArray[np.uint32], tag_parts: list[str]) -> None:
        """`keys` are the checksums of those with a vector, which load quicker than strings."""
        self._pieces, self._tag_parts = (
            dict(zip(names, range(1, len(names) + 1), strict=True)) for names in (pieces, tag_parts)
        )
        self._keys, order = keys, np.argsort(keys, kind="stable")
        self._sorted_keys, self._key_rows = np.append(keys[order], 0), np.append(order + 1, 0)
        self.sizes = [len(each) + 1 for each in (pieces, keys, tag_parts)]  # of the three tables
        self._form_rows = lru_cache(_CACHED_FORMS)(self._find_form)
        self._tag_rows = lru_cache(_CACHED_FORMS)(self._find_tags)
        self._ends = [self._tag_parts.get(name, 0) for name in _ENDS]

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
        tags = {(t.role, Prediction(t.upos, t.xpos, t.feats, t.hint)) for t in tokens}
        parts = {part for each in tags for part in _tag_parts(*each)}
        return cls(
            sorted(pieces), np.array([*map(checksum, keys)], np.uint32), [*_ENDS, *sorted(parts)]
        )

    def rows(self, paths: Lattices) -> tuple[Ints, Ints]:
        """A row for each path's start, tokens and end, and where each path's rows start."""
        found = (
            map(self._form_rows, paths.forms),
            map(self._tag_rows, paths.roles, paths.predictions),
        )
        forms, tags = (
            np.frombuffer(b"".join(each), np.int32).reshape(-1, width)
            for each, width in zip(found, (TAGS.start, WIDTH - TAGS.start), strict=True)
        )
        starts = np.array([row + 2 * i for i, row in enumerate(paths.offsets)], np.int32)
        tokens = np.arange(len(forms)) + np.arange(1, 2 * len(paths), 2).repeat(paths.sizes)
        rows = np.zeros((starts[-1], WIDTH), np.int32)
        rows[starts[:-1], TAGS.start], rows[starts[1:] - 1, TAGS.start] = self._ends
        rows[tokens, FORMS], rows[tokens, TAGS] = forms[:, FORMS], tags
        keys = forms[:, VECTOR].view(np.uint32)
        places = self._sorted_keys[:-1].searchsorted(keys)
        rows[tokens, VECTOR] = self._key_rows[places] * (self._sorted_keys[places] == keys)
        return rows, starts

    def _find_form(self, form: str) -> bytes:
        """The rows of its pieces, and its checksum."""
        key = token_key(form)
        rows = map(self._pieces.get, _pieces(form, key), repeat(0))
        return array("I", [*rows, checksum(key)]).tobytes()

    def _find_tags(self, role: str, own: Prediction) -> bytes:
        parts = _tag_parts(role, own)
        rows = [self._tag_parts[part] for part in parts if part in self._tag_parts]
        return array("i", [*rows, *[0] * WIDTH][: WIDTH - TAGS.start]).tobytes()

    def to_section(self) -> Section:
        names = {"pieces": pack_strings(self._pieces), "tag_parts": pack_strings(self._tag_parts)}
        return Section(arrays={"keys": self._keys} | names)

    @classmethod
    def from_section(cls, section: Section) -> Vocabulary:
        keys = section.array("keys", np.uint32)
        return cls(section.strings("pieces"), keys, section.strings("tag_parts"))
