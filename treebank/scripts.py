"""Telling a treebank's script, and turning its Buckwalter into Arabic script."""

import re
from collections.abc import Callable, Container, Iterable, Iterator
from enum import StrEnum
from itertools import chain, islice
from typing import TypeVar

from shabaka.treebank.arabic import from_buckwalter, is_arabic
from shabaka.treebank.settings import SETTINGS
from shabaka.treebank.tags import reduce_tag

Item = TypeVar("Item")


class Script(StrEnum):
    ARABIC = "arabic"
    BUCKWALTER = "buckwalter"
    OTHER = "other"


_BUCKWALTER_SIGN = re.compile(
    r"^(?=.*[b-xz])[^aeiou\d]{2,}$"  # No vowels; Hebrew's only small letter is y.
    r"|^[-+]?[wfblk][ai]?[-+]$"
    r"|[a-z][+~][a-zA-Z]|[a-xz][AY]|[<>{|$*][aiu]|^Al\+"
)
_NOT_BUCKWALTER = re.compile(
    r"[ceBCLMQRUX\d]|[^\0-\x7f]"
    r"|^[FNKaou]|^i(?!y)"  # A word begins with a letter, bar the pronoun -iy.
    r"|[FNK](?![AY~]?(?:\W|$))"  # Nunation ends it.
)
_LATIN_TAGS = frozenset(["LATIN", "NON_ARABIC", "FOREIGN_SCRIPT", "FW"])
_PUNCTUATION_TAGS = frozenset(["PUNC", "PNX", "PUNCT", "SYM"])
_PUNCTUATION = {",": "،", ";": "؛", "?": "؟", "_": "ـ"}
_XML_SAFE_LETTERS = str.maketrans("IOW", "<>&")
_IN_NUMBER = re.compile(r"^Al(?=\d)|(?<=\d)r(?=\d)")
_TEXT_PIECE = re.compile(r"\d+(?:[.,]\d+)+|[\w'|<>&{}*$~`]+|[,;?]")


def detect_script(tokens: Iterable[tuple[str, str]]) -> Script:
    """The script of a sample of forms with their tags."""
    words = [(form, tag) for form, tag in tokens if any(map(str.isalpha, form))]
    if 2 * sum(is_arabic(form) for form, _ in words) > len(words):
        return Script.ARABIC
    signs = sum(
        form.isascii() and (_is_patb_only(tag) or _BUCKWALTER_SIGN.search(form) is not None)
        for form, tag in words
    )
    return (
        Script.BUCKWALTER if signs > SETTINGS.least_buckwalter_share * len(words) else Script.OTHER
    )


def with_script(
    items: Iterator[Item], tokens: Callable[[Item], Iterable[tuple[str, str]]]
) -> tuple[Script, Iterator[Item]]:
    """The script of a stream of sentences, read no further than it takes, and the stream."""
    opening: list[Item] = []
    sample: list[tuple[str, str]] = []
    for item in islice(items, SETTINGS.sample_size):
        opening.append(item)
        sample += tokens(item)
        if any(is_arabic(form) for form, _ in sample):
            return Script.ARABIC, chain(opening, items)
    return detect_script(sample), chain(opening, items)


def _is_patb_only(tag: str) -> bool:
    return reduce_tag(tag, "bies") != tag and ("+" in tag or "_" in tag or tag.startswith("DT"))


def token_from_buckwalter(form: str, tag: str = "NOUN") -> str:
    """Arabic script, but numbers, symbols and Latin words stay as they are.

    >>> [token_from_buckwalter(*token) for token in [("*", "ABBREV"), ("*", "PUNC"), ("CNN", "NN")]]
    ['ذ', '*', 'CNN']
    """
    if form in _PUNCTUATION:
        return _PUNCTUATION[form]
    if reduce_tag(tag, "bies") in _PUNCTUATION_TAGS or not tag[:1].isalpha():
        return from_buckwalter(form) if form == "r" else form  # Ra serves as a decimal comma.
    if tag in _LATIN_TAGS and form.isalpha():
        return form
    if _NOT_BUCKWALTER.search(form):
        return _IN_NUMBER.sub(lambda match: from_buckwalter(match[0]), form)
    return from_buckwalter(form.translate(_XML_SAFE_LETTERS))


def text_from_buckwalter(text: str, kept: Container[str]) -> str:
    """Running text in Arabic script, but for the tokens in `kept`."""
    return _TEXT_PIECE.sub(
        lambda match: match[0] if match[0] in kept else token_from_buckwalter(match[0]), text
    )
