"""What the chart parser needs: a product of latent grammars over one backbone and lexicon."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from shabaka.grammar.backbone import NO_CHILD, Backbone
from shabaka.grammar.latent import LatentGrammar, pack_grammars, unpack_grammars
from shabaka.grammar.lexicon import Lexicon
from shabaka.grammar.preparation import Preparation, hinted
from shabaka.parser_ext import chart
from shabaka.storage.section import Section, require


@dataclass(frozen=True)
class Grammar:
    """A single grammar is a product of one. The first one's projections prune for all."""

    preparation: Preparation
    backbone: Backbone
    rule_counts: NDArray[np.float32]  # in the training trees
    lexicon: Lexicon
    factors: list[LatentGrammar]

    @cached_property
    def _passes(self) -> tuple[chart.TagScorer, list[chart.LatentPass], list[chart.LatentPass]]:
        backbone, factors = self.backbone, self.factors
        tags = self.lexicon.scorer(backbone.first_tag)
        scorers = [factor.scorer(backbone, self.lexicon, tags) for factor in factors]
        return (
            tags,
            [level.latent_pass(backbone, scorers[0]) for level in factors[0].levels[:-1]],
            [f.levels[-1].latent_pass(backbone, s) for f, s in zip(factors, scorers, strict=True)],
        )

    def workspace(self) -> chart.Search:
        return chart.Search(*self._passes, self.backbone.labels, self.backbone.brackets)

    def terminal(self, form: str, hint: str) -> bytes:
        """A token as the kernels read it."""
        vocabulary = self.lexicon.vocabulary
        word = hinted(self.preparation.key(form), hint if vocabulary.has_hints else "")
        number = vocabulary.numbers.get(word, -1)
        return chart.pack_terminal(number, vocabulary.features(word), self.lexicon.features)

    def coarse(self, rare_share: float) -> chart.CoarseGrammar:
        """The unsplit grammar, less its rarest binary rules, up to a share of all rules' uses."""
        backbone, counts = self.backbone, self.rule_counts
        parents, is_binary = backbone.rules[:, 0], backbone.rules[:, 2] != NO_CHILD
        probabilities = (counts / np.bincount(parents, counts)[parents]).astype(np.float32)
        for most in (2, 1):
            rare = is_binary & (counts <= most)
            if counts[rare].sum() <= rare_share * counts.sum():
                probabilities[rare] = 0
                break
        return chart.CoarseGrammar(
            backbone.rules, probabilities, backbone.first_tag, len(backbone.tags)
        )

    def to_section(self) -> Section:
        return Section(
            {"preparation": self.preparation.to_json()},
            {"rule_counts": self.rule_counts},
            {
                "backbone": self.backbone.to_section(),
                "lexicon": self.lexicon.to_section(),
                "factors": pack_grammars(self.factors),
            },
        )

    @classmethod
    def from_section(cls, section: Section) -> Self:
        backbone = Backbone.from_section(section.parts["backbone"])
        factors = unpack_grammars(section.parts["factors"])
        require(factors, "there is no grammar")
        grammar = cls(
            Preparation.from_json(section.meta["preparation"]),
            backbone,
            section.array("rule_counts", np.float32, (len(backbone.rules),)),
            Lexicon.from_section(section.parts["lexicon"], len(backbone.tags)),
            factors,
        )
        # The kernels check every size and index as they take the arrays.
        grammar.workspace()
        return grammar
