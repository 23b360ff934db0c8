"""Find the analyses in a lattice that someone else made, so that its arcs can be tagged."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from shabaka.lattice.analysis import Analysis
from shabaka.lattice.labels import LabelSet
from shabaka.lattice.lattice import Arc
from shabaka.lattice.normalization import clean, is_plain
from shabaka.treebank.arabic import is_arabic
from shabaka.treebank.clitics import PARTICLES, PREPOSITIONS, PRONOUNS, infer_roles
from shabaka.treebank.forms import fixed_tags
from shabaka.treebank.sentence import Role, Token

# These pronouns are more often words of their own.
_ALSO_WORDS = ("ك", "كما")
_LETTERS = re.compile(r"[^\W_]+")
# A letter that is no word or clitic, and is common as an abbreviation.
_INITIAL = "د"


class Route(NamedTuple):
    """A path through one word, as indices of arcs."""

    arcs: tuple[int, ...]
    weight: float


def predicted(arc: Arc, labels: LabelSet, label: int) -> Arc:
    label = fitted_label(arc.form, labels, label)
    _, upos, xpos, feats = labels.labels[label]
    return arc._replace(upos=upos, xpos=xpos, feats=feats, hint=labels.hints[label])


def fitted_label(form: str, labels: LabelSet, label: int) -> int:
    """The predicted label or, if the token's shape rules that out, a plain one of its tag.

    A treebank has too few foreign words and signs for the CRF to tell them from punctuation.
    """
    fixed = fixed_tags(form)
    if fixed is None or labels.labels[label].tag in fixed:
        return label
    fitting = [number for number, each in enumerate(labels.labels) if each.tag in fixed]
    return min(fitting, key=lambda number: len(labels.labels[number].feats) > 1, default=label)


def token_analysis(tokens: Sequence[Token | Arc]) -> Analysis:
    """The tokens of one word. Unless their roles name one base, it is the longest that may be."""
    forms = tuple([clean(token.form) for token in tokens])
    if len(forms) == 1:
        return Analysis(forms)
    ranks = [(token.role == Role.BASE, len(token.form)) for token in tokens]
    return Analysis(forms, ranks.index(max(ranks)))


def with_clitics_joined(arcs: Sequence[Arc]) -> list[Arc]:
    """Tokens that came one to a word, with their evident clitics given to their hosts.

    The CRF knows a pronoun suffix only as part of a word. Other lattices are left as they are.
    """
    if any(arc.word != i or arc.source != i for i, arc in enumerate(arcs)):
        return list(arcs)
    forms = [clean(arc.form) for arc in arcs]
    starts = [i for i in range(len(arcs)) if not (i and _is_joined(forms[i - 1], forms[i]))]
    joined = []
    for word, (start, end) in enumerate(pairwise([*starts, len(arcs)])):
        roles = infer_roles(forms[start:end], [None] * (end - start))
        joined += [arcs[i]._replace(word=word, role=role) for i, role in enumerate(roles, start)]
    return joined


def with_plain_forms(arcs: Iterable[Arc]) -> list[Arc]:
    """An Arabic token with a hyphen or dot stands for its first word, or for an initial.

    The CRF has seen such marks only in punctuation.
    """
    return [arc._replace(form=_first_word(arc.form)) for arc in arcs]


def _first_word(form: str) -> str:
    parts = _LETTERS.findall(clean(form))
    if not is_arabic(form) or parts == [clean(form)] or fixed_tags(form):
        return form
    return next((part for part in parts if len(part) > 1 and is_arabic(part)), _INITIAL)


def _is_joined(form: str, following: str) -> bool:
    is_proclitic = form in PARTICLES or form in PREPOSITIONS
    is_enclitic = following in PRONOUNS and following not in _ALSO_WORDS
    return (is_proclitic or is_enclitic) and is_plain(form) and is_plain(following)


def word_routes(arcs: Sequence[Arc]) -> Iterator[list[Route]]:
    """For each word, the best route through each of its arcs, likeliest first.

    All routes could be exponentially many. Words that an arc spans count as one.
    """
    start, reach = 0, 0
    for i, arc in enumerate(arcs):
        if i and arc.source >= reach and arc.word != arcs[i - 1].word:
            yield _routes(arcs, range(start, i))
            start = i
        reach = max(reach, arc.target)
    if arcs:
        yield _routes(arcs, range(start, len(arcs)))


def _routes(arcs: Sequence[Arc], own: range) -> list[Route]:
    if len(own) == 1:
        return [Route((own[0],), 0.0)]
    heads = {arcs[own[0]].source: Route((), 0.0)}
    tails = {max(arcs[i].target for i in own): Route((), 0.0)}
    for i in own:
        head, target = heads[arcs[i].source], arcs[i].target
        if target not in heads or head.weight + arcs[i].weight > heads[target].weight:
            heads[target] = Route((*head.arcs, i), head.weight + arcs[i].weight)
    for i in reversed(own):
        tail, source = tails[arcs[i].target], arcs[i].source
        if source not in tails or tail.weight + arcs[i].weight >= tails[source].weight:
            tails[source] = Route((i, *tail.arcs), tail.weight + arcs[i].weight)
    found = {}
    for i in own:
        head, tail = heads[arcs[i].source], tails[arcs[i].target]
        found[(*head.arcs, i, *tail.arcs)] = head.weight + arcs[i].weight + tail.weight
    best = max(found.values())
    return [Route(each, found[each] - best) for each in sorted(found, key=lambda r: -found[r])]
