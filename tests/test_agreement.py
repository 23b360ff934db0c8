import pytest

from shabaka.evaluation.agreement import Pair, agreement_pairs, agreement_shares
from shabaka.evaluation.attachments import accuracy_by_type, attachment_types
from shabaka.treebank.agreement import agreement_class, agrees
from shabaka.treebank.features import morphology
from shabaka.treebank.sentence import Token

WORDS = {
    "wrote.ms": ("كتب", "verb m s n"),
    "wrote.fs": ("كتبت", "verb f s n"),
    "wrote.mp": ("كتبوا", "verb m p n"),
    "boy": ("الولد", "noun m s r"),
    "girl": ("البنت", "noun f s r"),
    "men": ("الرجال", "noun m p r"),
    "pens": ("الأقلام", "noun m p i"),
    "they": ("هم", "pron m p y"),
    "new.ms": ("الجديد", "adj m s n"),
    "new.fs": ("الجديدة", "adj f s n"),
    "new.mp": ("الجدد", "adj m p n"),
    "bigger": ("الأكبر", "adj m s n"),
    "in": ("في", "prep na na na"),
    "and": ("و", "conj na na na"),
}


def token(name, head=None, relation=None):
    form, feats = WORDS[name]
    feats = dict(zip(("pos", "gen", "num", "rat"), feats.split(), strict=True))
    return Token(form, feats=feats, head=head, relation=relation)


def tree(text):
    parts = [each.split("/") for each in text.split()]
    return [token(name, int(head), relation) for name, head, relation in parts]


@pytest.mark.parametrize(
    ("head", "dependent", "head_first", "expected"),
    [
        ("wrote.ms", "boy", True, True),
        ("wrote.ms", "girl", True, False),
        ("wrote.ms", "men", True, True),
        ("wrote.mp", "men", True, False),
        ("wrote.mp", "men", False, True),
        ("wrote.ms", "men", False, False),
        ("wrote.mp", "they", True, True),
        ("wrote.fs", "pens", True, True),
        ("wrote.fs", "pens", False, True),
        ("wrote.mp", "pens", False, False),
        ("pens", "new.fs", True, True),
        ("pens", "new.mp", True, False),
        ("men", "new.mp", True, True),
        ("men", "new.fs", True, False),
        ("girl", "new.ms", True, False),
        ("girl", "bigger", True, None),
        ("boy", "girl", True, None),
        ("in", "boy", True, None),
    ],
)
def test_agreement(head, dependent, head_first, expected):
    classes = (agreement_class(morphology(token(name))) for name in (head, dependent))
    assert agrees(*classes, head_first) is expected


def test_a_plural_of_unknown_rationality_may_agree_either_way():
    noun = agreement_class(morphology(Token("الأقلام", upos="NOUN", feats={"Number": "Plur"})))
    names = ("new.fs", "new.mp", "new.ms")
    verdicts = [agrees(noun, agreement_class(morphology(token(name))), True) for name in names]
    assert verdicts == [True, True, False]


def test_the_checker_judges_any_tree_by_the_tokens_features():
    gold = tree("wrote.ms/0/--- boy/1/SBJ girl/2/IDF new.ms/2/MOD")
    assert list(agreement_pairs(gold)) == [
        Pair("subject-verb", 1, 2, True),
        Pair("noun-adjective", 2, 4, True),
    ]
    other = [(0, "root"), (1, "nsubj:pass"), (2, "nmod"), (3, "amod")]
    counts = agreement_shares([gold], other)
    assert counts == {"subject-verb": (1, 1), "noun-adjective": (0, 1)}


def test_a_coordinated_subject_counts_only_after_its_verb():
    assert not list(agreement_pairs(tree("boy/4/SBJ and/1/MOD girl/2/OBJ wrote.mp/0/---")))
    [pair] = agreement_pairs(tree("wrote.ms/0/--- boy/1/SBJ and/2/MOD girl/3/OBJ"))
    assert pair.agrees


def test_catib_attachment_types():
    gold = tree(
        "wrote.ms/0/--- boy/1/SBJ new.ms/2/MOD in/1/MOD pens/4/OBJ men/5/IDF and/6/MOD girl/7/OBJ"
    )
    assert attachment_types(gold) == [None, "SBJ", "MOD-N", "MOD-Prep", "OBJ", "IDF", None, "OBJ"]
    found = accuracy_by_type([gold], [True, False, True, True, True, True, True, False])
    assert found == {
        "SBJ": (0, 1),
        "OBJ": (1, 2),
        "MOD-N": (1, 1),
        "MOD-Prep": (1, 1),
        "IDF": (1, 1),
    }


def test_ud_attachment_types():
    gold = tree("wrote.ms/0/root boy/1/nsubj new.ms/2/amod in/5/case pens/1/obl:arg men/5/nmod")
    gold[4].feats["Definite"] = "Cons"
    assert attachment_types(gold) == [None, "SBJ", "MOD-N", None, "MOD-Prep", "IDF"]
