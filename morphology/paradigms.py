"""From stems to a whole part of a lexicon, with the affixes that they need."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from shabaka.morphology.clitics import clitics
from shabaka.morphology.nominals import nominal_suffixes
from shabaka.morphology.spelling import letters
from shabaka.morphology.tables import Morpheme, Slot, compile_part
from shabaka.morphology.tags import MASKS, decode, encode
from shabaka.morphology.verbs import verb_suffixes
from shabaka.storage.section import Section

_SUFFIXES = {
    "fixed": [Morpheme(Slot.SUFFIX, "", "paradigm=fixed")],
    "adverbial": [
        Morpheme(Slot.SUFFIX, vowel, f"paradigm=adverbial {asks}", encode(f"Case={case}"), cost)
        for vowel, case, cost, asks in [
            ("a", "Acc", 0.0, "case=Acc enclitic=none,genitive"),
            ("i", "Gen", 1.0, "enclitic=none,genitive"),
            ("i", "Acc,Gen", 0.0, "enclitic=y"),
        ]
    ],
}


def fixed_stems(
    stem: Morpheme, host: str, enclitic: str, paradigm: str = "fixed"
) -> Iterator[Morpheme]:
    """A whole form that takes only clitics."""
    if host == "particle" and enclitic == "none" and len(letters(stem.surface)) == 1:
        host = "letter"
    features = decode(stem.tag & (MASKS["Case"] | MASKS["Mood"]))[1]
    category = f"host={host} paradigm={paradigm} enclitic={enclitic} state=Cons"
    category += "".join(f" {name.lower()}={values}" for name, values in features.items())
    category += " onset=none" * (host == "imperfect")
    yield stem._replace(category=f"{category} initial=other")
    if host != "particle" and letters(stem.surface).startswith("Al") and not stem.before:
        # After li, an article that is part of the word is written as any other.
        yield stem._replace(
            surface=re.sub("^A(l(?=l))?", "", stem.surface),
            category=f"{category} initial=elided",
            restored=stem.restored or re.sub("[aiuoFNK~]", "", stem.surface),
        )


def with_affixes(stems: Iterable[Morpheme]) -> list[Morpheme]:
    """Equal stems become one, at the least of their costs."""
    cheapest: dict[Morpheme, Morpheme] = {}
    for stem in stems:
        key = stem._replace(cost=0.0)
        if key not in cheapest or stem.cost < cheapest[key].cost:
            cheapest[key] = stem
    categories = {stem.category for stem in cheapest}
    paradigms = sorted({each.split("paradigm=")[1].split()[0] for each in categories})
    suffixes = [suffix for paradigm in paradigms for suffix in _suffixes(paradigm)]
    return [*clitics(), *suffixes, *cheapest.values()]


def compile_stems(stems: Iterable[Morpheme]) -> Section:
    return compile_part(with_affixes(stems))


@cache
def _suffixes(paradigm: str) -> list[Morpheme]:
    if paradigm in _SUFFIXES:
        return _SUFFIXES[paradigm]
    return list((nominal_suffixes if paradigm.startswith("nominal") else verb_suffixes)(paradigm))
