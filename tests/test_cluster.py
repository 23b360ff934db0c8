"""`--scheduler`, on a Dask cluster of two processes that these tests start on loopback."""

import gzip
import json
import logging
import socket
import sys

import psutil
import pytest
from corpus_tools import corpus, resize

from shabaka.corpus.shards import Shards

dask = pytest.importorskip("dask", reason="needs the extra dask")
distributed = pytest.importorskip("distributed", reason="needs the extra dask")
Client, LocalCluster = distributed.Client, distributed.LocalCluster

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.CRITICAL}
LOOPBACK |= {"scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"}}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = str(tmp_path_factory.mktemp("dask"))
    with LocalCluster(n_workers=2, threads_per_worker=1, local_directory=folder, **LOOPBACK) as it:
        yield it


@pytest.fixture
def text(tmp_path):
    (tmp_path / "in").write_text(corpus(120), "utf-8")
    return tmp_path / "in"


@pytest.fixture
def parse(run, arabic_model, monkeypatch):
    resize(monkeypatch, "corpus.cluster", shard_size=300)
    return lambda *words, **options: run("parse", "--model", arabic_model, *words, **options)


@pytest.fixture
def after_shard(monkeypatch):
    """What to do once so many shards are written. `after_shard["added"]` lists the counts."""
    add, actions = Shards.add, {"added": []}

    def add_and_act(shards, *arguments):
        add(shards, *arguments)
        actions["added"].append(shards.count)
        actions.pop(shards.count, lambda: None)()

    monkeypatch.setattr(Shards, "add", add_and_act)
    return actions


def interrupt():
    raise KeyboardInterrupt


def test_a_killed_worker_changes_nothing(parse, cluster, text, tmp_path, after_shard):
    with Client(cluster, set_as_default=False) as client:
        client.wait_for_workers(2)
    victim = psutil.Process(cluster.workers[0].pid)
    after_shard[2] = victim.kill
    parse(text, "--scheduler", cluster.scheduler_address, "-o", tmp_path / "out.gz")
    assert not victim.is_running() and len(after_shard["added"]) > 10
    assert gzip.decompress((tmp_path / "out.gz").read_bytes()).decode() == parse(text).stdout
    assert sorted(tmp_path.iterdir()) == [text, tmp_path / "out.gz"]


def test_only_the_same_run_resumes(parse, cluster, text, tmp_path, after_shard, monkeypatch):
    output = tmp_path / "out"
    command = text, "--scheduler", cluster.scheduler_address, "-o", output
    expected = parse(text).stdout
    after_shard[5] = interrupt
    parse(*command, status=1)
    assert not output.exists()
    assert "or options" in parse(*command, "--beam", "wide", status=2).stderr
    with monkeypatch.context() as patch:
        patch.setattr("shabaka.corpus.pickling.Origin.digest", "another model's")
        assert "another model" in parse(*command, status=2).stderr
    for other in (corpus(120, seed=1), corpus(3)):
        text.write_text(other, "utf-8")
        assert "other input" in parse(*command, status=2).stderr
    text.write_text(corpus(120), "utf-8")
    assert "resuming after shard 5" in parse(*command).stderr
    added = after_shard["added"]
    assert added == list(range(1, len(added) + 1)) and output.read_text("utf-8") == expected


def test_workers_get_the_glossary_as_it_is_now(parse, cluster, text, tmp_path, after_shard):
    glossary, output = tmp_path / "names.tsv", tmp_path / "out"
    command = text, "--glossary", glossary, "--scheduler", cluster.scheduler_address, "-o", output
    for lemma in ("وَلَد", "وُلد"):
        glossary.write_text(f"الولد\tالولد\t{lemma}\n", "utf-8")
        parse(*command)
        assert output.read_text("utf-8").count(lemma) == corpus(120).count("الولد")
    after_shard[2] = interrupt
    parse(*command, status=1)
    glossary.write_text("الولد\n", "utf-8")
    assert "or options" in parse(*command, status=2).stderr


def test_a_second_run_to_one_output_is_refused(parse, cluster, text, tmp_path, after_shard):
    command = text, "--scheduler", cluster.scheduler_address, "-o", tmp_path / "out"
    seconds = []
    after_shard[2] = lambda: seconds.append(parse(*command, status=2))
    parse(*command)
    assert "out.shards: another run" in seconds[0].stderr
    assert (tmp_path / "out").read_text("utf-8") == parse(text).stdout
    assert sorted(tmp_path.iterdir()) == [text, tmp_path / "out"]


def test_a_descriptor_is_written_through(parse, cluster, text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "all").write_text("before\n")
    with (tmp_path / "all").open("a") as file:
        parse(text, "--scheduler", cluster.scheduler_address, "-o", f"/dev/fd/{file.fileno()}")
    assert (tmp_path / "all").read_text("utf-8") == f"before\n{parse(text).stdout}"
    assert sorted(tmp_path.iterdir()) == [tmp_path / "all", text]


def test_mended_input_resumes(parse, cluster, tmp_path):
    path, output = tmp_path / "in.jsonl", tmp_path / "out"
    lines = [json.dumps({"id": f"d{i}", "text": t}) for i, t in enumerate(corpus(41).splitlines())]
    command = path, "--to", "html", "--scheduler", cluster.scheduler_address, "-o", output
    path.write_text("\n".join([*lines[:30], "{", *lines[31:]]))
    assert f"{path}:31: " in parse(*command, status=2).stderr
    path.write_text("\n".join(lines))
    assert "resuming" in parse(*command).stderr
    assert output.read_text("utf-8") == parse(path, "--to", "html").stdout


def test_a_worker_with_another_release_is_refused(parse, cluster, text, tmp_path, monkeypatch):
    monkeypatch.setattr("shabaka.corpus.cluster.RELEASE", "0.0")
    command = text, "--scheduler", cluster.scheduler_address, "-o", tmp_path / "out"
    assert "not 0.0" in parse(*command, status=2).stderr


def test_a_lost_scheduler_gets_a_message(parse, cluster, text, tmp_path, after_shard):
    short = {"distributed.comm.timeouts.connect": "1s"}
    with LocalCluster(n_workers=1, processes=False, protocol="tcp", **LOOPBACK) as doomed:
        after_shard[3] = doomed.close
        with dask.config.set(short):
            result = parse(
                text, "--scheduler", doomed.scheduler_address, "-o", tmp_path / "out", status=2
            )
    assert "repeat the command to resume" in result.stderr
    parse(text, "--scheduler", cluster.scheduler_address, "-o", tmp_path / "out")
    assert (tmp_path / "out").read_text("utf-8") == parse(text).stdout


def test_refusals_before_any_work(parse, text, tmp_path, monkeypatch):
    with socket.socket() as ours, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        ours.bind(("127.0.0.1", 0))  # It does not listen.
        command = text, "--scheduler", f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        assert "needs -o" in parse(*command, status=2).stderr
        assert "no Dask scheduler" in parse(*command, "-o", tmp_path / "out", status=2).stderr
        assert "does not exist" in parse(*command, "-o", tmp_path / "no" / "out", status=2).stderr
        (tmp_path / "out.shards").mkdir()
        (tmp_path / "out.shards" / "mine").touch()
        assert "in the way" in parse(*command, "-o", tmp_path / "out", status=2).stderr
        monkeypatch.delitem(sys.modules, "shabaka.corpus.cluster")
        monkeypatch.setitem(sys.modules, "distributed", None)
        assert "dask[distributed]" in parse(*command, "-o", tmp_path / "out", status=2).stderr
