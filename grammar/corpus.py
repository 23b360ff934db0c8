"""Training trees, binarized and numbered."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shabaka.grammar.backbone import NO_CHILD, Backbone
from shabaka.grammar.preparation import Preparation, hinted
from shabaka.parser_ext import em as kernels
from shabaka.treebank.errors import InputError
from shabaka.treebank.tree import TOP, Tree


@dataclass(frozen=True)
class Corpus:
    """An entry is a word with a tag. Entries are sorted by tag."""

    backbone: Backbone
    words: list[str]
    entries: NDArray[np.int32]  # tag, counted from the first, and word
    nodes: NDArray[np.int32]  # in postorder: a rule, or ~entry
    starts: NDArray[np.int32]  # of each tree in `nodes`, and their end

    @property
    def rule_counts(self) -> NDArray[np.int64]:
        return np.bincount(self.nodes[self.nodes >= 0])

    @property
    def entry_counts(self) -> NDArray[np.int64]:
        return np.bincount(~self.nodes[self.nodes < 0])

    def spans(self, backbone: Backbone) -> Iterator[list[tuple[int, int, int, int]]]:
        """Each tree's nodes: start, end, symbol, and the parent in a unary rule or NO_CHILD.

        The symbols are numbered as in `backbone`, and one that it lacks is NO_CHILD too.
        """
        own = self.backbone
        known = {(i >= backbone.first_tag, name): i for i, name in enumerate(backbone.names)}
        names = [(i >= own.first_tag, name) for i, name in enumerate(own.names)]
        numbers = np.array([*(known.get(name, NO_CHILD) for name in names), NO_CHILD])
        tags = numbers[self.entries[:, 0] + own.first_tag]
        rules = np.column_stack([numbers[own.rules[:, 0]], own.rules[:, 1:]]).tolist()
        for nodes in np.split(self.nodes, self.starts[1:-1]):
            spans: list[tuple[int, int, int, int]] = []
            starts, end = [], 0
            for node in nodes.tolist():
                if node < 0:
                    starts.append(end)
                    end += 1
                    spans.append((end - 1, end, int(tags[~node]), NO_CHILD))
                elif rules[node][2] == NO_CHILD:
                    spans[-1] = (*spans[-1][:3], rules[node][0])
                else:
                    starts.pop()
                    spans.append((starts[-1], end, rules[node][0], NO_CHILD))
            yield spans

    @classmethod
    def from_trees(
        cls,
        trees: Iterable[Tree],
        preparation: Preparation,
        hints: Sequence[Sequence[str]] | None = None,
    ) -> "Corpus":
        """Number trees that `preparation` has cleaned. `hints` has one for each leaf."""
        numbering = _Numbering(preparation)
        for number, tree in enumerate(trees):
            numbering.add(tree, hints[number] if hints else repeat(""))
        return numbering.corpus()


class _Symbol(NamedTuple):
    is_tag: bool
    name: str
    label: str


# No phrase has an empty name, so the root sorts first and is never a child.
_ROOT = _Symbol(False, "", TOP)

_Labels = tuple[str, ...]
# A phrase's label, or a tag in a tuple, since the two may be spelled alike.
_Child = str | tuple[str]
# A rule's number, or a child: its position, its symbol and the ancestors that it remembers.
_Step = int | tuple[int, int, _Labels]


class _Numbering:
    def __init__(self, preparation: Preparation) -> None:
        self.preparation = preparation
        self.symbols = {_ROOT: 0}
        self.rules: dict[tuple[int, int, int, _Labels], int] = {}
        self.entries: dict[tuple[int, str, str], int] = {}
        self.plans: dict[tuple[object, ...], list[_Step]] = {}
        self.nodes: list[int] = []
        self.starts = [0]

    def add(self, tree: Tree, hints: Iterable[str]) -> None:
        nodes, entries, plans, hint_of_next = self.nodes, self.entries, self.plans, iter(hints)
        # Subtrees still to do, and rules that wait for their children.
        stack: list[int | tuple[Tree, int, _Labels]] = [(tree, 0, ())]
        while stack:
            task = stack.pop()
            if isinstance(task, int):
                nodes.append(task)
                continue
            node, symbol, ancestors = task
            if node.form is not None:
                entry = (symbol, node.form, next(hint_of_next))
                nodes.append(~entries.setdefault(entry, len(entries)))
                continue
            chain = [node.label]
            while len(node.children) == 1 == len(node.children[0].children):
                node = node.children[0]
                chain.append(node.label)
            children = node.children
            labels = [c.label if c.form is None else (c.label,) for c in children]
            key = (symbol, len(chain), *chain, *labels)
            if key not in plans:
                plans[key] = self.plan(symbol, ancestors, chain, labels)[::-1]
            for step in plans[key]:
                stack.append(
                    step if isinstance(step, int) else (children[step[0]], step[1], step[2])
                )
        self.starts.append(len(nodes))

    def plan(
        self, symbol: int, ancestors: _Labels, chain: list[str], children: list[_Child]
    ) -> list[_Step]:
        """In postorder, the rules and children of the last in a chain of unary brackets."""
        if len(children) > 1:
            return self.binarize(symbol, ancestors, chain[0], children)
        # A bracket directly over one of the same label says nothing.
        chain = [label for label, _ in groupby(chain)]
        if chain[-1] == children[0]:
            chain.pop()
        if not chain:
            return [(0, symbol, ancestors)]
        inherited = (*chain[::-1], *ancestors)[: self.preparation.vertical]
        child = self.child_symbol(children[0], inherited)
        return [(0, child, inherited), self.rule(symbol, child, NO_CHILD, tuple(chain[1:]))]

    def binarize(
        self, symbol: int, ancestors: _Labels, label: str, children: list[_Child]
    ) -> list[_Step]:
        preparation = self.preparation
        inherited = (label, *ancestors)[: preparation.vertical]
        tasks = [
            (i, self.child_symbol(child, inherited), inherited) for i, child in enumerate(children)
        ]
        is_left = preparation.binarization == "left"
        (_, inner, _), *rest = tasks if is_left else tasks[::-1]
        steps: list[_Step] = [tasks[0]] if is_left else [*tasks]
        for done, task in enumerate(rest, 1):
            parent = symbol
            if done < len(rest):
                sisters = [children[i] for i, _, _ in rest[done : done + preparation.horizontal]]
                name = "|".join(["^".join((label, *ancestors)), *map("".join, sisters)])
                parent = self.symbol(False, f"@{name}", "")
            if is_left:
                steps += task, self.rule(parent, inner, task[1])
            else:
                steps.append(self.rule(parent, task[1], inner))
            inner = parent
        return steps

    def child_symbol(self, child: _Child, ancestors: _Labels) -> int:
        if isinstance(child, tuple):
            return self.symbol(True, child[0], child[0])
        return self.symbol(False, "^".join((child, *ancestors)), child)

    def symbol(self, is_tag: bool, name: str, label: str) -> int:
        return self.symbols.setdefault(_Symbol(is_tag, name, label), len(self.symbols))

    def rule(self, parent: int, left: int, right: int, chain: _Labels = ()) -> int:
        return self.rules.setdefault((parent, left, right, chain), len(self.rules))

    def corpus(self) -> Corpus:
        if not self.nodes:
            raise InputError("there are no trees to train on; give files of bracketed trees")
        symbols = sorted(self.symbols)
        tags = sum(symbol.is_tag for symbol in symbols)
        if tags > kernels.MAX_CLASSES:
            raise InputError(
                f"the trees have {tags} tags and the limit is {kernels.MAX_CLASSES}; "
                "reduce the tag set"
            )
        numbers = np.append(np.argsort([self.symbols[symbol] for symbol in symbols]), NO_CHILD)
        rules = numbers[np.array([rule[:3] for rule in self.rules])]
        rule_order = np.lexsort(rules.T[::-1])
        rule_numbers = np.argsort(rule_order)
        backbone = Backbone(
            [symbol.name or TOP for symbol in symbols],
            [symbol.label for symbol in symbols],
            len(symbols) - tags,
            rules[rule_order].astype(np.int32),
            {int(rule_numbers[i]): list(rule[3]) for rule, i in self.rules.items() if rule[3]},
        )
        words: dict[str, int] = {}
        keys = (hinted(self.preparation.key(form), hint) for _, form, hint in self.entries)
        entry_words = [words.setdefault(key, len(words)) for key in keys]
        entry_tags = numbers[[symbol for symbol, _, _ in self.entries]] - backbone.first_tag
        entries, entry_numbers = np.unique(
            entry_tags * len(words) + entry_words, return_inverse=True
        )
        # Indexing by ~entry counts from the end.
        renumbered = np.append(rule_numbers, ~entry_numbers[::-1])
        return Corpus(
            backbone,
            list(words),
            np.column_stack(np.divmod(entries, len(words))).astype(np.int32),
            renumbered[np.array(self.nodes)].astype(np.int32),
            np.array(self.starts, np.int32),
        )
