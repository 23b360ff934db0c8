"""A CAMeL Tools database as a part of a lexicon. This needs no CAMeL code."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from shabaka.morphology.clitics import PRONOUNS, pronoun
from shabaka.morphology.spelling import lemma_spelling, letters, loosely, with_long_vowels
from shabaka.morphology.tables import Clitic, Morpheme, Slot, compile_part
from shabaka.morphology.tags import encode
from shabaka.storage.section import Section, pack_strings
from shabaka.treebank.arabic import to_buckwalter
from shabaka.treebank.errors import InputError, Place
from shabaka.treebank.files import FilePath, numbered_lines
from shabaka.treebank.tags import nearest_upos

NOTES = ("pos", "pattern", "gloss")
_SLOTS = {"PREFIXES": Slot.PREFIX, "STEMS": Slot.STEM, "SUFFIXES": Slot.SUFFIX}
_TABLES = {
    "TABLE AB": (Slot.PREFIX, Slot.STEM),
    "TABLE BC": (Slot.STEM, Slot.SUFFIX),
    "TABLE AC": (Slot.PREFIX, Slot.SUFFIX),
}
_GENDERS = {"m": "Gender=Masc", "f": "Gender=Fem"}
_NUMBERS = {"s": "Number=Sing", "d": "Number=Dual", "p": "Number=Plur"}
_FEATURES = {
    "per": {"1": "Person=1", "2": "Person=2", "3": "Person=3"},
    "asp": {"p": "Aspect=Perf", "i": "Aspect=Imp VerbForm=Fin", "c": "Mood=Imp VerbForm=Fin"},
    "vox": {"a": "Voice=Act", "p": "Voice=Pass"},
    "mod": {"i": "Mood=Ind", "s": "Mood=Sub", "j": "Mood=Jus"},
    "stt": {"i": "Definite=Ind", "d": "Definite=Def", "c": "Definite=Cons"},
    "cas": {"n": "Case=Nom", "a": "Case=Acc", "g": "Case=Gen"},
    "rat": {"r": "Rationality=Rational", "i": "Rationality=Irrational"},
    "form_gen": _GENDERS,
    "form_num": _NUMBERS,
    "pos": {
        "pron": "PronType=Prs", "pron_dem": "PronType=Dem", "pron_rel": "PronType=Rel",
        "abbrev": "Abbr=Yes", "prep": "AdpType=Prep",
    },
}  # fmt: skip
_PROCLITIC_TAGS = {"w": "CCONJ", "f": "CCONJ", "b": "ADP", "k": "ADP", "l": "ADP", "s": "AUX"}
_UNSEEN_LOG10, _CLITIC_COST = -7.0, 2.0

Entry = dict[str, str]


def compile_database(path: FilePath) -> Section:
    """Read a database file, or the one in a folder.

    The array `notes` has a string for each morpheme: its `NOTES`, with tabs between them.
    """
    file = Path(path).expanduser()
    file = file / "morphology.db" if file.is_dir() else file
    morphemes, notes = [Morpheme(Slot.ENCLITIC, "", "")], [""]
    pairs: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for section, cells, place in _rows(file):
        if section in _TABLES and len(both := " ".join(cells).split()) == 2:
            first, second = _TABLES[section]
            pairs[section].append((f"{first}{both[0]}", f"{second}{both[1]}"))
        elif section in _SLOTS and len(cells) == 3:
            entry = dict(item.partition(":")[::2] for item in cells[2].split())
            if cells[0] == "NOAN" or entry.get("lex", "").startswith("NOAN"):
                continue  # The stem of CAMeL's own guesses.
            try:
                morphemes.append(_morpheme(_SLOTS[section], cells[0].strip(), cells[1], entry))
            except ValueError as error:
                raise InputError(f"this entry cannot be read ({error})", place) from None
            notes.append("\t".join(entry.get(name, "") for name in NOTES))
        elif section in _TABLES or section in _SLOTS:
            raise InputError(f"this line of {section} has the wrong number of fields", place)
    if len(pairs) < len(_TABLES):
        remedy = "get one with `camel_data -i morphology-db-msa-r13`"
        raise InputError(f"this is not a whole CAMeL database; {remedy}", Place(str(file)))

    def compatibility(categories: Sequence[str]) -> NDArray[np.bool_]:
        numbers = {name: number for number, name in enumerate(categories)}
        compatible = np.zeros((len(numbers), len(numbers)), bool)
        compatible[numbers[""]] = compatible[:, numbers[""]] = True
        for first, second in (pair for table in pairs.values() for pair in table):
            if first in numbers and second in numbers:
                compatible[numbers[first], numbers[second]] = True
        return compatible

    part = compile_part(morphemes, compatibility)
    part.arrays["notes"] = pack_strings(notes)
    return part


def _rows(file: Path) -> Iterator[tuple[str, list[str], Place]]:
    section = ""
    for number, line in numbered_lines(file):
        if line.startswith("###") and line.rstrip().endswith("###"):
            section = line.strip().strip("#")
        elif line.strip():
            yield section, line.rstrip("\r\n").split("\t"), Place(str(file), number)


def _morpheme(slot: Slot, match: str, category: str, entry: Entry) -> Morpheme:
    surface = re.sub("[+_]", "", to_buckwalter(entry.get("diac", "").replace("ـ", "")))
    if slot is Slot.PREFIX and surface and not (entry.get("d3tok") or entry.get("d3seg")):
        raise ValueError("it has no d3tok tokenization; use calima-msa-r13 or one like it")
    # Camel Morph gives a stem's tokens only where they differ from it. A few suffixes lack
    # `d3tok`, and CAMeL's own tokens then lose the pronoun.
    tokens = to_buckwalter(entry.get("d3tok") or entry.get("d3seg") or entry.get("diac", ""))
    *proclitics, rest = tokens.split("+_")
    base, *enclitics = rest.split("_+")
    if proclitics and letters(proclitics[-1]) == "Al":
        base = proclitics.pop() + base
    if loosely(surface) != loosely(to_buckwalter(match)):
        surface = to_buckwalter(match)  # a variant spelling, whose vowels are not given
    lemma = to_buckwalter(re.split("[_-]", entry.get("lex", ""))[0])
    if slot is Slot.STEM and entry.get("pos") not in ("noun_prop", "abbrev"):
        lemma = with_long_vowels(lemma, is_vocalized=True)
    listed = entry.get("ud", "").split("+")
    before = tuple(
        Clitic(letters(form), lemma_spelling(form), encode(_upos(form, listed[index:])))
        for index, form in enumerate(proclitics)
    )
    case = "Acc" if "obj" in entry.get("enc0", "") else "Gen"
    after = tuple(_enclitic(form, case) for form in enclitics)
    cost = _CLITIC_COST * len(before + after)
    if slot is Slot.STEM:
        log10 = float(entry.get("pos_lex_logprob", "-inf"))
        cost -= max(_UNSEEN_LOG10, log10) * math.log(10)
    functional = _GENDERS.get(entry.get("gen", ""), ""), _NUMBERS.get(entry.get("num", ""), "")
    root = to_buckwalter(entry.get("root", "")) if "." in entry.get("root", "") else ""
    return Morpheme(
        slot, surface, f"{slot}{category}", _tag(slot, *[entry.get(key, "") for key in _FEATURES]),
        cost, re.sub("[aiuoFNK~#+_]", "", base).replace("{", "A"),
        encode(" ".join(functional)),
        lemma_spelling(lemma), root,
        before, after,
    )  # fmt: skip


@cache
def _tag(slot: Slot, *values: str) -> int:
    entry = dict(zip(_FEATURES, values, strict=True))
    if entry["asp"] in ("p", "c"):
        entry["mod"] = ""  # CAMeL calls these indicative.
    upos = "NOUN" if entry["pos"] == "abbrev" else nearest_upos(entry["pos"]) or ""
    return encode(
        " ".join([upos, *(_FEATURES[key].get(value, "") for key, value in entry.items())])
    )


def _upos(proclitic: str, listed: list[str]) -> str:
    if listed and listed[0] in ("ADP", "AUX", "CCONJ", "SCONJ", "PART", "PRON"):
        return listed[0]
    return _PROCLITIC_TAGS.get(letters(proclitic), "PART")


def _enclitic(form: str, case: str) -> Clitic:
    for surface in (*PRONOUNS, "y"):
        if letters(surface) == letters(form) and (surface == "ki") == (form == "ki"):
            return pronoun(surface, case)
    return Clitic(letters(form), lemma_spelling(form), encode("PRON" if "m" in form else "PART"))
