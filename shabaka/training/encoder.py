"""Training the encoder beside a grammar. Only this needs torch."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import regex

from shabaka.grammar.corpus import Corpus
from shabaka.lattice.pruning import prune
from shabaka.lattice.segmenter import Segmenter
from shabaka.lattice.settings import LatticeOptions
from shabaka.lattice.vectors import learn_vectors, number_words
from shabaka.model import ENCODER
from shabaka.neural.lessons import Course, Vectors
from shabaka.neural.settings import EncoderSettings, VectorSettings
from shabaka.storage.checkpoint import digest
from shabaka.storage.section import Section, pack_strings
from shabaka.training.analyses import Analyzed
from shabaka.training.lessons import Reader
from shabaka.training.options import ModelOptions
from shabaka.training.run import Run
from shabaka.training.sentences import TrainingSentences
from shabaka.treebank.batch import Words
from shabaka.treebank.errors import InputError
from shabaka.treebank.forms import token_key
from shabaka.treebank.reading import Treebank
from shabaka.treebank.sentence import Token, Word

_INSTALL = "install Shabaka with its extra `train`"
_WORD = regex.compile(r"[\p{L}\p{M}]+|\d+|\S")
_BATCH_WORDS = 1000
# The kernels' least width of a table.
_LEAST_SIZE = 16
# There are few sentence boundaries to learn from.
_END_PASSES = 2


def is_wanted(treebanks: Sequence[Treebank], options: ModelOptions) -> bool:
    """Unless the user has said, one is trained if the treebanks are large enough for it."""
    tokens = sum(len(sentence.tokens) for each in treebanks for sentence in each.sentences)
    if not (tokens >= EncoderSettings.least_tokens if options.encoder is None else options.encoder):
        return False
    if find_spec("torch"):
        return True
    if options.encoder:
        raise InputError(f"training the encoder needs torch; {_INSTALL}")
    options.warn(
        f"without torch the model gets no encoder, so is slower and less accurate; {_INSTALL}"
    )
    return False


def train(
    run: Run[ModelOptions],
    sentences: TrainingSentences,
    segmenter: Segmenter,
    analyzed: Analyzed | None,
    text: list[str],
) -> Section:
    from shabaka.neural.training import Trainer  # It imports torch.

    options, settings = run.options, EncoderSettings(seed=run.options.seed)
    if options.transformer:
        settings = settings.with_transformer(options.transformer)
    settings = replace(settings, epochs=options.epochs or settings.epochs)
    corpus = Corpus.from_trees(sentences.trees, sentences.preparation)
    symbols, course = corpus.backbone.names, Course()
    words = (each.words for treebank in sentences.treebanks for each in treebank.sentences)
    data = *map(digest, (words, sentences.lattices.predictions, text)), symbols

    def make_lessons() -> Section:
        reader = Reader(Course(), segmenter, settings.least_posterior)
        reader.course.lessons += reader.treebanks(sentences, corpus, analyzed)
        if analyzed:
            reader.course.lessons += reader.raw_text(analyzed, text)
        if options.transformer:
            reader.course.lessons += [*reader.ends(sentences.treebanks[0].sentences)] * _END_PASSES
        return reader.course.to_section()

    kind = settings.least_posterior, bool(options.transformer)
    course.add(run.checkpoint("lessons", *data, kind).load_or_make(make_lessons))
    vectors = _vectors(run, sentences, segmenter, text)
    trainer = Trainer(course, len(sentences.trees), vectors, symbols, settings)

    def report(epoch: int, losses: dict[str, float]) -> None:
        parts = ", ".join(f"{name} {loss:.3f}" for name, loss in losses.items())
        run.report(f"encoder, epoch {epoch} of {settings.epochs}: loss on {parts}")

    return trainer.train(run.checkpoint(ENCODER, *data, settings), run.threads, report)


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
