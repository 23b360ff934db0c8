"""Weighing the analyses of words: by the CRF in their context or, as a baseline, by counts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from shabaka.lattice.encoding import RowEncoder, Rows
from shabaka.lattice.labels import LabelSet
from shabaka.lattice.lexicon import Lexicon, clitic_key, encode
from shabaka.lattice.settings import Settings
from shabaka.lattice.word_types import Analyses, WordType
from shabaka.parser_ext import crf
from shabaka.treebank.batch import Ints
from shabaka.treebank.forms import fold


@dataclass(slots=True)
class Weighed:
    """The analyses of a batch's words in order, and the labels of their tokens."""

    firsts: NDArray[np.intp]  # each word's first analysis, and then their number
    posteriors: NDArray[np.float64]
    first_rows: NDArray[np.intp]  # where in `labels` each analysis's tokens start
    labels: Ints
    label_set: LabelSet
    # The power to which the posteriors must be raised to be calibrated.
    sharpness: float


class Weigher(Protocol):
    def weigh(self, analyses: Analyses) -> Weighed: ...


class CrfWeigher:
    """Threads may share one."""

    def __init__(self, kernel: crf.Crf, encoder: RowEncoder) -> None:
        self._kernel, self.encoder = kernel, encoder
        self._rows = lru_cache(encoder.settings.cached_words)(self._encode)

    def weigh(self, analyses: Analyses) -> Weighed:
        return self.decode(list(map(self._rows, analyses.types)), analyses.offsets)

    def decode(self, words: Sequence[Rows], offsets: Sequence[int]) -> Weighed:
        """`offsets` part the words into sentences."""
        sentences = (self.encoder.sentence(words[a:b]) for a, b in pairwise(offsets) if a < b)
        decoded = [(np.zeros(0), np.zeros(0, np.int32)), *map(self._kernel.decode, sentences)]
        posteriors, labels = map(np.concatenate, zip(*decoded, strict=True))
        kinds = np.frombuffer(b"".join([each.kinds for each in words]), np.uint8)
        rows = np.flatnonzero(kinds == crf.FIRST_TOKEN)
        firsts = np.append(rows.searchsorted(np.flatnonzero(kinds == crf.WORD)), len(rows))
        label_set, sharpness = self.encoder.labels, self.encoder.settings.sharpness
        return Weighed(firsts, posteriors[rows], rows, labels, label_set, sharpness)

    def _encode(self, word: WordType) -> Rows:
        return self.encoder.word(word.form, word.analyses)


class UnigramWeigher:
    """P(analysis | word) by relative frequency, with one more count shared by the analyses in
    proportion to P(clitics) P(host). The labels are the tagger's."""

    def __init__(self, tagger: Weigher, lexicon: Lexicon, settings: Settings) -> None:
        self._tagger, self._lexicon, self._settings = tagger, lexicon, settings
        self._probabilities = lru_cache(settings.cached_words)(self.probabilities)

    def weigh(self, analyses: Analyses) -> Weighed:
        posteriors = np.array([p for word in analyses.types for p in self._probabilities(word)])
        return replace(self._tagger.weigh(analyses), posteriors=posteriors, sharpness=1.0)

    def probabilities(self, word: WordType) -> list[float]:
        lexicon, guesses = self._lexicon, []
        for analysis in word.analyses:
            form = analysis.forms[analysis.base]
            unseen = self._settings.unseen_letter ** min(len(form), 50)
            clitics = lexicon.clitics[clitic_key(analysis)].get("+", 0) + 1
            spellings = lexicon.spellings[fold(form)]
            count = spellings.get(form, 0) + spellings.get(form + "+", 0)
            guesses.append(clitics * (count + unseen))
        seen, total = lexicon.analyses[fold(word.form)], sum(guesses)
        counts = [
            seen.get(encode(analysis), 0) + guess / total
            for analysis, guess in zip(word.analyses, guesses, strict=True)
        ]
        return [count / sum(counts) for count in counts]
