"""Reading lattice files, and parsing them."""

import json
import random

import networkx
import pytest

from shabaka.lattice.lattice import Arc, Lattice
from shabaka.lattice.merging import distinct_paths
from shabaka.lattice.reading import read_lattices
from shabaka.treebank.errors import InputError
from shabaka.treebank.files import number_lines
from shabaka.treebank.settings import SETTINGS

TEXT = 'وزار الوزير مدرستنا (أمس).\nفكتب "رسالته" بالقلم، ووصل للبيت.\n'


def spmrl(*arcs):
    """Each arc is `FROM TO FORM WORD`, and may go on with its tag and features. ∅ is no form."""
    rows = ([*arc.split(), "_", "_"] for arc in arcs)
    rows = ([cell.strip("∅") for cell in row] for row in rows)
    return "".join("\t".join([*r[:3], "_", r[4], r[4], r[5], r[3]]) + "\n" for r in rows)


def read(text):
    return list(read_lattices(number_lines(text.split("\n")), "f"))


def paths(lattice):
    graph = lattice.to_networkx()
    for edges in networkx.all_simple_edge_paths(graph, 0, lattice.last_node):
        arcs = [graph.edges[edge] for edge in edges]
        yield " ".join(arc["form"] for arc in arcs), sum(arc["weight"] for arc in arcs)


def test_words_offsets_and_roles_come_from_the_arcs():
    [(sentence, lattice)] = read(spmrl("0 1 ل 1", "1 2 البيت 1", "2 3 باب 2", "3 4 ه 2"))
    assert sentence.text == "للبيت بابه"
    assert [(arc.word, arc.start, arc.end, arc.role[0]) for arc in lattice.arcs] == [
        (0, 0, 1, "p"),
        (0, 1, 5, "b"),
        (1, 0, 3, "b"),
        (1, 3, 4, "e"),
    ]


def test_nodes_may_have_any_numbers_and_arcs_any_order():
    [(sentence, lattice)] = read(spmrl("7 3 be 2", "50 9 can 1", "9 7 not 1", "50 7 cannot 1"))
    assert sentence.text == "cannot be"
    assert dict(paths(lattice)) == {"can not be": 0, "cannot be": 0}
    assert all(arc.source < arc.target for arc in lattice.arcs)


def test_conllul_with_and_without_word_lines():
    lines = [
        "# sent_id = a",
        "0-2\tdel\tSpaceAfter=No",
        "0\t1\tde\tde\tADP\t_\t_\tWeight=-1\t_",
        "1\t2\tel\tel\tDET\t_\t_\t_\t_",
        "2\t3\t!\t_\tPUNCT\t_\t_\t_\t_",
    ]
    [(sentence, lattice)] = read("\n".join(lines))
    assert (sentence.id, sentence.text) == ("a", "del!")
    assert [(a.word, a.tag, a.weight) for a in lattice.arcs] == [
        (0, "ADP", -1),
        (0, "DET", 0),
        (1, "PUNCT", 0),
    ]


def test_buckwalter_becomes_arabic_script():
    [(sentence, _)] = read(spmrl("0 1 w 1", "1 2 zAr 1", "2 3 Almdrsp 2"))
    assert sentence.text == "وزار المدرسة"


