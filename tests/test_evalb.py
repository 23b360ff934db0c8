"""Bracket scores against EVALB's, and the SPMRL scorer's options.

system.ptb is the output of a grammar trained on the first six gold trees, with one quote
retagged, one word respelled and the last line emptied.
"""

import pytest

from shabaka.evaluation.brackets import score_brackets
from shabaka.evaluation.parameters import read_parameters
from shabaka.experiments.scoring.experiment import evaluate
from shabaka.treebank.brackets import parse_tree
from shabaka.treebank.errors import InputError

# The two summaries that EVALB prints with each parameter file, from top to bottom.
RECORDED = {
    "punctuation.prm": [
        [13, 1, 1, 11, 65.96, 76.54, 70.86, 0.00, 1.18, 54.55, 81.82, 85.23],
        [5, 1, 1, 3, 64.71, 84.62, 73.33, 0.00, 0.33, 66.67, 100.00, 75.00],
    ],
    "unlabeled.prm": [
        [13, 0, 1, 12, 65.56, 80.82, 72.39, 0.00, 0.75, 58.33, 91.67, 85.98],
        [10, 0, 1, 9, 73.21, 87.23, 79.61, 0.00, 0.33, 77.78, 100.00, 86.76],
    ],
}
FIRST = "(S (NP-SBJ-1 (NN a)) (VP (VB b) (NP-OBJ (NN c))))"
SECOND = "(S (NP (NN d)) (VP (VB e)))"


@pytest.fixture
def scored(tmp_path):
    def scored(gold, system, **options):
        for name, lines in ("gold", gold), ("system", system):
            (tmp_path / name).write_text("".join(f"{line}\n" for line in lines), "utf-8")
        return evaluate(tmp_path / "gold", tmp_path / "system", **options)

    return scored


def totals(counts):
    return counts.correct.sum(), counts.gold.sum(), counts.system.sum()


@pytest.mark.parametrize("name", RECORDED)
def test_summaries_equal_evalbs(fixtures, name):
    folder = fixtures / "evalb"
    result = evaluate(folder / "gold.ptb", folder / "system.ptb", parameters=folder / name)
    assert [[round(x, 2) for x in each] for each in result.evalb.values()] == RECORDED[name]
    assert any("outer bracket" in note for note in result.notes)


def test_skipping_unparsed_sentences_gives_evalbs_score(fixtures):
    gold, system, parameters = (
        fixtures / "evalb" / name for name in ("gold.ptb", "system.ptb", "unlabeled.prm")
    )
    result = evaluate(gold, system, parameters=parameters, skip_unparsed=True)
    assert round(result["Brackets"].f1, 2) == RECORDED["unlabeled.prm"][0][6]


def test_a_wrong_punctuation_tag_does_not_drop_the_sentence(scored, fixtures):
    gold = "(TOP (S (NP (NN a)) (, ,) (VP (VB b))))"
    system = "(TOP (S (NP (NN a) (NN ,)) (VP (VB b))))"
    result = scored([gold], [system], parameters=fixtures / "evalb" / "punctuation.prm")
    assert totals(result["Brackets"]) == (3, 3, 3)
    assert result.mismatches.length_errors == 1


def test_repeated_brackets_count_and_function_tags_do_not():
    gold = parse_tree("(S (NP-SBJ (NP (NN a))) (VP (VB b) (NP (NN c))))")
    system = parse_tree("(S (NP (NN a)) (VP (VB b)) (NP (JJ c)))")
    assert totals(score_brackets([gold], [system])) == (3, 5, 4)


def test_function_labels_count_on_request_but_indices_never(scored):
    system = "(S (NP-SBJ (NN a)) (VP (VB b) (NP-TMP (NN c))))"
    assert totals(scored([FIRST], [system])["Brackets"]) == (4, 4, 4)
    assert totals(scored([FIRST], [system], function_labels=True)["Brackets"]) == (3, 4, 4)


@pytest.mark.parametrize("failure", ["", "(())", "null"])
@pytest.mark.parametrize("line", range(3))
def test_unparsed_sentences_cost_recall_unless_skipped(scored, failure, line):
    system = [FIRST] * 3 + [""]
    system[line] = failure
    result = scored([FIRST] * 3, system)
    assert totals(result["Brackets"]) == (8, 12, 8)
    assert (result.mismatches.unparsed, result.mismatches.sentences) == (1, [line + 1])
    assert totals(scored([FIRST] * 3, system, skip_unparsed=True)["Brackets"]) == (8, 8, 8)


def test_a_missing_sentence_is_no_failed_parse(scored):
    with pytest.raises(InputError, match=r"system ends after 'a b c'.*gold:2 has 'd'"):
        scored([FIRST, SECOND], [FIRST])


@pytest.mark.parametrize("end", [[], [""]])
def test_sentence_ends_may_differ(scored, end):
    result = scored([FIRST, SECOND], [f"(S {FIRST} {SECOND})", *end])
    assert totals(result["Brackets"]) == (7, 7, 8)
    assert result["Brackets"].system.tolist() == [5, 3]
    assert result.mismatches.other_boundaries == 2


def test_length_and_token_mismatches_are_scored_and_reported(scored):
    gold = ["(S (NP (DT a) (NN bc)) (VP (VB d)))"] * 2
    system = ["(S (NP (NN abc)) (VP (VB d)))", "(S (NP (DT ab) (NN c)) (VP (VB d)))"]
    result = scored(gold, system)
    assert totals(result["Brackets"]) == (6, 6, 6)
    assert totals(result["Words"]) == (2, 6, 5)
    assert result.mismatches == (1, 1, 0, 0, [1, 2])


def test_long_sentences_can_be_left_out(scored):
    assert totals(scored([FIRST, SECOND], [FIRST, SECOND], max_length=2)["Brackets"]) == (3, 3, 3)


def test_deep_trees(scored):
    tree = "(NP (NN a) " * 3000 + ")" * 3000
    assert totals(scored([tree], [tree], tedeval=True)["TedEval"]) == (6000, 6000, 6000)


@pytest.mark.parametrize(
    ("line", "cause"),
    [("LABELLED 1", "no EVALB parameter"), ("CUTOFF_LEN x", "number"), ("EQ_LABEL A", "two")],
)
def test_bad_parameters_name_their_line(tmp_path, line, cause):
    (tmp_path / "p").write_text(f"## comment\n\n{line}\n")
    with pytest.raises(InputError, match=f"p:3: .*{cause}"):
        read_parameters(tmp_path / "p")
