"""Training the encoder beside a grammar. Only this needs torch."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from importlib.util import find_spec
from itertools import chain
from typing import NamedTuple

import numpy as np
import regex

from shabaka.lattice.pruning import prune
from shabaka.lattice.segmenter import Segmenter
from shabaka.lattice.settings import LatticeOptions
from shabaka.lattice.vectors import learn_vectors, number_words
from shabaka.model import ENCODER, Model, Scheme
from shabaka.neural.encoder import INSTALL_LARGE
from shabaka.neural.lessons import Course, Vectors
from shabaka.neural.settings import EncoderSettings, VectorSettings
from shabaka.pipeline import Parser
from shabaka.storage.checkpoint import digest
from shabaka.storage.section import Section, pack_strings
from shabaka.training.analyses import Analyzed
from shabaka.training.lessons import Reader
from shabaka.training.options import AdaptingOptions, ModelOptions
from shabaka.training.run import Run
from shabaka.training.sentences import TrainingSentences
from shabaka.training.teaching import Teacher, taught_sentences, taught_shards
from shabaka.treebank.batch import Words
from shabaka.treebank.errors import InputError
from shabaka.treebank.forms import token_key
from shabaka.treebank.reading import Treebank
from shabaka.treebank.sentence import Sentence, Token, Word

_INSTALL = "install Shabaka with its extra `train`"
_WORD = regex.compile(r"[\p{L}\p{M}]+|\d+|\S")
_BATCH_WORDS = 1000
# The kernels' least width of a table.
_LEAST_SIZE = 16
# There are few sentence boundaries to learn from.
_END_PASSES = 2


class Trained(NamedTuple):
    """`held_out` has a teacher's trees, by scheme, for sentences that the encoder never saw."""

    section: Section
    held_out: dict[Scheme, list[Sentence]]


def is_wanted(treebanks: Sequence[Treebank], options: ModelOptions) -> bool:
    """Unless the user has said, one is trained if the treebanks are large enough for it."""
    tokens = sum(len(sentence.tokens) for each in treebanks for sentence in each.sentences)
    if options.encoder or options.transformer or options.teacher:
        require_torch(bool(options.transformer))
    elif options.encoder is False or tokens < EncoderSettings.least_tokens:
        return False
    elif not find_spec("torch"):
        options.warn(
            f"without torch the model gets no encoder, so is slower and less accurate; {_INSTALL}"
        )
        return False
    return True


def require_torch(has_transformer: bool) -> None:
    for name in ("torch", "transformers", "peft") if has_transformer else ("torch",):
        if not find_spec(name):
            remedy = INSTALL_LARGE if has_transformer else _INSTALL
            raise InputError(f"training the encoder needs {name}; {remedy}")


def train(
    run: Run[ModelOptions],
    sentences: TrainingSentences,
    student: Model,
    analyzed: Analyzed | None,
    texts: Sequence[Sequence[str]],
    teacher: Parser | None,
) -> Trained:
    """The `student` has the stages before the encoder. `texts` are the unlabelled files."""
    from shabaka.neural.training import Trainer  # It imports torch.

    options, settings, segmenter = run.options, EncoderSettings(), student.segmenter
    assert segmenter
    if options.transformer:
        settings = settings.with_transformer(options.transformer)
    elif teacher:
        settings = settings.with_teacher()
    settings = replace(settings, epochs=options.epochs or settings.epochs, seed=options.seed)
    backbone, course, text = student.grammar.backbone, Course(), list(chain(*texts))
    words = (each.words for treebank in sentences.treebanks for each in treebank.sentences)
    data: list[object] = [
        *map(digest, (words, sentences.lattices.predictions, text)),
        backbone.names,
    ]
    data.append(settings.least_posterior)

    def make_lessons() -> Section:
        reader = Reader(Course(), segmenter, settings.least_posterior)
        reader.course.lessons += reader.treebanks(sentences, backbone, analyzed)
        if analyzed:
            reader.course.lessons += reader.raw_text(analyzed, text)
        if options.transformer:
            reader.course.lessons += [*reader.ends(sentences.treebanks[0].sentences)] * _END_PASSES
        return reader.course.to_section()

    course.add(run.checkpoint("lessons", *data, options.transformer).load_or_make(make_lessons))
    vectors, held_out = _vectors(run, sentences, segmenter, text), Course()
    if teacher:
        assert teacher.model.origin
        data += teacher.model.origin.digest, options.taught_words
        notes = Teacher(teacher, student, settings.least_posterior)
        for number, section in enumerate(taught_shards(run, notes, texts, data)):
            (held_out if number == 1 else course).add(section)
    trainer = Trainer.new(course, len(sentences.trees), vectors, backbone.names, settings)
    section = trainer.train(run.checkpoint(ENCODER, *data, settings), run.threads, run.report)
    return Trained(section, taught_sentences(held_out))


