"""The bundled lexicon against paradigm tables, and the parts that are learned or compiled."""

import random
from pathlib import Path

import pytest

from shabaka.lattice.camel import CamelAnalyzer
from shabaka.morphology.camel import compile_database
from shabaka.morphology.learning import learn_part
from shabaka.morphology.lexicon import Lexicon, Source, bundled_part
from shabaka.morphology.spelling import lemma_spelling, letters
from shabaka.morphology.tokenization import retokenize
from shabaka.treebank.arabic import from_buckwalter, normalize_alif, to_buckwalter
from shabaka.treebank.errors import InputError
from shabaka.treebank.reading import read_treebank
from shabaka.treebank.sentence import Role, Sentence, Token, Word

LEXICON = Lexicon([bundled_part()])
FIXTURE = Path(__file__).parent / "fixtures" / "camel.db"

# A lemma, features, and fully vocalized forms that have them.
TABLES = """
rasam | Aspect=Perf Person=1 | rasamotu rasamonaA rusimotu
rasam | Aspect=Perf Person=2 | rasamota rasamoti rasamotumaA rasamotumo rasamotun~a
rasam | Mood=Ind Voice=Act | yarosumu tarosumiyna yarosumaAni yarosumuwna yarosumona >arosumu
rasam | Mood=Imp | Aurosumo Aurosumiy AurosumaA AurosumuwA Aurosumona
rasam | Aspect=Imp | layarosuman~a latarosumun~a
ramaY | Aspect=Perf Voice=Act | ramaY ramato ramayaA ramawoA ramayotu ramaAhu
ramaY | Voice=Pass | rumiya rumuwA yuromaY yuromawona
ramaY | Mood=Jus | yaromi taromiy yaromuwA
rajaA | Voice=Act | rajawotu rajato yarojuw yarojuwna yaroju Auroju
nasiy | Voice=Act | nasiya nasuwA nasiytu yanosaY tanosayona Ainosa
xaAf | Voice=Act | xifotu yaxaAfu yaxafo xafo xaAfuwA
qaAd | Voice=Pass | qiyda yuqaAdu
$ad~ | Voice=Act | $ad~a $adadotu ya$ud~u ya$odudo $ud~a
waSal | Voice=Act | yaSilu Silo
>axa* | Voice=Act | ya>oxu*u |xu*u xu*o
sa>al | Voice=Pass | su}ila yuso>alu
bada> | Voice=Act | bada>otu bada&uwA bada| taboda}iyna
jaA' | Voice=Act | jaA'a ji}otu yajiy'u
>arsal | Mood=Imp | >arosilo >arosiluwA
sakan | Aspect=Perf | sakan~aA sakan~a
sakat | Aspect=Perf | sakat~u
Aistaqbal | Voice=Pass | Ausotuqobila yusotaqobalu
muhandis | Number=Dual | muhanodisaAni muhanodisayoni muhanodisaAhu
muhandis | Number=Plur Gender=Masc | muhanodisuwna muhanodisiyna muhanodisuwhaA
qaADiy | Number=Sing | qaADK qaADiyFA AloqaADiy
mustawaY | Gender=Masc | musotawFY musotawaAhu musotawayaAni musotawayaAtN
fataAp | Gender=Fem | fataApN fataAtaAni fatayaAtN
samaA' | Number=Sing | samaA'F samaA&uhaA samaA}ihaA samaA'ahaA
naTaq | Mood=Ind | yanoTiqu yanoTuqu
AiEtazam | Aspect=Perf | AiEotazamotuhu
fariH | Number=Plur | fariHiyna
quwa~p | Number=Plur | AloquwaY
zahr | Number=Plur | Alo>azohaAru
masjid | Number=Plur Case=Gen | masaAjida AlomasaAjidi
"""


def readings(word, lexicon=LEXICON, **options):
    return lexicon.analyze([word], **options).of(0)


def splits(word, lexicon=LEXICON):
    return {" ".join(t.form for t in each.tokens) for each in readings(word, lexicon, guess=False)}


@pytest.mark.parametrize("row", TABLES.strip().splitlines())
def test_paradigms(row):
    lemma, features, forms = row.split(" | ")
    wanted = [feature.split("=") for feature in features.split()]
    for form in forms.split():
        found = readings(from_buckwalter(form), guess=False)
        bases = [e.tokens[e.base] for e in found if e.fits and e.source is Source.LEXICON]
        assert any(
            to_buckwalter(base.lemma) == lemma
            and all(value in base.feats.get(name, "").split(",") for name, value in wanted)
            for base in bases
        ), form


@pytest.mark.parametrize(
    "tokens",
    [
        "أفبالباطل = أ ف ب الباطل",
        "للغة = ل اللغة",
        "للذين = ل الذين",
        "أعطيتكها = أعطيت ك ها",
        "رسمتموها = رسمتم ها",
        "ياولدي = يا ولد ي",
        "مني = من ي",
        "ومابين = و ما بين",
        "وإهتم = و اهتم",
        "عما = عن ما",
        "وهذا = و هٰذا",
        "وحديقه = و حديقة",
        "كبييييير = كبير",
        "ٱلظَّٰلِمِينَ = الظالمين",
        "ٱلزَّكَوٰةَ = الزكاة",
        "ءَامَنُوا۟ = آمنوا",
    ],
)
def test_tokens(tokens):
    word, expected = tokens.split(" = ")
    assert expected in splits(word)


