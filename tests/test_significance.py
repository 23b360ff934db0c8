from itertools import product
from math import comb

import numpy as np
import pytest

from shabaka.evaluation.counts import Counts
from shabaka.evaluation.significance import difference_of, interval_of, mcnemar, resampled_f1


def of_hits(hits, lengths):
    """An accuracy, from a flag for each token and the number of tokens in each sentence."""
    flags, sizes = np.array(hits), np.array(lengths)
    return Counts(np.add.reduceat(flags, sizes.cumsum() - sizes, dtype=int), sizes, sizes, flags)


def paired_bootstrap(first, second):
    samples = resampled_f1(dict(enumerate([first, second])))
    return difference_of(second.f1 - first.f1, samples[1] - samples[0])


@pytest.mark.parametrize(("first", "second"), [(0, 0), (0, 7), (3, 3), (12, 5), (1400, 1500)])
def test_mcnemar_is_the_exact_binomial_test(first, second):
    pairs = [(True, False)] * first + [(False, True)] * second + [(True, True), (False, False)]
    tail = sum(comb(first + second, k) for k in range(min(first, second) + 1))
    wanted = first, second, min(2 * tail / 2 ** (first + second), 1)
    assert mcnemar(*zip(*pairs, strict=True)) == pytest.approx(wanted)


def test_samples_follow_the_enumeration_of_all_draws():
    counts = Counts(np.array([1, 4, 0]), np.array([2, 5, 1]), np.array([3, 4, 2]), np.array([]))
    draws = np.array(list(product(range(3), repeat=3)))
    exact = 200 * counts.correct[draws].sum(1) / (counts.gold + counts.system)[draws].sum(1)
    samples = resampled_f1(dict(enumerate([counts])))[0]
    for value in exact:
        share = np.isclose(exact, value).mean()
        assert np.isclose(samples, value).mean() == pytest.approx(share, abs=0.015)


def test_the_interval_is_the_normal_one_for_many_sentences():
    counts = of_hits([True] * 300 + [False] * 100, [1] * 400)
    margin = 196 * (0.75 * 0.25 / 400) ** 0.5
    assert interval_of(resampled_f1({0: counts})[0]) == pytest.approx(
        (75 - margin, 75 + margin), abs=0.3
    )


def test_pairing_finds_a_gain_that_the_intervals_hide():
    hits = np.random.default_rng(0).random(1000) < 0.7
    better = hits.copy()
    better[np.flatnonzero(~hits)[::25]] = True
    first, second = of_hits(hits, [10] * 100), of_hits(better, [10] * 100)
    gain = paired_bootstrap(first, second)
    assert interval_of(resampled_f1({0: second})[0]).low < first.f1
    assert 0 < gain.low < gain.difference < gain.high and gain.p_value < 0.01
    assert paired_bootstrap(second, first) == pytest.approx(
        (-gain.difference, -gain.high, -gain.low, gain.p_value)
    )
    assert paired_bootstrap(first, first) == (0, 0, 0, 1)


def test_scores_of_other_sentences_are_refused():
    with pytest.raises(ValueError, match="one gold standard"):
        paired_bootstrap(of_hits([True], [1]), of_hits([True, True], [1, 1]))
    with pytest.raises(ValueError, match="one gold standard"):
        mcnemar([True], [True, False])
