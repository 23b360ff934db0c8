"""The conditions for a grammar of any language, whose lattices come from a file."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache

from shabaka.experiments.comparison.conditions import (
    GOLD,
    JOINT,
    ORACLE,
    PIPELINE,
    Condition,
    Kind,
    gold_tokens,
)
from shabaka.experiments.comparison.lattice_words import (
    count_missing,
    nearest_path,
    with_lattice_words,
)
from shabaka.grammar.preparation import HINT_MARK
from shabaka.grammar.product import Grammar
from shabaka.lattice.lattice import Lattice
from shabaka.lattice.reading import read_lattices
from shabaka.lattice.settings import SETTINGS
from shabaka.pipeline import Parser
from shabaka.stages.stage import ParsingBatch
from shabaka.treebank.files import FilePath, file_name, numbered_lines
from shabaka.treebank.reading import Treebank


class LatticeConditions:
    """`gold` has the trees' tokens in the lattices' words."""

    def __init__(
        self,
        treebank: Treebank,
        parser: Parser,
        path: FilePath,
        encoding: str,
        warn: Callable[[str], None],
    ) -> None:
        file, self._parser = file_name(path), parser
        read = list(read_lattices(numbered_lines(path, encoding), file, parser.script, warn))
        self.gold = with_lattice_words([s for s in treebank.sentences if s.words], read, file)
        self._given = self._weighted = [lattice for _, lattice in read]
        self.has_weights = any(arc.weight for each in self._given for arc in each.arcs)
        if not self.has_weights:
            weigh = _log_frequency(parser.model.grammar)
            self._weighted = [
                Lattice([arc._replace(weight=weigh(arc.form)) for arc in each.arcs])
                for each in self._given
            ]

    @property
    def note(self) -> str:
        missing = sum(map(count_missing, self._given, self.gold))
        words = sum(len(sentence.words) for sentence in self.gold)
        return f"The lattices give the {words:,} words, and lack the gold tokens of {missing:,}."

    def all(self) -> Iterator[Condition]:
        weighted, gold = self._weighted, self.gold
        yield Condition(GOLD, "bound", gold_tokens(gold), self._parser.from_tokens)
        yield self._of(PIPELINE, "pipeline", lambda i: Lattice.from_path(weighted[i].best_path()))
        yield self._of(JOINT, "joint", weighted.__getitem__)
        if not self.has_weights:
            yield self._of(f"{JOINT}, unweighted", "joint", self._given.__getitem__)
        yield self._of(
            ORACLE, "bound", lambda i: Lattice.from_path(nearest_path(weighted[i], gold[i]))
        )

    def _of(self, name: str, kind: Kind, lattice: Callable[[int], Lattice]) -> Condition:
        def read(own: slice) -> ParsingBatch:
            batch = ParsingBatch.of_words(self.gold[own])
            batch.given_lattices = list(map(lattice, range(len(self.gold))[own]))
            return batch

        return Condition(name, kind, read, self._parser.from_lattices)


def _log_frequency(grammar: Grammar) -> Callable[[str], float]:
    """Of a token in the grammar's treebank. One that it lacks is rarer for each of its letters."""
    vocabulary, counts = grammar.lexicon.vocabulary, Counter[str]()
    for word, count in zip(vocabulary.words, vocabulary.word_counts.tolist(), strict=True):
        counts[word.partition(HINT_MARK)[0]] += count
    total, letter = math.log(counts.total()), math.log(SETTINGS.unseen_letter)

    @cache
    def weigh(form: str) -> float:
        count = counts[grammar.preparation.key(form)]
        return (math.log(count) if count else len(form) * letter) - total

    return weigh
