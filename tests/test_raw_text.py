"""Raw text is read as what it is: its script, its format and its paragraphs."""

import gzip
import io
import json
import tarfile
import textwrap
import zipfile
from itertools import cycle

import networkx
import pytest

import shabaka
from shabaka.lattice.passages import SETTINGS, read_passages
from shabaka.lattice.splitting import Habits, split_line
from shabaka.treebank.errors import InputError
from shabaka.treebank.scripts import text_from_buckwalter

BUCKWALTER = "wzAr Alwzyr mdrstnA.\nnAm Alwld fy byth.\n"
PARAGRAPHS = [
    "أعلنت وزارة النقل صباح اليوم أن العمل في الخط الجديد سيبدأ مطلع العام المقبل، وأن كلفته "
    "ستبلغ نحو 250 مليون دينار تدفعها الحكومة على خمس سنوات. وقال د. سمير خليل إن الخط سيربط "
    "العاصمة بثلاث مدن ساحلية - وهي أكبر مدن البلاد - ويختصر زمن الرحلة إلى ساعتين فقط.",
    "ويخشى سكان القرى الواقعة على الطريق أن تضيع أراضيهم الزراعية دون تعويض عادل، فقد قال أحدهم: "
    "«سمعنا وعودا كثيرة. لم يتحقق منها شيء». لكن الوزارة أكدت أنها ستشكل لجنة مستقلة تنظر في كل "
    "شكوى خلال شهر واحد من تاريخ تقديمها، وأن قراراتها ستنشر كاملة في الصحف المحلية.",
    "وكان المشروع قد طرح أول مرة قبل عشرين عاما ثم توقف بسبب نقص التمويل وتعاقب الحكومات، إلى أن "
    "وافق البرلمان في دورته الأخيرة على قرض طويل الأجل يغطي معظم نفقات المرحلة الأولى منه.",
]
APART = {
    "headlines": [
        "وزارة النقل تعلن بدء العمل في الخط الحديدي الجديد مطلع العام المقبل",
        "ارتفاع أسعار النفط بعد قرار خفض الإنتاج وتراجع المخزون الأمريكي",
        "المنتخب يتأهل إلى النهائي",
        "أمطار غزيرة تغلق المدارس في ثلاث محافظات والدفاع المدني يحذر السكان من السيول",
        "افتتاح معرض الكتاب بمشاركة ثلاثين دولة وأكثر من خمسمئة دار نشر",
    ],
    "a headline and its story": [
        "وزارة النقل تعلن بدء العمل في الخط الحديدي الجديد مطلع العام المقبل",
        "أعلنت الوزارة ذلك صباح اليوم.",
    ],
    "verse": [
        "سألت الليل عن قمر توارى وراء الغيم في صمت المساء",
        "فقال، وقد رأى شوقي إليه: سيأتي حين تصفو لي سمائي",
        "مشيت إلى الديار وفي فؤادي حنين لا يبرده بكاء",
        "فلم أجد الذين عرفت يوما ولم أسمع سوى رجع النداء",
        "وقفت على الطلول أعد عمري وأسأل عن رفاق أوفياء",
        "مضوا، والدهر يمضي في خطاه وما للمرء فيه من بقاء",
    ],
    "a list": [
        "1- صورة شخصية حديثة بخلفية بيضاء، على ألا يزيد عمرها على ستة أشهر",
        "2- نسخة من جواز السفر، على أن يكون صالحا مدة سنة كاملة على الأقل",
        "3- شهادة الميلاد الأصلية، مصدقة من وزارة الخارجية ومن سفارة بلدك",
        "4- كشف حساب مصرفي، يبين حركة الرصيد خلال الأشهر الثلاثة الأخيرة",
    ],
    "paragraphs": [PARAGRAPHS[0], "عنوان قصير", *PARAGRAPHS[1:]],
}


@pytest.fixture(scope="module")
def parser():
    return shabaka.load()


