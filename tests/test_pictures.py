"""The pictures: as XML, in IPython, and as Chromium lays them out."""

import random
import re
from xml.etree import ElementTree

import pytest
from browser import rendered

import shabaka
from shabaka.lattice.lattice import Arc, Lattice
from shabaka.pictures import PAGE_END, draw_dependencies, draw_lattice, draw_tree, page_start
from shabaka.pictures.canvas import ACCENT, WRONG, probability
from shabaka.treebank.sentence import Sentence, Token, Word
from shabaka.treebank.tree import Tree

SVG = "{http://www.w3.org/2000/svg}"
TEXT = "وزار الوزير مدرستنا."
MARKUP = ["<script>document.title='run'</script>", "</svg>", "<img/src=x>", "&amp;", '"$', "$'"]
LINES = [
    TEXT,
    "وقال " + "وزار الوزير مدرستنا في المدينة " * 8,
    "قالت Microsoft إن WWW و 東京都 😀 ﷺ ﷽ شششششش 3.5% https://example.org/" + "long/" * 20,
    "نام " + " ".join(MARKUP),
]


@pytest.fixture(scope="module")
def parser(arabic_model):
    return shabaka.load(arabic_model, threshold=0)


def texts(picture):
    """The forms and the labels, each with its x and y."""
    _, forms, labels = ElementTree.fromstring(picture.svg).findall(f"{SVG}g")
    return [[(t.text, int(t.get("x")), int(t.get("y"))) for t in g] for g in (forms, labels)]


def sentence_of(forms, heads):
    tokens = [
        Token(form, head=head, relation=f"R{index}")
        for index, (form, head) in enumerate(zip(forms, heads, strict=True))
    ]
    return Sentence([Word(token.form, [token]) for token in tokens])


@pytest.mark.parametrize(
    ("forms", "backward"),
    [
        (["نام", "الولد", "."], True),
        (["CNN", "قالت", "ذلك"], True),
        (["שלום", "עולם"], True),
        (["the", "word", "كتاب", "means", "book"], False),
    ],
)
def test_pictures_run_as_the_script_does(forms, backward):
    pictures = [
        draw_dependencies(sentence_of(forms, range(len(forms)))),
        draw_tree(Tree("S", [Tree("X", form=form) for form in forms])),
        draw_lattice(Lattice.from_tokens(forms)),
    ]
    for picture in pictures:
        in_order = sorted(texts(picture)[0], key=lambda text: text[1], reverse=backward)
        assert [text[0] for text in in_order] == forms


def test_an_arc_runs_from_its_head_to_its_dependent_and_a_wrong_one_is_marked():
    picture = draw_dependencies(sentence_of(["a", "b", "c", "d"], [4, 1, 1, 0]), wrong={2})
    xs = [x for _, x, _ in texts(picture)[0]]
    [arc] = [p for p in ElementTree.fromstring(picture.svg).iter() if p.get("stroke-dasharray")]
    points = [int(point.lstrip("MLQ").split(",")[0]) for point in arc.get("d").split()]
    assert abs(points[0] - xs[0]) < 10 and points[-1] == xs[2] and arc.get("stroke") == WRONG
    heights = {label: y for label, _, y in texts(picture)[1]}
    assert heights["R3"] < heights["R0"] < heights["R2"] < heights["R1"]


def test_the_default_request_draws_the_searchs_own_posteriors(arabic_model, parser):
    [sentence] = parser(TEXT)
    request = shabaka.Request(posteriors=True)
    [full] = shabaka.load(arabic_model, threshold=0, request=request)(TEXT)
    expected = [probability(arc["posterior"]) for arc in full.to_json()["arcs"]]
    assert len(set(expected)) > 1
    labels = texts(sentence.draw("lattice"))[1]
    assert sorted(label for label, _, _ in labels) == sorted(expected)
    assert "arcs" not in sentence.to_json()
    # Every phrase is found among the spans, although nodes of the lattice are not tokens.
    phrases = [node for node in full.tree.preorder() if node.children and node is not full.tree]
    assert full.draw("tree").svg.count("<title>posterior") >= len(phrases) > 2


def test_the_chosen_path_is_on_the_first_line_even_if_it_is_not_the_heaviest():
    arcs = [Arc(0, 1, "a", -5.0), Arc(0, 2, "ab"), Arc(1, 2, "b")]
    picture = draw_lattice(Lattice(arcs), [arcs[0], arcs[2]], [0.7, 0.3, 0.7])
    forms, labels = texts(picture)
    ys = {form: y for form, _, y in forms}
    assert ys["a"] == ys["b"] < ys["ab"]
    assert {(text, x) for text, x, _ in labels} == {
        ("0.30" if form == "ab" else "0.70", x) for form, x, _ in forms
    }
    boxes = ElementTree.fromstring(picture.svg).iter(f"{SVG}rect")
    assert sum(box.get("stroke") == ACCENT for box in boxes) == 2


