"""The analyzer that needs no database: rules for Arabic clitics, and a treebank's lexicon."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from shabaka.lattice.affixes import ARTICLE
from shabaka.lattice.analysis import Analysis
from shabaka.lattice.lexicon import Lexicon, decode, first_letter, is_split
from shabaka.treebank.arabic import normalize_alif
from shabaka.treebank.clitics import PREPOSITIONS, PRONOUNS
from shabaka.treebank.forms import LONE_HA, clean, fold, is_plain

# Longer runs of letters are several words typed without spaces, or no words at all.
_LONGEST_WORD = 30


@dataclass(frozen=True, slots=True)
class BuiltinAnalyzer:
    lexicon: Lexicon

    def analyze(self, word: str) -> list[Analysis]:
        if len(word) > _LONGEST_WORD or not is_plain(word):
            return [Analysis((word,))]
        lexicon = self.lexicon
        found: dict[tuple[str, ...], Analysis] = {}
        for form in (word, *lexicon.restored.values(word)):
            found[form,] = Analysis((form,))
        for analysis in apply_rules(word):
            forms, base, _ = analysis
            if len(forms) == 1:
                continue
            key = fold(forms[base])
            # Rare proclitics that look like the start of many words need a known host.
            is_rare = base > 0 and (forms[0] == QUESTION or forms[base - 1] in GLUED_PARTICLES)
            if is_rare and key not in lexicon.tags:
                continue
            found.setdefault(forms, analysis)
            for host in self._other_spellings(forms[base], key):
                if (respelled := (*forms[:base], host, *forms[base + 1 :])) not in found:
                    found[respelled] = Analysis(respelled, base)
        for text in lexicon.analyses.values(fold(word)):
            # Other ways to write the whole word are other words, or other writers' habits.
            if is_split(text):
                seen = decode(text)
                found.setdefault(seen.forms, seen)
        return list(found.values())

    def analyze_all(self, words: Sequence[str]) -> list[Sequence[Analysis]]:
        """The words are as they were written."""
        forms = map(clean, words)
        return [
            [Analysis((LONE_HA,))] if each == LONE_HA[0] else self.analyze(each) for each in forms
        ]

    def complete(self, word: str, analyses: Sequence[Analysis]) -> Sequence[Analysis]:
        """It has no readings to add to someone else's analyses."""
        return analyses

    def _other_spellings(self, host: str, key: str) -> list[str]:
        """The host as the treebank has it, and with a hamza that was left out."""
        seen = self.lexicon.spellings.values(key)
        spellings = [spelling.removesuffix("+") for spelling in seen] if seen else []
        first = first_letter(host)
        if host[first] == "ا" and not host.startswith("ال", first):
            spellings += [host[:first] + alif + host[first + 1 :] for alif in "أإ"]
        return spellings


QUESTION = "أ"
# Words of their own, which many writers join to the next one.
GLUED_PARTICLES = ("لا", "ما", "يا")

_CONJUNCTIONS = "وف"
_FUTURE = "س"
_IMPERFECT_PREFIXES = "يتنأاآ"
_SHORTEST_HOST = 2
LONGEST_STRANDED = 4
_STRANDED = re.compile(f"([{_CONJUNCTIONS}])?([لبك])?({ARTICLE})?")

# How the end of a host, as written before a pronoun, is spelled on its own.
_HOST_ENDINGS = {
    "ت": ("ة",),
    "ا": ("ى",),
    "ئ": ("ء", "أ"),
    "ؤ": ("ء", "أ"),
    "آ": ("أى",),
    "و": ("وا",),
}
# Treebanks differ on whether these get their alif maqsura back.
PREPOSITIONS_IN_YA = ("علي", "الي", "لدي")

