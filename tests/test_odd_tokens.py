"""No token crashes the parser, vanishes or corrupts an output format."""

import json
import re
from html.parser import HTMLParser

import pytest

import shabaka
from shabaka.lattice.reading import read_lattices
from shabaka.treebank.brackets import parse_tree
from shabaka.treebank.forms import fixed_tags, model_key
from shabaka.treebank.reading import read_conll

# Each is one token, with the UPOS and the CATiB tag that its shape fixes.
SHAPED = {
    "X PROP": "CNN don't COVID-19 café Москва 北京 https://a.org/b_(c)?d=1&e=%7C www.a.org "
    "ali@a.org @ali #يوم_جميل ﷺ",
    "NUM NOM": "7 ٢٠٢٤ 3.5 ٣٫٥ 1,250.75 2015/5/24 10:30",
    "PUNCT PNX": "( ) [ ] { } « » \" ' _ - — … ؛ \\ ـ",
    "SYM PNX": "🙂 👩\u200d💻 👍🏽 🇪🇬 ❤\ufe0f \ufffd \u064e \u0654 \ue000 + = < > | ©",
    "SYM NOM": "% ٪ $ €",
}
TAGS = {form: tuple(tags.split()) for tags, forms in SHAPED.items() for form in forms.split()}
OTHERS = [
    *["#", "&", "*", "/", "½", "1\ufe0f\u20e3", "C++", "+5", "++", "و+", "+ها", "-LRB-", "(null)"],
    *["a\tb", "a\0b", "a\u2028b", "a\x85b", "a\x1cb", "<script>", "&amp;", "# text = x", "*T*"],
    *[
        "أفاستسقيناكموها",
        "وفبكاللوفبكالمدرستهماكمنا",
        "ه" * 400,
        "a" * 400 + "-",
        "ب" + "\u064e" * 400,
    ],
    *["الكت\ufffdب", "ﹰ", "ووو", "لل", "ال", "\u0600١٢"],
]
LINES = [
    *(f"{form} زار الوزير {form}" for form in [*TAGS, *OTHERS]),
    *[*TAGS, *OTHERS, "", " \t", "\u200f", "\ufeff", "نعم. لا! ربما؟", "", "انتهى"],
]
TEXT = "\n".join(LINES) + "\n"


def visible(text):
    return re.sub(r"[\s\0\u200f\ufeff]", "", text)


@pytest.fixture(scope="module")
def parser():
    return shabaka.load()


@pytest.fixture(scope="module")
def output(run):
    def output(target):
        return run("parse", "--from", "lines", "--to", target, stdin=TEXT).stdout

    return output


@pytest.fixture(scope="module")
def records(output):
    return [json.loads(line) for line in output("json").splitlines()]


def test_a_shape_fixes_its_tags_anywhere(records):
    found = {}
    for record in records:
        for token in record["tokens"]:
            if record["text"].split()[0] == token["form"] in TAGS:
                found.setdefault(token["form"], set()).add((token["upos"], token["xpos"]))
    assert found == {form: {tags} for form, tags in TAGS.items()}


def test_one_odd_token_is_no_fallback(records):
    assert [each["text"] for each in records if each["text"] in TAGS and each["fallbacks"]] == []


def test_all_of_a_kind_have_one_key():
    assert len({*map(model_key, ["https://a.org", "www.b.net/ب", "c@d.org", "@e", "#و"])}) == 1
    assert len({*map(model_key, ["🙂", "👍🏽", "🇪🇬", "\ufffd", "\u064e"])}) == 1
    assert {*map(model_key, ["1,250.5", "١٬٢٥٠٫٥", "۱,۲۵۰.۵", "１,２５０.５"])} == {"1,250.5"}
    assert len(model_key("ه" * 10_000)) == 300
    assert [fixed_tags(form) for form in ("كتاب", "كِتاب", "الـ20", "/", "")] == [None] * 5


def test_json_matches_the_lines_and_loses_nothing(records):
    assert [record["id"] for record in records] == [str(n + 1) for n in range(len(LINES))]
    for record, line in zip(records, LINES, strict=True):
        assert "".join(TEXT[t["start"] : t["end"]] for t in record["tokens"]) == visible(line)
        assert [token["head"] for token in record["tokens"]].count(0) == bool(visible(line))


def test_brackets_match_the_lines(output, records):
    for line, record in zip(output("brackets").splitlines(), records, strict=True):
        leaves = parse_tree(line).leaves() if line else []
        assert [leaf.form for leaf in leaves] == [token["form"] for token in record["tokens"]]


@pytest.mark.parametrize("target", ["conllu", "conllx"])
def test_conll_reads_back(output, records, tmp_path, target):
    text = output(target)
    assert all(line.count("\t") == 9 for line in text.splitlines() if line and line[0] != "#")
    (tmp_path / "output").write_text(text, "utf-8")
    found = {each.id: [t.form for t in each.tokens] for each in read_conll(tmp_path / "output")}
    assert found == {r["id"]: [t["form"] for t in r["tokens"]] for r in records if r["tokens"]}


def test_a_page_holds_them_as_text(run):
    class Page(HTMLParser):
        def handle_starttag(self, tag, attributes):
            tags.append(tag)

        def handle_data(self, data):
            texts.append(data)

    tags, texts, line = [], [], "<script> &amp; </svg> www.a.org/&lt;x \"'"
    Page().feed(run("parse", "--from", "text", "--to", "html", stdin=line).stdout)
    assert tags.count("script") == 1  # The page's own.
    assert any(line in text for text in texts)


@pytest.mark.parametrize("target", ["spmrl", "conllul"])
def test_lattices_read_back(run, target):
    def written(target):
        return run("lattice", "--from", "lines", "--to", target, stdin=TEXT).stdout.splitlines()

    expected = [[arc["form"] for arc in json.loads(line)["arcs"]] for line in written("json")]
    found = read_lattices(enumerate(written(target), 1), "output")
    assert [[arc.form for arc in each.arcs] for _, each in found] == list(filter(None, expected))


def test_given_tokens_match_the_lines(run):
    lines = run("parse", "--from", "tokens", "--to", "brackets", stdin=TEXT).stdout.splitlines()
    assert [bool(line and parse_tree(line)) for line in lines] == [*map(bool, map(visible, LINES))]


def test_half_a_surrogate_pair_is_a_token(parser):
    [sentence] = parser("وصل \ud83d الوزير")
    assert sentence.words[1].tokens[0].form == "\ud83d"


@pytest.mark.parametrize("form", ["", " ", "\u200f"])
def test_a_blank_given_token_is_refused(parser, form):
    with pytest.raises(shabaka.InputError, match="token 2 is blank"):
        parser.parse_tokens(["وصل", form])
