"""Arc weights, predicted tags, and outside evidence."""

import math
import random
from collections import defaultdict
from pathlib import Path

import networkx
import numpy as np
import pytest
from plain_attributes import usage_of

from shabaka.lattice.analysis import Analysis, Reading
from shabaka.lattice.lattice import Arc, Lattice, words_on_path
from shabaka.lattice.segmenter import Segmenter
from shabaka.lattice.settings import LatticeOptions, Settings
from shabaka.lattice.training import train_segmenter
from shabaka.lattice.usage import Usage
from shabaka.storage.section import ModelError
from shabaka.treebank.arabic import normalize_alif
from shabaka.treebank.clitics import infer_roles, join_tokens
from shabaka.treebank.errors import InputError
from shabaka.treebank.forms import clean, fold
from shabaka.treebank.reading import read_conll, read_treebank
from shabaka.treebank.sentence import Sentence, Token, Word

FIXTURES = Path(__file__).parent / "fixtures"
TREEBANK = [
    "ذهب/VERB الولد/NOUN/Nom إلى/ADP المدرسة/NOUN/Gen",
    "خاتم/NOUN/Nom من/ADP ذهب/NOUN/Gen",
    "و/CCONJ+هٰذا/DET كتاب/NOUN/Nom+ه/PRON/Gen",
    "وصل/VERB المعلم/NOUN/Nom ب/ADP+القطار/NOUN/Gen",
    "نظر/VERB الوزير/NOUN/Nom إلى/ADP الولد/NOUN/Gen",
] * 2
UNPRUNED = LatticeOptions(threshold=None)


def trained_on(*data):
    return train_segmenter(*data)[0]


def gold(line):
    words = []
    for marked in line.split():
        fields = [token.split("/") for token in marked.split("+")]
        forms = [form for form, *_ in fields]
        roles = infer_roles(forms, [upos for _, upos, *_ in fields])
        tokens = [
            Token(form, role=role, upos=upos, feats={"Case": case[0]} if case else {})
            for (form, upos, *case), role in zip(fields, roles, strict=True)
        ]
        words.append(Word(clean(join_tokens(forms)), tokens))
    return Sentence(words)


def words(segmenter, text):
    return segmenter.split(text, 0, "line")[0]


def paths(segmenter, text, analyses=None):
    """The weight of each segmentation."""
    lattice = segmenter.lattice(words(segmenter, text), analyses)
    graph, found = lattice.to_networkx(), {}
    for edges in networkx.all_simple_edge_paths(graph, 0, lattice.last_node):
        arcs = [graph.edges[edge] for edge in edges]
        found[" ".join(arc["form"] for arc in arcs)] = sum(arc["weight"] for arc in arcs)
    return found


def labels(arcs):
    return ["-".join([arc.hint, *(value for _, value in arc.feats)]) for arc in arcs]


@pytest.fixture(scope="module")
def segmenter():
    return trained_on(map(gold, TREEBANK))


def test_context_decides_tags_and_features(segmenter):
    def best(text):
        return labels(segmenter.lattice(words(segmenter, text)).best_path())

    assert best("ذهب الوزير إلى الولد") == ["VERB", "NOUN-Nom", "ADP", "NOUN-Gen"]
    assert best("كتاب من ذهب") == ["NOUN-Nom", "ADP", "NOUN-Gen"]


def test_tokens_get_predictions_in_either_spelling(segmenter):
    sentence = words(segmenter, "وصل المعلمُ وهذا")
    path = segmenter.lattice(sentence).best_path()
    plain, own = (Sentence(words_on_path(sentence.words, path, flag)) for flag in (False, True))
    assert [token.form for token in plain.tokens] == ["وصل", "المعلم", "و", "هذا"]
    assert [token.form for token in own.tokens] == ["وصل", "المعلمُ", "و", "هٰذا"]
    assert (plain.tokens[1].upos, plain.tokens[1].feats) == ("NOUN", {"Case": "Nom"})
    assert all(arc.tag is None for arc in path)


@pytest.mark.parametrize("weights", ["contextual", "unigram"])
def test_weights_are_log_probabilities(segmenter, weights):
    found = paths(segmenter.using(None, LatticeOptions(weights, None, None)), "وبيتهم وصل")
    assert len(found) > 4
    assert sum(map(math.exp, found.values())) == pytest.approx(1)


