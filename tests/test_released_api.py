"""What the manual of release cef9856 shows keeps working: names, keywords, commands and options.

Only that manual's import paths are used here. A line changes only together with an upgrade step
in the changelog.
"""

import gzip
import json
import pickle
import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest

import shabaka
from shabaka.audit import audit
from shabaka.evaluation.agreement import agreement_pairs
from shabaka.grammar.conversion import brackets_to_catib, catib_to_brackets, tree_arcs, ud_to_catib
from shabaka.grammar.settings import SearchSettings
from shabaka.lattice.analysis import Analysis, Reading
from shabaka.lattice.lattice import words_on_path
from shabaka.lattice.madamira import read_madamira
from shabaka.lattice.reading import read_lattices
from shabaka.lattice.settings import LatticeOptions
from shabaka.lattice.training import train_segmenter
from shabaka.lattice.usage import Usage
from shabaka.pictures import draw_dependencies, draw_lattice, draw_tree
from shabaka.treebank.reading import ReadOptions, read_treebank

FIXTURES = Path(__file__).parent / "fixtures"
MODEL = FIXTURES / "released" / "encoder.shabaka"
TEXT = "وزار الوزير مدرستنا. نام الولد."
FORMS = ["و", "زار", "الوزير", "مدرسة", "نا", "."]
needs_camel = pytest.mark.skipif(not find_spec("camel_tools"), reason="needs the extra camel")


class Glossary:
    def analyze(self, word):
        if word != "بالقلم":
            return []
        reading = Reading(
            tags=("ADP", "DET", "NOUN"),
            lemma="قَلَم",
            feats=(("rat", "i"),),
            misc=(("Gloss", "pen"),),
            score=0.0,
        )
        return [Analysis(forms=("بِ", "ال", "قَلَمِ"), base=2, readings=(reading,))]


def forms(sentence):
    return [token.form for token in sentence.tokens]


def assert_has(value, names):
    assert [name for name in names.split() if not hasattr(value, name)] == []


def numbered(path):
    return enumerate(Path(path).read_text("utf-8").splitlines(), 1)


@pytest.fixture(scope="module")
def parser():
    return shabaka.load()


@pytest.fixture(scope="module")
def inputs(run, tmp_path_factory):
    folder = shutil.copytree(FIXTURES, tmp_path_factory.mktemp("manual") / "files")
    shutil.copytree(folder / "released", folder, dirs_exist_ok=True)
    for name, source in ("gold", "tiny.ptb"), ("catib", "catib.conllx"):
        run("convert", folder / source, "--to", "lines", "-o", folder / f"{name}.txt")
    run("convert", folder / "tiny.ptb", "--to", "tokens", "-o", folder / "gold.tokens")
    run("convert", folder / "tiny.ptb", "-o", folder / "gold.conllu")
    run("lattice", folder / "gold.txt", "--to", "conllul", "-o", folder / "gold.conllul")
    (folder / "corpus").mkdir()
    (folder / "corpus" / "a.txt.gz").write_bytes(gzip.compress(TEXT.encode()))
    for name, text in {
        "one.list": "doc.0001\n",
        "two.list": "doc.0002\n",
        "news.jsonl": json.dumps({"id": "a", "text": TEXT, "key": "b", "body": TEXT}),
        "buckwalter.txt": "nAm Alwld\n",
        "tagged.txt": "نام/VBD الولد/DTNN\n",
    }.items():
        (folder / name).write_text(text, "utf-8")
    (folder / "old.txt").write_text(TEXT, "cp1256")
    return folder


@pytest.fixture
def files(inputs, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(inputs, tmp_path / "files"))


