"""The stages in order: text, lattice, joint search, dependencies."""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count
from typing import TYPE_CHECKING, Literal, get_args

from shabaka.grammar.decoding import ChartParser, Request
from shabaka.grammar.settings import SearchSettings
from shabaka.lattice.lattice import Lattice, words_on_path
from shabaka.model import Model
from shabaka.parallel import default_threads, ordered_map
from shabaka.result import ParsedSentence
from shabaka.storage.section import ModelError
from shabaka.treebank.errors import InputError
from shabaka.treebank.files import FilePath
from shabaka.treebank.sentence import Sentence
from shabaka.treebank.tags import CATIB_TAGS
from shabaka.treebank.words import sentence_from_marked

if TYPE_CHECKING:
    from shabaka.lattice.segmenter import Segmenter

Mode = Literal["joint", "pipeline"]
Split = Literal["sentences", "treebank", "line"]


def load(
    path: FilePath | None = None,
    *,
    mode: Mode = "joint",
    split: Split = "sentences",
    request: Request | None = None,
) -> Parser:
    """A parser for the model at `path`, by default the bundled one."""
    return Parser(Model.load(path), mode=mode, split=split, request=request)


class Parser:
    """Safe to share among threads.

    In "pipeline" mode the lattice's best path is fixed before the grammar sees it. `request`
    asks for more than the best tree. Dependencies come only from a model of Arabic.
    """

    def __init__(
        self,
        model: Model,
        *,
        mode: Mode = "joint",
        split: Split = "sentences",
        request: Request | None = None,
        dependencies: bool = True,
        settings: SearchSettings | None = None,
    ) -> None:
        for value, allowed in ((mode, get_args(Mode)), (split, get_args(Split))):
            if value not in allowed:
                raise InputError(f"{value!r} is not one of {', '.join(allowed)}")
        self.model, self.mode, self.split, self.request = model, mode, split, request or Request()
        self.dependencies = dependencies and model.is_arabic
        self.chart = ChartParser(model.grammar, settings)

    @property
    def segmenter(self) -> Segmenter:
        if self.model.segmenter is None:
            raise ModelError(
                "this model has a grammar but no segmenter; give it tokens (--from tokens), "
                "or make a model with `shabaka train all`"
            )
        return self.model.segmenter

    def __call__(self, text: str) -> list[ParsedSentence]:
        """Parse raw text. Offsets count from its start."""
        lines = self.split_lines(io.StringIO(text, newline=""))
        return [self.parse_words(sentence) for sentences in lines for sentence in sentences]

    def pipe(
        self, texts: Iterable[str], threads: int | None = None
    ) -> Iterator[list[ParsedSentence]]:
        """Lazily parse texts on several threads, giving each one's sentences, in order."""
        if isinstance(texts, str):
            raise TypeError("pipe takes several texts; call the parser itself on one")
        return ordered_map(self, texts, threads or default_threads())

    def split_lines(self, lines: Iterable[str]) -> Iterator[list[Sentence]]:
        """Split each line, which keeps its end, into numbered sentences of unanalyzed words."""
        offset, numbers = 0, count(1)
        for number, line in enumerate(lines, 1):
            sentences = self.segmenter.split(line, offset, self.split)
            for sentence in sentences:
                sentence.id = str(number if self.split == "line" else next(numbers))
            offset += len(line)
            yield sentences

    def parse_words(self, sentence: Sentence) -> ParsedSentence:
        """Segment and parse a sentence's words."""
        lattice = self.segmenter.lattice(sentence)
        if self.mode == "pipeline":
            path = enumerate(lattice.best_path())
            lattice = Lattice([arc._replace(source=i, target=i + 1) for i, arc in path])
        return self._parse(sentence, lattice, keep_tokens=False)

    def parse_tokens(self, tokens: Sentence | Iterable[str]) -> ParsedSentence:
        """Parse given tokens: a sentence's, or forms, which may have CATiB's clitic marks."""
        if isinstance(tokens, str):
            raise TypeError("parse_tokens takes a list of tokens, not one string")
        sentence = tokens if isinstance(tokens, Sentence) else sentence_from_marked(tokens)
        return self._parse(sentence, Lattice.from_sentence(sentence), keep_tokens=True)

    def _parse(self, sentence: Sentence, lattice: Lattice, keep_tokens: bool) -> ParsedSentence:
        try:
            parse = self.chart.parse(lattice, self.request)
        except InputError as error:
            raise InputError(error.message, sentence.place) from None
        best = parse.candidates[0]
        parsed = replace(sentence, tree=best.tree)
        if not keep_tokens:
            parsed.words = words_on_path(sentence.words, best.path)
        if self.dependencies:
            parsed = _with_dependencies(parsed)
        comments = {key: value for key, value in sentence.comments.items() if key != "fallback"}
        if parse.fallbacks:
            comments["fallback"] = " ".join(parse.fallbacks)
        return ParsedSentence(
            parsed.words,
            sentence.text,
            sentence.id,
            comments=comments,
            place=sentence.place,
            tree=best.tree,
            lattice=lattice,
            parse=parse,
        )


def _with_dependencies(sentence: Sentence) -> Sentence:
    from shabaka.grammar.conversion import brackets_to_catib  # Slow to import.

    converted = brackets_to_catib(sentence, single_root=True)
    for given, token in zip(sentence.tokens, converted.tokens, strict=True):
        if given.xpos in CATIB_TAGS:
            token.xpos = given.xpos
    return converted
