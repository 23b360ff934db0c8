"""Labelled bracket scores, as EVALB gives them with only the root bracket deleted."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import zip_longest

from shabaka.treebank.errors import InputError
from shabaka.treebank.tags import split_label
from shabaka.treebank.tree import TOP, Tree


@dataclass(slots=True)
class BracketScore:
    """Counts over all sentences. The scores are in percent."""

    matched: int = 0
    gold: int = 0
    system: int = 0
    correct_tags: int = 0
    tokens: int = 0

    @property
    def precision(self) -> float:
        return _percent(self.matched, self.system)

    @property
    def recall(self) -> float:
        return _percent(self.matched, self.gold)

    @property
    def f1(self) -> float:
        return _percent(2 * self.matched, self.gold + self.system)

    @property
    def tag_accuracy(self) -> float:
        return _percent(self.correct_tags, self.tokens)


def _percent(part: int, whole: int) -> float:
    return 100 * part / whole if whole else 0.0


def score_brackets(gold: Iterable[Tree], system: Iterable[Tree]) -> BracketScore:
    """Score pairs of trees over the same tokens. Function tags are ignored; every leaf counts."""
    score = BracketScore()
    for number, (gold_tree, system_tree) in enumerate(zip_longest(gold, system), 1):
        if gold_tree is None or system_tree is None:
            side = "gold" if gold_tree is None else "system"
            raise InputError(f"the {side} trees end before tree {number}; give both the same text")
        gold_leaves, gold_brackets = _leaves_and_brackets(gold_tree)
        system_leaves, system_brackets = _leaves_and_brackets(system_tree)
        if [leaf.form for leaf in gold_leaves] != [leaf.form for leaf in system_leaves]:
            raise InputError(
                f"tree {number} has other tokens than its gold tree; "
                "parse the gold tokens, and remove traces from the gold trees"
            )
        score.matched += (gold_brackets & system_brackets).total()
        score.gold += gold_brackets.total()
        score.system += system_brackets.total()
        score.tokens += len(gold_leaves)
        score.correct_tags += sum(
            a.label == b.label for a, b in zip(gold_leaves, system_leaves, strict=True)
        )
    return score


def _leaves_and_brackets(tree: Tree) -> tuple[list[Tree], Counter[tuple[str, int, int]]]:
    leaves: list[Tree] = []
    brackets: Counter[tuple[str, int, int]] = Counter()

    def visit(node: Tree, starts: list[int]) -> int:
        start = starts[0] if starts else len(leaves)
        if node.is_leaf:
            leaves.append(node)
        elif node.label not in (TOP, "ROOT") and start < len(leaves):
            brackets[split_label(node.label)[0], start, len(leaves)] += 1
        return start

    tree.fold(visit)
    return leaves, brackets
