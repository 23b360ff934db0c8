"""A trained latent grammar, and the projections of it that prune the search."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from shabaka.grammar.backbone import Backbone
from shabaka.grammar.lexicon import Lexicon
from shabaka.grammar.substate_table import aligned
from shabaka.parser_ext import chart
from shabaka.storage.section import Section, numbered


@dataclass(frozen=True)
class Level:
    """Rules over the substates of one cycle, as `chart.RuleTable` describes them.

    Each of the final grammar's tag substates has a share in an ancestor at this level.
    """

    substates: NDArray[np.int32]
    row_starts: NDArray[np.int32]
    rows: NDArray[np.uint16]
    values: NDArray[np.float32]
    ancestors: NDArray[np.int32]
    shares: NDArray[np.float32]

    def latent_pass(self, backbone: Backbone, lexicon: chart.SubstateScorer) -> chart.LatentPass:
        table = chart.RuleTable(
            backbone.rules, self.substates, self.row_starts, self.rows, self.values
        )
        return chart.LatentPass(table, lexicon, self.ancestors, self.shares)

    def to_section(self) -> Section:
        return Section(arrays={field.name: getattr(self, field.name) for field in fields(self)})

    @classmethod
    def from_section(cls, section: Section) -> Self:
        return cls(
            section.array("substates", np.int32),
            section.array("row_starts", np.int32),
            section.array("rows", np.uint16, (None, 2)),
            aligned(section.array("values", np.float32)),
            section.array("ancestors", np.int32),
            section.array("shares", np.float32),
        )


@dataclass(frozen=True)
class LatentGrammar:
    """The flat arrays are the values of tables with a block for each tag."""

    cycles: int
    levels: list[Level]  # coarse to fine, the last being the grammar itself
    totals: NDArray[np.float32]  # the expected count of every substate of every symbol
    # These two are most of a model's size, and need little precision.
    emissions: NDArray[np.float16]  # by entry: P(substate | tag, word) / P(substate | tag)
    weights: NDArray[np.float16]  # of the guess at the same ratio, by feature
    priors: NDArray[np.float32]  # P(substate | tag)

    @property
    def substates(self) -> NDArray[np.int32]:
        return self.levels[-1].substates

    def scorer(
        self, backbone: Backbone, lexicon: Lexicon, tags: chart.TagScorer
    ) -> chart.SubstateScorer:
        return chart.SubstateScorer(
            tags,
            self.substates[backbone.first_tag :],
            lexicon.vocabulary.entry_totals,
            self.emissions.astype(np.float32),
            lexicon.feature_rows,
            lexicon.feature_totals,
            self.weights.astype(np.float32),
            self.priors,
        )

    def to_section(self) -> Section:
        return Section(
            {"cycles": self.cycles},
            {name: getattr(self, name) for name in _ARRAYS},
            numbered(level.to_section() for level in self.levels),
        )

    @classmethod
    def from_section(cls, section: Section) -> Self:
        return cls(
            section.meta["cycles"],
            [Level.from_section(part) for part in section.parts.values()],
            **{name: section.array(name, kind) for name, kind in _ARRAYS.items()},
        )


_ARRAYS: dict[str, type[Any]] = {
    "totals": np.float32,
    "emissions": np.float16,
    "weights": np.float16,
    "priors": np.float32,
}


def pack_grammars(grammars: list[LatentGrammar]) -> Section:
    return Section(parts=numbered(grammar.to_section() for grammar in grammars))


def unpack_grammars(section: Section) -> list[LatentGrammar]:
    return [LatentGrammar.from_section(part) for part in section.parts.values()]