def test_only_contextual_weights_depend_on_neighbours(segmenter):
    def after(weights, word):
        chosen = segmenter.using(None, LatticeOptions(weights, None, None))
        return paths(chosen, f"{word} وصل")[f"{word} وصل"]

    assert after("unigram", "من") == after("unigram", "ذهب") < 0
    assert after("contextual", "من") != after("contextual", "ذهب")
    assert after("unweighted", "من") == 0


def test_top_k_keeps_the_likeliest(segmenter):
    every = paths(segmenter.using(None, UNPRUNED), "وبيتهم")
    kept = paths(segmenter.using(None, LatticeOptions(top_k=3, threshold=None)), "وبيتهم")
    assert set(kept) == set(sorted(every, key=every.get)[-3:])


@pytest.mark.parametrize("options", [{"weights": "none"}, {"top_k": 0}, {"threshold": math.nan}])
def test_senseless_options_are_refused(options):
    with pytest.raises(InputError):
        LatticeOptions(**options)


def test_readings_count_in_a_model_trained_without_them(segmenter):
    whole, split = Analysis(("وجبل",)), Analysis(("و", "جبل"), 1)

    def weight(whole_score, split_score):
        given = [
            each if score is None else each._replace(readings=(Reading((), score=score),))
            for each, score in ((whole, whole_score), (split, split_score))
        ]
        return paths(segmenter.using(None, UNPRUNED), "وجبل", [given])["و جبل"]

    assert weight(0, None) < weight(0, -3) < weight(None, None) < weight(None, 0)


def test_the_reading_that_fits_the_prediction_is_chosen(segmenter):
    readings = (
        Reading(("VERB",), "ذَهَب"),
        Reading(("NOUN",), "nominative", (("cas", "n"),)),
        Reading(("NOUN",), "genitive", (("cas", "g"),), (("Gloss", "gold"),)),
    )
    sentence = words(segmenter, "خاتم من ذهب")
    lattice = segmenter.lattice(sentence, [[], [], [Analysis(("ذهب",), 0, readings)]])
    token = words_on_path(sentence.words, lattice.best_path())[2].tokens[0]
    assert (token.lemma, token.misc, token.analysis["cas"]) == ("genitive", {"Gloss": "gold"}, "g")


def test_training_learns_how_to_read_an_analyzer():
    """Nothing but the reading tells these words' tags, and it always names the wrong one."""
    generator = random.Random(0)
    tags = generator.choices(["NOUN", "VERB"], k=300)
    forms = ["".join(generator.choices("جحخدذرزشصضطظ", k=5)) for _ in tags]
    wrong = {"NOUN": "VERB", "VERB": "NOUN"}
    sentences = [gold(f"{form}/{tag}") for form, tag in zip(forms, tags, strict=True)]
    given = [
        [[Analysis((form,), 0, (Reading((wrong[tag],)),))]]
        for form, tag in zip(forms, tags, strict=True)
    ]
    trained = trained_on(sentences[:260], given[:260])
    found = [trained.lattice(*pair).arcs[0].upos for pair in zip(sentences, given, strict=True)]
    assert np.mean(np.array(found[260:]) == tags[260:]) > 0.8


def test_tagging_keeps_the_arcs(segmenter):
    arcs = [
        Arc(0, 1, "المعلمُ", 0.0, 0),
        Arc(1, 2, "ب", -0.1, 1, tag="IN"),
        Arc(1, 3, "بالقطار", -2.0, 1),
        Arc(2, 3, "القطار", 0.0, 1),
    ]
    tagged = segmenter.tag(Lattice(arcs))
    assert [arc[:9] for arc in tagged.arcs] == [arc[:9] for arc in arcs]
    assert labels(tagged.best_path()) == ["NOUN-Nom", "ADP", "NOUN-Gen"]
    assert all(arc.upos for arc in tagged.arcs)
    assert segmenter.tag(Lattice([])) == Lattice([])


def test_unmarked_clitics_are_tagged_as_clitics(segmenter):
    sentence = gold(TREEBANK[2])
    loose = segmenter.tag(Lattice.from_tokens([token.form for token in sentence.tokens]))
    assert labels(loose.arcs) == ["CCONJ", "DET", "NOUN-Nom", "PRON-Gen"]
    assert [arc.word for arc in loose.arcs] == [0, 1, 2, 3]


def test_tagging_takes_a_word_with_countless_paths_and_odd_forms(segmenter):
    forms = ["ب", "a\tb\nc", " ", "", "ـ"]
    arcs = [Arc(node, node + 1, form) for node in range(40) for form in forms]
    assert all(arc.hint for arc in segmenter.tag(Lattice(arcs)).arcs)


