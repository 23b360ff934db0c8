"""Weighing a lexicon's readings in context: what the CRF sees of them, and what it chooses."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shabaka.lattice.affixes import ARTICLE
from shabaka.lattice.analysis import Reading
from shabaka.lattice.features import outline
from shabaka.lattice.full_analyses import (
    CASE,
    CUES,
    ENDINGS,
    OUTSIDE,
    UPOS,
    cues,
    prediction,
    token_reading,
)
from shabaka.lattice.lattice import Prediction
from shabaka.lattice.settings import ReadingSettings
from shabaka.lattice.templates import compile_templates
from shabaka.lattice.usage import Usage
from shabaka.lattice.weighing import Weighed
from shabaka.lattice.weights import RoundedWeights, Weights
from shabaka.lattice.word_types import Analyses, WordType
from shabaka.morphology import tags
from shabaka.parser_ext import crf
from shabaka.treebank.batch import transposed
from shabaka.treebank.forms import FixedTags, fold, is_plain

# A word as those around it see it. Its likeliest reading out of context tells its classes.
_WORD = "key start end coarse fine opening closing lemma inflection classes cues earlier later"
_CUES = _WORD.split().index("cues")
# A way to split it, and the host that this leaves. Only a guessed host shows its letters.
_SPLIT = (
    "typed clitics proclitics enclitics host host_coarse host_fine frequency nominal inflected "
    "start2 end1 end2 end3 shape source gap host_classes"
)
_READING = (
    "base . first . last . before own_lemma tag class clitic_tags own_source own_gap cost word"
)

_SPLIT_TEMPLATES = """
    source, typed clitics, host, clitics, proclitics enclitics source, gap source, host_classes,
    host_coarse, host_fine, frequency source, nominal source, inflected source,
    start2 source, end1 source, end2 source, end3, shape source, shape proclitics,
    proclitics -1.key, proclitics -2.key, enclitics 1.key, enclitics 2.key,
    proclitics -1.end, enclitics 1.start, proclitics -1.fine, enclitics 1.fine,
    proclitics -1.lemma, enclitics 1.inflection, proclitics -1.inflection, proclitics -2.inflection,
    enclitics 1.opening 2.opening, proclitics -1.closing -2.closing,
    proclitics -1.closing 1.opening, host_classes -1.closing, host_classes 1.opening,
    host_classes -1.classes 1.classes, host_coarse -1.coarse, host_coarse 1.coarse,
    typed -1.key, typed 1.key, typed -1.closing, typed 1.opening, end2 -1.end, end2 1.end,
    proclitics 0.later, 0.earlier, 0.later, host_classes 0.earlier 0.later, 0.earlier 1.cues 2.cues
"""
# These are joined with the whole tag, its endings included.
_INFLECTED_TEMPLATES = "before, clitic_tags"
_READING_TEMPLATES = """
    own_lemma class, own_lemma tag, word own_lemma tag, word clitic_tags class,
    own_source class own_gap, own_source cost, own_source clitic_tags,
    own_lemma -1.lemma, own_lemma 1.lemma, own_lemma class -1.closing, own_lemma class 1.opening,
    clitic_tags -1.closing, clitic_tags 1.opening, tag -1.key, tag -1.inflection, tag 1.inflection,
    tag 0.earlier 0.later, tag 0.earlier 1.cues
"""


def _bits(names: str) -> int:
    return sum(tags.MASKS[name] for name in names.split())


_AGREEMENT = "UPOS Gender Number Person Definite"
_VERBAL = "UPOS Aspect Voice Mood Person"
# Each is a transition: what it sees of the base and the last token of one word, and of the base,
# the first token and the proclitics of the next.
_VIEWS = [
    ("", "UPOS", "UPOS", "UPOS", False),
    ("", "UPOS Case Definite", "UPOS Case Definite Mood", "", True),
    (f"{_AGREEMENT} Rationality", "UPOS", _AGREEMENT, "", True),
    ("UPOS Case", "", "UPOS Case", "", True),
    (_VERBAL, "", f"{_VERBAL} Case", "", True),
]
# What the chart chooses among.
_CLASS = _bits("UPOS Aspect Voice") | tags.encode("Mood=Imp")
_LOW = 0xFFFFFFFF


def templates() -> tuple[crf.TokenTemplates, crf.TokenTemplates]:
    """Those of splits, and those of readings."""
    pairs = (_SPLIT_TEMPLATES, _SPLIT), (f"{_INFLECTED_TEMPLATES},{_READING_TEMPLATES}", _READING)
    splits, readings = (compile_templates(text, own.split(), _WORD.split()) for text, own in pairs)
    return crf.TokenTemplates(splits), crf.TokenTemplates(readings)


def reading_kernel(weights: Weights | RoundedWeights, settings: ReadingSettings) -> crf.ReadingCrf:
    views = [[*map(_bits, view[:4]), _LOW * view[4]] for view in _VIEWS]
    endings = [tags.MASKS[name] for name in ENDINGS]
    splits, readings = templates()
    return crf.ReadingCrf(
        splits, readings, _INFLECTED_TEMPLATES.count(",") + 1,
        np.array(views, np.uint64), np.array(endings, np.uint64),
        settings.states_kept, settings.state_beam, *weights.arrays(),
    )  # fmt: skip


class Rows(NamedTuple):
    """A word as the CRF reads it. Readings of one split and one class stand in a run."""

    attributes: bytes
    kinds: bytes
    priors: bytes
    starts: bytes  # 1 in the first row of each run
    analyses: list[int]  # by run
    readings: list[Reading | None]  # by row
    described: dict[tuple[int, int, int], tuple[Prediction, Reading]]  # by row, token and tag


class ReadingWeigher:
    """Threads may share one."""

    def __init__(self, crf_kernel: crf.ReadingCrf, usage: Usage, settings: ReadingSettings) -> None:
        self._kernel, self._usage, self._settings = crf_kernel, usage, settings

    def weigh(self, analyses: Analyses, answers: NDArray[np.uint64] | None = None) -> Weighed:
        """With `answers` for the words' rows, only those have any probability."""
        words = describe(analyses.types, self._usage, self._settings)
        by_row, codes = self._kernel.decode(hashed_batch(words, analyses.offsets), answers)
        kinds = np.frombuffer(b"".join([each.kinds for each in words]), np.uint8)
        starts = np.frombuffer(b"".join([each.starts for each in words]), np.uint8)
        rows, word_rows = (np.flatnonzero(kinds == kind) for kind in (crf.LATER_TOKEN, crf.WORD))
        firsts = np.append(rows.searchsorted(word_rows), len(rows))
        own_rows, splits = word_rows.repeat(np.diff(firsts)), (kinds == crf.FIRST_TOKEN).cumsum()
        own = splits[rows] - splits[own_rows] - 1
        choices, runs = _Choices(own, rows - own_rows, codes[rows]), np.flatnonzero(starts[rows])
        return Weighed(firsts, own, by_row[rows], self._settings.sharpness, choices, runs)


