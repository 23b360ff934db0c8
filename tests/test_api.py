"""The Python API."""

import re
import shutil
import subprocess
import sys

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


def test_every_public_name_resolves_and_none_is_imported_early():
    assert all(getattr(shabaka, name).__name__ == name for name in dir(shabaka))
    program = "import sys, shabaka; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_training_gives_the_model_that_the_command_gives(latin_model, fixtures, tmp_path, capsys):
    path = tmp_path / "latin.shabaka"
    model = shabaka.train_grammar(fixtures / "latin.ptb", path, cycles=1, threads=1, progress=False)
    assert capsys.readouterr().err == ""
    assert list(tmp_path.iterdir()) == [path]
    parsers = shabaka.Parser(model), shabaka.load(path), shabaka.load(latin_model)
    results = [each.parse_tokens(["the", "dog", "falls", "."]).to_json() for each in parsers]
    assert results[1] == results[2] and results[0]["tree"] == results[1]["tree"]


def test_a_dependency_parser_alone_is_trained_drawn_and_converted(parser, fixtures, tmp_path):
    options = {"parser": "easy-first", "epochs": 1, "notes": {"source": "mine"}}
    shabaka.train_dependencies([fixtures / "tiny.ptb"], tmp_path / "model", **options)
    alone = shabaka.load(tmp_path / "model", deps="easy-first")
    assert alone.model.record["notes"] == {"source": "mine"}
    sentence = alone.parse_tokens(parser.parse_tokens(["نام", "الولد"]))
    assert sentence._repr_html_().count("<svg") == 1
    assert len(sentence.to_networkx().edges) == 2
    with pytest.raises(ModelError, match="no grammar"):
        sentence.to_nltk()


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"cycles": 9}, InputError, "from 0 to 8"),
        ({"threads": 0}, InputError, "from 1"),
        ({"binarization": "head"}, InputError, "left, right"),
        ({"cycle": 1}, TypeError, "no option 'cycle'"),
        ({"function_tags": "SBJ"}, InputError, "list"),
        ({"output": "train.ptb"}, InputError, "also an input"),
        ({"output": "absent/model"}, InputError, "folder does not exist"),
        ({"files": []}, InputError, "no treebank"),
    ],
)
def test_wrong_training_is_refused_and_writes_nothing(
    fixtures, tmp_path, monkeypatch, options, error, message
):
    monkeypatch.chdir(tmp_path)
    treebank = shutil.copy(fixtures / "tiny.ptb", tmp_path / "train.ptb")
    with pytest.raises(error, match=message):
        shabaka.train(**{"files": treebank, "output": "model"} | options)
    assert list(tmp_path.iterdir()) == [treebank]
    assert treebank.read_bytes() == (fixtures / "tiny.ptb").read_bytes()


def run_examples(fixtures, page):
    """Run a page's examples in order, in one scope."""
    manual = (fixtures.parents[1] / "docs" / page).read_text("utf-8")
    scope = {"__name__": "example"}
    for example in re.findall(r"```python\n(.*?)```", manual, re.DOTALL):
        exec(example, scope)
    return scope


def test_the_manuals_examples_run(run, fixtures, tmp_path, monkeypatch, capsys):
    for library in ("nltk", "pandas", "spacy", "udapi"):
        pytest.importorskip(library, reason="needs the extra test-all")
    monkeypatch.chdir(tmp_path)
    for name in ("train.ptb", "gold.ptb"):
        shutil.copy(fixtures / "tiny.ptb", name)
    run("convert", "gold.ptb", "--to", "lines", "-o", "gold.txt")
    scope = run_examples(fixtures, "api.md")
    assert capsys.readouterr().out.startswith("(TOP")
    assert [token.form for token in scope["line"].tokens][:3] == ["وصل", "ال", "قطار"]
    assert scope["scores"]["Brackets"].f1 > 50  # The model has seen these trees.
    assert scope["comparison"]["lattice"]["LAS"].f1 > 50
    assert (tmp_path / "pipeline" / "shabaka" / "model.shabaka").is_file()
    assert (tmp_path / "lattice.svg").read_text("utf-8").startswith("<svg")
    assert [each.to_conllu() for each in scope["again"]] == [
        each.to_conllu() for each in scope["parser"](scope["text"])
    ]
    assert [row[-1] for row in scope["rows"] if row[-2] == 0] == ["root"]
    assert scope["conllx"].count("# treeTokens") == 1
    assert scope["segmented"].startswith("وصل ال+قطار ")
    assert len(scope["lemmas"]) == len(scope["segmented"].split())


def test_the_recipes_find_what_a_treebank_holds(fixtures, tmp_path):
    for library in ("pandas", "spacy", "udapi"):
        pytest.importorskip(library, reason="needs the extra test-all")
    rows = """1 زار زار VERB VRB _ 0 --- _ _
2 الوزير وزير NOUN NOM _ 1 SBJ _ _
3 المدرسة مدرسة NOUN NOM _ 1 OBJ _ _
4 . . PUNCT PNX _ 1 MOD _ _

1 نام نام VERB VRB _ 0 --- _ _
2 الوزراء وزير NOUN NOM _ 1 SBJ _ _

1 الباب باب NOUN NOM _ 2 SBJ _ _
2 مفتوح مفتوح ADJ NOM _ 0 --- _ _
"""
    (tmp_path / "gold").write_text(rows.replace(" ", "\t"), "utf-8")
    manual = (fixtures.parents[1] / "docs" / "api.md").read_text("utf-8")
    recipes = manual.partition("## Recipes")[2].partition("In place of another tool")[0]
    scope = {"parser": lambda _: shabaka.read(tmp_path / "gold")}
    for recipe in re.findall(r"```python\n(.*?)```", recipes, re.DOTALL):
        exec(recipe, scope)
    assert scope["frequencies"].sum() == 7
    assert scope["frequencies"].head(1).to_dict() == {("وزير", "NOUN"): 2}
    assert scope["triples"] == [("الوزير", "زار", "المدرسة")]
    assert scope["subjects"] == scope["matched"] == ["الوزير", "الوزراء"]
