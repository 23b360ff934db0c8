"""Training the encoder, and parsing with it."""

import sys
from collections import defaultdict
from copy import deepcopy
from dataclasses import replace
from itertools import pairwise
from random import Random
from unittest.mock import patch

import numpy as np
import pytest

pytest.importorskip("torch", reason="needs the extra train")

import torch
from toy_grammar import random_lattice

import shabaka
from shabaka.grammar.pieces import Pieces
from shabaka.lattice.analysis import Reading
from shabaka.lattice.lattice import Arc, Lattice, Lattices
from shabaka.lattice.pruning import prune
from shabaka.lattice.settings import LatticeOptions
from shabaka.lattice.usage import checksum
from shabaka.neural.candidates import log_shares
from shabaka.neural.encoder import ArcStates, WordEncoder
from shabaka.neural.heads import Heads
from shabaka.neural.layers import buckets
from shabaka.neural.lessons import ALLOWED, Attachments, Course, Vectors
from shabaka.neural.losses import Pass, _choice_loss
from shabaka.neural.settings import DecodingSettings, EncoderSettings, VectorSettings
from shabaka.neural.training import Trainer
from shabaka.storage.checkpoint import Checkpoint
from shabaka.storage.model_file import write_model
from shabaka.training import encoder as stage
from shabaka.training.lessons import Reader
from shabaka.treebank.batch import Words
from shabaka.treebank.reading import read_treebank

SMALL = EncoderSettings(
    form_size=16, tag_size=16, hidden_size=16, pair_size=16, label_size=16, epochs=6, rate=0.02,
    batch_words=30,
)  # fmt: skip
SYMBOLS = ["TOP", "NP", "NN"]


class Chains:
    """Sentences in which each token heads the next, and a teacher is unsure of every word."""

    def __init__(self, segmenter, forms=("كتب", "في", "بيته", "12", "وعد", "لهم"), label="dep"):
        random, self.segmenter = Random(0), segmenter
        rows = [random.choices(forms, k=size) for size in [1, 2, 3, 5, 8, 13, 26] * 2]
        self.words = Words.of_rows([[(form, None, True) for form in own] for own in rows])
        self.analyses = segmenter.word_types.analyze(self.words)
        self.weighed = segmenter.crf.weigh(self.analyses)
        self.paths = prune(self.analyses, self.weighed, LatticeOptions(top_k=1), segmenter.lexicon)
        self.course = course = Course()
        reader = Reader(course, segmenter, SMALL.least_posterior)
        self.found = found = reader.candidates(self.analyses, self.weighed)
        lessons = reader.lessons(self.analyses, found, 1 / np.bincount(found.words)[found.words])
        for lesson, path in zip(lessons, course.paths(self.paths), strict=True):
            size = len(path)
            spans = [(i, i + 1, 2, -1) for i in range(size)]
            spans += [(0, i + 2, 1, 0) for i in range(size - 1)]
            tree = Attachments(range(size), ["root", *[label] * (size - 1)])
            tags = [(f"{label}{i % 3}", ()) for i in range(size)]
            trees = {"catib": tree, "ud": tree}
            course.lessons.append(course.with_syntax(lesson, path, tags, trees, spans))

    def trainer(self):
        values = np.random.default_rng(0).normal(size=(2, 16)).astype(np.float32)
        count = len(self.course.lessons)
        return Trainer.new(self.course, count, Vectors(["كتب", "00"], values), SYMBOLS, SMALL)


@pytest.fixture(scope="module")
def chains(arabic_model):
    return Chains(shabaka.Model.load(arabic_model).segmenter)


@pytest.fixture(scope="module")
def trained(chains):
    own = chains.trainer()
    with patch("shabaka.neural.network.HALF", torch.float32):
        return own, own.train(None, 1, lambda _: None)


def random_states(lattices):
    """Each arc's follows from the arc alone."""
    arcs = map(repr, zip(lattices.forms, lattices.weights, strict=True))
    keys = [*map(checksum, arcs), *[0, 1] * len(lattices)]
    states = np.array([np.random.default_rng(key).normal(size=32) for key in keys], np.float32)
    return ArcStates(np.zeros((len(keys), 48), np.float32), states)


