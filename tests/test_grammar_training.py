from collections import Counter
from random import Random

import pytest
from toy_grammar import random_tree, random_treebank, train

import shabaka
from shabaka.grammar import estimation
from shabaka.grammar.corpus import Corpus
from shabaka.grammar.decoding import ChartParser
from shabaka.grammar.export import describe_substates, lexicon_lines, rule_lines
from shabaka.grammar.preparation import Preparation
from shabaka.grammar.product import Grammar
from shabaka.grammar.settings import TrainingSettings
from shabaka.grammar.training import train_grammar
from shabaka.lattice.lattice import Lattice
from shabaka.storage.checkpoint import Checkpoint
from shabaka.storage.model_file import read_model, write_model
from shabaka.storage.section import ModelError
from shabaka.treebank.brackets import parse_tree
from shabaka.treebank.errors import InputError
from shabaka.treebank.tree import Tree

TREES = random_treebank(Random(0), 60)
SETTINGS = TrainingSettings(cycles=3, grammars=2, split_iterations=12, pruning_cycles=(1,))


def saved(grammar, path):
    write_model(path, grammar.to_section())
    return path.read_bytes()


def best_tree(grammar, text):
    return str(ChartParser(grammar).parse(Lattice.from_tokens(text.split())).candidates[0].tree)


def decoded(corpus):
    backbone = corpus.backbone
    for start, end in zip(corpus.starts, corpus.starts[1:], strict=False):
        stack = []  # For each child, the trees that it stands for.
        for node in corpus.nodes[start:end].tolist():
            if node < 0:
                tag, word = corpus.entries[~node]
                stack.append([Tree(backbone.tags[tag], form=corpus.words[word])])
                continue
            if backbone.rules[node, 2] >= 0:
                stack[-2:] = [stack[-2] + stack[-1]]
            for label in backbone.brackets[node]:
                stack[-1] = [Tree(label, stack[-1])]
        [[tree]] = stack
        yield str(tree)


def without_repeats(tree):
    def visit(node, children):
        if len(children) == 1 and children[0].children and children[0].label == node.label:
            return children[0]
        return Tree(node.label, children, node.form)

    return tree.fold(visit)


@pytest.mark.parametrize("binarization", ["left", "right"])
@pytest.mark.parametrize(("horizontal", "vertical"), [(0, 0), (1, 0), (0, 1), (2, 2)])
def test_binarization_and_markovization_lose_nothing(binarization, horizontal, vertical):
    random = Random(1)
    trees = [Tree("TOP", [random_tree(random, 4) for _ in range(1 + i % 4)]) for i in range(60)]
    preparation = Preparation(binarization=binarization, horizontal=horizontal, vertical=vertical)
    corpus = Corpus.from_trees(trees, preparation)
    assert list(decoded(corpus)) == [str(without_repeats(tree)) for tree in trees]


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ({}, {"@NP", "NP"}),
        ({"horizontal": 1}, {"@NP|c", "@NP|d", "NP"}),
        ({"horizontal": 1, "binarization": "right"}, {"@NP|a", "@NP|b", "NP"}),
        ({"vertical": 1}, {"@NP^TOP", "NP^TOP"}),
    ],
)
def test_markovization_names_the_context(options, names):
    tree = parse_tree("(TOP (NP (a w) (b w) (c w) (d w)))")
    backbone = Corpus.from_trees([tree], Preparation(**options)).backbone
    assert set(backbone.names[1 : backbone.first_tag]) == names


def test_a_phrase_and_a_tag_spelled_alike_stay_apart():
    grammar = train([parse_tree("(TOP (X (X (X a)) (X b)))")])
    assert best_tree(grammar, "a b") == "(TOP (X (X (X a)) (X b)))"


def test_cleaning_follows_the_options():
    tree = parse_tree(
        "(S (NP-TPC-1 (DET+NOUN+CASE_DEF_NOM الوَلَدُ)) (VP (PV جاءَ) (NP-SBJ-1 (-NONE- *T*))))"
    )
    preparation = Preparation(tag_set="bies+det", function_tags=("TPC",))
    assert str(preparation.clean(tree)) == "(TOP (S (NP-TPC (DTNN الوَلَدُ)) (VP (VBD جاءَ))))"
    assert Preparation().clean(parse_tree("(S (NP (-NONE- *)))")) is None


@pytest.mark.parametrize(
    ("options", "key"),
    [
        ({}, "اسئلة"),
        ({"keep_diacritics": True}, "اَسئلة"),
        ({"fold_alif": False}, "أسئلة"),
        ({"fold_hamza": True}, "اسءلة"),
    ],
)
def test_the_key_of_a_token_follows_the_options(options, key):
    assert Preparation(**options).key("أَسئلة") == key


def test_substates_learn_what_the_unsplit_grammar_cannot():
    # Only the noun tells whether the last phrase belongs to it or to the verb.
    low = "(S (V saw) (NP (N owner) (PP (P of) (N it))))"
    high = "(S (S (V saw) (N moon)) (PP (P of) (N it)))"
    trees = [parse_tree(low)] * 30 + [parse_tree(high)] * 20
    texts, gold = ("saw owner of it", "saw moon of it"), [f"(TOP {low})", f"(TOP {high})"]
    latent = train_grammar(trees, Preparation(), TrainingSettings(cycles=2))[0]
    assert [best_tree(latent, text) for text in texts] == gold
    assert [best_tree(train(trees, cycles=0), text) for text in texts] != gold


