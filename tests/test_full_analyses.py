"""A model with the lexicon: its arcs carry analyses, and it learns from what is left unsaid."""

import numpy as np
import pytest
from test_reading_crf import mix, mix_tag

import shabaka
from shabaka.lattice import answers
from shabaka.lattice.answers import Gold
from shabaka.lattice.full_analyses import LexiconAnalyzer, cues
from shabaka.lattice.reading_weigher import describe, hashed_batch
from shabaka.lattice.settings import READING_SETTINGS
from shabaka.lattice.usage import Usage, checksum
from shabaka.lattice.word_types import WordTypes
from shabaka.morphology import tags
from shabaka.morphology.lexicon import Lexicon, bundled_part
from shabaka.parser_ext import crf
from shabaka.parser_ext.lexicon import USAGE_FIELDS
from shabaka.treebank.forms import fold
from shabaka.treebank.reading import read_treebank
from shabaka.treebank.sentence import Token

# The annotators left both names unanalyzed, and the clitics on the second and on the pronoun.
UNANALYZED = """\
1 زار زَار VERB _ Aspect=Perf|Person=3|Voice=Act 0 root _ _
2 سمير سمير X _ Foreign=Yes 1 nsubj _ _
3 المدرسة مَدرَسَة NOUN _ Case=Acc|Definite=Def|Number=Sing 1 obj _ _
4 بالقاهرة بالقاهرة X _ _ 1 obl _ _
5 عليها عليها X _ _ 1 obl _ _
6 . . PUNCT _ _ 1 punct _ _

""".replace(" ", "\t")


@pytest.fixture(scope="module")
def analyzer():
    return LexiconAnalyzer(Lexicon([bundled_part()]))


@pytest.fixture(scope="module")
def word(analyzer):
    def word(form):
        [found] = WordTypes(analyzer, analyzer).of([form])
        describe([found], Usage.empty(), READING_SETTINGS)
        return found

    return word


@pytest.fixture(scope="module")
def parser(arabic_model):
    return shabaka.load(arabic_model)


def allowed(word, found):
    rows = answers.answer_rows(word, found)
    return [own for own, row in zip(word.rows.readings, rows, strict=True) if row]


def letters(text, key=1):
    for letter in text:
        key = mix(key, ord(letter))
    return key | 1


def masked(codes, mask, key=0):
    for code in codes:
        key = mix_tag(key, code & mask)
    return key | 1


