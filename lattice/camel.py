"""The analyses of a CAMeL Tools database, in its own terms. The lexicon's kernel finds them."""

import math
import re
import sys
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from shabaka.lattice.analysis import Analysis, Reading
from shabaka.morphology.camel import KEY, Database, Entry, tokens_of
from shabaka.morphology.spelling import is_word, letters
from shabaka.morphology.tables import Slot, compile_part, index_part
from shabaka.parser_ext.lexicon.lookup import find_morphemes
from shabaka.treebank.arabic import to_buckwalter
from shabaka.treebank.batch import Pairs
from shabaka.treebank.files import FilePath
from shabaka.treebank.forms import clean, is_plain
from shabaka.treebank.tags import nearest_upos


class CamelSettings(NamedTuple):
    # CAMeL's database gives -99 to a lemma that its corpus lacks, and -5.7 to its rarest.
    unseen_log10: float = -6.5
    # In nats, tuned on PADT dev: a lemma's probability says nothing of clitics or spelling.
    clitic_cost: float = 3.0
    # Paid twice if the last letter differs, or every final ta marbuta would be a pronoun.
    respelling_cost: float = 3.0
    # Entries of the database, and combinations of their features, kept ready.
    cached_parts: int = 50_000


SETTINGS = CamelSettings()
FEATURES = (
    *("pos", "prc3", "prc2", "prc1", "prc0", "enc0"),
    *("per", "asp", "vox", "mod", "gen", "num", "stt", "cas", "rat"),
)
_MERGED = (*FEATURES, "form_gen", "form_num")
_KEYS = np.array([KEY.get(letter, letter) for letter in range(128)])
_LETTER_COSTS = np.where(_KEYS[:, None] == _KEYS, 0, np.inf).astype(np.float32)
_ASSIMILATED = re.compile("#([تثدذرزسشصضطظلن])")
_BOUNDARY = re.compile(r"\+_|_\+")
_MORPHEME_TAG = re.compile("/([^+]+)")
_NO_VALUE = ("-", "")

_Tags = tuple[str | None, ...]


class _Morpheme(NamedTuple):
    """What the analyses need of an entry of the database."""

    tokens: str
    letters: str
    tags: _Tags  # the UPOS of a stem's tokens, or of an affix's clitics
    features: str  # as in the database, since a string makes a quick key
    score: float
    has_article: bool
    diac: str
    lex: str
    root: str
    pattern: str
    gloss: str
    bw: str


_Scored = tuple[float, _Morpheme, _Morpheme, _Morpheme]


class _Details:
    """A reading's MISC fields. Few readings are written out, so these are joined on demand."""

    __slots__ = ("_morphemes",)

    def __init__(self, *morphemes: _Morpheme) -> None:
        self._morphemes = morphemes

    def __iter__(self) -> Iterator[tuple[str, str]]:
        prefix, stem, suffix = self._morphemes
        diac = _ASSIMILATED.sub("\\1\u0651", prefix.diac + stem.diac + suffix.diac)
        diac = _without_fatha(diac.replace("#", "")).replace("ٱ", "ا").replace("+", "")
        pattern = stem.pattern and (prefix.diac + stem.pattern + suffix.diac).replace("#", "")
        values = re.sub("\u0651+", "\u0651", diac), stem.root, pattern, stem.gloss
        return filter(itemgetter(1), zip(("Diac", "Root", "Pattern", "Gloss"), values, strict=True))

    def __repr__(self) -> str:
        return repr(tuple(self))


