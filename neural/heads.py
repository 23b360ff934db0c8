"""The layers that read an encoder's states, for spans, tags and dependencies."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shabaka.grammar.pieces import Pieces
from shabaka.lattice.lattice import Lattice, Lattices
from shabaka.neural.distances import BUCKETS, ROOT_BUCKET
from shabaka.neural.encoder import Encoder, Encoding
from shabaka.neural.examples import Classes, Tag
from shabaka.neural.layers import Floats, Linear, log_totals, relu
from shabaka.neural.settings import DecodingSettings
from shabaka.neural.spans import spread
from shabaka.parser_ext import network
from shabaka.storage.section import Section, require
from shabaka.treebank.batch import Ints

_CLOSED, _NO_VOTES = -1, 0
_IMPOSSIBLE = -1e3
_UD_ROOT = "root"
# What joins the pieces of a sentence that was cut.
_JOINING = {"catib": "MOD", "ud": "parataxis"}


class Attachments(NamedTuple):
    """A confidence is the estimated chance that both head and relation are right."""

    heads: list[int]
    relations: list[str]
    confidences: list[float]


class Scored(NamedTuple):
    """Every pair of positions, and each position's shares of a label's input."""

    scores: Floats
    firsts: Floats
    seconds: Floats


class PairScorer:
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
        network.score_pairs(queries, relu(sides[:, size : 2 * size]), BUCKETS, root, scores)
        middle = 2 * size + self._labels.kernel.inputs
        return Scored(scores, sides[:, 2 * size : middle], sides[:, middle:])

    def label(self, scored: Scored, firsts: NDArray[np.intp], seconds: NDArray[np.intp]) -> Floats:
        return self._labels(relu(scored.firsts[firsts] + scored.seconds[seconds]))


class Heads:
    """Threads may share them."""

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
        self._tagger = [Linear(parts["tagger"].parts[name]) for name in names]

    def check_sizes(self, encoder: Encoder) -> None:
        """The kernels check each layer's as one token passes through."""
        encoding = encoder.encode(Pieces.cut(Lattices.of([Lattice.from_tokens(["."])]), 1))
        first, classes = np.zeros(1, np.intp), self.classes
        found = [
            pairs.label(pairs.score(encoding.states[0]), first, first).size
            for pairs in (self.spans, *self.arcs.values())
        ]
        found.append(self.score_tags(encoding).size if self._tagger else 0)
        wanted = [
            2 * len(classes.symbols),
            *map(len, classes.relations.values()),
            len(classes.tags),
        ]
        require(found == wanted, "the encoder has other classes")

    def score_tags(self, encoding: Encoding) -> Floats:
        hidden, tags = self._tagger
        inputs, states = (
            np.concatenate([each[1:-1] for each in own])
            for own in (encoding.inputs, encoding.states)
        )
        return tags(relu(hidden(np.concatenate([inputs, states], 1))))

    def tags(self, encoding: Encoding) -> list[Tag]:
        """Each token's."""
        best = self.score_tags(encoding).argmax(1).tolist() if encoding.states else []
        return [self.classes.tags[i] for i in best]

    def votes(
        self,
        encoding: Encoding,
        lattices: Lattices,
        paths: Sequence[Sequence[int]],
        pieces: Sequence[int],
        is_widened: bool,
    ) -> tuple[Ints, Ints, Floats]:
        """Which cells of these pieces' charts stay open, and what each should hold.

        The encoder has seen only one of the `paths` through each of the `lattices`. So where one
        branches, a cell is open if one that ends anywhere in the same stretch is, and a cell off
        the path gets no votes.
        """
        margin = self._settings.widened_margin if is_widened else self._settings.margin
        each = [
            self._vote(
                encoding.states[i], lattices.sources[own], lattices.targets[own], paths[i], margin
            )
            for i, own in zip(pieces, map(lattices.rows, pieces), strict=True)
        ]
        firsts = np.cumsum([0, *(len(votes) for _, votes in each)]).tolist()
        cells = [
            (own + first * (own >= 0)).ravel()
            for (own, _), first in zip(each, firsts, strict=False)
        ]
        offsets = np.cumsum([0, *map(len, cells)], dtype=np.int32)
        return np.concatenate(cells, dtype=np.int32), offsets, np.concatenate([v for _, v in each])

    def _vote(
        self, states: Floats, sources: Ints, targets: Ints, path: Sequence[int], margin: float
    ) -> tuple[Ints, Floats]:
        # What each direction knows as it comes to the gap between two tokens.
        half = states.shape[1] // 2
        scored = self.spans.score(np.concatenate([states[:-1, :half], states[1:, half:]], 1))
        gaps = np.empty_like(scored.scores)
        network.span_gaps(scored.scores, gaps)
        is_open = gaps < margin
        posts = np.arange(len(gaps))
        nodes, is_open_on_path = posts, is_open
        if len(sources) > len(path):
            nodes = np.append(0, targets[path])
            is_open = spread(is_open, nodes, sources.tolist(), targets.tolist())
            is_open_on_path = is_open[nodes][:, nodes]
        starts, ends = np.nonzero(is_open_on_path & (posts > posts[:, None]))
        cells = np.add(is_open, _CLOSED, dtype=np.int32)
        cells[nodes[starts], nodes[ends]] = np.arange(1, len(starts) + 1)

        labels, symbols = self.spans.label(scored, starts, ends), len(self.classes.symbols)
        is_span = -np.logaddexp(0, -scored.scores[starts, ends]) * (ends > starts + 1)
        votes = np.empty((len(starts) + 1, 2 * symbols), np.float32)
        votes[_NO_VOTES] = 0
        lowers = labels[:, :symbols]
        np.add(lowers, (is_span - log_totals(lowers))[:, None], out=votes[1:, :symbols])
        # A unary rule's vote is against having none, which the last symbol stands for.
        np.subtract(labels[:, symbols:], labels[:, -1:], out=votes[1:, symbols:])
        votes *= self._settings.span_vote
        return cells, votes

    def attach(self, encoding: Encoding, scheme: str, voted: Sequence[int]) -> Attachments:
        """For each sentence, the best projective tree with one root. `voted` has a CATiB head
        for each token."""
        whole, all_voted = Attachments([], [], []), np.array(voted)
        for first, end in encoding.ranges():
            origin, root = len(whole.heads), 0
            for states in encoding.states[first:end]:
                start, size = len(whole.heads) - origin, len(states) - 2
                own = all_voted[origin + start : origin + start + size] - start
                own[(own < 0) | (own > size)] = 0
                heads, relations, confidences = self._attach(states, scheme, own)
                top = heads.index(0)
                if start:
                    relations[top], confidences[top] = _JOINING[scheme], 0
                    heads = [head + start if head else root for head in heads]
                else:
                    root = top + 1
                whole.heads.extend(heads)
                whole.relations.extend(relations)
                whole.confidences.extend(confidences)
        return whole

    def _attach(self, states: Floats, scheme: str, voted: NDArray[np.intp]) -> Attachments:
        pairs, names, settings = self.arcs[scheme], self.classes.relations[scheme], self._settings
        scored = pairs.score(states[:-1])
        scores, tokens = scored.scores, np.arange(1, len(voted) + 1)
        if scheme == "catib":
            scores[tokens, voted] += settings.head_vote
        else:
            scores[tokens, voted] += settings.kin_vote
            scores[voted, tokens] += settings.kin_vote
            scores[tokens, voted[voted - 1]] += settings.kin_vote * (voted > 0)
        np.fill_diagonal(scores, _IMPOSSIBLE)
        found = network.best_heads(scores)
        heads, rows = np.array(found), tokens - 1
        labels = pairs.label(scored, tokens, heads)
        if _UD_ROOT in names:
            labels[:, names.index(_UD_ROOT)] = np.where(heads, _IMPOSSIBLE, -_IMPOSSIBLE)
        relations = labels.argmax(1)
        sharpness = 1 / settings.temperature
        chosen = (scores[tokens, heads] + labels[rows, relations]) * sharpness
        totals = log_totals(scores[1:], sharpness) + log_totals(labels, sharpness)
        confidences = np.exp(np.minimum(chosen - totals, 0)) * settings.most_confidence
        return Attachments(found, [names[i] for i in relations.tolist()], confidences.tolist())
