"""The readings that the CRF leaves possible, which are what the encoder reads of a word."""

from __future__ import annotations

from itertools import chain, repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shabaka.lattice.lexicon import Lexicon
from shabaka.lattice.settings import LEAST_PROBABILITY
from shabaka.lattice.weighing import Weighed
from shabaka.lattice.word_types import Analyses, WordType
from shabaka.neural.inputs import Seen
from shabaka.treebank.batch import transposed

Indices = NDArray[np.intp]


class Candidates(NamedTuple):
    """Each word has at least one."""

    choices: Indices  # among the weigher's
    words: Indices
    priors: NDArray[np.float64]  # the logarithms of their calibrated posteriors
    tokens: Seen
    owners: Indices  # each token's candidate

    @classmethod
    def of(cls, analyses: Analyses, weighed: Weighed, lexicon: Lexicon, least: float) -> Candidates:
        """The choices that have this share of the probability of their word's likeliest."""
        posteriors, words = weighed.posteriors, weighed.words
        largest = np.maximum.reduceat(posteriors, weighed.firsts[:-1])
        choices = np.flatnonzero(posteriors >= least * largest[words])
        words = words[choices]
        priors = weighed.sharpness * np.log(posteriors[choices] + LEAST_PROBABILITY)
        types = list(map(analyses.types.__getitem__, words.tolist()))
        indices = weighed.analyses[choices].tolist()
        segments = list(map(WordType.segments, types, indices, repeat(lexicon)))
        sizes = np.fromiter(map(len, segments), np.intp, len(segments))
        owners = np.arange(len(sizes)).repeat(sizes)
        places = np.arange(len(owners)) - (sizes.cumsum() - sizes)[owners]
        forms, _, _, roles, _, fixed = transposed([*chain(*segments)], 6)
        predictions, readings = weighed.tagging.describe(
            list(map(types.__getitem__, owners.tolist())), choices[owners], places, fixed
        )
        tokens = Seen(forms, roles, predictions, [each and each.lemma for each in readings])
        return cls(choices, words, log_shares(priors, words), tokens, owners)


def log_shares(scores: NDArray[np.float64], words: Indices) -> NDArray[np.float64]:
    """A softmax within each word, as logarithms. The words are in order, and none is missing."""
    starts = np.flatnonzero(np.diff(words, prepend=-1))
    shifted = scores - np.maximum.reduceat(scores, starts)[words]
    return np.asarray(shifted - np.log(np.add.reduceat(np.exp(shifted), starts))[words])
