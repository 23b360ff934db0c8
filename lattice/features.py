"""The attributes of words and tokens, and the templates that join them into features.

An empty attribute turns off the templates that use it. `parser_ext.lexicon` works out
the values, in the order of the columns here.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shabaka.lattice.affixes import AFFIXES, ARTICLE
from shabaka.lattice.analysis import Analysis
from shabaka.lattice.lexicon import Lexicon
from shabaka.lattice.usage import Usage
from shabaka.parser_ext import lexicon as attributes
from shabaka.treebank.forms import fold, is_plain, model_key

# What to believe before training, which is most of what a very small treebank can know.
PRIORS = {
    "seen": 2.0,
    "known_host": 1.0,
    "split": -0.5,
    "respelled": -1.0,
    "seen_spelling": 2.5,
    "article_after_clitic": 3.0,
    "article_before_clitic": -4.0,
}
_SPELLING = {
    "alifs": "اأإآ",  # the bare one first
    "yas": "ىي",
    "confused_ends": "ىيةهأا",
    # After li, this is written like a host with no lam of its own, which is far likelier.
    "third_lam": ARTICLE + "ل",
    # An unseen word is taken to have a proclitic if it opens so, or with one before a known host.
    "sure_openings": "وال بال",
    "likely_proclitics": "وبل",
    # Hosts that decide the case of a pronoun by themselves.
    "closed_tags": "ADP SCONJ CCONJ PART IN PRT",
}
_TABLES = ("analyses", "restored", "spellings", "tags", "stems", "hamzas", "inflections")
_COMMON_LETTERS = re.compile("(?:[\u0621-\u063a\u0641-\u064a]++\n?)++")

# A word as those around it see it.
WORD_COLUMNS = (
    "key",
    "opening",  # its usual proclitic, tag and article
    "closing",  # its usual tag, article and enclitic
    *("tags", "inflection", "start", "end", "coarse", "fine"),
)
# Any token in its analysis.
_PLACE_COLUMNS = (
    "token",
    *("first", "last"),  # its role, if it is the word's first or last
    "before",  # a base's proclitics, or the usual tag of an enclitic's host
    "after",  # a base's enclitics
    "next_tag",  # the usual tag of a proclitic's host
)


# The base of an analysis, whatever its clitics and its spelling.
_HOST_COLUMNS = (
    "key",  # empty if the treebank lacks it
    "times",  # the bits in its count
    *("tags", "inflection", "stem", "stem_tags"),
    "toggled_tags",  # with the article put on or taken off
    *("article", "prefix", "suffix", "pattern", "size"),
    *("frequency", "coarse", "fine", "nominal", "inflected"),
    "other_fine",  # the cluster with the article put on or taken off
)
# The first and last letters of a host that is not common, and the trigrams of a rare one.
_LETTERS = ("start1", "start2", "start3", "start4", "end1", "end2", "end3", "end4")
TRIGRAMS = tuple(f"trigram{i}" for i in range(attributes.TRIGRAMS))
# A base in its analysis. The last five are empty in a word that has but one spelling.
_SPLIT_COLUMNS = (
    *("proclitic", "enclitic"),
    *("seen", "word_seen"),  # how often the word had this analysis, and how often another
    "gain",  # how much commoner the host is than the word in raw text
    "usual",  # how often the host was spelled so, and how often otherwise
    "edges",  # its first and last letters, where writers confuse them
    *("spelled", "host_spelled", "alone_spelled", "alif", "hamza"),
)


class Outside(NamedTuple):
    """What an outside analyzer says of a base."""

    score: str
    best_tag: str
    all_tags: str
    best_feats: str


COLUMNS = (*_PLACE_COLUMNS, *_HOST_COLUMNS, *_LETTERS, *TRIGRAMS, *_SPLIT_COLUMNS, *Outside._fields)


class Describer:
    """Gives words and analyses their attributes. Threads may share one."""

    def __init__(self, lexicon: Lexicon, usage: Usage) -> None:
        self._kernel = attributes.AttributeHasher(
            AFFIXES,
            {name: getattr(lexicon, name).packed for name in _TABLES},
            usage.keys,
            usage.records,
            _folded_letters(),
            PRIORS,
            {name: letters.encode() for name, letters in _SPELLING.items()},
        )

    def describe(
        self, word: str, analyses: Sequence[Analysis], outside: Sequence[Outside] = ()
    ) -> tuple[bytes, bytes, bytes]:
        """The attributes, the kind and the prior score of a clean word's row, and of that of each
        token of its analyses."""
        forms, roles = [word], b""
        for own, base, _ in analyses:
            forms += own
            roles += _roles(base, len(own))
        text = "\n".join(forms)
        if _COMMON_LETTERS.fullmatch(text) and text.count("\n") == len(roles) and forms[-1]:
            spelled = keys = text.encode()
        else:
            spelled = _encoded([form.replace("\n", " ") for form in forms])
            keys = _encoded([form if is_plain(form) else "\t" + outline(form) for form in forms])
        fields = _encoded(["\t".join(each) for each in outside]) if outside else b""
        return self._kernel.describe(spelled, keys, roles, fields)


@cache
def _folded_letters() -> NDArray[np.uint16]:
    letters = np.arange(attributes.FOLDED_LETTERS, dtype="<u2").tobytes().decode("utf-16-le")
    return np.frombuffer(fold(letters).encode("utf-16-le"), "<u2").astype(np.uint16)


@lru_cache(64)
def _roles(base: int, size: int) -> bytes:
    enclitics = [attributes.ENCLITIC] * (size - base - 1)
    return bytes([*[attributes.PROCLITIC] * base, attributes.BASE, *enclitics])


def _encoded(lines: list[str]) -> bytes:
    return "\n".join(lines).encode("utf-8", "replace")


def outline(form: str) -> str:
    """A mark, or the outline of a number or a foreign word."""
    form = model_key(form)
    if form.isdigit():
        return "9" * min(len(form), 5)
    return "9." if form[:1].isdigit() else "a" if form[:1].isalpha() else form[:1].strip() or "_"
