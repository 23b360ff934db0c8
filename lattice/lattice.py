"""The token lattice."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shabaka.lattice.analysis import Reading
from shabaka.treebank.batch import (
    Columns,
    Ints,
    Pairs,
    Tokens,
    Words,
    offsets_of,
    transposed,
    word_objects,
)
from shabaka.treebank.sentence import Role, Sentence, Word

if TYPE_CHECKING:
    import networkx


class Arc(NamedTuple):
    """One hypothesized token, from node `source` to node `target`.

    `weight` is a natural logarithm; those of a path add up. `word` indexes the words of
    the sentence. `start` and `end` are character offsets from the start of that word.
    `tag` is the user's. The fields after it are the segmenter's predictions for this token.
    """

    source: int
    target: int
    form: str
    weight: float = 0.0
    word: int = 0
    start: int = 0
    end: int = 0
    role: Role = Role.BASE
    tag: str | None = None
    upos: str | None = None
    xpos: str | None = None  # only from a treebank that has no UPOS
    feats: Pairs = ()
    hint: str = ""  # a coarse label of the tag and features, for the grammar
    spelling: str | None = None  # the treebank's own, where it differs from `form`
    reading: Reading | None = None  # an outside analyzer's, on the base of a word


@dataclass(slots=True)
class Lattice:
    """Arcs over nodes numbered from 0, sorted by source, with source < target.

    Every arc lies on a path from node 0 to the last node.
    """

    arcs: list[Arc]

    @property
    def last_node(self) -> int:
        return max((arc.target for arc in self.arcs), default=0)

    @classmethod
    def from_tokens(cls, forms: Sequence[str]) -> Lattice:
        """The lattice with one path, each token a word."""
        return cls([Arc(i, i + 1, form, 0.0, i, 0, len(form)) for i, form in enumerate(forms)])

    @classmethod
    def from_path(cls, path: Sequence[Arc]) -> Lattice:
        """The lattice of these arcs alone, with its nodes numbered anew."""
        return cls([arc._replace(source=i, target=i + 1) for i, arc in enumerate(path)])

    @classmethod
    def from_sentence(cls, sentence: Sentence) -> Lattice:
        """The lattice whose one path is the sentence's tokens, with their XPOS as tags."""
        return Lattices.from_tokens(Tokens.of([sentence.words])).lattice(0)

    def best_path(self, weights: Sequence[float] | None = None) -> list[Arc]:
        """By the arcs' own weights, or these. Of equal paths, that whose arcs come first."""
        sources, targets, _, own = transposed([arc[:4] for arc in self.arcs], 4)
        return [self.arcs[i] for i in _best_path(sources, targets, weights or own)]

    def with_predictions(self, predictions: Sequence[Prediction]) -> Lattice:
        pairs = zip(self.arcs, predictions, strict=True)
        return Lattice([Arc(*arc[:9], *own, *arc[13:]) for arc, own in pairs])

    def to_networkx(self) -> networkx.MultiDiGraph[int]:
        """A graph with an edge for each arc, which has the arc's other fields as attributes."""
        import networkx

        graph: networkx.MultiDiGraph[int] = networkx.MultiDiGraph()
        graph.add_nodes_from(range(self.last_node + 1))
        for arc in self.arcs:
            fields = arc._asdict()
            graph.add_edge(fields.pop("source"), fields.pop("target"), **fields)
        return graph


class Prediction(NamedTuple):
    """The fields of an `Arc` that a tagger fills."""

    upos: str | None = None
    xpos: str | None = None
    feats: Pairs = ()
    hint: str = ""


