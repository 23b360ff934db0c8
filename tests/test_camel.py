import json
import lzma
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import pytest

import shabaka
from shabaka.lattice.camel import FEATURES, CamelAnalyzer
from shabaka.lattice.lattice import words_on_path
from shabaka.lattice.normalization import Normalization
from shabaka.treebank.errors import InputError
from shabaka.treebank.forms import clean, is_plain
from shabaka.treebank.reading import read_conll

needs_camel = pytest.mark.skipif(not find_spec("camel_tools"), reason="needs the extra camel")

# Entries written for these tests, in CAMeL's format.
SMALL_DATABASE = """###DEFINES###
DEFINE diac diac:*open*
DEFINE d3tok d3tok:*open*
###DEFAULTS###
###ORDER###
ORDER diac
###TOKENIZATIONS###
###STEMBACKOFF###
###PREFIXES###
\tNone\t
و\tAnd\tdiac:وَ d3tok:وَ+_ ud:CCONJ
###SUFFIXES###
\tNone\t
###STEMS###
قط\tNoun\tdiac:قِطّ d3tok:قِطّ lex:قِطّ pos:noun gloss:cat
###TABLE AB###
None Noun
And Noun
###TABLE BC###
Noun None
###TABLE AC###
None None
And None
"""

OFFLINE = """
import sys

def refuse(event, arguments):
    if event.startswith("socket."):
        raise SystemExit(f"the network was touched: {event}")

sys.addaudithook(refuse)
from shabaka.lattice.camel import CamelAnalyzer

[analysis] = CamelAnalyzer(*sys.argv[1:]).analyze("وقط")
print(ascii(dict(analysis.readings[0].misc)["Gloss"]), len(analysis.forms))
assert not {"torch", "camel_tools"} & set(sys.modules)
"""

CAMELS_OWN = """
import json, sys
from camel_tools.morphology.analyzer import Analyzer
from camel_tools.morphology.database import MorphologyDB

analyzer = Analyzer(MorphologyDB(sys.argv[1]))
json.dump([analyzer.analyze(word) for word in json.load(sys.stdin)], sys.stdout)
"""


def run(script, home, *arguments, stdin="", **variables):
    environment = {key: value for key, value in os.environ.items() if key != "CAMELTOOLS_DATA"}
    environment |= {"HOME": str(home), "USERPROFILE": str(home), **variables}
    command = [sys.executable, "-P", "-c", script, *map(str, arguments)]
    done = subprocess.run(command, input=stdin, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def database(corpora, tmp_path_factory):
    path = tmp_path_factory.mktemp("camel") / "morphology.db"
    with lzma.open(corpora / "calima-msa-r13/morphology.db.xz") as packed, path.open("wb") as file:
        shutil.copyfileobj(packed, file)
    return path


@pytest.fixture(scope="module")
def analyzer(database):
    return CamelAnalyzer(database)


@pytest.fixture(scope="module")
def words(corpora):
    text = (corpora / "padt/dev.txt").read_text(encoding="utf-8")
    return sorted(set(filter(is_plain, map(clean, text.split()))))[::3]


def test_no_network_and_nothing_in_the_home_folder(tmp_path):
    home, file = tmp_path / "home", tmp_path / "small.db"
    home.mkdir()
    file.write_text(SMALL_DATABASE, encoding="utf-8")
    assert run(OFFLINE, home, file) == "'cat' 2\n"
    assert not list(home.iterdir())


@pytest.mark.parametrize("is_moved", [False, True])
def test_the_installed_database_is_found(tmp_path, is_moved):
    default = "AppData/Roaming/camel_tools" if sys.platform == "win32" else ".camel_tools"
    root = tmp_path / ("elsewhere" if is_moved else default)
    folder = root / "data/morphology_db/calima-msa-r13"
    folder.mkdir(parents=True)
    (folder / "morphology.db").write_text(SMALL_DATABASE, encoding="utf-8")
    variables = {"CAMELTOOLS_DATA": str(root)} if is_moved else {}
    assert run(OFFLINE, tmp_path, **variables) == "'cat' 2\n"


def test_a_missing_database_gets_its_command(tmp_path, monkeypatch):
    monkeypatch.setenv("CAMELTOOLS_DATA", str(tmp_path))
    for path in (None, tmp_path, tmp_path / "absent.db"):
        with pytest.raises(InputError, match="camel_data -i morphology-db-msa-r13"):
            CamelAnalyzer(path)


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ("", ""),
        ("some text\n", ""),
        (SMALL_DATABASE.partition("###TABLE AC")[0], ""),
        (SMALL_DATABASE.replace(" lex:", " lux:"), ":15"),
        (SMALL_DATABASE.replace("gloss:", "pos_lex_logprob:"), ":15"),
        (SMALL_DATABASE.replace("And Noun", "And"), ":18"),
    ],
    ids=["empty", "text", "cut short", "no lemma", "no number", "half a pair"],
)
def test_a_file_that_is_no_database(tmp_path, content, line):
    (tmp_path / "bad.db").write_text(content, "utf-8")
    with pytest.raises(InputError, match=rf"bad\.db{line}: this is not a whole CAMeL database"):
        CamelAnalyzer(tmp_path / "bad.db")


def test_a_compressed_database_saved_on_windows(tmp_path):
    content = SMALL_DATABASE.replace("\n", "\r\n").encode("utf-8-sig")
    (tmp_path / "small.db.xz").write_bytes(lzma.compress(content))
    [analysis] = CamelAnalyzer(tmp_path / "small.db.xz").analyze("وقط")
    assert analysis.forms == ("وَ", "قِطّ")


