"""Names and noun phrases: runs of tokens that depend on each other, in CATiB or in UD."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from shabaka.treebank.clitics import join_tokens
from shabaka.treebank.errors import InputError
from shabaka.treebank.features import morphology
from shabaka.treebank.sentence import Sentence, Token, Word
from shabaka.treebank.words import spell

_NOUNS = frozenset(("NOUN", "PROPN", "PRON", "X"))
_NOMINALS = _NOUNS | {"ADJ", "DET", "NUM"}
# What binds a nominal to another's phrase. A preposition or a conjunction between them ends it.
_INSIDE = frozenset(
    ("IDF", "TMZ", "MOD", "---", "nmod", "amod", "det", "nummod", "flat", "compound", "appos")
)
# "Son of" and "daughter of", which are tagged as nouns as often as not.
_LINKS = frozenset(("بن", "ابن", "بنت"))


class Span(NamedTuple):
    """`text` is spelled from the restored forms. `start` and `end` are the tokens' offsets."""

    text: str
    start: int | None
    end: int | None
    tokens: list[Token]


def names(tokens: Sequence[Token]) -> list[range]:
    """Two names in a row are one unless the dependencies part them, as a subject and an object."""
    flags = list(map(_is_name, tokens))
    for i in range(1, len(tokens) - 1):
        flags[i] = flags[i] or (tokens[i].form in _LINKS and flags[i - 1] and flags[i + 1])
    return _runs(tokens, flags)


def noun_phrases(tokens: Sequence[Token]) -> list[range]:
    """They do not nest or overlap, and hold no preposition, conjunction or clause."""
    if tokens and all(token.head is None for token in tokens):
        raise InputError("noun phrases need dependencies, which `segment` and brackets do not give")
    tags = list(map(_tag, tokens))
    runs = _runs(tokens, [tag in _NOMINALS for tag in tags])
    return [run for run in runs if any(tags[i] in _NOUNS for i in run)]


def as_spans(sentence: Sentence, ranges: Iterable[range]) -> list[Span]:
    tokens = sentence.tokens
    owners = [number for number, word in enumerate(sentence.words) for _ in word.tokens]
    spans = []
    for own in ranges:
        words = []
        for number, places in groupby(own, owners.__getitem__):
            form = join_tokens([tokens[i].form for i in places])
            words.append(Word(form, [], sentence.words[number].space_after))
        inside = tokens[own.start : own.stop]
        spans.append(Span(spell(words), inside[0].start, inside[-1].end, inside))
    return spans


def _tag(token: Token) -> str | None:
    """UPOS, whatever tags the token has. None for a relative, or a noun within a preposition."""
    own = morphology(token)
    return None if own.part_of_speech == "pron_rel" or token.relation == "fixed" else own.upos


def _is_name(token: Token) -> bool:
    """X is the tag of foreign words, and of most of PADT's names."""
    tag = _tag(token)
    return tag == "PROPN" or (tag == "X" and token.form.isalpha())


def _runs(tokens: Sequence[Token], flags: Sequence[bool]) -> list[range]:
    """The stretches of flagged tokens, cut where neighbours have no common head inside."""
    found = []
    for is_flagged, group in groupby(range(len(tokens)), flags.__getitem__):
        stretch = list(group)
        if is_flagged:
            tops = {i: _top(tokens, i, range(stretch[0], stretch[-1] + 1)) for i in stretch}
            parts = (list(part) for _, part in groupby(stretch, tops.__getitem__))
            found += [range(part[0], part[-1] + 1) for part in parts]
    return found


def _top(tokens: Sequence[Token], index: int, stretch: range) -> int | None:
    """The highest token of its phrase, or None where there are no dependencies."""
    for _ in stretch:
        head, relation = tokens[index].head, tokens[index].relation or ""
        if head is None:
            return None
        if head - 1 not in stretch or relation.partition(":")[0] not in _INSIDE:
            break
        index = head - 1
    return index
