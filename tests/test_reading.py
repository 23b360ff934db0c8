import gc
import json
from pathlib import Path

import pytest

from shabaka.treebank.arabic import from_buckwalter
from shabaka.treebank.conllu import format_conllu
from shabaka.treebank.errors import InputError
from shabaka.treebank.reading import ReadOptions, read_treebank
from shabaka.treebank.scripts import Script
from shabaka.treebank.words import marked_form

FIXTURES = Path(__file__).parent / "fixtures"
VOCALIZED = FIXTURES / "patb" / "with-vowel"
SPMRL = FIXTURES / "spmrl.ptb"


@pytest.fixture
def write(tmp_path):
    def write(text, name="file"):
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return write


def read(*paths, **options):
    return read_treebank(paths, ReadOptions(**options))


def texts(treebank):
    return [sentence.text for sentence in treebank.sentences]


def test_a_vocalized_folder_gives_raw_words():
    treebank = read(VOCALIZED)
    assert texts(treebank) == [
        "وذهب الولد للمدرسة.",
        "معلمته لم تشتر 15 كتابا (PDF)؟",
        "ذ *",
        "سلموا علي.",
    ]
    assert json.loads(json.dumps(treebank.record)) == {
        "files": ["doc.0001.tree", "doc.0002.tree"],
        "kind": "brackets",
        "sentences": 4,
        "skipped": 0,
        "script": "buckwalter",
        "language": "ar",
        "words": 18,
        "tokens": 22,
        "words_from": {"clitic marks": 4},
    }
    assert gc.isenabled()


def test_the_tree_keeps_traces_tags_and_vowels():
    sentence = read(VOCALIZED).sentences[1]
    assert str(sentence.tree).startswith("(TOP (S (NP-TPC-1 (NOUN+NSUFF_FEM_SG+CASE_DEF_NOM ")
    assert "(NP-SBJ-1 (-NONE- *T*))" in str(sentence.tree)
    leaves = [leaf for leaf in sentence.tree.leaves() if leaf.label != "-NONE-"]
    assert [(x.form, x.label) for x in leaves] == [(t.form, t.xpos) for t in sentence.tokens]
    expected = from_buckwalter("muEal~imatu +hu lam ta$otar").split()
    assert [marked_form(token) for token in sentence.tokens[:4]] == expected


@pytest.mark.parametrize("path", [VOCALIZED, SPMRL])
def test_trees_only_gives_the_same_trees(path):
    full, light = read(path).sentences, read(path, trees_only=True).sentences
    assert [str(sentence.tree) for sentence in light] == [str(sentence.tree) for sentence in full]
    assert not any(sentence.words for sentence in light)


@pytest.mark.parametrize(
    ("leaves", "text"),
    [
        ("(PV+PVSUFF_SUBJ:3MS layos-+-a)", "ليس"),
        ("(PREP mim-) (REL_PRON -mA)", "مما"),
        ("(PREP bi-) (NOUN+CASE_DEF_GEN {isom+[nll])", "باسم"),
        ("(PREP fiy-) (PRON_1S nullp)", "في"),
        ("(NOUN kitAb-) (POSS_PRON_1S -iy)", "كتابي"),
        ("(NOUN ra-RCB-iys) (PRON_3MS (null))", "رئيس"),
        ("(NOUN Oamal) (NOUN suWAl)", "أمل سؤال"),
        ("(NOUN_NUM -5) (PUNC -PLUS-) (NOUN_NUM 3r5) (NOUN_NUM 2-1)", "-5 + 3ر5 2-1"),
        ("(PUNC -) (PUNC --) (PUNC $) (PUNC ,) (PUNC _)", "- -- $، ـ"),
        ("(PREP li-) (NOUN_NUM -2030) (PREP laday-) (PRON_1S _)", "ل2030 لدي"),
        ("(LATIN Sony) (NOUN_PROP AFP) (NOUN_PROP Microsoft)", "Sony AFP Microsoft"),
        ('(CONJ wa-) (PUNC ") (NOUN qalam)', 'و" قلم'),
    ],
)
def test_buckwalter_leaves(write, leaves, text):
    assert texts(read(write(f"(S {leaves})"), script=Script.BUCKWALTER)) == [text]


def test_arabic_script_with_marks(write):
    tree = "(S (CONJ وَ-) (IV3MS+IV+IVSUFF_MOOD:J -يَ+كْتُب+(نُلل)-) (IVSUFF_DO:3MS -هُ) (FW e-mail))"
    treebank = read(write(tree))
    assert (texts(treebank), treebank.record["script"]) == (["ويكتبه e-mail"], "arabic")


def test_words_are_rebuilt_from_tags_and_features_are_kept():
    treebank = read(SPMRL)
    assert texts(treebank) == ["وزارهم صديقتنا.", "نتحدث بإيجاز."]
    assert treebank.record["words_from"] == {"tags": 2}
    verb = treebank.sentences[0].tokens[1]
    assert (verb.xpos, verb.lemma, verb.feats["per"]) == ("VBD", "zAr", "3")


