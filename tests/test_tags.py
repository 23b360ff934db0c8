import pytest

from shabaka.grammar.conversion.shapes import read_leaf
from shabaka.treebank.tags import patb_features, reduce_tag, split_label


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("NP", ("NP", ())),
        ("NP=2", ("NP", ())),
        ("S-TTL-1-FRM", ("S", ("TTL", "FRM"))),
        ("NP-SBJ-1=2", ("NP", ("SBJ",))),
        ("-LRB-", ("-LRB-", ())),
        ("VRB-PASS", ("VRB-PASS", ())),
    ],
)
def test_split_label(label, expected):
    assert split_label(label) == expected


@pytest.mark.parametrize(
    ("tag", "bies", "with_article"),
    [
        ("DET+NOUN+NSUFF_FEM_SG+CASE_DEF_GEN", "NN", "DTNN"),
        ("NOUN+NSUFF_MASC_DU_ACCGEN_POSS", "NNS", "NNS"),
        ("DET+NOUN_PROP+NSUFF_FEM_PL", "NNPS", "DTNNPS"),
        ("DET+ADJ+NSUFF_MASC_PL_NOM", "JJ", "DTJJ"),
        ("DET+ADJ_COMP", "JJR", "DTJJR"),
        ("NOUN_NUM+NSUFF_MASC_PL_GEN", "CD", "CD"),
        ("ADJ.VN+CASE_INDEF_ACC", "VN", "VN"),
        ("FUT+IV3MS+IV+IVSUFF_MOOD:I", "VBP", "VBP"),
        ("JUS+IV3MS+IV_PASS+IVSUFF_MOOD:J", "VBN", "VBN"),
        ("IV3MS+VERB_IMPERFECT", "VBP", "VBP"),
        ("PV+PVSUFF_3MS", "VBD", "VBD"),
        ("CV+CVSUFF_SUBJ:2MP", "VB", "VB"),
        ("IVSUFF_DO:3D", "PRP", "PRP"),
        ("POSS_PRON_1S", "PRP$", "PRP$"),
        ("DEM_PRON_F", "DT", "DT"),
        ("REL_PRON+CASE_DEF_ACC", "WP", "WP"),
        ("FUT_PART", "RP", "RP"),
        ("DET", "DT", "DT"),
        ("DTNNS", "NNS", "DTNNS"),
        ("DT+JJ", "JJ", "DTJJ"),
    ],
)
def test_reduction(tag, bies, with_article):
    assert reduce_tag(tag, "full") == tag
    assert reduce_tag(tag, "bies") == reduce_tag(with_article, "bies") == bies
    assert reduce_tag(tag, "bies+det") == with_article


@pytest.mark.parametrize("tag", ["NNT", "yyDOT", "POS", "DT", "VBZ", "-NONE-", ":", "VRB-PASS"])
def test_other_tags_are_unchanged(tag):
    assert reduce_tag(tag, "bies") == reduce_tag(tag, "bies+det") == tag


@pytest.mark.parametrize(
    ("tag", "expected"),
    [
        ("DET+NOUN+NSUFF_FEM_PL+CASE_DEF_NOM", "pos=noun gen=f num=p cas=n stt=d prc0=Al_det"),
        ("NOUN+CASE_INDEF_ACC", "pos=noun cas=a stt=i"),
        ("NOUN+NSUFF_MASC_DU_GEN_POSS", "pos=noun gen=m num=d cas=g stt=c"),
        ("NOUN+NSUFF_MASC_PL_ACCGEN", "pos=noun gen=m num=p"),
        ("IV3MP+IV+IVSUFF_SUBJ:MP_MOOD:I", "pos=verb asp=i vox=a per=3 gen=m num=p mod=i"),
        ("IV2D+IV+IVSUFF_SUBJ:D_MOOD:SJ", "pos=verb asp=i vox=a per=2 num=d"),
        ("PV_PASS+PVSUFF_SUBJ:1P", "pos=verb asp=p vox=p per=1 num=p"),
        ("POSS_PRON_3FS", "pos=pron per=3 gen=f num=s"),
        ("DEM_PRON_MP", "pos=pron_dem gen=m num=p"),
        ("PSEUDO_VERB", "pos=verb_pseudo"),
        ("SUB_CONJ", "pos=conj_sub"),
        ("DTJJ", "pos=adj stt=d prc0=Al_det"),
        ("VBN", "pos=verb vox=p"),
        ("yyDOT", ""),
        ("PREP", "pos=prep"),
        ("REL_PRON", "pos=pron_rel"),
        ("IN", ""),
        ("WP", ""),
    ],
)
def test_features(tag, expected):
    assert patb_features(tag) == dict(pair.split("=") for pair in expected.split())


@pytest.mark.parametrize(
    ("tag", "form", "features"),
    [
        ("IN", "في", {"pos": "prep"}),
        ("IN", "أن", {}),
        ("IN", "إذا", {}),
        ("VBP", "لعل", {}),
        ("SUB_CONJ", "أن", {"pos": "conj_sub"}),
    ],
)
def test_a_leaf_claims_only_what_its_tag_and_form_say(tag, form, features):
    assert read_leaf(tag, form).features == features
