"""The tag sets of Marton, Habash and Rambow (2013). docs/training.md gives each one's source."""

import re
import tomllib
from collections.abc import Callable
from functools import cache

from shabaka.storage.files import data_file
from shabaka.treebank.arabic import to_buckwalter
from shabaka.treebank.features import ADJECTIVES, NA, NOUNS, Morphology
from shabaka.treebank.forms import fold_alifs
from shabaka.treebank.sentence import Role
from shabaka.treebank.tags import reduce_tag, stem_tag


def _by_member(**classes: str) -> dict[str, str]:
    return {member: name for name, members in classes.items() for member in members.split()}


# By the part of speech, or else by its first part.
_CORE12 = _by_member(
    V="verb",
    N="noun digit",
    AJ="adj",
    AV="adv",
    PN="noun_prop foreign latin",
    PRO="pron",
    REL="pron_rel adv_rel",
    P="prep",
    C="conj",
    PRT="part interj verb_pseudo",
    AB="abbrev",
    PNX="punc",
)
# The stems that are not the part of speech in capitals, or its two parts in reverse.
_STEMS = {
    "digit": "NOUN_NUM",
    "latin": "FOREIGN",
    "part_det": "DET",
    "part_restrict": "RESTRIC_PART",
}
_GENDERS = {"m": "MASC", "f": "FEM"}
_NUMBERS = {"s": "SG", "d": "DU", "p": "PL"}
_CASES = {"n": "NOM", "a": "ACC", "g": "GEN"}
_MARKS = _by_member(DOT=".", COMMA=", ،", QUOTE="\" ' « » “ ”", PRN="( )", DASH="- – —")
_PARTICLES = _by_member(PREP="في من علي الي عن ك", NEG="لا لم لن", An="ان", V="قد سوف س")
_PARTICLES |= _by_member(w="و", f="ف", b="ب", l="ل")
_SUFFIX = re.compile("(?:ات|ان|ون|ين|[ةياو])$")


def core12(token: Morphology) -> str:
    name = token.part_of_speech
    return _CORE12.get(name) or _CORE12.get(name.partition("_")[0], "N")


def core12_extended(token: Morphology) -> str:
    return "-".join([core12(token), token.article, token.person, token.number, token.gender])


def catib_extended(token: Morphology) -> str:
    """The CATiB tag, split by what the spelling shows."""
    tag, form = token.catib, fold_alifs(token.form)
    if tag == "PNX":
        return f"PNX-{_MARKS[form]}" if form in _MARKS else tag
    if tag == "PRT":
        name = _PARTICLES.get(form) or ("mA" if len(form) > 2 and form.endswith("ما") else None)
        return f"PRT-{name}" if name else tag
    if tag == "PROP":
        return "NOM-PROP"
    if tag != "NOM":
        return f"{tag}-s" if form.startswith(("سي", "ست", "سن", "سا")) else tag
    if any(map(str.isdigit, form)):
        return "NUM-NOM"
    if closed := _closed_nominals().get(form):
        return closed
    tag = "Al-NOM" if token.form.startswith("ال") else tag
    return f"{tag}-{to_buckwalter(found[0])}" if (found := _SUFFIX.search(token.form)) else tag


@cache
def _closed_nominals() -> dict[str, str]:
    classes = tomllib.loads(data_file("word_classes.toml").read_text("utf-8"))
    tags = {"noun_prepositions": "NOM-PREP", "personal_pronouns": "NOM-PRON"}
    return {fold_alifs(form): tag for name, tag in tags.items() for form in classes[name].split()}


def own_tag(token: Morphology) -> str:
    """The token's PATB tag, or else the nearest one that its features spell."""
    if token.patb_tag != NA:
        return token.patb_tag
    name = token.part_of_speech
    agreement = "".join(each for each in (token.person, token.gender, token.number) if each != NA)
    agreement = agreement.upper()
    if name == "verb":
        return _verb_tag(token, agreement)
    first, _, second = name.upper().partition("_")
    if name in NOUNS or name in ADJECTIVES:
        return "+".join([*["DET"] * (token.article == "y"), name.upper(), *_suffixes(token)])
    stem = _STEMS.get(name) or (f"{second}_{first}" if second else first)
    if name == "pron" and token.role is Role.ENCLITIC and token.case == "g":
        stem = "POSS_PRON"
    return f"{stem}_{agreement}" if agreement and name in ("pron", "pron_dem") else stem


def _verb_tag(token: Morphology, agreement: str) -> str:
    voice = "_PASS" if token.voice == "p" else ""
    if token.aspect == "i":
        mood = f"+IVSUFF_MOOD:{token.mood.upper()}" if token.mood in ("i", "s", "j") else ""
        return f"IV{agreement}+IV{voice}{mood}"
    stem = "CV" if token.aspect == "c" else "PV"
    return f"{stem}{voice}+{stem}SUFF_SUBJ:{agreement}" if agreement else f"{stem}{voice}"


def _suffixes(token: Morphology) -> list[str]:
    case = _CASES.get(token.case)
    ending = [f"CASE_{'INDEF' if token.state == 'i' else 'DEF'}_{case}"] if case else []
    if token.gender not in _GENDERS or token.number not in _NUMBERS:
        return ending
    suffix = f"NSUFF_{_GENDERS[token.gender]}_{_NUMBERS[token.number]}"
    if token.number == "d" or suffix == "NSUFF_MASC_PL":
        return [suffix + (f"_{case}" if case else "") + ("_POSS" if token.state == "c" else "")]
    return ending if suffix == "NSUFF_MASC_SG" else [suffix, *ending]


def buckwalter(token: Morphology) -> str:
    is_lacking = token.patb_tag == NA and token.analyzer_tag != NA
    return token.analyzer_tag if is_lacking else own_tag(token)


def core44(token: Morphology) -> str:
    tag = own_tag(token)
    return stem_tag(tag) or tag


def penn(token: Morphology) -> str:
    return reduce_tag(own_tag(token), "bies")


def kulick(token: Morphology) -> str:
    """PENN with the article, and with quantifiers, ordinals and the commonest marks apart."""
    stem = core44(token)
    if stem == "PUNC":
        return f"PUNC-{_MARKS[token.form]}" if token.form in _MARKS else stem
    tag = {"NOUN_QUANT": stem, "ADJ_NUM": stem, "DEM_PRON": "DEM"}.get(stem) or penn(token)
    return f"DT+{tag}" if token.article == "y" else tag


def extended_reduced(token: Morphology) -> str:
    """ERTS: PENN with the article, gender and number."""
    marks = "".join(each for each in (token.gender, token.number) if each != NA).upper()
    tag = f"{'D' if token.article == 'y' else ''}{penn(token)}"
    return f"{tag}_{marks}" if marks else tag


TAG_SETS: dict[str, Callable[[Morphology], str]] = {
    "CATIB6": lambda token: token.catib,
    "CATIBEX": catib_extended,
    "CORE12": core12,
    "CORE12EX": core12_extended,
    "CORE44": core44,
    "PENN": penn,
    "KULICK": kulick,
    "ERTS": extended_reduced,
    "BW": buckwalter,
    "UPOS": lambda token: token.upos,
}
