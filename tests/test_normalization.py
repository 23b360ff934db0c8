from pathlib import Path

import pytest

from shabaka.lattice.analysis import Analysis, Reading
from shabaka.lattice.builtin import BuiltinAnalyzer
from shabaka.lattice.normalization import DEFAULT_STEPS, Normalization
from shabaka.lattice.normalization_steps import Conventions
from shabaka.lattice.splitting import split_words
from shabaka.storage.model_file import read_model, write_model
from shabaka.storage.section import ModelError
from shabaka.treebank.arabic import to_buckwalter
from shabaka.treebank.errors import InputError
from shabaka.treebank.sentence import Sentence, Token, Word
from shabaka.treebank.words import assign_roles


def treebank(text):
    """Words such as `written=token+token/TAG`, the tag being that of every token."""
    words = []
    for item in text.split():
        item, _, tag = item.partition("/")
        written, _, forms = item.partition("=")
        tokens = [Token(form, xpos=tag or "NOM") for form in (forms or written).split("+")]
        assign_roles(tokens)
        words.append(Word(written, tokens))
    return [Sentence(words)]


RESTORING = (
    "غرفته=غرفة+ه مبناه=مبنى+ه عليه=على+ه للبيت=ل+البيت سمائه=سماء+ه واكل=و+أكل اخذ "
    "لكي=ل+كي لئلا 3 - 1 فيينا/PROP مدرسة مستوى القلم"
)
AS_WRITTEN = "غرفته=غرفت+ه مبناه=مبنا+ه عليه=علي+ه للبيت=ل+لبيت سمائه=سمائ+ه واكل=و+اكل اخذ 3-1"


def learn(text):
    return Normalization.learn(treebank(text))


def analysis(forms, base=0, lemma=None, tags=None):
    forms = tuple(forms.split())
    tags = tuple(tags.split()) if tags else ("NOUN",) * len(forms)
    return Analysis(forms, base, (Reading(tags, lemma),) if lemma else ())


def first(normalization, word, *analyses):
    return " ".join(normalization.apply(word, analyses)[0].forms)


def test_conventions_come_from_the_treebank():
    assert learn(RESTORING).conventions == Conventions()
    assert learn(AS_WRITTEN).conventions == Conventions(*[False] * 7, joins_numbers=True)
    assert learn("اخذ=أخذ").conventions.hamza_in_whole_words


