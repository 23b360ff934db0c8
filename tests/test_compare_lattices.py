"""`compare` with a grammar alone."""

import json

import pytest

from shabaka import compare

GOLD = """\
(S (NP (DT a) (NN cat)) (VP (VBZ can) (VP (RB not) (VB sleep))) (. .))
(S (NP (DT the) (NN dog)) (VP (VBZ sees) (NP (DT a) (NN cat))) (. .))
"""
# Each word's paths. The gold tokens of "zdog" have letters that it lacks, and "acat" lacks its own.
WORDS = [
    [["a"], ["cat"], ["cannot", "can not"], ["sleep"], ["."]],
    [["zdog", "the dog"], ["sees"], ["acat", "ac at"], ["."]],
]


def lattices(sentences, weights=None):
    lines = []
    for words in sentences:
        for number, paths in enumerate(words, 1):
            for i, path in enumerate(paths):
                forms, weight = path.split(), (weights or {}).get(path)
                nodes = [100 * number + (10 * i + j) * bool(j) for j in range(len(forms))]
                for form, a, b in zip(forms, nodes, [*nodes[1:], 100 * number + 100], strict=True):
                    feats = f"Weight={weight}" if weight else "_"
                    lines.append(f"{a}\t{b}\t{form}\t_\t_\t_\t{feats}\t{number}")
        lines.append("")
    return "\n".join(lines)


@pytest.fixture
def files(tmp_path):
    (tmp_path / "gold.ptb").write_text(GOLD)
    (tmp_path / "lattices").write_text(lattices(WORDS))
    return tmp_path / "gold.ptb", tmp_path / "lattices"


def forms(row):
    return [" ".join(token.form for token in sentence.tokens) for sentence in row.sentences]


def test_without_weights_the_grammars_frequencies_choose(files, latin_model):
    found = compare(files[0], latin_model, analyses=files[1], threads=1)
    assert list(found.rows) == [
        "gold tokens", "1-best", "lattice", "lattice, unweighted", "oracle path",
    ]  # fmt: skip
    assert found.shown == ["Words", "Brackets"]
    assert [[token.form for token in word.tokens] for word in found.gold[1].words] == [
        ["the", "dog"], ["sees"], ["a", "cat"], ["."],
    ]  # fmt: skip
    # Known tokens win, though the whole word comes first in the file.
    assert forms(found["1-best"]) == ["a cat can not sleep .", "the dog sees acat ."]
    # Ten of its eleven tokens are among the twelve gold ones.
    assert found["oracle path"]["Words"].f1 == pytest.approx(100 * 20 / 23)
    assert found["gold tokens"]["Brackets"].f1 == 100 > found["oracle path"]["Brackets"].f1
    assert "the 9 words, and lack the gold tokens of 1" in found.notes[0]
    for text in (str(found), found.to_latex(), found.to_html()):
        assert "token frequencies" in text


def test_a_files_weights_are_used(run, files, latin_model, tmp_path):
    gold, path = files
    path.write_text(lattices(WORDS, {"can not": -0.1, "zdog": -5}))
    found = compare(gold, latin_model, analyses=path, threads=1)
    assert forms(found["1-best"])[0] == "a cat cannot sleep ."
    assert forms(found["oracle path"])[0] == "a cat can not sleep ."
    assert found["oracle path"].words[:2] == (0, 1)
    parsed = run("parse", path, "--model", latin_model, "--from", "lattice", "--to", "brackets")
    assert [str(each.tree) for each in found["lattice"].sentences] == parsed.stdout.splitlines()
    options = "--model", latin_model, "--analyses", path, "--report", tmp_path / "page.html"
    record = json.loads(run("compare", gold, *options, "--json", "--tedeval").stdout)
    assert list(record["conditions"]) == ["gold tokens", "1-best", "lattice", "oracle path"]
    assert record["record"]["options"]["weights"] == "the file's weights"


def test_an_arabic_grammar_alone(run, fixtures, tmp_path, arabic_model):
    gold, model = fixtures / "tiny.ptb", fixtures / "released" / "product.shabaka"
    text = run("convert", gold, "--to", "lines").stdout
    run("lattice", "--model", arabic_model, "--from", "lines", "-o", tmp_path / "l", stdin=text)
    found = compare(gold, model, analyses=tmp_path / "l", threads=1, warn=lambda _: None)
    assert [token.form for token in found.gold[0].words[1].tokens] == ["مدرسة", "نا"]
    assert found["oracle path"]["Words"].f1 > 90


@pytest.mark.parametrize(
    ("sentences", "options", "message"),
    [
        (WORDS[:1], [], "1 lattices for 2 trees"),
        (WORDS[::-1], [], "lattices:1: this lattice does not spell the tree at"),
        (WORDS, ["--top-k", "4"], "--top-k does nothing"),
        (WORDS, ["--scheme", "ud"], "--scheme does nothing"),
    ],
)
def test_refusals(run, files, latin_model, sentences, options, message):
    files[1].write_text(lattices(sentences))
    options = "--model", latin_model, "--analyses", files[1], *options
    assert message in run("compare", files[0], *options, status=2).stderr


def test_the_treebank_must_suit_the_grammar(run, files, fixtures, latin_model):
    options = "--model", latin_model, "--analyses", files[1]
    assert "brackets" in run("compare", fixtures / "ud.conllu", *options, status=2).stderr
    assert "of Arabic" in run("compare", fixtures / "tiny.ptb", *options, status=2).stderr
