"""UD to CATiB, and CATiB to brackets and back.

A UD token is written form/UPOS/relation/head[/features] and a CATiB one form/TAG/RELATION/head,
in Buckwalter. A form that begins with + is an enclitic.
"""

import random
from collections import Counter, defaultdict

import pytest

from shabaka.grammar.conversion import brackets_to_catib, catib_to_brackets, tree_arcs, ud_to_catib
from shabaka.grammar.conversion.nodes import crossing_arcs, dependency_nodes
from shabaka.treebank.arabic import from_buckwalter, to_buckwalter
from shabaka.treebank.brackets import parse_tree
from shabaka.treebank.errors import InputError
from shabaka.treebank.forms import word_list_key
from shabaka.treebank.reading import read_treebank
from shabaka.treebank.sentence import Role, Sentence, Token, Word
from shabaka.treebank.tags import CATIB_RELATIONS, CATIB_TAGS

FEATURES = {
    "cons": {"Definite": "Cons"},
    "acc": {"Case": "Acc", "Definite": "Ind"},
    "pass": {"Voice": "Pass"},
    "foreign": {"Foreign": "Yes"},
    "negated": {"Case": "Acc", "Definite": "Cons"},
    "single": {"Number": "Sing", "Definite": "Ind"},
    "": {},
}


def read(text):
    words = []
    for item in text.split():
        form, tag, relation, head, *features = item.split("/")
        token = Token(from_buckwalter(form.lstrip("+")), head=int(head), relation=relation)
        token.role = Role.ENCLITIC if form.startswith("+") else Role.BASE
        token.feats = dict(FEATURES["".join(features)])
        token.xpos, token.upos = (tag, None) if tag in CATIB_TAGS else (None, tag)
        words.append(Word(token.form, [token]))
    return Sentence(words)


def write(sentence):
    return " ".join(
        f"{to_buckwalter(token.form)}/{token.xpos}/{token.relation}/{token.head}"
        for token in sentence.tokens
    )


def round_trip(sentence):
    """Through the text of the brackets alone."""
    tree = parse_tree(str(catib_to_brackets(sentence).tree))
    words = [Word(leaf.form, [Token(leaf.form)]) for leaf in tree.leaves()]
    return brackets_to_catib(Sentence(words, tree=tree))


def is_projective(sentence):
    return not crossing_arcs(dependency_nodes(sentence)[0])


