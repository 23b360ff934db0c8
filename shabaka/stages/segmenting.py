"""The stages that give the lattice: from words, or from the tokens or lattices of a file."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import ClassVar

from shabaka.grammar.preparation import Preparation
from shabaka.lattice.lattice import Lattices
from shabaka.lattice.lexicon import Lexicon
from shabaka.lattice.merging import distinct_paths
from shabaka.lattice.normalization import Normalization
from shabaka.lattice.pruning import prune
from shabaka.lattice.settings import LatticeOptions
from shabaka.lattice.tagging import Tagger
from shabaka.lattice.weighing import Weigher
from shabaka.lattice.word_types import WordTypes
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
class TagArcs:
    """Spells given arcs as the model's treebank was spelled, and predicts their tags.

    A token whose word class is in doubt gets an arc for each, unless its file gives its UPOS.
    """

    needs: ClassVar[str] = "lattices"
    gives: ClassVar[str] = "lattices"
    tagger: Tagger
    normalization: Normalization
    threshold: float

    def __call__(self, batch: ParsingBatch) -> None:
        lattices = batch.lattices
        if self.normalization.treebank_steps:
            lattices.forms = list(map(self.normalization.treebank_form, lattices.forms))
        # What `shabaka lattice` wrote was predicted with the pruned arcs in view.
        hints = [own.hint for own in lattices.predictions]
        untagged = [i for i, (a, b) in enumerate(lattices.ranges()) if not all(hints[a:b])]
        tagged = self.tagger.tag(lattices.select(untagged), self.threshold)
        batch.lattices = lattices.replaced(untagged, tagged)


class FixPath:
    """Leaves each lattice only its best path, as a pipeline does."""

    needs: ClassVar[str] = "lattices"
    gives: ClassVar[str] = "lattices paths chances"

    def __call__(self, batch: ParsingBatch) -> None:
        lattices = batch.lattices
        paths = lattices.along(lattices.best_paths(lattices.weights))
        batch.chances = [1.0] * len(paths.forms)
        for sentence in lattices.branching().nonzero()[0].tolist():
            own, totals = paths.rows(sentence), dict[int, float]()
            for word, weight in zip(paths.words[own], paths.weights[own].tolist(), strict=True):
                totals[word] = totals.get(word, 0) + weight
            batch.chances[own] = [math.exp(min(totals[word], 0)) for word in paths.words[own]]
        batch.lattices, batch.paths = paths, replace(paths)
