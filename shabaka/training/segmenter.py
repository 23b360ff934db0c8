"""Training the stages before the grammar."""

from collections.abc import Iterable, Sequence

import numpy as np

from shabaka.lattice.analysis_files import load_analyses
from shabaka.lattice.lattice import Lattices, Prediction
from shabaka.lattice.normalization import LEXICAL_STEPS, Normalization
from shabaka.lattice.segmenter import Segmenter
from shabaka.lattice.settings import SETTINGS
from shabaka.lattice.training import train_segmenter
from shabaka.lattice.usage import Usage
from shabaka.lattice.word_types import Given
from shabaka.storage.checkpoint import digest
from shabaka.storage.section import Section
from shabaka.training.options import ModelOptions, TrainingOptions, listed
from shabaka.training.run import Run
from shabaka.treebank.batch import Tokens
from shabaka.treebank.files import read_lines
from shabaka.treebank.reading import Treebank
from shabaka.treebank.sentence import Sentence

# A segmenter, and the tags of its training tokens by models that never saw them.
Trained = tuple[Segmenter, list[Prediction]]


def normalize(treebanks: Sequence[Treebank], options: ModelOptions) -> Normalization:
    """Learned from the first treebank. Steps that change tokens change them in all."""
    first, *others = treebanks
    first.require_arabic("has a segmenter; use `shabaka train grammar`")
    normalization = Normalization.learn(first.sentences).with_switches(options.normalization or {})
    if changed := normalization.change_treebank(first.sentences):
        steps = ", ".join(normalization.treebank_steps)
        options.warn(
            f"{steps} changed {changed} of the treebank's tokens for training, not in its files"
        )
    for other in others:
        other.require_arabic("can be added to Arabic")
        normalization.change_treebank(other.sentences)
    return normalization


def read_analyses(
    sentences: Sequence[Sentence], normalization: Normalization, options: ModelOptions
) -> list[Given]:
    if options.analyses is None:
        return []
    given = load_analyses(options.analyses, sentences, options.encoding, options.warn)
    # The steps that look words up in the treebank would give the answers away.
    fair = normalization.switched(off=LEXICAL_STEPS)
    return [
        [fair.apply(word.form, own) for word, own in zip(sentence.words, lists, strict=True)]
        for sentence, lists in zip(sentences, given, strict=True)
    ]


def read_unlabelled(options: ModelOptions) -> list[list[str]]:
    """Each file's lines."""
    return [list(read_lines(path, options.encoding)) for path in listed(options.unlabelled)]


def train(
    run: Run[TrainingOptions],
    sentences: Sequence[Sentence],
    analyses: Sequence[Given] = (),
    text: Sequence[str] = (),
) -> Trained:
    def learn() -> Section:
        usage = Usage.learn(text) if text else None
        segmenter, tagged = train_segmenter(sentences, analyses, run.threads, usage=usage)
        numbers: dict[Prediction, int] = {}
        tags = [numbers.setdefault(each, len(numbers)) for each in Lattices.of(tagged).predictions]
        parts = {"segmenter": segmenter.to_section()}
        return Section({"tags": list(numbers)}, {"tags": np.array(tags, np.int32)}, parts)

    data = map(digest, ((each.words for each in sentences), analyses, text))
    section = run.checkpoint("segmenter", *data, SETTINGS).load_or_make(learn)
    known = [
        Prediction(upos, xpos, tuple(map(tuple, feats)), hint)
        for upos, xpos, feats, hint in section.meta["tags"]
    ]
    tags = section.array("tags", np.int32, below=len(known)).tolist()
    return Segmenter.from_section(section.parts["segmenter"]), [known[i] for i in tags]


def token_lattices(sentences: Iterable[Sentence]) -> Lattices:
    """The one path of each sentence that has words."""
    return Lattices.from_tokens(Tokens.of([each.words for each in sentences if each.words]))
