"""The stages that choose each sentence's path and tree."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

from shabaka.grammar.decoding import ChartParser, Found, Request
from shabaka.lattice.lattice import Lattices
from shabaka.neural.encoder import PathEncoder, WordEncoder
from shabaka.neural.heads import Heads
from shabaka.stages.stage import ParsingBatch, Pipeline

_SURE = 1 - 1e-5
_LEAST_WEIGHT = -100


@dataclass(frozen=True)
class ScoreArcs:
    needs: ClassVar[str] = "lattices"
    gives: ClassVar[str] = "chart_input"
    chart: ChartParser
    request: Request

    def __call__(self, batch: ParsingBatch) -> None:
        batch.chart_input, batch.request = (
            self.chart.read(batch.lattices, self.request),
            self.request,
        )


@dataclass(frozen=True)
class EncodeArcs:
    """Gives every arc a state, and takes those of the path whose arcs score best."""

    needs: ClassVar[str] = "words lattices word_states chart_input"
    gives: ClassVar[str] = "arc_states read_paths encoding chart_input"
    encoder: WordEncoder
    weight_vote: float

    def __call__(self, batch: ParsingBatch) -> None:
        lattices, (pieces, *_, scores) = batch.lattices, batch.chart_input
        scores += self.weight_vote * lattices.weights.clip(_LEAST_WEIGHT, -_LEAST_WEIGHT)
        words = lattices.word_rows(batch.words)
        batch.arc_states = self.encoder.encode(batch.word_states, lattices, words)
        batch.read_paths = pieces.lattices.best_paths(scores)
        batch.encoding = batch.arc_states.along(pieces, pieces.lattices.path_rows(batch.read_paths))


@dataclass(frozen=True)
class JudgePaths:
    """The encoder's syntax weighs rival arcs."""

    needs: ClassVar[str] = "lattices chart_input arc_states read_paths"
    gives: ClassVar[str] = "chart_input"
    heads: Heads

    def __call__(self, batch: ParsingBatch) -> None:
        read = batch.chart_input
        path = read.pieces.lattices.path_rows(batch.read_paths)
        if len(path) < len(read.scores):
            read.scores[:] += self.heads.fits(batch.arc_states, batch.lattices, path)


class FollowPaths:
    """Takes the states of the arcs that the search chose."""

    needs: ClassVar[str] = "lattices chart_input arc_states parses"
    gives: ClassVar[str] = "encoding"

    def __call__(self, batch: ParsingBatch) -> None:
        rows = batch.lattices.path_rows([each.path for each in batch.parses])
        batch.encoding = batch.arc_states.along(batch.chart_input.pieces, rows)


@dataclass(frozen=True)
class EncodePath:
    """For an encoder of one path: it reads that whose arcs score best."""

    needs: ClassVar[str] = "chart_input"
    gives: ClassVar[str] = "read_paths encoding"
    encoder: PathEncoder

    def __call__(self, batch: ParsingBatch) -> None:
        pieces = batch.chart_input.pieces
        batch.read_paths = pieces.lattices.best_paths(batch.chart_input.scores)
        paths = replace(pieces, lattices=pieces.lattices.along(batch.read_paths))
        batch.encoding = self.encoder.encode(paths)


@dataclass(frozen=True)
class Search:
    """The joint search, by the grammar alone."""

    needs: ClassVar[str] = "lattices chart_input"
    gives: ClassVar[str] = "parses paths"
    chart: ChartParser
    request: Request

    def __call__(self, batch: ParsingBatch) -> None:
        _keep(batch, self.chart.search(batch.chart_input, self.request))