def test_a_parsed_sentence(parser):
    parsed = parser(TEXT)
    assert isinstance(parsed, shabaka.ParsedText) and isinstance(parsed, list)
    sentence, second = parsed
    assert isinstance(sentence, shabaka.ParsedSentence)
    assert (sentence.id, sentence.text, forms(sentence)) == ("1", "وزار الوزير مدرستنا.", FORMS)
    assert (sentence.words[2].form, forms(sentence.words[2])) == ("مدرستنا", ["مدرسة", "نا"])
    assert [TEXT[token.start : token.end] for token in second.tokens] == ["نام", "الولد", "."]
    token = sentence.tokens[2]
    assert (token.role, token.upos, token.xpos) == ("base", "NOUN", "NOM")
    assert (token.head, token.relation, token.feats["Case"]) == (2, "SBJ", "Nom")
    assert token.lemma and token.analysis == {"rat": "r"}
    assert {"SegConf", "AttachConf"} <= set(token.misc)

    tree = sentence.tree
    assert isinstance(tree, shabaka.Tree) and tree.label == "TOP" and tree.children
    assert [leaf.form for leaf in tree.leaves()] == FORMS and str(tree).startswith("(TOP (")
    assert sentence.parse.candidates and sentence.parse.fallbacks == []
    assert len(sentence.parse.arc_posteriors) == len(sentence.lattice.arcs)
    record = sentence.to_json()
    assert set(record) >= {"id", "text", "words", "tokens", "tree", "candidates", "fallbacks"}
    for kind in "lattice", "tree", "dependencies":
        assert "<svg" in sentence.draw(kind).svg and "<svg" in sentence.draw(kind).html
    assert "<svg" in parsed._repr_html_() and "<svg" in sentence._repr_html_()


def test_a_request():
    request = shabaka.Request(trees=5, posteriors=True, given_tags=False)
    parse = shabaka.load(request=request)(TEXT)[0].parse
    assert 1 < len(parse.candidates) <= 5 and parse.span_posteriors


@pytest.mark.parametrize(
    "options",
    [
        {"scheme": "ud", "deps": "arc-eager", "mode": "pipeline", "split": "treebank"},
        {"scheme": "catib", "deps": "converter", "encoder": False, "split": "line"},
        {"weights": "unigram", "top_k": 2, "threshold": 0, "spelling": "treebank"},
        {"normalization": {"article": False, "spelling": False}, "settings": SearchSettings()},
        {"analyzer": "builtin", "split": "sentences"},
        pytest.param({"analyzer": "camel", "camel_db": FIXTURES / "camel.db"}, marks=needs_camel),
    ],
)
def test_the_keywords_of_load(options):
    assert forms(shabaka.load(MODEL, **options)("نام الولد.")[0]) == ["نام", "الولد", "."]


def test_the_parsers_other_calls(parser, files):
    assert [len(each) for each in parser.pipe([TEXT, "نام."], threads=2)] == [2, 1]
    assert forms(pickle.loads(pickle.dumps(parser))(TEXT)[0]) == FORMS
    assert len(pickle.dumps(parser)) < 1000
    assert forms(parser.parse_tokens(["و+", "وصل"])) == ["و", "وصل"]
    [(sentence, analyses)] = read_madamira(numbered("catib.mada"), "catib.mada")
    assert forms(parser.parse_words(sentence, analyses)) == ["و", "زار", "مدرسة", "نا", "."]
    [(sentence, lattice)] = read_lattices(numbered("arabic.lattices"), "arabic.lattices")
    assert forms(parser.parse_lattice(sentence, lattice))[:3] == ["و", "زار", "الولد"]


def test_errors(files):
    with pytest.raises(shabaka.ModelError):
        shabaka.load("tiny.ptb")
    with pytest.raises(shabaka.InputError):
        shabaka.load(mode="neither")


def test_an_analyzer_of_ones_own(files):
    assert (shabaka.Analysis, shabaka.Reading) == (Analysis, Reading)
    [sentence] = shabaka.load(analyzer=Glossary(), threshold=0)("كتب الولد بالقلم.")
    token = sentence.tokens[3]
    assert (token.lemma, token.misc.get("Gloss"), token.analysis["rat"]) == ("قَلَم", "pen", "i")
    model = shabaka.train("tiny.ptb", "mine.shabaka", cycles=1, threads=1)
    sentences = read_treebank(["tiny.ptb"], ReadOptions()).sentences
    assert audit(sentences, model.segmenter, model.normalization, Glossary()).sentences == 10


COMMON = {"dev": "tiny.ptb", "seed": 1, "threads": 1, "skip_malformed": True, "encoding": "utf-8"}
COMMON |= {"script": "buckwalter", "notes": {"source": "tests"}}
GRAMMAR = {"cycles": 1, "grammars": 2, "keep_diacritics": False, "fold_alif": True}
GRAMMAR |= {"fold_hamza": True, "tag_set": "bies", "function_tags": ["SBJ"], "progress": False}
GRAMMAR |= {"binarization": "right", "horizontal": 1, "vertical": 1, "raw": "gold.txt"}


