"""The command line, as a user runs it."""

import gzip
import json
import lzma
import subprocess
import sys

import pytest

from shabaka.storage.checkpoint import Checkpoint

TEXT = "وزار الوزير مدرستنا.\n\nنام الولد في بيته.\n"
SOURCES = ["text", "lines", "tokens", "conllu", "lattice", "madamira"]


@pytest.fixture
def parse(run, arabic_model):
    return lambda *arguments, **options: run(
        "parse", "--model", arabic_model, *arguments, **options
    )


@pytest.fixture
def text(tmp_path):
    path = tmp_path / "text.txt"
    path.write_text(TEXT, "utf-8")
    return path


def rows(conll):
    return [line.split("\t") for line in conll.splitlines() if line.partition("\t")[0].isdigit()]


def test_raw_text_to_conllu(parse):
    output = parse(stdin=TEXT).stdout
    assert "# text = وزار الوزير مدرستنا.\n1-2\tوزار\t" in output
    assert [(row[1], row[4], row[7]) for row in rows(output)[1:5]] == [
        ("زار", "VRB", "---"),
        ("الوزير", "NOM", "SBJ"),
        ("مدرسة", "NOM", "OBJ"),
        ("نا", "NOM", "IDF"),
    ]
    assert [row[3] for row in rows(output)[1:3]] == ["VERB", "NOUN"]


def test_lines_match_one_to_one(parse):
    trees = parse("--from", "lines", "--to", "brackets", stdin=TEXT).stdout.splitlines()
    assert list(map(bool, trees)) == [True, False, True]
    lines = parse("--from", "lines", "--to", "json", stdin=TEXT).stdout.splitlines()
    records = list(map(json.loads, lines))
    assert [record["id"] for record in records] == ["1", "2", "3"]
    assert records[0].keys() == records[1].keys()


@pytest.mark.parametrize("source", SOURCES)
def test_empty_missing_and_binary_files(parse, tmp_path, source):
    assert parse("--from", source, stdin="").stdout == ""
    assert "check the path" in parse("--from", source, tmp_path / "none", status=2).stderr
    assert "has no files" in parse("--from", source, tmp_path, status=2).stderr
    assert "--encoding" in parse("--from", source, stdin=b"\xe3\xe4\n", status=2).stderr
    assert "damaged" in parse("--from", source, stdin=gzip.compress(b"a")[:12], status=2).stderr


@pytest.mark.parametrize("source", ["conllu", "lattice", "madamira"])
def test_raw_text_in_place_of_a_format(parse, text, source):
    assert f"{text}:1: " in parse("--from", source, text, status=2).stderr


def test_several_files_are_documents(parse, text):
    output = parse(text, text, "--threads", 2).stdout
    ids = [line.split()[-1] for line in output.splitlines() if line.startswith("# sent_id")]
    assert ids == ["1-1", "1-2", "2-1", "2-2"]
    assert output.count(f"# newdoc id = {text}") == 2


def test_compressed_input_and_output(parse, text, tmp_path):
    (tmp_path / "in").write_bytes(lzma.compress(text.read_bytes()))
    parse(tmp_path / "in", "-o", tmp_path / "out.gz")
    assert gzip.decompress((tmp_path / "out.gz").read_bytes()).decode() == parse(text).stdout


def test_a_failed_run_leaves_the_old_output(parse, text, tmp_path):
    output = tmp_path / "out"
    output.write_text("old")
    parse(text, tmp_path / "none", "-o", output, status=2)
    assert "also an input" in parse(text, "-o", text, status=2).stderr
    assert (output.read_text(), text.read_text("utf-8")) == ("old", TEXT)
    assert sorted(tmp_path.iterdir()) == [output, text]


def test_other_encodings_and_buckwalter(parse):
    expected = parse(stdin=TEXT).stdout
    assert parse("--encoding", "cp1256", stdin=TEXT.encode("cp1256")).stdout == expected
    buckwalter = "wzAr Alwzyr mdrstnA.\n\nnAm Alwld fy byth.\n"
    assert parse("--script", "buckwalter", stdin=buckwalter).stdout == expected
    assert "the model's script" in parse(stdin="this is plain English here\n").stderr


