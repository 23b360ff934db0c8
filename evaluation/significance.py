"""Bootstrap intervals over sentences, and tests of the difference between two systems."""

from collections.abc import Mapping
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from shabaka.evaluation.counts import Counts
from shabaka.evaluation.settings import SETTINGS

Key = TypeVar("Key")
Samples = NDArray[np.float64]


class Interval(NamedTuple):
    """A percentile interval of F1, at the confidence in `SETTINGS`."""

    low: float
    high: float


class Difference(NamedTuple):
    """The second system's F1 less the first's, its interval, and a two-sided p-value."""

    difference: float
    low: float
    high: float
    p_value: float


class McNemar(NamedTuple):
    """The gold items that only one system found, and the exact two-sided p-value."""

    only_first: int
    only_second: int
    p_value: float


def resampled_f1(
    scores: Mapping[Key, Counts], samples: int = SETTINGS.samples
) -> dict[Key, Samples]:
    """Every score sees the same draws of sentences."""
    size, *others = {len(counts.gold) for counts in scores.values()}
    if others:
        raise ValueError("the scores are of different sentences; score against one gold standard")
    if not size:
        return dict.fromkeys(scores, np.zeros(samples))
    columns = np.vstack([(2.0 * c.correct, c.gold + c.system) for c in scores.values()])
    generator = np.random.default_rng(SETTINGS.seed)
    step = max(SETTINGS.draws_at_once // size, 1)
    sums = []
    for done in range(0, samples, step):
        draws = generator.integers(size, size=(min(step, samples - done), size), dtype=np.int32)
        sums.append(columns @ np.array([np.bincount(row, minlength=size) for row in draws]).T)
    totals = np.hstack(sums)
    return dict(zip(scores, 100 * totals[::2] / np.maximum(totals[1::2], 1), strict=True))


def interval_of(samples: Samples) -> Interval:
    tail = (1 - SETTINGS.confidence) / 2
    return Interval(*np.quantile(samples, [tail, 1 - tail]).tolist())


def difference_of(observed: float, samples: Samples) -> Difference:
    """The p-value is twice the share of samples on the far side of zero, as the interval's."""
    beyond = min(np.count_nonzero(samples <= 0), np.count_nonzero(samples >= 0))
    p_value = min(2 * (int(beyond) + 1) / (len(samples) + 1), 1.0)
    return Difference(observed, *interval_of(samples), p_value)


def mcnemar(first_hits: ArrayLike, second_hits: ArrayLike) -> McNemar:
    """McNemar's exact test, given for each gold item whether each system found it.

    >>> only_first, only_second, p_value = mcnemar([True] + [False] * 5, [False] + [True] * 5)
    >>> only_first, only_second, round(p_value, 5)
    (1, 5, 0.21875)
    """
    from scipy.special import bdtr  # Slow to import.

    first, second = np.asarray(first_hits, dtype=np.bool_), np.asarray(second_hits, dtype=np.bool_)
    if first.shape != second.shape:
        raise ValueError("the systems have different gold items; score against one gold standard")
    only_first, only_second = int((first & ~second).sum()), int((second & ~first).sum())
    tail = float(bdtr(min(only_first, only_second), only_first + only_second, 0.5))
    return McNemar(only_first, only_second, min(2 * tail, 1.0))
