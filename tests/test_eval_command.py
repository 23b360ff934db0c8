"""`shabaka eval` on the pairs of files that users have."""

import json

import pytest

import shabaka
from shabaka.experiments.scoring.experiment import evaluate
from shabaka.treebank.arabic import strip_diacritics, to_buckwalter

WRONG_HEAD = ("\t4\tcase\t", "\t2\tcase\t")


@pytest.fixture
def ud(fixtures):
    return (fixtures / "ud.conllu").read_text("utf-8")


@pytest.fixture
def files(tmp_path):
    def files(*texts):
        paths = [tmp_path / name for name in ("gold", "system", "other")[: len(texts)]]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text, "utf-8")
        return paths

    return files


@pytest.fixture
def scores(run, files):
    def scores(*texts, options=()):
        return json.loads(run("eval", *files(*texts), "--json", *options).stdout)

    return scores


def totals(record):
    return record["correct"], record["gold"], record["system"]


def flat(forms):
    return f"(S {' '.join(f'(NP (NN {form}))' for form in forms.split())})\n"


def test_attachment_scores_and_breakdowns(scores, ud, tmp_path):
    (tmp_path / "train").write_text(ud.split("\n\n")[1], "utf-8")
    system = ud.replace(*WRONG_HEAD).replace("\t1\tobl\t", "\t1\tobj\t")
    found = scores(ud, system, options=["--train", tmp_path / "train", "--attachments"])
    assert [found[name]["correct"] for name in ("Words", "UAS", "LS", "LAS")] == [8, 7, 7, 6]
    tables = found["breakdowns"]
    assert totals(tables["relation"]["obl"]["LAS"]) == (1, 2, 1)
    assert totals(tables["relation"]["obj"]["LAS"]) == (0, 0, 1)
    assert totals(tables["length"]["1-10"]["LAS"]) == (6, 8, 8)
    assert totals(tables["word"]["seen"]["LAS"]) == (2, 3, 3)
    assert totals(tables["word"]["unseen"]["LAS"]) == (4, 5, 5)
    assert found["attachment_types"]["MOD-Prep"] == {"accuracy": 50, "correct": 1, "total": 2}


def test_a_models_words_are_seen(scores, arabic_model):
    tree = flat("الوزير الفيلسوف")
    words = scores(tree, tree, options=["--model", arabic_model])["breakdowns"]["word"]
    assert [words[group]["Words"]["gold"] for group in ("seen", "unseen")] == [1, 1]


def test_two_systems(run, scores, files, ud):
    texts = ud * 8, ud.replace(*WRONG_HEAD) * 8, ud * 8
    found = scores(*texts)
    test = found["comparison"]["LAS"]
    assert (found["LAS"]["f1"], found["other"]["LAS"]["f1"]) == (87.5, 100)
    assert found["LAS"]["interval"][0] < 87.5 < found["LAS"]["interval"][1]
    assert 0 < test["low"] < test["difference"] == 12.5 < test["high"]
    assert test["mcnemar"] == pytest.approx({"only_first": 0, "only_second": 8, "p_value": 2**-7})
    assert "+12.50" in run("eval", *files(*texts)).stdout


def test_two_systems_skip_the_same_sentences(scores):
    a, b, c = flat("a"), flat("b"), flat("c")
    found = scores(a + b + c, "\n" + b + c, a + "\n" + c, options=["--unparsed", "skip"])
    assert totals(found["Brackets"]) == totals(found["other"]["Brackets"]) == (2, 2, 2)


@pytest.mark.parametrize(
    ("target", "metric"), [("conllu", "CATiB-LAS"), ("conllx", "LAS"), ("brackets", "Brackets")]
)
def test_ud_gold_is_converted_to_the_systems_scheme(run, files, ud, target, metric):
    paths = files(ud, run("convert", "--to", target, stdin=ud).stdout)
    result = run("eval", *paths, "--json")
    assert json.loads(result.stdout)[metric]["f1"] == 100
    assert "converted by rule from UD" in result.stderr
    rows = [line.split()[0] for line in run("eval", *paths).stdout.splitlines() if line]
    assert metric in rows and "CLAS" not in rows


def test_systems_in_two_dialects_of_conll_are_compared_alike(run, scores, ud):
    systems = [run("convert", "--to", target, stdin=ud).stdout for target in ("conllu", "conllx")]
    found = scores(ud, *systems)
    assert (found["LAS"]["f1"], found["comparison"]["LAS"]["difference"]) == (100, 0)


