"""CAMeL Tools' morphological analyses.

CAMeL's own analyzer merges some forty fields of every analysis. This one joins the same tables
to the same result, but merges the costly fields only of a reading that is written out.
"""

import math
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from operator import itemgetter
from typing import NamedTuple

from shabaka.lattice.analysis import Analysis, Reading
from shabaka.lattice.camel_database import Database, Features, load_database
from shabaka.treebank.batch import Pairs
from shabaka.treebank.errors import InputError, Place
from shabaka.treebank.files import FilePath
from shabaka.treebank.forms import is_plain
from shabaka.treebank.tags import nearest_upos


class CamelSettings(NamedTuple):
    # CAMeL's database gives -99 to a lemma that its corpus lacks, and -5.7 to its rarest.
    unseen_log10: float = -6.5
    # In nats, tuned on PADT dev: a lemma's probability says nothing of clitics or spelling.
    clitic_cost: float = 3.0
    # Paid twice if the last letter differs, or every final ta marbuta would be a pronoun.
    respelling_cost: float = 3.0
    # Spellings of CAMeL's stems, and combinations of its affixes or features, kept ready.
    cached_parts: int = 50_000


SETTINGS = CamelSettings()
FEATURES = (
    *("pos", "prc3", "prc2", "prc1", "prc0", "enc0"),
    *("per", "asp", "vox", "mod", "gen", "num", "stt", "cas", "rat"),
)
_MERGED = (*FEATURES, "form_gen", "form_num")
_MISC = {"Diac": "diac", "Root": "root", "Pattern": "pattern", "Gloss": "stemgloss"}
_KEY = str.maketrans("إأآٱىة", "اااايه")
_BOUNDARY = re.compile(r"\+_|_\+")
_MORPHEME_TAG = re.compile("/([^+]+)")
_NO_VALUE = ("-", "")

_Tags = tuple[str | None, ...]


class _Morpheme(NamedTuple):
    """An entry of the database, with what every analysis needs of it."""

    category: str
    entry: Features
    tokens: str  # diacritized; "+_" follows a proclitic and "_+" precedes an enclitic
    letters: str
    tags: _Tags  # the UPOS of a stem's tokens, or of an affix's clitics
    features: str  # as in the database, since a string makes a quick key
    score: float

    @property
    def has_article(self) -> bool:
        return self.entry.get("prc0") == "Al_det"


@dataclass(slots=True, eq=False)
class _Details:
    """The costly fields of a reading, which CAMeL merges when they are first read."""

    database: Database
    entries: tuple[Features, Features, Features]
    pairs: Pairs | None = None

    def __iter__(self) -> Iterator[tuple[str, str]]:
        if self.pairs is None:
            from camel_tools.morphology.utils import merge_features

            merged = merge_features(self.database, *self.entries)
            self.pairs = tuple((name, merged[k]) for name, k in _MISC.items() if merged.get(k))
        return iter(self.pairs)

    def __repr__(self) -> str:
        return repr(tuple(self))


class CamelAnalyzer:
    """A word's analyses in CAMeL's D3 tokens: diacritized, with the article split off.

    They come likeliest lemma first, and an unknown word has none. `Normalization.fit` makes
    this an analyzer for a model. Threads may share one.
    """

    def __init__(self, database: FilePath | None = None) -> None:
        self._database = tables = load_database(database)
        prefixes = [entry for each in tables.prefix_hash.values() for _, entry in each]
        if "d3tok" not in tables.defines or any(e.get("diac") and not _tokens(e) for e in prefixes):
            raise InputError(
                "this database has no d3tok tokenization; use calima-msa-r13 or one like it",
                Place(str(database)),
            )
        self._prefixes = {k: _prepare(each, _prefix_tags) for k, each in tables.prefix_hash.items()}
        self._suffixes = {k: _prepare(each, _suffix_tags) for k, each in tables.suffix_hash.items()}
        self._stems = lru_cache(SETTINGS.cached_parts)(
            lambda key: _prepare(tables.stem_hash[key], _stem_tags)
        )
        self._affixes = lru_cache(SETTINGS.cached_parts)(self._compatible)

    def analyze(self, word: str) -> list[Analysis]:
        scored = self._scored(word)
        readings: dict[str, list[Reading]] = {}
        for score, prefix, stem, suffix in scored:
            tokens = prefix.tokens + stem.tokens + suffix.tokens
            feats = _features(prefix.features, stem.features, suffix.features)
            tags = prefix.tags + stem.tags + suffix.tags
            details = _Details(self._database, (prefix.entry, stem.entry, suffix.entry))
            reading = Reading(tags, stem.entry["lex"], feats, details, score - scored[0][0])
            readings.setdefault(tokens, []).append(reading)
        return [_analysis(tokens, each) for tokens, each in readings.items()]

    def describe(self, token: str) -> list[Features]:
        """The readings without clitics, likeliest first, each with its `lex`, `root` and `bw`."""
        found = []
        for _, prefix, stem, suffix in self._scored(token):
            if (prefix.tokens + stem.tokens + suffix.tokens).count("+") > prefix.has_article:
                continue
            morphemes = "+".join([each.entry.get("bw", "") for each in (prefix, stem, suffix)])
            lexical = {key: stem.entry.get(key) for key in ("lex", "root")}
            lexical["bw"] = "+".join(_MORPHEME_TAG.findall(morphemes))
            feats = _features(prefix.features, stem.features, suffix.features)
            found.append(dict(feats) | {key: value for key, value in lexical.items() if value})
        return found

    def _scored(self, word: str) -> list[tuple[float, _Morpheme, _Morpheme, _Morpheme]]:
        if not is_plain(word):
            return []  # Such as "NOAN", the stem of the back-off entries.
        scored = []
        for start, middle, end in self._cuts(word.translate(_KEY)):
            for stem in self._stems(middle):
                for prefix, suffix in self._affixes(start, stem.category, end):
                    score = prefix.score + stem.score + suffix.score
                    if (letters := prefix.letters + stem.letters + suffix.letters) != word:
                        score -= SETTINGS.respelling_cost * (1 + (letters[-1:] != word[-1]))
                    scored.append((score, prefix, stem, suffix))
        scored.sort(key=itemgetter(0), reverse=True)
        return scored

    def _cuts(self, key: str) -> list[tuple[str, str, str]]:
        """The ways to spell the key as a prefix, a stem and a suffix of the database."""
        tables, size = self._database, len(key)
        starts = range(min(tables.max_prefix_size + 1, size))
        ends = range(max(1, size - tables.max_suffix_size), size + 1)
        suffixes = [end for end in ends if key[end:] in self._suffixes]
        return [
            (key[:start], key[start:end], key[end:])
            for start in starts
            if key[:start] in self._prefixes
            for end in suffixes
            if end > start and key[start:end] in tables.stem_hash
        ]

    def _compatible(self, start: str, category: str, end: str) -> list[tuple[_Morpheme, _Morpheme]]:
        """The affixes so spelled that go with each other and with a stem of this category."""
        tables = self._database
        return [
            (prefix, suffix)
            for prefix in self._prefixes[start]
            if category in tables.prefix_stem_compat.get(prefix.category, ())
            for suffix in self._suffixes[end]
            if suffix.category in tables.stem_suffix_compat.get(category, ())
            and suffix.category in tables.prefix_suffix_compat.get(prefix.category, ())
        ]


