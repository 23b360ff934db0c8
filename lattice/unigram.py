"""Weights from counts alone, as a baseline for the CRF."""

from __future__ import annotations

from collections.abc import Sequence

from shabaka.lattice.analysis import Analysis
from shabaka.lattice.lexicon import Lexicon, clitic_key, encode
from shabaka.lattice.normalization import fold
from shabaka.lattice.settings import Settings


def unigram_probabilities(
    word: str, analyses: Sequence[Analysis], lexicon: Lexicon, settings: Settings
) -> list[float]:
    """P(analysis | word) by relative frequency, with one more count shared by the analyses
    in proportion to P(clitics) P(host)."""
    guesses = []
    for analysis in analyses:
        host = fold(analysis.forms[analysis.base])
        unseen = settings.unseen_letter ** min(len(host), 50)
        clitics = lexicon.clitics[clitic_key(analysis)].get("+", 0) + 1
        form, spellings = analysis.forms[analysis.base], lexicon.spellings[host]
        count = spellings.get(form, 0) + spellings.get(form + "+", 0)
        guesses.append(clitics * (count + unseen))
    seen, total = lexicon.analyses[fold(word)], sum(guesses)
    counts = [
        seen.get(encode(analysis), 0) + guess / total
        for analysis, guess in zip(analyses, guesses, strict=True)
    ]
    return [count / sum(counts) for count in counts]
