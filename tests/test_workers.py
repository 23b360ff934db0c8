"""Worker processes, and the parsers that are sent to them."""

import os
import pickle
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from functools import partial
from itertools import chain, count

import psutil
import pytest
from corpus_tools import SHABAKA, corpus, resize, wait_for

import shabaka
from shabaka.corpus import workers
from shabaka.corpus.workers import Workers, run_locally
from shabaka.treebank.tree import Tree

TEXT = "وزار الوزير مدرستنا. نام الولد."


@pytest.fixture
def sent(monkeypatch):
    """Makes workers take even a short input, and lists the batches that went to them."""
    resize(monkeypatch, "corpus.workers", chunk_size=300, size_for_workers=0)
    start, ask, batches = Workers.start, workers._ask, []

    def start_and_wait(pool, number):
        start(pool, number)
        wait_for(lambda: pool._idle.qsize() == number)

    def ask_and_list(process, message):
        if isinstance(message, list):
            batches.append(message)
        return ask(process, message)

    monkeypatch.setattr(Workers, "start", start_and_wait)
    monkeypatch.setattr(workers, "_ask", ask_and_list)
    before = set(psutil.Process().children())
    yield batches
    assert set(psutil.Process().children()) <= before


def as_json(texts):
    return [[sentence.to_json() for sentence in text] for text in texts]


def test_workers_get_a_glossary_whose_file_is_gone(arabic_model, sent, tmp_path):
    (tmp_path / "names.tsv").write_text("الولد\tالولد\tوُلد\n", "utf-8")
    parser = shabaka.load(arabic_model, glossary=tmp_path / "names.tsv")
    (tmp_path / "names.tsv").unlink()
    lemmas = {text[1].tokens[1].lemma for text in parser.pipe([TEXT] * 100, threads=2)}
    assert sent and lemmas == {"وُلد"}


@pytest.mark.parametrize("source", ["text", "lattice"])
def test_workers_give_the_same_output_and_then_the_error(run, arabic_model, sent, tmp_path, source):
    text = corpus(80)
    if source == "lattice":
        text = run("lattice", "--model", arabic_model, "--threads", 1, stdin=text).stdout
    (tmp_path / "a").write_text(text, "utf-8")
    (tmp_path / "b").write_bytes(text.encode() + b"\xff\n")
    command = "parse", "--model", arabic_model, "--from", source, tmp_path, "--threads"
    one, two = run(*command, 1, status=2), run(*command, 2, status=2)
    assert len(sent) > 2 and "# sent_id = 2-120\n" in one.stdout
    assert (two.stdout, two.stderr) == (one.stdout, one.stderr)


def test_an_error_in_a_worker_keeps_its_place(run, arabic_model, sent):
    lines = "نام/ الولد/\n" * 50 + "نام/ZZ\n" * 50
    command = "parse", "--model", arabic_model, "--from", "tokens", "--given-tags", "--threads", 4
    result = run(*command, stdin=lines, status=2)
    assert result.stdout.count("# sent_id") == 50 and "<stdin>:51: the tag 'ZZ'" in result.stderr
    assert sent


def test_pipe_on_workers(arabic_model, sent):
    parser = shabaka.load(arabic_model, request=shabaka.Request(trees=2))
    texts = corpus(60).splitlines()
    piped = list(parser.pipe(texts, threads=2))
    assert sent and as_json(piped) == as_json(map(parser, texts))
    assert [each.text for each in piped] == texts


@pytest.mark.parametrize("threads", [1, 2])
def test_pipe_shares_batches_and_gives_the_texts_before_a_bad_one(arabic_model, sent, threads):
    parser, texts, piped = shabaka.load(arabic_model), corpus(60).splitlines(), []
    with pytest.raises(TypeError, match="one string"):
        piped += parser.pipe(iter([*texts, None, TEXT]), threads)
    assert len({id(each._source[0]) for text in piped for each in text}) < len(texts) / 2
    assert as_json(piped) == as_json(map(parser, texts))


def test_pipe_honours_a_subclass(arabic_model, sent):
    class Reversing(shabaka.Parser):
        def __call__(self, text):
            return super().__call__(text)[::-1]

    piped = Reversing(shabaka.Model.load(arabic_model)).pipe([TEXT] * 30, threads=2)
    assert [[each.id for each in text] for text in piped] == [["2", "1"]] * 30 and not sent


def test_a_users_analyzer_stays_in_its_process(arabic_model, sent):
    class Listener:
        def analyze(self, word):
            heard.add(word)
            return []

    heard, texts = set(), [f"ب{'ت' * length}" for length in range(1, 30)]
    list(shabaka.load(arabic_model, analyzer=Listener()).pipe(texts, threads=2))
    assert heard >= set(texts) and not sent


