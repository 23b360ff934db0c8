"""Split-merge training (Petrov et al. 2006) of one grammar or a product (Petrov 2010)."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from shabaka.grammar.corpus import Corpus
from shabaka.grammar.counts import Counts
from shabaka.grammar.estimation import Estimator, TrainingSet
from shabaka.grammar.latent import LatentGrammar, pack_grammars, unpack_grammars
from shabaka.grammar.preparation import Preparation
from shabaka.grammar.product import Grammar
from shabaka.grammar.settings import TrainingSettings
from shabaka.storage.checkpoint import Checkpoint
from shabaka.storage.section import Section
from shabaka.treebank.tree import Tree


class Cycle(NamedTuple):
    """The outcome of one cycle of one grammar, both counted from 1."""

    grammar: int
    cycle: int
    substates: int
    likelihood: float  # of the training trees, as a natural logarithm
    dev_f1: float | None

    def __str__(self) -> str:
        dev = "" if self.dev_f1 is None else f", dev F1 {self.dev_f1:.2f}"
        return (
            f"grammar {self.grammar}, cycle {self.cycle}: {self.substates} substates, "
            f"log likelihood {self.likelihood:.0f}{dev}"
        )


def train_grammar(
    trees: Iterable[Tree],
    preparation: Preparation,
    settings: TrainingSettings,
    *,
    hints: Sequence[Sequence[str]] | None = None,
    score: Callable[[Grammar], float] | None = None,
    threads: int = 1,
    checkpoint: Checkpoint | None = None,
    report: Callable[[Cycle], None] = lambda cycle: None,
) -> tuple[Grammar, list[Cycle]]:
    """Train on trees that `preparation` has cleaned.

    `hints` has a string for each leaf, and the arcs to be parsed must then have them too. With
    `score`, each grammar is that of its best cycle. The checkpoint is written after every cycle,
    and training resumes from it; the caller removes it once the model is safe.
    """
    corpus = Corpus.from_trees(trees, preparation, hints)
    # `factors` ends with the best so far of the grammar in training.
    counts, factors, history = Counts.unsplit(corpus), [], []
    if checkpoint and (saved := checkpoint.load()):
        counts = Counts.from_section(saved.parts["counts"], corpus.backbone)
        factors = unpack_grammars(saved.parts["factors"])
        history = [Cycle(*cycle) for cycle in saved.meta["history"]]
    for cycle in history:
        report(cycle)

    # BLAS threads would take cores that were not asked for, and change the order of sums.
    with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
        data = TrainingSet(corpus, settings, pool.map if threads > 1 else map)
        rule_counts = corpus.rule_counts.astype(np.float32)

        def product(own: list[LatentGrammar]) -> Grammar:
            return Grammar(preparation, corpus.backbone, rule_counts, data.lexicon, own)

        numbers = range(1, settings.cycles + 1) or [0]
        steps = list(itertools.product(range(1, settings.grammars + 1), numbers))
        for grammar, number in steps[len(history) :]:
            start = counts if number > 1 else Counts.unsplit(corpus)
            random = np.random.default_rng([settings.seed, grammar, number])
            estimator = _run_cycle(data, start, random)
            factor = estimator.grammar()
            f1 = score(product([factor])) if score else None
            earlier = [cycle.dev_f1 or 0 for cycle in history if cycle.grammar == grammar]
            if f1 is None or f1 >= max(earlier, default=f1):
                factors[grammar - 1 :] = [factor]
            counts = estimator.counts
            history.append(
                Cycle(grammar, number, int(factor.substates.sum()), estimator.likelihood, f1)
            )
            if checkpoint:
                parts = {"counts": counts.to_section(), "factors": pack_grammars(factors)}
                checkpoint.save(Section({"history": history}, parts=parts))
            report(history[-1])
    return product(factors), history


def _run_cycle(data: TrainingSet, counts: Counts, random: np.random.Generator) -> Estimator:
    settings = data.settings
    if settings.cycles:
        estimator = Estimator(data, counts.split(random, settings.split_noise))
        estimator.iterate(settings.split_iterations)
        estimator = Estimator(data, estimator.merged())
        estimator.iterate(settings.merge_iterations)
        counts = estimator.counts
    estimator = Estimator(data, counts, smooth=True)
    estimator.iterate(settings.smooth_iterations)
    return estimator
