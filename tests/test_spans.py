"""Names and noun phrases, from annotation that is given."""

import pytest

import shabaka
from shabaka.treebank.words import sentence_from_marked

# A form, its UPOS, and its head and relation in CATiB and then in UD.
ROWS = """
أهدى VERB 0 --- 0 root
الأمير NOUN 1 SBJ 1 nsubj
محمد PROPN 2 MOD 2 appos
بن NOUN 3 --- 3 flat:name
سلمان PROPN 4 --- 3 flat:name
فرنسا PROPN 1 OBJ 1 iobj
هذه DET 8 MOD 8 det
المكتبة NOUN 1 OBJ 1 obj
التي DET 8 MOD 10 nsubj
تضم VERB 9 MOD 8 acl
كتب NOUN 10 OBJ 10 obj
مدرسة NOUN 11 IDF 11 nmod
+نا PRON 12 IDF 12 nmod
الجديدة ADJ 12 MOD 12 amod
و+ CCONJ 11 MOD 16 cc
رسالة NOUN 15 OBJ 11 conj
ل+ ADP 16 MOD 18 case
المغرب PROPN 17 OBJ 16 nmod
قديمة ADJ 16 MOD 16 amod
"""
NAMES = ["محمد بن سلمان", "فرنسا", "المغرب"]
PHRASES = ["الأمير محمد بن سلمان", "فرنسا", "هذه المكتبة", "كتب مدرستنا الجديدة", "رسالة", "المغرب"]


@pytest.fixture(params=[0, 2], ids=["catib", "ud"])
def sentence(request):
    rows = [line.split() for line in ROWS.strip().splitlines()]
    made = sentence_from_marked(row[0] for row in rows)
    for token, (form, upos, *arcs) in zip(made.tokens, rows, strict=True):
        token.upos = upos
        token.feats = {"PronType": "Rel" if form == "التي" else "Dem"} if upos == "DET" else {}
        token.head, token.relation = int(arcs[request.param]), arcs[request.param + 1]
    return shabaka.ParsedSentence.of(made)


def test_both_schemes_give_the_same_spans(sentence):
    assert [span.text for span in sentence.names] == NAMES
    assert [span.text for span in sentence.noun_phrases] == PHRASES
    written = [sentence.text[span.start : span.end] for span in sentence.noun_phrases]
    assert written == [*PHRASES[:-1], "لمغرب"]
    assert sentence.names[0].tokens == sentence.tokens[2:5]


def test_without_dependencies_there_are_only_names(sentence):
    for token in sentence.tokens:
        token.head = None
    assert [span.text for span in sentence.names] == ["محمد بن سلمان فرنسا", "المغرب"]
    with pytest.raises(shabaka.InputError, match="need dependencies"):
        _ = sentence.noun_phrases


def test_spacy_has_them_too(sentence):
    spacy = pytest.importorskip("spacy", reason="needs the extra spacy")
    doc = shabaka.ParsedText([sentence, sentence], "").to_spacy()
    assert [span.text for span in doc.spans["names"]] == [*NAMES[:-1], "لمغرب"] * 2
    expected = [*PHRASES[:-1], "لمغرب"]
    assert [(span.text, span.label_) for span in doc.noun_chunks] == [
        (text, "NP") for text in expected * 2
    ]
    assert [span.text for span in list(doc.sents)[1].noun_chunks] == expected
    merged = spacy.pipeline.merge_noun_chunks(doc)
    assert [(span.text, len(span)) for span in merged.noun_chunks] == [(t, 1) for t in expected * 2]
