"""The page of `--to html`, as a person uses it in Chromium."""

import base64
import json
import re
import zlib

import pytest
from browser import rendered

import shabaka
from shabaka.grammar.decoding import Candidate, Parse
from shabaka.lattice.analysis import Reading
from shabaka.lattice.lattice import Arc, Lattice, words_on_path
from shabaka.pictures.reader import word_paths
from shabaka.treebank.sentence import Role
from shabaka.treebank.tree import Tree
from shabaka.treebank.words import sentence_from_written

LINES = [
    "وزار الوزير مدرستنا.",
    "وقال " + "وزار الوزير مدرستنا في المدينة " * 8,
    "قالت Microsoft إن WWW و 東京都 😀 ﷺ شششششش 3.5% https://example.org/" + "long/" * 20,
    "نام <script>document.title='run'</script> </section> <img/src=x> &amp; \"$ $'",
]
TOOLS = """
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const box = each => each.getBoundingClientRect();
const middle = each => box(each).x + box(each).width / 2;
const settled = async () => {
  // Unpacking a stream gives the page's own a turn, and spends none of the virtual time.
  while (byId('shown').ariaBusy !== 'false') await unpacked(first);
  return all('main small').map(each => each.textContent);
};
const first = document.querySelector('section');
const set = (id, value) => {
  byId(id).value = value;
  byId(id).dispatchEvent(new Event('input', {bubbles: true}));
  return settled();
};
const opening = await settled();
"""
LAYOUT = """
all('details').forEach(each => each.open = true);
const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
  && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1;
const nearest = (section, x) => all('.arcs button', section).findIndex(
  button => Math.abs(middle(button) - x) < 8) + 1;
return {
  sentences: all('main section').map(section => ({
    text: section.querySelector('.text').textContent,
    forms: all('.arcs .form', section).sort((a, b) => middle(b) - middle(a))
      .map(each => each.title || each.textContent),
    arcs: all('.arc:not(.root)', section).map(arc => {
      const ends = [box(arc).right, box(arc).left].map(x => nearest(section, x));
      return [...(arc.matches('.onward') ? ends : ends.reverse()), arc.textContent];
    }),
    nodes: all('.node', section).map(node => [node.textContent.split(' ')[0],
      all('.tree button', section).filter(
        leaf => box(node).left < middle(leaf) && middle(leaf) < box(node).right).length]),
    overlaps: all('.grid', section).flatMap(grid => {
      const boxes = all('.form, .tag, .arc > div', grid).map(box);
      return boxes.filter((a, i) => boxes.some((b, j) => i < j && meet(a, b)));
    }).length,
  })),
  title: document.title,
  foreign: all('script, img, link, iframe').length,
  requests: performance.getEntriesByType('resource').length,
  pageScrolls: document.documentElement.scrollWidth > document.documentElement.clientWidth,
  ink: getComputedStyle(document.querySelector('.lattice button .form')).color,
  paper: getComputedStyle(byId('controls')).backgroundColor,
};
"""


@pytest.mark.parametrize("dark", [False, True])
def test_the_pictures_show_the_parse(run, arabic_model, tmp_path, dark):
    source, page = tmp_path / "<b>.txt", tmp_path / "page.html"
    source.write_text("\n\n".join(LINES), "utf-8")
    arguments = ["--model", arabic_model, "--from", "lines", "--threshold", 0, "--threads", 1]
    run("parse", source, *arguments, "--to", "html", "-o", page)
    seen = rendered(page, TOOLS + LAYOUT, dark)
    parsed = shabaka.load(arabic_model, threshold=0, split="line")("\n".join(LINES))
    for shown, sentence in zip(seen["sentences"], parsed, strict=True):
        tokens, nodes = sentence.tokens, sentence.tree.postorder()
        assert shown["text"] == sentence.text
        assert [form.strip("+") for form in shown["forms"]] == [token.form for token in tokens]
        assert shown["arcs"] == [[t.head, i, t.relation] for i, t in enumerate(tokens, 1) if t.head]
        assert shown["nodes"] == [[node.label, len(node.leaves())] for node in nodes]
        assert shown["overlaps"] == 0
    assert seen["title"].endswith("<b>.txt")
    # The page's script, and the probe.
    assert (seen["foreign"], seen["requests"], seen["pageScrolls"]) == (2, 0, False)
    ink, paper = (int(seen[key].removeprefix("rgb(").split(",")[0]) for key in ("ink", "paper"))
    assert (ink - paper if dark else paper - ink) > 200


