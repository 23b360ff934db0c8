"""Encoders on a pretrained transformer, models that they teach, and adapting either."""

import json
import pickle
import re
import sys

import numpy as np
import pytest

pytest.importorskip("peft", reason="needs the extra large")

import torch
import transformers

import shabaka
from shabaka.neural.settings import EncoderSettings, TeachingSettings
from shabaka.neural.transformer import Transformer
from shabaka.training import teaching
from shabaka.training.record import attachment_scores, parsed_tokens
from shabaka.treebank.reading import read_treebank

QUICK = "--cycles", 1, "--threads", 1
LETTERS = "".join(map(chr, range(0x621, 0x64B))) + ".،0123456789"


def write_base(folder, width=32):
    """Another family than the bundled model's, with letters for subwords and room for few."""
    names = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *LETTERS, *(f"##{c}" for c in LETTERS)]
    vocabulary = {name: number for number, name in enumerate(names)}
    transformers.BertTokenizer(vocabulary, do_lower_case=False).save_pretrained(folder)
    torch.manual_seed(0)
    config = transformers.BertConfig(
        vocab_size=len(names), hidden_size=width, num_hidden_layers=4, num_attention_heads=2,
        intermediate_size=64, max_position_embeddings=64,
    )  # fmt: skip
    transformers.BertModel(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return write_base(tmp_path_factory.mktemp("base"))


@pytest.fixture(scope="module")
def gold(fixtures):
    return read_treebank([fixtures / "ud.conllu"]).sentences


@pytest.fixture(scope="module")
def large(run, fixtures, base, tmp_path_factory):
    """Its treebank has a stop that ends a sentence in a paragraph, and one that does not."""
    folder = tmp_path_factory.mktemp("large")
    rows = [("نام", "VERB", 0, "root"), ("الولد", "NOUN", 1, "nsubj"), (".", "PUNCT", 1, "punct")]
    run_on = [("وصل", *rows[0][1:]), *rows[1:], ("جلس", "VERB", 1, "conj"), rows[2]]

    def block(own):
        line = "{0}\t{1}\t{1}\t{2}\t_\t_\t{3}\t{4}\t_\t_\n".format
        return "".join(line(i, *row) for i, row in enumerate(own, 1)) + "\n"

    text = f"# newpar\n{block(rows)}{block(rows)}# newpar\n{block(run_on)}" * 2
    (folder / "stops.conllu").write_text(text, "utf-8")
    files, path = (fixtures / "ud.conllu", folder / "stops.conllu"), folder / "large.shabaka"
    run("train", "all", *files, "-o", path, "--transformer", base, "--epochs", 40, *QUICK)
    return path


def trees(sentences):
    return [[(token.head, token.relation) for token in each.tokens] for each in sentences]


def test_it_learns_its_treebank_and_saves_no_base_weights(large, gold):
    parser = shabaka.load(large, scheme="ud", split="line")
    assert trees(parser(each.text)[0] for each in gold) == trees(gold)
    saved = parser.model.packed["encoder"].parts["transformer"].parts
    assert saved and all(re.search(r"\.[1-3]\..*lora_|^output\.", name) for name in saved)


def test_it_ends_sentences_as_its_treebank_does(large):
    text = "نام الولد . نام الولد .\nوصل الولد . جلس ."
    assert [len(s.words) for s in shabaka.load(large, split="treebank")(text)] == [3, 3, 5]
    assert [len(s.words) for s in shabaka.load(large)(text)] == [3, 3, 3, 2]


def test_a_sentence_may_be_longer_than_the_transformer_and_have_odd_words(large):
    parser = shabaka.load(large, split="line")
    text = "وصل الوفد إلى المدينة " * 200 + "[SEP] \ufffd " + "ب" * 500
    [sentence] = parser(text)
    assert [token.head for token in sentence.tokens].count(0) == 1 and len(sentence.words) == 805
    assert [len(each.words) for each in parser.segment("\nوصل\n\n")] == [0, 1, 0]
    assert [len(each.words) for each in parser.segment("\n")] == [0]


def test_a_words_vector_is_the_same_whatever_shares_the_batch(base):
    transformer = Transformer(EncoderSettings().with_transformer(str(base))).eval()
    sentences = [["كتب", "الولد", "درسا"][: 1 + i % 3] * (1 + i * i % 11) for i in range(12)]
    apart = np.vstack([transformer.read([each]) for each in sentences])
    assert len(apart) == sum(map(len, sentences))
    assert transformer.read([[], *sentences]) == pytest.approx(apart, abs=0.06)


def test_the_base_weights_may_be_in_another_folder(run, large, tmp_path):
    expected = run("parse", "--model", large, stdin="نام الولد").stdout
    options = "parse", "--model", large, "--transformer"
    assert run(*options, write_base(tmp_path / "copy"), stdin="نام الولد").stdout == expected
    other = write_base(tmp_path / "other", 16)
    assert "is not the transformer" in run(*options, other, stdin="نام", status=2).stderr
    (tmp_path / "empty").mkdir()
    message = run(*options, tmp_path / "empty", stdin="نام", status=2).stderr
    assert (
        "--transformer" in message and len(message.splitlines()) == 1 and "damaged" not in message
    )


def test_without_torch_it_names_the_extra_and_can_still_be_described(run, large, monkeypatch):
    monkeypatch.delitem(sys.modules, "shabaka.neural.transformer")
    monkeypatch.setitem(sys.modules, "torch", None)
    message = run("parse", "--model", large, stdin="نام", status=2).stderr
    assert "extra `large`" in message and "damaged" not in message
    assert "transformer layers: 8" in run("info", large).stdout


def test_a_student_learns_the_teachers_trees_and_a_stopped_run_resumes(
    run, large, gold, fixtures, tmp_path, monkeypatch
):
    """Its own treebank has brackets alone, so all its UD is from the teacher."""
    text, output = tmp_path / "text.txt", tmp_path / "student.shabaka"
    text.write_text("".join(f"{each.text}\n" for each in gold) + "نام الولد\nوصل الولد\n", "utf-8")
    monkeypatch.setattr(teaching, "TeachingSettings", lambda: TeachingSettings(shard_words=4))
    command = ["train", "all", fixtures / "tiny.ptb", "-o", output, "--teacher", large, *QUICK]
    command += "--unlabelled", text, "--epochs", 3
    with monkeypatch.context() as patch:
        patch.setattr("shabaka.neural.training.Trainer.train", lambda *_: sys.exit(9))
        run(*command, status=9)
    assert len(list(tmp_path.glob("*.lessons.*.checkpoint"))) > 2
    monkeypatch.delattr(teaching._TakeNotes, "__call__")
    assert "paths" in run(*command).stderr
    assert sorted(tmp_path.iterdir()) == [output, text]
    parser = shabaka.load(output, scheme="ud")
    assert parser.parts.heads.judges and parser.model.record["encoder"]["teacher"] == large.name
    relations = {"nsubj", "conj", *(token.relation for each in gold for token in each.tokens)}
    assert {token.relation for token in parser(gold[0].text)[0].tokens} <= relations
    assert (
        "RAT" in shabaka.load(output, deps="arc-eager").parts.dependency_parser.description.features
    )


def test_each_text_gives_an_equal_share_of_distinct_arabic_sentences():
    small = ["نام الولد", "نام الولد", "a b c d"]
    texts = [[f"{word} الرجل {i}" for i in range(500)] for word in ("قال", "جلس")]
    shards = teaching._choose_shards(
        [texts[0], small, texts[1]], 602, TeachingSettings(shard_words=100)
    )
    firsts = [sentence[0][0] for shard in shards for sentence in shard]
    assert len(shards) == 7
    assert {word: firsts.count(word) for word in firsts} == {"نام": 1, "قال": 100, "جلس": 100}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--teacher", "large"], "--unlabelled"),
        (["--transformer", "x", "--no-encoder"], "--no-encoder"),
        (["--teacher", "released/all.shabaka", "--unlabelled", "tiny.ptb"], "a teacher needs"),
    ],
)
def test_mistakes_are_refused_before_training(
    run, fixtures, tmp_path, monkeypatch, options, message
):
    monkeypatch.chdir(fixtures)
    result = run("train", "all", "tiny.ptb", "-o", tmp_path / "m", *options, status=2)
    assert message in result.stderr and not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["encoder_model", "large"])
