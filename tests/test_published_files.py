"""Other people's lattices, MADAMIRA output and CAMeL databases, as they are really published."""

import json
import random

import networkx
import pytest

import shabaka
from shabaka.lattice.analysis_files import load_analyses
from shabaka.lattice.camel import CamelAnalyzer
from shabaka.lattice.madamira import read_madamira
from shabaka.lattice.reading import read_lattices
from shabaka.treebank.errors import InputError
from shabaka.treebank.sentence import Sentence, Token, Word


def numbered(text):
    return enumerate(text.splitlines(), 1)


def rows(*arcs):
    """Each arc is `FROM TO FORM LEMMA UPOS`, and may go on with its other columns."""
    return "".join("\t".join([*arc.split(), *"____"][:9]) + "\n" for arc in arcs)


@pytest.fixture
def tokens(run):
    def tokens(text, *options, source="lattice"):
        result = run("parse", "--from", source, "--to", "json", *options, stdin=text)
        return json.loads(result.stdout)["tokens"]

    return tokens


def column(tokens, name):
    return [token[name] for token in tokens]


@pytest.mark.parametrize(
    ("name", "forms", "dropped", "line"),
    [
        ("orphan_arc.lattices", ["نام", "بعدي"], 3, 1),
        ("empty_form.conllul", ["زار", "معلمي"], 6, 2),
    ],
)
def test_stray_arcs_are_dropped_and_counted_once(
    run, fixtures, tmp_path, name, forms, dropped, line
):
    path = tmp_path / name
    text = (fixtures / name).read_text("utf-8").strip() + "\n\n"
    path.write_text(text * 3, "utf-8")
    notice = f"{path}: dropped {dropped} arcs with no form or on no path, in 3 sentences"

    result = run("parse", "--from", "lattice", "--to", "json", path)
    records = map(json.loads, result.stdout.splitlines())
    assert [column(record["tokens"], "form") for record in records] == [forms] * 3
    assert result.stderr == f"shabaka: {notice}; the first is at line {line}\n"

    with pytest.warns(UserWarning, match=f"dropped {dropped} arcs") as caught:
        lattices = list(read_lattices(numbered(text * 3), name))
    assert len(caught) == 1
    assert [[arc.form for arc in lattice.arcs] for _, lattice in lattices] == [forms] * 3

    gold, model = tmp_path / "gold.ptb", tmp_path / "model"
    gold.write_text("(S (VP (VBD {}) (NP (NN {}))))\n".format(*forms) * 3, "utf-8")
    for command in (
        ["audit"],
        ["compare", "--threads", 1],
        ["train", "all", "-o", model, "--cycles", 1, "--threads", 1],
    ):
        assert run(*command, gold, "--analyses", path).stderr.count(f"shabaka: {notice}") == 1


@pytest.mark.parametrize("seed", range(60))
def test_exactly_the_arcs_on_paths_are_kept(seed):
    generator = random.Random(seed)
    edges = [(0, 1), (5, 6), *(sorted(generator.sample(range(7), 2)) for _ in range(8))]
    arcs = [(*edge, f"a{i}" * (generator.random() > 0.2)) for i, edge in enumerate(edges)]
    graph = networkx.MultiDiGraph()
    graph.add_nodes_from(range(7))
    graph.add_edges_from((*arc, {}) for arc in arcs if arc[2])
    kept = {form for path in networkx.all_simple_edge_paths(graph, 0, 6) for *_, form in path}
    text = "".join("{}\t{}\t{}\t_\t_\t_\t_\t1\n".format(*arc) for arc in arcs)
    notices = []
    lattices = read_lattices(numbered(text), "f", warn=notices.append)
    if not kept:
        with pytest.raises(InputError, match=r"f:\d+: no path leads from node 0 to node 6"):
            list(lattices)
        return
    [(_, lattice)] = lattices
    assert {arc.form for arc in lattice.arcs} == kept
    assert [int(each.split()[2]) for each in notices] == [10 - len(kept)] * (len(kept) < 10)


