"""What a treebank says it is: its files, labels, language and clitics."""

import pytest

import shabaka
from shabaka.grammar.conversion import with_brackets, with_catib
from shabaka.model import Model
from shabaka.treebank.conllu import format_conllu
from shabaka.treebank.conllx import format_conllx
from shabaka.treebank.errors import InputError
from shabaka.treebank.reading import ReadOptions, read_conll, read_treebank
from shabaka.treebank.scripts import Script
from shabaka.treebank.tags import reduce_tag
from shabaka.treebank.words import marked_form, sentence_from_marked

PERSIAN = "پدر NOUN 3 nsubj, کتاب‌ها NOUN 3 obj, آورد VERB 0 root"
URDU = "لڑکا NOUN 2 nsubj, آیا VERB 0 root, ہے AUX 2 aux"
UYGHUR = "مەن PRON 2 nsubj, كەلدىم VERB 0 root"
NO_RANGES = "و CCONJ 2 cc ~, كتب VERB 0 root, رسالت NOUN 2 obj ~, ه PRON 3 nmod ~, . PUNCT 2 punct"


def conll(tokens):
    """From "form tag head relation", with ~ for no space after."""
    rows = []
    for number, token in enumerate(tokens.split(", "), 1):
        form, tag, head, relation, joined = [*token.split(), "_", "_", "_", "_"][:5]
        misc = "SpaceAfter=No" if joined == "~" else "_"
        rows.append(f"{number}\t{form}\t_\t{tag}\t_\t_\t{head}\t{relation}\t_\t{misc}\n")
    return "".join(rows) + "\n"


@pytest.fixture
def write(tmp_path):
    def write(text, name="file"):
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return write


def read(path, **options):
    return read_treebank([path], ReadOptions(**options))


def catib(path, **options):
    treebank = read(path, **options)
    treebank.require_convertible()
    tokens = with_catib(treebank.sentences[0], treebank.kind).tokens
    return ", ".join(f"{t.form} {t.xpos} {t.head} {t.relation}" for t in tokens)


def words(sentence):
    return [" ".join(map(marked_form, word.tokens)) for word in sentence.words]


def test_a_folder_gives_all_its_trees_and_not_its_text(write, tmp_path):
    for name in ("a.tree", "b.mrg", "c.txt", "README"):
        write(f"(S (NN {name}))\n", name)
    write("(AFP) some source text\n", "d.txt")
    (tmp_path / "e.pdf").write_bytes(b"%PDF-\xff\x00")
    assert read(tmp_path).record["files"] == ["a.tree", "b.mrg", "c.txt"]


@pytest.mark.parametrize("copy", ["a.mrg", "a.tree.bak", "a.tree~"])
def test_a_copy_of_a_document_is_not_read_twice(write, tmp_path, copy):
    write("(S (NN a))\n", "a.tree"), write("(S (NN a))\n", copy)
    with pytest.raises(InputError, match="one version"):
        read(tmp_path)


@pytest.mark.parametrize("case", [str.lower, str.upper, str.title])
@pytest.mark.parametrize(
    "tokens",
    [
        "كتب VRB 0 ---, الولد NOM 1 SBJ, رسالة NOM 1 OBJ",
        "كتب VERB 0 root, الولد NOUN 1 nsubj, رسالة NOUN 1 obj",
    ],
)
def test_letter_case_does_not_matter(write, tokens, case):
    assert catib(write(conll(case(tokens)))) == "كتب VRB 0 ---, الولد NOM 1 SBJ, رسالة NOM 1 OBJ"


