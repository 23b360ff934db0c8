"""Results in networkx, NLTK and spaCy, with the real libraries."""

import io
import pickle
import shutil
import subprocess
import sys

import networkx
import pytest

pytest.importorskip("nltk", reason="needs the extra nltk")
pytest.importorskip("spacy", reason="needs the extra spacy")

import nltk
import spacy
from spacy.tokens import Doc, DocBin, Span

import shabaka
from shabaka.interop.spacy_docs import to_spacy
from shabaka.treebank.sentence import Sentence, Token, Word

TEXT = "وزار الوزير مدرستنا. نام الولد."
UNTIDY = "\ufeff  وَزارَ\u00a0الوزير  مدرستنا (CNN) \u200f.\r\n\nنام\tالولد 😀 "


@pytest.fixture(scope="module")
def parser(arabic_model):
    return shabaka.load(arabic_model)


@pytest.fixture
def nlp(arabic_model):
    nlp = spacy.blank("ar")
    nlp.add_pipe("shabaka", config={"model": str(arabic_model)})
    return nlp


def annotation(doc):
    tokens = [(t.idx, t.text, t.norm_, t.tag_, t.pos_, str(t.morph), t.head.i, t.dep_) for t in doc]
    return tokens, [(span.start, span.end, span.label_) for span in doc.spans["constituents"]]


def test_networkx_gets_a_tree_that_it_can_save(parser):
    sentence = parser(TEXT)[1]
    graph = sentence.to_networkx()
    assert networkx.is_arborescence(graph)
    assert sorted(graph.edges(data="relation"), key=lambda edge: edge[1]) == [
        (token.head, node, token.relation) for node, token in enumerate(sentence.tokens, 1)
    ]
    file = io.BytesIO()
    networkx.write_graphml(graph, file)
    node = networkx.parse_graphml(file.getvalue(), int).nodes[2]
    assert node["form"] == TEXT[node["start"] : node["end"]] == "الولد"


def test_nltk_gets_the_tree_and_reads_back_what_it_prints(parser):
    sentence = parser.parse_tokens(["نام", "(", "الولد", ")"])
    tree = sentence.to_nltk()
    assert tree.leaves() == ["نام", "-LRB-", "الولد", "-RRB-"]
    assert tree == nltk.Tree.fromstring(str(tree)) == nltk.Tree.fromstring(str(sentence.tree))


@pytest.mark.parametrize("text", [TEXT, UNTIDY, "", " \n"])
def test_a_doc_has_the_inputs_text_and_the_parsers_annotation(parser, text):
    sentences = parser(text)
    doc = sentences.to_spacy()
    assert doc.text == text
    by_start = {token.idx: token for token in doc if token.pos_ != "SPACE"}
    assert len(by_start) == sum(len(sentence.tokens) for sentence in sentences)
    for sentence in sentences:
        for ours in sentence.tokens:
            token, head = (
                by_start[ours.start],
                sentence.tokens[ours.head - 1] if ours.head else ours,
            )
            assert (token.text, token.norm_) == (text[ours.start : ours.end], ours.form)
            assert (token.tag_, token.head.idx) == (ours.xpos, head.start)
            assert token.dep_ == (ours.relation if ours.head else "ROOT")
    if sentences:
        assert len(list(doc.sents)) == len(sentences) == 2
    [copy] = DocBin().from_bytes(DocBin(docs=[doc]).to_bytes()).get_docs(doc.vocab)
    assert annotation(copy)[0] == annotation(doc)[0]


def test_constituents_are_spans(parser):
    sentences = parser(TEXT)
    expected = [
        (node.label, [leaf.form for leaf in node.leaves()])
        for sentence in sentences
        for node in list(sentence.tree.preorder())[1:]
        if node.children
    ]
    doc = sentences.to_spacy()
    spans = doc.spans["constituents"]
    assert [(span.label_, [token.norm_ for token in span]) for span in spans] == expected


def test_a_sentence_alone_counts_from_its_own_start(parser):
    sentence = parser(f"نام الولد. {TEXT}")[1]
    before = sentence.to_json()
    doc = sentence.to_spacy()
    assert [token.text for token in doc] == ["و", "زار", "الوزير", "مدرست", "نا", "."]
    assert doc.text == sentence.text and doc[3].norm_ == "مدرسة"
    assert sentence.to_json() == before


