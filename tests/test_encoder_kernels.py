"""The encoder's layers against NumPy twins, and its dynamic programs against enumeration."""

from functools import cache
from itertools import pairwise, product

import numpy as np
import pytest

from shabaka.neural.layers import BUCKETS, ROOT_BUCKET, buckets, quantize, read_linear, read_table
from shabaka.parser_ext import network

SEEDS = range(8)


def floats(random, *shape):
    return random.normal(size=shape).astype(np.float32)


def starts_of(sizes):
    return np.cumsum([0, *sizes], dtype=np.int32)


def pair_scores(squares):
    """Of a batch with these scores."""
    sizes = list(map(len, squares))
    zeros = np.zeros((sum(sizes), 17), np.float32)
    keys = zeros[:, :16].copy()
    scores = network.PairScores(starts_of(sizes), zeros, keys, np.zeros(1, np.int32), -1)
    scores.values[:] = np.concatenate(squares, axis=None)
    return scores


def stored(section):
    return section.arrays["values"] * section.arrays["scales"][:, None]


def slow_linear(section, inputs):
    step = np.maximum(abs(inputs).max(1, keepdims=True), 1e-12) / 63
    return np.floor(inputs / step + 0.5) * step @ stored(section).T + section.arrays["bias"]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_linear_layer_equals_its_twin_and_is_near_the_floats(seed):
    random = np.random.default_rng(seed)
    rows, width, outputs = (
        random.integers(1, 60),
        16 * random.integers(1, 6),
        random.integers(1, 80),
    )
    weights, bias = floats(random, outputs, width), floats(random, outputs)
    inputs, section = floats(random, rows, width), quantize(weights, bias)
    found = read_linear(section)(inputs)
    assert found == pytest.approx(slow_linear(section, inputs), abs=1e-3)
    assert found == pytest.approx(inputs @ weights.T + bias, abs=0.15 * width**0.5)


@pytest.mark.parametrize("signs", [(1, 1), (1, -1), (-1, 1), (-1, -1)])
def test_the_largest_products_do_not_overflow(signs):
    weights, inputs = (np.full((1, 256), sign, np.float32) for sign in signs)
    layer = read_linear(quantize(weights, np.zeros(1, np.float32)))
    assert layer(inputs)[0, 0] == pytest.approx(256 * signs[0] * signs[1])


@pytest.mark.parametrize("seed", SEEDS)
def test_table_rows_add_up(seed):
    random = np.random.default_rng(seed)
    section, rows = quantize(floats(random, 9, 16)), random.integers(9, size=(5, 7), dtype=np.int32)
    sums = network.sum_rows(*read_table(section, 9), rows[:, 1:])
    assert sums == pytest.approx(stored(section)[rows[:, 1:]].sum(1), abs=1e-5)
    with pytest.raises(ValueError, match="out of range"):
        network.sum_rows(*read_table(section, 9), rows + 9)


@pytest.mark.parametrize("seed", SEEDS)
def test_rows_are_added_to_the_start_of_their_sums(seed):
    random = np.random.default_rng(seed)
    values, factors, sums = floats(random, 9, 19), floats(random, 9), floats(random, 4, 23)
    rows, expected = random.integers(4, size=9), sums.copy()
    np.add.at(expected[:, :19], rows, values * factors[:, None])
    network.add_rows(values, factors, rows, sums)
    assert sums == pytest.approx(expected, abs=1e-5)
    with pytest.raises(ValueError, match="out of range"):
        network.add_rows(values, factors, rows + 4, sums)


def test_a_build_that_takes_whole_bytes_multiplies_them_exactly():
    largest = 127 if network.TAKES_WHOLE_BYTES else network.LARGEST_BYTE_WEIGHT
    values, ones = np.full((2, 3072), largest, np.int8), np.ones(2, np.float32)
    values[1] *= -1
    found = network.ByteLinear(values, ones, ones)(np.full((1, 3072), 63, np.float32))
    assert found[0] == pytest.approx([1 + 63 * 3072 * largest, 1 - 63 * 3072 * largest])


