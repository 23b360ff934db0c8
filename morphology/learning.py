"""Stems from annotated words: a treebank's, or those of raw text that an analyzer has read."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import NamedTuple

from shabaka.morphology import tags
from shabaka.morphology.lexicon import Analyses, Lexicon
from shabaka.morphology.nominals import (
    INFLECTIONS,
    Nominal,
    inflection_tag,
    nominal_stems,
    nominal_suffixes,
    split_tail,
    without_ta_marbuta,
)
from shabaka.morphology.paradigms import compile_stems, fixed_stems
from shabaka.morphology.spelling import is_word, lemma_spelling, letters, loosely, with_sukun
from shabaka.morphology.tables import Clitic, Morpheme, Slot
from shabaka.storage.section import Section
from shabaka.treebank.arabic import is_arabic, to_buckwalter
from shabaka.treebank.features import NA, morphology
from shabaka.treebank.forms import clean
from shabaka.treebank.sentence import Role, Sentence, Token, Word

NOMINALS = tags.encode("NOUN ADJ PROPN")
_GENDER, _NUMBER, _UPOS = (tags.MASKS[name] for name in ("Gender", "Number", "UPOS"))
_VERBS = tags.encode("VERB AUX")
# The sound endings that an irregular stem may have, by the number that they show.
_ENDINGS = [
    ("Dual", "t(An|yn|A|y)$", "FD"), ("Dual", "(An|yn|A|y)$", "MD"), ("Plur", "At$", "FP"),
    ("Sing Plur", "p$", "FS"),
]  # fmt: skip
_SIBLINGS = {"MS": "MS MD", "MD": "MS MD", "FS": "FS FD FP", "FD": "FS FD", "FP": "FP", "MP": "MP"}
_PARTICIPLE = re.compile(r"mu.*[ai].~?|.aA.i.|ma.o.uw.|.*iy~|.a.~aA.|.a.~?i.")
_BROKEN_PLURAL = re.compile(r">a.o.(aA|u).|.u.(uw?|~aA?).|.a.aA.iy?[^y~]")
_UNSEEN_INFLECTION_COST = 3.0
# A treebank's part holds what the lexicon lacks, which is rare. This is a word seen once.
_TREEBANK_COST = 14.0
_CODES = {
    "person": {"1": "Person=1", "2": "Person=2", "3": "Person=3"},
    "aspect": {"p": "Aspect=Perf", "i": "Aspect=Imp VerbForm=Fin", "c": "Mood=Imp VerbForm=Fin"},
    "voice": {"a": "Voice=Act", "p": "Voice=Pass"},
    "gender": {"m": "Gender=Masc", "f": "Gender=Fem"},
    "number": {"s": "Number=Sing", "d": "Number=Dual", "p": "Number=Plur"},
}


class Observation(NamedTuple):
    """A word's base, in Buckwalter."""

    form: str
    lemma: str  # empty if it is not known
    tag: int
    vocalized: str = ""  # of the base, or of more of the word
    root: str = ""


def learn_nominals(observed: Mapping[Observation, float]) -> dict[Nominal, float]:
    """Each stem with the inflections that it was seen in, and its count."""
    counts: dict[Nominal, Counter[str]] = defaultdict(Counter)
    for seen, count in observed.items():
        if found := _nominal(seen):
            counts[found._replace(inflections=())][found.inflections[0]] += count  # type: ignore[assignment]
    stems = {(each.lemma, each.stem) for each in counts}
    return {
        each._replace(inflections=tuple(name for name in INFLECTIONS if name in own)): own.total()
        for each, own in counts.items()
        # Such a stem is only the other without its ya, as أراض is.
        if (each.lemma, f"{each.stem}iy") not in stems
    }


