import numpy as np
import pytest

from shabaka.storage import model_file
from shabaka.storage.files import writing
from shabaka.storage.model_file import read_model, write_model
from shabaka.storage.section import ModelError, Section, pack_strings


@pytest.fixture
def path(tmp_path):
    part = Section({"n": 2}, {"numbers": np.arange(400, dtype=np.int32), "none": np.zeros((0, 3))})
    write_model(tmp_path / "m", Section({}, {"words": pack_strings(["أ", "\n"])}, {"part": part}))
    return tmp_path / "m"


def numbers(root, below=None):
    return root.parts["part"].array("numbers", np.int32, below=below)


def test_a_model_reads_back(path):
    assert read_model(path, lambda root: root.strings("words")) == ["أ", "\n"]
    assert read_model(path, numbers).tolist() == list(range(400))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda content: b"", "not a Shabaka model"),
        (lambda content: b"(S (NN text))" * 9, "not a Shabaka model"),
        (lambda content: content[:-9], "truncated"),
        (lambda content: content[:-900] + b"\x55" + content[-899:], "damaged"),
        (lambda content: content.replace(b'n\\": 2', b'n\\": 3'), "damaged"),
    ],
)
def test_damage_gets_a_message(path, damage, message):
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(ModelError, match=message):
        read_model(path, numbers)


def test_an_index_out_of_range_is_damage(path):
    with pytest.raises(ModelError, match="numbers is out of range"):
        read_model(path, lambda root: numbers(root, below=399))


def test_another_format_version_is_named(path, monkeypatch):
    monkeypatch.setattr(model_file, "FORMAT_VERSION", 0)
    with pytest.raises(ModelError, match="format version 1"):
        read_model(path, numbers)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(path):
    before = path.read_bytes()
    with pytest.raises(KeyboardInterrupt), writing(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]
