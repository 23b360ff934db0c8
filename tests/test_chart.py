"""The search against enumeration on tiny lattices, and against a NumPy chart on longer ones."""

import math
from collections import defaultdict
from dataclasses import replace
from itertools import product
from random import Random

import numpy as np
import pytest
from toy_grammar import (
    EXACT,
    FORMS,
    edge_posteriors,
    enumerate_derivations,
    random_lattice,
    random_treebank,
    tag_scores,
    train,
)

from shabaka.grammar.decoding import ChartParser, Request
from shabaka.grammar.preparation import Preparation
from shabaka.lattice.lattice import Arc, Lattice, Lattices
from shabaka.treebank.brackets import parse_tree
from shabaka.treebank.tree import Tree

SEEDS = range(12)


def case(seed, **settings):
    """A grammar, a lattice that it can parse, and all derivations under each factor."""
    random = Random(seed)
    preparation = Preparation(binarization=random.choice(["left", "right"]))
    while True:
        grammar = train(random_treebank(random), preparation, seed=seed, **settings)
        lattice = random_lattice(random, random.randint(1, 4))
        found = [enumerate_derivations(grammar, f, f.levels[-1], lattice) for f in grammar.factors]
        if 10 < len(found[0]) < 4000:
            return grammar, lattice, found


def outline_of(backbone, nodes):
    """Undo binarization. Nodes are in postorder: a rule, or `~symbol` for a tag."""
    outline, sisters = [], []
    for node in nodes:
        if node < 0:
            outline.append((backbone.labels[~node], 0))
            sisters.append(1)
            continue
        if backbone.rules[node, 2] >= 0:
            sisters[-2:] = [sum(sisters[-2:])]
        for label in backbone.brackets[node]:
            outline.append((label, sisters[-1]))
            sisters[-1] = 1
    return outline


def shown(grammar, lattice, derivation):
    path = [lattice.arcs[number] for number in derivation.arcs]
    outline = outline_of(grammar.backbone, derivation.nodes)
    return str(Tree.from_outline(outline, [arc.form for arc in path])), path


def guided(parser, lattice, cells, votes):
    read = parser.read(Lattices.of([lattice]), Request())
    flat = cells.ravel(), np.array([0, cells.size], np.int32), votes
    [found] = parser.search(read, Request(), lambda *_: flat)
    return found.parse(lattice, Request())


def arc_posteriors(lattice, posteriors):
    return [
        sum(value for edge, value in posteriors.items() if edge[:2] == ("arc", number))
        for number in range(len(lattice.arcs))
    ]


@pytest.mark.parametrize("seed", SEEDS)
def test_total_scores_and_posteriors_equal_enumeration(seed):
    grammar, lattice, (derivations,) = case(seed)
    parser = ChartParser(grammar, EXACT)
    parse = parser.parse(lattice, Request(posteriors=True))

    (factor,) = grammar.factors
    projected = enumerate_derivations(grammar, factor, factor.levels[0], lattice)
    totals = [math.log(sum(each.inside[0] for each in found)) for found in (projected, derivations)]
    assert parser.workspace().log_scores[1:] == pytest.approx(totals, abs=1e-4)

    posteriors = edge_posteriors(derivations)
    assert parse.arc_posteriors == pytest.approx(arc_posteriors(lattice, posteriors), abs=1e-5)
    spans = defaultdict(float)
    for (rule, start, end, *_), value in posteriors.items():
        for label in grammar.backbone.brackets[rule] if isinstance(rule, int) else ():
            spans[label, start, end] += value
    for span in spans.keys() | parse.span_posteriors.keys():
        assert parse.span_posteriors.get(span, 0) == pytest.approx(min(spans[span], 1), abs=1e-5)


