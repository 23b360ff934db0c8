"""The Python API."""

import re
from functools import partial

import pytest

import shabaka
from shabaka import Analysis, InputError, ModelError, Reading
from shabaka.treebank.conllu import format_conllu
from shabaka.treebank.conllx import format_conllx

TEXT = "وزار الوزير مدرستنا. نام الولد."


class Schools:
    """Knows one word, which it spells its own way."""

    def analyze(self, word):
        if word != "مدرستنا":
            return []
        feats = ("pos", "noun"), ("gen", "f"), ("num", "s"), ("rat", "i")
        misc = ("Diac", "مَدْرَسَتُنا"), ("Root", "د.ر.س"), ("Gloss", "school|academy")
        return [Analysis(("مَدْرَسَتُ", "نا"), 0, (Reading(("NOUN", "PRON"), "مَدْرَسَة", feats, misc),))]


@pytest.fixture(scope="module")
def parser(arabic_model):
    return shabaka.load(arabic_model)


def test_raw_text_gives_tokens_trees_and_offsets(parser):
    first, second = parser(TEXT)
    assert [token.form for token in first.tokens] == ["و", "زار", "الوزير", "مدرسة", "نا", "."]
    assert [TEXT[token.start : token.end] for token in second.tokens] == ["نام", "الولد", "."]
    assert [leaf.form for leaf in first.tree.leaves()] == [token.form for token in first.tokens]
    assert [token.form for token in first.tokens if token.head == 0] == ["زار"]
    assert parser("") == parser(" \n") == []


def test_pipe_keeps_the_order(parser):
    texts = TEXT.split(". ") * 20
    piped = [each[0].to_json() for each in parser.pipe(texts, threads=3)]
    assert piped == [parser(text)[0].to_json() for text in texts]


def test_a_hyphenated_number_is_one_token_as_in_the_treebank(arabic_model, parser):
    assert "2-1" in [token.form for token in parser("فاز الفريق 2-1")[0].tokens]
    apart = shabaka.load(arabic_model, normalization={"numbers": False})
    assert [token.form for token in apart("فاز الفريق 2-1")[0].tokens][-3:] == ["2", "-", "1"]


@pytest.mark.parametrize("is_segmented", [False, True])
def test_a_users_analyzer_is_normalized_and_reaches_the_output(arabic_model, is_segmented):
    parser = shabaka.load(arabic_model, analyzer=Schools())
    if is_segmented:
        sentence = parser.parse_tokens(["و+", "زار", "الوزير", "مدرسة", "+نا", "."])
    else:
        sentence = parser(TEXT)[0]
    token = sentence.to_json()["tokens"][3]
    assert (token["form"], token["lemma"], token["analysis"]["rat"]) == ("مدرسة", "مَدْرَسَة", "i")
    items = (
        "Gloss=school%7Cacademy|FunctionalGender=Fem|FunctionalNumber=Sing|Rationality=Irrational"
    )
    assert items in format_conllu(sentence)
    assert "rat=i|diac=مَدْرَسَتُنا|root=د.ر.س|gloss=" in format_conllx(sentence)


def test_forms_may_be_spelled_as_in_the_treebank(arabic_model, parser):
    text = "نامَ الولدُ."
    [sentence] = shabaka.load(arabic_model, spelling="treebank")(text)
    assert [token.form for token in sentence.tokens] == ["نامَ", "الولدُ", "."]
    assert [leaf.form for leaf in sentence.tree.leaves()] == ["نامَ", "الولدُ", "."]
    assert [token.form for token in parser(text)[0].tokens] == ["نام", "الولد", "."]


def test_pruning_and_pipeline_mode_leave_one_path(arabic_model):
    def arcs(**options):
        return shabaka.load(arabic_model, threshold=0, **options)(TEXT)[0].lattice.arcs

    assert len(arcs()) > len(arcs(top_k=1)) == len(arcs(mode="pipeline")) == 6
    assert any(arc.weight for arc in arcs())
    assert not any(arc.weight for arc in arcs(weights="unweighted"))


@pytest.mark.parametrize(
    "options",
    [
        {"mode": "both"},
        {"spelling": "ud"},
        {"analyzer": "farasa"},
        {"analyzer": object()},
        {"camel_db": "morphology.db"},
        {"weights": "none"},
        {"top_k": 0},
        {"normalization": {"vowels": True}},
    ],
)
def test_wrong_options_are_refused(arabic_model, options):
    with pytest.raises(InputError):
        shabaka.load(arabic_model, **options)


def test_a_step_that_changes_the_treebank_is_fixed_in_training(arabic_model):
    with pytest.raises(ModelError, match="train all"):
        shabaka.load(arabic_model, normalization={"madda-both": True})


def test_a_grammar_alone_takes_only_tokens(latin_model):
    parser = shabaka.load(latin_model)
    assert "(NP (DT the) (NN dog))" in str(parser.parse_tokens(["the", "dog", "falls", "."]).tree)
    with pytest.raises(ModelError, match="no segmenter"):
        parser("the dog")
    with pytest.raises(ModelError, match="no segmenter"):
        shabaka.load(latin_model, analyzer=Schools())


def test_one_string_is_not_taken_for_many(parser):
    for call in (parser.pipe, parser.parse_tokens):
        with pytest.raises(TypeError):
            call(TEXT)


def test_the_manuals_examples_run(arabic_model, fixtures, monkeypatch, capsys):
    monkeypatch.setattr(
        shabaka, "load", partial(shabaka.load, arabic_model, threshold=0), raising=False
    )
    manual = (fixtures.parents[1] / "docs" / "usage.md").read_text("utf-8")
    scope = {}
    for example in re.findall(r"```python\n(.*?)```", manual, re.DOTALL):
        exec(example, scope)
    assert capsys.readouterr().out.startswith("(TOP")
    assert [a.reading.lemma for a in scope["sentence"].lattice.arcs if a.reading] == ["وَفاء"]
