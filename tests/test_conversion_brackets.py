"""PATB trees to CATiB. Trees are in Buckwalter; arcs are "dependent RELATION head"."""

import random

import pytest

from shabaka.grammar.conversion import FUNCTION_TAGS, brackets_to_catib
from shabaka.grammar.conversion.nodes import dependency_nodes
from shabaka.treebank.arabic import from_buckwalter, to_buckwalter
from shabaka.treebank.brackets import parse_tree
from shabaka.treebank.errors import InputError
from shabaka.treebank.reading import read_treebank
from shabaka.treebank.sentence import Sentence, Token, Word
from shabaka.treebank.tags import CATIB_RELATIONS, CATIB_TAGS, EMPTY_TAG
from shabaka.treebank.tree import TOP, Tree


def sentence_of(tree):
    forms = [from_buckwalter(leaf.form) for leaf in tree.leaves() if leaf.label != EMPTY_TAG]
    return Sentence([Word(form, [Token(form)]) for form in forms], tree=tree)


def convert(text, **options):
    return brackets_to_catib(sentence_of(parse_tree(text)), **options)


def arcs(sentence):
    forms = ["ROOT", *(to_buckwalter(token.form) for token in sentence.tokens)]
    return ", ".join(
        f"{form} {token.relation} {forms[token.head]}"
        for form, token in zip(forms[1:], sentence.tokens, strict=True)
    )


