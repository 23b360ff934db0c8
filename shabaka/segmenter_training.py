"""Training the stages before the grammar, with a checkpoint of their own."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from shabaka.lattice.analysis_files import load_analyses
from shabaka.lattice.lattice import Lattice
from shabaka.lattice.normalization import LEXICAL_STEPS, Normalization
from shabaka.lattice.segmenter import Segmenter
from shabaka.lattice.settings import SETTINGS
from shabaka.lattice.training import train_segmenter
from shabaka.lattice.usage import Usage
from shabaka.storage.checkpoint import Checkpoint, digest
from shabaka.storage.section import Section
from shabaka.treebank.files import read_lines
from shabaka.treebank.reading import Treebank
from shabaka.treebank.sentence import Sentence

if TYPE_CHECKING:
    from shabaka.training import SegmenterOptions


def learn_normalization(
    treebank: Treebank, switches: Mapping[str, bool], warn: Callable[[str], None]
) -> Normalization:
    """Steps that change the treebank's tokens change them in `treebank`, with a warning."""
    treebank.require_arabic("has a segmenter; use `shabaka train grammar`")
    normalization = Normalization.learn(treebank.sentences).with_switches(switches)
    if changed := normalization.change_treebank(treebank.sentences):
        steps = ", ".join(normalization.treebank_steps)
        warn(f"{steps} changed {changed} of the treebank's tokens for training, not in its files")
    return normalization


class Trained(NamedTuple):
    """The segmenter, and each training sentence's own tokens with their jackknifed tags."""

    segmenter: Segmenter
    tagged: list[Lattice]

    def to_section(self) -> Section:
        numbers: dict[object, int] = {}
        labels = [
            numbers.setdefault((arc.upos, arc.xpos, arc.feats, arc.hint), len(numbers))
            for lattice in self.tagged
            for arc in lattice.arcs
        ]
        parts = {"segmenter": self.segmenter.to_section()}
        return Section({"labels": list(numbers)}, {"labels": np.array(labels, np.int32)}, parts)

    @classmethod
    def from_section(cls, section: Section, sentences: Sequence[Sentence]) -> Trained:
        fields = [
            {"upos": upos, "xpos": xpos, "feats": tuple(map(tuple, feats)), "hint": hint}
            for upos, xpos, feats, hint in section.meta["labels"]
        ]
        labels = iter(section.array("labels", np.int32, below=len(fields)).tolist())
        tagged = [
            Lattice([arc._replace(**fields[next(labels)]) for arc in lattice.arcs])
            for lattice in map(Lattice.from_sentence, sentences)
        ]
        return cls(Segmenter.from_section(section.parts["segmenter"]), tagged)


def train_or_resume(
    sentences: Sequence[Sentence],
    normalization: Normalization | None,
    options: SegmenterOptions,
    threads: int,
    checkpoint_path: Path | None,
    warn: Callable[[str], None] = warnings.warn,
) -> Trained:
    analyses = None
    if normalization and options.analyses is not None:
        given = load_analyses(options.analyses, sentences, options.encoding, warn)
        # The steps that look words up in the treebank would give the answers away.
        fair = normalization.switched(off=LEXICAL_STEPS)
        analyses = [
            [fair.apply(word.form, own) for word, own in zip(sentence.words, lists, strict=True)]
            for sentence, lists in zip(sentences, given, strict=True)
        ]
    text = [line for path in options.unlabelled for line in read_lines(path, options.encoding)]
    checkpoint = None
    if checkpoint_path:
        digests = map(digest, ((each.words for each in sentences), analyses or (), text))
        checkpoint = Checkpoint(checkpoint_path, *digests, SETTINGS)
        if resumed := checkpoint.load(lambda saved: Trained.from_section(saved, sentences)):
            return resumed
    usage = Usage.learn(text) if text else None
    trained = Trained(*train_segmenter(sentences, analyses, threads, usage=usage))
    if checkpoint:
        checkpoint.save(trained.to_section())
    return trained
