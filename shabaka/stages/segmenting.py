"""The stages that give the lattice: from words, or from the tokens or lattices of a file."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from operator import attrgetter
from typing import ClassVar

import numpy as np

from shabaka.grammar.preparation import Preparation
from shabaka.lattice.lattice import Arc, Lattices
from shabaka.lattice.lexicon import Lexicon
from shabaka.lattice.merging import distinct_paths
from shabaka.lattice.normalization import Normalization
from shabaka.lattice.pruning import prune
from shabaka.lattice.settings import LatticeOptions
from shabaka.lattice.tagging import Tagger, tag_routes
from shabaka.lattice.weighing import Weigher
from shabaka.lattice.word_types import WordTypes
from shabaka.neural.encoder import WordEncoder
from shabaka.stages.stage import ParsingBatch


@dataclass(frozen=True)
class Analyze:
    """Each word's analyses: its file's, fitted to the treebank, or else the analyzer's."""

    needs: ClassVar[str] = "words"
    gives: ClassVar[str] = "analyses"
    word_types: WordTypes
    normalization: Normalization

    def __call__(self, batch: ParsingBatch) -> None:
        words = batch.words
        given = [
            own and list(map(self.normalization.apply, words.forms[words.rows(i)], own))
            for i, own in enumerate(batch.given_analyses)
        ]
        batch.analyses = self.word_types.analyze(words, given)


@dataclass(frozen=True)
class Weigh:
    needs: ClassVar[str] = "analyses"
    gives: ClassVar[str] = "weighed"
    weigher: Weigher

    def __call__(self, batch: ParsingBatch) -> None:
        batch.weighed = self.weigher.weigh(batch.analyses)


@dataclass(frozen=True)
class ReadWords:
    needs: ClassVar[str] = "analyses weighed"
    gives: ClassVar[str] = "word_states"
    encoder: WordEncoder

    def __call__(self, batch: ParsingBatch) -> None:
        batch.word_states = self.encoder.read(batch.analyses, batch.weighed)


@dataclass(frozen=True)
class Reweigh:
    """The encoder corrects the CRF's weights by the whole sentence."""

    needs: ClassVar[str] = "weighed word_states"
    gives: ClassVar[str] = "weighed"
    encoder: WordEncoder

    def __call__(self, batch: ParsingBatch) -> None:
        batch.weighed = self.encoder.weigh(batch.word_states, batch.weighed)


@dataclass(frozen=True)
class Prune:
    needs: ClassVar[str] = "analyses weighed"
    gives: ClassVar[str] = "lattices"
    options: LatticeOptions
    lexicon: Lexicon

    def __call__(self, batch: ParsingBatch) -> None:
        batch.lattices = prune(batch.analyses, batch.weighed, self.options, self.lexicon)


class ChainTokens:
    needs: ClassVar[str] = "tokens"
    gives: ClassVar[str] = "lattices"

    def __call__(self, batch: ParsingBatch) -> None:
        batch.lattices = Lattices.from_tokens(batch.tokens)


@dataclass(frozen=True)
class MergePaths:
    """Paths that spell the same tokens become one, unless `preparation` tells their tags apart."""

    needs: ClassVar[str] = "given_lattices"
    gives: ClassVar[str] = "lattices"
    preparation: Preparation | None

    def __call__(self, batch: ParsingBatch) -> None:
        tag = self.preparation.tag if self.preparation else None
        batch.lattices = Lattices.of([distinct_paths(each, tag) for each in batch.given_lattices])


@dataclass(frozen=True)
class AnalyzeArcs:
    """Spells given arcs as the model's treebank was spelled, and finds their words' analyses."""

    needs: ClassVar[str] = "lattices"
    gives: ClassVar[str] = "lattices analyses routes"
    tagger: Tagger
    normalization: Normalization

    def __call__(self, batch: ParsingBatch) -> None:
        lattices = batch.lattices
        if self.normalization.treebank_steps:
            lattices.forms = list(map(self.normalization.treebank_form, lattices.forms))
        batch.analyses, batch.routes = self.tagger.analyze(lattices)


@dataclass(frozen=True)
class TagArcs:
    """A token whose word class is in doubt gets an arc for each, unless it came with its UPOS."""

    needs: ClassVar[str] = "lattices analyses routes weighed"
    gives: ClassVar[str] = "lattices word_states"
    threshold: float

    def __call__(self, batch: ParsingBatch) -> None:
        lattices, routes = batch.lattices, batch.routes
        wanted = batch.tokens.upos if hasattr(batch, "tokens") else ()
        tagged = tag_routes(lattices, routes, batch.analyses, batch.weighed, self.threshold, wanted)
        # What `shabaka lattice` wrote was predicted with the pruned arcs in view.
        hints = [own.hint for own in lattices.predictions]
        kept = [i for i, (a, b) in enumerate(lattices.ranges()) if all(hints[a:b])]
        batch.lattices = tagged.replaced(kept, lattices.select(kept)) if kept else tagged
        if words := getattr(batch, "word_states", None):
            # Clitics that came as words of their own were read with their hosts.
            rows, own = np.zeros(len(batch.words.forms), np.intp), lattices.word_rows(batch.words)
            pairs = [
                (arc, word) for word, each in enumerate(routes) for r in each for arc in r.arcs
            ]
            arcs, owners = np.array(pairs, np.intp).reshape(-1, 2).T
            rows[own[arcs]] = words.rows[owners]
            batch.word_states = words._replace(rows=rows)


class FixPath:
    """Leaves each lattice only its best path, as a pipeline does."""

    needs: ClassVar[str] = "lattices"
    gives: ClassVar[str] = "lattices paths"

    def __call__(self, batch: ParsingBatch) -> None:
        batch.paths = batch.lattices.along(batch.lattices.best_paths(batch.lattices.weights))
        batch.lattices = replace(batch.paths)


class WeighBestPath:
    """The chance, by the lattice's weights, that each word is split as on the best path."""

    needs: ClassVar[str] = "lattices"
    gives: ClassVar[str] = "chances"

    def __call__(self, batch: ParsingBatch) -> None:
        batch.chances = []
        for sentence, branches in enumerate(batch.lattices.branching().tolist()):
            lattice = batch.lattices.lattice(sentence)
            by_word = {word: [*own] for word, own in groupby(lattice.arcs, attrgetter("word"))}
            for word, own in groupby(lattice.best_path(), attrgetter("word")):
                path = list(own)
                batch.chances += [_chance(path, by_word[word]) if branches else 1.0] * len(path)


def _chance(path: Sequence[Arc], arcs: Sequence[Arc]) -> float:
    """That of all the ways through a word's arcs that spell the same, whatever their tags."""
    reached = {path[0].source: 0.0}
    for token in path:
        before, reached = reached, {}
        for arc in arcs:
            if arc.source in before and arc.form == token.form:
                weight = before[arc.source] + arc.weight
                reached[arc.target] = np.logaddexp(reached.get(arc.target, -np.inf), weight)
    return math.exp(min(reached.get(path[-1].target, -np.inf), 0))
