"""Lemmas without an analyzer: a treebank's own for the forms that it has, and rules for others.

A rule spells a lemma from the letters of a stem, so it covers vowels and broken plurals too. Of
the rules seen with stems of the same shape, one that gives a known lemma is preferred.
"""

from __future__ import annotations

import re
import zlib
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from operator import methodcaller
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
# A verb after it tells an from anna.
_SUBORDINATORS, _VERBS = ("SCONJ", "conj_sub"), ("VERB", "AUX", "verb")

# A tag, and those of a token's features that tell lemmas apart.
_Kind = tuple[str, str]
_Counts = Counter[tuple[str, _Kind, str]]  # of a clean form, its kind and its lemma


class _SortedLines:
    """Keys and values, which stay packed until one is asked for."""

    def __init__(self, packed: NDArray[np.uint8]) -> None:
        self.packed = packed

    @classmethod
    def of(cls, items: Mapping[str, str]) -> _SortedLines:
        text = "\n".join(sorted(f"{key}\t{value}" for key, value in items.items()))
        return cls(np.frombuffer(zlib.compress(text.encode()), np.uint8))

    @cached_property
    def values(self) -> dict[str, str]:
        with unpacking("the model"):
            lines = zlib.decompress(self.packed.data).decode().split("\n")
        return {key: value for key, _, value in map(methodcaller("partition", "\t"), lines)}

    @cached_property
    def _keys(self) -> list[str]:
        return list(self.values)

    def first(self, start: str) -> str:
        """The value of the first key that starts so, or nothing."""
        key = self._keys[bisect_left(self._keys, start, 0, len(self._keys) - 1)]
        return self.values[key] if key.startswith(start) else ""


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
        return cls._from_counts(counts) if counts else None

    @classmethod
    def _from_counts(cls, counts: _Counts) -> Lemmatizer:
        lemmas: dict[str, Counter[str]] = defaultdict(Counter)
        rules: dict[str, Counter[str]] = defaultdict(Counter)
        for (form, (tag, features), lemma), count in counts.items():
            lemmas[f"{form} {tag}"][lemma] += count
            lemmas[f"{form} {tag} {features}"][lemma] += count
            stem, shapes = _shapes(form, tag, features)
            for each in shapes:
                rules[each][lemma if lemma == _SAME else _rule(stem, lemma)] += 1
        best = {key: found.most_common(1)[0][0] for key, found in lemmas.items()}
        forms = {k: lemma for k, lemma in best.items() if best.get(k.rpartition(" ")[0]) != lemma}
        for (_, (tag, _), lemma), _ in counts.most_common():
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
        for token, kind in zip(tokens, _token_kinds(tokens), strict=True):
            if token.lemma is None:
                token.lemma = self._lemma(token.form, kind)

    def lemmas(self, tokens: Tokens) -> list[str | None]:
        """The tokens' own, and for those that have none, what `fill` would give."""
        kinds = _in_context(map(_kind, tokens.upos, tokens.xpos, tokens.feats), {*tokens.offsets})
        pairs = zip(tokens.lemmas, map(self._lemma, tokens.forms, kinds), strict=True)
        return [found if own is None else own for own, found in pairs]

    def _find(self, written: str, kind: _Kind) -> str:
        form, (tag, features), known = clean(written), kind, self._forms.values
        lemma = known.get(f"{form} {tag} {features}") or known.get(f"{form} {tag}")
        lemma = lemma or self._guess(form, tag, features)
        return written if lemma == _SAME else lemma

    def _guess(self, form: str, tag: str, features: str) -> str:
        (stem, shapes), likeliest = _shapes(form, tag, features), None
        for rule in (rule for each in shapes for rule in self._rules_of(each, len(stem))):
            if rule == _SAME and not likeliest:
                return rule
            needed, _, lemma = rule.format(*stem).partition(" ")
            if lemma and needed == stem:
                likeliest = likeliest or (None if _IMPOSSIBLE.search(lemma) else lemma)
                bare = clean(lemma)
                if (known := self._forms.values.get(f"{bare} {tag}")) and clean(known) == bare:
                    return known
        other = self._forms.first(f"{form} ")
        return other if other not in ("", _SAME) else likeliest or _SAME

    def _read_rules(self, shape: str, letters: int) -> list[str]:
        """As formats for the letters of a stem."""
        rules = self._rules.values.get(shape, "").replace("{", "{{").replace("}", "}}")
        for i in range(letters):
            rules = rules.replace(str(i + 1), f"{{{i}}}")
        return rules.split("\t")


def jackknife(gold: Sequence[Sequence[Token]], predicted: Sequence[Sequence[Token]]) -> None:
    """Fill in each predicted sentence's lemmas with a lemmatizer that never saw its gold twin."""
    held_out = [(fold, _count(gold[i] for i in fold)) for fold in deal_folds(len(gold))]
    everything: _Counts = sum((counts for _, counts in held_out), Counter())
    for fold, counts in held_out if everything else ():
        lemmatizer = Lemmatizer._from_counts(everything - counts)
        for i in fold:
            lemmatizer.fill(predicted[i])


@lru_cache(SETTINGS.cached_forms)
def _kind(upos: str | None, xpos: str | None, pairs: Pairs) -> _Kind:
    feats = dict(pairs)
    features = feats.get("Aspect") or feats.get("Number") or feats.get("Foreign")
    features = features or feats.get("asp", "") + feats.get("num", "")
    return feats.get("pos") or upos or xpos or "", features


def _in_context(own: Iterable[_Kind], sentence_ends: Container[int] = ()) -> list[_Kind]:
    kinds = [*own, ("", "")]
    for i in [i for i, kind in enumerate(kinds) if kind[0] in _SUBORDINATORS]:
        kinds[i] = kinds[i][0], "v" * (kinds[i + 1][0] in _VERBS and i + 1 not in sentence_ends)
    return kinds[:-1]


def _token_kinds(tokens: Sequence[Token]) -> list[_Kind]:
    return _in_context(_kind(token.upos, token.xpos, (*token.feats.items(),)) for token in tokens)


def _count(sentences: Iterable[Sequence[Token]]) -> _Counts:
    return Counter(
        (clean(token.form), kind, _SAME if token.lemma == token.form else token.lemma)
        for tokens in sentences
        for token, kind in zip(tokens, _token_kinds(tokens), strict=True)
        if token.lemma
    )


def _shapes(form: str, tag: str, features: str) -> tuple[str, tuple[str, ...]]:
    """The stem, and the keys of its rules from the most telling. Only an Arabic word has any."""
    article, _, stem, suffix = shape(form)
    if not is_plain(form) or len(stem) > SETTINGS.longest_stem:
        return stem, ()
    ending = f"{tag} {len(stem)}{suffix}{'+' * article}"
    pattern = f"{tag}{features} {template(stem)} {len(stem)}{suffix}"
    return stem, (pattern + "+" * article, pattern + "+" * (not article), ending)


@lru_cache(1 << 16)  # Each fold asks for the same ones.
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
