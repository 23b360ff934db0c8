"""The sentences to which two conditions give other tokens, as HTML."""

from collections.abc import Iterator, Sequence

from shabaka.experiments.comparison.results import Row
from shabaka.experiments.comparison.words import token_places, tokens_by_word
from shabaka.pictures import draw_dependencies, draw_tree, escape
from shabaka.result import ParsedSentence
from shabaka.treebank.sentence import Sentence
from shabaka.treebank.tree import Tree

# A sentence's pictures take about 100 kB.
_MOST_DRAWN = 50
# The tokens on each side of a difference that the excerpt of a tree shows at least.
_CONTEXT = 1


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
    for name, sentence in (("gold", gold), *parses.items()):
        words = tokens_by_word(sentence)
        cells = (
            f'<td dir="rtl" class="{"forms" if words[i] == wanted[i] else "forms wrong"}">'
            f"{escape(' + '.join(words[i]))}</td>"
            for i in places
        )
        rows.append(f"<tr><th>{escape(name)}</th>{''.join(cells)}</tr>")
    return f'<p class="text" dir="rtl">{text}</p>\n<table>{"".join(rows)}</table>\n'


def _pictures(
    gold: Sentence, parses: dict[str, ParsedSentence], places: list[int]
) -> Iterator[str]:
    wanted = set(_attachments(gold))
    excerpts, wholes = [], []
    for name, sentence in parses.items():
        assert sentence.tree
        tokens = [i for i, place in enumerate(token_places(sentence)) if place in places]
        excerpt = _phrase_over(sentence.tree, tokens[0] - _CONTEXT, tokens[-1] + _CONTEXT)
        wrong = [i for i, each in enumerate(_attachments(sentence)) if each not in wanted]
        caption = f"<figcaption>{escape(name)}</figcaption>"
        excerpts.append(f"<figure>{caption}{draw_tree(excerpt).html}</figure>")
        pictures = draw_tree(sentence.tree).html + draw_dependencies(sentence, wrong=wrong).html
        wholes.append(f"<figure>{caption}{pictures}</figure>")
    yield f'<div class="excerpts">{"".join(excerpts)}</div>\n'
    yield "<details><summary>Whole trees, and dependencies with their errors dashed</summary>"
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
