import json
import pickle

import pytest

import shabaka
from shabaka.lattice.analysis import Analysis, Reading
from shabaka.lattice.glossary import Entry, Glossary
from shabaka.model import Model
from shabaka.treebank.words import sentence_from_marked

ROWS = [
    ["يكتب", "يكتب", "يَكتُب", "PROPN"],  # A verb to any model.
    ["وزير", "و+ زير", "زِير", "NOUN"],
    ["زورقلة", "", "زَورَقَلة", "NOUN"],
    ["الوزرق", "الوزرق", "", "ADJ"],
    ["فرمت", "فرمت", "فَرمَتَ", "VERB"],
    ["أوزرق", "أوزرق", "أُوزرَق", "PROPN"],
    ["لقد", "ل قد", "لَ قَدْ", "INTJ ADV"],
    ["CNN", "CNN", "سي إن إن", "PROPN"],
]
# A word, its tokens, and which of them has what lemma and tag.
CASES = [
    ("يكتب", "يكتب", 0, "يَكتُب", "PROPN"),
    ("يَكْتُبُ", "يكتب", 0, "يَكتُب", "PROPN"),
    ("وليكتب", "و ل يكتب", 2, "يَكتُب", "PROPN"),
    ("وزير", "و زير", 1, "زِير", "NOUN"),
    ("بزورقلتها", "ب زورقلة ها", 1, "زَورَقَلة", "NOUN"),
    ("فرمتهما", "فرمت هما", 0, "فَرمَتَ", "VERB"),
    ("باوزرق", "ب أوزرق", 1, "أُوزرَق", "PROPN"),
    ("ولقد", "و ل قد", 1, "لَ", "INTJ"),
    ("ولقد", "و ل قد", 2, "قَدْ", "ADV"),
    ("CNN", "CNN", 0, "سي إن إن", "PROPN"),
]


def table(rows, delimiter="\t", end="\n"):
    return "".join(delimiter.join(row) + end for row in rows)


def read(tmp_path, content):
    path = tmp_path / "names.tsv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return Glossary.read(path)


@pytest.fixture(scope="module")
def glossary(tmp_path_factory):
    path = tmp_path_factory.mktemp("glossary") / "names.tsv"
    path.write_text(table(ROWS), "utf-8")
    return path


@pytest.fixture(scope="module")
def bundled():
    return Model.load()


def second_word(parse, word):
    [sentence] = parse(f"قال {word} في البيت.")
    return sentence.words[1].tokens


@pytest.mark.parametrize("analyzer", ["builtin", "camel"])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        (None, {}),
        (None, {"scheme": "ud", "mode": "pipeline", "weights": "unigram"}),
        ("encoder", {}),
        ("encoder", {"scheme": "ud"}),
        ("all", {}),
    ],
)
def test_a_row_binds(fixtures, bundled, glossary, name, options, analyzer):
    model = Model.load(fixtures / "released" / f"{name}.shabaka") if name else bundled
    if analyzer == "camel":
        options = options | {"analyzer": analyzer, "camel_db": fixtures / "camel.db"}
    parser = shabaka.Parser(model, glossary=glossary, **options)
    for parse in (parser, parser.segment):
        for word, forms, place, lemma, upos in CASES:
            tokens = second_word(parse, word)
            assert (tokens[place].lemma, tokens[place].upos) == (lemma, upos), word
            if parse is not parser or "scheme" not in options:  # UD has its own spelling.
                assert " ".join(token.form for token in tokens) == forms
        assert [t.upos for t in second_word(parse, "للوزرق")][1:] == ["ADJ"]


def test_the_tree_follows_and_other_words_stay(bundled, glossary):
    bound, free = shabaka.Parser(bundled, glossary=glossary), shabaka.Parser(bundled)
    [name], [verb] = second_word(bound, "يكتب"), second_word(free, "يكتب")
    assert (name.xpos, verb.upos) == ("PROP", "VERB")
    assert "Person" not in name.feats and "Root" not in name.misc
    text = "وزار الوزير مدرستنا."
    assert bound(text)[0].to_json() == free(text)[0].to_json()


def readings(model, glossary, word):
    segmenter = shabaka.Parser(model, glossary=glossary).parts.segmenter
    [own] = segmenter.word_types.of([word])
    return {(" ".join(a.forms), r.tags[a.base]) for a in own.analyses for r in a.readings}


def test_known_words_are_not_taken_apart(tmp_path, bundled):
    names = read(
        tmp_path,
        table([[w, w, "", "PROPN"] for w in ("ريم", "علي", "بشار", "زورقل", "يزرق", "بحر")]),
    )
    assert {("ك ريم", "PROPN"), ("كريم", "ADJ")} <= readings(bundled, names, "كريم")
    assert readings(bundled, names, "وبشار") == {("و بشار", "PROPN")}
    assert readings(bundled, names, "زورقلنا") == {("زورقل نا", "PROPN")}
    for word in ("عليه", "على", "زورقلي", "سيزرق", "أبحر"):
        assert readings(bundled, names, word) == readings(bundled, None, word)