def test_adapting_takes_new_words_and_labels(run, request, name, fixtures, tmp_path):
    model, own, output = request.getfixturevalue(name), tmp_path / "own.conllu", tmp_path / "m"
    new = "1\tغردق\tغَردَق\tVERB\t_\tAspect=Perf\t0\troot\t_\t_\n"
    new += "2\tالولد\tوَلَد\tNOUN\t_\t_\t1\tnsubj\t_\t_\n\n"
    text = (fixtures / "ud.conllu").read_text("utf-8") + new * 4
    own.write_text(text.replace("\tnsubj\t", "\tnsubj:own\t"), "utf-8")
    options = "--model", model, "--dev", own, "--epochs", 40, "--threads", 1
    assert re.search(
        r"ud encoder: .*, from ", run("train", "adapt", own, "-o", output, *options).stderr
    )
    [sentence] = shabaka.load(output, scheme="ud")("غردق الولد")
    assert [(t.lemma, t.relation) for t in sentence.tokens] == [
        ("غَردَق", "root"),
        ("وَلَد", "nsubj:own"),
    ]
    record = json.loads(run("info", output, "--json").stdout)
    assert record["treebank"]["files"] == ["own.conllu"] and record["other_treebanks"]


def test_a_treebank_that_teaches_nothing_changes_the_encoder_little(
    run, encoder_model, fixtures, tmp_path
):
    old, changes = shabaka.Model.load(encoder_model).packed["encoder"], []
    text = (fixtures / "ud.conllu").read_text("utf-8") * 40
    for name, own in ("same", text), ("other", text.replace("\tobl\t", "\tobj\t")):
        (tmp_path / "own.conllu").write_text(own, "utf-8")
        options = "--model", encoder_model, "--epochs", 4, "--threads", 1
        run("train", "adapt", tmp_path / "own.conllu", "-o", tmp_path / name, *options)
        new = shabaka.Model.load(tmp_path / name).packed["encoder"]
        before, after = (each.parts["tokens"].parts["word"].arrays["bias"] for each in (old, new))
        changes.append(np.linalg.norm(after - before))
    assert 0 < changes[0] < changes[1] / 2


