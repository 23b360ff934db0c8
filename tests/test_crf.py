"""The CRF kernel, against a slow twin that enumerates every path and labelling."""

from collections import defaultdict
from itertools import pairwise, product

import numpy as np
import pytest

from shabaka.parser_ext import crf

PARTS = 4
LABEL_PARTS = [(0, 1), (0, 1, 3), (0, 2)]
EDGE = len(LABEL_PARTS)
CLASSES = np.array([[0, 0], [0, 1], [1, 2], [2, 3]], np.int32)
# Two views of a label: a 3 x 3 matrix and then a 4 x 4 one.
LEFT = (CLASSES * [3, 4] + [0, 9]).astype(np.int32)
NONE = [crf.UNUSED, 0]
TEMPLATES = np.array(
    [
        [1, crf.OWN_ROW, 0, *NONE, *NONE],
        [2, crf.OWN_ROW, 1, crf.REACH - 1, 0, *NONE],
        [3, crf.OWN_ROW, 0, crf.REACH + 2, 1, crf.OWN_ROW, 1],
    ],
    np.int32,
)


class Case:
    """A random sentence of three words and a random model."""

    def __init__(self, seed):
        generator = np.random.default_rng(seed)
        kinds, self.words = [], []
        for _ in range(3):
            kinds.append(crf.WORD)
            self.words.append([])
            for length in generator.integers(1, 3, generator.integers(1, 4)):
                self.words[-1].append(list(range(len(kinds), len(kinds) + length)))
                kinds += [crf.FIRST_TOKEN] + [crf.LATER_TOKEN] * (length - 1)
        self.kinds = np.array(kinds, np.uint8)
        self.attributes = generator.choice([0, 5, 7, 9], (len(kinds), 2)).astype(np.uint32)
        self.priors = generator.normal(size=len(kinds)).astype(np.float32)
        self.evidence = generator.normal(size=(len(kinds), PARTS)).astype(np.float32)
        self.sentence = crf.HashedBatch(self.attributes, self.kinds, self.priors, self.evidence)
        self.found = crf.TokenTemplates(TEMPLATES).keys(self.sentence)
        # The model lacks the last feature.
        self.keys = np.unique(self.found[self.found != 0])[:-1]
        self.biases = len(self.keys) * PARTS
        self.weights = generator.normal(size=self.biases + EDGE + 26 + 3).astype(np.float32)

    def kernel(self, most_labels=EDGE, beam=1e9, **changes):
        arrays = {
            "weights": self.weights,
            "nodes": np.array([[0, 0], [0, 1], [1, 3], [0, 2]], np.int32),
            "leaves": np.array([1, 2, 3], np.int32),
            "groups": np.array([1, 1, 2], np.int32),
            "left": LEFT,
            "right": CLASSES,
        }
        return crf.Crf(
            crf.TokenTemplates(TEMPLATES),
            self.keys,
            parts=PARTS,
            most_labels=most_labels,
            label_beam=beam,
            analysis_beam=1e9,
            **arrays | changes,
        )

    def emission(self, row, label):
        """The indices of the weights that a token with this label adds up, and its fixed score."""
        features = np.flatnonzero(np.isin(self.keys, self.found[row]))
        indices = [f * PARTS + part for f in features for part in LABEL_PARTS[label]]
        fixed = self.priors[row] + self.evidence[row, LABEL_PARTS[label]].sum()
        return [*indices, self.biases + label], fixed

    def describe(self, states):
        emissions = [self.emission(*state) for state in states]
        indices = [index for own, _ in emissions for index in own]
        for before, after in pairwise([EDGE, *(label for _, label in states), EDGE]):
            indices += list(self.biases + EDGE + LEFT[before] + CLASSES[after])
        return indices, self.weights[indices].sum(dtype=float) + sum(f for _, f in emissions)

    def enumerate(self, most_labels=EDGE):
        """Every sequence of (row, label), with its weights' indices and its probability."""

        def best_labels(row):
            emissions = [self.emission(row, label) for label in range(EDGE)]
            scores = [self.weights[indices].sum() + fixed for indices, fixed in emissions]
            return np.argsort(scores)[::-1][:most_labels]

        paths = [sum(analyses, []) for analyses in product(*self.words)]  # noqa: RUF017
        every = [
            list(zip(rows, labels, strict=True))
            for rows in paths
            for labels in product(*map(best_labels, rows))
        ]
        indices, scores = zip(*map(self.describe, every), strict=True)
        return zip(every, indices, np.exp(scores - np.logaddexp.reduce(scores)), strict=True)


@pytest.mark.parametrize("most_labels", [1, 2, 3])
@pytest.mark.parametrize("seed", range(5))
def test_posteriors_and_labels_are_those_of_enumeration(seed, most_labels):
    case = Case(seed)
    marginals = np.zeros((len(case.kinds), EDGE))
    for states, _, probability in case.enumerate(most_labels):
        for state in states:
            marginals[state] += probability
    posteriors, labels = case.kernel(most_labels).decode(case.sentence)
    assert posteriors == pytest.approx(marginals.sum(1), abs=1e-5)
    for row in np.flatnonzero(case.kinds != crf.WORD):
        first, second, third = marginals[row]
        assert labels[row] == (2 if third > first + second else int(second > first))


