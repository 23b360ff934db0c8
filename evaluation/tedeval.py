"""TedEval: the edit distance between trees over a lattice (Tsarfaty, Nivre and Andersson 2012).

An edit adds or deletes a lexeme, or a label over a span of the lattice, here of characters.
Since an edit names its span, a node can be kept only as a node over the same span. Those form
a unary chain, so the least distance comes from the chains' longest common subsequences, in
linear time. The score, 1 - distance / (nodes of both trees but their roots), is the F1 of the
nodes that are kept.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from shabaka.evaluation.alignment import Alignment
from shabaka.evaluation.brackets import Bracketing, span_keys
from shabaka.evaluation.counts import Flags, Integers, Items, integers
from shabaka.evaluation.document import Document, Phrases, is_filled
from shabaka.evaluation.tokens import main_relation
from shabaka.treebank.alignment import common_subsequence
from shabaka.treebank.tags import CATIB_RELATIONS

_HEAD = "hd"


def tedeval_items(
    alignment: Alignment, brackets: Bracketing | None, kept: Flags
) -> dict[str, Items]:
    """Of the brackets if they are given, and else of the dependencies' function trees."""
    gold, system = alignment.gold, alignment.system
    if brackets:
        sides = brackets.gold, brackets.system
        gold_at, system_at = brackets.gold_at, brackets.system_at
        same_tag = alignment.agree(gold.leaf_tags, system.leaf_tags)
    else:
        wanted, given = function_nodes(gold), function_nodes(system)
        spans = alignment.widened_spans
        sides = _placed(wanted, spans[0]), _placed(given, spans[1])
        gold_at, system_at = wanted.starts, alignment.nearest_gold[given.starts]
        is_ud = is_filled(gold.upos) and CATIB_RELATIONS.isdisjoint(gold.relations)
        tags = (gold.upos, system.upos) if is_ud else (gold.xpos, system.xpos)
        same_tag = alignment.agree(*tags)
    gold_at = np.concatenate([gold_at, np.flatnonzero(kept)])
    system_at = np.concatenate([system_at, alignment.nearest_gold[kept[alignment.nearest_gold]]])

    def items(ours: Phrases, theirs: Phrases, lexemes: Flags) -> Items:
        return Items(np.concatenate([_kept_nodes(ours, theirs), lexemes[kept]]), gold_at, system_at)

    unlabeled = [side._replace(labels=[""] * len(side.labels)) for side in sides]
    return {
        "TedEval": items(*sides, alignment.found(same_tag)),
        "UnlabeledTedEval": items(unlabeled[0], unlabeled[1], alignment.is_aligned),
    }


def function_nodes(document: Document) -> Phrases:
    """Dependencies as function trees (Tsarfaty et al. 2011).

    A token's relation labels the span of its subtree, and within it `hd` marks the token if it
    has dependents. A dependent that does not touch its head's span is lifted until it does.
    """
    heads = document.heads.tolist()
    starts, ends = list(range(len(heads))), list(range(1, len(heads) + 1))
    waiting: list[list[int]] = [[] for _ in heads]
    for token in _bottom_up(heads):
        dependents = sorted(waiting[token])
        lifted = [token]
        for dependent in [d for d in reversed(dependents) if d < token]:
            if ends[dependent] == starts[token]:
                starts[token] = starts[dependent]
            else:
                lifted.append(dependent)
        for dependent in [d for d in dependents if d > token]:
            if starts[dependent] == ends[token]:
                ends[token] = ends[dependent]
            else:
                lifted.append(dependent)
        if heads[token] >= 0:
            waiting[heads[token]] += lifted
    governors = [token for token in range(len(heads)) if ends[token] - starts[token] > 1]
    labels = list(map(main_relation, document.relations))
    return Phrases(
        labels + [_HEAD] * len(governors),
        integers(starts + governors),
        integers(ends + [token + 1 for token in governors]),
    )


def _bottom_up(heads: Sequence[int]) -> list[int]:
    dependents = defaultdict(list)
    for token, head in enumerate(heads):
        dependents[max(head, -1)].append(token)
    order = dependents[-1]
    for token in order:
        order.extend(dependents.get(token, ()))
    return order[::-1]


def _placed(nodes: Phrases, spans: Integers) -> Phrases:
    return Phrases(nodes.labels, spans[0, nodes.starts], spans[1, nodes.ends - 1])


def _kept_nodes(gold: Phrases, system: Phrases) -> Flags:
    chains, given = defaultdict(list), defaultdict(list)
    for index, span in enumerate(span_keys(gold)):
        chains[span].append(index)
    for label, span in zip(system.labels, span_keys(system), strict=True):
        given[span].append(label)
    hits = np.zeros(len(gold.labels), dtype=np.bool_)
    for span in chains.keys() & given.keys():
        chain = chains[span]
        for position, _ in common_subsequence([gold.labels[i] for i in chain], given[span]):
            hits[chain[position]] = True
    return hits
