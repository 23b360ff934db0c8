"""Dependency parsers in models, through the command line and the API."""

import json
import pickle
import random
import subprocess
import sys
from pathlib import Path

import pytest
from test_dependency_parsers import NOUNS, VERBS, arcs, clause

import shabaka
from shabaka.model import Model
from shabaka.storage.checkpoint import Checkpoint
from shabaka.training import grammar as stage
from shabaka.treebank.conllu import format_conllu
from shabaka.treebank.reading import read_treebank
from shabaka.treebank.sentence import Token, Word
from shabaka.treebank.words import sentence_from_words

TEXT = "فتح ولد باب من بيت في كتاب."


def write_treebank(path, count, seed):
    generator, blocks = random.Random(seed), []
    for number in range(count):
        tokens = [*clause(generator), Token(".", upos="PUNCT", head=1, relation="punct")]
        for token in tokens:
            token.lemma = token.form + "َ" * (token.form in VERBS)
            if token.form in NOUNS:
                token.feats = {"Case": {"nsubj": "Nom", "obj": "Acc"}.get(token.relation, "Gen")}
        sentence = sentence_from_words([Word(token.form, [token]) for token in tokens])
        sentence.id = str(number)
        blocks.append(format_conllu(sentence))
    path.write_text("".join(blocks), "utf-8")
    return path


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("dependencies")


@pytest.fixture(scope="module")
def train(folder):
    return write_treebank(folder / "train.conllu", 60, 0)


@pytest.fixture(scope="module")
def dev(folder):
    return write_treebank(folder / "dev.conllu", 10, 1)


@pytest.fixture(scope="module")
def whole(run, folder, train, dev, fixtures):
    path, files = folder / "whole", (train, fixtures / "catib.conllx", fixtures / "tiny.ptb")
    run("train", "all", *files, "--dev", dev, "-o", path, "--cycles", 1, "--threads", 2)
    return path


@pytest.fixture(scope="module")
def alone(run, folder, train):
    run("train", "deps", train, "-o", folder / "alone", "--epochs", 8)
    return folder / "alone"


def rows(conllu):
    return [line.split("\t") for line in conllu.splitlines() if line[:1].isdigit()]


def without_trees(path):
    lines = [line.split("\t") for line in path.read_text("utf-8").splitlines()]
    return "".join("\t".join([*c[:6], "_", "_", *c[8:]] if c[1:] else c) + "\n" for c in lines)


@pytest.mark.parametrize("deps", ["best", "arc-eager", "easy-first"])
def test_one_model_gives_both_schemes_on_the_same_tokens(whole, deps):
    [catib], [ud] = (shabaka.load(whole, scheme=s, deps=deps)(TEXT) for s in ("catib", "ud"))
    assert [(t.start, t.end) for t in catib.tokens] == [(t.start, t.end) for t in ud.tokens]
    assert [token.head for token in catib.tokens] == [0, 1, 1, 3, 4, 1, 6, 1]
    assert [token.xpos for token in catib.tokens[:4]] == ["VRB", "NOM", "NOM", "PRT"]
    assert [token.head for token in ud.tokens] == [0, 1, 1, 5, 3, 7, 1, 1]
    assert arcs(ud.tokens)[3:5] == [(5, "case"), (3, "nmod")]
    first, second = ud.tokens[:2]
    assert (first.lemma, first.upos, first.xpos) == ("فتحَ", "VERB", None)
    assert second.feats == {"Case": "Nom", "Definite": "Cons", "Gender": "Masc", "Number": "Sing"}


def test_ud_output_is_valid(run, whole, tmp_path):
    text, output = f"{TEXT} وكتبها في 2024 (Hello) للولد!\nقلم\n", tmp_path / "out.conllu"
    run("parse", "--model", whole, "--scheme", "ud", "-o", output, stdin=text)
    validator = Path(sys.executable).with_name("udvalidate")
    command = [validator, "--lang", "ar", "--level", "2", output]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_record_names_every_treebank_and_the_best_source(run, whole):
    record = json.loads(run("info", whole, "--json").stdout)
    assert [each["kind"] for each in record["other_treebanks"]] == ["catib", "brackets"]
    assert len(record["parsers"]) == 4 and "fingerprints" not in record
    for scheme, scores in record["dev_scores"].items():
        assert scores[record["best"][scheme]]["LAS"] == max(s["LAS"] for s in scores.values())
    # Only the bracket file has this relation, and UD learns nothing from it.
    assert "IDF" in record["parsers"]["catib arc-eager parser"]["inner_labels"]
    assert all(each.islower() for each in record["parsers"]["ud arc-eager parser"]["inner_labels"])
    assert "ud easy-first: dev UAS" in run("info", whole).stdout


def test_the_converter_needs_no_parser_unpacked(whole):
    model = Model.load(whole)
    model.packed["catib arc-eager parser"].parts.clear()
    assert shabaka.Parser(model, deps="converter")(TEXT)[0].tokens[1].relation == "SBJ"
    with pytest.raises(shabaka.ModelError, match=r"catib arc-eager parser.* is damaged"):
        shabaka.Parser(model, deps="arc-eager")