CONSTRUCTIONS = {
    "initial wa as the root": (
        "w/CCONJ/root/0 s/AUX/aux/3 yktb/VERB/parataxis/1/pass Aldrs/NOUN/nsubj:pass/3 "
        "./PUNCT/punct/1",
        "w/PRT/MOD/3 s/PRT/MOD/3 yktb/VRB-PASS/---/0 Aldrs/NOM/SBJ/3 ./PNX/MOD/3",
    ),
    "prepositions": (
        "nAm/VERB/root/0 fy/ADP/case/3 byt/NOUN/obl/1/cons +h/PRON/nmod/3 bEd/ADP/case/6 "
        "AlZhr/NOUN/obl/1",
        "nAm/VRB/---/0 fy/PRT/MOD/1 byt/NOM/OBJ/2 h/NOM/IDF/3 bEd/NOM/MOD/1 AlZhr/NOM/IDF/5",
    ),
    "compound preposition": (
        "frH/VERB/root/0 b/ADP/case/5 Alnsbp/NOUN/fixed/2 <lY/ADP/fixed/2 Alwld/NOUN/obl/1",
        "frH/VRB/---/0 b/PRT/MOD/1 Alnsbp/NOM/OBJ/2 <lY/PRT/MOD/3 Alwld/NOM/OBJ/4",
    ),
    "coordination": (
        "qlm/NOUN/root/0 w/CCONJ/cc/3 wrq/NOUN/conj/1 ,/PUNCT/punct/6 >w/CCONJ/cc/6 "
        "Hbr/NOUN/conj/1",
        "qlm/NOM/---/0 w/PRT/MOD/1 wrq/NOM/OBJ/2 ,/PNX/MOD/3 >w/PRT/MOD/3 Hbr/NOM/OBJ/5",
    ),
    "coordinated prepositions": (
        "nAm/VERB/root/0 fy/ADP/case/3 Albyt/NOUN/obl/1 w/CCONJ/cc/6 ElY/ADP/case/6 "
        "AlsTH/NOUN/conj/3",
        "nAm/VRB/---/0 fy/PRT/MOD/1 Albyt/NOM/OBJ/2 w/PRT/MOD/2 ElY/PRT/OBJ/4 AlsTH/NOM/OBJ/5",
    ),
    "kana": (
        "kAn/AUX/cop/4 Alwld/NOUN/nsubj/4 fy/ADP/case/4 Albyt/NOUN/root/0",
        "kAn/VRB/---/0 Alwld/NOM/SBJ/1 fy/PRT/PRD/1 Albyt/NOM/OBJ/3",
    ),
    "kana with a verb": (
        "kAn/VERB/root/0 ylEb/VERB/xcomp/1",
        "kAn/VRB/---/0 ylEb/VRB/PRD/1",
    ),
    "anna": (
        "Elm/VERB/root/0 >n/SCONJ/mark/4 Alwld/NOUN/nsubj/4 nAm/VERB/ccomp/1",
        "Elm/VRB/---/0 >n/PRT/OBJ/1 Alwld/NOM/SBJ/2 nAm/VRB/PRD/2",
    ),
    "anna with a dummy pronoun": (
        ">n/SCONJ/mark/3 +h/PRON/fixed/1 nAm/VERB/root/0 Alwld/NOUN/nsubj/3",
        ">n/PRT/---/0 h/NOM/SBJ/1 nAm/VRB/PRD/1 Alwld/NOM/SBJ/3",
    ),
    "an as the subject of a preposition": (
        "mn/ADP/case/2 Almhm/ADJ/root/0 >n/SCONJ/mark/4 ynAm/VERB/csubj/2 Alwld/NOUN/nsubj/4",
        "mn/PRT/---/0 Almhm/NOM/OBJ/1 >n/PRT/SBJ/1 ynAm/VRB/OBJ/3 Alwld/NOM/SBJ/4",
    ),
    "separating pronoun": (
        "Alwld/NOUN/nsubj/3 hw/PRON/nmod/3 AlfA}z/NOUN/root/0",
        "Alwld/NOM/TPC/3 hw/NOM/SBJ/3 AlfA}z/NOM/---/0",
    ),
    "topic": (
        "Albyt/NOUN/dislocated/2 sqT/VERB/root/0 bAb/NOUN/nsubj/2/cons +h/PRON/nmod/3",
        "Albyt/NOM/TPC/2 sqT/VRB/---/0 bAb/NOM/SBJ/2 h/NOM/IDF/3",
    ),
    "relative clause": (
        "Alwld/NOUN/root/0 Al*y/DET/nsubj/3 nAm/VERB/acl:relcl/1",
        "Alwld/NOM/---/0 Al*y/NOM/MOD/1 nAm/VRB/MOD/2",
    ),
    "relative pronoun beside its clause": (
        "Alwld/NOUN/root/0 Al*y/X/cc/1 nAm/VERB/acl/1",
        "Alwld/NOM/---/0 Al*y/NOM/MOD/1 nAm/VRB/MOD/2",
    ),
    "numerals": (
        "25/NUM/root/0 Alf/NUM/nummod/1 dynAr/NOUN/nmod/2",
        "25/NOM/---/0 Alf/NOM/TMZ/1 dynAr/NOM/IDF/2",
    ),
    "title and name": (
        "Aldktwr/NOUN/nmod/3 smyr/X/nmod/3 jwnz/X/root/0/foreign Almqym/ADJ/amod/3",
        "Aldktwr/NOM/---/0 smyr/PROP/MOD/1 jwnz/PROP/---/2 Almqym/NOM/MOD/1",
    ),
    "unanalysed ordinary words": (
        "nzrE/X/root/0 AlxDrwAt/X/obj/1 fy/ADP/case/4 twskAnA/X/obl/1",
        "nzrE/VRB/---/0 AlxDrwAt/NOM/OBJ/1 fy/PRT/MOD/1 twskAnA/PROP/OBJ/3",
    ),
    "ten, alone and after a unit": (
        "E$r/NUM/root/0 byAnAt/NOUN/nmod/1 w/CCONJ/cc/4 xmsp/NUM/conj/1 E$r/NUM/nummod/4 "
        "qlmA/NOUN/nmod/5",
        "E$r/NOM/---/0 byAnAt/NOM/IDF/1 w/PRT/MOD/1 xmsp/NOM/OBJ/3 E$r/NOM/IDF/4 qlmA/NOM/TMZ/5",
    ),
    "adverb of time": (
        "nAm/VERB/root/0 bEdmA/CCONJ/mark/3 >kl/VERB/advcl/1 Hyn/ADP/case/5 jAE/VERB/advcl/3",
        "nAm/VRB/---/0 bEdmA/NOM/MOD/1 >kl/VRB/OBJ/2 Hyn/NOM/MOD/3 jAE/VRB/OBJ/4",
    ),
    "adverb of place": (
        "Albyt/NOUN/root/0 Hyv/CCONJ/advmod/3 nAm/VERB/acl/1",
        "Albyt/NOM/---/0 Hyv/NOM/MOD/1 nAm/VRB/OBJ/2",
    ),
    "absolute negation": (
        "lA/PART/advmod/2 mA'/NOUN/root/0/negated fy/ADP/case/4 Alb}r/NOUN/nmod/2",
        "lA/PRT/---/0 mA'/NOM/SBJ/1 fy/PRT/PRD/1 Alb}r/NOM/OBJ/3",
    ),
    "names tagged as common words": (
        "zAr/VERB/root/0 SAlH/ADJ/nmod/3/single mHmd/NOUN/nsubj/1/single qbrS/NOUN/obj/1 "
        "Alsbt/NOUN/obl/1",
        "zAr/VRB/---/0 SAlH/PROP/SBJ/1 mHmd/PROP/---/2 qbrS/PROP/OBJ/1 Alsbt/PROP/MOD/1",
    ),
    "name shaped as a genitive": (
        "Abn/NOUN/root/0/cons nwr/X/nmod/1 Aldyn/X/nmod/2",
        "Abn/PROP/---/0 nwr/PROP/---/1 Aldyn/PROP/---/2",
    ),
    "unanalysed title": (
        "Albrwfswr/X/nmod/2 jwnz/X/root/0/foreign",
        "Albrwfswr/NOM/---/0 jwnz/PROP/MOD/1",
    ),
    "quotes": (
        'qr>/VERB/root/0 "/PUNCT/punct/1 Albyt/NOUN/obj/1 Alkbyr/ADJ/amod/3 "/PUNCT/punct/4',
        'qr>/VRB/---/0 "/PNX/MOD/3 Albyt/NOM/OBJ/1 Alkbyr/NOM/MOD/3 "/PNX/MOD/3',
    ),
    "diacritics": ("kitAbN/NOUN/root/0", "ktAb/NOM/---/0"),
    "punctuation alone": ("./PUNCT/root/0 !/PUNCT/punct/1", "./PNX/---/0 !/PNX/MOD/1"),
}