def test_a_ud_system_is_converted_for_catib_gold(run, scores, ud):
    assert scores(run("convert", "--to", "conllx", stdin=ud).stdout, ud)["LAS"]["f1"] == 100


def test_other_languages_are_not_converted(run, files):
    paths = files(flat("hello"), "1\thello\t_\tINTJ\t_\t_\t0\troot\t_\t_\n")
    assert "different schemes" in run("eval", *paths, status=2).stderr


def test_vocalized_patb_gold_against_plain_output(run, scores, fixtures):
    path = fixtures / "patb" / "with-vowel" / "doc.0001.tree"
    system = "(TOP (S (CC و) (VP (VBD ذهب) (NP-SBJ (DTNN الولد)) (PP (DTNN للمدرسة))) (PUNC .)))\n"
    found = scores(path.read_text("utf-8").strip().splitlines()[0], system)
    assert totals(found["Words"]) == totals(found["XPOS"]) == (4, 6, 5)
    assert totals(found["Brackets"]) == (4, 5, 4)
    assert found["notes"] == ["the gold tags were reduced to the set bies+det"]
    dependencies = run("convert", path).stdout
    assert scores(path.read_text("utf-8"), dependencies)["LAS"]["f1"] == 100


@pytest.mark.parametrize(
    ("split", "whole"),
    [
        ("ل البيت", "للبيت"),
        ("ل اللغة", "للغة"),
        ("مدرسة ها", "مدرستها"),
        ("مستوى ه", "مستواه"),
        ("على ي", "علي"),
        ("من ما", "مما"),
        ("عن من", "عمن"),
        ("أن لا", "ألا"),
        ("ل أن لا", "لئلا"),
        ("زملاء ه", "زملاؤه"),
        ("كتبوا ه", "كتبوه"),
        ("ل المدرسة ل المدرسة", "للمدرسة للمدرسة"),
    ],
)
@pytest.mark.parametrize("frame", ["{}", "قرأ {} أمس", "قرأ {}"])
def test_restored_forms_need_no_raw_text(files, arabic_model, split, whole, frame):
    def tree(forms):
        return f"(S {frame.format(flat(forms))})".replace("قرأ", "(V قرأ)").replace(
            "أمس", "(N أمس)"
        )

    for pair in (split, whole), (whole, split):
        result = evaluate(*files(*map(tree, pair)), model=arabic_model)
        assert result.breakdowns["category"]["S"]["Brackets"].f1 == 100
        assert len(frame.split()) - 1 <= result["Words"].correct.sum() and result["Words"].f1 < 100
        assert result.mismatches.length_errors == 1 and not result.notes


def test_conllx_with_clitic_marks(scores, fixtures):
    gold = (fixtures / "catib.conllx").read_text("utf-8")
    rows = ["1\tو+\t_\tPRT\t_\t_\t2\tMOD", "2\tزار\t_\tVRB\t_\tasp=i\t0\t---"]
    rows += ["3\tمدرستنا\t_\tNOM\t_\t_\t2\tOBJ", "4\t.\t_\tPNX\t_\t_\t3\tMOD"]
    found = scores(gold, "".join(f"{row}\t_\t_\n" for row in rows))
    assert totals(found["XPOS"]) == (3, 5, 4)
    assert totals(found["LAS"]) == totals(found["Features"]) == (2, 5, 4)
    assert "UPOS" not in found


def test_diacritics_and_buckwalter_are_the_same_text(scores, ud):
    found = scores(ud, strip_diacritics(ud))
    assert found["LAS"]["f1"] == 100 and "diacritics" in found["notes"][0]
    assert scores(ud, to_buckwalter(ud))["LAS"]["f1"] == 100


def test_tags_do_not_change_the_text_of_buckwalter_trees(scores, fixtures):
    gold = (fixtures / "patb" / "with-vowel" / "doc.0002.tree").read_text("utf-8")
    gold += "(NP (LATIN PDA) (PUNC *))\n"
    found = scores(gold, gold.replace("LATIN", "NOUN").replace("(PUNC *)", "(NOUN *)"))
    assert found["Brackets"]["f1"] == found["Words"]["f1"] == 100 > found["XPOS"]["f1"]


