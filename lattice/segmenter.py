"""The trained model of the stages before the grammar."""

from __future__ import annotations

import copy

from shabaka.lattice.analysis import Analyzer
from shabaka.lattice.builtin import BuiltinAnalyzer
from shabaka.lattice.encoding import RowEncoder
from shabaka.lattice.full_analyses import LexiconAnalyzer
from shabaka.lattice.glossary import Glossary
from shabaka.lattice.labels import LabelSet
from shabaka.lattice.lattice import Lattice, Lattices
from shabaka.lattice.lexicon import Lexicon
from shabaka.lattice.pruning import prune
from shabaka.lattice.reading_weigher import ReadingWeigher, reading_kernel
from shabaka.lattice.settings import READING_SETTINGS, SETTINGS, LatticeOptions
from shabaka.lattice.splitting import Habits, Mode, split_line
from shabaka.lattice.tagging import Tagger
from shabaka.lattice.usage import Usage
from shabaka.lattice.weighing import LabelWeigher, UnigramWeigher, Weigher, label_kernel
from shabaka.lattice.weights import RoundedWeights
from shabaka.lattice.word_types import Given, WordTypes
from shabaka.morphology import lexicon as morphology
from shabaka.parser_ext import crf
from shabaka.storage.section import Section, numbered, require
from shabaka.treebank.batch import Words
from shabaka.treebank.sentence import Sentence

# Weights mean nothing without the features that they were trained on.
# Those of a treebank's labels, and those of a lexicon's readings.
_LABELS_VERSION, _READINGS_VERSION = 3, 4
_LARGEST_TABLE = 1 << 26


class Segmenter:
    """Splits text, analyzes its words and weights their analyses. Threads may share one.

    `tags` is where its tags come from. With a morphological lexicon it weighs that one's readings.
    With a set of labels it finds splits by rule, and tags their tokens as its treebank does.
    """

    def __init__(
        self,
        lexicon: Lexicon,
        usage: Usage,
        tags: LabelSet | morphology.Lexicon,
        weights: RoundedWeights,
        habits: Habits,
    ) -> None:
        self.lexicon, self.options = lexicon, LatticeOptions()
        self.usage, self.tags, self.weights, self.habits = usage, tags, weights, habits
        self.builtin: BuiltinAnalyzer | LexiconAnalyzer
        self.crf: Weigher
        if isinstance(tags, LabelSet):
            self.builtin, encoder = (
                BuiltinAnalyzer(lexicon),
                RowEncoder(lexicon, usage, tags, SETTINGS),
            )
            self.crf = LabelWeigher(label_kernel(tags, weights, SETTINGS), encoder)
        else:
            self.builtin = LexiconAnalyzer(tags)
            self.crf = ReadingWeigher(
                reading_kernel(weights, READING_SETTINGS), usage, READING_SETTINGS
            )
        self.word_types = WordTypes(self.builtin, self.builtin)
        self.unigram = UnigramWeigher(self.crf, lexicon, SETTINGS)
        self.tagger = Tagger(self.crf, self.builtin)

    @property
    def gives_full_analyses(self) -> bool:
        return isinstance(self.builtin, LexiconAnalyzer)

    @property
    def weigher(self) -> Weigher:
        return self.unigram if self.options.weights == "unigram" else self.crf

    def to_section(self) -> Section:
        parts = {"lexicon": self.lexicon.to_section(), "usage": self.usage.to_section()}
        if isinstance(self.tags, LabelSet):
            version = _LABELS_VERSION
            parts["weights"] = self.weights.to_section(labels=self.tags.to_section())
        else:
            version, parts["weights"] = _READINGS_VERSION, self.weights.to_section()
            parts["weights"].meta["table"] = len(self.weights.steps) - self.weights.row_weights
            parts["morphology"] = Section(parts=numbered(self.tags.parts))
        return Section({"version": version, **self.habits._asdict()}, parts=parts)

    @classmethod
    def from_section(cls, section: Section) -> Segmenter:
        version, parts = section.meta.get("version"), section.parts
        require(
            version in (_LABELS_VERSION, _READINGS_VERSION), "the segmenter is of another version"
        )
        tags: LabelSet | morphology.Lexicon
        if version == _LABELS_VERSION:
            tags = LabelSet.from_section(parts["weights"].parts["labels"])
            sizes = tags.sizes
        else:
            tags = morphology.Lexicon(parts["morphology"].parts.values())
            sizes = crf.TAG_BITS, parts["weights"].value("table", int)
            require(0 < sizes[1] <= _LARGEST_TABLE, "the arc weights are damaged")
        return cls(
            Lexicon.from_section(parts["lexicon"]),
            Usage.from_section(parts["usage"]),
            tags,
            RoundedWeights.from_section(parts["weights"], *sizes),
            Habits(*(bool(section.meta[name]) for name in Habits._fields)),
        )

    def using(
        self,
        analyzer: Analyzer | None,
        options: LatticeOptions | None = None,
        glossary: Glossary | None = None,
    ) -> Segmenter:
        """This model with another analyzer, or None for the built-in one, and other options."""
        other = copy.copy(self)
        other.options = options or self.options
        other.word_types = WordTypes(analyzer or self.builtin, self.builtin, glossary=glossary)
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
        return self.tagger.tag(Lattices.of([lattice])).lattice(0)