@pytest.mark.parametrize("name", CONSTRUCTIONS)
def test_construction(name):
    ud, expected = CONSTRUCTIONS[name]
    catib = ud_to_catib(read(ud))
    assert write(catib) == expected
    assert write(round_trip(catib)) == expected
    assert write(round_trip(read(expected))) == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "initial wa as the root",
            "(S (CC w) (VP (PRT (RP s)) (VBN yktb) (NP-SBJ (DTNN Aldrs))) (PUNC .))",
        ),
        (
            "anna",
            "(S (VP (VBD Elm) (SBAR (IN >n) (S (NP-TPC (DTNN Alwld)) (VP (VBP nAm))))))",
        ),
        ("coordination", "(NP (NN qlm) (CC w) (NN wrq) (PUNC ,) (CC >w) (NN Hbr))"),
        (
            "relative clause",
            "(NP (NP (DTNN Alwld)) (SBAR (WHNP (WP Al*y)) (S (VP (VBP nAm)))))",
        ),
        (
            "title and name",
            "(NP (NP (DTNN Aldktwr)) (NP (NNP smyr) (NNP jwnz)) (ADJP (DTJJ Almqym)))",
        ),
    ],
)
def test_brackets_have_the_shapes_of_the_patb(name, expected):
    ud = CONSTRUCTIONS[name][0].replace("nAm/", "ynAm/")
    tree = catib_to_brackets(ud_to_catib(read(ud))).tree
    assert to_buckwalter(str(tree)) == f"(TOP {expected.replace('nAm', 'ynAm')})"


def test_preposition_before_a_pronoun_is_restored_but_in_the_tree():
    catib = ud_to_catib(read("slm/VERB/root/0 Ely/ADP/case/3 +h/PRON/obl/1 Ely/X/nsubj/1"))
    assert write(catib) == "slm/VRB/---/0 ElY/PRT/MOD/1 h/NOM/OBJ/2 Ely/PROP/SBJ/1"
    brackets = catib_to_brackets(catib)
    assert to_buckwalter(brackets.tree.leaves()[1].form) == "Ely"
    assert write(brackets_to_catib(brackets)) == write(catib)


