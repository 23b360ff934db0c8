import json
import re
from dataclasses import replace

import pytest
from browser import rendered
from udtools.udeval import evaluate, load_conllu_file

from shabaka import compare
from shabaka.evaluation.scoring import ScoringOptions, score
from shabaka.experiments.comparison.conditions import Condition, run_conditions
from shabaka.lattice.analysis import Analysis
from shabaka.model import Model
from shabaka.pipeline import Parser
from shabaka.stages.stage import ParsingBatch, Pipeline
from shabaka.training.record import count_recorded, fingerprints
from shabaka.treebank.reading import read_treebank
from shabaka.treebank.words import sentence_from_marked

# Three words are split, and the model has seen neither وجلس nor قلمها.
GOLD = """\
(S (CC w-) (VP (VBD -jls) (NP-SBJ (DTNN Alwld)) (PP (IN b-) (NP (DTNN -Albyt)))) (PUNC .))
(S (VP (VBD wSl) (NP-SBJ (NN qlm-) (NP (PRP$ -hA)))) (PUNC .))
"""
TEXT = ["وجلس الولد بالبيت .", "وصل قلمها ."]
HOSTILE = "<i>a_b|$x$ & 5%"


@pytest.fixture(scope="module")
def model(arabic_model):
    return Model.load(arabic_model)


@pytest.fixture(scope="module")
def gold(tmp_path_factory):
    path = tmp_path_factory.mktemp("gold") / "gold.ptb"
    path.write_text(GOLD)
    return path


@pytest.fixture(scope="module")
def found(gold, model):
    """With a tool that splits nothing."""
    whole = gold.with_name("whole.txt")
    whole.write_text("\n".join(TEXT), "utf-8")
    return quiet(gold, model, segmentations={HOSTILE: whole})


def quiet(gold, model, **options):
    return compare(gold, model, threads=1, warn=lambda _: None, **options)


def forms(sentences):
    return [" ".join(token.form for token in sentence.tokens) for sentence in sentences]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("1-best", {"mode": "pipeline"}),
        ("1-best, unigram", {"mode": "pipeline", "weights": "unigram"}),
        ("lattice", {}),
        ("lattice, unigram", {"weights": "unigram"}),
        ("lattice, unweighted", {"weights": "unweighted", "threshold": None}),
        ("top 2", {"top_k": 2, "threshold": None}),
        ("all analyses", {"threshold": None}),
    ],
)
def test_a_row_is_what_the_parser_gives_with_its_options(found, model, name, options):
    parsed = [Parser(model, **options)(line)[0] for line in TEXT]
    row = found[name]
    assert [str(each.tree) for each in row.sentences] == [str(each.tree) for each in parsed]
    assert row["LAS"].f1 == score(found.gold, parsed, ScoringOptions(exact_forms=False))["LAS"].f1
    assert row.arcs_per_token == sum(len(each.lattice.arcs) for each in parsed) / 10


def test_a_tool_that_splits_nothing_is_scored_by_hand(found):
    row = found[HOSTILE]
    # Four of its seven tokens are among the ten gold ones.
    assert row["Words"].f1 == pytest.approx(100 * 8 / 17)
    assert row.gains["Words"].difference == row["Words"].f1 - found["1-best"]["Words"].f1
    assert row.mismatches.length_errors == 2
    assert row.words.only_second == 0
    assert row.words.only_first == 3 - found["gold tokens"].words.only_second


def test_the_oracle_takes_the_gold_path_against_the_weights(tmp_path, model):
    path = tmp_path / "odd.ptb"
    path.write_text("(S (CC w-) (VP (VBD -Sl) (NP-SBJ (NN wjd))) (PUNC .))\n" + GOLD)
    result = quiet(path, model, threshold=0, top_k=[])
    assert forms(result["1-best"].sentences)[0] == "وصل و جد ."
    assert forms(result["oracle path"].sentences) == forms(result.gold)
    assert result["oracle path"].words[:2] == result["gold tokens"].words[:2]