@dataclass(frozen=True)
class GuidedSearch:
    """The joint search, in the cells that the encoder leaves open and with its votes."""

    needs: ClassVar[str] = "lattices chart_input read_paths encoding"
    gives: ClassVar[str] = "parses paths"
    chart: ChartParser
    request: Request
    heads: Heads

    def __call__(self, batch: ParsingBatch) -> None:
        read = batch.chart_input
        seen, arcs = (
            (batch.encoding, read.pieces.lattices, batch.read_paths),
            vars(batch).get("arc_states"),
        )
        guide = partial(self.heads.votes, *seen, arcs=arcs)
        _keep(batch, self.chart.search(read, self.request, guide))


def _keep(batch: ParsingBatch, parses: list[Found]) -> None:
    batch.parses, batch.paths = parses, batch.lattices.along([each.path for each in parses])


@dataclass(frozen=True)
class ReadChosenPaths:
    """An encoder of one path has states for its tokens alone. A sentence whose search chose others
    goes through `stages` with only its chosen path, and takes the states and trees they give."""

    needs: ClassVar[str] = "chart_input read_paths encoding parses paths"
    gives: ClassVar[str] = "encoding parses"
    stages: Pipeline

    def __call__(self, batch: ParsingBatch) -> None:
        read = batch.chart_input.pieces.joined(batch.read_paths)
        forms, chosen = batch.lattices.forms, batch.paths
        left = [
            i
            for i, (path, first) in enumerate(zip(read, batch.lattices.offsets, strict=False))
            if [forms[first + arc] for arc in path] != chosen.forms[chosen.rows(i)]
        ]
        if not left:
            return
        own = ParsingBatch([batch.headers[i] for i in left], batch.words.select(left))
        own.lattices = batch.paths.select(left)
        self.stages.fill(own)
        batch.encoding = batch.encoding.replaced(left, own.encoding)
        for i, again in zip(left, getattr(own, "parses", ()), strict=False):
            batch.parses[i] = _on_path(again, batch.parses[i], batch.lattices, i)


def _on_path(trees: Found, search: Found, lattices: Lattices, sentence: int) -> Found:
    """The trees over a search's path alone, in terms of its whole lattice."""
    nodes = [0, *lattices.targets[lattices.rows(sentence)][search.path].tolist()]
    return Found(
        [each._replace(path=search.path) for each in trees.derivations],
        trees.fallbacks,
        search.arc_posteriors,
        {(label, nodes[a], nodes[b]): p for (label, a, b), p in trees.span_posteriors.items()},
    )


class NoteFallbacks:
    """In the sentences' comments, where they replace those of an earlier parse."""

    needs: ClassVar[str] = "parses"
    gives: ClassVar[str] = "headers"

    def __call__(self, batch: ParsingBatch) -> None:
        for header, parse in zip(batch.headers, batch.parses, strict=True):
            header.comments.pop("fallback", None)
            if parse.fallbacks:
                header.comments["fallback"] = " ".join(parse.fallbacks)


@dataclass(frozen=True)
class WeighPath:
    """The chances of the chosen tokens, whatever their tags, from the search's posteriors."""

    needs: ClassVar[str] = "lattices parses"
    gives: ClassVar[str] = "chances"
    # It tempers the odds, which the search has sharpened.
    power: float

    def __call__(self, batch: ParsingBatch) -> None:
        arcs, batch.chances = batch.lattices, []
        for parse, first in zip(batch.parses, arcs.offsets, strict=False):
            posteriors, totals = parse.arc_posteriors, dict[tuple[int, int, str], float]()
            doubtful = {
                i: (arcs.words[first + i], arcs.starts[first + i], arcs.forms[first + i])
                for i, posterior in enumerate(posteriors)
                if posterior < _SURE
            }
            for i, token in doubtful.items():
                totals[token] = totals.get(token, 0) + posteriors[i]
            chances = (totals[doubtful[i]] if i in doubtful else 1 for i in parse.path)
            batch.chances += [self._tempered(p) if p < _SURE else 1.0 for p in chances]

    def _tempered(self, chance: float) -> float:
        own, rest = math.pow(chance, self.power), math.pow(1 - chance, self.power)
        return own / (own + rest)
