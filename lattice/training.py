"""Train the segmenter, and tag its training sentences as if they were new."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shabaka.lattice.analysis import Analysis
from shabaka.lattice.builtin import BuiltinAnalyzer
from shabaka.lattice.encoding import RowEncoder, Rows
from shabaka.lattice.labels import Label, LabelSet
from shabaka.lattice.lattice import Lattice
from shabaka.lattice.lexicon import Lexicon, Observation
from shabaka.lattice.segmenter import Segmenter
from shabaka.lattice.settings import SETTINGS, Settings
from shabaka.lattice.splitting import Habits
from shabaka.lattice.tagging import token_analysis
from shabaka.lattice.templates import template_table
from shabaka.lattice.usage import Usage
from shabaka.lattice.weighing import label_kernel
from shabaka.lattice.weights import Weights
from shabaka.lattice.word_types import Given
from shabaka.parser_ext import crf
from shabaka.treebank.errors import InputError
from shabaka.treebank.folds import deal_folds
from shabaka.treebank.forms import clean, fixed_tags
from shabaka.treebank.sentence import Sentence, Word


class _Example(NamedTuple):
    """A sentence's lattice with its right path, and that path alone."""

    lattice: list[Rows]
    answers: NDArray[np.int32]
    path: list[Rows]


def train_segmenter(
    sentences: Iterable[Sentence],
    analyses: Sequence[Given | None] | None = None,
    threads: int = 1,
    *,
    usage: Usage | None = None,
    settings: Settings = SETTINGS,
) -> tuple[Segmenter, list[Lattice]]:
    """The segmenter, and each sentence's own tokens as tagged by a model that never saw it.

    Each fold is described by a lexicon made without it, so that the weights know how far to
    trust a lexicon. A CRF is trained without each fold, and the segmenter gets their mean weights.
    """
    sentences, usage = list(sentences), usage or Usage.empty()
    full = [i for i, sentence in enumerate(sentences) if sentence.words]
    if not full:
        raise InputError("there are no words to train the segmenter on; give a treebank with some")
    gold = [[Label.of(token) for token in sentence.tokens] for sentence in sentences]
    labels, numbers = LabelSet.learn(Counter(each for row in gold for each in row), settings)
    observed = [_observe(sentence) for sentence in sentences]
    everything = _count(observed)
    runs = [[full[i] for i in fold] for fold in deal_folds(len(full))]
    lexicon = Lexicon.learn(everything.items())
    # A tiny treebank's folds share too few words to show what a seen word is worth.
    also = [lexicon] if everything.total() < settings.tiny_words else []
    folds: list[list[_Example]] = []
    for run in runs:
        folds.append([])
        rest = Lexicon.learn((everything - _count(observed[i] for i in run)).items())
        for known in (rest, *also):
            fold = _Fold(known, RowEncoder(known, usage, labels, settings))
            for i in run:
                given = analyses[i] if analyses else None
                fold.add(sentences[i], observed[i], [numbers[each] for each in gold[i]], given, i)
            folds[-1] += fold.examples
    encoder = fold.encoder
    mean = Weights.zeros(_common_features(folds, encoder), *labels.sizes)
    tagged = [Lattice.from_sentence(sentence) for sentence in sentences]
    with ThreadPoolExecutor(threads) as pool:
        fitted = pool.map(partial(_fit, folds, mean.keys, encoder), range(len(folds)))
        for run, (weights, found) in zip(runs, fitted, strict=True):
            np.add(mean.values, weights.values / len(folds), out=mean.values)
            for i, row in zip(run, found[: len(run)], strict=True):
                own = labels.fitted(row, [fixed_tags(arc.form) for arc in tagged[i].arcs])
                tagged[i] = tagged[i].with_predictions([labels.predictions[n] for n in own])
    return Segmenter(
        lexicon,
        usage,
        labels,
        mean.rounded(settings),
        Habits.learn(sentences, settings.run_on_share),
    ), tagged


def _observe(sentence: Sentence) -> list[Observation | None]:
    forms = ["", *(word.form for word in sentence.words), ""]
    # A word that stands twice in a row is mostly a slip, which PADT leaves unanalyzed.
    return [
        None if word.form in (forms[i], forms[i + 2]) else Observation.of(word)
        for i, word in enumerate(sentence.words)
    ]


def _count(sentences: Iterable[Sequence[Observation | None]]) -> Counter[Observation]:
    return Counter(seen for sentence in sentences for seen in sentence if seen)


