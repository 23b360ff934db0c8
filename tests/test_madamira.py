"""MADAMIRA's output, and aligning an outside analyzer's file to a treebank."""

import json

import pytest

from shabaka.lattice.analysis_files import load_analyses
from shabaka.lattice.madamira import analysis_from_fields, read_madamira
from shabaka.treebank.arabic import from_buckwalter, strip_diacritics, to_buckwalter
from shabaka.treebank.errors import InputError
from shabaka.treebank.files import number_lines
from shabaka.treebank.reading import read_treebank
from shabaka.treebank.sentence import Sentence, Token, Word

FILES = ["catib.mada", "catib.mada.xml"]


def read(text):
    return list(read_madamira(number_lines(text.splitlines()), "f"))


def spelled(analysis):
    return " ".join(to_buckwalter(strip_diacritics(form)) for form in analysis.forms)


def mada(*sentences):
    """Each sentence is words apart, each `word` or `word=bw=bw...`, best analysis first."""
    lines = []
    for sentence in sentences:
        lines.append(";;; SENTENCE")
        for word, *analyses in (each.split("=") for each in sentence.split()):
            lines.append(f";;WORD {word}")
            lines += [
                f"{'_' if rank else '*'}{0.9 - rank / 20:.2f} bw:{bw} pos:noun"
                for rank, bw in enumerate(analyses)
            ] or [f"NO-ANALYSIS [{word}]"]
            lines.append("--------------")
        lines += ["SENTENCE BREAK", "--------------"]
    return "\n".join(lines) + "\n"


def gold(*sentences):
    forms = ([from_buckwalter(form) for form in each.split()] for each in sentences)
    return [Sentence([Word(form, [Token(form)]) for form in each]) for each in forms]


@pytest.mark.parametrize("name", FILES)
def test_ranked_analyses_with_their_readings(fixtures, name):
    [(sentence, analyses)] = read((fixtures / name).read_text("utf-8"))
    assert sentence.text == "وزار مدرستنا."
    assert [spelled(each) for each in analyses[0]] == ["w zAr", "w zAr", "wzAr"]
    assert (spelled(analyses[1][0]), analyses[1][0].base) == ("mdrsp nA", 0)
    readings = [each.readings[0] for each in analyses[0]]
    assert readings[0].score == 0 > readings[1].score > readings[2].score
    assert (readings[0].tags, readings[0].lemma) == (("CCONJ", "VERB"), "زار")
    assert dict(readings[0].misc) == {"Diac": "وَزارَ", "Gloss": "visit"}
    assert dict(analyses[1][0].readings[0].feats)["form_gen"] == "f"


@pytest.mark.parametrize(
    ("word", "bw", "tokens", "base"),
    [
        ("wllbyt", "wa/CONJ+li/PREP+Al/DET+bayot/NOUN+i/CASE_DEF_GEN", "w l Al byt", 3),
        ("syktbh", "sa/FUT_PART+ya/IV3MS+kotub/IV+u/IVSUFF_MOOD:I+hu/IVSUFF_DO:3MS", "s yktb h", 1),
        ("whm", "wa/CONJ+hum/PRON_3MP", "w hm", 1),
        ("wlhm", "wa/CONJ+la/PREP+hum/PRON_3MP", "w l hm", 1),
        ("Ely", "Ealay/PREP+~a/PRON_1S", "Ely y", 0),
        ("mmA", "mim/PREP+mA/REL_PRON", "mn mA", 0),
        ("rmY", "ramaY/PV+(null)/PVSUFF_SUBJ:3MS", "rmY", 0),
    ],
)
def test_morphemes_become_tokens(word, bw, tokens, base):
    analysis = analysis_from_fields(from_buckwalter(word), {"bw": bw}, 0)
    assert (spelled(analysis), analysis.base) == (tokens, base)


def test_without_morphemes_the_features_tell_the_split():
    fields = {"prc2": "wa_conj", "prc1": "li_prep", "prc0": "Al_det", "enc0": "0"}
    assert spelled(analysis_from_fields("وللبيت", fields, 0)) == "w l Albyt"


def test_the_starred_analysis_wins_a_tie():
    text = mada("whm=wahom/NOUN").replace("*0.90", "^0.90 bw:wa/CONJ+hum/PRON_3MP\n*0.90")
    assert [spelled(each) for each in read(text)[0].analyses[0]] == ["whm", "w hm"]