def generalized(nominal: Nominal, cost: float) -> Iterator[Morpheme]:
    """The stem in the inflections that go with those seen, and at a cost in likely others."""
    likely, possible = set(nominal.inflections), set()
    if nominal.upos != "PROPN" and "Number" not in nominal.fixed:
        likely = {name for seen in likely for name in _SIBLINGS[seen].split()}
        if nominal.stem == with_sukun(nominal.lemma):
            is_agent = nominal.upos == "ADJ" or _PARTICIPLE.fullmatch(nominal.stem)
            possible = {"MS", "MD", "MP"} if is_agent else {"MS"}
            possible |= set(INFLECTIONS) if nominal.upos == "ADJ" and not nominal.fixed else set()
            if not is_agent and "FP" not in likely:
                plural = nominal._replace(inflections=("FP",), fixed=_as_gender(nominal))
                yield from nominal_stems(plural, cost + _UNSEEN_INFLECTION_COST)
    for names, extra in ((likely, 0.0), (possible - likely, _UNSEEN_INFLECTION_COST)):
        if names:
            inflections = tuple(name for name in INFLECTIONS if name in names)
            yield from nominal_stems(nominal._replace(inflections=inflections), cost + extra)


def _as_gender(nominal: Nominal) -> str:
    return nominal.fixed if "Gender" in nominal.fixed else f"Gender=Masc {nominal.fixed}".strip()


def _nominal(seen: Observation) -> Nominal | None:
    upos, features = tags.decode(seen.tag)
    form, number = seen.form.replace("`", ""), features.get("Number", "Sing")
    has_article = features.get("Definite") == "Def" or not loosely(seen.lemma).startswith("Al")
    if form.startswith("Al") and len(form) > 3 and has_article:
        form = form[2:]
    if not (upos and is_word(form)):
        return None
    lemma = seen.lemma
    stem = without_ta_marbuta(lemma if upos == "PROPN" else with_sukun(lemma))
    inflection = stem and _inflection(stem, form, number)
    if not inflection and (match := re.fullmatch("(..+)(aAt|uwn|aAn)", stem)):
        inflection = _inflection(stem := match[1], form, number)  # The lemma has an ending.
    if not inflection:
        pattern, inflection = next(
            (
                (p, name)
                for numbers, p, name in _ENDINGS
                if number in numbers and re.search(p, form)
            ),
            ("A$" if re.search("(FA|AF)$", seen.vocalized) else "$", "MS"),
        )
        if number == "Plur" and re.search("(uwna|iyna)$", seen.vocalized):
            pattern, inflection = "..$", "MP"
        stem = _with_vowels(form, len(re.sub(pattern, "", form)), seen.vocalized)
        if len(letters(stem)) < 2:
            return None
        if lemma and upos == "NOUN" and inflection == "MS" and _BROKEN_PLURAL.fullmatch(stem):
            seen = seen._replace(tag=seen.tag & ~_NUMBER | tags.encode("Number=Plur"))
    if not lemma:
        # The PATB leaves a ta marbuta open before a pronoun.
        whole = re.sub("at$", "ap", stem) if features.get("Gender") == "Fem" else stem
        lemma = lemma_spelling(whole + "ap" * (inflection[0] == "F" and upos != "ADJ"))
    own = inflection_tag(inflection)
    fixed = seen.tag & (tags.MASKS["Rationality"] * (upos != "ADJ") | tags.MASKS["Abbr"])
    fixed |= sum(seen.tag & mask for mask in (_GENDER, _NUMBER) if not seen.tag & mask & own)
    described = " ".join(f"{name}={value}" for name, value in tags.decode(fixed)[1].items())
    return Nominal(lemma, upos, stem, (inflection,), described, seen.root)


def _inflection(stem: str, form: str, number: str) -> str | None:
    """The inflection in which the stem is spelled so; of several, the one of this number."""
    body, tail = split_tail(stem)
    start, key = loosely(body), loosely(form)
    # A last alif maqsura is the stem's own, and not the ya of a dual or a plural.
    if not key.startswith(start) or (form[-1] == "Y" and tail[-2:] not in ("aY", "aA", "iy")):
        return None
    found = _spelled_inflections(tail).get((key[len(start) :], form[-1] == "p"), [])
    # A plural that is spelled as its singular has other vowels, unless it adds a ta marbuta.
    allowed = {"Sing": "SPD", "Dual": "D"}.get(number, "P")
    found = [name for name in found if name[1] in allowed or (name, number) == ("FS", "Plur")]
    return min(found, key=lambda name: allowed.find(name[1]), default=None)