def slow_lstm(from_inputs, from_state, inputs):
    size = len(stored(from_state)) // 4
    states, cell = [np.zeros((1, size))], 0
    for row in inputs:
        gates = slow_linear(from_inputs, row[None]) + slow_linear(from_state, states[-1])
        admit, keep, _, show = np.split(1 / (1 + np.exp(-gates)), 4, 1)
        cell = admit * np.tanh(gates[:, 2 * size : 3 * size]) + keep * cell
        states.append(show * np.tanh(cell))
    return np.concatenate(states)[1:]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_bilstm_equals_its_twin_whatever_shares_the_batch(seed):
    random = np.random.default_rng(seed)
    size, starts = 16 * random.integers(1, 4), starts_of(random.integers(0, 12, 1 + 8 * seed))
    inputs, sections = floats(random, starts[-1], 2 * size), []
    for _ in range(2):
        sections += (
            quantize(floats(random, 4 * size, 2 * size) / 2, floats(random, 4 * size)),
            quantize(floats(random, 4 * size, size) / 6, np.zeros(4 * size, np.float32)),
        )
    layers, sums, expected = list(map(read_linear, sections)), inputs.copy(), inputs.copy()
    network.add_bilstm(layers, starts, sums, sums)
    for start, end in pairwise(starts):
        own, alone = inputs[start:end], inputs[start:end].copy()
        expected[start:end, :size] += slow_lstm(*sections[:2], own)
        expected[start:end, size:] += slow_lstm(*sections[2:], own[::-1])[::-1]
        network.add_bilstm(layers, starts_of([len(own)]), own, alone)
        assert (alone == sums[start:end]).all()
    # A state that rounds the other way moves the next by a little.
    assert sums == pytest.approx(expected, abs=0.02)
    assert np.linalg.norm(sums - expected) < 0.005 * np.linalg.norm(expected - inputs)


@pytest.mark.parametrize("has_root", [False, True])
def test_pair_scores_equal_their_twin(has_root):
    random, starts = np.random.default_rng(0), starts_of([5, 50, 2, 16, 3])
    queries, keys = floats(random, 76, 16 + ROOT_BUCKET + 1), floats(random, 76, 16)
    scores = network.PairScores(starts, queries, keys, BUCKETS, ROOT_BUCKET if has_root else -1)
    rows = []
    for start, end in pairwise(starts):
        by_distance = np.take_along_axis(queries[start:end, 16:], buckets(end - start, has_root), 1)
        rows += list(queries[start:end, :16] @ keys[start:end].T + by_distance)
    assert scores.values == pytest.approx(np.concatenate(rows), abs=1e-4)
    assert (scores.rows == starts_of(map(len, rows))).all()
    totals = [np.logaddexp.reduce(row * 0.6) for row in rows]
    assert scores.log_totals(0.6) == pytest.approx(totals, abs=1e-4)


@pytest.mark.parametrize("width", [1, 7, 100])
def test_log_totals_equal_their_twin(width):
    scores = 10 * floats(np.random.default_rng(width), 5, width + 3)[:, :width]
    expected = np.logaddexp.reduce(scores * 0.6, 1)
    assert network.log_totals(scores, 0.6) == pytest.approx(expected, abs=2e-5)


def test_rectified_sums_and_shifted_halves_equal_their_twins():
    random = np.random.default_rng(0)
    values, pairs = floats(random, 9, 64), random.integers(9, size=(20, 2), dtype=np.int32)
    firsts, seconds, shifts = values[:, :32], values[:, 32:], floats(random, 2, 9)
    expected = np.maximum(firsts[pairs[:, 0]] + seconds[pairs[:, 1]], 0)
    assert (network.rectified_sums(firsts, seconds, pairs) == expected).all()
    expected = (values[:, :22] + shifts.T.repeat(11, 1)) * 3
    assert network.shift_halves(values[:, :22], shifts, 3) == pytest.approx(expected, abs=1e-5)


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
def test_open_cells_equal_enumeration(tokens):
    scores = floats(np.random.default_rng(tokens), tokens + 1, tokens + 1)
    totals = {tree: sum(scores[span] for span in tree) for tree in binary_trees(0, tokens)}
    expected, best = np.zeros_like(scores), max(totals.values())
    for tree in sorted(totals, key=totals.get):
        for start, end in tree:
            expected[start, end] = expected[end, start] = best - totals[tree]
    # Just on either side of every span's gap, after another sentence.
    batch, nodes = pair_scores([np.ones((2, 2)), scores]), np.r_[0, 1, : tokens + 1]
    posts = np.repeat(nodes[:, None], 3, 1).astype(np.int32)
    for margin in [*expected.ravel() + 1e-4, *expected[expected > 1e-3] - 1e-4]:
        cells, offsets, spans = batch.open_cells(posts, margin)
        cells = cells[offsets[1] :].reshape(scores.shape)
        assert ((cells >= 0) == (expected < margin)).all()
        starts, ends = np.triu(cells >= 0, 1).nonzero()
        assert ([starts + 2, ends + 2, ends] == spans[cells[starts, ends]].T).all()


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
    squares = floats(np.random.default_rng(tokens), 8, tokens + 1, tokens + 1)
    for scores, heads in zip(
        squares, pair_scores(squares).best_heads().reshape(8, -1), strict=True
    ):
        best = trees[scores[np.arange(1, tokens + 1), trees].sum(1).argmax()]
        assert heads.tolist() == [0, *best]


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
    assert pair_scores([scores]).best_heads().tolist() == [0, *heads]
