"""The readings that the CRF leaves possible, which are what the encoder reads of a word."""

from __future__ import annotations

from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shabaka.lattice.settings import LEAST_PROBABILITY
from shabaka.lattice.weighing import Weighed
from shabaka.lattice.word_types import Analyses
from shabaka.neural.inputs import Seen
from shabaka.parser_ext.rows import take
from shabaka.treebank.batch import transposed
from shabaka.treebank.forms import fixed_tags
from shabaka.treebank.sentence import Role

Indices = NDArray[np.intp]
_ROLES = [Role.PROCLITIC, Role.BASE, Role.ENCLITIC]


class Candidates(NamedTuple):
    """Each word has at least one."""

    choices: Indices  # among the weigher's
    words: Indices
    priors: NDArray[np.float64]  # the logarithms of their calibrated posteriors
    tokens: Seen
    owners: Indices  # each token's candidate

    @classmethod
    def of(cls, analyses: Analyses, weighed: Weighed, least: float) -> Candidates:
        """The choices that have this share of the probability of their word's likeliest."""
        posteriors, words = weighed.posteriors, weighed.words
        largest = np.maximum.reduceat(posteriors, weighed.firsts[:-1])
        choices = np.flatnonzero(posteriors >= least * largest[words])
        words = words[choices]
        priors = weighed.sharpness * np.log(posteriors[choices] + LEAST_PROBABILITY)
        types = take(analyses.types, words)
        pairs = zip(types, weighed.analyses[choices].tolist(), strict=True)
        splits, bases = transposed([word.analyses[index] for word, index in pairs], 2)
        sizes = np.fromiter(map(len, splits), np.intp, len(splits))
        owners, forms = np.arange(len(sizes)).repeat(sizes), list(chain.from_iterable(splits))
        places = np.arange(len(owners)) - (sizes.cumsum() - sizes)[owners]
        roles = take(_ROLES, np.sign(places - np.array(bases, np.intp)[owners]) + 1)
        predictions, readings = weighed.tagging.describe(
            take(types, owners), choices[owners], places, map(fixed_tags, forms)
        )
        tokens = Seen(forms, roles, predictions, [each and each.lemma for each in readings])
        return cls(choices, words, log_shares(priors, words), tokens, owners)


def log_shares(scores: NDArray[np.float64], words: Indices) -> NDArray[np.float64]:
    """A softmax within each word, as logarithms. The words are in order, and none is missing."""
    starts = np.flatnonzero(np.diff(words, prepend=-1))
    shifted = scores - np.maximum.reduceat(scores, starts)[words]
    return np.asarray(shifted - np.log(np.add.reduceat(np.exp(shifted), starts))[words])
