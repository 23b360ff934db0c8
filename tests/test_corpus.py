"""Folders, JSON Lines, streams and the progress bar."""

import bz2
import gzip
import json
import os
import pty
import subprocess
import termios
from contextlib import suppress
from itertools import count, islice

import pytest
from corpus_tools import SHABAKA, corpus, resize

import shabaka
from shabaka.corpus.workers import run_locally

TWO = "وزار الوزير مدرستنا. نام الولد."


@pytest.fixture
def parse(run, arabic_model):
    return lambda *words, **options: run("parse", "--model", arabic_model, *words, **options)


def comments(conll, key):
    start = f"# {key} = "
    return [line.removeprefix(start) for line in conll.splitlines() if line.startswith(start)]


def jsonl(*records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


def records(result):
    return list(map(json.loads, result.stdout.splitlines()))


def test_the_command_gives_what_the_api_gives(parse, arabic_model):
    text = f"\ufeff{corpus(9)}نام\r\nنام\u2028نام"
    expected = [json.dumps(each.to_json()) for each in shabaka.load(arabic_model)(text)]
    assert records(parse("--to", "json", stdin=text.encode())) == list(map(json.loads, expected))


def test_a_folder_is_its_files_in_order(parse, tmp_path):
    (tmp_path / "a" / ".git").mkdir(parents=True)
    (tmp_path / "a" / ".git" / "index").write_bytes(b"\xff")
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    (tmp_path / "a" / "2.bz2").write_bytes(bz2.compress(f"\u200f\n{TWO}".encode()))
    (tmp_path / "a" / "1.txt").write_text("")
    (tmp_path / "b.gz").write_bytes(gzip.compress(jsonl({"id": "x", "text": TWO}).encode()))
    output = parse(tmp_path).stdout
    assert comments(output, "sent_id") == ["2-1", "2-2", "x-1", "x-2"]
    assert comments(output, "newdoc id") == [str(tmp_path / "a" / "2.bz2"), "x"]
    documents = [record["document"] for record in records(parse(tmp_path, "--to", "json"))]
    assert documents == [str(tmp_path / "a" / "2.bz2")] * 2 + ["x"] * 2


def test_output_inside_the_input_is_refused(parse, arabic_model, tmp_path):
    (tmp_path / "in").write_text(TWO, "utf-8")
    with (tmp_path / "out").open("w") as output:
        command = [*SHABAKA, "parse", "--model", arabic_model, tmp_path]
        done = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2 and "also an input" in done.stderr
    assert "also an input" in parse(tmp_path, "-o", tmp_path / "out", status=2).stderr


def test_ids_are_kept(parse, run, arabic_model):
    given = jsonl({"id": 2**70, "text": TWO}, {"id": "a b", "text": "نام."}, {"text": "نام."})
    ids = [f"{2**70}-1", f"{2**70}-2", "a_b-1", "3-1"]
    for target in ("conllu", "conllx"):
        output = parse("--to", target, stdin=given).stdout
        assert comments(output, "sent_id") == ids
        assert comments(output, "newdoc id") == [str(2**70), "a b", "3"]
    parsed = records(parse("--from", "jsonl", "--to", "json", stdin=given))
    assert [record["id"] for record in parsed] == ids
    assert [record["document"] for record in parsed] == [2**70, 2**70, "a b", "3"]
    page = parse("--to", "html", stdin=given).stdout
    assert all(each in page for each in ids) and page.count("</html>") == 1
    lattice = "lattice", "--model", arabic_model, "--to"
    assert comments(run(*lattice, "conllul", stdin=given).stdout, "sent_id") == ids
    assert [record["id"] for record in records(run(*lattice, "json", stdin=given))] == ids


def test_offsets_count_from_the_start_of_a_records_text(parse):
    texts = ["نام الولد.\r\nنام الوزير", "", None, " فاز \ud83d"]
    given = jsonl(*({"key": i, "body": text} for i, text in enumerate(texts))).replace("\n", "\n\n")
    options = "--text-field", "body", "--id-field", "key", "--to", "json"
    parsed = records(parse(*options, stdin=f"\ufeff{given}"))
    assert [record["document"] for record in parsed] == [0, 0, 1, 2, 3]
    spans = [[(token["start"], token["end"]) for token in record["tokens"]] for record in parsed]
    assert [(each[0][0], each[-1][1]) for each in spans if each] == [(0, 10), (12, 22), (1, 6)]
    assert parsed[-1]["words"] == ["فاز", "\ufffd"]


def test_json_is_text_on_request(parse):
    assert comments(parse("--from", "text", stdin='{"a": 1}').stdout, "text") == ['{"a": 1}']


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"text": "a', "not JSON"),
        ("[1]", "not a JSON object"),
        ("[" * 100_000, "too deep"),
        ('{"body": "a"}', "it has 'body'"),
        ('{"text": ["a"]}', "not a string"),
        ('{"text": "a", "id": {}}', "--id-field"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_record_comes_after_the_good_ones(parse, line, message):
    result = parse(stdin=jsonl({"text": TWO}) + line, status=2)
    assert "<stdin>:2: " in result.stderr and message in result.stderr
    assert comments(result.stdout, "sent_id") == ["1-1", "1-2"]


def test_a_mistyped_id_field_is_refused(parse):
    assert "'idd'" in parse("--id-field", "idd", stdin=jsonl({"text": TWO}), status=2).stderr


def test_the_sentences_of_a_long_line_are_shared_out(parse, monkeypatch, tmp_path):
    (tmp_path / "in").write_text(corpus(12), "utf-8")
    whole = parse(tmp_path, "--threads", 1).stdout
    assert comments(whole, "sent_id") == [f"1-{number}" for number in range(1, 19)]
    monkeypatch.setattr("shabaka.corpus.reading.CORPUS", type("Sizes", (), {"chunk_size": 10}))
    assert parse(tmp_path, "--threads", 3).stdout == whole


@pytest.mark.parametrize("threads", [1, 3])
def test_an_endless_stream_is_read_a_bounded_way_ahead(monkeypatch, threads):
    resize(monkeypatch, "corpus.workers", chunk_size=200, chunks_ahead=2)
    numbers = count()
    batches = run_locally(list, numbers, lambda _: 0, threads, may_send=False)
    assert list(islice((n for batch in batches for n in batch), 5000)) == list(range(5000))
    assert next(numbers) <= 5000 + 10 * (2 * threads + 2)


def test_a_program_may_wait_for_each_answer(arabic_model):
    command = [*SHABAKA, "parse", "--model", arabic_model, "--to", "json", "--threads", "2"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([*command, "--from", "lines"], **pipes) as process:
        for lines in (1, 1, 600, 1, 3, 1):  # The long burst starts the threads.
            process.stdin.write("نام الولد في بيته.\n" * lines)
            process.stdin.flush()
            answers = [json.loads(process.stdout.readline()) for _ in range(lines)]
        assert answers[-1]["id"] == "607"
        process.stdin.close()
    assert process.returncode == 0


def test_progress_shows_on_a_terminal_only(arabic_model, parse, monkeypatch, tmp_path):
    (tmp_path / "in.gz").write_bytes(gzip.compress(corpus(40).encode()))
    program = """if True:
        import time
        from shabaka.cli import main
        from shabaka.corpus import progress
        progress.SETTINGS = progress.SETTINGS._replace(progress_delay=0)
        close = progress.Progress.close
        def linger(self):
            while self._total is None:
                time.sleep(0.01)
            self.reach(progress.Place("", 0))
            self._bar.refresh()
            close(self)
        progress.Progress.close = linger
        main()
    """
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    command = [*SHABAKA[:2], "-c", program, "parse", "--model", arabic_model, tmp_path / "in.gz"]
    shown = b""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=terminal):
        os.close(terminal)
        with suppress(OSError):  # How a terminal says that its program has ended.
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    assert b"40/40" in shown
    resize(monkeypatch, "corpus.progress", progress_delay=0)
    assert parse(tmp_path / "in.gz").stderr == ""
