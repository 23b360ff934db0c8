"""The arrays of one part of a lexicon.

A word is a prefix, a stem, a suffix and an enclitic, of which all but the stem may be empty.
Each has a category, and every two of the four categories must be compatible. A pattern is a
stem with wildcards. The arrays, each compressed:

    text        a line for each morpheme: its surface, then a tab and `restored` if it has that
    names       a line for each lemma, root and clitic
    columns     [5, morphemes]: slot, shape, lemma, root, cost in tenths
    shapes      [shapes, 6]: category, first clitic, clitics before, clitics after, tag, fixed tag
    clitics     [clitics, 3]: form, lemma, tag
    compatible  a bit for every two categories
"""

import zlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from enum import IntEnum
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from shabaka.morphology import tags
from shabaka.parser_ext.lexicon.lookup import Part
from shabaka.storage.section import Section, require

VERSION = 1
Item = TypeVar("Item", bound=Hashable)


class Slot(IntEnum):
    PREFIX = 0
    STEM = 1
    SUFFIX = 2
    ENCLITIC = 3
    PATTERN = 4


class Clitic(NamedTuple):
    form: str
    lemma: str
    tag: int


class Morpheme(NamedTuple):
    """An affix's features override the stem's, and `fixed` ones override all others."""

    slot: Slot
    surface: str  # as it is written, with its vowels
    category: str
    tag: int = 0
    cost: float = 0.0  # in nats
    restored: str | None = None  # its share of the base token, if not the letters of `surface`
    fixed: int = 0
    lemma: str = ""
    root: str = ""
    before: tuple[Clitic, ...] = ()
    after: tuple[Clitic, ...] = ()


def unify(categories: Sequence[str]) -> NDArray[np.bool_]:
    """Categories like "case=Gen state=Def,Ind" agree if their shared attributes' values meet."""
    values: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, category in enumerate(categories):
        for name, _, allowed in (item.partition("=") for item in category.split()):
            values[name][allowed].append(index)
    compatible = np.ones((len(categories), len(categories)), bool)
    for by_value in values.values():
        sets = [set(allowed.split(",")) for allowed in by_value]
        meet = np.pad([[bool(a & b) for b in sets] for a in sets], (0, 1), constant_values=True)
        kinds = np.full(len(categories), len(sets))
        for kind, indices in enumerate(by_value.values()):
            kinds[indices] = kind
        compatible &= meet[:, kinds][kinds]
    return compatible


def compile_part(
    morphemes: Iterable[Morpheme],
    compatibility: Callable[[Sequence[str]], NDArray[np.bool_]] = unify,
) -> Section:
    """The arrays for these morphemes, which keep their order."""
    names, categories = {"": 0}, dict[str, int]()
    shapes: dict[tuple[str, int, int, tuple[Clitic, ...], tuple[Clitic, ...]], int] = {}
    lines, rows = [], []
    for each in morphemes:
        lines.append(each.surface + ("" if each.restored is None else f"\t{each.restored}"))
        shape = _number(shapes, (each.category, each.tag, each.fixed, each.before, each.after))
        lemma, root = _number(names, each.lemma), _number(names, each.root)
        rows.append((each.slot, shape, lemma, root, round(10 * each.cost)))
    shape_rows: list[tuple[int, ...]] = []
    clitics: list[tuple[int, ...]] = []
    for category, tag, fixed, before, after in shapes:
        places = len(clitics), len(before), len(after)
        shape_rows.append((_number(categories, category), *places, tag, fixed))
        clitics += [
            (_number(names, c.form), _number(names, c.lemma), c.tag) for c in before + after
        ]
    contents = {
        "text": "".join(f"{line}\n" for line in lines).encode("ascii", "replace"),
        "names": "".join(f"{name}\n" for name in names).encode("ascii", "replace"),
        "columns": np.array(rows, "<i4").T.tobytes(),
        "shapes": np.array(shape_rows, "<u8").tobytes(),
        "clitics": np.array(clitics, "<u8").tobytes(),
        "compatible": np.packbits(compatibility(list(categories)), 1, bitorder="little").tobytes(),
    }
    arrays = {name: np.frombuffer(zlib.compress(each), np.uint8) for name, each in contents.items()}
    return Section({"version": VERSION, "categories": len(categories)}, arrays)


def index_part(section: Section) -> Part:
    require(section.value("version", int) == VERSION, "the lexicon is of another version")

    def content(name: str) -> bytes:
        return zlib.decompress(section.array(name, np.uint8).data)

    def table(name: str, dtype: str, *shape: int) -> NDArray[Any]:
        return np.frombuffer(content(name), dtype).reshape(shape)

    return Part(
        content("text"), content("names"), table("columns", "<i4", 5, -1),
        table("shapes", "<u8", -1, 6), table("clitics", "<u8", -1, 3),
        content("compatible"), section.value("categories", int), tags.MASKS.values(),
    )  # fmt: skip


def _number(numbers: dict[Item, int], item: Item) -> int:
    return numbers.setdefault(item, len(numbers))
