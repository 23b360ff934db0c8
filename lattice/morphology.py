"""What the shape of an Arabic token says about it, without a lexicon."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from shabaka.treebank.arabic import is_arabic, normalize_alif, strip_diacritics

ARTICLE = "ال"

_SUFFIXES = {
    *("يتين", "يتان", "يات", "يون", "يين", "تين", "تان"),
    *("ية", "يا", "ات", "ون", "ين", "ان", "وا", "نا", "تا", "تي", "تم", "اء"),
    *("ة", "ي", "ى", "ا", "ت", "و", "ن"),
}
_PREFIXES = {
    *("است", "يست", "تست", "نست", "مست", "يت", "تت", "نت", "مت", "ان", "ين"),
    *("ا", "ي", "ت", "ن", "م"),
}
_RADICALS = 3
_LONGEST_TEMPLATE = 7
_WEAK_LETTERS = "اويىءئؤ"
# Derivation adds these in a stem's first letters: ista-, in-, mu-, ta-, ifta'ala.
_AUGMENTS = ("تمن", "تسن", "ت")


class Shape(NamedTuple):
    """A guess at a token's parts. `prefix` is also the start of `stem`."""

    article: bool
    prefix: str
    stem: str
    suffix: str


# The analyses of one word ask about the same few hosts again and again.
@lru_cache(256)
def shape(form: str) -> Shape:
    """Take the article and the longest inflectional suffix off an undiacritized form."""
    article = form.startswith(ARTICLE) and len(form) > len(ARTICLE) + 1
    stem = form[len(ARTICLE) :] if article else form
    suffix = prefix = ""
    for length in (4, 3, 2, 1):
        # Ta marbuta is never a radical, however short the rest.
        end = stem[-length:]
        if end in _SUFFIXES and (len(stem) - len(end) >= _RADICALS or end == "ة"):
            stem, suffix = stem.removesuffix(end), end
            break
    if len(stem) >= _RADICALS:
        for length in (3, 2, 1):
            if length < len(stem) and stem[:length] in _PREFIXES:
                prefix = stem[:length]
                break
    return Shape(article, prefix, stem, suffix)


def template(stem: str) -> str:
    """The stem with its likely radicals masked, or "long" if it fits no Arabic pattern.

    >>> template("مفعول") == "م__و_"
    True
    """
    if len(stem) > _LONGEST_TEMPLATE:
        return "long"
    augments = _AUGMENTS[: len(stem) - _RADICALS + 1] if len(stem) > _RADICALS else ()
    return "".join(
        letter if letter in _WEAK_LETTERS or (i < len(augments) and letter in augments[i]) else "_"
        for i, letter in enumerate(stem)
    )


def describe(form: str) -> list[str]:
    """Features of one token, known or not, as `name=value`; none if it is not Arabic."""
    if not is_arabic(form):
        return []
    article, prefix, stem, suffix = shape(normalize_alif(strip_diacritics(form)))
    state = "definite" if article else "bare"
    pattern = template(stem)
    return [
        f"article={state}",
        f"prefix={state}:{prefix}",
        f"suffix={state}:{suffix}",
        f"affixes={state}:{prefix[:1]}:{suffix}",
        f"template={pattern}",
        f"pattern={state}:{pattern}:{suffix}",
    ]
