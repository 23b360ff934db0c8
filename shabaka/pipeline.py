"""The stages in order: text, lattice, joint search, dependencies."""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import TYPE_CHECKING, Literal, TypedDict, Unpack, get_args

from shabaka.grammar.decoding import ChartParser, Request
from shabaka.grammar.settings import SearchSettings
from shabaka.lattice.analysis import Analysis, Analyzer
from shabaka.lattice.lattice import Lattice, words_on_path
from shabaka.lattice.settings import LatticeOptions, Weights
from shabaka.model import Model
from shabaka.parallel import default_threads, ordered_map
from shabaka.result import ParsedSentence
from shabaka.storage.section import ModelError
from shabaka.treebank.errors import InputError, located
from shabaka.treebank.files import FilePath
from shabaka.treebank.sentence import Sentence
from shabaka.treebank.tags import CATIB_TAGS
from shabaka.treebank.words import sentence_from_marked

if TYPE_CHECKING:
    from shabaka.frontend import Frontend

Mode = Literal["joint", "pipeline"]
Split = Literal["sentences", "treebank", "line"]
Spelling = Literal["catib", "treebank"]
AnalyzerName = Literal["builtin", "camel"]

_DEFAULTS = LatticeOptions()


class Options(TypedDict, total=False):
    """The keywords of `Parser`."""

    mode: Mode
    split: Split
    analyzer: AnalyzerName | Analyzer
    camel_db: FilePath | None
    normalization: Mapping[str, bool] | None
    weights: Weights
    top_k: int | None
    threshold: float | None
    spelling: Spelling
    request: Request | None
    dependencies: bool
    settings: SearchSettings | None


def load(path: FilePath | None = None, **options: Unpack[Options]) -> Parser:
    """A parser for the model at `path`, by default the bundled one."""
    return Parser(Model.load(path), **options)


class Parser:
    """Safe to share among threads.

    In "pipeline" mode the lattice's best path is fixed before the grammar sees it.
    `normalization` turns named steps on or off, against the model's choice. `request` asks for
    more than the best tree. Dependencies come only from a model of Arabic.
    """

    def __init__(
        self,
        model: Model,
        *,
        mode: Mode = "joint",
        split: Split = "sentences",
        analyzer: AnalyzerName | Analyzer = "builtin",
        camel_db: FilePath | None = None,
        normalization: Mapping[str, bool] | None = None,
        weights: Weights = _DEFAULTS.weights,
        top_k: int | None = _DEFAULTS.top_k,
        threshold: float | None = _DEFAULTS.threshold,
        spelling: Spelling = "catib",
        request: Request | None = None,
        dependencies: bool = True,
        settings: SearchSettings | None = None,
    ) -> None:
        for value, kind in ((mode, Mode), (split, Split), (spelling, Spelling)):
            if value not in get_args(kind):
                raise InputError(f"{value!r} is not one of {', '.join(get_args(kind))}")
        self.model, self.mode, self.split, self.spelling = model, mode, split, spelling
        self.request = request or Request()
        self.dependencies = dependencies and model.is_arabic
        self.chart = ChartParser(model.grammar, settings)
        self._frontend = None
        options = LatticeOptions(weights, top_k, threshold)
        if model.segmenter or analyzer != "builtin" or camel_db or normalization:
            from shabaka.frontend import Frontend, open_analyzer  # Slow to import.

            if not (model.segmenter and model.normalization):
                raise _no_segmenter()
            outside = open_analyzer(analyzer, camel_db)
            self._frontend = Frontend(
                model.segmenter, model.normalization, outside, normalization or {}, options
            )

    @property
    def frontend(self) -> Frontend:
        """The stages before the grammar."""
        if self._frontend is None:
            raise _no_segmenter()
        return self._frontend

    def __call__(self, text: str) -> list[ParsedSentence]:
        """Parse raw text. Offsets count from its start."""
        if not isinstance(text, str):
            raise TypeError("the parser takes one string; give several to its pipe method")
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
            sentences = self.frontend.split(line, offset, self.split)
            for sentence in sentences:
                sentence.id = str(number if self.split == "line" else next(numbers))
            offset += len(line)
            yield sentences

    def parse_words(
        self, sentence: Sentence, analyses: Sequence[Sequence[Analysis]] | None = None
    ) -> ParsedSentence:
        """Segment and parse a sentence's words, with each one's own ranked analyses if given."""
        return self._parse(sentence, self.frontend.lattice(sentence, analyses))

    def parse_lattice(self, sentence: Sentence, lattice: Lattice) -> ParsedSentence:
        """Parse a lattice over the sentence's words, such as `read_lattices` gives."""
        from shabaka.lattice.graph import distinct_paths  # No other input needs it.

        with located(sentence.place):
            tag = self.model.grammar.preparation.tag if self.request.given_tags else None
            lattice = distinct_paths(lattice, tag)
        return self._parse(sentence, self._frontend.tag(lattice) if self._frontend else lattice)

    def parse_tokens(self, tokens: Sentence | Iterable[str]) -> ParsedSentence:
        """Parse given tokens: a sentence's, or forms, which may have CATiB's clitic marks."""
        if isinstance(tokens, str):
            raise TypeError("parse_tokens takes a list of tokens, not one string")
        sentence = tokens if isinstance(tokens, Sentence) else sentence_from_marked(tokens)
        lattice = Lattice.from_sentence(sentence)
        if self._frontend:
            lattice = self._frontend.tag(lattice)
            sentence = self._frontend.annotate(sentence, lattice)
        return self._parse(sentence, lattice, keep_tokens=True)

    def _parse(
        self, sentence: Sentence, lattice: Lattice, keep_tokens: bool = False
    ) -> ParsedSentence:
        if not sentence.words:
            raise InputError("the sentence has no words; leave it out", sentence.place)
        if self.mode == "pipeline":
            path = enumerate(lattice.best_path())
            lattice = Lattice([arc._replace(source=i, target=i + 1) for i, arc in path])
        with located(sentence.place):
            parse = self.chart.parse(lattice, self.request)
        best = parse.candidates[0]
        parsed = replace(sentence, tree=best.tree)
        if not keep_tokens:
            is_respelled = self.spelling == "treebank"
            parsed.words = words_on_path(sentence.words, best.path, is_respelled)
            for candidate in parse.candidates if is_respelled else ():
                for leaf, arc in zip(candidate.tree.leaves(), candidate.path, strict=True):
                    leaf.form = arc.spelling or arc.form
        if self.dependencies:
            parsed = _with_dependencies(parsed, keep_tokens or self.spelling == "treebank")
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


def _no_segmenter() -> ModelError:
    return ModelError(
        "this model has a grammar but no segmenter, so it takes no raw text and no analyzer; "
        "use --from tokens or --from lattice, or make a model with `shabaka train all`"
    )


def _with_dependencies(sentence: Sentence, keep_forms: bool) -> Sentence:
    from shabaka.grammar.conversion import brackets_to_catib  # Slow to import.

    converted = brackets_to_catib(sentence, single_root=True)
    for given, token in zip(sentence.tokens, converted.tokens, strict=True):
        token.analysis = given.analysis
        if keep_forms:
            token.form = given.form
        if given.xpos in CATIB_TAGS:
            token.xpos = given.xpos
    return converted