CONSTRUCTIONS = {
    "verbal clause": (
        "(S (CC w) (VP (PRT (RP qd)) (VBD ktb) (NP-SBJ (DTNN Alwld)) (NP-OBJ (NN drsA))"
        " (NP-TMP (NN lylA)) (PP-CLR (IN b) (NP (NN qlm)))) (PUNC .))",
        "w MOD ktb, qd MOD ktb, ktb --- ROOT, Alwld SBJ ktb, drsA OBJ ktb, lylA MOD ktb, "
        "b MOD ktb, qlm OBJ b, . MOD ktb",
    ),
    "dropped subject": (
        "(S (VP (VBD ktb) (NP-SBJ (-NONE- *)) (NP-OBJ (NN drsA))))",
        "ktb --- ROOT, drsA OBJ ktb",
    ),
    "fronted subject": (
        "(S (NP-TPC-1 (DTNN Alwld)) (VP (VBD nAm) (NP-SBJ-1 (-NONE- *T*))))",
        "Alwld SBJ nAm, nAm --- ROOT",
    ),
    "fronted subject without its trace": (
        "(S (NP-TPC (DTNN Alwld)) (VP (VBD nAm)))",
        "Alwld SBJ nAm, nAm --- ROOT",
    ),
    "topic with a dropped subject": (
        "(S (NP-TPC-1 (DTNN Aldrs)) (VP (VBD ktbt) (NP-SBJ (-NONE- *))"
        " (NP-OBJ (NP (PRP h)) (NP-1 (-NONE- *T*)))))",
        "Aldrs TPC ktbt, ktbt --- ROOT, h OBJ ktbt",
    ),
    "topic of a verbless clause": (
        "(S (NP-TPC (DTNN Albyt)) (S (NP-SBJ (NN bAb) (PRP$ h)) (ADJP-PRD (JJ kbyr))))",
        "Albyt TPC kbyr, bAb SBJ kbyr, h IDF bAb, kbyr --- ROOT",
    ),
    "fronted preposition": (
        "(S (PP-TPC-1 (IN fy) (NP (DTNN Albyt))) (VP (VBD nAm) (PP-1 (-NONE- *T*))))",
        "fy MOD nAm, Albyt OBJ fy, nAm --- ROOT",
    ),
    "relative pronoun": (
        "(NP (NP (DTNN Alwld)) (SBAR (WHNP-1 (WP Al*y))"
        " (S (VP (VBD nAm) (NP-SBJ-1 (-NONE- *T*))))))",
        "Alwld --- ROOT, Al*y MOD Alwld, nAm MOD Al*y",
    ),
    "relative clause without a pronoun": (
        "(NP (NP (NN wld)) (SBAR (WHNP-1 (-NONE- *0*))"
        " (S (VP (VBD nAm) (NP-SBJ-1 (-NONE- *T*))))))",
        "wld --- ROOT, nAm MOD wld",
    ),
    "free relative": (
        "(S (VP (VBD jA') (SBAR-NOM-SBJ (WHNP (WP mn)) (S (VP (VBD njH))))))",
        "jA' --- ROOT, mn SBJ jA', njH MOD mn",
    ),
    "verbal noun": (
        "(PP (PREP l) (S-NOM (VP (NOUN.VN+CASE_DEF_GEN mnH) (NP-SBJ (-NONE- *))"
        " (NP-DTV (DET+NOUN+CASE_DEF_GEN Alwld)) (NP-OBJ (NOUN+CASE_INDEF_ACC qlmA)))))",
        "l --- ROOT, mnH OBJ l, Alwld IDF mnH, qlmA OBJ mnH",
    ),
    "participle": (
        "(S (VP (PV xrj) (NP-SBJ (-NONE- *)) (S-ADV (VP (ADJ.VN+CASE_INDEF_ACC HAmlA)"
        " (NP-SBJ (-NONE- *)) (NP-OBJ (NOUN+CASE_INDEF_ACC qlmA))))))",
        "xrj --- ROOT, HAmlA MOD xrj, qlmA OBJ HAmlA",
    ),
    "kana with an adjective": (
        "(S (VP (VBD kAn) (NP-SBJ (DTNN Aljw)) (ADJP-PRD (JJ bArdA))))",
        "kAn --- ROOT, Aljw SBJ kAn, bArdA PRD kAn",
    ),
    "kana with a verb": (
        "(S (VP (VBD kAn) (NP-SBJ-1 (DTNN Alwld)) (VP (VBP ylEb) (NP-SBJ-1 (-NONE- *)))))",
        "kAn --- ROOT, Alwld SBJ kAn, ylEb PRD kAn",
    ),
    "inna as a verb": (
        "(S (VP (PSEUDO_VERB <n) (NP-SBJ (DET+NOUN Aljw)) (ADJP-PRD (ADJ bArd))))",
        "<n --- ROOT, Aljw SBJ <n, bArd PRD <n",
    ),
    "inna as a verb, over a clause": (
        "(S (VP (VBP lkn) (S (NP-TPC-1 (PRP h)) (VP (VBD nAm) (NP-SBJ-1 (-NONE- *T*))))))",
        "lkn --- ROOT, h SBJ lkn, nAm PRD lkn",
    ),
    "anna": (
        "(S (VP (VBD Elm) (SBAR (IN >n) (S (NP-TPC-1 (DTNN Alwld))"
        " (VP (VBD nAm) (NP-SBJ-1 (-NONE- *T*)))))))",
        "Elm --- ROOT, >n OBJ Elm, Alwld SBJ >n, nAm PRD >n",
    ),
    "anna with its predicate first": (
        "(SBAR (IN >n) (S (PP-PRD (IN fy) (NP (DTNN Albyt))) (NP-SBJ (NN wldA))))",
        ">n --- ROOT, fy PRD >n, Albyt OBJ fy, wldA SBJ >n",
    ),
    "an": (
        "(S (VP (VBP yjb) (SBAR-SBJ (IN >n) (S (VP (VBP ynAm) (NP-SBJ (DTNN Alwld)))))))",
        "yjb --- ROOT, >n SBJ yjb, ynAm OBJ >n, Alwld SBJ ynAm",
    ),
    "compound subordinator": (
        "(SBAR-TMP (PREP bEd) (SUB_CONJ >n) (S (VP (PV nAm))))",
        "bEd --- ROOT, >n IDF bEd, nAm OBJ >n",
    ),
    "condition": (
        "(S (SBAR-ADV (IN <*A) (S (VP (VBD njH)))) (CC f) (VP (PRT (RP s)) (VBP yfrH)))",
        "<*A MOD yfrH, njH OBJ <*A, f MOD yfrH, s MOD yfrH, yfrH --- ROOT",
    ),
    "question": (
        "(SBARQ (WHADVP-1 (WRB mtY)) (SQ (VP (VBD nAm) (ADVP-1 (-NONE- *T*)))) (PUNC ?))",
        "mtY MOD nAm, nAm --- ROOT, ? MOD nAm",
    ),
    "equational clause": (
        "(S (NP-SBJ (DT h*A) (DTNN Alwld)) (PP-PRD (IN fy) (NP (DTNN Albyt))))",
        "h*A MOD Alwld, Alwld SBJ fy, fy --- ROOT, Albyt OBJ fy",
    ),
    "noun-like preposition": (
        "(PP (IN >mAm) (NP (NP (NN bAb) (NP (DTNN Albyt))) (ADJP (DTJJ Alkbyr))))",
        ">mAm --- ROOT, bAb IDF >mAm, Albyt IDF bAb, Alkbyr MOD bAb",
    ),
    "few": ("(NP (CD >rbEp) (NP (NN >yAm)))", ">rbEp --- ROOT, >yAm IDF >rbEp"),
    "many": ("(NP (CD 20) (NN ywmA) (JJ kAmlA))", "20 --- ROOT, ywmA TMZ 20, kAmlA MOD 20"),
    "counted by case": (
        "(NP (NOUN_NUM sbEp) (NOUN_NUM E$r) (NP (NOUN+CASE_INDEF_ACC ywmA)))",
        "sbEp --- ROOT, E$r IDF sbEp, ywmA TMZ E$r",
    ),
    "QP": (
        "(NP (QP (JJR >kvr) (IN mn) (CD 30) (CD mlywn)) (NP (NN dynAr)))",
        ">kvr --- ROOT, mn MOD >kvr, 30 OBJ mn, mlywn TMZ 30, dynAr IDF mlywn",
    ),
    "specifier": (
        "(ADJP (JJR >kvr) (NP-ADV (NN ElmA)))",
        ">kvr --- ROOT, ElmA TMZ >kvr",
    ),
    "NAC": (
        "(S (VP (VBD nAm) (NAC (CC w) (PP (IN b) (NP (NN hdw'))))))",
        "nAm --- ROOT, w MOD nAm, b OBJ w, hdw' OBJ b",
    ),
    "UCP": (
        "(S (NP-SBJ (PRP hw)) (UCP-PRD (ADJP (JJ sEyd)) (CC w) (PP (IN b) (NP (NN xyr)))))",
        "hw SBJ sEyd, sEyd --- ROOT, w MOD sEyd, b OBJ w, xyr OBJ b",
    ),
    "PRN": (
        "(NP (NP (NNP mSr)) (PRN (PUNC -LRB-) (NP (NNP AlqAhrp)) (PUNC -RRB-)))",
        "mSr --- ROOT, ( MOD AlqAhrp, AlqAhrp MOD mSr, ) MOD AlqAhrp",
    ),
    "FRAG": (
        "(FRAG (PRT (RP lA)) (NP (NN tElyq)) (PUNC .))",
        "lA MOD tElyq, tElyq --- ROOT, . MOD tElyq",
    ),
    "coordination": (
        "(NP (NP (NN qlm)) (CC w) (NP (NN wrq)) (PUNC ,) (CC >w) (NP (NN Hbr)))",
        "qlm --- ROOT, w MOD qlm, wrq OBJ w, , MOD wrq, >w MOD wrq, Hbr OBJ >w",
    ),
    "flat coordination": (
        "(NP (NN qlm) (JJ >Hmr) (CC w) (JJ >zrq))",
        "qlm --- ROOT, >Hmr MOD qlm, w MOD >Hmr, >zrq OBJ w",
    ),
    "coordinated clauses": (
        "(S (CC f) (S (VP (VBD >kl))) (CC w) (S (VP (VBD nAm))) (PUNC .))",
        "f MOD >kl, >kl --- ROOT, w MOD >kl, nAm OBJ w, . MOD >kl",
    ),
    "names": (
        "(NP (DTNN Aldktwr) (NNP smyr) (NNP Ebd) (DTNNP Alnwr))",
        "Aldktwr --- ROOT, smyr MOD Aldktwr, Ebd --- smyr, Alnwr --- Ebd",
    ),
    "nothing but conjunctions": (
        "(S (PUNC-PRD (PUNC .)) (CC w))",
        ". --- ROOT, w MOD .",
    ),
    "no function tags, verb first": (
        "(S (VP (VBD >ETY) (NP (PRP h)) (NP (DTNN Alwld)) (NP (NN qlmA))"
        " (SBAR (IN EndmA) (S (VP (VBD jA'))))))",
        ">ETY --- ROOT, h OBJ >ETY, Alwld SBJ >ETY, qlmA OBJ >ETY, EndmA MOD >ETY, jA' OBJ EndmA",
    ),
    "no function tags, subject first": (
        "(S (NP (DTNN Alwld)) (VP (VBD ktb) (NP (NN drsA))))",
        "Alwld SBJ ktb, ktb --- ROOT, drsA OBJ ktb",
    ),
    "no function tags, kana": (
        "(S (VP (VBD kAn) (NP (DTNN Alwld)) (NP (NN TbybA))))",
        "kAn --- ROOT, Alwld SBJ kAn, TbybA PRD kAn",
    ),
    "no function tags, verbless": (
        "(S (NP (DTNN Alwld)) (NP (NN Tbyb)))",
        "Alwld SBJ Tbyb, Tbyb --- ROOT",
    ),
}


