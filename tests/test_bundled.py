"""The bundled model, as a user first meets it."""

import lzma
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import networkx
import pytest
from udtools.udeval import evaluate, load_conllu_file

import shabaka
from shabaka.neural.settings import WORD_DECODING
from shabaka.storage.files import data_file
from shabaka.treebank.arabic import strip_diacritics
from shabaka.treebank.reading import read_treebank


@pytest.fixture(scope="module")
def parser():
    return shabaka.load()


def test_the_sample_gets_trees_with_one_root_and_offsets_that_tile_its_words(parser):
    text = data_file("sample.txt").read_text("utf-8")
    sentences = parser(text)
    assert [sentence.text for sentence in sentences] == text.splitlines()
    for sentence in sentences:
        assert sentence.parse.fallbacks == []
        graph = networkx.DiGraph((t.head, i) for i, t in enumerate(sentence.tokens, 1))
        assert networkx.is_arborescence(graph)
        assert graph.out_degree(0) == 1
        for word in sentence.words:
            assert "".join(text[token.start : token.end] for token in word.tokens) == word.form


def test_a_plain_sentence_gets_its_catib_tree(parser):
    [sentence] = parser("وقال وزير الصحة إن حكومته ستبني مستشفى جديدا.")
    assert [(t.form, t.xpos, t.head, t.relation) for t in sentence.tokens] == [
        ("و", "PRT", 2, "MOD"),
        ("قال", "VRB", 0, "---"),
        ("وزير", "NOM", 2, "SBJ"),
        ("الصحة", "NOM", 3, "IDF"),
        ("إن", "PRT", 2, "OBJ"),
        ("حكومة", "NOM", 5, "SBJ"),
        ("ه", "NOM", 6, "IDF"),
        ("س", "PRT", 9, "MOD"),
        ("تبني", "VRB", 5, "PRD"),
        ("مستشفى", "NOM", 9, "OBJ"),
        ("جديدا", "NOM", 10, "MOD"),
        (".", "PNX", 2, "MOD"),
    ]


def test_closing_cells_leaves_the_choice_of_path_to_syntax(parser):
    text = "فهم الوزير مطالبهم ووعد بتنفيذها."
    unclosed = replace(WORD_DECODING, margin=1e3)
    with patch("shabaka.neural.encoder.WORD_DECODING", unclosed):
        [plain] = shabaka.load()(text)
    [guided] = parser(text)
    assert len(guided.lattice.arcs) > len(guided.tokens)
    # Closed cells move a posterior somewhat. Pruning by votes would turn one over.
    assert guided.parse.arc_posteriors == pytest.approx(plain.parse.arc_posteriors, abs=0.3)
    assert [token.form for token in guided.tokens[:2]] == ["فهم", "الوزير"]


def test_a_run_on_line_is_cut_marked_and_still_one_tree(parser):
    [sentence] = parser("وصل الوفد إلى المدينة، " * 150)
    assert "cut" in sentence.comments["fallback"]
    assert len(sentence.words) == 750
    assert [token.head for token in sentence.tokens].count(0) == 1


def test_the_model_names_its_licence(run):
    assert "non-commercial" in run("info").output


def test_ud_from_raw_dev_text_is_valid_and_accurate(run, corpora, tmp_path):
    gold, output = tmp_path / "gold.conllu", tmp_path / "output.conllu"
    gold.write_bytes(lzma.decompress((corpora / "padt" / "dev.conllu.xz").read_bytes()))
    options = "--scheme", "ud", "--split", "treebank"
    run("parse", corpora / "padt" / "dev.txt", *options, "-o", output)
    scores = evaluate(load_conllu_file(str(gold)), load_conllu_file(str(output)))
    # PADT's X counts against UPOS and lemmas.
    for metric, least in {"Words": 99.3, "UPOS": 89.4, "Lemmas": 93.3, "LAS": 83.2}.items():
        assert 100 * scores[metric].f1 > least
    validator = Path(sys.executable).with_name("udvalidate")
    subprocess.run([validator, "--lang", "ar", "--level", "2", output], check=True)


def test_catib_on_poetry(parser, corpora):
    gold = read_treebank([corpora / "arpot" / "dev.conllu"]).sentences
    bare = ([replace(token, xpos=None) for token in word.tokens] for s in gold for word in s.words)
    tagless = [replace(s, words=[replace(w, tokens=next(bare)) for w in s.words]) for s in gold]
    assert shabaka.evaluate(gold, list(map(parser.parse_tokens, tagless)))["LAS"].f1 > 75


def test_poetry_from_raw_text(parser, corpora):
    gold = read_treebank([corpora / "arpot" / "dev.conllu"]).sentences
    texts = [" ".join(word.form for word in sentence.words) for sentence in gold]
    found = [each[0] for each in shabaka.load(split="line").pipe(texts, threads=1)]
    scores = shabaka.evaluate(gold, found)
    assert scores["Words"].f1 > 95
    assert scores["LAS"].f1 > 70.7


@pytest.mark.parametrize(
    ("text", "place", "lemma", "upos", "feats"),
    [
        ("نحن زرعنا الأشجار.", 1, "زَرَع", "VERB", "Person=1 Number=Plur Aspect=Perf"),
        ("نحن زرعنا الأشجار.", 2, "شَجَرَة", "NOUN", "Number=Plur Gender=Fem"),
        ("افتحي الباب يا سلمى.", 0, "فَتَح", "VERB", "Mood=Imp Gender=Fem"),
        ("افتحي الباب يا سلمى.", 3, "سَلمَى", "PROPN", ""),
        ("سُرِقَ المالُ.", 0, "سَرَق", "VERB", "Voice=Pass"),
        ("سَرَقَ المالَ.", 0, "سَرَق", "VERB", "Voice=Act"),
        ("سَرَقَ المالَ.", 1, "مَال", "NOUN", "Case=Acc"),
        ("أتعلم السباحة في الصيف.", 0, "تَعَلَّم", "VERB", "Person=1"),
        ("هذه حديقه جميله.", 1, "حَدِيقَة", "NOUN", "Gender=Fem"),
    ],
)
def test_ordinary_words_get_their_analyses(parser, text, place, lemma, upos, feats):
    token = parser(text)[0].tokens[place]
    assert (token.lemma, token.upos) == (lemma, upos)
    assert dict(pair.split("=") for pair in feats.split()).items() <= token.feats.items()


def test_tags_agree_with_the_analysis(parser, corpora):
    text = (corpora / "books" / "vocalized.dev.txt").read_text("utf-8")[:20_000]
    tokens = [t for own in (text, strip_diacritics(text)) for s in parser(own) for t in s.tokens]
    assert {t.xpos for t in tokens} >= {"PROP", "VRB", "VRB-PASS"}
    for token in tokens:
        assert (token.xpos == "PROP") == (token.upos == "PROPN")
        assert (token.xpos == "VRB-PASS") == (token.feats.get("Voice") == "Pass")
        assert token.upos != "X"


def test_names_are_proper_nouns_with_or_without_hamza(parser):
    for text in ("ولد ألبرت أينشتاين في ألمانيا.", "ولد البرت اينشتاين في المانيا."):
        [sentence] = parser(text)
        assert [t.xpos for t in sentence.tokens[1:]] == ["PROP", "PROP", "PRT", "PROP", "PNX"]
