"""The words, and how likely each tag is for a word, known or not. All grammars share it."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from shabaka.grammar.corpus import Corpus
from shabaka.grammar.preparation import HINT_MARK
from shabaka.grammar.settings import Guesser, TrainingSettings
from shabaka.grammar.substate_table import aligned, aligned_zeros, padded
from shabaka.lattice.affixes import AFFIXES
from shabaka.parser_ext import chart, em
from shabaka.storage.section import Section, pack_strings, require
from shabaka.treebank.arabic import is_arabic, normalize_alif, strip_diacritics

Floats = NDArray[np.float32]


class Vocabulary:
    """An entry is a tag, a word and their count. Entries are sorted by tag."""

    def __init__(self, words: list[str], entries: NDArray[np.int32]) -> None:
        self.words, self.entries = words, entries
        self.numbers = dict(zip(words, range(len(words)), strict=True))
        tags, entry_words, counts = entries.T
        self.word_counts = np.bincount(entry_words, counts, len(words))
        self.tag_counts = np.bincount(tags, counts)
        self.entry_totals = np.bincount(tags).astype(np.int32)
        self.tag_starts = np.append(0, np.cumsum(self.entry_totals))
        # By word, the commonest tag first.
        self.by_word = np.lexsort((-counts, entry_words))
        self.word_starts = np.searchsorted(entry_words[self.by_word], np.arange(len(words) + 1))
        usual = zip(words, tags[self.by_word[self.word_starts[:-1]]].tolist(), strict=True)
        self._usual_tags = {word: tag for word, tag in usual if HINT_MARK not in word}
        self.has_hints = HINT_MARK in words[0]

    def features(self, word: str) -> list[str]:
        key, _, hint = word.partition(HINT_MARK)
        arabic = normalize_alif(strip_diacritics(key)) if is_arabic(key) else ""
        return chart.word_features(key, hint, arabic, AFFIXES, self._usual_tags)

    def common_letters(self) -> set[str]:
        """The letters that tell the treebank's script, from a sample of its words."""
        sample = "".join(
            w.partition(HINT_MARK)[0] for w in self.words[:: 1 + len(self.words) // 1000]
        )
        counts = Counter(filter(str.isalpha, sample))
        return {letter for letter, count in counts.items() if count > counts.total() / 100}

    @property
    def tag_prior(self) -> NDArray[np.float32]:
        prior = aligned_zeros(padded(len(self.tag_counts)))
        prior[: len(self.tag_counts)] = self.tag_counts / self.tag_counts.sum()
        return prior


@dataclass(frozen=True)
class Lexicon:
    vocabulary: Vocabulary
    features: dict[str, int]
    novelty: NDArray[np.float32]  # by word: the weight of the guess beside its counts
    tag_weights: NDArray[np.float32]  # by feature and tag
    # By feature and tag: a row of a grammar's substate weights for that tag, or -1.
    feature_rows: NDArray[np.int32]

    @cached_property
    def feature_totals(self) -> NDArray[np.int32]:
        totals: NDArray[np.int32] = self.feature_rows.max(axis=0) + 1
        return totals

    def scorer(self, first_tag: int) -> chart.TagScorer:
        vocabulary = self.vocabulary
        entries = vocabulary.entries.copy()
        entries[:, 1] = np.arange(len(entries)) - vocabulary.tag_starts[entries[:, 0]]
        return chart.TagScorer(
            first_tag,
            len(vocabulary.tag_counts),
            vocabulary.word_starts.astype(np.int32),
            entries[vocabulary.by_word],
            self.novelty,
            vocabulary.tag_prior,
            self.tag_weights,
        )

    def to_section(self) -> Section:
        arrays: dict[str, NDArray[Any]] = {
            "words": pack_strings(self.vocabulary.words),
            "entries": self.vocabulary.entries,
            "features": pack_strings(self.features),
            "novelty": self.novelty,
            "tag_weights": self.tag_weights,
            "feature_rows": self.feature_rows,
        }
        return Section(arrays=arrays)

    @classmethod
    def from_section(cls, section: Section, tags: int) -> Self:
        words, features = section.strings("words"), section.strings("features")
        entries = section.array("entries", np.int32, (None, 3))
        require(words, "there are no words")
        require(
            (entries >= [0, 0, 1]).all() and (entries[:, :2] < [tags, len(words)]).all(),
            "wrong entry",
        )
        return cls(
            Vocabulary(words, entries),
            dict(zip(features, range(len(features)), strict=True)),
            section.array("novelty", np.float32, (len(words),)),
            aligned(section.array("tag_weights", np.float32, (len(features), padded(tags)))),
            section.array("feature_rows", np.int32, (len(features), tags)),
        )


def train_lexicon(
    corpus: Corpus, settings: TrainingSettings
) -> tuple[Lexicon, list[NDArray[np.int32]]]:
    """The lexicon, and for each tag its entries' features as rows of its substate weights."""
    entries = np.column_stack([corpus.entries, corpus.entry_counts]).astype(np.int32)
    vocabulary = Vocabulary(corpus.words, entries)
    described = [vocabulary.features(word) for word in corpus.words]
    counts = Counter(feature for features in described for feature in features)
    least = min(settings.least_feature_count, len(corpus.words))
    numbers = {name: i for i, name in enumerate(n for n, c in counts.items() if c >= least)}
    width = max(map(len, described))
    examples = np.array(
        [
            [numbers.get(name, -1) for name in names] + [-1] * (width - len(names))
            for names in described
        ],
        np.int32,
    )

    # Rare words are the best model of unseen ones.
    prior = vocabulary.tag_prior
    tags, words, sightings = entries.T
    targets = np.zeros((len(corpus.words), len(prior)), np.float32)
    targets[words, tags] = sightings / vocabulary.word_counts[words]
    rare = vocabulary.word_counts <= settings.rare_word
    weights = aligned_zeros(len(numbers) * len(prior)).reshape(len(numbers), -1)
    fit_guesser(settings.tag_guesser, examples[rare], targets[rare], prior, weights)

    # The extra last row answers to the padding, -1.
    rows = np.full((len(numbers) + 1, len(vocabulary.tag_counts)), -1, np.int32)
    by_tag = []
    for tag, tag_words in enumerate(np.split(words, vocabulary.tag_starts[1:-1])):
        features = examples[tag_words]
        common = np.flatnonzero(np.bincount(features[features >= 0]) >= least)
        rows[common, tag] = np.arange(len(common))
        by_tag.append(rows[features, tag])

    novelty = np.where(vocabulary.word_counts > settings.frequent_word, 0, settings.tag_backoff)
    return Lexicon(vocabulary, numbers, novelty.astype(np.float32), weights, rows[:-1]), by_tag


def fit_guesser(
    guesser: Guesser, examples: NDArray[np.int32], targets: Floats, prior: Floats, weights: Floats
) -> None:
    """Softmax regression from word features, for tags or for the substates of one tag."""
    random = np.random.default_rng(0)
    epochs = [random.permutation(len(examples)) for _ in range(guesser.epochs)]
    order = np.concatenate(epochs, dtype=np.int32)
    weights[:] = 0
    em.fit_softmax(examples, targets, order, prior, weights, guesser.rate, guesser.damping)
