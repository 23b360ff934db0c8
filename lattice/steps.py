"""The normalization steps that rewrite one analysis. Most follow Abo Mokh and Kübler (2018)."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from shabaka.lattice.analysis import Analysis, Reading
from shabaka.lattice.conventions import HYPHENATED_NUMBER, Conventions, written_host
from shabaka.lattice.lexicon import Lexicon
from shabaka.lattice.morphology import ARTICLE
from shabaka.lattice.rules import PREPOSITIONS_IN_YA
from shabaka.treebank.arabic import normalize_alif, strip_diacritics
from shabaka.treebank.clitics import PRONOUNS
from shabaka.treebank.forms import fold

# The Penn escapes, and those that the paper reports from the SPMRL release.
_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LBR-": "(", "-RBR-": ")"}


class Learned(NamedTuple):
    """All that the steps know of a treebank."""

    conventions: Conventions
    lexicon: Lexicon


# A step gives None for an analysis that no treebank would have.
Step = Callable[[str, Analysis, Learned], Analysis | None]


def respell(analysis: Analysis, spell: Callable[[str], str]) -> Analysis:
    return Analysis(tuple(map(spell, analysis.forms)), analysis.base, analysis.readings)


def retag(reading: Reading, tags: tuple[str | None, ...]) -> Reading:
    return Reading(tags, *reading[1:])


def brackets(word: str, analysis: Analysis, learned: Learned) -> Analysis:
    bracket = _BRACKETS.get(analysis.forms[analysis.base])
    return _with_host(analysis, bracket) if bracket else analysis


def diacritics(word: str, analysis: Analysis, learned: Learned) -> Analysis:
    return respell(analysis, strip_diacritics)


def article(word: str, analysis: Analysis, learned: Learned) -> Analysis:
    forms, base, readings = analysis
    if not base:
        return analysis
    clitic = forms[base - 1]
    bare = normalize_alif(strip_diacritics(clitic))
    if bare == "ل" and base > 1 and strip_diacritics(forms[base - 2]) == "ل":
        clitic = ARTICLE
    elif bare != ARTICLE:
        return analysis
    return Analysis(
        (*forms[: base - 1], clitic + forms[base], *forms[base + 1 :]),
        base - 1,
        tuple([retag(each, each.tags[: base - 1] + each.tags[base:]) for each in readings]),
    )


def ta_marbuta(word: str, analysis: Analysis, learned: Learned) -> Analysis:
    return _before_pronoun(analysis, learned, "ة", "ت", learned.conventions.ta_marbuta)


def numbers(word: str, analysis: Analysis, learned: Learned) -> Analysis:
    if learned.conventions.joins_numbers and HYPHENATED_NUMBER.fullmatch(word):
        return Analysis((word,), 0, tuple(retag(each, ("NUM",)) for each in analysis.readings))
    return analysis


def alif_maqsura(word: str, analysis: Analysis, learned: Learned) -> Analysis:
    host, conventions = analysis.forms[analysis.base], learned.conventions
    if "ى" in host[:-1] and "ى" not in word[:-1]:
        # It only ever ends a token, but CAMeL restores some before a suffix.
        return _with_host(analysis, host.replace("ى", "ي", 1))
    if not _has_pronoun(analysis):
        return analysis
    if fold(host) not in PREPOSITIONS_IN_YA:
        return _before_pronoun(analysis, learned, "ى", "ا", conventions.alif_maqsura)
    return _with_host(
        analysis, host[:-1] + ("ى" if conventions.alif_maqsura_in_prepositions else "ي")
    )


def hamza_seat(word: str, analysis: Analysis, learned: Learned) -> Analysis:
    host = analysis.forms[analysis.base]
    if "ء" in host[:-1] and "ء" not in word:
        # Only a hamza that ends the host loses its seat, but CAMeL unseats some before a suffix.
        seat = next((letter for letter in reversed(word) if letter in "ئؤ"), "ء")
        return _with_host(analysis, host.replace("ء", seat, 1))
    if host[-1] not in "ءأئؤ" or not _has_pronoun(analysis):
        return analysis
    if not learned.conventions.hamza_seat:
        return _with_host(analysis, host[:-1] + (written_host(word, analysis) or host)[-1])
    return _with_host(analysis, host[:-1] + "ء") if host[-2:] in ("ائ", "اؤ") else analysis


def li_article(word: str, analysis: Analysis, learned: Learned) -> Analysis:
    forms, base, readings = analysis
    if not base or forms[base - 1] != "ل" or "لل" not in word:
        return analysis
    host = forms[base]
    if not learned.conventions.article_after_li:
        if not host.startswith(ARTICLE):
            return analysis
        return _with_host(analysis, host[2:] if host[2:3] == "ل" else host[1:])
    if host[0] != "ل" or _has_pronoun(analysis):
        return analysis
    known = learned.lexicon.tags
    if readings and readings[0].lemma:
        lemma = strip_diacritics(readings[0].lemma)
        if lemma[0] != "ل":
            return _with_host(analysis, "ا" + host)
        is_definite = ("prc0", "Al_det") in readings[0].feats
        return _with_host(analysis, ARTICLE + host) if is_definite else analysis
    if fold(host) not in known and fold("ا" + host) in known:
        return _with_host(analysis, "ا" + host)
    return analysis


def spelling(word: str, analysis: Analysis, learned: Learned) -> Analysis | None:
    """Analyzers correct the writer's hamza and final letter; a treebank may not, or otherwise."""
    conventions, host = learned.conventions, analysis.forms[analysis.base]
    is_split = len(analysis.forms) > 1
    if word.endswith("ة") and _has_pronoun(analysis):
        return None  # Writers leave the dots off ta marbuta, but hardly put them on a pronoun.
    if conventions.hamza_in_split_words if is_split else conventions.hamza_in_whole_words:
        seen = [
            each.removesuffix("+")
            for each in learned.lexicon.spellings[fold(host)]
            if each.endswith("+") == is_split
        ]
        alike = [each for each in seen if normalize_alif(each) == normalize_alif(host)]
        return _with_host(analysis, alike[0]) if alike and host not in alike else analysis
    written = written_host(word, analysis) if is_split else word
    if host.startswith(ARTICLE) and written.startswith("ل"):
        written = host[: len(host) - len(written)] + written
    if len(written) != len(host):
        return analysis
    # The letter before a pronoun is the business of other steps.
    return _with_host(analysis, written[:-1] + host[-1] if _has_pronoun(analysis) else written)


def _has_pronoun(analysis: Analysis) -> bool:
    forms, after = analysis.forms, analysis.base + 1
    return after < len(forms) and forms[after] in PRONOUNS


def _with_host(analysis: Analysis, host: str) -> Analysis:
    forms, base, readings = analysis
    return Analysis((*forms[:base], host, *forms[base + 1 :]), base, readings)


def _before_pronoun(
    analysis: Analysis, learned: Learned, alone: str, joined: str, restores: bool
) -> Analysis:
    """Spell a letter that ends a host as `alone`, but is written `joined` before a pronoun."""
    host = analysis.forms[analysis.base]
    if host[-1] != (joined if restores else alone) or not _has_pronoun(analysis):
        return analysis
    if not restores:
        return _with_host(analysis, host[:-1] + joined)
    # The joined letter may also be the word's own.
    restored, known = host[:-1] + alone, learned.lexicon.tags
    if lemma := analysis.readings and analysis.readings[0].lemma:
        is_meant = fold(strip_diacritics(lemma)) == fold(restored)
    else:
        is_meant = fold(restored) in known and fold(host) not in known
    return _with_host(analysis, restored) if is_meant else analysis
