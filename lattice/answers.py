"""Which of a word's readings are right, by a treebank's tokens or by the writer's vowels.

Neither says everything, so several may be: the CRF learns from their sum.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shabaka.lattice.analysis import Analysis, Reading
from shabaka.lattice.evidence import UD_FEATURES
from shabaka.lattice.full_analyses import FEMININE, QUESTION, SECOND_PERSON, UPOS, cues, split_key
from shabaka.lattice.usage import Usage
from shabaka.lattice.weighing import Weighed
from shabaka.lattice.word_types import Analyses, WordType
from shabaka.morphology import tags
from shabaka.morphology.lexicon import Source
from shabaka.morphology.spelling import lemma_spelling
from shabaka.treebank.arabic import from_buckwalter, to_buckwalter
from shabaka.treebank.features import morphology, own_features
from shabaka.treebank.forms import clean, fold, is_plain
from shabaka.treebank.sentence import Token

# By what tells a reading whatever its spelling: the bits that its base's tag may have.
Answers = dict[tuple[object, ...], int]

_NAME, _VERBS = tags.encode("PROPN"), tags.encode("VERB AUX")
_BY_CATIB = {
    "NOM": tags.encode("NOUN ADJ NUM PRON DET ADV ADP SYM CCONJ"),
    "PROP": _NAME,
    "VRB": _VERBS | tags.encode("Voice=Act"),
    "VRB-PASS": _VERBS | tags.encode("Voice=Pass"),
    "PRT": tags.encode("ADP CCONJ SCONJ PART INTJ AUX ADV DET"),
}
_FEATURES = [mask for mask in tags.MASKS.values() if mask != UPOS]
_ENDINGS = [mask for mask in _FEATURES if mask & tags.ENDINGS]
_SHE = tags.encode("Person=3 Gender=Fem Number=Sing")
_YOU = tags.encode("Person=2 Voice=Act")
_ME = tags.encode("Person=1 Number=Sing")
_NOUNS = tags.encode("NOUN PROPN ADJ")
# "My father" and "my son", which are also how names begin.
KIN = ("أبي", "بني")
_ANSWER_BEAM = 5.0  # nats
_ANYTHING = (1 << 64) - 1
# A word that begins so has a proclitic, even if no lexicon knows its host.
_SURE_OPENINGS = ("وال", "بال", "لل", "ولل", "وبال")


class Gold(NamedTuple):
    """What a treebank says of a token."""

    form: str
    code: int  # with a bit for each UPOS that may hold
    lemma: str
    is_analyzed: bool

    @classmethod
    def of(cls, token: Token, catib: str | None) -> Gold:
        """PADT has no tag for names, but its conversion to CATiB tells most of them."""
        form, coarse = clean(token.form), _BY_CATIB.get(catib or "", 0)
        if token.upos == "X":
            return cls(form, coarse, "", "Foreign" in token.feats or not is_plain(form))
        known = morphology(token)
        if not known.is_described:
            return cls(form, coarse, "", True)
        values = [UD_FEATURES.get(pair, "=") for pair in own_features(token.feats).items()]
        feats = token.feats if token.upos else dict(value.split("=") for value in values)
        code = tags.from_features("PROPN" if catib == "PROP" else known.upos, feats)
        lemma = from_buckwalter(lemma_spelling(to_buckwalter(token.lemma or "")))
        return cls(form, code, lemma if is_plain(clean(lemma)) else "", True)


def _key(reading: Reading, base: int) -> tuple[object, ...]:
    codes = reading.codes
    return *codes[:base], reading.lemma, codes[base] & ~tags.ENDINGS, *codes[base + 1 :]


def reading_keys(
    analyses: Analyses, weighed: Weighed, choices: NDArray[np.intp]
) -> Iterator[tuple[object, ...]]:
    """For each of these choices among a lexicon's readings: its word, and what tells it."""
    rows = zip(weighed.words[choices].tolist(), choices.tolist(), strict=True)
    for word, choice in rows:
        own = analyses.types[word]
        base, reading = (
            own.analyses[weighed.analyses[choice]].base,
            weighed.tagging.reading(own, choice),
        )
        yield word, reading and _key(reading, base)


def by_vowels(analyses: Sequence[Analysis]) -> Answers:
    """The analyses are those of the word with its vowels."""
    found: Answers = {}
    for _, base, readings in analyses:
        for each in readings:
            if each.source == Source.LEXICON:
                found[_key(each, base)] = found.get(_key(each, base), 0) | each.codes[base]
    return found


def addressed(words: Sequence[WordType], found: list[Answers]) -> list[Answers]:
    """No vowel tells "you write" from "she writes". In a sentence that asks or speaks to someone,
    a verb with no feminine or plural before it, or just after it, is taken not to be "she"."""
    seen = [cues(word.likeliest.codes, word.form) for word in words]
    if not any(each & (SECOND_PERSON | QUESTION) for each in seen):
        return found
    for i, word in enumerate(words):
        if any(each & FEMININE for each in seen[: i + 3]):
            break
        if any(code & _SHE == _SHE for code in word.likeliest.codes if code & _VERBS):
            own = found[i] or by_vowels(word.analyses)
            second = {key: bits for key, bits in own.items() if bits & _YOU == _YOU}
            found[i] = second or found[i]
    return found


