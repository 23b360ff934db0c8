"""The built-in analyzer of a model that has a lexicon: it gives every token a tag and a lemma."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import product

from shabaka.lattice.analysis import Analysis, Reading
from shabaka.lattice.evidence import UD_FEATURES
from shabaka.lattice.lattice import Prediction
from shabaka.morphology import tags
from shabaka.morphology.lexicon import Lexicon, Source
from shabaka.parser_ext import crf
from shabaka.treebank.arabic import is_arabic
from shabaka.treebank.batch import Pairs
from shabaka.treebank.features import NA, morphology, own_features
from shabaka.treebank.forms import LONE_HA, clean, fixed_tags, fold
from shabaka.treebank.sentence import Role, Token

UPOS, CASE = tags.MASKS["UPOS"], tags.MASKS["Case"]
# The features that unvocalized text leaves open.
ENDINGS = ("Case", "Definite", "Mood")
# What a word tells about the person of the verbs near it. The first is also any plural thing.
CUES = 4
FEMININE, SECOND_PERSON, FIRST_PERSON, QUESTION, _HAS_CUES = (1 << bit for bit in range(CUES + 1))
# Beside `Source`: a reading that an outside analyzer gave, and one put together from given tokens.
OUTSIDE, COMPOSED = len(Source), len(Source) + 1

# In nats. No reading this far behind its word's cheapest was right on PADT's training file.
_BEAM = 16.0
_MOST_READINGS = 32
# What the lexicon's readings cost beside an outside analyzer's, and a composed one beside those.
_UNLISTED_COST, _COMPOSED_COST = 4.0, 4.0
# Hosts that show what a clitic can be: a noun, and verbs that have no other reading.
_HOSTS = ("مكتب", "يستخرج", "استخرج")
ANY_CASE = "Case=Nom,Acc,Gen"


class LexiconAnalyzer:
    """Threads may share one."""

    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self._clitic = lru_cache(1000)(self._find_clitic)

    def analyze(self, word: str) -> Sequence[Analysis]:
        return self.analyze_all([word])[0]

    def analyze_all(self, words: Sequence[str]) -> list[Sequence[Analysis]]:
        """The words are as they were written, vowels and all."""
        found = self.lexicon.analyze(words, merge_endings=True)
        by_type = crf.group_readings(found, _BEAM, _MOST_READINGS, Reading, Analysis, _described)
        return [
            own if own and word.rstrip("ـ") != LONE_HA[0] else [_by_shape(clean(word))]
            for word, own in zip(words, map(by_type.__getitem__, found.types.tolist()), strict=True)
        ]

    def complete(self, word: str, analyses: Sequence[Analysis]) -> Sequence[Analysis]:
        """Someone else's analyses of a written word, with the lexicon's readings of them."""
        known: dict[tuple[object, ...], list[tuple[tuple[str, ...], int, Reading]]] = {}
        for forms, base, readings in self.analyze(word):
            known.setdefault(split_key(forms), []).extend((forms, base, each) for each in readings)
        has_outside = any(not each.codes for own in analyses for each in own.readings)
        completed, best = [], max(own[2].score for each in known.values() for own in each)
        for forms, base, readings in analyses:
            alike = known.get(split_key(forms), [])
            # The treebank's own spelling of a token tells أن from إن.
            own = [each for each in alike if each[0] == forms] or alike
            base = own[0][1] if own and not readings else base
            listed = [each for _, its_base, each in own if its_base == base]
            listed = listed or list(self.composed(forms, base))
            outside = [_coded(each, base, listed) for each in readings if not each.codes]
            # Tag sets differ most on function words, which the model knows by the lexicon's tags.
            if outside and own and not listed[0].codes[base] & _OPEN:
                shared = {each.codes[base] & UPOS for each in listed}
                outside = [
                    each if each.codes[base] & UPOS in shared and i else _as_listed(each, listed[0])
                    for i, each in enumerate(outside)
                ]
            # A split that the lexicon finds unlikely stays so, whoever offers it.
            behind = max(listed[0].score - best, -_BEAM) if own else -_UNLISTED_COST
            outside = [each._replace(score=each.score + min(behind, 0)) for each in outside]
            cheapest = max(best, listed[0].score) + (_UNLISTED_COST if has_outside else 0)
            if outside or has_outside:
                listed = [each._replace(score=each.score - cheapest) for each in listed]
            completed.append(Analysis(forms, base, tuple(outside or listed)))
        return completed

    def describe(self, token: str) -> list[dict[str, str]]:
        """The known readings without clitics, likeliest first, under CamelParser's keys."""
        found = []
        for own in (
            r for each in self.analyze(token) if len(each.forms) == 1 for r in each.readings
        ):
            upos, feats = tags.decode(own.codes[0])
            name = morphology(Token(token, upos=upos, feats=feats)).part_of_speech
            lexical = {"pos": name, "lex": own.lemmas[0], "root": dict(own.misc).get("Root", NA)}
            found += [own_features(feats) | dict(own.feats) | lexical] * (
                own.source != Source.GUESSED
            )
        return found

    def composed(self, forms: tuple[str, ...], base: int) -> Iterator[Reading]:
        """Readings for tokens that the lexicon does not find in their word, from each by itself."""
        whole = [
            own for each in self.analyze(forms[base]) if len(each.forms) == 1 for own in each[2]
        ]
        if len(forms[base]) <= 2 and (bound := self._clitic(forms[base], Role.PROCLITIC)):
            whole = [token_reading(*each) for each in bound] + whole
        clitics = [
            self._clitic(form, Role.PROCLITIC if i < base else Role.ENCLITIC)[:2] or [(_PART, form)]
            for i, form in enumerate(forms)
            if i != base
        ]
        for host in whole or _by_shape(forms[base]).readings:
            for others in product(*clitics) if len(clitics) < 4 else [[c[0] for c in clitics]]:
                tokens = [*others[:base], (host.codes[0], host.lemmas[0]), *others[base:]]
                codes, lemmas = zip(*tokens, strict=True)
                yield host._replace(
                    tags=_upos(codes), score=host.score - _COMPOSED_COST,
                    codes=codes, lemmas=lemmas, source=COMPOSED,
                )  # fmt: skip

    def _find_clitic(self, form: str, role: Role) -> list[tuple[int, str]]:
        """The tags and lemmas that it has on some host, or else as a word of its own."""
        is_first, found = role is Role.PROCLITIC, dict[tuple[int, str], None]()
        words = [form + host if is_first else host + form for host in _HOSTS]
        for analyses in self.analyze_all([*words, form]):
            for forms, _, readings in analyses:
                place = 0 if is_first else len(forms) - 1
                for each in readings if forms[place] == form and len(forms) <= 2 else ():
                    if each.source == Source.LEXICON and (len(forms) == 2 or not found):
                        found[each.codes[place], each.lemmas[place]] = None
        return list(found)


