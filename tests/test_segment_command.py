"""`shabaka segment` and `Parser.segment`, with the bundled model."""

import json
import pickle
import subprocess

import pytest
from corpus_tools import SHABAKA, corpus

import shabaka
from shabaka.stages.parsing import EncodeArcs, GuidedSearch, ScoreArcs, Search


@pytest.fixture(scope="module")
def parser():
    return shabaka.load()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], "و+ ب+ القلم كتبوا +ها على +ه ."),
        (["--clitics", "d3"], "و+ ب+ ال+ قلم كتبوا +ها على +ه ."),
        (["--to", "lemmas"], "قلم كتب على ."),
        (["--to", "lemmas", "--clitics", "d3"], "قلم كتب على ."),
    ],
)
def test_each_line_gives_one(run, options, expected):
    line = "وبالقلم كتبوها عليه."
    result = run("segment", *options, stdin=f"\n{line}\r\n \n\u200f\n{line} {line}")
    assert result.stdout == f"\n{expected}\n\n\n{expected} {expected}\n"


@pytest.mark.parametrize("target", ["tokens", "lemmas"])
def test_other_text_stays_as_it_is(run, target):
    line = "CNN + http://a.org/x?y=1+2 a@b.org ١٢٣ 3.5 👨‍👩‍👧 +\n"
    assert run("segment", "--to", target, "--clitics", "d3", stdin=line).stdout == line


def test_files_and_threads_keep_the_lines_in_step(run, parser, tmp_path):
    texts = corpus(30).removesuffix("\n"), "", corpus(40, seed=1)
    for number, text in enumerate(texts):
        (tmp_path / str(number)).write_text(text, "utf-8")
    lines = run("segment", tmp_path, "--to", "json", "--threads", 3).stdout.splitlines()
    expected = [each.to_json()["tokens"] for text in texts for each in parser.segment(text)]
    assert [json.loads(line)["tokens"] for line in lines] == expected and len(expected) == 70


def test_conllu_numbers_the_lines(run):
    rows = run("segment", "--to", "conllu", stdin="\nوصل القطار\n").stdout.splitlines()
    assert rows[0] == "# sent_id = 2"
    assert rows[3].split("\t")[1:8:2] == [
        "القطار",
        "NOUN",
        "Case=Nom|Definite=Def|Gender=Masc|Number=Sing",
        "_",
    ]


def test_only_a_real_article_is_split(parser):
    [sentence] = parser.segment("التزم الوزير الذي ذكر الله بالتزام الدول والتزاماتها", "d3")
    split = [word.form for word in sentence.words if "ال" in (t.form for t in word.tokens)]
    assert split == ["الوزير", "الدول"]


@pytest.mark.parametrize(
    ("word", "pieces"),
    [
        ("بالقلم", ["ب", "ال", "قلم"]),
        ("للقلم", ["ل", "ل", "قلم"]),
        ("للغة", ["ل", "", "لغة"]),
        ("الْكِتَابُ", ["الْ", "كِتَابُ"]),
        ("الـــكتاب", ["الـــ", "كتاب"]),
        ("الالتزام", ["ال", "التزام"]),
    ],
)
def test_the_article_has_its_own_characters(parser, word, pieces):
    text = f"\nهذا مهم {word}."
    tokens = parser.segment(text, clitics="d3")[1].words[2].tokens
    assert [text[token.start : token.end] for token in tokens] == pieces
    assert (tokens[-2].form, tokens[-2].role) == ("ال", "proclitic")


def test_the_forms_are_those_of_a_parse_but_nothing_is_parsed(parser, monkeypatch):
    text = "سلم محمد علي عليهم وذهب إليها ولديه كتاب"
    expected = [
        token.form for token in shabaka.load(mode="pipeline", encoder=False)(text)[0].tokens
    ]
    for stage in EncodeArcs, GuidedSearch, ScoreArcs, Search:
        monkeypatch.delattr(stage, "__call__")
    [sentence] = parser.segment(text)
    assert [token.form for token in sentence.tokens] == expected and sentence.tree is None
    assert {"علي", "على", "إلى", "لدى"} < set(expected)


def test_the_result_is_like_a_parses(parser):
    pytest.importorskip("spacy", reason="needs the extra spacy")
    text = "\nوصل للغة\n\n"
    segmented = parser.segment(text, "d3")
    assert segmented.to_spacy().text == text and "وصل" in segmented._repr_html_()
    assert pickle.loads(pickle.dumps(segmented)) == segmented


def test_mistakes_are_named(run, parser, latin_model):
    with pytest.raises(shabaka.InputError, match="clitics is 'd2'; give one of atb, d3"):
        parser.segment("نام", "d2")
    assert "no segmenter" in run("segment", "--model", latin_model, stdin="a\n", status=2).stderr


def test_a_program_may_wait_for_each_line():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([*SHABAKA, "segment", "--threads", "2"], **pipes) as process:
        for line, answer in ("\n", "\n"), ("Hello\n", "Hello\n"), ("بالقلم\n", "ب+ القلم\n"):
            print(line, end="", file=process.stdin, flush=True)
            assert process.stdout.readline() == answer
        process.stdin.close()
    assert process.returncode == 0
