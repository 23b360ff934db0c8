"""What a treebank shows about words and their hosts."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from shabaka.lattice.affixes import ARTICLE, shape, stem_key
from shabaka.lattice.analysis import Analysis
from shabaka.lattice.labels import Label
from shabaka.parser_ext import lexicon as attributes
from shabaka.storage.section import ModelError, Section, pack_strings, require
from shabaka.treebank.forms import clean, fold, is_plain
from shabaka.treebank.sentence import Role, Word

_DAMAGED = "a table of the lexicon is damaged"
# A mark of a clitic with no token on one side.
_BARE_MARK = re.compile(rb"[<>](?:[<> ]|(?<![^\n ].))")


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


def first_letter(form: str) -> int:
    """The index of the first letter after any article."""
    return len(ARTICLE) if form.startswith(ARTICLE) and len(form) > len(ARTICLE) + 1 else 0


class Counts:
    """Counts of values by key. Entries stay packed until asked for, so loading is quick."""

    def __init__(self, keys: bytes, rows: bytes) -> None:
        """Both are lines of UTF-8. A row is values and counts in turn, between spaces."""
        self.packed = attributes.CountTable(keys, rows)
        self._row = self.packed.row

    @classmethod
    def of(cls, counts: dict[str, Counter[str]]) -> Counts:
        rows = (
            " ".join(f"{value} {count}" for value, count in values.most_common())
            for values in counts.values()
        )
        return cls("\n".join(counts).encode(), "\n".join(rows).encode())

    def over(self, earlier: Counts) -> Counts:
        """With the earlier's entries for the keys that these lack."""
        tables = (each.packed for each in (earlier, self) if each.packed.keys)
        rows = {
            key: row
            for own in tables
            for key, row in zip(own.keys.split(b"\n"), own.rows.split(b"\n"), strict=True)
        }
        return Counts(b"\n".join(rows), b"\n".join(rows.values()))

    def __contains__(self, key: str) -> bool:
        return bool(self._row(key))

    def __getitem__(self, key: str) -> dict[str, int]:
        """The values seen with the key, commonest first."""
        parts = self._row(key)
        return dict(zip(parts[::2], map(int, parts[1::2]), strict=True))

    def values(self, key: str) -> list[str]:
        """The same without their counts, which is quicker."""
        return self._row(key)[::2]

    def to_section(self) -> Section:
        texts = {"keys": self.packed.keys.decode(), "rows": self.packed.rows.decode()}
        lines = {name: text.split("\n") if text else [] for name, text in texts.items()}
        return Section(arrays={name: pack_strings(each) for name, each in lines.items()})

    @classmethod
    def from_section(cls, section: Section) -> Counts:
        try:
            return cls(_lines(section, "keys"), _lines(section, "rows"))
        except ValueError as error:
            raise ModelError(_DAMAGED) from error


def _lines(section: Section, name: str) -> bytes:
    """Packed strings, one a line. Without escapes, none of them need be made."""
    packed = section.array(name, np.uint8).tobytes()
    if "\\" in packed.decode():
        return "\n".join(section.strings(name)).encode()
    return packed[2:-2].replace(b'","', b"\n")


def encode(analysis: Analysis) -> str:
    """Each proclitic before a ">", then the base, then each enclitic after a "<"."""
    forms, base = analysis.forms, analysis.base
    return ">".join([*forms[:base], "<".join(forms[base:])])


def clitic_key(analysis: Analysis) -> str:
    forms, base = analysis.forms, analysis.base
    return fold(" ".join([*forms[:base], "+", *forms[base + 1 :]]))


def is_split(text: str) -> bool:
    return ">" in text or "<" in text


def decode(text: str) -> Analysis:
    return Analysis(tuple(text.replace(">", "<").split("<")), text.count(">"))


@dataclass(frozen=True, slots=True)
class Lexicon:
    """All keys are folded but those of `restored` and `written`."""

    analyses: Counts  # word: its encoded analyses
    restored: Counts  # word: other spellings that the treebank gives it as one token
    spellings: Counts  # host: how it is spelled; beside a clitic if marked with "+"
    tags: Counts  # host: its tags
    stems: Counts  # stem key of a host or lemma: its tags
    hamzas: Counts  # stem that starts with alif: the alifs that it is known to start with
    inflections: Counts  # host: its tags with their features, less those that context decides
    clitics: Counts  # the clitics of a word, as `clitic_key` gives them: "+"
    written: Counts  # token of a split word: the treebank's spellings, marks and all

    @classmethod
    def learn(
        cls, observations: Iterable[tuple[Observation, int]], earlier: Lexicon | None = None
    ) -> Lexicon:
        """An `earlier` one fills the gaps."""
        counts: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
        for observation, count in observations:
            for table, key, value in _facts(observation):
                counts[table][key][value] += count
        written = counts["written"].items()
        counts["written"] = {
            form: each
            for form, each in written
            if set(each) != {form} or (earlier and form in earlier.written)
        }
        tables = {field.name: Counts.of(counts[field.name]) for field in fields(cls)}
        return cls(
            *(own.over(getattr(earlier, k)) if earlier else own for k, own in tables.items())
        )

    def to_section(self) -> Section:
        return Section(parts={f.name: getattr(self, f.name).to_section() for f in fields(self)})

    @classmethod
    def from_section(cls, section: Section) -> Lexicon:
        lexicon = cls(*(Counts.from_section(section.parts[field.name]) for field in fields(cls)))
        require(not _BARE_MARK.search(lexicon.analyses.packed.rows), _DAMAGED)
        return lexicon


def _facts(observation: Observation) -> Iterator[tuple[str, str, str]]:
    word, analysis, tag, lemma, inflection, written = observation
    host = analysis.forms[analysis.base]
    key, has_clitics = fold(host), len(analysis.forms) > 1
    yield "analyses", fold(word), encode(analysis)
    if not has_clitics and host != word:
        yield "restored", word, host
    yield "spellings", key, host + "+" * has_clitics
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
        if has_clitics or host[first] != "ا":
            yield "hamzas", shape(key).stem, host[first]
        elif lemma and fold(lemma)[:3] == key[first : first + 3]:
            yield "hamzas", shape(key).stem, lemma[0]
