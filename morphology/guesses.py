"""Patterns for unknown words, learned from the known stems. Their lemmas have no vowels."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from shabaka.morphology.nominals import Nominal, nominal_stems
from shabaka.morphology.spelling import ANY, CONSONANTS, RADICAL, letters
from shabaka.morphology.tables import Morpheme, Slot
from shabaka.morphology.tags import MASKS, encode
from shabaka.parser_ext.lexicon.lookup import LONGEST_WORD

_LEAST_STEMS = 25
# In nats. A name is the first guess at a word whose letters fit no common pattern.
_PATTERN_COST, _NAME_COST, _NOUN_COST, _LETTER_COST = 22.0, 12.0, 14.0, 0.8


def patterns(stems: Iterable[Morpheme]) -> Iterator[Morpheme]:
    counts = Counter(filter(None, map(_pattern, stems)))
    for pattern, count in counts.items():
        if count >= _LEAST_STEMS:
            yield pattern._replace(cost=_PATTERN_COST - 0.7 * math.log(count))
    for size in range(2, LONGEST_WORD + 1):
        stem = ANY * size
        kinds = [
            (Nominal(stem, "PROPN", stem, ("MS",), declension="none"), _NAME_COST),
            (Nominal(f"{stem}p", "PROPN", stem, ("FS",)), _NAME_COST + 2),
        ]
        if size > 2:
            kinds += [
                (Nominal(stem, "NOUN", stem, ("MS", "MD", "FP"), "Gender=Masc"), _NOUN_COST),
                (Nominal(f"{stem}p", "NOUN", stem, ("FS", "FD", "FP")), _NOUN_COST),
                (
                    Nominal(f"{stem}y", "ADJ", f"{stem}iy~", ("MS", "MD", "MP", "FS", "FD", "FP")),
                    _NOUN_COST,
                ),
            ]
        for nominal, cost in kinds:
            for each in nominal_stems(nominal, cost + _LETTER_COST * size):
                category = re.sub(" initial=other", "", each.category)
                yield each._replace(slot=Slot.PATTERN, category=f"{category} initial=other")


def _pattern(stem: Morpheme) -> Morpheme | None:
    """The stem with wildcards for its sound radicals, if its lemma shows them all too."""
    radicals = [radical for radical in stem.root.split(".") if radical in tuple(CONSONANTS)]
    if len(radicals) < 2 or stem.tag & encode("PROPN") or "paradigm=fixed" in stem.category:
        return None
    surface, lemma = _abstract(stem.surface, radicals), _abstract(letters(stem.lemma), radicals)
    if not (surface and lemma):
        return None
    root = ".".join(RADICAL if each in radicals else each for each in stem.root.split("."))
    category = stem.category.replace("initial=lam", "initial=other")
    return stem._replace(
        slot=Slot.PATTERN,
        surface=re.sub("[aiuo~]", "", surface),
        category=re.sub(r"declension=\S+", "declension=triptote,diptote", category),
        cost=0.0,
        fixed=stem.fixed & ~MASKS["Rationality"],
        lemma=lemma,
        root=root if RADICAL * len(radicals) == re.sub(f"[^{RADICAL}]", "", root) else "",
    )


def _abstract(text: str, radicals: list[str]) -> str | None:
    """From the end, since most of a pattern's own letters come first."""
    end = len(text)
    for radical in reversed(radicals):
        if (end := text.rfind(radical, 0, end)) < 0:
            return None
        text = f"{text[:end]}{RADICAL}{text[end + 1 :]}"
    return text