def test_jackknifed_tags_come_from_models_that_never_saw_the_sentence():
    sentences = [*map(gold, TREEBANK), Sentence([]), gold("آه/INTJ آه/INTJ")]
    _, tagged = train_segmenter(sentences)
    assert [len(each.arcs) for each in tagged] == [len(each.tokens) for each in sentences]
    assert labels(tagged[0].arcs) == ["VERB", "NOUN-Nom", "ADP", "NOUN-Gen"]
    assert "INTJ" not in [arc.upos for arc in tagged[-1].arcs]


def test_threads_change_nothing():
    (one, tags), (two, same) = (train_segmenter(map(gold, TREEBANK), None, n) for n in (1, 2))
    stored = [each.to_section().parts["weights"].arrays["steps"] for each in (one, two)]
    assert np.array_equal(*stored)
    assert tags == same


def test_rare_labels_give_way_to_the_nearest():
    trained, _ = train_segmenter(map(gold, TREEBANK), settings=Settings(most_labels=3))
    lattice = trained.lattice(words(trained, "وهذا كتابه في المدرسة"))
    assert set(labels(lattice.arcs)) <= {"NOUN-Nom", "NOUN-Gen", "ADP"}


@pytest.mark.parametrize("name", ["patb/with-vowel", "catib.conllx", "spmrl.ptb"])
def test_other_treebanks_teach_their_own_tags(name):
    sentences = read_treebank([FIXTURES / name]).sentences
    trained = trained_on(sentences * 5)
    for sentence in sentences:
        arcs = trained.tag(Lattice.from_sentence(sentence)).arcs
        assert [arc.xpos for arc in arcs] == [token.xpos for token in sentence.tokens]


def test_damaged_weights_are_refused(segmenter):
    section = segmenter.to_section()
    section.parts["weights"].arrays["gaps"].fill(255)
    with pytest.raises(ModelError):
        Segmenter.from_section(section)


def test_raw_text_groups_words_by_their_neighbours():
    verbs, places = ["ذهب", "وصل", "رجع"], ["بغداد", "تونس", "دمشق"]
    lines = [f"ثم {verb} زيد إلى {place} ليلا" for verb in verbs for place in places]
    usage = Usage.from_section(Usage.learn(lines).to_section())
    clusters = [{usage_of(usage, fold(word))[2] for word in group} for group in (verbs, places)]
    assert len(clusters[0]) == len(clusters[1]) == 1
    assert clusters[0] != clusters[1]
    assert usage_of(usage, "ثم")[0] > usage_of(usage, "ذهب")[0]
    assert usage_of(usage, "غائب") is None


@pytest.fixture(scope="module")
def padt(corpora):
    """A model of a sixth of the training set, which only makes the tests harder, and dev."""
    train, dev = (
        list(read_conll(next((corpora / "padt").glob(f"{name}.conllu*"))))
        for name in ("train", "dev")
    )
    return train_segmenter(train[::6], settings=Settings(epochs=2))[0], dev


def analyses_of(lattice):
    """For each word, the probability of each of its analyses."""
    found, reached = defaultdict(dict), {0: [((), 0.0)]}
    ends = defaultdict(int)
    for arc in lattice.arcs:
        ends[arc.word] = max(ends[arc.word], arc.target)
    for arc in lattice.arcs:
        for forms, weight in reached[arc.source]:
            path = (*forms, normalize_alif(arc.form)), weight + arc.weight
            if arc.target == ends[arc.word]:
                found[arc.word][path[0]] = math.exp(path[1])
                reached[arc.target] = [((), 0.0)]
            else:
                reached.setdefault(arc.target, []).append(path)
    return found.values()


def test_padt_dev_is_covered_and_the_weights_are_calibrated(padt):
    trained, dev = padt
    unpruned, covered, right, expected = trained.using(None, UNPRUNED), [], [], []
    for sentence in dev:
        lattice = unpruned.lattice(sentence)
        for word, found in zip(sentence.words, analyses_of(lattice), strict=True):
            forms = tuple(normalize_alif(clean(token.form)) for token in word.tokens)
            covered.append(forms in found)
            right.append(forms == max(found, key=found.get))
            expected.append(max(found.values()))
    assert np.mean(covered) >= 0.997
    assert np.mean(right) > 0.98
    assert np.mean(right) == pytest.approx(np.mean(expected), abs=0.008)
