"""Leaves a word only the analyses that a glossary allows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

from shabaka.lattice.analysis import Analysis, Reading
from shabaka.lattice.builtin import BuiltinAnalyzer, apply_rules
from shabaka.lattice.full_analyses import (
    ANY_CASE,
    CASE,
    COMPOSED,
    OUTSIDE,
    UPOS,
    LexiconAnalyzer,
)
from shabaka.lattice.glossary import Entry, Glossary
from shabaka.lattice.lexicon import encode
from shabaka.morphology import tags
from shabaka.morphology.lexicon import Source
from shabaka.treebank.arabic import normalize_alif
from shabaka.treebank.clitics import DEFINITE, PREPOSITIONS
from shabaka.treebank.forms import clean, fold, is_plain

# The source of a glossary's reading in a model without a lexicon, which tags and lemmatizes later.
# Its `codes` and `lemmas` have only what was listed.
LISTED = COMPOSED + 1

# In nats: how far a listed word may trail a known one that its clitics happen to spell. Not tuned.
_MOST_BEHIND = 4.0
_Forms = tuple[str, ...]
_CONJUNCTIONS = frozenset("وف")
_NOMINALS = ("NOUN", "PROPN", "ADJ")
_NOUN_ENDINGS = CASE | tags.MASKS["Definite"]


class Binder:
    """Threads may share one."""

    def __init__(self, glossary: Glossary, builtin: BuiltinAnalyzer | LexiconAnalyzer) -> None:
        self._builtin = builtin
        listed, bare = defaultdict(list), defaultdict(list)
        for entry in glossary.entries:
            listed[entry.word].append(entry)
            # Writers often leave the first hamza out.
            bare[normalize_alif(entry.word[0]) + entry.word[1:]].append(entry)
        self._entries: dict[str, list[Entry]] = {**bare, **listed}

    def bind(self, written: str, analyses: Sequence[Analysis]) -> Sequence[Analysis]:
        """`analyses` are the word's own, which a word that is not listed keeps."""
        form, rivals = clean(written), list[Analysis]()
        entries = self._entries.get(form)
        if not entries and is_plain(form):
            entries, rivals = self._with_clitics(form, analyses)
        if not entries:
            return analyses
        scores = [each.readings[0].score for each in rivals if each.readings]
        found: dict[tuple[str, ...], Analysis] = {}
        for entry in entries:
            readings = self._readings(written, entry, analyses)
            lift = max([0.0, *(score - _MOST_BEHIND - readings[0].score for score in scores)])
            _, base, others = found.get(entry.forms, Analysis(entry.forms, entry.base))
            readings = [*others, *(each._replace(score=each.score + lift) for each in readings)]
            readings.sort(key=lambda each: -each.score)
            found[entry.forms] = Analysis(entry.forms, base, tuple(readings))
        return [*found.values(), *(each for each in rivals if each.forms not in found)]

    def _with_clitics(
        self, form: str, analyses: Sequence[Analysis]
    ) -> tuple[list[Entry], list[Analysis]]:
        """The entries of the longest listed word in it, with their clitics, and the known words
        that have those letters as their own: a glossary's ريم must not take كريم apart."""
        splits = [each for each in apply_rules(form) if each.forms[each.base] in self._entries]
        for forms, base, _ in sorted(splits, key=lambda each: -len(each.forms[each.base])):
            before, after = forms[:base], forms[base + 1 :]
            known = list(self._known(form, analyses))
            entries = [
                _attached(entry, before, after)
                for entry in self._entries[forms[base]]
                if _takes_proclitics(entry, before, known)
                and (not after or _takes_pronoun(entry, after[0], known))
            ]
            if entries:
                rivals = [each for each in known if _is_rival(each, entries[0], before, after)]
                return entries, rivals
        return [], []

    def _known(self, form: str, analyses: Sequence[Analysis]) -> Iterator[Analysis]:
        """Without guesses and respellings."""
        builtin = self._builtin
        seen = builtin.lexicon.analyses[fold(form)] if isinstance(builtin, BuiltinAnalyzer) else {}
        for each in analyses:
            sure = tuple(own for own in each.readings if own.source in (Source.LEXICON, OUTSIDE))
            if sure or encode(each) in seen:
                yield each._replace(readings=sure)

    def _readings(self, written: str, entry: Entry, analyses: Sequence[Analysis]) -> list[Reading]:
        """The analyzer's that agree with the entry, for their features, or else its nearest."""
        split, builtin = (entry.forms, entry.base), self._builtin
        own = [reading for each in analyses if each[:2] == split for reading in each.readings]
        if isinstance(builtin, BuiltinAnalyzer):
            return [_listed(entry, own)]
        composed = list(builtin.composed(*split))
        # With a reading, the analysis keeps its base.
        [completed] = builtin.complete(written, [Analysis(*split, (composed[0],))])
        pools = own, completed.readings, composed
        for fits in (_has_tags_and_lemmas, _has_tags):
            for pool in pools:
                if fitting := [each for each in pool if fits(each, entry)]:
                    return _distinct([_overruled(each, entry) for each in fitting])
        nominal = [each for each in chain(*pools) if each.tags[entry.base] in _NOMINALS]
        is_nominal = entry.tags[entry.base] in _NOMINALS
        return [_overruled(nominal[0] if nominal and is_nominal else composed[0], entry)]


