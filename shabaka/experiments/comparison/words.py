"""Tokens by the stretch of text that they stand in, on which all conditions agree."""

import re
from bisect import bisect

from shabaka.treebank.arabic import strip_diacritics
from shabaka.treebank.sentence import Sentence

_SPACES = re.compile(r"\s+")


def token_places(sentence: Sentence) -> list[int]:
    """For each token, which of the text's words it is in. Only spaces part these."""
    starts = [match.end() for match in _SPACES.finditer((sentence.text or "").rstrip())]
    return [bisect(starts, token.start or 0) for token in sentence.tokens]


def tokens_by_word(sentence: Sentence) -> list[list[str]]:
    """The forms, without diacritics."""
    words: list[list[str]] = [[] for _ in _SPACES.split((sentence.text or "").rstrip())]
    for token, place in zip(sentence.tokens, token_places(sentence), strict=True):
        words[place].append(strip_diacritics(token.form))
    return words


def right_words(gold: Sentence, system: Sentence) -> list[bool]:
    return [a == b for a, b in zip(tokens_by_word(gold), tokens_by_word(system), strict=True)]
