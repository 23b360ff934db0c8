import pytest

from shabaka.dependency.attributes import Spec
from shabaka.lattice.camel import CamelAnalyzer
from shabaka.lattice.full_analyses import LexiconAnalyzer
from shabaka.lattice.matching import Matcher
from shabaka.morphology.lexicon import Lexicon, bundled_part
from shabaka.training.annotation import annotate, needs_analyzer
from shabaka.treebank.errors import InputError
from shabaka.treebank.features import morphology
from shabaka.treebank.reading import read_treebank
from shabaka.treebank.sentence import Token
from shabaka.treebank.tags import CATIB_TAGS


@pytest.fixture(scope="module")
def matcher(fixtures):
    return Matcher(CamelAnalyzer(fixtures / "camel.db"))


def trees(sentences):
    return [[(token.form, token.head, token.relation) for token in s.tokens] for s in sentences]


@pytest.mark.parametrize("name", ["tiny.ptb", "ud.conllu", "catib.conllx"])
def test_both_views_have_the_gold_trees_and_catib_tags(fixtures, name):
    treebank = read_treebank([fixtures / name])
    annotation = annotate(treebank, treebank, "catib", predicted=True)
    untouched = read_treebank([fixtures / name]).sentences
    assert [each.words for each in treebank.sentences] == [each.words for each in untouched]
    for views in (annotation.train, annotation.dev):
        assert trees(views.of("g+p")) == trees(views.gold) * 2
        assert {token.xpos for each in views.of("g+p") for token in each.tokens} <= CATIB_TAGS


def test_nothing_of_the_gold_dev_tags_reaches_the_predicted_view(fixtures):
    train, dev = (read_treebank([fixtures / "ud.conllu"]) for _ in range(2))
    expected = annotate(train, dev, "catib", predicted=True).dev.predicted
    for token in (token for sentence in dev.sentences for token in sentence.tokens):
        token.lemma, token.xpos, token.feats["Voice"] = "leak", "leak", "Pass"
    assert annotate(train, dev, "catib", predicted=True).dev.predicted == expected


def test_training_lemmas_are_jackknifed(fixtures):
    treebank = read_treebank([fixtures / "ud.conllu"])
    train, dev, *_ = annotate(treebank, treebank, "ud", predicted=True)
    assert dev.predicted[1].tokens[2].lemma == "هُوَ" != train.predicted[1].tokens[2].lemma


def test_patb_tags_outlive_the_conversion_on_request(fixtures):
    treebank, spec = read_treebank([fixtures / "patb/with-vowel"]), Spec.parse("BW")
    views = annotate(treebank, treebank, "catib", predicted=True, patb_tags=True).dev
    for view in views:
        assert spec.rows(view[0].tokens) == [(t.xpos,) for t in treebank.sentences[0].tokens]
    tokens = annotate(treebank, None, "catib", predicted=False).train.gold[0].tokens
    assert not any("patb" in token.feats for token in tokens)
    spec.check(tokens)


def test_only_ud_files_have_ud_trees(fixtures):
    with pytest.raises(InputError, match="no UD trees"):
        annotate(read_treebank([fixtures / "tiny.ptb"]), None, "ud", predicted=False)


@pytest.mark.parametrize(
    ("token", "expected"),
    [
        (Token("المدرسة", upos="NOUN"), "DET+NOUN+NSUFF_FEM_SG د.ر.س f i"),
        (Token("المدرسة", upos="NOUN", lemma="مُدَرِّس"), "DET+NOUN+NSUFF_FEM_SG د.ر.س f r"),
        (Token("مدارس", upos="NOUN", lemma="مَدرَسَة"), "NOUN د.ر.س f i"),
        (Token("كتب", xpos="VRB"), "PV ك.ت.ب m n"),
        (Token("وزير", xpos="NOM"), "NOUN #.ز.ر m r"),
        (Token("قلم", upos="VERB"), "PV na na na"),
    ],
)
def test_the_reading_matches_the_lemma_and_tag(matcher, token, expected):
    [row] = Spec.parse("BW+ROOT+FN*GENDER+RAT").rows(matcher.filled([token]))
    assert " ".join(row) == expected
    assert not token.analysis


def test_a_model_needs_the_analyzer_only_for_what_it_adds(fixtures, matcher):
    treebank = read_treebank([fixtures / "ud.conllu"])
    gold = annotate(treebank, None, "ud", predicted=False, matcher=matcher).train.gold
    assert needs_analyzer(Spec.parse("CORE12+RAT"), gold)
    assert not needs_analyzer(Spec.parse("CORE44+DET+PNG+LMM+CASE+STATE"), gold)


def test_the_lexicon_supplies_functional_features_and_roots():
    matcher = Matcher(LexiconAnalyzer(Lexicon([bundled_part()])))
    tokens = [Token("المدارس", upos="NOUN", lemma="مَدرَسَة"), Token("الرجال", upos="NOUN")]
    found = [morphology(token) for token in matcher.filled(tokens)]
    assert [(each.functional_gender, each.rationality, each.root) for each in found] == [
        ("f", "i", "د.ر.س"),
        ("m", "r", "ر.ج.ل"),
    ]