def test_unknown_and_latin_words_and_brackets():
    first, second = read(mada("ktb=katab/PV -LRB- @@LAT@@Test xzEbl", "$qr"))
    assert [word.form for word in first.sentence.words] == ["كتب", "(", "Test", "خزعبل"]
    assert list(map(len, first.analyses)) == [1, 0, 0, 0]
    assert second.sentence.text == "شقر"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("نص خام\n", r"f:1: this is not a line of MADAMIRA"),
        (";;; SENTENCE a\n;;WORD a\n*nan pos:noun\n", r"f:3: the score 'nan'"),
        ("\n;;; SENTENCE a\n;;WORD a\n", r"f:2: the file ends inside"),
        (";;; SENTENCE\n;;WORD\nSENTENCE BREAK\n", r"f:2: the word is empty"),
        ("<madamira_input/>", r"f:1: this XML holds <madamira_input>"),
        ("\n<madamira_output>\n<a>\n</b>", r"f:4: the XML is broken"),
    ],
)
def test_bad_files_name_the_line(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_alignment_ignores_sentence_breaks_and_punctuation(tmp_path):
    path = tmp_path / "text.mada"
    path.write_text(mada("fAz=fAz/PV 2 - 1 ... w25", ">ms=>amos/NOUN wnAm=wa/CONJ+nAm/PV"))
    found = load_analyses(path, gold("fAz 2-1 . . .", "w 25 Ams ، wnAm"))
    assert [[list(map(spelled, word)) for word in sentence] for sentence in found] == [
        [["fAz"], ["2 - 1"], [], [], []],
        [[], [], [">ms"], [], ["w nAm"]],
    ]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("fAz ktb", r"text.mada:1: this sentence has 'نام' where .* has 'كتب'"),
        ("fAz nAm ktb", "the file ends before 'كتب'"),
        ("fAz", "text.mada:1: the treebank ends before 'نام'"),
    ],
)
def test_another_text_is_refused(tmp_path, words, message):
    path = tmp_path / "text.mada"
    path.write_text(mada("fAz=fAz/PV nAm=nAm/PV"))
    with pytest.raises(InputError, match=message):
        load_analyses(path, gold(words))


def test_lattices_are_ranked_by_weight(tmp_path):
    path = tmp_path / "text.lattice"
    rows = ["0 2 وهم _ _ _ Weight=-2 1", "0 1 و _ _ _ Weight=-0.5 1", "1 2 هم هو _ _ _ 1"]
    path.write_text("\n".join([*rows, rows[-1]]), "utf-8")
    [[analyses]] = load_analyses(path, gold("whm"))
    assert [(spelled(a), a.base, a.readings[0].score) for a in analyses] == [
        ("w hm", 1, 0),
        ("whm", 0, -1.5),
    ]
    assert analyses[0].readings[0].lemma == "هو"


@pytest.mark.parametrize("name", FILES)
def test_parsing_gives_normalized_tokens_with_readings(run, arabic_model, fixtures, name):
    command = "parse", "--model", arabic_model, "--from", "madamira", fixtures / name
    tokens = json.loads(run(*command, "--to", "json").stdout)["tokens"]
    assert [token["form"] for token in tokens] == ["و", "زار", "مدرسة", "نا", "."]
    assert (tokens[1]["lemma"], tokens[1]["misc"]["Gloss"]) == ("زار", "visit")
    assert "enc0=1p_poss" in run(*command, "--to", "conllx").stdout


def test_the_lattice_has_only_the_files_analyses(run, arabic_model):
    command = "lattice", "--model", arabic_model, "--from", "madamira", "--to", "json"
    text = mada("bAlqlm=bi/PREP+Al/DET+qalam/NOUN=bAliqolim/NOUN_PROP")

    def forms(*options):
        arcs = json.loads(run(*command, "--threshold", 0, *options, stdin=text).stdout)["arcs"]
        return {to_buckwalter(arc["form"]) for arc in arcs}

    assert forms() == {"b", "Alqlm", "bAlqlm"}
    assert forms("--top-k", 1) == {"b", "Alqlm"}
    assert {"Al", "qlm"} <= forms("--normalize", "no-article,no-words")


def test_from_a_treebank_through_madamira_to_a_model(run, fixtures, tmp_path):
    treebank, analyses, model = fixtures / "tiny.ptb", tmp_path / "text.mada", tmp_path / "model"
    lines = run("convert", treebank, "--to", "lines").stdout.splitlines()
    sentences = read_treebank([treebank]).sentences
    assert lines == [sentence.text for sentence in sentences]
    words = [
        f"{word.form}={'+'.join(to_buckwalter(t.form) + '/NOUN' for t in word.tokens)}"
        f"={to_buckwalter(word.form)}/NOUN_PROP"
        for sentence in sentences
        for word in sentence.words
    ]
    analyses.write_text(mada(" ".join(words[:9]), " ".join(words[9:])), "utf-8")
    run("train", "all", treebank, "--analyses", analyses, "-o", model, "--cycles", 0)
    assert "text.mada" in run("info", model).stdout
    audit = run("audit", treebank, "--model", model, "--analyses", analyses).stdout
    assert f"Words: {len(words)}. Arabic words unknown to the analyzer: 0." in audit
    parsed = run("parse", "--model", model, "--from", "madamira", analyses, "--to", "json").stdout
    found = [token["form"] for line in parsed.splitlines() for token in json.loads(line)["tokens"]]
    assert found == [token.form for sentence in sentences for token in sentence.tokens]
