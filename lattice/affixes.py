"""What the shape of an Arabic token says about it, without a lexicon."""

from __future__ import annotations

from typing import NamedTuple

from shabaka.parser_ext import lexicon as attributes

ARTICLE = "ال"

# Affixes are listed longest first.
AFFIXES = attributes.Affixes(
    article=ARTICLE.encode(),
    prefixes="است يست تست نست مست يت تت نت مت ان ين ا ي ت ن م".encode(),
    suffixes=(
        "يتين يتان يات يون يين تين تان ية يا ات ون ين ان وا نا تا تي تم اء ة ي ى ا ت و ن"
    ).encode(),
    # Ta marbuta is never a radical, however short the rest.
    sure_suffix="ة".encode(),
    weak_letters="اويىءئؤ".encode(),
    # Derivation adds these in a stem's first three letters: ista-, in-, mu-, ta-, ifta'ala.
    augments="تمن تسن ت".encode(),
    verb_prefixes="يتن".encode(),
)


class Shape(NamedTuple):
    """A guess at a token's parts. `prefix` is also the start of `stem`."""

    article: bool
    prefix: str
    stem: str
    suffix: str


def shape(form: str) -> Shape:
    """Take the article and the longest inflectional suffix off an undiacritized form."""
    article, prefix, suffix = AFFIXES.shape(form.encode("utf-8", "replace"))
    end = len(form) - suffix
    stem = form[len(ARTICLE) * article : end]
    return Shape(article, stem[:prefix], stem, form[end:])


def stem_key(form: str) -> str:
    """What the inflected forms of a folded host are likely to share."""
    return AFFIXES.shared_stem(form.encode("utf-8", "replace")).decode()


def template(stem: str) -> str:
    """The stem with its likely radicals masked, or "long" if it fits no Arabic pattern.

    >>> template("مفعول") == "م__و_"
    True
    """
    return AFFIXES.template(stem.encode("utf-8", "replace")).decode()
