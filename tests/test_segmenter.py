"""The analyzer, its weights and the segmenter."""

import unicodedata

import pytest

from shabaka.lattice.builtin import apply_rules
from shabaka.lattice.lattice import words_on_path
from shabaka.lattice.segmenter import Segmenter
from shabaka.lattice.settings import LatticeOptions
from shabaka.lattice.training import train_segmenter
from shabaka.storage.section import ModelError, pack_strings
from shabaka.treebank.clitics import infer_roles, join_tokens
from shabaka.treebank.sentence import Sentence, Token, Word

TREEBANK = [
    "و+قال الوزير إن+ه س+يزور المدينة .",
    "وصل الوفد إلى المدرسة ب+القطار .",
    "زار المعلم مدرسة+ه و+شكر طلاب+ها .",
    "كتب الطالب رسالة ل+المعلم .",
    "و+أكد الرئيس أن الحكومة س+تعمل ب+سرعة .",
    "بيت الوزير قريب من+ما نظن .",
    "قدم الوفد شكر+ه ل+اللجنة .",
    "بدأ العمل في بيت+نا و+انتهى في المساء .",
    "ارتفع مستوى+ه في الكتابة و+القراءة .",
    "وجد الولد كتاب+ه في المكتبة .",
]


def trained_on(*data):
    return train_segmenter(*data)[0]


def gold(line):
    words = []
    for marked in line.split():
        forms = marked.split("+")
        roles = infer_roles(forms, [None] * len(forms))
        tokens = [Token(form, role=role) for form, role in zip(forms, roles, strict=True)]
        words.append(Word(join_tokens(forms), tokens))
    return Sentence(words)


def parse(segmenter, text, offset=0):
    (sentence,) = segmenter.split(text, offset, "line")
    sentence.words = words_on_path(sentence.words, segmenter.lattice(sentence).best_path())
    return sentence


def segment(segmenter, text):
    words = parse(segmenter, text).words
    return " ".join("+".join(token.form for token in word.tokens) for word in words)


@pytest.fixture(scope="module")
def segmenter():
    return trained_on(map(gold, TREEBANK))


@pytest.mark.parametrize(
    ("word", "tokens"),
    [
        ("أفبالباطل", "أ ف ب الباطل"),
        ("وسيكتبونها", "و س يكتبون ها"),
        ("للبيت", "ل البيت"),
        ("للغة", "ل اللغة"),
        ("للغة", "ل لغة"),
        ("كمدرستهم", "ك مدرسة هم"),
        ("رماه", "رمى ه"),
        ("عليها", "على ها"),
        ("سماؤه", "سماء ه"),
        ("مبدئه", "مبدأ ه"),
        ("رآه", "رأى ه"),
        ("كتبوه", "كتبوا ه"),
        ("سمعتموها", "سمعتم ها"),
        ("ومما", "و من ما"),
        ("عنا", "عن نا"),
        ("فلهم", "ف ل هم"),
    ],
)
def test_rules_undo_spelling_changes(word, tokens):
    assert tuple(tokens.split()) in [analysis.forms for analysis in apply_rules(word)]


def test_future_particle_needs_an_imperfect_verb():
    assert [analysis.forms for analysis in apply_rules("سفر")] == [("سفر",)]


@pytest.mark.parametrize("line", TREEBANK)
def test_a_small_treebank_is_reproduced(segmenter, line):
    assert segment(segmenter, " ".join(word.form for word in gold(line).words)) == line


def test_unseen_words_are_split(segmenter):
    assert segment(segmenter, "والزرافة للحديقة بمدرستهم") == "و+الزرافة ل+الحديقة ب+مدرسة+هم"


def test_hamza_is_restored_as_in_the_treebank(segmenter):
    assert segment(segmenter, "واكد") == "و+أكد"
    restoring = trained_on([Sentence([Word("اكد", [Token("أَكَّدَ")])])])
    assert segment(restoring, "اكد") == "أكد"


def test_stranded_clitics(segmenter):
    assert segment(segmenter, 'وبـ100 للـ20 ول"الوفد"') == 'و+ب 100 ل+ال 20 و+ل " الوفد "'


