"""Named steps that fit any analyzer's tokens to one treebank's."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from operator import attrgetter

from shabaka.lattice import normalization_steps as steps
from shabaka.lattice.analysis import Analysis, Analyzer, analyze_all
from shabaka.lattice.lexicon import Lexicon
from shabaka.lattice.normalization_steps import (
    HYPHENATED_NUMBER,
    Conventions,
    Learned,
    Step,
    count_words,
    respell,
)
from shabaka.storage.section import Section, require
from shabaka.treebank.arabic import from_buckwalter
from shabaka.treebank.batch import Written
from shabaka.treebank.errors import InputError
from shabaka.treebank.forms import clean, is_plain
from shabaka.treebank.sentence import Sentence
from shabaka.treebank.settings import LIMITS

# Marks a hamza step that changes the treebank's tokens as well as the analyzer's.
BOTH = "-both"

# The letter that each step replaces, and with what.
HAMZA_STEPS = {
    "wasla-to-below": ("ٱ", "إ"),
    "wasla-to-above": ("ٱ", "أ"),
    "wasla": ("ٱ", "ا"),
    "above-to-below": ("أ", "إ"),
    "hamza-above": ("أ", "ا"),
    "hamza-below": ("إ", "ا"),
    "madda": ("آ", "ا"),
    "lone-hamza": ("ء", "ا"),
    "hamza-on-waw": ("ؤ", "و"),
    "hamza-on-ya": ("ئ", "ي"),
}
WASLA_STEPS = tuple(name + side for name in HAMZA_STEPS if "wasla" in name for side in ("", BOTH))
_FOLDS = tuple(name + side for name in HAMZA_STEPS if "wasla" not in name for side in ("", BOTH))

# Those of table 1 in Abo Mokh and Kübler (2018).
FIRST_STEPS = ("brackets", "diacritics", "article", "ta-marbuta", "numbers")
# These look a word up in the treebank, so on its own sentences they give the answer away.
LEXICAL_STEPS = ("words", "names")
_SPELLING_STEPS = ("alif-maqsura", "li-article", "hamza-seat", "spelling")

# In the order in which they run.
STEPS = (*FIRST_STEPS, *WASLA_STEPS, *_SPELLING_STEPS, *LEXICAL_STEPS, *_FOLDS)
DEFAULT_STEPS = (*FIRST_STEPS, "wasla", *_SPELLING_STEPS, *LEXICAL_STEPS)


_REWRITES: dict[str, Step] = {
    name: getattr(steps, name.replace("-", "_")) for name in (*FIRST_STEPS, *_SPELLING_STEPS)
}
# Word types kept analyzed, at about 2 kB each.
_CACHED_WORDS = 30_000
_BY_WORD = {"words": steps.words, "names": steps.names}


@dataclass(frozen=True)
class Normalization:
    """The steps that are on, in the order of `STEPS`, and what they learned from a treebank."""

    steps: tuple[str, ...]
    conventions: Conventions
    lexicon: Lexicon

    @classmethod
    def learn(
        cls, sentences: Sequence[Sentence], steps: Iterable[str] = DEFAULT_STEPS
    ) -> Normalization:
        lexicon = Lexicon.learn(count_words(sentences).items())
        return cls(_ordered(steps), Conventions.learn(sentences, Conventions()), lexicon)

    def switched(self, on: Iterable[str] = (), off: Iterable[str] = ()) -> Normalization:
        return replace(self, steps=_ordered({*self.steps, *on} - {*_ordered(off)}))

    def with_switches(self, switches: Mapping[str, bool]) -> Normalization:
        on = [name for name, is_on in switches.items() if is_on]
        return self.switched(on, switches.keys() - on)

    def to_section(self) -> Section:
        """The lexicon is left out, since the segmenter stores it."""
        return Section({"steps": list(self.steps), "conventions": self.conventions._asdict()})

    @classmethod
    def from_section(cls, section: Section, lexicon: Lexicon) -> Normalization:
        names, conventions = section.meta["steps"], section.meta["conventions"]
        is_known = set(names) <= set(STEPS) and set(conventions) == set(Conventions._fields)
        require(is_known, "the normalization is of another version")
        return cls(_ordered(names), Conventions(**conventions), lexicon)

    def apply(self, word: str, analyses: Iterable[Analysis]) -> list[Analysis]:
        """The analyses of a written word in the treebank's tokens, in order, no two alike.

        Their forms may be in Buckwalter.
        """
        word, learned = clean(word), Learned(self.conventions, self.lexicon)
        found = list(analyses)
        if found and found[0].forms[0].isascii() and is_plain(word):
            found = [respell(each, from_buckwalter) for each in found]
        for name in self.steps:
            if not found:
                break
            if name in _REWRITES:
                step = _REWRITES[name]
                found = [fitted for each in found if (fitted := step(word, each, learned))]
            elif name in _BY_WORD:
                found = _BY_WORD[name](word, found, self.lexicon)
            else:
                found = _replace_letter(found, *HAMZA_STEPS[name.removesuffix(BOTH)])
            if name == "diacritics":
                # Most analyses differ in vowels only, so this spares the later steps.
                found = _merged(found)
        return _merged(found)

    def fit(self, analyzer: Analyzer | None, builtin: Analyzer) -> Analyzer:
        """An analyzer, or None for the built-in one alone, as the treebank's model needs it."""
        if analyzer is None and not self._folding.steps:
            return builtin
        return FittedAnalyzer(analyzer, builtin, self, self._folding)

    @cached_property
    def _folding(self) -> Normalization:
        """All that the built-in analyzer needs, since it learned the rest from the treebank."""
        folds = (name for name in self.steps if name.removesuffix(BOTH) in HAMZA_STEPS)
        return replace(self, steps=tuple(name for name in folds if name not in WASLA_STEPS))

    @property
    def treebank_steps(self) -> tuple[str, ...]:
        """The steps that change the treebank's tokens too."""
        return tuple(name for name in self.steps if name.endswith(BOTH))

    def treebank_form(self, form: str) -> str:
        for name in self.treebank_steps:
            form = form.replace(*HAMZA_STEPS[name.removesuffix(BOTH)])
        return form

    def change_treebank(self, sentences: Iterable[Sentence]) -> int:
        """Apply `treebank_steps` in memory. The caller reports the count of changed tokens."""
        changed = 0
        for sentence in sentences if self.treebank_steps else ():
            for token in sentence.tokens:
                form, token.form = token.form, self.treebank_form(token.form)
                changed += form != token.form
            for leaf in sentence.tree.leaves() if sentence.tree else ():
                leaf.form = leaf.form and self.treebank_form(leaf.form)
        return changed

    def join_numbers(self, words: list[Written]) -> list[Written]:
        """With "2-1" made one word if the treebank has it so."""
        if "numbers" not in self.steps or not self.conventions.joins_numbers:
            return words
        joined = words[:2]
        for form, start, space in words[2:]:
            joined.append((form, start, space))
            if len(joined) > 2 and clean(joined[-2][0]) == "-":
                (first, origin, before), (hyphen, _, after) = joined[-3:-1]
                is_tight = not (before or after) and len(first) <= LIMITS.word_length
                if is_tight and HYPHENATED_NUMBER.fullmatch(clean(first + hyphen + form)):
                    joined[-3:] = [(first + hyphen + form, origin, space)]
        return joined


