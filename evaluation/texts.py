"""Laying the texts of two documents side by side, or showing where they part."""

import re
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Sequence
from enum import Enum, auto
from functools import cache, cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from shabaka.evaluation.counts import Integers, integers, offsets
from shabaka.evaluation.document import Document
from shabaka.evaluation.settings import SETTINGS
from shabaka.treebank.alignment import Ends, align_words, common_subsequence
from shabaka.treebank.arabic import is_arabic
from shabaka.treebank.clitics import PRONOUNS, tile
from shabaka.treebank.errors import InputError, Place
from shabaka.treebank.forms import spelling_key

# Unicode's class Zs, which the CoNLL 2018 scorer takes out of forms.
_SPACES = re.compile("[ \xa0\u1680\u2000-\u200a\u202f\u205f\u3000]")
# What splitting off a clitic does to the letters beside it, in spelling keys: ta marbuta,
# alif maqsura, the seat of hamza, the article after li, and letters that merge.
_CHANGES = "ه:ت ي:ا ء:ا ء:و ء:ي ا ال لا ل ن م ي ن:م ان:ء"
_RESTORATIONS = {frozenset(pair.split(":")) for pair in _CHANGES.split()}
_RESTORING = {spelling_key(form) for form in PRONOUNS | {"ل", "ما", "من", "لا"}}


class Tolerance(Enum):
    """How two texts may differ, beyond spaces, diacritics and the variants of a letter."""

    NONE = auto()
    RESTORED_FORMS = auto()
    ANY_FEW_WORDS = auto()


class Side:
    """A document's text: its words as compared, and where each begins in it."""

    def __init__(self, document: Document, words: list[str]) -> None:
        self.document, self.words = document, words
        self.text = "".join(words)
        self.is_arabic = is_arabic(self.text)
        self.starts = offsets(list(map(len, words)))
        self.is_shared = np.ones(len(self.text), dtype=np.bool_)

    @cached_property
    def shared(self) -> Integers:
        """For each offset, the number of characters before it that both texts have."""
        return offsets(self.is_shared)

    @cached_property
    def limits(self) -> Integers:
        """Where each word begins among the shared characters, and where the last ends."""
        return self.shared[self.starts]

    def spell(self, words: range) -> str:
        return self.text[self.starts[words.start] : self.starts[words.stop]]

    def has_clitic(self, words: range) -> bool:
        """Whether a token in or next to these words makes its neighbour change."""
        first, end = self.document.first_tokens[[words.start, words.stop]]
        forms = self.document.forms[max(first - 1, 0) : end + 1]
        return any(spelling_key(form) in _RESTORING for form in forms)

    def describe(self, offset: int) -> tuple[str, Place | None]:
        """The words around an offset, and the place of their sentence."""
        words, width = self.document.words, SETTINGS.context_words
        word = bisect_right(self.starts, offset) - 1
        sentence = bisect_right(self.document.first_words, min(word, len(words) - 1)) - 1
        place = self.document.places[sentence] if words else None
        context = " ".join(words[max(word - width, 0) : word + width + 1])
        found = f"has {words[word]!r} in" if word < len(words) else "ends after"
        return f"{found} {context!r} (sentence {sentence + 1})", place


class Stretch(NamedTuple):
    """Words that the two texts spell differently."""

    gold: range
    system: range


class Texts(NamedTuple):
    """`departures` describes the stretches that no restored form explains.

    `is_respelled` says that the texts were compared by their spelling keys.
    """

    gold: Side
    system: Side
    stretches: list[Stretch]
    departures: list[str]
    is_respelled: bool


def align_texts(gold: Document, system: Document, tolerance: Tolerance) -> Texts:
    """Raises InputError at the first difference that is not tolerated."""
    spellings = [without_spaces(document.words) for document in (gold, system)]
    is_respelled = "".join(spellings[0]) != "".join(spellings[1])
    if is_respelled:
        key = cache(spelling_key)
        spellings = [list(map(key, words)) for words in spellings]
    left, right = Side(gold, spellings[0]), Side(system, spellings[1])
    stretches: list[Stretch] = []
    departures: list[tuple[int, int]] = []

    def recover(first: int, second: int) -> Ends:
        same = _common_length(left.text, left.starts[first], right.text, right.starts[second])
        differs = left.starts[first] + same, right.starts[second] + same
        stretch = _until_agreeing(left, right, first, second, *differs)
        if stretch is None or tolerance is Tolerance.NONE:
            raise _refusal(left, right, *differs, tolerance)
        if not _set_aside(left, right, stretch):
            departures.append(differs)
            if tolerance is Tolerance.RESTORED_FORMS:
                if len(departures) * SETTINGS.tokens_per_departure > len(gold.forms):
                    raise _refusal(left, right, *departures[0], tolerance)
                if max(map(len, stretch)) > SETTINGS.most_departing_words or not left.is_arabic:
                    raise _refusal(left, right, *differs, tolerance)
        stretches.append(stretch)
        return stretch.gold.stop, stretch.system.stop

    if left.text != right.text:
        deque(align_words(left.words, right.words, recover), maxlen=0)
    described = [_difference(left, right, *differs)[0] for differs in departures]
    return Texts(left, right, stretches, described, is_respelled)