def test_written_vowels_reach_the_database_unless_they_rule_out_all(fixtures):
    parser = shabaka.load(analyzer="camel", camel_db=fixtures / "camel.db")
    words = ["المدرسة", "المُدَرِّسَة", "المِدْرسة", "الزِّير"]
    lemmas = [
        {r.lemma for each in word.analyses for r in each.readings if "Diac" in dict(r.misc)}
        for word in parser.parts.segmenter.word_types.of(words)
    ]
    both = {"مَدْرَسَة", "مُدَرِّس"}
    assert lemmas == [both, {"مُدَرِّس"}, both, {"زِير"}]


def test_the_shadda_after_the_article_contradicts_nothing(analyzer):
    def lemmas(word):
        return {r.lemma for each in analyzer.analyze(word) for r in each.readings}

    assert lemmas("الشِّعْر") == {"شِعْر"} < lemmas("الشعر")


@needs_camel
def test_the_analyses_are_camels_own(analyzer, database, words, tmp_path):
    catalogue = {"version": "1.6", "packages": {}, "components": {}}
    (tmp_path / "catalogue.json").write_text(json.dumps(catalogue))
    output = run(
        CAMELS_OWN, tmp_path, database, stdin=json.dumps(words), CAMELTOOLS_DATA=str(tmp_path)
    )
    fields = ("lex", *FEATURES, "diac", "root", "pattern", "stemgloss")
    assert len(words) > 1000
    for word, found, theirs in zip(
        words, analyzer.analyze_all(words), json.loads(output), strict=True
    ):
        ours = [
            (each, (r.lemma, *dict(r.feats).values(), *dict(r.misc).values()))
            for each in found
            for r in each.readings
        ]
        expected = [tuple(each[key] for key in fields if each[key]) for each in theirs]
        assert sorted(values for _, values in ours) == sorted(expected), word
        tokens = {(" ".join(each.forms), values) for each, values in ours}
        for each, values in zip(theirs, expected, strict=True):
            # CAMeL's tokens lose the pronoun of a few suffixes.
            if each["enc0"] == "0" or "_+" in each["d3tok"]:
                assert (each["d3tok"].replace("+_", " ").replace("_+", " "), values) in tokens


def test_every_token_has_letters_and_a_place_for_its_tag(analyzer, words):
    normalization = Normalization.learn([])
    for word in words:
        for each in normalization.apply(word, analyzer.analyze(word)):
            assert all(map(is_plain, each.forms)), word
            assert all(len(reading.tags) == len(each.forms) for reading in each.readings), word


def test_a_reading_has_functional_features(analyzer):
    word = "وللكتب"
    best = Normalization.learn([]).apply(word, analyzer.analyze(word))[0]
    reading = best.readings[0]
    assert (best.forms, reading.tags[1:]) == (("و", "ل", "الكتب"), ("ADP", "NOUN"))
    feats, misc = dict(reading.feats), dict(reading.misc)
    assert (clean(reading.lemma), feats["num"], feats["rat"]) == ("كتاب", "p", "i")
    assert (clean(misc["Diac"]), misc["Root"]) == (word, "ك.ت.ب")
    assert "book" in misc["Gloss"] and "1" in misc["Pattern"]


@pytest.mark.parametrize("word", ["زقفخثص", "NOAN", "25", "،", "", "ب" * 200])
def test_unknown_words_have_no_analyses(analyzer, word):
    assert analyzer.analyze(word) == []


def test_threads_may_share_it(analyzer, words):
    def describe(word):
        found = analyzer.analyze(word)
        return [(each.forms, [dict(r.misc) for r in each.readings]) for each in found]

    with ThreadPoolExecutor(4) as pool:
        shared = list(pool.map(describe, words[:200] * 2))
    assert shared == list(map(describe, words[:200])) * 2


def test_parsing_adds_the_readings_and_splits_unknown_words(database):
    [sentence] = shabaka.load(analyzer="camel", camel_db=database)("قرأ الولد الكتب وبالزقفخثص.")
    books = sentence.words[2].tokens[0]
    assert (clean(books.lemma), books.misc["Root"]) == ("كتاب", "ك.ت.ب")
    assert (books.analysis["num"], books.analysis["rat"]) == ("p", "i")
    assert {"Diac", "Pattern", "Gloss"} <= books.misc.keys() and "gen" in books.analysis
    unknown = {arc.form for arc in sentence.lattice.arcs if arc.word == 3}
    assert "و" in unknown


def test_the_bundled_model_is_nearly_as_accurate_with_it(analyzer, corpora):
    sentences = list(read_conll(corpora / "padt/dev.conllu.xz"))

    def right(parser):
        forms = tags = 0
        for sentence in sentences:
            path = parser.parts.segmenter.lattice(sentence).best_path()
            guesses = words_on_path(sentence.words, path, treebank_spelling=True)
            for gold, guess in zip(sentence.words, guesses, strict=True):
                if [t.form for t in gold.tokens] == [t.form for t in guess.tokens]:
                    forms += len(gold.tokens)
                    tags += sum(
                        a.upos == b.upos for a, b in zip(gold.tokens, guess.tokens, strict=True)
                    )
        return forms, tags

    builtin, camel = right(shabaka.load()), right(shabaka.load(analyzer=analyzer))
    # The model was trained on its own lexicon, which has the treebank's words and tags.
    assert camel[0] >= 0.995 * builtin[0] and camel[1] >= 0.97 * builtin[1]


def test_a_split_that_it_lacks_stays_as_unlikely_as_the_lexicon_finds_it(analyzer):
    [sentence] = shabaka.load(analyzer=analyzer)("وصل الوفد الذي زار المدينة")
    assert [arc.form for arc in sentence.lattice.arcs if arc.word == 2] == ["الذي"]