def test_gold_tags_do_not_reach_the_parser(tmp_path, fixtures, model):
    path = tmp_path / "gold.conllu"
    path.write_text((fixtures / "ud.conllu").read_text("utf-8").replace("Case=Gen", "Case=Voc"))
    result = quiet(path, model, top_k=[])
    assert result["gold tokens"]["Words"].f1 == 100
    assert not any("Voc" in str(each.tokens) for each in result["gold tokens"].sentences)
    assert "converted from UD" in result.notes[0]


@pytest.mark.parametrize(
    "text",
    [
        "و+ جلس الولد ب+ البيت .\nوصل قلم +ها .\n",
        "\ufeffو جلس\r\nالولد ب البيت . وصل\r\n\r\nقلم ها .",
        "و+جلس ال+ولد ب+ال+بيت .\nوصل قلم+ها .\n",
        "w+ jls Alwld b+ Albyt .\nwSl qlm +hA .\n",
        GOLD,
        "1-2\tوجلس"
        + "\t_" * 8
        + "\n"
        + "".join(
            f"{number}\t{form}" + "\t_" * 8 + "\n"
            for number, form in enumerate(["و", "جلس", "الولد", "ب", "البيت", "."], 1)
        )
        + "\n"
        + "".join(
            f"{number}\t{form}" + "\t_" * 8 + "\n"
            for number, form in enumerate(["وصل", "قلم", "ها", "."], 1)
        ),
    ],
)
def test_a_tools_file_may_be_in_any_form(tmp_path, gold, model, text):
    (tmp_path / "tool").write_bytes(text.encode())
    result = quiet(gold, model, segmentations={"tool": tmp_path / "tool"}, top_k=[])
    assert forms(result["tool"].sentences) == forms(result.gold)
    assert result["tool"].words[:2] == result["gold tokens"].words[:2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("وجلس الولد بالبيت . نام قلمها .", "departs from the text at 'وصل' of .*gold.ptb:2"),
        ("وجلس الولد بالبيت .", "ends before 'وصل' of .*gold.ptb:2"),
        ("", "ends before 'وجلس' of .*gold.ptb:1"),
        (" ".join(TEXT * 2), "goes on after .*gold.ptb:2"),
    ],
)
def test_a_tools_file_of_other_text_is_refused(run, tmp_path, gold, arabic_model, text, message):
    (tmp_path / "tool").write_text(text, "utf-8")
    options = "--model", arabic_model, "--segmentation", tmp_path / "tool"
    result = run("compare", gold, *options, "--report", tmp_path / "page.html", status=2)
    assert re.search(f"tool: the file {message}", result.stderr)
    assert [path.name for path in tmp_path.iterdir()] == ["tool"]


def test_an_outside_analyzers_own_ranking_has_rows(tmp_path, gold, model):
    readings = {
        "wjls": ["wa/CONJ+jalas/PV"],
        "Alwld": ["Al/DET+walad/NOUN"],
        "bAlbyt": ["bi/PREP+Al/DET+bayot/NOUN"],
        "wSl": ["waSal/PV"],
        "qlmhA": ["qlmhA/NOUN_PROP", "qalam/NOUN+hA/POSS_PRON_3FS"],
        ".": ["./PUNC"],
    }
    lines = []
    for sentence in ("wjls Alwld bAlbyt .", "wSl qlmhA ."):
        lines.append(f";;; SENTENCE {sentence}")
        for word in sentence.split():
            ranked = zip(("*0.9", "_0.8"), readings[word], strict=False)
            lines += [f";;WORD {word}", *(f"{s} bw:{bw} pos:noun" for s, bw in ranked), "-" * 14]
        lines += ["SENTENCE BREAK", "-" * 14]
    (tmp_path / "gold.mada").write_text("\n".join(lines) + "\n")
    result = quiet(gold, model, analyses=tmp_path / "gold.mada", top_k=[2])
    assert forms(result["analyzer's first choice"].sentences) == [
        "و جلس الولد ب البيت .",
        "وصل قلمها .",
    ]
    assert result["analyzer's top 2"].arcs_per_token == result["all analyses"].arcs_per_token == 1.1
    apart = quiet(gold, model, analyses=tmp_path / "gold.mada", normalization={"article": False})
    assert (
        apart["analyzer's first choice"]["Words"].f1 < result["analyzer's first choice"]["Words"].f1
    )
    assert "article" not in apart.record["normalization"]["steps"]


