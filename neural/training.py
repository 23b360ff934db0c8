"""Training the encoder, on a GPU if there is one, and rounding it for the model file."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import asdict

import numpy as np
import torch
from torch import Tensor, nn

from shabaka.neural.encoder import VERSION
from shabaka.neural.inputs import Vocabulary
from shabaka.neural.layers import Floats, as_floats
from shabaka.neural.lessons import Classes, Course, Lesson, Vectors
from shabaka.neural.losses import Numbering, Pass
from shabaka.neural.network import (
    DEVICE,
    Network,
    half_precision,
    seed_thread,
    trained_parameters,
)
from shabaka.neural.rounding import export_network, import_network, write_parameters
from shabaka.neural.settings import EncoderSettings
from shabaka.storage.checkpoint import Checkpoint
from shabaka.storage.section import Section, numbered
from shabaka.treebank.files import FilePath

# Each has a thread, which uses a second core better than sharing every product does.
_BATCHES_A_STEP = 2
_KNOWN_COUNT = 50


class Trainer:
    """An epoch has the treebanks' lessons, which come first, and a share of the rest."""

    def __init__(
        self,
        course: Course,
        treebank_lessons: int,
        vocabulary: Vocabulary,
        vectors: Floats,
        classes: Classes,
        settings: EncoderSettings,
        source: FilePath | None = None,
    ) -> None:
        """`source` is where a transformer's base weights are, if not where the settings say."""
        self.vocabulary, self.classes, self.settings, self.epoch = vocabulary, classes, settings, 0
        lessons = course.lessons
        self._lessons, self._others = lessons[:treebank_lessons], lessons[treebank_lessons:]
        self.numbering = Numbering(course, vocabulary, classes)
        # The optional layers that are worth keeping.
        self._taught = {
            "trust": any(each.candidates[:, 2].any() for each in lessons),
            "fit": any(len(each.tokens) and each.candidates[:, 2].max() > 0 for each in lessons),
            "ends": any(each.ends[:, 1].any() for each in lessons),
        }
        torch.manual_seed(settings.seed)
        self.network = Network(vocabulary.sizes, torch.from_numpy(vectors), classes, settings)
        groups = [{"params": list(self.network.to(DEVICE).parameters()), "rate": settings.rate}]
        self.transformer = None
        if settings.transformer:
            from shabaka.neural.transformer import Transformer  # It imports transformers.

            self.transformer = Transformer(settings, source).to(DEVICE)
            adapters = list(trained_parameters(self.transformer).values())
            groups.append({"params": adapters, "rate": settings.adapter_rate})
        self._optimizer = torch.optim.AdamW(
            groups, betas=(0.9, 0.96), eps=1e-10, weight_decay=settings.weight_decay, fused=True
        )
        self._parameters = [each for own in self._optimizer.param_groups for each in own["params"]]

    @classmethod
    def new(
        cls,
        course: Course,
        treebank_lessons: int,
        vectors: Vectors,
        symbols: list[str],
        settings: EncoderSettings,
    ) -> Trainer:
        vocabulary = Vocabulary.learn(course.token_counts(), vectors.keys, settings)
        table = np.pad(vectors.values, ((1, 0), (0, 0))) * np.float32(settings.vector_scale)
        classes = Classes.find(course, symbols)
        return cls(course, treebank_lessons, vocabulary, table, classes, settings)

    @classmethod
    def going_on(
        cls,
        section: Section,
        course: Course,
        symbols: list[str],
        settings: EncoderSettings,
        source: FilePath | None,
    ) -> Trainer:
        """From a trained encoder, which gains the course's new words and labels."""
        parts = section.parts
        known, old = (
            Vocabulary.from_section(parts["vocabulary"]),
            Classes.from_section(parts["classes"]),
        )
        vocabulary = known.extended(Vocabulary.learn(course.token_counts(), [], settings))
        vectors = as_floats(parts["tables"].parts["1"])
        classes = old.extended(Classes.find(course, symbols))
        trainer = cls(course, len(course.lessons), vocabulary, vectors, classes, settings, source)
        # A form that has a vector already was common enough for one.
        trainer.numbering.form_counts[: known.sizes[0]] += _KNOWN_COUNT
        import_network(trainer.network, section, has_same_symbols=old.symbols == symbols)
        if trainer.transformer:
            trainer.transformer.take(parts["transformer"])
        kept = {*section.meta, *section.arrays, *parts}
        trainer._taught = {name: own or name in kept for name, own in trainer._taught.items()}
        return trainer

    def train(
        self, checkpoint: Checkpoint | None, threads: int, report: Callable[[str], None]
    ) -> Section:
        """The model's section. `report` gets a line for each epoch, with the losses for a word."""
        torch.set_num_threads(max(threads // _BATCHES_A_STEP, 1))
        if checkpoint and (saved := checkpoint.load()):
            self._restore(saved)
        while self.epoch < self.settings.epochs:
            with ThreadPoolExecutor(min(threads, _BATCHES_A_STEP)) as pool:
                losses = self._run_epoch(pool)
            self.epoch += 1
            if checkpoint:
                checkpoint.save(self._state())
            parts = ", ".join(f"{name} {loss:.3f}" for name, loss in losses.items())
            report(f"encoder, epoch {self.epoch} of {self.settings.epochs}: loss on {parts}")
        return self.export()

    def _run_epoch(self, pool: Executor) -> dict[str, float]:
        settings = self.settings
        # Seeded anew, so that a resumed run goes on as an unbroken one would.
        random = np.random.default_rng([settings.seed, self.epoch])
        lessons = self._lessons + self._share_of_others()
        # A batch's padding is wasted on the heads if only some of its sentences have trees.
        kinds = (
            [e for e in lessons if bool(len(e.tokens)) == has_tree] for has_tree in (True, False)
        )
        batches = [batch for kind in kinds for batch in self._batches(kind, random)]
        for module in filter(None, (self.network, self.transformer)):
            module.train()
        totals: Counter[str] = Counter()
        # A step's batches are neighbours, and so take about as long.
        steps = [batches[i : i + _BATCHES_A_STEP] for i in range(0, len(batches), _BATCHES_A_STEP)]
        for step, number in enumerate(random.permutation(len(steps))):
            done = (self.epoch + (step + 0.5) / len(steps)) / settings.epochs
            share = min(done / settings.warmup_share, 1, (1 - done) / settings.decay_share)
            for group in self._optimizer.param_groups:
                group["lr"] = group["rate"] * share
            self._optimizer.zero_grad()
            seeds = random.integers(2**31, size=_BATCHES_A_STEP).tolist()
            for losses, gradients in list(pool.map(self._gradients, steps[number], seeds)):
                totals.update(losses)
                for each, own in zip(self._parameters, gradients, strict=False):
                    if own is not None:
                        each.grad = own.contiguous() if each.grad is None else each.grad + own
            for module in filter(None, (self.network.recurrent, self.transformer)):
                nn.utils.clip_grad_norm_(trained_parameters(module).values(), settings.most_norm)
            self._optimizer.step()
        words = sum(len(each.words) for each in lessons)
        return {name: total / words for name, total in sorted(totals.items())}

    def _gradients(
        self, batch: Sequence[Lesson], seed: int
    ) -> tuple[dict[str, float], Sequence[Tensor | None]]:
        seed_thread(seed)
        with half_precision():
            random = np.random.default_rng(seed)
            losses = Pass(self.network, self.numbering, batch, self.transformer, random).losses()
        if not losses:
            return {}, ()
        total = torch.stack([*losses.values()]).sum() / (
            _BATCHES_A_STEP * self.settings.batch_words
        )
        gradients = torch.autograd.grad(total, self._parameters, allow_unused=True)
        return {name: loss.item() for name, loss in losses.items()}, gradients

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
        section = export_network(self.network)
        section.meta |= {"version": VERSION, "settings": asdict(self.settings)}
        section.parts["vocabulary"] = self.vocabulary.to_section()
        section.parts["classes"] = self.classes.to_section()
        if self.transformer:
            section.parts["transformer"] = write_parameters(self.transformer)
        for name, items in (
            ("trust", section.meta),
            ("fit", section.arrays),
            ("ends", section.parts),
        ):
            if not self._taught[name]:
                del items[name]
        return section