def die_elsewhere(parent, numbers):
    if os.getpid() != parent:
        os.kill(os.getpid(), signal.SIGKILL)
    return numbers


def test_a_dead_worker_is_an_error(sent):
    with pytest.raises(ChildProcessError, match="status -9"):
        list(run_locally(partial(die_elsewhere, os.getpid()), count(), bool, 2))


class Unloadable:
    def __call__(self, items):
        return items

    def __reduce__(self):
        return int, ("no number",)


def test_a_worker_that_cannot_load_says_why():
    with pytest.warns(RuntimeWarning, match="no number") as caught:
        pool = Workers(Unloadable())
        pool.start(1)
        wait_for(lambda: len(caught))
    assert pool.run([1]) == ([1], None)
    pool.close()


def test_a_worker_that_cannot_start_leaves_its_share(monkeypatch):
    resize(monkeypatch, "corpus.workers", size_for_workers=0)
    monkeypatch.setattr(sys, "executable", "/no/python")
    with pytest.warns(RuntimeWarning, match="did not start"):
        results = list(chain.from_iterable(run_locally(partial(map, str), range(500), bool, 2)))
    assert "".join(results) == "".join(map(str, range(500)))


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    ("ending", "status", "message"),
    [("SIGINT", 1, b"Aborted!"), ("SIGTERM", 143, b""), ("SIGKILL", -9, b""), ("pipe", 1, b"")],
)
def test_no_worker_outlives_the_command(arabic_model, tmp_path, ending, status, message):
    (tmp_path / "in").write_text(corpus(200) * 500, "utf-8")
    command = [*SHABAKA, "parse", "--model", arabic_model, tmp_path / "in", "--threads", "2"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    # A shell starts a background job with Ctrl-C ignored.
    default = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, process_group=0, preexec_fn=default, **pipes) as process:
        [worker] = wait_for(
            lambda: process.stdout.read1() and psutil.Process(process.pid).children()
        )
        if ending == "pipe":
            process.stdout.close()
        else:
            os.killpg(process.pid, getattr(signal, ending))  # as a terminal does
            process.stdout.read()
        assert (process.wait(), process.stderr.read().strip()) == (status, message)
    wait_for(lambda: is_gone(worker))


def test_a_script_needs_no_main_guard(arabic_model, tmp_path):
    script = f"""if True:
        import itertools, shabaka
        from shabaka.corpus import workers
        workers.SETTINGS = workers.SETTINGS._replace(size_for_workers=0, chunk_size=100)
        ask, sent = workers._ask, []
        workers._ask = lambda *given: (ask(*given), sent.append(1))[0]
        print("once")
        results = shabaka.load({str(arabic_model)!r}).pipe(itertools.repeat({TEXT!r}), threads=2)
        while len(sent) < 3:
            assert len(next(results)) == 2
    """
    (tmp_path / "script.py").write_text(script, "utf-8")
    done = subprocess.run(
        [sys.executable, tmp_path / "script.py"], capture_output=True, timeout=120
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, b"once\n", b"")


def test_a_parser_is_pickled_as_its_path_and_options(arabic_model):
    parser = shabaka.load(arabic_model, spelling="treebank", top_k=1)
    recipe = pickle.dumps(parser)
    first, second = pickle.loads(recipe), pickle.loads(recipe)
    assert len(recipe) < 1000 and first.model is second.model
    assert as_json([first("نامَ الولدُ.")]) == as_json([parser("نامَ الولدُ.")])
    first.note = "set on one"
    assert not hasattr(second, "note") and pickle.loads(pickle.dumps(first)).note == first.note


def test_another_model_at_the_path_is_refused(arabic_model, latin_model, tmp_path):
    path = shutil.copy(arabic_model, tmp_path / "model")
    parser = shabaka.load(path)
    recipe = pickle.dumps(parser)
    shutil.copy(latin_model, path)
    with pytest.raises(shabaka.ModelError, match="not the one"):
        pickle.loads(recipe)
    assert as_json([pickle.loads(pickle.dumps(parser))(TEXT)]) == as_json([parser(TEXT)])


def test_a_model_that_is_only_in_memory_is_sent_whole(arabic_model):
    model = shabaka.load(arabic_model).model
    parser = shabaka.Parser(replace(model, record={"note": "changed"}))
    received = pickle.loads(pickle.dumps(parser))
    assert received.model.record == {"note": "changed"}
    assert as_json([received(TEXT)]) == as_json([parser(TEXT)])


def test_a_deep_tree_can_be_sent():
    tree = Tree("NN", form="x")
    for _ in range(2000):
        tree = Tree("NP", [Tree("CC", form="y"), tree])
    assert str(pickle.loads(pickle.dumps(tree))) == str(tree)
