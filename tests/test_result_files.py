"""Results that write themselves, and are read back."""

import pytest

import shabaka
from shabaka import InputError, ModelError

TEXT = "وزار الوزير  مدرستنا (CNN).\n\nنام الولد."


@pytest.fixture(scope="module")
def parser(arabic_model):
    return shabaka.load(arabic_model)


@pytest.mark.parametrize(
    ("name", "target"), [("a.conllu", "conllu"), ("a.CONLLX", "conllx"), ("v1.2.ptb", "brackets")]
)
def test_a_file_is_the_commands_and_reads_back(run, arabic_model, parser, tmp_path, name, target):
    parsed, path = parser(TEXT), tmp_path / name
    parsed.write(path)
    written = path.read_text("utf-8")
    assert written == run("parse", "--model", arabic_model, "--to", target, stdin=TEXT).stdout
    assert written == "".join(getattr(each, f"to_{target}")() for each in parsed)
    again = shabaka.read(path)
    assert getattr(again, f"to_{target}")() == written
    for ours, theirs in zip(parsed, again, strict=True):
        assert [token.form for token in theirs.tokens] == [token.form for token in ours.tokens]
        assert theirs.parse is None and theirs.to_json()["words"] == [w.form for w in theirs.words]
        assert theirs._repr_html_().count("<svg") == 1


def test_a_correction_is_written_and_offsets_are_kept(parser, tmp_path):
    parsed = parser(TEXT)
    parsed[1].tokens[1].lemma = "وَلَد"
    parsed.write(tmp_path / "a.conllu.gz")
    assert (tmp_path / "a.conllu.gz").read_bytes().startswith(b"\x1f\x8b")
    token = shabaka.read(tmp_path / "a.conllu.gz")[1].tokens[1]
    assert (token.lemma, TEXT[token.start : token.end]) == ("وَلَد", "الولد")


def test_a_file_from_windows_reads_alike(parser, tmp_path):
    written = parser(TEXT).to_conllu()
    (tmp_path / "a.txt").write_text(written, "utf-16", newline="\r\n")
    assert shabaka.read(tmp_path / "a.txt", encoding="utf-16").to_conllu() == written
    with pytest.raises(InputError, match=r"a\.txt:1: .*encoding"):
        shabaka.read(tmp_path / "a.txt")


def test_what_cannot_be_written_leaves_the_file_alone(parser, fixtures, tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("mine")
    with pytest.raises(InputError, match="suffix names no format"):
        parser(TEXT).write(path)
    with pytest.raises(InputError, match="'json' is no format"):
        parser(TEXT).write(path, "json")
    with pytest.raises(ModelError, match="no tree"):
        parser.segment(TEXT).write(path, "brackets")
    with pytest.raises(InputError, match="CATiB"):
        shabaka.read(fixtures / "ud.conllu").write(path, "conllx")
    assert path.read_text() == "mine" and list(tmp_path.iterdir()) == [path]


def test_given_words_are_segmented_but_never_split_or_joined(parser):
    sentence = parser.parse_words(iter(["\u200fوزار ", "الوزير", "مدرستنا", "."]))
    assert sentence.to_conllx() == parser("وزار الوزير مدرستنا .")[0].to_conllx().replace(
        "# sent_id = 1\n", ""
    )
    assert sentence.text[sentence.tokens[3].start : sentence.tokens[3].end] == "مدرست"
    words = ["نام", ".", "2", "-", "1", "25%"]
    assert [word.form for word in parser.parse_words(words).words] == words


@pytest.mark.parametrize(
    ("words", "error", "message"),
    [
        ("نام الولد", TypeError, "list of words"),
        (["نام", " "], InputError, "word 2 is blank"),
        (["عبد الله"], InputError, "word 1 has a space"),
        ([], InputError, "no words"),
    ],
)
def test_wrong_words_are_refused(parser, words, error, message):
    with pytest.raises(error, match=message):
        parser.parse_words(words)
