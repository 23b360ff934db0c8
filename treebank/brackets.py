"""Reading Penn brackets. `str(tree)` writes them."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from shabaka.treebank.arabic import DIRECTION_MARKS, without_direction_marks
from shabaka.treebank.errors import InputError, Place, raise_or_skip
from shabaka.treebank.settings import LIMITS
from shabaka.treebank.tree import TOP, Tree, unescape

_OUTER_LABELS = ("", TOP, "ROOT")
# Where a tree surely or probably begins: at outer brackets (the group), or in the margin.
_TREE_START = re.compile(r"\((?:((?:\s*(?:TOP\s*|ROOT\s*)?\()+)|(?<![^\n]\())")
# The PATB's null morpheme stands in its leaves with bare brackets.
_NULL_MORPHEME = re.compile(r"\((null|نُ?لل)\)")
_TOO_DEEP = (
    f"the tree is deeper than the limit of {LIMITS.bracket_depth:,} brackets; "
    "close those that are left open, or split the sentence"
)


def parse_tree(text: str) -> Tree:
    """The one tree in a string.

    >>> print(parse_tree("( (NP (PUNC -LRB-) (NN x)) )"))
    (TOP (NP (PUNC -LRB-) (NN x)))
    """
    trees = [tree for tree, _ in placed_trees([text], "<string>")]
    if len(trees) != 1:
        raise InputError(f"the text holds {len(trees)} trees; give exactly one")
    return trees[0]


def placed_trees(
    lines: Iterable[str], file: str, skipped: list[InputError] | None = None, verbatim: bool = False
) -> Iterator[tuple[Tree, Place]]:
    """Trees with the lines on which they begin. A line that begins with # is a comment.

    With `verbatim`, outer brackets stay as they are written.
    """
    text = "".join("\n" if line.lstrip(DIRECTION_MARKS)[:1] == "#" else line for line in lines)
    text = without_direction_marks(text).replace("\r\n", "\n").replace("\r", "\n")
    text = _NULL_MORPHEME.sub(r"-LRB-\1-RRB-", text)
    parse_piece = cache(_parse_piece)  # Most pieces recur, and then share their strings.
    next_line = 1
    for record in _records(text):
        line, next_line = next_line, next_line + record.count("\n")
        before, *pieces = record.split("(")
        if before.strip():  # Only the text before the first tree can be here.
            line += before[: before.index(before.split()[0])].count("\n")
            raise_or_skip(InputError(_outside(before), Place(file, line)), skipped)
        counted = 0
        for result, index in _build(map(parse_piece, pieces), record):
            line += "".join(pieces[counted:index]).count("\n")
            counted = index
            if isinstance(result, Tree):
                yield result if verbatim else rooted(result), Place(file, line)
            else:
                raise_or_skip(InputError(result, Place(file, line)), skipped)


def _records(text: str) -> Iterator[str]:
    """Cut the text where trees begin, so that an unbalanced one leaves the next alone."""
    start = counted = depth = 0
    has_outer = False
    for match in _TREE_START.finditer(text):
        here = match.start()
        if has_outer and not match[1]:
            # Inside an outer bracket, a bracket in the margin just lacks its indentation.
            depth += text.count("(", counted, here) - text.count(")", counted, here)
            counted = here
            if depth > 0:
                continue
        yield text[start:here]
        start, counted, depth, has_outer = here, here, 0, bool(match[1])
    yield text[start:]


def _parse_piece(piece: str) -> tuple[str, str | None, int, str | None]:
    """What follows an opening bracket: label, form, closing brackets, and any fault."""
    inside, closed, after = piece.partition(")")
    label, *forms = inside.split() or [""]
    closings = piece.count(")")
    fault = None
    if stray := after.replace(")", " ").strip():
        fault = _outside(stray)
    elif forms and not closed:
        fault = f"{forms[0]!r} has no tag, or its leaf is not closed; write a leaf as (TAG form)"
    elif len(forms) > 1:
        fault = f"the leaf ({' '.join([label, *forms])}) has a space inside; join or split it"
    elif closed and not forms:
        fault = f"({label}) lacks a tag or a form; write a bracket in a leaf as -LRB- or -RRB-"
    return label, unescape(forms[0]) if closed and forms else None, closings, fault


def _outside(text: str) -> str:
    return f"{text.split()[0][:30]!r} stands outside any leaf; write a leaf as (TAG form)"


def _build(
    pieces: Iterable[tuple[str, str | None, int, str | None]], record: str
) -> list[tuple[Tree | str, int]]:
    """Each tree of a record, or its fault, with the index of the bracket concerned."""
    results: list[tuple[Tree | str, int]] = []
    finished: list[Tree] = []
    stack = [finished]
    first = 0
    failure = None
    for index, (label, form, closings, fault) in enumerate(pieces):
        children: list[Tree] = []
        stack[-1].append(Tree(label, children, form))
        if fault:
            failure = failure or (fault, index)
        if not closings:
            stack.append(children)
            if len(stack) > LIMITS.bracket_depth:
                return [*results, failure or (_TOO_DEEP, first)]
        elif closings > 1 or len(stack) == 1:
            if closings > len(stack):
                # The extra bracket may have ended a tree early, so none here can be trusted.
                return [failure or (f"a ')' is extra{_extent(record)}; remove it", index)]
            del stack[len(stack) - closings + 1 :]
            if len(stack) == 1:
                results.append(failure or (finished[-1], first))
                first, failure = index + 1, None
    if len(stack) > 1:
        message = (
            f"the tree lacks {len(stack) - 1} ')'{_extent(record)}; close it, "
            "or indent its lines if it goes on in the margin"
        )
        results.append(failure or (message, first))
    return results


def _extent(record: str) -> str:
    lines = record.strip().count("\n") + 1
    return f", which spoils {lines} lines" if lines > 1 else ""


def rooted(tree: Tree) -> Tree:
    """The tree under one bracket labelled TOP."""
    nodes = [tree]
    while len(nodes) == 1 and nodes[0].label in _OUTER_LABELS and nodes[0].children:
        nodes = nodes[0].children
    return Tree(TOP, nodes)
