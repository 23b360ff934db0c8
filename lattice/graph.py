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


def order_nodes(edges: Sequence[tuple[int, int]], places: Sequence[Place]) -> dict[int, int]:
    """Number the nodes from 0 so that every edge rises, refusing cycles and dead ends."""
    sources, targets = {source for source, _ in edges}, {target for _, target in edges}
    # Most files need no graph library, whose import takes longer than reading them.
    is_rising = all(source < target for source, target in edges)
    nodes = sorted(sources | targets) if is_rising else _sort_nodes(edges, places)
    numbers = {node: number for number, node in enumerate(nodes)}
    starts = [node for node in nodes if node not in targets]
    ends = [node for node in nodes if node not in sources]
    if len(ends) > 1:
        # The lattice most likely ends where its longest path does.
        depths = dict.fromkeys(nodes, 0)
        for source, target in sorted(edges, key=lambda edge: numbers[edge[0]]):
            depths[target] = max(depths[target], depths[source] + 1)
        ends.sort(key=lambda node: depths[node])
        place = next(p for (_, target), p in zip(edges, places, strict=True) if target == ends[0])
        raise InputError(
            f"node {ends[0]} is a dead end: no arc leaves it, and the lattice ends at node "
            f"{ends[-1]}; add the missing arc, or remove this one",
            place,
        )
    if len(starts) > 1:
        place = next(p for (source, _), p in zip(edges, places, strict=True) if source == starts[1])
        raise InputError(
            f"no arc leads to node {starts[1]}, and the lattice starts at node {starts[0]}; "
            "add the missing arc, or remove this one",
            place,
        )
    return numbers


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