def test_tree_arcs_leave_the_tokens_alone():
    brackets = catib_to_brackets(read("kataba/VRB/---/0 Alwld/NOM/SBJ/1 nAm/VRB/---/0"))
    arcs = tree_arcs(brackets.tree, brackets.tokens, single_root=True)
    assert arcs[:3] == ([0, 1, 1], ["---", "SBJ", "MOD"], ["VRB", "NOM", "VRB"])
    assert list(map(to_buckwalter, arcs.forms)) == ["ktb", "Alwld", "nAm"]
    assert write(brackets) == "kataba/VRB/---/0 Alwld/NOM/SBJ/1 nAm/VRB/---/0"


def test_camel_features_choose_the_leaf_tags():
    sentence = read("tElm/VRB/---/0 AlmElmwn/NOM/SBJ/1 sryEA/NOM/MOD/1")
    features = [{"asp": "p"}, {"ud": "NOUN", "num": "p"}, {"ud": "ADJ"}]
    for token, feats in zip(sentence.tokens, features, strict=True):
        token.feats = feats
    leaves = catib_to_brackets(sentence).tree.leaves()
    assert [leaf.label for leaf in leaves] == ["VBD", "DTNNS", "JJ"]


def test_conversion_keeps_the_rest_and_leaves_its_input_alone():
    def make():
        sentence = read(CONSTRUCTIONS["prepositions"][0])
        sentence.text, sentence.id, sentence.comments = "text", "7", {"newdoc": None}
        sentence.tokens[2].start, sentence.tokens[2].lemma = 4, "lemma"
        return sentence

    source = make()
    result = brackets_to_catib(catib_to_brackets(ud_to_catib(source)))
    assert source == make()
    assert (result.text, result.id, result.comments) == ("text", "7", {"newdoc": None})
    token = result.tokens[2]
    assert (token.start, token.lemma, token.upos) == (4, "lemma", "NOUN")
    assert token.feats == FEATURES["cons"]
    assert result.tokens[3].role is Role.ENCLITIC


def test_crossing_arcs_are_lifted_in_the_tree_only():
    sentence = read("jA'/VRB/---/0 wld/NOM/SBJ/1 lylA/NOM/MOD/1 ybky/VRB/MOD/2")
    assert write(catib_to_brackets(sentence)) == write(sentence)
    assert [token.head for token in round_trip(sentence).tokens] == [0, 1, 1, 1]


def test_roots_become_sisters():
    sentence = read(">kl/VRB/---/0 $rb/VRB/---/0")
    assert [child.label for child in catib_to_brackets(sentence).tree.children] == ["S", "S"]
    assert write(round_trip(sentence)) == write(sentence)


def test_tree_deeper_than_the_stack():
    chain = " ".join(f"byt/NOUN/nmod/{head}/cons" for head in range(1500))
    catib = ud_to_catib(read(chain))
    assert catib.tokens[-1].relation == "IDF"
    assert write(round_trip(catib)) == write(catib)


def test_bad_input():
    with pytest.raises(InputError, match="HEAD for every token"):
        ud_to_catib(Sentence([Word("a", [Token("a")])]))
    with pytest.raises(InputError, match="cycle"):
        ud_to_catib(read("byt/NOUN/nmod/2 bAb/NOUN/nmod/1"))
    with pytest.raises(InputError, match="convert a UD file to CATiB first"):
        catib_to_brackets(read("byt/NOUN/root/0"))


def random_sentence(rng, words, relations):
    size = rng.randint(1, 10)
    order = rng.sample(range(1, size + 1), size)
    heads = {token: rng.choice(order[:place] * 5 + [0]) for place, token in enumerate(order)}
    return read(
        " ".join(
            f"{rng.choice(words.split())}/{rng.choice(relations.split())}/{heads[token]}"
            for token in range(1, size + 1)
        )
    )


def test_any_ud_tree_gives_one_root():
    rng = random.Random(1)
    words = (
        "byt/NOUN w/CCONJ >n/SCONJ fy/ADP mE/ADP kAn/AUX nAm/VERB Al*y/DET +h/PRON hw/PRON "
        'smyr/X 20/NUM "/PUNCT ./PUNCT lA/PART Alkbyr/ADJ'
    )
    relations = "cc case mark fixed conj nsubj obj obl nmod cop parataxis ccomp flat det"
    for _ in range(2000):
        source = random_sentence(rng, words, relations)
        catib = ud_to_catib(source)
        assert len(dependency_nodes(catib)[0].children) == 1
        assert {token.relation for token in catib.tokens} <= CATIB_RELATIONS
        assert is_projective(catib) or not is_projective(source)