def records(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def sentences(text):
    passages = read_passages(io.StringIO(text, newline=""))
    found = [
        s.unanalyzed()
        for each in passages
        for s in split_line(each.text, each.offset, "sentences", Habits())
    ]
    for word in (word for each in found for word in each.words):
        assert text[word.tokens[0].start : word.tokens[0].end] == word.form
    return [each.text for each in found]


def fold(paragraph, width, size=len):
    """As `fold -s` does, which leaves the space at the end of the line."""
    lines = [""]
    for word in paragraph.replace(" ", " \n").split("\n"):
        if size(lines[-1] + word) > width:
            lines.append("")
        lines[-1] += word
    return lines


def fold_bytes(paragraph, width):
    return fold(paragraph, width, lambda text: len(text.encode()))


@pytest.mark.parametrize("wrap", [textwrap.wrap, fold, fold_bytes])
@pytest.mark.parametrize(("end", "gap"), [("\n", 1), ("\n", 2), ("\r\n", 2), ("  \n", 1)])
def test_wrapped_text_gives_the_sentences_of_the_unwrapped(wrap, end, gap):
    paragraphs = ["خط حديدي جديد", *PARAGRAPHS]
    expected = sentences("\n".join(paragraphs))
    for width in range(60, 131):
        text = (end * gap).join(end.join(wrap(each, width)) for each in paragraphs)
        assert sentences(text) == expected, width


@pytest.mark.parametrize("kind", APART)
def test_other_lines_stay_apart(kind):
    lines = [f"{line}\n" for line in APART[kind]]
    assert [each.text for each in read_passages(lines)] == lines


@pytest.mark.parametrize("tail", ["مطلع العام المقبل.", "الذي يلي صدور الموازنة العامة للدولة."])
def test_a_lone_sentence_on_two_lines(tail):
    line = "أعلنت وزارة النقل صباح اليوم أن العمل في الخط الجديد سيبدأ فعلا"
    assert sentences(f"{line}\n{tail}") == [f"{line} {tail}"]


def test_a_full_headline_stays_apart_in_folded_text():
    paragraphs = [APART["headlines"][0], *PARAGRAPHS]
    assert sentences(
        "\n".join(line for each in paragraphs for line in fold(each, 70))
    ) == sentences("\n".join(paragraphs))


def test_bad_input_costs_no_line_before_it(run, arabic_model):
    data = "\n".join(APART["headlines"]).encode() + b"\n\xff\n"
    result = run("parse", "--model", arabic_model, "--to", "json", stdin=data, status=2)
    assert [each["text"] for each in records(result)] == APART["headlines"]


def test_the_items_of_a_wrapped_list_stay_apart():
    items = [f"{n}- {each[:-1].replace('.', '،')}" for n, each in enumerate(PARAGRAPHS, 1)]
    for width in range(60, 131):
        assert sentences("\n".join(textwrap.fill(each, width) for each in items)) == items


def test_wrapped_text_is_the_same_by_every_route(run, parser, tmp_path):
    text = "\r\n".join(line for each in PARAGRAPHS for line in textwrap.wrap(each, 72))
    expected = [[(t.start, t.end, t.head) for t in each.tokens] for each in parser(text)]
    assert [each.text for each in parser(text)] == sentences("\n".join(PARAGRAPHS))
    (tmp_path / "a").write_bytes(text.encode())
    for result in (
        run("parse", "--to", "json", tmp_path / "a", "--threads", 2),
        run("parse", "--to", "json", stdin=text.encode()),
        run("parse", "--to", "json", stdin=json.dumps({"text": text})),
    ):
        found = [[(t["start"], t["end"], t["head"]) for t in r["tokens"]] for r in records(result)]
        assert found == expected


@pytest.mark.parametrize(("mode", "most"), [("line", 1), ("sentences", 5 + SETTINGS.context)])
def test_look_ahead_is_bounded(mode, most):
    read = []
    lines = (read.append(each) or f"{each}\n" for each in cycle(textwrap.wrap(PARAGRAPHS[0], 72)))
    next(read_passages(lines, mode, None))
    assert len(read) <= most


def test_an_endless_paragraph_is_cut():
    passage = next(read_passages(cycle(["ذهب الولد، ثم عاد " * 4 + "في\n"])))
    assert 1000 < len(passage.text) < 11 * SETTINGS.longest


def test_a_blank_line_has_a_number_and_no_sentence():
    parsed = shabaka.load(split="line")("نام الولد.\n\n \nجاء أبوه.\n")
    assert [each.id for each in parsed] == ["1", "4"]


@pytest.mark.parametrize(
    "text",
    [
        "Dr. Ahmed Ali, MSc, PhD",
        "this is plain English, and Alan is its author",
        "src bin tmp usr pkg\nls pwd rm mv",
        "El Dorado",
        "HTTP FTP DNS GPS",
        "".join(f"IMG_{n}.jpg dsc{n}.png myApp.js\n" for n in range(60)) + "هاتف Samsung",
        "ktb Alwld Aldrs\nكتب الولد الدرس",
    ],
)
def test_latin_letters_stay(text):
    lines = text.splitlines(keepends=True)
    assert "".join(each.text for each in read_passages(lines, "sentences", None)) == text


@pytest.mark.parametrize(
    "text",
    [BUCKWALTER, BUCKWALTER * 200, "ktb Alwld Aldrs", "*ahaba Alwaladu <ilaY Almadorasapi."],
    ids=["short", "long", "three words", "vocalized"],
)
def test_buckwalter_is_refused(run, parser, text):
    with pytest.raises(InputError, match='script="buckwalter"'):
        parser(text)
    for stdin in text, json.dumps({"text": text}):
        result = run("parse", stdin=stdin, status=2)
        assert "<stdin>" in result.stderr and "--script buckwalter" in result.stderr
        assert not result.stdout


def test_the_script_is_given(run):
    assert shabaka.load(script="buckwalter")(BUCKWALTER)[1].text == "نام الولد في بيته."
    assert shabaka.load(script="other")(BUCKWALTER)[1].text == "nAm Alwld fy byth."
    assert "الولد" in run("lattice", "--script", "buckwalter", stdin=BUCKWALTER).stdout
    with pytest.raises(InputError, match="arabic, buckwalter, other"):
        shabaka.load(script="latin")


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("w25 wb100 Al20 w7.5 1,250 1350h_ 2009m", "و25 وب100 ال20 و7.5 1,250 1350هـ 2009م"),
        ("fy https://a.org/sTr?q=1&b=2, vm", "في https://a.org/sTr?q=1&b=2، ثم"),
        (
            "www.sabq.org/hd, ali.h@mail.sy @ahmd bbc.com",
            "www.sabq.org/hd، ali.h@mail.sy @ahmd bbc.com",
        ),
        ("mp3 B52 H2O", "mp3 B52 H2O"),
    ],
)
def test_buckwalter_text(given, expected):
    assert text_from_buckwalter(given) == expected


