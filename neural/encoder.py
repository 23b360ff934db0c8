"""Encoders, which turn a batch's words or tokens into states for the heads to read."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from shabaka.grammar.pieces import Pieces
from shabaka.lattice.lattice import Lattices
from shabaka.lattice.weighing import Weighed
from shabaka.lattice.word_types import Analyses
from shabaka.neural.candidates import Candidates, Indices, log_shares
from shabaka.neural.inputs import COLUMNS, Seen, Vocabulary
from shabaka.neural.layers import Floats, read_linear, read_table
from shabaka.neural.settings import (
    PATH_DECODING,
    TRANSFORMER_DECODING,
    WORD_DECODING,
    DecodingSettings,
    EncoderSettings,
)
from shabaka.parser_ext import network
from shabaka.storage.section import Section, require
from shabaka.treebank.batch import Columns, Ints
from shabaka.treebank.errors import InputError
from shabaka.treebank.files import FilePath
from shabaka.treebank.forms import model_key

# Weights mean nothing without the inputs that they were trained on.
PATH_VERSION, VERSION = 1, 2
INSTALL_LARGE = "install Shabaka with its extra `large`"


@dataclass(slots=True)
class Encoding(Columns):
    """Matrices for each piece of a sentence: a row for its start, each token, and its end."""

    inputs: list[Floats]
    states: list[Floats]


class WordStates(NamedTuple):
    """One reading of a batch. A sentence has a row for its start, each word, and its end."""

    states: Floats
    starts: Ints  # each sentence's first row, and then their number
    rows: Indices  # each word's
    candidates: Candidates
    inputs: Floats  # of the candidates' tokens


class ArcStates(NamedTuple):
    """A row for each arc, and then two for each sentence: for its start and its end."""

    inputs: Floats
    states: Floats

    def along(self, pieces: Pieces, arcs: Indices) -> Encoding:
        """`arcs` are the rows of a path through each piece."""
        offsets = pieces.lattices.offsets
        firsts = arcs.searchsorted(offsets)
        ends = offsets[-1] + 2 * np.arange(len(pieces.offsets) - 1).repeat(np.diff(pieces.offsets))
        rows = np.insert(arcs, firsts.repeat(2)[1:-1], np.column_stack([ends, ends + 1]).ravel())
        starts = firsts + 2 * np.arange(len(firsts))
        return _encoding(pieces.offsets, starts, self.inputs[rows], self.states[rows])


class _Layers:
    """Tables of inputs, and stacked BiLSTMs. Threads may share them."""

    def __init__(self, section: Section) -> None:
        parts, marks_clitics = section.parts, section.meta["version"] != PATH_VERSION
        self._vocabulary = Vocabulary.from_section(parts["vocabulary"], marks_clitics)
        tables = zip(parts["tables"].parts.values(), self._vocabulary.sizes, strict=True)
        self._tables = [read_table(*table) for table in tables]
        linear = list(map(read_linear, parts["recurrent"].parts.values()))
        self._layers = [linear[first : first + 4] for first in range(0, len(linear), 4)]
        self._size = linear[1].inputs
        self._ends = self._embed(self._vocabulary.ends)
        # Having freed so large a block, glibc keeps a batch's matrices' pages for the next batch.
        np.empty(16 << 20, np.uint8)

    def _embed(self, rows: Ints) -> Floats:
        tables = zip(self._tables, COLUMNS, strict=True)
        return np.hstack([network.sum_rows(*table, rows[:, own]) for table, own in tables])

    def _framed(self, offsets: Sequence[int], width: int = 0) -> tuple[Floats, Ints, Indices]:
        """Inputs that have only the sentences' ends; where each sentence starts; the other rows."""
        starts = (offsets + 2 * np.arange(len(offsets))).astype(np.int32)
        inputs = np.zeros((starts[-1], self._ends.shape[1] + width), np.float32)
        own = inputs[:, : self._ends.shape[1]]
        own[starts[:-1]], own[starts[1:] - 1] = self._ends
        rows = np.arange(offsets[-1]) + np.arange(1, 2 * len(offsets) - 2, 2).repeat(
            np.diff(offsets)
        )
        return inputs, starts, rows

    def _run(self, inputs: Floats, starts: Ints) -> Floats:
        states = np.zeros((len(inputs), 2 * self._size), np.float32)
        for number, layer in enumerate(self._layers):
            network.add_bilstm(layer, starts, states if number else inputs, states)
        return states


class PathEncoder(_Layers):
    """That of the first release's models, which reads the tokens of one path."""

    def sample(self) -> Encoding:
        """That of one token, for which the kernels check each layer's size."""
        inputs, starts, _ = self._framed([0, 1])
        return _encoding([0, 1], starts, inputs, self._run(inputs, starts))

    def encode(self, paths: Pieces) -> Encoding:
        inputs, starts, rows = self._framed(paths.lattices.offsets)
        inputs[rows] = self._embed(self._vocabulary.rows(Seen.of(paths.lattices)))
        return _encoding(paths.offsets, starts, inputs, self._run(inputs, starts))


