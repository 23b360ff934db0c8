"""An outside analyzer's output for a treebank's text, aligned to the treebank's words."""

import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from heapq import nlargest
from itertools import chain, groupby
from operator import attrgetter, itemgetter
from typing import NamedTuple

from shabaka.lattice.analysis import Analysis, Reading
from shabaka.lattice.lattice import Arc
from shabaka.lattice.madamira import AnalyzedSentence, is_madamira, read_madamira
from shabaka.lattice.merging import arcs_like, distinct_paths, upos_of
from shabaka.lattice.reading import read_lattices
from shabaka.treebank.alignment import align_words, similarity
from shabaka.treebank.arabic import from_buckwalter, is_arabic
from shabaka.treebank.errors import InputError, Place, located
from shabaka.treebank.features import own_features
from shabaka.treebank.files import FilePath, file_name, first_content, numbered_lines
from shabaka.treebank.forms import clean, spelling_key
from shabaka.treebank.sentence import Role, Sentence
from shabaka.treebank.settings import SETTINGS

_LATIN = re.compile("[A-Za-z]+")
_REMEDY = "give --analyses the analyzer's output for `shabaka convert --to lines` of this treebank"


class _Unit(NamedTuple):
    """A word of either side. Only its letters and digits, in `key`, are compared."""

    key: str
    form: str
    place: Place | None
    analyses: list[Analysis]


def load_analyses(
    path: FilePath,
    sentences: Sequence[Sentence],
    encoding: str = "utf-8",
    warn: Callable[[str], None] = warnings.warn,
) -> list[list[list[Analysis]]]:
    """For each word of each sentence, the file's analyses, best first and not yet normalized.

    The file is MADAMIRA's, or lattices. Its sentence breaks and punctuation do not matter. A word
    that it has in several parts gets one analysis, of their first choices. A word that it does
    not know, or has only as part of a longer one, gets none.
    """
    found: list[list[list[Analysis]]] = [[[] for _ in sentence.words] for sentence in sentences]
    gold = list(_units(map(AnalyzedSentence, sentences, found)))
    theirs = list(_units(_read(path, encoding, warn)))
    wanted, offered = ([i for i, unit in enumerate(side) if unit.key] for side in (gold, theirs))

    def similar(i: int, j: int) -> tuple[int, int]:
        if j == len(offered):
            ours = gold[wanted[i]]
            message = f"the file ends before {ours.form!r} of {ours.place}; {_REMEDY}"
            raise InputError(message, Place(file_name(path)))
        other = theirs[offered[j]]
        if i == len(wanted):
            raise InputError(f"the treebank ends before {other.form!r}; {_REMEDY}", other.place)
        if similarity((ours := gold[wanted[i]]).key, other.key) < SETTINGS.least_similarity:
            message = f"this sentence has {other.form!r} where {ours.place} has {ours.form!r}"
            raise InputError(f"{message}; {_REMEDY}", other.place)
        return i + 1, j + 1

    keys = [gold[i].key for i in wanted], [theirs[j].key for j in offered]
    for words, run in align_words(*keys, similar):
        ours, parts = gold[wanted[words[0]]], theirs[offered[run[0]] : offered[run[-1]] + 1]
        if len(words) == 1 and (len(run) > 1 or _marks(ours.form) == _marks(parts[0].form)):
            ours.analyses.extend(_joined(parts))
    return found


def _units(analyzed: Iterator[AnalyzedSentence]) -> Iterator[_Unit]:
    for sentence, analyses in analyzed:
        for word, own in zip(sentence.words, analyses, strict=True):
            # Either side may have left some Buckwalter, in a word such as "w25".
            form = _LATIN.sub(lambda match: from_buckwalter(match[0]), clean(word.form))
            key = "".join(filter(str.isalnum, spelling_key(form)))
            yield _Unit(key, word.form, sentence.place, own)


def _marks(form: str) -> int:
    return sum(not character.isalnum() for character in spelling_key(clean(form)))


def _joined(parts: list[_Unit]) -> list[Analysis]:
    if len(parts) == 1:
        return parts[0].analyses
    choices = [part.analyses[0] if part.analyses else Analysis((part.form,)) for part in parts]
    forms = tuple(chain.from_iterable(choice.forms for choice in choices))
    # Letters before a number are its proclitics.
    host = next((i for i, part in enumerate(parts) if not is_arabic(part.form)), 0)
    return [Analysis(forms, sum(len(c.forms) for c in choices[:host]) + choices[host].base)]


def _read(path: FilePath, encoding: str, warn: Callable[[str], None]) -> Iterator[AnalyzedSentence]:
    first, lines = first_content(numbered_lines(path, encoding))
    if is_madamira(first):
        yield from read_madamira(lines, file_name(path))
        return
    for sentence, lattice in read_lattices(lines, file_name(path), warn=warn):
        with located(sentence.place):
            arcs = distinct_paths(lattice).arcs
        words = zip(arcs_by_word(arcs), arcs_by_word(lattice.arcs), strict=True)
        yield AnalyzedSentence(sentence, [_best_analyses(*word) for word in words])


def arcs_by_word(arcs: list[Arc]) -> list[list[Arc]]:
    return [list(own) for _, own in groupby(arcs, attrgetter("word"))]


def _best_analyses(arcs: list[Arc], given: list[Arc]) -> list[Analysis]:
    """A word's distinct paths, by weight and then in the file's order.

    Each has a reading for every one of the `given` arcs that its base stands for.
    """
    paths: dict[int, list[tuple[float, tuple[Arc, ...]]]] = defaultdict(list)
    paths[max(arc.target for arc in arcs)] = [(0.0, ())]
    for source, leaving in groupby(reversed(arcs), attrgetter("source")):
        longer = [
            (arc.weight + weight, (arc, *rest))
            for arc in reversed(list(leaving))
            for weight, rest in paths[arc.target]
        ]
        paths[source] = nlargest(SETTINGS.most_word_paths, longer, key=itemgetter(0))
    ranked = paths[arcs[0].source]
    analyses = []
    for _, path in ranked:
        base = max((i for i, arc in enumerate(path) if arc.role is Role.BASE), default=0)
        rivals = arcs_like(given, path)
        tags = [arc.upos or upos_of(arc.tag) for (_, arc), *_ in rivals]
        readings = []
        for weight, arc in rivals[base]:
            tags[base] = arc.upos or upos_of(arc.tag)
            lemma = arc.reading.lemma if arc.reading else None
            feats = tuple(own_features(dict(arc.feats)).items())
            readings.append(Reading(tuple(tags), lemma, feats, (), weight - ranked[0][0]))
        analyses.append(Analysis(tuple(arc.form for arc in path), base, tuple(readings)))
    return analyses