def votes_by_cell(section, lattices, margin, pieces, paths=None):
    """For each of the pieces: which cells are open, and their votes."""
    batch = Lattices.of(lattices)
    paths, arcs = paths or batch.best_paths(batch.weights), random_states(batch)
    encoding = arcs.along(Pieces.cut(batch, 100), batch.path_rows(paths))
    heads = Heads(section, DecodingSettings(margin=margin))
    cells, offsets, votes = heads.votes(encoding, batch, paths, pieces, False, arcs)
    assert cells.max() == len(votes) - 1 and not votes[0].any()
    squares = [
        own.reshape(-1, lattices[i].last_node + 1)
        for i, own in zip(pieces, np.split(cells, offsets[1:-1]), strict=True)
    ]
    return [(own >= 0, votes[own.clip(0)]) for own in squares]


def rounded(values, largest):
    """Each row in whole steps, of which its largest value has so many."""
    step = values.abs().amax(-1, keepdim=True).clamp(min=1e-12) / largest
    return (values / step).round() * step


def rounded_lstm(inputs, start, *rest, lstm=torch.lstm):
    (state, cell), states = start, []
    for row in rounded(inputs, 63).split(1):
        _, state, cell = lstm(row, (rounded(state, 63), cell), *rest)
        states.append(state)
    return (torch.cat(states),)


def rounded_network(network):
    """Rounding to bytes moves scores by several percent, which would hide a fault as large."""
    network = deepcopy(network).eval()
    for name, values in [*network.named_parameters(), ("vectors", network.vectors)]:
        if values.ndim == 2:
            is_table = name in ("forms.weight", "vectors", "tags.weight")
            values.copy_(rounded(values, 127 if is_table else 31))
    for layer in network.modules():
        if isinstance(layer, torch.nn.Linear):
            layer.register_forward_pre_hook(lambda _, inputs: rounded(inputs[0], 63))
    return network


@torch.no_grad()
def outputs_unlike_torch(chains, own, section):
    """Each layer's twin reads the kernels' own states, so that no error carries over."""
    network, outputs, lessons = (
        rounded_network(own.network),
        defaultdict(list),
        chains.course.lessons,
    )
    encoder, heads = (
        WordEncoder(section, DecodingSettings()),
        Heads(section, DecodingSettings(fit_vote=1)),
    )
    words = encoder.read(chains.analyses, chains.weighed)
    paths, found = chains.paths, chains.found
    arcs = encoder.encode(words, paths, paths.word_rows(chains.words))
    encoding = arcs.along(Pieces.cut(paths, 100), np.arange(len(paths.forms)))
    logs = np.log(encoder.weigh(words, chains.weighed).posteriors[found.choices])
    firsts = found.words.searchsorted(chains.words.offsets)
    for i, lesson in enumerate(lessons):
        with patch("torch.lstm", rounded_lstm):
            twin = Pass(network, own.numbering, [lesson])
        word_states = words.states[words.starts[i] : words.starts[i + 1]]
        outputs["words"].append((word_states, twin.words))
        twin.words = torch.tensor(word_states)
        scores = twin.reading_scores(np.arange(len(lesson.candidates))).numpy()
        shares = log_shares(scores, lesson.candidates[:, 0].astype(int))
        outputs["readings"].append((logs[firsts[i] : firsts[i + 1]] - 1, torch.tensor(shares) - 1))
        one, size = encoding.select([i]), len(lesson.tokens) + 1
        [own_inputs], [own_states], (inputs, states) = one.inputs, one.states, twin._read_tokens()
        outputs["inputs"].append((own_inputs, inputs))
        outputs["states"].append((own_states, states))
        twin_inputs, twin_states = (torch.tensor(own)[:, None] for own in (own_inputs, own_states))
        tags = network.tagger(torch.cat([twin_inputs, twin_states], 2)[1:-1])
        outputs["tags"].append((heads.score_tags(one), tags))
        with patch.object(heads.spans, "read", wraps=heads.spans.read) as read:
            heads.votes(one, paths.select([i]), [range(size - 1)], [0], False)
        posts = read.call_args.args[0], network.fenceposts(twin_states)
        for name, pairs, twin, (rows, twin_rows) in (
            ("arc", heads.arcs["ud"], network.arcs["ud"], (own_states, twin_states)),
            ("span", heads.spans, network.spans, posts),
        ):
            distances = torch.tensor(buckets(size, name == "arc"))
            scores, lefts, rights = twin(twin_rows[:size], distances)
            sides = pairs.read(rows[:size])
            values = pairs.score(sides, np.array([0, size], np.int32)).values
            outputs[f"{name} scores"].append((values, scores))
            labels, order = twin.label(lefts, rights.flip(0)), np.arange(size, dtype=np.int32)
            values = pairs.label(sides.shares, np.column_stack([order, order[::-1]]))
            outputs[f"{name} labels"].append((values, labels))
    return {name for name, both in outputs.items() if not are_alike(both)}


