"""The stages in order: text, lattice, joint search, dependencies."""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Literal, TypedDict, Unpack, get_args

from shabaka.confidence import mark_segmentation, without_confidences
from shabaka.dependencies import ENCODER, Dependencies, Scheme, Source, schemes
from shabaka.grammar.decoding import ChartParser, Parse, Request
from shabaka.grammar.settings import SearchSettings
from shabaka.lattice.analysis import Analysis, Analyzer
from shabaka.lattice.lattice import Arc, Lattice, words_on_path
from shabaka.lattice.passages import read_passages
from shabaka.lattice.settings import LatticeOptions, Weights
from shabaka.lockstep import Steps, finish, in_lockstep
from shabaka.model import Model
from shabaka.parallel import default_threads
from shabaka.result import ParsedSentence, ParsedText
from shabaka.sending import Remade
from shabaka.treebank.errors import InputError, located
from shabaka.treebank.files import FilePath
from shabaka.treebank.scripts import named_script
from shabaka.treebank.sentence import Sentence, Token, Word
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
    script: str | None
    scheme: Scheme | None
    deps: Source
    encoder: bool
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


class Parser(Remade):
    """Safe to share among threads.

    In "pipeline" mode the lattice's best path is fixed before the grammar sees it.
    `normalization` turns named steps on or off, against the model's choice. `request` asks for
    more than the best tree. `scheme` is by default "catib", if the model has it; "ud" implies
    the treebank's spelling. A grammar that is not of Arabic gives no dependencies. With `encoder`
    off, the plain generative grammar parses alone.
    """

    def __init__(
        self,
        model: Model,
        *,
        mode: Mode = "joint",
        split: Split = "sentences",
        script: str | None = None,
        scheme: Scheme | None = None,
        deps: Source = "best",
        encoder: bool = True,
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
        own = schemes(model)
        self.scheme: Scheme = scheme or next(iter(own), "catib")
        choices = (mode, Mode), (split, Split), (spelling, Spelling), (deps, Source)
        for value, kind in (*choices, (self.scheme, Scheme)):
            if value not in get_args(kind):
                raise InputError(f"{value!r} is not one of {', '.join(get_args(kind))}")
        self.model, self.mode, self.split = model, mode, split
        self.script = named_script(script, model.is_arabic)
        self.spelling = "treebank" if self.scheme == "ud" else spelling
        self.request = request or Request()
        self.dependencies = dependencies and bool(own or scheme or deps != "best")
        self._chart = self._frontend = self._dependencies = self._encoder = None
        if model.has_grammar or not dependencies or self.request.trees > 1:
            self._chart = ChartParser(model.grammar, settings)
        if encoder and ENCODER in model.packed:
            from shabaka.evidence import open_encoder  # Only such a model needs it.

            self._encoder = model.unpack(ENCODER, partial(open_encoder, model.grammar))
        if self.dependencies:
            self._dependencies = Dependencies(model, self.scheme, deps, camel_db, encoder)
        if model.record.get("needs_analyzer"):
            analyzer, camel_db = "builtin", None  # They were meant for the dependency parser.
        options = LatticeOptions(weights, top_k, threshold)
        if model.segmenter or analyzer != "builtin" or camel_db or normalization:
            from shabaka.frontend import Frontend, open_analyzer  # Slow to import.

            if not (model.segmenter and model.normalization):
                raise model.lacking("segmenter")
            outside = open_analyzer(analyzer, camel_db)
            self._frontend = Frontend(
                model.segmenter, model.normalization, outside, normalization or {}, options
            )

    @property
    def frontend(self) -> Frontend:
        """The stages before the grammar."""
        if self._frontend is None:
            raise self.model.lacking("segmenter")
        return self._frontend

    @property
    def chart(self) -> ChartParser:
        if self._chart is None:
            raise self.model.lacking("grammar")
        return self._chart

    def __call__(self, text: str) -> ParsedText:
        """Parse raw text. Offsets count from its start."""
        if not isinstance(text, str):
            raise TypeError("the parser takes one string; give several to its pipe method")
        lines = self.split_lines(io.StringIO(text, newline=""))
        return ParsedText(in_lockstep(self.word_steps(s) for line in lines for s in line), text)

    def pipe(self, texts: Iterable[str], threads: int | None = None) -> Iterator[ParsedText]:
        """Lazily parse texts on several cores, giving each one's sentences, in order."""
        if isinstance(texts, str):
            raise TypeError("pipe takes several texts; call the parser itself on one")
        from shabaka.corpus.pipe import pipe  # It imports this module.

        return pipe(self, texts, threads or default_threads())

    def split_lines(self, lines: Iterable[str]) -> Iterator[list[Sentence]]:
        """Split each passage of these lines into numbered sentences of unanalyzed words."""
        numbers = count(1)
        for text, offset, line in read_passages(lines, self.split, self.script):
            sentences = [s for s in self.frontend.split(text, offset, self.split) if s.words]
            for sentence in sentences:
                sentence.id = str(line if self.split == "line" else next(numbers))
            yield sentences

    def parse_words(
        self, sentence: Sentence, analyses: Sequence[Sequence[Analysis]] | None = None
    ) -> ParsedSentence:
        """Segment and parse a sentence's words, with each one's own ranked analyses if given."""
        return finish(self.word_steps(sentence, analyses))

    def parse_lattice(self, sentence: Sentence, lattice: Lattice) -> ParsedSentence:
        """Parse a lattice over the sentence's words, such as `read_lattices` gives."""
        return finish(self.lattice_steps(sentence, lattice))

    def parse_tokens(self, tokens: Sentence | Iterable[str]) -> ParsedSentence:
        """Parse given tokens: a sentence's, or forms, which may have CATiB's clitic marks."""
        if isinstance(tokens, str):
            raise TypeError("parse_tokens takes a list of tokens, not one string")
        sentence = tokens if isinstance(tokens, Sentence) else sentence_from_marked(tokens)
        return finish(self.token_steps(sentence))

    def search(self, sentence: Sentence, lattice: Lattice) -> ParsedSentence:
        """The stages after the lattice, which the segmenter has tagged."""
        return finish(self._search(sentence, lattice))

    def word_steps(
        self, sentence: Sentence, analyses: Sequence[Sequence[Analysis]] | None = None
    ) -> Steps[ParsedSentence]:
        return (yield from self._search(sentence, self.frontend.lattice(sentence, analyses)))

    def lattice_steps(self, sentence: Sentence, lattice: Lattice) -> Steps[ParsedSentence]:
        from shabaka.lattice.graph import distinct_paths  # No other input needs it.

        with located(sentence.place):
            tag = self.model.grammar.preparation.tag if self.request.given_tags else None
            lattice = distinct_paths(lattice, tag)
        return (yield from self._search(sentence, self._tagged(lattice)))

    def token_steps(self, sentence: Sentence) -> Steps[ParsedSentence]:
        lattice = self._tagged(Lattice.from_sentence(sentence))
        return (yield from self._search(sentence, lattice, keep_tokens=True))

    def _tagged(self, lattice: Lattice) -> Lattice:
        return self._frontend.tag(lattice) if self._frontend else lattice

    def _search(
        self, sentence: Sentence, lattice: Lattice, keep_tokens: bool = False
    ) -> Steps[ParsedSentence]:
        yield
        if not sentence.words:
            raise InputError("the sentence has no words; leave it out", sentence.place)
        if keep_tokens and self._dependencies and not self._chart:
            parsed = replace(_copy(sentence), tree=None)
            yield from self._dependencies.annotate(parsed, keep_forms=True, keep_lemmas=True)
            return _result(sentence, parsed, lattice, None)
        weighted = lattice
        if self.mode == "pipeline":
            lattice = Lattice.from_path(lattice.best_path())
        evidence = None
        if self._encoder:
            from shabaka.evidence import Evidence

            evidence = Evidence(self._encoder, self.chart)
            if keep_tokens:
                lattice = evidence.with_given_tags(lattice, sentence.tokens)
        with located(sentence.place):
            if evidence:
                parse = yield from evidence.parse(lattice, self.request)
            else:
                parse = self.chart.parse(lattice, self.request)
        yield
        path = parse.candidates[0].path
        parsed = self._tokenized(sentence, parse, evidence.tag() if evidence else path, keep_tokens)
        if evidence and not keep_tokens:
            joint = parse if self.mode == "joint" else None
            mark_segmentation(parsed.tokens, path, weighted, joint)
        yield
        if self._dependencies:
            keep_forms = keep_tokens or self.spelling == "treebank"
            yield from self._dependencies.annotate(parsed, keep_forms, keep_tokens, evidence)
        return _result(sentence, parsed, lattice, parse)

    def _tokenized(
        self, sentence: Sentence, parse: Parse, path: list[Arc], keep_tokens: bool
    ) -> Sentence:
        """A copy with the best tree, and the tokens and tags of its path."""
        parsed = replace(sentence, tree=parse.candidates[0].tree)
        if keep_tokens:
            parsed = _copy(parsed)
            if self._frontend:
                self._frontend.annotate(parsed, path)
            return parsed
        is_respelled = self.spelling == "treebank"
        parsed.words = words_on_path(sentence.words, path, is_respelled)
        for candidate in parse.candidates if is_respelled else ():
            for leaf, arc in zip(candidate.tree.leaves(), candidate.path, strict=True):
                leaf.form = arc.spelling or arc.form
        return parsed


def _copy(sentence: Sentence) -> Sentence:
    """With tokens of its own, so that the caller's stay as they are."""
    words = [Word(w.form, list(map(_token_copy, w.tokens)), w.space_after) for w in sentence.words]
    return replace(sentence, words=words)


def _token_copy(t: Token) -> Token:
    """Without the dependencies, which are found anew."""
    return Token(
        t.form, t.start, t.end, t.role, t.lemma, t.upos, t.xpos, t.feats.copy(),
        None, None, without_confidences(t.misc) if t.misc else {}, t.analysis,
    )  # fmt: skip


def _result(
    given: Sentence, parsed: Sentence, lattice: Lattice, parse: Parse | None
) -> ParsedSentence:
    comments = {key: value for key, value in given.comments.items() if key != "fallback"}
    if parse and parse.fallbacks:
        comments["fallback"] = " ".join(parse.fallbacks)
    return ParsedSentence(
        parsed.words,
        given.text,
        given.id,
        comments=comments,
        place=given.place,
        tree=parse.candidates[0].tree if parse else None,
        lattice=lattice,
        parse=parse,
    )
