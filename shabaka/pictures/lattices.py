"""A lattice: the chosen path on one line, and the other arcs in rows under it."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from shabaka.lattice.lattice import Arc, Lattice
from shabaka.pictures.canvas import (
    ACCENT,
    FAINT,
    INK,
    MARGIN,
    Canvas,
    Picture,
    form_width,
    probability,
    stack,
)
from shabaka.treebank.sentence import Token, Word
from shabaka.treebank.words import marked_form

# In pixels, chosen by eye. A bend is the room between a node and an arc's box.
_ROW, _BOX, _BEND, _PADDING, _WORD_ROW = 54, 32, 14, 12, 40


def draw_lattice(
    lattice: Lattice,
    path: Sequence[Arc] = (),
    posteriors: Sequence[float] = (),
    words: Sequence[Word] = (),
) -> Picture:
    """`path` is by default the heaviest. `posteriors` are in the order of the arcs.

    With `words`, each is written over its arcs.
    """
    arcs, chosen = lattice.arcs, chosen_arcs(lattice, path or lattice.best_path())
    forms = [marked_form(Token(arc.form, role=arc.role)) for arc in arcs]
    boxes = [max(form_width(form) + _PADDING, _BOX) for form in forms]
    rows, node_rows = arc_rows(lattice, chosen, posteriors or [arc.weight for arc in arcs])

    slots = _slots(lattice, rows, node_rows)
    extents = _word_extents(arcs) if words else {}
    needs = [(*slot, box + 2 * _BEND) for slot, box in zip(slots, boxes, strict=True)]
    needs += [(*nodes, form_width(words[word].form) + _BEND) for word, nodes in extents.items()]
    xs = _positions(needs)
    top = MARGIN + _WORD_ROW * bool(words) + _BOX / 2
    height = top + _ROW * max(rows, default=0) + _BOX + MARGIN
    canvas = Canvas("Lattice", [forms[number] for number in chosen], xs[-1] + MARGIN, height)

    for word, (first, last) in extents.items():
        y = top - _BOX / 2 - 9
        canvas.path("M", (xs[first] + 4, y), "L", (xs[last] - 4, y), extra=' opacity=".5"')
        canvas.form((xs[first] + xs[last]) / 2, y - 11, words[word].form, FAINT)
    points = [(x, top + _ROW * node_rows.get(node, 0)) for node, x in enumerate(xs)]
    # The chosen path comes last, to lie over the others.
    for number in sorted(range(len(arcs)), key=lambda number: not rows[number]):
        arc, y, is_chosen = arcs[number], top + _ROW * rows[number], not rows[number]
        shade = posteriors[number] if posteriors else float(is_chosen)
        x = sum(xs[node] for node in slots[number]) / 2
        ends = points[arc.source], points[arc.target]
        _arc(canvas, ends, x, y, boxes[number], shade, is_chosen)
        canvas.form(x, y + 5, forms[number], INK, _note(arc))
        if posteriors:
            canvas.label(x, y + _BOX / 2 + 13, probability(shade), ACCENT if is_chosen else FAINT)
    for node, (x, y) in enumerate(points):
        canvas.box(x, y, 6, 6, f'fill="{FAINT if node_rows.get(node) else ACCENT}"')
    return canvas.picture()


def chosen_arcs(lattice: Lattice, path: Sequence[Arc]) -> list[int]:
    """The places of a path's arcs in the lattice. Rivals may differ only in their tags."""
    numbers = {_key(arc): number for number, arc in enumerate(lattice.arcs)}
    itself = {id(arc): number for number, arc in enumerate(lattice.arcs)}
    return [itself.get(id(arc), numbers[_key(arc)]) for arc in path]


def _key(arc: Arc) -> tuple[int, int, str, str | None]:
    return arc.source, arc.target, arc.form, arc.tag


