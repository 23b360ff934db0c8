"""Cutting a lattice that is too long for one chart."""

from shabaka.lattice.lattice import Arc, Lattice
from shabaka.treebank.errors import InputError

# Past the limit a sentence is a run-on, and short pieces are much quicker than long ones.
_PIECE_NODES = 120
_CLAUSE_ENDS = (frozenset(".!?؟;؛:"), frozenset(",،"))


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
            cuts.append((_strength(arcs[number - 1], arc, arcs[first].source + size // 3), number))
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


def _strength(before: Arc, after: Arc, earliest: int) -> int:
    """How likely a clause ends between two arcs."""
    if after.source < earliest or before.word == after.word:
        return 0
    return next((3 - rank for rank, ends in enumerate(_CLAUSE_ENDS) if before.form in ends), 1)
