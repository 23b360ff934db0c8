"""Reading MADAMIRA's output, as .mada text or XML."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple
from xml.parsers import expat

from shabaka.lattice.analysis import Analysis
from shabaka.lattice.madamira_fields import (
    Fields,
    analysis_from_fields,
    split_by_schemes,
    splits_alike,
)
from shabaka.treebank.arabic import is_arabic
from shabaka.treebank.errors import InputError, Place
from shabaka.treebank.files import NumberedLines, first_content
from shabaka.treebank.forms import clean
from shabaka.treebank.scripts import token_from_buckwalter
from shabaka.treebank.sentence import Sentence, Token, Word
from shabaka.treebank.settings import SETTINGS
from shabaka.treebank.tree import unescape
from shabaka.treebank.words import sentence_from_words

_LATIN_MARK = "@@LAT@@"
_NOT_LEXICAL = (None, "punc", "digit", "latin", "foreign", "noun_num", "noun_prop", "abbrev")
_ANALYSIS_LINE = re.compile(r"([*^_])(\S+)\s+(\w+:.*)")
_FIELD = re.compile(r"\b(\w+):(\S*(?: +[^\s:]+(?!\S))*)")


class AnalyzedSentence(NamedTuple):
    """Words, and each one's analyses, best first. An unknown word has none."""

    sentence: Sentence
    analyses: list[list[Analysis]]


class _Entry(NamedTuple):
    rank: float
    score: float
    fields: Fields


@dataclass
class _Word:
    form: str
    place: Place
    offset: str = ""
    length: str = ""
    entries: list[_Entry] = field(default_factory=list)
    # The best analysis's tokens, with clitic marks, in each scheme that was asked for.
    schemes: list[list[str]] = field(default_factory=list)

    @property
    def is_lexical(self) -> bool:
        is_tagged = any(entry.fields.get("pos") not in _NOT_LEXICAL for entry in self.entries)
        return is_tagged or any(len(tokens) > 1 for tokens in self.schemes)


_Segment = tuple[Place, list[_Word]]


def is_madamira(first_line: str) -> bool:
    return first_line.startswith(("<", ";;"))


def read_madamira(lines: NumberedLines, file: str) -> Iterator[AnalyzedSentence]:
    """Lazily read either format, in either script. Analyses are not yet normalized."""
    first, lines = first_content(lines)
    segments = _xml_segments(lines, file) if first.startswith("<") else _mada_segments(lines, file)
    is_buckwalter = False
    for place, words in segments:
        # A sentence with no analyzed word is in the script of the one before it.
        if any(is_arabic(word.form) for word in words):
            is_buckwalter = False
        elif any(word.is_lexical for word in words):
            is_buckwalter = True
        yield _analyzed(words, place, is_buckwalter)


def _analyzed(words: list[_Word], place: Place, is_buckwalter: bool) -> AnalyzedSentence:
    spelled: list[Word] = []
    analyses = []
    end = None
    for word in words:
        entries = sorted(word.entries, key=lambda entry: entry.rank)
        form = unescape(word.form.replace(_LATIN_MARK, "").strip())
        if not form:
            raise InputError("the word is empty; give its text, or remove it", word.place)
        if is_buckwalter and _LATIN_MARK not in word.form:
            is_mark = bool(entries) and entries[0].fields.get("pos") == "punc"
            form = token_from_buckwalter(form, "PUNC" if is_mark else "NOUN")
        if word.offset == end:
            spelled[-1].space_after = False
        is_placed = re.fullmatch(r"\d{1,9} [1-9]\d{0,8}", f"{word.offset} {word.length}")
        end = str(int(word.offset) + int(word.length)) if is_placed else None
        spelled.append(Word(form, [Token(clean(form))]))
        best = max((entry.score for entry in entries), default=0.0)
        split = split_by_schemes(word.schemes) if is_arabic(form) else None
        own = [
            analysis_from_fields(
                form,
                fields,
                (score - best) * SETTINGS.madamira_nats,
                split if splits_alike(fields, entries[0].fields) else None,
            )
            for _, score, fields in entries
        ]
        analyses.append(own or ([split] if split else []))
    sentence = sentence_from_words(spelled)
    sentence.place = place
    return AnalyzedSentence(sentence, analyses)


