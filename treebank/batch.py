"""Many sentences as columns and offsets, which is how they pass through the parser."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field
from itertools import accumulate, chain, groupby, pairwise
from operator import add
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from shabaka.parser_ext.rows import take, transposed as transposed
from shabaka.treebank.errors import Place
from shabaka.treebank.forms import clean
from shabaka.treebank.sentence import Role, Sentence, Token, Word

Ints = NDArray[np.int32]
# Features or MISC. Unlike a dictionary, one may be shared among tokens and be a cache's key.
Pairs = tuple[tuple[str, str], ...]
# A word as it is written, its offset in the input, and whether a space follows it.
Written = tuple[str, int | None, bool]


def offsets_of(sizes: Iterable[int]) -> list[int]:
    return list(accumulate(sizes, initial=0))


@dataclass(slots=True)
class Columns:
    """Lists and arrays of one length. Sentence i has the rows from `offsets[i]` to the next."""

    offsets: list[int]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def rows(self, sentence: int) -> slice:
        return slice(self.offsets[sentence], self.offsets[sentence + 1])

    def ranges(self) -> Iterator[tuple[int, int]]:
        return pairwise(self.offsets)

    @property
    def sizes(self) -> NDArray[np.intp]:
        return np.diff(self.offsets)

    def take(self, rows: ArrayLike, offsets: list[int]) -> Self:
        """These rows, grouped anew."""
        indices = np.array(rows, np.intp)
        columns = (
            each[indices] if isinstance(each, np.ndarray) else take(each, indices)
            for each in self._columns()
        )
        return type(self)(offsets, *columns)

    def select(self, sentences: Iterable[int]) -> Self:
        ranges = [range(self.offsets[i], self.offsets[i + 1]) for i in sentences]
        return self.take(np.fromiter(chain(*ranges), np.intp), offsets_of(map(len, ranges)))

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        columns = (
            np.concatenate(each) if isinstance(each[0], np.ndarray) else list(chain(*each))
            for each in zip(*(part._columns() for part in parts), strict=True)
        )
        sizes = (end - start for part in parts for start, end in part.ranges())
        return cls(offsets_of(sizes), *columns)

    def replaced(self, sentences: Sequence[int], others: Self) -> Self:
        """With the sentences of `others` in the places of these."""
        order = np.arange(len(self))
        order[sentences] = len(self) + np.arange(len(others))
        return self.concatenate([self, others]).select(order.tolist())

    def _columns(self) -> list[Any]:
        names: tuple[str, ...] = self.__match_args__
        return [getattr(self, name) for name in names[1:]]


@dataclass(slots=True)
class Words(Columns):
    """As they are written. `starts` are character offsets into the input."""

    forms: list[str]
    starts: list[int | None]
    spaces: list[bool]  # after them

    @classmethod
    def of(cls, sentences: Sequence[Sequence[Word]]) -> Words:
        return cls.of_rows(list(map(written, sentences)))

    @classmethod
    def of_rows(cls, sentences: Sequence[Sequence[Written]]) -> Words:
        return cls(offsets_of(map(len, sentences)), *transposed(chain(*sentences), 3))


def written(words: Iterable[Word]) -> list[Written]:
    return [(word.form, word.tokens[0].start, word.space_after) for word in words]


def unanalyzed(words: Iterable[Written]) -> list[Word]:
    """Each word as one token."""
    return [
        Word(form, [Token(clean(form), start, None if start is None else start + len(form))], space)
        for form, start, space in words
    ]


@dataclass(slots=True)
class Tokens(Columns):
    """The fields of `Token`, and each one's word in its sentence."""

    words: list[int]
    forms: list[str]
    starts: list[int | None]
    ends: list[int | None]
    roles: list[Role]
    lemmas: list[str | None]
    upos: list[str | None]
    xpos: list[str | None]
    feats: list[Pairs]
    heads: list[int | None]
    relations: list[str | None]
    misc: list[Pairs]
    analyses: list[Pairs]

    @classmethod
    def of(cls, sentences: Sequence[Sequence[Word]]) -> Tokens:
        rows = [
            (
                number, t.form, t.start, t.end, t.role, t.lemma, t.upos, t.xpos,
                (*t.feats.items(),), t.head, t.relation, (*t.misc.items(),), (*t.analysis.items(),),
            )
            for words in sentences
            for number, word in enumerate(words)
            for t in word.tokens
        ]  # fmt: skip
        sizes = (sum([len(word.tokens) for word in words]) for words in sentences)
        return cls(offsets_of(sizes), *transposed(rows, 13))

    def objects(self, sentence: int) -> list[Token]:
        own = self.rows(sentence)
        return list(
            map(
                Token, self.forms[own], self.starts[own], self.ends[own], self.roles[own],
                self.lemmas[own], self.upos[own], self.xpos[own], map(dict, self.feats[own]),
                self.heads[own], self.relations[own], map(dict, self.misc[own]),
                map(dict, self.analyses[own]),
            )
        )  # fmt: skip

    def by_word(self, sentence: int) -> list[tuple[int, int, int]]:
        """Each word that has tokens, with their first row and the row after their last."""
        found, end = [], self.offsets[sentence]
        for word, run in groupby(self.words[self.rows(sentence)]):
            start, end = end, end + len([*run])
            found.append((word, start, end))
        return found

    def note(self, key: str, chances: ArrayLike) -> None:
        """Add a probability to each token's MISC."""
        values, rows = np.unique(np.asarray(chances, float).round(3), return_inverse=True)
        items = [((key, f"{value:.3f}"),) for value in values.tolist()]
        self.misc = list(map(add, self.misc, take(items, rows)))