def test_sentences_are_filtered_ordered_and_paged(tmp_path):
    words = {3: ("الأقلام", "قَلَم"), 30: ("قلمان", "قَلَم"), 31: ("إقليم", "إِقلِيم")}
    blocks = [
        f"# sent_id = {n}\n1\tوصل\tوَصَل\tVERB\tVRB\t_\t0\t---\t_\tSegConf=0.99|AttachConf=0.9\n"
        f"2\t{form}\t{lemma}\tNOUN\tNOM\t_\t1\tSBJ\t_\tSegConf={0.8 - n / 100}|AttachConf=high\n\n"
        for n in range(1, 46)
        for form, lemma in [words.get(n, ("الولد", "وَلَد"))]
    ]
    (tmp_path / "in.conllu").write_text("".join(blocks), "utf-8")
    shabaka.read(tmp_path / "in.conllu").write(tmp_path / "page.html")
    script = """
    const seen = {opening};
    for (const turn of [0, 1]) { byId('next').click(); seen.last = await settled(); }
    seen.stops = byId('next').disabled;
    for (const query of ['قلم', 'الاقلام،', 'وَصَلَ اقليم', 'قل'])
      seen[query] = await set('filter', query);
    seen.nothing = byId('count').value;
    await set('filter', 'قلم');
    seen.marked = all('main .found .form').map(each => each.textContent);
    seen.both = await set('order', 'confidence');
    seen.doubtful = all('main .doubtful').map(each => each.textContent);
    seen.ordered = await set('filter', '');
    return seen;
    """

    def ids(*limits):
        return list(map(str, range(*limits)))

    assert rendered(tmp_path / "page.html", TOOLS + script) == {
        "opening": ids(1, 21),
        "last": ids(41, 46),
        "stops": True,
        "قلم": ["3", "30"],
        "الاقلام،": ["3"],
        "وَصَلَ اقليم": ["31"],
        "قل": [],
        "nothing": "No sentence matches",
        "marked": ["الأقلام", "قلمان"],
        "both": ["30", "3"],
        "doubtful": ["0.50"],
        "ordered": ids(45, 25, -1),
    }


def test_a_token_shows_its_analysis_and_its_rivals(tmp_path):
    verb = Reading(("VERB",), "فَهِم", misc=(("Root", "ف.ه.م"),))
    arcs = [
        Arc(0, 1, "ف", role=Role.PROCLITIC, upos="CCONJ"),
        Arc(0, 2, "فهم", upos="VERB", feats=(("Aspect", "Perf"), ("Person", "3")), reading=verb),
        Arc(0, 2, "فهم", upos="NOUN", reading=Reading(("NOUN",), "<b>")),
        Arc(1, 2, "هم", upos="PRON", reading=Reading(("PRON",), "هُوَ")),
    ]
    tree = Tree("TOP", [Tree("VBD", form="فهم")])
    parse = Parse([Candidate(tree, [arcs[1]], 0)], [], [0.3, 0.6, 0.1, 0.3])
    words = words_on_path(sentence_from_written(["فهم"]).words, [arcs[1]])
    sentence = shabaka.ParsedSentence(words, "فهم", tree=tree, lattice=Lattice(arcs), parse=parse)
    shabaka.ParsedText([sentence], "فهم").write(tmp_path / "page.html")
    script = """
    document.querySelector('.tree button').click();
    const rows = all('#word tbody tr').map(row => all('td', row).map(cell => cell.textContent));
    const opened = box(byId('word')).height > 0, chosen = all('.chosen').map(b => b.textContent);
    dispatchEvent(new KeyboardEvent('keydown', {key: 'Escape'}));
    return [rows.map(row => row.slice(0, 6)), chosen, opened, box(byId('word')).height];
    """
    rows = [
        ["0.60", "فهم", "فَهِم", "ف.ه.م", "VERB", "Aspect=Perf Person=3"],
        ["0.30", "ف+", "", "", "CCONJ", ""],
        ["", "هم", "هُوَ", "", "PRON", ""],
        ["0.10", "فهم", "<b>", "", "NOUN", ""],
    ]
    assert rendered(tmp_path / "page.html", TOOLS + script) == [rows, ["فهمVERB 0.60"], True, 0]


def test_analyses_that_share_a_token_share_its_posterior():
    arcs = [Arc(0, 1, "a"), Arc(0, 2, "ab"), Arc(1, 2, "b"), Arc(1, 2, "B")]
    found = word_paths(arcs, range(4), [0.8, 0.2, 0.3, 0.5], {0, 2})
    assert [path for _, path in found] == [(0, 2), (0, 3), (1,)]
    assert [posterior for posterior, _ in found] == pytest.approx([0.3, 0.5, 0.2])


def test_a_word_with_countless_paths_shows_a_few():
    arcs = [Arc(node, node + 1, form) for node in range(60) for form in "ab"]
    found = word_paths(arcs, range(120), [0.9, 0.1] * 60, set(range(1, 120, 2)))
    assert len(found) == 12
    assert [path for _, path in found[:2]] == [tuple(range(1, 120, 2)), tuple(range(0, 120, 2))]


def test_a_grammar_of_english_gives_a_page_from_left_to_right(run, latin_model):
    arguments = ["--model", latin_model, "--from", "tokens", "--to", "html"]
    page = run("parse", *arguments, stdin="the dog falls .\n").stdout
    [packed] = re.findall(r'dir="ltr"[^>]* data-parse="([^"]*)"', page)
    record = json.loads(zlib.decompress(base64.b64decode(packed), -zlib.MAX_WBITS))
    assert record["words"] == ["the", "dog", "falls", "."] and "NP" in record["phrases"][0]


def test_a_sentence_takes_a_tenth_of_its_pictures(fixtures):
    parsed = shabaka.load()((fixtures.parents[1] / "data" / "sample.txt").read_text("utf-8"))
    size = len(parsed.to_html().encode()) - len(shabaka.ParsedText([], "").to_html().encode())
    assert 10 * size < sum(len(each._repr_html_().encode()) for each in parsed)
