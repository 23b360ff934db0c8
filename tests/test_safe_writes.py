"""A kill, a full disk or Ctrl-C leaves the old file, and a closed pipe ends quietly."""

import resource
import signal
import subprocess
import sys
import time

import pytest

from shabaka.storage.files import writing

LINE = "زار الوزير المدرسة الجديدة.\n".encode()


def start(*arguments, **options):
    command = [sys.executable, "-P", "-m", "shabaka", *map(str, arguments)]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(command, **pipes, **options)


@pytest.fixture
def old(tmp_path):
    (tmp_path / "out").mkdir()
    path = tmp_path / "out" / "result"
    path.write_text("good")
    return path


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_leaves_the_old_output(arabic_model, old, stop):
    def hear_ctrl_c():  # A shell's background jobs ignore it.
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with start("parse", "--model", arabic_model, "-o", old, preexec_fn=hear_ctrl_c) as process:
        process.stdin.write(LINE * 200)
        process.stdin.flush()
        while not any(path.stat().st_size for path in old.parent.glob(".*")):
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(stop)
        assert process.wait() != 0
        assert b"Traceback" not in process.stderr.read()
    assert old.read_text() == "good"
    assert list(old.parent.glob("[!.]*" if stop == signal.SIGKILL else "*")) == [old]


@pytest.mark.parametrize("command", ["parse", "train"])
def test_a_full_disk_leaves_the_old_file(arabic_model, fixtures, old, command):
    def leave_no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    arguments = {
        "parse": ["--model", arabic_model],
        "train": ["grammar", fixtures / "latin.ptb", "--cycles", 1, "--threads", 1],
    }[command]
    with start(command, *arguments, "-o", old, preexec_fn=leave_no_room) as process:
        message = process.communicate(LINE * 200)[1].decode()
    assert process.returncode == 2
    assert str(old) in message and "make room" in message
    assert old.read_text() == "good"
    assert list(old.parent.iterdir()) == [old]


def test_a_closed_pipe_ends_quietly(arabic_model, tmp_path):
    (tmp_path / "text").write_bytes(LINE * 2000)
    with start("parse", "--model", arabic_model, tmp_path / "text") as process:
        assert process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 1


def test_a_link_a_mode_and_a_long_name_survive(tmp_path):
    target, link = tmp_path / ("ب" * 125), tmp_path / "link"
    target.write_text("old")
    target.chmod(0o600)
    link.symlink_to(target)
    with writing(link) as file:
        file.write(b"new")
    assert link.is_symlink() and target.read_text() == "new"
    assert target.stat().st_mode & 0o777 == 0o600