def test_rows_are_alternatives_and_keep_what_the_lexicon_knows(tmp_path, bundled):
    both = read(tmp_path, "كتب\t\tكتاب\nكتب\t\t\tPROPN\n")
    assert readings(bundled, both, "كتب") == {("كتب", "NOUN"), ("كتب", "PROPN")}
    parser = shabaka.Parser(bundled, glossary=read(tmp_path, "كتب\t\tكتاب\n"))
    [token] = second_word(parser, "كتب")
    assert (token.lemma, token.feats["Number"], token.misc["Root"]) == ("كتاب", "Plur", "ك.ت.ب")


def test_it_overrules_a_files_analyses(bundled, glossary):
    verb = Analysis(("يكتب",), 0, (Reading(("VERB",), "كَتَب"),))
    parser = shabaka.Parser(bundled, glossary=glossary)
    parsed = parser.parse_words(sentence_from_marked(["يكتب"]), [[verb]])
    assert (parsed.tokens[0].lemma, parsed.tokens[0].upos) == ("يَكتُب", "PROPN")


def test_a_pickled_parser_has_the_entries(tmp_path, arabic_model):
    read(tmp_path, table(ROWS))
    parser = shabaka.Parser(Model.load(arabic_model), glossary=tmp_path / "names.tsv")
    (tmp_path / "names.tsv").unlink()
    assert second_word(pickle.loads(pickle.dumps(parser)), "يكتب")[0].upos == "PROPN"


HEADER = ["Word", "Tokens", "Lemma", "POS"]


@pytest.mark.parametrize(
    "content",
    [
        table(ROWS, end="\r\n").encode("utf-16"),
        table([HEADER, *ROWS], ",", "\r\n").encode("utf-8-sig"),
        "sep=;\n" + table([[f'"{cell}"' for cell in row] for row in ROWS], ";"),
        table([["Our names, 2024"], ["", "", ""], HEADER, *ROWS, ["", "", ""]], end="\r"),
        table([["notes", *row[::-1]] for row in (HEADER, *ROWS)]),
        "# by hand\n" + table([[f"\u200f{c}\xa0" for c in row] + ["a, b"] for row in ROWS * 2]),
        table([[*row[:3], row[3].lower()] for row in ROWS]).replace("و+ زير", "و+زير"),
    ],
)
def test_files_as_spreadsheets_save_them(tmp_path, glossary, content):
    assert read(tmp_path, content) == Glossary.read(glossary)


@pytest.mark.parametrize(
    ("row", "entry"),
    [
        ("بَشّار", ("بشار", ("بشار",), 0, ("",), ("",))),
        ("بشار\tبشار\tPROPN", ("بشار", ("بشار",), 0, ("",), ("PROPN",))),
        ("سماؤه\tسماء ه\tسَماء", ("سماؤه", ("سماء", "ه"), 0, ("سَماء", ""), ("", ""))),
        ("بهم\tب+ هم\t_\tNOUN", ("بهم", ("ب", "هم"), 1, ("", ""), ("", "NOUN"))),
        ("بهم\tب هم", ("بهم", ("ب", "هم"), 0, ("", ""), ("", ""))),
        ("#وسم\t#وسم", ("#وسم", ("#وسم",), 0, ("",), ("",))),
    ],
)
def test_rows(tmp_path, row, entry):
    assert read(tmp_path, row).entries == (Entry(*entry),)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("بشار\tب شر", "do not spell"),
        ("بشار\t+ +", "do not spell"),
        ("عبد الله\tعبد الله", "not one word"),
        ("\tبشار", "no word"),
        ("بشار\t\t\tNAME", "no UPOS"),
        ("بشار\t\t\tADP NOUN", "2 tags"),
        ('"بشار\tبشار\nريم\tريم', "not one word"),
        ("word\ttokens\tkind", "'kind' is unclear"),
        ("بشار".encode("cp1256"), "not UTF-8"),
    ],
)
def test_a_bad_row_is_named_by_its_line(tmp_path, row, message):
    with pytest.raises(shabaka.InputError, match=rf"names\.tsv:3: .*{message}"):
        read(tmp_path, "ريم\tريم\n\n".encode() + (row if isinstance(row, bytes) else row.encode()))


def test_the_commands(run, glossary, arabic_model, latin_model):
    options = "--model", arabic_model, "--glossary", glossary, "--threads", 1
    assert run("segment", *options, stdin="وزير\n").stdout == "و+ زير\n"
    [arc] = json.loads(run("lattice", *options, "--to", "json", stdin="يكتب").stdout)["arcs"]
    assert (arc["lemma"], arc["upos"]) == ("يَكتُب", "PROPN")
    for command in ("parse", "segment", "lattice"):
        assert "also an input" in run(command, *options, "-o", glossary, status=2).stderr
    assert glossary.read_text("utf-8") == table(ROWS)
    assert "does nothing" in run("parse", *options, "--from", "tokens", status=2).stderr
    assert "gone.tsv" in run("parse", *options, "--glossary", "gone.tsv", status=2).stderr
    assert "no segmenter" in run("parse", *options, "--model", latin_model, status=2).stderr