def stated(words: Sequence[WordType]) -> list[Answers]:
    """In a statement, a verb that may be "I" has no question hamza, and a word of kinship with no
    noun after it has a pronoun."""
    found: list[Answers] = [{} for _ in words]
    for i, (word, following) in enumerate(pairwise(words)):
        is_kin = word.form.endswith(KIN) and len(word.form) <= 4
        if any(code & _ME == _ME for code in word.likeliest.codes if code & _VERBS):
            found[i] = by_vowels([each for each in word.analyses if "أ" not in each.forms])
        elif is_kin and not following.likeliest.codes[0] & _NOUNS:
            found[i] = by_vowels([each for each in word.analyses if each.forms[-1] == "ي"])
    return found


def by_tokens(word: WordType, gold: Sequence[Gold], usage: Usage) -> Answers:
    """The readings that differ least from the tokens, or none if no split is theirs."""
    key, scored = split_key([token.form for token in gold]), []
    for forms, base, readings in word.analyses:
        if split_key(forms) == key:
            spelling = 0.3 * (forms != tuple([token.form for token in gold]))
            scored += [(spelling + _mismatch(each, gold, base), each, base) for each in readings]
    if len(gold) == 1 and not gold[0].is_analyzed:
        scored += _with_clitics(word, gold[0], scored, usage)
    least = min((mismatch for mismatch, _, _ in scored), default=0)
    found: Answers = {}
    for mismatch, reading, base in scored:
        if mismatch == least:
            own = gold[base if len(gold) > 1 else 0].code & reading.codes[base]
            ruled_out = sum(mask & ~own for mask in _ENDINGS if mask & own)
            found[_key(reading, base)] = _ANYTHING & ~ruled_out
    return found


def _with_clitics(
    word: WordType, gold: Gold, whole: Sequence[tuple[float, Reading, int]], usage: Usage
) -> list[tuple[float, Reading, int]]:
    """Annotators left the clitics on a word that they did not analyze.

    Raw text tells an unknown host by being commoner alone. If it has neither, a و may be either.
    """
    is_name, is_sure = gold.code == _NAME, word.form.startswith(_SURE_OPENINGS)
    if any(not mismatch and each.source == Source.LEXICON for mismatch, each, _ in whole):
        return []
    found = []
    for forms, base, readings in word.analyses:
        alone, joined = usage.find([fold(forms[base]), fold(word.form)])[:, 0].tolist()
        is_last = 0 < base == len(forms) - 1 and len(forms[base]) > 3
        for each in readings if len(forms) > 1 else ():
            code, is_known = each.codes[base], each.source != Source.GUESSED
            is_open = code & tags.encode("NOUN ADJ VERB")
            differs = 3.0 * bool(gold.code and not gold.code & code & UPOS)
            if is_sure and base:
                found.append((-1.0, each, base))
            elif is_last and not is_known and alone > joined:
                found.append((differs - 1, each, base))
            elif is_known and not (is_name and is_open):
                found.append((0.0 if is_name else -1.0, each, base))
            elif is_last and forms[:base] == ("و",) and alone == joined:
                found.append((differs, each, base))
    return found


def _mismatch(reading: Reading, gold: Sequence[Gold], base: int) -> float:
    total = 0.0
    for i, (code, lemma, token) in enumerate(zip(reading.codes, reading.lemmas, gold, strict=True)):
        if token.code & UPOS and not token.code & code & UPOS:
            # A treebank's nouns include names, and its names may be a common noun's.
            is_near = (token.code | code) & UPOS == tags.encode("NOUN PROPN")
            total += 1 if i != base else 1.5 if is_near else 3
        for mask in _FEATURES:
            if token.code & mask and code & mask and not token.code & code & mask:
                total += 0.25 if mask & tags.ENDINGS else 1
        if token.lemma and lemma != token.lemma and not token.code & _NAME:
            total += 0.5 if clean(lemma) == clean(token.lemma) else 2
    return total


def answer_rows(word: WordType, answers: Answers) -> NDArray[np.uint64]:
    """As the CRF takes them, for a word that has its rows.

    An answer that is far rarer than another is none: nothing would ever count against it.
    """
    rows, scores, split = [], [], -1
    for reading in word.rows.readings:
        split += reading is None
        rows.append(answers.get(_key(reading, word.analyses[split - 1].base), 0) if reading else 0)
        scores.append(reading.score if rows[-1] else -math.inf)
    least = max(scores) - _ANSWER_BEAM
    return np.array(
        [row * (own >= least) for row, own in zip(rows, scores, strict=True)], np.uint64
    )
