"""What a score is made of, kept by sentence so that it can be resampled."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]


class Share(NamedTuple):
    correct: int
    total: int


Shares = dict[str, Share]


def shares(kinds: Iterable[str], verdicts: Iterable[tuple[str | None, bool]]) -> Shares:
    """Of each kind of thing, how many are right."""
    counts = Counter(verdicts)
    return {k: Share(counts[k, True], counts[k, True] + counts[k, False]) for k in kinds}


def percent(part: float, whole: float) -> float:
    return 100 * (part / whole) if whole else 0.0


def integers(values: ArrayLike) -> Integers:
    return np.asarray(values, dtype=np.int64)


def offsets(lengths: ArrayLike) -> Integers:
    """Where pieces of these lengths begin when laid end to end, and where the last ends."""
    return np.concatenate([[0], np.cumsum(integers(lengths))])


def owners(starts: Integers) -> Integers:
    """For each item, the piece that holds it, given the pieces' `offsets`."""
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


@dataclass(frozen=True, slots=True, eq=False)
class Counts:
    """Correct, gold and system items, with one entry for each gold sentence.

    `hits` says of each gold item whether the system found it. `aligned` is the number of
    gold items whose token the system has, where that means something. Scores are in percent.
    """

    correct: Integers
    gold: Integers
    system: Integers
    hits: Flags
    aligned: int | None = None

    @property
    def precision(self) -> float:
        return percent(int(self.correct.sum()), int(self.system.sum()))

    @property
    def recall(self) -> float:
        return percent(int(self.correct.sum()), int(self.gold.sum()))

    @property
    def f1(self) -> float:
        return percent(2 * int(self.correct.sum()), int(self.gold.sum() + self.system.sum()))

    def entry(self, index: int) -> Counts:
        """One sentence, or one group of a breakdown, without its hits."""
        one = slice(index, index + 1)
        return Counts(self.correct[one], self.gold[one], self.system[one], self.hits[:0])

    def __repr__(self) -> str:
        return f"<Counts precision={self.precision:.2f} recall={self.recall:.2f} f1={self.f1:.2f}>"


class Items(NamedTuple):
    """The items that one metric scores, each placed at a gold token and perhaps labelled.

    `repeats` says how often each gold item scores, for the metrics where it may do so twice.
    """

    hits: Flags
    gold_at: Integers
    system_at: Integers
    is_aligned: Flags | None = None
    gold_labels: Sequence[str] = ()
    system_labels: Sequence[str] = ()
    repeats: Integers | None = None

    def by_place(self, groups: Integers, size: int) -> Counts:
        """Counts for `size` groups of gold tokens, given the group of each."""
        return self.by_group(groups[self.gold_at], groups[self.system_at], size)

    def by_group(self, gold: Integers, system: Integers, size: int) -> Counts:
        """The same, given the group of each item."""
        correct = np.repeat(gold, self.hits if self.repeats is None else self.repeats)
        sums = [np.bincount(groups, minlength=size) for groups in (correct, gold, system)]
        aligned = None if self.is_aligned is None else int(self.is_aligned.sum())
        return Counts(sums[0], sums[1], sums[2], self.hits, aligned)

    def within(self, tokens: Flags) -> Items:
        """Only the items at some gold tokens."""
        gold, system = tokens[self.gold_at], tokens[self.system_at]
        return Items(
            self.hits[gold],
            self.gold_at[gold],
            self.system_at[system],
            None if self.is_aligned is None else self.is_aligned[gold],
            list(compress(self.gold_labels, gold)),
            list(compress(self.system_labels, system)),
            None if self.repeats is None else self.repeats[gold],
        )
