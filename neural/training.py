"""Training the encoder, on a GPU if there is one, and rounding it for the model file."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict

import numpy as np
import torch
from torch import Tensor, nn

from shabaka.neural.encoder import VERSION
from shabaka.neural.examples import Classes, Example, Vectors
from shabaka.neural.inputs import FORMS, Vocabulary
from shabaka.neural.layers import quantize
from shabaka.neural.losses import Numbered, hide_inputs, number_examples, pad_rows, total_loss
from shabaka.neural.network import Network
from shabaka.neural.settings import EncoderSettings
from shabaka.storage.checkpoint import Checkpoint
from shabaka.storage.section import Section, numbered


class Trainer:
    def __init__(
        self,
        examples: Sequence[Example],
        vectors: Vectors,
        symbols: list[str],
        settings: EncoderSettings,
    ) -> None:
        self.settings, self.epoch = settings, 0
        tokens = [token for example in examples for token in example.tokens]
        self.vocabulary = Vocabulary.learn(tokens, vectors.keys, settings)
        self.classes = Classes.find(examples, symbols)
        self._examples = number_examples(examples, self.vocabulary, self.classes)
        forms = np.concatenate([each.rows[:, FORMS] for each in self._examples])
        self._counts = np.bincount(forms.ravel())
        table = np.pad(vectors.values, ((1, 0), (0, 0))) * np.float32(settings.vector_scale)
        torch.manual_seed(settings.seed)
        self.network = Network(
            self.vocabulary.sizes, torch.from_numpy(table), self.classes, settings
        ).to("cuda" if torch.cuda.is_available() else "cpu")
        self._optimizer = torch.optim.AdamW(
            self.network.parameters(),
            betas=(0.9, 0.96),
            eps=1e-10,
            weight_decay=settings.weight_decay,
            fused=True,
        )

    def train(
        self, checkpoint: Checkpoint | None, threads: int, report: Callable[[int, float], None]
    ) -> Section:
        """The model's section. `report` gets each epoch's number and loss for a token."""
        torch.set_num_threads(threads)
        if checkpoint and (saved := checkpoint.load()):
            self._restore(saved)
        while self.epoch < self.settings.epochs:
            loss = self._run_epoch()
            self.epoch += 1
            if checkpoint:
                checkpoint.save(self._state())
            report(self.epoch, loss)
        return export(self.network, self.vocabulary, self.classes)

    def _run_epoch(self) -> float:
        settings = self.settings
        # Seeded anew, so that a resumed run goes on as an unbroken one would.
        random = np.random.default_rng([settings.seed, self.epoch])
        torch.manual_seed(int(random.integers(2**31)))
        batches = list(self._batches(random))
        self.network.train()
        total = 0.0
        for step, number in enumerate(random.permutation(len(batches))):
            done = (self.epoch + (step + 0.5) / len(batches)) / settings.epochs
            share = min(done / settings.warmup_share, 1, (1 - done) / settings.decay_share)
            self._optimizer.param_groups[0]["lr"] = settings.rate * share
            rows = pad_rows(batches[number])
            hide_inputs(rows, self._counts, random, settings)
            loss = total_loss(self.network, batches[number], rows)
            self._optimizer.zero_grad()
            torch.autograd.backward(loss / settings.batch_tokens)
            torch.nn.utils.clip_grad_norm_(self.network.recurrent.parameters(), settings.most_norm)
            self._optimizer.step()
            total += loss.item()
        return total / sum(len(each.rows) - 2 for each in self._examples)

    def _batches(self, random: np.random.Generator) -> Iterator[list[Numbered]]:
        """Of sentences of about one length."""
        lengths = np.array([len(each.rows) for each in self._examples])
        batch: list[Numbered] = []
        size = 0
        for i in np.argsort(lengths * random.uniform(0.96, 1.04, len(lengths))):
            batch.append(self._examples[i])
            size += lengths[i]
            if size >= self.settings.batch_tokens:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch

    def _state(self) -> Section:
        parts = (
            Section(arrays={name: values.detach().cpu().numpy() for name, values in state.items()})
            for state in (
                {"values": each, **self._optimizer.state[each]}
                for each in self.network.parameters()
            )
        )
        return Section({"epoch": self.epoch}, parts=numbered(parts))

    def _restore(self, section: Section) -> None:
        self.epoch = section.meta["epoch"]
        for parameter, part in zip(self.network.parameters(), section.parts.values(), strict=True):
            state = {k: torch.tensor(v, device=parameter.device) for k, v in part.arrays.items()}
            parameter.data.copy_(state.pop("values"))
            self._optimizer.state[parameter] = state


def export(network: Network, vocabulary: Vocabulary, classes: Classes) -> Section:
    recurrent: list[Section] = []
    for direction in network.recurrent:
        from_inputs, from_state, bias, other_bias = direction.parameters()
        recurrent += (
            _layer(from_inputs, bias + other_bias),
            _layer(from_state, torch.zeros_like(bias)),
        )
    tables = (network.forms.weight, network.vectors, network.tags.weight)
    parts = {
        "vocabulary": vocabulary.to_section(),
        "classes": classes.to_section(),
        "tables": Section(parts=numbered(map(_layer, tables))),
        "recurrent": Section(parts=numbered(recurrent)),
        "spans": _linear_layers(network.spans),
        "arcs": Section(parts={name: _linear_layers(own) for name, own in network.arcs.items()}),
    }
    if network.tagger:
        parts["tagger"] = _linear_layers(network.tagger)
    return Section({"version": VERSION, "settings": asdict(network.settings)}, parts=parts)


def _linear_layers(module: nn.Module) -> Section:
    children = module.named_children()
    return Section(parts={name: _layer(*layer.parameters()) for name, layer in children})


def _layer(*tensors: Tensor) -> Section:
    return quantize(*(tensor.detach().cpu().numpy() for tensor in tensors))
