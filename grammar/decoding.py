"""The chart parser: the best path through a lattice and the best tree over it, in one search."""

from __future__ import annotations

import sys
import threading
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shabaka.grammar.pieces import Pieces, arc_scores
from shabaka.grammar.product import Grammar
from shabaka.grammar.settings import SearchSettings
from shabaka.lattice.lattice import Arc, Lattice, Lattices
from shabaka.parser_ext import chart
from shabaka.treebank.batch import Ints, offsets_of
from shabaka.treebank.errors import InputError
from shabaka.treebank.forms import fixed_tags
from shabaka.treebank.tree import TOP, Outline, Tree

_CACHED_FORMS = 30_000
# For each piece, the `cells` and `votes` of `chart.Search.run`.
Votes = Sequence[tuple[Ints, NDArray[np.float32]]]
# From the numbers of some pieces, and whether the beam is widened.
Guide = Callable[[Sequence[int], bool], Votes]


class ChartInput(NamedTuple):
    """Pieces, and their arcs as `chart.Search` reads them."""

    pieces: Pieces
    table: Ints
    terminals: Ints
    scores: NDArray[np.float64]


class Fallback(StrEnum):
    """How a tree was found when the ordinary search could not give it."""

    WIDENED = "widened"  # with a wider beam
    COARSE = "coarse"  # by a coarser grammar, or part of the product
    FLAT = "flat"  # no derivation: the lattice's best path under the top bracket
    CUT = "cut"  # too long: in pieces, which are sisters under the top bracket


@dataclass(frozen=True)
class Request:
    """What to find besides the best tree, and how.

    `viterbi` finds the best derivation, substates included, under a product's last grammar.
    """

    trees: int = 1
    viterbi: bool = False
    posteriors: bool = False
    given_tags: bool = False

    def __post_init__(self) -> None:
        if self.trees < 1:
            raise InputError("the number of trees must be at least 1")
        if self.viterbi and self.trees > 1:
            raise InputError("Viterbi decoding gives one tree; use max-rule for the k best")


@dataclass(frozen=True)
class Candidate:
    """`score` is what the decoder maximizes, a logarithm; None for a flat fallback."""

    tree: Tree
    path: list[Arc]
    score: float | None


@dataclass
class Parse:
    """The candidates come best first, and there is always one."""

    candidates: list[Candidate]
    fallbacks: list[Fallback] = field(default_factory=list)
    # In the order of the lattice's arcs.
    arc_posteriors: list[float] = field(default_factory=list)
    # If requested, by (label, source node, target node).
    span_posteriors: dict[tuple[str, int, int], float] = field(default_factory=dict)
    request: Request = field(default_factory=Request)


class Derivation(NamedTuple):
    """A `Candidate` without objects. Its path is places among the lattice's arcs."""

    outline: Outline
    path: Sequence[int]
    score: float | None


@dataclass(slots=True)
class Found:
    """A `Parse` without objects. A sentence that has no words has no derivation."""

    derivations: list[Derivation]
    fallbacks: list[Fallback]
    arc_posteriors: list[float]
    span_posteriors: dict[tuple[str, int, int], float] = field(default_factory=dict)

    @property
    def path(self) -> Sequence[int]:
        return self.derivations[0].path if self.derivations else ()

    def parse(self, lattice: Lattice, request: Request, treebank_spelling: bool = False) -> Parse:
        candidates = []
        for outline, places, score in self.derivations:
            path = [lattice.arcs[i] for i in places]
            forms = [(treebank_spelling and arc.spelling) or arc.form for arc in path]
            candidates.append(Candidate(Tree.from_outline(outline, forms), path, score))
        return Parse(candidates, self.fallbacks, self.arc_posteriors, self.span_posteriors, request)


