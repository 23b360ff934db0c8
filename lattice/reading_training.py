"""Training the CRF over a lexicon's readings: from treebanks, and from vowels in raw text."""

from __future__ import annotations

import random
import re
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shabaka.lattice import answers
from shabaka.lattice.answers import Answers, Gold
from shabaka.lattice.full_analyses import LexiconAnalyzer
from shabaka.lattice.reading_weigher import Rows, describe, hashed_batch, reading_kernel, templates
from shabaka.lattice.settings import ReadingSettings
from shabaka.lattice.splitting import Habits, split_line, split_words
from shabaka.lattice.tagging import token_analysis
from shabaka.lattice.usage import Usage
from shabaka.lattice.weights import RoundedWeights, Weights
from shabaka.lattice.word_types import WordType, WordTypes
from shabaka.morphology.lexicon import Lexicon
from shabaka.parser_ext import crf
from shabaka.treebank.batch import Words, Written, offsets_of, transposed
from shabaka.treebank.forms import clean
from shabaka.treebank.sentence import Sentence, Word

# A sentence's words, each with what its treebank says of its tokens.
GoldSentence = Sequence[tuple[Word, tuple[Gold, ...]]]

_VOWEL, _LETTER = re.compile("[\u064b-\u0652]"), re.compile("[\u0621-\u064a]")
_MARKED = re.compile("(?<![\u0621-\u0652])[وف]?س?[\u0621-\u064a]\u064f")
# A short one, with a word that may be a verb in the second person.
_QUESTION = re.compile(r"^(?=.{,100}؟).*(\b[أوفس]?ت|^(هل|ماذا|متى|أين|كيف|لماذا) \w+ت\b)")
_STATEMENT = re.compile(
    rf"(?:^|(?<=[.:–] ))(?=أ|[^.؟!]{{,60}}\b[وف]?(?:أت|{'|'.join(answers.KIN)}))[^.؟!]{{,100}}\."
)
# What people type, each kind through a whole sentence.
_MISSPELLINGS = [
    (re.compile(right), wrong)
    for right, wrong in [
        ("ة$", "ه"),
        ("[أإآ]", "ا"),
        ("ي$", "ى"),
        ("ى$", "ي"),
        ("(?<=^)ا(?!ل)", "إ"),
    ]
]
_CHANCES = (0.6, 0.7, 0.3, 0.2, 0.1)
_BATCH_SENTENCES, _BATCH_WORDS = 16, 1000


class Example(NamedTuple):
    types: Sequence[WordType]
    answers: NDArray[np.uint64]  # for the words' rows

    @property
    def words(self) -> list[Rows]:
        return [each.rows for each in self.types]


