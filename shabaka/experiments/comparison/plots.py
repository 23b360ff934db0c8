"""Accuracy against lattice size and against time."""

import io
from collections.abc import Callable
from itertools import cycle
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from shabaka.experiments.comparison.conditions import PIPELINE
from shabaka.experiments.comparison.results import Comparison, Row

# A colour that nothing else has, which becomes the page's own.
_INK = "#010101"
_INKED = ("text.color", "axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color")
_STYLE: dict[Any, object] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "shabaka",
    "font.size": 9,
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    **dict.fromkeys(_INKED, _INK),
}
_MARKERS = {"bound": "*P", "pipeline": "sDXd", "joint": "o^v<>ph"}
_ACROSS: dict[str, Callable[[Row], float]] = {
    "Arcs a token": lambda row: row.arcs_per_token,
    "Seconds for 10,000 tokens": lambda row: 10_000 / row.tokens_per_second,
}
# Gains up to this many points are on a linear scale, and beyond it on a logarithmic one.
_LINEAR = 0.3
_TICKS = (0.1, 0.3, 1, 3, 10, 30)


def plots(comparison: Comparison) -> str:
    """One SVG, with a column for each metric."""
    metrics, svg = comparison.shown, io.StringIO()
    with rc_context(_STYLE):
        figure = Figure((3.2 * len(metrics) + 2, 6.5), layout="constrained")
        grid = figure.subplots(len(_ACROSS), len(metrics), squeeze=False)
        for panels, label in zip(grid, _ACROSS, strict=True):
            for axes, metric in zip(panels, metrics, strict=True):
                _panel(axes, comparison, metric, label)
            panels[0].set_ylabel(f"Gain in F1 over {PIPELINE}")
        figure.legend(
            grid[0, 0].containers, list(comparison.rows), loc="outside right center", frameon=False
        )
        metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(svg, format="svg", transparent=True, metadata=metadata)
    text = svg.getvalue()
    return text[text.index("<svg") :].replace(_INK, "currentColor")


def _panel(axes: Axes, comparison: Comparison, metric: str, label: str) -> None:
    axes.set_yscale("symlog", linthresh=_LINEAR)
    ticks = sorted({0, *_TICKS, *(-tick for tick in _TICKS)})
    axes.set_yticks(ticks, [f"{tick:+g}" if tick else "0" for tick in ticks])
    axes.axhline(0, color="#808080", linewidth=0.5)
    markers = {kind: cycle(shapes) for kind, shapes in _MARKERS.items()}
    for row in comparison.rows.values():
        gain, low, high, _ = row.gains[metric]
        spread = [[max(gain - low, 0)], [max(high - gain, 0)]]
        axes.errorbar(_ACROSS[label](row), gain, spread, fmt=next(markers[row.kind]), linewidth=0.8)
    axes.autoscale()
    axes.xaxis.set_major_locator(MaxNLocator(4))
    axes.set_xlabel(label)
    axes.set_title(f"{metric}: {PIPELINE} has {comparison[PIPELINE][metric].f1:.2f}")
