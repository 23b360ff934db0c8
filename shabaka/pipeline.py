"""The parser: its stages in order, and the calls that run them."""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from shabaka.corpus.parallel import default_threads
from shabaka.lattice.lattice import Lattice
from shabaka.lattice.passages import read_passages
from shabaka.lattice.word_types import Given
from shabaka.model import Model
from shabaka.options import Options, Split
from shabaka.result import ParsedSentence, ParsedText
from shabaka.sending import Remade
from shabaka.stages import attaching, parsing, segmenting, tagging
from shabaka.stages.parts import Parts
from shabaka.stages.stage import ParsingBatch, Pipeline, Stage, Stages
from shabaka.treebank.errors import InputError
from shabaka.treebank.files import FilePath
from shabaka.treebank.options import method_takes, takes, values
from shabaka.treebank.scripts import named_script
from shabaka.treebank.sentence import Sentence
from shabaka.treebank.words import sentence_from_marked


@dataclass(frozen=True)
class _FileAndOptions(Options):
    path: FilePath | None = None


@dataclass(frozen=True)
class _ModelAndOptions(Options):
    model: Model


@takes(_FileAndOptions)
def load(options: _FileAndOptions) -> Parser:
    """A parser for the model at `path`, by default the bundled one."""
    return Parser(Model.load(options.path), **values(options, Options))


