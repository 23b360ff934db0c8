"""An ablation's results as Markdown tables, or as data for JSON."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from tabulate import tabulate

from shabaka.evaluation.agreement import KINDS
from shabaka.evaluation.attachment_types import TYPES
from shabaka.experiments.ablation.plans import Row, Table
from shabaka.experiments.ablation.scores import Attribute, Score
from shabaka.experiments.ablation.study import Cell

_LEVELS = (0.05, 0.01)
_SCORES = [f"{given} {name}" for given in ("Gold", "Pred.") for name in ("LAS", "UAS", "LS")]


class Results(NamedTuple):
    """`agreement` is that of the gold trees, which no parser can be expected to pass."""

    settings: dict[str, Any]
    attributes: list[Attribute]
    tables: list[Table]
    agreement: dict[str, tuple[int, int]]


def results_json(results: Results) -> dict[str, Any]:
    return results.settings | {
        "attributes": {
            name: {"accuracy": accuracy, "size": size, "gold": is_gold}
            for name, accuracy, size, is_gold in results.attributes
        },
        "gold_agreement": _counts_json(results.agreement),
        "experiments": {
            table.name: {"rows": list(map(_row_json, table.rows)), "left_out": table.left_out}
            for table in results.tables
        },
    }


def _row_json(row: Row) -> dict[str, Any]:
    names = ("LAS", "UAS", "LS", "gain", "p_value")
    return {
        "setup": row.entry.setup,
        **_cell_json(row.entry.cell),
        "baseline": _cell_json(row.entry.baseline),
        "gold": dict(zip(names, row.gold, strict=True)),
        "predicted": dict(zip(names, row.predicted, strict=True)),
        "analysis": row.analysis and _counts_json(row.analysis),
    }


def _cell_json(cell: Cell) -> dict[str, str]:
    return {"features": str(cell.spec), "parser": cell.algorithm, "training": cell.condition}


def _counts_json(counts: dict[str, tuple[int, int]]) -> dict[str, dict[str, int]]:
    return {name: {"correct": right, "total": total} for name, (right, total) in counts.items()}


def results_markdown(results: Results) -> str:
    summary = (
        "Trained on {train_tokens:,} tokens and scored on {dev_tokens:,}, in the {scheme} scheme. "
        "Unless a row says otherwise: {parser}, {configuration} configuration, trained on "
        "{training} features.\n"
        "McNemar's test of LAS against the baseline, {baseline}: + better at p < 0.05, "
        "++ at p < 0.01; - and -- worse."
    )
    sections = [summary.format_map(results.settings)]
    borrowed = {each.name for each in results.attributes if not each.is_gold}
    if borrowed:
        sections[0] += (
            "\n† Not gold: from the analysis that matches the gold lemma and tag. "
            "Its accuracy is only how often the predicted ones choose the same value."
        )
    accuracies = [
        (each.name + "†" * (not each.is_gold), f"{each.accuracy:.1f}", f"{each.size:,}")
        for each in results.attributes
    ]
    sections.append(_table("Prediction accuracy", ("Attribute", "Accuracy", "Values"), accuracies))
    for table in results.tables:
        sections += _experiment(table, borrowed, results.agreement)
    return "\n\n".join(sections) + "\n"


def _experiment(
    table: Table, borrowed: set[str], agreement: dict[str, tuple[int, int]]
) -> Iterator[str]:
    has_setups = any(row.entry.setup for row in table.rows)
    heads = ["Set-up", "Model"][not has_setups :]

    def names(row: Row) -> list[str]:
        mark = "" if borrowed.isdisjoint(row.entry.cell.spec.names) else "†"
        return [row.entry.setup, row.entry.label + mark][not has_setups :]

    scores = [[*names(row), *_scores(row.gold), *_scores(row.predicted)] for row in table.rows]
    yield _table(table.title, [*heads, *_SCORES], scores)
    analyses = [[*names(row), *_shares(row.analysis)] for row in table.rows if row.analysis]
    if analyses:
        analyses.append([*[""] * has_setups, "gold trees", *_shares(agreement)])
        title = "On predicted input, LAS by gold attachment type, and pairs that agree"
        yield _table(title, [*heads, *TYPES, *KINDS], analyses)
    if table.left_out:
        yield f"Left out, as nothing supplies them: {', '.join(table.left_out)}."


def _scores(score: Score) -> list[str]:
    marks = ""
    if score.gain is not None and score.p_value is not None:
        marks = ("+" if score.gain > 0 else "-") * sum(score.p_value < each for each in _LEVELS)
    return [f"{score.las:.1f}{marks}", f"{score.uas:.1f}", f"{score.ls:.1f}"]


def _shares(counts: dict[str, tuple[int, int]]) -> list[str]:
    pairs = (counts.get(name, (0, 0)) for name in (*TYPES, *KINDS))
    return [f"{100 * right / total:.1f}" if total else "" for right, total in pairs]


def _table(title: str, headers: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return f"{title}:\n\n{tabulate(rows, headers, 'github', disable_numparse=True)}"
