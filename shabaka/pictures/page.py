"""The frame of an HTML page that needs no network, and a sentence as a notebook shows it."""

from collections.abc import Iterable, Mapping

from shabaka.pictures.canvas import (
    ACCENT,
    FAINT,
    FONTS,
    NOT_MATHEMATICS,
    WRONG,
    Picture,
    escape,
    runs_right_to_left,
)
from shabaka.treebank.sentence import Sentence

PAGE_END = "</body>\n</html>\n"

_STYLE = f"""
:root {{ color-scheme: light dark; --line: #80808055; --faint: {FAINT}; --accent: {ACCENT};
  --wrong: {WRONG}; --ink: #1f2328; --paper: #fff; --script: {FONTS};
  color: var(--ink); background: var(--paper) }}
@media (prefers-color-scheme: dark) {{ :root {{ --ink: #e6edf3; --paper: #0d1117 }} }}
body {{ font: 15px/1.5 system-ui, sans-serif; margin: 1.5em 2em }}
h1 {{ font-size: 1.4em }}
h2 {{ font-size: 1.15em; margin-top: 2em }}
table {{ border-collapse: collapse; font-variant-numeric: tabular-nums }}
th, td {{ padding: .25em .7em; border-bottom: 1px solid var(--line) }}
summary {{ cursor: pointer }}
p.text {{ font: 20px/1.8 var(--script); margin: .2em 0; overflow-wrap: anywhere }}
section.sentence {{ border-top: 1px solid var(--line); padding: .8em 0;
  content-visibility: auto; contain-intrinsic-size: auto 800px }}
"""
# Inline, since a notebook has no use of the page's style sheet.
_CAPTION = f'style="color:{FAINT};font-size:12px"'
_TEXT = 'style="font-size:20px;text-align:start"'


def page_start(title: str, style: str = "") -> str:
    """All that comes before the page's content. `style` is more CSS."""
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(title)}</title>\n<style>{_STYLE}{style}</style>\n</head>\n"
        f"<body>\n<h1>{escape(title)}</h1>\n"
    )


def direction(sentence: Sentence) -> str:
    return "rtl" if runs_right_to_left(token.form for token in sentence.tokens) else "ltr"


def caption(sentence: Sentence, fallbacks: Iterable[str]) -> str:
    notes = [sentence.id, *(f"fallback: {each}" for each in fallbacks)]
    return escape(" · ".join(filter(None, notes)))


def sentence_html(
    sentence: Sentence, pictures: Mapping[str, Picture], fallbacks: Iterable[str]
) -> str:
    """The text and its pictures, with no script."""
    figures = "".join(
        f"<details open><summary {_CAPTION}><bdi>{name}</bdi></summary>{picture.html}</details>\n"
        for name, picture in pictures.items()
    )
    return (
        f'<section class="sentence {NOT_MATHEMATICS}" dir="{direction(sentence)}" '
        'style="text-align:start">\n'
        f"<div {_CAPTION}><bdi>{caption(sentence, fallbacks)}</bdi></div>\n"
        f'<p class="text" {_TEXT}>{escape(sentence.text or "")}</p>\n'
        f"{figures}</section>\n"
    )