def test_training(files):
    own = {"analyses": "gold.conllul", "unlabelled": ["text.txt"], "encoder": False, "epochs": 1}
    own |= {"normalization": {"names": False}}
    model = shabaka.train(["tiny.ptb"], "all", **COMMON, **GRAMMAR, **own)
    assert forms(shabaka.Parser(model)(TEXT)[0]) == forms(shabaka.load("all")(TEXT)[0]) == FORMS

    model = shabaka.train_grammar("tiny.ptb", "grammar", **COMMON, **GRAMMAR)
    assert forms(shabaka.Parser(model).parse_tokens(FORMS)) == FORMS
    folder, lists = "patb/with-vowel", {"documents": "one.list", "dev_documents": "two.list"}
    assert shabaka.Parser(shabaka.train_grammar(folder, "part", cycles=1, **lists))

    own = {"parser": "easy-first", "features": "CORE12", "configuration": "paper", "epochs": 1}
    own |= {"condition": "gold", "scheme": "catib", "analyzer": "builtin", "camel_db": None}
    model = shabaka.train_dependencies("tiny.ptb", "deps", **COMMON, **own)
    parsed = shabaka.Parser(model).parse_tokens(read_treebank(["ud.conllu"]).sentences[0])
    assert parsed.tree is None and parsed.parse is None
    assert [token.head for token in parsed.tokens].count(0) == 1


def test_scoring(parser, files):
    scores = shabaka.evaluate("tiny.ptb", parser(Path("gold.txt").read_text("utf-8")))
    assert scores["Words"].f1 > scores["Brackets"].f1 > 0 and scores.intervals()["Brackets"]
    assert "Brackets" in str(scores) and "f1" in scores.to_json()["Words"]
    options = {"parameters": "evalb/punctuation.prm", "function_labels": True, "tedeval": True}
    options |= {"max_length": 70, "allow_differences": True}
    assert "TedEval" in str(shabaka.evaluate("tiny.ptb", "tiny.ptb", train="tiny.ptb", **options))
    assert "agreement" in shabaka.evaluate("ud.conllu", "ud.conllu", attachments=True).to_json()
    perfect = shabaka.evaluate("tiny.ptb", "tiny.ptb", model=MODEL, skip_unparsed=True)
    assert scores.compare(perfect)["Brackets"].bootstrap


def test_comparing(files):
    options = {"scheme": "catib", "deps": "converter", "encoder": False, "tedeval": True}
    options |= {"analyzer": "builtin", "camel_db": None, "normalization": {"names": False}}
    options |= {"analyses": "gold.conllul", "segmentations": {"Farasa": "gold.tokens"}}
    comparison = shabaka.compare("tiny.ptb", MODEL, top_k=[2], threshold=0.01, threads=1, **options)
    row = comparison["lattice"]
    assert row["LAS"].f1 > 0 and comparison["1-best"]["LAS"].f1 > 0 and row.intervals["LAS"]
    assert 0 <= row.gains["LAS"].p_value <= 1
    assert len(row.sentences) == len(comparison.gold) == 10
    for shown in str(comparison), comparison.to_latex(), comparison.to_html():
        assert "Farasa" in shown
    assert "Farasa" in json.dumps(comparison.to_json())


def test_networkx(parser):
    sentence = parser(TEXT)[0]
    graph = sentence.to_networkx()
    roots = [(graph.nodes[node]["form"], graph.edges[0, node]["relation"]) for node in graph[0]]
    assert [relation for _, relation in roots] == ["---"]
    assert sentence.lattice.to_networkx().number_of_edges() == len(sentence.lattice.arcs)


def test_nltk(parser):
    pytest.importorskip("nltk")
    assert parser(TEXT)[0].to_nltk().leaves() == FORMS


def test_spacy(parser, files):
    spacy = pytest.importorskip("spacy")
    assert parser(TEXT).to_spacy().text == TEXT
    assert [token.norm_ for token in parser(TEXT)[0].to_spacy(vocab=None)] == FORMS
    nlp = spacy.blank("ar")
    nlp.add_pipe("shabaka", config={"model": str(MODEL), "options": {"split": "line"}})
    nlp.to_disk("pipeline")
    doc = spacy.load("pipeline")(TEXT)
    assert doc.spans["constituents"] and [token.dep_ for token in doc].count("ROOT") == 1


