"""Every score of a system against a gold standard."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

import numpy as np

from shabaka.evaluation.alignment import Alignment, align
from shabaka.evaluation.brackets import Bracketing
from shabaka.evaluation.counts import Counts, Flags, Integers, Items, integers
from shabaka.evaluation.document import Document
from shabaka.evaluation.evalb import Mismatches, Summary, Verdicts
from shabaka.evaluation.parameters import BracketParameters, Pairs
from shabaka.evaluation.settings import SETTINGS
from shabaka.evaluation.tedeval import tedeval_items
from shabaka.evaluation.texts import Tolerance
from shabaka.evaluation.tokens import annotation_items, segmentation_items
from shabaka.treebank.errors import InputError
from shabaka.treebank.sentence import Sentence

# By group, then by metric.
Breakdown = dict[str, dict[str, Counts]]

_OF_TOKENS = ("Words", "UPOS", "XPOS", "UAS", "LAS")
_DEFAULT_BRACKETS = BracketParameters()


@dataclass(frozen=True, slots=True)
class ScoringOptions:
    """Without `exact_forms`, diacritics do not tell the tokens of a split word apart.

    `official` gives all of `udeval`'s metrics, even of empty columns. `max_length` leaves out
    the gold sentences with more tokens. `bare_lemmas` compares lemmas without their vowels.
    """

    exact_forms: bool = True
    tolerance: Tolerance = Tolerance.RESTORED_FORMS
    brackets: BracketParameters = _DEFAULT_BRACKETS
    tedeval: bool = False
    official: bool = False
    max_length: int | None = None
    bare_lemmas: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Scores:
    """The metrics by name, with what they were counted from.

    `chosen` flags the gold sentences that were scored. `evalb` has EVALB's summaries of all
    sentences and of those within its cutoff, if both sides have trees.
    """

    metrics: dict[str, Counts]
    mismatches: Mismatches
    evalb: dict[str, Summary]
    items: dict[str, Items]
    alignment: Alignment
    chosen: Flags

    def __getitem__(self, name: str) -> Counts:
        return self.metrics[name]

    def by_length(self) -> Breakdown:
        limits, gold = SETTINGS.length_limits, self.alignment.gold
        names = [f"{low + 1}-{high}" for low, high in pairwise([0, *limits])]
        names.append(f"{limits[-1] + 1}+")
        groups = np.searchsorted(limits, np.diff(gold.sentence_starts))[gold.sentence_of_token]
        return self._by_token((*_OF_TOKENS, "Brackets", "TedEval"), groups, names)

    def by_word(self, is_seen: Callable[[str], bool]) -> Breakdown:
        """A token goes with the gold word in which it stands."""
        gold = self.alignment.gold
        seen = integers(list(map(cache(is_seen), gold.words)))
        return self._by_token(_OF_TOKENS, 1 - seen[gold.word_of_token], ["seen", "unseen"])

    def by_label(self, metric: str) -> Breakdown:
        """LAS by relation, or Brackets by category. The commonest comes first."""
        items = self.items[metric]
        labels = Counter(items.gold_labels)
        labels.update(dict.fromkeys(items.system_labels, 0))
        numbers = {label: number for number, (label, _) in enumerate(labels.most_common())}
        gold, system = (
            integers([numbers[label] for label in side])
            for side in (items.gold_labels, items.system_labels)
        )
        counts = items.by_group(gold, system, len(numbers))
        return {label: {metric: counts.entry(number)} for label, number in numbers.items()}

    def _by_token(self, metrics: Sequence[str], groups: Integers, names: list[str]) -> Breakdown:
        counts = {m: self.items[m].by_place(groups, len(names)) for m in metrics if m in self.items}
        return {
            name: {metric: each.entry(group) for metric, each in counts.items()}
            for group, name in enumerate(names)
            if counts["Words"].gold[group]
        }


def score(
    gold: Sequence[Sentence], system: Sequence[Sentence], options: ScoringOptions | None = None
) -> Scores:
    """Score sentences of one text and one scheme. Their tokens and their ends may differ.

    Where the sentences pair up, one without words is a failed parse, and gets nothing right.
    """
    documents = Document.of_sentences(gold), Document.of_sentences(system)
    return score_documents(*documents, options or ScoringOptions())


def score_documents(
    gold: Document, system: Document, options: ScoringOptions, among: Flags | None = None
) -> Scores:
    """`among` flags the gold sentences to score, if not all."""
    if not gold.forms:
        raise InputError("the gold standard has no tokens; give a treebank")
    parameters = options.brackets
    gold, system = (_with_equal_words(side, parameters.equal_words) for side in (gold, system))
    alignment = align(gold, system.with_text_of(gold), options.tolerance, options.exact_forms)
    verdicts = Verdicts(alignment, parameters)
    items = segmentation_items(alignment) | annotation_items(
        alignment, options.official, options.bare_lemmas
    )
    brackets = None
    if gold.has_trees and system.has_trees:
        brackets = Bracketing(alignment, parameters, verdicts.kept)
        items["Brackets"] = brackets.items(parameters.labeled)
        items["UnlabeledBrackets"] = brackets.items(labeled=False)
    if options.tedeval and (brackets or (gold.has_heads and system.has_heads)):
        items |= tedeval_items(alignment, brackets, verdicts.kept)

    sentences, size, lengths = gold.sentence_of_token, len(gold.places), verdicts.lengths()
    chosen = np.ones(size, dtype=np.bool_) if among is None else among
    if options.max_length is not None:
        chosen = chosen & (lengths <= options.max_length)
    if not chosen.all():
        items = {name: each.within(chosen[sentences]) for name, each in items.items()}
    metrics = {name: each.by_place(sentences, size) for name, each in items.items()}
    summaries = {}
    if brackets:
        crossing = np.bincount(sentences[brackets.system_at[brackets.crossing()]], minlength=size)
        short = chosen & (lengths <= parameters.cutoff)
        for name, flags in ("all", chosen), (f"len<={parameters.cutoff}", short):
            summaries[name] = verdicts.summary(metrics["Brackets"], crossing, flags)
    return Scores(metrics, verdicts.mismatches(chosen), summaries, items, alignment, chosen)


def _with_equal_words(document: Document, pairs: Pairs) -> Document:
    """Spell alike the words that a parameter file calls equal."""
    if not pairs:
        return document
    spellings: dict[str, str] = {}
    for first, second in sorted(pairs):
        spellings.setdefault(second, spellings.setdefault(first, first))
    words, forms = ([spellings.get(f, f) for f in c] for c in (document.words, document.forms))
    return replace(document, words=words, forms=forms)
