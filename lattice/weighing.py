"""Weighing the analyses of words: by the CRF in their context or, as a baseline, by counts."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from shabaka.lattice.analysis import Reading
from shabaka.lattice.binding import LISTED, listed_tag, listed_token
from shabaka.lattice.encoding import RowEncoder
from shabaka.lattice.evidence import best_reading
from shabaka.lattice.labels import Label, LabelSet
from shabaka.lattice.lattice import Prediction
from shabaka.lattice.lexicon import Lexicon, clitic_key, encode
from shabaka.lattice.settings import LEAST_PROBABILITY, SETTINGS, Settings
from shabaka.lattice.templates import template_table
from shabaka.lattice.weights import RoundedWeights, Weights
from shabaka.lattice.word_types import Analyses, WordType
from shabaka.parser_ext import crf
from shabaka.treebank.batch import Ints, offsets_of
from shabaka.treebank.forms import FixedTags, fold


@dataclass(slots=True)
class Weighed:
    """The choices among the analyses of a batch's words, in order.

    A weigher that tells several readings of the same tokens apart has a choice for each.
    """

    firsts: NDArray[np.intp]  # each word's first choice, and then their number
    analyses: NDArray[np.intp]  # each one's, among those of its word
    posteriors: NDArray[np.float64]
    # The power to which the posteriors must be raised to be calibrated.
    sharpness: float
    tagging: Tagging
    # Where each run of choices starts that the chart cannot tell apart, if there are any such.
    runs: NDArray[np.intp] | None = None

    @property
    def words(self) -> NDArray[np.intp]:
        """Each choice's."""
        return np.arange(len(self.firsts) - 1).repeat(np.diff(self.firsts))

    def surest_analyses(self) -> NDArray[np.float64]:
        """For each word, the share of the posteriors that its likeliest analysis has."""
        is_first = np.diff(self.analyses, prepend=-1) != 0
        is_first[self.firsts[:-1]] = True
        starts = np.flatnonzero(is_first)
        sums, firsts = (
            np.add.reduceat(self.posteriors, starts),
            starts.searchsorted(self.firsts[:-1]),
        )
        return np.asarray(np.maximum.reduceat(sums, firsts) / np.add.reduceat(sums, firsts))

    def merged(self) -> Weighed:
        """With each run as one choice: its likeliest, which gets the probability of all."""
        runs, own = self.runs, self.posteriors
        if runs is None or not len(runs):
            return self
        largest = np.maximum.reduceat(own, runs).repeat(np.diff(runs, append=len(own)))
        likeliest = np.flatnonzero(own == largest)
        best = likeliest[likeliest.searchsorted(runs)]
        return Weighed(
            runs.searchsorted(self.firsts), self.analyses[best], np.add.reduceat(own, runs),
            self.sharpness, self.tagging.take(best),
        )  # fmt: skip


class Tagging(Protocol):
    """What the choices say of their tokens."""

    def take(self, choices: NDArray[np.intp]) -> Tagging: ...

    def reading(self, word: WordType, choice: int) -> Reading | None:
        """The lexicon's, if it is one of those."""

    def kinds(self, word: WordType, choice: int) -> Sequence[int]:
        """For each token, a number that is the same in the choices that may share its arc."""

    def describe(
        self,
        words: Sequence[WordType],
        choices: NDArray[np.intp],
        tokens: NDArray[np.intp],
        shapes: Iterable[FixedTags | None],
    ) -> tuple[list[Prediction], list[Reading | None]]:
        """Of some tokens, given each one's word, choice, place in that, and shape."""


class Weigher(Protocol):
    def weigh(self, analyses: Analyses) -> Weighed: ...


def label_kernel(
    labels: LabelSet, weights: Weights | RoundedWeights, settings: Settings
) -> crf.Crf:
    keys, values, steps, step = weights.arrays()
    return crf.Crf(
        crf.TokenTemplates(template_table()), keys, values, len(labels.parts), *labels.trie(),
        *labels.transitions, settings.labels_kept, settings.label_beam, settings.analysis_beam,
        steps, step,
    )  # fmt: skip