def are_alike(sentences):
    """In the odd sentence a value rounds the other way, and moves what follows by a little."""
    errors = [np.linalg.norm(found.ravel() - twin.numpy().ravel()) for found, twin in sentences]
    sizes = [np.linalg.norm(twin.numpy()) for _, twin in sentences]
    return np.median(np.divide(errors, sizes)) < 5e-4 and sum(errors) < 0.005 * sum(sizes)


def test_the_kernels_compute_the_network_that_was_trained(chains, trained):
    assert not outputs_unlike_torch(chains, *trained)


@torch.no_grad()
def test_a_rivals_fit_is_the_one_that_was_trained(chains, trained):
    """Each candidate's tokens stand beside the path, and the whole batch is judged at once."""
    own, section = trained
    encoder, found, paths = WordEncoder(section, DecodingSettings()), chains.found, chains.paths
    words = encoder.read(chains.analyses, chains.weighed)
    rows = found.words[found.owners]
    sentences = np.searchsorted(chains.words.offsets, rows, "right") - 1
    places = rows - np.array(chains.words.offsets)[sentences]
    lattices = [paths.lattice(i).arcs for i in range(len(paths))]
    for sentence, word, (form, role, tag, lemma) in zip(
        sentences, places, found.tokens.rows(), strict=True
    ):
        arc = Arc(0, 1, form, 0, word, 0, 0, role, None, *tag, reading=Reading((), lemma))
        lattices[sentence].append(arc)
    both = Lattices.of(list(map(Lattice, lattices)))
    path = both.path_rows([range(size) for size in paths.sizes])
    arcs = encoder.encode(words, both, both.word_rows(chains.words))
    fits = Heads(section, DecodingSettings(fit_vote=1)).fits(arcs, both, path)
    with patch("torch.lstm", rounded_lstm):
        twin = Pass(rounded_network(own.network), own.numbering, chains.course.lessons)
    expected = twin.fits(np.arange(len(found.words))).numpy()
    errors = abs(np.bincount(found.owners, np.delete(fits, path)) - expected)
    assert np.median(errors) < 0.002 * expected.std() and errors.max() < 0.1 * expected.std()


def test_allowed_readings_count_by_their_sum_and_taught_ones_each():
    scores, words = torch.tensor([1.0, 2, 3, 0, 1]), np.array([4, 4, 4, 9, 9])
    first, second = scores[:3].softmax(0), scores[3:].log_softmax(0)
    loss = _choice_loss(scores, words, np.array([ALLOWED, 0, ALLOWED, 0.3, 0.7]))
    assert loss == pytest.approx(-(first[0] + first[2]).log() - 0.3 * second[0] - 0.7 * second[1])


def test_a_saved_course_is_the_same_among_other_names(chains):
    course = Course()
    course.add(Chains(chains.segmenter, ["مدرسة", "كتب"], "obj").course.to_section())
    added, names, own_names = (
        course.add(chains.course.to_section()),
        course.names,
        chains.course.names,
    )
    for lesson, own in zip(added, chains.course.lessons, strict=True):
        for field in "words", "rivals", "tokens", "tags", "ud":
            ours, theirs = getattr(lesson, field), getattr(own, field)
            assert [names[i] for i in ours[:, 0]] == [own_names[i] for i in theirs[:, 0]]
            assert np.array_equal(ours[:, 1:], theirs[:, 1:])
        assert np.array_equal(lesson.candidates, own.candidates)


def test_going_on_starts_from_the_trained_weights_and_takes_new_words_and_labels(chains, trained):
    course, old = Chains(chains.segmenter, ["مدرسة", "كتب"], "obj").course, trained[1]
    new = Trainer.going_on(old, course, SYMBOLS, SMALL, None).export()
    assert new.parts["classes"].meta["relations"]["ud"] == ["dep", "root", "obj"]
    assert "=مدرسة" in {*new.parts["vocabulary"].strings("pieces")} - {
        *old.parts["vocabulary"].strings("pieces")
    }
    assert new.meta["trust"] == old.meta["trust"]

    def compared(before, after):
        for name, values in before.arrays.items():
            assert after.arrays[name][: len(values)] == pytest.approx(values, rel=1e-5)
        return len(before.arrays) + sum(
            compared(own, after.parts[k]) for k, own in before.parts.items() if k != "vocabulary"
        )

    assert compared(old, new) > 80


