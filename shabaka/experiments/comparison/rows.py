"""Each condition's scores, with intervals and against the pipeline's."""

import re
from bisect import bisect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from shabaka.evaluation import significance
from shabaka.evaluation.counts import Counts
from shabaka.evaluation.document import Document
from shabaka.evaluation.evalb import Mismatches
from shabaka.evaluation.scoring import ScoringOptions, score_documents
from shabaka.evaluation.significance import Difference, Interval, McNemar
from shabaka.experiments.comparison.conditions import PIPELINE, Condition, Kind, Run
from shabaka.result import ParsedSentence
from shabaka.treebank.arabic import strip_diacritics
from shabaka.treebank.sentence import Sentence

_SPACES = re.compile(r"\s+")
HEADLINE = ("Words", "Brackets", "LAS", "TedEval")
_METRICS = (*HEADLINE, "Segments", "UnlabeledBrackets", "UAS", "LS")


@dataclass(frozen=True, eq=False, repr=False)
class Row:
    """One condition, scored in percent: `row["LAS"].f1`.

    `gains` and `words` are against the 1-best pipeline: `words.only_second` are the words that
    this condition corrects, and `words.only_first` those that it breaks. Sizes and speeds are
    by the gold token.
    """

    name: str
    kind: Kind
    sentences: list[ParsedSentence]
    metrics: dict[str, Counts]
    intervals: dict[str, Interval]
    gains: dict[str, Difference]
    words: McNemar
    mismatches: Mismatches
    arcs_per_token: float
    tokens_per_second: float

    def __getitem__(self, metric: str) -> Counts:
        return self.metrics[metric]

    def to_json(self) -> dict[str, Any]:
        scores = {
            name: {
                "precision": counts.precision,
                "recall": counts.recall,
                "f1": counts.f1,
                "interval": list(self.intervals[name]),
                "gain": self.gains[name]._asdict(),
            }
            for name, counts in self.metrics.items()
        }
        broken, corrected, p_value = self.words
        return {
            "kind": self.kind,
            **scores,
            "changed_words": {"corrected": corrected, "broken": broken, "p_value": p_value},
            "length_mismatches": self.mismatches.length_errors,
            "token_mismatches": self.mismatches.token_errors,
            "fallbacks": sum("fallback" in sentence.comments for sentence in self.sentences),
            "arcs_per_token": self.arcs_per_token,
            "tokens_per_second": self.tokens_per_second,
        }

    def __repr__(self) -> str:
        scores = (f"{name}={self[name].f1:.2f}" for name in HEADLINE if name in self.metrics)
        return f"<Row {self.name!r} {' '.join(scores)}>"


def scored_rows(
    gold: Sequence[Sentence], runs: Mapping[Condition, Run], options: ScoringOptions
) -> dict[str, Row]:
    """Every interval comes from the same draws of sentences, so the differences are paired."""
    wanted, words = Document.of_sentences(gold), _all_words(gold)
    scores, hits = {}, {}
    for (name, *_), (parsed, _) in runs.items():
        scores[name] = score_documents(wanted, Document.of_sentences(parsed), options)
        hits[name] = [a == b for a, b in zip(words, _all_words(parsed), strict=True)]
    baseline, tokens = scores[PIPELINE], len(wanted.forms)
    metrics = [name for name in _METRICS if name in baseline.metrics]
    samples = significance.resampled_f1({(n, m): scores[n][m] for n in scores for m in metrics})

    def gain(name: str, metric: str) -> Difference:
        draws = samples[name, metric] - samples[PIPELINE, metric]
        return significance.difference_of(scores[name][metric].f1 - baseline[metric].f1, draws)

    return {
        name: Row(
            name,
            kind,
            parsed,
            {metric: scores[name][metric] for metric in metrics},
            {metric: significance.interval_of(samples[name, metric]) for metric in metrics},
            {metric: gain(name, metric) for metric in metrics},
            significance.mcnemar(hits[PIPELINE], hits[name]),
            scores[name].mismatches,
            sum(len(sentence.lattice.arcs) for sentence in parsed) / tokens,
            # Windows counts processor time in ticks, so a few sentences may take none.
            tokens / max(seconds, 1e-6),
        )
        for (name, kind, *_), (parsed, seconds) in runs.items()
    }


def token_places(sentence: Sentence) -> list[int]:
    """For each token, which of the text's words it is in. Only spaces part these."""
    starts = [match.end() for match in _SPACES.finditer((sentence.text or "").rstrip())]
    return [bisect(starts, token.start or 0) for token in sentence.tokens]


def tokens_by_word(sentence: Sentence) -> list[list[str]]:
    """The forms, without diacritics."""
    words: list[list[str]] = [[] for _ in _SPACES.split((sentence.text or "").rstrip())]
    for token, place in zip(sentence.tokens, token_places(sentence), strict=True):
        words[place].append(strip_diacritics(token.form))
    return words


def _all_words(sentences: Sequence[Sentence]) -> list[list[str]]:
    return [word for sentence in sentences for word in tokens_by_word(sentence)]