def _number(text: str, name: str, place: Place) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not abs(number) < SETTINGS.largest_weight:
        message = f"the {name} {text[:30]!r} is not a usable number; run MADAMIRA again"
        raise InputError(message, place)
    return number


def _mada_segments(lines: Iterable[tuple[int, str]], file: str) -> Iterator[_Segment]:
    start: Place | None = None
    words: list[_Word] = []
    for number, line in lines:
        line, place = line.strip(), Place(file, number)
        key, value = [*line.split(maxsplit=1), "", ""][:2]
        if line == "SENTENCE BREAK" or (key == ";;;" and value.split()[:1] == ["SENTENCE"]):
            if start:
                yield start, words
            start, words = (place if key == ";;;" else None), []
        elif key == ";;WORD":
            start = start or place
            words.append(_Word(value, place))
        elif words and key == ";;OFFSET":
            words[-1].offset = value
        elif words and key == ";;LENGTH":
            words[-1].length = value
        elif words and (match := _ANALYSIS_LINE.fullmatch(line)):
            score = _number(match[2], "score", place)
            rank = -math.inf if match[1] == "*" else -score
            words[-1].entries.append(_Entry(rank, score, dict(_FIELD.findall(match[3]))))
        elif line.strip("-") and not line.startswith((";;", "NO-ANALYSIS")):
            raise InputError(
                "this is not a line of MADAMIRA's .mada or XML output; give such a file "
                "(its .tok files go to `shabaka parse --from tokens`)",
                place,
            )
    if start:
        raise InputError(
            "the file ends inside this sentence, with no SENTENCE BREAK; copy it again", start
        )


class _XmlReader:
    """Gathers finished segments as expat reports elements."""

    def __init__(self, file: str) -> None:
        self.place = Place(file)
        self.finished: list[_Segment] = []
        self.parser = expat.ParserCreate(namespace_separator=" ")
        self.parser.StartElementHandler, self.parser.EndElementHandler = self._open, self._close
        self._path: list[tuple[str, Fields, Place]] = []
        self._words: list[_Word] = []

    def _open(self, qualified_name: str, attributes: Fields) -> None:
        name, place = qualified_name.rpartition(" ")[2], self.place
        if not self._path and name != "madamira_output":
            message = f"this XML holds <{name}>, not <madamira_output>; give MADAMIRA's output"
            raise InputError(message, place)
        parent, given, _ = self._path[-1] if self._path else ("", attributes, place)
        if (parent, name) == ("word_info", "word"):
            form, offset, length = (attributes.get(key, "") for key in ("word", "offset", "length"))
            self._words.append(_Word(form, place, offset, length))
        elif (parent, name) == ("analysis", "morph_feature_set") and self._words:
            rank, score = (_number(given.get(key, "0"), key, place) for key in ("rank", "score"))
            self._words[-1].entries.append(_Entry(rank, score, attributes))
        elif (parent, name) == ("word", "tokenized") and self._words:
            self._words[-1].schemes.append([])
        elif (parent, name) == ("tokenized", "tok") and self._words and self._words[-1].schemes:
            self._words[-1].schemes[-1].append(attributes.get("form0", "").strip())
        self._path.append((name, attributes, place))

    def _close(self, _qualified_name: str) -> None:
        name, _, place = self._path.pop()
        if name == "out_seg":
            self.finished.append((place, self._words))
            self._words = []


def _xml_segments(lines: Iterable[tuple[int, str]], file: str) -> Iterator[_Segment]:
    reader = _XmlReader(file)
    try:
        for number, line in lines:
            reader.place = Place(file, number)
            reader.parser.Parse(f"{line}\n")
            yield from reader.finished
            reader.finished.clear()
        reader.parser.Parse("", True)
    except expat.ExpatError as error:
        message = f"the XML is broken ({expat.ErrorString(error.code)}); copy it again"
        raise InputError(message, reader.place) from None
    yield from reader.finished
