"""A log-linear model that chooses among candidates described by binary features."""

from __future__ import annotations

import math
from array import array
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray

from shabaka.lattice.settings import Settings
from shabaka.storage.section import Section, pack_strings

Vector = NDArray[np.float64]


@dataclass(frozen=True, slots=True)
class LogLinear:
    weights: dict[str, float]

    def score(self, features: Iterable[str]) -> float:
        return sum(filter(None, map(self.weights.get, features)))

    def to_section(self) -> Section:
        weights = np.array(list(self.weights.values()), np.float32)
        return Section(arrays={"features": pack_strings(self.weights), "weights": weights})

    @classmethod
    def from_section(cls, section: Section) -> LogLinear:
        features = section.strings("features")
        weights = section.array("weights", np.float32, (len(features),))
        return cls(dict(zip(features, weights.tolist(), strict=True)))


def log_normalize(scores: Sequence[float]) -> list[float]:
    """Turn scores into log probabilities."""
    best = max(scores)
    total = best + math.log(sum(math.exp(score - best) for score in scores))
    return [score - total for score in scores]


class Examples:
    """Choices to learn from. A candidate is a sum of rows of features, which may be shared."""

    def __init__(self) -> None:
        self._ids: dict[str, int] = defaultdict(count().__next__)
        self._features, self._row_sizes = array("q"), array("q")
        self._rows, self._candidate_sizes = array("q"), array("q")
        self._choice_sizes, self._answers = array("q"), array("q")

    def add_row(self, features: Sequence[str]) -> int:
        """Store at least one feature, and return the number of their row."""
        self._features.extend(map(self._ids.__getitem__, features))
        self._row_sizes.append(len(features))
        return len(self._row_sizes) - 1

    def add_choice(self, candidates: Sequence[Sequence[int]], answer: int) -> None:
        self._answers.append(len(self._candidate_sizes) + answer)
        self._choice_sizes.append(len(candidates))
        for rows in candidates:
            self._rows.extend(rows)
            self._candidate_sizes.append(len(rows))

    def fit(self, prior: Mapping[str, float], settings: Settings) -> LogLinear:
        """Maximize the likelihood, with the weights drawn toward `prior` or else zero."""
        if not self._answers:
            return LogLinear(dict(prior))
        prior_ids = [self._ids[feature] for feature in prior]
        center = np.zeros(len(self._ids))
        center[prior_ids] = list(prior.values())
        rows = _Sums(self._features, self._row_sizes, len(center))
        candidates = _Sums(self._rows, self._candidate_sizes, len(self._row_sizes))
        sizes, answers = np.array(self._choice_sizes), np.array(self._answers)
        starts = sizes.cumsum() - sizes
        # Frequent features curve the loss most; shrinking their steps evens that out.
        frequency = rows.spread(candidates.spread(np.ones(sizes.sum())))
        scale = (1 + frequency / 100) ** -0.35

        def objective(point: Vector) -> tuple[float, Vector]:
            change = point * scale
            scores = candidates.gather(rows.gather(center + change))
            scores -= np.maximum.reduceat(scores, starts).repeat(sizes)
            errors = np.exp(scores)
            totals = np.add.reduceat(errors, starts)
            errors /= totals.repeat(sizes)
            errors[answers] -= 1
            loss = np.log(totals).sum() - scores[answers].sum()
            gradient = rows.spread(candidates.spread(errors)) + settings.penalty * change
            return loss + settings.penalty * _dot(change, change) / 2, gradient * scale

        fitted = center + scale * _minimize(objective, len(center), settings.iterations)
        pairs = zip(self._ids, fitted.round(3).astype(np.float32).tolist(), strict=True)
        return LogLinear({f: w for f, w in pairs if abs(w) >= settings.smallest_weight})


class _Sums:
    """A sparse matrix of ones, as the columns of each row in turn."""

    def __init__(self, columns: Sequence[int], sizes: Sequence[int], width: int) -> None:
        self._columns, self._sizes, self._width = np.asarray(columns), np.asarray(sizes), width
        self._starts = self._sizes.cumsum() - self._sizes

    def gather(self, by_column: Vector) -> Vector:
        return np.add.reduceat(by_column[self._columns], self._starts)

    def spread(self, by_row: Vector) -> Vector:
        sums = np.bincount(self._columns, by_row.repeat(self._sizes), self._width)
        return np.asarray(sums, np.float64)


def _dot(left: Vector, right: Vector) -> float:
    # BLAS would make the rounding, and so the model, depend on the number of threads.
    return float(np.einsum("i,i", left, right))


def _minimize(objective: Callable[[Vector], tuple[float, Vector]], size: int, steps: int) -> Vector:
    """L-BFGS from zero, with backtracking (Nocedal 1980), for a strictly convex objective."""
    point = np.zeros(size)
    loss, gradient = objective(point)
    history: deque[tuple[Vector, Vector, float]] = deque(maxlen=8)
    for _ in range(steps):
        norm = math.sqrt(_dot(gradient, gradient))
        if norm < 1e-4:
            break
        move, shares = -gradient, []
        for step, change, curvature in reversed(history):
            shares.append(_dot(step, move) / curvature)
            move -= shares[-1] * change
        move *= history[-1][2] / _dot(history[-1][1], history[-1][1]) if history else 1 / norm
        for step, change, curvature in history:
            move += (shares.pop() - _dot(change, move) / curvature) * step
        while (trial := objective(point + move))[0] > loss + 1e-4 * _dot(gradient, move):
            move /= 2
        change = trial[1] - gradient
        if (curvature := _dot(move, change)) <= 0:
            break
        history.append((move, change, curvature))
        point, (loss, gradient) = point + move, trial
    return point
