"""The result of an evaluation, as tables or as data for JSON."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from shabaka.evaluation import significance
from shabaka.evaluation.counts import Counts, Shares, percent
from shabaka.evaluation.evalb import Mismatches, Summary
from shabaka.evaluation.scoring import Breakdown
from shabaka.evaluation.settings import SETTINGS
from shabaka.evaluation.significance import Difference, Interval, McNemar, Samples
from shabaka.experiments.tables import Table, json_data

_INTERVAL = f"{SETTINGS.confidence:.0%} interval"
_SENTENCES_LISTED = 10
_EVALB_NAMES = {"skip_sentences": "Skipped sentences", "two_or_less_crossing": "2 or less crossing"}


class Tests(NamedTuple):
    bootstrap: Difference
    mcnemar: McNemar


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """One system's scores, in percent: `evaluation["LAS"].f1`. Printing it gives the tables.

    `shown` names the metrics that mean something for these files, and `vocabulary` the data
    in which a word counts as seen. `notes` says what was converted, ignored or left out.
    """

    name: str
    metrics: dict[str, Counts]
    shown: list[str]
    mismatches: Mismatches
    evalb: dict[str, Summary]
    breakdowns: dict[str, Breakdown]
    vocabulary: str | None
    attachments: dict[str, Shares]
    notes: list[str]
    shows_intervals: bool

    def __getitem__(self, metric: str) -> Counts:
        if metric not in self.metrics:
            raise KeyError(f"no {metric!r} for these files; there are {', '.join(self.metrics)}")
        return self.metrics[metric]

    @cached_property
    def _samples(self) -> dict[str, Samples]:
        """The draws are seeded, so those of two evaluations of one gold standard are paired."""
        return significance.resampled_f1(self.metrics)

    def intervals(self) -> dict[str, Interval]:
        return {name: significance.interval_of(samples) for name, samples in self._samples.items()}

    def compare(self, other: Evaluation) -> dict[str, Tests]:
        """Test the other system's scores, less these, for each metric that both show."""
        comparisons = {}
        for name in (name for name in self.shown if name in other.shown):
            first, second = self[name], other[name]
            if first.gold.tolist() != second.gold.tolist():
                raise ValueError("the systems were not scored on the same gold sentences")
            samples = other._samples[name] - self._samples[name]
            difference = significance.difference_of(second.f1 - first.f1, samples)
            comparisons[name] = Tests(difference, significance.mcnemar(first.hits, second.hits))
        return comparisons

    def to_json(self, other: Evaluation | None = None) -> dict[str, Any]:
        """The fields of `shabaka eval --json`, for this system or for two."""
        if other:
            tests = {
                name: json_data(test.bootstrap) | {"mcnemar": json_data(test.mcnemar)}
                for name, test in self.compare(other).items()
            }
            return self._json(True) | {"other": other._json(True), "comparison": tests}
        return self._json(self.shows_intervals)

    def _json(self, intervals: bool) -> dict[str, Any]:
        record: dict[str, Any] = {name: _record(counts) for name, counts in self.metrics.items()}
        for name, interval in self.intervals().items() if intervals else ():
            record[name]["interval"] = list(interval)
        record["mismatches"] = json_data(self.mismatches)
        record |= {"evalb": json_data(self.evalb)} if self.evalb else {}
        record["breakdowns"] = {
            title: {group: {m: _record(c) for m, c in row.items()} for group, row in rows.items()}
            for title, rows in self.breakdowns.items()
        }
        for title, shares in self.attachments.items():
            record[title] = {k: {"accuracy": percent(*s), **s._asdict()} for k, s in shares.items()}
        return record | {"vocabulary": self.vocabulary, "notes": self.notes}

    def tables(self, other: Evaluation | None = None) -> str:
        """What `shabaka eval` prints, for this system or for two."""
        if not other:
            return self._tables(self.shows_intervals)
        header = ["F1", "A", "B", "B - A", _INTERVAL]
        header += ["Bootstrap p", "Only A", "Only B", "McNemar p"]
        rows = []
        for name, (bootstrap, (first, second, p_value)) in self.compare(other).items():
            change = f"{bootstrap.difference:+.2f}", _span(bootstrap.low, bootstrap.high)
            exact = f"{p_value:.4f}" if p_value >= 0.0001 else "<0.0001"
            tests = f"{bootstrap.p_value:.4f}", first, second, exact
            rows.append([name, self[name].f1, other[name].f1, *change, *tests])
        return (
            f"A: {self.name}\n\n{self._tables(True)}\nB: {other.name}\n\n{other._tables(True)}\n"
            f"B against A\n\n{_table(header, rows)}\n"
        )

    def _tables(self, intervals: bool) -> str:
        header = ["Metric", "Precision", "Recall", "F1", "Aligned accuracy"]
        rows: list[list[object]] = [
            [name, *_figures(self[name]), _aligned_accuracy(self[name])] for name in self.shown
        ]
        if intervals:
            found = self.intervals()
            header.append(_INTERVAL)
            rows = [[*row, _span(*found[name])] for name, row in zip(self.shown, rows, strict=True)]
        sections = [_table(header, rows), _mismatch_lines(self.mismatches)]
        if self.evalb:
            names = [_EVALB_NAMES.get(name) or _title(name) for name in Summary._fields]
            summary = list(zip(names, *self.evalb.values(), strict=True))
            sections.append(_table(["EVALB, valid sentences only", *self.evalb], summary))
        for title, groups in self.breakdowns.items():
            name = f"Word, in {self.vocabulary}" if title == "word" else title.capitalize()
            sections += [_breakdown_table(name, groups)] if groups else []
        for title, shares in self.attachments.items():
            rows = [[kind, total, percent(right, total)] for kind, (right, total) in shares.items()]
            sections.append(_table([_title(title), "Total", "Right"], rows))
        return "\n\n".join(sections) + "\n"

    def __str__(self) -> str:
        return self.tables() + "".join(f"\nNote: {note}." for note in self.notes)

    def __repr__(self) -> str:
        return f"<Evaluation {' '.join(f'{name}={self[name].f1:.2f}' for name in self.shown)}>"


