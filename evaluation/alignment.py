"""Which tokens of two documents are the same, as the CoNLL 2018 scorer decides it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from operator import eq
from typing import NamedTuple

import numpy as np

from shabaka.evaluation.counts import Flags, Integers, integers, offsets
from shabaka.evaluation.document import ROOT, Document
from shabaka.evaluation.texts import (
    Side,
    Texts,
    Tolerance,
    align_texts,
    token_offsets,
    without_spaces,
)
from shabaka.treebank.alignment import common_subsequence
from shabaka.treebank.arabic import strip_diacritics
from shabaka.treebank.forms import spelling_key

UNALIGNED = -3


@dataclass(frozen=True, eq=False)
class Alignment:
    """`gold_tokens[i]` and `system_tokens[i]` are the same token.

    The offsets are those of the tokens among the characters that the texts share.
    """

    gold: Document
    system: Document
    texts: Texts
    gold_tokens: Integers
    system_tokens: Integers
    gold_offsets: Integers
    system_offsets: Integers

    @cached_property
    def to_gold(self) -> Integers:
        """The gold token for each system token, then what NO_HEAD and ROOT stand for."""
        partners = np.full(len(self.system.forms) + 2, UNALIGNED)
        partners[self.system_tokens] = self.gold_tokens
        partners[ROOT] = ROOT
        return partners

    @cached_property
    def nearest_gold(self) -> Integers:
        """For each system token, its gold token or else the one in which it begins."""
        nearest = self.gold_at(self.system_offsets[:-1])
        nearest[self.system_tokens] = self.gold_tokens
        return nearest

    @cached_property
    def spans(self) -> tuple[Integers, Integers]:
        """The starts and the ends of the gold tokens, and of the system's: each of shape (2, n)."""
        gold, system = (np.stack([o[:-1], o[1:]]) for o in (self.gold_offsets, self.system_offsets))
        # A token before a failed sentence ends with its word, short of the next token.
        side, firsts = self.texts.system, self.system.first_tokens
        gaps = np.flatnonzero((np.diff(firsts) == 0) & (firsts[:-1] > 0))
        np.minimum.at(system[1], firsts[gaps] - 1, side.limits[gaps])
        return gold, system

    @cached_property
    def widened_spans(self) -> tuple[Integers, Integers]:
        """The same with each aligned token one wider, since it may have no character of its own."""
        before = offsets(self.is_aligned), offsets(self.to_gold[:-2] >= 0)
        gold, system = (np.stack([counts[:-1], counts[1:]]) for counts in before)
        return self.spans[0] + gold, self.spans[1] + system

    @cached_property
    def is_aligned(self) -> Flags:
        return self.found(np.ones(len(self.gold_tokens), dtype=np.bool_))

    def gold_at(self, characters: Integers) -> Integers:
        """The gold tokens that hold these offsets."""
        return np.searchsorted(self.gold_offsets[1:-1], characters, side="right")

    def found(self, is_right: Flags) -> Flags:
        """A flag for each gold token, from one for each aligned pair."""
        hits = np.zeros(len(self.gold.forms), dtype=np.bool_)
        hits[self.gold_tokens] = is_right
        return hits

    def agree(
        self, gold: Sequence[str], system: Sequence[str], key: Callable[[str], str] | None = None
    ) -> Flags:
        """For each aligned pair, whether two columns have the same cell, or the same key."""
        wanted, given = self._pairs
        cells = map(gold.__getitem__, wanted), map(system.__getitem__, given)
        same = np.fromiter(map(eq, *cells), np.bool_, len(wanted))
        if key:
            key, others = cache(key), np.flatnonzero(~same).tolist()
            same[others] = [key(gold[wanted[i]]) == key(system[given[i]]) for i in others]
        return same

    @cached_property
    def _pairs(self) -> tuple[list[int], list[int]]:
        return self.gold_tokens.tolist(), self.system_tokens.tolist()


class _Spans(NamedTuple):
    """For each token, the characters of its word, and whether it shares them with others."""

    starts: list[int]
    ends: list[int]
    is_part: list[bool]