@cache
def _spelled_inflections(tail: str) -> dict[tuple[str, bool], list[str]]:
    found = defaultdict(list)
    for suffix in nominal_suffixes(f"nominal:{tail}"):
        name = next(name for name in INFLECTIONS if f"inflection={name}" in suffix.category)
        if suffix.restored is None:
            found[loosely(suffix.surface), "p" in suffix.surface].append(name)
    return {key: list(dict.fromkeys(names)) for key, names in found.items()}


def _with_vowels(form: str, size: int, vocalized: str) -> str:
    """The first letters of the form, with the marks that they have in the vocalized word."""
    cells = re.findall("[^aiuoFNK~`]([aiuoFNK~`]*)", vocalized)
    start = loosely(vocalized).rfind(loosely(form[: max(size - 1, 1)]), 0, len(cells) - 1)
    marks = cells[start : start + size]
    if start < 0 or len(marks) < size or not size:
        return form[:size]
    marks[-1] = "~" * ("~" in marks[-1])
    marks[0] = marks[0].replace("~", "")
    stem = with_sukun(re.sub("[iuoF]Y", "aY", "".join(map(str.__add__, form, marks))))
    return re.sub("a?A$", "aY", stem) if form[size:] == "p" else stem


def whole_form(seen: Observation, cost: float) -> Iterator[Morpheme]:
    """A verb or a particle as it stands, with the clitics that its kind takes."""
    features = tags.decode(seen.tag)[1]
    aspect = {"Perf": "perfect", "Imp": "imperfect"}.get(features.get("Aspect", ""))
    host = aspect or ("imperative" if seen.tag & _VERBS else "particle")
    lemma = lemma_spelling(seen.lemma) or seen.form
    stem = Morpheme(Slot.STEM, seen.form, "", seen.tag, cost, lemma=lemma, root=seen.root)
    yield from fixed_stems(stem, host, "none")
    if seen.tag & tags.encode("VERB"):
        bound = re.sub("Y$", "A", re.sub("wA$", "w", seen.form))
        yield from fixed_stems(stem._replace(surface=bound, restored=seen.form), host, "object")


def learn_part(sentences: Iterable[Sentence], known: Lexicon | None = None) -> Section:
    """Entries for the words of a treebank (UD, CATiB or PATB) that `known` lacks.

    A token tagged X is not analyzed, and teaches nothing. A word that clitics and a stem do not
    spell as the treebank splits it is learned whole.
    """
    words: dict[tuple[str, ...], Word] = {}
    counts: Counter[tuple[str, ...]] = Counter()
    for word in (word for sentence in sentences for word in sentence.words):
        key = word.form, *(f"{t.form} {t.lemma} {t.upos} {t.xpos}" for t in word.tokens)
        words.setdefault(key, word)
        counts[key] += 1
    golds: Counter[_Gold] = Counter()
    for key, word in words.items():
        if gold := _gold(word):
            golds[gold] += counts[key]
    parts = known.parts if known else []
    lacking = _lacking(golds, known) if known else list(golds)
    observed: Counter[Observation] = Counter()
    for gold in lacking:
        observed[gold.base] += golds[gold]
    stems: list[Morpheme] = []
    nominals = {seen: count for seen, count in observed.items() if seen.tag & NOMINALS}
    for nominal, count in learn_nominals(nominals).items():
        stems += generalized(nominal, _TREEBANK_COST - math.log(count))
    for seen in observed:
        if seen not in nominals:
            stems += whole_form(seen, _TREEBANK_COST - math.log(observed[seen]))
    for gold in _lacking(lacking, Lexicon([*parts, compile_stems(stems)])):
        stem = Morpheme(
            Slot.STEM, to_buckwalter(gold.word), "", gold.base.tag,
            _TREEBANK_COST - math.log(golds[gold]), gold.base.form,
            lemma=lemma_spelling(gold.base.lemma) or gold.base.form,
            before=gold.before, after=gold.after,
        )  # fmt: skip
        stems += fixed_stems(stem, "particle", "none")
    return compile_stems(stems)


class _Gold(NamedTuple):
    word: str
    before: tuple[Clitic, ...]
    base: Observation
    after: tuple[Clitic, ...]
    is_coarse: bool  # with only a CATiB tag


