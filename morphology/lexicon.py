"""The analyzer: a batch of words in, columns of analyses out."""

from __future__ import annotations

import codecs
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shabaka.morphology import tags
from shabaka.morphology.spelling import letter_costs, spellings
from shabaka.morphology.tables import index_part
from shabaka.parser_ext.lexicon.lookup import look_up
from shabaka.storage.model_file import read_model
from shabaka.storage.section import Section, unpacking
from shabaka.treebank.arabic import from_buckwalter
from shabaka.treebank.sentence import Role, Token

_SCRIPT = from_buckwalter("".join(map(chr, range(256))))
_LETTER_COSTS = letter_costs()


class Settings(NamedTuple):
    """In nats, set by the recall of splits on PADT's and ArPoT's training files."""

    slight_cost: float = 3.0  # a shadda left out among few vowels, or a helping vowel
    guess_above: float = 12.0  # a word with a cheaper analysis gets no guess
    guess_margin: float = 6.0  # how much dearer than that analysis a guess may be
    guess_beam: float = 6.0  # and than the best guess


SETTINGS = Settings()


class Source(IntEnum):
    LEXICON = 0
    RESPELLED = 1
    GUESSED = 2


class Analysis(NamedTuple):
    """One way to read a word. The root and the `NOT_UD` features are in the tokens' `misc`."""

    tokens: list[Token]
    base: int
    vocalized: str
    cost: float
    source: Source
    fits: bool


@dataclass
class Analyses:
    """Word i has the analyses `offsets[types[i]] : offsets[types[i] + 1]`, cheapest first.

    Text is given by its index in `strings`, where the first is empty.
    """

    types: NDArray[np.int32]
    offsets: NDArray[np.int32]
    # For each analysis:
    token_offsets: NDArray[np.int32]
    bases: NDArray[np.int32]  # among its own tokens
    sources: NDArray[np.int32]
    fits: NDArray[np.bool_]  # false if the written vowels ruled out all, and were ignored
    vocalized: NDArray[np.int32]
    spellings: NDArray[np.int32]  # of the base, as it should be written
    roots: NDArray[np.int32]
    parts: NDArray[np.int32]
    stems: NDArray[np.int32]  # the morpheme's number in its part
    costs: NDArray[np.float32]
    # For each token:
    forms: NDArray[np.int32]
    lemmas: NDArray[np.int32]
    tags: NDArray[np.uint64]
    pool: bytes  # the strings in Buckwalter, a line each

    @cached_property
    def strings(self) -> list[str]:
        return codecs.charmap_decode(self.pool, "strict", _SCRIPT)[0].split("\n")[:-1]

    def span(self, word: int) -> range:
        return range(*self.offsets[self.types[word] :][:2].tolist())

    def of(self, word: int) -> list[Analysis]:
        return [self.analysis(index) for index in self.span(word)]

    def analysis(self, index: int) -> Analysis:
        tokens, base = [], int(self.bases[index])
        for place, at in enumerate(range(*self.token_offsets[index : index + 2].tolist())):
            upos, feats = tags.decode(self.tags[at])
            misc = {name: feats.pop(name) for name in tags.NOT_UD if name in feats}
            role = Role.BASE if place == base else Role.PROCLITIC if place < base else Role.ENCLITIC
            form, lemma = self.strings[self.forms[at]], self.strings[self.lemmas[at]]
            tokens.append(Token(form, role=role, lemma=lemma, upos=upos, feats=feats, misc=misc))
        if self.roots[index]:
            tokens[base].misc["Root"] = self.strings[self.roots[index]]
        return Analysis(
            tokens, base, self.strings[self.vocalized[index]], float(self.costs[index]),
            Source(self.sources[index]), bool(self.fits[index]),
        )  # fmt: skip


class Lexicon:
    """Parts that are searched together. Threads may share one.

    >>> found = Lexicon([bundled_part()]).analyze(["وبأقلامهم"])
    >>> [token.form for token in found.of(0)[0].tokens]
    ['و', 'ب', 'أقلام', 'هم']
    """

    def __init__(self, parts: Iterable[Section], settings: Settings = SETTINGS) -> None:
        self.parts, self.settings = list(parts), settings
        with unpacking("the lexicon"):
            self._indexes = [index_part(part) for part in self.parts]

    def analyze(
        self, words: Iterable[str], merge_endings: bool = False, guess: bool = True
    ) -> Analyses:
        """The words are as they were typed. One that is not of Arabic letters has no analysis.

        `merge_endings` makes one of the analyses that differ only in case, state and mood.
        """
        numbers: dict[str, int] = {}
        types = np.array([numbers.setdefault(word, len(numbers)) for word in words], np.int32)
        variants = [spellings(word) for word in numbers]
        settings = self.settings if guess else self.settings._replace(guess_above=np.inf)
        pool, offsets, rows, costs, forms, lemmas, token_tags = look_up(
            self._indexes,
            "".join([f"{text}\n" for each in variants for text, _ in each]).encode(),
            np.array([cost for each in variants for _, cost in each], np.float32),
            np.array([len(each) for each in variants], np.int32),
            *_LETTER_COSTS,
            tags.ENDINGS if merge_endings else 0,
            *settings,
        )
        ends, bases, sources, fits, vocalized, standard, roots, parts, stems = rows.T.copy()
        return Analyses(
            types, offsets, np.insert(ends, 0, 0), bases, sources, fits > 0, vocalized, standard,
            roots, parts, stems, costs, forms, lemmas, token_tags, pool,
        )  # fmt: skip


def bundled_part() -> Section:
    """The lexicon that comes with Shabaka. It holds nothing of any treebank."""
    return read_model(str(files("shabaka.data") / "lexicon.shabaka"), lambda section: section)