class CamelAnalyzer:
    """A word's analyses in CAMeL's D3 tokens: diacritized, with the article split off.

    They come likeliest lemma first, and an unknown word has none. Written vowels rule out those
    that contradict them, unless all do. `Normalization.fit` makes this an analyzer for a model.
    Threads may share one.
    """

    def __init__(self, database: FilePath | None = None) -> None:
        tables = Database(database)
        self._part = index_part(compile_part(tables.morphemes, tables.compatibility))
        self._morpheme = lru_cache(SETTINGS.cached_parts)(
            lambda index: _prepare(tables.morphemes[index].slot, tables.entry(index))
        )

    def analyze(self, word: str) -> list[Analysis]:
        return self.analyze_all([word])[0]

    def analyze_all(self, words: Sequence[str]) -> list[list[Analysis]]:
        """The words are as they were written, vowels and all."""
        return list(map(_analyses, self._scored(words)))

    def describe(self, token: str) -> list[Entry]:
        """The readings without clitics, likeliest first, each with its `lex`, `root` and `bw`."""
        found = []
        for _, prefix, stem, suffix in next(self._scored([token])):
            if (prefix.tokens + stem.tokens + suffix.tokens).count("+") > prefix.has_article:
                continue
            morphemes = "+".join(_MORPHEME_TAG.findall(f"{prefix.bw}+{stem.bw}+{suffix.bw}"))
            lexical = {"lex": stem.lex, "root": stem.root, "bw": morphemes}
            feats = _features(prefix.features, stem.features, suffix.features)
            found.append(dict(feats) | {key: value for key, value in lexical.items() if value})
        return found

    def _scored(self, words: Sequence[str]) -> Iterator[list[_Scored]]:
        forms = list(map(clean, words))
        text = "".join([f"{each}\n" for each in map(_spelling, words, forms)])
        offsets, rows = find_morphemes(self._part, text.encode(), _LETTER_COSTS)
        for form, (start, end) in zip(forms, pairwise(offsets.tolist()), strict=True):
            scored, morphemes = [], map(self._morpheme, rows[start:end].ravel().tolist())
            for prefix, stem, suffix in zip(morphemes, morphemes, morphemes, strict=True):
                score = prefix.score + stem.score + suffix.score
                if (own := prefix.letters + stem.letters + suffix.letters) != form:
                    score -= SETTINGS.respelling_cost * (1 + (own[-1:] != form[-1]))
                scored.append((score, prefix, stem, suffix))
            yield sorted(scored, key=itemgetter(0), reverse=True)


def _spelling(word: str, form: str) -> str:
    """In Buckwalter, with its marks if they are the usual ones. Empty if it is no Arabic word."""
    written, bare = to_buckwalter(word), to_buckwalter(form)
    if not (is_plain(form) and is_word(bare)):
        return ""
    return written if is_word(written) and letters(written) == bare else bare


def _prepare(slot: Slot, entry: Entry) -> _Morpheme:
    tokens, has_article = tokens_of(entry), entry.get("prc0") == "Al_det"
    own = "".join(filter(str.isalpha, entry.get("diac", ""))).replace("ٱ", "ا")
    features = sys.intern(" ".join([f"{k}:{entry[k]}" for k in _MERGED if k in entry]))
    clitics, listed = tokens.count("+"), entry.get("ud", "")
    score = -SETTINGS.clitic_cost * (clitics - has_article)
    tags: _Tags = ("PRON",) * clitics
    if slot is Slot.PREFIX:
        tags = _listed_tags(listed.replace("+", " ").split() + ["DET"] * has_article, clitics)
    elif slot is Slot.STEM:
        log10 = float(entry.get("pos_lex_logprob") or "-inf")
        score += max(log10, SETTINGS.unseen_log10) * math.log(10)
        tags = (nearest_upos(entry.get("pos")), *[None] * clitics)
        if clitics and "ud" in entry:
            tags = _listed_tags(listed.split("+"), clitics + 1)
    fields = [entry.get(key, "") for key in ("diac", "lex", "root", "pattern", "gloss", "bw")]
    return _Morpheme(tokens, own, tags, features, score, has_article, *fields)


def _listed_tags(listed: list[str], count: int) -> _Tags:
    """The `ud` field is sometimes empty, or has another number of parts than the tokens."""
    return tuple(listed) if len(listed) == count else (None,) * count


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


def _analyses(scored: list[_Scored]) -> list[Analysis]:
    readings: dict[str, list[Reading]] = {}
    for score, prefix, stem, suffix in scored:
        feats = _features(prefix.features, stem.features, suffix.features)
        tags, details = prefix.tags + stem.tags + suffix.tags, _Details(prefix, stem, suffix)
        reading = Reading(tags, stem.lex, feats, details, score - scored[0][0])
        readings.setdefault(prefix.tokens + stem.tokens + suffix.tokens, []).append(reading)
    return [
        Analysis(tuple(_BOUNDARY.split(_without_fatha(tokens))), tokens.count("+_"), tuple(own))
        for tokens, own in readings.items()
    ]


def _without_fatha(text: str) -> str:
    """The feminine suffixes lose their vowel after an alif."""
    return text.replace("اَة", "اة").replace("اَت", "ات")
