"""The cells of an ablation: each is a parser trained once, and scored on two kinds of input."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, compress, islice
from pathlib import Path
from typing import Literal, NamedTuple, Self

import numpy as np

from shabaka.corpus.parallel import ordered_map
from shabaka.dependency.attributes import ATTRIBUTES, Spec, lacking
from shabaka.dependency.settings import Algorithm, Configuration, ParserSettings
from shabaka.dependency.training import train_parser
from shabaka.evaluation.agreement import agreement_shares
from shabaka.evaluation.attachments import accuracy_by_type
from shabaka.evaluation.counts import Flags, Shares
from shabaka.evaluation.significance import mcnemar
from shabaka.evaluation.tokens import main_relation
from shabaka.grammar.conversion.nodes import with_tokens
from shabaka.lattice.matching import Matcher
from shabaka.model import Scheme
from shabaka.storage.checkpoint import Checkpoint, digest
from shabaka.storage.section import Section, pack_strings
from shabaka.training.annotation import Views, annotate, gold_view, matched, needs_analyzer
from shabaka.training.options import Condition
from shabaka.treebank.errors import InputError
from shabaka.treebank.reading import Treebank
from shabaka.treebank.sentence import Sentence, Token

Input = Literal["gold", "predicted"]
INPUTS: tuple[Input, ...] = ("gold", "predicted")


class Cell(NamedTuple):
    spec: Spec
    algorithm: Algorithm
    condition: Condition  # of training

    def ordered(self) -> Self:
        """The one cell that stands for every order of the same features."""
        tag_set, *features = self.spec.names
        return self._replace(spec=Spec((tag_set, *sorted(features))))


class Score(NamedTuple):
    """Percentages. `gain` and McNemar's `p_value` compare LAS with a baseline's, if any."""

    LAS: float
    UAS: float
    LS: float
    gain: float | None = None
    p_value: float | None = None


class Attribute(NamedTuple):
    """`size` counts the values in training. An analyzer's values are not gold, so their
    `accuracy` only compares the reading of the predicted lemma and tag with that of the gold."""

    accuracy: float
    size: int
    gold: bool


class Study:
    """Annotates the treebanks and trains cells as they are asked for, keeping both in a checkpoint.

    `supplied` has the attributes that both treebanks have a source for.
    """

    def __init__(
        self,
        treebanks: Sequence[Treebank],
        scheme: Scheme,
        training: tuple[Configuration, ParserSettings],
        threads: int,
        checkpoint: Path,
        matcher: Matcher | None,
        report: Callable[[str], None],
    ) -> None:
        self._treebanks, self._scheme, self._training = treebanks, scheme, training
        self._threads, self._matcher, self._report = threads, matcher, report
        views = [Views(gold_view(each, scheme, patb_tags=True), []) for each in treebanks]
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
            train, dev = self._treebanks
            annotation = annotate(
                train, dev, self._scheme, predicted=True, threads=self._threads, patb_tags=True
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
        trained = ordered_map(self._train, new.values(), self._threads)
        for (key, cell), section in zip(new.items(), trained, strict=True):
            self._state.parts[key] = section
            self._checkpoint.save(self._state)
            self._report(f"trained {cell.algorithm} on {cell.condition} {cell.spec}")

    def parses(self, cell: Cell, given: Input) -> list[tuple[int, str]]:
        """A head and a relation for each token of the development sentences."""
        self.run([cell])
        section = self._state.parts[self._key(cell)].parts[given]
        heads = section.array("heads", np.int32, (len(all_tokens(self.dev.gold)),))
        return list(zip(heads.tolist(), _unpack(section), strict=True))

    def _key(self, cell: Cell) -> str:
        return digest([cell.ordered(), *self._training])

    def _train(self, cell: Cell) -> Section:
        spec, algorithm, condition = cell.ordered()
        sentences = [sentence.tokens for sentence in self.train.of(condition)]
        parser, result = train_parser(sentences, spec, algorithm, *self._training), Section()
        for given in INPUTS:
            arcs = [arc for each in self.dev.of(given) for arc in parser.parse(each.tokens)]
            result.parts[given] = _pack(relation for _, relation in arcs)
            result.parts[given].arrays["heads"] = np.array([head for head, _ in arcs], np.int32)
        return result


class Scorer:
    """Punctuation counts, and relations are compared without their subtypes, as by `udeval`."""

    def __init__(self, study: Study, max_length: int | None) -> None:
        self.study = study
        sentences = [sentence.tokens for sentence in study.dev.gold]
        is_short = [not max_length or len(tokens) <= max_length for tokens in sentences]
        self._sentences = list(compress(sentences, is_short))
        self._counted = np.repeat(is_short, list(map(len, sentences)))
        self.tokens = int(self._counted.sum())
        if not self.tokens:
            raise InputError(f"every sentence has over {max_length} tokens; raise --max-length")

    def attributes(self) -> dict[str, Attribute]:
        study = self.study
        study.predict()
        spec = Spec(tuple(name for name in study.supplied if name != "DET2"))
        training = zip(*set(spec.rows(all_tokens(study.train.gold))), strict=True)
        gold, predicted = (spec.columns(all_tokens(view)) for view in study.dev)
        return {
            name: Attribute(
                _percent((np.array(right) == np.array(found))[self._counted]),
                len(set(seen)),
                not needs_analyzer(Spec((name,)), study.dev.gold),
            )
            for name, right, found, seen in zip(spec.names, gold, predicted, training, strict=True)
        }

    def score(self, cell: Cell, given: Input, baseline: Cell | None = None) -> Score:
        heads, labels = self._hits(cell, given)
        score = Score(_percent(heads & labels), _percent(heads), _percent(labels))
        if baseline is None or baseline.ordered() == cell.ordered():
            return score
        other = np.logical_and(*self._hits(baseline, given))
        p_value = mcnemar(other, heads & labels).p_value
        return score._replace(gain=score.LAS - _percent(other), p_value=p_value)

    def agreement(self) -> Shares:
        """That of the gold trees."""
        return agreement_shares(self._sentences)

    def analysis(self, cell: Cell) -> Shares:
        """Attachments by type, and pairs by agreement of the gold features, on predicted input."""
        hits = np.logical_and(*self._hits(cell, "predicted")).tolist()
        parses = compress(self.study.parses(cell, "predicted"), self._counted)
        return accuracy_by_type(self._sentences, hits) | agreement_shares(self._sentences, parses)

    def _hits(self, cell: Cell, given: Input) -> tuple[Flags, Flags]:
        """Which heads are right, and which relations."""
        parses = compress(self.study.parses(cell, given), self._counted)
        heads, relations = np.transpose([
            (head == token.head, main_relation(relation) == main_relation(token.relation or ""))
            for token, (head, relation) in zip(chain(*self._sentences), parses, strict=True)
        ])  # fmt: skip
        return heads, relations


def _percent(hits: Flags) -> float:
    return 100 * float(hits.mean())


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