def _is_unanalyzed(seen: Observation) -> bool:
    """Whether annotators left a clitic on a word that their analyzer did not know."""
    return seen.tag == "X" and seen.analysis.forms[0].startswith(("وال", "بال", "لل", "ولل"))


class _Fold:
    def __init__(self, lexicon: Lexicon, encoder: RowEncoder) -> None:
        self.encoder, self._analyzer = encoder, BuiltinAnalyzer(lexicon)
        self.examples: list[_Example] = []
        self._built_in: dict[str, tuple[Sequence[Analysis], Rows]] = {}
        self._alone: dict[tuple[str, tuple[str, ...], int], Rows] = {}

    def add(
        self,
        sentence: Sentence,
        observed: Sequence[Observation | None],
        labels: Sequence[int],
        given: Given | None,
        number: int,
    ) -> None:
        lattice, path, answers, done = [], [], [], 0
        for i, (word, seen) in enumerate(zip(sentence.words, observed, strict=True)):
            # Every other sentence goes without, so that the model also works without them.
            analyses, rows = self._candidates(word, given[i] if given and number % 2 else ())
            right = token_analysis([(token.form, token.role) for token in word.tokens])
            path.append(self._only(word, right))
            forms = [analysis.forms for analysis in analyses]
            if not seen or _is_unanalyzed(seen) or right.forms not in forms:
                forms, rows = [right.forms], path[-1]
            lattice.append(rows)
            own = [-1] * len(rows.kinds)
            start = 1 + sum(map(len, forms[: forms.index(right.forms)]))
            own[start : start + len(word.tokens)] = labels[done : done + len(word.tokens)]
            answers += own
            done += len(word.tokens)
        self.examples.append(_Example(lattice, np.array(answers, np.int32), path))

    def _candidates(self, word: Word, given: Sequence[Analysis]) -> tuple[Sequence[Analysis], Rows]:
        form = clean(word.form)
        if given:
            return given, self.encoder.word(form, given)
        if form not in self._built_in:
            analyses = self._analyzer.analyze(form)
            self._built_in[form] = analyses, self.encoder.word(form, analyses)
        return self._built_in[form]

    def _only(self, word: Word, analysis: Analysis) -> Rows:
        key = word.form, analysis.forms, analysis.base
        if key not in self._alone:
            self._alone[key] = self.encoder.word(clean(word.form), [analysis])
        return self._alone[key]


def _common_features(
    folds: Sequence[Sequence[_Example]], encoder: RowEncoder
) -> NDArray[np.uint32]:
    templates, settings = crf.TokenTemplates(template_table()), encoder.settings
    right, anywhere = [], []
    for example in (example for fold in folds for example in fold):
        keys = templates.keys(encoder.batch(example.lattice))
        on_path = keys[example.answers >= 0]
        right.append(on_path[on_path != 0])
        anywhere.append(keys[keys != 0])
    common = []
    for found, least in ((right, settings.least_right), (anywhere, settings.least_any)):
        keys, counts = np.unique(np.concatenate(found), return_counts=True)
        common.append(keys[counts >= least])
    return np.union1d(*common)


def _fit(
    folds: Sequence[Sequence[_Example]],
    keys: NDArray[np.uint32],
    encoder: RowEncoder,
    held_out: int,
) -> tuple[Weights, list[list[int]]]:
    """Weights learned without one fold, unless there is no other, and its tokens' labels."""
    settings, weights = encoder.settings, Weights.zeros(keys, *encoder.labels.sizes)
    kernel = label_kernel(encoder.labels, weights, settings)
    examples = [each for i, fold in enumerate(folds) if i != held_out for each in fold]
    examples = examples or list(folds[held_out])
    squares = np.full_like(weights.values, settings.first_square)
    generator = random.Random(held_out)
    needed = settings.least_words // sum(len(example.path) for example in examples)
    for _ in range(max(settings.epochs, min(needed, settings.most_epochs))):
        generator.shuffle(examples)
        for lattice, answers, _ in examples:
            kernel.learn(
                encoder.batch(lattice),
                answers,
                squares,
                settings.rate,
                settings.local_weight,
                settings.dropout,
                generator.getrandbits(32),
            )
    found = []
    for example in folds[held_out]:
        kinds = np.frombuffer(b"".join(rows.kinds for rows in example.path), np.uint8)
        found.append(kernel.decode(encoder.batch(example.path))[1][kinds != crf.WORD].tolist())
    return weights, found