def _word_extents(arcs: Sequence[Arc]) -> dict[int, tuple[int, int]]:
    """Each word's first and last node."""
    extents: dict[int, tuple[int, int]] = {}
    for arc in arcs:
        first, last = extents.get(arc.word, (arc.source, arc.target))
        extents[arc.word] = first, max(last, arc.target)
    return extents


def arc_rows(
    lattice: Lattice, chosen: Sequence[int], merits: Sequence[float]
) -> tuple[list[int], dict[int, int]]:
    """The row of each arc, and of each node that is off the chosen path.

    The other arcs are strung into detours, the best first, each of which keeps to one row.
    """
    arcs = lattice.arcs
    by_merit = sorted(range(len(arcs)), key=lambda number: -merits[number])
    leaving, entering = defaultdict(list), defaultdict(list)
    for number in by_merit:
        leaving[arcs[number].source].append(number)
        entering[arcs[number].target].append(number)
    drawn, reached = set(chosen), {0, *(arcs[number].target for number in chosen)}
    detours = []
    for number in by_merit:
        if number in drawn:
            continue
        detour = [number]
        while arcs[detour[0]].source not in reached:
            detour.insert(0, entering[arcs[detour[0]].source][0])
        while arcs[detour[-1]].target not in reached:
            detour.append(leaving[arcs[detour[-1]].target][0])
        drawn.update(detour)
        reached.update(arcs[each].target for each in detour)
        detours.append(detour)
    rows, node_rows = [0] * len(arcs), dict[int, int]()
    spans = [(arcs[detour[0]].source, arcs[detour[-1]].target) for detour in detours]
    for detour, row in zip(detours, stack(spans), strict=True):
        for number in detour:
            rows[number] = row
        node_rows |= {arcs[number].target: row for number, _ in pairwise(detour)}
    return rows, node_rows


def _slots(
    lattice: Lattice, rows: Sequence[int], node_rows: dict[int, int]
) -> list[tuple[int, int]]:
    """For each arc, two nodes between which no line crosses its row. Its box goes there."""
    met = [[node_rows.get(node, 0)] for node in range(lattice.last_node + 1)]
    for arc, row in zip(lattice.arcs, rows, strict=True):
        met[arc.source].append(row)
        met[arc.target].append(row)
    crossed = [range(min(each), max(each) + 1) for each in met]
    slots = []
    for arc, row in zip(lattice.arcs, rows, strict=True):
        lines = [node for node in range(arc.source, arc.target + 1) if row in crossed[node]]
        slots.append(max(pairwise(lines), key=lambda pair: pair[1] - pair[0]))
    return slots


def _positions(needs: Sequence[tuple[int, int, float]]) -> list[float]:
    """The nodes in order, and as close as the room that pairs of them need allows."""
    xs = [float(MARGIN)]
    for first, last, room in sorted(needs, key=lambda need: need[1]):
        while len(xs) <= last:
            xs.append(xs[-1] + _BEND)
        xs[last] = max(xs[last], xs[first] + room)
    return xs


def _arc(
    canvas: Canvas,
    ends: tuple[tuple[float, float], tuple[float, float]],
    x: float,
    y: float,
    width: float,
    shade: float,
    is_chosen: bool,
) -> None:
    """A box around the point, joined to its nodes."""
    steps: list[str | tuple[float, float]] = []
    for node, side in zip(ends, (1, -1), strict=True):
        corner = node[0] + side * _BEND
        steps += "M", node, "C", (node[0] + side * _BEND / 2, node[1]), (node[0], y), (corner, y)
        steps += "L", (x - side * width / 2, y)
    colour, weight = (ACCENT, ' stroke-width="2"') if is_chosen else (FAINT, "")
    canvas.path(*steps, colour=colour, extra=weight)
    paint = f'stroke="{colour}"{weight} fill="{ACCENT}" fill-opacity="{0.2 * shade:.2f}"'
    canvas.box(x, y, width, _BOX, paint)


def _note(arc: Arc) -> str:
    tag = arc.tag or arc.upos or arc.xpos
    return f"{tag}\n" * bool(tag) + f"log weight {arc.weight:.2f}"