@pytest.mark.parametrize("grammars", [1, 3])
@pytest.mark.parametrize("seed", SEEDS)
def test_the_k_best_paths_and_trees_equal_enumeration(seed, grammars):
    grammar, lattice, found = case(seed, grammars=grammars)
    posteriors = [edge_posteriors(derivations) for derivations in found]
    arcs = np.mean([arc_posteriors(lattice, each) for each in posteriors], axis=0)
    leaving = np.bincount([arc.source for arc in lattice.arcs], arcs)

    first = grammar.factors[0]
    projected = edge_posteriors(enumerate_derivations(grammar, first, first.levels[0], lattice))

    def score(derivation):
        rules = [math.log(each[edge] or 1e-30) for each in posteriors for edge in derivation.edges]
        rules += [EXACT.pruning_weight * math.log(projected[edge]) for edge in derivation.edges]
        path = [math.log(arcs[a] / leaving[lattice.arcs[a].source]) for a in derivation.arcs]
        return sum(rules) / grammars + EXACT.path_weight * sum(path)

    possible = [each for each in found[0] if all(posteriors[0][edge] for edge in each.edges)]
    expected = sorted(possible, key=score, reverse=True)[:5]
    candidates = ChartParser(grammar, EXACT).parse(lattice, Request(trees=5)).candidates
    assert [c.score for c in candidates] == pytest.approx([score(e) for e in expected], abs=1e-3)
    for candidate in candidates:
        tied = [each for each in possible if abs(score(each) - candidate.score) < 1e-3]
        assert (str(candidate.tree), candidate.path) in [shown(grammar, lattice, t) for t in tied]
    assert len({(str(c.tree), *c.path) for c in candidates}) == len(candidates)


@pytest.mark.parametrize("seed", SEEDS)
def test_viterbi_equals_enumeration(seed):
    grammar, lattice, (derivations,) = case(seed)
    (best,) = ChartParser(grammar, EXACT).parse(lattice, Request(viterbi=True)).candidates
    top = max(each.viterbi[0] for each in derivations)
    assert best.score == pytest.approx(math.log(top), abs=1e-4)
    tied = [each for each in derivations if each.viterbi[0] > top * 0.9999]
    assert (str(best.tree), best.path) in [shown(grammar, lattice, each) for each in tied]


@pytest.mark.parametrize("seed", SEEDS)
def test_given_tags_leave_only_their_derivations(seed):
    grammar, lattice, (derivations,) = case(seed)
    chosen = max(derivations, key=lambda each: each.inside[0])
    _, arc, symbol = next(edge for edge in chosen.edges if edge[0] == "arc")
    lattice.arcs[arc] = lattice.arcs[arc]._replace(tag=grammar.backbone.labels[symbol])
    allowed = [d for d in derivations if arc not in d.arcs or ("arc", arc, symbol) in d.edges]
    parser = ChartParser(grammar, EXACT)
    for given, kept in ((True, allowed), (False, derivations)):
        parser.parse(lattice, Request(given_tags=given))
        total = math.log(sum(each.inside[0] for each in kept))
        assert parser.workspace().log_scores[-1] == pytest.approx(total, abs=1e-4)


@pytest.mark.parametrize("seed", SEEDS)
def test_hints_leave_only_the_derivations_with_tags_that_they_allow(seed):
    random = Random(seed)
    trees = [Tree("TOP", [Tree("A", [Tree(t, form=random.choice(FORMS[:4])) for t in pair])])
             for pair in product("pqrstuvxyz", repeat=2)]  # fmt: skip
    grammar = train(trees, cycles=1, pruning_cycles=())
    labels = grammar.backbone.labels
    allowed = {"early": {"p", "x"}, "late": {"x", "y", "z", "ZZ"}, "alien": {"ZZ"}, "free": None}
    arcs = [
        Arc(node, node + 1, form, random.uniform(-2, 0), hint=hint)
        for node, form in enumerate(random.sample(FORMS, 2))
        for hint in random.sample(list(allowed), 2)
    ]
    arcs[0] = arcs[0]._replace(tag="q" if seed % 2 else None)
    lattice, (factor,) = Lattice(arcs), grammar.factors

    def is_allowed(arc, label):
        if arc.tag:
            return label == arc.tag
        return arc.hint in ("alien", "free") or label in allowed[arc.hint]

    every = enumerate_derivations(grammar, factor, factor.levels[-1], lattice)
    kept = [
        each
        for each in every
        if all(is_allowed(arcs[e[1]], labels[e[2]]) for e in each.edges if e[0] == "arc")
    ]
    parser = ChartParser(grammar, EXACT, allowed.get)
    parse = parser.parse(lattice, Request(given_tags=True))
    total = math.log(sum(each.inside[0] for each in kept))
    assert parser.workspace().log_scores[-1] == pytest.approx(total, abs=1e-4)
    expected = arc_posteriors(lattice, edge_posteriors(kept))
    assert parse.arc_posteriors == pytest.approx(expected, abs=1e-5)


