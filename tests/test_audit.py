import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from shabaka.audit import audit
from shabaka.cli import shabaka
from shabaka.experiments.audit_results import Errors, count_errors
from shabaka.lattice.analysis import Analysis
from shabaka.model import Model
from shabaka.treebank.words import sentence_from_marked

FIXTURES = Path(__file__).parent / "fixtures"

# Spelled as the unvocalized PATB would be. Each sentence needs one more step than the last.
TREES = """(S (PV ktb))
(S (PV+PVSUFF_SUBJ:3MS nAm) (NP (DET+NOUN Alwld)))
(NP (NOUN+NSUFF_FEM_SG grft-) (NP (POSS_PRON_3FS -hA)))
(NP (NOUN fwz) (NOUN_NUM 2-1))
(S (PV AntZr))
(S (PV Ax*))
"""
MADAMIRA = [
    [("ktb", "katab/PV+a/PVSUFF_SUBJ:3MS")],
    [("nAm", "nAm/PV"), ("Alwld", "Al/DET+walad/NOUN")],
    [("grfthA", "gurof/NOUN+ap/NSUFF_FEM_SG+hA/POSS_PRON_3FS")],
    [("fwz", "fawoz/NOUN"), ("2", "2/NOUN_NUM"), ("-", "-/PUNC"), ("1", "1/NOUN_NUM")],
    [("AntZr", "{inotaZar/PV")],
    [("Ax*", ">axa*/PV")],
]


def run(*arguments):
    return CliRunner().invoke(shabaka, ["audit", *map(str, arguments)])


def report(*arguments):
    result = run(*arguments, "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


@pytest.fixture
def paper(tmp_path):
    (tmp_path / "gold.ptb").write_text(TREES)
    lines = []
    for sentence in MADAMIRA:
        lines.append(";;; SENTENCE " + " ".join(word for word, _ in sentence))
        for word, morphemes in sentence:
            part = "noun" if word[0].isalpha() else "punc" if word == "-" else "digit"
            lines += [f";;WORD {word}", f"*1.0 bw:{morphemes} pos:{part}", "-" * 14]
        lines += ["SENTENCE BREAK", "-" * 14]
    (tmp_path / "gold.mada").write_text("\n".join(lines) + "\n")
    return tmp_path / "gold.ptb", "--analyses", tmp_path / "gold.mada"


def test_tokens_are_compared_only_at_equal_length():
    gold = [[("a", "b")], [("a",)], [("a",)], [("a", "b"), ("c",)]]
    system = [[("xb",)], [("x",)], [("a",)], [("ab",), ("c", "d")]]
    assert count_errors(gold, system) == Errors(1, 2, 1, 4)


def test_the_papers_tables(paper):
    found = report(*paper)
    steps = {name: tuple(row.values())[:3] for name, row in found["steps"].items()}
    assert steps["none"] == (2, 4, 0)
    assert steps["diacritics"] == (2, 3, 1)
    assert steps["article"] == (1, 3, 2)
    assert steps["ta-marbuta"] == (1, 2, 3)
    assert steps["numbers"] == (0, 2, 4)
    assert steps["wasla"] == (0, 1, 5)
    assert steps["spelling"] == (0, 0, 6)
    assert [row["no_error"] for row in found["hamza_trials"].values()] == [4, 4, 4, 5, 6, 5, 6, 6]
    assert [found["hamza_counts"][side]["ٱ"] for side in ("treebank", "analyzer")] == [0, 1]
    assert (
        found["coverage"]["analyzer"]["oracle"] < found["coverage"]["normalized"]["oracle"] == 100
    )
    assert "differ on: ta marbuta, joins numbers" in found["notes"][-1]


def test_a_step_that_is_off_leaves_its_mismatch(paper):
    found = report(*paper, "--normalize", "no-ta-marbuta,no-words")
    assert "ta-marbuta" not in found["steps"]
    [mismatch] = found["mismatches"]
    assert (mismatch["analyzer"], mismatch["treebank"]) == (["غرفة", "ها"], ["غرفت", "ها"])
    assert mismatch["place"].endswith("gold.ptb:3")
    # The tables are in the treebank's script.
    assert "grfp hA" in run(*paper, "--normalize", "no-ta-marbuta,no-words").stdout


def test_changing_the_gold_tokens_is_reported_and_spares_the_file(tmp_path):
    gold = tmp_path / "gold.ptb"
    gold.write_text("(S (PV أكل) (NOUN رأس))\n", encoding="utf-8")
    before = gold.read_bytes()
    assert not report(gold)["notes"]
    assert report(gold, "--normalize", "hamza-above")["steps"]["hamza-above"]["token_errors"] == 1
    both = report(gold, "--normalize", "hamza-above-both")
    assert both["steps"]["hamza-above-both"]["no_error"] == 1
    assert both["notes"] == ["Treebank tokens changed by hamza-above-both, in memory only: 2."]
    assert gold.read_bytes() == before
    assert run(gold, "-o", gold).exit_code == 2
    assert gold.read_bytes() == before


def test_a_users_analyzer_and_text_in_a_table():
    class Halves:
        def analyze(self, word):
            return [Analysis((word[:2], word[2:]))] if word == "زقفخ" else []

    model = Model.load()
    sentences = [sentence_from_marked(["زقفخ", "|", "<b>", "1e5", "قلم"])] * 2
    found = audit(sentences, model.segmenter, model.normalization, Halves())
    assert (found.words, found.unknown_words) == (10, 2)
    assert found.mismatches[0][:4] == (2, "زقفخ", ("زق", "فخ"), ("زقفخ",))
    assert r"زقفخ \| \<b>" in found.markdown()


def test_the_builtin_analyzer_and_pruning():
    whole, pruned = (report(FIXTURES / "ud.conllu", *more) for more in ([], ["--top-k", 1]))
    assert pruned["coverage"]["lattice"]["analyses_per_word"] == 1
    assert pruned["coverage"]["unpruned lattice"] == whole["coverage"]["unpruned lattice"]
    assert whole["coverage"]["unpruned lattice"]["analyses_per_word"] > 1


@pytest.mark.parametrize("text", ["", "(S (NP (DT The) (NN house)) (VP (VBZ stands)))\n"])
def test_a_treebank_without_arabic(tmp_path, text):
    (tmp_path / "gold").write_text(text)
    result = run(tmp_path / "gold")
    assert result.exit_code == 2
    assert ("this is not Arabic" if text else "there are no trees") in result.stderr
