import random
from pathlib import Path

import pytest

from shabaka.treebank.conll import format_pairs, format_row
from shabaka.treebank.conllu import format_conllu
from shabaka.treebank.conllx import format_conllx
from shabaka.treebank.errors import InputError
from shabaka.treebank.reading import read_conll
from shabaka.treebank.sentence import Role, Sentence, Token, Word
from shabaka.treebank.words import marked_form

FIXTURES = Path(__file__).parent / "fixtures"
UD = (FIXTURES / "ud.conllu").read_text("utf-8")


@pytest.fixture
def read(tmp_path):
    def read(text):
        path = tmp_path / "in.conllu"
        path.write_bytes(text.encode())
        return list(read_conll(path))

    return read


def rows(*lines):
    return "".join("\t".join((line.split() + ["_"] * 10)[:10]) + "\n" for line in lines)


def test_conllu_gives_words_roles_and_offsets():
    first, second = read_conll(FIXTURES / "ud.conllu")
    assert [(word.form, word.space_after) for word in first.words] == [
        ("وذهبَ", True),
        ("للمدرسة", False),
        (".", True),
    ]
    assert [(t.start, t.end) for t in first.tokens] == [(0, 1), (1, 5), (6, 7), (7, 13), (13, 14)]
    assert [marked_form(token) for token in second.tokens] == ["نام", "في", "+ها"]
    assert (first.id, first.comments) == ("s1", {"newdoc id": "d1", "checked": None})


def test_conllu_is_written_as_it_was_read_but_for_offsets(read):
    sentences = read(UD)
    assert read("".join(map(format_conllu, sentences))) == sentences
    for token in (token for sentence in sentences for token in sentence.tokens):
        token.start = token.end = None
    assert "".join(map(format_conllu, sentences)) == UD


def test_token_forms_and_unusual_roles_read_back(read):
    words = [
        Word("كَتَبَ", [Token("كتب", 100, 106)]),
        Word("a|%ـ", [Token("a|%7C", 107, 111)]),
        Word("مما", [Token("من", 112, 113, Role.PROCLITIC), Token("ما", 113, 115)]),
    ]
    sentence = Sentence(words, "كَتَبَ a|%ـ مما", "1")
    written = format_conllu(sentence)
    assert "1\tكَتَبَ\t" in written
    assert read(written) == [sentence]


def test_breaks_in_the_text_cannot_break_the_table(read):
    sentence = Sentence([Word("a\tb", [Token("a\tb")])], "a\tb\n2\tc\u2028")
    [again] = read(format_conllu(sentence))
    assert (again.text, again.words[0].form) == ("a b 2 c", "a b")


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + UD.replace("\n", "\r\n"),
        UD.replace("\n", "\r"),
        UD.rstrip(),
        UD.replace("\n\n", "\n \n\n"),
        UD.replace("\n", "\t\t\n"),
        UD.replace("\t", " \t "),
        UD.replace("\t_", "\t"),
        UD.replace("5\t.", rows("4.1 x") + "5\t."),
    ],
)
def test_files_as_people_save_them(read, saved):
    assert read(saved) == read(UD)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1\ta\t_\n", ":1: .*10 columns"),
        (rows("1 a", "3 b"), ":2: .*token 2 is due"),
        (rows("1 a", "1 b"), ":2: .*blank line"),
        (rows("1 a _ _ _ _ 2"), ":1: the head is '2'"),
        (rows("1 a _ _ _ _ -1"), ":1: the head is '-1'"),
        (rows("1 a _ _ _ _ 0", "2 b _ _ _ _ 3", "3 c _ _ _ _ 2"), ":2: .*cycle"),
        (rows("1-3 ab", "1 a", "2 b"), ":1: a range line runs to token 3"),
        (rows("1-2 ab", "1 a", "2-3 bc", "2 b", "3 c"), ":3: the id is '2-3'"),
        (rows("1 a _ _ _ _ _ _ _ TokenRange=4"), ":1: TokenRange"),
    ],
)
def test_malformed_files(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_conllx_takes_its_words_from_the_text():
    [sentence] = read_conll(FIXTURES / "catib.conllx")
    assert [word.form for word in sentence.words] == ["وزارَ", "مدرستنا", "."]
    assert [(t.form, t.xpos) for t in sentence.words[1].tokens] == [("مدرسة", "NOM"), ("نا", "NOM")]
    assert format_conllx(sentence) == (FIXTURES / "catib.conllx").read_text("utf-8")


def test_conllx_survives_a_trip_through_conllu(read):
    sentences = list(read_conll(FIXTURES / "catib.conllx"))
    assert read(format_conllu(sentences[0])) == sentences


def test_conllx_without_text_or_all_its_marks(read):
    [sentence] = read(rows("1 و _ PRT", "2 مر _ VRB", "3 ب _ PRT", "4 ها _ NOM", "5 + _ PNX"))
    assert sentence.text == "ومر بها +"
    assert [marked_form(token) for token in sentence.tokens] == ["و+", "مر", "ب", "+ها", "+"]


def test_conllx_keeps_a_text_that_its_tokens_do_not_spell(read):
    [sentence] = read("# text = شيء آخر\n" + rows("1 و+ _ PRT", "2 مر _ VRB"))
    assert (sentence.text, sentence.comments) == ("ومر", {"source_text": "شيء آخر"})


def test_the_row_kernel_writes_what_plain_python_would():
    generator = random.Random(0)

    def text():
        return "".join(generator.choices("aب|= \t\n\u2028😀\udcff", k=generator.randrange(1, 4)))

    def maybe(value):
        return generator.choice([None, value])

    for _ in range(300):
        start, misc = maybe(generator.randrange(10**12)), {text(): maybe(text()) or ""}
        tags = [maybe(text()) for _ in range(3)]
        token = Token(text(), start, start, Role.BASE, *tags, {}, maybe(0), maybe(text()), misc)
        word = Word(token.form, [token], generator.random() < 0.5)
        items = [*misc.items(), *[("SpaceAfter", "No")] * (not word.space_after)]
        items += [("TokenRange", f"{start}:{start}")] * (start is not None)
        cells = None, token.head, token.relation, None, format_pairs(items)
        row = format_row(1, token.form, *tags, *cells)
        assert format_conllu(Sentence([word], "x")) == f"# text = x\n{row}\n"
