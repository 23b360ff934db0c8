"""Split a line into sentences."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Literal

from shabaka.lattice.boundaries import reader_ends
from shabaka.lattice.loglinear import Examples, LogLinear
from shabaka.lattice.normalization import clean
from shabaka.lattice.settings import Settings
from shabaka.lattice.words import split_words
from shabaka.treebank.sentence import Sentence, Word
from shabaka.treebank.words import spell

Mode = Literal["sentences", "treebank", "line"]

_LINE = re.compile("[^\n\r\v\f\x85\u2028\u2029]+")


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
        for end in reader_ends(forms, words):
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
        for end in reader_ends(forms, words):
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
