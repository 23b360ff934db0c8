"""Each word's analyses, found once for all its occurrences."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, NamedTuple

from shabaka.lattice.analysis import Analysis, Analyzer, Reading, analyze_all
from shabaka.lattice.binding import Binder
from shabaka.lattice.builtin import LONGEST_STRANDED, BuiltinAnalyzer, split_stranded
from shabaka.lattice.full_analyses import LexiconAnalyzer
from shabaka.lattice.glossary import Glossary
from shabaka.lattice.lexicon import Lexicon
from shabaka.lattice.settings import SETTINGS
from shabaka.treebank.arabic import trim
from shabaka.treebank.batch import Columns, Words
from shabaka.treebank.clitics import tile
from shabaka.treebank.forms import LONE_HA, FixedTags, clean, fixed_tags
from shabaka.treebank.sentence import Role

# For each word of a sentence, an outside analyzer's ranked analyses. A word may have none.
Given = Sequence[Sequence[Analysis]]


class Segment(NamedTuple):
    """A token of an analysis, with its characters in the written word."""

    form: str
    start: int
    end: int
    role: Role
    spelling: str | None  # the treebank's own, where it differs from `form`
    fixed: FixedTags | None


@dataclass(slots=True, eq=False)
class WordType:
    """A written word with its analyses, and what later stages have worked out from them."""

    written: str
    form: str  # clean
    analyses: Sequence[Analysis]
    stranded: WordType | None = None  # what the word is when it leans on the next, if it can
    weights: Sequence[float] = ()  # a file's own for the analyses, as natural logarithms
    rows: Any = None  # as the model's weigher reads the word
    _segments: dict[int, tuple[Segment, ...]] = field(default_factory=dict)

    @property
    def likeliest(self) -> Reading:
        """Out of context, if the analyses have readings."""
        return max([each.readings[0] for each in self.analyses], key=attrgetter("score"))

    def segments(self, index: int, lexicon: Lexicon) -> tuple[Segment, ...]:
        """Those of one analysis. Most analyses are always pruned, and never asked."""
        if index not in self._segments:
            self._segments[index] = _segments(self, self.analyses[index], lexicon)
        return self._segments[index]


@dataclass(slots=True)
class Analyses(Columns):
    """A row for each word."""

    types: list[WordType]


class WordTypes:
    """An analyzer with its cache, and the glossary that overrules it. Threads may share one."""

    def __init__(
        self,
        analyzer: Analyzer,
        builtin: BuiltinAnalyzer | LexiconAnalyzer,
        cached_words: int | None = None,
        glossary: Glossary | None = None,
    ) -> None:
        self._binder = glossary and Binder(glossary, builtin)
        is_full = isinstance(builtin, LexiconAnalyzer)
        usual = SETTINGS.cached_full_words if is_full else SETTINGS.cached_words
        self._analyzer, self._builtin, self._size = analyzer, builtin, cached_words or usual
        # Those met lately, and those met before. When the first fills up, the second goes.
        self._generations: tuple[dict[str, WordType], dict[str, WordType]] = {}, {}

    def of(self, words: Sequence[str]) -> list[WordType]:
        """Out of context. The words are as they were written."""
        if len(self._generations[0]) > self._size:
            self._generations = {}, self._generations[0]
        recent, older = self._generations
        missing = {word for word in words if word not in recent}
        recent.update({word: older[word] for word in missing if word in older})
        if new := [word for word in missing if word not in older]:
            recent.update(zip(new, map(self._type, new, self._analyses(new)), strict=True))
        return list(map(recent.__getitem__, words))

    def analyze(self, words: Words, given: Sequence[Given | None] = ()) -> Analyses:
        """`given` has each sentence's own analyses, which take the place of the analyzer's."""
        types = self.of(words.forms)
        ends = set(words.offsets)
        for i, each in enumerate(types):
            if each.stranded and _leans(words, i, is_last=i + 1 in ends):
                types[i] = each.stranded
        for first, sentence in zip(words.offsets, given, strict=False):
            for i, own in enumerate(sentence or (), first):
                if own:
                    word = types[i] = self.given(types[i].written, own)
                    word.analyses = self._allowed(word.written, word.analyses)
        return Analyses(words.offsets, types)

    def given(self, written: str, analyses: Sequence[Analysis]) -> WordType:
        return WordType(written, clean(written), self._builtin.complete(written, analyses))

    def _analyses(self, words: Sequence[str]) -> list[Sequence[Analysis]]:
        if self._analyzer is self._builtin:
            return self._builtin.analyze_all(words)
        return [
            self._builtin.complete(word, own)
            if own and clean(word) != LONE_HA[0]
            else self._builtin.analyze_all([word])[0]
            for word, own in zip(words, analyze_all(self._analyzer, words), strict=True)
        ]

    def _allowed(self, written: str, analyses: Sequence[Analysis]) -> Sequence[Analysis]:
        return self._binder.bind(written, analyses) if self._binder else analyses

    def _type(self, written: str, analyses: Sequence[Analysis]) -> WordType:
        form, analyses = clean(written), self._allowed(written, analyses)
        leaning = split_stranded(form) if len(form) <= LONGEST_STRANDED else None
        return WordType(written, form, analyses, leaning and self.given(written, [leaning]))


def _segments(word: WordType, analysis: Analysis, lexicon: Lexicon) -> tuple[Segment, ...]:
    written, forms = word.written, analysis.forms
    if len(forms) == 1:
        # A treebank keeps an unsplit word as it was typed, unless it restores its letters.
        own = written if written != forms[0] == word.form else None
        return (Segment(forms[0], 0, len(written), Role.BASE, own, fixed_tags(forms[0])),)
    segments = []
    for i, (form, (start, end)) in enumerate(zip(forms, tile(written, forms), strict=True)):
        usual = lexicon.written.values(form)
        own = usual[0] if usual and usual[0] != form else None
        segments.append(Segment(form, start, end, analysis.role(i), own, fixed_tags(form)))
    return tuple(segments)


def _leans(words: Words, index: int, is_last: bool) -> bool:
    """Whether a word is joined to what follows it, as a proclitic would be."""
    if trim(words.forms[index]).endswith("ـ"):
        return True
    if words.spaces[index] or is_last:
        return False
    following = clean(words.forms[index + 1])
    return following[:1].isalnum() or (following in '"«“(' and not words.spaces[index + 1])