def test_another_text_is_refused_at_its_first_difference(run, scores, files, ud):
    gold, system = files(ud, ud.replace("نام", "سكن"))
    message = run("eval", gold, system, status=2).stderr
    assert f"{system}:13: the texts differ: the system has 'سكن'" in message
    assert f"the gold at {gold}:13 has 'نام'" in message
    found = scores(ud, ud.replace("نام", "سكن"), options=["--allow-differences"])
    assert totals(found["Words"]) == (7, 8, 8) and "سكن" in found["notes"][0]


@pytest.mark.parametrize("system", ["قرأ المجلة ها", "قرأ ها", "قرأ و الكتاب ها", "قرأ الكتاب"])
def test_other_words_are_no_restored_forms(run, files, system):
    paths = files(flat("قرأ الكتاب ها"), flat(system))
    assert "the texts differ" in run("eval", *paths, status=2).stderr


def test_a_rare_token_that_is_not_in_the_text_is_scored_and_named(scores):
    rest = flat("قرأ الولد الكتاب أمس .") * 100
    found = scores(flat("أيار / مايو") + rest, flat("أيار مايو") + rest)
    assert totals(found["Words"]) == (502, 503, 502) and "'/'" in found["notes"][0]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("\t4\tcase", "\t9\tcase", "system:9: the head is '9'"),
        ("\t4\tcase", "\tx\tcase", "system:9: the head is 'x'"),
        ("\t2\tobl", "\t3\tobl", "lead back"),
        ("\tcase\t_", "\tcase\tcase", "DEPS"),
    ],
)
def test_bad_rows_are_named(run, files, ud, old, new, cause):
    assert cause in run("eval", *files(ud, ud.replace(old, new)), status=2).stderr


def test_bad_arguments(run, files, ud):
    gold, empty, brackets = files(ud, "\n", flat("نام"))
    assert "no sentences" in run("eval", gold, empty, status=2).stderr
    assert "standard input" in run("eval", "-", "-", status=2).stderr
    assert "also an input" in run("eval", gold, gold, "-o", gold, status=2).stderr
    assert "one scheme" in run("eval", gold, gold, brackets, status=2).stderr
    assert "no dependencies" in run("eval", brackets, brackets, "--attachments", status=2).stderr


def test_a_parsers_sentences_are_scored_like_its_files(run, scores, fixtures, arabic_model):
    gold = fixtures / "tiny.ptb"
    text = run("convert", gold, "--to", "lines").stdout
    result = evaluate(gold, shabaka.load(arabic_model)(text))
    for target, metric in ("brackets", "Brackets"), ("conllu", "LAS"):
        system = run("parse", "--model", arabic_model, "--to", target, stdin=text).stdout
        assert result[metric].f1 == scores(gold.read_text("utf-8"), system)[metric]["f1"] > 50
    assert f"{result['LAS'].f1:.2f}" in str(result)


def test_evaluate_takes_the_commands_options(run, tmp_path):
    gold, system = tmp_path / "gold.ptb", tmp_path / "system.ptb"
    gold.write_text("(S (NP (NN café)) (VB shuts))\n(S (NN tea) (VB cools))\n", "latin-1")
    system.write_text("(S (NP (NN café)) (VB shuts))\n(())\n", "utf-8")
    options = "--encoding latin-1 --system-encoding utf-8 --unparsed skip --intervals --json"
    printed = json.loads(run("eval", gold, system, *options.split()).stdout)
    found = evaluate(
        gold, system, encoding="latin-1", system_encoding="utf-8", unparsed="skip", intervals=True
    )
    assert found.to_json() == printed
    assert found["Brackets"].recall == 100


@pytest.mark.parametrize(
    ("gold", "system", "f1", "is_bare"),
    [
        ("كَتَب ٱِبن", "كتب ابن", 100, True),
        ("كتب ابن", "كَتَب وَلَد", 50, True),
        ("كَتَب اِبن", "كُتُب اِبن", 50, False),
    ],
)
def test_lemmas_lose_their_vowels_if_one_side_has_none(run, tmp_path, gold, system, f1, is_bare):
    for name, lemmas in ("gold", gold), ("system", system):
        rows = "1\tكتب\t{}\tVERB\t_\t_\t0\troot\t_\t_\n2\tالابن\t{}\tNOUN\t_\t_\t1\tnsubj\t_\t_\n\n"
        (tmp_path / name).write_text(rows.format(*lemmas.split()), "utf-8")
    found = json.loads(run("eval", tmp_path / "gold", tmp_path / "system", "--json").stdout)
    assert found["Lemmas"]["f1"] == found["BLEX"]["f1"] == f1
    assert any("no vowels" in note for note in found["notes"]) == is_bare
