"""What a worker does with an item: it splits, parses and formats, and sends back only text."""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from shabaka.corpus.items import Document, Input, Item
from shabaka.lattice.formats import format_lattice
from shabaka.lattice.lattice import Lattice
from shabaka.pictures import PAGE_END, page_start, sentence_html
from shabaka.pipeline import Parser
from shabaka.result import ParsedSentence
from shabaka.stages.stage import ParsingBatch
from shabaka.treebank.batch import Header
from shabaka.treebank.conllu import conllu_blocks
from shabaka.treebank.conllx import format_conllx
from shabaka.treebank.errors import Place
from shabaka.treebank.tree import format_tree

# A worker does not know how many sentences came before, so it writes this for the number, and
# cuts the output there. No format escapes it, and no text can foresee it.
_NUMBER = os.urandom(12).hex()


class Output(NamedTuple):
    """A sentence's text, in pieces between which its number in the document goes."""

    pieces: list[str]
    document: int
    place: Place | None
    warning: str | None


@dataclass
class Numbering:
    """The last sentence written."""

    document: int = -1
    sentence: int = 0

    def text(self, outputs: Iterable[Output]) -> str:
        texts = []
        for output in outputs:
            self.sentence = self.sentence + 1 if output.document == self.document else 1
            self.document = output.document
            texts.append(str(self.sentence).join(output.pieces))
        return "".join(texts)


@dataclass(frozen=True)
class Job(ABC):
    parser: Parser
    target: str  # the format

    def __call__(self, items: Iterable[Item]) -> Iterator[Output]:
        inputs = [each for item in items for each in item.inputs(self.parser)]
        for item in inputs:
            item.sentence.id = item.sentence.id or item.document.prefix + _NUMBER
        documents = [item.document for item in inputs]
        for batch in self.run(inputs):
            own, documents = documents[: len(batch)], documents[len(batch) :]
            texts = self.render(batch, own)
            for text, document, header in zip(texts, own, batch.headers, strict=True):
                yield Output(
                    text.split(_NUMBER), document.number, header.place, self.warning(header)
                )

    @abstractmethod
    def run(self, inputs: Sequence[Input]) -> Iterator[ParsingBatch]: ...

    @abstractmethod
    def render(self, batch: ParsingBatch, documents: Sequence[Document]) -> Iterable[str]:
        """Each sentence's output."""

    def warning(self, header: Header) -> str | None:
        """If the format cannot hold all of the sentence."""
        return None

    def frame(self, title: str) -> tuple[str, str]:
        """What comes before the first sentence, and after the last."""
        return "", ""


def _words(inputs: Sequence[Input]) -> ParsingBatch:
    batch = ParsingBatch.of_words([item.sentence for item in inputs])
    batch.given_analyses = [item.analyses for item in inputs]
    return batch


class LatticeJob(Job):
    def run(self, inputs: Sequence[Input]) -> Iterator[ParsingBatch]:
        return self.parser.words_to_lattices.run(_words(inputs))

    def render(self, batch: ParsingBatch, documents: Sequence[Document]) -> Iterable[str]:
        return (
            format_lattice(batch.unanalyzed(i), batch.lattices.lattice(i), self.target)
            for i in range(len(batch))
        )


@dataclass(frozen=True)
class ParseJob(Job):
    source: str | None

    def run(self, inputs: Sequence[Input]) -> Iterator[ParsingBatch]:
        if self.source in ("tokens", "conllu"):
            return self.parser.from_tokens.run(ParsingBatch.of([item.sentence for item in inputs]))
        batch = _words(inputs)
        if self.source != "lattice":
            return self.parser.from_words.run(batch)
        batch.given_lattices = [item.lattice or Lattice([]) for item in inputs]
        return self.parser.from_lattices.run(batch)

    def render(self, batch: ParsingBatch, documents: Sequence[Document]) -> Iterable[str]:
        if self.target == "conllu":
            return conllu_blocks(batch)
        if self.target == "brackets":
            return (_brackets(batch, i) for i in range(len(batch)))
        sentences = (ParsedSentence.view(batch, i) for i in range(len(batch)))
        if self.target == "json":
            return map(_json_line, sentences, documents)
        write = format_conllx if self.target == "conllx" else sentence_html
        return (write(sentence) if sentence.words else "" for sentence in sentences)

    def warning(self, header: Header) -> str | None:
        fallback = header.comments.get("fallback") if self.target == "brackets" else None
        return fallback and f"{header.place}: fallback = {fallback}"

    def frame(self, title: str) -> tuple[str, str]:
        if self.target != "html":
            return super().frame(title)
        return page_start(title), PAGE_END


def _brackets(batch: ParsingBatch, sentence: int) -> str:
    """A blank line follows several trees, and stands for none."""
    forms = batch.lattices.spelled(batch.treebank_spelling, batch.lattices.rows(sentence))
    trees = [
        format_tree(each.outline, [forms[arc] for arc in each.path]) + "\n"
        for each in batch.parses[sentence].derivations
    ]
    return "".join(trees) + "\n" * (batch.request.trees > 1 or not trees)


def _json_line(sentence: ParsedSentence, document: Document) -> str:
    record = {} if document.id is None else {"document": document.id}
    return json.dumps(record | sentence.to_json(), ensure_ascii=False) + "\n"
