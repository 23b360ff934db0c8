"""Distillation: a teacher parses raw text, and its weights and trees become lessons."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, product
from typing import ClassVar, get_args

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from shabaka.corpus.workers import run_locally
from shabaka.grammar.corpus import Corpus
from shabaka.lattice.answers import reading_keys
from shabaka.lattice.reading_training import is_vocalized, misspelled
from shabaka.lattice.settings import READING_SETTINGS
from shabaka.lattice.splitting import Habits, split_line
from shabaka.model import Model, Scheme
from shabaka.neural.candidates import Candidates
from shabaka.neural.lessons import Attachments, Course, Lesson
from shabaka.neural.settings import TeachingSettings
from shabaka.pipeline import Parser
from shabaka.stages.stage import ParsingBatch, Pipeline
from shabaka.stages.tagging import Inflect
from shabaka.storage.section import Section
from shabaka.training.lessons import Reader, learned_tag
from shabaka.training.options import ModelOptions
from shabaka.training.run import Run
from shabaka.treebank.batch import RawSentence, Written
from shabaka.treebank.errors import InputError
from shabaka.treebank.forms import clean, is_plain
from shabaka.treebank.sentence import Role, Sentence, Token
from shabaka.treebank.tree import Tree
from shabaka.treebank.words import group_by_role, sentence_from_words

Shard = list[list[Written]]


def open_teacher(options: ModelOptions) -> Parser | None:
    if options.teacher is None:
        return None
    model = Model.load(options.teacher)
    if not options.lexicon or options.analyses:
        raise InputError("a taught model needs the lexicon; leave out --no-lexicon and --analyses")
    has_lexicon = model.segmenter and model.segmenter.gives_full_analyses
    if not (has_lexicon and "encoder" in model.sources("catib")):
        raise InputError("a teacher needs the lexicon and an encoder; give one such as large")
    return Parser(model, scheme="catib", deps="encoder")


def taught_shards(
    run: Run[ModelOptions],
    teacher: Teacher,
    texts: Sequence[Sequence[str]],
    inputs: Sequence[object],
) -> Iterator[Section]:
    """Each has a checkpoint. `inputs` tell this run from others."""
    shards = _choose_shards(texts, run.options.taught_words, settings := TeachingSettings())
    saved = [run.checkpoint("lessons", *inputs, settings, part=i) for i in range(len(shards))]
    missing = [i for i, each in enumerate(saved) if not each.path.exists()]
    # A shard is far more than a chunk of a corpus, and so goes alone.
    made = run_locally(teacher, [shards[i] for i in missing], lambda _: 10**9, run.threads)
    with threadpool_limits(1):
        for i, section in zip(missing, chain.from_iterable(made), strict=True):
            saved[i].save(section)
            run.report(f"teacher, shard {i + 1} of {len(shards)}")
    return filter(None, (each.load() for each in saved))


def taught_sentences(course: Course) -> dict[Scheme, list[Sentence]]:
    """The tokens and trees of its lessons, by scheme."""
    names, found = course.names, defaultdict[Scheme, list[Sentence]](list)
    for lesson, scheme in product(course.lessons, get_args(Scheme)):
        tokens = [
            Token(names[name][0], role=Role(names[name][1]), head=head, relation=names[relation])
            for (name, _), (relation, head, _) in zip(
                lesson.tokens.tolist(), getattr(lesson, scheme).tolist(), strict=False
            )
        ]
        if tokens:
            found[scheme].append(sentence_from_words(group_by_role(tokens)))
    return found


def _choose_shards(
    texts: Sequence[Sequence[str]], words: int, settings: TeachingSettings
) -> list[Shard]:
    """Distinct sentences of about so many words. Each text gives an equal share if it can."""
    generator, chosen = random.Random(0), dict[str | None, list[Written]]()
    for number, lines in enumerate(sorted(texts, key=lambda lines: sum(map(len, lines)))):
        least = words - words // (len(texts) - number)
        order = generator.sample(lines, len(lines))
        for each in (s for line in order for s in split_line(line, 0, "sentences", Habits())):
            if words <= least:
                break
            arabic = sum(is_plain(clean(form)) for form, _, _ in each.words)
            if len(each.words) <= min(2 * arabic, settings.longest) and each.text not in chosen:
                chosen[each.text] = each.words
                words -= len(each.words)
    sentences = generator.sample(list(chosen.values()), len(chosen))
    count = -(-sum(map(len, sentences)) // settings.shard_words)
    # Sentences of one length waste least of a transformer's time.
    return [
        sorted(sentences[i::count], key=lambda s: sum(len(w[0]) + 2 for w in s))
        for i in range(count)
    ]


@dataclass(frozen=True)
class Teacher:
    """Gives a saved course for each shard. The student has a segmenter and a grammar so far."""

    parser: Parser
    student: Model
    least_posterior: float

    def __call__(self, shards: Sequence[Shard]) -> Iterator[Section]:
        assert self.student.segmenter
        stages = self.parser.from_words.stages
        for shard in shards:
            reader = Reader(Course(), self.student.segmenter, self.least_posterior)
            note = _TakeNotes(self, reader, random.Random(len(shard)))
            # The student will see a token with the endings that its CRF gives it.
            pipeline = Pipeline("words", *[s for s in stages if not isinstance(s, Inflect)], note)
            for _ in pipeline.run(
                ParsingBatch.of_words([RawSentence(words=each) for each in shard])
            ):
                pass
            yield reader.course.to_section()


@dataclass(frozen=True)
class _TakeNotes:
    needs: ClassVar[str] = "analyses weighed paths parses encoding converted tokens"
    gives: ClassVar[str] = ""
    teacher: Teacher
    reader: Reader
    generator: random.Random

    def __call__(self, batch: ParsingBatch) -> None:
        parser, course, paths = self.teacher.parser, self.reader.course, batch.paths
        heads, tokens = parser.parts.heads, course.paths(paths)
        assert heads
        schemes: list[Scheme] = parser.model.schemes
        trees = {s: heads.attach(batch.encoding, s, batch.converted.heads) for s in schemes}
        if heads.classes.tags:
            Inflect(heads)(batch)
        tags = [learned_tag(own.upos, own.feats, True) for own in paths.predictions]
        rows = zip(self._weighed(batch), tokens, self._spans(batch), paths.ranges(), strict=True)
        for (lesson, path, spans, (a, b)), parse in zip(rows, batch.parses, strict=True):
            own = {str(s): Attachments(t.heads[a:b], t.relations[a:b]) for s, t in trees.items()}
            if not parse.fallbacks:
                course.lessons.append(course.with_syntax(lesson, path, tags[a:b], own, spans))

    def _spans(self, batch: ParsingBatch) -> Iterator[list[tuple[int, int, int, int]]]:
        forms, grammar = iter(batch.paths.forms), self.teacher.student.grammar
        trees = [Tree.from_outline(each.derivations[0].outline, forms) for each in batch.parses]
        cleaned = [grammar.preparation.clean(tree) or tree for tree in trees]
        return Corpus.from_trees(cleaned, grammar.preparation).spans(grammar.backbone)

    def _weighed(self, batch: ParsingBatch) -> Iterator[Lesson]:
        """The student's candidates for the words as it sees them, with the teacher's weights."""
        forms, is_taught = list[str](), list[bool]()
        for start, end in batch.words.ranges():
            own = batch.words.forms[start:end]
            # The CRF has learned these by heart, and `Reader.raw_text` teaches them better.
            is_taught += [not is_vocalized(" ".join(own), READING_SETTINGS)] * len(own)
            if self.generator.randrange(READING_SETTINGS.vocalized_period // 2):
                own = list(map(clean, own))
            if not self.generator.randrange(READING_SETTINGS.misspelled_period):
                own = misspelled(own, self.generator)
            forms += own
        segmenter = self.reader.segmenter
        analyses = segmenter.word_types.analyze(replace(batch.words, forms=forms))
        weighed = segmenter.crf.weigh(analyses)
        found = self.reader.candidates(analyses, weighed)
        likely = np.flatnonzero(batch.weighed.posteriors > self.reader.least_posterior)
        known: dict[object, float] = {}
        pairs = zip(
            reading_keys(batch.analyses, batch.weighed, likely),
            batch.weighed.posteriors[likely].tolist(),
            strict=True,
        )
        for key, posterior in pairs:
            known[key] = known.get(key, 0) + posterior
        targets = np.array(
            [known.get(key, 0) for key in reading_keys(analyses, weighed, found.choices)]
        )
        return self.reader.lessons(
            analyses, found, _shared(targets, found) * np.array(is_taught)[found.words]
        )


def _shared(targets: NDArray[np.float64], found: Candidates) -> NDArray[np.float64]:
    """Readings that differ only in spelling or endings have one target, so it may be there twice.
    A word whose candidates miss most of the teacher's mass teaches nothing."""
    totals = np.bincount(found.words, targets)[found.words]
    return np.asarray(targets * (totals > 0.5) / np.maximum(totals, 0.5))