def without_spaces(words: Sequence[str]) -> list[str]:
    return [_SPACES.sub("", w) for w in words] if _SPACES.search("".join(words)) else list(words)


def token_offsets(side: Side, is_respelled: bool) -> Integers:
    """Where each token begins among the shared characters, and where the last ends."""
    document = side.document
    starts = np.append(side.starts[document.word_of_token], side.starts[-1])

    @cache
    def cuts(word: str, *forms: str) -> list[int]:
        spelled = [spelling_key(form) for form in forms] if is_respelled else forms
        return [start for start, _ in tile(word, spelled)]

    firsts = document.first_tokens.tolist()
    inside = [0] * len(starts)
    for word in np.flatnonzero(np.diff(document.first_tokens) > 1).tolist():
        first, end = firsts[word : word + 2]
        inside[first:end] = cuts(side.words[word], *document.forms[first:end])
    return side.shared[starts + integers(inside)]


def _common_length(first: str, left: int, second: str, right: int) -> int:
    most = min(len(first) - left, len(second) - right)
    return next((n for n in range(most) if first[left + n] != second[right + n]), most)


def _until_agreeing(
    gold: Side, system: Side, first: int, second: int, left: int, right: int
) -> Stretch | None:
    """The fewest words from these on, past the differing offsets, after which the texts agree."""
    most, width = SETTINGS.most_differing_words, SETTINGS.agreeing_characters
    gold_end = max(bisect_left(gold.starts, left), min(first + 1, len(gold.words)))
    system_end = max(bisect_left(system.starts, right), min(second + 1, len(system.words)))
    for extra in range(most):
        for more in range(extra + 1):
            ends = gold_end + more, system_end + extra - more
            if ends[0] <= len(gold.words) and ends[1] <= len(system.words):
                a, b = gold.starts[ends[0]], system.starts[ends[1]]
                if gold.text[a : a + width] == system.text[b : b + width]:
                    size = max(a - gold.starts[first], b - system.starts[second])
                    stretch = Stretch(range(first, ends[0]), range(second, ends[1]))
                    return stretch if size <= SETTINGS.most_differing_characters else None
    return None


def _set_aside(gold: Side, system: Side, stretch: Stretch) -> bool:
    """Mark the letters that only one side has, and tell whether restored forms explain them."""
    wanted, given = gold.spell(stretch.gold), system.spell(stretch.system)
    left, right = gold.starts[stretch.gold.start], system.starts[stretch.system.start]
    is_restoration = gold.has_clitic(stretch.gold) or system.has_clitic(stretch.system)
    # The common ending goes first, or the ha of a pronoun might be paired with a ta marbuta.
    opening = _common_length(wanted, 0, given, 0)
    ending = _common_length(wanted[opening:][::-1], 0, given[opening:][::-1], 0)
    wanted, given = wanted[: len(wanted) - ending], given[: len(given) - ending]
    shared = [(-1, -1), *common_subsequence(wanted, given), (len(wanted), len(given))]
    for (a, c), (b, d) in pairwise(shared):
        if changed := {wanted[a + 1 : b], given[c + 1 : d]} - {""}:
            is_restoration &= changed in _RESTORATIONS
            kept = min(b - a, d - c)  # Letters that replace each other keep their place.
            gold.is_shared[left + a + kept : left + b] = False
            system.is_shared[right + c + kept : right + d] = False
    return is_restoration


def _difference(gold: Side, system: Side, left: int, right: int) -> tuple[str, Place | None]:
    (wanted, gold_place), (given, place) = gold.describe(left), system.describe(right)
    where = f" at {gold_place}" if gold_place else ""
    return f"the system {given}, where the gold{where} {wanted}", place


def _refusal(gold: Side, system: Side, left: int, right: int, tolerance: Tolerance) -> InputError:
    difference, place = _difference(gold, system, left, right)
    remedy = "score a parse of the gold text, whole and in its order"
    if tolerance is not Tolerance.ANY_FEW_WORDS:
        remedy += ", or give --allow-differences if only the spelling of some words differs"
    return InputError(f"the texts differ: {difference}; {remedy}", place)
