"""Another tool's tokens for the gold standard's text."""

import re
from bisect import bisect
from collections.abc import Sequence
from itertools import accumulate, chain
from typing import NamedTuple

from shabaka.lattice.analysis import Analysis
from shabaka.treebank.alignment import Aligner
from shabaka.treebank.arabic import is_arabic
from shabaka.treebank.clitics import infer_roles
from shabaka.treebank.errors import InputError, Place
from shabaka.treebank.files import FilePath, file_name, numbered_lines
from shabaka.treebank.reading import ReadOptions, read_treebank
from shabaka.treebank.scripts import text_from_buckwalter
from shabaka.treebank.sentence import Role, Sentence, Token, Word
from shabaka.treebank.tree import unescape

_TREEBANK_LINE = re.compile(r"\s*(?:(?:\(\s*)?\([A-Z]|\d+(?:-\d+)?\t)")
_REMEDY = "give --segmentation the tool's output for `shabaka convert --to lines` of this treebank"


class Segmented(NamedTuple):
    """A sentence's words as the tool found them, and its analysis of each."""

    sentence: Sentence
    analyses: list[Analysis]


class _Unit(NamedTuple):
    """A word of the file, or a token where the file does not mark words."""

    form: str
    tokens: list[str]


def read_segmentation(path: FilePath, gold: Sequence[Sentence], encoding: str) -> list[Segmented]:
    """One for each gold sentence, whatever the file's own sentence breaks."""
    units, texts = _read_units(path, encoding), [sentence.text or "" for sentence in gold]
    starts = [0, *accumulate(len(text) + 1 for text in texts)]
    aligner = Aligner("\n".join(texts))
    aligned = aligner.align([Token(unit.form) for unit in units])
    if aligned is None or aligner.next_chunk:
        where = gold[min(bisect(starts, aligner.position + 1), len(gold)) - 1].place
        cause = "ends before" if aligned else "departs from the text at"
        cause = f"{cause} {aligner.next_chunk!r} of" if aligner.next_chunk else "goes on after"
        raise InputError(f"the file {cause} {where}; {_REMEDY}", Place(file_name(path)))
    found = [Segmented(Sentence([], s.text, s.id, place=s.place), []) for s in gold]
    remaining = iter(units)
    for word in aligned.words:
        start = word.tokens[0].start or 0
        number = bisect(starts, start) - 1
        start -= starts[number]
        whole = Token(word.form, start, start + len(word.form))
        found[number].sentence.words.append(Word(word.form, [whole], word.space_after))
        forms = tuple(chain.from_iterable(next(remaining).tokens for _ in word.tokens))
        roles = infer_roles(forms, [None] * len(forms))
        found[number].analyses.append(Analysis(forms, len(roles) - 1 - roles.count(Role.ENCLITIC)))
    return found


def _read_units(path: FilePath, encoding: str) -> list[_Unit]:
    lines = [line for _, line in numbered_lines(path, encoding) if line.strip()]
    if _TREEBANK_LINE.match(next((line for line in lines if not line.startswith("#")), "")):
        treebank = read_treebank([path], ReadOptions(encoding))
        words = [word for sentence in treebank.sentences for word in sentence.words]
        if treebank.kind == "brackets":  # Its words are only guessed.
            return [_Unit(token.form, [token.form]) for word in words for token in word.tokens]
        return [_Unit(word.form, [token.form for token in word.tokens]) for word in words]
    text = unescape("\n".join(lines))
    chunks = (text if is_arabic(text) else text_from_buckwalter(text, ())).split()
    # A plus sign marks a clitic only in Arabic: "C++" and "+5" keep theirs.
    parts = (chunk.split("+") if is_arabic(chunk) else [chunk] for chunk in chunks)
    return [_Unit(form, [form]) for form in chain.from_iterable(parts) if form]