@pytest.mark.parametrize(
    "changes", [{"scales": 1.02, "bias": 1.02}, {"bias": 0}], ids=["2% larger", "no bias"]
)
@pytest.mark.parametrize(
    ("layer", "output"),
    [
        *((f"recurrent/{number}", "words") for number in range(0, 4 * SMALL.layers, 2)),
        *((f"tokens/{name}", "states") for name in ("word", "token", "state")),
        ("tokens/score", "readings"),
        *((f"tagger/{name}", "tags") for name in ("hidden", "tags")),
        *((f"arcs/ud/{name}", "arc scores") for name in ("sides", "query")),
        *((f"spans/{name}", "span scores") for name in ("sides", "query")),
        ("arcs/ud/labels", "arc labels"),
        ("spans/labels", "span labels"),
    ],
)
def test_the_comparison_with_torch_sees_a_layer_that_is_off(
    chains, trained, layer, output, changes
):
    part = section = deepcopy(trained[1])
    for name in layer.split("/"):
        part = part.parts[name]
    for name, factor in changes.items():
        part.arrays[name] *= factor
    assert output in outputs_unlike_torch(chains, trained[0], section)


def test_a_stopped_run_resumes_to_the_same_encoder_whatever_the_threads(chains, tmp_path):
    def stop(line):
        if "epoch 4" in line:
            raise KeyboardInterrupt

    checkpoint, lines = Checkpoint(tmp_path / "checkpoint", "data"), []
    with pytest.raises(KeyboardInterrupt):
        chains.trainer().train(checkpoint, 1, stop)
    write_model(tmp_path / "a", chains.trainer().train(checkpoint, 1, lines.append))
    write_model(tmp_path / "b", chains.trainer().train(None, 2, lambda _: None))
    assert [line.split()[2] for line in lines] == ["5", "6"]
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


@pytest.mark.parametrize("seed", range(20))
def test_every_path_of_a_lattice_keeps_a_tree_of_open_cells(trained, seed):
    lattice = random_lattice(Random(seed), 7)
    [(is_open, _)] = votes_by_cell(trained[1], [lattice], 1e-3, [0])
    paths, done = [(0,)], []
    while paths:
        nodes = paths.pop()
        paths += {(*nodes, arc.target) for arc in lattice.arcs if arc.source == nodes[-1]}
        done += [nodes] * (nodes[-1] == lattice.last_node)
    for nodes in done:
        built = {(i, i + 1) for i in range(len(nodes) - 1)}
        for width in range(2, len(nodes)):
            for i, j in enumerate(range(width, len(nodes))):
                has_children = any({(i, k), (k, j)} <= built for k in range(i, j))
                if has_children and is_open[nodes[i], nodes[j]]:
                    built.add((i, j))
        assert (0, len(nodes) - 1) in built


def test_a_narrow_margin_leaves_one_tree_of_a_single_path(trained):
    path = Lattice.from_tokens("abcdefghijklm").arcs
    [(is_open, _)] = votes_by_cell(trained[1], [Lattice(path)], 1e-4, [0])
    assert np.triu(is_open, 1).sum() == 2 * len(path) - 1


@pytest.mark.parametrize("seed", range(20))
def test_a_cell_is_open_if_one_of_the_path_that_ends_in_the_same_stretches_is(trained, seed):
    lattice = random_lattice(Random(seed), 12)
    path, arcs, nodes = lattice.best_path(), lattice.arcs, range(lattice.last_node + 1)
    both = votes_by_cell(trained[1], [lattice, Lattice.from_path(path)], 1e-3, [0, 1])
    meetings = [node for node in nodes if not any(a.source < node < a.target for a in arcs)]
    is_near = np.eye(len(nodes), dtype=bool)
    for first, last in pairwise(meetings):
        if sum(first <= arc.source < last for arc in arcs) > 1:
            is_near[first : last + 1, first : last + 1] = True
    is_near = is_near[:, [0, *(arc.target for arc in path)]]
    assert (both[0][0] == is_near @ both[1][0] @ is_near.T).all()


