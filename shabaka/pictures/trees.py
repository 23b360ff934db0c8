"""A constituency tree over a row of tokens."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from shabaka.lattice.lattice import Arc
from shabaka.pictures.canvas import (
    ACCENT,
    INK,
    MARGIN,
    Canvas,
    Picture,
    form_width,
    label_width,
    probability,
)
from shabaka.treebank.tree import Tree

# In pixels, chosen by eye.
_LEVEL, _GAP = 26, 14
# Surer brackets are most of a tree, and a number on each would hide the doubtful ones.
_SURE = 0.9


class Node(NamedTuple):
    """Over the tokens from `start` to `end`, and `level` rows above their tags."""

    start: int
    end: int
    level: int
    text: str
    note: str


def draw_tree(
    tree: Tree, posteriors: Mapping[tuple[str, int, int], float] | None = None
) -> Picture:
    """`posteriors` are by label, first token and end token. Those under 0.9 are written out."""
    nodes = measure(tree, posteriors or {})
    forms = [leaf.form or "" for leaf in tree.leaves()]
    widths = [form_width(form) + _GAP for form in forms]
    # A label stands between the middles of its first and last tokens.
    for node in nodes.values():
        for edge in (node.start, node.end - 1) if node.end > node.start else ():
            widths[edge] = max(widths[edge], label_width(node.text) + _GAP)
    edges = list(accumulate(widths, initial=float(MARGIN)))
    floor = MARGIN + 10 + _LEVEL * nodes[tree].level
    canvas = Canvas("Constituency tree", forms, edges[-1] + MARGIN, floor + 34 + MARGIN)

    centres: dict[Tree, float] = {}
    for own, node in nodes.items():
        y = floor - _LEVEL * node.level
        if children := own.children:
            first, last = centres[children[0]], centres[children[-1]]
            x = (first + last) / 2
            # Straight over a child that is nearly in the middle.
            x = next((centres[child] for child in children if abs(centres[child] - x) < _GAP), x)
            steps: list[str | tuple[float, float]] = ["M", (x, y + 4), "L", (x, y + 9)]
            steps += "M", (first, y + 9), "L", (last, y + 9)
            for child in children:
                end = floor - _LEVEL * nodes[child].level - 11
                steps += "M", (centres[child], y + 9), "L", (centres[child], end)
            canvas.path(*steps)
        else:
            x = (edges[node.start] + edges[node.end]) / 2
            canvas.form(x, y + 24, own.form or "")
        centres[own] = x
        canvas.label(x, y, node.text, ACCENT if children else INK, node.note)
    return canvas.picture()


def phrase_posteriors(
    path: Sequence[Arc], spans: Mapping[tuple[str, int, int], float]
) -> dict[tuple[str, int, int], float]:
    """Posteriors by the path's tokens, from those by the lattice's nodes."""
    positions = {0: 0} | {arc.target: end for end, arc in enumerate(path, 1)}
    return {
        (label, positions[source], positions[target]): value
        for (label, source, target), value in spans.items()
        if source in positions and target in positions
    }


def measure(tree: Tree, posteriors: Mapping[tuple[str, int, int], float]) -> dict[Tree, Node]:
    """Children come before their parents."""
    nodes: dict[Tree, Node] = {}
    position = 0
    for each in tree.postorder():
        below = [nodes[child] for child in each.children]
        start = below[0].start if below else position
        position += each.is_leaf
        text, note = each.label, ""
        if (posterior := posteriors.get((each.label, start, position))) is not None:
            note = f"posterior {probability(posterior)}"
            text += f" {probability(posterior)}" * (posterior < _SURE)
        level = max((node.level + 1 for node in below), default=0)
        nodes[each] = Node(start, position, level, text, note)
    return nodes
