"""The token lattice."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from shabaka.treebank.sentence import Role

if TYPE_CHECKING:
    import networkx


class Arc(NamedTuple):
    """One hypothesized token, from node `source` to node `target`.

    `weight` is a natural logarithm; those of a path add up. `word` indexes the words of
    the sentence. `start` and `end` are character offsets from the start of that word.
    """

    source: int
    target: int
    form: str
    weight: float = 0.0
    word: int = 0
    start: int = 0
    end: int = 0
    role: Role = Role.BASE
    tag: str | None = None


@dataclass(slots=True)
class Lattice:
    """Arcs over nodes numbered from 0, sorted by source, with source < target.

    Every arc lies on a path from node 0 to the last node.
    """

    arcs: list[Arc]

    @property
    def last_node(self) -> int:
        return max((arc.target for arc in self.arcs), default=0)

    @classmethod
    def from_tokens(cls, forms: Sequence[str]) -> Lattice:
        """The lattice with one path, each token a word."""
        return cls([Arc(i, i + 1, form, 0.0, i, 0, len(form)) for i, form in enumerate(forms)])

    def best_path(self) -> list[Arc]:
        """The path of greatest weight; of equal ones, that whose arcs come first."""
        best: dict[int, tuple[float, Arc | None]] = {self.last_node: (0.0, None)}
        for arc in reversed(self.arcs):
            weight = arc.weight + best[arc.target][0]
            if arc.source not in best or weight >= best[arc.source][0]:
                best[arc.source] = weight, arc
        path, node = [], 0
        while (step := best[node][1]) is not None:
            path.append(step)
            node = step.target
        return path

    def to_networkx(self) -> networkx.MultiDiGraph[int]:
        """A graph with an edge for each arc, which has the arc's other fields as attributes."""
        import networkx

        graph: networkx.MultiDiGraph[int] = networkx.MultiDiGraph()
        graph.add_nodes_from(range(self.last_node + 1))
        for arc in self.arcs:
            fields = arc._asdict()
            graph.add_edge(fields.pop("source"), fields.pop("target"), **fields)
        return graph
