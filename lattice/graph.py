"""Checking a graph of arcs from a file, and making its paths distinct."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from heapq import heappop, heappush

from shabaka.lattice.lattice import Arc, Lattice
from shabaka.treebank.errors import InputError, Place
from shabaka.treebank.settings import SETTINGS

# Nodes of the given lattice, each with the weight by which its best path trails the best.
_State = tuple[tuple[int, float], ...]


def order_nodes(
    arcs: Sequence[Arc], words: Sequence[int], places: Sequence[Place]
) -> dict[int, int]:
    """Number from 0, so that every arc rises, the nodes on paths of arcs that have forms.

    `words` has the number of each arc's word, if the file gives one. Those and then the nodes'
    own numbers tell the lattice's start and end from those of a stray arc.
    """
    edges = [(arc.source, arc.target) for arc in arcs]
    sources, targets = {source for source, _ in edges}, {target for _, target in edges}
    # Most files need no graph library, whose import takes longer than reading them.
    is_rising = all(source < target for source, target in edges)
    nodes = sorted(sources | targets) if is_rising else _sort_nodes(edges, places)
    rows = list(zip(words, arcs, strict=True))
    starts = sorted({(word, arc.source) for word, arc in rows if arc.source not in targets})
    ends = sorted({(word, arc.target) for word, arc in rows if arc.target not in sources})[::-1]
    for verb, ((word, node), *others) in ("start", starts), ("end", ends):
        if not is_rising and others and others[0][0] == word:
            raise InputError(
                f"the lattice may {verb} at node {node} or at node {others[0][1]}; "
                "number the nodes in order, or remove the stray arc",
                places[0],
            )
    start, end = starts[0][1], ends[0][1]
    ranks = {node: rank for rank, node in enumerate(nodes)}
    spelled = sorted((arc for arc in arcs if arc.form), key=lambda arc: ranks[arc.source])
    reached, reaching = {start}, {end}
    for arc in spelled:
        if arc.source in reached:
            reached.add(arc.target)
    if end not in reached:
        last = max(reached, key=ranks.__getitem__)
        raise InputError(
            f"no path leads from node {start} to node {end}, since no arc with a form leaves "
            f"node {last}; add the missing arc",
            next(place for edge, place in zip(edges, places, strict=True) if last in edge),
        )
    for arc in reversed(spelled):
        if arc.target in reaching:
            reaching.add(arc.source)
    return {
        node: number
        for number, node in enumerate(sorted(reached & reaching, key=ranks.__getitem__))
    }


def _sort_nodes(edges: Sequence[tuple[int, int]], places: Sequence[Place]) -> list[int]:
    import networkx

    graph: networkx.DiGraph[int] = networkx.DiGraph(edges)
    try:
        return list(networkx.topological_sort(graph))
    except networkx.NetworkXUnfeasible:
        parts = networkx.strongly_connected_components(graph)
        part = {node: number for number, nodes in enumerate(parts) for node in nodes}
    # Of the arcs on cycles, one that does not rise is the likeliest slip.
    index = next(i for i, (a, b) in enumerate(edges) if a >= b and part[a] == part[b])
    source, target = edges[index]
    raise InputError(
        f"the arc from node {source} to node {target} closes a cycle; correct its nodes, "
        "and put a blank line between sentences",
        places[index],
    )


def distinct_paths(lattice: Lattice, tag: Callable[[str], str] | None = None) -> Lattice:
    """The lattice with each sequence of forms on one path, which has the best of its weights.

    The chart sums over paths, so one that is repeated for each of its tags would count that
    many times. With `tag`, paths differ also by what it makes of their arcs' tags. This is
    determinization in the tropical semiring (Mohri 1997).
    """
    leaving: dict[int, list[Arc]] = defaultdict(list)
    word_ends: dict[int, int] = {}
    for arc in lattice.arcs:
        leaving[arc.source].append(arc)
        word_ends[arc.word] = max(arc.target, word_ends.get(arc.word, 0))
    # An arc leads to a state with a higher first node, so states come off the heap in order.
    waiting: list[_State] = [((0, 0.0),)]
    seen, numbers = set(waiting), dict[_State, int]()
    found: list[tuple[Arc, _State]] = []
    budget = 2 * SETTINGS.most_lattice_arcs
    while waiting:
        state = heappop(waiting)
        numbers[state] = len(numbers)
        groups: dict[object, list[tuple[float, Arc]]] = defaultdict(list)
        for node, behind in state:
            budget -= len(leaving[node])
            for arc in leaving[node]:
                label = tag(arc.tag) if tag and arc.tag else None
                ends_word = arc.target == word_ends[arc.word]
                groups[arc.form, label, ends_word].append((behind + arc.weight, arc))
        if budget < 0:
            raise InputError("the lattice has too many paths that spell the same tokens; prune it")
        for group in groups.values():
            weight, best = max(group, key=_weight)
            reached = {arc.target: round(w - weight, 6) for w, arc in sorted(group, key=_weight)}
            target = tuple(sorted(reached.items()))
            if target not in seen:
                seen.add(target)
                heappush(waiting, target)
            found.append((best._replace(source=numbers[state], weight=weight), target))
    return Lattice([arc._replace(target=numbers[target]) for arc, target in found])


def _weight(pair: tuple[float, Arc]) -> float:
    return pair[0]
