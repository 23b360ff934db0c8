"""Lattices as the chart takes them: scored, and in pieces if they are too long for one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from shabaka.grammar.lexicon import Vocabulary
from shabaka.grammar.settings import SearchSettings
from shabaka.lattice.lattice import Arc, Lattice, Lattices
from shabaka.treebank.batch import Ints, offsets_of
from shabaka.treebank.errors import InputError
from shabaka.treebank.forms import clean

# UD's tag for what annotators left unanalyzed.
_UNANALYZED = "X"
# Past the limit a sentence is a run-on, and short pieces are much quicker than long ones.
_PIECE_NODES = 120
_STOPS, _COMMAS = frozenset(".!?؟;؛"), frozenset(",،:")
_CONJUNCTIONS = frozenset(["و", "ف", "ثم"])
# Words that begin a clause, alone or after a conjunction.
_OPENERS = frozenset(["قد", "لقد", "لم", "لن", "لكن", "كما", "حيث", "بينما", "فيما", "أما", "إذ"])
# How the segmenter's hints begin, in UD's, the PATB's and CATiB's tags.
_VERBS, _PREPOSITIONS = ("VERB", "AUX", "VB", "VRB"), ("ADP", "IN")


@dataclass(slots=True)
class Pieces:
    """Nearly every sentence is one piece. One that has no words has none."""

    offsets: list[int]  # of each sentence's pieces
    lattices: Lattices  # the pieces, whose arcs are the sentences' own rows
    first_nodes: list[int]  # of each piece, in its sentence

    @classmethod
    def cut(cls, lattices: Lattices, most_nodes: int) -> "Pieces":
        by_sentence: list[list[int]] = [[size] if size else [] for size in lattices.sizes.tolist()]
        for i in np.flatnonzero(lattices.sizes > most_nodes).tolist():
            by_sentence[i] = list(map(len, cut_lattice(lattices.lattice(i), most_nodes)))
        sizes = [size for own in by_sentence for size in own]
        offsets = offsets_of(sizes)
        first_nodes = lattices.sources[offsets[:-1]]
        shifts = np.repeat(first_nodes, sizes)
        sources, targets = lattices.sources - shifts, lattices.targets - shifts
        pieces = replace(lattices, offsets=offsets, sources=sources, targets=targets)
        return cls(offsets_of(map(len, by_sentence)), pieces, first_nodes.tolist())

    def joined(self, paths: Sequence[Sequence[int]]) -> list[list[int]]:
        """From a path through each piece to a path through each sentence."""
        firsts = self.lattices.offsets
        return [
            [
                firsts[piece] - firsts[start] + arc
                for piece in range(start, end)
                for arc in paths[piece]
            ]
            for start, end in zip(self.offsets, self.offsets[1:], strict=False)
        ]


def arc_scores(
    lattices: Lattices, words: Ints, vocabulary: Vocabulary, settings: SearchSettings
) -> NDArray[np.float64]:
    """What arcs count for beside how well they fit the tree, as natural logarithms. `words` has
    each one's number in the vocabulary, or -1.

    The lexicon divides P(word) out, so the grammar alone would take any invented token whose
    guessed tag suits the tree, and an unanalyzed one suits most trees. Part of P(word) is put
    back here, where a segmenter's hints are there to tell such tokens.
    """
    scores = settings.arc_scale * lattices.weights
    if vocabulary.has_hints:
        counts = np.where(words < 0, 0, vocabulary.word_counts[words]) + settings.unseen_count
        priors = settings.frequency_weight * np.log(counts / vocabulary.tag_counts.sum())
        priors[[own.hint == _UNANALYZED for own in lattices.predictions]] -= (
            settings.unanalyzed_penalty
        )
        scores += priors * np.repeat(lattices.branching(), lattices.sizes)
    return scores


def cut_lattice(lattice: Lattice, most_nodes: int) -> list[list[Arc]]:
    """The arcs, in pieces that every path enters and leaves at the same nodes."""
    arcs = lattice.arcs
    if lattice.last_node - arcs[0].source <= most_nodes:
        return [arcs]
    pieces, first, reach = [], 0, 0
    cuts: list[tuple[int, int]] = []
    size = min(_PIECE_NODES, most_nodes)
    for number, arc in enumerate(arcs):
        if arc.source == reach and number > first:
            is_early = arc.source < arcs[first].source + size // 3
            cuts.append((0 if is_early else _strength(arcs, number), number))
        reach = max(reach, arc.target)
        if reach - arcs[first].source > size and cuts:
            cut = max(cuts)[1]
            pieces.append(arcs[first:cut])
            first, cuts = cut, [(0, later) for _, later in cuts if later > cut]
        if reach - arcs[first].source > most_nodes and not cuts:
            raise InputError(
                f"the lattice's paths run apart for more than {most_nodes} nodes; prune it"
            )
    return [*pieces, arcs[first:]]


def _strength(arcs: list[Arc], number: int) -> int:
    """How likely a clause ends before this arc, the likeliest from its node.

    The order is by how few dependencies such cuts break in PADT train.
    """
    before, after = arcs[number - 1], arcs[number]
    if before.word == after.word:
        return 0
    mark, form = clean(before.form), clean(after.form)
    if mark in _STOPS:
        return 6
    if form in _CONJUNCTIONS:
        later = (arcs[i] for i in range(number + 1, len(arcs)))
        following = next((arc for arc in later if arc.source == after.target), after)
        if following.hint.startswith(_VERBS) or clean(following.form) in _OPENERS:
            return 5
    if form in _OPENERS:
        return 4
    if mark in _COMMAS:
        return 3
    return 1 + (after.hint.startswith(_PREPOSITIONS) and not before.hint.startswith(_VERBS))
