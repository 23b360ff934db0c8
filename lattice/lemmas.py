"""Lemmas without an analyzer: a treebank's own for the forms that it has, and rules for others.

A rule spells a lemma from the letters of a stem, so it covers vowels and broken plurals too. Of
the rules seen with stems of the same shape, one that gives a known lemma is preferred.
"""

from __future__ import annotations

import re
import zlib
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shabaka.lattice.affixes import shape, template
from shabaka.storage.section import Section, require, unpacking
from shabaka.treebank.batch import Pairs, Tokens
from shabaka.treebank.folds import deal_folds
from shabaka.treebank.forms import clean, is_plain
from shabaka.treebank.sentence import Token


class LemmaSettings(NamedTuple):
    # Rules kept for a shape. Not tuned.
    most_rules: int = 6
    # A longer stem is foreign, and is its own lemma.
    longest_stem: int = 9
    cached_forms: int = 30_000


SETTINGS = LemmaSettings()
_VERSION = 1
# In place of a lemma or a rule: the token as it is written.
_SAME = "="
# An alif that is not the first letter follows a fatha and has no vowel.
_IMPOSSIBLE = re.compile("[\u064f\u0650]\u0627|.\u0627[\u064e-\u0651]")
_BRACES = str.maketrans({"{": "{{", "}": "}}"})
# A verb after it tells an from anna.
_SUBORDINATORS, _VERBS = ("SCONJ", "conj_sub"), ("VERB", "AUX", "verb")

# A clean form, its tag, and those of its features that tell lemmas apart.
_Key = tuple[str, str, str]


class _SortedLines:
    """Sorted lines of a key and a value, since building a dictionary would slow every start."""

    def __init__(self, packed: NDArray[np.uint8]) -> None:
        self.packed = packed

    @classmethod
    def of(cls, items: Mapping[str, str]) -> _SortedLines:
        text = "\n".join(sorted(f"{key}\t{value}" for key, value in items.items()))
        return cls(np.frombuffer(zlib.compress(text.encode()), np.uint8))

    @cached_property
    def lines(self) -> list[str]:
        with unpacking("the model"):
            return zlib.decompress(self.packed.data).decode().split("\n")

    def first(self, start: str) -> str:
        """The value of the first line that starts so, or nothing."""
        lines = self.lines
        line = lines[bisect_left(lines, start, 0, len(lines) - 1)]
        return line.partition("\t")[2] if line.startswith(start) else ""


class Lemmatizer:
    """Threads may share one."""

    def __init__(self, forms: _SortedLines, rules: _SortedLines) -> None:
        self._forms, self._rules = forms, rules
        self._lemma = lru_cache(SETTINGS.cached_forms)(self._find)
        self._rules_of = lru_cache(SETTINGS.cached_forms)(self._read_rules)

    @classmethod
    def learn(cls, sentences: Iterable[Sequence[Token]]) -> Lemmatizer | None:
        """None if the tokens have no lemmas."""
        counts = _count(sentences)
        return cls._from_counts(counts, {}) if counts else None

    @classmethod
    def _from_counts(
        cls, counts: Counter[tuple[_Key, str]], known_rules: dict[tuple[str, str], str]
    ) -> Lemmatizer:
        lemmas: dict[str, Counter[str]] = defaultdict(Counter)
        rules: dict[str, Counter[str]] = defaultdict(Counter)
        for ((form, tag, features), lemma), count in counts.items():
            lemmas[f"{form} {tag}"][lemma] += count
            lemmas[f"{form} {tag} {features}"][lemma] += count
            stem, shapes = _shapes(form, tag, features)
            if shapes and (stem, lemma) not in known_rules:
                known_rules[stem, lemma] = lemma if lemma == _SAME else _rule(stem, lemma)
            for each in shapes:
                rules[each][known_rules[stem, lemma]] += 1
        best = {key: found.most_common(1)[0][0] for key, found in lemmas.items()}
        forms = {k: lemma for k, lemma in best.items() if best.get(k.rpartition(" ")[0]) != lemma}
        for ((_, tag, _), lemma), _ in counts.most_common():
            if lemma != _SAME:
                forms.setdefault(f"{clean(lemma)} {tag}", lemma)
        kept = {
            key: "\t".join(rule for rule, _ in found.most_common(SETTINGS.most_rules))
            for key, found in rules.items()
        }
        return cls(_SortedLines.of(forms), _SortedLines.of(kept))

    def to_section(self) -> Section:
        tables = {"forms": self._forms.packed, "rules": self._rules.packed}
        return Section({"version": _VERSION}, tables)

    @classmethod
    def from_section(cls, section: Section) -> Lemmatizer:
        require(section.value("version", int) == _VERSION, "the lemmatizer is of another version")
        return cls(*(_SortedLines(section.array(name, np.uint8)) for name in ("forms", "rules")))

    def fill(self, tokens: Sequence[Token]) -> None:
        """Give a lemma to each of a sentence's tokens that has none, by its tag and features."""
        for token, key in zip(tokens, _token_keys(tokens), strict=True):
            if token.lemma is None:
                token.lemma = self._lemma(key)

    def lemmas(self, tokens: Tokens) -> list[str | None]:
        """The tokens' own, and for those that have none, what `fill` would give."""
        kinds = list(map(_kind, tokens.upos, tokens.xpos, tokens.feats))
        keys = (key for a, b in tokens.ranges() for key in _keys(tokens.forms[a:b], kinds[a:b]))
        pairs = zip(tokens.lemmas, keys, strict=True)
        return [self._lemma(key) if own is None else own for own, key in pairs]

    def _find(self, key: _Key) -> str:
        written, tag, features = key
        form, first = clean(written), self._forms.first
        lemma = first(f"{form} {tag} {features}\t") or first(f"{form} {tag}\t")
        lemma = lemma or self._guess(form, tag, features)
        return written if lemma == _SAME else lemma

    def _guess(self, form: str, tag: str, features: str) -> str:
        stem, shapes = _shapes(form, tag, features)
        likeliest = None
        for rule in self._rules_of(shapes, len(stem)):
            if rule == _SAME and not likeliest:
                return rule
            needed, _, lemma = rule.format(*stem).partition(" ")
            if lemma and needed == stem:
                likeliest = likeliest or (None if _IMPOSSIBLE.search(lemma) else lemma)
                bare = clean(lemma)
                if clean(known := self._forms.first(f"{bare} {tag}\t")) == bare:
                    return known
        other = self._forms.first(f"{form} ")
        return other if other not in ("", _SAME) else likeliest or _SAME

    def _read_rules(self, shapes: tuple[str, ...], letters: int) -> list[str]:
        """Each once, likeliest first, as a format for the letters of a stem."""
        fields = {ord("1") + i: f"{{{i}}}" for i in range(letters)} | _BRACES
        rules = "\t".join([self._rules.first(each + "\t") for each in shapes]).split("\t")
        return [rule.translate(fields) for rule in dict.fromkeys(rules) if rule]


