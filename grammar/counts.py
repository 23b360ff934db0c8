"""Expected counts over substates, and how splitting, merging and projection reshape them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from shabaka.grammar.backbone import NO_CHILD, Backbone
from shabaka.grammar.corpus import Corpus
from shabaka.grammar.substate_table import SubstateTable
from shabaka.storage.section import Section

Integers = NDArray[np.int64]


@dataclass
class Counts:
    """All the state of training.

    A phrase's rows are those of its rules, one for each live pair of child substates. A tag's
    rows are its entries. A substate's code has a bit for each cycle: which twin it was.
    """

    backbone: Backbone
    cycles: int
    codes: list[Integers]
    rows: Integers  # rule, left substate, right substate
    table: SubstateTable

    @classmethod
    def unsplit(cls, corpus: Corpus) -> Counts:
        backbone = corpus.backbone
        symbols = np.append(backbone.rules[:, 0], backbone.first_tag + corpus.entries[:, 0])
        table = SubstateTable(np.bincount(symbols), np.ones(symbols[-1] + 1, np.int32), np.float64)
        counts = np.append(corpus.rule_counts, corpus.entry_counts)
        table.values.reshape(len(counts), -1)[:, 0] = counts
        rows = np.zeros((len(backbone.rules), 3), np.int64)
        rows[:, 0] = np.arange(len(rows))
        return cls(backbone, 0, [np.zeros(1, np.int64)] * len(backbone.names), rows, table)

    @property
    def substates(self) -> NDArray[np.int32]:
        return self.table.substates

    @cached_property
    def row_starts(self) -> NDArray[np.int32]:
        rules = np.arange(len(self.backbone.rules) + 1)
        return np.searchsorted(self.rows[:, 0], rules).astype(np.int32)

    @cached_property
    def row_substates(self) -> NDArray[np.uint16]:
        return self.rows[:, 1:].astype(np.uint16)

    def totals(self) -> list[NDArray[np.float64]]:
        return [block.sum(axis=0) for block in self.table.blocks]

    def split(self, random: np.random.Generator, noise: float) -> Counts:
        """Split every substate but the root's in two, with noise on the rules to part them."""
        binary = self.backbone.rules[self.rows[:, 0], 2] != NO_CHILD
        sources, twins = np.divmod(np.flatnonzero(binary[:, None] | [True, False, True, False]), 4)
        rows = self.rows[sources] * np.array([1, 2, 2], np.int64)
        rows[:, 1] += twins // 2
        rows[:, 2] += twins % 2
        codes = [np.column_stack([2 * code, 2 * code + 1]).ravel() for code in self.codes]
        columns = [np.repeat(np.eye(count), 2, axis=1) / 2 for count in self.substates]
        codes[0], columns[0] = self.codes[0], np.eye(1)
        weights = np.where(binary[sources], 0.25, 0.5)
        split = self._rebuild(self.cycles + 1, codes, columns, sources, rows, weights)
        for block in split.table.blocks[1 : self.backbone.first_tag]:
            change = random.uniform(-noise, noise, block[:, ::2].shape)
            block[:, ::2] *= 1 + change
            block[:, 1::2] *= 1 - change
        return split

    def merge(self, merged: Sequence[NDArray[np.bool_]]) -> Counts:
        """Join twins again; `merged` marks the second of each such pair."""
        codes = [code - marks for code, marks in zip(self.codes, merged, strict=True)]
        return self._regroup(self.cycles, codes)

    def project(self, cycles: int) -> Counts:
        """Sum over the splits made after this many cycles."""
        return self._regroup(cycles, [code >> (self.cycles - cycles) for code in self.codes])

    def ancestors(self, cycles: int) -> list[Integers]:
        """Each substate's number in the projection."""
        return [_ranks(code >> (self.cycles - cycles)) for code in self.codes]

    def without_rows_below(self, least: float) -> Counts:
        phrases = self.table.padded_blocks[: self.backbone.first_tag]
        sums = np.concatenate([block @ np.ones(block.shape[1]) for block in phrases])
        sources = np.flatnonzero(sums >= least)
        columns = [np.eye(count) for count in self.substates]
        return self._rebuild(self.cycles, self.codes, columns, sources, self.rows[sources])

    def _regroup(self, cycles: int, codes: list[Integers]) -> Counts:
        """Join the substates that have the same code."""
        groups = [_ranks(code) for code in codes]
        # The last of each stands for NO_CHILD.
        firsts = np.append(0, np.cumsum(self.substates))
        mapping = np.append(np.concatenate(groups), 0)
        rows = self.rows.copy()
        rows[:, 1:] = mapping[firsts[self.backbone.rules[rows[:, 0], 1:]] + rows[:, 1:]]
        columns = [np.eye(group[-1] + 1)[group] for group in groups]
        codes = [np.unique(code) for code in codes]
        return self._rebuild(cycles, codes, columns, np.arange(len(rows)), rows)

    def _rebuild(
        self,
        cycles: int,
        codes: list[Integers],
        columns: list[NDArray[np.float64]],
        sources: Integers,
        rows: Integers,
        weights: NDArray[np.float64] | None = None,
    ) -> Counts:
        """Move each row of `sources` to its place in `rows`, and map each symbol's columns."""
        substates = np.array([len(code) for code in codes], np.int32)
        most = int(substates.max())
        # Along diagonals, neighbouring rows write to different substates of both children,
        # so the outside loop need not wait for its last store.
        rule, left, right = rows.T
        keys = (rule * most + (right - left) % most) * most + left
        order = np.argsort(keys, kind="stable")
        firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        rows = rows[order[firsts]]

        first_tag = self.backbone.first_tag
        sizes = self.table.rows.copy()
        sizes[:first_tag] = np.bincount(self.backbone.rules[rows[:, 0], 0], minlength=first_tag)
        table = SubstateTable(sizes, substates, np.float64)
        old_starts, starts = (np.append(0, np.cumsum(n)) for n in (self.table.rows, sizes))
        firsts = np.append(firsts, len(order))
        for symbol, (old, new) in enumerate(zip(self.table.blocks, table.blocks, strict=True)):
            moved = old @ columns[symbol]
            if symbol < first_tag:
                bounds = firsts[starts[symbol] : starts[symbol + 1] + 1]
                chosen = order[bounds[0] : bounds[-1]]
                moved = moved[sources[chosen] - old_starts[symbol]]
                if weights is not None:
                    moved *= weights[chosen, None]
                if len(moved) > len(new):
                    moved = np.add.reduceat(moved, bounds[:-1] - bounds[0])
            new[:] = moved
        return Counts(self.backbone, cycles, codes, rows, table)

    def to_section(self) -> Section:
        arrays = {
            "substates": self.substates,
            "sizes": self.table.rows,
            "codes": np.concatenate(self.codes),
            "rows": self.rows,
            "values": self.table.values,
        }
        return Section({"cycles": self.cycles}, arrays)

    @classmethod
    def from_section(cls, section: Section, backbone: Backbone) -> Counts:
        substates = section.array("substates", np.int32, (len(backbone.names),))
        table = SubstateTable(section.array("sizes", np.int64), substates, np.float64)
        table.values[:] = section.array("values", np.float64)
        codes = np.split(section.array("codes", np.int64), np.cumsum(substates)[:-1])
        rows = section.array("rows", np.int64, (None, 3))
        return cls(backbone, section.meta["cycles"], codes, rows, table)


def _ranks(codes: Integers) -> Integers:
    """Number the distinct values of a sorted array."""
    return np.cumsum(np.diff(codes, prepend=codes[0]) > 0)
