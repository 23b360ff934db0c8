"""Bracket scores. A bracket is a label over characters, so it needs no gold tokens inside it."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache

import numpy as np

from shabaka.evaluation.alignment import Alignment, align
from shabaka.evaluation.counts import Counts, Flags, Integers, Items, integers, offsets
from shabaka.evaluation.document import Document, Phrases
from shabaka.evaluation.parameters import BracketParameters
from shabaka.evaluation.texts import Tolerance
from shabaka.treebank.tree import Tree


class Bracketing:
    """The brackets that count on each side, over the characters of the `kept` gold tokens."""

    def __init__(self, alignment: Alignment, parameters: BracketParameters, kept: Flags) -> None:
        self.parameters = parameters
        spans = alignment.widened_spans
        # The system's tokens follow the gold ones, so a wrong tag deletes nothing.
        closed_up = offsets(np.repeat(kept, spans[0][1] - spans[0][0]))
        self.gold, self.gold_at = self._counted(alignment.gold, spans[0], closed_up)
        self.system, firsts = self._counted(alignment.system, spans[1], closed_up)
        self.system_at = alignment.nearest_gold[firsts]

    def _counted(
        self, document: Document, spans: Integers, closed_up: Integers
    ) -> tuple[Phrases, Integers]:
        """The brackets, and the first token of each."""
        written, firsts, ends = document.phrases
        labels = list(map(cache(self.parameters.scored_label), written))
        has_label = np.array([label is not None for label in labels], dtype=np.bool_)
        counted = np.flatnonzero(has_label & (firsts < ends))
        left, right = spans[0, firsts[counted]], spans[1, ends[counted] - 1]
        stays = (closed_up[left] < closed_up[right]) | (left == right)
        kept = [labels[index] or "" for index in counted[stays].tolist()]
        brackets = Phrases(kept, closed_up[left[stays]], closed_up[right[stays]])
        return brackets, firsts[counted[stays]]

    def items(self, labeled: bool) -> Items:
        """Each gold bracket takes the first free one that fits, as in EVALB."""
        free = defaultdict(list)
        for label, span in zip(self.system.labels, span_keys(self.system), strict=True):
            free[span].append(label)
        same_label = self.parameters.same_label
        hits = np.zeros(len(self.gold.labels), dtype=np.bool_)
        for index, span in enumerate(span_keys(self.gold)):
            for label in free.get(span, ()):
                if not labeled or same_label(self.gold.labels[index], label):
                    free[span].remove(label)
                    hits[index] = True
                    break
        return Items(hits, self.gold_at, self.system_at, None, self.gold.labels, self.system.labels)

    def crossing(self) -> Flags:
        """For each system bracket, whether it crosses a gold one."""
        gold, system = self.gold, self.system
        size = max(gold.ends.max(initial=0), system.ends.max(initial=0)) + 2
        furthest_end, earliest_start = np.zeros(size, dtype=np.int64), np.full(size, size)
        np.maximum.at(furthest_end, gold.starts, gold.ends)
        np.minimum.at(earliest_start, gold.ends, gold.starts)
        insides = np.stack([system.starts + 1, system.ends], axis=1).ravel()
        leaves_right = np.maximum.reduceat(furthest_end, insides)[::2] > system.ends
        leaves_left = np.minimum.reduceat(earliest_start, insides)[::2] < system.starts
        return np.asarray((leaves_right | leaves_left) & (system.starts + 1 < system.ends))


def span_keys(phrases: Phrases) -> list[int]:
    """One number for each span, which hashes much faster than a pair."""
    return list(integers((phrases.starts << 32) + phrases.ends).tolist())


def score_brackets(gold: Iterable[Tree], system: Iterable[Tree]) -> Counts:
    """Labelled brackets with the default parameters, for trees of one text."""
    wanted, given = (
        Document.of_trees(trees, [None] * len(trees)) for trees in (list(gold), list(system))
    )
    alignment = align(wanted, given, Tolerance.RESTORED_FORMS, exact_forms=False)
    kept = np.ones(len(wanted.forms), dtype=np.bool_)
    items = Bracketing(alignment, BracketParameters(), kept).items(labeled=True)
    return items.by_place(wanted.sentence_of_token, len(wanted.places))
