"""Training the encoder, and parsing with it."""

import sys
from dataclasses import replace
from random import Random

import numpy as np
import pytest

pytest.importorskip("torch", reason="needs the extra train")

import torch
from toy_grammar import random_lattice

import shabaka
from shabaka.lattice.lattice import Lattice
from shabaka.neural.distances import buckets
from shabaka.neural.encoder import Encoder
from shabaka.neural.examples import Analysis, Example
from shabaka.neural.losses import number_examples, pad_rows
from shabaka.neural.settings import EncoderSettings, VectorSettings
from shabaka.neural.spans import vote_on_cells
from shabaka.neural.training import Trainer
from shabaka.neural.vectors import Vectors, learn_vectors
from shabaka.storage.checkpoint import Checkpoint
from shabaka.storage.model_file import write_model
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
        analysis = Analysis(range(size), ["root", *["dep"] * (size - 1)])
        examples.append(Example(arcs, {"ud": analysis}, spans, [(a.form, ()) for a in arcs]))
    return examples


def trainer(settings=SMALL):
    values = np.random.default_rng(0).normal(size=(2, 16)).astype(np.float32)
    return Trainer(chains(), Vectors(["كتاب", "00"], values), ["TOP", "NP", "NN"], settings)


@pytest.fixture(scope="module")
def trained():
    own = trainer()
    return own, Encoder(own.train(None, 1, lambda *_: None))


@torch.no_grad()
def test_the_kernels_compute_the_network_that_was_trained(trained):
    own, encoder = trained
    network, examples = own.network.eval(), chains()
    batch = number_examples(examples, own.vocabulary, own.classes)
    inputs, states = network(
        torch.tensor(pad_rows(batch)), torch.tensor([len(e.rows) for e in batch])
    )

    def assert_near(found, expected):
        assert abs(found - expected.numpy()).max() < 0.1 * abs(expected).max()

    for i, example in enumerate(examples):
        encoding, size = encoder.encode(example.tokens), len(example.tokens) + 1
        assert_near(encoding.states, states[: size + 1, i])
        tags = network.tagger(torch.cat([inputs, states], 2)[1:size, i])
        assert_near(encoder.score_tags(encoding), tags)
        for has_root, pairs, twin, rows, twins in (
            (True, encoder.arcs["ud"], network.arcs["ud"], encoding.states[:-1], states),
            (False, encoder.spans, network.spans, encoder.fenceposts(encoding), None),
        ):
            twins = network.fenceposts(states) if twins is None else twins
            scores, firsts, seconds = twin(twins[:size], torch.tensor(buckets(size, has_root)))
            scored, order = pairs.score(rows), np.arange(size)
            assert_near(scored.scores, scores[i])
            labels = twin.label(firsts[:, i], seconds[:, i].flip(0))
            assert_near(pairs.label(scored, order, order[::-1]), labels)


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
    encoder, lattice = trained[1], random_lattice(Random(seed), 7)
    path = lattice.best_path()
    cells, votes = vote_on_cells(encoder, encoder.encode(path), path, lattice.arcs, 1e-3)
    assert cells.max() == len(votes) - 1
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
                if has_children and cells[nodes[i], nodes[j]] >= 0:
                    built.add((i, j))
        assert (0, len(nodes) - 1) in built


def test_a_narrow_margin_leaves_one_tree_of_a_single_path(trained):
    encoder, path = trained[1], chains()[5].tokens
    cells, _ = vote_on_cells(encoder, encoder.encode(path), path, path, 1e-4)
    assert np.triu(cells >= 0, 1).sum() == 2 * len(path) - 1


def test_tokens_that_stand_in_the_same_places_get_near_vectors():
    random = Random(0)
    classes = [[f"{kind}{letter}" for letter in "abcdef"] for kind in "pqrs"]
    lines = [" ".join(map(random.choice, classes)).replace(" r", "r") for _ in range(400)]

    def segment(word):
        return [word[:2], word[2:]] if len(word) > 2 else [word]

    keys, values = learn_vectors(lines, segment, replace(VectorSettings(), size=4))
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
    assert not any(token.misc for token in sentence.tokens)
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