@pytest.mark.parametrize("seed", range(20))
def test_every_arc_of_any_lattice_has_a_place_of_its_own(seed):
    generator = random.Random(seed)
    edges = [(node, node + 1) for node in range(7)]
    edges += [tuple(sorted(generator.sample(range(8), 2))) for _ in range(10)]
    arcs = [Arc(a, b, f"t{n}", generator.random()) for n, (a, b) in enumerate(sorted(edges))]
    picture = draw_lattice(Lattice(arcs))
    forms, _ = texts(picture)
    assert sorted(form for form, _, _ in forms) == sorted(arc.form for arc in arcs)
    for form, x, y in forms:
        assert [other for other, a, b in forms if b == y and abs(a - x) < 40] == [form]
    # No curve between a node and a row passes through a box.
    curves = re.findall(r"M(\d+),(\d+) C\S+ \S+ \d+,(\d+) ", picture.svg)
    assert len(curves) == 2 * len(arcs)
    for x, *ys in (map(int, curve) for curve in curves):
        assert not [form for form, a, b in forms if abs(a - x) < 25 and min(ys) < b < max(ys)]


def test_only_a_doubtful_bracket_shows_its_posterior():
    tree = Tree("S", [Tree("NP", [Tree("N", form="a")]), Tree("V", form="b")])
    _, labels = texts(draw_tree(tree, {("S", 0, 2): 0.99, ("NP", 0, 1): 0.4, ("NP", 1, 2): 0.1}))
    assert [label for label, _, _ in labels] == ["N", "NP 0.40", "V", "S"]


def test_markup_and_control_characters_stay_text():
    forms = [*MARKUP[1:], "a\0\x1b\ud800"]
    shown = [*MARKUP[1:], "a\ufffd\ufffd\ufffd"]
    sentence = sentence_of(forms, range(len(forms)))
    for token in sentence.tokens:
        token.xpos = token.relation = token.lemma = token.form
    tree = Tree("</text>", [Tree(form, form=form) for form in forms])
    lattice = Lattice.from_sentence(sentence)
    for picture in (draw_dependencies(sentence), draw_tree(tree), draw_lattice(lattice)):
        assert [form for form, _, _ in texts(picture)[0]] == shown


def test_a_tree_deeper_than_the_stack_is_drawn():
    tree = Tree("X", form="x")
    for _ in range(1500):
        tree = Tree("X", [Tree("X", form="x"), tree])
    assert len(texts(draw_tree(tree))[0]) == 1501


def test_ipython_shows_texts_sentences_and_pictures(parser):
    formatters = pytest.importorskip("IPython.core.formatters", reason="needs the extra test-all")

    def shown(thing):
        return formatters.DisplayFormatter().format(thing)[0]

    text = parser(f"{TEXT}\n" * 12)
    assert shown(text)["text/html"].count("<svg") == 30
    assert "10 of 12" in shown(text)["text/html"]
    assert shown(text[0])["text/html"].count("<svg") == 3
    assert shown(text[0])["text/plain"].startswith("<ParsedSentence (TOP")
    assert shown(text[0].draw("tree"))["text/html"].count("<svg") == 1
    assert "text/html" not in shown(parser(""))
    with pytest.raises(shabaka.InputError, match="dependencies, tree, lattice"):
        text[0].draw("graph")


LAYOUT = """
const box = element => element.getBoundingClientRect();
const pictures = [...document.querySelectorAll('.picture')].map(picture => {
  const svg = picture.querySelector('svg'), frame = box(svg);
  const texts = [...svg.querySelectorAll('text')].map(t => [t.firstChild.data, box(t), t]);
  const line = t => t.getAttribute('y');
  return {
    startsInView: Math.abs(frame.right - box(picture).right) < 1,
    scrolls: picture.scrollWidth > picture.clientWidth,
    cutOff: texts.filter(([, b]) => b.left < frame.left || b.right > frame.right).map(t => t[0]),
    overlapping: texts.filter(([, a, s]) => texts.some(([, b, t]) =>
      s !== t && line(s) === line(t) && a.left < b.right && b.left < a.right)).map(t => t[0]),
    narrowest: Math.min(...texts.map(([, b]) => b.width)),
  };
});
return {
  pictures,
  title: document.title,
  texts: [...document.querySelectorAll('p.text')].map(p => p.textContent),
  foreign: document.querySelectorAll('script, img, link, iframe').length,
  requests: performance.getEntriesByType('resource').length,
  pageScrolls: document.documentElement.scrollWidth > document.documentElement.clientWidth,
  ink: getComputedStyle(document.querySelector('.forms text:last-child')).color,
  paper: getComputedStyle(document.documentElement).backgroundColor,
};
"""


@pytest.mark.parametrize("dark", [False, True])
def test_a_notebooks_pictures_in_chromium(arabic_model, tmp_path, dark):
    parsed = shabaka.load(arabic_model, threshold=0, split="line")("\n".join(LINES))
    page = tmp_path / "page.html"
    page.write_text(page_start("<b>.txt") + parsed._repr_html_() + PAGE_END, "utf-8")
    seen = rendered(page, LAYOUT, dark)
    assert seen["texts"] == [line.strip() for line in LINES]
    assert seen["title"].endswith("<b>.txt")
    assert (seen["foreign"], seen["requests"], seen["pageScrolls"]) == (1, 0, False)  # The probe.
    assert len(seen["pictures"]) == 3 * len(LINES)
    assert [picture["scrolls"] for picture in seen["pictures"][:6]] == [False] * 3 + [True] * 3
    for picture in seen["pictures"]:
        assert picture["startsInView"] and picture["narrowest"] > 0
        assert picture["cutOff"] == picture["overlapping"] == []
    ink, paper = (int(seen[key].removeprefix("rgb(").split(",")[0]) for key in ("ink", "paper"))
    assert (ink - paper if dark else paper - ink) > 200