class _Choices(NamedTuple):
    """For each, its analysis, its reading's row, and the best tag of that one's base."""

    analyses: NDArray[np.intp]
    rows: NDArray[np.intp]
    codes: NDArray[np.uint64]

    def take(self, choices: NDArray[np.intp]) -> _Choices:
        return _Choices(self.analyses[choices], self.rows[choices], self.codes[choices])

    def kinds(self, word: WordType, choice: int) -> Sequence[int]:
        return _kinds(self.reading(word, choice), word.analyses[self.analyses[choice]].base)

    def reading(self, word: WordType, choice: int) -> Reading:
        return word.rows.readings[self.rows[choice]]  # type: ignore[no-any-return]

    def describe(
        self,
        words: Sequence[WordType],
        choices: NDArray[np.intp],
        tokens: NDArray[np.intp],
        shapes: Iterable[FixedTags | None],
    ) -> tuple[list[Prediction], list[Reading | None]]:
        indices, rows, codes = (each[choices].tolist() for each in self)
        keys, found = zip(rows, tokens.tolist(), codes, strict=True), []
        for word, index, key in zip(words, indices, keys, strict=True):
            known = word.rows.described
            if key not in known:
                base = word.analyses[index].base
                known[key] = _token(word.rows.readings[key[0]], key[1], base, key[2])
            found.append(known[key])
        predictions, readings = transposed(found, 2)
        return predictions, readings


def _kinds(reading: Reading, base: int) -> tuple[int, ...]:
    codes = reading.codes
    return *codes[:base], codes[base] & _CLASS, *codes[base + 1 :]


def _token(word: Reading, token: int, base: int, code: int) -> tuple[Prediction, Reading]:
    allowed = word.codes[token]
    own = token_reading(allowed, word.lemmas[token], word.misc if token == base else ())
    if word.source == OUTSIDE and token == base:
        own = own._replace(feats=word.feats)
    return prediction(code if token == base else allowed, (allowed & CASE).bit_count() == 1), own


def hashed_batch(words: Sequence[Rows], offsets: list[int]) -> crf.HashedBatch:
    attributes, kinds, priors = map(b"".join, transposed([each[:3] for each in words], 3))
    table = np.frombuffer(bytearray(attributes), np.uint32).reshape(-1, crf.ROW_WIDTH)
    row_kinds = np.frombuffer(kinds, np.uint8)
    _spread_cues(table, np.flatnonzero(row_kinds == crf.WORD), offsets)
    return crf.HashedBatch(table, row_kinds, np.frombuffer(priors, np.float32), offsets=offsets)


def _spread_cues(table: NDArray[np.uint32], rows: NDArray[np.intp], offsets: list[int]) -> None:
    """Tell each word the cues before and after it in its sentence, which may be far away."""
    bits = 1 << np.arange(CUES)
    counts = np.zeros((len(rows) + 1, CUES), np.int32)
    np.cumsum(table[rows, _CUES, None] & bits > 0, 0, out=counts[1:])
    first, end = (counts[each].repeat(np.diff(offsets), 0) for each in (offsets[:-1], offsets[1:]))
    table[rows, _CUES + 1] = (counts[:-1] > first) @ bits + 1
    table[rows, _CUES + 2] = (end > counts[1:]) @ bits + 1


def describe(words: Sequence[WordType], usage: Usage, settings: ReadingSettings) -> list[Rows]:
    """Each word's rows, which it keeps."""
    new = list({word: None for word in words if word.rows is None})
    texts = [text for word in new for text in (word.form, *[f[b] for f, b, _ in word.analyses])]
    known = {text: fold(text) if is_plain(text) else outline(text) for text in {*texts}}
    keys, first = list(map(known.__getitem__, texts)), 0
    records, hasher = usage.find(keys), _hasher(settings)
    for word in new:
        own = word.form, word.analyses, word.weights, keys, records, first, is_plain(word.form)
        word.rows = Rows(*hasher.describe(*own, cues), {})
        first += 1 + len(word.analyses)
    return [word.rows for word in words]


@cache
def _hasher(settings: ReadingSettings) -> crf.ReadingHasher:
    inherent = _bits(" ".join(tags.MASKS.keys() - ENDINGS)) | tags.encode("Mood=Imp")
    masks = {"upos": UPOS, "word_class": _CLASS, "inherent": inherent, "case": CASE}
    masks["state"] = tags.MASKS["Definite"]
    return crf.ReadingHasher(masks, ARTICLE, settings.cost_scale, settings.usual_beam)