class Examples:
    """Makes them with one lexicon."""

    def __init__(self, lexicon: Lexicon, usage: Usage, settings: ReadingSettings) -> None:
        self.analyzer, self._usage, self._settings = LexiconAnalyzer(lexicon), usage, settings
        self._word_types = WordTypes(self.analyzer, self.analyzer, cached_words=10**9)
        self._answers: dict[tuple[WordType, object], tuple[WordType, Answers]] = {}
        self._generator = random.Random(0)

    def of_treebank(self, sentences: Sequence[GoldSentence]) -> Iterator[Example]:
        for sentence in sentences:
            yield self._example(*zip(*self.answered(sentence), strict=True))

    def answered(self, sentence: GoldSentence) -> list[tuple[WordType, Answers]]:
        """A word whose split the lexicon lacks has that split alone."""
        types = self._bare(Words.of([[word for word, _ in sentence]]))
        for each, (word, gold) in zip(types, sentence, strict=True):
            if (each, gold) not in self._answers:
                own = each
                if not (found := answers.by_tokens(own, gold, self._usage)):
                    analysis = token_analysis([(token.form, token.role) for token in word.tokens])
                    own = self._word_types.given(each.form, [analysis])
                    found = answers.by_tokens(own, gold, self._usage)
                self._answers[each, gold] = own, found
        return [self._answers[each, gold] for each, (_, gold) in zip(types, sentence, strict=True)]

    def of_raw_text(self, lines: Iterable[str]) -> Iterator[Example]:
        """Without their vowels: the sentences that have most of them; the words around some that
        begin with a damma, which is how writers mark a passive; questions put to someone; and
        statements that could be taken for questions."""
        runs: list[list[Written]] = []
        statements: list[list[Written]] = []
        marked, reach = count(), self._settings.marked_reach
        for line in lines:
            if (has_vowels := is_vocalized(line, self._settings)) or "؟" in line:
                for each in split_line(line, 0, "sentences", Habits()):
                    text = each.text or ""
                    if is_vocalized(text, self._settings) if has_vowels else _QUESTION.search(text):
                        runs.append(each.words)
            elif _MARKED.search(line) and not next(marked) % self._settings.marked_period:
                words = split_words(line, 0)
                places = (i for i, (form, _, _) in enumerate(words) if _MARKED.match(form))
                # An encoder would learn that the word in the middle is a passive.
                shifted = (i + self._generator.randint(-reach // 2, reach // 2) for i in places)
                runs += [words[max(i - reach, 0) : i + reach + 1] for i in shifted]
            else:
                statements += [split_words(each, 0) for each in _STATEMENT.findall(line)]
        written = list({form: None for run in runs for form, _, _ in run if _VOWEL.search(form)})
        known: dict[str, Answers] = {}
        for first in range(0, len(written), _BATCH_WORDS):
            some = written[first : first + _BATCH_WORDS]
            known |= zip(some, map(answers.by_vowels, self.analyzer.analyze_all(some)), strict=True)
            self._word_types.of(list(map(clean, some)))
        for run in runs:
            types = self._bare(Words([0, len(run)], *transposed(run, 3)))
            found = answers.addressed(types, [known.get(form, {}) for form, _, _ in run])
            if any(found):
                yield self._example(types, found)
        for run in statements:
            types = self._bare(Words([0, len(run)], *transposed(run, 3)))
            if any(found := answers.stated(types)):
                yield self._example(types, found)

    def _bare(self, words: Words) -> list[WordType]:
        """With its vowels, a word would leave nothing to learn."""
        return self._word_types.analyze(replace(words, forms=list(map(clean, words.forms)))).types

    def _example(self, types: Sequence[WordType], found: Sequence[Answers]) -> Example:
        if not self._generator.randrange(self._settings.misspelled_period):
            pairs = zip(types, misspelled([e.form for e in types], self._generator), strict=True)
            types = [e if form == e.form else self._word_types.of([form])[0] for e, form in pairs]
        describe(types, self._usage, self._settings)
        return Example(types, np.concatenate(list(map(answers.answer_rows, types, found))))


def is_vocalized(text: str, settings: ReadingSettings) -> bool:
    vowels = len(_VOWEL.findall(text))
    return vowels > 0 and vowels >= settings.least_vowels * len(_LETTER.findall(text))


def misspelled(forms: Iterable[str], generator: random.Random) -> list[str]:
    """A sentence's words as one careless writer might type them."""
    found = list(forms)
    for (right, wrong), chance in zip(_MISSPELLINGS, _CHANCES, strict=True):
        if generator.random() < chance:
            found = [right.sub(wrong, form) for form in found]
    return found


def fit_folds(
    folds: Sequence[Sequence[Example]],
    others: Sequence[Example],
    settings: ReadingSettings,
    threads: int,
    earlier: RoundedWeights | None = None,
) -> list[Weights]:
    """For each fold, weights learned from the other folds, unless there are none. `others` are
    dealt round the folds. Each starts from the `earlier` weights, if there are any."""
    keys = _common_features([*others, *(each for fold in folds for each in fold)], settings)
    parts = [[e for fold in folds if fold is not own for e in fold] or list(own) for own in folds]
    for number, part in enumerate(parts):
        part += (each for i, each in enumerate(others) if i % len(parts) != number)
    start = (
        earlier.unrounded(keys)
        if earlier
        else Weights.zeros(keys, crf.TAG_BITS, settings.table_size)
    )
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(partial(_fit, start, settings), parts, range(len(parts))))


def _batches(examples: Sequence[Example]) -> Iterator[tuple[crf.HashedBatch, NDArray[np.uint64]]]:
    for first in range(0, len(examples), _BATCH_SENTENCES):
        some = examples[first : first + _BATCH_SENTENCES]
        words = [word for each in some for word in each.words]
        batch = hashed_batch(words, offsets_of(len(each.types) for each in some))
        yield batch, np.concatenate([each.answers for each in some])


def _common_features(examples: Sequence[Example], settings: ReadingSettings) -> NDArray[np.uint32]:
    splits, found = templates()[0], []
    for batch, _ in _batches(examples):
        found.append(splits.keys(batch)[np.asarray(batch.kinds) == crf.FIRST_TOKEN].ravel())
    keys, counts = np.unique(np.concatenate(found), return_counts=True)
    common: NDArray[np.uint32] = keys[(counts >= settings.least_count) & (keys != 0)]
    return common


def _fit(start: Weights, settings: ReadingSettings, own: Sequence[Example], seed: int) -> Weights:
    weights = replace(start, values=start.values.copy())
    kernel, squares = reading_kernel(weights, settings), np.ones_like(weights.values)
    examples, generator = list(own), random.Random(seed)
    for _ in range(settings.epochs):
        generator.shuffle(examples)
        for batch, right in _batches(examples):
            kernel.learn(
                batch, right, squares, settings.rate, settings.local_weight, settings.dropout,
                generator.getrandbits(32),
            )  # fmt: skip
    return weights


def gold_sentence(sentence: Sentence, catib: Sentence) -> GoldSentence:
    """`catib` is the same sentence in CATiB."""
    coarse = (token.xpos for token in catib.tokens)
    return [
        (word, tuple([Gold.of(t, next(coarse)) for t in word.tokens])) for word in sentence.words
    ]
