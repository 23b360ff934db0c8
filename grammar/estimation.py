"""Expectation-maximization over the substates of fixed trees."""

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shabaka.grammar.corpus import Corpus
from shabaka.grammar.counts import Counts
from shabaka.grammar.latent import LatentGrammar, Level
from shabaka.grammar.lexicon import fit_guesser, train_lexicon
from shabaka.grammar.settings import TrainingSettings
from shabaka.grammar.substate_table import SubstateTable, aligned_zeros, padded
from shabaka.parser_ext import em

Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]

# A shard has counts of its own, and summing them must cost little beside making them.
_NODES_IN_SHARD = 40_000
_MOST_SHARDS = 16
# The count of a substate that no tree uses, which keeps shares defined.
_LEAST_TOTAL = 1e-30
# The M-step is done in this many tasks, each a run of symbols.
_TASKS = 4


class TrainingSet:
    """`run` maps a function over tasks, in order, on any number of threads.

    The shards do not depend on the threads and are summed in order, so neither does the model.
    """

    def __init__(self, corpus: Corpus, settings: TrainingSettings, run: Map) -> None:
        self.corpus, self.settings, self.run = corpus, settings, run
        self.backbone = backbone = corpus.backbone
        self.lexicon, self.examples = train_lexicon(corpus, settings)
        vocabulary = self.lexicon.vocabulary
        tags, _, counts = vocabulary.entries.T
        symbols = backbone.first_tag + tags
        self.trees = em.GoldTrees(
            corpus.nodes, corpus.starts, backbone.rules, symbols, len(backbone.names)
        )
        # Emissions leave out P(word | tag), which no substate changes.
        self.word_likelihood = float(counts @ np.log(counts / vocabulary.tag_counts[tags]))
        doublings = max(round(np.log2(len(corpus.nodes) / _NODES_IN_SHARD)), 0)
        shards = min(2**doublings, _MOST_SHARDS)
        cuts = np.searchsorted(corpus.starts, np.linspace(0, len(corpus.nodes), shards + 1))
        self.shards: list[tuple[int, int]] = list(pairwise(cuts.tolist()))


