"""Sharing probability among the substates of a symbol."""

import numpy as np
from numpy.typing import NDArray

from shabaka.grammar.counts import Counts
from shabaka.grammar.settings import TrainingSettings
from shabaka.grammar.substate_table import padded


def smoothers(counts: Counts, settings: TrainingSettings) -> list[NDArray[np.float32]]:
    """For each symbol, the matrix that turns a row of its values into the smoothed row."""
    rates = (settings.rule_smoothing, settings.word_smoothing)
    return [
        _smoother(codes, rates[symbol >= counts.backbone.first_tag], settings.kinship)
        for symbol, codes in enumerate(counts.codes)
    ]


def _smoother(codes: NDArray[np.int64], rate: float, kinship: float) -> NDArray[np.float32]:
    """A substate takes `rate` of its value from the others, and most from its nearest kin."""
    cycles_apart = np.frexp(codes[:, None] ^ codes)[1]
    others = np.where(cycles_apart > 0, kinship**cycles_apart, 0)
    matrix = np.eye(1)
    if len(codes) > 1:
        matrix = rate * others / others.sum(axis=0) + (1 - rate) * np.eye(len(codes))
    return np.pad(matrix, (0, padded(len(codes)) - len(codes))).astype(np.float32)