@pytest.mark.parametrize(
    "typed",
    [
        "وَأَكَّدَ لِلْمُعَلِّمِ فِي مَدْرَسَتِهِ",
        "وأكـــد لـلمعلم فـي مدرستـه",
        "ﻭﺃﻛﺪ ﻟﻠﻤﻌﻠﻢ ﻓﻲ ﻣﺪﺭﺳﺘﻪ",
        "وأکد للمعلم فی مدرسته",
        "\u200fوأكد\u200e لل\u200dمعلم\u2009في مدرسته\u200f",
        unicodedata.normalize("NFD", "وأكد للمعلم في مدرسته"),
    ],
)
def test_typing_changes_only_the_offsets(segmenter, typed):
    assert segment(segmenter, typed) == "و+أكد ل+المعلم في مدرسة+ه"
    for word in parse(segmenter, typed, 7).words:
        assert "".join(typed[t.start - 7 : t.end - 7] for t in word.tokens) == word.form


def test_roles_and_offsets(segmenter):
    tokens = parse(segmenter, "وَمدرسته", 10).tokens
    assert [(t.role, t.start, t.end) for t in tokens] == [
        ("proclitic", 10, 12),
        ("base", 12, 17),
        ("enclitic", 17, 18),
    ]


def test_neighbours_choose_the_analysis():
    trained = trained_on(map(gold, ["سعال و+هم كاذب", "نحن هنا وهم كبير"] * 20))
    assert segment(trained, "سعال وهم كاذب") == "سعال و+هم كاذب"
    assert segment(trained, "هنا وهم كبير") == "هنا وهم كبير"


def test_threshold_prunes_and_spellings_merge(segmenter):
    def arcs(threshold):
        pruned = segmenter.using(None, LatticeOptions(threshold=threshold))
        return pruned.lattice(pruned.split("واحلامها", 0, "line")[0]).arcs

    forms = {arc.form for arc in arcs(0.0)}
    assert len(forms & {"احلام", "أحلام", "إحلام"}) == 1
    assert len(arcs(0.0)) > len(arcs(1.0))
    assert all(arc.target == arc.source + 1 and arc.weight == 0 for arc in arcs(1.0))


def test_treebank_mode_follows_the_treebank(segmenter):
    paragraphs = trained_on([gold(" ".join(TREEBANK))])
    assert len(segmenter.split("جاء زيد. ذهب عمرو.", 0, "treebank")) == 2
    assert len(paragraphs.split("جاء زيد. ذهب عمرو.", 0, "treebank")) == 1


def test_treebank_mode_parts_times_if_the_treebank_does(segmenter):
    def spans(trained, mode):
        words = trained.split("في 10:30.", 4, mode)[0].words
        return [
            (word.tokens[0].start, word.tokens[0].end, word.space_after) for word in words[1:-1]
        ]

    sentence = gold("وصل 8 : 15")
    sentence.words[1].space_after = sentence.words[2].space_after = False
    parting = Segmenter.from_section(trained_on([sentence]).to_section())
    assert spans(parting, "treebank") == [(7, 9, False), (9, 10, False), (10, 12, False)]
    assert spans(parting, "sentences") == spans(segmenter, "treebank") == [(7, 12, False)]


def test_training_is_repeatable_and_survives_storage(segmenter):
    again = Segmenter.from_section(trained_on(map(gold, TREEBANK)).to_section())
    (sentence,) = segmenter.split("وبيتها لكتابهم بسرعته", 0, "line")
    assert again.lattice(sentence) == segmenter.lattice(sentence)


def test_a_treebank_without_arabic_still_trains():
    assert segment(trained_on([gold("no Arabic here")]), "a b") == "a b"


@pytest.mark.parametrize("row", ["", "x", "x y", ">x 1"])
def test_a_damaged_lexicon_is_refused(segmenter, row):
    section = segmenter.to_section()
    table = section.parts["lexicon"].parts["analyses"]
    table.arrays["rows"] = pack_strings([row, *table.strings("rows")[1:]])
    with pytest.raises(ModelError):
        Segmenter.from_section(section)
