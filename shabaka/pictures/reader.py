"""The page of `--to html`, in which a person searches the parses and looks into them.

SVG takes 40 kB a sentence. So a sentence is written as its text and its compressed annotation,
with the rows and levels of its pictures, and `reader.js` puts that on grids when it is shown.
"""

import base64
import json
import zlib
from collections import defaultdict
from collections.abc import Sequence
from importlib.resources import files

from shabaka.grammar.decoding import Parse
from shabaka.lattice.lattice import Arc, Lattice
from shabaka.pictures.canvas import escape, probability
from shabaka.pictures.dependencies import arc_levels
from shabaka.pictures.lattices import arc_rows, chosen_arcs
from shabaka.pictures.page import caption, direction, page_start
from shabaka.pictures.trees import measure, phrase_posteriors
from shabaka.stages.tagging import ATTACHMENT, SEGMENTATION
from shabaka.treebank.batch import transposed
from shabaka.treebank.conll import format_pairs
from shabaka.treebank.forms import clean
from shabaka.treebank.sentence import Sentence, Token
from shabaka.treebank.words import marked_form, with_clitic_mark

# A word of a given lattice may have any number of paths.
_MOST_ANALYSES = 12

_CONTROLS = """<form id="controls" role="search">
<input id="filter" type="search" dir="auto" placeholder="Word or lemma" aria-label="Word or lemma">
<select id="order" aria-label="Order"><option value="text">In the text's order</option>
<option value="confidence">Lowest confidence first</option></select>
<button id="previous" type="button">Previous</button><button id="next" type="button">Next</button>
<output id="count"></output></form>
<noscript>The pictures and the search need JavaScript.</noscript>
<aside id="word" aria-live="polite" hidden></aside>
<main id="shown"></main>
"""


def reader_start(title: str) -> str:
    """All that comes before the sentences."""
    style, script = (
        files("shabaka.pictures").joinpath(f"reader.{kind}").read_text("utf-8")
        for kind in ("css", "js")
    )
    return f"{page_start(title, style)}{_CONTROLS}<script>\n{script}</script>\n"


