"""Splitting a line into words and sentences."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Literal

import regex

from shabaka.lattice.boundaries import reader_ends
from shabaka.treebank.arabic import DIRECTION_MARKS, PHRASE_LIGATURES, without_direction_marks
from shabaka.treebank.files import line_too_long
from shabaka.treebank.forms import clean
from shabaka.treebank.sentence import Sentence, Token, Word
from shabaka.treebank.settings import LIMITS
from shabaka.treebank.words import spell

_SPACE = r"\s\p{Cc}\u200b"
_INVISIBLE = r"[\p{Cf}--[\u200b\p{Prepended_Concatenation_Mark}]]"
_ARABIC = rf"[[\p{{L}}&&\p{{Script_Extensions=Arabic}}]--[{PHRASE_LIGATURES}\u02bc]]"
_FOREIGN = r"[\p{L}--\p{Script_Extensions=Arabic}]"
_TRAILING = rf"[\p{{M}}{_INVISIBLE}]"
_ADDRESS = rf"[^{_SPACE}<>\"«»“”()\[\]{{}}،؛]"

# A repeat that can be scanned and then given up is bounded, which keeps the time linear.
_WORD = regex.compile(
    rf"""
    \x20*+ \K (?P<visible> [\u0621-\u063a\u0641-\u064a]++ ) (?= [\x20.،] )  # most words, quickly
  | \x20*+ \K {_INVISIBLE}*+
    (?P<visible>
        {_ARABIC} [{_ARABIC}{_TRAILING}]*+
      | (?i: https?:// | ftp:// | www\. )
        (?: [.,:;!?؟'…]{{0,8}}+ (?: [{_ADDRESS}--[.,:;!?؟'…]] | \( {_ADDRESS}{{1,200}}+ \) ) )++
      | [A-Za-z\d] [A-Za-z\d._%+\-]{{0,63}}+ @ [A-Za-z\d\-]{{1,63}}+ (?: \. [A-Za-z\d\-]++ )++
      | (?<! \w ) [\#@] \d{{0,8}}+ \p{{L}} [\w{_TRAILING}]*+
      | \d{{1,4}}+ (?P<separator> [/\-:] ) \d{{1,2}}+ (?P=separator) \d{{1,4}}+ (?! \d )
      | \d\d?+ : \d\d (?! \d )
      | \d++ (?: [.,،٫٬] \d++ )*+ (?: {_FOREIGN} [{_FOREIGN}\d]*+ )?
      | {_FOREIGN} (?: [{_FOREIGN}\d{_TRAILING}]++ | [.'’&_\-] [{_FOREIGN}\d] )*+
      | \p{{Regional_Indicator}}{{2}}
      | \p{{Extended_Pictographic}}
        (?: [\p{{M}}\p{{Emoji_Modifier}}] | \u200d \p{{Extended_Pictographic}} )*+
      | [^{_SPACE}]
    )?
    {_TRAILING}*+
    """,
    regex.VERBOSE | regex.VERSION1,
)


def split_words(line: str, offset: int) -> list[Word]:
    """The words of a line that starts at `offset` in the input, each as one token.

    An invisible mark stays with the word that it touches, and is dropped if it touches none.
    """
    words: list[Word] = []
    previous_end = -1
    bare = without_direction_marks(line)  # They must not part a date, a number or a link.
    for start, end in _spans(bare) if bare == line else _with_marks(line, _spans(bare)):
        form = line[start:end]
        if start == previous_end:
            words[-1].space_after = False
        words.append(Word(form, [Token(clean(form), offset + start, offset + end)]))
        previous_end = end
    return words


def _spans(line: str) -> list[tuple[int, int]]:
    # A match is far too short to be worth releasing the GIL for.
    matches = _WORD.finditer(line, concurrent=False)
    return [match.span() for match in matches if match.start("visible") >= 0]


def _with_marks(line: str, spans: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """Spans of the line without its direction marks, as spans of the line."""
    kept = [i for i, character in enumerate(line) if character not in DIRECTION_MARKS]
    # The gap before the i-th kept character runs from edges[i] + 1 to edges[i + 1].
    edges = [0 if line[0] == "\ufeff" else -1, *kept, len(line)]
    previous_end = 0
    for start, end in spans:
        yield max(edges[start] + 1, previous_end), edges[end + 1]
        previous_end = edges[end + 1]


Mode = Literal["sentences", "treebank", "line"]

_PARAGRAPH = re.compile("[^\n\r\v\f\x85\u2028\u2029]+")


def split_line(line: str, offset: int, mode: Mode, whole_paragraphs: bool = True) -> list[Sentence]:
    """The sentences of a line that starts at `offset` in the input.

    Mode "line" gives exactly one, which has no words if the line is blank. In mode
    "treebank", `whole_paragraphs` says that only line breaks end the treebank's sentences.
    """
    if len(line) > LIMITS.line_length:
        raise line_too_long()
    if mode == "line":
        return [_sentence(split_words(line, offset))]
    sentences = []
    for paragraph in _PARAGRAPH.finditer(line):
        if words := split_words(paragraph[0], offset + paragraph.start()):
            ends = () if mode == "treebank" and whole_paragraphs else reader_ends(words)
            sentences += [_sentence(words[a:b]) for a, b in pairwise([0, *ends, len(words)])]
    return sentences


def run_on_share(sentences: Sequence[Sentence]) -> float:
    """The share of the sentences that a reader would split further."""
    return sum(any(reader_ends(each.words)) for each in sentences) / max(len(sentences), 1)


def _sentence(words: list[Word]) -> Sentence:
    return Sentence(words, spell(words))


_TIME = re.compile(r"(?<!\d)(?:\d{1,4}([/:-])\d\d?\1\d{1,4}|\d\d?:\d\d)(?!\d)")
_PART = re.compile(rf"[{DIRECTION_MARKS}]*(?:\d[\d{DIRECTION_MARKS}]*|.[{DIRECTION_MARKS}]*)")


def parts_times(sentences: Iterable[Sentence]) -> bool:
    """Whether most of the treebank's times and dates are several words."""
    written = whole = 0
    for sentence in sentences:
        written += len(_TIME.findall(spell(sentence.words)))
        whole += sum(1 for word in sentence.words if _TIME.search(word.form))
    return written > 2 * whole


def with_times_parted(words: Sequence[Word]) -> list[Word]:
    """Unanalyzed words, with each number and mark of a time or date a word of its own."""
    parted = []
    for word in words:
        origin = word.tokens[0].start
        if origin is None or not _TIME.fullmatch(word.tokens[0].form):
            parted.append(word)
            continue
        for part in _PART.finditer(word.form):
            token = Token(clean(part[0]), origin + part.start(), origin + part.end())
            parted.append(Word(part[0], [token], word.space_after and part.end() == len(word.form)))
    return parted
