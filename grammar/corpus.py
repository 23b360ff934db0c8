"""Training trees, binarized and numbered."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shabaka.grammar.backbone import NO_CHILD, Backbone
from shabaka.grammar.preparation import Preparation
from shabaka.parser_ext import kernels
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

    def identity(self) -> str:
        digest = hashlib.sha256(
            repr((self.backbone.names, self.backbone.chains, self.words)).encode()
        )
        for array in (self.backbone.rules, self.entries, self.nodes):
            digest.update(array.data)
        return digest.hexdigest()

    @classmethod
    def from_trees(cls, trees: Iterable[Tree], preparation: Preparation) -> Corpus:
        """Number trees that `preparation` has cleaned."""
        encoder = _Encoder(preparation)
        for tree in trees:
            encoder.add(tree)
        return encoder.corpus()


class _Symbol(NamedTuple):
    is_tag: bool
    name: str
    label: str


# No phrase has an empty name, so the root sorts first and is never a child.
_ROOT = _Symbol(False, "", TOP)


class _Encoder:
    def __init__(self, preparation: Preparation) -> None:
        self.preparation = preparation
        self.symbols: dict[tuple[bool, str, str], int] = {_ROOT: 0}
        self.rules: dict[tuple[int, int, int, tuple[str, ...]], int] = {}
        self.entries: dict[tuple[str, str], int] = {}
        self.nodes: list[int] = []
        self.starts = [0]

    def symbol(self, is_tag: bool, name: str, label: str) -> int:
        return self.symbols.setdefault((is_tag, name, label), len(self.symbols))

    def rule(self, parent: int, left: int, right: int, chain: tuple[str, ...] = ()) -> int:
        return self.rules.setdefault((parent, left, right, chain), len(self.rules))

    def symbol_of(self, node: Tree, ancestors: tuple[str, ...]) -> int:
        if node.form is not None:
            return self.symbol(True, node.label, node.label)
        name = "^".join((node.label, *ancestors)) if ancestors else node.label
        return self.symbol(False, name, node.label)

    def add(self, tree: Tree) -> None:
        vertical, key = self.preparation.vertical, self.preparation.key
        # The stack holds subtrees still to do, and rules that wait for their children.
        stack: list[int | tuple[Tree, int, tuple[str, ...]]] = [(tree, 0, ())]
        while stack:
            task = stack.pop()
            if isinstance(task, int):
                self.nodes.append(task)
                continue
            node, symbol, ancestors = task
            if node.form is not None:
                entry = (node.label, key(node.form))
                self.nodes.append(~self.entries.setdefault(entry, len(self.entries)))
            elif len(node.children) == 1:
                chain = [node.label]
                while len(node.children[0].children) == 1:
                    node = node.children[0]
                    chain.append(node.label)
                node = node.children[0]
                # A bracket directly over one of the same label says nothing.
                chain = [label for label, _ in groupby(chain)]
                if node.children and chain[-1] == node.label:
                    chain.pop()
                if chain:
                    ancestors = (*chain[::-1], *ancestors)[:vertical]
                    child = self.symbol_of(node, ancestors)
                    stack.append(self.rule(symbol, child, NO_CHILD, tuple(chain[1:])))
                    symbol = child
                stack.append((node, symbol, ancestors))
            else:
                stack += self.binarize(node, symbol, ancestors)[::-1]
        self.starts.append(len(self.nodes))

    def binarize(
        self, node: Tree, symbol: int, ancestors: tuple[str, ...]
    ) -> list[int | tuple[Tree, int, tuple[str, ...]]]:
        """The children and rules of a phrase, in postorder."""
        preparation = self.preparation
        inherited = (node.label, *ancestors)[: preparation.vertical]
        tasks = [(child, self.symbol_of(child, inherited), inherited) for child in node.children]
        leftward = preparation.binarization == "left"
        ordered = tasks if leftward else tasks[::-1]
        steps: list[int | tuple[Tree, int, tuple[str, ...]]] = [tasks[0]] if leftward else [*tasks]
        inner = ordered[0][1]
        for position in range(1, len(ordered)):
            parent = symbol
            if position + 1 < len(ordered):
                siblings = ordered[position + 1 : position + 1 + preparation.horizontal]
                name = "^".join((node.label, *ancestors))
                context = "".join([f"|{sibling.label}" for sibling, _, _ in siblings])
                parent = self.symbol(False, f"@{name}{context}", "")
            outer = ordered[position][1]
            if leftward:
                steps += ordered[position], self.rule(parent, inner, outer)
            else:
                steps.append(self.rule(parent, outer, inner))
            inner = parent
        return steps

    def corpus(self) -> Corpus:
        if not self.nodes:
            raise InputError("there are no trees to train on; give files of bracketed trees")
        symbols = sorted(map(_Symbol._make, self.symbols))
        tags = {s.label: number for number, s in enumerate(s for s in symbols if s.is_tag)}
        if len(tags) > kernels.MAX_CLASSES:
            raise InputError(
                f"the trees have {len(tags)} tags and the limit is {kernels.MAX_CLASSES}; "
                "reduce the tag set"
            )
        numbers = np.append(np.argsort([self.symbols[symbol] for symbol in symbols]), NO_CHILD)
        rules = numbers[np.array([rule[:3] for rule in self.rules])]
        rule_order = np.lexsort(rules.T[::-1])
        rule_numbers = np.argsort(rule_order)
        backbone = Backbone(
            [symbol.name or TOP for symbol in symbols],
            [symbol.label for symbol in symbols],
            len(symbols) - len(tags),
            rules[rule_order].astype(np.int32),
            {int(rule_numbers[i]): list(rule[3]) for rule, i in self.rules.items() if rule[3]},
        )
        words: dict[str, int] = {}
        entries = np.array([(tags[t], words.setdefault(w, len(words))) for t, w in self.entries])
        entry_order = np.lexsort(entries.T[::-1])
        # Indexing by ~entry counts from the end.
        renumbered = np.append(rule_numbers, ~np.argsort(entry_order)[::-1])
        return Corpus(
            backbone,
            list(words),
            entries[entry_order].astype(np.int32),
            renumbered[np.array(self.nodes)].astype(np.int32),
            np.array(self.starts, np.int32),
        )
