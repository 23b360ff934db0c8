"""Batches of examples as tensors, and the network's loss on them."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from shabaka.lattice.lattice import Lattice, Lattices
from shabaka.neural.examples import Classes, Example
from shabaka.neural.inputs import COLUMNS, FORMS, Vocabulary
from shabaka.neural.layers import buckets
from shabaka.neural.network import Network, Pairs
from shabaka.neural.settings import EncoderSettings

_IMPOSSIBLE = -1e4


class Numbered(NamedTuple):
    rows: NDArray[np.int32]
    attachments: dict[str, NDArray[np.int64]]  # position, head, relation, is converted
    spans: NDArray[np.int64]  # start, end, lower and upper symbol
    tags: NDArray[np.int64]  # position, tag


def number_examples(
    examples: Sequence[Example], vocabulary: Vocabulary, classes: Classes
) -> list[Numbered]:
    relations = {scheme: _numbers(names) for scheme, names in classes.relations.items()}
    known = _numbers(classes.tags)
    paths = Lattices.of([Lattice(list(example.tokens)) for example in examples])
    numbered = []
    all_inputs, starts = vocabulary.rows(paths)
    for example, inputs in zip(examples, np.split(all_inputs, starts[1:-1]), strict=False):
        attachments = {}
        for scheme, own in example.attachments.items():
            arcs = enumerate(zip(own.heads, own.relations, strict=True), 1)
            rows = [
                (i, head, relations[scheme][name], own.is_converted) for i, (head, name) in arcs
            ]
            attachments[scheme] = np.array(rows, np.int64)
        tags = [(i, known[tag]) for i, tag in enumerate(example.tags, 1) if tag in known]
        tables = (np.array(rows, np.int64) for rows in (example.spans, tags))
        numbered.append(Numbered(inputs, attachments, *tables))
    return numbered


def _numbers(names: Sequence[Hashable]) -> dict[Hashable, int]:
    return {name: number for number, name in enumerate(names)}


def pad_rows(batch: Sequence[Numbered]) -> NDArray[np.int64]:
    longest, width = max(each.rows.shape for each in batch)
    rows = np.zeros((longest, len(batch), width), np.int64)
    for i, each in enumerate(batch):
        rows[: len(each.rows), i] = each.rows
    return rows


def hide_inputs(
    rows: NDArray[np.int64],
    counts: NDArray[np.int64],
    random: np.random.Generator,
    settings: EncoderSettings,
) -> None:
    """So that the network learns what to do with unseen words and wrong tags."""
    forms = rows[..., FORMS]
    chance = random.random((4, *rows.shape[:2], 1))
    forms[chance[0] < settings.rarity / (counts[forms] + settings.rarity)] = 0
    for columns, draw in zip(COLUMNS, chance[1:], strict=True):
        rows[1:, :, columns] *= draw[1:] >= settings.input_dropout


def total_loss(network: Network, batch: Sequence[Numbered], rows: NDArray[np.int64]) -> Tensor:
    settings, device = network.settings, network.vectors.device

    def tensor(values: object) -> Tensor:
        return torch.as_tensor(values, device=device)

    def columns(tables: Mapping[int, NDArray[np.int64]]) -> Tensor:
        """Of all the tables' rows, after one with the number of their sentence."""
        sentences = np.repeat(list(tables), [len(table) for table in tables.values()])
        return tensor(np.column_stack([sentences, np.concatenate(list(tables.values()))]).T)

    lengths = tensor([len(each.rows) for each in batch])
    inputs, states = network(tensor(rows), lengths)
    positions = torch.arange(len(rows), device=device)
    is_past = (positions >= lengths[:, None] - 1)[:, None]
    total: Tensor = states.new_zeros(())
    for scheme, pairs in network.arcs.items():
        tables = {i: e.attachments[scheme] for i, e in enumerate(batch) if scheme in e.attachments}
        if not tables:
            continue
        assert isinstance(pairs, Pairs)
        sentence, token, head, relation, is_converted = columns(tables)
        scores, own, heads = pairs(states, tensor(buckets(len(rows), True)))
        scores = scores.masked_fill(is_past | (positions == positions[:, None]), _IMPOSSIBLE)
        relations = pairs.label(_at(own, token, sentence), _at(heads, head, sentence))
        losses = _surprise(_at(scores, sentence, token), head) + _surprise(relations, relation)
        total = total + (losses * torch.where(is_converted > 0, settings.converted_weight, 1)).sum()
    if network.tagger and (tables := {i: e.tags for i, e in enumerate(batch) if len(e.tags)}):
        sentence, token, tag = columns(tables)
        tags = network.tagger(_at(torch.cat([inputs, states], 2), token, sentence))
        total = total + settings.tag_weight * _surprise(tags, tag).sum()
    if tables := {i: each.spans for i, each in enumerate(batch) if len(each.spans)}:
        sentence, start, end, lower, upper = columns(tables)
        posts, pairs = positions[:-1], network.spans
        scores, starts, ends = pairs(network.fenceposts(states), tensor(buckets(len(posts), False)))
        is_span = torch.zeros_like(scores).index_put((sentence, start, end), scores.new_ones(()))
        has_tree = tensor([len(each.spans) > 0 for each in batch])[:, None, None]
        counted = has_tree & ~is_past[..., :-1] & (posts > posts[:, None] + 1)
        loss = functional.binary_cross_entropy_with_logits(
            scores, is_span, counted.float(), reduction="sum"
        )
        lowers, uppers = pairs.label(_at(starts, start, sentence), _at(ends, end, sentence)).chunk(
            2, 1
        )
        # The last symbol is a tag, which no unary rule has for a parent: it stands for no rule.
        upper = upper % uppers.shape[1]
        loss = loss + (_surprise(lowers, lower) + _surprise(uppers, upper)).sum()
        total = total + settings.span_weight * loss
    return total


def _at(values: Tensor, first: Tensor, second: Tensor) -> Tensor:
    """`values[first, second]`, with a quicker gradient."""
    return values.flatten(0, 1).index_select(0, first * values.shape[1] + second)


def _surprise(scores: Tensor, answers: Tensor) -> Tensor:
    return functional.cross_entropy(scores, answers, reduction="none")
