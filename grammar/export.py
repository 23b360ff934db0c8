"""A latent grammar as text: in the Berkeley parser's form, or as a listing to read."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from shabaka.grammar.backbone import NO_CHILD
from shabaka.grammar.latent import LatentGrammar
from shabaka.grammar.preparation import HINT_MARK
from shabaka.grammar.product import Grammar
from shabaka.grammar.substate_table import SubstateTable

_LEAST_PROBABILITY = 1e-10
_LISTED = 5


class _Tables:
    """For each symbol, what its rows rewrite it as, and their probabilities by substate."""

    def __init__(self, grammar: Grammar, factor: LatentGrammar) -> None:
        self.backbone, self.vocabulary = grammar.backbone, grammar.lexicon.vocabulary
        self.level = level = factor.levels[-1]
        backbone, first_tag = self.backbone, self.backbone.first_tag
        self.totals = np.split(factor.totals, np.cumsum(level.substates)[:-1])
        self.rule_of_row = np.repeat(np.arange(len(backbone.rules)), np.diff(level.row_starts))
        rows = np.bincount(backbone.rules[self.rule_of_row, 0], minlength=first_tag)
        self.table = SubstateTable(np.append(rows, self.vocabulary.entry_totals), level.substates)
        self.table.values[:] = np.append(level.values, factor.emissions)
        self.starts = np.append(0, np.cumsum(rows))
        self.links: dict[str, str] = {}
        # Berkeley's names: ROOT, and ^g on a phrase that is spelled like a tag.
        tags = set(backbone.tags)
        self.names = [name + "^g" * (name in tags) for name in backbone.names[:first_tag]]
        self.names = ["ROOT", *self.names[1:], *backbone.tags]

    def rewrites(self, symbol: int) -> tuple[list[str], NDArray[np.float32]]:
        block = self.table.blocks[symbol]
        tag = symbol - self.backbone.first_tag
        if tag < 0:
            return [self._children(row) for row in range(*self.starts[symbol : symbol + 2])], block
        vocabulary = self.vocabulary
        _, words, counts = vocabulary.entries[slice(*vocabulary.tag_starts[tag : tag + 2])].T
        keys = ["_".join(vocabulary.words[word].partition(HINT_MARK)[0].split()) for word in words]
        # A word has an entry for each hint that it came with.
        forms, groups = np.unique(keys, return_inverse=True)
        probabilities = np.zeros((len(forms), block.shape[1]), np.float32)
        np.add.at(probabilities, groups, block * (counts / counts.sum())[:, None])
        return forms.tolist(), probabilities

    def _children(self, row: int) -> str:
        rule = int(self.rule_of_row[row])
        children = zip(self.backbone.rules[rule, 1:], self.level.rows[row], strict=True)
        names = " ".join(f"{self.names[c]}_{substate}" for c, substate in children if c != NO_CHILD)
        if rule not in self.backbone.chains:
            return names
        link = "+".join([*self.backbone.chains[rule], names])
        self.links[link] = names
        return link


def rule_lines(grammar: Grammar, factor: LatentGrammar) -> Iterator[str]:
    """A unary chain goes through a symbol such as `S+VP_3`, which always rewrites as `VP_3`."""
    tables = _Tables(grammar, factor)
    for symbol, name in enumerate(tables.names[: grammar.backbone.first_tag]):
        children, probabilities = tables.rewrites(symbol)
        for substate, column in enumerate(probabilities.T):
            rows = np.flatnonzero(column > _LEAST_PROBABILITY)
            for row, value in zip(rows.tolist(), column[rows].tolist(), strict=True):
                yield f"{name}_{substate} -> {children[row]} {value:.7g}"
    yield from (f"{link} -> {child} 1" for link, child in tables.links.items())


def lexicon_lines(grammar: Grammar, factor: LatentGrammar) -> Iterator[str]:
    """P(word | substate) for the words of the training trees."""
    tables = _Tables(grammar, factor)
    for symbol in range(grammar.backbone.first_tag, len(tables.names)):
        for word, row in zip(*tables.rewrites(symbol), strict=True):
            values = ", ".join([f"{value:.7g}" for value in row.tolist()])
            yield f"{tables.names[symbol]} {word} [{values}]"


def describe_substates(grammar: Grammar) -> Iterator[str]:
    """Each substate with its expected count and its likeliest rules or words."""
    for number, factor in enumerate(grammar.factors, 1):
        yield f"# grammar {number}"
        tables = _Tables(grammar, factor)
        for symbol, name in enumerate(tables.names):
            rewrites, probabilities = tables.rewrites(symbol)
            for substate, column in enumerate(probabilities.T):
                best = np.argsort(-column, kind="stable")[:_LISTED]
                listed = [f"{rewrites[row]} {column[row]:.3f}" for row in best]
                total = tables.totals[symbol][substate]
                yield "\t".join([f"{name}_{substate}", f"{total:.0f}", *listed])
