"""Dependency arcs over a row of tokens."""

from collections.abc import Collection, Sequence
from itertools import accumulate

from shabaka.pictures.canvas import (
    ACCENT,
    FAINT,
    INK,
    MARGIN,
    WRONG,
    Canvas,
    Picture,
    form_width,
    label_width,
    stack,
)
from shabaka.treebank.sentence import Sentence, Token
from shabaka.treebank.words import marked_form

# In pixels, chosen by eye.
_LEVEL, _CORNER, _GAP, _TAG_ROW = 21, 7, 14, 14


def draw_dependencies(sentence: Sentence, *, wrong: Collection[int] = ()) -> Picture:
    """Arrows run from heads. Those to the tokens in `wrong`, from 0, are red and dashed."""
    tokens = sentence.tokens
    forms = [marked_form(token) for token in tokens]
    tags = [[tag for tag in (token.xpos, token.upos) if tag] for token in tokens]
    widths = [
        _GAP + max(form_width(form), label_width(token.relation or ""), *map(label_width, own))
        for token, form, own in zip(tokens, forms, tags, strict=True)
    ]
    centres = _centres(tokens, widths)
    heads = {index: token.head - 1 for index, token in enumerate(tokens) if token.head}
    levels = arc_levels(tokens)
    floor = MARGIN + _LEVEL * (max(levels.values(), default=0) + 1) + 12
    height = floor + 32 + _TAG_ROW * max(map(len, tags), default=0) + MARGIN
    width = (centres[-1] + widths[-1] / 2 if tokens else 0) + MARGIN
    canvas = Canvas("Dependencies", forms, width, height)
    for index, (token, x) in enumerate(zip(tokens, centres, strict=True)):
        colour = WRONG if index in wrong else ACCENT
        if index in heads:
            top = floor - _LEVEL * levels[index]
            _arc(canvas, centres[heads[index]], x, floor, top, token.relation or "", colour)
        elif token.head == 0:
            _arrow(canvas, x, floor, colour, "M", (x, MARGIN + 14))
            # CATiB's dashes would look like part of the arrow.
            canvas.label(x, MARGIN + 10, (token.relation or "").strip("-") or "root", colour)
        canvas.form(x, floor + 22, forms[index], INK, _note(token))
        for row, tag in enumerate(tags[index]):
            canvas.label(x, floor + 44 + _TAG_ROW * row, tag, FAINT if row else INK)
    return canvas.picture()


def arc_levels(tokens: Sequence[Token]) -> dict[int, int]:
    """The height of the arc to each token, from 0, that depends on another."""
    spans = {i: (min(i, t.head - 1), max(i, t.head - 1)) for i, t in enumerate(tokens) if t.head}
    return dict(zip(spans, stack(list(spans.values())), strict=True))


def _centres(tokens: Sequence[Token], widths: Sequence[float]) -> list[float]:
    """A relation is written beside its dependent, toward the head, and needs room there."""
    steps = [MARGIN + width / 2 for width in widths[:1]]
    for index in range(1, len(tokens)):
        before, after = tokens[index - 1], tokens[index]
        relations = [before.relation] * ((before.head or 0) > index)
        relations += [after.relation] * (0 < (after.head or 0) <= index)
        room = [label_width(relation or "") + 3 * _CORNER for relation in relations]
        steps.append(max([(widths[index - 1] + widths[index]) / 2, *room]))
    return list(accumulate(steps))


def _arc(
    canvas: Canvas, head: float, x: float, floor: float, top: float, relation: str, colour: str
) -> None:
    turn = _CORNER if x > head else -_CORNER
    start = head + turn  # Beside the arrow that comes in.
    rise = "M", (start, floor), "L", (start, top + _CORNER), "Q", (start, top), (start + turn, top)
    across = "L", (x - turn, top), "Q", (x, top), (x, top + _CORNER)
    _arrow(canvas, x, floor, colour, *rise, *across)
    shift = label_width(relation) / 2 + _CORNER
    canvas.label(x - shift if x > head else x + shift, top - 4, relation, colour)


def _arrow(
    canvas: Canvas, x: float, floor: float, colour: str, *steps: str | tuple[float, float]
) -> None:
    """The path of `steps`, and on down to the token."""
    line, dashes = (WRONG, ' stroke-dasharray="4 2"') if colour == WRONG else (FAINT, "")
    canvas.path(*steps, "L", (x, floor - 5), colour=line, extra=dashes)
    tip = ("M", (x - 3, floor - 6), "L", (x, floor), (x + 3, floor - 6), "Z")
    canvas.path(*tip, colour=line, extra=f' fill="{line}"')


def _note(token: Token) -> str:
    fields = ({"Lemma": token.lemma} if token.lemma else {}) | token.feats | token.misc
    return "\n".join(f"{key}={value}" for key, value in fields.items())