def reader_section(sentence: Sentence, lattice: Lattice, parse: Parse | None) -> str:
    """One sentence. The script searches and sorts by its attributes, without unpacking it."""
    tokens, parse = sentence.tokens, parse or Parse([])
    if not tokens:
        return ""
    path = parse.candidates[0].path if parse.candidates else []
    chosen, posteriors = chosen_arcs(lattice, path) if path else [], parse.arc_posteriors
    on_path = [posteriors[number] for number in chosen] if posteriors else [None] * len(tokens)
    confidences = list(map(_confidence, tokens, on_path))
    levels = arc_levels(tokens)
    rows = [
        (*_described(token), token.xpos, token.head, token.relation, levels.get(index, 0))
        for index, token in enumerate(tokens)
    ]
    # Columns compress better than rows.
    record = {
        "words": [word.form for word in sentence.words],
        "tokens": [
            *transposed(rows, 9),
            [number for number, word in enumerate(sentence.words) for _ in word.tokens],
            [None if each is None else round(100 * each) for each in confidences],
        ],
        "phrases": transposed(_phrases(sentence, path, parse), 5),
        **(_lattice(lattice, chosen, posteriors) if chosen else {}),
    }
    data = json.dumps(record, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
    packed = zlib.compress(data, wbits=-zlib.MAX_WBITS)
    texts = (text for w in sentence.words for t in w.tokens for text in (w.form, t.form, t.lemma))
    terms = " ".join(dict.fromkeys(clean(text) for text in texts if text))
    lowest = min((each for each in confidences if each is not None), default=1)
    return (
        f'<section class="parse" dir="{direction(sentence)}" data-confidence="{lowest:.3f}" '
        f'data-terms="{escape(terms)}" data-parse="{base64.b64encode(packed).decode()}">'
        f"<small><bdi>{caption(sentence, parse.fallbacks)}</bdi></small>"
        f'<p class="text">{escape(sentence.text or "")}</p></section>\n'
    )


def _confidence(token: Token, posterior: float | None) -> float | None:
    """The lower of its confidences. Without an encoder, it has only its arc's posterior."""
    given = [token.misc.get(key, "") for key in (SEGMENTATION, ATTACHMENT)]
    return min((float(v) for v in given if v.replace(".", "", 1).isdecimal()), default=posterior)


def _described(token: Token) -> tuple[str | None, ...]:
    root = token.misc.get("Root")
    return marked_form(token), token.lemma, root, token.upos, format_pairs(token.feats.items())


def _phrases(sentence: Sentence, path: Sequence[Arc], parse: Parse) -> list[tuple[object, ...]]:
    """For each node, children first: its label, width, level, number of children and form."""
    if not sentence.tree:
        return []
    nodes = measure(sentence.tree, phrase_posteriors(path, parse.span_posteriors))
    return [
        (node.text, node.end - node.start, node.level, len(own.children), own.form)
        for own, node in nodes.items()
    ]


def _lattice(
    lattice: Lattice, chosen: Sequence[int], posteriors: Sequence[float]
) -> dict[str, object]:
    arcs = lattice.arcs
    rows, _ = arc_rows(lattice, chosen, posteriors or [arc.weight for arc in arcs])
    shown = list(map(probability, posteriors)) or [""] * len(arcs)
    forms = [with_clitic_mark(arc.form, arc.role) for arc in arcs]
    table = [
        (form, arc.word, arc.source, arc.target - arc.source, row, posterior, _tag(arc))
        for arc, form, row, posterior in zip(arcs, forms, rows, shown, strict=True)
    ]
    by_word: defaultdict[int, list[int]] = defaultdict(list)
    for number, arc in enumerate(arcs):
        by_word[arc.word].append(number)
    analyses, on_path = {}, set(chosen)
    for word, numbers in by_word.items():
        if not on_path.issuperset(numbers):
            # The chosen analysis is described by its tokens.
            analyses[word] = [
                (
                    probability(posterior) if posteriors else "",
                    None
                    if on_path.issuperset(path)
                    else [_described(_token(arcs[n])) for n in path],
                )
                for posterior, path in word_paths(arcs, numbers, posteriors, on_path)
            ]
    return {"arcs": transposed(table, 7), "analyses": analyses}


def _token(arc: Arc) -> Token:
    lemma, misc = (arc.reading.lemma, dict(arc.reading.misc)) if arc.reading else (None, {})
    return Token(arc.form, None, None, arc.role, lemma, _tag(arc), feats=dict(arc.feats), misc=misc)


def _tag(arc: Arc) -> str:
    return arc.upos or arc.tag or arc.xpos or ""


def word_paths(
    arcs: Sequence[Arc], numbers: Sequence[int], posteriors: Sequence[float], chosen: set[int]
) -> list[tuple[float, tuple[int, ...]]]:
    """The chosen path over one word's arcs and then the likeliest, each with its posterior.

    That is exact unless paths meet and part again; then the two halves are taken as independent.
    """
    sources, leaving = {arcs[number].source for number in numbers}, defaultdict[int, float](float)
    for number in numbers if posteriors else ():
        leaving[arcs[number].source] += posteriors[number]
    reaching: defaultdict[int, list[tuple[float, tuple[int, ...]]]] = defaultdict(list)

    def best(paths: list[tuple[float, tuple[int, ...]]]) -> list[tuple[float, tuple[int, ...]]]:
        paths.sort(key=lambda pair: (not chosen.issuperset(pair[1]), -pair[0]))
        return paths[:_MOST_ANALYSES]

    for number in numbers:
        source, target = arcs[number][:2]
        share = posteriors[number] / leaving[source] if leaving[source] else 0
        before = best(reaching[source]) or [(leaving[source], ())]
        reaching[target] += [(mass * share, (*path, number)) for mass, path in before]
    return best([each for node, paths in reaching.items() if node not in sources for each in paths])
