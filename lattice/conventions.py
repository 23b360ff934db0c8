"""The choices on which treebanks differ, as one treebank makes them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from shabaka.lattice.analysis import Analysis
from shabaka.lattice.analyzer_settings import SETTINGS
from shabaka.lattice.lexicon import Observation, first_letter
from shabaka.lattice.rules import PREPOSITIONS_IN_YA
from shabaka.treebank.arabic import normalize_alif
from shabaka.treebank.clitics import tile
from shabaka.treebank.sentence import Sentence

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
        shown = {name: restored[name] / chances[name] > SETTINGS.least_restored for name in chances}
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
