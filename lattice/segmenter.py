"""From raw text to sentences, and from a sentence to its weighted lattice."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from shabaka.lattice.analysis import Analysis, Analyzer
from shabaka.lattice.building import Path, Piece, word_arcs
from shabaka.lattice.builtin import BuiltinAnalyzer
from shabaka.lattice.features import (
    EDGE,
    Cue,
    Neighbour,
    context_features,
    neighbour,
    word_features,
)
from shabaka.lattice.lattice import Arc, Lattice
from shabaka.lattice.lexicon import Lexicon
from shabaka.lattice.loglinear import LogLinear, log_normalize
from shabaka.lattice.normalization import clean
from shabaka.lattice.rules import split_stranded
from shabaka.lattice.sentences import Mode, run_on_share, split_line
from shabaka.lattice.settings import SETTINGS, LatticeOptions, Settings
from shabaka.lattice.weights import train_weights
from shabaka.storage.section import Section, require
from shabaka.treebank.arabic import normalize_alif
from shabaka.treebank.clitics import tile
from shabaka.treebank.sentence import Sentence, Word

# Weights mean nothing without the features that they were trained on.
_VERSION = 1


class _Candidate(NamedTuple):
    path: Path
    score: float
    cue: Cue
    # What the grammar sees, which is the same for analyses that differ only in their alifs.
    key: str


class _WordType(NamedTuple):
    neighbour: Neighbour
    candidates: tuple[_Candidate, ...]


class Segmenter:
    """Splits text, analyzes its words and weights their analyses. Threads may share one."""

    def __init__(
        self,
        lexicon: Lexicon,
        weights: LogLinear,
        whole_paragraphs: bool,
        settings: Settings = SETTINGS,
    ) -> None:
        self._lexicon = lexicon
        self._weights = weights
        self._whole_paragraphs = whole_paragraphs
        self._settings = settings
        self.lexicon, self.builtin = lexicon, BuiltinAnalyzer(lexicon)
        self._analyzer: Analyzer = self.builtin
        self.options = LatticeOptions(threshold=settings.threshold)
        self._word_type = lru_cache(settings.cache_size)(self._analyze)

    @classmethod
    def train(
        cls,
        sentences: Iterable[Sentence],
        analyses: Sequence[Sequence[Sequence[Analysis]] | None] | None = None,
        settings: Settings = SETTINGS,
    ) -> Segmenter:
        """`analyses` has, for each sentence, what `lattice` takes."""
        sentences = list(sentences)
        lexicon, weights = train_weights(sentences, BuiltinAnalyzer, settings)
        return cls(lexicon, weights, run_on_share(sentences) > settings.run_on_share, settings)

    def to_section(self) -> Section:
        meta = {"version": _VERSION, "whole_paragraphs": self._whole_paragraphs}
        parts = {"lexicon": self._lexicon.to_section(), "weights": self._weights.to_section()}
        return Section(meta, parts=parts)

    @classmethod
    def from_section(cls, section: Section, settings: Settings = SETTINGS) -> Segmenter:
        require(section.meta.get("version") == _VERSION, "the segmenter is of another version")
        return cls(
            Lexicon.from_section(section.parts["lexicon"]),
            LogLinear.from_section(section.parts["weights"]),
            bool(section.meta["whole_paragraphs"]),
            settings,
        )

    def using(self, analyzer: Analyzer | None, options: LatticeOptions | None = None) -> Segmenter:
        """This model with another analyzer, or None for the built-in one, and other options."""
        other = Segmenter(self.lexicon, self._weights, self._whole_paragraphs, self._settings)
        other._analyzer, other.options = analyzer or self.builtin, options or self.options
        return other

    def tag(self, lattice: Lattice) -> Lattice:
        """The same arcs and weights, with their predicted tags and features."""
        return lattice

    def split(self, line: str, offset: int, mode: Mode) -> list[Sentence]:
        return split_line(line, offset, mode, self._whole_paragraphs)

    def lattice(
        self, sentence: Sentence, analyses: Sequence[Sequence[Analysis]] | None = None
    ) -> Lattice:
        """The likely analyses of the sentence's words, whatever tokens they have now."""
        words = sentence.words
        types = [self._word_type(word.form, _leans(words, i)) for i, word in enumerate(words)]
        for i, given in enumerate(analyses or ()):
            if given:
                types[i] = self._describe(words[i].form, given)
        around = [EDGE, *(word_type.neighbour for word_type in types), EDGE]
        arcs: list[Arc] = []
        node = 0
        for word, (_, candidates) in enumerate(types):
            if len(candidates) == 1:
                paths = [(candidates[0].path, 1.0)]
            else:
                paths = self._weigh(candidates, around[word], around[word + 2])
            if len(paths) == 1:
                for form, start, end, role in paths[0][0]:
                    arcs.append(Arc(node, node + 1, form, 0.0, word, start, end, role))
                    node += 1
            else:
                arcs += (
                    arc._replace(source=node + arc.source, target=node + arc.target, word=word)
                    for arc in word_arcs(paths)
                )
                node = arcs[-1].target
        return Lattice(arcs)

    def _analyze(self, written: str, leans: bool) -> _WordType:
        word = clean(written)
        stranded = split_stranded(word) if leans else None
        analyses = [stranded] if stranded else self._analyzer.analyze(word)
        return self._describe(written, analyses)

    def _describe(self, written: str, analyses: Sequence[Analysis]) -> _WordType:
        word = clean(written)
        if len(analyses) == 1:
            scored = [(0.0, Cue("", "", ""))]
        else:
            described = word_features(word, analyses, self._lexicon)
            scored = [(self._weights.score(features), cue) for features, cue in described]
        floor = max(scored)[0] - self._settings.beam
        candidates = tuple(
            _Candidate(_path(written, each), score, cue, normalize_alif(" ".join(each.forms)))
            for each, (score, cue) in zip(analyses, scored, strict=True)
            if score >= floor
        )
        return _WordType(neighbour(word, self._lexicon), candidates)

    def _weigh(
        self, candidates: Sequence[_Candidate], previous: Neighbour, following: Neighbour
    ) -> list[tuple[Path, float]]:
        """The paths that are likely enough, each in its best spelling, with their posteriors."""
        scores = [
            each.score + self._weights.score(context_features(each.cue, previous, following))
            for each in candidates
        ]
        merged: dict[str, tuple[Path, float]] = {}
        for score, each in sorted(
            zip(log_normalize(scores), candidates, strict=True), reverse=True
        ):
            path, probability = merged.get(each.key, (each.path, 0.0))
            merged[each.key] = path, probability + math.exp(score)
        floor = min(self.options.threshold or 0.0, max(p for _, p in merged.values()))
        return [(path, p) for path, p in merged.values() if p >= floor and p > 0][: self.options.top_k]


def _leans(words: Sequence[Word], index: int) -> bool:
    """Whether a word is joined to what follows it, as a proclitic would be."""
    if words[index].form.endswith("ـ"):
        return True
    if words[index].space_after or index + 1 == len(words):
        return False
    following = words[index + 1]
    return following.form[:1].isalnum() or (following.form in '"«“(' and not following.space_after)


def _path(written: str, analysis: Analysis) -> Path:
    forms = analysis.forms
    spans = tile(written, forms) if len(forms) > 1 else [(0, len(written))]
    return tuple(Piece(forms[i], *span, analysis.role(i)) for i, span in enumerate(spans))
