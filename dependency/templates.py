"""The notation of feature templates, and its translation for the kernel.

A template is atoms with spaces between them. An atom is a token's column, as in `s0.left.tag`,
or compares two tokens, as in `distance(s0,b0)` and `same(s0.CASE,b0.CASE)`. A token is named by
one of the kernel's foci and then any of its links.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shabaka.parser_ext import transitions
from shabaka.parser_ext.transitions import TEMPLATE_SIZE, Atom, Built, Focus, Link


class TemplateSet(NamedTuple):
    """Templates for choosing moves, for labelling an arc as it is made, and for doing so last."""

    moves: Sequence[str]
    early: Sequence[str]
    final: Sequence[str]


def compile_templates(
    templates: Sequence[str], columns: Sequence[str], agreement: NDArray[np.uint8]
) -> transitions.StateTemplates:
    names = [*(built.name.lower() for built in Built), *columns]
    steps: dict[tuple[int, int], int] = {}
    atoms: dict[tuple[int, ...], int] = {}

    def operand(text: str) -> tuple[int, int]:
        focus, *links = text.split(".")
        column = names.index(links.pop()) if links and links[-1] in names else 0
        node: int = Focus[focus.upper()]
        for link in links:
            node = steps.setdefault((node, Link[link.upper()]), len(Focus) + len(steps))
        return node, column

    def atom(text: str) -> int:
        kind, _, operands = text.removesuffix(")").rpartition("(")
        first, _, second = operands.partition(",")
        row = (Atom[kind.upper() or "VALUE"], *operand(first), *operand(second or first))
        return atoms.setdefault(row, len(atoms) + 1)

    table = np.zeros((len(templates), TEMPLATE_SIZE), np.int32)
    for row, template in zip(table, templates, strict=True):
        parts = template.split()
        row[: len(parts)] = [atom(part) for part in parts]
    return transitions.StateTemplates(
        np.array(list(steps), np.int32).reshape(-1, 2),
        np.array(list(atoms), np.int32).reshape(-1, 5),
        table,
        agreement,
        len(columns),
    )