_PART, _OPEN = tags.encode("PART"), tags.encode("NOUN PROPN ADJ VERB")


def split_key(forms: Sequence[str]) -> tuple[str, ...]:
    return tuple([fold(form).replace("ة", "ت") for form in forms])


def token_reading(code: int, lemma: str, misc: Iterable[tuple[str, str]] = ()) -> Reading:
    """That of one token. Its tag has all the endings that its form allows."""
    codes, upos, feats = _described((code,), 0)
    return Reading(upos, lemma, feats, misc, 0.0, codes, (lemma,))


def _by_shape(form: str) -> Analysis:
    """The analysis of what the lexicon has none for: a number, a mark or a foreign word."""
    if form == LONE_HA[0]:
        return Analysis((LONE_HA,), 0, (token_reading(tags.encode("NOUN Abbr=Yes"), LONE_HA),))
    fixed = fixed_tags(form)
    if fixed:
        kinds = [fixed.upos]
    else:
        kinds = [f"PROPN {ANY_CASE}", f"NOUN {ANY_CASE}"] if is_arabic(form) else ["PUNCT", "SYM"]
    return Analysis((form,), 0, tuple([token_reading(tags.encode(kind), form) for kind in kinds]))


def _as_listed(reading: Reading, listed: Reading) -> Reading:
    return reading._replace(lemma=listed.lemma, codes=listed.codes, lemmas=listed.lemmas)