def _gold(word: Word) -> _Gold | None:
    written = clean(word.form)
    forms = [to_buckwalter(clean(token.form)) for token in word.tokens]
    bases = [index for index, token in enumerate(word.tokens) if token.role is Role.BASE]
    if not (bases and is_arabic(written)) or not all(
        map(is_word, [to_buckwalter(written), *forms])
    ):
        return None
    # Such are a treebank's slips: a name left unanalyzed, or tokens that are not the word's.
    if any(token.upos == "X" for token in word.tokens) or len("".join(forms)) > len(written) + 2:
        return None
    base = max(bases, key=lambda index: len(forms[index]))
    seen = [_observation(token, form) for token, form in zip(word.tokens, forms, strict=True)]
    if len(forms) == 1 and seen[0].lemma and not _is_own(seen[0]):
        return None
    others = tuple(Clitic(e.form, lemma_spelling(e.lemma) or e.form, e.tag) for e in seen)
    is_coarse = not morphology(word.tokens[base]).is_described
    return _Gold(written, others[:base], seen[base], others[base + 1 :], is_coarse)


def _is_own(seen: Observation) -> bool:
    """Whether the lemma is the whole form's, and not that of a clitic left on it."""
    is_closed = seen.tag & tags.encode("ADP CCONJ PRON PART DET")
    return not is_closed or len(seen.form) <= len(letters(seen.lemma)) + 1 or len(seen.form) < 4


def _observation(token: Token, form: str) -> Observation:
    known = morphology(token)
    lemma = re.split("[-_]", to_buckwalter(token.lemma or ""))[0]
    features = token.feats if token.upos else {}
    tag = tags.from_features(known.upos, features) or tags.encode("NOUN")
    if not token.upos:
        for name, values in _CODES.items():
            functional = values.get(getattr(known, f"functional_{name}", NA))
            tag |= tags.encode(functional or values.get(getattr(known, name), ""))
    root = to_buckwalter(known.root) if known.root != NA else ""
    vocalized = to_buckwalter(token.form)
    return Observation(form, lemma * is_word(lemma), tag, vocalized * (vocalized != form), root)


def _lacking(golds: Iterable[_Gold], lexicon: Lexicon) -> list[_Gold]:
    golds = list(golds)
    found = lexicon.analyze([gold.word for gold in golds], merge_endings=True, guess=False)
    readings = cache(_Readings(found).of)
    return [
        gold
        for gold, kind in zip(golds, found.types.tolist(), strict=True)
        if not any(_is_alike(gold, *reading) for reading in readings(kind))
    ]


class _Readings:
    """The columns as lists, which are quicker to read an item at a time."""

    def __init__(self, found: Analyses) -> None:
        self._strings = found.pool.decode().split("\n")
        self._offsets, self._tokens = found.offsets.tolist(), found.token_offsets.tolist()
        self._forms = found.forms.tolist()
        bases = found.token_offsets[:-1] + found.bases
        self._lemmas, self._tags = found.lemmas[bases].tolist(), found.tags[bases].tolist()

    def of(self, kind: int) -> list[tuple[str, str, int]]:
        strings, tokens = self._strings, self._tokens
        return [
            (
                loosely(" ".join([strings[i] for i in self._forms[tokens[at] : tokens[at + 1]]])),
                strings[self._lemmas[at]],
                self._tags[at],
            )
            for at in range(self._offsets[kind], self._offsets[kind + 1])
        ]


def _is_alike(gold: _Gold, tokens: str, lemma: str, tag: int) -> bool:
    seen = gold.base
    forms = [*(c.form for c in gold.before), seen.form, *(c.form for c in gold.after)]
    if tokens != loosely(" ".join(forms)):
        return False
    if gold.is_coarse:
        return all(bool(tag & kind) == bool(seen.tag & kind) for kind in _COARSE)
    wanted = lemma_spelling(seen.lemma)
    # A treebank that has no PROPN calls a name a noun.
    upos = seen.tag & _UPOS | tags.encode("PROPN") * bool(seen.tag & tags.encode("NOUN"))
    return bool(tag & upos) and (wanted in ("", lemma, letters(lemma)))


_COARSE = (_VERBS & ~tags.encode("AUX"), tags.encode("PROPN"))
