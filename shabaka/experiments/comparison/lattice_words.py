"""Trees that have only tokens, laid over the words of a file's lattices."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from heapq import heappop, heappush
from itertools import pairwise
from operator import itemgetter

from shabaka.lattice.analysis_files import arcs_by_word
from shabaka.lattice.lattice import Arc, Lattice
from shabaka.treebank.alignment import common_subsequence
from shabaka.treebank.errors import InputError, Place
from shabaka.treebank.forms import clean
from shabaka.treebank.sentence import Sentence, Word
from shabaka.treebank.settings import LIMITS, SETTINGS
from shabaka.treebank.words import sentence_from_words

_REMEDY = "give --analyses one lattice for each tree, in their order and spelling"
# Of a sentence's letters. More than this many that only one side has make it another sentence.
_MOST_DIFFERING = 0.4


def with_lattice_words(
    trees: Sequence[Sentence], lattices: Sequence[tuple[Sentence, Lattice]], file: str
) -> list[Sentence]:
    """Each tree's tokens, in its lattice's words. A lattice need not have the gold path."""
    found = [_aligned(tree, *own) for tree, own in zip(trees, lattices, strict=False)]
    if len(trees) != len(lattices):
        message = f"there are {len(lattices):,} lattices for {len(trees):,} trees; {_REMEDY}"
        raise InputError(message, Place(file))
    return found


def _aligned(tree: Sentence, own: Sentence, lattice: Lattice) -> Sentence:
    tokens = tree.tokens
    cuts = _cuts([clean(token.form) for token in tokens], own.words, arcs_by_word(lattice.arcs))
    if cuts is None:
        start = " ".join(token.form for token in tokens[:6])
        message = f"this lattice does not spell the tree at {tree.place} ({start}); {_REMEDY}"
        raise InputError(message, own.place)
    words = [
        Word(word.form, [replace(token) for token in tokens[start:end]], word.space_after)
        for word, (start, end) in zip(own.words, pairwise(cuts), strict=True)
    ]
    return replace(sentence_from_words(words), id=tree.id, tree=tree.tree, place=tree.place)


def _cuts(forms: list[str], words: Sequence[Word], arcs: Sequence[list[Arc]]) -> list[int] | None:
    """Where each word's tokens start, and their end, by Dijkstra's search.

    Tokens that are a path through their word cost nothing, and others the letters that differ.
    """
    limit = _MOST_DIFFERING * sum(map(len, [*forms, *(word.form for word in words)]))
    # Letters are compared only where no path goes on, so a state is queued twice.
    waiting: list[tuple[int, bool, tuple[int, ...]]] = [(0, False, (0,))]
    seen = set()
    while waiting and waiting[0][0] <= max(limit, SETTINGS.most_tokens_in_word):
        cost, by_letters, cuts = heappop(waiting)
        word, start = len(cuts) - 1, cuts[-1]
        if (word, start) == (len(words), len(forms)):
            return list(cuts)
        if word == len(words) or (word, start, by_letters) in seen:
            continue
        seen.add((word, start, by_letters))
        if by_letters:
            for end in range(start + 1, min(start + SETTINGS.most_tokens_in_word, len(forms)) + 1):
                differing = _differing(clean(words[word].form), "".join(forms[start:end]))
                heappush(waiting, (cost + differing, False, (*cuts, end)))
        else:
            heappush(waiting, (cost + 1, True, cuts))
            for end in _path_ends(arcs[word], forms, start):
                heappush(waiting, (cost, False, (*cuts, end)))
    return None


def _path_ends(arcs: Sequence[Arc], forms: Sequence[str], start: int) -> set[int]:
    """Of the runs of forms from `start` that are paths through a word."""
    reached = defaultdict(set, {arcs[0].source: {start}})
    for arc in arcs:
        form = clean(arc.form)
        reached[arc.target] |= {i + 1 for i in reached[arc.source] if form in forms[i : i + 1]}
    return reached[max(reached)]


def _differing(first: str, second: str) -> int:
    shared = common_subsequence(*(list(each[: LIMITS.word_length]) for each in (first, second)))
    return len(first) + len(second) - 2 * len(shared)


def nearest_path(lattice: Lattice, gold: Sentence) -> list[Arc]:
    """That with the most gold tokens and the fewest others; of equals, the likeliest."""
    path: list[Arc] = []
    for arcs, word in zip(arcs_by_word(lattice.arcs), gold.words, strict=True):
        forms = [clean(token.form) for token in word.tokens]
        # For each node and number of gold tokens passed, the best way there with its worth.
        best: dict[int, dict[int, tuple[tuple[int, float], list[Arc]]]] = defaultdict(dict)
        best[arcs[0].source][0] = (0, 0.0), []
        for arc in arcs:
            form, after = clean(arc.form), best[arc.target]
            for passed, ((right, weight), way) in best[arc.source].items():
                hits = [(forms.index(form, passed) + 1, 1)] if form in forms[passed:] else []
                for reached, gain in (*hits, (passed, -1)):
                    worth = right + gain, weight + arc.weight
                    if reached not in after or worth > after[reached][0]:
                        after[reached] = worth, [*way, arc]
        path += max(best[max(best)].values(), key=itemgetter(0))[1]
    return path


def count_missing(lattice: Lattice, gold: Sentence) -> int:
    """The words whose gold tokens are no path."""
    words = ([clean(token.form) for token in word.tokens] for word in gold.words)
    pairs = zip(arcs_by_word(lattice.arcs), words, strict=True)
    return sum(len(forms) not in _path_ends(arcs, forms, 0) for arcs, forms in pairs)
