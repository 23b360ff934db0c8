"""The CRF over readings, against a slow twin that enumerates every sequence of states."""

from collections import Counter
from itertools import pairwise, product

import numpy as np
import pytest

from shabaka.parser_ext import crf

TABLE, LOW = 1 << 12, 0xFFFFFFFF
CASE, MOOD, CLASS = 0b111, 0b11 << 40, 0b11 << 8
NONE = [crf.UNUSED, 0]
SPLITS = np.array([[1, crf.OWN_ROW, 0, *NONE, *NONE], [2, crf.OWN_ROW, 1, 1, 0, *NONE]], np.int32)
# The first is inflected.
READINGS = np.array([[3, crf.OWN_ROW, 6, *NONE, *NONE], [4, crf.OWN_ROW, 7, 3, 0, *NONE]], np.int32)
VIEWS = np.array([[CASE, CLASS, CASE | MOOD, 0, LOW], [CLASS, 0, 0, CLASS, 0]], np.uint64)


def mix(key, value):
    number = ((key << 32) | value) * 0x9E3779B97F4A7C15 % 2**64
    return ((number ^ (number >> 29)) * 0xBF58476D1CE4E5B9 % 2**64) >> 32


def mix_tag(key, tag):
    return mix(mix(key, tag & LOW), tag >> 32)


def bits(tag):
    return [bit for bit in range(64) if tag >> bit & 1]


class Case:
    """A random sentence of three words and a random model."""

    def __init__(self, seed):
        generator = np.random.default_rng(seed)
        kinds, self.words, self.splits = [], [], {}
        for _ in range(3):
            kinds.append(crf.WORD)
            self.words.append([])
            for size in generator.integers(1, 3, generator.integers(1, 3)):
                rows = range(len(kinds) + 1, len(kinds) + 1 + size)
                self.splits |= dict.fromkeys(rows, len(kinds))
                self.words[-1] += rows
                kinds += [crf.FIRST_TOKEN] + [crf.LATER_TOKEN] * size
        self.kinds = np.array(kinds, np.uint8)
        self.attributes = generator.choice([5, 7, 9], (len(kinds), 8)).astype(np.uint32)
        self.tags = {}
        for row in self.splits:
            base = int(generator.choice([0, 1, 3, 6])) | int(generator.choice([0, 1, 3])) << 40
            edges = [int(each) << 8 for each in generator.integers(0, 3, 2)]
            self.tags[row] = [base | int(generator.integers(1, 3)) << 8, *edges]
            self.attributes[row, :6] = [h for tag in self.tags[row] for h in (tag & LOW, tag >> 32)]
        self.priors = generator.normal(size=len(kinds)).astype(np.float32)
        self.batch = crf.HashedBatch(self.attributes, self.kinds, self.priors)
        self.found = [crf.TokenTemplates(each).keys(self.batch) for each in (SPLITS, READINGS)]
        # The model lacks the last feature.
        self.keys = np.unique(self.found[0][self.kinds == crf.FIRST_TOKEN])[:-1]
        self.table = len(self.keys) * crf.TAG_BITS
        self.weights = generator.normal(0, 0.4, self.table + TABLE).astype(np.float32)
        # A reading is wrong, right, or right in one case. Some words have no right state.
        self.answers = generator.choice([0, 2**62 - 1, 2**62 - 7], len(kinds)).astype(np.uint64)

    def kernel(self, most_states=100, beam=1e9, weights=None, *steps):
        templates = crf.TokenTemplates(SPLITS), crf.TokenTemplates(READINGS)
        endings = np.array([CASE, MOOD], np.uint64)
        weights = self.weights if weights is None else weights
        return crf.ReadingCrf(
            *templates, 1, VIEWS, endings, most_states, beam, self.keys, weights, *steps
        )

    def states(self, word, only_answers):
        found = []
        for row in word:
            base = self.tags[row][0]
            endings = ([1 << bit for bit in bits(base & mask)] or [0] for mask in (CASE, MOOD))
            found += [(row, base & CLASS | case | mood) for case, mood in product(*endings)]
        right = [(r, t) for r, t in found if self.answers[r] and not t & ~int(self.answers[r])]
        return (only_answers and right) or found

    def emission(self, row, tag):
        features = np.flatnonzero(np.isin(self.keys, self.found[0][self.splits[row]]))
        inflected, plain = map(int, self.found[1][row])
        scalars = [self.table + key % TABLE for key in (mix_tag(inflected, tag), plain)]
        return [f * 64 + bit for f in features for bit in [*bits(tag), 63]] + scalars

    def transition(self, before, after):
        for v, view in enumerate(VIEWS.tolist()):
            left, right = mix(v, 1), mix(v, 2)
            if before:
                last = self.tags[before[0]][2] or before[1]
                left = mix_tag(mix_tag(2 * v, before[1] & view[0]), last & view[1])
            if after:
                first, clitics = self.tags[after[0]][1] or after[1], self.attributes[after[0], 6]
                right = mix_tag(mix(2 * v + 1, int(clitics) & view[4]), after[1] & view[2])
                right = mix_tag(right, first & view[3])
            yield self.table + (left ^ right) % TABLE

    def enumerate(self, only_answers=False):
        """Every sequence of (row, tag), with its weights' indices and its probability."""
        every = list(product(*(self.states(word, only_answers) for word in self.words)))
        indices = [
            [i for state in path for i in self.emission(*state)]
            + [i for pair in pairwise([None, *path, None]) for i in self.transition(*pair)]
            for path in every
        ]
        scores = [
            self.weights[own].sum(dtype=float) + sum(self.priors[row] for row, _ in path)
            for path, own in zip(every, indices, strict=True)
        ]
        return zip(every, indices, np.exp(scores - np.logaddexp.reduce(scores)), strict=True)


