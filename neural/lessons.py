"""What the encoder learns from, and the classes that it chooses among."""

from __future__ import annotations

import json
import zlib
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shabaka.lattice.lattice import Lattices, Prediction
from shabaka.neural.candidates import Candidates
from shabaka.neural.inputs import Description, Seen
from shabaka.storage.section import Section
from shabaka.treebank.batch import Ints, offsets_of
from shabaka.treebank.sentence import Role

# UPOS, and sorted features.
Tag = tuple[str, tuple[tuple[str, str], ...]]
SCHEMES = ("catib", "ud")
# The target of each of a word's candidates that may be right, when nothing tells which is.
ALLOWED = -1.0

# Rarer tags are never predicted.
_LEAST_TAG_COUNT = 2
_MOST_TAGS = 600


class Vectors(NamedTuple):
    """A row for each token's key."""

    keys: list[str]
    values: NDArray[np.float32]


class Attachments(NamedTuple):
    """A sentence in one scheme."""

    heads: Sequence[int]
    relations: Sequence[str]
    is_converted: bool = False


def _none(width: int) -> Ints:
    return np.zeros((0, width), np.int32)


class Lesson(NamedTuple):
    """A sentence as tables, of which all but the first three may be empty.

    A name is a number in its `Course`. Words, candidates and tokens count from 0.
    """

    words: Ints  # name
    candidates: NDArray[np.float32]  # word, prior, and target: a probability, or ALLOWED
    rivals: Ints  # the candidates' tokens: name, candidate
    tokens: Ints = _none(2)  # the right ones: name, word
    tags: Ints = _none(1)  # name
    catib: Ints = _none(3)  # the relation's name, head, is converted
    ud: Ints = _none(3)
    spans: Ints = _none(4)  # as `Corpus` gives them
    ends: Ints = _none(2)  # a word, and whether the treebank starts a sentence there


_NAMED = ("words", "rivals", "tokens", "tags", *SCHEMES)


