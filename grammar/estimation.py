"""Expectation-maximization over the substates of fixed trees."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shabaka.grammar.corpus import Corpus
from shabaka.grammar.counts import Counts
from shabaka.grammar.latent import LatentGrammar, Level
from shabaka.grammar.lexicon import train_lexicon
from shabaka.grammar.settings import TrainingSettings
from shabaka.grammar.substate_table import SubstateTable
from shabaka.parser_ext import kernels

Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]

_NODES_IN_SHARD = 50_000
_MOST_SHARDS = 32
_TINY = 1e-30


class TrainingSet:
    """What stays the same through training. `run` maps a function over tasks, in order.

    The shards do not depend on the threads, and are summed in order, so neither does the model.
    """

    def __init__(self, corpus: Corpus, settings: TrainingSettings, run: Map) -> None:
        self.corpus, self.settings, self.run = corpus, settings, run
        self.backbone = backbone = corpus.backbone
        self.lexicon, self.examples = train_lexicon(corpus, settings)
        vocabulary = self.lexicon.vocabulary
        tags, _, counts = vocabulary.entries.T
        self.trees = kernels.GoldTrees(
            corpus.nodes,
            corpus.starts,
            backbone.rules,
            backbone.first_tag + tags,
            len(backbone.names),
        )
        self.sightings = np.split(counts.astype(np.float32), vocabulary.tag_starts[1:-1])
        # Emissions leave out P(word | tag), which no substate changes.
        self.word_likelihood = float(counts @ np.log(counts / vocabulary.tag_counts[tags]))
        shards = min(2 ** max(round(np.log2(len(corpus.nodes) / _NODES_IN_SHARD)), 0), _MOST_SHARDS)
        cuts = np.searchsorted(corpus.starts, np.linspace(0, len(corpus.nodes), shards + 1))
        self.shards: list[tuple[int, int]] = list(pairwise(cuts.tolist()))


class Estimator:
    """EM over one set of substates. `counts` holds the latest expectations."""

    def __init__(self, data: TrainingSet, counts: Counts, smoothing: float) -> None:
        self.data, self.settings, self.first_tag = data, data.settings, data.backbone.first_tag
        self.smoothers = self._smoothers(counts, smoothing)
        substates, sizes = counts.substates[self.first_tag :], counts.table.rows[self.first_tag :]
        self.weights = SubstateTable(data.lexicon.feature_totals, substates)
        self.priors = SubstateTable(np.ones_like(substates), substates)
        self.guesses = SubstateTable(sizes, substates)
        self.likelihood = -np.inf
        self.smoothing = smoothing
        self._use(counts)

    def _use(self, counts: Counts) -> None:
        self.counts = counts
        self.parameters = counts.table.empty_like()
        self.buffers = [counts.table.empty_like() for _ in self.data.shards]
        rules, self.emissions = self.parameters.cut(self.first_tag)
        self.table = kernels.RuleTable(
            counts.backbone.rules, counts.substates, counts.row_starts, counts.row_substates, rules
        )

    def iterate(self, iterations: int) -> None:
        for iteration in range(iterations):
            if iteration and iteration % self.settings.compaction_period == 0:
                self.compact()
            self.maximize(guess=iteration % self.settings.guess_period == 0)
            self.expect()

    def compact(self) -> None:
        self._use(self.counts.without_rows_below(self.settings.least_count))

    def expect(self, shares: NDArray[np.float64] | None = None) -> list[Any]:
        """Recount. Given the twins' shares, return each shard's losses from merging them."""

        def count(shard: int) -> tuple[float, NDArray[np.float64] | None]:
            buffer = self.buffers[shard]
            buffer.values.fill(0)
            losses = None if shares is None else np.zeros_like(shares)
            likelihood, _ = self.data.trees.expect(
                *self.data.shards[shard],
                self.table,
                self.emissions,
                *buffer.cut(self.first_tag),
                shares,
                losses,
            )
            return likelihood, losses

        def gather(part: slice) -> None:
            total[part] = self.buffers[0].values[part]
            for buffer in self.buffers[1:]:
                total[part] += buffer.values[part]

        results = list(self.data.run(count, range(len(self.buffers))))
        total = self.counts.table.values
        list(self.data.run(gather, [slice(i, i + 65536) for i in range(0, len(total), 65536)]))
        self.likelihood = self.data.word_likelihood + sum(score for score, _ in results)
        return [losses for _, losses in results]

    def maximize(self, guess: bool) -> None:
        def estimate(symbol: int) -> None:
            counts = self.counts.table.padded_blocks[symbol].astype(np.float32)
            if symbol >= self.first_tag:
                counts = self._back_off(symbol - self.first_tag, counts, guess)
            else:
                _normalize(counts, self.smoothers[symbol], self.parameters.padded_blocks[symbol])

        list(self.data.run(estimate, range(len(self.smoothers))))

    def _back_off(self, tag: int, counts: NDArray[np.float32], guess: bool) -> Any:
        sightings = self.data.sightings[tag]
        guesses, (prior,) = self.guesses.padded_blocks[tag], self.priors.padded_blocks[tag]
        if guess:
            examples, weights = self.data.examples[tag], self.weights.padded_blocks[tag]
            prior[:] = counts.sum(axis=0) / sightings.sum()
            targets = counts / sightings[:, None]
            self.settings.substate_guesser.fit(examples, targets, prior, weights)
            kernels.predict_softmax(examples, prior, weights, guesses)
            guesses *= prior * self.settings.substate_backoff
        counts += guesses
        counts /= (sightings + self.settings.substate_backoff)[:, None]
        totals = sightings @ counts / sightings.sum()
        np.matmul(
            counts,
            self.smoothers[self.first_tag + tag] / np.maximum(totals, _TINY)[:, None],
            out=self.parameters.padded_blocks[self.first_tag + tag],
        )

    def _smoothers(self, counts: Counts, strength: float) -> list[NDArray[np.float32]]:
        rates = (self.settings.rule_smoothing, self.settings.word_smoothing)
        return [
            _smoother(codes, strength * rates[symbol >= self.first_tag], self.settings.kinship)
            for symbol, codes in enumerate(counts.codes)
        ]

    def merged(self) -> Counts:
        totals = self.counts.totals()
        pairs = [np.maximum(total, _TINY).reshape(-1, 2) for total in totals[1:]]
        shares = np.concatenate(
            [[1], *((pair / pair.sum(axis=1, keepdims=True)).ravel() for pair in pairs)]
        )
        losses = sum(self.expect(shares))[1::2]
        marks = np.zeros(len(shares), np.bool_)
        marks[2::2][
            np.argsort(losses, kind="stable")[: int(len(losses) * self.settings.merged_share)]
        ] = True
        return self.counts.merge(np.split(marks, np.cumsum(self.counts.substates)[:-1]))

    def grammar(self) -> LatentGrammar:
        self.compact()
        self.maximize(guess=True)
        counts = self.counts
        totals = counts.totals()
        levels = []
        for cycles in [
            *(c for c in self.settings.pruning_cycles if c < counts.cycles),
            counts.cycles,
        ]:
            projection = counts.project(cycles)
            table = projection.table.empty_like()
            smoothers = self._smoothers(projection, self.smoothing)
            for symbol in range(self.first_tag):
                _normalize(
                    projection.table.padded_blocks[symbol].astype(np.float32),
                    smoothers[symbol],
                    table.padded_blocks[symbol],
                )
            ancestors = counts.ancestors(cycles)[self.first_tag :]
            weights = [np.maximum(total, _TINY) for total in totals[self.first_tag :]]
            shares = [w / np.bincount(a, w)[a] for a, w in zip(ancestors, weights, strict=True)]
            levels.append(
                Level(
                    projection.substates,
                    projection.row_starts,
                    projection.row_substates,
                    table.cut(self.first_tag)[0],
                    np.concatenate(ancestors).astype(np.int32),
                    np.concatenate(shares).astype(np.float32),
                )
            )
        return LatentGrammar(
            counts.cycles,
            levels,
            np.concatenate(totals).astype(np.float32),
            self.emissions.copy(),
            self.weights.values.copy(),
            self.priors.values.copy(),
        )


def _normalize(counts, smoother, out) -> None:
    totals = np.ones(len(counts), np.float32) @ counts
    np.matmul(counts, smoother / np.maximum(totals, _TINY)[:, None], out=out)


def _smoother(codes: NDArray[np.int64], rate: float, kinship: float) -> NDArray[np.float32]:
    from shabaka.grammar.substate_table import padded

    distance = np.frexp(codes[:, None] ^ codes)[1]
    if kinship == 1:
        others = ((distance > 0) & (distance < distance.max())).astype(float)
    else:
        others = np.where(distance > 0, kinship ** distance.astype(float), 0)
    sums = others.sum(axis=0)
    matrix = rate * others / np.maximum(sums, _TINY) + np.diag(1 - rate * (sums > 0))
    return np.pad(matrix, (0, padded(len(codes)) - len(codes))).astype(np.float32)
