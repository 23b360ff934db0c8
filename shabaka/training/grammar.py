"""Training the grammar, and the small ones whose trees guide the dependency parsers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from shabaka.corpus.parallel import ordered_map
from shabaka.dependency.settings import ParserSettings
from shabaka.evaluation.brackets import score_brackets
from shabaka.grammar.conversion.from_brackets import Dependencies, apply_head_rules
from shabaka.grammar.decoding import ChartParser, Request
from shabaka.grammar.preparation import Preparation
from shabaka.grammar.product import Grammar
from shabaka.grammar.training import train_grammar
from shabaka.lattice.lattice import Lattice, Lattices
from shabaka.stages.attaching import guide_tokens
from shabaka.storage.checkpoint import digest
from shabaka.storage.section import Section, pack_strings
from shabaka.training.options import GrammarOptions
from shabaka.training.run import Run
from shabaka.training.sentences import TrainingSentences
from shabaka.treebank.folds import deal_folds
from shabaka.treebank.sentence import Token
from shabaka.treebank.tree import Outline, Tree

_BATCH_SENTENCES = 32


class Dev(NamedTuple):
    """Gold trees, and their leaves as the chart is given them."""

    trees: list[Tree]
    lattices: Lattices

    @classmethod
    def untagged(cls, trees: list[Tree]) -> Dev:
        forms = ([leaf.form or "" for leaf in tree.leaves()] for tree in trees)
        return cls(trees, Lattices.of(list(map(Lattice.from_tokens, forms))))

    def bracket_f1(self, grammar: Grammar, threads: int) -> float:
        forms = iter(self.lattices.forms)
        outlines = _parse(grammar, self.lattices, range(len(self.trees)), threads)
        return score_brackets(self.trees, (Tree.from_outline(each, forms) for each in outlines)).f1


def train(
    run: Run[GrammarOptions],
    preparation: Preparation,
    trees: list[Tree],
    dev: Dev | None,
    hints: list[list[str]] | None = None,
) -> tuple[Grammar, list[dict[str, Any]]]:
    """The grammar, and its history for the model's record."""
    settings = run.options.settings
    data = map(digest, (trees, hints or (), dev.trees if dev else ()))
    grammar, history = train_grammar(
        trees,
        preparation,
        settings,
        hints=hints,
        score=(lambda grammar: dev.bracket_f1(grammar, run.threads)) if dev else None,
        threads=run.threads,
        checkpoint=run.checkpoint("grammar", *data, preparation, settings),
        report=run.report,
    )
    return grammar, [cycle._asdict() for cycle in history]


def find_guides(
    run: Run[GrammarOptions], sentences: TrainingSentences, settings: ParserSettings
) -> list[list[Token]]:
    """The head rules' tree for each sentence, by a small grammar that has not seen it."""
    trees, hints, preparation = sentences.trees, sentences.hints(), sentences.preparation
    cycles = min(run.options.cycles, settings.guide_cycles)
    small = replace(run.options.settings, cycles=cycles, grammars=1)

    def jackknife() -> Section:
        found: dict[int, Dependencies] = {}
        for fold in deal_folds(len(trees), settings.guide_folds):
            rest = sorted({*range(len(trees))} - {*fold}) or fold
            own_trees, own_hints = [trees[i] for i in rest], [hints[i] for i in rest]
            grammar, _ = train_grammar(
                own_trees, preparation, small, hints=own_hints, threads=run.threads
            )
            outlines = _parse(grammar, sentences.lattices, fold, run.threads)
            for i, outline in zip(fold, outlines, strict=True):
                tokens = sentences.gold["catib"][i].tokens
                forms, roles = [t.form for t in tokens], [t.role for t in tokens]
                found[i] = apply_head_rules(outline, forms, roles, single_root=True)
        rows = [found[i] for i in range(len(trees))]
        arrays = {
            "tags": pack_strings(tag for arcs in rows for tag in arcs.tags),
            "relations": pack_strings(relation for arcs in rows for relation in arcs.relations),
        }
        heads = np.array([head for arcs in rows for head in arcs.heads], np.int32)
        return Section(arrays={**arrays, "heads": heads})

    inputs = digest(trees), digest(hints), preparation, small, settings
    section = run.checkpoint("guides", *inputs).load_or_make(jackknife)
    heads = section.array("heads", np.int32).tolist()
    tokens = guide_tokens(heads, section.strings("relations"), section.strings("tags"))
    return [tokens[a:b] for a, b in sentences.lattices.ranges()]


def _parse(
    grammar: Grammar, lattices: Lattices, numbers: Sequence[int], threads: int
) -> Iterator[Outline]:
    """The best trees of these sentences."""
    chart, request = ChartParser(grammar), Request()

    def parse_batch(first: int) -> list[Outline]:
        read = chart.read(lattices.select(numbers[first : first + _BATCH_SENTENCES]), request)
        return [found.derivations[0].outline for found in chart.search(read, request)]

    firsts = range(0, len(numbers), _BATCH_SENTENCES)
    return chain.from_iterable(ordered_map(parse_batch, firsts, threads))