@dataclass(slots=True)
class Header:
    """What a `Sentence` has besides its words and tree."""

    text: str | None = None
    id: str | None = None
    comments: dict[str, str | None] = field(default_factory=dict)
    place: Place | None = None

    @classmethod
    def of(cls, sentence: Sentence | Header) -> Header:
        return cls(sentence.text, sentence.id, dict(sentence.comments), sentence.place)


@dataclass(slots=True)
class RawSentence(Header):
    """A sentence as splitting leaves it, with no object for a word."""

    words: list[Written] = field(default_factory=list)

    def unanalyzed(self) -> Sentence:
        return Sentence(unanalyzed(self.words), self.text, self.id, None, self.comments, self.place)


@dataclass
class Batch:
    """A sentence may have no words. It has no tokens until it is segmented."""

    headers: list[Header]
    words: Words
    tokens: Tokens = field(init=False, repr=False)

    @classmethod
    def of(cls, sentences: Sequence[Sentence]) -> Self:
        words = [sentence.words for sentence in sentences]
        batch = cls(list(map(Header.of, sentences)), Words.of(words))
        batch.tokens = Tokens.of(words)
        return batch

    @classmethod
    def of_words(cls, sentences: Sequence[Sentence | RawSentence]) -> Self:
        """Without whatever tokens they have now."""
        rows = [s.words if isinstance(s, RawSentence) else written(s.words) for s in sentences]
        return cls(list(map(Header.of, sentences)), Words.of_rows(rows))

    def __len__(self) -> int:
        return len(self.headers)

    def select(self, sentences: Sequence[int]) -> Self:
        """Each attribute must be `Columns`, or a list that is empty or has an item a sentence."""
        other = copy(self)
        for name, value in vars(self).items():
            if isinstance(value, Columns):
                setattr(other, name, value.select(sentences))
            elif value:
                setattr(other, name, [value[i] for i in sentences])
        return other

    def unanalyzed(self, sentence: int) -> Sentence:
        """With each word as one token."""
        head, words, own = self.headers[sentence], self.words, self.words.rows(sentence)
        rows = zip(words.forms[own], words.starts[own], words.spaces[own], strict=True)
        return Sentence(unanalyzed(rows), head.text, head.id, None, head.comments, head.place)

    def word_objects(self, sentence: int) -> list[Word]:
        return word_objects(self.words, self.tokens, sentence)


def word_objects(words: Words, tokens: Tokens, sentence: int) -> list[Word]:
    objects = tokens.objects(sentence)
    first_word, first = words.offsets[sentence], tokens.offsets[sentence]
    return [
        Word(
            words.forms[first_word + i],
            objects[a - first : b - first],
            words.spaces[first_word + i],
        )
        for i, a, b in tokens.by_word(sentence)
    ]
