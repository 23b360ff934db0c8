"""Which tokens and attributes each parser looks at, as templates.

A template is atoms with spaces between them. An atom is a token's column, as in `s0.left.tag`,
or compares two tokens, as in `distance(s0,b0)` and `same(s0.CASE,b0.CASE)`. A token is named by
one of the kernel's foci and then any of its links.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shabaka.dependency.attributes import LEXICAL, Spec
from shabaka.dependency.settings import Algorithm, Configuration
from shabaka.parser_ext import transitions
from shabaka.parser_ext.transitions import TEMPLATE_SIZE, Atom, Built, Focus, Link

_PAIR = "s0.tag b0.tag"
_SIDE = "order(governor,dependent)"


class TemplateSet(NamedTuple):
    """Templates for choosing moves, for labelling an arc as it is made, and for doing so last."""

    moves: Sequence[str]
    early: Sequence[str]
    final: Sequence[str]


def _split(text: str) -> list[str]:
    return [" ".join(each.split()) for each in text.replace("\n", ";").split(";") if each.strip()]


# Section 4.1 of Marton, Habash and Rambow (2013).
_PAPER_FORMS = ["s0.form", "s1.form", "b0.form", "b1.form"]
_PAPER_TAGS = [f"{node}.tag" for node in ("s0", "s1", "s2", "b0", "b1", "b2", "b3")]
_PAPER_LABELS = [f"{node}.label" for node in ("s0", "s0.left", "s0.right", "b0.left", "b0.right")]
_EASY_FIRST_CONTEXT = _split("""
    governor.left.tag; governor.right.tag; dependent.left.tag; dependent.right.tag
    governor.head.tag; dependent.before.tag; dependent.after.tag
""")
_PAPER_AGREEMENT = _split("""
    s0.tag b0.tag agrees(s0.agreement,b0.agreement); s0.tag b0.tag agrees(b0.agreement,s0.agreement)
""")
_PAPER_AGREEMENT_LABELS = ["agrees(governor.agreement,dependent.agreement) dependent.tag"]

# After Zhang and Nivre (2011), with lemmas and classes, and with function words where UD has them.
_MOVES = _split("""
    s0.form; s0.lemma; s0.morphology; b0.form; b0.lemma; b0.morphology; b1.class; b1.lemma
    s0.tag b0.tag; s0.class b0.class; s0.syntax b0.syntax; s0.morphology b0.morphology
    s0.lemma b0.lemma; s0.form b0.form; s0.lemma b0.class; s0.class b0.lemma
    s0.lemma b0.syntax; s0.syntax b0.lemma; s0.form b0.tag; s0.tag b0.form
    b0.class b1.class; b0.lemma b1.lemma; b0.syntax b1.syntax s0.tag
    b0.tag b1.tag b2.tag; s0.tag b0.class b1.tag; s0.tag b0.tag b1.class b2.tag
    s0.lemma b0.class b1.tag; s0.tag b0.class b1.lemma; s0.lemma b0.class b1.lemma
    s1.tag s0.tag b0.tag; s1.class s0.class b0.class; s1.syntax s0.syntax b0.syntax
    s1.lemma s0.tag b0.class; s1.lemma s0.lemma; s1.tag s0.tag b0.lemma; s1.lemma b0.lemma
    s2.tag s1.tag s0.tag b0.class; s2.lemma s0.tag b0.class
    distance(s0,b0) s0.tag b0.tag; distance(s0,b0) s0.class b0.class; distance(s0,b0) s0.lemma
    distance(s0,b0) b0.lemma; distance(s1,s0) s1.tag s0.tag b0.tag
    between(s0.verbs,b0.verbs) between(s0.marks,b0.marks) s0.tag b0.class
    s0.left.class s0.tag b0.class; s0.right.class s0.tag b0.class; s0.tag b0.tag b0.left.class
    s0.left.class s0.tag b0.tag b0.left.class; s0.lemma b0.left.class b0.tag
    s0.tag b0.left.class b0.lemma; s0.lemma b0.left.class b0.lemma
    s1.lemma s0.tag b0.left.class; s2.lemma s0.tag b0.left.class
    s1.tag s0.syntax b0.left.class b0.syntax; s0.syntax b0.left.class b0.syntax
    s0.tag b0.left.class b0.left2.class b0.tag
    s0.left.class s0.left2.class b0.left.class b0.left2.class
    s0.right.left.class s0.tag b0.left.class b0.tag; s0.right.label s0.right2.label s0.tag b0.tag
    s0.right.label s0.tag b0.syntax b0.left.label
    s0.right_labels s0.tag b0.syntax; s0.right_labels s0.lemma
    s0.left_labels s0.tag b0.left_labels b0.tag; s0.right_count s0.syntax b0.class
    s0.before.class s0.class b0.class; s0.after.class s0.tag b0.class
    s0.tag b0.before.class b0.class; s0.tag b0.first.before.class b0.first.class b0.tag
    s0.tag s0.after.tag b0.before.tag b0.tag; s0.before.tag s0.tag b0.tag b0.after.tag
    same(s0.lemma,b0.lemma) same(s0.morphology,b0.morphology) s0.tag b0.left.class
    same(s1.syntax,b0.syntax) same(s0.syntax,b0.syntax) b0.tag b0.left.class
    same(s0.syntax,b1.syntax) same(s1.syntax,b1.syntax) b0.class b1.tag
