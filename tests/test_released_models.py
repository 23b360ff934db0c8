"""Models that release cef9856 saved open whole, and parse as they did there.

`fixtures/released/record.py` made the models and the outputs. Never record them again with
later code: a difference is a broken promise.
"""

import json
import pickle
import shutil
from collections import Counter
from importlib.util import find_spec
from pathlib import Path

import pytest
import safetensors.numpy

import shabaka

RELEASED = Path(__file__).parent / "fixtures" / "released"
MODELS = "grammar", "product", "all", "encoder", "arc-eager", "easy-first", "camel"
CASES = [
    pytest.param(case["command"], case["output"], id=case["command"].split(" --to")[0] + f"-{line}")
    for name in MODELS
    for line, case in enumerate(
        map(json.loads, (RELEASED / f"{name}.jsonl").read_text("utf-8").splitlines()), 1
    )
]
CONFIDENCES = "SegConf", "AttachConf"


def assert_kept(found, recorded, where="output"):
    """Every recorded value is there, but for rounding. Only records may gain fields."""
    if isinstance(recorded, dict):
        if where.endswith((".feats", ".analysis")):
            assert found == recorded, where
        for key, value in recorded.items():
            assert key in found, f"{where}.{key}"
            assert_kept(found[key], value, f"{where}.{key}")
    elif isinstance(recorded, list):
        assert len(found) == len(recorded), where
        for index, pair in enumerate(zip(found, recorded, strict=True)):
            assert_kept(*pair, f"{where}[{index}]")
    elif isinstance(recorded, float) or where.endswith(CONFIDENCES):
        assert float(found) == pytest.approx(float(recorded), rel=1e-3, abs=5e-3), where
    else:
        assert found == recorded, where


@pytest.fixture(scope="module")
def saved_again(tmp_path_factory):
    """The same folder, with each model loaded and saved."""
    folder = shutil.copytree(RELEASED, tmp_path_factory.mktemp("again") / "released")
    shutil.copy(RELEASED.parent / "camel.db", folder.parent)
    for name in MODELS:
        path = folder / f"{name}.shabaka"
        path.unlink()
        shabaka.Model.load(RELEASED / path.name).save(path)
    return folder


@pytest.mark.parametrize("is_saved_again", [False, True], ids=["released", "saved again"])
@pytest.mark.parametrize(("command", "recorded"), CASES)
def test_the_output_is_as_recorded(run, request, monkeypatch, command, recorded, is_saved_again):
    if "--camel-db" in command and not find_spec("camel_tools"):
        pytest.skip("needs the extra camel")
    monkeypatch.chdir(request.getfixturevalue("saved_again") if is_saved_again else RELEASED)
    output = run(*command.split()).stdout
    parts = output.splitlines() if command.startswith("parse") else [output]
    assert_kept(list(map(json.loads, parts)), recorded)


def arrays(path):
    return Counter(array.tobytes() for array in safetensors.numpy.load_file(path).values())


@pytest.mark.parametrize("name", MODELS)
def test_no_array_is_lost_in_saving_or_in_sending(saved_again, tmp_path, name):
    file = f"{name}.shabaka"
    assert not arrays(RELEASED / file) - arrays(saved_again / file)
    # A model whose file has gone is pickled whole.
    model = shabaka.Model.load(shutil.copy(RELEASED / file, tmp_path))
    (tmp_path / file).unlink()
    pickle.loads(pickle.dumps(model)).save(tmp_path / file)
    assert not arrays(RELEASED / file) - arrays(tmp_path / file)