@pytest.mark.parametrize("name", CONSTRUCTIONS)
def test_construction(name):
    tree, expected = CONSTRUCTIONS[name]
    assert arcs(convert(tree)) == expected


def test_tags():
    sentence = convert(
        "(X (VBP <n) (VBD kAn) (VBP k>n) (PV_PASS qyl) (PREP mE) (IN fy) (NOUN_PROP mSr) (PUNC .))"
    )
    tags = [(token.xpos, token.upos) for token in sentence.tokens]
    assert tags == [
        ("PRT", "SCONJ"),
        ("VRB", "VERB"),
        ("PRT", "SCONJ"),
        ("VRB-PASS", "VERB"),
        ("NOM", "ADP"),
        ("PRT", "ADP"),
        ("PROP", "PROPN"),
        ("PNX", "PUNCT"),
    ]


def test_vocalized_file_keeps_its_morphology(tmp_path):
    path = tmp_path / "a.tree"
    path.write_text(
        "(S (CONJ wa-) (VP (PV+PVSUFF_SUBJ:3FS -nAm+at)"
        " (NP-SBJ (DET+NOUN+NSUFF_FEM_SG+CASE_DEF_NOM Al+Tifol+ap+u))))"
    )
    sentence = brackets_to_catib(read_treebank([path]).sentences[0])
    assert arcs(sentence) == "w MOD nAmt, nAmt --- ROOT, AlTflp SBJ nAmt"
    assert {"gen": "f", "cas": "n", "stt": "d"}.items() <= sentence.tokens[2].feats.items()


