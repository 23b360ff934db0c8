"""What EVALB would say: the sentences that it drops, and its summary of the others."""

from enum import IntEnum
from itertools import compress
from typing import NamedTuple

import numpy as np

from shabaka.evaluation.alignment import Alignment
from shabaka.evaluation.counts import Counts, Flags, Integers, offsets, percent
from shabaka.evaluation.document import Document
from shabaka.evaluation.parameters import BracketParameters

_QUOTES = ("'", '"', "/")


class Status(IntEnum):
    VALID = 0
    LENGTH_ERROR = 1
    TOKEN_ERROR = 2
    UNPARSED = 3
    OTHER_BOUNDARIES = 4


class Mismatches(NamedTuple):
    """Gold sentences, by why EVALB could not score them, and the numbers of those, from 1."""

    length_errors: int
    token_errors: int
    unparsed: int
    other_boundaries: int
    sentences: list[int]


class Summary(NamedTuple):
    """EVALB's figures, which leave out every sentence that is not valid."""

    sentences: int
    error_sentences: int
    skip_sentences: int
    valid_sentences: int
    recall: float
    precision: float
    f1: float
    complete_match: float
    average_crossing: float
    no_crossing: float
    two_or_less_crossing: float
    tagging_accuracy: float


class Verdicts:
    """EVALB's view of each gold sentence. `kept` flags the gold tokens that it does not delete."""

    def __init__(self, alignment: Alignment, parameters: BracketParameters) -> None:
        gold, system = self._gold, self._system = alignment.gold, alignment.system
        self._parameters = parameters
        self._kept = [_not_among(side, parameters.deleted) for side in (gold, system)]
        self.statuses = np.full(len(gold.places), Status.OTHER_BOUNDARIES)
        self.correct_tags = np.zeros(len(gold.places), dtype=np.int64)
        for index, (wanted, given) in _sentence_pairs(alignment).items():
            self.statuses[index], self.correct_tags[index] = self._judge(wanted, given)
        self.kept: Flags = np.array(self._kept[0], dtype=np.bool_)

    def _judge(self, wanted: slice, given: slice) -> tuple[Status, int]:
        gold, system, kept = self._gold, self._system, self._kept
        if not any(kept[1][given]):
            return Status.UNPARSED, 0
        if self._parameters.quotes and sum(kept[0][wanted]) != sum(kept[1][given]):
            self._restore_quotes(wanted, given)
        ours, theirs = kept[0][wanted], kept[1][given]
        if sum(ours) != sum(theirs):
            return Status.LENGTH_ERROR, 0
        if list(compress(gold.forms[wanted], ours)) != list(compress(system.forms[given], theirs)):
            return Status.TOKEN_ERROR, 0
        tags = compress(gold.leaf_tags[wanted], ours), compress(system.leaf_tags[given], theirs)
        return Status.VALID, sum(map(self._parameters.same_label, *tags))

    def _restore_quotes(self, wanted: slice, given: slice) -> None:
        """A mark that one side deletes as a quote and the other keeps, as a possessive, stays."""
        gold, system, kept = self._gold, self._system, self._kept
        tokens = range(wanted.start, wanted.stop), range(given.start, given.stop)
        for left, right in zip(*tokens, strict=False):
            tags = {gold.leaf_tags[left], system.leaf_tags[right]}
            if gold.forms[left] in _QUOTES and tags <= self._parameters.quotes:
                kept[0][left] = kept[1][right] = kept[0][left] or kept[1][right]

    def mismatches(self, chosen: Flags) -> Mismatches:
        counts = np.bincount(self.statuses[chosen], minlength=len(Status)).tolist()
        numbers = np.flatnonzero(chosen & (self.statuses != Status.VALID)) + 1
        return Mismatches(counts[1], counts[2], counts[3], counts[4], numbers.tolist())

    def lengths(self) -> Integers:
        """The length of each gold sentence, as it is held against a cutoff."""
        return self._by_sentence(_not_among(self._gold, self._parameters.deleted_for_length))

    def summary(self, brackets: Counts, crossing: Integers, chosen: Flags) -> Summary:
        valid = chosen & (self.statuses == Status.VALID)
        sentences, size = int(chosen.sum()), int(valid.sum())
        skipped = int((self.statuses[chosen] == Status.UNPARSED).sum())
        correct, gold, system = (
            c[valid] for c in (brackets.correct, brackets.gold, brackets.system)
        )
        scored, crossing = Counts(correct, gold, system, brackets.hits), crossing[valid]
        tokens = self._by_sentence(self._kept[0])[valid]
        return Summary(
            sentences,
            sentences - size - skipped,
            skipped,
            size,
            scored.recall,
            scored.precision,
            scored.f1,
            percent(int(((correct == gold) & (correct == system)).sum()), size),
            int(crossing.sum()) / max(size, 1),
            percent(int((crossing == 0).sum()), size),
            percent(int((crossing <= 2).sum()), size),
            percent(int(self.correct_tags[valid].sum()), int(tokens.sum())),
        )

    def _by_sentence(self, flags: list[bool]) -> Integers:
        return np.diff(offsets(flags)[self._gold.sentence_starts])


def _not_among(document: Document, tags: frozenset[str]) -> list[bool]:
    return [tag not in tags for tag in document.leaf_tags]


def _sentence_pairs(alignment: Alignment) -> dict[int, tuple[slice, slice]]:
    """The tokens on both sides of each gold sentence whose ends the system has."""
    sides = alignment.texts.gold, alignment.texts.system
    ours, theirs = (side.limits[side.document.first_words].tolist() for side in sides)
    given = {
        (theirs[index], theirs[index + 1]): slice(*tokens)
        for index, tokens in enumerate(alignment.system.sentence_spans)
    }
    return {
        index: (slice(*tokens), given[span])
        for index, tokens in enumerate(alignment.gold.sentence_spans)
        if (span := (ours[index], ours[index + 1])) in given
    }
