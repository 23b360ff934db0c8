"""The unsplit symbols and rules that all grammars of a model share."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from shabaka.storage.section import Section, require

NO_CHILD = -1


@dataclass(frozen=True)
class Backbone:
    """Symbol 0 is the root and the tags come last. Rules are sorted by parent.

    A chain of unary brackets is one rule, with the labels between its ends in `chains`.
    """

    names: list[str]  # unique among phrases, and among tags
    labels: list[str]  # as a tree shows them; empty for the symbols of binarization
    first_tag: int
    rules: NDArray[np.int32]  # parent, left, and right or NO_CHILD
    chains: dict[int, list[str]]

    @property
    def tags(self) -> list[str]:
        return self.labels[self.first_tag :]

    @cached_property
    def brackets(self) -> list[list[str]]:
        """The labels that each rule puts over its span, innermost first."""
        return [
            [*self.chains.get(rule, [])[::-1], self.labels[parent]] if self.labels[parent] else []
            for rule, parent in enumerate(self.rules[:, 0].tolist())
        ]

    def to_section(self) -> Section:
        meta = {
            "names": self.names,
            "labels": self.labels,
            "first_tag": self.first_tag,
            "chains": list(self.chains.items()),
        }
        return Section(meta, {"rules": self.rules})

    @classmethod
    def from_section(cls, section: Section) -> Self:
        meta = section.meta
        require(len(meta["names"]) == len(meta["labels"]) > meta["first_tag"], "wrong symbols")
        chains = dict(meta["chains"])
        texts = [*meta["names"], *meta["labels"], *(x for chain in chains.values() for x in chain)]
        require(all(isinstance(text, str) for text in texts), "wrong symbols")
        rules = section.array("rules", np.int32, (None, 3))
        require((np.diff(rules[:, 0]) >= 0).all(), "rules out of order")
        return cls(meta["names"], meta["labels"], meta["first_tag"], rules, chains)
