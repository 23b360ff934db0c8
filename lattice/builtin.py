"""The analyzer that needs no database: clitic rules and a treebank's lexicon."""

from __future__ import annotations

from dataclasses import dataclass

from shabaka.lattice.analysis import Analysis
from shabaka.lattice.lexicon import Lexicon, decode, first_letter, is_split
from shabaka.lattice.rules import GLUED_PARTICLES, QUESTION, apply_rules
from shabaka.treebank.forms import fold, is_plain

# Longer runs of letters are several words typed without spaces, or no words at all.
_LONGEST_WORD = 30


@dataclass(frozen=True, slots=True)
class BuiltinAnalyzer:
    lexicon: Lexicon

    def analyze(self, word: str) -> list[Analysis]:
        if len(word) > _LONGEST_WORD or not is_plain(word):
            return [Analysis((word,))]
        lexicon = self.lexicon
        found: dict[tuple[str, ...], Analysis] = {}
        for form in (word, *lexicon.restored.values(word)):
            found[form,] = Analysis((form,))
        for analysis in apply_rules(word):
            forms, base, _ = analysis
            if len(forms) == 1:
                continue
            key = fold(forms[base])
            # Rare proclitics that look like the start of many words need a known host.
            is_rare = base > 0 and (forms[0] == QUESTION or forms[base - 1] in GLUED_PARTICLES)
            if is_rare and key not in lexicon.tags:
                continue
            found.setdefault(forms, analysis)
            for host in self._other_spellings(forms[base], key):
                if (respelled := (*forms[:base], host, *forms[base + 1 :])) not in found:
                    found[respelled] = Analysis(respelled, base)
        for text in lexicon.analyses.values(fold(word)):
            # Other ways to write the whole word are other words, or other writers' habits.
            if is_split(text):
                seen = decode(text)
                found.setdefault(seen.forms, seen)
        return list(found.values())

    def _other_spellings(self, host: str, key: str) -> list[str]:
        """The host as the treebank has it, and with a hamza that was left out."""
        seen = self.lexicon.spellings.values(key)
        spellings = [spelling.removesuffix("+") for spelling in seen] if seen else []
        first = first_letter(host)
        if host[first] == "ا" and not host.startswith("ال", first):
            spellings += [host[:first] + alif + host[first + 1 :] for alif in "أإ"]
        return spellings
