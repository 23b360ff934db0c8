"""The listed words: Camel Morph's sheets (Khairallah et al. 2024), and our own function words."""

import csv
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

from shabaka.morphology.clitics import PRONOUNS, clitic, pronoun
from shabaka.morphology.nominals import Nominal, nominal_stems
from shabaka.morphology.paradigms import fixed_stems
from shabaka.morphology.spelling import is_word, lemma_spelling, unseated
from shabaka.morphology.tables import Clitic, Morpheme, Slot
from shabaka.morphology.tags import encode
from shabaka.morphology.verbs import Stem, Verb
from shabaka.treebank.files import read_lines

# The sheets leave a stem's changing end to a condition. Here is what each one stands for.
_VERB_ENDS = {
    "#-ay": ("", "aY"), "#-aY": ("", "aY"), "#-aw": ("", "aA"), "#-aA": ("", "yA"),
    "#-iy": ("", "iy"), "#-uw": ("", "uw"), "#-a>": ("a'", ""), "#-u&": ("u'", ""),
    "#-A'": ("aA'", ""), "#-iy'": ("iy'", ""), "#-uw'": ("uw'", ""), "#->ay": ("'", "aY"),
    "#->~ay": ("'~", "aY"), "#-}iy": ("'", "iy"),
}  # fmt: skip
_NOMINAL_ENDS = {
    "#iy": "iy", "#aY": "aY", "#aA": "aA", "#A'": "'", "#w'": "'", "#o'": "'", "#a>": "a>",
    "#A}": "}iy",
}  # fmt: skip
_NOMINAL_SHEETS = {
    "Adj": "ADJ", "Adj-Comp": "ADJ", "Adj-Num": "ADJ", "Noun-Quant": "NOUN", "Noun-Num": "NUM",
    "Noun-Prop": "PROPN",
}  # fmt: skip
_FIXED = {"gen:m": "Gender=Masc", "gen:f": "Gender=Fem", "num:p": "Number=Plur"}
_RATIONALITY = {"rat:r": "Rationality=Rational", "rat:i": "Rationality=Irrational"}
_OTHERS = {"adv": "ADV", "interj": "INTJ", "abbrev": "NOUN Abbr=Yes"}
_OTHER_COST = 12.0


def _rows(folder: Path, name: str) -> Iterator[dict[str, str]]:
    plain = folder / f"MSA-{name}.csv"
    for row in csv.DictReader(read_lines(plain if plain.exists() else f"{plain}.xz")):
        if row["DEFINE"] == "LEXICON" and is_word(row["FORM"]):
            yield row | {"ROOT": row["ROOT"] if "." in row["ROOT"] else ""}


def sheet_verbs(folder: Path) -> Iterator[Verb]:
    """The active stems. The passive and the imperative follow from them by rule."""
    imperfects = defaultdict(list)
    for row in _rows(folder, "Verb-LEX-IV"):
        imperfects[row["LEMMA"]].append(row)
    perfects = defaultdict(list)
    for row in _rows(folder, "Verb-LEX-PV"):
        perfects[row["LEMMA"]].append(row)
    for name, rows in perfects.items():
        others = imperfects[name]
        yield Verb(
            re.split("[-_]", name)[0].replace("layosa", "layos"),
            rows[0]["ROOT"],
            tuple(dict.fromkeys(stem for row in rows for stem in _verb_stems(row, True))),
            tuple(dict.fromkeys(stem for row in others for stem in _verb_stems(row, False))),
            "u" if others and "u-#" in others[0]["COND-S"] else "a",
            any("intrans" not in row["COND-S"] for row in rows),
        )


def _verb_stems(row: dict[str, str], is_perfect: bool) -> Iterator[Stem]:
    conditions = row["COND-S"].split()
    end, weak = next((_VERB_ENDS[each] for each in conditions if each in _VERB_ENDS), ("", ""))
    body = "'o" * (">-#" in conditions) + unseated(row["FORM"]) + end
    if row["COND-T"] == "c-suff":
        yield Stem(body, weak, "consonant")
    elif row["COND-T"] == "v-suff":
        yield Stem(body, weak, "vowel,doubled" if "gem" in conditions else "vowel")
    elif len(end) == 3:  # hollow, with a last hamza
        short = "a" if is_perfect and body[0] in "'{" else "i" if is_perfect else end[0]
        yield from (Stem(body, "", "vowel"), Stem(f"{body[:-3]}{short}'", "", "consonant"))
    else:
        yield Stem(body, weak)


def sheet_nominals(folder: Path) -> Iterator[Nominal]:
    for name, upos in _NOMINAL_SHEETS.items():
        for row in _rows(folder, f"{name}-LEX"):
            conditions, features = row["COND-S"].split(), row["FEAT"].split()
            if upos == "NUM" and "X100" not in conditions:
                continue  # The function words have these, as PADT lemmatizes them.
            end = next((_NOMINAL_ENDS[c[:3]] for c in conditions if c[:3] in _NOMINAL_ENDS), "")
            known = _FIXED | (_RATIONALITY if upos == "PROPN" else {})
            fixed = [known[each] for each in features if each in known]
            declension = "none" if "Mono" in conditions else "diptote" * ("#dip" in conditions)
            yield Nominal(
                re.split("[-_]", row["LEMMA"])[0], upos, row["FORM"] + end,
                tuple((row["COND-T"] or "MS").split("||")),
                " ".join(fixed + ["NumForm=Word"] * (upos == "NUM")), row["ROOT"],
                # The sheets call nearly every name a diptote.
                "" if upos == "PROPN" and declension != "none" else declension,
            )  # fmt: skip


def sheet_particles(folder: Path) -> Iterator[Morpheme]:
    for row in _rows(folder, "Other-LEX"):
        if tag := _OTHERS.get(row["FEAT"].split()[0].removeprefix("pos:")):
            lemma = lemma_spelling(row["LEMMA"])
            stem = Morpheme(Slot.STEM, row["FORM"], "", encode(tag), _OTHER_COST, lemma=lemma)
            yield from fixed_stems(stem, "particle", "none")


def function_words() -> Iterator[Morpheme]:
    text = (files("shabaka.data") / "function_words.toml").read_text("utf-8")
    for group in tomllib.loads(text)["words"]:
        cost = float(group.get("cost", 6))
        for form in group["forms"].split():
            surface, *rest = form.split("/")
            lemma = rest[0] if rest else surface
            if "inflections" in group:
                upos, _, fixed = group["tag"].partition(" ")
                inflections = tuple(group["inflections"].split(","))
                yield from nominal_stems(Nominal(lemma, upos, surface, inflections, fixed), cost)
                continue
            stem = Morpheme(
                Slot.STEM, surface, "", encode(group["tag"]), cost, rest[1] if rest[1:] else None,
                lemma=lemma_spelling(lemma),
                before=_tokens(group.get("before")), after=_tokens(group.get("after")),
            )  # fmt: skip
            kinds = group.get("host", "particle"), group.get("enclitic", "none")
            yield from fixed_stems(stem, *kinds, group.get("paradigm", "fixed"))


def _tokens(text: str | None) -> tuple[Clitic, ...]:
    if text is None:
        return ()
    surface, tag = text.split("/")
    return (pronoun(surface, tag) if surface in (*PRONOUNS, "y") else clitic(surface, tag),)