class ChartParser:
    """Safe to share among threads, each of which gets a workspace of its own."""

    def __init__(self, grammar: Grammar, settings: SearchSettings | None = None) -> None:
        self.grammar, self.settings = grammar, settings or SearchSettings()
        self._tag_numbers = {tag: number for number, tag in enumerate(grammar.backbone.tags)}
        self._common_rules = grammar.coarse(self.settings.rare_rule_share)
        self.most_nodes = bisect(
            range(1, self.settings.most_nodes + 1),
            self.settings.most_chart_bytes,
            key=self._common_rules.chart_bytes,
        )
        self._terminal = lru_cache(_CACHED_FORMS)(self._read_token)
        self._local = threading.local()

    @cached_property
    def _all_rules(self) -> chart.CoarseGrammar:
        return self.grammar.coarse(0)

    def workspace(self) -> chart.Search:
        """This thread's, with the scores and forest sizes of its last search."""
        if not hasattr(self._local, "search"):
            self._local.search = chart.Search(*self.grammar.passes)
        search: chart.Search = self._local.search
        return search

    def parse(self, lattice: Lattice, request: Request | None = None) -> Parse:
        """A batch of one lattice, as objects."""
        if not lattice.arcs:
            raise InputError("the lattice has no arcs")
        request = request or Request()
        [found] = self.search(self.read(Lattices.of([lattice]), request), request)
        return found.parse(lattice, request)

    def read(self, lattices: Lattices, request: Request) -> ChartInput:
        pieces = Pieces.cut(lattices, self.most_nodes)
        arcs, hints = pieces.lattices, [own.hint for own in lattices.predictions]
        tokens = np.frombuffer(b"".join(map(self._terminal, arcs.forms, hints)), np.int32)
        tokens = tokens.reshape(-1, 2 + chart.MAX_FEATURES)
        table = np.stack([arcs.sources, arcs.targets, tokens[:, 0]], 1)
        if request.given_tags:
            given = np.array(list(map(self._given_tag, arcs.tags, arcs.forms)))
            table[:, 2] = np.where(given < 0, tokens[:, 0], given)
        scores = arc_scores(arcs, tokens[:, 1], self.grammar.lexicon.vocabulary, self.settings)
        scores = scores.clip(-chart.MAX_WEIGHT, chart.MAX_WEIGHT)
        return ChartInput(pieces, table, tokens[:, 1:].copy(), scores)

    def search(self, read: ChartInput, request: Request, guide: Guide | None = None) -> list[Found]:
        pieces = read.pieces
        numbers = range(len(pieces.lattices))
        votes = guide(numbers, False) if guide else [None] * len(numbers)
        found = [self._search_piece(read, i, request, votes[i], guide) for i in numbers]
        return [
            found[start] if end == start + 1 else _join(found[start:end])
            for start, end in pairwise(pieces.offsets)
        ]

    def _read_token(self, form: str, hint: str) -> bytes:
        """The tag that its shape fixes in Arabic, or -1, and then the token as a terminal."""
        fixed = fixed_tags(form) if self.grammar.lexicon.vocabulary.has_hints else None
        tag = self._tag_numbers.get(fixed.bies, -1) if fixed else -1
        return tag.to_bytes(4, sys.byteorder, signed=True) + self.grammar.terminal(form, hint)

    def _search_piece(
        self,
        read: ChartInput,
        number: int,
        request: Request,
        votes: tuple[Ints, NDArray[np.float32]] | None,
        guide: Guide | None,
    ) -> Found:
        settings, search, arcs = self.settings, self.workspace(), read.pieces.lattices.rows(number)
        passes = self.grammar.passes
        thresholds = [settings.chart_threshold] + [settings.pass_threshold] * len(passes.pruning)
        if guide:
            thresholds[0] *= settings.guided_narrowing
        best = None
        for beam in (1, settings.widening):
            if guide and beam != 1:
                [votes] = guide([number], True)
            found = search.run(
                self._common_rules if beam == 1 else self._all_rules,
                read.table[arcs],
                read.terminals[arcs],
                read.scores[arcs],
                [threshold * beam for threshold in thresholds],
                settings.tag_threshold * beam,
                settings.pruning_weight,
                settings.path_weight,
                request.trees,
                request.viterbi,
                *(votes or (None, None)),
            )
            if not found:
                continue
            outline = self.grammar.backbone.outline
            derivations = [Derivation(outline(nodes), path, score) for score, nodes, path in found]
            best = Found(derivations, [Fallback.COARSE], search.arc_posteriors())
            if request.posteriors:
                best.span_posteriors = self._span_posteriors(
                    search, read.pieces.first_nodes[number]
                )
            if len(search.log_scores) == len(thresholds) + len(passes.final):
                best.fallbacks = [] if beam == 1 else [Fallback.WIDENED]
                break
        if arcs.stop == arcs.start + 1 and self.grammar.lexicon.vocabulary.has_hints:
            # A treebank has too few sentences of one token to show every tag in one.
            alone = self._flat(read.pieces.lattices.select([number]), search, [])
            tags = [each.derivations[0].outline[0] for each in (best or alone, alone)]
            return best if best and tags[0] == tags[1] else alone
        return best or self._flat(read.pieces.lattices.select([number]), search, [Fallback.FLAT])

    def _given_tag(self, given: str | None, form: str) -> int:
        if given is None:
            return -1
        tag = self.grammar.preparation.tag(given)
        if tag not in self._tag_numbers:
            raise InputError(
                f"the tag {given!r} of {form!r} is not one of the model's; "
                "`shabaka info` lists them"
            )
        return self._tag_numbers[tag]

    def _span_posteriors(
        self, search: chart.Search, first: int
    ) -> dict[tuple[str, int, int], float]:
        spans: dict[tuple[str, int, int], float] = defaultdict(float)
        for rule, start, end, posterior in search.rule_posteriors():
            for label in self.grammar.backbone.brackets[rule]:
                spans[label, first + start, first + end] += posterior
        return {span: min(posterior, 1.0) for span, posterior in spans.items()}

    def _flat(self, piece: Lattices, search: chart.Search, marks: list[Fallback]) -> Found:
        labels, tags = self.grammar.backbone.labels, search.likeliest_tags()
        [path] = piece.best_paths(piece.weights)
        outline = [*((labels[tags[arc]], 0) for arc in path), (TOP, len(path))]
        posteriors = [float(arc in path) for arc in range(len(piece.forms))]
        return Found([Derivation(outline, path, None)], marks, posteriors)


def _join(pieces: Sequence[Found]) -> Found:
    """Their trees are sisters under one top bracket."""
    if not pieces:
        return Found([], [], [])
    best = [piece.derivations[0] for piece in pieces]
    scores = [each.score for each in best if each.score is not None]
    top = TOP, sum(each.outline[-1][1] for each in best)
    firsts = offsets_of(len(piece.arc_posteriors) for piece in pieces)
    whole = Derivation(
        [*(node for each in best for node in each.outline[:-1]), top],
        [first + arc for first, each in zip(firsts, best, strict=False) for arc in each.path],
        sum(scores) if len(scores) == len(best) else None,
    )
    return Found(
        [whole],
        sorted({Fallback.CUT, *(fallback for piece in pieces for fallback in piece.fallbacks)}),
        [posterior for piece in pieces for posterior in piece.arc_posteriors],
        {s: p for piece in pieces for s, p in piece.span_posteriors.items() if s[0] != TOP},
    )
