"""What an analyzer returns, and what it must offer."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol, runtime_checkable

from shabaka.treebank.forms import clean
from shabaka.treebank.sentence import Role


class Reading(NamedTuple):
    """What an analyzer says of a word, beyond where to split it. All but `tags` is of its base."""

    tags: tuple[str | None, ...]  # the UPOS of each token
    lemma: str | None = None
    feats: tuple[tuple[str, str], ...] = ()  # under CamelParser's keys
    misc: Iterable[tuple[str, str]] = ()  # Diac, Root, Pattern, Gloss; may be costly to read
    score: float = 0.0  # a natural logarithm, against the word's other readings
    # A model's own lexicon fills these: each token's `morphology.tags` and lemma, and its `Source`.
    codes: tuple[int, ...] = ()
    lemmas: tuple[str, ...] = ()
    source: int = 0


class Analysis(NamedTuple):
    """The restored tokens of one word. Those around the one at index `base` are clitics."""

    forms: tuple[str, ...]
    base: int = 0
    readings: tuple[Reading, ...] = ()  # best first

    def role(self, index: int) -> Role:
        if index == self.base:
            return Role.BASE
        return Role.PROCLITIC if index < self.base else Role.ENCLITIC


@runtime_checkable
class Analyzer(Protocol):
    def analyze(self, word: str) -> Sequence[Analysis]:
        """The analyses of a word that `forms.clean` gave, best first.

        The segmenter needs at least one, and no two alike. `Normalization.fit` sees to both.
        """


def analyze_all(analyzer: Analyzer, words: Sequence[str]) -> Sequence[Sequence[Analysis]]:
    """An analyzer that has a method of this name gets the words at once, as they were written."""
    if own := getattr(analyzer, "analyze_all", None):
        return list(own(words))
    return [analyzer.analyze(clean(word)) for word in words]