def _coded(reading: Reading, base: int, listed: Sequence[Reading]) -> Reading:
    """An outside analyzer's reading, with what it leaves out from the lexicon's nearest."""
    upos = reading.tags[base] if base < len(reading.tags) else None
    values = [UD_FEATURES[pair] for pair in reading.feats if pair in UD_FEATURES]
    own = tags.from_features(upos, dict(value.split("=") for value in values))
    like = max(listed, key=lambda each: (each.codes[base] & own & UPOS, each.codes[base] & own))
    code = like.codes[base]
    if own & UPOS and not code & own & UPOS:
        code = tags.encode(ANY_CASE) if upos in ("NOUN", "PROPN", "ADJ") else 0
    for mask in tags.MASKS.values():
        # Only syntax tells the endings, of which an analyzer's best guess is no evidence.
        if own & mask and not mask & tags.ENDINGS:
            code = code & ~mask | own & mask
    lemma = reading.lemma or like.lemmas[base]
    return reading._replace(
        lemma=lemma, source=OUTSIDE,
        codes=(*like.codes[:base], code, *like.codes[base + 1 :]),
        lemmas=(*like.lemmas[:base], lemma, *like.lemmas[base + 1 :]),
    )  # fmt: skip


@cache
def _upos(codes: tuple[int, ...]) -> tuple[str | None, ...]:
    return tuple([tags.decode(code)[0] for code in codes])


@cache
def _described(
    codes: tuple[int, ...], base: int
) -> tuple[tuple[int, ...], tuple[str | None, ...], Pairs]:
    """Equal codes are shared. Rationality is no feature in UD, and has CamelParser's key."""
    rationality = tags.decode(codes[base])[1].get("Rationality")
    return codes, _upos(codes), (("rat", rationality[0].lower()),) if rationality else ()


def cues(codes: tuple[int, ...], form: str) -> int:
    return QUESTION | _HAS_CUES if form in "؟?" else _cues(codes)


@cache
def _cues(codes: tuple[int, ...]) -> int:
    found = _HAS_CUES
    for upos, feats in map(tags.decode, codes):
        found |= {"1": FIRST_PERSON, "2": SECOND_PERSON}.get(feats.get("Person", ""), 0)
        is_named = upos in ("NOUN", "PROPN", "PRON", "DET") and feats.get("Person", "3") == "3"
        if is_named and ("Fem" in feats.get("Gender", "") or feats.get("Number") == "Plur"):
            found |= FEMININE
    return found


@cache
def prediction(code: int, has_sure_case: bool) -> Prediction:
    """The hint is the word class, then any state, and the case if the word's form leaves no doubt.

    >>> prediction(tags.encode("NOUN Case=Acc Definite=Def Gender=Fem"), True).hint
    'NOUN-Def-Acc'
    """
    upos, feats = tags.decode(code)
    for name in tags.NOT_UD:
        feats.pop(name, None)
    if upos == "NUM" and not feats:
        feats["NumForm"] = "Digit"
    tense = "Pass" if feats.get("Voice") == "Pass" else feats.get("Aspect")
    kind = ".".join(filter(None, [upos, "Command" if feats.get("Mood") == "Imp" else tense]))
    parts = [kind, feats.get("Definite"), feats.get("Case") if has_sure_case else None]
    return Prediction(upos, None, tuple(sorted(feats.items())), "-".join(filter(None, parts)))