@pytest.mark.parametrize(
    ("text", "listed"),
    [
        (conll("كتب VERB 0 Pred, الولد NOUN 1 Sb, رسالة NOUN 1 Obj"), "Obj, Pred, Sb"),
        (conll("و CONJ 2 cc, كتب VERB 0 root, رسالة NOUN 2 dobj"), "CONJ, dobj"),
        (conll("كتب _ 0 root, رسالة _ 1 obj"), "_ for UPOS"),
        (conll("كتب VRB 0 ---, الولد NAME 1 SBJ, رسالة NOM 1 COMP"), "COMP, NAME"),
        ("(S (VERB_PAST كتب) (DET+NAME الولد) (, ،))", r"DET\+NAME, VERB_PAST"),
    ],
)
def test_unknown_labels_are_listed(write, tmp_path, text, listed):
    with pytest.raises(InputError, match=f"file:1: these labels are not .*: {listed};"):
        catib(write(text))
    with pytest.raises(InputError, match=listed):
        shabaka.train(write(text), tmp_path / "model")


def test_a_parser_alone_learns_any_labels_and_says_so(write, tmp_path):
    path = write(conll("كتب VERB 0 Pred, الولد NOUN 1 Sb"))
    with pytest.warns(UserWarning, match="Pred, Sb"):
        shabaka.train_dependencies(path, tmp_path / "model", epochs=1)


@pytest.mark.parametrize("tokens", [PERSIAN, URDU, UYGHUR])
def test_another_language_in_arabic_script_must_be_named(write, tokens):
    with pytest.raises(InputError, match="--language"):
        read(write(conll(tokens)))
    with pytest.raises(InputError, match="only Arabic can be converted"):
        catib(write(conll(tokens)), language="fa")
    assert read(write(conll(tokens)), language="Arabic").is_arabic


def test_arabic_with_borrowed_letters_needs_no_option(write):
    assert read(write(conll("زار VERB 0 root, الملک NOUN 1 nsubj, ڤیینا X 1 obj"))).is_arabic


def test_ud_of_another_script_is_not_converted(write):
    with pytest.raises(InputError, match="only Arabic can be converted"):
        catib(write(conll("She PRON 2 nsubj, came VERB 0 root")))


def test_a_model_records_its_language_and_keeps_its_tags_and_letters(write, tmp_path):
    path = write("(S (NP (PRON آن) (NOUN کتاب‌ها)) (VP (ADV دیگر) (VERB آمد)))\n")
    shabaka.train_grammar(path, tmp_path / "model", language="fa", cycles=0, progress=False)
    model = Model.load(tmp_path / "model")
    assert (model.record["language"], model.record["treebank"]["script"]) == ("fa", "arabic")
    assert not model.is_arabic
    forms = ["آن", "کتاب‌ها", "دیگر", "آمد"]
    assert list(map(model.grammar.preparation.key, forms)) == forms
    parsed = shabaka.load(tmp_path / "model").parse_tokens(forms)
    assert str(parsed.tree) == f"(TOP {path.read_text('utf-8').strip()})"


def test_catib_keeps_its_foreign_words(write):
    path = write(conll("Linux FOREIGN 2 SBJ, يعمل VRB 0 ---, ب+ PRT 2 MOD, سرعة NOM 3 OBJ"))
    assert catib(path) == "Linux FOREIGN 2 SBJ, يعمل VRB 0 ---, ب PRT 2 MOD, سرعة NOM 3 OBJ"
    [sentence] = read(path).sentences
    assert "(NP-TPC (FW Linux))" in str(with_brackets(sentence, "catib").tree)
    for format_ in (format_conllu, format_conllx):
        assert catib(write(format_(sentence), "again")) == catib(path)


@pytest.mark.parametrize(
    "tokens", ["و+, كتب, +ها", "و-, -كتب-, -ها", "و+ CCONJ, كتب VERB, +ها PRON", "و+, كتب VRB, +ها"]
)
def test_clitic_marks_are_read_whatever_the_tags(write, tokens):
    [sentence] = read_conll(write(conll(tokens)))
    assert (words(sentence), sentence.text) == (["و+ كتب +ها"], "وكتبها")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("و- -ل- -ه كتاب -ها", ["و+ ل +ه", "كتاب +ها"]),
        ("أ- عبد-الله - عبد- الله -5 و-", ["أ-", "عبد-الله", "-", "عبد-", "الله", "-5", "و-"]),
    ],
)
def test_a_hyphen_marks_only_a_clitic(line, expected):
    assert words(sentence_from_marked(line.split())) == expected