class LabelWeigher:
    """A CRF that gives each token one of a treebank's own labels. Threads may share one."""

    def __init__(self, kernel: crf.Crf, encoder: RowEncoder) -> None:
        self._kernel, self._encoder = kernel, encoder

    def weigh(self, analyses: Analyses) -> Weighed:
        encoder = self._encoder
        for word in analyses.types:
            word.rows = word.rows or encoder.word(word.form, word.analyses, word.weights)
        words = [word.rows for word in analyses.types]
        posteriors, labels = self._kernel.decode(encoder.batch(words, analyses.offsets))
        kinds = np.frombuffer(b"".join([each.kinds for each in words]), np.uint8)
        rows = np.flatnonzero(kinds == crf.FIRST_TOKEN)
        firsts = np.append(rows.searchsorted(np.flatnonzero(kinds == crf.WORD)), len(rows))
        own = np.arange(len(rows)) - np.repeat(firsts[:-1], np.diff(firsts))
        tagging = _Labels(encoder.labels, labels, rows, own)
        return Weighed(firsts, own, posteriors[rows], encoder.settings.sharpness, tagging)


class _Labels(NamedTuple):
    label_set: LabelSet
    labels: Ints
    first_rows: NDArray[np.intp]  # where in `labels` each choice's tokens start
    analyses: NDArray[np.intp]

    def take(self, choices: NDArray[np.intp]) -> _Labels:
        return self._replace(first_rows=self.first_rows[choices], analyses=self.analyses[choices])

    def kinds(self, word: WordType, choice: int) -> Sequence[int]:
        return [0] * len(word.analyses[self.analyses[choice]].forms)

    def reading(self, word: WordType, choice: int) -> None:
        return None

    def describe(
        self,
        words: Sequence[WordType],
        choices: NDArray[np.intp],
        tokens: NDArray[np.intp],
        shapes: Iterable[FixedTags | None],
    ) -> tuple[list[Prediction], list[Reading | None]]:
        known = self.label_set
        labels = known.fitted(self.labels[self.first_rows[choices] + tokens].tolist(), shapes)
        readings = [
            _reading(word, index, token, known.labels[label]) if word.rows.evidence else None
            for word, index, token, label in zip(
                words, self.analyses[choices].tolist(), tokens.tolist(), labels, strict=True
            )
        ]
        predictions = [known.predictions[label] for label in labels]
        for i in [i for i, word in enumerate(words) if word.rows.evidence]:
            _, base, own = words[i].analyses[self.analyses[choices[i]]]
            if own and own[0].source == LISTED:
                host = known.labels[self.labels[self.first_rows[choices[i]] + base]]
                readings[i] = listed_token(best_reading(own, base, host), tokens[i], base)
                if upos := listed_tag(readings[i]):
                    predictions[i] = known.with_upos(labels[i], upos)
        return predictions, readings


@lru_cache(SETTINGS.cached_words)
def _reading(word: WordType, index: int, token: int, label: Label) -> Reading | None:
    _, base, readings = word.analyses[index]
    return best_reading(readings, base, label) if readings and token == base else None


class UnigramWeigher:
    """P(analysis | word) by relative frequency, with one more count shared by the analyses in
    proportion to P(clitics) P(host). The labels are the tagger's."""

    def __init__(self, tagger: Weigher, lexicon: Lexicon, settings: Settings) -> None:
        self._tagger, self._lexicon, self._settings = tagger, lexicon, settings
        self._probabilities = lru_cache(settings.cached_words)(self.probabilities)

    def weigh(self, analyses: Analyses) -> Weighed:
        weighed = self._tagger.weigh(analyses)
        own = [self._probabilities(word) for word in analyses.types]
        # The choices of one analysis share its probability as the tagger has it.
        rows = np.array(offsets_of(map(len, own)))[weighed.words] + weighed.analyses
        shares = weighed.posteriors + LEAST_PROBABILITY
        shares /= np.bincount(rows, shares)[rows]
        return replace(weighed, posteriors=np.array([*chain(*own)])[rows] * shares, sharpness=1.0)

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
