"""Lattices and their files."""

import json
import math
import random

import networkx
import pytest

from shabaka.lattice.formats import FORMATS, format_lattice
from shabaka.lattice.lattice import Arc, Lattice
from shabaka.lattice.pruning import word_arcs
from shabaka.lattice.splitting import Habits, split_line
from shabaka.treebank.sentence import Role, Sentence


def path_of(forms):
    return tuple((form, 0, 0, Role.BASE) for form in forms)


def all_paths(lattice):
    graph = lattice.to_networkx()
    for edges in networkx.all_simple_edge_paths(graph, 0, lattice.last_node):
        arcs = [graph.edges[edge] for edge in edges]
        yield "".join(arc["form"] for arc in arcs), sum(arc["weight"] for arc in arcs)


@pytest.mark.parametrize("seed", range(30))
def test_paths_are_exactly_the_analyses(seed):
    generator = random.Random(seed)
    analyses = ["".join(generator.choices("abc", k=generator.randint(1, 4))) for _ in range(8)]
    mass = {analysis: generator.random() for analysis in analyses}
    arcs = word_arcs([(path_of(analysis), p) for analysis, p in mass.items()])
    lattice = Lattice([Arc(a, b, piece[0], weight) for a, b, piece, weight in arcs])
    found = list(all_paths(lattice))
    assert len(found) == len(mass)
    assert dict(found) == pytest.approx(
        {analysis: math.log(p / sum(mass.values())) for analysis, p in mass.items()}
    )
    assert "".join(arc.form for arc in lattice.best_path()) == max(mass, key=mass.get)
    assert lattice.arcs == sorted(lattice.arcs, key=lambda arc: arc.source)
    assert all(arc.source < arc.target for arc in lattice.arcs)


def test_analyses_share_their_beginnings_and_ends():
    arcs = word_arcs([(path_of("wah"), 0.5), (path_of("wbh"), 0.3), (path_of("ch"), 0.2)])
    assert sorted(piece[0] for _, _, piece, _ in arcs) == ["a", "b", "c", "h", "w"]


@pytest.fixture
def example():
    sentence = split_line('وهم"', 5, "line", Habits())[0].unanalyzed()
    arcs = [
        Arc(0, 1, "و", -0.25, 0, 0, 1, Role.PROCLITIC),
        Arc(0, 2, "وهم", -1.5, 0, 0, 3),
        Arc(1, 2, "هم", 0.0, 0, 1, 3),
        Arc(2, 3, '"', 0.0, 1, 0, 1),
    ]
    return sentence, Lattice(arcs)


def test_spmrl(example):
    lines = format_lattice(*example, "spmrl").split("\n")
    assert lines[1] == "0\t2\tوهم\t_\t_\t_\tRole=base|Weight=-1.500000\t1"
    assert lines[3:] == ['2\t3\t"\t_\t_\t_\tRole=base|Weight=0.000000\t2', "", ""]


def test_conllul(example):
    assert format_lattice(*example, "conllul").splitlines()[:3] == [
        '# text = وهم"',
        "0-2\tوهم\tSpaceAfter=No",
        "0\t1\tو\t_\t_\t_\t_\tRole=proclitic|TokenRange=5:6|Weight=-0.250000\t_",
    ]


def test_dot_escapes_text_and_marks_the_best_path(example):
    text = format_lattice(*example, "dot")
    assert '2 -> 3 [label="\\"", style=bold];' in text
    assert '0 -> 2 [label="وهم\\n-1.50", style=dashed];' in text


def test_json_has_offsets_into_the_input(example):
    arcs = json.loads(format_lattice(*example, "json"))["arcs"]
    assert [(arc["start"], arc["end"]) for arc in arcs] == [(5, 6), (5, 8), (6, 8), (8, 9)]


@pytest.mark.parametrize("name", FORMATS)
def test_an_empty_sentence_writes_nothing(name):
    assert Lattice([]).best_path() == []
    assert format_lattice(Sentence([]), Lattice([]), name) == ""
