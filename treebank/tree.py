"""Constituency trees.

Nothing here recurses: the tree of a long sentence is deeper than Python's stack.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TypeVar

Result = TypeVar("Result")

# A tree without objects or forms: each node's label and number of children, in postorder.
Outline = list[tuple[str, int]]

TOP = "TOP"

_ESCAPES = str.maketrans({"(": "-LRB-", ")": "-RRB-"})


@dataclass(slots=True, eq=False, repr=False)
class Tree:
    """A phrase with children, or a leaf: a tag with the form of its token.

    Forms are plain text; `str` escapes them.

    >>> print(Tree("NP", [Tree("PUNC", form="("), Tree("NN", form="x")]))
    (NP (PUNC -LRB-) (NN x))
    """

    label: str
    children: list[Tree] = field(default_factory=list)
    form: str | None = None

    @property
    def is_leaf(self) -> bool:
        return self.form is not None

    def preorder(self) -> Iterator[Tree]:
        stack = [self]
        while stack:
            node = stack.pop()
            yield node
            stack += node.children[::-1]

    def postorder(self) -> list[Tree]:
        nodes, stack = [], [self]
        while stack:
            node = stack.pop()
            nodes.append(node)
            stack += node.children
        return nodes[::-1]

    def leaves(self) -> list[Tree]:
        return [node for node in self.preorder() if node.form is not None]

    def fold(self, visit: Callable[[Tree, list[Result]], Result]) -> Result:
        """Call `visit(node, results of its children)` bottom-up, left to right."""
        results: list[Result] = []
        for node in self.postorder():
            first = len(results) - len(node.children)
            results[first:] = [visit(node, results[first:])]
        return results[0]

    def outline(self) -> tuple[Outline, list[str | None]]:
        """With the forms of the nodes that have no children."""
        nodes = self.postorder()
        forms = [node.form for node in nodes if not node.children]
        return [(node.label, len(node.children)) for node in nodes], forms

    @classmethod
    def from_outline(cls, outline: Outline, forms: Iterable[str | None]) -> Tree:
        stack: list[Tree] = []
        forms = iter(forms)
        for label, size in outline:
            if size:
                stack[-size:] = [cls(label, stack[-size:])]
            else:
                stack.append(cls(label, [], next(forms)))
        return stack[0]

    def __str__(self) -> str:
        return format_tree(*self.outline())

    def __repr__(self) -> str:
        return f"<Tree {self}>"

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle and `deepcopy` would recurse."""
        return Tree.from_outline, self.outline()


def format_tree(outline: Outline, forms: Iterable[str | None]) -> str:
    stack: list[str] = []
    forms = iter(forms)
    for label, size in outline:
        if size:
            stack[-size:] = [f"({_escape(label)} {' '.join(stack[-size:])})"]
        else:
            stack.append(f"({_escape(label)} {_escape(next(forms) or '')})")
    return stack[0]


def _escape(text: str) -> str:
    return text if text.isalnum() else "_".join(text.translate(_ESCAPES).split())


def unescape(form: str) -> str:
    """Undo the escapes that `str` writes. Others, such as -LSB-, are part of the form."""
    return form.replace("-LRB-", "(").replace("-RRB-", ")")