def test_the_words_tell_a_dead_end_from_the_end_in_buckwalter_too():
    arcs = "0 1 zAr 1", "1 9 Al 2", "1 9  2", "1 2 Almdrsp 2", "2 3 Aljdydp 3"
    text = "".join("{}\t{}\t{}\t_\t_\t_\t_\t{}\n".format(*arc.split(" ")) for arc in arcs)
    with pytest.warns(UserWarning, match="dropped 2 arcs"):
        [(sentence, _)] = read_lattices(numbered(text), "f")
    assert sentence.text == "زار المدرسة الجديدة"


@pytest.mark.parametrize("options", [[], ["--no-encoder"], ["--mode", "pipeline"]])
def test_the_lemma_is_that_of_an_arc_with_the_chosen_tag(fixtures, tokens, options):
    found = tokens((fixtures / "lemma_by_tag.conllul").read_text("utf-8"), *options)
    assert (found[0]["upos"], column(found, "lemma")) == ("NOUN", ["كل", "طالب", "نجح"])


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("noun", "verb"),
    [
        ("NOUN", "VERB"),
        ("NN", "VBD"),
        ("NOM", "VRB"),
        ("noun", "verb"),
        ("PROPN", "PV+PVSUFF_SUBJ"),
    ],
)
def test_the_file_may_have_any_tag_set_and_order(tokens, arabic_model, noun, verb, order):
    def both(source):
        return [f"{source} {source + 1} كتب {each}" for each in (f"اسم {noun}", f"فعل {verb}")][
            ::order
        ]

    text = rows(*both(0), "1 2 الولد _ _", *both(2), "3 4 الوزير _ _", "4 5 . _ _")
    found = tokens(text)
    assert (column(found, "upos")[:3:2], column(found, "lemma")[:3:2]) == (
        ["VERB", "NOUN"],
        ["فعل", "اسم"],
    )
    assert tokens(text, "--model", arabic_model)[0]["lemma"] == "فعل"


def test_the_features_come_with_the_lemma(tokens):
    first = "0 1 كل أكل VERB _ Mood=Imp", "0 1 كل كل NOUN _ Case=Acc|Number=Sing"
    first += ("0 1 كل كلل NOUN _ Case=Nom|Number=Sing Weight=-1",)
    token = tokens(rows(*first, "1 2 طالب _ _", "2 3 نجح _ _"))[0]
    assert (token["lemma"], token["feats"]) == ("كلل", {"Case": "Nom", "Number": "Sing"})


def test_a_grammar_alone_takes_the_arc_with_its_leafs_tag(tokens, latin_model):
    cans = "1 2 can able VERB MD Tense=Pres", "1 2 can tin NOUN NN Number=Sing Weight=-1"
    text = rows("0 1 the _ _", *cans, "2 3 falls _ _", "3 4 . _ _")
    token = tokens(text, "--model", latin_model)[1]
    assert (token["lemma"], token["upos"], token["feats"]) == ("tin", "NOUN", {"Number": "Sing"})


def test_a_given_tag_decides_the_lemma(tokens):
    arcs = "0 1 نجح _ _", "1 2 كل أكل VERB VBD", "2 3 طالب _ _"
    assert tokens(rows(*arcs), "--given-tags")[1]["lemma"] == "أكل"


def test_the_lemma_is_from_the_chosen_path(tokens):
    arcs = "0 1 زار _ _", "1 2 بيت خطأ NOUN", "2 4 ك _ _ _ _ Weight=-90"
    found = tokens(rows(*arcs, "1 3 بيت بيت NOUN _ _ Weight=-1", "3 4 ه _ _"))
    assert column(found, "form")[1:] == ["بيت", "ه"] and found[1]["lemma"] == "بيت"


def test_a_model_that_respells_its_tokens_finds_their_arcs(tokens, fixtures):
    text = rows("0 1 قرأ فعل VBD", "0 1 قرأ اسم NN", "1 2 الولد _ _", "2 3 . _ _")
    token = tokens(text, "--model", fixtures / "released" / "all.shabaka")[0]
    assert (token["form"], token["upos"], token["lemma"]) == ("قرا", "NOUN", "اسم")


