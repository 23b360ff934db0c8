"""What a comparison finds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from shabaka.evaluation.counts import Counts
from shabaka.evaluation.evalb import Mismatches
from shabaka.evaluation.scoring import ScoringOptions, score
from shabaka.evaluation.significance import (
    Difference,
    Interval,
    McNemar,
    difference_of,
    interval_of,
    mcnemar,
    resampled_f1,
)
from shabaka.experiments.comparison.conditions import GOLD, JOINT, PIPELINE, Condition, Kind
from shabaka.experiments.comparison.running import Outcome
from shabaka.experiments.comparison.words import right_words
from shabaka.result import ParsedSentence
from shabaka.treebank.sentence import Sentence

_HEADLINE = ("Words", "Brackets", "LAS", "TedEval")
_METRICS = (*_HEADLINE, "Segments", "UnlabeledBrackets", "UAS", "LS")


@dataclass(frozen=True, eq=False, repr=False)
class Row:
    """One condition, scored in percent: `row["LAS"].f1`.

    `gains` and `words` are against the 1-best pipeline: `words.only_second` are the words that
    this condition corrects, and `words.only_first` those that it breaks. Sizes and speeds are
    by the gold token.
    """

    name: str
    kind: Kind
    sentences: list[ParsedSentence]
    metrics: dict[str, Counts]
    intervals: dict[str, Interval]
    gains: dict[str, Difference]
    words: McNemar
    mismatches: Mismatches
    arcs_per_token: float
    tokens_per_second: float

    def __getitem__(self, metric: str) -> Counts:
        return self.metrics[metric]

    def to_json(self) -> dict[str, Any]:
        scores = {
            name: {
                "precision": counts.precision,
                "recall": counts.recall,
                "f1": counts.f1,
                "interval": list(self.intervals[name]),
                "gain": self.gains[name]._asdict(),
            }
            for name, counts in self.metrics.items()
        }
        broken, corrected, p_value = self.words
        return {
            "kind": self.kind,
            **scores,
            "changed_words": {"corrected": corrected, "broken": broken, "p_value": p_value},
            "length_mismatches": self.mismatches.length_errors,
            "token_mismatches": self.mismatches.token_errors,
            "fallbacks": sum("fallback" in sentence.comments for sentence in self.sentences),
            "arcs_per_token": self.arcs_per_token,
            "tokens_per_second": self.tokens_per_second,
        }

    def __repr__(self) -> str:
        scores = (f"{name}={self[name].f1:.2f}" for name in _HEADLINE if name in self.metrics)
        return f"<Row {self.name!r} {' '.join(scores)}>"


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """The rows by name: `comparison["lattice"]["LAS"].f1`. Printing it gives the tables.

    `cautions` are reasons to distrust the scores, and `notes` say what was converted. `record`
    has every option and preprocessing step.
    """

    rows: dict[str, Row]
    gold: list[Sentence]
    cautions: list[str]
    notes: list[str]
    record: dict[str, Any]

    def __getitem__(self, name: str) -> Row:
        return self.rows[name]

    @property
    def shown(self) -> list[str]:
        """The metrics of the tables and plots."""
        return [name for name in _HEADLINE if name in self[PIPELINE].metrics]

    @property
    def gap_closed(self) -> dict[str, float | None]:
        """The lattice's gain over the pipeline, in percent of what gold tokens gain, if they do."""
        gains = {m: [self[row].gains[m].difference for row in (JOINT, GOLD)] for m in self.shown}
        return {name: 100 * gain / gap if gap > 0 else None for name, (gain, gap) in gains.items()}

    @property
    def time_ratio(self) -> float:
        """The lattice's time over the pipeline's."""
        return self[PIPELINE].tokens_per_second / self[JOINT].tokens_per_second

    def to_json(self) -> dict[str, Any]:
        """The fields of `shabaka compare --json`."""
        return {
            "conditions": {name: row.to_json() for name, row in self.rows.items()},
            "gap_closed": self.gap_closed,
            "time_ratio": self.time_ratio,
            "cautions": self.cautions,
            "notes": self.notes,
            "record": self.record,
        }

    def to_latex(self) -> str:
        """The tables, for the booktabs package."""
        from shabaka.experiments.comparison.tables import latex  # It imports this module.

        return latex(self)

    def to_html(self) -> str:
        """The page of `shabaka compare --report`."""
        from shabaka.experiments.comparison.report import (
            report,  # It imports this module, and matplotlib.
        )

        return report(self)

    def __str__(self) -> str:
        from shabaka.experiments.comparison.tables import markdown  # It imports this module.

        return markdown(self)

    def __repr__(self) -> str:
        return f"<Comparison of {', '.join(map(repr, self.rows))}>"


def scored_rows(
    gold: Sequence[Sentence], runs: Mapping[Condition, Sequence[Outcome]], options: ScoringOptions
) -> dict[str, Row]:
    """Every interval comes from the same draws of sentences, so the differences are paired."""
    parsed = {each.name: [outcome.sentence for outcome in runs[each]] for each in runs}
    scores = {name: score(gold, sentences, options) for name, sentences in parsed.items()}
    baseline = scores[PIPELINE]
    metrics = [name for name in _METRICS if name in baseline.metrics]
    cells = [(name, metric) for name in scores for metric in metrics]
    samples = dict(zip(cells, resampled_f1([scores[n][m] for n, m in cells]), strict=True))
    hits = {name: np.concatenate(list(map(right_words, gold, parsed[name]))) for name in parsed}
    tokens = sum(len(sentence.tokens) for sentence in gold)
    return {
        name: Row(
            name,
            kind,
            parsed[name],
            {m: scores[name][m] for m in metrics},
            {m: interval_of(samples[name, m]) for m in metrics},
            {
                m: difference_of(
                    scores[name][m].f1 - baseline[m].f1, samples[name, m] - samples[PIPELINE, m]
                )
                for m in metrics
            },
            mcnemar(hits[PIPELINE], hits[name]),
            scores[name].mismatches,
            sum(len(sentence.lattice.arcs) for sentence in parsed[name]) / tokens,
            # Windows counts processor time in ticks, so a few sentences may take none.
            tokens / max(sum(outcome.seconds for outcome in outcomes), 1e-6),
        )
        for (name, kind, _), outcomes in runs.items()
    }
