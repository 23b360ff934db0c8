"""A user's glossary: words with the tokens, lemmas and tags that they must get."""

from __future__ import annotations

import codecs
import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from io import StringIO
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from shabaka.lattice.builtin import apply_rules
from shabaka.lattice.splitting import split_words
from shabaka.treebank.arabic import is_arabic, trim
from shabaka.treebank.clitics import infer_roles, join_tokens
from shabaka.treebank.errors import InputError, Place, located
from shabaka.treebank.files import FilePath, file_name
from shabaka.treebank.forms import clean, is_plain, spelling_key
from shabaka.treebank.sentence import Role
from shabaka.treebank.tags import UD_TAGS
from shabaka.treebank.words import split_tokens, token_from_marked

_COLUMNS = ("word", "tokens", "lemma", "upos")
# What a header may call them.
_NAMES = {
    name: column
    for column, names in {
        "word": "word words form",
        "tokens": "tokens token segmentation segments",
        "lemma": "lemma lemmas",
        "upos": "upos pos tag tags",
        "notes": "note notes comment comments gloss",
    }.items()
    for name in names.split()
}
# A header may have a title and empty rows above it.
_HEADER_ROWS = 10
# Excel's own first line, and a comment. A hashtag is a word.
_NO_ROW = re.compile(r"sep=.?$|#(?:\s|$)")
_INNER_PLUS = re.compile(r"(?<=[^+\s])\+(?=[^+\s])")


class Entry(NamedTuple):
    """Clean forms. A token whose lemma or UPOS is left to the model has an empty one."""

    word: str
    forms: tuple[str, ...]
    base: int
    lemmas: tuple[str, ...]
    tags: tuple[str, ...]


@dataclass(frozen=True)
class Glossary:
    """Several entries for a word are alternatives."""

    entries: tuple[Entry, ...]

    @classmethod
    def read(cls, path: FilePath) -> Glossary:
        rows, columns = list(_rows(path)), list(_COLUMNS)
        for i, (place, cells) in enumerate(islice(rows, _HEADER_ROWS)):
            with located(place):
                if named := _header(cells):
                    rows, columns = rows[i + 1 :], named
                    break
        entries = []
        for place, cells in rows:
            own = dict(zip(columns, cells, strict=False))
            with located(place):
                entries.append(_entry(*(own.get(name, "") for name in _COLUMNS)))
        return cls(tuple(dict.fromkeys(entries)))


def _text(path: FilePath) -> str:
    """A spreadsheet's "Unicode text" is UTF-16, whatever the encoding of the text to parse."""
    name = file_name(path)
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"{error.strerror}; check the glossary's path", Place(name)) from None
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16" if is_wide else "utf-8", "replace")
    if bad := re.search("[\0\ufffd]", text):
        raise InputError(
            "this is not UTF-8 text; save the glossary as CSV UTF-8 or as Unicode text",
            Place(name, text.count("\n", 0, bad.start()) + 1),
        )
    return text.replace("\ufeff", "")


def _rows(path: FilePath) -> Iterator[tuple[Place, list[str]]]:
    """Those that are not empty."""
    text, place = _text(path), Place(file_name(path), 1)
    lines = [line for line in text.splitlines() if not _NO_ROW.match(line)]
    delimiter = max("\t;,|", key=lambda mark: sum(mark in line for line in lines))
    reader = csv.reader(StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            cells = [trim(" ".join(cell.split())) for cell in row]
            if any(cells) and not _NO_ROW.match(cells[0]):
                yield place, cells
            place = place._replace(line=reader.line_num + 1)
    except csv.Error as error:
        raise InputError(f"{error}; close the row's quotation mark", place) from None


def _header(cells: Sequence[str]) -> list[str] | None:
    """The columns' names, if this row gives them."""
    names = [_NAMES.get(cell.lower().lstrip("#"), "") for cell in cells]
    if "word" not in names or len({*names} - {""}) < 2:
        return None
    for cell, name in zip(cells, names, strict=True):
        is_unclear = not name and cell and not {*_COLUMNS} <= {*names}
        if is_unclear or (name in _COLUMNS and names.count(name) > 1):
            raise InputError(
                f"the column {cell!r} is unclear; name one each of {', '.join(_COLUMNS)}, "
                "and any other notes"
            )
    return names


def _entry(word: str, tokens: str, lemma: str, upos: str) -> Entry:
    if not word:
        raise InputError("the row has no word; give one, or delete the row")
    if len(split_words(word, 0)) != 1:
        raise InputError(
            f"{word[:60]!r} is not one word; give each word a row, with tabs between the columns"
        )
    word = clean(word)
    forms, base = _tokens(tokens if tokens not in ("", "_") else word)
    if not _spells(forms, word):
        raise InputError(
            f"the tokens {tokens[:60]!r} do not spell {word!r}; correct them or, if this is a "
            f"header, name the columns {', '.join(_COLUMNS)}"
        )
    if not upos and is_arabic(word) and {*lemma.upper().split()} <= UD_TAGS:
        lemma, upos = "", lemma
    tags = upos.upper().replace("+", " ").split()
    if wrong := [tag for tag in tags if tag not in UD_TAGS and tag != "_"]:
        raise InputError(f"{wrong[0]!r} is no UPOS; choose from {', '.join(sorted(UD_TAGS))}")
    if len(tags) not in (0, 1, len(forms)):
        raise InputError(f"{upos!r} has {len(tags)} tags; give the base's, or one for each token")
    lemmas = lemma.split() if len(lemma.split()) == len(forms) else [lemma]
    return Entry(word, forms, base, *(_by_token(own, len(forms), base) for own in (lemmas, tags)))


def _tokens(cell: str) -> tuple[tuple[str, ...], int]:
    """The forms, and the index of the base: the one without a clitic mark, or else the likely."""
    # A plus sign marks a clitic only in Arabic: "C++" keeps its own.
    parts = split_tokens(_INNER_PLUS.sub(" ", cell) if is_arabic(cell) else cell)
    tokens = [token_from_marked(part) for part in parts if part != "+" or len(parts) == 1]
    forms, roles = tuple(clean(token.form) for token in tokens), [token.role for token in tokens]
    if roles.count(Role.BASE) != 1:
        roles = infer_roles(forms, [None] * len(forms))
    return forms, max(i for i, role in enumerate(roles) if role is Role.BASE)


def _spells(forms: tuple[str, ...], word: str) -> bool:
    """Tokens may restore letters, and mend the usual misspellings."""

    def key(text: str) -> str:
        return spelling_key(text).replace("لال", "لل")  # The article may be a token.

    if not forms:
        return False
    if key(word) in (key(join_tokens(forms)), key("".join(forms))):
        return True
    return is_plain(word) and any(each.forms == forms for each in apply_rules(word))


def _by_token(values: Sequence[str], size: int, base: int) -> tuple[str, ...]:
    """A lone value is the base's."""
    if len(values) != size:
        values = ["".join(values) * (i == base) for i in range(size)]
    return tuple("" if value == "_" else value for value in values)
