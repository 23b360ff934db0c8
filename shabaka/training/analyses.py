"""Training the segmenter that has a lexicon, and giving the treebanks' tokens its analyses."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from shabaka.grammar.conversion import with_catib
from shabaka.lattice import answers
from shabaka.lattice.lattice import Lattices, Prediction
from shabaka.lattice.lexicon import Lexicon
from shabaka.lattice.normalization_steps import count_words
from shabaka.lattice.pruning import prune
from shabaka.lattice.reading_training import Examples, GoldSentence, fit_folds, gold_sentence
from shabaka.lattice.reading_weigher import ReadingWeigher, describe
from shabaka.lattice.segmenter import Segmenter
from shabaka.lattice.settings import READING_SETTINGS, SETTINGS, LatticeOptions, ReadingSettings
from shabaka.lattice.splitting import Habits
from shabaka.lattice.usage import Usage
from shabaka.lattice.word_types import Analyses
from shabaka.morphology import lexicon as morphology
from shabaka.morphology.learning import learn_part
from shabaka.morphology.tokenization import retokenize
from shabaka.storage.checkpoint import digest
from shabaka.storage.section import Section, numbered
from shabaka.training.options import GrammarOptions
from shabaka.training.run import Run
from shabaka.training.segmenter import token_lattices
from shabaka.treebank.batch import offsets_of
from shabaka.treebank.folds import deal_folds
from shabaka.treebank.forms import clean
from shabaka.treebank.reading import Treebank, collector_paused
from shabaka.treebank.sentence import Sentence, Token, Word

_BATCH_SENTENCES = 32
# The UD relation of a clitic that is split off, by its UPOS.
_RELATIONS = {"CCONJ": "cc", "ADP": "case", "AUX": "aux", "SCONJ": "mark", "PRON": "nmod"}


class Analyzed(NamedTuple):
    """The treebanks have no clitics left on words that their annotators did not analyze.

    `right` has the analysis that agrees best with each of their tokens, and `predicted` that of
    a segmenter that never saw it: that of its fold, in `by_fold`.
    """

    segmenter: Segmenter
    treebanks: list[Treebank]
    right: Lattices
    predicted: Lattices
    by_fold: list[Segmenter]
    gold: list[GoldSentence]


@collector_paused()
def train(
    run: Run[GrammarOptions],
    treebanks: Sequence[Treebank],
    text: Sequence[str],
    earlier: Segmenter | None = None,
) -> Analyzed:
    """It goes on from an `earlier` segmenter, if there is one."""
    settings, parts = READING_SETTINGS, [morphology.bundled_part()]
    data = [digest(s.words for each in treebanks for s in each.sentences), digest(text)]
    if earlier:
        assert isinstance(earlier.tags, morphology.Lexicon)
        settings, parts = replace(settings, rate=settings.adapting_rate), list(earlier.tags.parts)
        data.append(digest([earlier.weights.steps.tobytes()]))
    saved = run.checkpoint("segmenter", *data, digest(parts[0].arrays.values()), settings)
    section = saved.load_or_make(
        lambda: learn(treebanks, text, parts, settings, run.threads, earlier)
    )
    segmenter, *by_fold = map(Segmenter.from_section, section.parts.values())

    assert isinstance(segmenter.tags, morphology.Lexicon)
    examples, right, repaired = Examples(segmenter.tags, segmenter.usage, settings), [], []
    answered: list[GoldSentence] = []
    for treebank in treebanks:
        sentences = [each for each in treebank.sentences if each.words]
        gold = [gold_sentence(each, with_catib(each, treebank.kind)) for each in sentences]
        answered += gold
        right.append(Lattices.concatenate(list(_right_analyses(segmenter, examples, gold))))
        own = [_with_clitics_split(each, right[-1], i) for i, each in enumerate(sentences)]
        repaired.append(replace(treebank, sentences=own))
    tokens = token_lattices(each for treebank in repaired for each in treebank.sentences)
    tokens.forms, folds = list(map(clean, tokens.forms)), deal_folds(len(tokens))
    tagged = [
        model.tagger.tag(tokens.select(fold)) for model, fold in zip(by_fold, folds, strict=True)
    ]
    predicted = Lattices.concatenate(tagged).select(np.argsort([*chain(*folds)]).tolist())
    analyzed = Analyzed(
        segmenter, repaired, Lattices.concatenate(right), predicted, by_fold, answered
    )
    _show_cases(analyzed, settings.vocalized_period)
    return analyzed


def learn(
    treebanks: Sequence[Treebank],
    text: Sequence[str],
    parts: Sequence[Section],
    settings: ReadingSettings,
    threads: int,
    earlier: Segmenter | None = None,
) -> Section:
    """The segmenter, whose weights are the mean of those of the rest: one without each fold.

    A fold is read with a lexicon that has no entries of its own, so that the weights know how far
    to trust one.
    """
    sentences, gold = [], []
    for treebank in treebanks:
        for each in (each for each in treebank.sentences if each.words):
            sentences.append(retokenize(each) if treebank.kind == "catib" else each)
            gold.append(gold_sentence(sentences[-1], with_catib(sentences[-1], treebank.kind)))
    usage = earlier.usage if earlier else Usage.learn(text) if text else Usage.empty()
    known, folds = morphology.Lexicon(parts), deal_folds(len(sentences))
    whole, *by_fold = (
        morphology.Lexicon([*parts, learn_part([sentences[i] for i in own], known)])
        for own in (sorted({*range(len(gold))} - {*fold}) for fold in [[], *folds])
    )
    examples = [
        list(Examples(lexicon, usage, settings).of_treebank([gold[i] for i in fold if gold[i]]))
        for lexicon, fold in zip(by_fold, folds, strict=True)
    ]
    vocalized = list(Examples(whole, usage, settings).of_raw_text(text))
    weights = fit_folds(
        examples, vocalized, settings, threads, earlier.weights if earlier else None
    )
    mean = replace(weights[0], values=np.mean([each.values for each in weights], 0))
    first = treebanks[0].sentences
    words, habits = (
        Lexicon.learn(count_words(first).items(), earlier.lexicon if earlier else None),
        Habits.learn(first, SETTINGS.run_on_share),
    )
    segmenters = (
        Segmenter(words, usage, lexicon, own.rounded(settings), habits).to_section()
        for lexicon, own in zip([whole, *by_fold], [mean, *weights], strict=True)
    )
    return Section(parts=numbered(segmenters))


def _right_analyses(
    segmenter: Segmenter, examples: Examples, gold: Sequence[GoldSentence]
) -> Iterator[Lattices]:
    """Of the readings that the treebank allows, the likeliest."""
    assert isinstance(segmenter.weigher, ReadingWeigher)
    for first in range(0, len(gold), _BATCH_SENTENCES):
        some = gold[first : first + _BATCH_SENTENCES]
        types, found = zip(*chain(*map(examples.answered, some)), strict=True)
        describe(types, segmenter.usage, READING_SETTINGS)
        analyses = Analyses(offsets_of(map(len, some)), list(types))
        rows = np.concatenate(list(map(answers.answer_rows, types, found)))
        weighed = segmenter.weigher.weigh(analyses, rows)
        yield prune(analyses, weighed, LatticeOptions(top_k=1), segmenter.lexicon)


def _with_clitics_split(sentence: Sentence, right: Lattices, number: int) -> Sentence:
    """Only a UD treebank has tokens whose analysis has clitics. The host stays unanalyzed."""
    arcs, old = iter(right.lattice(number).arcs), sentence.tokens
    sizes = np.bincount(right.words[right.rows(number)]).tolist()
    if sum(sizes) == len(old):
        return sentence
    words, numbers = [], {0: 0}
    heads: list[int | None] = []  # the tokens' new ones, or None if they stay
    for word, size in zip(sentence.words, sizes, strict=True):
        own, first = list(islice(arcs, size)), len(heads) + 1
        if size == len(word.tokens):
            words.append(replace(word, tokens=[replace(token) for token in word.tokens]))
            numbers |= {len(numbers) + i: first + i for i in range(size)}
            heads += [None] * size
            continue
        [host] = word.tokens
        # A preposition hangs from its pronoun.
        base = next(i for i, arc in enumerate(own) if arc.role == "base")
        top = size - 1 if own[base].upos in ("ADP", "SCONJ") else base
        tokens = []
        for i, arc in enumerate(own):
            start, end = (None if host.start is None else host.start + own for own in arc[5:7])
            relation: str | None = _RELATIONS.get(arc.upos or "", "advmod")
            if i > base and own[base].upos == "VERB":
                relation = "obj"
            token = Token(arc.form, start, end, arc.role, upos=arc.upos, feats=dict(arc.feats))
            if i == top:
                token.head, relation = host.head, host.relation
                token.upos, token.feats = ("X", {}) if i == base else (token.upos, token.feats)
            tokens.append(replace(token, relation=relation))
            heads.append(None if i == top else first + top)
        numbers[len(numbers)] = first + top
        words.append(Word(word.form, tokens, word.space_after))
    repaired = replace(sentence, words=words)
    for token, head in zip(repaired.tokens, heads, strict=True):
        token.head = head or (token.head and numbers[token.head])
    return repaired


def _show_cases(analyzed: Analyzed, period: int) -> None:
    """Make some sentences look as if they had their endings, so that the parser learns to trust
    a case that is written."""
    right, predicted = analyzed.right, analyzed.predicted
    for start, end in islice(right.ranges(), period - 1, None, period):
        for i in range(start, end):
            own, case = right.predictions[i], dict(right.predictions[i].feats).get("Case")
            if case and own.upos in ("NOUN", "ADJ", "PROPN", "NUM") and not own.hint.endswith(case):
                own = Prediction(*own[:3], f"{own.hint}-{case}")
            right.predictions[i] = predicted.predictions[i] = own
            predicted.readings[i] = right.readings[i]
