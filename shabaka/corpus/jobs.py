"""What a worker does with an item: it splits, parses and formats, and sends back only text."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple, cast

from shabaka.corpus.items import Document, Input, Item
from shabaka.lattice.formats import format_lattice
from shabaka.lattice.lattice import Lattice
from shabaka.pictures import reader_section
from shabaka.pipeline import Parser
from shabaka.result import ParsedSentence
from shabaka.stages.stage import ParsingBatch
from shabaka.treebank.conllu import conllu_blocks
from shabaka.treebank.conllx import format_conllx
from shabaka.treebank.errors import Place, UntilError
from shabaka.treebank.forms import clean, is_plain
from shabaka.treebank.sentence import Role, Sentence
from shabaka.treebank.tree import format_tree
from shabaka.treebank.words import spaced, with_clitic_mark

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
class Job:
    """`pipeline` names one of the parser's, and `target` a format."""

    parser: Parser
    pipeline: str
    target: str

    def __call__(self, items: Iterable[Item]) -> Iterator[Output]:
        readable = UntilError(each for item in items for each in item.inputs(self.parser))
        inputs = list(readable)
        documents = (item.document for item in inputs)
        for batch in getattr(self.parser, self.pipeline).run(self._batch(inputs)):
            own = list(islice(documents, len(batch)))
            texts = self._render(batch, own)
            for text, document, header in zip(texts, own, batch.headers, strict=True):
                # Brackets have no place for it.
                fallback = header.comments.get("fallback") if self.target == "brackets" else None
                warning = fallback and f"{header.place}: fallback = {fallback}"
                yield Output(text.split(_NUMBER), document.number, header.place, warning)
        readable.finish()

    def _batch(self, inputs: Sequence[Input]) -> ParsingBatch:
        sentences = [item.sentence for item in inputs]
        for item in inputs:
            item.sentence.id = item.sentence.id or item.document.prefix + _NUMBER
        if self.pipeline == "from_tokens":
            return ParsingBatch.of(cast(list[Sentence], sentences))
        batch = ParsingBatch.of_words(sentences)
        batch.given_analyses = [item.analyses for item in inputs]
        batch.given_lattices = [item.lattice or Lattice([]) for item in inputs]
        return batch

    def _render(self, batch: ParsingBatch, documents: Sequence[Document]) -> Iterable[str]:
        """Each sentence's output."""
        numbers, target = range(len(batch)), self.target
        if self.pipeline == "words_to_lattices":
            lattice = batch.lattices.lattice
            return (format_lattice(batch.unanalyzed(i), lattice(i), target) for i in numbers)
        if target == "conllu":
            return conllu_blocks(batch)
        if write := {"brackets": _brackets, "tokens": _tokens, "lemmas": _lemmas}.get(target):
            return (write(batch, i) for i in numbers)
        sentences = (ParsedSentence.view(batch, i) for i in numbers)
        if target == "json":
            return map(_json_line, sentences, documents)
        if target == "conllx":
            return map(format_conllx, sentences)
        return (reader_section(each, each.lattice, each.parse) for each in sentences)


def _tokens(batch: ParsingBatch, sentence: int) -> str:
    tokens, own = batch.tokens, batch.tokens.rows(sentence)
    return spaced(map(with_clitic_mark, tokens.forms[own], tokens.roles[own]))


def _lemmas(batch: ParsingBatch, sentence: int) -> str:
    """What is not an Arabic word is its own lemma."""
    tokens, own = batch.tokens, batch.tokens.rows(sentence)
    rows = zip(tokens.forms[own], tokens.lemmas[own], tokens.roles[own], strict=True)
    return spaced(
        clean(lemma) if lemma and is_plain(form) else form
        for form, lemma, role in rows
        if role is Role.BASE
    )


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
