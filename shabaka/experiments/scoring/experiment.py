"""Scoring files or sentences, in any two formats: what `shabaka eval` does."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from shabaka.evaluation.attachments import attachment_shares
from shabaka.evaluation.counts import Flags, Shares
from shabaka.evaluation.document import Document
from shabaka.evaluation.parameters import OUTER_LABELS, BracketParameters, read_parameters
from shabaka.evaluation.scoring import Scores, ScoringOptions, score_documents
from shabaka.evaluation.texts import Tolerance
from shabaka.experiments.options import EvalOptions, Scorable
from shabaka.experiments.scoring import inputs
from shabaka.experiments.scoring.inputs import Source
from shabaka.experiments.scoring.results import Evaluation
from shabaka.grammar.preparation import HINT_MARK
from shabaka.model import Model
from shabaka.training.options import listed
from shabaka.treebank.arabic import strip_diacritics
from shabaka.treebank.errors import InputError, Place
from shabaka.treebank.forms import clean, fold
from shabaka.treebank.options import takes
from shabaka.treebank.reading import ReadOptions, collector_paused
from shabaka.treebank.scripts import Script, token_from_buckwalter

# Where words count as seen, and the test.
Vocabulary = tuple[str, Callable[[str], bool]]

# What depends on the scheme, and so is scored again after conversion.
_OF_TREES = ("Brackets", "UnlabeledBrackets", "TedEval", "UnlabeledTedEval")
_OF_SCHEME = ("Words", "XPOS", "UAS", "LAS", "LS", *_OF_TREES)
_OF_MORPHOLOGY = ("UPOS", "UFeats", "Features", "Lemmas")
_OF_ANY_SCHEME = ("Tokens", "Sentences", "Words", "Segments", *_OF_MORPHOLOGY)


@takes(EvalOptions)
def evaluate(options: EvalOptions) -> Evaluation:
    """Score a system against a gold standard. Each is a file, or sentences such as a parser's.

    The keywords are the options of `shabaka eval`. Texts that differ raise InputError.
    """
    return evaluate_systems(options)[0]


def evaluate_systems(options: EvalOptions, other: Scorable | None = None) -> list[Evaluation]:
    """Score the system, and perhaps another, on the same sentences."""
    brackets = read_parameters(options.parameters) if options.parameters else BracketParameters()
    scoring = ScoringOptions(
        brackets=replace(brackets, function_labels=options.function_labels),
        tedeval=options.tedeval,
        max_length=options.max_length,
    )
    theirs = ReadOptions(options.system_encoding or options.encoding, language=options.language)
    systems = [options.system] if other is None else [options.system, other]
    with collector_paused():
        wanted = Source.of(options.gold, "gold standard", options.reading)
        sources = [Source.of(system, "system", theirs) for system in systems]
        inputs.agree_on_script([wanted, *sources])
        first, last = sources[0], sources[-1]
        if last.kind != first.kind:
            message = f"this is {last.kind}, but {first.name} is {first.kind}"
            raise InputError(f"{message}; compare systems in one scheme", Place(last.name))
        is_conllu = all(source.is_conllu for source in (wanted, *sources))
        # For every system if for one, so that their scores can be compared.
        habits = {s.as_written.vocalizes_lemmas for s in (wanted, *sources) if s.kind != "brackets"}
        scoring = replace(scoring, bare_lemmas=habits >= {True, False})
        pairs = [_Pair(wanted, source, is_conllu, scoring, options) for source in sources]
        skips = options.skip_unparsed or options.unparsed == "skip"
        among = np.all([pair.parsed() for pair in pairs], axis=0) if skips else None
        vocabulary = _vocabulary(wanted, options)
        return [pair.evaluation(among, vocabulary) for pair in pairs]


class _Pair:
    """Two CoNLL-U files are scored as they are written, and again if their schemes differ."""

    def __init__(
        self, gold: Source, system: Source, is_conllu: bool, own: ScoringOptions, given: EvalOptions
    ) -> None:
        self.gold, self.given = gold, given
        self.name, self.notes = system.name, [f"skipped {error}" for error in gold.skipped]
        tolerance = Tolerance.NONE if is_conllu else Tolerance.RESTORED_FORMS
        self.options = replace(
            own, tolerance=Tolerance.ANY_FEW_WORDS if given.allow_differences else tolerance
        )
        self.as_written = (gold.as_written, system.as_written) if is_conllu else None
        self.converted: tuple[Document, Document] | None = None
        self.is_across = inputs.differ_in_scheme(gold, system)
        self.has_brackets = "brackets" in (gold.kind, system.kind)
        if not is_conllu or self.is_across or (gold.kind == "catib" and system.has_trees):
            ours, theirs = inputs.in_one_scheme(gold, system, self.notes)
            self.converted = ours, inputs.with_failures(theirs, system, ours, gold)

    def parsed(self) -> Flags:
        documents = self.converted or self.as_written
        assert documents is not None
        gold, system = documents
        if len(gold.places) != len(system.places):
            return np.ones(len(gold.places), dtype=np.bool_)
        return np.diff(system.first_words) > 0

    def evaluation(self, among: Flags | None, vocabulary: Vocabulary | None) -> Evaluation:
        results: list[Scores] = []
        if self.as_written:
            tedeval = self.options.tedeval and not self.converted
            options = replace(self.options, official=True, tedeval=tedeval)
            results.append(score_documents(*self.as_written, options, among))
        if self.converted:
            options = replace(self.options, exact_forms=False)
            results.append(score_documents(*self.converted, options, among))
        scores, metrics = results[-1], results[-1].metrics | results[0].metrics
        shown = [
            name for name, counts in metrics.items() if counts.gold.any() or counts.system.any()
        ]
        if self.as_written and self.is_across:
            again = {f"CATiB-{name}": scores[name] for name in _OF_SCHEME if name in scores.metrics}
            metrics = results[0].metrics | again
            shown = [name for name in shown if name in _OF_ANY_SCHEME] + list(again)
            self.notes.append(
                "one file is UD and the other CATiB, so only the CATiB- scores compare their trees"
                "; for UD scores, parse with --scheme ud"
            )
        if self.has_brackets:  # They hold neither written words nor UPOS, which are only guessed.
            metrics = {n: c for n, c in metrics.items() if n not in ("Tokens", "UPOS", "AllTags")}
        tables = {"length": scores.by_length()}
        for title, metric in ("relation", "LAS"), ("category", "Brackets"):
            if metric in scores.items and scores.items[metric].hits.size:
                tables[title] = scores.by_label(metric)
        if vocabulary:
            tables["word"] = scores.by_word(vocabulary[1])
        return Evaluation(
            self.name,
            metrics,
            [name for name in shown if name in metrics],
            results[0].mismatches,
            scores.evalb,
            tables,
            vocabulary[0] if vocabulary else None,
            self._attachments(scores) if self.given.attachments else {},
            self.notes + self._remarks(scores, among is not None),
            self.given.intervals,
        )

    def _attachments(self, scores: Scores) -> dict[str, Shares]:
        if "LAS" not in scores.metrics:
            message = "there are no dependencies to score; give CoNLL, or drop --attachments"
            raise InputError(message, Place(self.name))
        is_converted = self.is_across or self.gold.kind == "brackets"
        gold = inputs.converted(self.gold, False, []) if is_converted else self.gold.sentences
        return attachment_shares(gold, scores)

    def _remarks(self, scores: Scores, skips_unparsed: bool) -> list[str]:
        """What a reader of the scores must know about how they were reached."""
        alignment, notes = scores.alignment, []
        if departures := alignment.texts.departures:
            notes.append(f"places where the texts differ: {len(departures)}; first {departures[0]}")
        elif alignment.texts.is_respelled and self.as_written:
            notes.append("the texts differ in diacritics or letter variants, which were ignored")
        if self.options.bare_lemmas and "Lemmas" in scores.metrics:
            notes.append("one file's lemmas have no vowels, so lemmas were compared without them")
        if left_out := int((~scores.chosen).sum()):
            causes = ["unparsed"] * skips_unparsed + ["too long"] * bool(self.options.max_length)
            notes.append(f"sentences left out as {' or '.join(causes)}: {left_out}")
        if unparsed := scores.mismatches.unparsed:
            notes.append(f"unparsed sentences, scored as wrong unless --unparsed skip: {unparsed}")
        labels = {tree.label for tree in (*alignment.gold.trees, *alignment.system.trees) if tree}
        outer = sorted(labels & OUTER_LABELS - self.options.brackets.deleted)
        if scores.evalb and outer:
            notes.append(
                f"the outer bracket {' and '.join(f'({label} ...)' for label in outer)} is scored, "
                "as by EVALB; label it TOP in both files, and have the parameters delete TOP"
            )
        return notes


def _vocabulary(gold: Source, options: EvalOptions) -> Vocabulary | None:
    """For Arabic the bundled model is the default."""

    def bare(word: str) -> str:
        is_buckwalter = gold.script is Script.BUCKWALTER
        return strip_diacritics(token_from_buckwalter(word) if is_buckwalter else word)

    if options.train:
        reading = ReadOptions(options.encoding, language=options.language)
        sources = [Source.of(path, "treebank", reading) for path in listed(options.train)]
        documents = [source.as_written for source in sources]
        seen = {bare(form) for each in documents for form in {*each.words, *each.forms}}
        return ", ".join(source.name for source in sources), lambda word: bare(word) in seen
    if options.model is None and gold.script is Script.OTHER:
        return None
    model = Model.load(options.model)
    if not model.has_grammar:
        message = "this model has no grammar, so no word list; give its treebank with --train"
        raise InputError(message, Place(str(options.model)))
    grammar, words = model.grammar, model.segmenter.lexicon.analyses if model.segmenter else ()
    keys = {word.partition(HINT_MARK)[0] for word in grammar.lexicon.vocabulary.words}

    def is_seen(word: str) -> bool:
        return grammar.preparation.key(bare(word)) in keys or fold(clean(bare(word))) in words

    return str(options.model or "the bundled model"), is_seen