def test_a_token_with_no_characters_shares_its_neighbours():
    # The empty token is the head of the token that it joins, by way of a third.
    tokens = [
        Token("إلى", 0, 3, upos="ADP", head=3, relation="case"),
        Token("ي", 3, 3, upos="PRON", feats={"Person": "1", "bare": ""}, head=0, relation="root"),
        Token("هنا", 4, 7, lemma="هُنا", upos="not UPOS", head=2, relation="advmod"),
    ]
    words = [Word("إلي", tokens[:2]), Word("هنا", tokens[2:])]
    doc = to_spacy([Sentence(words)], "إلي هنا")
    assert annotation(doc)[0] == [
        (0, "إلي", "إلى ي", "", "PRON", "Person=1", 0, "ROOT"),
        (4, "هنا", "هنا", "", "", "", 0, "advmod"),
    ]
    assert doc[1].lemma_ == "هُنا"


def test_sentences_without_dependencies_keep_their_ends(arabic_model):
    doc = shabaka.load(arabic_model, dependencies=False)(f"\n{TEXT}").to_spacy()
    assert [span.text for span in doc.sents] == ["\nوزار الوزير مدرستنا.", "نام الولد."]
    assert not doc.has_annotation("DEP")


def test_the_component_keeps_what_came_before_it(nlp, parser):
    doc = nlp.make_doc(TEXT)
    doc.ents = [Span(doc, 2, 3, "ORG")]
    doc.spans["marked"], doc.cats, doc.user_data["source"] = [doc[0:1]], {"news": 1.0}, "wire"
    doc = nlp(doc)
    assert annotation(doc) == annotation(parser(TEXT).to_spacy())
    assert [(span.text, len(span), span.label_) for span in doc.ents] == [("مدرستنا", 2, "ORG")]
    assert [token.text for token in doc.spans["marked"][0]] == ["و", "زار"]
    assert (doc.cats, doc.user_data) == ({"news": 1.0}, {"source": "wire"})
    assert doc.vocab is nlp.vocab


def test_later_components_see_the_split_tokens(nlp):
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "ORG", "pattern": [{"NORM": "مدرسة"}]}])
    assert [span.text for span in nlp(TEXT).ents] == ["مدرست"]


def test_processes_give_the_same_docs_with_their_contexts(nlp):
    texts = [TEXT, UNTIDY, "نام الولد"] * 2
    pairs = nlp.pipe(zip(texts, range(6), strict=True), as_tuples=True, n_process=2, batch_size=2)
    assert [(annotation(doc), number) for doc, number in pairs] == [
        (annotation(nlp(text)), number) for number, text in enumerate(texts)
    ]
    # Where processes are spawned, the component travels as a pickle.
    component = pickle.loads(pickle.dumps(nlp.get_pipe("shabaka")))
    assert annotation(component(Doc(nlp.vocab, ["نام"], [False]))) == annotation(nlp("نام"))


def test_a_saved_pipeline_loads_with_no_import_and_without_the_first_model(arabic_model, tmp_path):
    model = shutil.copy(arabic_model, tmp_path / "mine.shabaka")
    nlp = spacy.blank("ar")
    nlp.add_pipe("shabaka", config={"model": str(model), "options": {"split": "line"}})
    nlp.to_disk(tmp_path / "pipeline")
    expected = [token.head.i for token in nlp(TEXT)]
    assert len(list(nlp(TEXT).sents)) == 1
    model.unlink()
    program = f"import spacy; print([t.head.i for t in spacy.load('pipeline')({TEXT!a})])"
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True)
    assert done.stdout.decode().strip() == str(expected), done.stderr


@pytest.mark.parametrize("library", ["nltk", "spacy"])
def test_a_missing_library_is_named_with_the_remedy(parser, monkeypatch, library):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(ImportError, match=f"pip install {library}"):
        getattr(parser(TEXT)[0], f"to_{library}")()


def test_noun_chunks_come_back_from_other_processes(nlp, parser):
    texts = [TEXT, "وزار الوزير  مدرستنا."]
    for text, doc in zip(texts, nlp.pipe(texts, n_process=2), strict=True):
        phrases = [(span.start, span.end) for each in parser(text) for span in each.noun_phrases]
        assert [(span.start_char, span.end_char) for span in doc.noun_chunks] == phrases != []


def test_trees_that_are_read_lose_their_traces(tmp_path):
    tree = "(S (VP (PV نام) (NP-SBJ (-NONE- *)) (NP-TMP (NOUN ليلا))))\n"
    (tmp_path / "a.ptb").write_text(tree * 2, "utf-8")
    doc = shabaka.read(tmp_path / "a.ptb").to_spacy()
    spans = [(span.label_, span.start, span.end) for span in doc.spans["constituents"]]
    assert doc.text == "نام ليلا نام ليلا" and spans[3:] == [
        ("S", 2, 4),
        ("VP", 2, 4),
        ("NP-TMP", 3, 4),
    ]
