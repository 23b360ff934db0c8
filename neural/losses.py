"""Batches of lessons as tensors, and the network's loss on them."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from shabaka.neural.candidates import log_shares
from shabaka.neural.inputs import FORMS, WIDTH, Seen, Vocabulary
from shabaka.neural.layers import DEPENDENT_BUCKETS, HEAD_BUCKETS, Neighbours, buckets
from shabaka.neural.lessons import ALLOWED, Classes, Course, Lesson
from shabaka.neural.network import DEVICE, Network, Pairs, drop_features

_IMPOSSIBLE = -1e4
Array = NDArray[Any]
# From sentences to a vector for each of their words.
Context = Callable[[Sequence[Sequence[str]]], Tensor]


class Numbering:
    """A course's names as the network knows them."""

    def __init__(self, course: Course, vocabulary: Vocabulary, classes: Classes) -> None:
        self.names, described = course.names, course.descriptions()
        # The last two are for the ends of a sentence.
        self.rows = np.vstack([np.zeros((len(self.names), WIDTH), np.int32), vocabulary.ends])
        order = sorted(described, key=lambda name: described[name][0])
        self.rows[order] = vocabulary.rows(Seen.of_rows(map(described.__getitem__, order)))
        forms = self.rows[:-2, FORMS]
        self.form_counts = np.bincount(
            forms.ravel(), course.sightings().repeat(forms.shape[1]), vocabulary.sizes[0]
        )
        self.tags = self._numbers(classes.tags)
        self.relations = {name: self._numbers(own) for name, own in classes.relations.items()}

    def _numbers(self, known: Sequence[Hashable]) -> Array:
        numbers = {name: number for number, name in enumerate(known)}
        return np.array([numbers.get(name, -1) for name in self.names])


class Table:
    """One of the lessons' tables for a whole batch, by column."""

    def __init__(self, batch: Sequence[Lesson], field: str) -> None:
        tables = [getattr(each, field) for each in batch]
        self.columns, self.sizes = np.concatenate(tables).T, np.array(list(map(len, tables)))
        self.sentences = np.arange(len(batch)).repeat(self.sizes)
        self.firsts = self.sizes.cumsum() - self.sizes
        # Each row's place in its sentence, after the start.
        self.positions = np.arange(len(self.sentences)) - self.firsts[self.sentences] + 1

    def __len__(self) -> int:
        return len(self.sentences)


