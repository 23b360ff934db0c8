"""A comparison as one HTML page that needs no other file."""

from collections.abc import Iterator

from shabaka.experiments.comparison.conditions import JOINT, UNIGRAM_PIPELINE
from shabaka.experiments.comparison.disagreements import disagreements
from shabaka.experiments.comparison.plots import plots
from shabaka.experiments.comparison.results import Comparison
from shabaka.experiments.comparison.tables import Table, summary, tables
from shabaka.pictures import PAGE_END, escape, page_start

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


def report(comparison: Comparison) -> str:
    return "".join(_parts(comparison))


def _parts(comparison: Comparison) -> Iterator[str]:
    files = comparison.record["gold"]["files"]
    more = f" and {len(files) - 1} more" * (len(files) > 1)
    yield page_start(f"Pipelines and lattices on {files[0]}{more}", _STYLE)
    yield from (f'<p class="caution">{escape(each)}</p>\n' for each in comparison.cautions)
    yield f"<p>{escape(summary(comparison))}</p>\n"
    yield from map(_table, tables(comparison))
    yield from (f"<p>{escape(note)}</p>\n" for note in comparison.notes)
    yield "<h2>Accuracy against lattice size and time</h2>\n"
    yield "<p>The bars are paired intervals. Far from zero, the scale is logarithmic.</p>\n"
    yield f'<div class="plots">{plots(comparison)}</div>\n'
    yield '<h2>Preprocessing and settings</h2>\n<div class="record wide">\n'
    for name, value in comparison.record.items():
        is_open = " open" * (name != "model")
        yield f"<details{is_open}><summary>{name}</summary>{_value(value)}</details>\n"
    yield "</div>\n"
    for row in comparison.rows.values():
        if row.kind == "pipeline" and row.name != UNIGRAM_PIPELINE:
            yield from disagreements(comparison.gold, row, comparison[JOINT])
    yield PAGE_END


def _table(table: Table) -> str:
    header = "".join(f"<th>{escape(cell)}</th>" for cell in table.header)
    rows = "\n".join(
        f"<tr><th>{escape(name)}</th>{''.join(f'<td>{cell}</td>' for cell in cells)}</tr>"
        for name, *cells in table.rows
    )
    return (
        f'<div class="wide"><table class="scores"><caption>{escape(table.caption)}</caption>\n'
        f"<thead><tr>{header}</tr></thead>\n<tbody>{rows}</tbody></table></div>\n"
    )


def _value(value: object) -> str:
    """A part of the record, which is JSON of a few levels."""
    if isinstance(value, dict) and value:
        rows = (f"<tr><th>{escape(k)}</th><td>{_value(v)}</td></tr>" for k, v in value.items())
        return f"<table>{''.join(rows)}</table>"
    if isinstance(value, list | tuple) and value:
        return ("" if isinstance(value[0], dict) else ", ").join(map(_value, value))
    return escape(str(value)) if value or value == 0 else "none"