def test_analyses_keep_a_reading_for_each_tag(fixtures):
    sentence = Sentence([Word(form, [Token(form)]) for form in ["كل", "طالب", "نجح"]])
    [analyses] = load_analyses(fixtures / "lemma_by_tag.conllul", [sentence])
    [(_, _, readings)] = analyses[0]
    assert [(each.tags, each.lemma) for each in readings] == [(("VERB",), "أكل"), (("NOUN",), "كل")]
    assert shabaka.load().parse_words(sentence, analyses).tokens[0].lemma == "كل"


def test_madamiras_tokens_stand_in_for_its_morphemes(fixtures, tokens):
    found = tokens((fixtures / "madamira_tokenized_only.xml").read_text("utf-8"), source="madamira")
    assert column(found, "form") == ["و", "كتبوا", "رسالة", "هم"]
    assert column(found, "lemma")[1:3] == ["كَتَب", "رِسالَة"]


def madamira(word, analyses, schemes):
    inside = [
        f'<analysis rank="{rank}"><morph_feature_set {fields}/></analysis>'
        for rank, fields in enumerate(analyses)
    ]
    for scheme in schemes:
        forms = "".join(f'<tok form0="{form}"/>' for form in scheme.split())
        inside.append(f"<tokenized>{forms}</tokenized>")
    element = f'<word word="{word}">{"".join(inside)}</word>'
    return f"<madamira_output><out_seg><word_info>{element}</word_info></out_seg></madamira_output>"


@pytest.mark.parametrize(
    ("word", "analyses", "schemes", "expected"),
    [
        ("وبالقلم", [""], ["و+ بالقلم", "و+ ب+ القلم", "وبالقلم"], [("و ب القلم", 2)]),
        ("بالقلم", [""], ["ب+ ال+ قلم"], [("ب ال قلم", 2)]),
        ("wrsAlthm", [""], ["w+ rsAlp +hm"], [("و رسالة هم", 1)]),
        ("له", [""], ["ل+ +ه"], [("ل ه", 0)]),
        ("رسالتهم", [], ["رسالة +هم"], [("رسالة هم", 0)]),
        ("أوباما", [], ["اوباما"], []),
        ("أحمد", [""], ["احمد"], [("أحمد", 0)]),
        ("وهم", ['prc2="wa_conj"', 'prc2="0"'], ["و+ هم"], [("و هم", 1), ("وهم", 0)]),
        ("وبيته", ['prc2="wa_conj" enc0="3ms_poss"'], ["و+ بيته"], [("و بيت ه", 1)]),
        ("وهم", ['bw="whm/NOUN"'], ["و+ هم"], [("وهم", 0)]),
    ],
)
def test_tokens_in_any_scheme_and_script(word, analyses, schemes, expected):
    [(_, [found])] = read_madamira(numbered(madamira(word, analyses, schemes)), "f")
    assert [(" ".join(each.forms), each.base) for each in found] == expected


def test_tokens_that_madamira_normalized_are_spelled_as_written(tokens):
    text = madamira("وأكد", [""], ["و+ اكد"])
    assert column(tokens(text, source="madamira"), "form") == ["و", "أكد"]


def test_a_stem_without_tokens_is_its_diacritized_form(fixtures, tmp_path):
    head, mark, stems = (fixtures / "camel.db").read_text("utf-8").partition("###STEMS###")
    bare = " ".join(field for field in stems.split(" ") if not field.startswith("d3tok:"))
    (tmp_path / "bare.db").write_text(head + mark + bare, "utf-8")
    whole, morph = CamelAnalyzer(fixtures / "camel.db"), CamelAnalyzer(tmp_path / "bare.db")
    assert [each.forms for each in morph.analyze("وكتاب")] == [("وَ", "كِتاب")]
    for word in "المدرسة", "وزير", "كتب":
        assert repr(morph.analyze(word)) == repr(whole.analyze(word))


def test_a_database_whose_clitics_have_no_tokens_is_refused(fixtures, tmp_path):
    text = (fixtures / "camel.db").read_text("utf-8").replace(" d3tok:وَ+_", "")
    (tmp_path / "bare.db").write_text(text, "utf-8")
    with pytest.raises(InputError, match="no d3tok tokenization"):
        CamelAnalyzer(tmp_path / "bare.db")