def test_given_tags_stay_latin_in_buckwalter(parse):
    command = "--from", "tokens", "--given-tags", "--to", "brackets"
    line = "nAm/NN Alwld/ fy/IN byt/ +h/ ./\n"
    assert "--script buckwalter" in parse(*command, stdin=line, status=2).stderr
    tree = parse(*command, "--script", "buckwalter", stdin=line).stdout
    assert "(NN نام)" in tree and "(IN في)" in tree
    assert "<stdin>:1: the tag 'ZZ'" in parse(*command, stdin="نام/ZZ\n", status=2).stderr


def test_conllu_keeps_its_tokens_tags_and_features(parse, fixtures):
    given = (fixtures / "ud.conllu").read_text("utf-8").replace("\tذهب\t", "\tذَهَبَ\t")
    output = rows(parse("--from", "conllu", stdin=given).stdout)
    assert [row[:4] for row in output] == [row[:4] for row in rows(given)]
    assert [row[5] for row in output[:5]] == [row[5] for row in rows(given)[:5]]
    # The second sentence came with no features.
    assert output[5][5] == "Aspect=Perf|Gender=Masc|Number=Sing|Person=3|Voice=Act"
    conllx = rows(parse("--from", "conllu", "--to", "conllx", stdin=given).stdout)
    assert conllx[1][5] == "ud=VERB|asp=p|per=3|root=ذ.ه.ب|gloss=go"


def test_conllu_without_tags_gets_predicted_ones(parse):
    given = "".join(f"{i}\t{form}" + "\t_" * 8 + "\n" for i, form in enumerate(["نام", "الولد"], 1))
    assert [row[3] for row in rows(parse("--from", "conllu", stdin=given).stdout)] == [
        "VERB",
        "NOUN",
    ]


def test_k_best_and_posteriors(run, latin_model):
    command = "parse", "--model", latin_model, "--from", "tokens", "--to", "json"
    record = json.loads(run(*command, "--k-best", 3, "--posteriors", stdin="a can can .").stdout)
    scores = [candidate["score"] for candidate in record["candidates"]]
    assert scores == sorted(scores, reverse=True)
    assert record["tree"] == record["candidates"][0]["tree"]
    assert [arc["posterior"] for arc in record["arcs"]] == pytest.approx([1] * 4, abs=1e-3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--k-best 2", "needs --to brackets"),
        ("--posteriors", "needs --to json"),
        ("--given-tags", "needs --from tokens"),
        ("--from lattice --top-k 2", "does nothing with --from lattice"),
        ("--normalize no-vowels", "is no step"),
        ("--camel-db x", "add --analyzer camel"),
        ("--threshold nan", "0"),
        ("--model none.shabaka", "none.shabaka"),
        (f"--model {__file__}", "not a Shabaka model"),
    ],
)
def test_options_that_do_not_fit(parse, options, message):
    assert message in parse(*options.split(" "), stdin=TEXT, status=2).stderr


def test_a_missing_stage_is_an_error(run, latin_model):
    command = "parse", "--model", latin_model
    assert "no segmenter" in run(*command, "--to", "json", stdin="the cat", status=2).stderr
    assert "not of Arabic" in run(*command, "--from", "tokens", stdin="the cat", status=2).stderr


def test_a_closed_pipe_ends_quietly(arabic_model, text):
    text.write_text(TEXT * 2000, "utf-8")
    command = [sys.executable, "-P", "-m", "shabaka", "parse", "--model", arabic_model, text]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"# sent_id")
        process.stdout.close()
        assert process.stderr.read() == b""


