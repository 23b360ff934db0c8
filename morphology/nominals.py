"""Declension. A stem's last letters, its tail, go with the suffix if they change before one.

The inflections are named as in Camel Morph: MS, MD, MP, FS, FD and FP, by the suffix's own
gender and number. A broken plural is a stem that declines as MS or FS.
"""

import re
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from shabaka.morphology.clitics import POSSESSED
from shabaka.morphology.spelling import lemma_spelling, letters, seated, unseated, with_long_vowels
from shabaka.morphology.tables import Morpheme, Slot
from shabaka.morphology.tags import encode

INFLECTIONS = ("MS", "MD", "MP", "FS", "FD", "FP")


class Nominal(NamedTuple):
    lemma: str
    upos: str
    stem: str  # without its inflection, and so without a ta marbuta
    inflections: tuple[str, ...]
    fixed: str = ""  # functional features that the suffix does not show, and lexical ones
    root: str = ""
    declension: str = ""  # triptote, diptote, both or none; by default, as its pattern has it


_GENDERS, _NUMBERS = {"M": "Masc", "F": "Fem"}, {"S": "Sing", "D": "Dual", "P": "Plur"}
_CASES = ("Nom", "Acc", "Gen")
# By case: indefinite, with the article, and in construct.
_ENDINGS = {
    "MS": ("N FA K", "u a i", "u a i"),
    "FS": ("apN apF apK", "apu apa api", "apu apa api"),
    "MD": ("aAni ayoni ayoni", "aAni ayoni ayoni", "aA ayo ayo"),
    "FD": ("ataAni atayoni atayoni", "ataAni atayoni atayoni", "ataA atayo atayo"),
    "MP": ("uwna iyna iyna", "uwna iyna iyna", "uw iy iy"),
    "FP": ("aAtN aAtK aAtK", "aAtu aAti aAti", "aAtu aAti aAti"),
}
_DIPTOTE = {"MS": "u a a", "FS": "apu apa apa"}
_COSTS = {"MS": 0.0, "FS": 0.0, "MD": 4.0, "FD": 4.0, "MP": 1.5, "FP": 1.0}
# Verse gives a diptote tanween and lengthens a last vowel, and many write قاضي for قاضٍ.
_LICENCE_COST = 6.0
_TAIL = re.compile(r"(?<=.)((aA|iy|uw|ayo?|awo?|[aiuo])'(iy|aY)?|iy|aY|aA)$")
_DIPTOTE_PATTERN = re.compile(
    r".a.~?aA.(i.|iy.|~)|(\||.awaA).i.|(.u.a.|>a.o.i.|>a.i.~|.a.o.)aA'|>a.o.a.|>a.a.~|.[aiu].o.aY"
)


def without_ta_marbuta(form: str) -> str:
    return re.sub("a?p$", "", re.sub("a?Ap$", "aY", form))


def inflection_tag(inflection: str) -> int:
    return encode(f"Gender={_GENDERS[inflection[0]]} Number={_NUMBERS[inflection[1]]}")


def split_tail(stem: str) -> tuple[str, str]:
    stem = with_long_vowels(stem)
    # Without vowels, a last alif still shows what is before it.
    stem = re.sub("(?<=[^aiu])(?=(A'?|Y)$)", "a", stem)
    ending = re.search(r"(.{0,3})[>&}'|](iy|aY)?$", stem)
    abstract = stem[: ending.start()] + unseated(ending[0]) if ending else stem
    match = _TAIL.search(abstract)
    if not match:
        return stem, ""
    body = abstract[: match.start()]
    return seated(f"{body}ab")[:-2] if ending and "'" in body else body, match[0]


def nominal_stems(nominal: Nominal, cost: float) -> Iterator[Morpheme]:
    body, tail = split_tail(nominal.stem)
    declension, is_name = nominal.declension, nominal.upos == "PROPN"
    if is_name and nominal.inflections == ("MS",) and letters(nominal.stem)[-1] in "AYwy":
        declension = declension if nominal.stem.endswith("~") else "none"
    if declension == "none":
        body, tail = with_long_vowels(nominal.stem), ""
    elif not declension:
        is_open = is_name or letters(nominal.stem) == nominal.stem
        is_diptote = _DIPTOTE_PATTERN.fullmatch(with_long_vowels(nominal.stem).replace("{", "A"))
        declension = "both" if is_open or is_diptote else "triptote"
    category = (
        f"host=nominal paradigm=nominal:{tail} inflection={','.join(nominal.inflections)} "
        f"declension={declension.replace('both', 'triptote,diptote')} "
        f"enclitic={'none' if is_name else POSSESSED}"
    )
    stem = Morpheme(
        Slot.STEM, body, f"{category} initial={'lam' if body[0] == 'l' else 'other'}",
        encode(nominal.upos), cost, None, encode(nominal.fixed), lemma_spelling(nominal.lemma),
        nominal.root,
    )  # fmt: skip
    if "FP" in nominal.inflections and re.fullmatch(".[aiu].o.", body):
        # Such a plural often has a vowel for the sukun: حَلَقَات, خُطُوَات.
        plural = re.sub(r"inflection=\S+", "inflection=FP", stem.category)
        yield stem._replace(surface=body.replace("o", ""), category=plural)
        if nominal.inflections == ("FP",):
            return
        stem = stem._replace(category=stem.category.replace(",FP", ""))
    yield stem