class Pass:
    """The network's pass over a batch. With `random`, inputs are hidden as in training."""

    def __init__(
        self,
        network: Network,
        numbering: Numbering,
        batch: Sequence[Lesson],
        context: Context | None = None,
        random: np.random.Generator | None = None,
    ) -> None:
        self._network, self._numbering, self._batch, self._random = (
            network,
            numbering,
            batch,
            random,
        )
        self._words, self._candidates, self._rivals, self._tokens = (
            Table(batch, field) for field in ("words", "candidates", "rivals", "tokens")
        )
        rivals, candidates = self._rivals, self._candidates
        self._owners = rivals.columns[1] + candidates.firsts[rivals.sentences]
        # A slot is a place in the flattened tensor of the words.
        self._slots = self._slot(candidates.columns[0].astype(np.intp) + 1, candidates.sentences)
        names = np.concatenate([[-2, -1], rivals.columns[0], self._tokens.columns[0]])
        distinct, places = np.unique(names, return_inverse=True)
        self._rival_names, self._token_names = np.split(places[2:], [len(rivals)])
        self._inputs = self._embed(numbering.rows[distinct])
        self.words = self._read_words(context)
        if len(self._tokens):
            self.inputs, self.states = self._read_tokens()

    def _slot(self, positions: Any, sentences: Array) -> Array:
        return np.asarray(positions * len(self._batch) + sentences)

    def _embed(self, rows: Array) -> Tensor:
        """Rare forms are hidden, so that the network learns what to do with unseen ones."""
        if self._random:
            forms, rarity = rows[:, FORMS], self._network.settings.rarity
            chances = rarity / (self._numbering.form_counts[forms] + rarity)
            forms[self._random.random((len(rows), 1)) < chances] = 0
        return self._network.embed(_tensor(rows).long())

    def _hidden(self, inputs: Tensor) -> Tensor:
        """And so is now and then a whole input, which may be wrong."""
        if not self._random:
            return inputs
        settings = self._network.settings
        sizes = settings.form_size, self._network.vectors.shape[1], settings.tag_size
        kept = self._random.random((len(inputs), len(sizes))) >= settings.input_dropout
        return inputs * _tensor(kept.repeat(sizes, 1))

    def _padded(self, rows: Tensor, slots: Array, sizes: Array) -> Tensor:
        empty = rows.new_zeros((sizes.max() + 2) * len(sizes), rows.shape[1])
        return empty.index_add(0, _tensor(slots), rows)

    def _ends(self, sizes: Array) -> tuple[Tensor, Array]:
        """The inputs for each sentence's start and end, and their slots."""
        sentences = np.arange(len(sizes))
        slots = np.append(sentences, self._slot(sizes + 1, sentences))
        return _rows(self._inputs, np.arange(2).repeat(len(sizes))), slots

    def _read_words(self, context: Context | None) -> Tensor:
        """A word's input is the sum of its candidates' tokens, by their priors."""
        words, masses = self._words, np.exp(self._candidates.columns[1])[self._owners]
        tokens = _rows(self._inputs, self._rival_names) * _tensor(masses)[:, None]
        inputs = self._hidden(self._padded(tokens, self._slots[self._owners], words.sizes))
        inputs = inputs + self._padded(*self._ends(words.sizes), words.sizes)
        if context:
            names = self._numbering.names
            own = context([[names[i] for i in each.words[:, 0]] for each in self._batch])
            slots = self._slot(words.positions, words.sentences)
            inputs = torch.cat([inputs, self._padded(own, slots, words.sizes)], 1)
        inputs = inputs.view(-1, len(self._batch), inputs.shape[1])
        states = self._network(inputs, _tensor(words.sizes + 2)).float()
        return self._dropped(states).flatten(0, 1)

    def _read_tokens(self) -> tuple[Tensor, Tensor]:
        """The right tokens' inputs and states."""
        tokens, (ends, end_slots) = self._tokens, self._ends(self._tokens.sizes)
        slots = np.append(self._slot(tokens.positions, tokens.sentences), end_slots)
        own = self._slot(tokens.columns[1] + 1, tokens.sentences)
        words = _rows(self.words, np.append(own, self._ends(self._words.sizes)[1]))
        inputs = torch.cat([self._hidden(_rows(self._inputs, self._token_names)), ends])
        states = self._network.tokens(words, inputs)
        inputs, states = (
            self._padded(each, slots, tokens.sizes).view(-1, len(self._batch), each.shape[1])
            for each in (inputs, states)
        )
        return inputs, states

    def _dropped(self, states: Tensor) -> Tensor:
        return drop_features(states, self._network.settings.dropout, self._network.training)

    def losses(self) -> dict[str, Tensor]:
        """Each already times its weight."""
        found = {"ends": self._end_loss()}
        targets, slots = self._candidates.columns[2], self._slots
        is_taught = (np.bincount(slots, abs(targets)) > 0) & (np.bincount(slots) > 1)
        is_taught &= np.bincount(slots, targets != ALLOWED) > 0
        if len(chosen := np.flatnonzero(is_taught[slots])):
            scores = self.reading_scores(chosen)
            loss = _choice_loss(scores, slots[chosen], targets[chosen])
            found["readings"] = self._network.settings.reading_weight * loss
            found["paths"] = self._path_loss(chosen, scores.detach())
        if len(self._tokens):
            found |= {scheme: self._arc_loss(scheme) for scheme in self._network.arcs}
            found |= {"tags": self._tag_loss(), "spans": self._span_loss()}
        return {name: loss for name, loss in found.items() if loss is not None}

    def _tokens_of(self, chosen: Array) -> tuple[Array, Array]:
        """The rivals of these candidates, and each one's place among them."""
        places = np.full(len(self._slots), -1)
        places[chosen] = np.arange(len(chosen))
        own = np.flatnonzero(places[self._owners] >= 0)
        return own, places[self._owners[own]]

    def reading_scores(self, chosen: Array) -> Tensor:
        """Of these candidates."""
        network, (own, owners) = self._network, self._tokens_of(chosen)
        slots, words = np.unique(self._slots[chosen][owners], return_inverse=True)
        hidden = _rows(network.tokens.word(_rows(self.words, slots)), words)
        hidden = hidden + network.tokens.token(_rows(self._inputs, self._rival_names[own]))
        priors = network.trust * _tensor(self._candidates.columns[1][chosen])
        return priors.index_add(
            0, _tensor(owners), network.tokens.score(hidden.relu())[:, 0].float()
        )

    def fits(self, chosen: Array) -> Tensor:
        """How well these candidates' tokens find a head and a dependent among the right ones."""
        network, tokens, (own, owners) = self._network, self._tokens, self._tokens_of(chosen)
        pairs, sentences = network.arcs["catib"], self._rivals.sentences[own]
        assert isinstance(pairs, Pairs)
        slots = self._slots[chosen][owners]
        words = (sentences << 32) + self._candidates.columns[0][chosen][owners].astype(np.intp)
        right = (tokens.sentences << 32) + tokens.columns[1]
        first, last = (
            right.searchsorted(words, side) - tokens.firsts[sentences] for side in ("left", "right")
        )
        near = Neighbours.of(
            sentences, first + 1, last, tokens.sizes[sentences] + 1, len(self._batch)
        )
        used, rows = np.unique(near.rows, return_inverse=True)
        rivals = network.tokens(
            _rows(self.words, slots), _rows(self._inputs, self._rival_names[own])
        )
        queries, keys, *_ = pairs.read(torch.cat([_rows(self.states.flatten(0, 1), used), rivals]))
        their_queries, their_keys = (
            _rows(each, rows.ravel()).view(*near.rows.shape, -1) for each in (queries, keys)
        )
        heads = pairs.score(
            queries[len(used) :, None], their_keys, _tensor(HEAD_BUCKETS).long()[None]
        )[:, 0]
        dependents = pairs.score(
            their_queries[:, 1:],
            keys[len(used) :, None],
            _tensor(DEPENDENT_BUCKETS).long()[:, None],
        )[..., 0]
        is_missing = _tensor(near.is_missing)
        fits = (
            network.fit[0] * heads.masked_fill(is_missing, _IMPOSSIBLE).logsumexp(1)
            + network.fit[2]
        )
        fits = fits + network.fit[1] * dependents.masked_fill(is_missing[:, 1:], 0).logsumexp(1)
        return fits.new_zeros(len(chosen)).index_add(0, _tensor(owners), fits)

    def _path_loss(self, chosen: Array, scores: Tensor) -> Tensor | None:
        """Syntax learns to correct the readings' scores. Only a teacher's lessons serve, since a
        treebank is soon known by heart, and then there is nothing to correct."""
        candidates, settings = self._candidates, self._network.settings
        targets, slots = candidates.columns[2][chosen], self._slots[chosen]
        words = (np.diff(slots, prepend=-1) != 0).cumsum() - 1
        is_kept = (
            np.maximum(np.exp(log_shares(scores.cpu().numpy(), words)), targets)
            > settings.least_rival
        )
        is_kept &= (self._tokens.sizes > 0)[candidates.sentences[chosen]]
        is_kept &= ((np.bincount(words, is_kept) > 1) & (np.bincount(words, targets) > 0))[words]
        if not len(kept := np.flatnonzero(is_kept)):
            return None
        scores = _rows(scores, kept) + self.fits(chosen[kept])
        return settings.path_weight * _choice_loss(scores, slots[kept], targets[kept])

    def _end_loss(self) -> Tensor | None:
        if not len(ends := Table(self._batch, "ends")):
            return None
        scores = self._network.ends(
            _rows(self.words, self._slot(ends.columns[0] + 1, ends.sentences))
        )
        answers = _tensor(ends.columns[1]).float()
        return functional.binary_cross_entropy_with_logits(
            scores[:, 0].float(), answers, reduction="sum"
        )

    def _arc_loss(self, scheme: str) -> Tensor | None:
        pairs, arcs = self._network.arcs[scheme], Table(self._batch, scheme)
        assert isinstance(pairs, Pairs)
        if not len(arcs):
            return None
        (names, heads, is_converted), size = arcs.columns, len(self.states)
        scores, own, theirs = pairs(self.states, _tensor(buckets(size, True)))
        positions = np.arange(size)
        is_wrong = positions > self._tokens.sizes[arcs.sentences, None]
        is_wrong |= positions == arcs.positions[:, None]
        scores = _at(scores, arcs.sentences, arcs.positions).masked_fill(
            _tensor(is_wrong), _IMPOSSIBLE
        )
        labels = pairs.label(
            _at(own, arcs.positions, arcs.sentences), _at(theirs, heads, arcs.sentences)
        )
        losses = _surprise(scores, heads) + _surprise(
            labels, self._numbering.relations[scheme][names]
        )
        weights = np.where(is_converted, self._network.settings.converted_weight, 1)
        return (losses * _tensor(weights).float()).sum()

    def _tag_loss(self) -> Tensor | None:
        tagger, tags = self._network.tagger, Table(self._batch, "tags")
        if not (tagger and len(tags)):
            return None
        scores = tagger(
            _at(torch.cat([self.inputs, self.states], 2), tags.positions, tags.sentences)
        )
        answers = self._numbering.tags[tags.columns[0]]
        return self._network.settings.tag_weight * _surprise(scores, answers).sum()

    def _span_loss(self) -> Tensor | None:
        network, spans = self._network, Table(self._batch, "spans")
        if not len(spans):
            return None
        (start, end, lower, upper), sentence = spans.columns, spans.sentences
        posts, pairs = np.arange(len(self.states) - 1), network.spans
        scores, starts, ends = pairs(
            network.fenceposts(self.states), _tensor(buckets(len(posts), False))
        )
        is_span = np.zeros(scores.shape, np.float32)
        is_span[sentence, start, end] = 1
        last = (self._tokens.sizes * (spans.sizes > 0))[:, None, None]
        counted = (posts <= last) & (posts > posts[:, None] + 1)
        loss = functional.binary_cross_entropy_with_logits(
            scores, _tensor(is_span), _tensor(counted).float(), reduction="sum"
        )
        lowers, uppers = pairs.label(_at(starts, start, sentence), _at(ends, end, sentence)).chunk(
            2, 1
        )
        # The last symbol is a tag, which no unary rule has for a parent: it stands for no rule.
        loss = loss + (_surprise(lowers, lower) + _surprise(uppers, upper % uppers.shape[1])).sum()
        return network.settings.span_weight * loss


