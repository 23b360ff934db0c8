"""What a treebank shows about words and their hosts."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from typing import NamedTuple

from shabaka.lattice.analysis import Analysis
from shabaka.lattice.labels import Label
from shabaka.lattice.morphology import ARTICLE, shape
from shabaka.lattice.normalization import clean, fold, is_plain
from shabaka.storage.section import Section, pack_strings, require
from shabaka.treebank.sentence import Role, Word

_VERB_PREFIXES = "يتن"
_ENCODED = r"[^\s<>]++(?:[<>][^\s<>]++)*+"


class Observation(NamedTuple):
    """One word of a treebank, with the tag, lemma and inflection of its base."""

    word: str
    analysis: Analysis
    tag: str
    lemma: str
    inflection: str
    written: tuple[str, ...]  # its tokens as the treebank spells them, if it has several

    @classmethod
    def of(cls, word: Word) -> Observation | None:
        """None for a word that is not Arabic, or whose tokens do not spell it."""
        written, forms = clean(word.form), tuple(clean(token.form) for token in word.tokens)
        if not (forms and is_plain(written) and all(map(is_plain, forms))):
            return None
        # Restoring adds two letters at most, and only the article's.
        if abs(sum(map(len, forms)) - len(written)) > 1 + ("لل" in written):
            return None
        base = next((i for i, token in enumerate(word.tokens) if token.role == Role.BASE), 0)
        token = word.tokens[base]
        label, lemma = Label.of(token), clean(token.lemma or "")
        lemma = lemma if is_plain(lemma) else ""
        own = tuple("".join(each.form.split()) for each in word.tokens) if len(forms) > 1 else ()
        return cls(written, Analysis(forms, base), label.tag, lemma, label.inflection, own)


def stem_key(form: str) -> str:
    """What the inflected forms of a folded host are likely to share."""
    article, _, stem, _ = shape(form)
    # Twice, since a singular may itself end in what looks like a suffix.
    stem = shape(stem).stem
    return stem[1:] if not article and len(stem) > 3 and stem[0] in _VERB_PREFIXES else stem


def first_letter(form: str) -> int:
    """The index of the first letter after any article."""
    return len(ARTICLE) if form.startswith(ARTICLE) and len(form) > len(ARTICLE) + 1 else 0


class Table:
    """Counts of values by key. Entries stay packed until asked for, so loading is quick."""

    def __init__(self, entries: dict[str, str]) -> None:
        self._entries = entries

    @classmethod
    def of(cls, counts: dict[str, Counter[str]]) -> Table:
        return cls(
            {
                key: " ".join(f"{value} {count}" for value, count in values.most_common())
                for key, values in counts.items()
            }
        )

    def __contains__(self, key: str) -> bool:
        return key in self._entries

    def __getitem__(self, key: str) -> dict[str, int]:
        """The values seen with the key, commonest first."""
        if key not in self._entries:
            return {}
        parts = self._entries[key].split(" ")
        if len(parts) == 2:
            return {parts[0]: int(parts[1])}
        return dict(zip(parts[::2], map(int, parts[1::2]), strict=True))

    def commonest(self, key: str) -> str:
        """The value seen most with the key, or "" if there is none."""
        return self._entries.get(key, "").partition(" ")[0]

    def to_section(self) -> Section:
        entries = self._entries
        return Section(
            arrays={"keys": pack_strings(entries), "rows": pack_strings(entries.values())}
        )

    @classmethod
    def from_section(cls, section: Section, value: str) -> Table:
        """The stored table, all of whose values must match the pattern `value`."""
        keys, rows = section.strings("keys"), section.strings("rows")
        row = f"{value} [0-9]{{1,9}}+(?: {value} [0-9]{{1,9}}+)*+"
        is_sound = len(keys) == len(rows) and all(map(re.compile(row).fullmatch, set(rows)))
        require(is_sound, "a table of the lexicon is damaged")
        return cls(dict(zip(keys, rows, strict=True)))


def encode(analysis: Analysis) -> str:
    """Each proclitic before a ">", then the base, then each enclitic after a "<"."""
    forms, base = analysis.forms, analysis.base
    return ">".join([*forms[:base], "<".join(forms[base:])])


def clitic_key(analysis: Analysis) -> str:
    forms, base = analysis.forms, analysis.base
    return fold(" ".join([*forms[:base], "+", *forms[base + 1 :]]))


def decode(text: str) -> Analysis:
    return Analysis(tuple(text.replace(">", "<").split("<")), text.count(">"))


@dataclass(frozen=True, slots=True)
class Lexicon:
    """All keys are folded but those of `restored` and `written`."""

    analyses: Table  # word: its encoded analyses
    restored: Table  # word: other spellings that the treebank gives it as one token
    spellings: Table  # host: how it is spelled; beside a clitic if marked with "+"
    tags: Table  # host: its tags
    stems: Table  # stem key of a host or lemma: its tags
    hamzas: Table  # stem that starts with alif: the alifs that it is known to start with
    inflections: Table  # host: its tags with their features, less those that context decides
    clitics: Table  # the clitics of a word, as `clitic_key` gives them: "+"
    written: Table  # token of a split word: the treebank's spellings, marks and all

    @classmethod
    def learn(cls, observations: Iterable[tuple[Observation, int]]) -> Lexicon:
        counts: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
        for observation, count in observations:
            for table, key, value in _facts(observation):
                counts[table][key][value] += count
        written = counts["written"].items()
        counts["written"] = {form: each for form, each in written if set(each) != {form}}
        return cls(*(Table.of(counts[field.name]) for field in fields(cls)))

    def to_section(self) -> Section:
        return Section(parts={f.name: getattr(self, f.name).to_section() for f in fields(self)})

    @classmethod
    def from_section(cls, section: Section) -> Lexicon:
        values = {field.name: r"\S++" for field in fields(cls)} | {"analyses": _ENCODED}
        return cls(*(Table.from_section(section.parts[name], values[name]) for name in values))


def _facts(observation: Observation) -> Iterator[tuple[str, str, str]]:
    word, analysis, tag, lemma, inflection, written = observation
    host = analysis.forms[analysis.base]
    key, is_split = fold(host), len(analysis.forms) > 1
    yield "analyses", fold(word), encode(analysis)
    if not is_split and host != word:
        yield "restored", word, host
    yield "spellings", key, host + "+" * is_split
    yield "tags", key, tag
    yield "inflections", key, inflection
    yield "clitics", clitic_key(analysis), "+"
    for form, spelling in zip(analysis.forms, written, strict=False):
        yield "written", form, spelling
    yield "stems", stem_key(key), tag
    if lemma and stem_key(fold(lemma)) != stem_key(key):
        yield "stems", stem_key(fold(lemma)), tag
    first = first_letter(key)
    if key[first] == "ا":
        # A bare alif in a whole word may be the writer's, where the lemma is the treebank's.
        if is_split or host[first] != "ا":
            yield "hamzas", shape(key).stem, host[first]
        elif lemma and fold(lemma)[:3] == key[first : first + 3]:
            yield "hamzas", shape(key).stem, lemma[0]
