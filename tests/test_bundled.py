"""The bundled model, as a user first meets it."""

import lzma

import networkx
import pytest
from udtools.udeval import evaluate, load_conllu_file

import shabaka
from shabaka.storage.files import data_file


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


def test_a_run_on_line_is_cut_marked_and_still_one_tree(parser):
    [sentence] = parser("وصل الوفد إلى المدينة، " * 150)
    assert "cut" in sentence.comments["fallback"]
    assert len(sentence.words) == 750
    assert [token.head for token in sentence.tokens].count(0) == 1


def test_the_model_names_its_licence(run):
    assert "non-commercial" in run("info").output


def test_words_and_tags_on_raw_dev_text(run, corpora, tmp_path):
    gold, output = tmp_path / "gold.conllu", tmp_path / "output.conllu"
    gold.write_bytes(lzma.decompress((corpora / "padt" / "dev.conllu.xz").read_bytes()))
    run("parse", corpora / "padt" / "dev.txt", "-o", output)
    scores = evaluate(load_conllu_file(str(gold)), load_conllu_file(str(output)))
    assert scores["Words"].f1 > 0.988
    assert scores["UPOS"].f1 > 0.953