def test_a_cell_off_the_path_gets_the_votes_that_it_would_on_it(trained):
    ends = [(0, 1), (1, 2), (2, 3), (2, 4), (3, 4), (4, 5), (5, 6)]
    lattice = Lattice([Arc(source, target, f"{source}{target}") for source, target in ends])
    (_, off), (_, on) = (
        votes_by_cell(trained[1], [lattice], 1e3, [0], [path])[0]
        for path in ([0, 1, 3, 5, 6], [0, 1, 2, 4, 5, 6])
    )
    for cell in (0, 3), (1, 3), (3, 5), (3, 6):
        assert off[cell].any() and off[cell] == pytest.approx(on[cell], abs=1e-3)


def test_votes_do_not_depend_on_the_batch(trained):
    lattices, pieces = [random_lattice(Random(i), 2 + i % 9) for i in range(40)], range(39, 0, -2)
    for i, together in zip(pieces, votes_by_cell(trained[1], lattices, 2, pieces), strict=True):
        [alone] = votes_by_cell(trained[1], [lattices[i]], 2, [0])
        assert all(map(np.array_equal, alone, together))


def test_a_later_piece_hangs_from_the_first_and_is_otherwise_attached_as_if_alone(trained):
    heads = Heads(trained[1], DecodingSettings())
    lattices = Lattices.of([Lattice.from_tokens("abcdefgh"[:size]) for size in (3, 5, 8)])
    encoding = random_states(lattices).along(Pieces.cut(lattices, 100), np.arange(16))
    voted = [*range(3), *range(5), *range(8)]
    apart = heads.attach(encoding, "ud", voted)
    voted[8:] = range(5, 13)
    joined = heads.attach(replace(encoding, offsets=[0, 1, 1, 3]), "ud", voted)
    root, top = apart.heads[3:].index(0) + 1, apart.heads.index(0, 8)
    apart.heads[8:] = [head + 5 if head else root for head in apart.heads[8:]]
    apart.relations[top], apart.confidences[top] = "parataxis", 0
    assert joined == apart


def test_tokens_that_stand_in_the_same_places_get_near_vectors(monkeypatch):
    random = Random(0)
    classes = [[f"{kind}{letter}" for letter in "abcdef"] for kind in "pqrs"]
    lines = [" ".join(map(random.choice, classes)).replace(" r", "r") for _ in range(400)]

    def segment(segmenter, words):
        return [[word[:2], word[2:]] if len(word) > 2 else [word] for word in words]

    monkeypatch.setattr(stage, "_segment", segment)
    section = stage.token_vectors(lines, None, replace(VectorSettings(), size=4))
    keys, values = section.strings("keys"), section.arrays["values"]
    tokens = {token for own in classes for token in own}
    assert tokens < set(keys)
    for key, row in zip(keys, values @ values.T, strict=True):
        assert key not in tokens or {keys[i][0] for i in row.argsort()[-6:]} == {key[0]}


@pytest.mark.parametrize("scheme", ["catib", "ud"])
def test_train_all_gives_an_encoder_that_knows_its_treebank(encoder_model, fixtures, scheme):
    parser = shabaka.load(encoder_model, scheme=scheme, deps="encoder")
    for gold in read_treebank([fixtures / "ud.conllu"]).sentences:
        [sentence] = parser(gold.text)
        assert [t.upos for t in sentence.tokens] == [t.upos for t in gold.tokens]
        if scheme == "ud":
            expected = [(t.head, t.relation) for t in gold.tokens]
            assert [(t.head, t.relation) for t in sentence.tokens] == expected
        for key in ("SegConf", "AttachConf"):
            assert 0.5 < np.mean([float(token.misc[key]) for token in sentence.tokens]) < 1


def test_the_encoder_can_be_left_out(encoder_model):
    [sentence] = shabaka.load(encoder_model, encoder=False)("كتب الولد")
    assert {key for token in sentence.tokens for key in token.misc} == {"Root"}
    with pytest.raises(shabaka.ModelError, match="no encoder"):
        shabaka.load(encoder_model, encoder=False, deps="encoder")


def test_parsing_imports_no_torch(encoder_model, monkeypatch):
    for name in [
        name for name in sys.modules if name.startswith(("shabaka.neural", "shabaka.evid"))
    ]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "torch", None)
    assert "AttachConf" in shabaka.load(encoder_model)("كتب الولد")[0].tokens[0].misc


def test_asking_for_an_encoder_without_torch_names_the_extra(run, fixtures, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    result = run(
        "train", "all", fixtures / "ud.conllu", "-o", tmp_path / "m", "--encoder", status=2
    )
    assert "extra `train`" in result.stderr
    assert not list(tmp_path.iterdir())