def test_reading_and_converting_a_treebank(files):
    options = ReadOptions(
        encoding="utf-8",
        skip_malformed=True,
        documents="one.list",
        raw=None,
        script="buckwalter",
        trees_only=False,
    )
    treebank = read_treebank(["patb/with-vowel"], options)
    assert treebank.kind == "brackets" and treebank.sentences and not treebank.skipped
    assert sum(treebank.record["words_from"].values()) == len(treebank.sentences)

    catib = ud_to_catib(read_treebank(["ud.conllu"]).sentences[0])
    bracketed = catib_to_brackets(catib)
    heads = [token.head for token in catib.tokens]
    assert [t.head for t in brackets_to_catib(bracketed, single_root=True).tokens] == heads
    arcs = tree_arcs(bracketed.tree, bracketed.tokens)
    assert arcs.heads == heads
    assert_has(arcs, "relations tags forms")
    assert "<svg" in draw_dependencies(catib).svg and "<svg" in draw_tree(bracketed.tree).svg


def test_agreement(parser):
    pairs = agreement_pairs(parser("وصلت الكتب الجديدة.")[0].tokens)
    assert [(head, dependent) for _kind, head, dependent, _agrees in pairs] == [(1, 2), (2, 3)]


def test_the_segmenter(files):
    sentences = read_treebank(["tiny.ptb"]).sentences
    usage = Usage.learn([TEXT] * 5)
    segmenter, tagged = train_segmenter(sentences, analyses=None, threads=1, usage=usage)
    assert len(tagged) == len(sentences)
    sentence, _ = segmenter.split(TEXT, 0, "sentences")
    lattice = segmenter.lattice(sentence)
    words = words_on_path(sentence.words, lattice.best_path(), treebank_spelling=False)
    assert [form for word in words for form in forms(word)] == FORMS
    fields = "form role word start end weight tag upos xpos feats hint spelling reading"
    assert_has(lattice.arcs[0], fields)
    assert all(arc.hint for arc in segmenter.tag(lattice).arcs)
    assert "<svg" in draw_lattice(lattice).svg
    options = LatticeOptions(weights="unweighted", threshold=None, top_k=1)
    arcs = segmenter.using(None, options).lattice(sentence).arcs
    assert [(arc.form, arc.weight) for arc in arcs] == [(form, 0) for form in FORMS]


def each(command, option, values):
    return [f"{command} {option} {value}" for value in values.split()]