@pytest.mark.parametrize("seed", range(5))
def test_a_small_step_follows_the_gradient(seed):
    case = Case(seed)
    right = [(row, row % EDGE) for analyses in case.words for row in analyses[-1]]
    gradient = np.bincount(case.describe(right)[0], minlength=len(case.weights)).astype(float)
    for _, indices, probability in case.enumerate():
        np.subtract.at(gradient, indices, probability)
    answers = np.full(len(case.kinds), -1, np.int32)
    for row, label in right:
        answers[row] = label
    before = case.weights.copy()
    # Such squares keep AdaGrad's step the same throughout.
    squares = np.full_like(before, 1e6)
    case.kernel().learn(case.sentence, answers, squares, 10.0, 0.0, 0.0, 0)
    assert (case.weights - before) * 100 == pytest.approx(gradient, abs=0.03)


def test_learning_recovers_an_answer_outside_the_beam():
    case = Case(0)
    kernel = case.kernel(most_labels=1)
    rows = [row for analyses in case.words for row in analyses[0]]
    answers = np.full(len(case.kinds), -1, np.int32)
    answers[rows] = 2
    case.weights[case.biases + 2] = -20
    assert 2 not in kernel.decode(case.sentence)[1][rows]
    for seed in range(200):
        kernel.learn(case.sentence, answers, np.ones_like(case.weights), 0.5, 0.5, 0.1, seed)
    assert set(kernel.decode(case.sentence)[1][rows]) == {2}


def test_features_are_equal_just_where_their_attributes_are():
    case = Case(1)
    starts = [analyses[0][0] - 1 for analyses in case.words]
    seen = defaultdict(set)
    for word, analyses in enumerate(case.words):
        for row in (row for analysis in analyses for row in analysis):
            previous = case.attributes[starts[word - 1], 0] if word else "edge"
            later = "edge" if word else case.attributes[starts[2], 1]
            first, second = case.attributes[row]
            for i, values in enumerate([(first,), (second, previous), (first, later, second)]):
                seen[case.found[row, i]].add(None if 0 in values else (i, values))
    assert seen.pop(0) == {None}
    assert all(len(values) == 1 for values in seen.values())
    assert len(set.union(*seen.values()) - {None}) == len(seen)


def test_rounded_weights_decode_as_their_values_do():
    case = Case(2)
    steps = np.rint(case.weights / 0.05).astype(np.int8)
    case.weights = steps * np.float32(0.05)
    rows, rest = steps[: case.biases], case.weights[case.biases :]
    rounded = case.kernel(weights=rest, steps=rows, step=0.05)
    posteriors, labels = case.kernel().decode(case.sentence)
    assert rounded.decode(case.sentence)[0] == pytest.approx(posteriors, abs=1e-5)
    assert rounded.decode(case.sentence)[1].tolist() == labels.tolist()
    with pytest.raises(ValueError, match="cannot learn"):
        rounded.learn(case.sentence, labels, np.ones_like(rest), 0.1, 0.0, 0.0, 0)


@pytest.mark.parametrize(
    "changes",
    [
        {"weights": np.zeros(5, np.float32)},
        {"nodes": np.array([[0, 0], [1, 1], [1, 3], [0, 2]], np.int32)},
        {"leaves": np.array([1, 2, 4], np.int32)},
        {"groups": np.array([1, 1, PARTS], np.int32)},
        {"left": LEFT + 100},
        {"steps": np.zeros(3, np.int8), "step": 0.1},
    ],
)
def test_arrays_that_do_not_fit_are_refused(changes):
    with pytest.raises(ValueError, match="do not fit"):
        Case(0).kernel(**changes)


@pytest.mark.parametrize("kinds", [[1], [0], [0, 2], [0, 1, 0], [0, 1, 3]])
def test_a_malformed_sentence_is_refused(kinds):
    rows = len(kinds)
    with pytest.raises(ValueError):
        crf.HashedBatch(
            np.ones((rows, 2), np.uint32), np.array(kinds, np.uint8), np.zeros(rows, np.float32)
        )


def test_a_batch_decodes_as_its_sentences_do_alone():
    cases = [Case(seed) for seed in range(3)]
    kernel, names = cases[0].kernel(), ("attributes", "kinds", "priors", "evidence")
    arrays = [np.concatenate([getattr(case, name) for case in cases]) for name in names]
    together = kernel.decode(crf.HashedBatch(*arrays, [0, 3, 3, 6, 9]))
    alone = zip(*(kernel.decode(case.sentence) for case in cases), strict=True)
    for found, parts in zip(together, alone, strict=True):
        assert np.array_equal(found, np.concatenate(parts))
    for offsets in ([0, 3], [1, 9], [0, 6, 3, 9]):
        with pytest.raises(ValueError):
            crf.HashedBatch(*arrays, offsets)