def align(gold: Document, system: Document, tolerance: Tolerance, exact_forms: bool) -> Alignment:
    texts = align_texts(gold, system, tolerance)
    gold_offsets = token_offsets(texts.gold, texts.is_respelled)
    is_same = gold.forms == system.forms and gold.words == system.words
    if is_same and np.array_equal(gold.first_tokens, system.first_tokens):
        tokens = np.arange(len(gold.forms))
        return Alignment(gold, system, texts, tokens, tokens, gold_offsets, gold_offsets)
    ours = _spans(texts.gold, [stretch.gold for stretch in texts.stretches])
    theirs = _spans(texts.system, [stretch.system for stretch in texts.stretches])
    partners = [UNALIGNED] * len(gold.forms)
    for wanted, given in _runs(ours, theirs, partners):
        forms = _comparable(gold, wanted, system, given, texts.is_respelled, exact_forms)
        for left, right in common_subsequence(*forms):
            partners[wanted[left]] = given[right]
    found = integers(partners)
    gold_tokens, system_tokens = np.flatnonzero(found >= 0), found[found >= 0]
    system_offsets = token_offsets(texts.system, texts.is_respelled)
    # The same token has the same ends, whatever letters its neighbours have had restored.
    for end in (1, 0):
        system_offsets[system_tokens + end] = gold_offsets[gold_tokens + end]
    system_offsets = np.maximum.accumulate(system_offsets)
    return Alignment(gold, system, texts, gold_tokens, system_tokens, gold_offsets, system_offsets)


def _spans(side: Side, stretches: list[range]) -> _Spans:
    """Words that the texts spell differently count as one, within which forms decide."""
    document, limits = side.document, side.limits
    starts, ends = limits[:-1].copy(), limits[1:].copy()
    is_split = np.diff(document.first_tokens) > 1
    for words in stretches:
        within = slice(words.start, words.stop)
        starts[within], ends[within] = limits[words.start], limits[words.stop]
        is_split[within] = True
    return _Spans(*(column[document.word_of_token].tolist() for column in (starts, ends, is_split)))


def _runs(gold: _Spans, system: _Spans, partners: list[int]) -> Iterator[tuple[range, range]]:
    """Pair whole words that have the same characters, and yield the runs around split words."""
    left = right = 0
    gold_size, system_size = len(gold.starts), len(system.starts)
    while left < gold_size and right < system_size:
        lead = gold.starts[left] - system.starts[right]
        if gold.is_part[left] or system.is_part[right]:
            end = gold.ends[left] if gold.is_part[left] else system.ends[right]
            # A whole word that begins before the split one is passed over.
            if lead > 0 and not system.is_part[right]:
                right += 1
            elif lead < 0 and not gold.is_part[left]:
                left += 1
            first, second = left, right
            while _is_within(gold, left, end) or _is_within(system, right, end):
                if right == system_size or (
                    left < gold_size and gold.starts[left] <= system.starts[right]
                ):
                    end = max(end, gold.ends[left] * gold.is_part[left])
                    left += 1
                else:
                    end = max(end, system.ends[right] * system.is_part[right])
                    right += 1
            yield range(first, left), range(second, right)
        elif lead == 0 and gold.ends[left] == system.ends[right]:
            partners[left] = right
            left, right = left + 1, right + 1
        elif lead < 0 or (lead == 0 and system.starts[right] < system.ends[right]):
            left += 1
        else:
            right += 1


def _is_within(spans: _Spans, token: int, end: int) -> bool:
    if token >= len(spans.starts):
        return False
    return spans.ends[token] <= end or (spans.is_part[token] and spans.starts[token] < end)


def _comparable(
    gold: Document,
    wanted: range,
    system: Document,
    given: range,
    is_respelled: bool,
    exact_forms: bool,
) -> tuple[Sequence[str], Sequence[str]]:
    """The forms of a run. Where the texts are spelled differently, so may the tokens be."""
    left, right = gold.forms[wanted.start : wanted.stop], system.forms[given.start : given.stop]
    if left == right or not (left and right):
        return left, right
    (left, gold_text), (right, system_text) = _written(gold, wanted), _written(system, given)
    key: Callable[[str], str] = str if exact_forms else strip_diacritics
    if is_respelled and gold_text != system_text:
        key = spelling_key
    return [key(form).lower() for form in left], [key(form).lower() for form in right]


def _written(document: Document, tokens: range) -> tuple[list[str], str]:
    """The forms of some tokens, in which a whole word is as the text has it, and that text."""
    words = document.word_of_token[tokens.start : tokens.stop].tolist()
    spellings = without_spaces(document.words[words[0] : words[-1] + 1])
    firsts = document.first_tokens
    forms = [
        document.forms[token] if firsts[word + 1] - firsts[word] > 1 else spellings[word - words[0]]
        for token, word in zip(tokens, words, strict=True)
    ]
    return forms, "".join(spellings)
