"""The trained model of the stages before the grammar."""

from __future__ import annotations

import copy

from shabaka.lattice.analysis import Analyzer
from shabaka.lattice.builtin import BuiltinAnalyzer
from shabaka.lattice.encoding import RowEncoder
from shabaka.lattice.lattice import Lattice, Lattices
from shabaka.lattice.lexicon import Lexicon
from shabaka.lattice.pruning import prune
from shabaka.lattice.settings import SETTINGS, LatticeOptions, Settings
from shabaka.lattice.splitting import Habits, Mode, split_line
from shabaka.lattice.tagging import Tagger
from shabaka.lattice.usage import Usage
from shabaka.lattice.weighing import LabelWeigher, UnigramWeigher, Weigher
from shabaka.lattice.weights import RoundedWeights
from shabaka.lattice.word_types import Given, WordTypes
from shabaka.storage.section import Section, require
from shabaka.treebank.batch import Words
from shabaka.treebank.sentence import Sentence

# Weights mean nothing without the features that they were trained on.
_VERSION = 3


class Segmenter:
    """Splits text, analyzes its words and weights their analyses. Threads may share one."""

    def __init__(
        self,
        lexicon: Lexicon,
        usage: Usage,
        weights: RoundedWeights,
        habits: Habits,
        settings: Settings = SETTINGS,
    ) -> None:
        self.lexicon, self.builtin = lexicon, BuiltinAnalyzer(lexicon)
        self.options = LatticeOptions()
        self._usage, self._weights, self._settings = usage, weights, settings
        self.habits = habits
        self.word_types = WordTypes(self.builtin, self.builtin, settings.cached_words)
        encoder = RowEncoder(lexicon, usage, weights.labels, settings)
        self._crf = LabelWeigher(weights.kernel(settings), encoder)
        self._unigram = UnigramWeigher(self._crf, lexicon, settings)
        self.tagger = Tagger(self._crf, settings.cached_words)

    @property
    def weigher(self) -> Weigher:
        return self._unigram if self.options.weights == "unigram" else self._crf

    def to_section(self) -> Section:
        meta = {"version": _VERSION, **self.habits._asdict()}
        parts = {
            "lexicon": self.lexicon.to_section(),
            "usage": self._usage.to_section(),
            "weights": self._weights.to_section(),
        }
        return Section(meta, parts=parts)

    @classmethod
    def from_section(cls, section: Section, settings: Settings = SETTINGS) -> Segmenter:
        require(section.meta.get("version") == _VERSION, "the segmenter is of another version")
        return cls(
            Lexicon.from_section(section.parts["lexicon"]),
            Usage.from_section(section.parts["usage"]),
            RoundedWeights.from_section(section.parts["weights"]),
            Habits(*(bool(section.meta[name]) for name in Habits._fields)),
            settings,
        )

    def using(self, analyzer: Analyzer | None, options: LatticeOptions | None = None) -> Segmenter:
        """This model with another analyzer, or None for the built-in one, and other options."""
        other = copy.copy(self)
        other.options, size = options or self.options, self._settings.cached_words
        other.word_types = WordTypes(analyzer or self.builtin, self.builtin, size)
        return other

    def split(self, line: str, offset: int, mode: Mode) -> list[Sentence]:
        return [each.unanalyzed() for each in split_line(line, offset, mode, self.habits)]

    def lattice(self, sentence: Sentence, analyses: Given | None = None) -> Lattice:
        """The likely analyses of the sentence's words, whatever tokens they have now.

        `analyses` has each word's own, or none for a word that is left to the analyzer.
        """
        found = self.word_types.analyze(Words.of([sentence.words]), [analyses])
        return prune(found, self.weigher.weigh(found), self.options, self.lexicon).lattice(0)

    def tag(self, lattice: Lattice) -> Lattice:
        """The same arcs and weights, each with its predicted tag, features and hint."""
        return lattice.with_predictions(self.tagger.tag(Lattices.of([lattice])))
