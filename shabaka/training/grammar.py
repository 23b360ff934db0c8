"""Training the grammar, and the small ones whose trees guide the dependency parsers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

from shabaka.corpus.parallel import ordered_map
from shabaka.dependency.settings import ParserSettings
from shabaka.evaluation.brackets import score_brackets
from shabaka.grammar.conversion.from_brackets import apply_head_rules
from shabaka.grammar.decoding import ChartParser, Request
from shabaka.grammar.product import Grammar
from shabaka.grammar.training import train_grammar
from shabaka.lattice.lattice import Lattices
from shabaka.stages.attaching import guide_tokens
from shabaka.storage.checkpoint import digest
from shabaka.storage.section import Section, pack_strings
from shabaka.training.options import GrammarOptions
from shabaka.training.run import Run
from shabaka.training.sentences import Brackets, TrainingSentences
from shabaka.treebank.folds import deal_folds
from shabaka.treebank.sentence import Token
from shabaka.treebank.tree import Outline, Tree

_BATCH_SENTENCES = 32


def train(
    run: Run[GrammarOptions], sentences: Brackets, dev: Brackets | None
) -> tuple[Grammar, list[dict[str, Any]]]:
    """The grammar, and its history for the model's record."""
    preparation, settings = sentences.preparation, run.options.settings
    data = map(digest, (sentences.trees, sentences.hints, dev.trees if dev else ()))
    grammar, history = train_grammar(
        sentences.trees,
        preparation,
        settings,
        hints=sentences.hints,
        score=partial(_bracket_f1, dev, run.threads) if dev else None,
        threads=run.threads,
        checkpoint=run.checkpoint("grammar", *data, preparation, settings),
        report=run.report,
    )
    return grammar, [cycle._asdict() for cycle in history]


def find_guides(
    run: Run[GrammarOptions], sentences: TrainingSentences, settings: ParserSettings
) -> list[list[Token]]:
    """The head rules' tree for each sentence, by a small grammar that has not seen it."""
    trees, hints, preparation = sentences.trees, sentences.hints, sentences.preparation
    cycles = min(run.options.cycles, settings.guide_cycles)
    small = replace(run.options.settings, cycles=cycles, grammars=1)

    def jackknife() -> Section:
        found: list[list[str]] = [[] for _ in trees]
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
                arcs = apply_head_rules(outline, forms, roles, single_root=True)
                found[i] = list(map("{} {} {}".format, arcs.heads, arcs.relations, arcs.tags))
        return Section(arrays={"arcs": pack_strings(chain.from_iterable(found))})

    inputs = digest(trees), digest(hints), preparation, small, settings
    section = run.checkpoint("guides", *inputs).load_or_make(jackknife)
    heads, relations, tags = zip(*map(str.split, section.strings("arcs")), strict=True)
    tokens = guide_tokens(map(int, heads), relations, tags)
    return [tokens[a:b] for a, b in sentences.lattices.ranges()]


def _bracket_f1(gold: Brackets, threads: int, grammar: Grammar) -> float:
    forms = iter(gold.lattices.forms)
    outlines = _parse(grammar, gold.lattices, range(len(gold.trees)), threads)
    return score_brackets(gold.trees, (Tree.from_outline(each, forms) for each in outlines)).f1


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