""")
_OWN_MOVES = {
    "arc-eager": _split("""
        s0.label s0.tag b0.class; s0.label s0.syntax b0.syntax b0.left.label
        s0.label s1.label s0.tag b0.tag b0.left.class; s0.label s0.lemma
        s1.right_labels s1.tag s0.label b0.syntax; s0.label b0.left.class b0.lemma
    """),
    "easy-first": _split("""
        b0.right.class s0.tag b0.class; b0.right.lemma s0.tag b0.class
        b0.right.lemma s0.lemma b0.class; b0.right_labels b0.class b1.class
        b0.right_labels b0.syntax s0.tag; b0.syntax b1.syntax b1.left.class
        b0.lemma b1.left.class b1.tag; b0.tag b1.class b1.right.tag; b0.lemma b1.class
        distance(b0,b1) b0.tag b1.class; s1.class s0.class; s0.syntax b0.syntax b1.syntax
        s0.right.syntax b0.right.syntax s0.class b0.class; s0.lemma b1.left.class b1.tag
        b0.tag b1.class b2.class; s1.left.class s0.left.class b0.left.class s0.tag
        distance(b0.first,b0.last) distance(s0.first,s0.last) s0.tag b0.class
        b0.tag b1.first.class distance(b1.first,b1.last) b1.tag; b0.lemma b1.left.class b1.lemma
        s0.tag b0.syntax b0.left.class b1.left.class b1.syntax; s0.tag b0.tag b1.class b2.tag b3.tag
        same(b0.syntax,b1.syntax) same(s0.syntax,b1.syntax) b0.tag b1.left.class
        same(b0.syntax,b2.syntax) same(s0.syntax,b2.syntax) b0.tag b1.class b2.tag
    """),
}
_AGREEMENT = _split("""
    agrees(s0.agreement,b0.agreement) s0.syntax b0.syntax
    agrees(b0.agreement,s0.agreement) s0.syntax b0.tag
    agrees(s0.agreement,b0.agreement) agrees(s1.agreement,b0.agreement) s0.tag b0.syntax
    agrees(b0.agreement,s0.agreement) agrees(b0.agreement,s1.agreement) s0.tag b0.left.class
""")
_GUIDE = _split("""
    order(s0.guide,b0) order(b0.guide,s0)
    order(s0.guide,b0) order(b0.guide,s0) s0.tag b0.tag
    order(s0.guide,b0) order(b0.guide,s0) s0.guide_label b0.guide_label
    order(b0.guide,s0) b0.guide_label b0.class s0.guide_tag
    order(s0.guide,b0) s0.guide_label s0.class b0.guide_tag
    order(s0.guide_last,b0) order(b0.guide,b0) b0.class s0.tag
    order(s0.guide_right,b0) order(b0.guide_left,s0) s0.tag b0.tag
    order(b0.guide.guide,s0) b0.guide.class b0.tag s0.tag
    order(b0.first.guide,s0) b0.first.class b0.tag s0.tag
    order(b0.guide.guide.guide,s0) order(b0.guide.guide,s0) b0.left.class b0.left2.class
    order(b0.first.guide,s0.first) order(b0.guide,s0.guide) b0.guide_label s0.guide_label
    order(b0.guide,s1) order(b0.guide,s0) b0.guide_tag b0.guide.tag
    order(b0.guide_right,b0) order(b0.guide_last,b0.last) order(b0.guide,s0) b0.tag
    order(s0.guide_last,s0.last) order(s0.guide,b0) order(s0.guide_right,b0) s0.class
    order(b1.guide,b0) order(b1.first.guide,b0) order(b0.guide,s0) b1.tag
""")

_EARLY_LABELS = _split("""
    governor.tag dependent.tag; dependent.form; dependent.morphology governor.tag
    governor.lemma dependent.tag; governor.syntax dependent.syntax; governor.tag dependent.lemma
    governor.tag dependent.tag dependent.left.class; dependent.syntax dependent.left_labels
    governor.right_labels governor.tag dependent.syntax
    distance(governor,dependent) governor.class dependent.tag
