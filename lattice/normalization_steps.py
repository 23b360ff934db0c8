"""The normalization steps, and the conventions of a treebank that they follow.

Most rewrite one analysis, after Abo Mokh and Kübler (2018). `words` and `names` go word by word,
where no rule gives the treebank's tokens.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from shabaka.lattice.affixes import ARTICLE
from shabaka.lattice.analysis import Analysis, Reading
from shabaka.lattice.builtin import PREPOSITIONS_IN_YA, apply_rules
from shabaka.lattice.lexicon import Lexicon, Observation, decode, first_letter
from shabaka.treebank.arabic import normalize_alif, strip_diacritics
from shabaka.treebank.clitics import PRONOUNS, tile
from shabaka.treebank.forms import fold, is_plain
from shabaka.treebank.sentence import Sentence

# A treebank restores a letter if it does so in more than this share of its chances. A final
# ta or alif is often just that, so the shares in PADT are either 0 or from 0.58 up.
_LEAST_RESTORED = 0.05
HYPHENATED_NUMBER = re.compile(r"\d+(?:-\d+)+")
# Dates have three parts, and are whole in any case.
_JOINED_NUMBER = re.compile(r"(?<!\S)\d+-\d+(?!\S)")
_SPLIT_NUMBER = re.compile(r"\d - \d")


class Conventions(NamedTuple):
    """What a treebank restores. The defaults are CATiB's."""

    ta_marbuta: bool = True  # before a pronoun
    alif_maqsura: bool = True  # written as alif before a pronoun
    alif_maqsura_in_prepositions: bool = True  # written as ya
    article_after_li: bool = True
    hamza_seat: bool = True  # before a pronoun
    hamza_in_split_words: bool = True
    hamza_in_whole_words: bool = False
    joins_numbers: bool = False

    @classmethod
    def learn(cls, sentences: Sequence[Sentence], default: Conventions) -> Conventions:
        """`default` decides where the sentences show nothing."""
        chances: Counter[str] = Counter()
        restored: Counter[str] = Counter()
        for seen, count in count_words(sentences).items():
            for name, is_restored in _evidence(seen.word, seen.analysis):
                chances[name] += count
                restored[name] += count * is_restored
        text = "\n".join(" ".join(token.form for token in each.tokens) for each in sentences)
        shown = {name: restored[name] / chances[name] > _LEAST_RESTORED for name in chances}
        joined, split = len(_JOINED_NUMBER.findall(text)), len(_SPLIT_NUMBER.findall(text))
        if joined != split:
            shown["joins_numbers"] = joined > split
        return default._replace(**shown)


def count_words(sentences: Sequence[Sentence]) -> Counter[Observation]:
    observed = (Observation.of(word) for sentence in sentences for word in sentence.words)
    return Counter(filter(None, observed))


def written_host(word: str, analysis: Analysis) -> str:
    """The letters of the word that its base accounts for."""
    start, end = tile(word, analysis.forms)[analysis.base]
    return word[start:end]


def _evidence(word: str, analysis: Analysis) -> Iterator[tuple[str, bool]]:
    """Each convention that had a chance to show in this word, and whether it restored."""
    forms, base = analysis.forms, analysis.base
    host, written = forms[base], written_host(word, analysis)
    if not written:
        return
    if base + 1 < len(forms):
        if normalize_alif(written) in PREPOSITIONS_IN_YA:
            yield "alif_maqsura_in_prepositions", host[-1] == "ى"
        elif written[-1] == "ت":
            yield "ta_marbuta", host[-1] == "ة"
        elif written[-1] == "ا":
            yield "alif_maqsura", host[-1] == "ى"
        elif written[-1] in "ئؤ":
            yield "hamza_seat", host[-1] in "ءأ"
    first = first_letter(written)
    if base and forms[base - 1] == written[0] == "ل":
        yield "article_after_li", host[0] == "ا"
    elif written[first] == "ا" and len(host) == len(written):
        yield "hamza_in_split_words" if forms[1:] else "hamza_in_whole_words", host[first] != "ا"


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


# PADT tags most names X. The others are UD's, CATiB's and the start of the PATB's.
_NAME_TAGS = ("X", "PROP", "NNP", "NOUN_PROP")
_OPEN_CLASSES = frozenset(["NOUN", "PROPN", "ADJ", "VERB", "NUM", "X", None])
_CLITIC_LETTERS = "وفبكلس"


def words(word: str, analyses: list[Analysis], lexicon: Lexicon) -> list[Analysis]:
    """Split function words as the treebank does, and put first a split that it has."""
    seen = [decode(each) for each in lexicon.analyses[fold(word)]]
    if not seen or not analyses:
        return analyses
    splits: dict[str, Analysis] = {}
    for each in seen:
        splits.setdefault(_split(each), each if len(each.forms) > 1 else Analysis((word,)))
    usual = splits[_split(seen[0])]
    fitted = []
    for each in analyses:
        if not _is_function_word(each):
            fitted.append(each)
            continue
        # How an analyzer splits such a word is its habit, and says nothing of this occurrence.
        others = {_split(other) for other in analyses if other is not each}
        fitted += [
            each if split == _split(each) else _resplit(each, like)
            for split, like in splits.items()
            if split not in others
        ] or [each]
    if _split(fitted[0]) in splits or _is_name(usual, lexicon):
        return fitted
    offered = next((each for each in fitted if _split(each) in splits), None)
    # Merging gives a moved analysis its readings back.
    return [offered._replace(readings=()) if offered else _resplit(analyses[0], usual), *fitted]


def names(word: str, analyses: list[Analysis], lexicon: Lexicon) -> list[Analysis]:
    """Put first a name of the treebank's from which the analyzer took a seeming clitic."""
    if not analyses or not analyses[0].base or not is_plain(word):
        return analyses
    seen = lexicon.analyses[fold(word)]
    usual = decode(next(iter(seen))) if seen else None
    for other in apply_rules(word):
        if (
            other.base < analyses[0].base
            and other.base + 1 == len(other.forms)
            and other.forms[-1][0] in _CLITIC_LETTERS
            and _is_name(other, lexicon)
            and (usual is None or _split(usual) == _split(other))
        ):
            return [other, *analyses]
    return analyses


def _split(analysis: Analysis) -> str:
    return fold(" ".join(analysis.forms))


def _is_name(analysis: Analysis, lexicon: Lexicon) -> bool:
    """Whether the treebank has the host as a name only, and it begins like a clitic."""
    host = analysis.forms[analysis.base]
    tags = lexicon.tags[fold(host)] if host[0] in _CLITIC_LETTERS else {}
    return bool(tags) and all(tag.startswith(_NAME_TAGS) for tag in tags)


def _is_function_word(analysis: Analysis) -> bool:
    readings = analysis.readings
    return bool(readings) and all(_OPEN_CLASSES.isdisjoint(each.tags) for each in readings)


def _resplit(analysis: Analysis, like: Analysis) -> Analysis:
    """The tokens of `like` with the readings of `analysis`, of whose tags the base's is kept."""
    before, after = (None,) * like.base, (None,) * (len(like.forms) - like.base - 1)
    base = slice(analysis.base, analysis.base + 1)
    readings = (retag(each, (*before, *each.tags[base], *after)) for each in analysis.readings)
    return like._replace(readings=tuple(readings))
