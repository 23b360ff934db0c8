"""From a token as it was typed to the keys under which its spellings fall together.

Saved models are indexed by `fold`, `model_key` and `token_key`, and recognize their training
sentences by `spelling_key`, so none of these may change its values.
"""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from shabaka.parser_ext.lexicon import without_vowels
from shabaka.treebank.arabic import (
    DIRECTION_MARKS,
    is_arabic,
    normalize_alif,
    strip_diacritics,
    without_direction_marks,
)
from shabaka.treebank.settings import LIMITS

INVISIBLE = f"{DIRECTION_MARKS}\u200b-\u200d"
_IGNORED = re.compile(f"[{INVISIBLE}]")
# Besides the alifs, the spellings that differ between a text and its treebank.
_VARIANTS = str.maketrans("ةؤئ،؛؟٪٫«»“”–—ـ_", 'هءء,;?%,""""----')
_VARIANTS |= str.maketrans("٠١٢٣٤٥٦٧٨٩۰۱۲۳۴۵۶۷۸۹０１２３４５６７８９", "0123456789" * 3)
_DIGIT = re.compile(r"\d")
_DIGIT_OR_SIGN = re.compile(r"[^\D0-9]|[٪٫٬]")
_NUMBER_SIGNS = {"٪": "%", "٫": ".", "٬": ","}

_NUMBER = re.compile(r"\d+(?:[.,،٫٬/:-]\d+)*")
# A URL, an e-mail address or a mention, and a hashtag.
_LINK = re.compile(r"(?i:https?://|ftp://|www\.)\S|[\w.%+-]*@[\w-]*[^\W\d]|#\d*[^\W\d_]")
# Unicode calls these punctuation, and treebanks do not, or not always.
_UNITS, _AMBIGUOUS_MARKS = "%‰", "#&@/*§"
# Before this come the legal and mathematical signs, which treebanks do have.
_FIRST_PICTURE = "\u2300"
# Any treebank takes the first for a foreign name and the second for a sign.
_LINK_KEY, _PICTURE_KEY = "URL", "+"
# A ha that stands alone is the Hijri era or a letter, never the pronoun that it is when clean.
# Models see the other era in its place, which treebanks have.
LONE_HA, _ERA_KEY = "هـ", "م"
_CACHED_FORMS = 10_000


class FixedTags(NamedTuple):
    upos: str
    catib: str
    bies: str


_NUMERAL = FixedTags("NUM", "NOM", "CD")
_PUNCTUATION = FixedTags("PUNCT", "PNX", "PUNC")
_SIGN = FixedTags("SYM", "PNX", "PUNC")
_UNIT = FixedTags("SYM", "NOM", "NN")
_ERA = FixedTags("X", "NOM", "NN")
_FOREIGN = FixedTags("X", "PROP", "NNP")


def clean(word: str) -> str:
    """The word without diacritics, tatweel, invisible marks and variant code points.

    >>> clean("ٱلْکِتـــابُ") == "الكتاب"
    True
    """
    if (bare := without_vowels(word)) or word.isascii():
        return bare or word
    if is_arabic(word):
        return strip_diacritics(word).replace("ٱ", "ا")
    # Joiners stay: they hold emoji together.
    visible = without_direction_marks(word) or word
    # Normalization takes quadratic time on a run of marks.
    return visible if len(visible) > LIMITS.word_length else unicodedata.normalize("NFC", visible)


def is_plain(form: str) -> bool:
    """Whether a clean form is all letters of the Arabic script."""
    return form.isalpha() and is_arabic(form)


def fold_alifs(form: str) -> str:
    """Every alif bare, and alif maqsura as ya: what writers most often leave unmarked."""
    return normalize_alif(form).replace("ى", "ي")


def fold(form: str) -> str:
    """The lexicon's key for a clean form: the seats of hamza fall together too."""
    return fold_alifs(form).replace("ؤ", "ئ")


def word_list_key(form: str) -> str:
    """What the rules of conversion look up, with or without diacritics."""
    return fold_alifs(strip_diacritics(form))


def spelling_key(text: str) -> str:
    """The text without the distinctions in which a treebank may depart from its source."""
    return _IGNORED.sub("", word_list_key(text)).translate(_VARIANTS)


def token_key(form: str) -> str:
    """What an encoder sees of a token: capitals fall away too, and numbers keep only a shape."""
    return _DIGIT.sub("0", fold(model_key(form)).lower())


def model_key(form: str) -> str:
    """What a model sees of a token: clean, in ASCII digits, and one key for all of a kind.

    >>> [model_key(form) for form in ("٣٫٥", "https://a.org/b", "#وسم", "🙂", "CNN")]
    ['3.5', 'URL', 'URL', '+', 'CNN']
    """
    return without_vowels(form) or _read(form)[0]


def fixed_tags(form: str) -> FixedTags | None:
    """The tags that a token's shape alone fixes in Arabic text, whatever a model makes of it.

    >>> [fixed_tags(form).upos for form in ("٣٫٥", "www.a.org", "🙂", "؛")], fixed_tags("في")
    (['NUM', 'X', 'SYM', 'PUNCT'], None)
    """
    return None if without_vowels(form) else _read(form)[1]


def _read(form: str) -> tuple[str, FixedTags | None]:
    if form == LONE_HA:
        return _ERA_KEY, _ERA
    return _read_clean(clean(form)[: LIMITS.word_length])


@lru_cache(_CACHED_FORMS)
def _read_clean(form: str) -> tuple[str, FixedTags | None]:
    key = _DIGIT_OR_SIGN.sub(lambda match: _NUMBER_SIGNS.get(match[0]) or str(int(match[0])), form)
    if _NUMBER.fullmatch(key):
        return key, _NUMERAL
    if _LINK.match(key):
        return _LINK_KEY, _FOREIGN
    if key.startswith("ـ") and not key.strip("ـ"):
        return "ـ", _PUNCTUATION
    kinds = {unicodedata.category(character)[0] for character in key}
    if "L" in kinds:
        return key, None if is_arabic(key) else _FOREIGN
    if not key or "N" in kinds or key[0] in _AMBIGUOUS_MARKS:
        return key, None
    if key[0] in _UNITS or unicodedata.category(key[0]) == "Sc":
        return key, _UNIT
    if kinds == {"P"}:
        return key, _PUNCTUATION
    return key if "S" in kinds and key[0] < _FIRST_PICTURE else _PICTURE_KEY, _SIGN
