"""The chart parser's policy: joint choices, fallbacks and long lattices."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from math import log
from random import Random

import pytest
from toy_grammar import EXACT, random_lattice, random_treebank, train

from shabaka.grammar.decoding import ChartParser, Fallback, Request
from shabaka.grammar.pieces import cut_lattice
from shabaka.grammar.settings import SearchSettings
from shabaka.lattice.lattice import Arc, Lattice, Lattices
from shabaka.treebank.brackets import parse_tree
from shabaka.treebank.errors import InputError

# وهم is "illusion", or "and" with "they".
ARABIC = [
    "(S (NP (DT هذا)) (NP (NN وهم) (JJ كبير)))",
    "(S (NP (DT هذا)) (NP (NN بيت) (JJ جديد)))",
    "(S (VP (VBD خرجوا) (S (CC و) (NP (PRP هم)) (VP (VBP يضحكون)))))",
    "(S (VP (VBD دخلوا) (S (CC و) (NP (PRP نحن)) (VP (VBP ننظر)))))",
]


@pytest.fixture(scope="module")
def grammar():
    return train(random_treebank(Random(0), 40))


@pytest.mark.parametrize("whole", [0.1, 0.5, 0.9])
@pytest.mark.parametrize(
    ("before", "after", "tokens"),
    [("هذا", "جديد", ["وهم"]), ("دخلوا", "يضحكون", ["و", "هم"])],
)
def test_syntax_decides_how_the_same_word_is_segmented(before, after, tokens, whole):
    arcs = [
        Arc(0, 1, before),
        Arc(1, 3, "وهم", log(whole)),
        Arc(1, 2, "و", log(1 - whole)),
        Arc(2, 3, "هم"),
        Arc(3, 4, after),
    ]
    parse = ChartParser(train(list(map(parse_tree, ARABIC)) * 5)).parse(Lattice(arcs))
    assert [arc.form for arc in parse.candidates[0].path] == [before, *tokens, after]
    assert parse.fallbacks == []


@pytest.mark.parametrize("length", [1, 2, 3])
def test_the_likelier_path_wins_whether_it_has_more_tokens_or_fewer(grammar, length):
    parser = ChartParser(grammar, EXACT)
    for weight in range(-6, 7):
        long = [Arc(1 + i, 2 + i, "b", weight * (i == 0)) for i in range(length)]
        arcs = [Arc(0, 1, "ab"), Arc(1, 1 + length, "cod"), *long, Arc(1 + length, 2 + length, "b")]
        parse = parser.parse(Lattice(arcs), Request(posteriors=True))
        if abs(parse.arc_posteriors[1] - 0.5) > 0.25:
            assert (arcs[1] in parse.candidates[0].path) == (parse.arc_posteriors[1] > 0.5)


def test_a_beam_that_is_too_narrow_is_widened(grammar):
    lattice = Lattice.from_tokens(["ab", "b", "b", "cod", "b", "ab"])
    narrow = SearchSettings(chart_threshold=0.99, widening=1e-6)
    parse = ChartParser(grammar, narrow).parse(lattice)
    assert parse.fallbacks == [Fallback.WIDENED]
    assert str(parse.candidates[0].tree) == str(
        ChartParser(grammar).parse(lattice).candidates[0].tree
    )


def test_a_rare_rule_comes_back_when_it_is_needed():
    common, rare = parse_tree("(S (A a) (B b))"), parse_tree("(S (B b) (A a))")
    parse = ChartParser(train([common] * 500 + [rare])).parse(Lattice.from_tokens(["b", "a"]))
    assert (str(parse.candidates[0].tree), parse.fallbacks) == (str(rare), [Fallback.WIDENED])


def test_a_coarser_grammar_stands_in_when_the_finest_has_no_tree():
    tree = parse_tree("(S (A a) (B b))")
    grammar = train([tree])
    grammar.factors[0].levels[-1].values[:] = 0
    parse = ChartParser(grammar).parse(Lattice.from_tokens(["a", "b"]))
    assert (str(parse.candidates[0].tree), parse.fallbacks) == (str(tree), [Fallback.COARSE])


def test_without_any_derivation_the_best_path_is_given_flat():
    grammar = train([parse_tree("(S (A a) (B b))")] * 3)
    arcs = [Arc(0, 1, "b", -2), Arc(0, 1, "a", -1), Arc(1, 2, "b"), Arc(2, 3, "a")]
    parse = ChartParser(grammar).parse(Lattice(arcs), Request(posteriors=True))
    assert str(parse.candidates[0].tree) == "(TOP (A a) (B b) (A a))"
    assert (parse.fallbacks, parse.arc_posteriors) == ([Fallback.FLAT], [0, 1, 1, 1])


@pytest.mark.parametrize("seed", range(5))
def test_a_long_lattice_is_parsed_in_pieces_over_one_whole_path(grammar, seed):
    lattice = random_lattice(Random(seed), 90, extra=15)
    parser = ChartParser(grammar, replace(EXACT, most_nodes=12))
    parse = parser.parse(lattice, Request(posteriors=True))
    path = parse.candidates[0].path
    assert Fallback.CUT in parse.fallbacks
    assert [arc.source for arc in path] + [90] == [0] + [arc.target for arc in path]
    assert [leaf.form for leaf in parse.candidates[0].tree.leaves()] == [arc.form for arc in path]
    assert len(parse.arc_posteriors) == len(lattice.arcs)


def test_pieces_end_at_clause_marks():
    forms = ["w"] * 6 + ["."] + ["w"] * 5 + ["،"] + ["w"] * 8
    assert [len(piece) for piece in cut_lattice(Lattice.from_tokens(forms), 10)] == [7, 6, 8]


def test_paths_that_never_meet_within_the_limit_are_refused():
    arcs = sorted([Arc(0, 20, "long"), *Lattice.from_tokens(["w"] * 20).arcs])
    with pytest.raises(InputError, match="more than 10 nodes"):
        cut_lattice(Lattice(arcs), 10)


def test_an_unknown_given_tag_is_named(grammar):
    with pytest.raises(InputError, match="'ZZ' of 'ab'"):
        ChartParser(grammar).parse(Lattice([Arc(0, 1, "ab", tag="ZZ")]), Request(given_tags=True))


def test_a_batch_equals_its_lattices_one_by_one_when_only_some_are_widened(grammar):
    parser = ChartParser(grammar, SearchSettings(chart_threshold=0.1, widening=1e-4))
    lattices = [random_lattice(Random(seed), 1 + seed % 9) for seed in range(30)]
    request = Request(trees=2, posteriors=True)
    found = parser.search(parser.read(Lattices.of(lattices), request), request)
    alone = [parser.parse(lattice, request) for lattice in lattices]
    together = [each.parse(own, request) for each, own in zip(found, lattices, strict=True)]
    assert list(map(repr, together)) == list(map(repr, alone))
    assert {(), (Fallback.WIDENED,)} <= {tuple(parse.fallbacks) for parse in alone}


def test_threads_share_a_parser(grammar):
    parser = ChartParser(grammar)
    lattices = [random_lattice(Random(seed), 3 + seed) for seed in range(30)]

    def result(lattice):
        (best,) = parser.parse(lattice).candidates
        return str(best.tree), best.score

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(result, lattices)) == list(map(result, lattices))
