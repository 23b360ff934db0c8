"""For a token that is already tagged, an analyzer's reading that matches its lemma and tag."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from shabaka.lattice.camel import CamelAnalyzer
from shabaka.lattice.full_analyses import LexiconAnalyzer
from shabaka.morphology.camel import Entry
from shabaka.treebank.arabic import normalize_alif
from shabaka.treebank.features import CACHE_SIZE, NA, Key, from_key, key, nearest_catib
from shabaka.treebank.forms import clean
from shabaka.treebank.sentence import Role, Token

# The treebanks and the database differ in whether they write a sukun, or a fatha before alif.
_OPTIONAL_MARKS = re.compile("\u0652|\u064e(?=[\u0627\u0649])")
_FAMILIES = {"PROP": "NOM", "VRB-PASS": "VRB"}
# Forms whose readings are kept, at about 5 kB each. The chosen readings are kept for longer.
_CACHED_FORMS = 4_000


class Matcher:
    """Tokens are analyzed one by one, so training and parsing agree whatever split the words.

    Threads may share one.
    """

    def __init__(self, analyzer: CamelAnalyzer | LexiconAnalyzer) -> None:
        self._readings = lru_cache(_CACHED_FORMS)(analyzer.describe)
        self._best = lru_cache(CACHE_SIZE)(self._match)

    def filled(self, tokens: Iterable[Token]) -> list[Token]:
        """Copies with the best reading as their analysis. It is empty if none has their tag."""
        return [replace(token, analysis=self._best((*key(token)[:-1], ()))) for token in tokens]

    def _match(self, fields: Key) -> Entry:
        token = from_key(fields)
        if token.role is Role.ENCLITIC:
            return {}  # The database has these only as suffixes.
        lemma, vocalized = normalize_alif(clean(token.lemma)), _vocalized(token.lemma)
        wanted = {
            "per": token.person,
            "asp": token.aspect,
            "vox": token.voice,
            "mod": token.mood,
            "stt": token.state,
            "cas": token.case,
            "gen": token.functional_gender,
            "num": token.functional_number,
            "prc0": {"y": "Al_det", "n": "0"}.get(token.article, NA),
        }
        known = {pair for pair in wanted.items() if pair[1] != NA}

        def fits(reading: Entry) -> bool:
            name = reading.get("pos", "")
            is_alike = _family(nearest_catib(name)) == _family(token.catib)
            return is_alike or name == token.part_of_speech or not token.is_tagged

        def closeness(reading: Entry) -> tuple[bool, bool, bool, int]:
            name, own = reading.get("pos", ""), reading.get("lex", "")
            return (
                normalize_alif(clean(own)) == lemma,
                name == token.part_of_speech
                if token.is_described
                else token.is_tagged and nearest_catib(name) == token.catib,
                _vocalized(own) == vocalized,
                len(known & reading.items()),
            )

        return max(filter(fits, self._readings(token.form)), key=closeness, default={})


def _family(catib_tag: str) -> str:
    return _FAMILIES.get(catib_tag, catib_tag)


def _vocalized(lemma: str) -> str:
    return normalize_alif(_OPTIONAL_MARKS.sub("", lemma))
