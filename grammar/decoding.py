"""The chart parser: the best path through a lattice and the best tree over it, in one search."""

from __future__ import annotations

import threading
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property, lru_cache
from itertools import pairwise, repeat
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
_TERMINAL_BYTES = 4 * (1 + chart.MAX_FEATURES)
# From the numbers of some pieces and whether the beam is widened, to the `cells`, `cell_offsets`
# and `votes` of `chart.Search.run`.
Guide = Callable[[Sequence[int], bool], tuple[Ints, Ints, NDArray[np.float32]]]


class ChartInput(NamedTuple):
    """Pieces, and their arcs as `chart.Search` reads them."""

    pieces: Pieces
    offsets: Ints
    nodes: Ints
    terminals: Ints
    masks: NDArray[np.uint8]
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
    """Safe to share among threads, each of which gets a workspace of its own.

    `allowed_tags` gives the leaf labels that an arc with some hint may have. If none of them is
    the grammar's, the lexicon chooses. A given tag, or one that the token's shape fixes, wins.
    """

    def __init__(
        self,
        grammar: Grammar,
        settings: SearchSettings | None = None,
        allowed_tags: Callable[[str], Collection[str] | None] = lambda _: None,
    ) -> None:
        self.grammar, self.settings = grammar, settings or SearchSettings()
        self._allowed_tags = allowed_tags
        self._tag_bits = {tag: 1 << number for number, tag in enumerate(grammar.backbone.tags)}
        self._common_rules = grammar.coarse(self.settings.rare_rule_share)
        self.most_nodes = bisect(
            range(1, self.settings.most_nodes + 1),
            self.settings.most_chart_bytes,
            key=self._common_rules.chart_bytes,
        )
        self._mask_bytes = (len(self._tag_bits) + 7) // 8
        self._token = lru_cache(_CACHED_FORMS)(self._read_token)
        self._local = threading.local()

    @cached_property
    def _all_rules(self) -> chart.CoarseGrammar:
        return self.grammar.coarse(0)

    def workspace(self) -> chart.Search:
        """This thread's, with the scores and forest sizes of its last search."""
        if not hasattr(self._local, "search"):
            self._local.search = self.grammar.workspace()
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
        given = arcs.tags if request.given_tags else repeat(None)
        tokens = np.frombuffer(b"".join(map(self._token, arcs.forms, hints, given)), np.uint8)
        tokens = tokens.reshape(-1, _TERMINAL_BYTES + self._mask_bytes)
        terminals = tokens[:, :_TERMINAL_BYTES].copy().view(np.int32)
        scores = arc_scores(arcs, terminals[:, 0], self.grammar.lexicon.vocabulary, self.settings)
        return ChartInput(
            pieces,
            np.array(arcs.offsets, np.int32),
            np.stack([arcs.sources, arcs.targets], 1),
            terminals,
            tokens[:, _TERMINAL_BYTES:].copy(),
            scores.clip(-chart.MAX_WEIGHT, chart.MAX_WEIGHT),
        )

    def search(self, read: ChartInput, request: Request, guide: Guide | None = None) -> list[Found]:
        """The pieces in which some pass finds no tree are searched again, with a wider beam."""
        pieces, settings = read.pieces, self.settings
        found = [Found([], [], []) for _ in range(len(pieces.lattices))]
        waiting, likeliest = list(range(len(found))), {}
        for is_widened in (False, True):
            if not waiting:
                break
            outcomes = self.workspace().run(
                self._all_rules if is_widened else self._common_rules,
                vars(settings.beam(guide is not None, is_widened)) | vars(request),
                np.array(waiting, np.int32),
                *read[1:],
                *(guide(waiting, is_widened) if guide else ()),
            )
            searched, waiting = waiting, []
            for i, (trees, is_complete, arcs, spans, tags) in zip(searched, outcomes, strict=True):
                likeliest[i] = tags
                if not (trees and is_complete):
                    waiting.append(i)
                if trees:
                    marks = [Fallback.WIDENED] * is_widened if is_complete else [Fallback.COARSE]
                    labelled = self._span_posteriors(spans, pieces.first_nodes[i])
                    found[i] = Found([Derivation(*tree) for tree in trees], marks, arcs, labelled)
        found = [
            self._or_flat(each, pieces.lattices, i, likeliest[i]) for i, each in enumerate(found)
        ]
        return [
            found[start] if end == start + 1 else _join(found[start:end])
            for start, end in pairwise(pieces.offsets)
        ]

    def _read_token(self, form: str, hint: str, given: str | None) -> bytes:
        """The token as a terminal, and then the mask of the tags that it may have."""
        bits = self._tag_bits
        if given is None:
            fixed = fixed_tags(form) if self.grammar.lexicon.vocabulary.has_hints else None
            tags = [fixed.bies] if fixed and fixed.bies in bits else self._allowed_tags(hint)
            mask = sum({bits.get(tag, 0) for tag in tags}) if tags else 0
        elif not (mask := bits.get(self.grammar.preparation.tag(given), 0)):
            raise InputError(
                f"the tag {given!r} of {form!r} is not one of the model's; "
                "`shabaka info` lists them"
            )
        return self.grammar.terminal(form, hint) + mask.to_bytes(self._mask_bytes, "little")

    def _span_posteriors(
        self, rules: list[tuple[int, int, int, float]], first: int
    ) -> dict[tuple[str, int, int], float]:
        spans: dict[tuple[str, int, int], float] = defaultdict(float)
        for rule, start, end, posterior in rules:
            for label in self.grammar.backbone.brackets[rule]:
                spans[label, first + start, first + end] += posterior
        return {span: min(posterior, 1.0) for span, posterior in spans.items()}

    def _or_flat(self, found: Found, pieces: Lattices, number: int, tags: list[int]) -> Found:
        """The lexicon's likeliest `tags` stand in for a missing tree, and overrule a lone token's:
        a treebank has too few sentences of one token to show every tag in one."""
        rows, labels = pieces.rows(number), self.grammar.backbone.labels
        is_alone = pieces.targets[rows.stop - 1] == 1 == len(set(pieces.forms[rows]))
        is_alone &= self.grammar.lexicon.vocabulary.has_hints
        if found.derivations and not is_alone:
            return found
        piece = pieces.select([number])
        [path] = piece.best_paths(piece.weights)
        outline = [*((labels[tags[arc]], 0) for arc in path), (TOP, len(path))]
        if found.derivations and found.derivations[0].outline[0] == outline[0]:
            return found
        posteriors = [float(arc in path) for arc in range(len(tags))]
        return Found(
            [Derivation(outline, path, None)], [] if is_alone else [Fallback.FLAT], posteriors
        )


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
