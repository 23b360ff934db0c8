"""Split a line into sentences."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal

from shabaka.lattice.loglinear import Examples, LogLinear
from shabaka.lattice.normalization import clean, fold, is_plain
from shabaka.lattice.settings import Settings
from shabaka.lattice.words import split_words
from shabaka.treebank.sentence import Sentence, Word
from shabaka.treebank.words import spell

Mode = Literal["sentences", "treebank", "line"]

_LINE = re.compile("[^\n\r\v\f\x85\u2028\u2029]+")
_FULL_STOPS = frozenset(".۔。")
_FINAL_MARKS = _FULL_STOPS | frozenset("!?؟…")
_CONTINUATIONS = frozenset("،,؛;:")
_BRACKETS = {"(": ")", "[": "]", "{": "}", "«": "»", "“": "”", "﴿": "﴾", '"': '"'}
_CLOSERS = frozenset([*_BRACKETS.values(), "'", "’", "›"])
# A bracket or quotation longer than this many words is split like other text.
_LONGEST_ASIDE = 30
# Titles and references, which never end a sentence.
_ABBREVIATIONS = frozenset(
    re.findall(r"\w+", "mr mrs ms dr prof st mt no nr op vol pp vs ed eds fig cf ca jr al")
)
# The names of Latin letters, which spell initials; those that are also common words come last.
_LETTER_NAMES = frozenset(
    re.findall(r"\w+", "ايه سي دي اف جي اتش جيه كيه ال كيو ار اس تي يو دبليو اكس واي زد بي")
)
_AMBIGUOUS_LETTER_NAMES = frozenset(["اي", "ام", "ان", "او", "في", "كي"])
# Eras and units, whose full stop does end a sentence after a number.
_UNITS = frozenset("مهغث")


def split_line(
    line: str, offset: int, mode: Mode, treebank_ends: LogLinear | None = None
) -> list[Sentence]:
    """The sentences of a line that starts at `offset` in the input.

    Mode "line" gives exactly one, which has no words if the line is blank. Mode "treebank"
    keeps those of a reader's sentence ends that `treebank_ends` does not vote down.
    """
    if mode == "line":
        return [_sentence(split_words(line, offset))]
    sentences = []
    for part in _LINE.finditer(line):
        words = split_words(part[0], offset + part.start())
        forms = [word.tokens[0].form for word in words]
        start = 0
        for end in _reader_ends(forms, words):
            if (
                mode == "sentences"
                or treebank_ends is None
                or treebank_ends.score(_end_features(forms, words, start, end)) >= 0
            ):
                sentences.append(_sentence(words[start:end]))
                start = end
        if words:
            sentences.append(_sentence(words[start:]))
    return sentences


def learn_treebank_ends(sentences: Sequence[Sentence], settings: Settings) -> LogLinear:
    """Learn at which of a reader's sentence ends the treebank ends its own."""
    paragraphs: list[list[Sentence]] = []
    for sentence in sentences:
        if not paragraphs or any(key.startswith(("newpar", "newdoc")) for key in sentence.comments):
            paragraphs.append([])
        paragraphs[-1].append(sentence)
    examples = Examples()
    go_on = examples.add_row(["go on"])
    for paragraph in paragraphs:
        words: list[Word] = []
        true_ends = set()
        for sentence in paragraph:
            words += sentence.words
            true_ends.add(len(words))
        forms = [clean(word.form) for word in words]
        start = 0
        for end in _reader_ends(forms, words):
            stop = examples.add_row(_end_features(forms, words, start, end))
            examples.add_choice([[go_on], [stop]], end in true_ends)
            if end in true_ends:
                start = end
    weights = examples.fit({}, settings).weights
    weights["stop"] = weights.get("stop", 0.0) - weights.pop("go on", 0.0)
    return LogLinear(weights)


def _end_features(forms: Sequence[str], words: Sequence[Word], start: int, end: int) -> list[str]:
    before, after = _length_class(end - start), _length_class(len(forms) - end)
    return [
        "stop",
        f"mark {forms[end - 1]} {words[end - 1].space_after}",
        f"next letter {forms[end][0]}",
        f"before {before}",
        f"after {after}",
        f"both {_length_class(len(forms) - start)}",
    ]


def _length_class(length: int) -> int:
    return (min(length, 200) ** 2).bit_length()


def _sentence(words: list[Word]) -> Sentence:
    return Sentence(words, spell(words))


