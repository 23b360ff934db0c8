"""The unsplit grammar, arranged for the loops of the chart.

The chart has a slot for each symbol. A parent of unary rules gets a second, lower slot for
its score without them, so that a span takes at most one unary rule.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

IDENTITY = NO_CHILD = -1


class ChartRules(NamedTuple):
    """Slots in three runs: never a right child, other phrases, tags. Rules are grouped."""

    slot_symbols: NDArray[np.int32]
    upper: NDArray[np.int32]  # 1 for the slots that unary rules fill
    first_right: int
    first_tag: int
    root: int
    rules: NDArray[np.int32]  # parent slot, operand, left and right slot, the rule's number
    probabilities: NDArray[np.float32]
    group_starts: NDArray[np.int32]
    pairs: NDArray[np.int32]  # the left and right slots of the rules over two phrases, sorted


def arrange(
    rules: NDArray[np.int32], probabilities: NDArray[np.float32], first_tag: int, tags: int
) -> ChartRules:
    """Arrange rules (parent, left, right) whose root is symbol 0 and whose tags come last.

    Rules of probability zero are left out.
    """
    kept = np.flatnonzero(probabilities)
    parents, lefts, rights = rules[kept].T
    unary = rights == NO_CHILD
    layered = np.flatnonzero(np.bincount(parents[unary]))  # np.unique imports numpy.ma.
    phrases = np.arange(first_tag)
    is_right = np.isin(phrases, rights)
    slot_symbols = np.concatenate(
        [layered, phrases[~is_right], phrases[is_right], first_tag + np.arange(tags)]
    )
    upper_slots = np.append(len(layered) + np.argsort(slot_symbols[len(layered) :]), NO_CHILD)
    lower_slots = upper_slots.copy()
    lower_slots[layered] = np.arange(len(layered))
    tag_slot = first_tag + len(layered)

    nothing = np.full(len(layered), IDENTITY)
    parent = np.append(
        np.where(unary, upper_slots[parents], lower_slots[parents]), upper_slots[layered]
    )
    left = np.append(np.where(unary, lower_slots[lefts], upper_slots[lefts]), lower_slots[layered])
    right = np.append(upper_slots[rights], nothing)
    number = np.append(kept, nothing)

    # The groups are those that coarse.pyx names.
    left_tag, right_tag = left - tag_slot, right - tag_slot
    group = np.select(
        [right == NO_CHILD, right_tag >= 0, left_tag >= 0],
        [left_tag >= 0, 2 + 3 * right_tag + (left_tag >= 0), 4 + 3 * left_tag],
        2 + 3 * tags + parent,
    )
    has_pair = group >= 2 + 3 * tags
    slots = len(slot_symbols)
    pairs, pair_of = np.unique((left * slots + right)[has_pair], return_inverse=True)
    # Right children lie two vectors apart.
    operand = np.where((left_tag >= 0) & (right != NO_CHILD) & (right_tag < 0), 2 * right, left)
    operand[has_pair] = pair_of
    order = np.lexsort((parent, right, left, group))
    return ChartRules(
        slot_symbols.astype(np.int32),
        np.isin(np.arange(slots), upper_slots[layered]).astype(np.int32),
        tag_slot - int(is_right.sum()),
        tag_slot,
        int(upper_slots[0]),
        np.column_stack([parent, operand, left, right, number])[order].astype(np.int32),
        np.append(probabilities[kept], np.ones(len(layered)))[order].astype(np.float32),
        np.searchsorted(group[order], np.arange(3 + 3 * tags + tag_slot)).astype(np.int32),
        np.column_stack(np.divmod(pairs, slots)).astype(np.int32),
    )
