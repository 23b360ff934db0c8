"""The ways in which the gold sentences' text reaches the parser, and their timed runs."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from time import thread_time
from typing import ClassVar, Literal, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from shabaka.corpus.parallel import ordered_map
from shabaka.experiments.comparison.segmentations import Segmented
from shabaka.grammar.conversion.nodes import bare
from shabaka.lattice.analysis import Analysis, Analyzer
from shabaka.lattice.normalization import LEXICAL_STEPS
from shabaka.lattice.settings import LatticeOptions
from shabaka.lattice.word_types import Given
from shabaka.pipeline import Parser
from shabaka.result import ParsedSentence
from shabaka.stages.segmenting import FixPath, Prune
from shabaka.stages.stage import ParsingBatch, Pipeline, Stage
from shabaka.treebank.batch import Tokens
from shabaka.treebank.forms import clean, is_plain
from shabaka.treebank.sentence import Sentence

GOLD, PIPELINE, JOINT, ORACLE = "gold tokens", "1-best", "lattice", "oracle path"
UNIGRAM_PIPELINE = f"{PIPELINE}, unigram"
# The conditions take turns at this many, which fill a batch or two.
_SENTENCES_A_TURN = 50
_UNPRUNED = LatticeOptions(threshold=None)

# A bound has seen the gold tokens.
Kind = Literal["bound", "pipeline", "joint"]
# It makes the input of a pipeline for some of the gold sentences.
Reader = Callable[[slice], ParsingBatch]


class Condition(NamedTuple):
    name: str
    kind: Kind
    read: Reader
    pipeline: Pipeline


class Run(NamedTuple):
    """`seconds` are of processor time."""

    sentences: list[ParsedSentence]
    seconds: float


def run_conditions(
    conditions: Sequence[Condition], size: int, threads: int, progress: Callable[[], object]
) -> list[Run]:
    """Each is timed over all its stages. They take turns, so a busy machine slows all alike."""

    def run(condition: Condition, own: slice) -> Run:
        start = thread_time()
        batches = condition.pipeline.run(condition.read(own))
        parsed = [ParsedSentence.view(done, i) for done in batches for i in range(len(done))]
        return Run(parsed, thread_time() - start)

    def take_turns(first: int) -> list[Run]:
        own = slice(first, first + _SENTENCES_A_TURN)
        # Untimed, or the first to meet a word would pay for filling the others' caches.
        for condition in conditions:
            if condition.name in (GOLD, JOINT):
                run(condition, own)
        return [run(condition, own) for condition in conditions]

    turns = []
    # BLAS threads would do work that `thread_time` does not count.
    with threadpool_limits(1):
        for turn in ordered_map(take_turns, range(0, size, _SENTENCES_A_TURN), threads):
            turns.append(turn)
            for _ in turn[0].sentences:
                progress()
    return [
        Run([each for own in runs for each in own.sentences], sum(own.seconds for own in runs))
        for runs in zip(*turns, strict=True)
    ]


class Conditions:
    """They share the text's words, their analyses and the model's weights."""

    def __init__(self, gold: Sequence[Sentence], parser: Parser) -> None:
        self._gold, self._parser = gold, parser
        self._own, self._normalization = parser.parts.require_segmenter()
        self.words = list(map(self._split, gold))

    def all(
        self,
        top_k: Sequence[int],
        analyzer: Analyzer | None,
        analyses: Sequence[Given] | None,
        tools: Mapping[str, list[Segmented]],
    ) -> Iterator[Condition]:
        """In the order of the table. `analyses` are a file's, for `words`, not yet normalized."""
        fit, forms = self._normalization.apply, [[w.form for w in s.words] for s in self.words]
        given = analyses and [list(map(fit, *pair)) for pair in zip(forms, analyses, strict=True)]
        text, options = self._text(given), self._own.options
        unigram = replace(options, weights="unigram")
        yield Condition(GOLD, "bound", gold_tokens(self._gold), self._parser.from_tokens)
        yield Condition(PIPELINE, "pipeline", text, self._stages(options, FixPath()))
        yield Condition(UNIGRAM_PIPELINE, "pipeline", text, self._stages(unigram, FixPath()))
        lattices = {
            JOINT: options,
            f"{JOINT}, unigram": unigram,
            f"{JOINT}, unweighted": replace(_UNPRUNED, weights="unweighted"),
            **{f"top {k}": replace(_UNPRUNED, top_k=k) for k in top_k},
            "all analyses": _UNPRUNED,
        }
        for name, own in lattices.items():
            yield Condition(name, "joint", text, self._stages(own))
        if analyzer and not given:
            ranked = {f: fit(f, analyzer.analyze(clean(f))) for f in set().union(*forms)}
            given = [[ranked[form] for form in row] for row in forms]
        # An outside analyzer's first choices, in its own order. What it lacks stays whole.
        for k in (1, *top_k) if given else ():
            firsts = [
                [own[:k] or _whole(form) for form, own in zip(*pair, strict=True)]
                for pair in zip(forms, given or (), strict=True)
            ]
            name = f"analyzer's top {k}" if k > 1 else "analyzer's first choice"
            kind: Kind = "joint" if k > 1 else "pipeline"
            yield Condition(name, kind, self._text(firsts), self._stages(_UNPRUNED))
        for name, segmented in tools.items():
            yield Condition(name, "pipeline", self._tool(segmented), self._stages(LatticeOptions()))

        def with_gold(own: slice) -> ParsingBatch:
            batch = text(own)
            batch.tokens = Tokens.of([sentence.words for sentence in self._gold[own]])
            return batch

        yield Condition(ORACLE, "bound", with_gold, self._stages(options, _FollowGold()))

    def _stages(self, options: LatticeOptions, choose: Stage | None = None) -> Pipeline:
        stages = *self._parser.weighing(options.weights), Prune(options, self._own.lexicon), choose
        return Pipeline("words analyses tokens", *stages, *self._parser.from_tagged_lattices.stages)

    def _split(self, gold: Sentence) -> Sentence:
        """The raw text, in the words that the parser finds there."""
        parts = self._parser.split(gold.text or "", 0, "treebank")
        words = [word for part in parts for word in part.unanalyzed().words]
        return Sentence(words, gold.text, gold.id, place=gold.place)

    def _analyzed(self, sentences: Sequence[Sentence], given: Sequence[Given]) -> ParsingBatch:
        """`given` is normalized already, in the way of its condition."""
        batch = ParsingBatch.of_words(sentences)
        batch.analyses = self._own.word_types.analyze(batch.words, given)
        return batch

    def _text(self, given: Sequence[Given] | None) -> Reader:
        """It splits the text again, since that is part of the time."""
        return lambda own: self._analyzed([*map(self._split, self._gold[own])], (given or [])[own])

    def _tool(self, segmented: list[Segmented]) -> Reader:
        """Its tokens are respelled for the treebank, but no step may choose others."""
        fit = self._normalization.switched(off=LEXICAL_STEPS).apply
        given = [
            [fit(w.form, [own]) or [own] for w, own in zip(sentence.words, row, strict=True)]
            for sentence, row in segmented
        ]
        return lambda own: self._analyzed([each.sentence for each in segmented[own]], given[own])


def gold_tokens(gold: Sequence[Sentence]) -> Reader:
    return lambda own: ParsingBatch.of(list(map(bare, gold[own])))


def _whole(word: str) -> list[Analysis]:
    form = clean(word)
    return [Analysis((form,))] if is_plain(form) else []


class _FollowGold:
    """Leaves the path with the most gold tokens and the fewest others; of equals, the likeliest."""

    needs: ClassVar[str] = "lattices tokens"
    gives: ClassVar[str] = "lattices"

    def __call__(self, batch: ParsingBatch) -> None:
        lattices, gold, worths = batch.lattices, batch.tokens, []
        for sentence, (start, end) in enumerate(lattices.ranges()):
            wanted = {(t.start, t.end): clean(t.form) for t in gold.objects(sentence)}
            origins = batch.words.starts[batch.words.rows(sentence)]
            for arc in range(start, end):
                origin = origins[lattices.words[arc]] or 0
                form = wanted.get((origin + lattices.starts[arc], origin + lattices.ends[arc]))
                worths.append(-1 if form is None else 1 + (form == clean(lattices.forms[arc])))
        paths = lattices.best_paths(np.array(worths) + lattices.weights / 1000)
        batch.lattices = lattices.along(paths)
