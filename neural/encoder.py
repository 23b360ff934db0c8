"""Encoders, which turn a batch's tokens into states for the heads to read."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from shabaka.grammar.pieces import Pieces
from shabaka.neural.inputs import COLUMNS, Vocabulary
from shabaka.neural.layers import Embedding, Floats, Linear
from shabaka.parser_ext import network
from shabaka.storage.section import Section, require
from shabaka.treebank.batch import Columns, transposed

# Weights mean nothing without the inputs that they were trained on.
VERSION = 1


@dataclass(slots=True)
class Encoding(Columns):
    """Matrices for each piece of a sentence: a row for its start, each token, and its end."""

    inputs: list[Floats]
    states: list[Floats]


class Encoder(Protocol):
    def encode(self, paths: Pieces) -> Encoding:
        """Each piece has one path."""


class CompactEncoder:
    """Stacked BiLSTMs. Threads may share one."""

    def __init__(self, section: Section) -> None:
        require(section.meta["version"] == VERSION, "the encoder is of another version")
        parts = section.parts
        self._vocabulary = Vocabulary.from_section(parts["vocabulary"])
        tables = zip(parts["tables"].parts.values(), self._vocabulary.sizes, strict=True)
        self._tables = [Embedding(*table) for table in tables]
        self._width = sum(table.width for table in self._tables)
        linear = [Linear(part).kernel for part in parts["recurrent"].parts.values()]
        self._directions = list(zip(linear[::2], linear[1::2], strict=True))
        self._size = linear[1].inputs

    def encode(self, paths: Pieces) -> Encoding:
        encoded = map(self._encode, self._vocabulary.rows(paths.lattices))
        return Encoding(paths.offsets, *transposed(list(encoded), 2))

    def _encode(self, rows: NDArray[np.int32]) -> tuple[Floats, Floats]:
        size = self._size
        inputs, start = np.zeros((len(rows), self._width), np.float32), 0
        for table, columns in zip(self._tables, COLUMNS, strict=True):
            table.add(rows[:, columns], inputs[:, start : start + table.width])
            start += table.width
        below, states = inputs, np.zeros((len(rows), 2 * size), np.float32)
        for number, (from_inputs, from_state) in enumerate(self._directions):
            is_backward = bool(number % 2)
            if number and not is_backward:
                below = states.copy()
            half = states[:, size:] if is_backward else states[:, :size]
            network.add_lstm(from_inputs, from_state, is_backward, below, half)
        return inputs, states
