"""The report's figures: accuracy against size and time, and where conditions disagree."""

import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import cycle
from typing import Any

from shabaka.experiments.comparison.conditions import PIPELINE
from shabaka.experiments.comparison.rows import Row, token_places, tokens_by_word
from shabaka.pictures import draw_dependencies, draw_tree, escape
from shabaka.result import ParsedSentence
from shabaka.treebank.arabic import is_arabic
from shabaka.treebank.sentence import Sentence
from shabaka.treebank.tree import Tree

# A sentence's pictures take about 100 kB.
_MOST_DRAWN = 50
# The tokens on each side of a difference that the excerpt of a tree shows at least.
_CONTEXT = 1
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


def plots(rows: Mapping[str, Row], metrics: Sequence[str]) -> str:
    """One SVG, with a column for each metric."""
    from matplotlib import rc_context  # Slow to import.
    from matplotlib.figure import Figure

    svg = io.StringIO()
    with rc_context(_STYLE):
        figure = Figure((3.2 * len(metrics) + 2, 6.5), layout="constrained")
        grid = figure.subplots(len(_ACROSS), len(metrics), squeeze=False)
        for panels, label in zip(grid, _ACROSS, strict=True):
            for axes, metric in zip(panels, metrics, strict=True):
                _panel(axes, rows, metric, label)
            panels[0].set_ylabel(f"Gain in F1 over {PIPELINE}")
        figure.legend(grid[0, 0].containers, list(rows), loc="outside right center", frameon=False)
        metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(svg, format="svg", transparent=True, metadata=metadata)
    text = svg.getvalue()
    return text[text.index("<svg") :].replace(_INK, "currentColor")


def _panel(axes: Any, rows: Mapping[str, Row], metric: str, label: str) -> None:
    axes.set_yscale("symlog", linthresh=_LINEAR)
    ticks = sorted({0, *_TICKS, *(-tick for tick in _TICKS)})
    axes.set_yticks(ticks, [f"{tick:+g}" if tick else "0" for tick in ticks])
    axes.axhline(0, color="#808080", linewidth=0.5)
    markers = {kind: cycle(shapes) for kind, shapes in _MARKERS.items()}
    for row in rows.values():
        gain, low, high, _ = row.gains[metric]
        spread = [[max(gain - low, 0)], [max(high - gain, 0)]]
        axes.errorbar(_ACROSS[label](row), gain, spread, fmt=next(markers[row.kind]), linewidth=0.8)
    axes.autoscale()
    axes.locator_params("x", nbins=4)
    axes.set_xlabel(label)
    axes.set_title(f"{metric}: {PIPELINE} has {rows[PIPELINE][metric].f1:.2f}")


def disagreements(gold: Sequence[Sentence], first: Row, second: Row) -> Iterator[str]:
    """Every such sentence is listed, and the first ones are drawn."""
    found = []
    for index, (one, other) in enumerate(zip(first.sentences, second.sentences, strict=True)):
        pairs = zip(tokens_by_word(one), tokens_by_word(other), strict=True)
        if places := [place for place, (a, b) in enumerate(pairs) if a != b]:
            found.append((index, places))
    yield f"<h2>Where <bdi>{escape(first.name)}</bdi> and {escape(second.name)} disagree</h2>\n"
    limit = f" The first {_MOST_DRAWN} have their trees." * (len(found) > _MOST_DRAWN)
    yield f"<p>Sentences with other tokens: {len(found)} of {len(gold)}.{limit}</p>\n"
    for number, (index, places) in enumerate(found):
        parses = {row.name: row.sentences[index] for row in (first, second)}
        name = escape(gold[index].id or str(index + 1))
        yield f'<section class="sentence">\n<p class="faint">Sentence <bdi>{name}</bdi></p>\n'
        yield _words(gold[index], parses, places)
        if number < _MOST_DRAWN:
            yield from _pictures(gold[index], parses, places)
        yield "</section>\n"


def _words(gold: Sentence, parses: dict[str, ParsedSentence], places: list[int]) -> str:
    written = [escape(word) for word in (gold.text or "").split()]
    text = " ".join(f"<mark>{w}</mark>" if i in places else w for i, w in enumerate(written))
    wanted, rows = tokens_by_word(gold), []
    direction = "rtl" if is_arabic(gold.text or "") else "auto"
    for name, sentence in (("gold", gold), *parses.items()):
        words = tokens_by_word(sentence)
        cells = (
            f'<td dir="{direction}" class="{"forms" if words[i] == wanted[i] else "forms wrong"}">'
            f"{escape(' + '.join(words[i]))}</td>"
            for i in places
        )
        rows.append(f"<tr><th>{escape(name)}</th>{''.join(cells)}</tr>")
    return f'<p class="text" dir="{direction}">{text}</p>\n<table>{"".join(rows)}</table>\n'


def _pictures(
    gold: Sentence, parses: dict[str, ParsedSentence], places: list[int]
) -> Iterator[str]:
    wanted, has_heads = set(_attachments(gold)), gold.tokens[0].head is not None
    excerpts, wholes = [], []
    for name, sentence in parses.items():
        assert sentence.tree
        tokens = [i for i, place in enumerate(token_places(sentence)) if place in places]
        excerpt = _phrase_over(sentence.tree, tokens[0] - _CONTEXT, tokens[-1] + _CONTEXT)
        wrong = [i for i, each in enumerate(_attachments(sentence)) if each not in wanted]
        caption = f"<figcaption>{escape(name)}</figcaption>"
        excerpts.append(f"<figure>{caption}{draw_tree(excerpt).html}</figure>")
        pictures = draw_tree(sentence.tree).html
        pictures += draw_dependencies(sentence, wrong=wrong).html if has_heads else ""
        wholes.append(f"<figure>{caption}{pictures}</figure>")
    yield f'<div class="excerpts">{"".join(excerpts)}</div>\n'
    dependencies = ", and dependencies with their errors dashed" * has_heads
    yield f"<details><summary>Whole trees{dependencies}</summary>"
    yield f"{''.join(wholes)}</details>\n"


def _attachments(sentence: Sentence) -> list[object]:
    """Each token's characters, its head's, and its relation without a subtype."""
    tokens = sentence.tokens
    spans = [None, *((token.start, token.end) for token in tokens)]
    return [
        (span, spans[token.head or 0], (token.relation or "").partition(":")[0])
        for span, token in zip(spans[1:], tokens, strict=True)
    ]


def _phrase_over(tree: Tree, first: int, last: int) -> Tree:
    """The smallest phrase that has these tokens, as far as the sentence does."""
    leaves = tree.leaves()
    ends = {leaves[max(first, 0)], leaves[min(last, len(leaves) - 1)]}
    while below := [child for child in tree.children if ends <= set(child.leaves())]:
        tree = below[0]
    return tree