class Parser(Remade):
    """Safe to share among threads. The keywords are the fields of `Options`."""

    @method_takes(_ModelAndOptions)
    def __init__(self, options: _ModelAndOptions) -> None:
        self.model = model = options.model
        self.options = Options(**values(options, Options))
        self.script = named_script(options.script, model.is_arabic)
        self.parts = Parts(model, self.options)

    @cached_property
    def words_to_lattices(self) -> Pipeline:
        segmenter, normalization = self.parts.require_segmenter()
        return Pipeline(
            "words",
            segmenting.Analyze(segmenter.word_types, normalization),
            segmenting.Weigh(segmenter.weigher),
            segmenting.Prune(segmenter.options, segmenter.lexicon),
        )

    @cached_property
    def from_tagged_lattices(self) -> Pipeline:
        return Pipeline("words lattices", *self._search(), *self._from_paths())

    @cached_property
    def from_words(self) -> Pipeline:
        return Pipeline("words", *self.words_to_lattices.stages, *self.from_tagged_lattices.stages)

    @cached_property
    def from_lattices(self) -> Pipeline:
        preparation = self.model.grammar.preparation if self.parts.request.given_tags else None
        return Pipeline(
            "words given_lattices",
            segmenting.MergePaths(preparation),
            *self._tag_arcs(),
            *self._search(),
            tagging.ReadGivenArcs(self.parts.normalization),
            *self._from_paths(),
        )

    @cached_property
    def from_tokens(self) -> Pipeline:
        parts = self.parts
        if not parts.chart:
            stages: Stages = [tagging.RequireTags(parts.scheme)]
        else:
            stages = [
                segmenting.ChainTokens(),
                *self._tag_arcs(),
                tagging.ShowGivenTags(parts.heads) if parts.heads else None,
                *self._search(),
                tagging.KeepTokens(parts.outside_analyzer) if parts.segmenter else None,
            ]
        return Pipeline(
            "words tokens", tagging.ForgetDependencies(), *stages, *self._attach(keeps_tokens=True)
        )

    def _tag_arcs(self) -> Stages:
        own, steps = self.parts.segmenter, self.parts.normalization
        return [segmenting.TagArcs(own.tagger, steps) if own and steps else None]

    def _search(self) -> Stages:
        chart, request = self.parts.require_chart(), self.parts.request
        encoder, heads = self.parts.encoder, self.parts.heads
        fix_path = segmenting.FixPath() if self.options.mode == "pipeline" else None
        score, search = parsing.ScoreArcs(chart, request), parsing.Search(chart, request)
        if not (encoder and heads):
            return [fix_path, score, search, parsing.NoteFallbacks()]
        encode = parsing.Encode(encoder)
        # The best derivation is the grammar's alone.
        guided = None if request.viterbi else parsing.GuidedSearch(chart, request, heads)
        return [
            fix_path,
            score,
            encode,
            guided or search,
            parsing.ReadChosenPaths(Pipeline("lattices", score, encode, guided)),
            parsing.NoteFallbacks(),
            tagging.Retag(heads) if heads.classes.tags else None,
        ]

    def _from_paths(self) -> Stages:
        heads, is_joint = self.parts.heads, self.options.mode == "joint"
        return [
            tagging.MakeTokens(self.parts.treebank_spelling),
            parsing.WeighPath() if heads and is_joint else None,
            tagging.NoteChances() if heads else None,
            *self._attach(keeps_tokens=False),
        ]

    def _attach(self, keeps_tokens: bool) -> Stages:
        parts, scheme = self.parts, self.parts.scheme
        if not parts.deps:
            return []
        attach: Stage = attaching.AttachByRules()
        if parts.dependency_parser:
            attach = attaching.AttachByTransitions(parts.dependency_parser, scheme, parts.matcher)
        elif parts.heads and parts.deps == "encoder":
            attach = attaching.AttachByEncoder(parts.heads, scheme)
        # In UD, an outside analyzer's lemmas would be spelled unlike the treebank's.
        keeps_lemmas = keeps_tokens or scheme != "ud"
        return [
            attaching.ApplyHeadRules(scheme) if parts.chart else None,
            tagging.Lemmatize(parts.lemmatizer, keeps_lemmas) if parts.lemmatizer else None,
            attach,
            attaching.DemoteMarkers(scheme),
            None if keeps_tokens or parts.treebank_spelling else attaching.RestoreForms(),
            tagging.CompleteTags(scheme, has_trees=bool(parts.chart)),
        ]

    def __call__(self, text: str) -> ParsedText:
        """Parse raw text. Offsets count from its start."""
        if not isinstance(text, str):
            raise TypeError("the parser takes one string; give several to its pipe method")
        sentences: list[Sentence] = []
        lines, is_by_line = io.StringIO(text, newline=""), self.options.split == "line"
        for passage, offset, line in read_passages(lines, self.options.split, self.script):
            for sentence in self.split(passage, offset):
                if sentence.words:
                    sentence.id = str(line if is_by_line else len(sentences) + 1)
                    sentences.append(sentence)
        return ParsedText(self.results(self.from_words, ParsingBatch.of_words(sentences)), text)

    def pipe(self, texts: Iterable[str], threads: int | None = None) -> Iterator[ParsedText]:
        """Lazily parse texts on several cores, giving each one's sentences, in order."""
        if isinstance(texts, str):
            raise TypeError("pipe takes several texts; call the parser itself on one")
        from shabaka.corpus.pipe import pipe  # It imports this module.

        return pipe(self, texts, threads or default_threads())

    def parse_words(self, sentence: Sentence, analyses: Given | None = None) -> ParsedSentence:
        """Segment and parse a sentence's words, with each one's own ranked analyses if given."""
        batch = ParsingBatch.of_words([sentence])
        batch.given_analyses = [analyses]
        return self._one(self.from_words, batch)

    def parse_lattice(self, sentence: Sentence, lattice: Lattice) -> ParsedSentence:
        """Parse a lattice over the sentence's words, such as `read_lattices` gives."""
        batch = ParsingBatch.of_words([sentence])
        batch.given_lattices = [lattice]
        return self._one(self.from_lattices, batch)

    def parse_tokens(self, tokens: Sentence | Iterable[str]) -> ParsedSentence:
        """Parse given tokens: a sentence's, or forms, which may have CATiB's clitic marks."""
        if isinstance(tokens, str):
            raise TypeError("parse_tokens takes a list of tokens, not one string")
        sentence = tokens if isinstance(tokens, Sentence) else sentence_from_marked(tokens)
        return self._one(self.from_tokens, ParsingBatch.of([sentence]))

    def split(self, text: str, offset: int, mode: Split | None = None) -> list[Sentence]:
        """The sentences of a passage that starts at `offset`, as unanalyzed words."""
        segmenter, normalization = self.parts.require_segmenter()
        sentences = segmenter.split(text, offset, mode or self.options.split)
        for sentence in sentences:
            sentence.words = normalization.join_numbers(sentence.words)
        return sentences

    def results(self, pipeline: Pipeline, batch: ParsingBatch) -> Iterator[ParsedSentence]:
        for done in pipeline.run(batch):
            yield from (ParsedSentence.view(done, i) for i in range(len(done)))

    def _one(self, pipeline: Pipeline, batch: ParsingBatch) -> ParsedSentence:
        if not batch.words.forms:
            raise InputError("the sentence has no words; leave it out", batch.headers[0].place)
        [parsed] = self.results(pipeline, batch)
        return parsed
