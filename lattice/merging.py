"""Merging the paths of a file's lattice that spell the same, and finding them again.

The search sees each sequence of forms once, so its arcs stand for all that spell the same.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from heapq import heappop, heappush
from operator import itemgetter

from shabaka.lattice.lattice import Arc, Lattice
from shabaka.treebank.errors import InputError
from shabaka.treebank.settings import SETTINGS
from shabaka.treebank.tags import nearest_upos, patb_features, reduce_tag

# Nodes of the given lattice, each with the weight by which its best path trails the best.
_State = tuple[tuple[int, float], ...]
_WEIGHT = itemgetter(0)
# Where no arc has a token's tag, a noun's lemma still suits a name better than a verb's does.
_FAMILIES = dict.fromkeys(["PROPN", "ADJ", "NUM", "X"], "NOUN") | {"AUX": "VERB"}
_CATIB = {"NOM": "NOUN", "PROP": "PROPN", "VRB": "VERB", "VRB-PASS": "VERB", "PRT": "PART"}


def distinct_paths(lattice: Lattice, tag: Callable[[str], str] | None = None) -> Lattice:
    """The lattice with each sequence of forms on one path, which has the best of its weights.

    The chart sums over paths, so one that is repeated for each of its tags would count that
    many times. With `tag`, paths differ also by what it makes of their arcs' tags. This is
    determinization in the tropical semiring (Mohri 1997).
    """
    leaving: dict[int, list[Arc]] = defaultdict(list)
    word_ends: dict[int, int] = {}
    for arc in lattice.arcs:
        leaving[arc.source].append(arc)
        word_ends[arc.word] = max(arc.target, word_ends.get(arc.word, 0))
    # An arc leads to a state with a higher first node, so states come off the heap in order.
    waiting: list[_State] = [((0, 0.0),)]
    seen, numbers = set(waiting), dict[_State, int]()
    found: list[tuple[Arc, _State]] = []
    budget = 2 * SETTINGS.most_lattice_arcs
    while waiting:
        state = heappop(waiting)
        numbers[state] = len(numbers)
        groups: dict[object, list[tuple[float, Arc]]] = defaultdict(list)
        for node, behind in state:
            budget -= len(leaving[node])
            for arc in leaving[node]:
                label = tag(arc.tag) if tag and arc.tag else None
                ends_word = arc.target == word_ends[arc.word]
                groups[arc.form, label, arc.hint, ends_word].append((behind + arc.weight, arc))
        if budget < 0:
            raise InputError("the lattice has too many paths that spell the same tokens; prune it")
        for group in groups.values():
            weight, best = max(group, key=_WEIGHT)
            reached = {arc.target: round(w - weight, 6) for w, arc in sorted(group, key=_WEIGHT)}
            target = tuple(sorted(reached.items()))
            if target not in seen:
                seen.add(target)
                heappush(waiting, target)
            found.append((best._replace(source=numbers[state], weight=weight), target))
    return Lattice([arc._replace(target=numbers[target]) for arc, target in found])


def arcs_like(
    arcs: Sequence[Arc], path: Sequence[Arc], spell: Callable[[str], str] = str
) -> list[list[tuple[float, Arc]]]:
    """For each token of the path, its arcs on the paths through `arcs` that spell the same.

    Each comes with the weight of its best such path, and they are in that order.
    """
    leaving = defaultdict(list)
    for arc in arcs:
        leaving[arc.source, arc.word, spell(arc.form)].append(arc)
    steps, before = [], {arcs[0].source: 0.0}
    for token in path:
        step = [
            (w, arc) for node, w in before.items() for arc in leaving[node, token.word, token.form]
        ]
        steps.append(step)
        before = dict(sorted((arc.target, w + arc.weight) for w, arc in step))  # The best stays.
    found, after = [], {max(arc.target for arc in arcs): 0.0}
    for step in reversed(steps):
        live = [(w, arc, arc.weight + after[arc.target]) for w, arc in step if arc.target in after]
        weighed = [(weight + rest, arc) for weight, arc, rest in live]
        found.append(sorted(weighed, key=_WEIGHT, reverse=True))
        after = dict(sorted((arc.source, rest) for _, arc, rest in live))
    return found[::-1]


def upos_of(tag: str | None) -> str | None:
    """The nearest UPOS to a tag of the PATB's, CATiB's or CAMeL's."""
    if tag and tag.islower():
        return nearest_upos(tag)
    return _CATIB.get(tag or "") or nearest_upos(patb_features(tag or "").get("pos"))


def described(
    arcs: Sequence[Arc],
    path: Sequence[Arc],
    leaf_tags: Sequence[str],
    spell: Callable[[str], str] = str,
) -> list[Arc]:
    """The path, each token with the lemma and features of the best of `arcs` that has its tag.

    `arcs` are the file's, and `spell` is what was done to their forms before the search. If none
    has the tag, the lemma is that of the nearest, and the features stay as predicted.
    """
    found = []
    for rivals, token, leaf in zip(arcs_like(arcs, path, spell), path, leaf_tags, strict=True):
        if not token.hint:  # With no tagger, these are some rival's.
            token = token._replace(upos=None, feats=())
        fits = [(_fit(arc, token, leaf), arc) for _, arc in rivals]
        (has_leaf_tag, has_upos, *_), arc = max(fits, key=itemgetter(0))
        if not token.hint and (has_leaf_tag or has_upos or not arc.tag):
            token = token._replace(upos=arc.upos, feats=arc.feats)
        elif arc.feats and not arc.hint and arc.upos and arc.upos == token.upos:
            token = token._replace(feats=arc.feats)
        found.append(token._replace(reading=arc.reading or token.reading))
    return found


def _fit(arc: Arc, token: Arc, leaf: str) -> tuple[bool, bool, bool, bool, int]:
    """Whether the arc has the leaf's tag or the token's UPOS, and then how near it comes."""
    tag, upos, wanted = arc.tag or "", arc.upos or upos_of(arc.tag), token.upos or upos_of(leaf)
    is_alike = reduce_tag(tag, "bies") == reduce_tag(leaf, "bies")
    return (
        # NOUN is a tag of the PATB too, but in the UPOS column it answers to the token's UPOS.
        tag == leaf or (is_alike and tag != arc.upos),
        bool(upos) and upos == wanted,
        is_alike,
        bool(upos and wanted and _FAMILIES.get(upos, upos) == _FAMILIES.get(wanted, wanted)),
        len(set(token.feats) & set(arc.feats)),
    )
