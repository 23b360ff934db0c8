import bz2
import gzip
import io
import lzma
import sys

import pytest

from shabaka.treebank.errors import InputError
from shabaka.treebank.files import read_lines

LINES = ["\ufeffسطر\r\n", "a\u2028b\n", "آخر"]
DATA = "".join(LINES).encode()


@pytest.mark.parametrize("compress", [bytes, gzip.compress, bz2.compress, lzma.compress])
def test_line_ends_and_the_mark_are_kept(tmp_path, compress):
    path = tmp_path / "text"
    path.write_bytes(compress(DATA))
    assert list(read_lines(path)) == LINES


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_standard_input_is_read_and_left_open(monkeypatch, compress):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(compress(DATA))))
    assert list(read_lines("-")) == LINES
    assert not sys.stdin.closed


@pytest.mark.parametrize("encoding", ["cp1256", "utf-16"])
def test_another_encoding_is_asked_for_and_then_read(tmp_path, encoding):
    path = tmp_path / "text"
    path.write_bytes("كتاب\n".encode(encoding))
    with pytest.raises(InputError, match=r"text:1: .*--encoding"):
        list(read_lines(path))
    assert list(read_lines(path, encoding)) == ["كتاب\n"]


def test_bad_bytes_are_placed_on_their_line(tmp_path):
    path = tmp_path / "text"
    path.write_bytes(b"good\n" * 5000 + b"\xff\n")
    with pytest.raises(InputError, match="text:5001: "):
        list(read_lines(path))


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
def test_a_cut_archive_is_named_as_damaged(tmp_path, compress):
    path = tmp_path / "text"
    path.write_bytes(compress(DATA * 100)[:-12])
    with pytest.raises(InputError, match="damaged"):
        list(read_lines(path))


@pytest.mark.parametrize(
    ("name", "encoding", "cause"),
    [
        ("absent", "utf-8", "No such file"),
        (".", "utf-8", "folder"),
        ("text", "arabic-8", "unknown encoding"),
        ("text", "hex", "unknown encoding"),
    ],
)
def test_unusable_arguments(tmp_path, name, encoding, cause):
    (tmp_path / "text").write_text("a")
    with pytest.raises(InputError, match=cause):
        list(read_lines(tmp_path / name, encoding))
