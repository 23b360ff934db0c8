"""SVG, drawn in reading order and mirrored for a script that runs right to left.

Colours are attributes, since notebooks may drop a style sheet. Ink is the page's `currentColor`.
"""

import html
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

# Each has a contrast of 4 to 1 on white and on a notebook's near-black.
ACCENT, WRONG = "#2b7de0", "#e0443e"
INK, FAINT = "currentColor", "#808080"

# In pixels, chosen by eye.
FORM_SIZE, LABEL_SIZE, MARGIN = 18, 11, 8

# These classes keep a notebook from reading what is between dollar signs as mathematics.
NOT_MATHEMATICS = "tex2jax_ignore mathjax_ignore"
FONTS = "'Noto Sans Arabic','Segoe UI','Geeza Pro',Arial,sans-serif"
_LABEL_FONTS = "'Segoe UI',Helvetica,Arial,sans-serif"
# Matches only when the picture is a file of its own, with no page to take colours from.
_ALONE = (
    "<style>svg:root{color:#1f2328;background:#fff}"
    "@media(prefers-color-scheme:dark){svg:root{color:#e6edf3;background:#0d1117}}</style>"
)
_NOT_XML = re.compile("[\0-\x08\v\f\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# Arabic that quotes Latin names is common, and the reverse is rare.
_LEAST_RIGHT_TO_LEFT_SHARE = 0.25
_LONGEST_FORM = 32


@dataclass(frozen=True, repr=False)
class Picture:
    """`svg` is a whole SVG file. A notebook shows the picture inline."""

    svg: str
    right_to_left: bool

    @property
    def html(self) -> str:
        """The picture in a box that scrolls, from the sentence's first word."""
        return (
            f'<div class="picture {NOT_MATHEMATICS}" dir="{"rtl" if self.right_to_left else "ltr"}"'
            ' style="overflow-x:auto;text-align:start">'
            f"{self.svg.replace(_ALONE, '', 1)}</div>"
        )

    def _repr_html_(self) -> str:
        return self.html

    __html__ = _repr_html_

    def __repr__(self) -> str:
        return "<Picture>"


class Canvas:
    """`x` counts from the side on which reading starts."""

    def __init__(self, name: str, forms: Iterable[str], width: float, height: float) -> None:
        self.right_to_left = runs_right_to_left(forms)
        self._name, self._width, self._height = name, round(width), round(height)
        self._shapes: list[str] = []
        self._forms: list[str] = []
        self._labels: list[str] = []

    def _x(self, x: float) -> int:
        return round(self._width - x if self.right_to_left else x)

    def path(self, *steps: str | tuple[float, float], colour: str = FAINT, extra: str = "") -> None:
        """`steps` are SVG's path commands, each followed by its points."""
        data = "".join(
            step if isinstance(step, str) else f"{self._x(step[0])},{round(step[1])} "
            for step in steps
        )
        self._shapes.append(f'<path d="{data.rstrip()}" stroke="{colour}"{extra}/>')

    def box(self, x: float, y: float, width: float, height: float, paint: str) -> None:
        """A rounded box around the point."""
        self._shapes.append(
            f'<rect x="{self._x(x) - width / 2:.1f}" y="{y - height / 2:.1f}" width="{width:.0f}" '
            f'height="{height:.0f}" rx="7" {paint}/>'
        )

    def form(self, x: float, y: float, form: str, colour: str = INK, note: str = "") -> None:
        """A word of the sentence. A pointer over it shows the note."""
        shown = _shortened(form)
        note = note if shown == form else f"{form}\n{note}"
        is_backward = _direction(form)
        is_backward = self.right_to_left if is_backward is None else is_backward
        direction = ' direction="rtl"' if is_backward else ""
        self._forms.append(self._text(x, y, shown, colour, note, direction))

    def label(self, x: float, y: float, label: str, colour: str = INK, note: str = "") -> None:
        self._labels.append(self._text(x, y, label, colour, note, ""))

    def _text(self, x: float, y: float, text: str, colour: str, note: str, extra: str) -> str:
        fill = "" if colour == INK else f' fill="{colour}"'
        title = f"<title>{escape(note)}</title>" if note else ""
        return f'<text x="{self._x(x)}" y="{round(y)}"{fill}{extra}>{escape(text)}{title}</text>'

    def picture(self) -> Picture:
        forms, labels = "".join(self._forms), "".join(self._labels)
        svg = (
            f'<svg xmlns="http://www.w3.org/2000/svg" role="img" aria-label="{self._name}" '
            f'width="{self._width}" height="{self._height}" '
            f'viewBox="0 0 {self._width} {self._height}" style="max-width:none" '
            f'direction="ltr" text-anchor="middle" fill="{INK}">{_ALONE}'
            f'<g fill="none" stroke-linejoin="round">{"".join(self._shapes)}</g>'
            f'<g class="forms" font-family="{FONTS}" font-size="{FORM_SIZE}">{forms}</g>'
            f'<g font-family="{_LABEL_FONTS}" font-size="{LABEL_SIZE}">{labels}</g></svg>'
        )
        return Picture(svg, self.right_to_left)


def escape(text: str) -> str:
    """The text as HTML or XML. A character that XML forbids becomes U+FFFD."""
    return text if text.isalnum() else html.escape(_NOT_XML.sub("\ufffd", text))


def probability(value: float) -> str:
    """Two places, but never 0 or 1 for what is only near them.

    >>> [probability(value) for value in (0, 0.001, 0.5, 0.997, 1)]
    ['0', '<0.01', '0.50', '>0.99', '1']
    """
    if 0.005 <= value < 0.995:
        return f"{value:.2f}"
    # The chart sums in single precision.
    return "0" if value <= 0 else "<0.01" if value < 0.5 else ">0.99" if value < 0.99999 else "1"


def runs_right_to_left(forms: Iterable[str]) -> bool:
    directions = [each for each in map(_direction, forms) if each is not None]
    return any(directions) and (
        directions[0] or sum(directions) >= _LEAST_RIGHT_TO_LEFT_SHARE * len(directions)
    )


@lru_cache(4096)
def _direction(text: str) -> bool | None:
    """Whether the first letter runs right to left."""
    kinds = map(unicodedata.bidirectional, text)
    return next((kind != "L" for kind in kinds if kind in ("L", "R", "AL")), None)


def _shortened(form: str) -> str:
    return form if len(form) <= _LONGEST_FORM else f"{form[: _LONGEST_FORM - 1]}…"


@lru_cache(4096)
def form_width(form: str) -> float:
    # These letters have a long tail at the end of a word.
    tail = 0.4 * form.rstrip("+").endswith(tuple("بتثفقكسشصضنيىئل"))
    return FORM_SIZE * (sum(map(_ems, _shortened(form))) + tail)


@lru_cache(4096)
def label_width(label: str) -> float:
    return LABEL_SIZE * sum(map(_ems, label))


@lru_cache(4096)
def _ems(character: str) -> float:
    """The reader's font is unknown, so these are a little over the widths in Noto and Arial."""
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    if "\ufdf0" <= character <= "\ufdfd":  # Words and phrases as one sign; the last is the basmala.
        return 11 if character == "\ufdfd" else 2
    if unicodedata.east_asian_width(character) in "WF" or character > "\uffff":
        return 1.3
    if character in "سشصضMWmw@%…—":
        return 1
    if character in "اأإآلIijl.,:;'!|-()،":
        return 0.35
    return 0.75 if character.isupper() else 0.6


def stack(spans: Sequence[tuple[int, int]]) -> list[int]:
    """A level from 1 for each span, above those of the shorter spans that it overlaps.

    >>> stack([(0, 3), (0, 1), (1, 2), (3, 4)])
    [2, 1, 1, 1]
    """
    skyline = [0] * max((end for _, end in spans), default=0)
    levels = [0] * len(spans)
    for index in sorted(range(len(spans)), key=lambda i: spans[i][1] - spans[i][0]):
        start, end = spans[index]
        levels[index] = level = 1 + max(skyline[start:end], default=0)
        skyline[start:end] = [level] * (end - start)
    return levels