@dataclass(slots=True)
class Lattices(Columns):
    """The arcs of many lattices, field by field."""

    sources: Ints
    targets: Ints
    forms: list[str]
    weights: NDArray[np.float64]
    words: list[int]
    starts: list[int]
    ends: list[int]
    roles: list[Role]
    tags: list[str | None]
    predictions: list[Prediction]
    spellings: list[str | None]
    readings: list[Reading | None]

    @classmethod
    def of(cls, lattices: Sequence[Lattice]) -> Lattices:
        rows = [(*a[:9], Prediction(*a[9:13]), *a[13:]) for each in lattices for a in each.arcs]
        sources, targets, forms, weights, *others = transposed(rows, 12)
        return cls(
            offsets_of(len(each.arcs) for each in lattices),
            np.array(sources, np.int32), np.array(targets, np.int32), forms,
            np.array(weights, np.float64), *others,
        )  # fmt: skip

    @classmethod
    def from_tokens(cls, tokens: Tokens) -> Lattices:
        """Lattices whose one path is the tokens, with their XPOS as tags."""
        nodes, count = _positions(tokens.offsets), len(tokens.forms)
        origins = [
            tokens.starts[first] or 0
            for sentence in range(len(tokens))
            for _, first, end in tokens.by_word(sentence)
            for _ in range(first, end)
        ]
        starts, ends = (
            [(offset or 0) - origin for offset, origin in zip(column, origins, strict=True)]
            for column in (tokens.starts, tokens.ends)
        )
        return cls(
            tokens.offsets, nodes, nodes + 1, tokens.forms, np.zeros(count), tokens.words, starts,
            ends, tokens.roles, tokens.xpos, [Prediction()] * count, [None] * count, [None] * count,
        )  # fmt: skip

    def lattice(self, sentence: int) -> Lattice:
        own = self.rows(sentence)
        arcs = map(
            Arc, self.sources[own].tolist(), self.targets[own].tolist(), self.forms[own],
            self.weights[own].tolist(), self.words[own], self.starts[own], self.ends[own],
            self.roles[own], self.tags[own], *transposed(self.predictions[own], 4),
            self.spellings[own], self.readings[own],
        )  # fmt: skip
        return Lattice(list(arcs))

    def branching(self) -> NDArray[np.bool_]:
        """Which lattices have more than one path."""
        last_nodes = np.append(0, self.targets)[self.offsets[1:]]
        return self.sizes > last_nodes

    def best_paths(self, weights: NDArray[np.float64]) -> list[Sequence[int]]:
        """Each lattice's, as places among its own arcs."""
        sources, targets, own = self.sources.tolist(), self.targets.tolist(), weights.tolist()
        return [
            _best_path(sources[a:b], targets[a:b], own[a:b]) if branches else range(b - a)
            for (a, b), branches in zip(self.ranges(), self.branching().tolist(), strict=True)
        ]

    def path_rows(self, paths: Sequence[Sequence[int]]) -> NDArray[np.intp]:
        """Those of the arcs on a path through each."""
        firsts = np.array(self.offsets[:-1], np.intp).repeat(list(map(len, paths)))
        return np.fromiter(chain.from_iterable(paths), np.intp) + firsts

    def word_rows(self, words: Words) -> NDArray[np.intp]:
        """Each arc's word among those of all the sentences."""
        firsts = np.array(words.offsets[:-1], np.intp).repeat(self.sizes)
        return firsts + np.array(self.words, np.intp)

    def along(self, paths: Sequence[Sequence[int]]) -> Lattices:
        """The lattices of these paths alone, with their nodes numbered anew."""
        chains = self.take(self.path_rows(paths), offsets_of(map(len, paths)))
        chains.sources = _positions(chains.offsets)
        chains.targets = chains.sources + 1
        return chains

    def spelled(self, as_in_treebank: bool, rows: slice = slice(None)) -> list[str]:
        if not as_in_treebank:
            return self.forms[rows]
        return [
            own or form for own, form in zip(self.spellings[rows], self.forms[rows], strict=True)
        ]

    def tokens(self, words: Words, treebank_spelling: bool) -> Tokens:
        """The tokens of lattices that have one path, and what is predicted of them.

        Forms are undiacritized unless `treebank_spelling` is set. XPOS is left to the tree.
        """
        count = len(self.forms)
        origins = [words.starts[row] for row in self.word_rows(words).tolist()]
        upos, _, feats, _ = transposed(self.predictions, 4)
        return Tokens(
            self.offsets, self.words, self.spelled(treebank_spelling),
            _shifted(self.starts, origins), _shifted(self.ends, origins), self.roles,
            [each.lemma if each else None for each in self.readings], upos, [None] * count, feats,
            [None] * count, [None] * count,
            [(*each.misc,) if each else () for each in self.readings],
            [each.feats if each else () for each in self.readings],
        )  # fmt: skip


def words_on_path(
    words: Sequence[Word], path: Sequence[Arc], treebank_spelling: bool = False
) -> list[Word]:
    """The words with the tokens of a path through their lattice. See `Lattices.tokens`."""
    columns = Words.of([words])
    tokens = Lattices.of([Lattice(list(path))]).tokens(columns, treebank_spelling)
    return word_objects(columns, tokens, 0)


def _positions(offsets: Sequence[int]) -> Ints:
    """Each row's place in its sentence."""
    firsts = np.repeat(np.array(offsets[:-1], np.int32), np.diff(offsets))
    return np.arange(offsets[-1], dtype=np.int32) - firsts


def _shifted(offsets: Iterable[int], origins: Iterable[int | None]) -> list[int | None]:
    return [None if by is None else by + own for own, by in zip(offsets, origins, strict=True)]


def _best_path(sources: list[int], targets: list[int], weights: Sequence[float]) -> list[int]:
    best = {max(targets, default=0): (0.0, -1)}
    for i in reversed(range(len(sources))):
        weight = weights[i] + best[targets[i]][0]
        if sources[i] not in best or weight >= best[sources[i]][0]:
            best[sources[i]] = weight, i
    path, node = [], sources[0] if sources else 0
    while (step := best[node][1]) >= 0:
        path.append(step)
        node = targets[step]
    return path
