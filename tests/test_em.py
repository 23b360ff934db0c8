"""The kernels of training against slow NumPy twins."""

from random import Random

import numpy as np
import pytest
from toy_grammar import dense_rules, random_treebank, softmax_ratios

from shabaka.grammar.corpus import Corpus
from shabaka.grammar.counts import Counts
from shabaka.grammar.latent import Level
from shabaka.grammar.preparation import Preparation
from shabaka.grammar.substate_table import SubstateTable
from shabaka.parser_ext import em


class RandomGrammar:
    """Sparse random rules over up to `most` substates, with a treebank."""

    def __init__(self, seed, most):
        random = np.random.default_rng(seed)
        self.corpus = Corpus.from_trees(random_treebank(Random(seed), 5), Preparation())
        self.backbone = backbone = self.corpus.backbone
        self.substates = 2 * random.integers(1, most // 2 + 1, len(backbone.names), np.int32)
        self.substates[0] = 1
        sizes = [*self.substates, 1]
        rows = [
            np.argwhere(random.random((sizes[left], sizes[right])) < 0.8 + np.eye(sizes[left], 1))
            for _, left, right in backbone.rules
        ]
        self.rows = np.concatenate(rows).astype(np.uint16, order="C")
        self.row_starts = np.cumsum([0, *map(len, rows)]).astype(np.int32)
        self.tags = backbone.first_tag + self.corpus.entries[:, 0]
        symbols = np.append(np.repeat(backbone.rules[:, 0], np.diff(self.row_starts)), self.tags)
        self.table = SubstateTable(np.bincount(symbols), self.substates)
        for block in self.table.blocks:
            block[:] = random.random(block.shape) ** 4 / 100

    def unpack(self, table):
        values = table.cut(self.backbone.first_tag)[0]
        level = Level(self.substates, self.row_starts, self.rows, values, None, None)
        words = [row for block in table.blocks[self.backbone.first_tag :] for row in block]
        return dense_rules(self.backbone, level), words

    def expect(self, *merging):
        corpus, rules, first_tag = self.corpus, self.backbone.rules, self.backbone.first_tag
        values, emissions = self.table.cut(first_tag)
        table = em.RuleTable(rules, self.substates, self.row_starts, self.rows, values)
        trees = em.GoldTrees(corpus.nodes, corpus.starts, rules, self.tags, len(self.substates))
        counts = self.table.empty_like()
        last = len(corpus.starts) - 1
        return trees.expect(0, last, table, emissions, *counts.cut(first_tag), *merging), counts

    def slow_expect(self):
        """Likelihood, counts, and each node's symbol, inside scores and outside over the total."""
        tensors, words = self.unpack(self.table)
        rule_counts, word_counts = [0 * t for t in tensors], [np.zeros(len(w)) for w in words]
        likelihood, visited = 0, []

        def inside(nodes):
            node = nodes.pop()
            if node < 0:
                return node, words[~node].astype(float), None, None
            right = inside(nodes) if self.backbone.rules[node, 2] >= 0 else (None, np.ones(1))
            left = inside(nodes)
            return node, tensors[node] @ right[1] @ left[1], left, right

        def outside(tree, scores):
            node, own, left, right = tree
            visited.append(
                (self.tags[~node] if node < 0 else self.backbone.rules[node, 0], own, scores)
            )
            if node < 0:
                word_counts[~node] += own * scores
                return
            rule_counts[node] += np.einsum(
                "abc,a,b,c->abc", tensors[node], scores, left[1], right[1]
            )
            outside(left, np.einsum("abc,a,c->b", tensors[node], scores, right[1]))
            if right[0] is not None:
                outside(right, np.einsum("abc,a,b->c", tensors[node], scores, left[1]))

        for nodes in np.split(self.corpus.nodes, self.corpus.starts[1:-1]):
            tree = inside(nodes.tolist())
            likelihood += np.log(tree[1][0])
            outside(tree, 1 / tree[1])
        return likelihood, rule_counts + word_counts, visited


# The larger sizes reach every width of strip, and rows of several strips.
@pytest.mark.parametrize(("seed", "most"), list(enumerate([4, 8, 16, 24, 32, 32, 48, 72])))
def test_expected_counts_and_merge_losses_equal_their_slow_twin(seed, most):
    grammar = RandomGrammar(seed, most)
    likelihood, expected, visited = grammar.slow_expect()
    firsts = np.cumsum([0, *grammar.substates])
    twins = np.random.default_rng(seed).dirichlet([1, 1], firsts[-1] // 2)
    shares, losses, slow_losses = np.append(1, twins), np.zeros(firsts[-1]), np.zeros(firsts[-1])
    for symbol, inside, outside in visited:
        for k in range(0, len(inside) - 1, 2):
            pair, first = slice(k, k + 2), firsts[symbol] + k
            merged = shares[first : first + 2] @ inside[pair] * outside[pair].sum()
            slow_losses[first] -= np.log(1 - inside[pair] @ outside[pair] + merged)

    score, counts = grammar.expect(shares, losses)
    assert score == pytest.approx(likelihood, abs=1e-3)
    rules, words = grammar.unpack(counts)
    for found, wanted in zip(rules + words, expected, strict=True):
        np.testing.assert_allclose(found, wanted, rtol=1e-3, atol=1e-7)
    np.testing.assert_allclose(losses, slow_losses, rtol=1e-2, atol=1e-4)


@pytest.mark.parametrize("substates", [1, 5, 8, 19])
def test_the_m_step_equals_its_slow_twin(substates):
    random = np.random.default_rng(substates)
    pad = -substates % 8
    counts, guesses = random.random((7, substates)), random.dirichlet([1] * substates, 7)
    smoother = random.dirichlet([1] * substates, substates).T

    def estimate(smoother=None, guesses=None):
        values = np.ones((7, substates + pad), np.float32)
        em.estimate(
            np.pad(counts, [(0, 0), (0, pad)]),
            None if smoother is None else np.pad(smoother, (0, pad)).astype(np.float32, order="C"),
            values,
            None if guesses is None else np.pad(guesses, [(0, 0), (0, pad)]).astype(np.float32),
            3,
        )
        assert not values[:, substates:].any()
        return values[:, :substates]

    np.testing.assert_allclose(estimate(), counts / counts.sum(axis=0), rtol=1e-5)
    np.testing.assert_allclose(
        estimate(smoother), counts / counts.sum(axis=0) @ smoother, rtol=1e-5
    )
    sightings = counts.sum(axis=1)
    given_word = (counts + 3 * guesses) / (sightings + 3)[:, None]
    ratios = given_word / (sightings @ given_word / sightings.sum())
    np.testing.assert_allclose(estimate(smoother, guesses), ratios @ smoother, rtol=1e-5)


def test_shards_are_summed_and_cleared_within_the_range_alone():
    shards = np.random.default_rng(0).random((3, 3000), np.float32)
    before, total = shards.copy(), np.full(3000, -1.0)
    em.sum_shards(shards, total, 5, 2500)
    np.testing.assert_array_equal(total[5:2500], before.sum(axis=0, dtype=float)[5:2500])
    assert not shards[:, 5:2500].any()
    assert (total[:5] == -1).all()
    np.testing.assert_array_equal(shards[:, 2500:], before[:, 2500:])


@pytest.mark.parametrize("classes", [3, 8, 11])
def test_softmax_regression_equals_its_slow_twin(classes):
    random = np.random.default_rng(classes)
    examples = np.array([random.permutation(9)[:4] - 1 for _ in range(20)], np.int32)
    order = random.integers(20, size=60, dtype=np.int32)
    distributions = np.pad(random.dirichlet([1] * classes, 21), [(0, 0), (0, -classes % 8)])
    prior, targets = distributions[0].astype(np.float32), distributions[1:].astype(np.float32)

    slow, squares = np.zeros((8, len(prior))), np.full(8, 2.0)
    for i in order:
        gradient = targets[i] - prior * softmax_ratios(slow, examples[i], prior)
        rows = examples[i][examples[i] >= 0]
        squares[rows] += gradient @ gradient
        slow[rows] += 0.5 * gradient / np.sqrt(squares[rows, None])

    weights, ratios = np.zeros_like(slow, np.float32), np.zeros_like(targets)
    em.fit_softmax(examples, targets, order, prior, weights, 0.5, 2)
    np.testing.assert_allclose(weights, slow, atol=1e-5)
    em.predict_softmax(examples, prior, weights, ratios)
    expected = [softmax_ratios(slow, example, prior)[:classes] for example in examples]
    np.testing.assert_allclose(ratios[:, :classes], expected, rtol=1e-4)


def dense_counts(counts):
    table = counts.table
    level = Level(counts.substates, counts.row_starts, counts.rows[:, 1:], table.values, None, None)
    return dense_rules(counts.backbone, level) + table.blocks[counts.backbone.first_tag :]


def test_merging_and_projecting_undo_a_split():
    corpus = Corpus.from_trees(random_treebank(Random(0)), Preparation())
    random = np.random.default_rng(0)
    once = Counts.unsplit(corpus).split(random, 0.2)
    twice = once.split(random, 0.2)
    assert twice.substates.tolist() == [1] + [4] * (len(twice.substates) - 1)
    assert not np.allclose(twice.table.blocks[1][:, 0], twice.table.blocks[1][:, 1])
    merged = twice.merge([codes % 2 == 1 for codes in twice.codes])
    for undone in (merged, twice.project(1)):
        for found, wanted in zip(dense_counts(undone), dense_counts(once), strict=True):
            np.testing.assert_allclose(found, wanted)
    rule_counts = [tensor.sum() for tensor in dense_counts(twice)[: len(corpus.rule_counts)]]
    np.testing.assert_allclose(rule_counts, corpus.rule_counts)


def test_kernels_refuse_arrays_that_would_take_them_out_of_bounds():
    grammar = RandomGrammar(0, 4)
    rules, values = grammar.backbone.rules, grammar.table.cut(grammar.backbone.first_tag)[0]
    good = [rules, grammar.substates, grammar.row_starts, grammar.rows, values]
    bad = [rules + 50, grammar.substates * 0, grammar.row_starts + 1, grammar.rows + 9, values[8:]]
    em.RuleTable(*good)
    for position, array in enumerate(bad):
        with pytest.raises(ValueError, match=r"range|cover|match"):
            em.RuleTable(*good[:position], array, *good[position + 1 :])
    corpus = grammar.corpus
    with pytest.raises(ValueError, match=r"child|one tree"):
        em.GoldTrees(corpus.nodes[::-1].copy(), corpus.starts, rules, grammar.tags, 99)
