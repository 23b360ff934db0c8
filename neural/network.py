"""The encoder in torch, for training. `encoder` runs the same network without it."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from contextlib import AbstractContextManager

import torch
from torch import Tensor, nn

from shabaka.neural.inputs import FORMS, TAGS, VECTOR
from shabaka.neural.layers import ROOT_BUCKET
from shabaka.neural.lessons import Classes
from shabaka.neural.settings import EncoderSettings

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
_HAS_HALF = (
    torch.cuda.is_bf16_supported(including_emulation=False)
    if DEVICE == "cuda"
    else torch.cpu._is_avx512_bf16_supported()
)
# Where it is emulated, it is far slower than full precision.
HALF = torch.bfloat16 if _HAS_HALF else torch.float32
_THREAD = threading.local()
_ROW_STEP = 64


def half_precision() -> AbstractContextManager[object]:
    return torch.autocast(DEVICE, torch.bfloat16, HALF is torch.bfloat16, cache_enabled=False)


def trained_parameters(module: nn.Module) -> dict[str, nn.Parameter]:
    return {name: each for name, each in module.named_parameters() if each.requires_grad}


def seed_thread(seed: int) -> None:
    """Each thread draws from its own generator, so the same seed gives the same model."""
    _THREAD.generator = torch.Generator(DEVICE).manual_seed(seed)


def draw(shape: Sequence[int], chance: float) -> Tensor:
    return torch.rand(shape, generator=_THREAD.generator, device=DEVICE) < chance


def drop_features(values: Tensor, rate: float, is_training: bool, along: int = 1) -> Tensor:
    """Drop the same features all along each sentence (Gal and Ghahramani 2016)."""
    if not (rate and is_training):
        return values
    return values * (draw(values.shape[along:], 1 - rate) / (1 - rate)).to(values.dtype)


class Linear(nn.Linear):
    """Torch compiles a bfloat16 product anew for each shape, so rows are padded to a few."""

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.flatten(0, -2)
        padded = nn.functional.pad(rows, (0, 0, 0, -len(rows) % _ROW_STEP))
        return super().forward(padded)[: len(rows)].view(*inputs.shape[:-1], -1)


class Pairs(nn.Module):
    """Scores pairs of positions, and labels them (after Dozat and Manning 2017)."""

    def __init__(self, labels: int, settings: EncoderSettings) -> None:
        super().__init__()
        pair, label = settings.pair_size, settings.label_size
        self.sizes, self.dropout = [pair, pair, label, label], settings.dropout
        self.sides = Linear(2 * settings.hidden_size, sum(self.sizes))
        self.query = Linear(pair, pair + ROOT_BUCKET + 1)
        self.labels = Linear(label, labels)
        nn.init.zeros_(self.query.weight)

    def read(self, states: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Each position's query, its key, and its two shares of a label's input."""
        first, second, *shares = self.sides(states).split(self.sizes, -1)
        first, second = (
            drop_features(side.relu(), self.dropout / 2, self.training) for side in (first, second)
        )
        return self.query(first).float(), second.float(), shares[0], shares[1]

    def score(self, queries: Tensor, keys: Tensor, buckets: Tensor) -> Tensor:
        """From (group, first, feature) and (group, second, feature) to (group, first, second)."""
        size = self.sizes[0]
        by_distance = queries[..., size:].gather(2, buckets.expand(len(queries), -1, -1))
        with torch.autocast(DEVICE, enabled=False):
            return queries[..., :size] @ keys.transpose(1, 2) + by_distance

    def forward(self, states: Tensor, buckets: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Scores (sentence, first, second), and each position's shares of a label's input."""
        queries, keys, own, theirs = self.read(states)
        return self.score(queries.transpose(0, 1), keys.transpose(0, 1), buckets), own, theirs

    def label(self, first: Tensor, second: Tensor) -> Tensor:
        scores: Tensor = self.labels((first + second).relu())
        return scores


class Tagger(nn.Module):
    def __init__(self, inputs: int, tags: int, settings: EncoderSettings) -> None:
        super().__init__()
        self.hidden = Linear(inputs, settings.label_size)
        self.tags = Linear(settings.label_size, tags)

    def forward(self, inputs: Tensor) -> Tensor:
        scores: Tensor = self.tags(self.hidden(inputs).relu())
        return scores


class Tokens(nn.Module):
    """A token's state and its share of a reading's score, from its word's state and its input.
    So one reading of the words serves every path through their lattice."""

    def __init__(self, inputs: int, size: int) -> None:
        super().__init__()
        self.word, self.token = Linear(size, size), Linear(inputs, size)
        self.state, self.score = Linear(size, size), Linear(size, 1)
        nn.init.zeros_(self.score.weight)

    def hidden(self, words: Tensor, inputs: Tensor) -> Tensor:
        hidden: Tensor = (self.word(words) + self.token(inputs)).relu()
        return hidden

    def forward(self, words: Tensor, inputs: Tensor) -> Tensor:
        states: Tensor = words + self.state(self.hidden(words, inputs))
        return states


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
        widths = [width + settings.context_size, *[2 * hidden] * (settings.layers - 1)]
        # Each layer's two directions, one after the other.
        self.recurrent = nn.ModuleList(nn.LSTM(size, hidden) for size in widths for _ in range(2))
        for name, values in self.recurrent.named_parameters():
            if "weight" in name:
                nn.init.orthogonal_(values, 1.5)
        self.tokens = Tokens(width, 2 * hidden)
        # What the CRF's log posterior counts in a reading's score.
        self.trust = nn.Parameter(torch.ones(1))
        # What a rival token's best heads count, its best dependents, and the token itself.
        self.fit = nn.Parameter(torch.tensor([0.1, 0.1, 0.0]))
        self.ends = Linear(2 * hidden, 1)
        self.arcs = nn.ModuleDict(
            {scheme: Pairs(len(own), settings) for scheme, own in classes.relations.items()}
        )
        self.spans = Pairs(2 * len(classes.symbols), settings)
        tags = len(classes.tags)
        self.tagger = Tagger(width + 2 * hidden, tags, settings) if tags else None

    def embed(self, rows: Tensor) -> Tensor:
        parts = (
            self.forms(rows[:, FORMS]),
            self.vectors[rows[:, VECTOR.start]],
            self.tags(rows[:, TAGS]),
        )
        return torch.cat(parts, 1)

    def forward(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        """The words' states. `lengths` count the two ends."""
        settings = self.settings
        inputs = drop_features(inputs, settings.dropout / 2, self.training)
        # Turning each sentence round, and not its padding, spares torch's slow packed sequences.
        steps, sentences = (torch.arange(size, device=DEVICE) for size in inputs.shape[:2])
        turned = (
            (lengths - 1 - steps[:, None]) % len(inputs) * len(sentences) + sentences
        ).flatten()

        def turn(values: Tensor) -> Tensor:
            return values.flatten(0, 1).index_select(0, turned).view_as(values)

        states = below = inputs
        for layer in range(settings.layers):
            forward, backward = self._run(2 * layer, below), self._run(2 * layer + 1, turn(below))
            both = torch.cat([forward, turn(backward)], 2)
            states = states + both if layer else both
            below = drop_features(states, settings.dropout, self.training)
        return states

    def _run(self, number: int, inputs: Tensor) -> Tensor:
        weights: list[Tensor] = list(self.recurrent[number].parameters())
        weights[1] = drop_features(weights[1], self.settings.recurrent_dropout, self.training)
        start = inputs.new_zeros(1, inputs.shape[1], self.settings.hidden_size)
        return torch.lstm(
            inputs, (start, start), weights, True, 1, 0.0, self.training, False, False
        )[0]

    def fenceposts(self, states: Tensor) -> Tensor:
        """What each direction knows as it comes to the gap between two tokens."""
        size = self.settings.hidden_size
        return torch.cat([states[:-1, :, :size], states[1:, :, size:]], 2)
