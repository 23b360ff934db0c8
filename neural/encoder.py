"""Encoders, which turn a batch's tokens into states for the heads to read."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from typing import Protocol

import numpy as np

from shabaka.grammar.pieces import Pieces
from shabaka.neural.inputs import COLUMNS, Vocabulary
from shabaka.neural.layers import Floats, read_linear, read_table
from shabaka.parser_ext import network
from shabaka.storage.section import Section, require
from shabaka.treebank.batch import Columns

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
        self._tables = [read_table(*table) for table in tables]
        linear = list(map(read_linear, parts["recurrent"].parts.values()))
        self._layers = [linear[first : first + 4] for first in range(0, len(linear), 4)]
        self._size = linear[1].inputs
        # Having freed so large a block, glibc keeps a batch's matrices' pages for the next batch.
        np.empty(16 << 20, np.uint8)

    def encode(self, paths: Pieces) -> Encoding:
        rows, starts = self._vocabulary.rows(paths.lattices)
        tables = zip(self._tables, COLUMNS, strict=True)
        inputs = np.hstack([network.sum_rows(*table, rows[:, own]) for table, own in tables])
        states = np.zeros((len(rows), 2 * self._size), np.float32)
        for number, layer in enumerate(self._layers):
            network.add_bilstm(layer, starts, states if number else inputs, states)
        pieces = [slice(*ends) for ends in pairwise(starts.tolist())]
        return Encoding(paths.offsets, [inputs[i] for i in pieces], [states[i] for i in pieces])
