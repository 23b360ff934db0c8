"""The scores of an ablation's cells, and how well each attribute is predicted."""

from __future__ import annotations

from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shabaka.dependency.attributes import Spec
from shabaka.evaluation.agreement import agreement_counts, agreement_pairs
from shabaka.evaluation.attachment_types import accuracy_by_type
from shabaka.evaluation.significance import mcnemar
from shabaka.experiments.ablation.study import Cell, Input, Parses, Study, all_tokens
from shabaka.training.annotation import needs_analyzer
from shabaka.treebank.errors import InputError

Hits = NDArray[np.bool_]


class Score(NamedTuple):
    """Percentages. `gain` and McNemar's `p_value` compare LAS with a baseline's, if any."""

    las: float
    uas: float
    ls: float
    gain: float | None = None
    p_value: float | None = None


class Attribute(NamedTuple):
    """`size` counts the values in training. An analyzer's values are not gold, so their
    `accuracy` only compares the reading of the predicted lemma and tag with that of the gold."""

    name: str
    accuracy: float
    size: int
    is_gold: bool


class Scorer:
    """Punctuation counts, and relations are compared without their subtypes, as by `udeval`."""

    def __init__(self, study: Study, max_length: int | None = None) -> None:
        self.study = study
        self._sentences = [sentence.tokens for sentence in study.dev.gold]
        lengths = list(map(len, self._sentences))
        self._bounds = list(pairwise([0, *np.cumsum(lengths).tolist()]))
        self._is_short = [length <= (max_length or length) for length in lengths]
        self._counted = np.repeat(self._is_short, lengths)
        self.sentences, self.tokens = sum(self._is_short), int(self._counted.sum())
        if not self.sentences:
            raise InputError(f"every sentence has over {max_length} tokens; raise --max-length")
        tokens = all_tokens(study.dev.gold)
        heads = np.array([token.head for token in tokens], np.int32)
        self._gold = Parses(heads, [token.relation or "" for token in tokens])
        self._gold_relations = _without_subtypes(self._gold)

    def attributes(self) -> list[Attribute]:
        study = self.study
        study.predict()
        spec = Spec(tuple(name for name in study.supplied if name != "DET2"))
        training = zip(*set(spec.rows(all_tokens(study.train.gold))), strict=True)
        gold, predicted = (spec.columns(all_tokens(view)) for view in study.dev)
        return [
            Attribute(
                name,
                _percent((np.array(right) == np.array(found))[self._counted]),
                len(set(values)),
                not needs_analyzer(Spec((name,)), study.dev.gold),
            )
            for name, right, found, values in zip(
                spec.names, gold, predicted, training, strict=True
            )
        ]

    def score(self, cell: Cell, given: Input, baseline: Cell | None = None) -> Score:
        heads, labels = self._hits(cell, given)
        score = Score(_percent(heads & labels), _percent(heads), _percent(labels))
        if baseline is None or baseline.ordered() == cell.ordered():
            return score
        other = np.logical_and(*self._hits(baseline, given))
        p_value = mcnemar(other, heads & labels).p_value
        return score._replace(gain=score.las - _percent(other), p_value=p_value)

    def analysis(self, cell: Cell | None) -> dict[str, tuple[int, int]]:
        """Right and all attachments by type, and pairs by agreement, on predicted input.

        Without a cell, only the agreement of the gold trees. Gold features judge every tree.
        """
        heads, relations = self.study.parses(cell, "predicted") if cell else self._gold
        tree = list(zip(heads.tolist(), relations, strict=True))
        counted = list(compress(zip(self._sentences, self._bounds, strict=True), self._is_short))
        agreement = agreement_counts(
            pair for tokens, (a, b) in counted for pair in agreement_pairs(tokens, tree[a:b])
        )
        if cell is None:
            return agreement
        hits = np.logical_and(*self._hits(cell, "predicted"))
        return accuracy_by_type((tokens for tokens, _ in counted), hits) | agreement

    def _hits(self, cell: Cell, given: Input) -> tuple[Hits, Hits]:
        parses = self.study.parses(cell, given)
        labels = _without_subtypes(parses) == self._gold_relations
        return (parses.heads == self._gold.heads)[self._counted], labels[self._counted]


def _without_subtypes(parses: Parses) -> NDArray[np.str_]:
    return np.array([relation.partition(":")[0] for relation in parses.relations])


def _percent(hits: Hits) -> float:
    return 100 * float(hits.mean())