@pytest.mark.parametrize(
    ("name", "remedy"),
    [
        ("ud.conllu", "--from conllu"),
        ("catib.conllx", "--from conllu"),
        ("catib.mada", "--from madamira"),
        ("catib.mada.xml", "--from madamira"),
        ("tiny.ptb", "shabaka convert"),
        ("spmrl.ptb", "shabaka convert"),
        ("patb/with-vowel/doc.0002.tree", "shabaka convert"),
    ],
)
def test_our_formats_are_not_prose(run, arabic_model, fixtures, name, remedy):
    assert remedy in run("parse", "--model", arabic_model, fixtures / name, status=2).stderr


@pytest.mark.parametrize("target", ["spmrl", "conllul"])
def test_lattices_are_not_prose(run, arabic_model, target):
    text = run("lattice", "--model", arabic_model, "--to", target, stdin="نام الولد").stdout
    assert "--from lattice" in run("parse", "--model", arabic_model, stdin=text, status=2).stderr


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ('[{"text": "نام"}]', "JSON"),
        ('["نام", "قام"]', "JSON"),
        ('\ufeff[\r\n  {"text": "نام"}\r\n]', "JSON"),
        ('{\n  "text": "نام"\n}', "JSON"),
        ('<?xml version="1.0"?>\n<doc>\nنام\n</doc>', "XML"),
        ("<p>نام</p>", "HTML"),
    ],
)
def test_markup_is_not_prose(run, arabic_model, text, kind):
    message = run("parse", "--model", arabic_model, stdin=text, status=2).stderr
    assert kind in message and "--from text" in message
    assert "نام" in run("parse", "--model", arabic_model, "--from", "text", stdin=text).stdout


@pytest.mark.parametrize(
    "start", ["[1] ", "(AFP) ", "(1) ", "# ", "1\t", '["قال"] ', "{قال} ", "<"]
)
def test_prose_may_begin_with_a_sign(run, arabic_model, start):
    assert "نام" in run("parse", "--model", arabic_model, stdin=f"{start}نام الولد").stdout


@pytest.mark.parametrize("encoding", ["utf-8", "cp1256"])
def test_binary_files_are_named(run, arabic_model, tmp_path, encoding):
    (tmp_path / "pdf").write_bytes(b"%PDF-1.4\n%\xe2\xe3\xcf\xd3\n1 0 obj\n")
    (tmp_path / "rtf").write_bytes(b"{\\rtf1\\ansi text}")
    for kind, member in ("zip", "a.txt"), ("docx", "word/document.xml"):
        with zipfile.ZipFile(tmp_path / kind, "w") as archive:
            archive.writestr(member, "نام الولد")
    with gzip.open(tmp_path / "tar", "wb") as file, tarfile.open(None, "w", file) as archive:
        archive.add(tmp_path / "rtf", "a")
    for path in tmp_path.iterdir():
        result = run("parse", "--model", arabic_model, "--encoding", encoding, path, status=2)
        assert f"a {path.name} file" in result.stderr


@pytest.mark.parametrize("scheme", ["catib", "ud"])
def test_a_list_marker_is_not_the_root(scheme):
    parser = shabaka.load(scheme=scheme)
    items = {"صورة من جواز السفر.": "صورة", "يلتزم الطرف الأول بدفع المبلغ.": "يلتزم"}
    for marker in "أ-", "ب)", "(ج)", "د.", "هـ-", "1-", "٢)", "3.", "4.2.", "5 ـ":
        for item, root in items.items():
            [sentence] = parser(f"{marker} {item}")
            assert [t.form for t in sentence.tokens if t.head == 0] == [root], marker
            assert networkx.is_arborescence(sentence.to_networkx())


@pytest.mark.parametrize("year", ["1350 هـ", "1350هـ", "١٣٥٠ ه", "1350 هـ."])
def test_the_hijri_era_is_no_pronoun(parser, year):
    [sentence] = parser(f"ولد ابنه سنة {year} في مكة.")
    pronoun, era = (token for token in sentence.tokens if token.form in ("ه", "هـ"))
    assert (pronoun.upos, era.upos, era.xpos, era.lemma) == ("PRON", "NOUN", "NOM", "هـ")