def nominal_suffixes(paradigm: str) -> Iterator[Morpheme]:
    tail = paradigm.partition(":")[2]

    def suffixes(
        inflection: str, state: str, case: str, ending: str, declension: str, cost: float
    ) -> Iterator[Morpheme]:
        tag = inflection_tag(inflection) | encode(f"Case={case} Definite={state}")
        category = (
            f"paradigm={paradigm} inflection={inflection} state={state} "
            f"case={'Gen' if case == 'Gen' else 'Nom,Acc'} declension={declension}"
        )
        cost += _COSTS[inflection]
        for joined in _join(tail, ending, (inflection, state, case)):
            free = _spelled(joined, True)
            suffix = Morpheme(Slot.SUFFIX, free, f"{category} enclitic=none", tag, cost)
            yield suffix
            if state == "Cons":
                bound = joined.replace("p", "t").replace("aY", "aA")
                mine, kind = _before_my(bound, ending)
                for surface, enclitic in ((_spelled(bound, False), "genitive"), (mine, kind)):
                    yield suffix._replace(
                        surface=surface,
                        category=f"{category} enclitic={enclitic}",
                        restored=letters(mine if enclitic == "yya" else free),
                    )

    for (inflection, states), index in product(_ENDINGS.items(), range(3)):
        for state, endings in zip(("Ind", "Def", "Cons"), states, strict=True):
            cell = inflection, state, _CASES[index]
            ending = endings.split()[index]
            if state == "Ind" and inflection in _DIPTOTE:
                yield from suffixes(*cell, ending, "triptote", 0.0)
                yield from suffixes(*cell, ending, "diptote", _LICENCE_COST)
                yield from suffixes(*cell, _DIPTOTE[inflection].split()[index], "diptote", 0.0)
                if index == 1:  # after the لا that denies a whole kind, and in a call
                    yield from suffixes(*cell, _DIPTOTE[inflection].split()[1], "triptote", 3.0)
            else:
                yield from suffixes(*cell, ending, "triptote,diptote", 0.0)
            if inflection == "MS" and not tail:
                yield from suffixes(*cell, "", "none", 0.0)
            if cell == ("MS", "Def", "Acc") and not tail:
                yield from suffixes(*cell, "aA", "triptote,diptote", _LICENCE_COST)
            if cell[:2] == ("MS", "Ind") and index != 1 and tail.endswith("iy"):
                yield from suffixes(*cell, "", "triptote,diptote", _LICENCE_COST / 2)


def _join(tail: str, ending: str, cell: tuple[str, str, str]) -> list[str]:
    """A tail and an ending, in each way that they join."""
    inflection, state, case = cell
    start, weak = tail[:-2], tail[-2:]
    if weak == "iy":
        if inflection == "MP":
            return [start + ending]
        if inflection == "MS" and case != "Acc":
            return [f"{start}K" if state == "Ind" and ending else tail]
    elif weak in ("aY", "aA"):
        if inflection == "MS":
            return [f"{start}F{weak[1]}" if ending[0] in "NFK" else tail]
        if inflection == "MP":
            return [f"{start}a{ending[1]}o{ending[2:]}"]
        if inflection in ("FS", "FD"):
            return [f"{start}aA{ending[1:]}"]
        glides = "yw" if weak == "aA" or inflection == "FP" else "y"
        return [f"{start}a{glide}{ending}" for glide in glides]
    elif tail in ("aA'", "a'") and ending == "FA":
        return [f"{tail}F", f"{tail}FA"]
    elif tail == "aA'" and inflection in ("MD", "FP"):
        return [tail + ending, f"aAw{ending}"]
    return [tail + ending]


def _before_my(bound: str, ending: str) -> tuple[str, str]:
    """The suffix before the first person's pronoun, and which form that takes."""
    if bound.endswith("aA"):
        return _spelled(bound, False), "ya"
    if match := re.search("(iya?|uw|a[yw]o)$", bound):
        return _spelled(
            bound[: match.start()] + ("ay" if match[0][0] == "a" else "iy"), False
        ), "yya"
    return _spelled(f"{bound[: -1 if ending else None]}i", False), "y"


def _spelled(text: str, is_final: bool) -> str:
    return seated(f"b{text}", is_final)[1:]
