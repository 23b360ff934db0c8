"""Word and sentence splitting."""

import random

import pytest
import regex

from shabaka.lattice.splitting import Habits, split_line, split_words
from shabaka.parser_ext.lexicon import without_vowels


def split(line, offset, mode, **habits):
    return [each.unanalyzed() for each in split_line(line, offset, mode, Habits(**habits))]


@pytest.mark.parametrize(
    "marked",
    [
        "قال|:| «|نعم|»|،| ثم| سكت|.|.|.",
        "ارتفع| 7،5|%| إلى| 1,250.75| أو| ٣٫٥",
        "في| 2015/5/24| عند| 10:30| فاز| 3|-|1",
        'و|25| بـ|100| الـ|20| لـ|"|النهار|"| و|IBM| 2009|م',
        "انظر| (|https://example.org/a_(b)?q=1&r=مصر|)|.",
        "زر| www.example.org|،| أو| راسل| a.b+c@example.org|.",
        "#يوم_جميل| @someone| C|#",
        "COVID-19| don't| H2O| U.S|.",
        "رائع|👍🏽|👨\u200d👩\u200d👧|🇪🇬|🇲🇦",
        "محمد|ﷺ| كَتَبَ| جمـــيل| \u064e| \ufffd",
    ],
)
def test_words(marked):
    words = split_words(marked.replace("|", ""), 0)
    assert [form for form, _, _ in words] == [part.strip() for part in marked.split("|")]


@pytest.mark.parametrize(
    "marked",
    [
        "وصل الوفد.| ثم غادر!| هل يعود؟| ربما",
        "وصل الوفد.|ثم غادر.",
        "قال د. سمير إن النسبة 3.5 فقط.| وافقه أ.د. وليد.",
        "كتبه ج. ك. رولينغ و سي. إس. لويس و J. R. Smith معا.",
        "بني عام 300 ق.م. حيث يلتقي النهران.| هدم عام 50 ق.م.| أعيد بناؤه عام 880 م.| زاره كثيرون.",
        "يفيد فيتامين د.| وهو في السمك.",
        "1. اغسل الأرز.| 2. اتركه ساعة.",
        "الخطوات: 1. اغسل الأرز",
        "المطلوب: 1. صورة شخصية 2. نسخة من الجواز 3. شهادة الميلاد",
        "أحضر معك ١. صورة ٢. نسخة من الجواز.| ثم انتظر.",
        "النتيجة: 3.| لم يتوقعها أحد.",
        "أ. وقد نص العقد على ذلك.",
        "ولد سنة 1350 هـ. في مكة.",
        "ولد سنة 1350 هـ.| في عام 1370 سافر.",
        "توفي سنة 1400 هـ.| من آثاره ديوان شعر.",
        "انتهت عام 1918 م.| بعد إقرار الدستور الجديد للبلاد أجريت أول انتخابات حرة فيها.",
        "بني المعبد سنة 300 ق.م. في جنوب البلاد.| وهدم سنة 50 ق م. على يد الغزاة.",
        "يبعد المطار 20 كم. عن المدينة.| يزن الطرد 3 كجم. تقريبا.",
        "ورد ذلك في القسم 4.2. من هذا التقرير.",
        "ورد ذلك في المادة 5.| ثم ألغي.",
        "بلغ النمو 4.2.| في الريف كان أقل.",
        "ولد عام 1950.| درس الطب.",
        "انتظر... ثم تكلم…| وقد صدق.",
        'قال: «سنعود غدا.»| ثم مضى (وحده).| "لم يعد" قالت أمه.',
        'قال "جئت. رأيت."| ثم سكت.',
        "عرض فيلم «لماذا؟» في القاهرة.",
        "اشترى تفاحا وعنبا إلخ.، ثم عاد.",
        "سطر\u2028|آخر",
        "طلع الفجر ۝| ثم أشرقت الشمس ۝٢| فقام الناس ۝ 3| وساروا ۝",
        "طلع الفجر ﴿١﴾| ثم أشرقت الشمس ﴾٢﴿| فقام الناس﴿٣﴾",
        "طَلَعَ الْفَجْرُ (١)| ثُمَّ أَشْرَقَتِ الشَّمْسُ [2]| فَقَامَ النَّاسُ {3}| وَسَارُوا",
        "طَلَعَ الْفَجْرُ. (١)| ثُمَّ أَشْرَقَتِ الشَّمْسُ (٢).| فَقَامَ النَّاسُ",
        "طلع الفجر (1) ثم أشرقت الشمس مبكّرًا [2] فقام الناس",
        "وُلِدَ الشَّاعِرُ (1950) فِي الْقَرْيَةِ",
        "(1) طَلَعَ الْفَجْرُ",
    ],
)
def test_sentences(marked):
    sentences = split(marked.replace("|", ""), 0, "sentences")
    assert [each.text for each in sentences] == [part.strip() for part in marked.split("|")]


