"""The layers that read an encoder's states, for spans, tags and dependencies."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shabaka.lattice.lattice import Lattices
from shabaka.neural.encoder import ArcStates, Encoding
from shabaka.neural.layers import (
    BUCKETS,
    DEPENDENT_BUCKETS,
    HEAD_BUCKETS,
    ROOT_BUCKET,
    Floats,
    Neighbours,
    read_linear,
)
from shabaka.neural.lessons import Classes, Tag
from shabaka.neural.settings import DecodingSettings
from shabaka.parser_ext import network
from shabaka.storage.section import Section, require
from shabaka.treebank.batch import Ints, offsets_of

_IMPOSSIBLE = -1e3
_UD_ROOT = "root"
# What joins the pieces of a sentence that was cut.
_JOINING = {"catib": "MOD", "ud": "parataxis"}


class Attachments(NamedTuple):
    """A confidence is the estimated chance that both head and relation are right."""

    heads: list[int]
    relations: list[str]
    confidences: list[float]


class Sides(NamedTuple):
    """Each position as the first of a pair, as the second, and its shares of a label's input."""

    queries: Floats
    keys: Floats
    shares: Floats

    def scores(self, firsts: Any, seconds: Any, buckets: Any) -> Floats:
        """Of single pairs. The arrays broadcast."""
        size = self.keys.shape[1]
        products = np.vecdot(self.queries[firsts, :size], self.keys[seconds])
        return np.asarray(products + self.queries[firsts, size + buckets])


class PairScorer:
    def __init__(self, section: Section, has_root: bool) -> None:
        self._sides, self._query, self.labels = (
            read_linear(section.parts[name]) for name in ("sides", "query", "labels")
        )
        self._root = ROOT_BUCKET if has_root else -1

    def read(self, states: Floats) -> Sides:
        size, sides = self._query.inputs, self._sides(states)
        firsts, keys = (np.maximum(sides[:, at : at + size], 0) for at in (0, size))
        return Sides(self._query(firsts), keys, sides[:, 2 * size :])

    def score(self, sides: Sides, starts: Ints) -> network.PairScores:
        """The pairs within each piece. Later rows are left out."""
        queries, keys = sides.queries[: starts[-1]], sides.keys[: starts[-1]]
        return network.PairScores(starts, queries, keys, BUCKETS, self._root)

    def label(self, shares: Floats, pairs: Ints) -> Floats:
        size = self.labels.inputs
        return self.labels(network.rectified_sums(shares[:, :size], shares[:, size:], pairs))