@pytest.mark.parametrize(
    ("step", "text", "word", "given", "expected"),
    [
        ("brackets", RESTORING, "(", analysis("-LRB-"), "("),
        ("brackets", RESTORING, ")", analysis("-RBR-"), ")"),
        ("diacritics", RESTORING, "كتب", analysis("كَتَبَ"), "كتب"),
        ("article", RESTORING, "والباب", analysis("و ال باب", 2), "و الباب"),
        ("article", RESTORING, "للباب", analysis("ل ل باب", 2), "ل الباب"),
        ("ta-marbuta", AS_WRITTEN, "نظريتها", analysis("نظرية ها"), "نظريت ها"),
        ("ta-marbuta", RESTORING, "نظريتها", analysis("نظريت ها", 0, "نَظَرِيَّة"), "نظرية ها"),
        ("ta-marbuta", RESTORING, "مدرستها", analysis("مدرست ها"), "مدرسة ها"),
        ("numbers", AS_WRITTEN, "2-1", analysis("2 - 1"), "2-1"),
        ("alif-maqsura", AS_WRITTEN, "مستواه", analysis("مستوى ه"), "مستوا ه"),
        ("alif-maqsura", RESTORING, "مستواه", analysis("مستوا ه"), "مستوى ه"),
        ("alif-maqsura", AS_WRITTEN, "إليك", analysis("إلى ك"), "إلي ك"),
        ("alif-maqsura", RESTORING, "إليك", analysis("إلي ك"), "إلى ك"),
        ("alif-maqsura", RESTORING, "ومنتديات", analysis("و منتدىات", 1), "و منتديات"),
        ("li-article", AS_WRITTEN, "للغة", analysis("ل اللغة", 1), "ل لغة"),
        ("li-article", AS_WRITTEN, "للقلم", analysis("ل القلم", 1), "ل لقلم"),
        ("li-article", RESTORING, "للقلم", analysis("ل لقلم", 1), "ل القلم"),
        ("li-article", RESTORING, "للباب", analysis("ل لباب", 1, "باب"), "ل الباب"),
        ("hamza-seat", AS_WRITTEN, "ماؤها", analysis("ماء ها"), "ماؤ ها"),
        ("hamza-seat", RESTORING, "ماؤها", analysis("ماؤ ها"), "ماء ها"),
        ("hamza-seat", RESTORING, "بالمائة", analysis("ب الماءة", 1), "ب المائة"),
        ("spelling", RESTORING, "امل", analysis("أمل"), "امل"),
        ("spelling", AS_WRITTEN, "وامله", analysis("و أمل ه", 1), "و امل ه"),
        ("spelling", RESTORING, "فاكل", analysis("ف اكل", 1), "ف أكل"),
        ("words", RESTORING, "لكي", analysis("لكي", 0, "كي", "SCONJ"), "ل كي"),
        ("words", RESTORING, "لئلا", analysis("ل ألا", 1), "لئلا"),
        ("names", RESTORING, "فيينا", analysis("ف يينا", 1), "فيينا"),
        ("names", RESTORING, "وفيينا", analysis("و ف يينا", 2), "و فيينا"),
    ],
)
def test_each_step_does_its_part_and_can_be_switched_off(step, text, word, given, expected):
    normalization = learn(text)
    assert first(normalization, word, given) == expected
    assert first(normalization.switched(off=[step]), word, given) != expected
    assert normalization.apply(word, [given])[0].base < len(expected.split())


@pytest.mark.parametrize(
    ("word", "given"),
    [
        ("بيته", analysis("بيت ه")),
        ("مدرسته", analysis("مدرست ه", 0, "دَرَّس")),
        ("للعب", analysis("ل لعب", 1, "لَعِب")),
        ("2-1", analysis("2 - 1")),
        ("فكتب", analysis("ف كتب", 1)),
    ],
)
def test_lookalikes_are_left_alone(word, given):
    assert learn(RESTORING).apply(word, [given]) == [given]


@pytest.mark.parametrize(
    ("step", "form", "expected"),
    [
        ("wasla", "ٱبن", "ابن"),
        ("wasla-to-above", "ٱبن", "أبن"),
        ("wasla-to-below", "ٱبن", "إبن"),
        ("above-to-below", "أب", "إب"),
        ("hamza-above", "أب", "اب"),
        ("hamza-below", "إن", "ان"),
        ("madda", "آب", "اب"),
        ("lone-hamza", "جزء", "جزا"),
        ("hamza-on-waw", "بؤس", "بوس"),
        ("hamza-on-ya", "بئر", "بير"),
    ],
)
def test_hamza_on_one_side_or_both(step, form, expected):
    bare = learn(RESTORING).switched(off=DEFAULT_STEPS)
    for name, in_treebank in ((step, form), (f"{step}-both", expected)):
        normalization, gold = bare.switched(on=[name]), treebank(form)
        assert first(normalization, form, analysis(form)) == expected
        assert normalization.change_treebank(gold) == (in_treebank != form)
        assert gold[0].tokens[0].form == in_treebank


def test_analyses_that_become_alike_share_their_readings():
    noun = Reading(("DET", "NOUN"), "عِلْم", score=-2)
    other = Reading(("DET", "PROPN"), "عَلَم", score=-1)
    given = [Analysis(("ال", "عِلْم"), 1, (noun,)), Analysis(("ال", "عَلَم"), 1, (other,))]
    [merged] = learn(RESTORING).apply("العِلم", given)
    assert (merged.forms, merged.base) == (("العلم",), 0)
    assert [each.tags for each in merged.readings] == [("PROPN",), ("NOUN",)]


