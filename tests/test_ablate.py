import json

import pytest

from shabaka.dependency.attributes import Spec
from shabaka.experiments.ablation import study as ablation
from shabaka.experiments.ablation.experiment import _scores
from shabaka.experiments.ablation.study import Score


@pytest.fixture
def ablate(run, fixtures, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def ablate(*options, train="tiny.ptb", dev=None, status=0):
        files = fixtures / train, fixtures / (dev or train)
        return run("ablate", *files, "--threads", 1, *options, status=status)

    return ablate


@pytest.fixture
def trained(monkeypatch):
    """The cells that were trained. An item of None stops the run two cells later."""
    calls, train = [], ablation.train_parser

    def counted(sentences, spec, algorithm, *rest):
        if len(calls) > 2 and calls[-3] is None:
            raise OSError("stopped")
        calls.append((frozenset(spec.names), algorithm, len(sentences), repr(sentences[0])))
        return train(sentences, spec, algorithm, *rest)

    monkeypatch.setattr(ablation, "train_parser", counted)
    return calls


def test_the_usual_tables(ablate, tmp_path):
    text = ablate().stdout
    for part in ("Prediction accuracy", "Tag sets", "KULICK", "Sep", "Greedy, gold", "Pred. LAS"):
        assert part in text
    assert "nothing supplies them: LMM, ROOT, LEMMA, PATTERN" in text
    assert not list(tmp_path.iterdir())


def test_every_experiment_with_no_cell_trained_twice(ablate, fixtures, trained):
    camel = "--analyzer", "camel", "--camel-db", fixtures / "camel.db"
    results = json.loads(ablate("--experiment", "all", "--json", *camel).stdout)
    assert len(results["experiments"]) == 8
    assert len(set(trained)) == len(trained) > 50
    assert not results["attributes"]["RAT"]["gold"]
    assert results["attributes"]["DET"]["gold"]
    assert not results["experiments"]["training"]["left_out"]


def test_scores_are_those_of_the_parses(ablate, monkeypatch):
    class Flat:
        def parse(self, tokens):
            return [(0, "root"), *[(1, "obl:tmod")] * (len(tokens) - 1)]

    monkeypatch.setattr(ablation, "train_parser", lambda *_: Flat())

    def scores(*options):
        results = json.loads(
            ablate("--compare", "DET", "--json", *options, train="ud.conllu").stdout
        )
        return [
            results["experiments"]["compare"]["rows"][0]["gold"][k] for k in ("LAS", "UAS", "LS")
        ]

    assert scores() == [25, 25, 37.5]
    assert scores("--max-length", 3) == pytest.approx([200 / 3] * 3)


def test_greedy_keeps_what_helps(ablate, monkeypatch):
    worth = {"DET": 3, "STATE": 1, "GENDER": 0, "NUMBER": -1}

    class Partial:
        """Right about more of each sentence's tokens, the more its features are worth."""

        def __init__(self, _, spec, *rest):
            self.right = 1 + sum(worth.get(name, 0) for name in spec.names)

        def parse(self, tokens):
            return [(t.head, t.relation if i < self.right else "?") for i, t in enumerate(tokens)]

    monkeypatch.setattr(ablation, "train_parser", Partial)
    results = json.loads(ablate("--features", "PENN+NUMBER+GENDER+STATE+DET", "--json").stdout)
    rows = results["experiments"]["features"]["rows"]
    assert [row["features"] for row in rows if row["setup"].endswith("predicted")] == [
        "PENN+DET+STATE",
        "PENN+DET+STATE+GENDER",
        "PENN+DET+STATE+NUMBER",
        "PENN+DET+STATE",
    ]
    tests = {row["features"]: row["gold"]["p_value"] for row in rows}
    assert tests["PENN"] is None
    assert tests["PENN+GENDER"] == 1
    assert tests["PENN+NUMBER"] == pytest.approx(2 / 2**10)


def test_a_stopped_run_resumes(ablate, trained, tmp_path, monkeypatch):
    options = "--features", "DET+STATE+GENDER", "--condition", "g+p", "--json"
    whole = ablate(*options).stdout
    cells = trained[:]
    trained[:] = [None]
    assert "stopped" in ablate(*options, status=2).stderr
    assert "other data" in ablate(*options, dev="catib.conllx", status=2).stderr
    trained.clear()
    monkeypatch.setattr(ablation, "annotate", None)
    assert ablate(*options).stdout == whole
    assert trained == cells[2:]
    assert not list(tmp_path.iterdir())


def test_a_named_checkpoint_stays_and_tells_settings_apart(ablate, trained):
    for options in (["DET+STATE"], ["STATE+DET"], ["DET+STATE", "--seed", 1]):
        ablate("--checkpoint", "cells", "--compare", *options)
    specs = [frozenset(Spec.parse(text).names) for text in ("CORE12", "CORE12+DET+STATE")]
    assert [names for names, *_ in trained] == specs * 2


@pytest.mark.parametrize(
    ("options", "train", "cause"),
    [
        (["--features", "RAT"], "ud.conllu", "ud.conllu: nothing supplies RAT"),
        (["--compare", "CORE12+ROOT"], "tiny.ptb", "nothing supplies ROOT"),
        (["--features", "COLOUR"], "tiny.ptb", "COLOUR is not"),
        (["--max-length", 1], "tiny.ptb", "raise --max-length"),
        (["--scheme", "ud"], "tiny.ptb", "no UD trees"),
        (["--checkpoint", "x", "-o", "x"], "tiny.ptb", "one file"),
        ([], "latin.ptb", "only Arabic"),
    ],
)
def test_bad_requests_fail_before_any_work(ablate, trained, tmp_path, options, train, cause):
    assert cause in ablate(*options, train=train, status=2).stderr
    assert not trained
    assert not list(tmp_path.iterdir())


def test_marks_of_significance():
    tests = [(None, None), (1, 0.2), (1, 0.03), (1, 0.001), (-1, 0.03)]
    marked = [_scores(Score(80, 0, 0, *each))[0] for each in tests]
    assert marked == ["80.0", "80.0", "80.0+", "80.0++", "80.0-"]