def test_any_catib_tree_gives_brackets_over_its_tokens():
    rng = random.Random(2)
    words = "byt/NOM w/PRT >n/PRT fy/PRT mE/NOM kAn/VRB Al*y/NOM mSr/PROP ./PNX h*A/NOM"
    for _ in range(2000):
        source = random_sentence(rng, words, "SBJ OBJ OBJ PRD TPC IDF TMZ --- MOD MOD MOD")
        pairs = [(token.form, token.xpos) for token in round_trip(source).tokens]
        assert pairs == [(token.form, token.xpos) for token in source.tokens]


@pytest.fixture(scope="module")
def treebanks(corpora):
    padt = read_treebank([corpora / "padt" / "train.conllu.xz"]).sentences
    arpot = read_treebank([corpora / "arpot" / "train.conllu"]).sentences
    return {"padt": [ud_to_catib(sentence) for sentence in padt], "arpot": arpot}


@pytest.mark.parametrize("name", ["padt", "arpot"])
def test_round_trip_keeps_the_arcs_of_projective_trees(treebanks, name):
    pairs = [
        pair
        for sentence in filter(is_projective, treebanks[name])
        for pair in zip(sentence.tokens, round_trip(sentence).tokens, strict=True)
    ]
    arcs = sum((old.head, old.relation) == (new.head, new.relation) for old, new in pairs)
    tags = sum(old.xpos == new.xpos for old, new in pairs)
    print(
        f"{name}: {len(pairs)} tokens, arcs {arcs / len(pairs):.2%}, tags {tags / len(pairs):.2%}"
    )
    assert arcs >= 0.99 * len(pairs) > 0
    assert tags == len(pairs)


def test_few_phrase_labels_and_none_rare(treebanks):
    labels = Counter(
        node.label
        for sentence in treebanks["padt"]
        for node in catib_to_brackets(sentence).tree.preorder()
        if not node.is_leaf
    )
    assert len(labels) <= 30
    assert min(labels.values()) >= 50


def usual_behaviour(sentences):
    """For each form, its commonest tag, relation, side and relation of a complement, together."""
    counts = defaultdict(Counter)
    for sentence in sentences:
        for node in dependency_nodes(sentence)[1:]:
            complement = [child.relation for child in node.dependents("OBJ", "IDF", "PRD")][:1]
            behaviour = node.token.xpos, *complement, node.relation, node.head.index < node.index
            counts[word_list_key(node.token.form)][behaviour] += 1
    return {form: max(counter, key=counter.get) for form, counter in counts.items()}


def test_function_words_behave_as_in_arpot(treebanks):
    ours, theirs = usual_behaviour(treebanks["padt"]), usual_behaviour(treebanks["arpot"])
    words = (
        "w >w vm fy mn ElY <lY En b l HtY mE byn bEd qbl End Hwl tHt fwq mvl Hyv "
        "lm ln qd lqd swf hl lA Al*y Alty h*A"
    )
    keys = [word_list_key(from_buckwalter(word)) for word in words.split()]
    assert {key: ours[key] for key in keys} == {key: theirs[key] for key in keys}
    # Verse puts its conditions first, and newswire mostly has dwn after a preposition.
    for key in map(from_buckwalter, ["A*A", "lw", "dwn"]):
        assert ours[key][:2] == theirs[key][:2]
    # Newswire prefers lAkinna, with a PRD, and verse lAkin, with an OBJ.
    assert ours["لكن"][2:] == theirs["لكن"][2:]


def test_relations_point_as_in_the_converted_patb(treebanks):
    counts = Counter(
        (token.relation, token.head < index)
        for sentence in treebanks["padt"]
        for index, token in enumerate(sentence.tokens, 1)
    )
    # The share of each relation whose head comes first, in CATiB converted from the PATB.
    expected = {
        "MOD": 0.85,
        "OBJ": 1,
        "IDF": 1,
        "---": 1,
        "SBJ": 0.82,
        "PRD": 1,
        "TMZ": 1,
        "TPC": 0,
    }
    for relation, share in expected.items():
        total = counts[relation, True] + counts[relation, False]
        assert counts[relation, True] / total == pytest.approx(share, abs=0.08), relation
