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
from shabaka.lattice.lattice import Lattice, Lattices
from shabaka.neural.encoder import CompactEncoder
from shabaka.neural.examples import Attachments, Example, Vectors
from shabaka.neural.heads import Heads
from shabaka.neural.layers import buckets
from shabaka.neural.losses import number_examples, pad_rows
from shabaka.neural.settings import DecodingSettings, EncoderSettings, VectorSettings
from shabaka.neural.training import Trainer
from shabaka.storage.checkpoint import Checkpoint
from shabaka.storage.model_file import write_model
from shabaka.training import encoder as stage
from shabaka.treebank.reading import read_treebank

SMALL = EncoderSettings(
    form_size=16, tag_size=16, hidden_size=16, pair_size=16, label_size=16, epochs=4, rate=0.02
)


def chains():
    """Sentences in which each token heads the next."""
    random, examples = Random(0), []
    for size in [1, 2, 3, 5, 8, 13] * 2:
        arcs = Lattice.from_tokens(random.choices(["كتاب", "في", "البيت", "12"], k=size)).arcs
        spans = [(i, i + 1, 2, -1) for i in range(size)] + [
            (0, i + 2, 1, 0) for i in range(size - 1)
        ]
        analysis = Attachments(range(size), ["root", *["dep"] * (size - 1)])
        examples.append(Example(arcs, {"ud": analysis}, spans, [(a.form, ()) for a in arcs]))
    return examples


def trainer(settings=SMALL):
    values = np.random.default_rng(0).normal(size=(2, 16)).astype(np.float32)
    return Trainer(chains(), Vectors(["كتاب", "00"], values), ["TOP", "NP", "NN"], settings)


@pytest.fixture(scope="module")
def trained():
    own = trainer()
    return own, own.train(None, 1, lambda *_: None)


def votes_by_cell(section, lattices, margin, pieces):
    """For each of the pieces: which cells are open, and their votes."""
    paths = (batch := Lattices.of(lattices)).best_paths(batch.weights)
    encoding = CompactEncoder(section).encode(Pieces.cut(batch.along(paths), 100))
    heads = Heads(section, DecodingSettings(margin=margin))
    cells, offsets, votes = heads.votes(encoding, batch, paths, pieces, False)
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
def outputs_unlike_torch(own, section):
    """Each head's twin reads the kernels' own states, so that no error carries over."""
    network, examples, outputs = rounded_network(own.network), chains(), defaultdict(list)
    encoder, heads = CompactEncoder(section), Heads(section, DecodingSettings())
    batch = number_examples(examples, own.vocabulary, own.classes)
    with patch("torch.lstm", rounded_lstm):
        inputs, states = network(
            torch.tensor(pad_rows(batch)), torch.tensor([len(e.rows) for e in batch])
        )
    for i, example in enumerate(examples):
        lattices, size = Lattices.of([Lattice(example.tokens)]), len(example.tokens) + 1
        encoding = encoder.encode(Pieces.cut(lattices, 100))
        [own_inputs], [own_states] = encoding.inputs, encoding.states
        outputs["inputs"].append((own_inputs, inputs[: size + 1, i]))
        outputs["states"].append((own_states, states[: size + 1, i]))
        twin_inputs, twin_states = (torch.tensor(own)[:, None] for own in (own_inputs, own_states))
        tags = network.tagger(torch.cat([twin_inputs, twin_states], 2)[1:-1])
        outputs["tags"].append((heads.score_tags(encoding), tags))
        with patch.object(heads.spans, "score", wraps=heads.spans.score) as score:
            heads.votes(encoding, lattices, [range(size - 1)], [0], False)
        posts = score.call_args.args[0], network.fenceposts(twin_states)
        for name, pairs, twin, (rows, twin_rows) in (
            ("arc", heads.arcs["ud"], network.arcs["ud"], (own_states, twin_states)),
            ("span", heads.spans, network.spans, posts),
        ):
            distances = torch.tensor(buckets(size, name == "arc"))
            scores, firsts, seconds = twin(twin_rows[:size], distances)
            found, shares = pairs.score(rows[:size], np.array([0, size], np.int32))
            outputs[f"{name} scores"].append((found.values, scores))
            labels, order = twin.label(firsts, seconds.flip(0)), np.arange(size, dtype=np.int32)
            found = pairs.label(shares, np.column_stack([order, order[::-1]]))
            outputs[f"{name} labels"].append((found, labels))
    return {name for name, both in outputs.items() if not are_alike(both)}


def are_alike(sentences):
    """In the odd sentence a value rounds the other way, and moves what follows by a little."""
    errors = [np.linalg.norm(found.ravel() - twin.numpy().ravel()) for found, twin in sentences]
    sizes = [np.linalg.norm(twin.numpy()) for _, twin in sentences]
    return np.median(np.divide(errors, sizes)) < 5e-4 and sum(errors) < 0.005 * sum(sizes)


def test_the_kernels_compute_the_network_that_was_trained(trained):
    assert not outputs_unlike_torch(*trained)


@pytest.mark.parametrize(
    "changes", [{"scales": 1.02, "bias": 1.02}, {"bias": 0}], ids=["2% larger", "no bias"]
)
@pytest.mark.parametrize(
    ("layer", "output"),
    [
        *((f"recurrent/{number}", "states") for number in range(0, 4 * SMALL.layers, 2)),
        *((f"tagger/{name}", "tags") for name in ("hidden", "tags")),
        *((f"arcs/ud/{name}", "arc scores") for name in ("sides", "query")),
        *((f"spans/{name}", "span scores") for name in ("sides", "query")),
        ("arcs/ud/labels", "arc labels"),
        ("spans/labels", "span labels"),
    ],
)
def test_the_comparison_with_torch_sees_a_layer_that_is_off(trained, layer, output, changes):
    part = section = deepcopy(trained[1])
    for name in layer.split("/"):
        part = part.parts[name]
    for name, factor in changes.items():
        part.arrays[name] *= factor
    assert output in outputs_unlike_torch(trained[0], section)


def test_a_stopped_run_resumes_to_the_same_encoder(tmp_path):
    def stop(epoch, _):
        if epoch == 2:
            raise KeyboardInterrupt

    checkpoint, epochs = Checkpoint(tmp_path / "checkpoint", "data"), []
    with pytest.raises(KeyboardInterrupt):
        trainer().train(checkpoint, 1, stop)
    write_model(tmp_path / "a", trainer().train(checkpoint, 1, lambda e, _: epochs.append(e)))
    write_model(tmp_path / "b", trainer().train(None, 1, lambda *_: None))
    assert epochs == [3, 4]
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
    path = chains()[5].tokens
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


def test_votes_do_not_depend_on_the_batch(trained):
    lattices, pieces = [random_lattice(Random(i), 2 + i % 9) for i in range(40)], range(39, 0, -2)
    for i, together in zip(pieces, votes_by_cell(trained[1], lattices, 2, pieces), strict=True):
        [alone] = votes_by_cell(trained[1], [lattices[i]], 2, [0])
        assert all(map(np.array_equal, alone, together))


def test_a_later_piece_hangs_from_the_first_and_is_otherwise_attached_as_if_alone(trained):
    encoder, heads = CompactEncoder(trained[1]), Heads(trained[1], DecodingSettings())
    pieces = Pieces.cut(Lattices.of([Lattice(each.tokens) for each in chains()[2:5]]), 100)
    encoding, voted = encoder.encode(pieces), [*range(3), *range(5), *range(8)]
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