@pytest.mark.parametrize("form", ["وكتبهم", "المدرسة", "لي", "ستيفنسون", "أتكتبين"])
def test_a_words_rows_equal_their_slow_twin(word, form):
    own, masks = word(form), tags.MASKS
    table = np.frombuffer(own.rows.attributes, np.uint32).reshape(-1, crf.ROW_WIDTH).tolist()
    priors, best = np.frombuffer(own.rows.priors, np.float32), own.likeliest.score
    kinds = masks["UPOS"] | masks["Aspect"] | masks["Voice"] | tags.encode("Mood=Imp")
    assert table[0][:3] == [letters(each) for each in (fold(form), fold(form)[:2], fold(form)[-2:])]
    assert table[0][10] == cues(own.likeliest.codes, form)
    row, starts = 1, [0]
    for forms, base, readings in own.analyses:
        host = fold(forms[base])
        assert table[row][0] == letters(form) and table[row][4] == letters(host)
        assert table[row][10:13] == [letters(host[:2]), letters(host[-1:]), letters(host[-2:])]
        assert table[row][15:17] == [readings[0].source + 1, int(best - readings[0].score) // 2 + 1]
        choices = {}
        for each in readings:
            key = (*each.codes[:base], each.codes[base] & kinds, *each.codes[base + 1 :])
            choices.setdefault(key, []).append(each)
        starts += [0, *(each is run[0] for run in choices.values() for each in run)]
        for each in (each for run in choices.values() for each in run):
            row, codes = row + 1, each.codes
            edges = codes[base], codes[0] * (base > 0), codes[-1] * (base + 1 < len(codes))
            assert own.rows.readings[row] is each
            assert table[row][:6] == [half for tag in edges for half in (tag % 2**32, tag >> 32)]
            assert table[row][6:8] == [masked(codes[:base], masks["UPOS"]), letters(each.lemma)]
            assert table[row][9] == masked([codes[base]], kinds)
            assert priors[row] == pytest.approx(READING_SETTINGS.cost_scale * (each.score - best))
        row += 1
    assert list(own.rows.starts) == starts


def test_readings_are_the_lexicons_own_by_split(analyzer):
    form = "وكتبهم"
    theirs = analyzer.lexicon.analyze([form], merge_endings=True).of(0)
    expected = {(*((t.form, t.lemma, t.upos) for t in each.tokens), -each.cost) for each in theirs}
    found = {
        (*zip(forms, each.lemmas, each.tags, strict=True), each.score)
        for forms, _, readings in analyzer.analyze(form)
        for each in readings
    }
    assert found <= expected and len(found) > 3
    assert max(found, key=lambda each: each[-1]) == max(expected, key=lambda each: each[-1])


def test_cues_reach_every_word_of_their_sentence_and_no_other(word):
    words = [word(form).rows for form in ("هل", "تكتب", "؟", "جاء", "الولد")]
    batch = hashed_batch(words, [0, 3, 5])
    template = np.array([[0, crf.REACH, 12, crf.UNUSED, 0, crf.UNUSED, 0]], np.int32)
    keys = crf.TokenTemplates(template).keys(batch)[:, 0]
    later = keys[np.flatnonzero(np.asarray(batch.kinds) == crf.WORD) + 1].tolist()
    assert later[0] == later[1] != later[2] == later[3] == later[4]


def test_vowels_leave_the_readings_that_they_allow(word, analyzer):
    right = allowed(word("كتبت"), answers.by_vowels(analyzer.analyze("كُتِبَتْ")))
    assert right and all(each.codes[0] & tags.encode("Voice=Pass") for each in right)
    assert all(each.codes[0] & tags.encode("Person=3") for each in right)


def test_a_treebanks_token_leaves_the_readings_nearest_to_it(word):
    noun = Token("كتب", lemma="كِتَاب", upos="NOUN", feats={"Case": "Gen", "Number": "Plur"})
    found = answers.by_tokens(word("كتب"), [Gold.of(noun, "NOM")], Usage.empty())
    assert {each.lemma for each in allowed(word("كتب"), found)} == {"كِتَاب"}
    assert {bits & tags.MASKS["Case"] for bits in found.values()} == {tags.encode("Case=Gen")}
    verb = Gold.of(Token("كتب", xpos="VRB"), "VRB")
    coarse = answers.by_tokens(word("كتب"), [verb], Usage.empty())
    assert {each.tags for each in allowed(word("كتب"), coarse)} == {("VERB",)}


@pytest.mark.parametrize(
    ("text", "is_addressed"),
    [("هل تكتب ؟", True), ("هل تكتب البنت ؟", False), ("لن تكتب .", False)],
)
def test_a_question_with_no_feminine_subject_is_put_to_someone(word, text, is_addressed):
    words = list(map(word, text.split()))
    right = allowed(words[1], answers.addressed(words, [{} for _ in words])[1])
    assert {each.codes[0] & tags.MASKS["Person"] for each in right} == (
        {tags.encode("Person=2")} if is_addressed else set()
    )


def test_a_statement_has_no_question_hamza_and_no_half_name(word):
    text = "أتذكر أبي . رأيت أبي حنيفة ."
    words = list(map(word, text.split()))
    verb, father, _, _, name, *_ = map(allowed, words, answers.stated(words))
    assert verb and all(len(each.codes) == 1 for each in verb)
    assert father and {each.tags[-1] for each in father} == {"PRON"}
    assert not name


@pytest.mark.parametrize(("alone", "joined", "sizes"), [(8, 2, {2}), (2, 8, {1}), (0, 0, {1, 2})])
def test_raw_text_tells_the_clitic_on_an_unknown_name(word, alone, joined, sizes):
    names = {"غروسفيلد": alone, "وغروسفيلد": joined}
    keys = sorted((checksum(name), count) for name, count in names.items())
    records = np.array([[count] * USAGE_FIELDS for _, count in keys], np.uint8)
    usage = Usage(np.array([key for key, _ in keys], np.uint32), records)
    gold = Gold.of(Token("وغروسفيلد", upos="X"), "PROP")
    right = allowed(word(gold.form), answers.by_tokens(word(gold.form), [gold], usage))
    assert {len(each.codes) for each in right} == sizes


def test_unanalyzed_tokens_are_analyzed_and_lose_their_clitics(tmp_path):
    (tmp_path / "a.conllu").write_text(UNANALYZED * 6, "utf-8")
    model = shabaka.train(tmp_path / "a.conllu", tmp_path / "m", cycles=1, progress=False)
    [sentence] = shabaka.Parser(model, scheme="ud")("زار سمير المدرسة بالقاهرة عليها .")
    assert [(t.form, t.upos, t.head, t.relation) for t in sentence.tokens[1:]] == [
        ("سمير", "PROPN", 1, "nsubj"),
        ("المدرسة", "NOUN", 1, "obj"),
        ("ب", "ADP", 5, "case"),
        ("القاهرة", "PROPN", 1, "obl"),
        ("علي", "ADP", 7, "case"),
        ("ها", "PRON", 1, "obl"),
        (".", "PUNCT", 1, "punct"),
    ]


def test_any_treebank_gets_the_lexicon_unless_it_is_turned_off(parser, fixtures, tmp_path):
    """The ten trees have none of these words."""
    text = "اِسْمَعُوا الْعَصَافِيرَ"
    verb, noun = parser(text)[0].tokens
    assert (verb.lemma, verb.feats["Mood"], verb.misc["Root"]) == ("سَمِع", "Imp", "س.م.ع")
    assert (noun.lemma, noun.feats["Case"], noun.feats["Number"]) == ("عُصفُور", "Acc", "Plur")
    options = {"cycles": 1, "progress": False, "lexicon": False}
    plain = shabaka.Parser(shabaka.train(fixtures / "tiny.ptb", tmp_path / "m", **options))
    assert not any("Root" in token.misc for token in plain(text)[0].tokens)
    assert (tmp_path / "m").stat().st_size < 500_000


def test_a_model_keeps_its_treebanks_entries_apart(parser):
    bundled, own = parser.model.segmenter.tags.parts
    assert all(np.array_equal(bundled.arrays[k], v) for k, v in bundled_part().arrays.items())
    assert own.arrays.keys() == bundled.arrays.keys()


def test_the_chart_chooses_between_a_verb_and_a_noun(arabic_model):
    [sentence] = shabaka.load(arabic_model, threshold=0)("كتب الولد في كتب الوزير.")
    rivals = [arc for arc in sentence.lattice.arcs if (arc.word, arc.form) == (0, "كتب")]
    assert {"VERB.Perf", "VERB.Pass", "NOUN"} <= {arc.hint.split("-")[0] for arc in rivals}
    # With even weights, only syntax is left to choose.
    [even] = shabaka.load(arabic_model, threshold=0.001, weights="unweighted")(sentence.text)
    found = [(t.lemma, t.upos, t.xpos) for t in even.tokens if t.form == "كتب"]
    assert found == [("كَتَب", "VERB", "VRB"), ("كِتَاب", "NOUN", "NOM")]


def test_given_tokens_get_the_lemma_of_their_own_tag(parser, tmp_path):
    rows = ["1 كتب _ {} _ _ _ _ _ _", "2 الولد _ NOUN _ _ _ _ _ _", "", ""]
    for upos, lemma in ("VERB", "كَتَب"), ("NOUN", "كِتَاب"):
        (tmp_path / "a.conllu").write_text("\n".join(rows).format(upos).replace(" ", "\t"), "utf-8")
        [sentence] = read_treebank([tmp_path / "a.conllu"]).sentences
        assert parser.parse_tokens(sentence).tokens[0].lemma == lemma


def test_tokens_that_the_lexicon_would_not_split_so_are_each_analyzed(parser):
    tokens = parser.parse_tokens(["و+", "ب+", "Linux", "+هم", "ژاله"]).tokens
    assert [token.upos for token in tokens[:4]] == ["CCONJ", "ADP", "X", "PRON"]
    assert tokens[4].upos in ("PROPN", "NOUN") and tokens[4].lemma == "ژاله"


def test_segment_gives_the_lexicons_lemmas(run, arabic_model):
    found = run("segment", "--model", arabic_model, "--to", "lemmas", stdin="العصافير وبأقلامهم")
    assert found.stdout == "عصفور قلم\n"
