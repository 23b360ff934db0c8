"""The tuned constants of segmentation."""

from dataclasses import dataclass
from typing import Literal, get_args

from shabaka.treebank.errors import InputError

Weights = Literal["contextual", "unigram", "unweighted"]


@dataclass(frozen=True, slots=True)
class LatticeOptions:
    """How a lattice is weighted and pruned. None turns a kind of pruning off."""

    weights: Weights = "contextual"
    # The most analyses that a word keeps.
    top_k: int | None = None
    # The least posterior of an analysis that is kept. Half of 1%, so that a rival at 1%
    # stays; docs/segmentation.md has coverage and size at other values.
    threshold: float | None = 0.005

    def __post_init__(self) -> None:
        if self.weights not in get_args(Weights):
            raise InputError(f"{self.weights!r} is not one of {', '.join(get_args(Weights))}")
        if self.top_k is not None and self.top_k < 1:
            raise InputError(f"a word cannot keep {self.top_k} analyses; give 1 or more")
        if self.threshold is not None and not 0 <= self.threshold <= 1:
            raise InputError(f"the threshold {self.threshold} is no probability; give 0 to 1")


@dataclass(frozen=True, slots=True)
class Settings:
    # Analyses below this posterior are left out of the lattice. Half of 1%, so that a
    # rival at 1% stays; docs/segmentation.md has coverage and size at other values.
    threshold: float = 0.005
    # Training sees each of this many runs of sentences through a lexicon made from the
    # others. Five did better than 10 or 30 on news sources held out of PADT.
    folds: int = 5
    # The L2 penalty, the L-BFGS steps, and the smallest weight stored: tuned on PADT dev.
    penalty: float = 1.0
    iterations: int = 80
    smallest_weight: float = 0.02
    # An analysis this many nats behind the best on the word alone is not scored in context.
    # No limit gives the same best paths on PADT dev.
    beam: float = 9.0
    # A treebank's sentences are taken to be paragraphs if a reader would split more than
    # this share of them. It is 8% in PADT, where a classifier of ends did no better.
    run_on_share: float = 0.04
    # Word types kept analyzed, at about 1 kB each.
    cache_size: int = 50_000


SETTINGS = Settings()