def adapt(
    run: Run[AdaptingOptions],
    sentences: TrainingSentences,
    model: Model,
    analyzed: Analyzed,
    earlier: Section,
    held_out: slice,
) -> Section:
    from shabaka.neural.training import Trainer  # It imports torch.

    options, backbone = run.options, model.grammar.backbone
    settings = EncoderSettings(**earlier.meta["settings"])
    reader = Reader(Course(), analyzed.segmenter, settings.least_posterior)
    lessons = reader.course.lessons
    lessons += reader.treebanks(sentences, backbone, analyzed)
    del lessons[held_out]
    if settings.transformer:
        lessons += reader.ends(sentences.treebanks[0].sentences)
    settings = settings.for_adapting(sum(len(each.words) for each in lessons))
    settings = replace(settings, epochs=options.epochs or settings.epochs, seed=options.seed)
    trainer = Trainer.going_on(
        earlier, reader.course, backbone.names, settings, options.transformer
    )
    data = digest(table.tobytes() for each in lessons for table in each)
    saved = run.checkpoint(ENCODER, data, earlier.meta, backbone.names, settings)
    return trainer.train(saved, run.threads, run.report)


def _vectors(
    run: Run[ModelOptions], sentences: TrainingSentences, segmenter: Segmenter, text: list[str]
) -> Vectors:
    """From the unlabelled `text` and the treebanks' own. A transformer has its own."""
    if run.options.transformer:
        return Vectors([], np.zeros((0, _LEAST_SIZE), np.float32))
    own = (s.words for each in sentences.treebanks for s in each.sentences)
    lines, sizes = text + [" ".join(word.form for word in words) for words in own], VectorSettings()
    saved = run.checkpoint("vectors", digest(lines), sizes).load_or_make(
        lambda: token_vectors(lines, segmenter, sizes)
    )
    return Vectors(saved.strings("keys"), saved.array("values", np.float32, (None, None)))


def token_vectors(lines: Iterable[str], segmenter: Segmenter, settings: VectorSettings) -> Section:
    """The keys and values of `Vectors`, which a tiny text has none of."""
    words, text = number_words([*found, "\n"] for found in map(_WORD.findall, lines) if found)
    common = words[: (np.bincount(text) >= settings.least_segmented).sum()]
    common = [word for word in common if word[0].isalpha()]
    split = dict(zip(common, _segment(segmenter, common), strict=True))
    tokens = [list(map(token_key, split.get(word, [word]))) for word in words]
    keys, text = number_words(map(tokens.__getitem__, text))
    count = min(settings.tokens, int((np.bincount(text) >= settings.least_count).sum()))
    count *= count > settings.size
    contexts = np.arange(len(keys))
    contexts[min(settings.contexts, count) :] = -1
    values = learn_vectors(text, count, contexts, settings.size, settings.window, "information")
    return Section(arrays={"keys": pack_strings(keys[:count]), "values": values})


def _segment(segmenter: Segmenter, words: Sequence[str]) -> Iterator[list[str]]:
    """Each word's likeliest tokens, out of context."""
    for first in range(0, len(words), _BATCH_WORDS):
        alone = [[Word(word, [Token(word)])] for word in words[first : first + _BATCH_WORDS]]
        found, best = segmenter.word_types.analyze(Words.of(alone)), LatticeOptions(top_k=1)
        paths = prune(found, segmenter.weigher.weigh(found), best, segmenter.lexicon)
        yield from (paths.forms[a:b] for a, b in paths.ranges())