def test_given_analysis_is_kept_and_the_input_is_unchanged():
    sentence = sentence_of(parse_tree("(NP (NN byt))"))
    token = sentence.tokens[0]
    token.upos, token.feats, token.start = "X", {"Case": "Gen"}, 7
    (result,) = brackets_to_catib(sentence).tokens
    assert (result.upos, result.feats, result.start) == ("X", {"Case": "Gen"}, 7)
    assert token.head is None


def test_sisters_under_top_are_roots_unless_one_is_asked_for():
    text = "(TOP (S (VP (VBD >kl))) (S (VP (VBD nAm))))"
    assert arcs(convert(text)) == ">kl --- ROOT, nAm --- ROOT"
    assert arcs(convert(text, single_root=True)) == ">kl --- ROOT, nAm MOD >kl"


@pytest.mark.parametrize("words", [0, 2])
def test_tree_must_match_the_tokens(words):
    sentence = Sentence([Word("a", [Token("a")])] * words, tree=parse_tree("(NP (NN a))"))
    with pytest.raises(InputError, match="leaves"):
        brackets_to_catib(sentence)


def test_missing_tree():
    with pytest.raises(InputError, match="no tree"):
        brackets_to_catib(Sentence([]))


def random_tree(rng):
    leaves = "NN:byt NNP:mSr CC:w IN:>n IN:mE VBD:kAn VBP:<n CD:20 PUNC:. WP:mA JJ:Hlw ZZ:x PRP:h"
    leaves = [leaf.split(":") for leaf in f"{leaves} -NONE-:* -NONE-:*T*".split()]
    categories = ["S", "VP", "NP", "PP", "SBAR", "QP", "ADJP", "WHNP", "NAC", "CONJP", "ZZ"]
    functions = [""] * 12 + [f"-{tag}" for tag in sorted(FUNCTION_TAGS)]
    nodes = [Tree(tag, form=form) for tag, form in rng.choices(leaves, k=rng.randint(1, 14))]
    for _ in range(rng.randint(0, 12)):
        start = rng.randrange(len(nodes))
        end = start + rng.randint(1, 5)
        nodes[start:end] = [Tree(rng.choice(categories) + rng.choice(functions), nodes[start:end])]
    return Tree(TOP, nodes)


def test_any_shape_gives_a_tree_with_one_root():
    rng = random.Random(1)
    for _ in range(3000):
        tree = random_tree(rng)
        sentence = brackets_to_catib(sentence_of(tree), single_root=True)
        top, *nodes = dependency_nodes(sentence)
        assert len(top.children) == min(1, len(nodes)), tree
        assert all(t.xpos in CATIB_TAGS and t.relation in CATIB_RELATIONS for t in sentence.tokens)
