"""What a comparison finds, as tables, as JSON, or as one HTML page that needs no other file."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from shabaka.evaluation.settings import SETTINGS
from shabaka.experiments.comparison.conditions import GOLD, JOINT, PIPELINE, UNIGRAM_PIPELINE
from shabaka.experiments.comparison.figures import disagreements, plots
from shabaka.experiments.comparison.rows import HEADLINE, Row
from shabaka.experiments.tables import Table
from shabaka.pictures import PAGE_END, escape, page_start
from shabaka.treebank.sentence import Sentence

_STYLE = """
th { text-align: left }
caption { text-align: left; padding: 1em 0 .3em; font-weight: 600 }
.scores td, .scores thead th + th { text-align: right; white-space: nowrap }
.wide { overflow-x: auto }
.plots svg { max-width: 100%; height: auto }
.caution { border-left: 3px solid var(--wrong); padding-left: .7em }
.faint, figcaption, summary { color: var(--faint); font-size: 13px; margin: 0 }
.record { display: flex; flex-wrap: wrap; gap: 1em 3em }
.record summary { color: inherit; font-size: inherit; font-weight: 600 }
.record th, .record td { vertical-align: top; font-weight: normal }
.record table th, .record table td { border: 0; padding: 0 1em 0 0 }
.record th { color: var(--faint); white-space: nowrap }
.forms { font-size: 18px }
.wrong { color: var(--wrong); outline: 1px dashed; outline-offset: -3px }
mark { color: inherit; background: #2b7de044 }
figure { margin: .8em 0; min-width: 0; max-width: 100% }
.excerpts { display: flex; flex-wrap: wrap; gap: 0 3em }
"""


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
        return [name for name in HEADLINE if name in self[PIPELINE].metrics]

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
        remarks = "\n".join(f"% {each}" for each in (*self.cautions, *self.notes))
        return "\n\n".join([remarks, *map(Table.latex, self.tables())]) + "\n"

    def to_html(self) -> str:
        """The page of `shabaka compare --report`."""
        return "".join(self._page())

    def __str__(self) -> str:
        remarks = "\n".join([self._summary(), *self.cautions, *self.notes])
        return "\n\n".join([*map(Table.markdown, self.tables()), remarks]) + "\n"

    def __repr__(self) -> str:
        return f"<Comparison of {', '.join(map(repr, self.rows))}>"

    def tables(self) -> list[Table]:
        metrics, rows, gold = self.shown, self.rows.values(), self.gold
        scheme = "UD" if self.record["options"]["scheme"] == "ud" else "CATiB"
        names = [f"{scheme} LAS" if metric == "LAS" else metric for metric in metrics]
        level = f"{SETTINGS.confidence:.0%}"
        tokens = sum(len(sentence.tokens) for sentence in gold)
        weights = self.record["options"].get("weights")
        source = f"; {PIPELINE} and {JOINT} are weighed by {weights}" if weights else ""
        return [
            Table(
                f"F1 with {level} intervals, on {len(gold):,} sentences and {tokens:,} tokens"
                + source,
                ["Condition", *names, "Arcs a token", "Tokens a second"],
                [_scores(row, metrics) for row in rows],
            ),
            Table(
                f"Gain over {PIPELINE} with paired {level} intervals, "
                "and words whose tokens change",
                ["Condition", *names, "Corrected", "Broken"],
                [_gains(row, metrics) for row in rows if row.name != PIPELINE],
            ),
        ]

    def _summary(self) -> str:
        gaps = self.gap_closed.items()
        shares = ", ".join(f"{share:z.0f}% in {name}" for name, share in gaps if share is not None)
        closes = f"Of the gap between {PIPELINE} and gold tokens, the lattice closes {shares}. "
        takes = f"The lattice takes {self.time_ratio:.2f} times as long as {PIPELINE}."
        return closes * bool(shares) + takes

    def _page(self) -> Iterator[str]:
        files = self.record["gold"]["files"]
        more = f" and {len(files) - 1} more" * (len(files) > 1)
        yield page_start(f"Pipelines and lattices on {files[0]}{more}", _STYLE)
        yield from (f'<p class="caution">{escape(each)}</p>\n' for each in self.cautions)
        yield f"<p>{escape(self._summary())}</p>\n"
        yield from map(Table.html, self.tables())
        yield from (f"<p>{escape(note)}</p>\n" for note in self.notes)
        yield "<h2>Accuracy against lattice size and time</h2>\n"
        yield "<p>The bars are paired intervals. Far from zero, the scale is logarithmic.</p>\n"
        yield f'<div class="plots">{plots(self.rows, self.shown)}</div>\n'
        yield '<h2>Preprocessing and settings</h2>\n<div class="record wide">\n'
        for name, value in self.record.items():
            is_open = " open" * (name != "model")
            yield f"<details{is_open}><summary>{name}</summary>{_value(value)}</details>\n"
        yield "</div>\n"
        for row in self.rows.values():
            if row.kind == "pipeline" and row.name != UNIGRAM_PIPELINE:
                yield from disagreements(self.gold, row, self[JOINT])
        yield PAGE_END


def _scores(row: Row, metrics: list[str]) -> list[str]:
    cells = ("{:.2f} [{:.2f}, {:.2f}]".format(row[m].f1, *row.intervals[m]) for m in metrics)
    return [row.name, *cells, f"{row.arcs_per_token:.3f}", f"{row.tokens_per_second:,.0f}"]


def _gains(row: Row, metrics: list[str]) -> list[str]:
    cells = ("{:+z.2f} [{:+z.2f}, {:+z.2f}]".format(*row.gains[m][:3]) for m in metrics)
    return [row.name, *cells, str(row.words.only_second), str(row.words.only_first)]


def _value(value: object) -> str:
    """A part of the record, which is JSON of a few levels."""
    if isinstance(value, dict) and value:
        rows = (f"<tr><th>{escape(k)}</th><td>{_value(v)}</td></tr>" for k, v in value.items())
        return f"<table>{''.join(rows)}</table>"
    if isinstance(value, list | tuple) and value:
        return ("" if isinstance(value[0], dict) else ", ").join(map(_value, value))
    return escape(str(value)) if value or value == 0 else "none"