def test_a_known_split_moves_up_with_its_readings():
    given = [analysis("ل ئلا", 1, "x"), analysis("لئلا", 0, "لِئَلّا")]
    assert learn(RESTORING).apply("لئلا", given) == given[::-1]


def test_a_written_ta_marbuta_is_no_pronoun():
    given = [analysis("غرف ه"), analysis("غرفة")]
    assert learn(RESTORING).apply("غرفة", given) == given[1:]
    assert len(learn(RESTORING).apply("غرفه", given)) == 2


def test_a_function_word_gets_each_split_that_the_treebank_has():
    given = analysis("ل قد", 1, "قَد", "PART AUX")
    whole, split = learn("لقد لقد لقد=ل+قد").apply("لقد", [given])
    assert (whole.forms, whole.readings[0].tags, split) == (("لقد",), ("AUX",), given)


def test_buckwalter_analyses():
    given = analysis(to_buckwalter("وَ ال كِتابُ"), 2)
    assert first(learn(RESTORING), "والكتاب", given) == "و الكتاب"
    assert first(learn(RESTORING), "Paris", analysis("Paris")) == "Paris"


def test_numbers_in_raw_text_follow_the_treebank():
    line = "فاز 2-1 و 3 - 0 ثم 1-2-3-4-5"
    assert learn(RESTORING).join_numbers(split_words(line, 0)) == split_words(line, 0)
    words = learn(AS_WRITTEN).join_numbers(split_words(line, 0))
    assert [form for form, _, _ in words] == line.split()
    assert all(line.startswith(form, start) for form, start, _ in words)


def test_a_fitted_analyzer_asks_once_and_falls_back():
    class Knows:
        def __init__(self):
            self.asked = []

        def analyze(self, word):
            self.asked.append(word)
            return [analysis("بِ ال قَلَم", 2, "قَلَم")] if word == "بالقلم" else []

    normalization, knows = learn(RESTORING), Knows()
    builtin = BuiltinAnalyzer(normalization.lexicon)
    fitted = normalization.fit(knows, builtin)
    for _ in range(2):
        known = fitted.analyze("بالقلم")
        assert known[0].forms == ("ب", "القلم") and known[0].readings
        assert [each.forms for each in known].count(("ب", "القلم")) == 1
        assert fitted.analyze("وزيد") == builtin.analyze("وزيد")
    assert knows.asked == ["بالقلم", "وزيد"]
    assert normalization.fit(None, builtin) is builtin
    folded = normalization.switched(on=["hamza-above-both"]).fit(None, builtin)
    assert [each.forms for each in folded.analyze("رأس")] == [("راس",)]


def test_storage(tmp_path):
    normalization = learn(AS_WRITTEN).switched(on=["madda-both"], off=["names"])
    section = normalization.to_section()
    write_model(tmp_path / "model", section)
    lexicon = normalization.lexicon
    stored = read_model(tmp_path / "model", lambda read: Normalization.from_section(read, lexicon))
    assert stored == normalization
    section.meta["steps"].append("later")
    with pytest.raises(ModelError, match="another version"):
        Normalization.from_section(section, lexicon)


@pytest.mark.parametrize("side", ["on", "off"])
def test_an_unknown_step_is_named(side):
    with pytest.raises(InputError, match=r"'hamsa' is no normalization step; choose from"):
        learn(RESTORING).switched(**{side: ["hamsa"]})


def test_the_manuals_own_analyzer_runs(capsys):
    manual = (Path(__file__).parents[1] / "docs/analyzers.md").read_text(encoding="utf-8")
    exec(manual.partition("```python\n")[2].partition("```")[0], {})
    assert "القلم قَلَم pen\n" in capsys.readouterr().out
