"""The encoder's layers against NumPy twins, and its dynamic programs against enumeration."""

from functools import cache
from itertools import product

import numpy as np
import pytest

from shabaka.neural.distances import BUCKETS, ROOT_BUCKET, buckets
from shabaka.neural.layers import Embedding, Linear, log_totals, quantize
from shabaka.parser_ext import network

SEEDS = range(8)


def floats(random, *shape):
    return random.normal(size=shape).astype(np.float32)


def stored(section):
    return section.arrays["values"] * section.arrays["scales"][:, None]


def slow_linear(section, inputs):
    step = np.maximum(abs(inputs).max(1, keepdims=True), 1e-12) / 63
    return np.floor(inputs / step + 0.5) * step @ stored(section).T + section.arrays["bias"]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_linear_layer_equals_its_twin_and_is_near_the_floats(seed):
    random = np.random.default_rng(seed)
    rows, width, outputs = random.integers(1, 9), 16 * random.integers(1, 6), random.integers(1, 80)
    weights, bias = floats(random, outputs, width), floats(random, outputs)
    inputs, section = floats(random, rows, width), quantize(weights, bias)
    found = Linear(section)(inputs)
    assert found == pytest.approx(slow_linear(section, inputs), abs=1e-3)
    assert found == pytest.approx(inputs @ weights.T + bias, abs=0.15 * width**0.5)


@pytest.mark.parametrize("signs", [(1, 1), (1, -1), (-1, 1), (-1, -1)])
def test_the_largest_products_do_not_overflow(signs):
    weights, inputs = (np.full((1, 256), sign, np.float32) for sign in signs)
    layer = Linear(quantize(weights, np.zeros(1, np.float32)))
    assert layer(inputs)[0, 0] == pytest.approx(256 * signs[0] * signs[1])


@pytest.mark.parametrize("seed", SEEDS)
def test_table_rows_add_up(seed):
    random = np.random.default_rng(seed)
    section, rows = quantize(floats(random, 9, 16)), random.integers(9, size=(5, 7), dtype=np.int32)
    sums = np.ones((5, 20), np.float32)
    Embedding(section, 9).add(rows[:, 1:], sums[:, 4:])
    assert sums[:, 4:] == pytest.approx(1 + stored(section)[rows[:, 1:]].sum(1), abs=1e-5)
    assert (sums[:, :4] == 1).all()
    with pytest.raises(ValueError, match="out of range"):
        Embedding(section, 9).add(rows + 9, sums[:, 4:])


@pytest.mark.parametrize("backward", [False, True])
@pytest.mark.parametrize("seed", SEEDS)
def test_an_lstm_equals_its_twin(seed, backward):
    random = np.random.default_rng(seed)
    size, inputs = 16 * random.integers(1, 4), floats(random, random.integers(1, 12), 32)
    from_inputs = quantize(floats(random, 4 * size, 32) / 2, floats(random, 4 * size))
    from_state = quantize(floats(random, 4 * size, size) / 6, np.zeros(4 * size, np.float32))
    expected, state, cell = np.ones((len(inputs), size)), np.zeros((1, size)), 0
    for row in range(len(inputs))[:: -1 if backward else 1]:
        gates = slow_linear(from_inputs, inputs[row : row + 1]) + slow_linear(from_state, state)
        admit, keep, _, show = np.split(1 / (1 + np.exp(-gates)), 4, 1)
        cell = admit * np.tanh(gates[:, 2 * size : 3 * size]) + keep * cell
        state = show * np.tanh(cell)
        expected[row] += state[0]
    sums = np.ones((len(inputs), size), np.float32)
    network.add_lstm(Linear(from_inputs).kernel, Linear(from_state).kernel, backward, inputs, sums)
    # A state that rounds the other way moves the next by a little.
    assert sums == pytest.approx(expected, abs=0.02)
    assert np.linalg.norm(sums - expected) < 0.005 * np.linalg.norm(expected - 1)


@pytest.mark.parametrize("has_root", [False, True])
@pytest.mark.parametrize("size", [1, 5, 50])
def test_pair_scores_equal_their_twin(size, has_root):
    random = np.random.default_rng(size)
    queries, keys = floats(random, size, 16 + ROOT_BUCKET + 1), floats(random, size, 16)
    scores = np.empty((size, size), np.float32)
    network.score_pairs(queries, keys, BUCKETS, ROOT_BUCKET if has_root else -1, scores)
    by_distance = np.take_along_axis(queries[:, 16:], buckets(size, has_root), 1)
    assert scores == pytest.approx(queries[:, :16] @ keys.T + by_distance, abs=1e-4)


@pytest.mark.parametrize("width", [1, 7, 100])
def test_log_totals_equal_their_twin(width):
    scores = 10 * floats(np.random.default_rng(width), 5, width + 3)[:, :width]
    assert log_totals(scores, 0.6) == pytest.approx(np.logaddexp.reduce(scores * 0.6, 1), abs=1e-3)


@cache
def binary_trees(start, end):
    if end == start + 1:
        return [()]
    return [
        ((start, end), *left, *right)
        for middle in range(start + 1, end)
        for left, right in product(binary_trees(start, middle), binary_trees(middle, end))
    ]


@pytest.mark.parametrize("tokens", [1, 2, 3, 5, 8, 10])
def test_span_gaps_equal_enumeration(tokens):
    scores = floats(np.random.default_rng(tokens), tokens + 1, tokens + 1)
    totals = {tree: sum(scores[span] for span in tree) for tree in binary_trees(0, tokens)}
    expected, best = np.zeros_like(scores), max(totals.values())
    for tree in sorted(totals, key=totals.get):
        for start, end in tree:
            expected[start, end] = expected[end, start] = best - totals[tree]
    gaps = np.full_like(scores, np.nan)
    network.span_gaps(scores, gaps)
    assert gaps == pytest.approx(expected, abs=1e-4)


@cache
def forests(start, end, head):
    """The heads of these tokens, in every row of projective subtrees under `head`."""
    if start == end:
        return [()]
    return [
        first + rest
        for stop in range(start + 1, end + 1)
        for first, rest in product(subtrees(start, stop, head), forests(stop, end, head))
    ]


@cache
def subtrees(start, end, head):
    return [
        (*left, head, *right)
        for top in range(start, end)
        for left, right in product(forests(start, top, top), forests(top + 1, end, top))
    ]


@pytest.mark.parametrize("tokens", [1, 2, 3, 4, 6, 9])
def test_the_best_heads_equal_enumeration(tokens):
    trees = np.array(subtrees(1, tokens + 1, 0))
    for seed in SEEDS:
        scores = floats(np.random.default_rng(seed), tokens + 1, tokens + 1)
        best = trees[scores[np.arange(1, tokens + 1), trees].sum(1).argmax()]
        assert network.best_heads(scores) == best.tolist()


@pytest.mark.parametrize("seed", SEEDS)
def test_a_long_planted_tree_is_found(seed):
    random = np.random.default_rng(seed)
    heads, spans = [0] * 60, [(1, 61, 0)]
    while spans:
        start, end, head = spans.pop()
        if start < end:
            top = int(random.integers(start, end))
            heads[top - 1] = head
            spans += (start, top, top), (top + 1, end, top)
    scores = random.random((61, 61), np.float32)
    scores[np.arange(1, 61), heads] += 1
    assert network.best_heads(scores) == heads