def test_pause_marks_are_no_words():
    line = "۞ طَلَعَ الْفَجْرُ ۚ فَقَامُواۖ ۗوَسَارُوا۩ ۝١"
    (sentence,) = split(line, 0, "sentences")
    assert [token.form for token in sentence.tokens] == [
        "طلع",
        "الفجر",
        "فقاموا",
        "وساروا",
        "۝",
        "١",
    ]
    assert [line[t.start : t.end] for t in sentence.tokens] == [w.form for w in sentence.words]
    assert split("۞ ۚ ۩", 0, "sentences") == []


def test_modes():
    line = "جاء زيد. ذهب عمرو.\r\n"
    assert len(split(line, 0, "line")) == 1
    assert len(split(line, 0, "treebank", whole_paragraphs=True)) == 1
    assert len(split(line, 0, "treebank", whole_paragraphs=False)) == 2
    assert split(" \u200f\n", 0, "sentences") == []
    assert [each.words for each in split("\n", 0, "line")] == [[]]


def test_offsets_count_what_the_text_leaves_out():
    (sentence,) = split("\ufeffجاء\u00a0\t\u200fزيدٌ \u200e .\r\n", 100, "sentences")
    assert sentence.text == "جاء \u200fزيدٌ ."
    assert [(t.form, t.start, t.end) for t in sentence.tokens] == [
        ("جاء", 101, 104),
        ("زيد", 106, 111),
        (".", 114, 115),
    ]


@pytest.mark.parametrize("mode", ["sentences", "line"])
def test_no_visible_character_is_lost(mode):
    pieces = [*'اوبمق.. ؟!"«»()1٣a@#:/-ـ\u064e\u0654\u200f\u200d\u200b\t\x00\u2028ﻻﹰ😀', "http://"]
    invisible = regex.compile(r"[\s\p{Cc}\p{Cf}]")
    generator = random.Random(0)
    for _ in range(2000):
        line = "".join(generator.choices(pieces, k=generator.randrange(25)))
        sentences = split(line, 0, mode)
        words = [word for each in sentences for word in each.words]
        assert invisible.sub("", "".join(w.form for w in words)) == invisible.sub("", line)
        assert all(line[w.tokens[0].start : w.tokens[0].end] == w.form for w in words)
        assert all(w.tokens[0].form.split() == [w.tokens[0].form] for w in words)
        assert all(len(each.text.splitlines()) <= 1 for each in sentences)


def test_the_kernel_takes_the_vowels_off_usual_words_only():
    usual, generator = regex.compile("[ء-غف-ي\u064b-\u0652]{1,64}"), random.Random(0)
    for _ in range(2000):
        size = generator.choice([0, 1, 2, 5, 64, 65])
        word = "".join(
            generator.choices("ءغفي\u064b\u0652\u0620ػـ\u0653a", [90] * 6 + [1] * 5, k=size)
        )
        expected = regex.sub(r"\p{M}", "", word) if usual.fullmatch(word) else ""
        assert without_vowels(word) == expected
