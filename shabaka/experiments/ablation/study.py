"""The cells of an ablation: each is a parser trained once and run on gold and predicted input."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shabaka.dependency.attributes import ATTRIBUTES, Spec, lacking
from shabaka.dependency.settings import Algorithm, Configuration, ParserSettings
from shabaka.dependency.training import train_parser
from shabaka.grammar.conversion.nodes import with_tokens
from shabaka.model import Scheme
from shabaka.storage.checkpoint import Checkpoint, digest
from shabaka.storage.section import Section, pack_strings
from shabaka.training.annotation import Views, annotate, gold_view, matched
from shabaka.training.options import Condition
from shabaka.treebank.reading import Treebank
from shabaka.treebank.sentence import Sentence, Token

if TYPE_CHECKING:
    from shabaka.lattice.camel_matching import Matcher

Input = Literal["gold", "predicted"]
INPUTS: tuple[Input, ...] = ("gold", "predicted")


class Cell(NamedTuple):
    spec: Spec
    algorithm: Algorithm
    condition: Condition  # of training

    def ordered(self) -> Cell:
        """The one cell that stands for every order of the same features."""
        tag_set, *features = self.spec.names
        return self._replace(spec=Spec((tag_set, *sorted(features))))


class Parses(NamedTuple):
    """A head and a relation for each token of the development sentences, in a row."""

    heads: NDArray[np.int32]
    relations: list[str]


@dataclass(frozen=True)
class StudyOptions:
    scheme: Scheme
    configuration: Configuration
    settings: ParserSettings
    threads: int = 1


class Study:
    """Annotates the treebanks and trains cells as they are asked for, keeping both in a checkpoint.

    `supplied` has the attributes that both treebanks have a source for.
    """

    def __init__(
        self,
        train: Treebank,
        dev: Treebank,
        options: StudyOptions,
        checkpoint: Path,
        matcher: Matcher | None = None,
        report: Callable[[str], None] = lambda message: None,
    ) -> None:
        self.options, self._report = options, report
        self._treebanks, self._matcher = (train, dev), matcher
        views = [
            Views(gold_view(each, options.scheme, patb_tags=True), []) for each in (train, dev)
        ]
        self.train, self.dev = [matched(each, matcher) for each in views] if matcher else views
        golds = self.train.gold, self.dev.gold
        missing = {name for gold in golds for name in lacking(ATTRIBUTES, all_tokens(gold))}
        self.supplied = [name for name in ATTRIBUTES if name not in missing]
        digests = (digest(sentence.words for sentence in gold) for gold in golds)
        self._checkpoint = Checkpoint(checkpoint, *digests)
        self._state = self._checkpoint.load() or Section()
        if self._state.parts:
            report(f"resuming from {checkpoint}")

    def predict(self) -> None:
        """Fill in the predicted views, which every cell needs."""
        if self.dev.predicted:
            return
        parts = self._state.parts
        if "train" not in parts:
            self._checkpoint.save(self._state)  # A folder that is not writable fails at once.
            self._report("predicting tags and lemmas")
            scheme, threads = self.options.scheme, self.options.threads
            annotation = annotate(
                *self._treebanks, scheme, predicted=True, threads=threads, patb_tags=True
            )
            for name, views in (("train", annotation.train), ("dev", annotation.dev)):
                parts[name] = _pack(map(_tags, all_tokens(views.predicted)))
            self._checkpoint.save(self._state)
        for name, views in (("train", self.train), ("dev", self.dev)):
            restored = Views([], list(_retagged(views.gold, parts[name])))
            restored = matched(restored, self._matcher) if self._matcher else restored
            views.predicted.extend(restored.predicted)

    def run(self, cells: Iterable[Cell]) -> None:
        """Train those of the cells that are new, side by side."""
        self.predict()
        new = {self._key(cell): cell for cell in cells if self._key(cell) not in self._state.parts}
        pool = ThreadPoolExecutor(self.options.threads)
        try:
            futures = {pool.submit(self._train, cell): key for key, cell in new.items()}
            for future in as_completed(futures):
                cell = new[futures[future]]
                self._state.parts[futures[future]] = future.result()
                self._checkpoint.save(self._state)
                self._report(f"trained {cell.algorithm} on {cell.condition} {cell.spec}")
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def parses(self, cell: Cell, given: Input) -> Parses:
        self.run([cell])
        section = self._state.parts[self._key(cell)].parts[given]
        size = (sum(len(sentence.tokens) for sentence in self.dev.gold),)
        return Parses(section.array("heads", np.int32, size), _unpack(section))

    def _key(self, cell: Cell) -> str:
        return digest([cell.ordered(), self.options.configuration, self.options.settings])

    def _train(self, cell: Cell) -> Section:
        spec, algorithm, condition = cell.ordered()
        sentences = [sentence.tokens for sentence in self.train.of(condition)]
        options = self.options
        parser = train_parser(sentences, spec, algorithm, options.configuration, options.settings)
        result = Section()
        for given in INPUTS:
            arcs = [arc for each in self.dev.of(given) for arc in parser.parse(each.tokens)]
            result.parts[given] = _pack(relation for _, relation in arcs)
            result.parts[given].arrays["heads"] = np.array([head for head, _ in arcs], np.int32)
        return result


def all_tokens(sentences: Iterable[Sentence]) -> list[Token]:
    return [token for sentence in sentences for token in sentence.tokens]


def _tags(token: Token) -> str:
    return json.dumps([token.lemma, token.upos, token.xpos, token.feats], ensure_ascii=False)


def _retagged(gold: Sequence[Sentence], section: Section) -> Iterator[Sentence]:
    stored = _unpack(section)
    names = ("lemma", "upos", "xpos", "feats")
    fields = {text: dict(zip(names, json.loads(text), strict=True)) for text in set(stored)}
    remaining = iter(stored)
    for sentence in gold:
        pairs = zip(sentence.tokens, islice(remaining, len(sentence.tokens)), strict=True)
        yield with_tokens(sentence, [replace(token, **fields[text]) for token, text in pairs])


def _pack(strings: Iterable[str]) -> Section:
    numbers: dict[str, int] = {}
    indices = np.array([numbers.setdefault(each, len(numbers)) for each in strings], np.int32)
    return Section(arrays={"values": pack_strings(numbers), "indices": indices})


def _unpack(section: Section) -> list[str]:
    values = section.strings("values")
    return [values[i] for i in section.array("indices", np.int32, below=len(values)).tolist()]
