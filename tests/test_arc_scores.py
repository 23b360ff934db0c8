from math import log

import numpy as np
import pytest

from shabaka.grammar.lexicon import Vocabulary
from shabaka.grammar.pieces import arc_scores
from shabaka.grammar.settings import SearchSettings
from shabaka.lattice.lattice import Arc, Lattice, Lattices

SETTINGS = SearchSettings(arc_scale=2, frequency_weight=0.5, unseen_count=1, unanalyzed_penalty=3)
ENTRIES = np.array([[0, 0, 7], [1, 0, 2], [1, 1, 1]], np.int32)
HINTED = Vocabulary(["و\tCCONJ", "جلس\tVERB"], ENTRIES)
ARCS = [
    Arc(0, 1, "و", -1.0, hint="CCONJ"),
    Arc(0, 2, "وجلس", -0.5, hint="X"),
    Arc(1, 2, "جلس", 0.0, hint="VERB"),
]
WORDS = np.array([0, -1, 1], np.int32)


def scores(arcs, words, vocabulary):
    return arc_scores(Lattices.of([Lattice(arcs)]), words, vocabulary, SETTINGS).tolist()


def test_rare_and_unanalyzed_tokens_lose():
    expected = [-2 + log(10 / 10) / 2, -1 + log(1 / 10) / 2 - 3, log(2 / 10) / 2]
    assert scores(ARCS, WORDS, HINTED) == pytest.approx(expected)


def test_only_the_weights_count_on_one_path_or_without_hints():
    assert scores(ARCS[::2], WORDS[::2], HINTED) == [-2, 0]
    plain = Vocabulary(["و", "جلس"], ENTRIES)
    assert scores(ARCS, WORDS, plain) == [-2, -1, 0]
