"""Train the model of P(analysis | word and its neighbours)."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence

from shabaka.lattice.analysis import Analyzer
from shabaka.lattice.features import (
    EDGE,
    PRIOR,
    Cue,
    context_features,
    neighbour,
    word_features,
)
from shabaka.lattice.lexicon import Lexicon, Observation
from shabaka.lattice.loglinear import Examples, LogLinear
from shabaka.lattice.normalization import clean
from shabaka.lattice.settings import Settings
from shabaka.treebank.sentence import Sentence

_Observed = list[tuple[str, Observation | None]]


def train_weights(
    sentences: Sequence[Sentence], make_analyzer: Callable[[Lexicon], Analyzer], settings: Settings
) -> tuple[Lexicon, LogLinear]:
    """Learn the lexicon, and weights that know how far to trust it.

    Each fold is described by a lexicon made without it. Folds are runs of sentences, since
    a document repeats its own rare words.
    """
    observed = [_observe(sentence) for sentence in sentences]
    size = max(-(-len(observed) // settings.folds), 1)
    everything = _count(observed)
    examples = Examples()
    for start in range(0, len(observed), size):
        fold = observed[start : start + size]
        lexicon = Lexicon.learn((everything - _count(fold)).items())
        _add_examples(examples, fold, make_analyzer(lexicon), lexicon)
    return Lexicon.learn(everything.items()), examples.fit(PRIOR, settings)


def _observe(sentence: Sentence) -> _Observed:
    forms = [clean(word.form) for word in sentence.words]
    padded = ["", *forms, ""]
    # A word that stands twice in a row is mostly a slip, which PADT leaves unanalyzed.
    return [
        (form, None if form in (padded[i], padded[i + 2]) else Observation.of(word))
        for i, (form, word) in enumerate(zip(forms, sentence.words, strict=True))
    ]


def _is_unanalyzed(seen: Observation) -> bool:
    """Whether annotators left a clitic on a word that their analyzer did not know."""
    return seen.tag == "X" and seen.analysis.forms[0].startswith(("وال", "بال", "لل", "ولل"))


def _count(sentences: Sequence[_Observed]) -> Counter[Observation]:
    return Counter(seen for sentence in sentences for _, seen in sentence if seen)


def _add_examples(
    examples: Examples, fold: Sequence[_Observed], analyzer: Analyzer, lexicon: Lexicon
) -> None:
    neighbours = {}
    rows: dict[str, dict[tuple[str, ...], tuple[int, Cue]]] = {}
    for word in dict.fromkeys(word for sentence in fold for word, _ in sentence):
        neighbours[word] = neighbour(word, lexicon)
        analyses = analyzer.analyze(word)
        if len(analyses) > 1:
            described = zip(analyses, word_features(word, analyses, lexicon), strict=True)
            rows[word] = {a.forms: (examples.add_row(row), cue) for a, (row, cue) in described}
    for sentence in fold:
        around = [EDGE, *(neighbours[word] for word, _ in sentence), EDGE]
        for i, (word, seen) in enumerate(sentence):
            if seen and seen.analysis.forms in rows.get(word, ()) and not _is_unanalyzed(seen):
                candidates = [
                    (row, examples.add_row(context_features(cue, around[i], around[i + 2])))
                    for row, cue in rows[word].values()
                ]
                examples.add_choice(candidates, list(rows[word]).index(seen.analysis.forms))
