"""Writing lattice files."""

import json
from collections.abc import Callable
from itertools import groupby
from operator import attrgetter

from shabaka.lattice.lattice import Arc, Lattice
from shabaka.morphology import tags
from shabaka.treebank.conll import format_comments, format_pairs, format_row
from shabaka.treebank.sentence import Sentence
from shabaka.treebank.words import spell

_JSON_FIELDS = ("source", "target", "form", "word", "role", "upos")
# Graphviz reads escapes and HTML entities inside a label.
_DOT_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;", "\n": " ", "\r": " "})


def format_lattice(sentence: Sentence, lattice: Lattice, format: str) -> str:
    """One sentence's lattice in one of `FORMATS`, or nothing if it has no arcs."""
    return FORMATS[format](sentence, lattice) if lattice.arcs else ""


def _weight(arc: Arc) -> float:
    # Adding zero turns -0.0 into 0.0.
    return round(arc.weight, 6) + 0.0


def _text(sentence: Sentence) -> str:
    return sentence.text or spell(sentence.words)


def _offsets(sentence: Sentence, arc: Arc) -> tuple[int, int] | None:
    origin = sentence.words[arc.word].tokens[0].start
    return None if origin is None else (origin + arc.start, origin + arc.end)


def _columns(arc: Arc) -> tuple[int, int, str, str | None, str | None, str | None]:
    lemma = arc.reading.lemma if arc.reading else None
    return arc.source, arc.target, arc.form, lemma, arc.upos, arc.tag


def _extras(arc: Arc) -> list[tuple[str, str]]:
    """What the parser needs to give the same tree from the file as from the text."""
    items = {"Hint": arc.hint, "Role": arc.role.value, "Spelling": arc.spelling}
    if arc.reading and arc.reading.codes:
        feats = tags.decode(arc.reading.codes[0])[1]
        others = [":".join(pair) for pair in feats.items() if pair not in arc.feats]
        items |= {"Allowed": "+".join(others), "Root": dict(arc.reading.misc).get("Root")}
    known = [(key, value.replace("%", "%25")) for key, value in items.items() if value]
    return [*known, ("Weight", f"{_weight(arc):f}")]


def _spmrl(sentence: Sentence, lattice: Lattice) -> str:
    rows = (
        format_row(*_columns(arc), format_pairs([*arc.feats, *_extras(arc)]), arc.word + 1)
        for arc in lattice.arcs
    )
    return "".join(rows) + "\n"


def _conllul(sentence: Sentence, lattice: Lattice) -> str:
    comments = {} if sentence.id is None else {"sent_id": sentence.id}
    lines = [format_comments(comments | {"text": _text(sentence)})]
    for index, group in groupby(lattice.arcs, attrgetter("word")):
        word, arcs = sentence.words[index], list(group)
        span = f"{arcs[0].source}-{max(arc.target for arc in arcs)}"
        lines.append(format_row(span, word.form, None if word.space_after else "SpaceAfter=No"))
        for arc in arcs:
            misc = _extras(arc)
            if offsets := _offsets(sentence, arc):
                misc.append(("TokenRange", "{}:{}".format(*offsets)))
            cells = format_pairs(arc.feats), format_pairs(sorted(misc)), None
            lines.append(format_row(*_columns(arc), *cells))
    return "".join(lines) + "\n"


def _dot(sentence: Sentence, lattice: Lattice) -> str:
    best = set(lattice.best_path())
    lines = [
        "digraph lattice {",
        f'  graph [rankdir=RL, label="{_text(sentence).translate(_DOT_ESCAPES)}"];',
        "  node [shape=circle];",
    ]
    for arc in lattice.arcs:
        label = arc.form.translate(_DOT_ESCAPES) + (f"\\n{arc.weight:.2f}" if arc.weight else "")
        style = "bold" if arc in best else "dashed"
        lines.append(f'  {arc.source} -> {arc.target} [label="{label}", style={style}];')
    return "\n".join(lines) + "\n}\n"


def _json(sentence: Sentence, lattice: Lattice) -> str:
    arcs = []
    for arc in lattice.arcs:
        start, end = _offsets(sentence, arc) or (None, None)
        fields = {name: getattr(arc, name) for name in _JSON_FIELDS}
        lemma = arc.reading.lemma if arc.reading else None
        fields |= {"lemma": lemma, "feats": dict(arc.feats)}
        arcs.append(fields | {"weight": _weight(arc), "start": start, "end": end})
    words = [word.form for word in sentence.words]
    record = {"id": sentence.id, "text": _text(sentence), "words": words, "arcs": arcs}
    return json.dumps(record, ensure_ascii=False) + "\n"


FORMATS: dict[str, Callable[[Sentence, Lattice], str]] = {
    "spmrl": _spmrl,
    "conllul": _conllul,
    "dot": _dot,
    "json": _json,
}