# Words in which two letters have merged into one, keyed with bare alifs.
_FUSED = {
    "مما": [("من", "ما")],
    "ممن": [("من", "من")],
    "عما": [("عن", "ما")],
    "عمن": [("عن", "من")],
    "فيما": [("في", "ما")],
    "فيمن": [("في", "من")],
    "الا": [("أن", "لا")],
    "منا": [("من", "نا")],
    "عنا": [("عن", "نا")],
    "انا": [("إن", "نا"), ("أن", "نا")],
    "لكنا": [("لكن", "نا")],
    "لدي": [("لدي", "ي"), ("لدى", "ي")],
    "علي": [("علي", "ي"), ("على", "ي")],
    "الي": [("إلي", "ي"), ("إلى", "ي")],
}

# Most words have no clitic at one end or the other, which their letter there shows at once.
_FIRST_LETTERS = {QUESTION, _FUTURE, *_CONJUNCTIONS, *PREPOSITIONS} | {
    particle[0] for particle in GLUED_PARTICLES
}
_LAST_LETTERS = {*"أإآٱ"} | {word[-1] for word in (*PRONOUNS, *_FUSED)}


def apply_rules(word: str) -> Iterator[Analysis]:
    """Every way to read a clean word as clitics and a host, the whole word first."""
    for proclitics, rest in _strip_proclitics(word):
        base = len(proclitics)
        if len(rest) >= _SHORTEST_HOST or not proclitics:
            yield Analysis((*proclitics, rest), base)
        if rest[-1] not in _LAST_LETTERS:
            continue
        if _is_preposition_with_pronoun(rest) and _takes_preposition(proclitics):
            yield Analysis((*proclitics, rest[0], rest[1:]), base)
        for host, enclitic in _strip_enclitic(rest):
            yield Analysis((*proclitics, host, enclitic), base)


def split_stranded(word: str) -> Analysis | None:
    """The analysis of proclitics whose host is a number, a quotation or a foreign word."""
    match = _STRANDED.fullmatch(word.replace("لل", "ل" + ARTICLE))
    forms = tuple(filter(None, match.groups())) if match else ()
    return Analysis(forms, len(forms) - 1) if forms else None


def _is_preposition_with_pronoun(word: str) -> bool:
    return word[0] in "لب" and word[1:] in PRONOUNS and word[1:] != "ني"


def _takes_preposition(proclitics: tuple[str, ...]) -> bool:
    return not proclitics or proclitics[-1] in (QUESTION, *_CONJUNCTIONS)


def _strip_proclitics(word: str) -> list[tuple[tuple[str, ...], str]]:
    splits: list[tuple[tuple[str, ...], str]] = [((), word)]
    if word[0] not in _FIRST_LETTERS:
        return splits
    for letters in (QUESTION, _CONJUNCTIONS):
        splits += [
            ((*clitics, rest[0]), rest[1:])
            for clitics, rest in splits
            if rest[0] in letters and len(rest) > 1
        ]
    for clitics, rest in splits.copy():
        first, host = rest[0], rest[1:]
        if len(host) < _SHORTEST_HOST or _is_preposition_with_pronoun(rest):
            continue
        is_imperfect = host[0] in _IMPERFECT_PREFIXES and len(host) > _SHORTEST_HOST
        if first in PREPOSITIONS or (first == _FUTURE and is_imperfect):
            splits.append(((*clitics, first), host))
        if first == host[0] == "ل":
            # The article loses its alif after li, and its lam too before another lam.
            splits += [((*clitics, first), lost + host) for lost in (ARTICLE[0], ARTICLE)]
        if rest.startswith(GLUED_PARTICLES) and len(host) > _SHORTEST_HOST:
            splits.append(((*clitics, rest[:2]), rest[2:]))
    return splits


def _strip_enclitic(word: str) -> Iterator[tuple[str, str]]:
    yield from _FUSED.get(normalize_alif(word), ())
    for length in (1, 2, 3):
        host, pronoun = word[:-length], word[-length:]
        if pronoun not in PRONOUNS or len(host) < _SHORTEST_HOST or host[-1] in "ةى":
            continue
        yield host, pronoun
        for ending in _HOST_ENDINGS.get(host[-1], ()):
            yield host[:-1] + ending, pronoun
        if host.endswith("تمو"):
            yield host[:-1], pronoun
        if normalize_alif(host) in PREPOSITIONS_IN_YA:
            yield host[:-1] + "ى", pronoun