def test_a_users_analyzer_has_rows_too(gold, model):
    class Whole:
        def analyze(self, word):
            return [Analysis((word,))]

    result = quiet(gold, model, analyzer=Whole(), normalization={"words": False}, top_k=[])
    assert forms(result["analyzer's first choice"].sentences) == TEXT


def test_each_condition_is_charged_for_its_own_batches_alone(monkeypatch):
    clock, sizes, ticks = [0], [], []
    sentences = [sentence_from_marked([f"w{i}"]) for i in range(60)]

    def condition(name, cost):
        def read(own):
            clock[0] += 1
            return ParsingBatch.of(sentences[own])

        def stage(batch):
            clock[0] += cost
            sizes.append(len(batch))

        stage.needs = stage.gives = ""
        return Condition(name, "joint", read, Pipeline("", stage))

    monkeypatch.setattr("shabaka.experiments.comparison.conditions.thread_time", lambda: clock[0])
    conditions = [condition("lattice", 10), condition("top 2", 20)]
    runs = run_conditions(conditions, 60, 1, lambda: ticks.append(1))
    assert [run.seconds for run in runs] == [22, 42]
    # The first of each turn fills the caches.
    assert sizes == [50, 50, 50, 10, 10, 10]
    assert forms(runs[1].sentences) == forms(sentences)
    assert len(ticks) == 60


def test_training_sentences_are_recognized_whatever_their_tokens(tmp_path, model):
    words = "(DTNN AlmdrsAt) (DTJJ Aljdydp) (DTNN AlmElmwn) (DTNN AlwzArAt) (DTNN AlmktbAt)"
    (tmp_path / "a.ptb").write_text(f"(NP (CC w-) (NN -bnAt) {words})\n{GOLD}")
    (tmp_path / "b.ptb").write_text(f"(NP (NN wbnAt) {words} (PUNC .))\n{GOLD}")
    recorded = fingerprints(read_treebank([tmp_path / "a.ptb"]).sentences)
    # The short ones could be anywhere.
    assert count_recorded(read_treebank([tmp_path / "b.ptb"]).sentences, recorded) == 1
    trained = replace(model, record=model.record | {"fingerprints": recorded})
    with pytest.warns(UserWarning) as caught:
        result = compare(tmp_path / "b.ptb", trained, top_k=[])
    assert "trained on 1 of the 3 gold sentences" in result.cautions[0] == str(caught[0].message)
    assert "trained on" not in str(quiet(tmp_path / "b.ptb", model, top_k=[]))
    assert recorded not in json.dumps(result.to_json())


def test_the_models_dev_set_is_named(gold, model, found):
    tuned = replace(model, record=model.record | {"dev": read_treebank([gold]).record})
    assert "the model's dev set" in str(quiet(gold, tuned, top_k=[]))
    assert "dev set" not in str(found)


def test_ud_scores_are_udevals(run, tmp_path, fixtures):
    gold, model, output = fixtures / "ud.conllu", tmp_path / "ud.shabaka", tmp_path / "out.conllu"
    run("train", "all", gold, "-o", model, "--cycles", 1, "--threads", 1)
    # A word that the model splits and the gold does not.
    changed = re.sub(r"2-3(\tفيها.*\n)2.*\n3.*\n", r"2\1", gold.read_text("utf-8"))
    changed = changed.replace("2\tفيها" + "\t_" * 6, "2\tفيها\t_\tX\t_\t_\t1\tobl")
    (gold := tmp_path / "gold.conllu").write_text(changed, "utf-8")
    options = "--model", model, "--scheme", "ud"
    text = run("convert", gold, "--to", "lines").stdout
    run("parse", *options, "--from", "lines", "-o", output, stdin=text)
    official = evaluate(load_conllu_file(str(gold)), load_conllu_file(str(output)))
    row = json.loads(run("compare", gold, *options, "--json").stdout)["conditions"]["lattice"]
    for metric in ("Words", "UAS", "LAS"):
        assert 0 < row[metric]["f1"] == pytest.approx(100 * official[metric].f1) != 100
    (tmp_path / "gold.ptb").write_text(GOLD)
    assert "is not UD" in run("compare", tmp_path / "gold.ptb", *options, status=2).stderr