class WordEncoder(_Layers):
    """It reads each word once, as the sum of its readings, and that serves all their paths."""

    def __init__(
        self, section: Section, decoding: DecodingSettings, transformer: FilePath | None = None
    ) -> None:
        """`transformer` is where the base weights are, if not where they were in training."""
        super().__init__(section)
        parts, self._decoding = section.parts, decoding
        self.settings = settings = EncoderSettings(**section.value("settings", dict))
        self._word, self._token, self._state, self._score = (
            read_linear(parts["tokens"].parts[name]) for name in ("word", "token", "state", "score")
        )
        self.weighs, self.finds_ends = "trust" in section.meta, "ends" in parts
        self._trust = section.value("trust", float) if self.weighs else 1.0
        require(abs(self._trust) < 100 and 0 < settings.least_posterior < 1, "it is out of range")
        self._end = read_linear(parts["ends"]) if self.finds_ends else None
        self._context: Callable[[Sequence[Sequence[str]]], Floats] | None = None
        if settings.transformer:
            try:
                from shabaka.neural.transformer import Transformer
            except ImportError as error:
                raise InputError(f"this model needs {error.name}; {INSTALL_LARGE}") from None
            self._context = Transformer.for_reading(
                parts["transformer"], settings, transformer
            ).read

    def sample(self) -> Encoding:
        """That of one token, for which the kernels check each layer's size."""
        wide, starts, _ = self._framed([0, 1], self.settings.context_size)
        words, inputs = self._run(wide, starts), self._framed([0, 1])[0]
        hidden = self._hidden(words, inputs, np.arange(len(words)))
        require(self._score(hidden).size == (self._end or self._score)(words).size, "it is damaged")
        return _encoding([0, 1], starts, inputs, words + self._state(hidden))

    def read(self, analyses: Analyses, weighed: Weighed) -> WordStates:
        least = max(self.settings.least_posterior, self._decoding.least_posterior)
        found = Candidates.of(analyses, weighed, least)
        tokens = self._embed(self._vocabulary.rows(found.tokens))
        inputs, starts, rows = self._framed(analyses.offsets, self.settings.context_size)
        masses = np.exp(found.priors, dtype=np.float32)[found.owners]
        network.add_rows(tokens, masses, rows[found.words[found.owners]], inputs)
        if self._context and len(rows):
            forms = [model_key(each.form) for each in analyses.types]
            inputs[rows, tokens.shape[1] :] = self._context(
                [forms[a:b] for a, b in analyses.ranges()]
            )
        return WordStates(self._run(inputs, starts), starts, rows, found, tokens)

    def weigh(self, words: WordStates, weighed: Weighed) -> Weighed:
        """A reading that is no candidate keeps the little that the CRF gave it."""
        found = words.candidates
        is_doubtful = np.bincount(found.words) > 1
        tokens = np.flatnonzero(is_doubtful[found.words[found.owners]])
        owners = found.owners[tokens]
        places = (is_doubtful.cumsum() - 1)[found.words[owners]]
        hidden = self._hidden(words.states[words.rows[is_doubtful]], words.inputs[tokens], places)
        own = np.bincount(owners, self._score(hidden)[:, 0], len(found.words))
        scores = (own + self._trust * found.priors) / self._decoding.reading_temperature
        posteriors = weighed.posteriors.copy()
        posteriors[found.choices] = np.exp(log_shares(scores, found.words))
        return replace(weighed, posteriors=posteriors, sharpness=1.0)

    def encode(self, words: WordStates, arcs: Lattices, owners: Indices) -> ArcStates:
        """`owners` has each arc's word."""
        ends = np.column_stack([words.starts[:-1], words.starts[1:] - 1]).ravel()
        rows = np.append(words.rows[owners], ends)
        own = self._embed(self._vocabulary.rows(Seen.of(arcs)))
        inputs = np.vstack([own, np.tile(self._ends, (len(arcs), 1))])
        states = words.states[rows]
        states += self._state(self._hidden(words.states, inputs, rows))
        return ArcStates(inputs, states)

    def starts_sentence(self, words: WordStates, word: int) -> bool:
        """Whether the training treebank would start one at this word."""
        assert self._end
        return bool(self._end(words.states[words.rows[[word]]])[0, 0] > 0)

    def _hidden(self, words: Floats, inputs: Floats, owners: Indices) -> Floats:
        pairs = np.column_stack([owners, np.arange(len(owners))]).astype(np.int32)
        return network.rectified_sums(self._word(words), self._token(inputs), pairs)


def decoding_settings(section: Section) -> DecodingSettings:
    if section.meta["version"] == PATH_VERSION:
        return PATH_DECODING
    return TRANSFORMER_DECODING if "transformer" in section.parts else WORD_DECODING


def open_encoder(
    section: Section, settings: DecodingSettings, transformer: FilePath | None = None
) -> PathEncoder | WordEncoder:
    version = section.meta["version"]
    require(version in (PATH_VERSION, VERSION), "the encoder is of another version")
    return (
        WordEncoder(section, settings, transformer) if version == VERSION else PathEncoder(section)
    )


def _encoding(offsets: list[int], starts: Ints, inputs: Floats, states: Floats) -> Encoding:
    pieces = [slice(*ends) for ends in pairwise(starts.tolist())]
    return Encoding(offsets, [inputs[i] for i in pieces], [states[i] for i in pieces])