def _tokens(entry: Features) -> str:
    if "lex" in entry:  # Camel Morph gives a stem's tokens only where they differ from it.
        return entry.get("d3tok") or entry.get("diac", "")
    # A few suffixes lack `d3tok`, and CAMeL's own tokens then lose the pronoun.
    return entry.get("d3tok") or entry.get("d3seg", "")


def _prepare(
    entries: list[tuple[str, Features]], tags: Callable[[Features, int], _Tags]
) -> list[_Morpheme]:
    morphemes = []
    for category, entry in entries:
        tokens = _tokens(entry)
        letters = "".join(filter(str.isalpha, entry.get("diac", ""))).replace("ٱ", "ا")
        features = sys.intern(" ".join([f"{k}:{entry[k]}" for k in _MERGED if k in entry]))
        own_tags = tags(entry, tokens.count("+"))
        score = -SETTINGS.clitic_cost * (tokens.count("+") - (entry.get("prc0") == "Al_det"))
        if "lex" in entry:
            log10 = float(entry.get("pos_lex_logprob", "-inf"))
            score += max(log10, SETTINGS.unseen_log10) * math.log(10)
        morphemes.append(_Morpheme(category, entry, tokens, letters, own_tags, features, score))
    return morphemes


def _listed_tags(listed: list[str], count: int) -> _Tags:
    """The `ud` field is sometimes empty, or has another number of parts than the tokens."""
    return tuple(listed) if len(listed) == count else (None,) * count


def _prefix_tags(entry: Features, clitics: int) -> _Tags:
    article = ["DET"] * (entry.get("prc0") == "Al_det")
    return _listed_tags(entry.get("ud", "").replace("+", " ").split() + article, clitics)


def _stem_tags(entry: Features, clitics: int) -> _Tags:
    if clitics and "ud" in entry:
        return _listed_tags(entry.get("ud", "").split("+"), clitics + 1)
    return (nearest_upos(entry.get("pos")), *[None] * clitics)


def _suffix_tags(entry: Features, clitics: int) -> _Tags:
    return ("PRON",) * clitics


@lru_cache(SETTINGS.cached_parts)
def _features(prefix: str, stem: str, suffix: str) -> Pairs:
    """An affix overrides the stem. Gender and number are the form's unless the stem has others."""
    merged = dict(pair.split(":", 1) for pair in stem.split())
    for key, value in (pair.split(":", 1) for pair in f"{suffix} {prefix}".split()):
        if key in merged and value not in _NO_VALUE:
            merged[key] = value
    for key in ("gen", "num"):
        if merged.get(key) == "-":
            merged[key] = merged.get(f"form_{key}", "-")
    return tuple((key, merged[key]) for key in FEATURES if key in merged)


def _analysis(tokens: str, readings: list[Reading]) -> Analysis:
    # The feminine suffixes lose their vowel after an alif.
    tokens = tokens.replace("اَة", "اة").replace("اَت", "ات")
    return Analysis(tuple(_BOUNDARY.split(tokens)), tokens.count("+_"), tuple(readings))