def test_adapting_to_brackets_enough_trains_their_grammar(
    run, encoder_model, fixtures, tmp_path, monkeypatch
):
    monkeypatch.setattr(EncoderSettings, "least_tokens", 10)
    own, output = tmp_path / "own.ptb", tmp_path / "m"
    own.write_text((fixtures / "tiny.ptb").read_text("utf-8").replace("(PP", "(PRN"), "utf-8")
    run("train", "adapt", own, "-o", output, "--model", encoder_model, *QUICK)
    assert (
        "(PRN"
        in run(
            "parse", "--model", output, "--to", "brackets", stdin="وصل الوفد إلى المدينة."
        ).stdout
    )


def test_adapting_keeps_the_model_safe_and_names_one_that_cannot_be(
    run, encoder_model, fixtures, tmp_path
):
    command = "train", "adapt", fixtures / "ud.conllu", "--model"
    assert "input" in run(*command, encoder_model, "-o", encoder_model, status=2).stderr
    old = fixtures / "released" / "encoder.shabaka"
    assert "train all" in run(*command, old, "-o", tmp_path / "m", status=2).stderr


def test_the_bundled_large_model(run, corpora):
    assert "xlm-roberta-base" in run("info", "large").stdout
    try:
        parser = shabaka.load("large")
    except shabaka.InputError:
        pytest.skip("needs the download of XLM-RoBERTa")
    poetry = read_treebank([corpora / "arpot" / "dev.conllu"]).sentences
    assert attachment_scores(poetry, parsed_tokens(parser, poetry))["LAS"] > 74.4
    assert pickle.loads(pickle.dumps(parser.model)).origin.name == "large"