PARSE, LATTICE = "parse --model encoder.shabaka", "lattice --model encoder.shabaka"
READING = "--encoding utf-8 --script buckwalter --skip-malformed"
PART = "patb/with-vowel --documents one.list"
CAMEL = "--analyzer camel --camel-db camel.db"
PRUNING = "--normalize no-spelling,article --weights unigram --top-k 2 --threshold 0"
TRAINING = f"-o out --threads 1 --seed 1 --dev tiny.ptb --note a b {READING}"
TREES = "--cycles 1 --grammars 2 --raw gold.txt --horizontal 1 --vertical 1"
ABLATE = "ablate gold.conllu gold.conllu --epochs 1 --threads 1"
COMMANDS = [
    "parse text.txt -o out.gz --threads 2",
    *each(f"{PARSE} text.txt", "--to", "conllu conllx brackets json html"),
    *each(f"{PARSE} text.txt", "--from", "text lines"),
    *each(f"{PARSE} text.txt", "--split", "sentences treebank"),
    *each(f"{PARSE} text.txt", "--deps", "best encoder converter arc-eager easy-first"),
    *each(f"{PARSE} text.txt", "--weights", "contextual unigram unweighted"),
    *each(f"{PARSE} text.txt", "--beam", "narrow normal wide"),
    *each(f"{PARSE} --from madamira", "", "catib.mada catib.mada.xml"),
    *each(f"{PARSE} --from conllu", "", "ud.conllu catib.conllx"),
    f"{PARSE} text.txt --scheme ud --spelling treebank --mode pipeline --decoder viterbi",
    f"{PARSE} text.txt --scheme catib --spelling catib --mode joint --decoder max-rule",
    f"{PARSE} text.txt --no-encoder --k-best 2 --posteriors --to json --analyzer builtin",
    f"{PARSE} tagged.txt --from tokens --given-tags",
    f"{PARSE} arabic.lattices --from lattice",
    *each(f"{LATTICE} text.txt", "--to", "spmrl conllul dot json"),
    f"{LATTICE} catib.mada --from madamira -o out",
    f"{LATTICE} text.txt --from lines --threads 1",
    *(
        f"{command} {rest}"
        for command in (PARSE, LATTICE)
        for rest in (
            f"text.txt {PRUNING}",
            f"text.txt {CAMEL}",
            "text.txt --normalize none",
            "corpus",
            "news.jsonl",
            "news.jsonl --from jsonl --text-field body --id-field key",
            "old.txt --encoding cp1256",
            "buckwalter.txt --script buckwalter",
        )
    ),
    f"train grammar tiny.ptb {TRAINING} {TREES} --keep-diacritics --keep-alif --fold-hamza "
    "--tag-set full --function-tags none --binarization right",
    f"train all tiny.ptb {TRAINING} {TREES} --strip-diacritics --fold-alif --keep-hamza "
    "--tag-set bies+det --function-tags SBJ,OBJ --binarization left --no-encoder "
    "--analyses gold.conllul --unlabelled text.txt --normalize hamza-above-both,no-names",
    "train all ud.conllu gold.conllu -o out --cycles 1 --threads 1 --encoder --epochs 1",
    *(
        f"train {what} {PART} --dev-documents two.list -o out --cycles 1 --tag-set bies"
        for what in ("all", "grammar")
    ),
    f"train deps tiny.ptb {TRAINING} --parser easy-first --configuration paper --epochs 1",
    f"train deps {PART} -o out --parser arc-eager --configuration rich --scheme catib",
    f"train deps tiny.ptb -o out --features CORE12+DET2+LMM+PERSON+FN*NGR {CAMEL}",
    *each("train deps ud.conllu -o out --scheme ud", "--condition", "gold predicted g+p"),
    *each("convert ud.conllu", "--to", "conllu conllx brackets lines tokens"),
    f"convert tiny.ptb --to brackets --model all.shabaka -o out --raw gold.txt {READING}",
    f"convert {PART}",
    f"eval tiny.ptb tiny.ptb --json --intervals --tedeval --raw gold.txt {READING}",
    "eval gold.conllu gold.conllu gold.conllu --train gold.conllu --system-encoding utf-8",
    "eval gold.conllu gold.conllu --attachments",
    "eval tiny.ptb tiny.ptb -p evalb/punctuation.prm --function-labels --unparsed skip",
    "eval tiny.ptb tiny.ptb --parameters evalb/unlabeled.prm --unparsed penalize --max-length 70",
    f"eval {PART} patb/with-vowel/doc.0001.tree --allow-differences --model all.shabaka",
    f"compare tiny.ptb --model all.shabaka --threads 1 --report out --raw gold.txt {READING} "
    "--analyses gold.conllul --segmentation Farasa=gold.tokens --latex --tedeval --top-k 2,3",
    "compare ud.conllu --model encoder.shabaka --threads 1 --json --scheme ud --deps arc-eager "
    "--no-encoder --threshold 0.01 --beam narrow --normalize no-words,no-names",
    f"compare {PART} --model all.shabaka --threads 1 {CAMEL}",
    "audit catib.conllx --analyses catib.mada --normalize none,diacritics,article",
    f"audit tiny.ptb --model all.shabaka --json --mismatches 8 {CAMEL}",
    ABLATE,
    *each(ABLATE, "--experiment", "tag-sets inflectional lexical combinations easy-first errors"),
    f"{ABLATE} --features CORE12+DET2 --parser easy-first --configuration rich --seed 1",
    f"{ABLATE} --compare DET2 --compare KULICK --condition g+p --max-length 70 --json",
    f"{ABLATE} --experiment functional --experiment training --scheme catib {CAMEL}",
    f"{ABLATE} --experiment all --checkpoint cells",
    "info",
    "info all.shabaka --substates",
    "export grammar.shabaka -o out",
]


@pytest.mark.parametrize("command", COMMANDS, ids=str)
def test_a_command(run, files, command):
    for option, module in ("--camel-db", "camel_tools"), ("--encoder", "torch"):
        if option in command.split() and not find_spec(module):
            pytest.skip(f"needs {module}")
    result = run(*command.split())
    written = [path.stat().st_size for path in Path().glob("out*")]
    assert all(written) and (written or result.stdout.strip())


@pytest.mark.parametrize("command", ["parse", "lattice"])
def test_standard_input_and_help(run, command):
    assert "مدرسة" in run(command, "-", stdin=TEXT).stdout
    # The tests of the cluster use this option.
    assert "--scheduler" in run(command, "--help").stdout
