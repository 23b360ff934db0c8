"""From a word as it was typed to the letters that analyzers see.

Fitting their analyses to a treebank is the job of `normalizer`.
"""

import re
import unicodedata

import regex

from shabaka.treebank.arabic import is_arabic, normalize_alif, strip_diacritics

_PLAIN = re.compile("[\u0621-\u063a\u0641-\u064a]+")
_INVISIBLE = regex.compile(r"[\p{Cf}\p{Variation_Selector} ]")
_DIRECTION_MARKS = regex.compile(r"[\p{Bidi_Control}\xad\u2060\ufeff]")
_LETTER_VARIANTS = str.maketrans("کڪیٱھہ", "ككياهه")
# Whole phrases in one character, which would expand to several words.
PHRASE_LIGATURES = "\ufdfa\ufdfb\ufdfd"
_PRESENTATION_FORM = re.compile("[\ufb50-\ufdf9\ufe70-\ufefc]")
# Unicode normalization takes quadratic time on a run of marks, and no word is this long.
_LONGEST_CLEANED = 300


def clean(word: str) -> str:
    """The word without diacritics, tatweel, invisible marks and variant code points.

    >>> clean("ﻭَکِتـــابُهُ") == "وكتابه"
    True
    """
    if _PLAIN.fullmatch(word) or word.isascii() or len(word) > _LONGEST_CLEANED:
        return word
    if not (is_arabic(word) or _PRESENTATION_FORM.search(word)):
        # Joiners stay: they hold emoji together.
        return unicodedata.normalize("NFC", _DIRECTION_MARKS.sub("", word)) or word
    letters = _INVISIBLE.sub("", unicodedata.normalize("NFKD", word)).translate(_LETTER_VARIANTS)
    # Composing comes first, or a combining hamza would go with the vowels.
    return strip_diacritics(unicodedata.normalize("NFC", letters)) or word


def is_plain(form: str) -> bool:
    """Whether a clean form is all letters of the Arabic script."""
    return form.isalpha() and is_arabic(form)


def fold(form: str) -> str:
    """The key under which the spellings that writers confuse fall together."""
    return normalize_alif(form).replace("ى", "ي").replace("ؤ", "ئ")
