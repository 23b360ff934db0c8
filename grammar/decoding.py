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
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shabaka.grammar.arc_scores import arc_scores
from shabaka.grammar.pieces import cut_lattice
from shabaka.grammar.product import Grammar
from shabaka.grammar.settings import SearchSettings
from shabaka.lattice.lattice import Arc, Lattice, branches
from shabaka.parser_ext import chart as kernels
from shabaka.treebank.errors import InputError
from shabaka.treebank.forms import fixed_tags
from shabaka.treebank.tree import TOP, Tree

_CACHED_FORMS = 30_000


class Piece(NamedTuple):
    """The part of a lattice that one chart takes, and its arcs as `kernels.Search` reads them."""

    arcs: list[Arc]
    table: NDArray[np.int32]
    terminals: NDArray[np.int32]
    scores: NDArray[np.float64]

    def best_path(self) -> list[Arc]:
        """By the arcs' scores alone."""
        arcs = self.arcs
        return Lattice(arcs).best_path(self.scores.tolist()) if branches(arcs) else arcs


# From a piece and whether the beam is widened, the `cells` and `votes` of its search.
Guide = Callable[[Piece, bool], tuple[NDArray[np.int32], NDArray[np.float32]]]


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
    def _all_rules(self) -> kernels.CoarseGrammar:
        return self.grammar.coarse(0)

    def workspace(self) -> kernels.Search:
        """This thread's, with the scores and forest sizes of its last search."""
        if not hasattr(self._local, "search"):
            self._local.search = kernels.Search(*self.grammar.passes)
        search: kernels.Search = self._local.search
        return search

    def parse(
        self, lattice: Lattice, request: Request | None = None, guide: Guide | None = None
    ) -> Parse:
        request = request or Request()
        return self.search(self.read(lattice, request), request, guide)

    def read(self, lattice: Lattice, request: Request) -> list[Piece]:
        """The first half of `parse`."""
        if not lattice.arcs:
            raise InputError("the lattice has no arcs")
        return [self._read_piece(arcs, request) for arcs in cut_lattice(lattice, self.most_nodes)]

    def search(self, pieces: Sequence[Piece], request: Request, guide: Guide | None) -> Parse:
        parses = [self._parse_piece(piece, request, guide) for piece in pieces]
        parse = parses[0] if len(parses) == 1 else _join(parses)
        parse.request = request
        return parse

    def _read_token(self, form: str, hint: str) -> bytes:
        """The tag that its shape fixes in Arabic, or -1, and then the token as a terminal."""
        fixed = fixed_tags(form) if self.grammar.lexicon.vocabulary.has_hints else None
        tag = self._tag_numbers.get(fixed.bies, -1) if fixed else -1
        return tag.to_bytes(4, sys.byteorder, signed=True) + self.grammar.terminal(form, hint)

    def _read_piece(self, arcs: list[Arc], request: Request) -> Piece:
        first = arcs[0].source
        tokens = np.frombuffer(b"".join([self._terminal(a.form, a.hint) for a in arcs]), np.int32)
        tokens = tokens.reshape(len(arcs), -1)
        table = np.empty((len(arcs), 3), np.int32)
        table[:, 0] = [arc.source - first for arc in arcs]
        table[:, 1] = [arc.target - first for arc in arcs]
        table[:, 2] = tokens[:, 0]
        if request.given_tags:
            given = np.array([self._given_tag(arc) for arc in arcs])
            table[:, 2] = np.where(given < 0, tokens[:, 0], given)
        scores = arc_scores(arcs, tokens[:, 1], self.grammar.lexicon.vocabulary, self.settings)
        scores = np.minimum(np.maximum(scores, -kernels.MAX_WEIGHT), kernels.MAX_WEIGHT)
        return Piece(arcs, table, tokens[:, 1:].copy(), scores)

    def _parse_piece(self, piece: Piece, request: Request, guide: Guide | None) -> Parse:
        settings, search, arcs = self.settings, self.workspace(), piece.arcs
        passes = self.grammar.passes
        thresholds = [settings.chart_threshold] + [settings.pass_threshold] * len(passes.pruning)
        if guide := None if request.viterbi else guide:
            thresholds[0] *= settings.guided_narrowing

        best = None
        for beam in (1, settings.widening):
            cells, votes = guide(piece, beam != 1) if guide else (None, None)
            found = search.run(
                self._common_rules if beam == 1 else self._all_rules,
                piece.table,
                piece.terminals,
                piece.scores,
                [threshold * beam for threshold in thresholds],
                settings.tag_threshold * beam,
                settings.pruning_weight,
                settings.path_weight,
                request.trees,
                request.viterbi,
                cells,
                votes,
            )
            if not found:
                continue
            best = Parse([self._candidate(arcs, *derivation) for derivation in found])
            best.arc_posteriors = search.arc_posteriors()
            if request.posteriors:
                best.span_posteriors = self._span_posteriors(search, arcs[0].source)
            if len(search.log_scores) == len(thresholds) + len(passes.final):
                best.fallbacks = [] if beam == 1 else [Fallback.WIDENED]
                break
            best.fallbacks = [Fallback.COARSE]
        if len(arcs) == 1 and self.grammar.lexicon.vocabulary.has_hints:
            # A treebank has too few sentences of one token to show every tag in one.
            alone = self._flat(arcs, search, [])
            tags = [each.candidates[0].tree.leaves()[0].label for each in (best or alone, alone)]
            return best if best and tags[0] == tags[1] else alone
        return best or self._flat(arcs, search, [Fallback.FLAT])

    def _given_tag(self, arc: Arc) -> int:
        if arc.tag is None:
            return -1
        tag = self.grammar.preparation.tag(arc.tag)
        if tag not in self._tag_numbers:
            raise InputError(
                f"the tag {arc.tag!r} of {arc.form!r} is not one of the model's; "
                "`shabaka info` lists them"
            )
        return self._tag_numbers[tag]

    def _candidate(
        self, arcs: Sequence[Arc], score: float, nodes: list[int], chosen: list[int]
    ) -> Candidate:
        path = [arcs[number] for number in chosen]
        return Candidate(self.grammar.backbone.tree(nodes, [arc.form for arc in path]), path, score)

    def _span_posteriors(
        self, search: kernels.Search, first: int
    ) -> dict[tuple[str, int, int], float]:
        spans: dict[tuple[str, int, int], float] = defaultdict(float)
        for rule, start, end, posterior in search.rule_posteriors():
            for label in self.grammar.backbone.brackets[rule]:
                spans[label, first + start, first + end] += posterior
        return {span: min(posterior, 1.0) for span, posterior in spans.items()}

    def _flat(self, arcs: Sequence[Arc], search: kernels.Search, marks: list[Fallback]) -> Parse:
        labels, tags = self.grammar.backbone.labels, search.likeliest_tags()
        chosen = [arcs.index(arc) for arc in Lattice(list(arcs)).best_path()]
        tree = Tree(TOP, [Tree(labels[tags[number]], [], arcs[number].form) for number in chosen])
        candidate = Candidate(tree, [arcs[number] for number in chosen], None)
        return Parse([candidate], marks, [float(number in chosen) for number in range(len(arcs))])


def _join(parses: list[Parse]) -> Parse:
    best = [parse.candidates[0] for parse in parses]
    scores = [candidate.score for candidate in best if candidate.score is not None]
    whole = Candidate(
        Tree(TOP, [child for candidate in best for child in candidate.tree.children]),
        [arc for candidate in best for arc in candidate.path],
        sum(scores) if len(scores) == len(best) else None,
    )
    return Parse(
        [whole],
        sorted({Fallback.CUT, *(fallback for parse in parses for fallback in parse.fallbacks)}),
        [posterior for parse in parses for posterior in parse.arc_posteriors],
        {s: p for parse in parses for s, p in parse.span_posteriors.items() if s[0] != TOP},
    )
