"""Training the encoder, on a GPU if there is one, and rounding it for the model file."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict

import numpy as np
import torch
from torch import Tensor, nn

from shabaka.neural.encoder import VERSION
from shabaka.neural.inputs import Vocabulary
from shabaka.neural.layers import quantize
from shabaka.neural.lessons import Classes, Course, Lesson, Vectors
from shabaka.neural.losses import Numbering, Pass
from shabaka.neural.network import (
    DEVICE,
    Network,
    half_precision,
    trained_parameters,
    write_parameters,
)
from shabaka.neural.settings import EncoderSettings
from shabaka.storage.checkpoint import Checkpoint
from shabaka.storage.section import Section, numbered


class Trainer:
    """Each epoch has the treebanks' lessons, which are the course's first, and a share of the rest."""

    def __init__(
        self,
        course: Course,
        treebank_lessons: int,
        vectors: Vectors,
        symbols: list[str],
        settings: EncoderSettings,
    ) -> None:
        self.settings, self.epoch = settings, 0
        self._lessons, self._others = (
            course.lessons[:treebank_lessons],
            course.lessons[treebank_lessons:],
        )
        counts = course.sightings().tolist()
        tokens = {each: counts[name] for name, each in course.descriptions().items()}
        self.vocabulary = Vocabulary.learn(tokens, vectors.keys, settings)
        self.classes = Classes.find(course, symbols)
        self.numbering = Numbering(course, self.vocabulary, self.classes)
        self._taught = [
            field
            for field in ("candidates", "ends")
            if any(getattr(each, field)[:, -1].any() for each in course.lessons)
        ]
        table = np.pad(vectors.values, ((1, 0), (0, 0))) * np.float32(settings.vector_scale)
        torch.manual_seed(settings.seed)
        self.network = Network(
            self.vocabulary.sizes, torch.from_numpy(table), self.classes, settings
        ).to(DEVICE)
        groups = [{"params": list(self.network.parameters()), "rate": settings.rate}]
        self.transformer = None
        if settings.transformer:
            from shabaka.neural.transformer import Transformer  # It imports transformers.

            self.transformer = Transformer(settings).to(DEVICE)
            adapters = list(trained_parameters(self.transformer).values())
            groups.append({"params": adapters, "rate": settings.adapter_rate})
        self._optimizer = torch.optim.AdamW(
            groups, betas=(0.9, 0.96), eps=1e-10, weight_decay=settings.weight_decay, fused=True
        )
        self._parameters = [each for own in self._optimizer.param_groups for each in own["params"]]

    def train(
        self,
        checkpoint: Checkpoint | None,
        threads: int,
        report: Callable[[int, dict[str, float]], None],
    ) -> Section:
        """The model's section. `report` gets each epoch's number and its losses for a word."""
        torch.set_num_threads(threads)
        if checkpoint and (saved := checkpoint.load()):
            self._restore(saved)
        while self.epoch < self.settings.epochs:
            losses = self._run_epoch()
            self.epoch += 1
            if checkpoint:
                checkpoint.save(self._state())
            report(self.epoch, losses)
        return self.export()

    def _run_epoch(self) -> dict[str, float]:
        settings = self.settings
        # Seeded anew, so that a resumed run goes on as an unbroken one would.
        random = np.random.default_rng([settings.seed, self.epoch])
        torch.manual_seed(int(random.integers(2**31)))
        lessons = self._lessons + self._share_of_others()
        # A batch's padding is wasted on the heads if only some of its sentences have trees.
        kinds = (
            [e for e in lessons if bool(len(e.tokens)) == has_tree] for has_tree in (True, False)
        )
        batches = [batch for kind in kinds for batch in self._batches(kind, random)]
        for module in filter(None, (self.network, self.transformer)):
            module.train()
        totals: Counter[str] = Counter()
        for step, number in enumerate(random.permutation(len(batches))):
            done = (self.epoch + (step + 0.5) / len(batches)) / settings.epochs
            share = min(done / settings.warmup_share, 1, (1 - done) / settings.decay_share)
            for group in self._optimizer.param_groups:
                group["lr"] = group["rate"] * share
            totals.update(self._step(batches[number], random))
        words = sum(len(each.words) for each in lessons)
        return {name: total / words for name, total in sorted(totals.items())}

    def _step(self, batch: Sequence[Lesson], random: np.random.Generator) -> dict[str, float]:
        settings = self.settings
        with half_precision():
            losses = Pass(self.network, self.numbering, batch, self.transformer, random).losses()
        if losses:
            self._optimizer.zero_grad()
            torch.autograd.backward(torch.stack([*losses.values()]).sum() / settings.batch_words)
            for module in filter(None, (self.network.recurrent, self.transformer)):
                nn.utils.clip_grad_norm_(trained_parameters(module).values(), settings.most_norm)
            self._optimizer.step()
        return {name: loss.item() for name, loss in losses.items()}

    def _share_of_others(self) -> list[Lesson]:
        count = len(self._others)
        order = np.random.default_rng(self.settings.seed).permutation(count)
        size = int(np.ceil(count * self.settings.passes / self.settings.epochs))
        return [
            self._others[order[i % count]]
            for i in range(self.epoch * size, (self.epoch + 1) * size)
        ]

    def _batches(
        self, lessons: Sequence[Lesson], random: np.random.Generator
    ) -> Iterator[list[Lesson]]:
        """Of sentences of about one length."""
        lengths = np.array([self._length(each) for each in lessons])
        batch: list[Lesson] = []
        size = 0
        for i in np.argsort(lengths * random.uniform(0.96, 1.04, len(lengths))):
            batch.append(lessons[i])
            size += len(lessons[i].words) + 2
            if size >= self.settings.batch_words:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch

    def _length(self, lesson: Lesson) -> int:
        """In the units whose padding costs most."""
        if not self.transformer:
            return len(lesson.words)
        words = map(self.numbering.names.__getitem__, lesson.words[:, 0].tolist())
        return sum(map(len, map(self.transformer.subwords, words)))

    def _state(self) -> Section:
        parts = (
            Section(arrays={name: values.detach().cpu().numpy() for name, values in state.items()})
            for state in (
                {"values": each, **self._optimizer.state[each]} for each in self._parameters
            )
        )
        return Section({"epoch": self.epoch}, parts=numbered(parts))

    def _restore(self, section: Section) -> None:
        self.epoch = section.meta["epoch"]
        for parameter, part in zip(self._parameters, section.parts.values(), strict=True):
            state = {k: torch.tensor(v, device=parameter.device) for k, v in part.arrays.items()}
            parameter.data.copy_(state.pop("values"))
            self._optimizer.state[parameter] = state

    def export(self) -> Section:
        network = self.network
        recurrent: list[Section] = []
        for direction in network.recurrent:
            from_inputs, from_state, bias, other_bias = direction.parameters()
            recurrent += (
                _layer(from_inputs, bias + other_bias),
                _layer(from_state, torch.zeros_like(bias)),
            )
        tables = (network.forms.weight, network.vectors, network.tags.weight)
        parts = {
            "vocabulary": self.vocabulary.to_section(),
            "classes": self.classes.to_section(),
            "tables": Section(parts=numbered(map(_layer, tables))),
            "recurrent": Section(parts=numbered(recurrent)),
            "tokens": _linear_layers(network.tokens),
            "spans": _linear_layers(network.spans),
            "arcs": Section(parts={k: _linear_layers(own) for k, own in network.arcs.items()}),
        }
        if network.tagger:
            parts["tagger"] = _linear_layers(network.tagger)
        if "ends" in self._taught:
            parts["ends"] = _layer(*network.ends.parameters())
        if self.transformer:
            parts["transformer"] = write_parameters(self.transformer)
        meta = {"version": VERSION, "settings": asdict(self.settings)}
        if "candidates" in self._taught:
            meta["trust"] = network.trust.item()
        return Section(meta, parts=parts)


def _linear_layers(module: nn.Module) -> Section:
    children = module.named_children()
    return Section(parts={name: _layer(*layer.parameters()) for name, layer in children})


def _layer(*tensors: Tensor) -> Section:
    return quantize(*(tensor.detach().cpu().numpy() for tensor in tensors))