class Course:
    """Millions of words fit in memory, since each form, token, tag and relation is held once."""

    def __init__(self) -> None:
        self.lessons: list[Lesson] = []
        self._numbers: dict[Hashable, int] = {}

    @property
    def names(self) -> list[Any]:
        return list(self._numbers)

    def read(
        self,
        words: Sequence[str],
        offsets: Sequence[int],
        candidates: Candidates,
        targets: NDArray[np.float64],
    ) -> Iterator[Lesson]:
        """For each of a batch's sentences, a lesson in weighing. It is not yet in `lessons`."""
        firsts = candidates.words.searchsorted(offsets)
        tokens = candidates.owners.searchsorted(firsts)
        forms, rivals = self._named(words), self._named(candidates.tokens.rows(), candidates.owners)
        table = np.column_stack([candidates.words, candidates.priors, targets])
        for i, (start, end) in enumerate(pairwise(offsets)):
            yield Lesson(
                forms[start:end],
                (table[firsts[i] : firsts[i + 1]] - [start, 0, 0]).astype(np.float32),
                (rivals[tokens[i] : tokens[i + 1]] - [0, firsts[i]]).astype(np.int32),
            )

    def paths(self, paths: Lattices) -> list[Ints]:
        """The table of tokens for each."""
        return np.split(self._named(Seen.of(paths).rows(), paths.words), paths.offsets[1:-1])

    def with_syntax(
        self,
        lesson: Lesson,
        tokens: Ints,
        tags: Sequence[Tag],
        attachments: Mapping[str, Attachments],
        spans: Sequence[tuple[int, int, int, int]],
    ) -> Lesson:
        trees: dict[str, Any] = {
            scheme: self._named(relations, heads, [is_converted] * len(heads))
            for scheme, (heads, relations, is_converted) in attachments.items()
        }
        own = np.array(spans, np.int32).reshape(-1, 4)
        return lesson._replace(tokens=tokens, tags=self._named(tags), spans=own, **trees)

    def counts(self, field: str) -> NDArray[np.intp]:
        """How often each name is in these tables."""
        tables = [getattr(each, field)[:, 0] for each in self.lessons]
        return np.bincount(np.concatenate(tables), minlength=len(self._numbers))

    def sightings(self) -> NDArray[np.float64]:
        """Of each token. That of a wrong reading is seen too, but tells less."""
        return self.counts("tokens") + self.counts("rivals") / 4

    def token_counts(self) -> dict[Description, float]:
        counts = self.sightings().tolist()
        return {each: counts[name] for name, each in self.descriptions().items()}

    def descriptions(self) -> dict[int, Description]:
        """Of all the tokens, by name."""
        names, used = self.names, np.flatnonzero(self.sightings())
        return {
            i: (form, Role(role), Prediction(*own), lemma)
            for i in used.tolist()
            for form, role, own, lemma in [names[i]]
        }

    def _named(self, names: Iterable[Hashable], *columns: Any) -> Ints:
        known = self._numbers
        numbers = [known.setdefault(name, len(known)) for name in names]
        return np.array([numbers, *columns], np.int32).T.copy()

    def to_section(self) -> Section:
        packed = zlib.compress(json.dumps(self.names, ensure_ascii=False).encode(), 1)
        arrays: dict[str, NDArray[Any]] = {"names": np.frombuffer(packed, np.uint8)}
        for field, *tables in (
            zip(Lesson._fields, *self.lessons, strict=True) if self.lessons else ()
        ):
            arrays[field] = np.concatenate(tables)
            arrays[f"{field} offsets"] = np.array(offsets_of(map(len, tables)))
        return Section(arrays=arrays)

    def add(self, section: Section) -> list[Lesson]:
        """Take in a saved course, and give its lessons."""
        arrays = section.arrays
        if "words" not in arrays:
            return []
        numbers = self._named(map(_frozen, json.loads(zlib.decompress(arrays["names"].data))))
        columns = []
        for field in Lesson._fields:
            table = arrays[field].copy()
            if field in _NAMED:
                table[:, 0] = numbers[table[:, 0], 0]
            columns.append([table[a:b] for a, b in pairwise(arrays[f"{field} offsets"].tolist())])
        added = list(map(Lesson, *columns))
        self.lessons += added
        return added


def _frozen(value: Any) -> Any:
    return tuple([_frozen(each) for each in value]) if isinstance(value, list) else value


class Classes(NamedTuple):
    """What there is to choose among: by scheme, for tokens, and in the grammar."""

    relations: dict[str, list[str]]
    tags: list[Tag]
    symbols: list[str]

    @classmethod
    def find(cls, course: Course, symbols: list[str]) -> Classes:
        names, counts = course.names, course.counts("tags")
        used = {scheme: np.flatnonzero(course.counts(scheme)) for scheme in SCHEMES}
        relations = {k: sorted(names[i] for i in own) for k, own in used.items() if len(own)}
        commonest = np.argsort(-counts, kind="stable")[:_MOST_TAGS]
        return cls(
            relations, [names[i] for i in commonest if counts[i] >= _LEAST_TAG_COUNT], symbols
        )

    def extended(self, other: Classes) -> Classes:
        """With the other's new classes after these, and with its symbols."""
        relations = {
            scheme: list(
                dict.fromkeys(self.relations.get(scheme, []) + other.relations.get(scheme, []))
            )
            for scheme in sorted({*self.relations, *other.relations})
        }
        return Classes(relations, list(dict.fromkeys(self.tags + other.tags)), other.symbols)

    def to_section(self) -> Section:
        return Section(self._asdict())

    @classmethod
    def from_section(cls, section: Section) -> Classes:
        relations = section.value("relations", dict)
        return cls(
            {scheme: [*map(str, names)] for scheme, names in relations.items()},
            [
                (str(upos), tuple((str(name), str(value)) for name, value in feats))
                for upos, feats in section.value("tags", list)
            ],
            section.value("symbols", list),
        )