@pytest.mark.parametrize(
    ("first", "second", "unseen"),
    [
        (
            ["walking", "singing", "reading", "eating"],
            ["Paris", "Rome", "Oslo", "Cairo"],
            ["hoping", "Lima"],
        ),
        (
            ["يكتبون", "يلعبون", "يشربون", "يدرسون"],
            ["المدرسة", "الحديقة", "السيارة", "الجامعة"],
            ["يسمعون", "المكتبة"],
        ),
    ],
)
def test_unknown_words_are_tagged_by_their_spelling(first, second, unseen):
    trees = [parse_tree(f"(S (A {w}))") for w in first] + [
        parse_tree(f"(S (B {w}))") for w in second
    ]
    grammar = train(trees)
    assert [best_tree(grammar, w) for w in unseen] == [
        f"(TOP (S (A {unseen[0]})))",
        f"(TOP (S (B {unseen[1]})))",
    ]


def test_the_likelihood_rises_with_each_cycle():
    _, history = train_grammar(TREES, Preparation(), SETTINGS)
    assert [(c.grammar, c.cycle) for c in history] == [(g, c) for g in (1, 2) for c in (1, 2, 3)]
    assert history[0].likelihood < history[1].likelihood < history[2].likelihood
    assert history[2].likelihood != history[5].likelihood


def test_the_seed_alone_decides_the_model(tmp_path, monkeypatch):
    monkeypatch.setattr(estimation, "_NODES_IN_SHARD", 20)

    def model(settings, threads):
        grammar, _ = train_grammar(TREES, Preparation(), settings, threads=threads)
        return saved(grammar, tmp_path / "model")

    assert model(SETTINGS, 1) == model(SETTINGS, 2) == model(SETTINGS, 5)
    assert model(SETTINGS, 1) != model(TrainingSettings(**vars(SETTINGS) | {"seed": 1}), 1)


def test_each_grammar_is_that_of_its_best_cycle_on_dev():
    scores = iter([70, 80, 75, 60, 50, 55])
    grammar, _ = train_grammar(TREES, Preparation(), SETTINGS, score=lambda grammar: next(scores))
    assert [factor.cycles for factor in grammar.factors] == [2, 1]


@pytest.mark.parametrize("stop", [(1, 1), (1, 3), (2, 2)])
def test_a_killed_run_resumes_to_the_same_model(tmp_path, stop):
    def kill(cycle):
        if cycle[:2] == stop:
            raise KeyboardInterrupt

    def score(grammar):
        scored.append(grammar)
        return 0

    own, scored = Checkpoint(tmp_path / "checkpoint"), []
    with pytest.raises(KeyboardInterrupt):
        train_grammar(TREES, Preparation(), SETTINGS, score=score, checkpoint=own, report=kill)
    resumed, history = train_grammar(TREES, Preparation(), SETTINGS, score=score, checkpoint=own)
    assert len(scored) == len(history) == 6
    whole, _ = train_grammar(TREES, Preparation(), SETTINGS)
    assert saved(resumed, tmp_path / "resumed") == saved(whole, tmp_path / "whole")


@pytest.mark.parametrize("other", ["files", "dev", "fold_hamza", "seed"])
def test_a_checkpoint_of_other_data_or_options_is_refused(tmp_path, monkeypatch, other):
    whole, part = tmp_path / "whole.ptb", tmp_path / "part.ptb"
    whole.write_text("\n".join(map(str, TREES)))
    part.write_text("\n".join(map(str, TREES[1:])))
    options = {"files": whole, "output": tmp_path / "model", "cycles": 1, "progress": False}
    monkeypatch.setattr("shabaka.training.run.Run.save", lambda run, model: model)
    shabaka.train_grammar(**options)
    shabaka.train_grammar(**options)
    changes = {"files": part, "dev": part, "fold_hamza": True, "seed": 3}
    with pytest.raises(ModelError, match="other data or options"):
        shabaka.train_grammar(**options | {other: changes[other]})


def test_no_trees_is_an_error():
    with pytest.raises(InputError, match="no trees"):
        train([])


def test_a_saved_grammar_parses_as_before(tmp_path):
    grammar = train(TREES, Preparation(function_tags=("SBJ",), horizontal=1), grammars=2)
    content = saved(grammar, tmp_path / "first")
    loaded = read_model(tmp_path / "first", Grammar.from_section)
    assert loaded.preparation == grammar.preparation
    assert best_tree(loaded, "ab b unseen bed") == best_tree(grammar, "ab b unseen bed")
    assert saved(loaded, tmp_path / "second") == content


def test_exported_rules_and_words_are_distributions():
    grammar = train([*TREES, parse_tree("(TOP (A (B (x (x ab) (y b)))))")])
    totals, children = Counter(), set()
    for line in rule_lines(grammar, grammar.factors[0]):
        parent, arrow, *right, probability = line.split(" ")
        assert arrow == "->"
        totals[parent] += float(probability)
        children.update(right)
    for line in lexicon_lines(grammar, grammar.factors[0]):
        tag, _, values = line.split(" ", 2)
        for substate, value in enumerate(values.strip("[]").split(", ")):
            totals[f"{tag}_{substate}"] += float(value)
    assert list(totals.values()) == pytest.approx([1] * len(totals), abs=1e-3)
    assert children <= totals.keys()
    assert {"ROOT_0", "x^g_0", "x_0", "A+B+x^g_0"} <= totals.keys()


def test_the_listing_has_every_substate_with_its_likeliest_words():
    grammar = train(TREES)
    rows = [line.split("\t") for line in describe_substates(grammar)][1:]
    assert len(rows) == grammar.factors[0].substates.sum()
    assert rows[0][:2] == ["ROOT_0", str(len(TREES))]
    assert {cell.split()[0] for cell in rows[-1][2:]} == {"b", "bed", "cod", "dab"}
