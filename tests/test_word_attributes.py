"""The kernel that describes words, against its slow twin."""

import random
from collections import Counter

import numpy as np
import plain_attributes as plain
import pytest

from shabaka.lattice.affixes import shape, stem_key, template
from shabaka.lattice.analysis import Analysis
from shabaka.lattice.builtin import BuiltinAnalyzer
from shabaka.lattice.features import COLUMNS, WORD_COLUMNS, Describer, Outside
from shabaka.lattice.lexicon import Counts, Lexicon, Observation
from shabaka.lattice.usage import Usage
from shabaka.parser_ext import crf, lexicon as attributes
from shabaka.treebank.clitics import join_tokens

HOSTS = "كتاب مدرسة أمر امر إعلان اعلان مستوى مستوي يستخدمون لجنة في ماء فلسطينيتين نية پارك"
OTHERS = ["12", "1234567", "3.5", "CNN", "؟", "<", "الة", "ة", "و", "ال", "وڤيديو", "بالـ"]


def random_analysis(generator):
    proclitics = generator.choice([(), (), ("و",), ("ل",), ("و", "ب")])
    enclitics = generator.choice([(), (), ("ه",), ("هم",)])
    host = generator.choice(HOSTS.split())
    if not enclitics and generator.random() < 0.4:
        host = "ال" + host
    return Analysis((*proclitics, host, *enclitics), len(proclitics))


def random_lexicon(generator):
    observations = Counter()
    for _ in range(60):
        analysis = random_analysis(generator)
        word = join_tokens(analysis.forms).replace("أ", generator.choice("اأ"))
        tag = generator.choice(["NOUN", "ADP", "X"])
        seen = Observation(word, analysis, tag, "", tag + generator.choice("ab"), ())
        observations[seen] += generator.choice([1, 1, 2, 5, 70])
    return Lexicon.learn(observations.items())


def hashes(row, columns):
    assert set(row) <= set(columns)
    return [plain.hashed(row.get(name, "")) for name in columns]


@pytest.mark.parametrize("seed", range(4))
def test_rows_are_those_of_the_twin(seed):
    generator = random.Random(seed)
    lexicon = random_lexicon(generator)
    words = [join_tokens(random_analysis(generator).forms) for _ in range(400)]
    usage = Usage.learn([" ".join(words)]) if seed else Usage.empty()
    describer, analyzer = Describer(lexicon, usage), BuiltinAnalyzer(lexicon)
    cases = [(word, analyzer.analyze(word)) for word in [*words[:80], "واعلان", "امر", *OTHERS]]
    cases += [("و12", [Analysis(("و", "12"), 1)]), ("xه", [Analysis(("x", "ه"))])]
    for word, analyses in cases:
        found, kinds, priors = describer.describe(word, analyses)
        first, *rows = np.frombuffer(found, np.uint32).reshape(len(kinds), -1).tolist()
        expected = hashes(plain.describe_word(lexicon, usage, word), WORD_COLUMNS)
        assert first == expected + [0] * (len(COLUMNS) - len(expected)), word
        expected_rows, expected_kinds, expected_priors = [], [crf.WORD], [0]
        for analysis in analyses:
            own, prior = plain.describe_analysis(lexicon, usage, word, analysis)
            expected_rows += [hashes(row, COLUMNS) for row in own]
            expected_kinds += [crf.FIRST_TOKEN] + [crf.LATER_TOKEN] * (len(own) - 1)
            expected_priors += [prior] + [0] * (len(own) - 1)
        assert rows == expected_rows, word
        assert list(kinds) == expected_kinds
        assert np.frombuffer(priors, np.float32).tolist() == expected_priors, word


def test_outside_fields_go_to_each_base():
    describer = Describer(random_lexicon(random.Random(0)), Usage.empty())
    analyses = [Analysis(("وكتب",)), Analysis(("و", "كتب"), 1)]
    outside = [Outside("-", "", "", ""), Outside("2", "VERB", "NOUN VERB", "asp=p")]
    found = describer.describe("وكتب", analyses, outside)[0]
    fields = np.frombuffer(found, np.uint32).reshape(4, -1)[:, -len(Outside._fields) :].tolist()
    expected = [list(map(plain.hashed, each)) for each in outside]
    assert fields == [[0] * 4, expected[0], [0] * 4, expected[1]]


def test_shapes_are_those_of_the_twin():
    generator = random.Random(0)
    for _ in range(3000):
        letters = generator.choices("التنيسمةوكءxﻻ", k=generator.randint(0, 9))
        form = generator.choice(["", "ال"]) + "".join(letters)
        assert shape(form) == plain.shape(form)
        assert stem_key(form) == plain.stem_key(form)
        assert template(form) == plain.template(form)


@pytest.mark.parametrize("counts", [{}, {"ب": {"x": 1}, "بب": {'"': 7, "\\": 2}}])
def test_a_table_survives_storage(counts):
    table = Counts.of({key: Counter(values) for key, values in counts.items()})
    table = Counts.from_section(table.to_section())
    assert {key: table[key] for key in ("", "ب", "بب", "ببب", "\ud800") if key in table} == counts


@pytest.mark.parametrize("rows", [b"", b"x", b"x 1 ", b"x -1", b" 1", b"x 1\nx 1", b"x 1234567890"])
def test_a_malformed_table_is_refused(rows):
    with pytest.raises(ValueError):
        attributes.CountTable(b"key", rows)


def test_an_analysis_without_its_base_is_refused():
    describer = Describer(random_lexicon(random.Random(0)), Usage.empty())
    with pytest.raises(ValueError):
        describer.describe("كتب", [Analysis(("كتب",), 1)])