def _record(counts: Counts) -> dict[str, float | None]:
    return {
        "precision": counts.precision,
        "recall": counts.recall,
        "f1": counts.f1,
        "aligned_accuracy": _aligned_accuracy(counts),
        "correct": int(counts.correct.sum()),
        "gold": int(counts.gold.sum()),
        "system": int(counts.system.sum()),
    }


def _figures(counts: Counts) -> tuple[float, float, float]:
    return counts.precision, counts.recall, counts.f1


def _aligned_accuracy(counts: Counts) -> float | None:
    return None if counts.aligned is None else percent(int(counts.correct.sum()), counts.aligned)


def _span(low: float, high: float) -> str:
    return f"[{low:.2f}, {high:.2f}]"


def _title(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _mismatch_lines(found: Mismatches) -> str:
    if not found.sentences:
        return "Every sentence has the gold tokens."
    listed = ", ".join(map(str, found.sentences[:_SENTENCES_LISTED]))
    more = ", ..." if len(found.sentences) > _SENTENCES_LISTED else ""
    return (
        f"Sentences that EVALB would skip: {len(found.sentences)} ({listed}{more})\n"
        f"Length mismatches: {found.length_errors}. Token mismatches: {found.token_errors}. "
        f"Unparsed: {found.unparsed}. With other sentence boundaries: {found.other_boundaries}."
    )


def _breakdown_table(title: str, groups: Breakdown) -> str:
    """Precision and recall where the rows are labels, and else each metric's F1."""
    metrics = list(next(iter(groups.values())))
    rows: list[list[object]] = []
    for name, row in groups.items():
        first = row[metrics[0]]
        figures = [c.f1 for c in row.values()] if "Words" in row else _figures(first)
        rows.append([name or "(none)", int(first.gold.sum()), *figures])
    if "Words" in metrics:
        return _table([title, "Tokens", *metrics], rows)
    return _table([title, "Gold", "Precision", "Recall", "F1"], rows)


def _table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    return Table("", header, rows).plain() if rows else "No sentence was scored."