@pytest.mark.parametrize("only_answers", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_posteriors_and_tags_are_those_of_enumeration(seed, only_answers):
    case, marginals = Case(seed), Counter()
    for path, _, probability in case.enumerate(only_answers):
        marginals.update(dict.fromkeys(path, probability))
    posteriors, tags = case.kernel().decode(case.batch, case.answers if only_answers else None)
    for row in case.splits:
        own = {tag: value for (other, tag), value in marginals.items() if other == row}
        assert posteriors[row] == pytest.approx(sum(own.values()), abs=1e-5)
        assert not own or tags[row] == max(own, key=own.get)


@pytest.mark.parametrize("seed", range(6))
def test_a_step_follows_the_gradient_of_the_answers_probability(seed):
    case = Case(seed)
    gradient, before = np.zeros(len(case.weights)), case.weights.copy()
    for sign, only_answers in ((1, True), (-1, False)):
        for _, indices, probability in case.enumerate(only_answers):
            np.add.at(gradient, indices, sign * probability)
    # Such large squares make AdaGrad's step a plain one.
    case.kernel().learn(case.batch, case.answers, np.full_like(before, 1e8), 1e3, 0, 0, 0)
    assert abs(gradient).max() > 0.05
    # Errors below 0.002 are not worth a step.
    assert (case.weights - before) * 10 == pytest.approx(gradient, abs=0.02)


def test_a_narrow_beam_keeps_each_words_best_state_and_its_best_answer():
    case = Case(1)

    def score(state):
        return case.weights[case.emission(*state)].sum() + case.priors[state[0]]

    for answers in (None, case.answers):
        posteriors, tags = case.kernel(most_states=1).decode(case.batch, answers)
        for word in case.words:
            row, tag = max(case.states(word, answers is not None), key=score)
            assert (posteriors[row], tags[row]) == (pytest.approx(1), tag)


def test_rounded_weights_decode_as_their_floats_do():
    case = Case(2)
    steps = np.rint(case.weights / 0.02).astype(np.int8)
    floats = steps * np.float32(0.02)
    rounded = case.kernel(100, 1e9, floats[case.table :], steps[: case.table], 0.02)
    expected = case.kernel(weights=floats).decode(case.batch)[0]
    assert rounded.decode(case.batch)[0] == pytest.approx(expected, abs=1e-5)
    with pytest.raises(ValueError, match="cannot learn"):
        rounded.learn(case.batch, case.answers, np.ones(TABLE, np.float32), 0.1, 0, 0, 0)


def test_a_batch_decodes_as_its_sentences_do_alone():
    cases, names = [Case(seed) for seed in range(3)], ("attributes", "kinds", "priors")
    arrays = [np.concatenate([getattr(case, name) for case in cases]) for name in names]
    kernel = cases[0].kernel()
    together = kernel.decode(crf.HashedBatch(*arrays, None, [0, 3, 3, 6, 9]))
    alone = zip(*(kernel.decode(case.batch) for case in cases), strict=True)
    for found, parts in zip(together, alone, strict=True):
        assert np.array_equal(found, np.concatenate(parts))


def test_arrays_that_do_not_fit_are_refused():
    case = Case(0)
    with pytest.raises(ValueError, match="do not fit"):
        case.kernel(weights=case.weights[:-1])
    with pytest.raises(ValueError, match="answers"):
        case.kernel().decode(case.batch, case.answers[:-1])
    bare = crf.HashedBatch(case.attributes[:2], case.kinds[:2], case.priors[:2])
    with pytest.raises(ValueError, match="no reading"):
        case.kernel().decode(bare)