def _reader_ends(forms: Sequence[str], words: Sequence[Word]) -> Iterator[int]:
    """The index of each word but the first that starts a sentence."""
    closes, inside_aside = _pair_brackets(forms, words)
    first_content = next((i for i, form in enumerate(forms) if _has_content(form)), len(forms))
    last_content = max((i for i, form in enumerate(forms) if _has_content(form)), default=0)
    has_letters = False
    end = first_content
    while end < last_content:
        mark, end = end, end + 1
        if forms[mark] not in _FINAL_MARKS:
            has_letters = has_letters or any(map(str.isalpha, forms[mark]))
            continue
        while end < len(forms) and (forms[end] in _FINAL_MARKS or closes[end]):
            end += 1
        # A number alone before a full stop numbers a list.
        if end > last_content or not has_letters or inside_aside[end]:
            continue
        if forms[end] not in _CONTINUATIONS and _is_final(forms, words, mark, end):
            yield end
            has_letters = False


def _has_content(form: str) -> bool:
    return any(map(str.isalnum, form))


def _pair_brackets(forms: Sequence[str], words: Sequence[Word]) -> tuple[list[bool], list[bool]]:
    """For each word, whether it closes a bracket or quotation, and whether it is in a short one."""
    closes, inside = [False] * len(forms), [False] * len(forms)
    waiting: dict[str, list[int]] = {closer: [] for closer in _CLOSERS}
    for i, form in enumerate(forms):
        if form in _CLOSERS:
            touches_before = i > 0 and not words[i - 1].space_after
            if waiting[form]:
                opening, closes[i] = waiting[form].pop(), True
                if i - opening <= _LONGEST_ASIDE:
                    inside[opening + 1 : i + 1] = [True] * (i - opening)
            else:
                closes[i] = form not in "\"'" or (touches_before and words[i].space_after)
        if form in _BRACKETS and not closes[i]:
            waiting[_BRACKETS[form]].append(i)
    return closes, inside


def _is_final(forms: Sequence[str], words: Sequence[Word], mark: int, end: int) -> bool:
    """Whether the run of marks and closing brackets from `mark` to `end` ends a sentence."""
    marks = [form for form in forms[mark:end] if form in _FINAL_MARKS]
    if forms[end - 1] in _CLOSERS and marks[-1] not in _FULL_STOPS:
        # A quoted question is usually part of a longer sentence.
        return forms[end - 1] not in ")]" and _opens_clause(forms[end])
    if not _FULL_STOPS.issuperset(marks):
        return marks != ["…"]
    if len(marks) > 1:
        # Dots in a row mark a pause, unless a bracket between them shows two full stops.
        return not all(a in _FULL_STOPS for a, _ in pairwise(forms[mark:end]))
    if end > mark + 1:
        return True
    return not _is_abbreviation(forms, words, mark)


def _opens_clause(form: str) -> bool:
    return form.startswith(("و", "ف")) and form != "في"


def _is_abbreviation(forms: Sequence[str], words: Sequence[Word], stop: int) -> bool:
    """Whether the full stop at `stop` belongs to the word before it, in mid-sentence."""
    word, following = fold(forms[stop - 1]), fold(forms[stop + 1])
    before = forms[stop - 2] if stop > 1 else ""
    if word[-1].isdigit():
        # "steps: 1. wash" numbers a list.
        return before == ":" and len(word) <= 2
    if not word[-1].isalpha():
        return False
    if not is_plain(word):
        initial = len(word.rpartition(".")[2]) == 1 and not is_plain(following)
        return initial or word.lower() in _ABBREVIATIONS or following[0].islower()
    if word == "الخ":
        return not _opens_clause(following)
    dotted = before == "." and stop > 2 and _is_letter(fold(forms[stop - 3]))
    if word in _UNITS and before[-1:].isdigit():
        return len(following) == 1 and not words[stop].space_after
    if word == "م" and dotted and forms[stop - 3] == "ق":
        return not _opens_clause(following)
    if _is_letter(word) and word not in _AMBIGUOUS_LETTER_NAMES:
        return True
    if word in ("ود", "وأ", "وا", "لد", "وص"):
        return True
    return _is_letter(word) and (dotted or _is_letter(following))


def _is_letter(form: str) -> bool:
    return (
        (len(form) == 1 and form.isalpha())
        or form in _LETTER_NAMES
        or form in _AMBIGUOUS_LETTER_NAMES
    )
