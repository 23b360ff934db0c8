"""What the encoder sees of a token: pieces of its form, its vector and the segmenter's tags."""

from __future__ import annotations

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shabaka.lattice.full_analyses import ENDINGS
from shabaka.lattice.lattice import Lattices, Prediction
from shabaka.lattice.usage import checksum
from shabaka.neural.settings import EncoderSettings
from shabaka.storage.section import Section, pack_strings
from shabaka.treebank.batch import Ints, transposed
from shabaka.treebank.forms import model_key, token_key
from shabaka.treebank.sentence import Role

# A token's columns: rows of the table of forms, of vectors, and of tags. Row 0 is nothing.
COLUMNS = FORMS, VECTOR, TAGS = slice(0, 12), slice(12, 13), slice(13, 25)
WIDTH = TAGS.stop
_LEMMA = FORMS.stop - 1
_ENDS = ("start", "end")
_CACHED_FORMS = 30_000
_STEM_LETTER = re.compile("[^اويةتمنء]")


# One of `Seen`'s rows.
Description = tuple[str, Role, Prediction, str | None]


class Seen(NamedTuple):
    """Some tokens, as far as the encoder sees them."""

    forms: Sequence[str]
    roles: Sequence[Role]
    predictions: Sequence[Prediction]
    lemmas: Sequence[str | None]

    @classmethod
    def of(cls, arcs: Lattices) -> Seen:
        return cls(arcs.forms, arcs.roles, arcs.predictions, [r and r.lemma for r in arcs.readings])

    @classmethod
    def of_rows(cls, rows: Iterable[Description]) -> Seen:
        return cls(*transposed(rows, 4))

    def rows(self) -> Iterable[Description]:
        return zip(*self, strict=True)


def _pieces(form: str, key: str, role: Role) -> list[str]:
    """A word is the sum of its tokens, so a clitic must share nothing with a base."""
    if role != Role.BASE:
        return [f"={role} {model_key(form)}", *[""] * (_LEMMA - 1)]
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


def _lemma_piece(form: str, lemma: str | None) -> str:
    """A number is its own lemma, in whatever digits."""
    return f"&{model_key(form) if lemma == form else lemma}"


def _tag_parts(role: Role, own: Prediction, marks_clitics: bool = True) -> list[str]:
    parts = [f"/{own.upos or own.xpos}", *(f"{name}={value}" for name, value in own.feats)]
    whole = " ".join(part for part in parts if not part.startswith(ENDINGS))
    # A hint ends in the case if the word's form shows it.
    case = own.hint.rpartition("-")[2]
    parts += [f"!{case}"] * (("Case", case) in own.feats) + [f"+{whole}"]
    return [
        f"@{role}",
        *(role + part if marks_clitics and role != Role.BASE else part for part in parts),
    ]


class Vocabulary:
    def __init__(
        self,
        pieces: list[str],
        keys: NDArray[np.uint32],
        tag_parts: list[str],
        marks_clitics: bool = True,
    ) -> None:
        """`keys` are the checksums of those with a vector, which load quicker than strings."""
        self._marks_clitics = marks_clitics
        self._pieces, self._tag_parts = (
            dict(zip(names, range(1, len(names) + 1), strict=True)) for names in (pieces, tag_parts)
        )
        self._keys, order = keys, np.argsort(keys, kind="stable")
        self._sorted_keys, self._key_rows = np.append(keys[order], 0), np.append(order + 1, 0)
        self.sizes = [len(each) + 1 for each in (pieces, keys, tag_parts)]  # of the three tables
        self._form_rows = lru_cache(_CACHED_FORMS)(self._find_form)
        self._tag_rows = lru_cache(_CACHED_FORMS)(self._find_tags)
        # The rows for what stands before a sentence, and after it.
        self.ends = np.zeros((len(_ENDS), WIDTH), np.int32)
        self.ends[:, TAGS.start] = [self._tag_parts.get(name, 0) for name in _ENDS]

    @classmethod
    def learn(
        cls, counts: Mapping[Description, float], keys: list[str], settings: EncoderSettings
    ) -> Vocabulary:
        """`keys` are those that have a vector."""
        sightings: dict[str, float] = defaultdict(float)
        tokens: dict[tuple[str, Role], float] = defaultdict(float)
        for (form, role, _, lemma), count in counts.items():
            tokens[form, role] += count
            sightings[_lemma_piece(form, lemma)] += count * bool(lemma and role == Role.BASE)
        forms: Counter[str] = Counter()
        for (form, role), count in tokens.items():
            for piece in filter(None, _pieces(form, token_key(form), role)):
                sightings[piece] += count
                forms[piece] += 1
        pieces = [
            piece
            for piece, count in sorted(sightings.items(), key=lambda pair: -pair[1])
            if (
                count >= settings.least_form_count
                if piece[0] in "=~!&"
                else forms[piece] >= settings.least_piece_count
            )
        ]
        parts = {part for each in {each[1:3] for each in counts} for part in _tag_parts(*each)}
        checksums = np.array([*map(checksum, keys)], np.uint32)
        return cls(sorted(pieces[: settings.most_pieces]), checksums, [*_ENDS, *sorted(parts)])

    def extended(self, other: Vocabulary) -> Vocabulary:
        """With the other's new pieces and parts after these."""
        pieces, parts = self._pieces | other._pieces, self._tag_parts | other._tag_parts
        return Vocabulary(list(pieces), self._keys, list(parts))

    def rows(self, tokens: Seen) -> Ints:
        roles = tokens.roles if self._marks_clitics else repeat(Role.BASE)
        found = (
            map(self._form_rows, tokens.forms, roles, tokens.lemmas),
            map(self._tag_rows, tokens.roles, tokens.predictions),
        )
        rows: Ints = np.hstack(
            [
                np.frombuffer(b"".join(each), np.int32).reshape(-1, width)
                for each, width in zip(found, (TAGS.start, WIDTH - TAGS.start), strict=True)
            ]
        )
        keys = rows[:, VECTOR.start].view(np.uint32)
        places = self._sorted_keys[:-1].searchsorted(keys)
        rows[:, VECTOR.start] = self._key_rows[places] * (self._sorted_keys[places] == keys)
        return rows

    def _find_form(self, form: str, role: Role, lemma: str | None) -> bytes:
        """The rows of its pieces and its lemma, and its checksum."""
        key, is_base = token_key(form), role == Role.BASE
        pieces = *_pieces(form, key, role), _lemma_piece(form, lemma) * is_base
        return array(
            "I", [*map(self._pieces.get, pieces, repeat(0)), checksum(key) * is_base]
        ).tobytes()

    def _find_tags(self, role: Role, own: Prediction) -> bytes:
        parts = _tag_parts(role, own, self._marks_clitics)
        rows = [self._tag_parts[part] for part in parts if part in self._tag_parts]
        return array("i", [*rows, *[0] * WIDTH][: WIDTH - TAGS.start]).tobytes()

    def to_section(self) -> Section:
        names = {"pieces": pack_strings(self._pieces), "tag_parts": pack_strings(self._tag_parts)}
        return Section(arrays={"keys": self._keys} | names)

    @classmethod
    def from_section(cls, section: Section, marks_clitics: bool = True) -> Vocabulary:
        keys = section.array("keys", np.uint32)
        return cls(section.strings("pieces"), keys, section.strings("tag_parts"), marks_clitics)
