"""Reading MADAMIRA's output, as .mada text or XML."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple
from xml.parsers import expat

from shabaka.lattice.analysis import Analysis, Reading
from shabaka.lattice.builtin import apply_rules
from shabaka.lattice.reading import read_weight
from shabaka.treebank.arabic import from_buckwalter, is_arabic
from shabaka.treebank.clitics import infer_roles
from shabaka.treebank.errors import InputError, Place
from shabaka.treebank.files import NumberedLines, first_content
from shabaka.treebank.forms import clean
from shabaka.treebank.scripts import token_from_buckwalter
from shabaka.treebank.sentence import Role, Sentence, Token, Word
from shabaka.treebank.settings import SETTINGS
from shabaka.treebank.tags import nearest_upos, patb_features
from shabaka.treebank.tree import unescape
from shabaka.treebank.words import sentence_from_words, token_from_marked

_LATIN_MARK = "@@LAT@@"
_NOT_LEXICAL = (None, "punc", "digit", "latin", "foreign", "noun_num", "noun_prop", "abbrev")
_ANALYSIS_LINE = re.compile(r"([*^_])(\S+)\s+(\w+:.*)")
_FIELD = re.compile(r"\b(\w+):(\S*(?: +[^\s:]+(?!\S))*)")

Fields = Mapping[str, str]

_FEATURES = (
    *("pos", "prc3", "prc2", "prc1", "prc0", "enc0"),
    *("asp", "vox", "mod", "gen", "num", "stt", "cas", "per"),
)
# MADAMIRA's gender and number are those of the suffix, where CAMeL's are functional.
_FORM_BASED = {"gen": "form_gen", "num": "form_num"}
_SUBJECT_PREFIX = re.compile(r"IV[123][MF]?[SDP]?")
_INFLECTION = re.compile(r"NSUFF|CASE|[PIC]VSUFF_(?!DO)|EMPHATIC_NUN")
_NULL_MORPHEME = re.compile(r"\(null\)|\[nll\]")
# Before a clitic, the tag tells what these stand for.
_RESTORED = {
    ("at", "NSUFF_FEM_SG"): "ap",
    ("mim", "PREP"): "min",
    ("Eam", "PREP"): "Ean",
    ("~a", "PRON_1S"): "ya",
    ("~a", "POSS_PRON_1S"): "ya",
}
# A verb's vowel class, and the number that tells homographs apart.
_LEMMA_SUFFIX = re.compile(r"(?<=.)(?:-[aiu\u064e-\u0650]*)?_\d+$")
_CLITICS = ("prc3", "prc2", "prc1", "enc0")
_ABSENT = ("0", "na")
# A treebank has a million analyses, and those that recur share their parts.
_CACHE_SIZE = 1 << 16


class AnalyzedSentence(NamedTuple):
    """Words, and each one's analyses, best first. An unknown word has none."""

    sentence: Sentence
    analyses: list[list[Analysis]]


class _Entry(NamedTuple):
    rank: float
    score: float
    fields: Fields


@dataclass
class _Word:
    form: str
    place: Place
    offset: str = ""
    length: str = ""
    entries: list[_Entry] = field(default_factory=list)
    # The best analysis's tokens, with clitic marks, in each scheme that was asked for.
    schemes: list[list[str]] = field(default_factory=list)

    @property
    def is_lexical(self) -> bool:
        is_tagged = any(entry.fields.get("pos") not in _NOT_LEXICAL for entry in self.entries)
        return is_tagged or any(len(tokens) > 1 for tokens in self.schemes)


_Segment = tuple[Place, list[_Word]]


def is_madamira(first_line: str) -> bool:
    return first_line.startswith(("<", ";;"))


def read_madamira(lines: NumberedLines, file: str) -> Iterator[AnalyzedSentence]:
    """Lazily read either format, in either script. Analyses are not yet normalized."""
    first, lines = first_content(lines)
    segments = _xml_segments(lines, file) if first.startswith("<") else _mada_segments(lines, file)
    is_buckwalter = False
    for place, words in segments:
        # A sentence with no analyzed word is in the script of the one before it.
        if any(is_arabic(word.form) for word in words):
            is_buckwalter = False
        elif any(word.is_lexical for word in words):
            is_buckwalter = True
        yield _analyzed(words, place, is_buckwalter)


