"""The tables of head_rules.toml, and the choice of a phrase's head."""

import tomllib
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from shabaka.grammar.conversion.shapes import Shape
from shabaka.storage.files import data_file


class HeadRules(NamedTuple):
    heads: dict[str, list[frozenset[str]]]
    aliases: dict[str, str]


@cache
def head_rules() -> HeadRules:
    tables = tomllib.loads(data_file("head_rules.toml").read_text("utf-8"))
    heads = {
        category: [frozenset(step.split()) for step in steps]
        for category, steps in tables["heads"].items()
    }
    return HeadRules(heads, tables["aliases"])


def find_head(category: str, children: Sequence[Shape], candidates: Sequence[int]) -> int:
    """Which of the candidates, given by their place among the children, heads the phrase."""
    for step in head_rules().heads.get(category, ()):
        for index in candidates:
            child = children[index]
            if (f"-{child.function}" if child.function else child.category) in step:
                return index
    return min(candidates, key=lambda index: _weakness(children[index]))


def _weakness(child: Shape) -> tuple[bool, ...]:
    return child.category == "PUNC", child.category in ("CC", "PRT", "PRN"), bool(child.function)
