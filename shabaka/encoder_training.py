"""Training the encoder beside a grammar. Only this needs torch."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING

import numpy as np

from shabaka.checkpoints import resumable, stage_path
from shabaka.grammar.corpus import Corpus
from shabaka.lattice.segmenter import Segmenter
from shabaka.lattice.settings import LatticeOptions
from shabaka.model import ENCODER
from shabaka.neural.examples import Analysis, Example
from shabaka.neural.settings import EncoderSettings, VectorSettings
from shabaka.neural.vectors import Vectors, learn_vectors
from shabaka.storage.checkpoint import Checkpoint, digest
from shabaka.storage.section import Section, pack_strings
from shabaka.training_sentences import TrainingSentences
from shabaka.treebank.errors import InputError
from shabaka.treebank.files import read_lines
from shabaka.treebank.reading import Treebank
from shabaka.treebank.sentence import Sentence, Token, Word

if TYPE_CHECKING:
    from shabaka.training import Run, SegmenterOptions

_INSTALL = "install Shabaka with its extra `train`"


def wants_encoder(treebanks: Sequence[Treebank], run: Run) -> bool:
    """Unless the user has said, one is trained if the treebanks are large enough for it."""
    tokens = sum(len(sentence.tokens) for each in treebanks for sentence in each.sentences)
    if run.encoder is False or (run.encoder is None and tokens < EncoderSettings.least_tokens):
        return False
    if find_spec("torch"):
        return True
    if run.encoder:
        raise InputError(f"training the encoder needs torch; {_INSTALL}")
    run.warn(f"without torch the model gets no encoder, so is slower and less accurate; {_INSTALL}")
    return False


def train_encoder(
    treebanks: Sequence[Treebank],
    sentences: TrainingSentences,
    segmenter: Segmenter,
    options: SegmenterOptions,
    run: Run,
) -> Section:
    from shabaka.neural.training import Trainer  # It imports torch.

    vectors = _vectors(treebanks, segmenter, options, run)
    corpus = Corpus.from_trees(sentences.trees, run.preparation)
    examples = _examples(treebanks, sentences, corpus)
    settings = EncoderSettings(epochs=run.epochs or EncoderSettings.epochs, seed=run.settings.seed)
    identity = digest(examples), digest(vectors.keys), corpus.backbone.names, settings
    path = run.checkpoint and stage_path(run.checkpoint, ENCODER)
    run.announce("training the encoder")
    return Trainer(examples, vectors, corpus.backbone.names, settings).train(
        Checkpoint(path, *identity) if path else None,
        run.threads,
        lambda epoch, loss: run.report(
            f"encoder, epoch {epoch} of {settings.epochs}: loss {loss:.3f}"
        ),
    )


def _examples(
    treebanks: Sequence[Treebank], sentences: TrainingSentences, corpus: Corpus
) -> list[Example]:
    kinds = [each.kind for each in treebanks for sentence in each.sentences if sentence.words]
    pairs = zip(sentences.lattices, corpus.spans(), strict=True)
    examples = [Example(lattice.arcs, spans=spans) for lattice, spans in pairs]
    for scheme, gold in sentences.gold.items():
        for example, sentence, kind in zip(examples, gold, kinds, strict=False):
            tokens = sentence.tokens
            heads, relations = [t.head or 0 for t in tokens], [t.relation or "" for t in tokens]
            is_converted = scheme == "catib" and kind == "ud"
            example.analyses[scheme] = Analysis(heads, relations, is_converted)
            if scheme == "ud" and all(token.upos for token in tokens):
                example.tags = [(t.upos or "", tuple(sorted(t.feats.items()))) for t in tokens]
    return examples


def _vectors(
    treebanks: Sequence[Treebank], segmenter: Segmenter, options: SegmenterOptions, run: Run
) -> Vectors:
    """From the unlabelled text and the treebanks' own."""
    lines = [line for path in options.unlabelled for line in read_lines(path, options.encoding)]
    lines += (" ".join(w.form for w in s.words) for each in treebanks for s in each.sentences)
    segment = partial(_segment, segmenter.using(None, LatticeOptions(top_k=1)))
    settings = VectorSettings()

    def learn() -> Section:
        keys, values = learn_vectors(lines, segment, settings)
        return Section(arrays={"keys": pack_strings(keys), "values": values})

    run.announce("learning word vectors")
    section = resumable(run.checkpoint, "vectors", (digest(lines), settings), learn)
    return Vectors(section.strings("keys"), section.array("values", np.float32, (None, None)))


def _segment(segmenter: Segmenter, word: str) -> list[str]:
    return [arc.form for arc in segmenter.lattice(Sentence([Word(word, [Token(word)])])).arcs]