def _analyzed(words: list[_Word], place: Place, is_buckwalter: bool) -> AnalyzedSentence:
    spelled: list[Word] = []
    analyses = []
    end = None
    for word in words:
        entries = sorted(word.entries, key=lambda entry: entry.rank)
        form = unescape(word.form.replace(_LATIN_MARK, "").strip())
        if not form:
            raise InputError("the word is empty; give its text, or remove it", word.place)
        if is_buckwalter and _LATIN_MARK not in word.form:
            is_mark = bool(entries) and entries[0].fields.get("pos") == "punc"
            form = token_from_buckwalter(form, "PUNC" if is_mark else "NOUN")
        if word.offset == end:
            spelled[-1].space_after = False
        is_placed = re.fullmatch(r"\d{1,9} [1-9]\d{0,8}", f"{word.offset} {word.length}")
        end = str(int(word.offset) + int(word.length)) if is_placed else None
        spelled.append(Word(form, [Token(clean(form))]))
        best = max((entry.score for entry in entries), default=0.0)
        split = _split_by_schemes(word.schemes) if is_arabic(form) else None
        own = [
            analysis_from_fields(
                form,
                fields,
                (score - best) * SETTINGS.madamira_nats,
                split if _splits_alike(fields, entries[0].fields) else None,
            )
            for _, score, fields in entries
        ]
        analyses.append(own or ([split] if split else []))
    sentence = sentence_from_words(spelled)
    sentence.place = place
    return AnalyzedSentence(sentence, analyses)


def _number(text: str, name: str, place: Place) -> float:
    return read_weight(text, name, "run MADAMIRA again", place)


def _mada_segments(lines: Iterable[tuple[int, str]], file: str) -> Iterator[_Segment]:
    start: Place | None = None
    words: list[_Word] = []
    for number, line in lines:
        line, place = line.strip(), Place(file, number)
        key, value = [*line.split(maxsplit=1), "", ""][:2]
        if line == "SENTENCE BREAK" or (key == ";;;" and value.split()[:1] == ["SENTENCE"]):
            if start:
                yield start, words
            start, words = (place if key == ";;;" else None), []
        elif key == ";;WORD":
            start = start or place
            words.append(_Word(value, place))
        elif words and key == ";;OFFSET":
            words[-1].offset = value
        elif words and key == ";;LENGTH":
            words[-1].length = value
        elif words and (match := _ANALYSIS_LINE.fullmatch(line)):
            score = _number(match[2], "score", place)
            rank = -math.inf if match[1] == "*" else -score
            words[-1].entries.append(_Entry(rank, score, dict(_FIELD.findall(match[3]))))
        elif line.strip("-") and not line.startswith((";;", "NO-ANALYSIS")):
            raise InputError(
                "this is not a line of MADAMIRA's .mada or XML output; give such a file "
                "(its .tok files go to `shabaka parse --from tokens`)",
                place,
            )
    if start:
        raise InputError(
            "the file ends inside this sentence, with no SENTENCE BREAK; copy it again", start
        )


class _XmlReader:
    """Gathers finished segments as expat reports elements."""

    def __init__(self, file: str) -> None:
        self.place = Place(file)
        self.finished: list[_Segment] = []
        self.parser = expat.ParserCreate(namespace_separator=" ")
        self.parser.StartElementHandler, self.parser.EndElementHandler = self._open, self._close
        self._path: list[tuple[str, Fields, Place]] = []
        self._words: list[_Word] = []

    def _open(self, qualified_name: str, attributes: Fields) -> None:
        name, place = qualified_name.rpartition(" ")[2], self.place
        if not self._path and name != "madamira_output":
            message = f"this XML holds <{name}>, not <madamira_output>; give MADAMIRA's output"
            raise InputError(message, place)
        parent, given, _ = self._path[-1] if self._path else ("", attributes, place)
        if (parent, name) == ("word_info", "word"):
            form, offset, length = (attributes.get(key, "") for key in ("word", "offset", "length"))
            self._words.append(_Word(form, place, offset, length))
        elif (parent, name) == ("analysis", "morph_feature_set") and self._words:
            rank, score = (_number(given.get(key, "0"), key, place) for key in ("rank", "score"))
            self._words[-1].entries.append(_Entry(rank, score, attributes))
        elif (parent, name) == ("word", "tokenized") and self._words:
            self._words[-1].schemes.append([])
        elif (parent, name) == ("tokenized", "tok") and self._words and self._words[-1].schemes:
            self._words[-1].schemes[-1].append(attributes.get("form0", "").strip())
        self._path.append((name, attributes, place))

    def _close(self, _qualified_name: str) -> None:
        name, _, place = self._path.pop()
        if name == "out_seg":
            self.finished.append((place, self._words))
            self._words = []


def _xml_segments(lines: Iterable[tuple[int, str]], file: str) -> Iterator[_Segment]:
    reader = _XmlReader(file)
    try:
        for number, line in lines:
            reader.place = Place(file, number)
            reader.parser.Parse(f"{line}\n")
            yield from reader.finished
            reader.finished.clear()
        reader.parser.Parse("", True)
    except expat.ExpatError as error:
        message = f"the XML is broken ({expat.ErrorString(error.code)}); copy it again"
        raise InputError(message, reader.place) from None
    yield from reader.finished