def test_an_allowed_tag_is_offered_however_unlikely():
    grammar = train([parse_tree("(S (A a) (B b))")] * 300 + [parse_tree("(S (C c) (B b))")] * 300)
    parser = ChartParser(grammar, allowed_tags={"odd": ["B", "C"]}.get)
    parse = parser.parse(Lattice([Arc(0, 1, "a", hint="odd"), Arc(1, 2, "b")]))
    assert (str(parse.candidates[0].tree), parse.fallbacks) == ("(TOP (S (C a) (B b)))", [])


def slow_chart(grammar, lattice, cells=None):
    """The log of the lattice's total score under the unsplit grammar."""
    backbone, size = grammar.backbone, lattice.last_node + 1
    parents, lefts, rights = backbone.rules.T
    probabilities = grammar.rule_counts / np.bincount(parents, grammar.rule_counts)[parents]
    unary, chart = rights < 0, np.zeros((size, size, len(backbone.names)))
    for arc in lattice.arcs:
        scores = tag_scores(grammar, arc.form)[0] * math.exp(arc.weight)
        chart[arc.source, arc.target, backbone.first_tag :] += scores
    for width in range(1, size):
        for start in range(size - width):
            cell = chart[start, start + width]
            pairs = chart[start].T @ chart[:, start + width]
            pairs *= cells is None or cells[start, start + width] >= 0
            np.add.at(cell, parents[~unary], (probabilities * pairs[lefts, rights])[~unary])
            np.add.at(cell, parents[unary], (probabilities * cell[lefts])[unary])
    return math.log(chart[0, -1, 0])


RECURSIVE = [
    "(TOP (A (A (x ab) (y b)) (B (y bed))))",
    "(TOP (A (x b) (A (B (x cab) (x ab)) (y cod))))",
    "(TOP (B (A (x abs)) (A (y dab) (y b))))",
]


