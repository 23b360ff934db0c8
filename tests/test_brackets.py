import pytest

from shabaka.treebank.brackets import parse_tree, placed_trees
from shabaka.treebank.errors import InputError
from shabaka.treebank.files import read_lines

TREE = "(S (NP (NN a)) (VP (VB b)))"
ROOTED = f"(TOP {TREE})"


def read(text, skipped=None):
    found = placed_trees(text.splitlines(keepends=True), "f", skipped)
    return [(str(tree), place.line) for tree, place in found]


@pytest.mark.parametrize(
    "text",
    [
        TREE,
        ROOTED,
        f"({TREE})",
        f"(ROOT {TREE})",
        f"( {ROOTED} )",
        f"\ufeff( {TREE} )\r\n",
        "(S\n  (NP (NN\n a))\n\t(VP (VB b)\n)\n)",
        "(\n(S\n(NP (NN a))\n(VP (VB b))))",
        "(S(NP(NN a))(VP(VB b)))",
    ],
)
def test_layouts(text):
    assert read(text) == [(ROOTED, 1)]


def test_trees_know_their_lines():
    text = f"# note\n\n{TREE} {TREE}\n {TREE}\n({TREE})({TREE})\n{TREE}"
    assert read(text) == [(ROOTED, line) for line in (3, 3, 4, 5, 5, 6)]


def test_escapes_are_undone_and_written_again():
    text = "(TOP (-LRB- -LRB-) (NN f-LRB-x-RRB-) (-LRB- -LSB-) (-RRB- ]))"
    tree = parse_tree(text)
    assert [leaf.form for leaf in tree.leaves()] == ["(", "f(x)", "-LSB-", "]"]
    assert str(tree) == text


def test_a_deep_tree():
    text = "(TOP " + "(S (NN a) " * 3000 + "(NN a)" + ")" * 3001
    assert str(parse_tree(text)) == text


@pytest.mark.parametrize("outer", ["{}", "( {})", "(TOP {})"])
@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("(S (NN a b))", "space inside"),
        ("(S (NP (NN a)", "lacks"),
        ("(S (NN a))) (VP (VB b)))", "extra"),
        ("(S (NN a) b)", "outside"),
        ("(S a (NN b))", "no tag"),
        ("(S (PUNC ()))", "-LRB-"),
        ("(S (NN))", "lacks a tag or a form"),
    ],
)
def test_a_malformed_tree_spoils_only_itself(outer, bad, cause):
    text = "\n".join(outer.format(tree) for tree in (TREE, bad, TREE))
    with pytest.raises(InputError, match=f"f:2: .*{cause}"):
        read(text)
    skipped = []
    assert read(text, skipped) == [(ROOTED, 1), (ROOTED, 3)]
    assert len(skipped) == 1


def test_opposite_faults_do_not_cancel():
    skipped = []
    assert read(f"{TREE[:-1]}\n{TREE}\n{TREE})\n", skipped) == [(ROOTED, 2)]
    assert [error.place.line for error in skipped] == [1, 3]


def test_a_fault_is_placed_within_a_long_tree():
    with pytest.raises(InputError, match="f:3: "):
        read("(S\n  (NN a)\n  (NN b c))")


def test_a_corpus_is_written_as_it_was_read(corpora):
    path = corpora / "hebrew" / "dev.ptb"
    trees = placed_trees(read_lines(path), path.name)
    assert [str(tree) for tree, _ in trees] == path.read_text("utf-8").splitlines()
