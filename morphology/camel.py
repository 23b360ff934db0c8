"""A CAMeL Tools database as a part of a lexicon. This needs no CAMeL code."""

import math
import os
import re
import sys
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from shabaka.morphology.clitics import PRONOUNS, pronoun
from shabaka.morphology.spelling import lemma_spelling, letters, with_long_vowels
from shabaka.morphology.tables import Clitic, Morpheme, Slot, compile_part
from shabaka.morphology.tags import encode
from shabaka.storage.section import Section
from shabaka.treebank.arabic import to_buckwalter
from shabaka.treebank.errors import InputError, Place
from shabaka.treebank.files import FilePath, numbered_lines
from shabaka.treebank.tags import nearest_upos

# CAMeL takes these letters for each other.
KEY = str.maketrans("><|{Yp", "AAAAyh")
_UNJOINED = str.maketrans("", "", "+_#")
_GET_DATABASE = "camel_data -i morphology-db-msa-r13"
_INSTALLED = Path("data/morphology_db/calima-msa-r13/morphology.db")
_BROKEN = f"this is not a whole CAMeL database; get one with `{_GET_DATABASE}`"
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


def database_file(path: FilePath | None) -> Path:
    """A file, or the one in a folder, or by default the one that `camel_data` installs."""
    if path is None:
        home = "~/AppData/Roaming/camel_tools" if sys.platform == "win32" else "~/.camel_tools"
        path = Path(os.environ.get("CAMELTOOLS_DATA", home), _INSTALLED)
    file = Path(path).expanduser()
    return file / _INSTALLED.name if file.is_dir() else file


class Database:
    """The entries, numbered as the morphemes of a compiled part. Fields are read on demand."""

    def __init__(self, path: FilePath | None = None) -> None:
        file = database_file(path)
        if not file.is_file():
            remedy = f"run `{_GET_DATABASE}`, or name a file with --camel-db"
            raise InputError(f"there is no CAMeL database here; {remedy}", Place(str(file)))
        self.morphemes, self._fields = [Morpheme(Slot.ENCLITIC, "", "")], [b""]
        self._pairs: dict[str, list[tuple[str, str]]] = defaultdict(list)
        section = ""
        for number, line in numbered_lines(file):
            try:
                if line.startswith("###"):
                    section = line.strip().strip("#")
                elif section in _TABLES and line.strip():
                    (first, second), (left, right) = _TABLES[section], line.split()
                    self._pairs[section].append((f"{first}{left}", f"{second}{right}"))
                elif section in _SLOTS and line.strip():
                    self._add(_SLOTS[section], line, Place(str(file), number))
            except InputError:
                raise
            except ValueError:
                raise InputError(_BROKEN, Place(str(file), number)) from None
        if len(self._pairs) < len(_TABLES):
            raise InputError(_BROKEN, Place(str(file)))

    def _add(self, slot: Slot, line: str, place: Place) -> None:
        match, category, fields = line.split("\t")
        fields, match = f" {fields}", to_buckwalter(match.strip())
        if match == "NOAN":
            return  # The stem of CAMeL's own guesses.
        if slot is Slot.STEM and not _field(fields, "lex"):
            raise ValueError
        float(_field(fields, "pos_lex_logprob") or 0)
        surface = to_buckwalter(_field(fields, "diac")).translate(_UNJOINED).replace("AF", "FA")
        if slot is Slot.PREFIX and surface and not re.search(r" d3(tok|seg):\S", fields):
            problem = "this database has no d3tok tokenization; use calima-msa-r13 or one like it"
            raise InputError(problem, place)
        if letters(surface).translate(KEY) != match.translate(KEY):
            surface = match  # a variant spelling, whose vowels are not given
        surface += "#" * (slot is Slot.PREFIX and _field(fields, "prc0") == "Al_det")
        self.morphemes.append(Morpheme(slot, surface, sys.intern(f"{slot}{category}")))
        self._fields.append(fields.encode())

    def entry(self, index: int) -> Entry:
        entry = dict(item.partition(":")[::2] for item in self._fields[index].decode().split())
        if "lex" in entry:
            entry["lex"] = re.split("[_-]", entry["lex"])[0]
        return entry

    def compatibility(self, categories: Sequence[str]) -> NDArray[np.bool_]:
        numbers = {name: number for number, name in enumerate(categories)}
        compatible = np.zeros((len(numbers), len(numbers)), bool)
        compatible[numbers[""]] = compatible[:, numbers[""]] = True
        for first, second in (pair for table in self._pairs.values() for pair in table):
            if first in numbers and second in numbers:
                compatible[numbers[first], numbers[second]] = True
        return compatible


def _field(fields: str, name: str) -> str:
    start = fields.find(f" {name}:")
    return fields[start + 1 :].split(maxsplit=1)[0][len(name) + 1 :] if start >= 0 else ""


def tokens_of(entry: Entry) -> str:
    """With vowels; "+_" follows a proclitic and "_+" precedes an enclitic."""
    # Camel Morph gives a stem's tokens only where they differ from it. A few suffixes lack
    # `d3tok`, and CAMeL's own tokens then lose the pronoun.
    return entry.get("d3tok") or entry.get("diac" if "lex" in entry else "d3seg", "")


def compile_database(path: FilePath) -> Section:
    """A part for a `Lexicon`, with our own tags, lemmas and clitics."""
    database = Database(path)
    morphemes = (_described(each, database.entry(i)) for i, each in enumerate(database.morphemes))
    return compile_part(morphemes, database.compatibility)


def _described(morpheme: Morpheme, entry: Entry) -> Morpheme:
    slot, tokens = morpheme.slot, to_buckwalter(tokens_of(entry))
    *proclitics, rest = tokens.split("+_")
    base, *enclitics = rest.split("_+")
    if proclitics and letters(proclitics[-1]) == "Al":
        base = proclitics.pop() + base
    lemma = to_buckwalter(entry.get("lex", ""))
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
        *morpheme[:3], _tag(*[entry.get(key, "") for key in _FEATURES]),
        cost, re.sub("[aiuoFNK~#+_]", "", base).replace("{", "A"),
        encode(" ".join(functional)),
        lemma_spelling(lemma), root,
        before, after,
    )  # fmt: skip


@cache
def _tag(*values: str) -> int:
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