def test_given_tokens_import_no_slow_library(latin_model):
    command = [
        sys.executable,
        "-P",
        "-X",
        "importtime",
        "-m",
        "shabaka",
        "parse",
        "--model",
        latin_model,
    ]
    command += ["--from", "tokens", "--to", "brackets"]
    done = subprocess.run(command, input="the cat falls .", capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.stdout.startswith("(TOP") and "numpy" in imported
    assert imported.isdisjoint(["xopen", "networkx", "tqdm", "filelock", "scipy", "torch"])


@pytest.mark.parametrize("treebank", ["patb/with-vowel", "spmrl.ptb", "ud.conllu", "catib.conllx"])
def test_every_kind_of_treebank_trains_a_parser_of_raw_text(run, fixtures, tmp_path, treebank):
    path, model = fixtures / treebank, tmp_path / "model"
    assert "dev F1" in run("train", "all", path, "--dev", path, "-o", model, "--cycles", 1).stderr
    assert list(tmp_path.iterdir()) == [model]
    lines = run("convert", path, "--to", "lines").stdout
    trees = run("parse", "--model", model, "--from", "lines", "--to", "brackets", stdin=lines)
    assert len(trees.stdout.splitlines()) == len(lines.splitlines())
    assert "(CC و)" in trees.stdout


def test_info_shows_the_stored_normalization(run, fixtures, tmp_path):
    model, switches = tmp_path / "model", "no-names,hamza-above-both"
    command = "train", "all", fixtures / "tiny.ptb", "-o", model, "--cycles", 0
    assert "changed 2 of the treebank's tokens" in run(*command, "--normalize", switches).stderr
    steps = json.loads(run("info", model, "--json").stdout)["normalization"]["steps"]
    assert "hamza-above-both" in steps and "names" not in steps
    assert f"steps: {', '.join(steps)}" in run("info", model).stdout
    assert (
        " امس)"
        in run("parse", "--model", model, "--to", "brackets", stdin="فاز الفريق (أمس).").stdout
    )


def test_a_stopped_run_resumes_to_the_same_model(run, fixtures, tmp_path, monkeypatch):
    command = "train", "all", fixtures / "tiny.ptb", "--cycles", 2, "-o"
    run(*command, tmp_path / "whole")
    save, saved = Checkpoint.save, []

    def save_and_stop(checkpoint, state):
        save(checkpoint, state)
        saved.append(checkpoint.path)
        if len(saved) == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(Checkpoint, "save", save_and_stop)
    run(*command, tmp_path / "resumed", status=1)
    assert (
        "other data or options" in run(*command, tmp_path / "resumed", "--seed", 5, status=2).stderr
    )
    monkeypatch.setattr("shabaka.training.segmenter.train_segmenter", None)
    run(*command, tmp_path / "resumed")
    assert len(saved) == 6
    assert (tmp_path / "resumed").read_bytes() == (tmp_path / "whole").read_bytes()
    assert len(list(tmp_path.iterdir())) == 2


def test_unlabelled_text_changes_the_segmenter(run, fixtures, tmp_path, text, arabic_model):
    text.write_text(TEXT * 5, "utf-8")
    model = tmp_path / "model"
    run("train", "all", fixtures / "tiny.ptb", "-o", model, "--cycles", 1, "--unlabelled", text)
    assert "unlabelled: text.txt" in run("info", model).stdout
    with_text, without = (
        run("lattice", "--model", m, "--threshold", 0, text) for m in (model, arabic_model)
    )
    assert with_text.stdout != without.stdout


def test_training_refuses_before_it_works(run, fixtures, tmp_path, text):
    def refusal(treebank, output=tmp_path / "model"):
        return run("train", "all", treebank, "-o", output, stdin="", status=2).stderr

    assert "no trees" in refusal("-")
    assert "not a treebank" in refusal(text)
    assert "train grammar" in refusal(fixtures / "latin.ptb")
    assert "folder does not exist" in refusal(fixtures / "tiny.ptb", tmp_path / "none" / "model")
    assert list(tmp_path.iterdir()) == [text]


def test_convert(run, fixtures):
    def convert(name, target):
        return run("convert", fixtures / name, "--to", target).stdout

    assert convert("ud.conllu", "tokens").splitlines()[1] == "نام في +ها"
    assert "(NP-OBJ (NN مدرسة) (NP (PRP$ نا)))" in convert("catib.conllx", "brackets")
    assert [row[7] for row in rows(convert("tiny.ptb", "conllu"))[:3]] == ["MOD", "---", "OBJ"]


def test_export(run, latin_model, tmp_path):
    run("export", latin_model, "-o", tmp_path / "latin")
    assert "->" in (tmp_path / "latin.grammar").read_text()
    assert "dog" in (tmp_path / "latin.lexicon").read_text()