def test_vowels_rule_out_unless_they_rule_out_all():
    assert {e.tokens[0].feats["Voice"] for e in readings("رُسِمَ", guess=False)} == {"Pass"}
    assert {e.tokens[0].feats["Case"] for e in readings("الحديقةُ", merge_endings=True)} == {"Nom"}
    assert readings("الحديقة", merge_endings=True)[0].tokens[0].feats["Case"] == "Acc,Gen,Nom"
    mistyped = readings("الحُدُيقة")
    assert len(mistyped) == len(readings("الحديقة")) and not any(e.fits for e in mistyped)


def test_a_correct_hamza_is_kept_and_a_wrong_one_is_not():
    assert "ف أن هم" not in splits("فإنهم") and "ف إن هم" in splits("فإنهم")
    assert "و استقبال" in splits("وإستقبال")
    assert "و إن ه" in splits("وإنه") and "و انه" not in splits("وإنه")


def test_letters_and_rare_names_do_not_rival_function_words():
    assert {e.tokens[e.base].lemma for e in readings("لَكَ")} == {"لِ"}
    name = next(e for e in readings("أبي") if e.tokens[0].upos == "PROPN")
    assert name.cost > next(e for e in readings("أبي") if len(e.tokens) == 2).cost


def test_a_broken_plural_is_no_singular_of_its_lemma():
    bases = [e.tokens[0] for e in readings("الطُّرُق", guess=False)]
    assert {(base.lemma, base.feats["Number"]) for base in bases} == {("طَرِيق", "Plur")}


@pytest.mark.parametrize("folder", ["with-vowel", "without-vowel"])
def test_the_patb_teaches_its_words(fixtures, folder):
    sentences = read_treebank([fixtures / "patb" / folder]).sentences
    lexicon = Lexicon([learn_part(sentences)])
    assert splits("وللمدرسة", lexicon) == {"و ل المدرسة"} and splits("ولده", lexicon) == {"ولد ه"}
    if folder == "with-vowel":
        base = readings("معلمته", lexicon)[0].tokens[0]
        assert (letters(to_buckwalter(base.lemma)), base.feats["Gender"]) == ("mElmp", "Fem")


def test_guesses_have_no_vowels_and_other_words_no_analyses():
    found = readings("وبزغتروف")
    assert {e.source for e in found} == {Source.GUESSED}
    assert ("زغتروف", "PROPN") in {(e.tokens[e.base].lemma, e.tokens[e.base].upos) for e in found}
    assert all(letters(x) == x for e in found for x in [to_buckwalter(e.tokens[e.base].lemma)])
    assert not LEXICON.analyze(["", "ktb", "12", "؟", "بت" * 40, "كتب\nكتب"]).costs.size


def test_a_treebank_teaches_stems_but_its_unanalyzed_words_do_not():
    lemma = "زُغْتُور"
    noun = Token("الزغاتير", lemma=lemma, upos="NOUN", feats={"Number": "Plur", "Definite": "Def"})
    words = [Word(noun.form, [noun]), Word("وبرخنس", [Token("وبرخنس", upos="X")])]
    lexicon = Lexicon([*LEXICON.parts, learn_part([Sentence(words)], LEXICON)])
    assert not splits("بزغاتيرهم") and splits("بزغاتيرهم", lexicon) == {"ب زغاتير هم"}
    assert readings("زغاتير", lexicon, guess=False)[0].tokens[0].lemma == "زُغتُور"
    assert not splits("وبرخنس", lexicon)


def test_retokenizing_drops_supplied_words_and_keeps_the_tree():
    tokens = [
        Token("قال(*)", head=0),
        Token("على", head=1),
        Token("ه", role=Role.ENCLITIC, head=2),
    ]
    result = retokenize(Sentence([Word(token.form, [token]) for token in tokens]))
    assert [(t.form, t.head) for t in result.tokens] == [("علي", 0), ("ه", 1)]
    assert result.text == "عليه"


def test_a_cut_database_is_refused(tmp_path):
    assert "و مدرسة" in splits("ومدرسة", Lexicon([compile_database(FIXTURE)]))
    (tmp_path / "cut.db").write_text(FIXTURE.read_text("utf-8").split("###TABLE BC")[0], "utf-8")
    with pytest.raises(InputError, match="not a whole"):
        compile_database(tmp_path / "cut.db")


def test_a_compiled_database_has_the_lemmas_that_its_analyzer_gives(corpora):
    file = corpora / "calima-msa-r13" / "morphology.db.xz"
    analyzer, lexicon = CamelAnalyzer(file), Lexicon([compile_database(file)])
    text = (corpora / "padt" / "dev.txt").read_text("utf-8")
    # With bare alifs, since we never overwrite a written hamza, and CAMeL does.
    words = sorted({normalize_alif(w) for w in text.split() if w.isalpha() and not w.isascii()})
    words = random.Random(0).sample([word for word in words if "ـ" not in word], 500)
    compared = 0
    for word, analyses in zip(words, analyzer.analyze_all(words), strict=True):
        expected = {
            (
                letters(lemma_spelling(to_buckwalter(reading.lemma))),
                feats["per"].strip("na"),
                feats["cas"].strip("u") * (feats["cas"] != "na"),
            )
            for each in analyses
            for reading in each.readings
            for feats in [dict(reading.feats)]
        }
        found = {
            (
                letters(to_buckwalter(base.lemma)),
                base.feats.get("Person", ""),
                base.feats.get("Case", "")[:1].lower(),
            )
            for each in readings(word, lexicon)
            for base in [each.tokens[each.base]]
        }
        # We also try the other seats of a hamza.
        assert expected <= found if set(word) & set("ءئؤ") else expected == found, word
        compared += len(expected)
    assert compared > 1000
