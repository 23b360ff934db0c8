"""From raw text to sentences, and from a sentence to its weighted lattice."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from operator import attrgetter, itemgetter
from typing import NamedTuple

from shabaka.lattice.analysis import Analysis, Analyzer, Reading
from shabaka.lattice.building import Piece, word_arcs
from shabaka.lattice.builtin import BuiltinAnalyzer
from shabaka.lattice.encoding import Encoder, Rows
from shabaka.lattice.evidence import best_reading
from shabaka.lattice.lattice import Arc, Lattice
from shabaka.lattice.lexicon import Lexicon
from shabaka.lattice.normalization import clean
from shabaka.lattice.rules import LONGEST_STRANDED, split_stranded
from shabaka.lattice.sentences import Mode, split_line
from shabaka.lattice.settings import SETTINGS, LatticeOptions, Settings
from shabaka.lattice.tagging import (
    fitted_label,
    predicted,
    token_analysis,
    with_clitics_joined,
    with_plain_forms,
    word_routes,
)
from shabaka.lattice.times import with_times_parted
from shabaka.lattice.unigram import unigram_probabilities
from shabaka.lattice.usage import Usage
from shabaka.lattice.weights import RoundedWeights
from shabaka.storage.section import Section, require
from shabaka.treebank.arabic import normalize_alif, trim
from shabaka.treebank.clitics import join_tokens, tile
from shabaka.treebank.forms import fixed_tags
from shabaka.treebank.sentence import Role, Sentence, Word

# Weights mean nothing without the features that they were trained on.
_VERSION = 3
# An unpruned lattice keeps even an analysis whose posterior is too small for a float.
_LEAST_PROBABILITY = 1e-30
# `Arc._make` without its Python frame, which the loop over tokens would feel.
_new_tuple = tuple.__new__
_mass = itemgetter(1)
_piece = attrgetter("form", "start", "end", "role")


# The fields of an arc that its analysis fixes: form, start, end, role and spelling; and
# whether its shape fixes its tag.
_Token = tuple[str, int, int, Role, str | None, bool]


class Habits(NamedTuple):
    """How the training treebank splits text, where that is not as a reader would."""

    whole_paragraphs: bool
    parts_times: bool


class _WordType(NamedTuple):
    written: str
    analyses: Sequence[Analysis]
    rows: Rows
    starts: list[int]  # the row of each analysis's first token
    unigram: Sequence[float]  # empty unless these are the weights
    stranded: _WordType | None  # what the word is when it leans on the next, if it can
    # By analysis, filled as they are needed, since most are always pruned.
    tokens: list[tuple[_Token, ...] | None]
    matches: dict[tuple[int, int], Reading]  # by analysis and label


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
        self._analyzer: Analyzer = self.builtin
        self._usage, self._weights, self._settings = usage, weights, settings
        self._habits = habits
        self._encoder = Encoder(lexicon, usage, weights.labels, settings)
        self._crf = weights.kernel(settings)
        labels = zip(weights.labels.labels, weights.labels.hints, strict=True)
        self._predictions = [(each.upos, each.xpos, each.feats, hint) for each, hint in labels]
        self._word_type = lru_cache(settings.cached_words)(self._analyze)
        self._given: Callable[..., Rows] = lru_cache(settings.cached_words)(self._encode_given)

    @classmethod
    def train(
        cls,
        sentences: Iterable[Sentence],
        analyses: Sequence[Sequence[Sequence[Analysis]] | None] | None = None,
    ) -> Segmenter:
        """`analyses` has, for each sentence, what `lattice` takes. See `train_segmenter`."""
        from shabaka.lattice.training import train_segmenter  # It imports this module.

        return train_segmenter(sentences, analyses)[0]

    def to_section(self) -> Section:
        meta = {"version": _VERSION, **self._habits._asdict()}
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
        other._analyzer, other.options = analyzer or self.builtin, options or self.options
        other._word_type = lru_cache(self._settings.cached_words)(other._analyze)
        return other

    def split(self, line: str, offset: int, mode: Mode) -> list[Sentence]:
        sentences = split_line(line, offset, mode, self._habits.whole_paragraphs)
        if mode == "treebank" and self._habits.parts_times:
            for sentence in sentences:
                sentence.words = with_times_parted(sentence.words)
        return sentences

    def lattice(
        self, sentence: Sentence, analyses: Sequence[Sequence[Analysis]] | None = None
    ) -> Lattice:
        """The likely analyses of the sentence's words, whatever tokens they have now.

        `analyses` has each word's own, or none for a word that is left to the analyzer.
        """
        words = sentence.words
        if not words:
            return Lattice([])
        types = []
        for i, word in enumerate(words):
            if analyses and analyses[i]:
                types.append(self._describe(word.form, clean(word.form), analyses[i]))
            else:
                each = self._word_type(word.form)
                types.append(each.stranded if each.stranded and _leans(words, i) else each)
        decoded = self._crf.decode(self._encoder.sentence([each.rows for each in types]))
        posteriors, labels = decoded[0].tolist(), decoded[1].tolist()
        arcs: list[Arc] = []
        node = row = 0
        # Most words have one analysis that leaves the others below the threshold.
        sure = math.inf
        if self.options.threshold and self.options.weights != "unigram":
            sure = 1 - min(self.options.threshold, 0.5) ** (1 / self._settings.sharpness)
        for number, each in enumerate(types):
            index = 0
            for start in each.starts:
                if posteriors[row + start] > sure:
                    node = self._chain(each, index, labels, row, node, number, arcs)
                    break
                index += 1  # noqa: SIM113
            else:
                kept = self._prune(each, [posteriors[row + start] for start in each.starts])
                node = self._branches(each, kept, labels, row, node, number, arcs)
            row += len(each.rows.kinds)
        return Lattice(arcs)

    def tag(self, lattice: Lattice) -> Lattice:
        """The same arcs and weights, each with its predicted tag, features and hint."""
        arcs = with_plain_forms(with_clitics_joined(lattice.arcs))
        words = list(word_routes(arcs))
        if not words:
            return Lattice([])
        rows = []
        for routes in words:
            analyses = tuple([token_analysis([arcs[i] for i in route.arcs]) for route in routes])
            rows.append(self._given(analyses, tuple([route.weight for route in routes])))
        posteriors, labels = self._crf.decode(self._encoder.sentence(rows))
        best: dict[int, int] = {}
        row = 0
        for routes in words:
            row += 1
            for i in (i for route in routes for i in route.arcs):
                if i not in best or posteriors[row] > posteriors[best[i]]:
                    best[i] = row
                row += 1
        found = ((arc, labels[best[i]]) for i, arc in enumerate(lattice.arcs))
        return Lattice([predicted(arc, self._weights.labels, label) for arc, label in found])

    def _encode_given(self, analyses: Sequence[Analysis], weights: Sequence[float]) -> Rows:
        bounded = [max(weight, math.log(_LEAST_PROBABILITY)) for weight in weights]
        return self._encoder.word(join_tokens(analyses[0].forms), analyses, bounded)

    def _analyze(self, written: str) -> _WordType:
        word = clean(written)
        leaning = split_stranded(word) if len(word) <= LONGEST_STRANDED else None
        stranded = leaning and self._describe(written, word, [leaning])
        analyses = self._analyzer.analyze(word) or self.builtin.analyze(word)
        return self._describe(written, word, analyses, stranded)

    def _describe(
        self,
        written: str,
        word: str,
        analyses: Sequence[Analysis],
        stranded: _WordType | None = None,
    ) -> _WordType:
        starts = [1]
        for each in analyses[:-1]:
            starts.append(starts[-1] + len(each.forms))
        unigram: Sequence[float] = ()
        if self.options.weights == "unigram":
            unigram = unigram_probabilities(word, analyses, self.lexicon, self._settings)
        rows = self._encoder.word(word, analyses)
        return _WordType(
            written, analyses, rows, starts, unigram, stranded, [None] * len(starts), {}
        )

    def _prune(self, word: _WordType, posteriors: Sequence[float]) -> list[tuple[int, float]]:
        """The analyses that are kept, likeliest first, with their relative probabilities.

        The grammar cannot tell alifs apart, so the likeliest spelling stands for the others.
        """
        posteriors, threshold = word.unigram or posteriors, self.options.threshold or 0.0
        merged: dict[str, tuple[int, float]] = {}
        for i in sorted(range(len(posteriors)), key=posteriors.__getitem__, reverse=True):
            key = normalize_alif(" ".join(word.analyses[i].forms))
            first, mass = merged.get(key, (i, _LEAST_PROBABILITY))
            merged[key] = first, mass + posteriors[i]
        power = 1.0 if word.unigram else self._settings.sharpness
        ranked = sorted([(i, mass**power) for i, mass in merged.values()], key=_mass, reverse=True)
        floor = threshold * sum([mass for _, mass in ranked])
        return ranked[:1] + [pair for pair in ranked[1 : self.options.top_k] if pair[1] >= floor]

    def _chain(
        self,
        word: _WordType,
        index: int,
        labels: list[int],
        row: int,
        node: int,
        number: int,
        arcs: list[Arc],
    ) -> int:
        """Add the arcs of one analysis from this node on, and give the node after them."""
        written, analyses, _, starts, _, _, known, _ = word
        if (tokens := known[index]) is None:
            tokens = known[index] = self._tokens(written, analyses[index])
        row += starts[index]
        has_readings = analyses[index].readings
        for form, start, end, role, spelling, is_fixed in tokens:
            label, reading = labels[row], None
            if is_fixed:
                label = fitted_label(form, self._weights.labels, label)
            if has_readings and role is Role.BASE:
                reading = self._reading(word, index, label)
            upos, xpos, feats, hint = self._predictions[label]
            fields = (
                node, node + 1, form, 0.0, number, start, end, role, None,
                upos, xpos, feats, hint, spelling, reading,
            )  # fmt: skip
            arcs.append(_new_tuple(Arc, fields))
            row, node = row + 1, node + 1
        return node

    def _reading(self, word: _WordType, index: int, label: int) -> Reading:
        if (index, label) not in word.matches:
            _, base, readings = word.analyses[index]
            found = best_reading(readings, base, self._weights.labels.labels[label])
            word.matches[index, label] = found
        return word.matches[index, label]

    def _branches(
        self,
        word: _WordType,
        kept: list[tuple[int, float]],
        labels: list[int],
        row: int,
        node: int,
        number: int,
        arcs: list[Arc],
    ) -> int:
        """Like `_chain`, for several analyses. A token that they share is as in the likeliest."""
        if len(kept) == 1:
            return self._chain(word, kept[0][0], labels, row, node, number, arcs)
        tokens: dict[Piece, Arc] = {}
        paths = []
        for index, probability in reversed(kept):
            chain: list[Arc] = []
            self._chain(word, index, labels, row, node, number, chain)
            path = tuple(map(_piece, chain))
            tokens.update(zip(path, chain, strict=True))
            paths.append((path, probability))
        scale = float(self.options.weights != "unweighted")
        for source, target, piece, weight in word_arcs(paths):
            fields = (node + source, node + target, piece[0], weight * scale, *tokens[piece][4:])
            arcs.append(_new_tuple(Arc, fields))
        return arcs[-1].target

    def _tokens(self, written: str, analysis: Analysis) -> tuple[_Token, ...]:
        forms = analysis.forms
        if len(forms) == 1:
            # A treebank keeps an unsplit word as it was typed, unless it restores its letters.
            form = forms[0]
            own = written if written != form and clean(written) == form else None
            return ((form, 0, len(written), Role.BASE, own, fixed_tags(form) is not None),)
        tokens = []
        for i, (form, (start, end)) in enumerate(zip(forms, tile(written, forms), strict=True)):
            usual = self.lexicon.written.values(form)
            own = usual[0] if usual and usual[0] != form else None
            tokens.append((form, start, end, analysis.role(i), own, fixed_tags(form) is not None))
        return tuple(tokens)


def _leans(words: Sequence[Word], index: int) -> bool:
    """Whether a word is joined to what follows it, as a proclitic would be."""
    if trim(words[index].form).endswith("ـ"):
        return True
    if words[index].space_after or index + 1 == len(words):
        return False
    following = clean(words[index + 1].form)
    return following[:1].isalnum() or (following in '"«“(' and not words[index + 1].space_after)