def _choice_loss(scores: Tensor, words: Array, targets: Array) -> Tensor:
    """A word's candidates stand together. Those that are allowed count by their sum."""
    rows = (np.diff(words, prepend=-1) != 0).cumsum() - 1
    places = rows, np.arange(len(rows)) - rows.searchsorted(rows)
    wanted = np.zeros([own.max() + 1 for own in places], np.float32)
    wanted[places] = targets
    table = scores.new_full(wanted.shape, _IMPOSSIBLE).index_put(
        tuple(map(_tensor, places)), scores
    )
    logs, is_allowed = table.log_softmax(1), _tensor(wanted == ALLOWED)
    sums = logs.masked_fill(~is_allowed, _IMPOSSIBLE).logsumexp(1) * is_allowed.any(1)
    return -sums.sum() - (logs * _tensor(wanted.clip(0))).sum()


def _tensor(values: Array) -> Tensor:
    return torch.as_tensor(np.ascontiguousarray(values), device=DEVICE)


def _rows(values: Tensor, rows: Array) -> Tensor:
    """`values[rows]`, with a quicker gradient."""
    return values.index_select(0, _tensor(rows))


def _at(values: Tensor, first: Array, second: Array) -> Tensor:
    return _rows(values.flatten(0, 1), first * values.shape[1] + second)


def _surprise(scores: Tensor, answers: Array) -> Tensor:
    """None for an answer of -1."""
    return functional.cross_entropy(
        scores.float(), _tensor(answers).long(), reduction="none", ignore_index=-1
    )