# These cross the edges of the blocks, and the width past which pair sums are not kept.
@pytest.mark.parametrize("nodes", [7, 8, 9, 16, 17, 30, 105])
def test_the_chart_equals_its_slow_twin_and_the_forest_keeps_all_of_it(nodes):
    grammar = train(list(map(parse_tree, RECURSIVE)), cycles=0)
    lattice = random_lattice(Random(nodes), nodes, extra=nodes // 3)
    parser = ChartParser(grammar, EXACT)
    parser.parse(lattice)
    total = slow_chart(grammar, lattice)
    assert parser.workspace().log_scores == pytest.approx([total, total], abs=2e-3)


@pytest.mark.parametrize("nodes", [9, 17, 30, 105])
def test_a_chart_of_mostly_closed_cells_equals_its_slow_twin(nodes):
    grammar = train(list(map(parse_tree, RECURSIVE)), cycles=0)
    lattice = random_lattice(Random(nodes), nodes, extra=nodes // 3)
    starts, ends = np.indices((lattice.last_node + 1,) * 2)
    is_open = (starts == 0) | (ends - starts < 4) | (ends == lattice.last_node)
    is_open |= np.random.default_rng(nodes).random(starts.shape) < 0.05
    cells = is_open.astype(np.int32) - 1
    votes = np.zeros((1, 2 * len(grammar.backbone.names)), np.float32)
    parser = ChartParser(grammar, EXACT)
    guided(parser, lattice, cells, votes)
    total = slow_chart(grammar, lattice, cells)
    assert total < slow_chart(grammar, lattice) - 0.01
    assert parser.workspace().log_scores == pytest.approx([total, total], abs=2e-3)


@pytest.mark.parametrize("weight", [-500.0, 0.0, 500.0])
def test_400_tokens_neither_underflow_nor_overflow(weight):
    grammar = train(list(map(parse_tree, RECURSIVE)))
    arcs = Lattice.from_tokens(Random(0).choices(["ab", "b", "bed", "unseen"], k=400)).arcs
    parser = ChartParser(grammar)
    parse = parser.parse(Lattice([arc._replace(weight=weight) for arc in arcs]))
    assert parse.fallbacks == []
    assert len(parse.candidates[0].tree.leaves()) == 400
    # Far outside the range of a float, with or without the weights.
    assert (
        -2000 < parser.workspace().log_scores[-1] - 400 * weight * parser.settings.arc_scale < -110
    )


@pytest.mark.parametrize("seed", range(4))
def test_pruning_shrinks_the_forest_and_keeps_most_of_its_score(seed):
    grammar = train(random_treebank(Random(seed), 40))
    lattice = random_lattice(Random(seed), 9)
    exact, pruned = (
        ChartParser(grammar, replace(EXACT, chart_threshold=least, pass_threshold=least))
        for least in (0, 1e-5)
    )
    exact.parse(lattice)
    pruned.parse(lattice)
    assert pruned.workspace().sizes[-1] < exact.workspace().sizes[-1]
    assert 0 < exact.workspace().log_scores[-1] - pruned.workspace().log_scores[-1] < 0.3


@pytest.mark.parametrize("seed", SEEDS)
def test_closed_cells_and_votes_equal_enumeration(seed):
    grammar, lattice, (derivations,) = case(seed)
    random, rules = np.random.default_rng(seed), grammar.backbone.rules
    symbols, size = len(grammar.backbone.names), lattice.last_node + 1
    votes = random.normal(size=(size * size, 2 * symbols)).astype(np.float32)
    cells = np.arange(size * size, dtype=np.int32).reshape(size, size)

    def binary_cells(derivation):
        return {edge[1:3] for edge in derivation.edges if len(edge) == 4 and edge[0] != "plain"}

    kept = binary_cells(derivations[random.integers(len(derivations))])
    for cell in np.ndindex(size, size):
        if cell not in kept and random.random() < 0.5:
            cells[cell] = -1
    allowed = [each for each in derivations if all(cells[c] >= 0 for c in binary_cells(each))]
    posteriors = edge_posteriors(allowed)

    def vote(kind, first, second, *middle):
        if kind == "arc":
            (first, second), column = lattice.arcs[first][:2], second
        elif kind != "plain":
            column = rules[kind, 0] + symbols * (not middle)
        return (
            0
            if kind == "plain" or cells[first, second] < 0
            else votes[cells[first, second], column]
        )

    def score(derivation):
        return sum(math.log(posteriors[edge] or 1e-30) + vote(*edge) for edge in derivation.edges)

    parser = ChartParser(grammar, replace(EXACT, pruning_weight=0, path_weight=0))
    parse = guided(parser, lattice, cells, votes)
    total = math.log(sum(each.inside[0] for each in allowed))
    assert parser.workspace().log_scores[-1] == pytest.approx(total, abs=1e-4)
    assert parse.arc_posteriors == pytest.approx(arc_posteriors(lattice, posteriors), abs=1e-5)
    assert parse.candidates[0].score == pytest.approx(max(map(score, allowed)), abs=1e-3)
