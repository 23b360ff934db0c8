"""The trained encoder: stacked BiLSTMs, and the layers that read their states."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shabaka.lattice.lattice import Arc
from shabaka.neural.distances import BUCKETS, ROOT_BUCKET
from shabaka.neural.examples import Classes
from shabaka.neural.inputs import COLUMNS, Vocabulary
from shabaka.neural.layers import Floats, Linear, Table, relu
from shabaka.parser_ext import network as kernels
from shabaka.storage.section import Section, require

# Weights mean nothing without the inputs that they were trained on.
VERSION = 1


class Encoding(NamedTuple):
    """A row for the start of the sentence, each token, and its end."""

    inputs: Floats
    states: Floats


class Scored(NamedTuple):
    """Every pair of positions, and each position's shares of a label's input."""

    scores: Floats
    firsts: Floats
    seconds: Floats


class Pairs:
    def __init__(self, section: Section, has_root: bool) -> None:
        self._sides, self._query, self._labels = (
            Linear(section.parts[name]) for name in ("sides", "query", "labels")
        )
        self._has_root = has_root

    def score(self, states: Floats) -> Scored:
        size, sides = self._query.kernel.inputs, self._sides(states)
        queries = np.ascontiguousarray(self._query(relu(sides[:, :size])))
        scores = np.empty((len(states), len(states)), np.float32)
        root = ROOT_BUCKET if self._has_root else -1
        kernels.score_pairs(queries, relu(sides[:, size : 2 * size]), BUCKETS, root, scores)
        middle = 2 * size + self._labels.kernel.inputs
        return Scored(scores, sides[:, 2 * size : middle], sides[:, middle:])

    def label(self, scored: Scored, firsts: NDArray[np.intp], seconds: NDArray[np.intp]) -> Floats:
        return self._labels(relu(scored.firsts[firsts] + scored.seconds[seconds]))


class Encoder:
    """Threads may share one."""

    def __init__(self, section: Section) -> None:
        require(section.meta["version"] == VERSION, "the encoder is of another version")
        parts = section.parts
        self.classes = Classes.from_section(parts["classes"])
        self.known_tags = frozenset(self.classes.tags)
        self._vocabulary = Vocabulary.from_section(parts["vocabulary"])
        tables = zip(parts["tables"].parts.values(), self._vocabulary.sizes, strict=True)
        self._tables = [Table(*table) for table in tables]
        self._width = sum(table.width for table in self._tables)
        linear = [Linear(part).kernel for part in parts["recurrent"].parts.values()]
        self._directions = list(zip(linear[::2], linear[1::2], strict=True))
        self._size = linear[1].inputs
        self.spans = Pairs(parts["spans"], has_root=False)
        self.arcs = {
            scheme: Pairs(parts["arcs"].parts[scheme], has_root=True)
            for scheme in self.classes.relations
        }
        names = ("hidden", "tags") if self.classes.tags else ()
        self._tagger = [Linear(parts["tagger"].parts[name]) for name in names]
        self._check_sizes()

    def encode(self, tokens: Sequence[Arc]) -> Encoding:
        rows, size = self._vocabulary.rows(tokens), self._size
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
            kernels.add_lstm(from_inputs, from_state, is_backward, below, half)
        return Encoding(inputs, states)

    def fenceposts(self, encoding: Encoding) -> Floats:
        """What each direction knows as it comes to the gap between two tokens."""
        states = encoding.states
        return np.concatenate([states[:-1, : self._size], states[1:, self._size :]], 1)

    def score_tags(self, encoding: Encoding) -> Floats:
        hidden, tags = self._tagger
        return tags(relu(hidden(np.concatenate(encoding, 1)[1:-1])))

    def _check_sizes(self) -> None:
        """The kernels check each layer's as one token passes through."""
        encoding, first, classes = self.encode([Arc(0, 1, ".")]), np.zeros(1, np.intp), self.classes
        found = [
            pairs.label(pairs.score(encoding.states), first, first).size
            for pairs in (self.spans, *self.arcs.values())
        ]
        found.append(self.score_tags(encoding).size if self._tagger else 0)
        wanted = [
            2 * len(classes.symbols),
            *map(len, classes.relations.values()),
            len(classes.tags),
        ]
        require(found == wanted, "the encoder has other classes")