class Estimator:
    """EM over one set of substates. `counts` holds the latest expectations."""

    def __init__(self, data: TrainingSet, counts: Counts, smooth: bool = False) -> None:
        self.data, self.settings, self.first_tag = data, data.settings, data.backbone.first_tag
        self.smoothers = _smoothers(counts, self.settings) if smooth else None
        substates = counts.substates[self.first_tag :]
        # For each tag: the guesser of substates from word features, and its guess by entry.
        self.weights = SubstateTable(data.lexicon.feature_totals, substates)
        self.priors = SubstateTable(np.ones_like(substates), substates)
        self.guesses = SubstateTable(counts.table.rows[self.first_tag :], substates)
        self.likelihood = -np.inf
        self._use(counts)

    def _use(self, counts: Counts) -> None:
        self.counts, self.parameters = counts, counts.table.empty_like()
        size = len(self.parameters.values)
        self.shard_counts = aligned_zeros(len(self.data.shards) * size).reshape(-1, size)
        rules, self.emissions = self.parameters.cut(self.first_tag)
        self.table = em.RuleTable(
            counts.backbone.rules, counts.substates, counts.row_starts, counts.row_substates, rules
        )
        cuts = np.searchsorted(self.parameters.starts, np.linspace(0, size, _TASKS + 1))
        self.tasks = [range(*pair) for pair in pairwise(cuts.tolist())]

    def iterate(self, iterations: int) -> None:
        for iteration in range(iterations):
            if iteration and iteration % self.settings.compaction_period == 0:
                self._compact()
            self._maximize(guess=iteration % self.settings.guess_period == 0)
            self._expect()

    def merged(self) -> Counts:
        """Undo the splits that help the likelihood least. Every symbol but the root has twins."""
        twins = np.maximum(np.concatenate(self.counts.totals()[1:]), _LEAST_TOTAL).reshape(-1, 2)
        shares = np.append(1, twins / twins.sum(axis=1, keepdims=True))
        losses = np.zeros((len(self.data.shards), len(shares)))
        self._expect(shares, losses)
        order = np.argsort(losses.sum(axis=0)[1::2], kind="stable")
        marks = np.zeros(len(shares), np.bool_)
        marks[2::2][order[: int(len(order) * self.settings.merged_share)]] = True
        return self.counts.merge(np.split(marks, np.cumsum(self.counts.substates)[:-1]))

    def grammar(self) -> LatentGrammar:
        self._compact()
        self._maximize(guess=True)
        cycles = self.counts.cycles
        pruning = [cycle for cycle in self.settings.pruning_cycles if cycle < cycles]
        totals = [np.maximum(total, _LEAST_TOTAL) for total in self.counts.totals()]
        return LatentGrammar(
            cycles,
            [self._level(cycle, totals[self.first_tag :]) for cycle in [*pruning, cycles]],
            np.concatenate(totals).astype(np.float32),
            np.minimum(self.emissions, np.finfo(np.float16).max).astype(np.float16),
            self.weights.values.astype(np.float16),
            self.priors.values,
        )

    def _level(self, cycles: int, tag_totals: list[NDArray[np.float64]]) -> Level:
        projection = self.counts.project(cycles)
        table, matrices = projection.table.empty_like(), _smoothers(projection, self.settings)
        for symbol, counts in enumerate(projection.table.padded_blocks[: self.first_tag]):
            em.estimate(counts, matrices[symbol], table.padded_blocks[symbol])
        ancestors = self.counts.ancestors(cycles)[self.first_tag :]
        shares = [
            totals / np.bincount(groups, totals)[groups]
            for groups, totals in zip(ancestors, tag_totals, strict=True)
        ]
        return Level(
            projection.substates,
            projection.row_starts,
            projection.row_substates,
            table.cut(self.first_tag)[0],
            np.concatenate(ancestors).astype(np.int32),
            np.concatenate(shares).astype(np.float32),
        )

    def _compact(self) -> None:
        self._use(self.counts.without_rows_below(self.settings.least_count))

    def _expect(
        self, shares: NDArray[np.float64] | None = None, losses: NDArray[np.float64] | None = None
    ) -> None:
        """Recount. Given the twins' shares, also find each shard's losses from merging them."""
        starts = self.parameters.starts

        def count(shard: int) -> float:
            counts, cut = self.shard_counts[shard], starts[self.first_tag]
            return self.data.trees.expect(
                *self.data.shards[shard],
                self.table,
                self.emissions,
                counts[:cut],
                counts[cut:],
                shares,
                None if losses is None else losses[shard],
            )

        def gather(symbols: range) -> None:
            first, last = starts[symbols.start], starts[symbols.stop]
            em.sum_shards(self.shard_counts, self.counts.table.values, first, last)

        scores = self.data.run(count, range(len(self.data.shards)))
        self.likelihood = self.data.word_likelihood + sum(scores)
        list(self.data.run(gather, self.tasks))

    def _maximize(self, guess: bool) -> None:
        counts, values = self.counts.table.padded_blocks, self.parameters.padded_blocks
        guesses = [None] * self.first_tag + self.guesses.padded_blocks

        def estimate(symbols: range) -> None:
            for symbol in symbols:
                if guess and symbol >= self.first_tag:
                    self._guess(symbol - self.first_tag, counts[symbol])
                smoother = self.smoothers[symbol] if self.smoothers else None
                backoff = self.settings.substate_backoff
                em.estimate(counts[symbol], smoother, values[symbol], guesses[symbol], backoff)

        list(self.data.run(estimate, self.tasks))

    def _guess(self, tag: int, counts: NDArray[np.float64]) -> None:
        """Refit the guesser, so that words with like features lean to like substates."""
        examples, weights = self.data.examples[tag], self.weights.padded_blocks[tag]
        guesses, (prior,) = self.guesses.padded_blocks[tag], self.priors.padded_blocks[tag]
        sightings = np.maximum(counts @ np.ones(len(prior)), _LEAST_TOTAL)
        prior[:] = np.ones(len(counts)) @ counts / sightings.sum()
        np.divide(counts, sightings[:, None], out=guesses)
        fit_guesser(self.settings.substate_guesser, examples, guesses, prior, weights)
        em.predict_softmax(examples, prior, weights, guesses)
        guesses *= prior


def _smoothers(counts: Counts, settings: TrainingSettings) -> list[NDArray[np.float32]]:
    """For each symbol, the matrix that turns a row of its values into the smoothed row."""
    rates = (settings.rule_smoothing, settings.word_smoothing)
    return [
        _smoother(codes, rates[symbol >= counts.backbone.first_tag], settings.kinship)
        for symbol, codes in enumerate(counts.codes)
    ]


def _smoother(codes: NDArray[np.int64], rate: float, kinship: float) -> NDArray[np.float32]:
    """A substate takes `rate` of its value from the others, and most from its nearest kin."""
    cycles_apart = np.frexp(codes[:, None] ^ codes)[1]
    others = np.where(cycles_apart > 0, kinship**cycles_apart, 0)
    matrix = np.eye(1)
    if len(codes) > 1:
        matrix = rate * others / others.sum(axis=0) + (1 - rate) * np.eye(len(codes))
    return np.pad(matrix, (0, padded(len(codes)) - len(codes))).astype(np.float32)