class Heads:
    """Each takes a whole batch, whose pieces' rows it stacks. Threads may share them."""

    def __init__(self, section: Section, settings: DecodingSettings) -> None:
        parts, self._settings = section.parts, settings
        self.classes = Classes.from_section(parts["classes"])
        self.known_tags = frozenset(self.classes.tags)
        self.spans = PairScorer(parts["spans"], has_root=False)
        self.arcs = {
            scheme: PairScorer(parts["arcs"].parts[scheme], has_root=True)
            for scheme in self.classes.relations
        }
        names = ("hidden", "tags") if self.classes.tags else ()
        self._fit = section.array("fit", np.float32, (3,)) if "fit" in section.arrays else None
        self.judges = self._fit is not None
        self._tagger = [read_linear(parts["tagger"].parts[name]) for name in names]

    def check_sizes(self, encoding: Encoding) -> None:
        """The kernels check each layer's as the encoding of one token passes through."""
        states, classes, pair = encoding.states[0], self.classes, np.zeros((1, 2), np.int32)
        found = []
        for pairs in (self.spans, *self.arcs.values()):
            pairs.score(sides := pairs.read(states), _starts([states]))
            found.append(pairs.label(sides.shares, pair).size)
        found.append(self.score_tags(encoding).size if self._tagger else 0)
        wanted = [2 * len(classes.symbols), *map(len, classes.relations.values())]
        require(found == [*wanted, len(classes.tags)], "the encoder has other classes")

    def score_tags(self, encoding: Encoding) -> Floats:
        """A row for each token, and a column for each of `classes.tags`."""
        hidden, tags = self._tagger
        parts = ([each[1:-1] for each in own] for own in (encoding.inputs, encoding.states))
        return tags(np.maximum(hidden(_side_by_side(*parts)), 0))

    def tags(self, encoding: Encoding) -> list[Tag]:
        """Each token's."""
        best = self.score_tags(encoding).argmax(1).tolist() if encoding.states else []
        return [self.classes.tags[i] for i in best]

    def fits(self, arcs: ArcStates, lattices: Lattices, path: NDArray[np.intp]) -> Floats:
        """The vote for each arc of a word that has rival paths: how well it finds a head and a
        dependent among the other words' tokens on `path`, which has rows of `arcs`."""
        assert self._fit is not None
        sentences = np.arange(len(lattices)).repeat(lattices.sizes)
        words = (sentences << 32) + lattices.words
        rivals = np.flatnonzero(np.isin(words, np.delete(words, path)))
        own, starts = sentences[rivals], path.searchsorted(lattices.offsets)
        first, last = (words[path].searchsorted(words[rivals], side) for side in ("left", "right"))
        before = starts[own]
        near = Neighbours.of(
            before + own, first - before + 1, last - before, starts[own + 1] - before + 1
        )
        # Each sentence's root and then its path.
        tokens = np.insert(path, starts[:-1], len(words) + 2 * np.arange(len(lattices)))
        used, rows = np.unique(np.column_stack([rivals, tokens[near.rows]]), return_inverse=True)
        rows, sides = rows.reshape(len(rivals), -1), self.arcs["catib"].read(arcs.states[used])
        heads = sides.scores(rows[:, :1], rows[:, 1:], HEAD_BUCKETS)
        dependents = sides.scores(rows[:, 2:], rows[:, :1], DEPENDENT_BUCKETS)
        heads[near.is_missing], dependents[near.is_missing[:, 1:]] = _IMPOSSIBLE, 0
        votes = np.zeros(len(words), np.float32)
        totals = [network.log_totals(each, 1) for each in (heads, dependents)]
        votes[rivals] = self._fit[:2] @ totals + self._fit[2]
        return votes * self._settings.fit_vote

    def votes(
        self,
        encoding: Encoding,
        lattices: Lattices,
        paths: Sequence[Sequence[int]],
        pieces: Sequence[int],
        is_widened: bool,
        arcs: ArcStates | None = None,
    ) -> tuple[Ints, Ints, Floats]:
        """Which cells of these pieces' charts stay open, and what each should hold: each
        piece's square of cells, the squares' offsets, and the votes that the cells index.

        Cells are closed along the `paths`, whose tokens the `encoding` has. Where one of the
        `lattices` branches, a cell is open if one that ends anywhere in the same stretch is. A cell
        off the path gets its votes from the states of the `arcs`, if there are any.
        """
        margin = self._settings.widened_margin if is_widened else self._settings.margin
        states, symbols = [encoding.states[i] for i in pieces], len(self.classes.symbols)
        if not states:
            return np.zeros(0, np.int32), _starts([]), np.zeros((1, 2 * symbols), np.float32)
        # What each direction knows as it comes to the gap between two tokens.
        half = states[0].shape[1] // 2
        before, after = [own[:-1, :half] for own in states], [own[1:, half:] for own in states]
        starts, posts = _starts(before), _fenceposts(lattices, paths, pieces)
        others = _OtherNodes(lattices, pieces, starts, posts[:, 0])
        if arcs and len(others.entering):
            before.append(arcs.states[others.entering, :half])
            after.append(arcs.states[others.leaving, half:])
        sides = self.spans.read(_side_by_side(before, after))
        scores = self.spans.score(sides, starts)
        cells, offsets, spans = scores.open_cells(posts, margin)
        own, is_long = (
            scores.values[scores.rows[spans[:, 0]] + spans[:, 2]],
            spans[:, 1] > spans[:, 0] + 1,
        )
        if arcs and len(others.entering):
            unvoted, pairs, lengths = others.cells(cells, offsets)
            cells[unvoted] = len(spans) + np.arange(len(unvoted))
            buckets = BUCKETS[np.minimum(len(BUCKETS) // 2 + lengths, len(BUCKETS) - 1)]
            own = np.append(own, sides.scores(pairs[:, 0], pairs[:, 1], buckets))
            spans, is_long = np.vstack([spans[:, :2], pairs]), np.append(is_long, lengths > 1)

        labels = self.spans.label(sides.shares, spans)
        is_span = (np.minimum(own, 0) - np.log1p(np.exp(-abs(own)))) * is_long
        # A unary rule's vote is against having none, which the last symbol stands for.
        shifts = np.array([is_span - network.log_totals(labels[:, :symbols], 1), -labels[:, -1]])
        votes = network.shift_halves(labels, shifts, self._settings.span_vote)
        votes[0] = 0
        return cells, offsets, votes

    def attach(self, encoding: Encoding, scheme: str, voted: Sequence[int]) -> Attachments:
        """For each sentence, the best projective tree with one root. `voted` has a CATiB head
        for each token."""
        if not encoding.states:
            return Attachments([], [], [])
        pairs, names, settings = self.arcs[scheme], self.classes.relations[scheme], self._settings
        states = [own[:-1] for own in encoding.states]
        starts = _starts(states)
        sides = pairs.read(np.concatenate(states))
        scores = pairs.score(sides, starts)
        # For each token: its piece, its row and its root's, and its place in the piece.
        sizes = np.diff(starts) - 1
        pieces = np.arange(len(sizes)).repeat(sizes)
        tokens, roots = np.arange(len(pieces)) + pieces + 1, starts[pieces]
        places, values, rows = tokens - roots, scores.values, scores.rows[tokens]
        # Its sentence's first piece, and the tokens between that and its own.
        leaders = np.repeat(encoding.offsets[:-1], encoding.sizes)[pieces]
        earlier = roots - pieces - (starts[leaders] - leaders)

        own = np.array(voted) - earlier
        own[(own < 0) | (own > sizes[pieces])] = 0
        values[rows + own] += settings.head_vote if scheme == "catib" else settings.kin_vote
        if scheme != "catib":
            values[scores.rows[roots + own] + places] += settings.kin_vote
            values[rows + own[roots - pieces + own - 1] * (own > 0)] += settings.kin_vote * (
                own > 0
            )
        values[rows + places] = _IMPOSSIBLE
        heads = scores.best_heads()[tokens]
        labels = pairs.label(sides.shares, np.array([tokens, roots + heads], np.int32).T)
        if _UD_ROOT in names:
            labels[:, names.index(_UD_ROOT)] = np.where(heads, _IMPOSSIBLE, -_IMPOSSIBLE)
        relations, sharpness = labels.argmax(1), 1 / settings.temperature
        chosen = (values[rows + heads] + labels[np.arange(len(labels)), relations]) * sharpness
        totals = scores.log_totals(sharpness)[tokens] + network.log_totals(labels, sharpness)
        confidences = np.exp(np.minimum(chosen - totals, 0)) * settings.most_confidence

        # The top of a later piece hangs from that of the first.
        is_top = heads == 0
        joins = is_top & (earlier > 0)
        heads = np.where(is_top, places[is_top][leaders] * joins, heads + earlier)
        relations[joins], confidences[joins], named = -1, 0, [*names, _JOINING[scheme]]
        return Attachments(
            heads.tolist(), [named[i] for i in relations.tolist()], confidences.tolist()
        )


class _OtherNodes:
    """The nodes of some pieces that are off their paths, whose rows follow those of the rest."""

    def __init__(
        self, lattices: Lattices, pieces: Sequence[int], starts: Ints, nodes: Ints
    ) -> None:
        """`nodes` are those on the paths, and `starts` has where each piece's begin."""
        self._sizes = nodes[starts[1:] - 1] + 1
        self._firsts = self._sizes.cumsum() - self._sizes
        is_off = np.ones(self._sizes.sum(), bool)
        is_off[nodes + self._firsts.repeat(np.diff(starts))] = False
        self.entering = self.leaving = off = np.flatnonzero(is_off)
        if not len(off):
            return
        self._rows = np.where(is_off, len(nodes) + is_off.cumsum(), (~is_off).cumsum()) - 1
        # A node off the path counts as halfway between two on it.
        self._places = (~is_off).cumsum() + is_off / 2
        own = np.concatenate([np.arange(*lattices.offsets[i : i + 2]) for i in pieces])
        shifts = self._firsts.repeat(lattices.sizes[pieces])
        self.entering, self.leaving = (np.zeros(len(is_off), np.intp) for _ in range(2))
        # Of a node's arcs the first is the likeliest, and is written last.
        self.entering[(lattices.targets[own] + shifts)[::-1]] = own[::-1]
        self.leaving[(lattices.sources[own] + shifts)[::-1]] = own[::-1]
        self.entering, self.leaving = self.entering[off], self.leaving[off]

    def cells(self, cells: Ints, offsets: Ints) -> tuple[NDArray[np.intp], Ints, NDArray[np.intp]]:
        """The open cells that have no votes, the rows of their ends, and about how many tokens."""
        found = np.flatnonzero(cells == 0)
        pieces = offsets.searchsorted(found, "right") - 1
        ends = np.divmod(found - offsets[pieces], self._sizes[pieces]) + self._firsts[pieces]
        found, ends = found[ends[0] < ends[1]], ends[:, ends[0] < ends[1]]
        lengths = np.ceil(np.diff(self._places[ends], axis=0)[0]).clip(1).astype(np.intp)
        return found, self._rows[ends.T].astype(np.int32), lengths


def _starts(pieces: Sequence[Floats]) -> Ints:
    return np.array(offsets_of(map(len, pieces)), np.int32)


def _side_by_side(lefts: Sequence[Floats], rights: Sequence[Floats]) -> Floats:
    middle = lefts[0].shape[1]
    stacked = np.empty((sum(map(len, lefts)), middle + rights[0].shape[1]), np.float32)
    np.concatenate(lefts, out=stacked[:, :middle])
    np.concatenate(rights, out=stacked[:, middle:])
    return stacked


def _fenceposts(lattices: Lattices, paths: Sequence[Sequence[int]], pieces: Sequence[int]) -> Ints:
    """The nodes on these pieces' paths, each with the first and last of the stretches that it
    touches. A stretch runs from where the paths part to where they next all meet."""
    sources, targets, sizes = lattices.sources, lattices.targets, [len(paths[i]) for i in pieces]
    numbers = np.arange(len(sizes)).repeat(sizes)
    arcs = np.fromiter(chain.from_iterable(paths[i] for i in pieces), np.intp)
    arcs += np.array([lattices.offsets[i] for i in pieces])[numbers]
    apart = (np.arange(len(lattices)) << 32).repeat(lattices.sizes)
    reach = np.maximum.accumulate(targets + apart)
    meetings = np.flatnonzero(np.concatenate([[True], (sources + apart)[1:] >= reach[:-1], [True]]))
    following = meetings.searchsorted(arcs, "right")
    first, last = meetings[following - 1], meetings[following] - 1
    posts = np.zeros((len(arcs) + len(sizes), 3), np.int32)
    ends = np.arange(len(arcs)) + numbers + 1
    posts[ends] = targets[arcs, None]
    posts[ends[last > first], 1] = sources[first[last > first]]
    posts[ends[last > first] - 1, 2] = targets[last[last > first]]
    return posts
