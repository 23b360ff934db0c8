import random

import pytest

from shabaka.treebank.arabic import normalize_alif, strip_diacritics
from shabaka.treebank.clitics import infer_roles, join_tokens, tile
from shabaka.treebank.reading import read_conll
from shabaka.treebank.words import marked_form, sentence_from_marked


@pytest.mark.parametrize(
    ("tokens", "word"),
    [
        ("ل البيت", "للبيت"),
        ("ل اللغة", "للغة"),
        ("ل التزام ه", "لالتزامه"),
        ("ب البيت", "بالبيت"),
        ("سيارة ها", "سيارتها"),
        ("مستوى ه", "مستواه"),
        ("و على ه", "وعليه"),
        ("إلى ي", "إلي"),
        ("أصدقاء هم", "أصدقائهم"),
        ("كتبوا ه", "كتبوه"),
        ("من ما", "مما"),
        ("عن نا", "عنا"),
        ("أن نا", "أننا"),
        ("ل أن لا", "لئلا"),
        ("وَ كَتَبَ", "وَكَتَبَ"),
    ],
)
def test_joining(tokens, word):
    assert join_tokens(tokens.split()) == word


@pytest.mark.parametrize(
    ("pieces", "tokens"),
    [
        ("و|ل|لبيت", "و ل البيت"),
        ("ل|لغة", "ل اللغة"),
        ("بِ|سَيّارَتِـــ|هِ", "ب سيارة ه"),
        ("و|م|ما", "و من ما"),
        ("كتبو|ه", "كتبوا ه"),
        ("و|ذلك", "و ذٰلك"),
        ("و\u200c|قال", "و قال"),
        ("ﻷ|نه", "ل أنه"),
        ("ب|مسئولي|ه", "ب مسؤل ه"),
    ],
)
def test_tiling(pieces, tokens):
    word = pieces.replace("|", "")
    assert [word[start:end] for start, end in tile(word, tokens.split())] == pieces.split("|")


def test_any_tokens_tile_any_word():
    generator = random.Random(0)

    def text():
        return "".join(generator.choices("لاوةهيمنَّـﻻa1", k=generator.randint(1, 5)))

    for _ in range(3000):
        word, forms = text(), [text() for _ in range(generator.randint(1, 4))]
        spans = tile(word, forms)
        assert len(spans) == len(forms)
        assert [start for start, _ in spans] == [0] + [end for _, end in spans[:-1]]
        assert spans[-1][1] == len(word)
        assert all(start <= end for start, end in spans)


@pytest.mark.parametrize(
    ("tokens", "last_tag", "roles"),
    [
        ("ب ما", "DET", "pb"),
        ("من ما", "DET", "be"),
        ("ل أن ه", "PRON", "pbe"),
        ("في ه", "PRON", "be"),
        ("و هم", "PRON", "pb"),
        ("ل هم", "PRON", "be"),
        ("ب هم", "NOUN", "pb"),
        ("أعطى ني ه", "PRON", "bee"),
    ],
)
def test_roles(tokens, last_tag, roles):
    forms = tokens.split()
    tags = [None] * (len(forms) - 1) + [last_tag]
    assert "".join(role[0] for role in infer_roles(forms, tags)) == roles


def test_marked_tokens_make_words():
    forms = ["و+", "ل+", "المدرسة", "ل+", '"', "غرفة", "+ها", "C++", "+5", "Ca2+", "+/+", "+"]
    sentence = sentence_from_marked(forms)
    assert sentence.text == 'وللمدرسة ل" غرفتها C++ +5 Ca2+ +/+ +'
    assert [marked_form(token) for token in sentence.tokens] == forms
    assert [sentence.text[t.start : t.end] for t in sentence.tokens[:3]] == ["و", "ل", "لمدرسة"]


def test_joining_spells_the_treebanks_words(corpora):
    def key(form):
        return normalize_alif(strip_diacritics(form)).replace("ى", "ي")

    sentences = read_conll(corpora / "padt" / "dev.conllu.xz")
    words = [word for sentence in sentences for word in sentence.words if len(word.tokens) > 1]
    right = sum(key(join_tokens([t.form for t in word.tokens])) == key(word.form) for word in words)
    assert right / len(words) > 0.995
