"""A comparison as tables, in Markdown or LaTeX."""

from typing import NamedTuple

from tabulate import tabulate

from shabaka.audit_tables import MARKDOWN_ESCAPES
from shabaka.evaluation.settings import SETTINGS
from shabaka.experiments.comparison.conditions import PIPELINE
from shabaka.experiments.comparison.results import Comparison, Row


class Table(NamedTuple):
    """Plain text. The first column has names, and the others numbers."""

    caption: str
    header: list[str]
    rows: list[list[str]]


def tables(comparison: Comparison) -> list[Table]:
    metrics, rows, gold = comparison.shown, comparison.rows.values(), comparison.gold
    scheme = "UD" if comparison.record["options"]["scheme"] == "ud" else "CATiB"
    names = [f"{scheme} LAS" if metric == "LAS" else metric for metric in metrics]
    level = f"{SETTINGS.confidence:.0%}"
    tokens = sum(len(sentence.tokens) for sentence in gold)
    return [
        Table(
            f"F1 with {level} intervals, on {len(gold):,} sentences and {tokens:,} tokens",
            ["Condition", *names, "Arcs a token", "Tokens a second"],
            [_scores(row, metrics) for row in rows],
        ),
        Table(
            f"Gain over {PIPELINE} with paired {level} intervals, and words whose tokens change",
            ["Condition", *names, "Corrected", "Broken"],
            [_gains(row, metrics) for row in rows if row.name != PIPELINE],
        ),
    ]


def _scores(row: Row, metrics: list[str]) -> list[str]:
    cells = ("{:.2f} [{:.2f}, {:.2f}]".format(row[m].f1, *row.intervals[m]) for m in metrics)
    return [row.name, *cells, f"{row.arcs_per_token:.3f}", f"{row.tokens_per_second:,.0f}"]


def _gains(row: Row, metrics: list[str]) -> list[str]:
    cells = ("{:+z.2f} [{:+z.2f}, {:+z.2f}]".format(*row.gains[m][:3]) for m in metrics)
    return [row.name, *cells, str(row.words.only_second), str(row.words.only_first)]


def summary(comparison: Comparison) -> str:
    shares = [
        f"{share:z.0f}% in {name}"
        for name, share in comparison.gap_closed.items()
        if share is not None
    ]
    closes = (
        f"Of the gap between {PIPELINE} and gold tokens, the lattice closes {', '.join(shares)}. "
    )
    return (
        f"{closes if shares else ''}"
        f"The lattice takes {comparison.time_ratio:.2f} times as long as {PIPELINE}."
    )


def markdown(comparison: Comparison) -> str:
    blocks = []
    for table in tables(comparison):
        rows = [[name.translate(MARKDOWN_ESCAPES), *cells] for name, *cells in table.rows]
        blocks.append(f"{table.caption}:\n\n{_formatted(table._replace(rows=rows), 'pipe')}")
    remarks = [summary(comparison), *comparison.cautions, *comparison.notes]
    return "\n\n".join([*blocks, "\n".join(remarks)]) + "\n"


def latex(comparison: Comparison) -> str:
    blocks = ["\n".join(f"% {each}" for each in (*comparison.cautions, *comparison.notes))]
    for table in tables(comparison):
        # A row that began with [ or * would be read as an option of the line break before it.
        body = (
            _formatted(table, "latex_booktabs").replace("\n [", "\n {[}").replace("\n *", "\n {*}")
        )
        caption = table.caption.replace("%", r"\%")
        blocks.append(
            f"\\begin{{table*}}\n\\centering\\small\n{body}\n\\caption{{{caption}.}}\n\\end{{table*}}"
        )
    return "\n\n".join(blocks) + "\n"


def _formatted(table: Table, style: str) -> str:
    alignments = ["left"] + ["right"] * (len(table.header) - 1)
    return tabulate(table.rows, table.header, style, disable_numparse=True, colalign=alignments)