def test_another_tokenization_is_named(tmp_path, found, model):
    path = tmp_path / "other.ptb"
    path.write_text("(S (VBD wzAr) (NP (NN rsAlt-) (PRP$ -h)) (PUNC .))\n" + GOLD)
    [caution] = [each for each in quiet(path, model).cautions if "another tokenization" in each]
    assert "ta marbuta" in caution
    assert "known words (وزار)" in caution
    assert "another tokenization" not in str(found)


def test_names_stay_text_in_every_format(found):
    assert r"| \<i>a\_b\|\$x\$ \& 5%" in str(found)
    assert r"a\_b|\$x\$ \& 5\%" in found.to_latex()
    body = re.findall(r"^ .*\\\\$", found.to_latex(), re.MULTILINE)
    assert len(body) == sum(len(table.rows) + 1 for table in found.tables())
    assert {len(re.findall(r"(?<!\\)&", line)) for line in body} == {5}


def test_the_report_in_a_browser(tmp_path, found):
    page = found.to_html()
    assert not re.search(r"""(?:src|href)=["'](?!#)|<script|<link|url\((?!#)""", page)
    (tmp_path / "page.html").write_text(page, "utf-8")
    seen = rendered(
        tmp_path / "page.html",
        """const all = (query) => [...document.querySelectorAll(query)];
        const texts = (query) => all(query).map((each) => each.textContent);
        return {names: texts('.scores tbody th'), labels: texts('.plots text'),
            marked: texts('mark'), trees: all('.excerpts svg').length, italics: all('i').length,
            sentences: all('section').length, record: texts('.record')[0],
            overflows: document.documentElement.scrollWidth > innerWidth};""",
    )
    assert seen["names"][: len(found.rows)] == list(found.rows)
    assert {HOSTILE, "Arcs a token", "Seconds for 10,000 tokens"} <= set(seen["labels"])
    assert "وجلس" in seen["marked"]
    assert seen["trees"] == 2 * seen["sentences"] > 0
    assert "ta-marbuta" in seen["record"]
    assert not seen["italics"]
    assert not seen["overflows"]


def test_the_command_gives_json_for_catib_gold(run, fixtures, arabic_model):
    options = "--model", arabic_model, "--top-k", "4", "--tedeval", "--threads", 2, "--json"
    record = json.loads(run("compare", fixtures / "catib.conllx", *options).stdout)
    rows = record["conditions"]
    assert [name for name in rows if name.startswith("top")] == ["top 4"]
    assert rows["gold tokens"]["Words"]["interval"] == [100, 100]
    assert rows["1-best"]["LAS"]["gain"]["difference"] == 0
    assert rows["1-best"]["TedEval"]["f1"] > 0
    assert record["record"]["gold"]["kind"] == "catib"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--top-k", "2,0"], "numbers from 1"),
        (["--json", "--latex"], "choose one"),
        (["--scheme", "ud"], "scheme"),
        (["--report", "GOLD"], "also an input"),
        (["--segmentation", "lattice=GOLD"], "has a row 'lattice' already"),
        (["--segmentation", "GOLD", "--segmentation", "GOLD"], "two rows"),
        (["--segmentation", "tool=missing.txt"], "missing.txt"),
        (["--model", "LATIN"], "with `shabaka train all`"),
    ],
)
def test_wrong_options(run, gold, arabic_model, latin_model, options, message):
    options = [o.replace("GOLD", str(gold)).replace("LATIN", str(latin_model)) for o in options]
    assert message in run("compare", gold, "--model", arabic_model, *options, status=2).stderr
    assert gold.read_text() == GOLD


def test_a_treebank_of_another_language_is_refused(run, fixtures, arabic_model):
    result = run("compare", fixtures / "latin.ptb", "--model", arabic_model, status=2)
    assert "latin.ptb: this is not Arabic" in result.stderr