""")
_FINAL_LABELS = _EARLY_LABELS + _split("""
    governor.lemma dependent.left.class; governor.lemma dependent.syntax
    governor.morphology dependent.tag; governor.lemma dependent.lemma
    governor.head.class governor.tag dependent.tag; governor.left.class governor.tag dependent.tag
    governor.left_labels governor.tag dependent.tag; dependent.right_labels dependent.tag
    dependent.left.class dependent.left2.class dependent.tag; dependent.left.class dependent.lemma
    dependent.before.class dependent.tag; dependent.after.class dependent.class
    dependent.first.before.class dependent.first.class governor.tag
    governor.after.syntax governor.tag dependent.syntax; dependent.right.class dependent.class
    same(governor.morphology,dependent.morphology) governor.tag dependent.left.class
""")
_AGREEMENT_LABELS = ["agrees(governor.agreement,dependent.agreement) dependent.syntax"]
_GUIDE_LABELS = _split("""
    order(dependent.guide,governor) dependent.guide_label
    dependent.guide_label dependent.guide.class governor.tag dependent.tag
    dependent.guide_label dependent.guide_tag governor.guide_tag dependent.syntax
""")


def choose_templates(
    configuration: Configuration, algorithm: Algorithm, spec: Spec, is_guided: bool
) -> TemplateSet:
    moves, early, final = (_paper if configuration == "paper" else _rich)(algorithm, spec)
    # Agreement and the guide, which the paper does not have.
    extra_moves, extra_labels = [], []
    if "AGREEMENT" in spec.names:
        extra_moves += _AGREEMENT if configuration == "rich" else _PAPER_AGREEMENT
        extra_labels += _AGREEMENT_LABELS if configuration == "rich" else _PAPER_AGREEMENT_LABELS
    if is_guided:
        extra_moves += _GUIDE
        extra_labels += _GUIDE_LABELS

    def with_side(templates: list[str]) -> list[str]:
        return [f"{_SIDE} {each}" for each in templates + extra_labels] if templates else []

    return TemplateSet(moves + extra_moves, with_side(early), with_side(final))


def _paper(algorithm: Algorithm, spec: Spec) -> tuple[list[str], list[str], list[str]]:
    """MaltParser 1.3 saw all pairs of these atoms, through a quadratic kernel. Here they are the
    pairs that include the top of the stack or the front of the buffer."""
    is_eager = algorithm == "arc-eager"
    atoms = _PAPER_FORMS + _PAPER_TAGS + (_PAPER_LABELS if is_eager else [])
    central = {"s0.form", "s0.tag", "b0.form", "b0.tag"}
    moves = atoms + [" ".join(pair) for pair in combinations(atoms, 2) if central & {*pair}]
    moves += [f"{_PAIR} {atom}" for atom in atoms if atom not in central]
    labels = _split("""
        governor.tag dependent.tag; governor.form; dependent.form
        governor.form dependent.tag; governor.tag dependent.form
    """)
    context = [*_PAPER_LABELS, "s1.tag", "b1.tag", "b1.form"] if is_eager else _EASY_FIRST_CONTEXT
    labels += [f"governor.tag dependent.tag {atom}" for atom in context]
    for name in spec.names[1:]:
        moves += _added(name, "s0", "b0")
        labels += _added(name, "governor", "dependent")[:2]
        if name == "DET2":
            moves += [f"{_PAIR} s1.DET2 b0.DET2", f"{_PAIR} s0.DET2 b1.DET2", "b0.DET2 b1.DET2"]
    if is_eager:
        return moves, labels, []
    # Easy-first has no labels yet, so the dependents' tags stand for them, as in its own paper.
    moves += [f"{_PAIR} {atom.replace('label', 'tag')}" for atom in _PAPER_LABELS[1:]]
    return moves, [], labels


def _added(name: str, first: str, second: str) -> list[str]:
    """An attribute of two tokens, with their tags."""
    tags, own, other = f"{first}.tag {second}.tag", f"{first}.{name}", f"{second}.{name}"
    return [f"{tags} {own}", f"{tags} {other}", f"{tags} {own} {other}"]


def _rich(algorithm: Algorithm, spec: Spec) -> tuple[list[str], list[str], list[str]]:
    moves, final = _MOVES + _OWN_MOVES[algorithm], list(_FINAL_LABELS)
    for name in spec.names[1:]:
        if name not in LEXICAL or name == "ROOT":
            moves += _added(name, "s0", "b0")[2:]
    return moves, _EARLY_LABELS, final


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
