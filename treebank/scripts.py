"""Telling a treebank's script, and turning its Buckwalter into Arabic script."""

import re
from collections.abc import Callable, Container, Iterable, Iterator
from enum import StrEnum
from itertools import chain, islice
from typing import TypeVar

from shabaka.treebank.arabic import from_buckwalter, is_arabic
from shabaka.treebank.errors import InputError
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
# Proclitics before a number, a decimal comma, and an era after a year.
_IN_NUMBER = re.compile(
    r"^(?:[wf]a?)?(?:[blk][ai]?)?(?:Al|l)?_?(?=\d[\d.,r]*(?:m|h_?)?$)"
    r"|(?<=\d)r(?=\d)|(?<=\d{3})(?:m|h_?)$"
)
_ADDRESS = (
    r"(?i:https?://|ftp://|www\.)\S*[\w/]|[\w.%+-]{0,64}@\w[\w-]*(?:\.\w[\w-]*)*"
    r"|\w[\w.-]{0,63}\.(?:com|org|net|edu|gov|info|html?|pdf|txt|docx?|jpg|png)\b(?:\S*[\w/])?"
)
_TEXT_PIECE = re.compile(rf"({_ADDRESS})|(?:[\w'|<>&{{}}*$~`]|(?<=\d)[.,](?=\d))+|[,;?]")
# What abbreviations and commands lack, though they too may have no vowels.
_ARABIC_SHAPE = re.compile(r"^Al|[a-z][AYE~]|[<>{|}&*$'][A-Za-z]{2}")
_SPELLED_WORD = re.compile(r"[A-Za-z'|<>&{}*$~`+]+")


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


def text_from_buckwalter(text: str, kept: Container[str] = ()) -> str:
    """Running text in Arabic script, letter for letter, but for addresses and the tokens in `kept`.

    >>> text_from_buckwalter("w25 fy www.example.org/news")
    'و25 في www.example.org/news'
    """
    return _TEXT_PIECE.sub(
        lambda m: m[0] if m[1] or m[0] in kept else token_from_buckwalter(m[0]), text
    )


def speller(
    texts: Iterable[str], script: Script | None, may_wait: bool = True
) -> tuple[Callable[[str], str], Iterable[str]]:
    """What puts raw text into the model's script, and the texts. None guesses no script."""
    spell = text_from_buckwalter if script is Script.BUCKWALTER else str
    return spell, texts if script else _refusing_buckwalter(iter(texts), may_wait)


def _refusing_buckwalter(texts: Iterator[str], may_wait: bool) -> Iterator[str]:
    """Only texts that look like Buckwalter are held back, to see if Arabic letters follow."""
    held: list[str] = []
    words: list[str] = []
    for text in texts:
        held.append(text)
        if is_arabic(text) or len(words) > SETTINGS.sample_words:
            yield from chain(held, texts)
            return
        found = (word.strip('.,;:?!"()[]') for word in text.split()[: SETTINGS.sample_words])
        words += [word for word in found if any(map(str.isalpha, word))]
        if not _looks_like_buckwalter(words):
            yield from held
            held.clear()
        elif not may_wait or len(held) >= SETTINGS.sample_size or words[SETTINGS.sample_words :]:
            break
    if held:
        raise InputError(
            "the text has no Arabic letters and looks like Buckwalter; add --script buckwalter "
            '(in Python, script="buckwalter"), or --script other to read it as it is'
        )


def _looks_like_buckwalter(words: list[str]) -> bool:
    possible = [w for w in words if _SPELLED_WORD.fullmatch(w) and not _NOT_BUCKWALTER.search(w)]
    signs = list(filter(_BUCKWALTER_SIGN.search, possible))
    return (
        len(possible) >= max(2, SETTINGS.least_possible_share * len(words))
        and len(signs) > SETTINGS.least_buckwalter_share * len(words)
        and any(map(_ARABIC_SHAPE.search, signs))
    )