def test_an_arabic_token_with_a_mark_in_it_is_no_punctuation():
    parser = shabaka.load()
    for form in ("عبد-الله", "د.", "ق.م", "كوفيد-19", "عبد_الله", "-الولد"):
        token = parser.parse_tokens(["قال", form, "ذلك"]).tokens[1]
        assert token.form == form
        assert token.upos != "PUNCT"
        assert token.xpos != "PNX"


def test_tokens_without_a_space_between_are_one_word(write):
    path = write(conll(NO_RANGES))
    [sentence] = read(path).sentences
    assert (words(sentence), sentence.text) == (["و+ كتب", "رسالت +ه", "."], "وكتب رسالته.")
    assert words(next(read_conll(path))) == words(sentence)
    with_ranges = write(format_conllu(sentence), "ranges")
    assert "3-4\tرسالته" in with_ranges.read_text("utf-8")
    assert shabaka.evaluate(path, with_ranges).metrics["Tokens"].f1 == 100
    assert len(read(path, language="fa").sentences[0].words) == 5


def test_such_words_teach_the_segmenter_to_split(write, tmp_path):
    shabaka.train(write(conll(NO_RANGES) * 10), tmp_path / "model", cycles=0, progress=False)
    [parsed] = shabaka.load(tmp_path / "model")("وكتب رسالته.")
    assert [len(word.tokens) for word in parsed.words] == [2, 2, 1]


def test_foreign_is_transliterated_and_latin_is_not(write):
    tree = "(NP (FOREIGN fydyw) (DET+FOREIGN Alwyb) (LATIN Sony))"
    [sentence] = read(write(tree), script=Script.BUCKWALTER).sentences
    assert sentence.text == "فيديو الويب Sony"


@pytest.mark.parametrize(
    ("tag", "reduced"),
    [
        ("NEG_PART+PV+PVSUFF_SUBJ:3MS", "VBD"),
        ("DET+NEG_PART+ADJ", "DTJJ"),
        ("NEG_PART+PVSUFF_SUBJ:3MS", "RP"),
        ("SUB_CONJ+NEG_PART", "IN"),
        ("VERB_PERFECT_PASSIVE+PVSUFF_SUBJ:3FS", "VBN"),
    ],
)
def test_the_stem_gives_the_tag(tag, reduced):
    assert reduce_tag(tag, "bies+det") == reduced


def test_a_negated_sister_of_kana_takes_a_predicate(write):
    tree = "(S (VP (NEG_PART+PV مازال) (NP-SBJ (DET+NOUN الجهاز)) (ADJP (ADJ جديدا))))"
    assert catib(write(tree)) == "مازال VRB 0 ---, الجهاز NOM 1 SBJ, جديدا NOM 1 PRD"


@pytest.mark.parametrize(
    "call",
    [
        "(NP-VOC (PRT (VOC_PART يا)) (NP (NOUN_PROP عبد) (NOUN_PROP الله)))",
        "(NP-VOC (VOC_PART يا) (NOUN_PROP عبد) (NOUN_PROP الله))",
        "(PRT (VOC_PART يا)) (NP-VOC (NOUN_PROP عبد) (NOUN_PROP الله))",
        "(NP (RP يا) (NNP عبد) (NNP الله))",
        "(PRT (RP يا)) (NP (NNP عبد) (NNP الله))",
    ],
)
def test_the_one_who_is_called_hangs_below_the_particle(write, call):
    found = catib(write(f"(S {call} (VP (CV اكتب) (NP-SBJ (-NONE- *))))"))
    assert found == "يا PRT 4 MOD, عبد PROP 1 OBJ, الله PROP 2 ---, اكتب VRB 0 ---"


def test_a_vocative_without_a_particle_is_no_topic(write):
    tree = "(S (NP-VOC (NOUN_PROP زيد)) (VP (CV اكتب) (NP-SBJ (-NONE- *))))"
    assert catib(write(tree)) == "زيد PROP 2 MOD, اكتب VRB 0 ---"