def test_no_guide_comes_from_a_grammar_that_saw_its_sentence(run, train, tmp_path, monkeypatch):
    trained, held_out = [], []
    train_grammar, parse = stage.train_grammar, stage._parse

    def spy_on_training(trees, *arguments, **options):
        trained.append([id(tree) for tree in trees])
        return train_grammar(trees, *arguments, **options)

    def spy_on_parsing(grammar, lattices, numbers, threads):
        everything = trained[0]  # The model's own grammar comes first.
        assert sorted([*trained[-1], *(everything[i] for i in numbers)]) == sorted(everything)
        held_out.append(numbers)
        return parse(grammar, lattices, numbers, threads)

    monkeypatch.setattr(stage, "train_grammar", spy_on_training)
    monkeypatch.setattr(stage, "_parse", spy_on_parsing)
    save, saved = Checkpoint.save, []

    def save_and_stop(checkpoint, state):
        save(checkpoint, state)
        saved.append(checkpoint.path.name)
        if saved[-1] == "model.catib-arc-eager-parser.checkpoint":
            raise KeyboardInterrupt

    monkeypatch.setattr(Checkpoint, "save", save_and_stop)
    command = "train", "all", train, "-o", tmp_path / "model", "--cycles", 0, "--threads", 1
    run(*command, status=1)
    run(*command)
    # The second run repeated nothing.
    assert len(saved) == len(set(saved)) == 7 and sum(map(len, held_out)) == 60
    assert list(tmp_path.iterdir()) == [tmp_path / "model"]


def test_a_parser_alone_parses_conllu_and_keeps_its_columns(run, alone, dev):
    found = run("parse", "--model", alone, "--from", "conllu", stdin=without_trees(dev)).stdout
    assert [row[:8] for row in rows(found)] == [row[:8] for row in rows(dev.read_text("utf-8"))]


def test_a_parser_alone_leaves_its_input_unchanged_and_pickles(alone, dev):
    sentence = read_treebank([dev]).sentences[0]
    gold = arcs(sentence.tokens)
    for token in sentence.tokens:
        token.head = token.relation = None
    parsed = pickle.loads(pickle.dumps(shabaka.load(alone))).parse_tokens(sentence)
    assert arcs(parsed.tokens) == gold and parsed.tree is None
    assert {token.head for token in sentence.tokens} == {None}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "use --from conllu"),
        (["--from", "conllu", "--to", "brackets"], "no grammar"),
        (["--from", "conllu", "--scheme", "catib"], "use --scheme ud"),
        (["--from", "conllu", "--deps", "converter"], "use --deps arc-eager"),
    ],
)
def test_a_stage_that_the_model_lacks_is_named(run, alone, dev, options, message):
    assert message in run("parse", "--model", alone, dev, *options, status=2).stderr


def test_a_parser_alone_asks_for_tags(run, alone):
    row = "1\tكتب" + "\t_" * 8 + "\n"
    result = run("parse", "--model", alone, "--from", "conllu", stdin=row, status=2)
    assert "no UPOS tags" in result.stderr


def test_ud_needs_a_model_of_ud(run, arabic_model):
    result = run("parse", "--model", arabic_model, "--scheme", "ud", stdin=TEXT, status=2)
    assert "from UD files" in result.stderr


@pytest.mark.parametrize(
    ("treebank", "condition"), [("tiny.ptb", "g+p"), ("catib.conllx", "predicted")]
)
def test_catib_parsers_train_in_each_condition(run, fixtures, tmp_path, treebank, condition):
    path, model = fixtures / treebank, tmp_path / "model"
    options = "--parser", "easy-first", "--configuration", "paper", "--features", "CATIBEX+DET"
    result = run(
        "train", "deps", path, "--dev", path, "-o", model, "--condition", condition, *options
    )
    assert "catib easy-first: dev UAS" in result.stderr and "predicted" in result.stderr
    assert list(tmp_path.iterdir()) == [model]
    assert "paper templates over CATIBEX+DET" in run("info", model).stdout
    gold = run("convert", path, "--to", "conllx").stdout
    found = run("parse", "--model", model, "--from", "conllu", "--to", "conllx", stdin=gold).stdout
    assert [row[1:4:2] for row in rows(found)] == [row[1:4:2] for row in rows(gold)]
    assert {"SBJ", "OBJ"} & {row[7] for row in rows(found)}


def test_training_a_parser_refuses_what_it_cannot_use(run, train, fixtures, tmp_path):
    def refusal(*arguments, stdin=None):
        return run("train", "deps", *arguments, "-o", tmp_path / "m", stdin=stdin, status=2).stderr

    assert "nothing supplies ROOT" in refusal(train, "--features", "CORE12+ROOT")
    assert "no UD trees" in refusal(fixtures / "catib.conllx", "--scheme", "ud")
    assert "not Arabic" in refusal(fixtures / "latin.ptb")
    assert "no trees" in refusal("-", stdin="")
    assert "no head" in refusal("-", stdin=without_trees(train))
    cycle = "".join(f"{n}\tب\t_\tX\t_\t_\t{3 - n}\tdep\t_\t_\n" for n in (1, 2))
    assert ":1: " in refusal("-", stdin=cycle)
    assert not list(tmp_path.iterdir())
