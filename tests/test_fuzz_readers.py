"""A damaged file is refused with its name, or is read and goes through every later stage."""

import bz2
import gzip
import lzma
import random

import pytest
from fuzzing import ROUNDS, damaged_bytes, damaged_text

import shabaka
from shabaka.grammar.conversion import with_brackets, with_catib
from shabaka.lattice.analysis_files import load_analyses
from shabaka.lattice.formats import FORMATS, format_lattice
from shabaka.lattice.madamira import read_madamira
from shabaka.lattice.reading import read_lattices
from shabaka.treebank.brackets import parse_tree
from shabaka.treebank.conllu import format_conllu
from shabaka.treebank.conllx import format_conllx
from shabaka.treebank.errors import InputError
from shabaka.treebank.files import numbered_lines, read_lines
from shabaka.treebank.reading import ReadOptions, read_conll, read_treebank
from shabaka.treebank.words import split_tokens

TEXT = "وزار الوزير مدرستنا في 2015/5/24.\nقال د. سمير: «وذهب للبيت» (www.a.org) 🙂\n"


@pytest.fixture(scope="module")
def parser(arabic_model):
    return shabaka.load(arabic_model)


@pytest.fixture
def fuzz(tmp_path):
    """Give damaged copies of a text to `use`, and count those that it refuses."""

    def fuzz(text, use, rounds=150):
        path, failures, refused = tmp_path / "sample", {}, 0
        for seed in range(rounds * ROUNDS):
            path.write_text(damaged_text(text, random.Random(seed)), "utf-8", newline="")
            try:
                use(path)
            except InputError as error:
                refused += 1
                if error.place is None:
                    failures.setdefault(f"no place: {error}"[:60], seed)
            except Exception as error:
                failures.setdefault(repr(error)[:200], seed)
        assert failures == {}
        return refused / (rounds * ROUNDS)

    return fuzz


@pytest.fixture
def check(tmp_path):
    """What the parser gives must read back."""

    def check(sentence):
        count, path = len(sentence.tokens), tmp_path / "output"
        assert len(parse_tree(str(sentence.tree)).leaves()) == count
        for text in (format_conllu(sentence), format_conllx(sentence)):
            path.write_text(text, "utf-8")
            assert [len(each.tokens) for each in read_conll(path)] == [count]

    return check


@pytest.mark.parametrize(
    "name", ["ud.conllu", "catib.conllx", "spmrl.ptb", "patb/with-vowel/doc.0002.tree", "latin.ptb"]
)
@pytest.mark.parametrize("skip", [False, True])
def test_treebanks(fuzz, fixtures, name, skip):
    def convert(path):
        treebank = read_treebank([path], ReadOptions(skip_malformed=skip))
        for sentence in treebank.sentences:
            format_conllx(with_catib(sentence, treebank.kind))
            parse_tree(str(with_brackets(sentence, treebank.kind).tree))

    assert fuzz((fixtures / name).read_text("utf-8"), convert) < 1


@pytest.mark.parametrize("name", ["ud.conllu", "catib.conllx"])
def test_given_conll_tokens(fuzz, fixtures, parser, check, name):
    def parse(path):
        for sentence in read_conll(path):
            check(parser.parse_tokens(sentence))

    assert 0 < fuzz((fixtures / name).read_text("utf-8"), parse) < 1


def test_raw_text_and_tokens_are_never_refused(fuzz, parser, check):
    def parse(path):
        text = path.read_text("utf-8")
        for sentence in parser(text):
            check(sentence)
        if tokens := split_tokens(text):
            check(parser.parse_tokens(tokens))

    assert fuzz(TEXT, parse, 100) == 0


@pytest.mark.parametrize("format", ["spmrl", "conllul"])
def test_lattices(fuzz, arabic_model, parser, check, format):
    def parse(path):
        for sentence, lattice in read_lattices(numbered_lines(path), "sample", warn=print):
            check(parser.parse_lattice(sentence, lattice))
            for name in FORMATS:
                format_lattice(sentence, lattice, name)

    [sentence] = shabaka.load(arabic_model, threshold=0, top_k=3)("وزار وزيرهم للبيت.")
    assert 0 < fuzz(format_lattice(sentence, sentence.lattice, format), parse, 200) < 1


@pytest.mark.parametrize("name", ["catib.mada", "catib.mada.xml"])
def test_madamira(fuzz, fixtures, parser, check, name):
    gold = list(read_conll(fixtures / "catib.conllx"))

    def parse(path):
        for sentence, analyses in read_madamira(numbered_lines(path), "sample"):
            if sentence.words:
                check(parser.parse_words(sentence, analyses))
        load_analyses(path, gold)

    assert 0 < fuzz((fixtures / name).read_text("utf-8"), parse) < 1


def test_the_raw_text_and_the_document_list_of_a_treebank(fuzz, fixtures):
    folder = fixtures / "patb" / "with-vowel"
    text = "\n".join(sentence.text for sentence in read_treebank([folder]).sentences)
    assert 0 < fuzz(text, lambda path: read_treebank([folder], ReadOptions(raw=path)), 60) < 1
    names = "doc.0001\ndoc.0002.tree\n"
    assert 0 < fuzz(names, lambda p: read_treebank([folder], ReadOptions(documents=p)), 60) < 1


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
def test_a_damaged_archive_is_refused_or_whole(tmp_path, compress):
    content, path, refused = compress(TEXT.encode()), tmp_path / "sample", 0
    for seed in range(60 * ROUNDS):
        path.write_bytes(content[:6] + damaged_bytes(content[6:], random.Random(seed)))
        try:
            assert "".join(read_lines(path)) == TEXT
        except InputError:
            refused += 1
    assert refused