def test_a_free_pronoun_is_not_joined(write):
    tree = "(S (PV+PVSUFF_SUBJ:3MP qAlwA) (PRON_3MP hm) (NOUN >hl) (CONJ w) (PRON_3MP hm))"
    assert texts(read(write(tree))) == ["قالوا هم أهل وهم"]


@pytest.mark.parametrize(
    "raw",
    [
        "و زارهم صديقتنا.\nنتحدث بايجاز .\n",
        "\ufeffعنوان\r\nو زارهم صديقتنا. نتحدث\r\nبايجاز .",
        "w zArhm SdyqtnA.\nntHdv bAyjAz .\n",
    ],
)
def test_raw_text_decides_the_words(write, raw):
    treebank = read(SPMRL, raw=write(raw))
    assert texts(treebank) == ["و زارهم صديقتنا.", "نتحدث بايجاز ."]
    assert [len(word.tokens) for word in treebank.sentences[0].words] == [1, 2, 2, 1]
    assert treebank.record["words_from"] == {"raw text": 2}


def test_raw_text_of_other_trees_is_refused_or_skipped(write):
    raw = write("وزارهم الجيران.\nنتحدث بإيجاز.\n", "raw")
    with pytest.raises(InputError, match=r"raw:1: .*spmrl.ptb:1 on reaching 'الجيران"):
        read(SPMRL, raw=raw)
    treebank = read(SPMRL, raw=raw, skip_malformed=True)
    assert (texts(treebank), len(treebank.skipped)) == (["نتحدث بإيجاز."], 1)


@pytest.mark.parametrize(
    "tree",
    [
        "(TOP (S (NN Alleles) (IN of) (NN Ca2+) (JJ anti-) (SYM *) (, ,) (NN mRNA)))",
        "(TOP (S (CC W) (H H) (NN ILD) (yyCM yyCM) (VB HLK) (yyDOT yyDOT)))",
    ],
)
def test_other_languages_are_untouched(write, tree):
    treebank = read(write(tree))
    assert (str(treebank.sentences[0].tree), treebank.record["script"]) == (tree, "other")


def test_a_list_chooses_and_orders_documents(write):
    documents = write("doc.0002\r\n\r\nsource/doc.0001.sgm\r\n")
    assert read(VOCALIZED, documents=documents).record["files"] == [
        "doc.0002.tree",
        "doc.0001.tree",
    ]
    with pytest.raises(InputError, match=r"file:2: .*doc\.0003"):
        read(VOCALIZED, documents=write("doc.0001\ndoc.0003\n"))


def test_both_versions_of_a_document_are_refused():
    with pytest.raises(InputError, match="one version"):
        read(FIXTURES / "patb")
    assert texts(read(FIXTURES / "patb" / "without-vowel")) == ["وذهب الولد للمدرسة."]


def test_kinds_are_told_by_content(write):
    catib = read(FIXTURES / "catib.conllx")
    own_output = write(format_conllu(catib.sentences[0]), "trees.ptb")
    assert catib.kind == read(own_output).kind == "catib"
    assert read(FIXTURES / "ud.conllu").kind == "ud"
    with pytest.raises(InputError, match="one kind"):
        read(own_output, SPMRL)


def test_catib_in_buckwalter(write):
    tokens = [("w+", "PRT"), ("ktb", "VRB"), ("+hA", "NOM"), ("?", "PNX")]
    rows = (f"{i}\t{x}\t_\t{tag}\t_\t_\t0\t---\t_\t_\n" for i, (x, tag) in enumerate(tokens, 1))
    assert texts(read(write("".join(rows)))) == ["وكتبها ؟"]


def test_malformed_conll_sentences_can_be_skipped(write):
    text = (FIXTURES / "ud.conllu").read_text("utf-8").replace("5\t.", "6\t.")
    treebank = read(write(text), skip_malformed=True)
    assert (texts(treebank), treebank.record["skipped"]) == (["نام فيها"], 1)


def test_empty_files_and_raw_text(write):
    assert read(write("\ufeff\n \n")).sentences == []
    for text in ["ذهب الولد.\n", "(رويترز) ذهب الولد\n", "1 2 3 4 5 6 7\n"]:
        with pytest.raises(InputError, match="not a treebank"):
            read(write(text))


def test_skipping_everything_is_an_error(write):
    with pytest.raises(InputError, match="space inside"):
        read(write("(S (NN a b))"), skip_malformed=True)


def test_corpora_are_recognized(corpora):
    craft = read(corpora / "craft" / "dev.ptb.xz", trees_only=True)
    assert (len(craft.sentences), craft.record["script"]) == (2780, "other")
    arpot = read(corpora / "arpot" / "dev.conllu")
    assert (arpot.kind, arpot.record["tokens"]) == ("catib", 2771)
