"""The analyzer that needs no database: clitic rules and a treebank's lexicon."""

from __future__ import annotations

from dataclasses import dataclass

from shabaka.lattice.analysis import Analysis
from shabaka.lattice.lexicon import Lexicon, decode, first_letter
from shabaka.lattice.normalization import fold, is_plain
from shabaka.lattice.rules import GLUED_PARTICLES, QUESTION, apply_rules

# Longer runs of letters are several words typed without spaces, or no words at all.
_LONGEST_WORD = 30


@dataclass(frozen=True, slots=True)
class BuiltinAnalyzer:
    lexicon: Lexicon

    def analyze(self, word: str) -> list[Analysis]:
        if len(word) > _LONGEST_WORD or not is_plain(word):
            return [Analysis((word,))]
        found: dict[tuple[str, ...], Analysis] = {}
        for analysis in apply_rules(word):
            forms, base = analysis.forms, analysis.base
            if len(forms) == 1:
                for form in (word, *self.lexicon.restored[word]):
                    found[form,] = Analysis((form,))
            elif self._is_plausible(analysis):
                for host in self._spellings(forms[base]):
                    respelled = (*forms[:base], host, *forms[base + 1 :])
                    found.setdefault(respelled, Analysis(respelled, base))
        for seen in map(decode, self.lexicon.analyses[fold(word)]):
            # Other ways to write the whole word are other words, or other writers' habits.
            if len(seen.forms) > 1:
                found.setdefault(seen.forms, seen)
        return list(found.values())

    def _is_plausible(self, analysis: Analysis) -> bool:
        """Rare proclitics that look like the start of many words need a known host."""
        forms, base = analysis.forms, analysis.base
        is_rare = base > 0 and (forms[0] == QUESTION or forms[base - 1] in GLUED_PARTICLES)
        return not is_rare or fold(forms[base]) in self.lexicon.tags

    def _spellings(self, host: str) -> list[str]:
        """The host as written, as the treebank has it, and with a hamza that was left out."""
        seen = self.lexicon.spellings[fold(host)]
        spellings = [host, *(spelling.removesuffix("+") for spelling in seen)]
        first = first_letter(host)
        if host[first] == "ا" and not host.startswith("ال", first):
            spellings += [host[:first] + alif + host[first + 1 :] for alif in "أإ"]
        return spellings