def _attached(entry: Entry, before: _Forms, after: _Forms) -> Entry:
    lemmas, own_tags = (("",) * len(before) + own + ("",) * len(after) for own in entry[3:])
    forms = (*before, *entry.forms, *after)
    return Entry(entry.word, forms, len(before) + entry.base, lemmas, own_tags)


def _is_rival(known: Analysis, attached: Entry, before: _Forms, after: _Forms) -> bool:
    """Whether its base has letters of the clitics, or is restored otherwise before a pronoun."""
    if known.forms[: len(before)] != before:
        return True
    return bool(after) and known.base == attached.base and known.forms != attached.forms


def _takes_proclitics(entry: Entry, clitics: _Forms, known: Sequence[Analysis]) -> bool:
    upos, others = entry.tags[entry.base], {*clitics} - _CONJUNCTIONS
    if others <= PREPOSITIONS:
        return upos != "VERB" or others <= {"ل"}
    if "س" in others:
        return upos in ("", "VERB", "AUX")
    # The question hamza and glued particles look like the start of many words.
    return bool(known) and all(each.forms[: len(clitics)] == clitics for each in known)


def _takes_pronoun(entry: Entry, pronoun: str, known: Sequence[Analysis]) -> bool:
    """A name seldom has one: عليه is not علي's, and a final ya makes an adjective of it."""
    upos = entry.tags[entry.base]
    if entry.base < len(entry.forms) - 1 or DEFINITE.match(entry.forms[entry.base]):
        return False
    if upos == "PROPN":
        is_name = (any(upos in own.tags for own in each.readings) for each in known)
        return pronoun not in ("ي", "ني") and all(is_name)
    return pronoun != "ني" or upos not in _NOMINALS


def _has_tags(reading: Reading, entry: Entry) -> bool:
    pairs = zip(entry.tags, reading.codes, strict=True)
    return all(code & tags.encode(upos) for upos, code in pairs if upos)


def _has_tags_and_lemmas(reading: Reading, entry: Entry) -> bool:
    return _has_tags(reading, entry) and all(map(_is_lemma, entry.lemmas, reading.lemmas))


def _is_lemma(listed: str, own: str | None) -> bool:
    """One that is listed without vowels stands for any."""
    return listed in ("", own, clean(own or ""))


def _overruled(reading: Reading, entry: Entry) -> Reading:
    """With the entry's tags and lemmas. Another word's root and gloss go."""
    codes, lemmas, base = [*reading.codes], [*reading.lemmas], entry.base
    for i, upos in enumerate(entry.tags):
        if upos and not codes[i] & tags.encode(upos):
            endings = codes[i] & _NOUN_ENDINGS if codes[i] & CASE else tags.encode(ANY_CASE)
            codes[i], lemmas[i] = tags.encode(upos) | endings * (upos in _NOMINALS), entry.forms[i]
    if codes[base] != reading.codes[base] or not _is_lemma(entry.lemmas[base], lemmas[base]):
        reading = reading._replace(feats=(), misc=())
    lemmas = [listed or own for listed, own in zip(entry.lemmas, lemmas, strict=True)]
    return reading._replace(
        tags=tuple(tags.decode(code & UPOS)[0] for code in codes),
        lemma=lemmas[base], codes=tuple(codes), lemmas=tuple(lemmas),
        source=OUTSIDE if reading.source == OUTSIDE else Source.LEXICON.value,
    )  # fmt: skip


def _distinct(readings: list[Reading]) -> list[Reading]:
    """Best first. Those that differed in their lemmas may now be alike."""
    found: dict[object, Reading] = {}
    for each in sorted(readings, key=lambda each: -each.score):
        found.setdefault((each.codes, each.lemmas), each)
    return list(found.values())


def _listed(entry: Entry, outside: Sequence[Reading]) -> Reading:
    """For a model without a lexicon. It has what an outside analyzer says of the same word."""
    upos, lemma = entry.tags[entry.base], entry.lemmas[entry.base]
    alike = (
        each
        for each in outside
        if (not upos or upos in each.tags[entry.base :][:1]) and _is_lemma(lemma, each.lemma)
    )
    like = next(alike, Reading(()))
    own_tags = tuple(tag or None for tag in entry.tags)
    return Reading(
        own_tags if upos else like.tags, lemma or like.lemma, like.feats, like.misc, 0.0,
        tuple(map(tags.encode, entry.tags)), entry.lemmas, LISTED,
    )  # fmt: skip


def listed_token(word: Reading, token: int, base: int) -> Reading:
    """What a `LISTED` reading says of one of its tokens."""
    code, lemma = word.codes[token], word.lemmas[token]
    own = word if token == base else Reading((), lemma or None, source=LISTED)
    return own._replace(tags=(tags.decode(code)[0],), codes=(code,), lemmas=(lemma,))


def listed_tag(token: Reading | None) -> str | None:
    """The UPOS that no later stage may change."""
    return token.tags[0] if token and token.source == LISTED else None


def listed_lemma(token: Reading | None) -> str | None:
    return token.lemmas[0] or None if token and token.source == LISTED else None
