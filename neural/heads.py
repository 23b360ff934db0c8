"""The layers that read an encoder's states, for spans, tags and dependencies."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shabaka.grammar.pieces import Pieces
from shabaka.lattice.lattice import Lattice, Lattices, Prediction
from shabaka.neural.encoder import Encoder, Encoding
from shabaka.neural.examples import Classes, Tag
from shabaka.neural.layers import BUCKETS, ROOT_BUCKET, Floats, read_linear
from shabaka.neural.settings import DecodingSettings
from shabaka.parser_ext import network
from shabaka.storage.section import Section, require
from shabaka.treebank.batch import Ints, Pairs, offsets_of

_IMPOSSIBLE = -1e3
_UD_ROOT = "root"
# What joins the pieces of a sentence that was cut.
_JOINING = {"catib": "MOD", "ud": "parataxis"}


class Attachments(NamedTuple):
    """A confidence is the estimated chance that both head and relation are right."""

    heads: list[int]
    relations: list[str]
    confidences: list[float]


class PairScorer:
    def __init__(self, section: Section, has_root: bool) -> None:
        self._sides, self._query, self.labels = (
            read_linear(section.parts[name]) for name in ("sides", "query", "labels")
        )
        self._root = ROOT_BUCKET if has_root else -1

    def score(self, states: Floats, starts: Ints) -> tuple[network.PairScores, Floats]:
        """The pairs within each piece, and each position's two shares of a label's input."""
        size, sides = self._query.inputs, self._sides(states)
        firsts, keys = (np.maximum(sides[:, at : at + size], 0) for at in (0, size))
        scores = network.PairScores(starts, self._query(firsts), keys, BUCKETS, self._root)
        return scores, sides[:, 2 * size :]

    def label(self, shares: Floats, pairs: Ints) -> Floats:
        size = self.labels.inputs
        return self.labels(network.rectified_sums(shares[:, :size], shares[:, size:], pairs))


class Heads:
    """Each takes a whole batch, whose pieces' rows it stacks. Threads may share them."""

    def __init__(self, section: Section, settings: DecodingSettings) -> None:
        parts, self._settings = section.parts, settings
        self.classes = Classes.from_section(parts["classes"])
        self.known_tags = frozenset(self.classes.tags)
        kinds = [_word_class(*tag) for tag in self.classes.tags]
        self._word_classes = {kind: number for number, kind in enumerate(kinds)}
        self._tag_classes = np.array([self._word_classes[kind] for kind in kinds])
        self.spans = PairScorer(parts["spans"], has_root=False)
        self.arcs = {
            scheme: PairScorer(parts["arcs"].parts[scheme], has_root=True)
            for scheme in self.classes.relations
        }
        names = ("hidden", "tags") if self.classes.tags else ()
        self._tagger = [read_linear(parts["tagger"].parts[name]) for name in names]

    def check_sizes(self, encoder: Encoder) -> None:
        """The kernels check each layer's as one token passes through."""
        encoding = encoder.encode(Pieces.cut(Lattices.of([Lattice.from_tokens(["."])]), 1))
        states, classes, pair = encoding.states[0], self.classes, np.zeros((1, 2), np.int32)
        found = [
            pairs.label(pairs.score(states, _starts([states]))[1], pair).size
            for pairs in (self.spans, *self.arcs.values())
        ]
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

    def odds(
        self,
        encoding: Encoding,
        tokens: NDArray[np.intp],
        pairs: Sequence[tuple[Prediction, Prediction]],
    ) -> Floats:
        """For each of these tokens, the vote for one prediction's word class against another's."""
        scores = self.score_tags(encoding)[tokens]
        chances = np.exp(scores - scores.max(1, keepdims=True))
        chances /= chances.sum(1, keepdims=True)
        kinds = np.array(
            [
                [self._word_classes.get(_word_class(*own[:3:2]), -1) for own in pair]
                for pair in pairs
            ]
        )
        shares = (chances[:, None] * (kinds[..., None] == self._tag_classes)).sum(2)
        logs = np.log(shares + self._settings.least_class_share)
        votes: Floats = self._settings.class_vote * (logs[:, 0] - logs[:, 1]) * (kinds.min(1) >= 0)
        return votes

    def votes(
        self,
        encoding: Encoding,
        lattices: Lattices,
        paths: Sequence[Sequence[int]],
        pieces: Sequence[int],
        is_widened: bool,
    ) -> tuple[Ints, Ints, Floats]:
        """Which cells of these pieces' charts stay open, and what each should hold: each
        piece's square of cells, the squares' offsets, and the votes that the cells index.

        The encoder has seen only one of the `paths` through each of the `lattices`. So where one
        branches, a cell is open if one that ends anywhere in the same stretch is, and a cell off
        the path gets no votes.
        """
        margin = self._settings.widened_margin if is_widened else self._settings.margin
        states, symbols = [encoding.states[i] for i in pieces], len(self.classes.symbols)
        if not states:
            return np.zeros(0, np.int32), _starts([]), np.zeros((1, 2 * symbols), np.float32)
        # What each direction knows as it comes to the gap between two tokens.
        half = states[0].shape[1] // 2
        before, after = [own[:-1, :half] for own in states], [own[1:, half:] for own in states]
        scores, shares = self.spans.score(_side_by_side(before, after), _starts(before))
        cells, offsets, spans = scores.open_cells(_fenceposts(lattices, paths, pieces), margin)

        labels, (starts, ends, columns) = self.spans.label(shares, spans), spans.T
        own = scores.values[scores.rows[starts] + columns]
        is_span = (np.minimum(own, 0) - np.log1p(np.exp(-abs(own)))) * (ends > starts + 1)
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
        scores, shares = pairs.score(np.concatenate(states), starts)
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
        labels = pairs.label(shares, np.array([tokens, roots + heads], np.int32).T)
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


@cache
def _word_class(upos: str | None, feats: Pairs) -> tuple[str | None, ...]:
    return upos, *[value for name, value in feats if name in ("Aspect", "Voice")]
