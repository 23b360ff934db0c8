"""Training the stages before the grammar, with a checkpoint of their own."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from shabaka.frontend import switch_steps
from shabaka.lattice.analysis_files import load_analyses
from shabaka.lattice.normalizer import Normalization
from shabaka.lattice.segmenter import Segmenter
from shabaka.lattice.settings import SETTINGS
from shabaka.lattice.step_names import LEXICAL_STEPS
from shabaka.storage.checkpoint import Checkpoint
from shabaka.treebank.files import FilePath
from shabaka.treebank.reading import Treebank


class Trained(NamedTuple):
    segmenter: Segmenter
    normalization: Normalization


def train_segmenter(
    treebank: Treebank,
    analyses_file: FilePath | None,
    encoding: str,
    switches: Mapping[str, bool],
    checkpoint_path: Path | None,
    warn: Callable[[str], None],
) -> Trained:
    """Steps that change the treebank's tokens change them in `treebank`, with a warning."""
    sentences = treebank.sentences
    normalization = switch_steps(Normalization.learn(sentences), switches)
    if changed := normalization.change_treebank(sentences):
        steps = ", ".join(normalization.treebank_steps)
        warn(f"{steps} changed {changed} of the treebank's tokens for training, not in its files")
    analyses = None
    if analyses_file is not None:
        # The steps that look words up in the treebank would give the answers away.
        fair = normalization.switched(off=LEXICAL_STEPS)
        given = load_analyses(analyses_file, sentences, encoding)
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
        checkpoint = Checkpoint(checkpoint_path, words, analyses, SETTINGS)
        segmenter = checkpoint.load(Segmenter.from_section)
    if segmenter is None:
        segmenter = Segmenter.train(sentences, analyses)
        if checkpoint:
            checkpoint.save(segmenter.to_section())
    return Trained(segmenter, replace(normalization, lexicon=segmenter.lexicon))