def jackknife(gold: Sequence[Sequence[Token]], predicted: Sequence[Sequence[Token]]) -> None:
    """Fill in each predicted sentence's lemmas with a lemmatizer that never saw its gold twin."""
    held_out = [(fold, _count(gold[i] for i in fold)) for fold in deal_folds(len(gold))]
    everything: Counter[tuple[_Key, str]] = sum((counts for _, counts in held_out), Counter())
    known_rules: dict[tuple[str, str], str] = {}
    for fold, counts in held_out if everything else ():
        lemmatizer = Lemmatizer._from_counts(everything - counts, known_rules)
        for i in fold:
            lemmatizer.fill(predicted[i])


@lru_cache(SETTINGS.cached_forms)
def _kind(upos: str | None, xpos: str | None, pairs: Pairs) -> tuple[str, str]:
    feats = dict(pairs)
    features = feats.get("Aspect") or feats.get("Number") or feats.get("Foreign")
    features = features or feats.get("asp", "") + feats.get("num", "")
    return feats.get("pos") or upos or xpos or "", features


def _keys(forms: Sequence[str], kinds: Sequence[tuple[str, str]]) -> list[_Key]:
    return [
        (form, tag, "v" * (following in _VERBS) if tag in _SUBORDINATORS else features)
        for form, (tag, features), (following, _) in zip(
            forms, kinds, [*kinds[1:], ("", "")], strict=False
        )
    ]


def _token_keys(tokens: Sequence[Token]) -> list[_Key]:
    kinds = [_kind(token.upos, token.xpos, (*token.feats.items(),)) for token in tokens]
    return _keys([token.form for token in tokens], kinds)


def _count(sentences: Iterable[Sequence[Token]]) -> Counter[tuple[_Key, str]]:
    seen: Counter[tuple[_Key, str | None]] = Counter()
    for tokens in sentences:
        seen.update(zip(_token_keys(tokens), [token.lemma for token in tokens], strict=True))
    counts: Counter[tuple[_Key, str]] = Counter()
    for ((form, tag, features), lemma), count in seen.items():
        if lemma:
            counts[(clean(form), tag, features), _SAME if lemma == form else lemma] += count
    return counts


def _shapes(form: str, tag: str, features: str) -> tuple[str, tuple[str, ...]]:
    """The stem, and the keys of its rules from the most telling. Only an Arabic word has any."""
    article, _, stem, suffix = shape(form)
    if not is_plain(form) or len(stem) > SETTINGS.longest_stem:
        return stem, ()
    ending = f"{tag} {len(stem)}{suffix}{'+' * article}"
    pattern = f"{tag}{features} {template(stem)} {len(stem)}{suffix}"
    return stem, (pattern + "+" * article, pattern + "+" * (not article), ending)


def _rule(stem: str, lemma: str) -> str:
    """The stem and the lemma, with a digit for each letter that they share.

    >>> _rule("مكاتب", "مكتب") == "12ا45 1245"
    True
    """
    from difflib import SequenceMatcher  # Only training needs it.

    old, new = list(stem), list(lemma)
    for source, target, size in SequenceMatcher(None, stem, lemma).get_matching_blocks():
        digits = [str(source + i + 1) for i in range(size)]
        old[source : source + size] = new[target : target + size] = digits
    return f"{''.join(old)} {''.join(new)}"
