"""Splitting a line into words and sentences."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

import regex

from shabaka.lattice.boundaries import reader_ends
from shabaka.treebank.arabic import DIRECTION_MARKS, PHRASE_LIGATURES, without_direction_marks
from shabaka.treebank.batch import RawSentence, Written, written
from shabaka.treebank.files import line_too_long
from shabaka.treebank.forms import clean
from shabaka.treebank.sentence import Sentence
from shabaka.treebank.settings import LIMITS
from shabaka.treebank.words import spell

# The Quran's marks of pauses, quarters and prostrations, which guide a reciter and are no words.
_RECITATION = r"\u0615\u0617\u06d6-\u06dc\u06de\u06e9\u08d4-\u08e1"
_SPACE = rf"\s\p{{Cc}}\u200b{_RECITATION}"
_INVISIBLE = r"[\p{Cf}--[\u200b\p{Prepended_Concatenation_Mark}]]"
_ARABIC = rf"[[\p{{L}}&&\p{{Script_Extensions=Arabic}}]--[{PHRASE_LIGATURES}\u02bc]]"
_FOREIGN = r"[\p{L}--\p{Script_Extensions=Arabic}]"
_TRAILING = rf"[\p{{M}}{_INVISIBLE}]"
_ADDRESS = rf"[^{_SPACE}<>\"«»“”()\[\]{{}}،؛]"

# A repeat that can be scanned and then given up is bounded, which keeps the time linear.
_WORD = regex.compile(
    rf"""
    {_INVISIBLE}*+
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
# Most of what stands between spaces, which is spared the pattern above.
_USUAL = re.compile("([\u0621-\u063a\u0641-\u064a]+)([.،:؛)]?)")
_PARAGRAPH = re.compile("[^\n\r\v\f\x85\u2028\u2029]+")
# Times and dates are one word to a reader, but several in some treebanks.
_TIME = re.compile(r"(?<!\d)(?:\d{1,4}([/:-])\d\d?\1\d{1,4}|\d\d?:\d\d)(?!\d)")
_PART = re.compile(rf"[{DIRECTION_MARKS}]*(?:\d[\d{DIRECTION_MARKS}]*|.[{DIRECTION_MARKS}]*)")

Mode = Literal["sentences", "treebank", "line"]


class Habits(NamedTuple):
    """How the training treebank splits text, where that is not as a reader would."""

    whole_paragraphs: bool = False  # Only line breaks end its sentences.
    parts_times: bool = False

    @classmethod
    def learn(cls, sentences: Sequence[Sentence], run_on_share: float) -> Habits:
        """Sentences are paragraphs if a reader would split more than that share of them."""
        run_on = sum(any(reader_ends(written(each.words))) for each in sentences)
        times = sum(len(_TIME.findall(spell(each.words))) for each in sentences)
        whole = sum(1 for each in sentences for word in each.words if _TIME.search(word.form))
        return cls(run_on > run_on_share * len(sentences), times > 2 * whole)


def split_line(line: str, offset: int, mode: Mode, habits: Habits) -> list[RawSentence]:
    """The sentences of a line that starts at `offset` in the input.

    Mode "line" gives exactly one, which has no words if the line is blank. Only mode "treebank"
    follows the habits.
    """
    if len(line) > LIMITS.line_length:
        raise line_too_long()
    if mode == "line":
        return [sentence_of(split_words(line, offset))]
    whole_paragraphs, parts_times = habits if mode == "treebank" else Habits()
    sentences = []
    for paragraph in _PARAGRAPH.finditer(line):
        if words := split_words(paragraph[0], offset + paragraph.start()):
            ends = () if whole_paragraphs else reader_ends(words)
            sentences += [sentence_of(words[a:b]) for a, b in pairwise([0, *ends, len(words)])]
    for sentence in sentences if parts_times else ():
        sentence.words = list(_times_parted(sentence.words))
    return sentences


def split_words(line: str, offset: int) -> list[Written]:
    """The words of a line that starts at `offset` in the input.

    An invisible mark stays with the word that it touches, and is dropped if it touches none.
    """
    words: list[Written] = []
    if line.startswith("\ufeff"):
        line, offset = line[1:], offset + 1
    for run in line.split(" "):
        if usual := _USUAL.fullmatch(run):
            letters, mark = usual.groups()
            words.append((letters, offset, not mark))
            if mark:
                words.append((mark, offset + len(letters), True))
        else:
            for (start, end), (following, _) in pairwise([*_spans(run), (-1, -1)]):
                words.append((run[start:end], offset + start, end != following))
        offset += len(run) + 1
    return words


def _spans(run: str) -> Iterator[tuple[int, int]]:
    bare = without_direction_marks(run)  # They must not part a date, a number or a link.
    # A match is far too short to be worth releasing the GIL for.
    matches = _WORD.finditer(bare, concurrent=False)
    spans = (match.span() for match in matches if match["visible"])
    if bare == run:
        yield from spans
        return
    # The gap before the i-th character of `bare` runs from edges[i] + 1 to edges[i + 1].
    edges = [-1, *(i for i, each in enumerate(run) if each not in DIRECTION_MARKS), len(run)]
    previous_end = 0
    for start, end in spans:
        yield max(edges[start] + 1, previous_end), edges[end + 1]
        previous_end = edges[end + 1]


def sentence_of(words: list[Written]) -> RawSentence:
    text = "".join([f"{form} " if space else form for form, _, space in words])
    return RawSentence(text.removesuffix(" "), words=words)


def _times_parted(words: Iterable[Written]) -> Iterator[Written]:
    """With each number and mark of a time or date a word of its own."""
    for form, start, space in words:
        if start is None or not _TIME.fullmatch(clean(form)):
            yield form, start, space
        else:
            for part in _PART.finditer(form):
                yield part[0], start + part.start(), space and part.end() == len(form)
