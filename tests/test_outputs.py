"""No output destroys an input, erases a stream, or shares its checkpoint with another run."""

import gzip
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import shabaka
from shabaka.storage.checkpoint import exclusive

SHABAKA = [sys.executable, "-P", "-m", "shabaka"]
QUICK = "--cycles 0 --threads 1"


@pytest.fixture(autouse=True)
def files(tmp_path, fixtures, arabic_model, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("tb/deep", "plain", "text", "outside", "camel"):
        Path(folder).mkdir(parents=True)
    for name in ("tb/deep/a.ptb", "plain/a.txt", "b.ptb", "m.checkpoint", "m.guides.checkpoint"):
        shutil.copy(fixtures / "tiny.ptb", name)
    for name in ("text/a.txt", "outside/b.txt", "raw.txt", "camel/morphology.db"):
        Path(name).write_text("نام الولد.\n", "utf-8")
    Path("tb/wide").write_text("(S (NN a))\n", "utf-16")
    Path("list").write_text("a\n")
    shutil.copy(arabic_model, "model")
    shutil.copy(arabic_model, "g.lexicon")
    Path("soft").symlink_to("tb/deep/a.ptb")
    Path("hard").hardlink_to("tb/deep/a.ptb")
    Path("linked").symlink_to("tb")
    Path("text/more").symlink_to("../outside")


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def shell(line):
    """`shabaka` in the line is this installation."""
    script = f'python=$1; shabaka() {{ "$python" -P -m shabaka "$@"; }}; {line}'
    command = ["sh", "-c", script, "sh", sys.executable]
    return subprocess.run(command, capture_output=True, encoding="utf-8")


@pytest.mark.parametrize(
    "line",
    [
        *(
            f"{command} {output}"
            for command in (
                "convert tb --to lines -o",
                "train all tb -o",
                "train grammar b.ptb --dev tb -o",
                "train deps linked -o",
                "compare tb --model model --report",
                "compare tb --model model -o",
                "audit tb --model model -o",
                "eval tb b.ptb -o",
                "eval b.ptb b.ptb --train tb -o",
                "ablate b.ptb tb -o",
                "ablate tb b.ptb --checkpoint",
            )
            for output in ("tb/deep/a.ptb", "linked/deep/a.ptb", "soft", "hard", "tb/new.ptb")
        ),
        "convert plain --to lines -o plain/new.out",
        "convert tb --to brackets -o tb/new.out",
        "train all tb --encoding utf-16 -o tb/wide",
        "eval b.ptb tb --system-encoding utf-16 -o tb/wide",
        "convert tb --documents list -o list",
        "convert b.ptb --model model --to brackets -o model",
        "train all b.ptb --raw raw.txt -o raw.txt",
        "train all b.ptb --unlabelled raw.txt -o raw.txt",
        "train all m.checkpoint -o m",
        "train all b.ptb --unlabelled m.guides.checkpoint -o m",
        "train deps b.ptb --analyzer camel --camel-db camel -o camel/morphology.db",
        "ablate b.ptb b.ptb --analyzer camel --camel-db camel -o camel/morphology.db",
        "ablate m.checkpoint b.ptb -o m",
        "audit b.ptb --model model --analyses raw.txt -o raw.txt",
        "compare b.ptb --model model --segmentation raw.txt --report raw.txt",
        "parse raw.txt --model model -o model",
        *(
            f"{command} text --model model -o {output}"
            for command in ("parse", "lattice")
            for output in ("text/a.txt", "text/new.json", "outside/b.txt", "outside/new.json")
        ),
    ],
)
def test_an_output_that_is_or_would_become_an_input_is_refused(run, line):
    before = contents()
    assert "also an input" in run(*line.split(), status=2).stderr
    assert contents() == before


def test_an_export_spares_its_model(run):
    assert "also an input" in run("export", "g.lexicon", "-o", "g", status=2).stderr
    assert Path("g.lexicon").read_bytes() == Path("model").read_bytes()


def test_the_bundled_model_is_an_input_too(run, monkeypatch):
    Path("model").rename("arabic.shabaka")
    for module in ("storage.files", "cli.common"):
        monkeypatch.setattr(f"shabaka.{module}.DATA", Path.cwd())
    assert "also an input" in run("audit", "b.ptb", "-o", "arabic.shabaka", status=2).stderr


@pytest.mark.parametrize("train", ["train", "train_grammar", "train_dependencies"])
def test_the_api_spares_a_folder(train):
    before = contents()
    with pytest.raises(shabaka.InputError, match="also an input"):
        getattr(shabaka, train)(Path("tb"), Path("tb/deep/a.ptb"))
    assert contents() == before


@pytest.mark.parametrize(
    "line",
    [
        "parse --model model -o raw.txt < raw.txt",
        "parse --model model /dev/stdin -o raw.txt < raw.txt",
        "parse --model model < raw.txt >> raw.txt",
        "convert -o b.ptb < b.ptb",
        "convert tb -o /dev/stdout >> hard",
        "train grammar - -o b.ptb < b.ptb",
    ],
)
def test_redirected_files_are_known(line):
    before, done = contents(), shell(f"shabaka {line}")
    assert done.returncode == 2 and "also an input" in done.stderr
    assert contents() == before


def test_a_report_does_not_replace_redirected_tables():
    done = shell("shabaka compare tb --model model --report out > out")
    assert done.returncode == 2 and "one place" in done.stderr


@pytest.mark.parametrize(
    "line",
    [
        f"train grammar tb {QUICK} -o tb/model.shabaka",
        "eval tb b.ptb --model model -o tb/scores.md",
        "convert tb --to lines -o tb/deep/a.txt",
        "parse text --model model -o text/.hidden",
    ],
)
def test_what_a_folder_does_not_give_may_be_written_there_again(run, line):
    before = contents()
    for _ in range(2):
        run(*line.split())
    assert contents().keys() - before.keys() == {Path(line.split()[-1])}


@pytest.mark.parametrize(
    "line",
    [
        "echo before > all; COMMAND /dev/stdout >> all; echo after >> all",
        "{ echo before; COMMAND /dev/stdout; echo after; } > all",
        "echo before > all; COMMAND /dev/fd/7 7>> all; echo after >> all",
        "ln -s /dev/stderr link; { echo before; COMMAND link; echo after; } > all 2>&1",
        "{ echo before; COMMAND /dev/stdout; echo after; } | cat > all",
    ],
)
def test_a_descriptor_is_written_through(run, line):
    shell(line.replace("COMMAND", "shabaka convert b.ptb -o"))
    assert Path("all").read_text("utf-8") == f"before\n{run('convert', 'b.ptb').stdout}after\n"


@pytest.mark.parametrize("owner", ["thread-self", "$$"])
def test_a_descriptor_under_proc_is_appended_to(run, owner):
    if not Path("/proc/thread-self").exists():
        pytest.skip("needs Linux")
    shell(f"echo before > all; exec 7>> all; shabaka convert b.ptb -o /proc/{owner}/fd/7; true")
    assert Path("all").read_text("utf-8") == f"before\n{run('convert', 'b.ptb').stdout}"


def test_a_named_pipe_is_written_through(run):
    def piped(*arguments):
        with ThreadPoolExecutor() as pool:
            read = pool.submit(Path("pipe.gz").read_bytes)
            run(*arguments, "-o", "pipe.gz")
        return read.result()

    os.mkfifo("pipe.gz")
    assert gzip.decompress(piped("convert", "b.ptb")) == run("convert", "b.ptb").stdout_bytes
    Path("piped").write_bytes(piped("train", "grammar", "b.ptb", *QUICK.split()))
    assert shabaka.Model.load("piped").has_grammar and Path("pipe.gz").is_fifo()


def test_a_model_is_saved_through_a_descriptor():
    with Path("all").open("wb") as file:
        file.write(b"before")
        file.flush()
        shabaka.Model.load("model").save(f"/dev/fd/{file.fileno()}")
    assert Path("all").read_bytes() == b"before" + Path("model").read_bytes()


@pytest.mark.parametrize(
    "line",
    [
        "train all b.ptb -o out",
        "train grammar b.ptb -o out",
        "train deps b.ptb -o out",
        "ablate b.ptb b.ptb -o out",
        "ablate b.ptb b.ptb --checkpoint tb/../out.checkpoint",
    ],
)
def test_a_checkpoint_in_use_is_refused(run, line):
    with exclusive(Path("out.checkpoint")):
        before = contents()
        assert "out.checkpoint: another run" in run(*line.split(), status=2).stderr
        assert contents() == before


def test_a_killed_run_leaves_no_lock(run):
    os.mkfifo("slow")
    before, line = contents(), f"train grammar b.ptb {QUICK} -o out".split()
    first = subprocess.Popen([*SHABAKA, "train", "grammar", "slow", "-o", "out"])
    with Path("slow").open("w"):  # This returns once the first run is reading.
        assert "another run" in run(*line, status=2).stderr
        first.kill()
        first.wait()
    run(*line)
    assert contents().keys() - before.keys() == {Path("out")}
