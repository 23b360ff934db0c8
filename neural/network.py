"""The encoder in torch, for training. `encoder` runs the same network without it."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

from shabaka.neural.examples import Classes
from shabaka.neural.inputs import FORMS, TAGS, VECTOR
from shabaka.neural.layers import ROOT_BUCKET
from shabaka.neural.settings import EncoderSettings


def _drop_features(values: Tensor, rate: float, is_training: bool) -> Tensor:
    """Drop the same features all along each sentence (Gal and Ghahramani 2016)."""
    return values * functional.dropout(torch.ones_like(values[:1]), rate, is_training)


class Pairs(nn.Module):
    """Scores pairs of positions, and labels them (after Dozat and Manning 2017)."""

    def __init__(self, labels: int, settings: EncoderSettings) -> None:
        super().__init__()
        pair, label = settings.pair_size, settings.label_size
        self.sizes, self.dropout = [pair, pair, label, label], settings.dropout
        self.sides = nn.Linear(2 * settings.hidden_size, sum(self.sizes))
        self.query = nn.Linear(pair, pair + ROOT_BUCKET + 1)
        self.labels = nn.Linear(label, labels)
        nn.init.zeros_(self.query.weight)

    def forward(self, states: Tensor, buckets: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Scores (sentence, first, second), and each position's shares of a label's input."""
        first, second, *shares = self.sides(states).split(self.sizes, 2)
        first, second = (
            _drop_features(side.relu(), self.dropout / 2, self.training).transpose(0, 1)
            for side in (first, second)
        )
        query, size = self.query(first), self.sizes[0]
        by_distance = query[..., size:].gather(2, buckets.expand(len(query), -1, -1))
        return query[..., :size] @ second.transpose(1, 2) + by_distance, shares[0], shares[1]

    def label(self, first: Tensor, second: Tensor) -> Tensor:
        scores: Tensor = self.labels((first + second).relu())
        return scores


class Tagger(nn.Module):
    def __init__(self, inputs: int, tags: int, settings: EncoderSettings) -> None:
        super().__init__()
        self.hidden = nn.Linear(inputs, settings.label_size)
        self.tags = nn.Linear(settings.label_size, tags)

    def forward(self, inputs: Tensor) -> Tensor:
        scores: Tensor = self.tags(self.hidden(inputs).relu())
        return scores


class Network(nn.Module):
    """Tensors are (position, sentence, feature)."""

    vectors: Tensor

    def __init__(
        self,
        sizes: list[int],
        vectors: Tensor,
        classes: Classes,
        settings: EncoderSettings,
    ) -> None:
        super().__init__()
        self.settings, hidden = settings, settings.hidden_size
        self.forms = nn.EmbeddingBag(sizes[0], settings.form_size, mode="sum", padding_idx=0)
        self.tags = nn.EmbeddingBag(sizes[2], settings.tag_size, mode="sum", padding_idx=0)
        self.forms.weight.data *= 0.05
        self.tags.weight.data *= 0.3
        self.register_buffer("vectors", vectors, persistent=False)
        width = settings.form_size + vectors.shape[1] + settings.tag_size
        widths = [width, *[2 * hidden] * (settings.layers - 1)]
        # Each layer's two directions, one after the other.
        self.recurrent = nn.ModuleList(nn.LSTM(size, hidden) for size in widths for _ in range(2))
        for name, values in self.recurrent.named_parameters():
            if "weight" in name:
                nn.init.orthogonal_(values, 1.5)
        self.arcs = nn.ModuleDict(
            {scheme: Pairs(len(own), settings) for scheme, own in classes.relations.items()}
        )
        self.spans = Pairs(2 * len(classes.symbols), settings)
        tags = len(classes.tags)
        self.tagger = Tagger(width + 2 * hidden, tags, settings) if tags else None

    def forward(self, rows: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """The inputs and the top layer's states. `lengths` count the two ends."""
        settings, flat = self.settings, rows.flatten(0, 1)
        parts = [
            self.forms(flat[:, FORMS]),
            self.vectors[flat[:, VECTOR.start]],
            self.tags(flat[:, TAGS]),
        ]
        inputs = torch.cat(parts, 1).view(*rows.shape[:2], -1)
        inputs = _drop_features(inputs, settings.dropout / 2, self.training)
        # Turning each sentence round, and not its padding, spares torch's slow packed sequences.
        steps, sentences = (torch.arange(size, device=rows.device) for size in rows.shape[:2])
        turned = ((lengths - 1 - steps[:, None]) % len(rows) * len(sentences) + sentences).flatten()

        def turn(values: Tensor) -> Tensor:
            return values.flatten(0, 1).index_select(0, turned).view_as(values)

        states = below = inputs
        for layer in range(settings.layers):
            forward, backward = self._run(2 * layer, below), self._run(2 * layer + 1, turn(below))
            both = torch.cat([forward, turn(backward)], 2)
            states = states + both if layer else both
            below = _drop_features(states, settings.dropout, self.training)
        return inputs, below

    def _run(self, number: int, inputs: Tensor) -> Tensor:
        weights: list[Tensor] = list(self.recurrent[number].parameters())
        kept = torch.ones_like(weights[1][:1])
        weights[1] = weights[1] * functional.dropout(
            kept, self.settings.recurrent_dropout, self.training
        )
        start = inputs.new_zeros(1, inputs.shape[1], self.settings.hidden_size)
        return torch.lstm(
            inputs, (start, start), weights, True, 1, 0.0, self.training, False, False
        )[0]

    def fenceposts(self, states: Tensor) -> Tensor:
        """What each direction knows as it comes to the gap between two tokens."""
        size = self.settings.hidden_size
        return torch.cat([states[:-1, :, :size], states[1:, :, size:]], 2)
