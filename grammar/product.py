"""What the chart parser needs: a product of latent grammars over one backbone and lexicon."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from shabaka.grammar.backbone import Backbone
from shabaka.grammar.latent import LatentGrammar
from shabaka.grammar.lexicon import Lexicon
from shabaka.grammar.preparation import Preparation
from shabaka.storage.section import Section, require


@dataclass(frozen=True)
class Grammar:
    """A single grammar is a product of one. The first one's projections prune for all."""

    preparation: Preparation
    backbone: Backbone
    probabilities: NDArray[np.float32]  # of the unsplit rules
    lexicon: Lexicon
    factors: list[LatentGrammar]

    def to_section(self) -> Section:
        factors = {str(number): factor.to_section() for number, factor in enumerate(self.factors)}
        return Section(
            {"preparation": self.preparation.to_json()},
            {"probabilities": self.probabilities},
            {
                "backbone": self.backbone.to_section(),
                "lexicon": self.lexicon.to_section(),
                "factors": Section(parts=factors),
            },
        )

    @classmethod
    def from_section(cls, section: Section) -> Grammar:
        backbone = Backbone.from_section(section.parts["backbone"])
        factors = [
            LatentGrammar.from_section(part) for part in section.parts["factors"].parts.values()
        ]
        require(factors, "there is no grammar")
        return cls(
            Preparation.from_json(section.meta["preparation"]),
            backbone,
            section.array("probabilities", np.float32),
            Lexicon.from_section(section.parts["lexicon"], len(backbone.tags)),
            factors,
        )
