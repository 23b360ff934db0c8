"""Training the stages before the grammar, with a checkpoint of their own."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from shabaka.frontend import switch_steps
from shabaka.lattice.analysis_files import load_analyses
from shabaka.lattice.normalizer import Normalization
from shabaka.lattice.segmenter import Segmenter
from shabaka.lattice.settings import SETTINGS
from shabaka.lattice.step_names import LEXICAL_STEPS
from shabaka.storage.checkpoint import Checkpoint
from shabaka.treebank.errors import InputError
from shabaka.treebank.files import FilePath
from shabaka.treebank.reading import Treebank
from shabaka.treebank.scripts import Script
from shabaka.treebank.sentence import Sentence


def learn_normalization(
    treebank: Treebank, switches: Mapping[str, bool], warn: Callable[[str], None]
) -> Normalization:
    """Steps that change the treebank's tokens change them in `treebank`, with a warning."""
    if treebank.record["script"] == Script.OTHER:
        raise InputError(
            "the treebank is not in Arabic script or Buckwalter, and the segmenter knows only "
            "Arabic; use `shabaka train grammar`, or name the script with --script"
        )
    normalization = switch_steps(Normalization.learn(treebank.sentences), switches)
    if changed := normalization.change_treebank(treebank.sentences):
        steps = ", ".join(normalization.treebank_steps)
        warn(f"{steps} changed {changed} of the treebank's tokens for training, not in its files")
    return normalization


def train_segmenter(
    sentences: Sequence[Sentence],
    normalization: Normalization,
    analyses_file: FilePath | None,
    encoding: str,
    checkpoint_path: Path | None,
) -> Segmenter:
    analyses = None
    if analyses_file is not None:
        given = load_analyses(analyses_file, sentences, encoding)
        # The steps that look words up in the treebank would give the answers away.
        fair = normalization.switched(off=LEXICAL_STEPS)
        analyses = [
            [fair.apply(word.form, own) for word, own in zip(sentence.words, lists, strict=True)]
            for sentence, lists in zip(sentences, given, strict=True)
        ]
    checkpoint = segmenter = None
    if checkpoint_path:
        words = [
            (word.form, word.space_after, t.form, t.role, t.lemma, t.upos, t.xpos, t.feats)
            for sentence in sentences
            for word in sentence.words
            for t in word.tokens
        ]
        digests = [hashlib.sha256(repr(each).encode()).digest() for each in analyses or ()]
        checkpoint = Checkpoint(checkpoint_path, words, digests, SETTINGS)
        segmenter = checkpoint.load(Segmenter.from_section)
    if segmenter is None:
        segmenter = Segmenter.train(sentences, analyses)
        if checkpoint:
            checkpoint.save(segmenter.to_section())
    return segmenter