class FittedAnalyzer:
    """An analyzer's normalized analyses, then the built-in one's others. Threads may share it."""

    def __init__(
        self,
        analyzer: Analyzer | None,
        builtin: Analyzer,
        normalization: Normalization,
        folding: Normalization,
    ) -> None:
        self._analyzer, self._builtin = analyzer, builtin
        self._normalization, self._folding = normalization, folding
        self._analyze = lru_cache(_CACHED_WORDS)(lambda word: self.analyze_all([word])[0])

    def analyze(self, word: str) -> Sequence[Analysis]:
        return self._analyze(word)

    def analyze_all(self, words: Sequence[str]) -> list[Sequence[Analysis]]:
        """The words are as they were written."""
        found = analyze_all(self._analyzer, words) if self._analyzer else [()] * len(words)
        others = analyze_all(self._builtin, words)
        if self._folding.steps:
            others = list(map(self._folding.apply, words, others))
        fitted = map(self._normalization.apply, words, found)
        return [_merged([*own, *rest]) for own, rest in zip(fitted, others, strict=True)]


def _ordered(names: Iterable[str]) -> tuple[str, ...]:
    chosen = set(names)
    if unknown := sorted(chosen - set(STEPS)):
        raise InputError(f"{unknown[0]!r} is no normalization step; choose from {', '.join(STEPS)}")
    return tuple(name for name in STEPS if name in chosen)


def _replace_letter(analyses: list[Analysis], old: str, new: str) -> list[Analysis]:
    return [
        respell(each, lambda form: form.replace(old, new)) if old in "".join(each.forms) else each
        for each in analyses
    ]


def _merged(analyses: list[Analysis]) -> list[Analysis]:
    """Analyses with the same tokens become one, in the place of the first, with all readings."""
    if len(analyses) < 2:
        return analyses
    groups: dict[tuple[str, ...], list[Analysis]] = {}
    for each in analyses:
        groups.setdefault(each.forms, []).append(each)
    return [group[0] if len(group) == 1 else _joined(group) for group in groups.values()]


def _joined(group: list[Analysis]) -> Analysis:
    readings = [reading for each in group for reading in each.readings]
    readings.sort(key=attrgetter("score"), reverse=True)
    return Analysis(group[0].forms, group[0].base, tuple(readings))
