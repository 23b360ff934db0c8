"""The bundled lexicon against paradigm tables, and the parts that are learned or compiled."""

import random
from pathlib import Path

import pytest

from shabaka.lattice.camel_database import load_database
from shabaka.morphology.camel import compile_database
from shabaka.morphology.learning import learn_part
from shabaka.morphology.lexicon import Lexicon, Source, bundled_part
from shabaka.morphology.spelling import lemma_spelling, letters
from shabaka.morphology.tokenization import retokenize
from shabaka.treebank.arabic import from_buckwalter, normalize_alif, to_buckwalter
from shabaka.treebank.errors import InputError
from shabaka.treebank.files import read_lines
from shabaka.treebank.sentence import Role, Sentence, Token, Word

LEXICON = Lexicon([bundled_part()])
DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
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


def test_a_database_gives_the_analyses_of_camel_tools(tmp_path):
    pytest.importorskip("camel_tools")
    if not DATA.exists():
        pytest.skip("needs ../shared/data")
    from camel_tools.morphology.utils import merge_features

    file = tmp_path / "morphology.db"
    lines = read_lines(DATA / "calima-msa-r13" / "morphology.db.xz")
    file.write_text("".join(line.rstrip("\n") + "\n" for line in lines), "utf-8")
    tables, lexicon = load_database(file), Lexicon([compile_database(file)])
    text = (DATA / "padt" / "dev.txt").read_text("utf-8")
    # With bare alifs, since we never overwrite a written hamza, and CAMeL does.
    words = sorted({normalize_alif(w) for w in text.split() if w.isalpha() and not w.isascii()})
    words = [word for word in words if "ـ" not in word]
    compared = 0
    for word in random.Random(0).sample(words, 500):
        key, expected = word.translate(str.maketrans("ىة", "يه")), set()
        for start, end in ((a, b) for b in range(len(key) + 1) for a in range(b)):
            for middle, stem in tables.stem_hash.get(key[start:end], ()):
                for first, prefix in tables.prefix_hash.get(key[:start], ()):
                    for last, suffix in tables.suffix_hash.get(key[end:], ()):
                        if (
                            middle in tables.prefix_stem_compat.get(first, ())
                            and last in tables.stem_suffix_compat.get(middle, ())
                            and last in tables.prefix_suffix_compat.get(first, ())
                        ):
                            own = merge_features(tables, prefix, stem, suffix)
                            lemma = letters(lemma_spelling(to_buckwalter(own["lex"])))
                            expected.add((lemma, own["per"].strip("na"), own["cas"].strip("u")))
        found = {
            (
                letters(to_buckwalter(base.lemma)),
                base.feats.get("Person", ""),
                base.feats.get("Case", "")[:1].lower(),
            )
            for each in readings(word, lexicon)
            for base in [each.tokens[each.base]]
        }
        expected = {(lemma, person, case * (case != "na")) for lemma, person, case in expected}
        # We also try the other seats of a hamza.
        assert expected <= found if set(word) & set("ءئؤ") else expected == found, word
        compared += len(expected)
    assert compared > 1000