@pytest.mark.parametrize("seed", range(40))
def test_each_sequence_of_forms_keeps_one_path_and_its_best_weight(seed):
    generator = random.Random(seed)
    edges = [(i, i + 1) for i in range(6)] + [
        sorted(generator.sample(range(7), 2)) for _ in range(9)
    ]
    lattice = Lattice(
        sorted(Arc(*edge, generator.choice("ab"), -generator.random()) for edge in edges)
    )
    distinct = distinct_paths(lattice)
    best = dict(sorted(paths(lattice), key=lambda pair: pair[1]))
    assert len(list(paths(distinct))) == len(best)
    assert dict(paths(distinct)) == pytest.approx(best, abs=1e-4)
    assert [arc.source for arc in distinct.arcs] == sorted(arc.source for arc in distinct.arcs)
    assert all(arc.source < arc.target for arc in distinct.arcs)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (spmrl("0 1 a 1", "1 2 b 2", "2 1 c 3", "2 3 d 4"), "f:3: .* 2 to node 1 closes a cycle"),
        (spmrl("0 1 a 1", "1 1 b 2"), "f:2: .* closes a cycle"),
        (spmrl("0 1 a 1", "2 3 b 2"), "f:1: no path leads from node 0 to node 3"),
        (spmrl("0 1 a _", "1 2 b _", "3 4 c _"), "f:2: no path .* leaves node 2"),
        (spmrl("0 1 a 1", "1 2 ∅ 2"), "f:1: no path .* leaves node 1"),
        (spmrl("0 1 ∅ 1"), "f:1: no path leads"),
        (spmrl("0 1 a 1", "1 2 b 2", "1 3 c 3"), "f:2: no path goes through word 2"),
        (spmrl("5 1 a _", "1 9 b _", "1 2 c _"), "f:1: .* may end at node 9 or at node 2"),
        *(
            (spmrl(f"0 1 a 1 _ Weight={weight}"), "f:1: the weight .* is not a finite number")
            for weight in ("nan", "-inf", "1e999", "0,5")
        ),
        (spmrl("0 1 a 1") + "1\t2\tb\n", "f:2: this is not an arc"),
        (spmrl("x 1 a 1"), "f:1: this is not an arc"),
        ("0-5\tab\t_\n" + spmrl("0 1 a 1"), "f:1: no arcs lead from node 0 to node 5"),
        ("0-1\tab\t_\n", "f:1: this word has no arcs"),
    ],
)
def test_bad_lattices_name_the_line(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_an_endless_lattice_is_refused_at_the_limit():
    lines = enumerate(iter(lambda: spmrl("0 1 a 1").strip(), None), 1)
    with pytest.raises(InputError, match=f"f:{SETTINGS.most_lattice_arcs + 1}: .* more than"):
        next(read_lattices(lines, "f"))


@pytest.mark.parametrize("form", ["spmrl", "conllul"])
def test_a_written_lattice_parses_as_its_text_does(run, arabic_model, form):
    model = "--model", arabic_model
    lattices = run("lattice", *model, "--to", form, stdin=TEXT).stdout
    for target in ("brackets", "conllu") if form == "conllul" else ("brackets",):
        from_file = run("parse", *model, "--from", "lattice", "--to", target, stdin=lattices)
        assert from_file.stdout == run("parse", *model, "--to", target, stdin=TEXT).stdout


@pytest.fixture
def parse(run, latin_model):
    def parse(arcs, *options):
        command = "parse", "--model", latin_model, "--from", "lattice", "--to", "json"
        return json.loads(run(*command, *options, stdin=spmrl(*arcs)).stdout)

    return parse


ARCS = ["0 1 a 1", "1 2 cat 2", "2 3 can 3", "3 4 not 3", "2 4 cannot 3", "4 5 sleep 4", "5 6 . 5"]


def test_a_grammar_alone_chooses_the_path_and_weights_sway_it(parse):
    assert "(RB not)" in parse(ARCS)["tree"]
    weighted = [arc.replace("can 3", "can 3 _ Weight=-80") for arc in ARCS]
    assert "cannot" in parse(weighted)["tree"]


def test_arcs_that_differ_only_in_tags_count_once(parse):
    tagged = [*ARCS, "2 4 cannot 3 MD", "2 4 cannot 3 NN", "2 9 can 3 NN", "9 4 not 3 RB"]
    assert parse(tagged, "--posteriors") == parse(ARCS, "--posteriors")


def test_tags_constrain_only_on_request(parse):
    arcs = ["0 1 the 1", "1 2 can 2 VB", "2 3 falls 3", "3 4 . 4"]
    assert "(NN can)" in parse(arcs)["tree"]
    assert "(VB can)" in parse(arcs, "--given-tags")["tree"]
