"""The encoder's lessons: from treebanks, and from what raw text tells by itself."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from shabaka.grammar.backbone import Backbone
from shabaka.grammar.corpus import Corpus
from shabaka.lattice.boundaries import surroundings
from shabaka.lattice.full_analyses import ENDINGS
from shabaka.lattice.reading_training import Example, Examples
from shabaka.lattice.segmenter import Segmenter
from shabaka.lattice.settings import READING_SETTINGS
from shabaka.lattice.weighing import Weighed
from shabaka.lattice.word_types import Analyses
from shabaka.morphology.lexicon import Lexicon
from shabaka.neural.candidates import Candidates
from shabaka.neural.inputs import Seen
from shabaka.neural.lessons import ALLOWED, Attachments, Course, Lesson, Tag
from shabaka.parser_ext import crf
from shabaka.training.analyses import Analyzed
from shabaka.training.sentences import TrainingSentences
from shabaka.treebank.batch import Pairs, Words, offsets_of, written
from shabaka.treebank.folds import deal_folds
from shabaka.treebank.forms import model_key
from shabaka.treebank.sentence import Sentence

_BATCH_SENTENCES = 64


@dataclass(frozen=True)
class Reader:
    """Makes a course's lessons. `least_posterior` is the encoder's."""

    course: Course
    segmenter: Segmenter
    least_posterior: float

    def candidates(self, analyses: Analyses, weighed: Weighed) -> Candidates:
        return Candidates.of(analyses, weighed, self.least_posterior)

    def lessons(
        self, analyses: Analyses, candidates: Candidates, targets: NDArray[np.float64]
    ) -> Iterator[Lesson]:
        forms = [model_key(each.form) for each in analyses.types]
        return self.course.read(forms, analyses.offsets, candidates, targets)

    def treebanks(
        self, sentences: TrainingSentences, backbone: Backbone, analyzed: Analyzed | None
    ) -> Iterator[Lesson]:
        """Each sentence's words are weighed by a CRF that never saw it."""
        kinds = [each.kind for each in sentences.treebanks for s in each.sentences if s.words]
        words = self._held_out(analyzed) if analyzed else self._tagged(sentences)
        all_spans = Corpus.from_trees(sentences.trees, sentences.preparation).spans(backbone)
        rows = zip(words, self.course.paths(sentences.lattices), all_spans, kinds, strict=True)
        for i, (lesson, path, spans, kind) in enumerate(rows):
            trees = {k: gold[i].tokens for k, gold in sentences.gold.items() if i < len(gold)}
            attachments = {
                str(scheme): Attachments(
                    [token.head or 0 for token in tokens],
                    [token.relation or "" for token in tokens],
                    is_converted=scheme == "catib" and kind == "ud",
                )
                for scheme, tokens in trees.items()
            }
            tagged = trees.get("ud", ())
            tags = [learned_tag(t.upos, (*t.feats.items(),), bool(analyzed)) for t in tagged]
            tags *= all(token.upos for token in tagged)
            yield self.course.with_syntax(lesson, path, tags, attachments, spans)

    def raw_text(self, analyzed: Analyzed, text: Sequence[str]) -> Iterator[Lesson]:
        """Those that the CRF had, as `fit_folds` dealt them."""
        examples, folds = list(_examples(self.segmenter).of_raw_text(text)), analyzed.by_fold
        for number, model in enumerate(folds):
            for lesson in self._answered(model, examples[number :: len(folds)], anchors=True):
                words, _, targets = lesson.candidates.T
                if np.isin(words[targets == 0], words[targets == ALLOWED]).any():
                    yield lesson

    def ends(self, sentences: Sequence[Sentence]) -> Iterator[Lesson]:
        """Whether a sentence ends at each stop inside a paragraph, if the treebank marks those."""
        starts = np.cumsum([any(k.startswith("newpar") for k in s.comments) for s in sentences])
        for number, group in groupby(zip(starts, sentences, strict=True), lambda pair: pair[0]):
            parts = [written(sentence.words) for _, sentence in group]
            true = offsets_of(map(len, parts))
            for place, words, own in surroundings(
                [w for each in parts for w in each] * bool(number)
            ):
                analyses = self.segmenter.word_types.analyze(Words.of_rows([words]))
                found = self.candidates(analyses, self.segmenter.weigher.weigh(analyses))
                [lesson] = self.lessons(analyses, found, np.zeros(len(found.words)))
                yield lesson._replace(ends=np.array([[own, place in true]], np.int32))

    def _held_out(self, analyzed: Analyzed) -> list[Lesson]:
        found: dict[int, Lesson] = {}
        for model, fold in zip(analyzed.by_fold, deal_folds(len(analyzed.gold)), strict=True):
            examples = list(_examples(model).of_treebank([analyzed.gold[i] for i in fold]))
            found |= zip(fold, self._answered(model, examples, anchors=False), strict=True)
        return [found[i] for i in range(len(found))]

    def _answered(
        self, model: Segmenter, examples: Sequence[Example], anchors: bool
    ) -> Iterator[Lesson]:
        """Writers mark some passives and no active. With `anchors`, a word that may be one and is
        unmarked keeps the CRF's odds, or every verb in such text would come to be a passive."""
        for first in range(0, len(examples), _BATCH_SENTENCES):
            some = examples[first : first + _BATCH_SENTENCES]
            types = [word for each in some for word in each.types]
            analyses = Analyses(offsets_of(len(each.types) for each in some), types)
            weighed = model.weigher.weigh(analyses)
            kinds = np.frombuffer(b"".join([each.rows.kinds for each in types]), np.uint8)
            is_right = np.concatenate([each.answers for each in some])[kinds == crf.LATER_TOKEN] > 0
            found = self.candidates(analyses, weighed)
            targets = ALLOWED * is_right[found.choices]
            if anchors:
                is_passive = [".Pass" in each.hint for each in found.tokens.predictions]
                doubtful = np.setdiff1d(
                    found.words[found.owners[is_passive]], weighed.words[is_right]
                )
                targets += np.exp(found.priors) * np.isin(found.words, doubtful)
            yield from self.lessons(analyses, found, targets)

    def _tagged(self, sentences: TrainingSentences) -> Iterable[Lesson]:
        """Without a lexicon a word has one candidate, and the encoder does not learn to weigh."""
        words = Words.of(
            [s.words for each in sentences.treebanks for s in each.sentences if s.words]
        )
        numbers, arcs = np.arange(len(words.forms)), sentences.lattices
        priors = np.zeros(len(numbers))
        found = Candidates(numbers, numbers, priors, Seen.of(arcs), arcs.word_rows(words))
        return self.course.read(list(map(model_key, words.forms)), words.offsets, found, priors)


def _examples(segmenter: Segmenter) -> Examples:
    assert isinstance(segmenter.tags, Lexicon)
    return Examples(segmenter.tags, segmenter.usage, READING_SETTINGS)


def learned_tag(upos: str | None, feats: Pairs, has_analysis: bool) -> Tag:
    """Of a lexicon's analysis, the tagger learns only the word class and the endings."""
    kept = (*ENDINGS, "Aspect", "Voice")
    return upos or "", tuple(sorted(pair for pair in feats if pair[0] in kept or not has_analysis))