def analysis_from_fields(
    word: str, fields: Fields, score: float, tokenized: Analysis | None = None
) -> Analysis:
    """The tokens as MADAMIRA has them, diacritized and with the article apart, in Arabic script.

    Without morphemes they are the `tokenized` ones, unless the features name more clitics.
    """
    upos = nearest_upos(fields.get("pos"))
    is_analyzed = is_arabic(word)
    split = _split_morphemes(fields.get("bw", "")) if is_analyzed else ((word,), 0, (None,))
    if split is None:
        splits = filter(None, [tokenized, _split_by_features(clean(word), fields)])
        forms, base, _ = max(splits, key=_size)
        split = forms, base, (None,) * len(forms)
    forms, base, tags = split
    if upos:
        tags = (*tags[:base], upos, *tags[base + 1 :])

    script = from_buckwalter if is_analyzed else str
    lemma = _LEMMA_SUFFIX.sub("", fields.get("lex") or fields.get("lemma", ""))
    misc = {"Diac": script(fields.get("diac", "")), "Gloss": fields.get("gloss", "")}
    reading = Reading(
        tags,
        script(lemma) or None,
        _features(*map(fields.get, _FEATURES)),
        tuple((key, value) for key, value in misc.items() if value),
        score,
    )
    return Analysis(forms, base, (reading,))


def _split_by_schemes(schemes: Sequence[Sequence[str]]) -> Analysis | None:
    """Of a word's tokens in each scheme, those with most clitics, if it has any."""
    splits = []
    for marked in schemes:
        tokens = [
            token_from_marked(form if is_arabic(form) else from_buckwalter(form))
            for form in marked
            if form.strip("+")
        ]
        forms, roles = tuple(token.form for token in tokens), [token.role for token in tokens]
        if len(forms) > 1:
            roles = (
                roles if roles.count(Role.BASE) == 1 else infer_roles(forms, [None] * len(forms))
            )
            splits.append(Analysis(forms, _last_base(roles)))
    return max(splits, key=_size, default=None)


def _splits_alike(fields: Fields, other: Fields) -> bool:
    """Whether nothing says that two analyses of a word differ in their tokens."""
    keys = (*_CLITICS, "pos") if any(key in fields for key in _CLITICS) else ()
    return all(fields.get(key) == other.get(key) for key in keys)


def _size(split: Analysis) -> int:
    """The tokens, less an article, which only some schemes split off."""
    return sum(clean(form) != "ال" for form in split.forms)


def _last_base(roles: Sequence[Role]) -> int:
    return len(roles) - 1 - roles[::-1].index(Role.BASE)


@lru_cache(_CACHE_SIZE)
def _features(*values: str | None) -> tuple[tuple[str, str], ...]:
    pairs = zip(_FEATURES, values, strict=True)
    return tuple((_FORM_BASED.get(key, key), value) for key, value in pairs if value)


@lru_cache(_CACHE_SIZE)
def _split_morphemes(morphemes: str) -> tuple[tuple[str, ...], int, tuple[str | None, ...]] | None:
    """The forms, base and tags that the `bw` field gives, each inflection joined to its stem."""
    tokens: list[tuple[str, str | None]] = []
    prefix = ""
    for piece in _NULL_MORPHEME.sub("", morphemes).split("+"):
        morpheme, _, tag = piece.rpartition("/")
        letters = from_buckwalter(_RESTORED.get((morpheme, tag), morpheme))
        if _SUBJECT_PREFIX.fullmatch(tag):
            prefix = letters
        elif tokens and (_INFLECTION.match(tag) or not is_arabic(letters)):
            tokens[-1] = tokens[-1][0] + letters, tokens[-1][1]
        elif is_arabic(letters):
            tokens.append((prefix + letters, nearest_upos(patb_features(tag).get("pos"))))
            prefix = ""
    if not tokens:
        return None
    forms, tags = zip(*tokens, strict=True)
    return forms, _last_base(infer_roles(forms, tags)), tags


def _split_by_features(word: str, fields: Fields) -> Analysis:
    """Without morphemes, the clitic rules find the split that has the clitics named."""
    proclitics = sum(fields.get(key, "0") not in _ABSENT for key in _CLITICS[:-1])
    enclitics = int(fields.get("enc0", "0") not in _ABSENT)
    splits = [
        analysis
        for analysis in apply_rules(word)
        if (analysis.base, len(analysis.forms)) == (proclitics, proclitics + 1 + enclitics)
    ]
    has_article, is_verb = fields.get("prc0") == "Al_det", fields.get("pos") == "verb"
    is_feminine = (fields.get("gen"), fields.get("num")) == ("f", "s") and not is_verb

    def fit(analysis: Analysis) -> tuple[bool, bool]:
        host = analysis.forms[analysis.base]
        return host.startswith("ال") == has_article, host.endswith("ة") == is_feminine

    return max(splits, key=fit, default=Analysis((word,)))
