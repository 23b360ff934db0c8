"""The parser: its stages in order, and the calls that run them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from io import StringIO
from itertools import chain, islice, pairwise
from operator import length_hint

from shabaka.corpus.parallel import default_threads
from shabaka.corpus.pickling import PickledAsRecipe
from shabaka.corpus.workers import run_locally
from shabaka.lattice.boundaries import surroundings
from shabaka.lattice.lattice import Lattice
from shabaka.lattice.passages import read_passages
from shabaka.lattice.settings import Weights
from shabaka.lattice.splitting import sentence_of, split_line
from shabaka.lattice.word_types import Given
from shabaka.model import Model
from shabaka.neural.encoder import WordEncoder
from shabaka.options import Clitics, Options, SegmentOptions, Split
from shabaka.result import ParsedSentence, ParsedText, Row
from shabaka.stages import attaching, parsing, segmenting, tagging, tokenizing
from shabaka.stages.parts import Parts
from shabaka.stages.stage import ParsingBatch, Pipeline, Stage, Stages
from shabaka.treebank.batch import RawSentence, Written
from shabaka.treebank.errors import InputError, UntilError
from shabaka.treebank.files import FilePath
from shabaka.treebank.options import method_takes, takes, values
from shabaka.treebank.scripts import Script
from shabaka.treebank.sentence import Sentence
from shabaka.treebank.words import sentence_from_marked, sentence_from_written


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


class Parser(PickledAsRecipe):
    """Safe to share among threads. The keywords are the fields of `Options`."""

    @method_takes(_ModelAndOptions)
    def __init__(self, options: _ModelAndOptions) -> None:
        self.model = model = options.model
        self.options = Options(**values(options, Options))
        # None leaves it open, which it is only for a model of Arabic.
        unsaid = None if model.is_arabic else Script.OTHER
        self.script = Script(options.script) if options.script else unsaid
        self.parts = Parts(model, self.options)
        if "glossary" in self._arguments[1]:  # Workers get its entries, not its path.
            self._arguments[1]["glossary"] = self.parts.glossary

    @cached_property
    def words_to_lattices(self) -> Pipeline:
        return Pipeline("words", *self._lattices(self._word_encoder))

    @cached_property
    def words_to_atb(self) -> Pipeline:
        lemmatizer, encoder = self.parts.lemmatizer, self._word_encoder
        return Pipeline(
            "words",
            # The compact encoder would halve the speed. Whoever asks for a transformer has time.
            *self._lattices(encoder if encoder and encoder.settings.transformer else None),
            segmenting.FixPath(),
            tagging.MakeTokens(treebank_spelling=False),
            tokenizing.TagFromArcs(),
            tagging.Lemmatize(lemmatizer, keeps_lemmas=True) if lemmatizer else None,
            tokenizing.RestoreHosts(),
        )

    @cached_property
    def words_to_forms(self) -> Pipeline:
        stages = (s for s in self.words_to_atb.stages if not isinstance(s, tagging.Lemmatize))
        return Pipeline("words", *stages)

    @cached_property
    def words_to_d3(self) -> Pipeline:
        return Pipeline("words", *self.words_to_atb.stages, tokenizing.SplitArticles())

    @cached_property
    def from_tagged_lattices(self) -> Pipeline:
        return Pipeline("words word_states lattices", *self._search(), *self._from_paths())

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

    def weighing(self, weights: Weights) -> Stages:
        """From analyses to these weights, and to what the search needs of the words."""
        return self._weighing(self._word_encoder, weights)

    @property
    def _word_encoder(self) -> WordEncoder | None:
        return self.parts.encoder if isinstance(self.parts.encoder, WordEncoder) else None

    def _lattices(self, encoder: WordEncoder | None) -> Stages:
        segmenter, normalization = self.parts.require_segmenter()
        return [
            segmenting.Analyze(segmenter.word_types, normalization),
            *self._weighing(encoder, segmenter.options.weights),
            segmenting.Prune(segmenter.options, segmenter.lexicon),
        ]

    def _weighing(self, encoder: WordEncoder | None, weights: Weights) -> Stages:
        segmenter, is_unigram = self.parts.require_segmenter()[0], weights == "unigram"
        return [
            segmenting.Weigh(segmenter.crf) if encoder or not is_unigram else None,
            segmenting.ReadWords(encoder) if encoder else None,
            segmenting.Reweigh(encoder) if encoder and encoder.weighs and not is_unigram else None,
            segmenting.Weigh(segmenter.unigram) if is_unigram else None,
        ]

    def _tag_arcs(self) -> Stages:
        own, steps = self.parts.segmenter, self.parts.normalization
        if not (own and steps):
            return []
        return [
            segmenting.AnalyzeArcs(own.tagger, steps),
            *self.weighing("contextual"),
            segmenting.TagArcs(own.options.threshold or 0),
        ]

    def _search(self) -> Stages:
        chart, request = self.parts.require_chart(), self.parts.request
        encoder, heads = self.parts.encoder, self.parts.heads
        fix_path = segmenting.FixPath() if self.options.mode == "pipeline" else None
        score, search = parsing.ScoreArcs(chart, request), parsing.Search(chart, request)
        if not (encoder and heads):
            return [fix_path, score, search, parsing.NoteFallbacks()]
        has_lexicon = self.parts.segmenter and self.parts.segmenter.gives_full_analyses
        retag = tagging.Inflect if has_lexicon else tagging.Retag
        # The best derivation is the grammar's alone.
        guided = None if request.viterbi else parsing.GuidedSearch(chart, request, heads)
        if isinstance(encoder, WordEncoder):
            choose: Stages = [
                parsing.EncodeArcs(encoder, self.parts.decoding.reading_vote * encoder.weighs),
                parsing.JudgePaths(heads) if guided and heads.judges else None,
                guided or search,
                parsing.FollowPaths(),
            ]
        else:
            encode = parsing.EncodePath(encoder)
            again = parsing.ReadChosenPaths(Pipeline("lattices", score, encode, guided))
            choose = [encode, guided or search, again]
        return [
            segmenting.WeighBestPath() if fix_path else None,
            fix_path,
            score,
            *choose,
            parsing.NoteFallbacks(),
            retag(heads) if heads.classes.tags else None,
        ]

    def _from_paths(self) -> Stages:
        heads, is_joint = self.parts.heads, self.options.mode == "joint"
        encoder, settings = self._word_encoder, self.parts.decoding
        weighs = bool(encoder and encoder.weighs) and self.options.weights == "contextual"
        return [
            tagging.MakeTokens(self.parts.treebank_spelling),
            parsing.WeighPath(settings.path_power) if heads and is_joint else None,
            tagging.NoteChances(settings.most_chance, weighs) if heads else None,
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
        [found] = self._parse_texts([text])
        return ParsedText.view(*found)

    def segment(self, text: str, clitics: Clitics = "atb") -> ParsedText:
        """Tokens, tags and lemmas with no syntax: a sentence for each line, empty ones too."""
        pipeline = getattr(self, f"words_to_{SegmentOptions(clitics).clitics}")
        batch = ParsingBatch.of_words(list(self._sentences(text, "line")))
        return ParsedText(self.results(pipeline, batch), text)

    def pipe(self, texts: Iterable[str], threads: int | None = None) -> Iterator[ParsedText]:
        """Lazily parse texts on several cores, giving each one's sentences, in order."""
        if isinstance(texts, str):
            raise TypeError("pipe takes several texts; call the parser itself on one")
        run = partial(
            run_locally, items=texts, size=length_hint, threads=threads or default_threads()
        )
        if type(self).__call__ is not Parser.__call__:
            return (text for chunk in run(partial(map, self), may_send=False) for text in chunk)
        # A user's own class may be unknown to another process, or have state that they look at.
        # A model that was never saved may round its weights on the way.
        is_ours = type(self) is Parser and isinstance(self.options.analyzer, str)
        chunks = run(self._parse_texts, may_send=is_ours and self.model.origin is not None)
        return (ParsedText.view(*found) for chunk in chunks for found in chunk)

    def _parse_texts(self, texts: Sequence[str]) -> Iterator[tuple[list[Row], str]]:
        """In one batch. Columns are much quicker to pickle than objects."""
        split = UntilError([s for s in self._sentences(text) if s.words] for text in texts)
        groups = list(split)
        batches = self.from_words.run(ParsingBatch.of_words(list(chain(*groups))))
        rows = ((batch, i) for batch in batches for i in range(len(batch)))
        for sentences, text in zip(groups, texts, strict=False):
            yield list(islice(rows, len(sentences))), text
        split.finish()

    def _sentences(self, text: str, mode: Split | None = None) -> Iterator[RawSentence]:
        if not isinstance(text, str):
            raise TypeError("the parser takes one string; give several to its pipe method")
        mode, count = mode or self.options.split, 0
        for passage, offset, line in read_passages(StringIO(text, newline=""), mode, self.script):
            for sentence in self.split(passage, offset, mode):
                count += bool(sentence.words)
                sentence.id = str(line if mode == "line" else count)
                yield sentence

    def parse_words(
        self, sentence: Sentence | Iterable[str], analyses: Given | None = None
    ) -> ParsedSentence:
        """Segment and parse words that have their clitics, with their ranked analyses if given."""
        if not isinstance(sentence, Sentence):
            sentence = sentence_from_written(sentence)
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

    def split(self, text: str, offset: int, mode: Split | None = None) -> list[RawSentence]:
        """The sentences of a passage that starts at `offset`."""
        segmenter, normalization = self.parts.require_segmenter()
        sentences = split_line(text, offset, mode or self.options.split, segmenter.habits)
        for sentence in sentences:
            sentence.words = normalization.join_numbers(sentence.words)
        encoder, is_treebank = self._word_encoder, (mode or self.options.split) == "treebank"
        if is_treebank and segmenter.habits.whole_paragraphs and encoder and encoder.finds_ends:
            return [part for each in sentences for part in self._parted(each.words, encoder)]
        return sentences

    def _parted(self, words: list[Written], encoder: WordEncoder) -> Iterator[RawSentence]:
        """A paragraph, cut where the encoder expects its treebank to."""
        cuts = [0]
        for place, window, own in surroundings(words):
            read = self.words_to_lattices.fill(ParsingBatch.of_words([sentence_of(window)]))
            cuts += [place] * encoder.starts_sentence(read.word_states, own)
        return (sentence_of(words[a:b]) for a, b in pairwise([*cuts, len(words)]))

    def results(self, pipeline: Pipeline, batch: ParsingBatch) -> Iterator[ParsedSentence]:
        for done in pipeline.run(batch):
            yield from (ParsedSentence.view(done, i) for i in range(len(done)))

    def _one(self, pipeline: Pipeline, batch: ParsingBatch) -> ParsedSentence:
        if not batch.words.forms:
            raise InputError("the sentence has no words; leave it out", batch.headers[0].place)
        [parsed] = self.results(pipeline, batch)
        return parsed
