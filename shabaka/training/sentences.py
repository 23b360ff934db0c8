"""The sentences that the stages after the segmenter learn from, with the segmenter's tags."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from shabaka.grammar.conversion import with_brackets
from shabaka.grammar.preparation import Preparation
from shabaka.lattice.lattice import Lattice, Lattices, Prediction
from shabaka.lattice.segmenter import Segmenter
from shabaka.model import Scheme
from shabaka.training.annotation import gold_view
from shabaka.training.segmenter import token_lattices
from shabaka.treebank.errors import InputError
from shabaka.treebank.reading import Treebank, collector_paused
from shabaka.treebank.sentence import Sentence
from shabaka.treebank.tree import Tree


class Brackets:
    """What a grammar learns from, or is scored on. `hints` has a tagger's for each leaf."""

    hints: Sequence[Sequence[str]] = ()

    def __init__(self, trees: list[Tree], preparation: Preparation) -> None:
        self.trees, self.preparation = trees, preparation

    @cached_property
    def lattices(self) -> Lattices:
        """The leaves, as the chart is given them."""
        forms = ([leaf.form or "" for leaf in tree.leaves()] for tree in self.trees)
        return Lattices.of(list(map(Lattice.from_tokens, forms)))


class TrainingSentences(Brackets):
    """The gold sentences by scheme, in step with their brackets.

    Only the first treebank can give UD, so that list may end early, or be missing.
    """

    @collector_paused()
    def __init__(self, treebanks: Sequence[Treebank], preparation: Preparation) -> None:
        super().__init__([], preparation)
        self.treebanks = treebanks
        self.gold: dict[Scheme, list[Sentence]] = {"catib": []}
        for treebank in treebanks:
            catib = gold_view(treebank, "catib")
            self.gold["catib"] += catib
            if treebank.kind != "brackets":
                treebank = Treebank(catib, "catib", [], treebank.record)
            self.trees += clean_trees(treebank, preparation)
        if treebanks[0].kind == "ud":
            self.gold["ud"] = gold_view(treebanks[0], "ud")

    def tag(self, segmenter: Segmenter, held_out: Sequence[Prediction] = ()) -> None:
        """Tag the lattices. If the segmenter has seen the first treebank, give its `held_out`."""
        chains = [token_lattices(each.sentences) for each in self.treebanks]
        for number, each in enumerate(chains):
            is_seen = held_out and number == 0
            each.predictions = list(held_out) if is_seen else segmenter.tagger.tag(each)
        forms = [leaf.form or "" for tree in self.trees for leaf in tree.leaves()]
        self.lattices = replace(Lattices.concatenate(chains), forms=forms)
        hints = [each.hint for each in self.lattices.predictions]
        self.hints = [hints[a:b] for a, b in self.lattices.ranges()]


def clean_trees(treebank: Treebank, preparation: Preparation) -> list[Tree]:
    if treebank.kind != "brackets":
        treebank.require_convertible()
    trees = (with_brackets(sentence, treebank.kind).tree for sentence in treebank.sentences)
    cleaned = [clean for tree in trees if tree and (clean := preparation.clean(tree))]
    if not cleaned:
        files = ", ".join(treebank.record["files"])
        raise InputError(f"{files}: there are no trees; give a treebank that has some")
    return cleaned
