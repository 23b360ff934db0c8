"""The sentences that the stages after the segmenter learn from, with the segmenter's tags."""

from collections.abc import Sequence
from dataclasses import replace

from shabaka.grammar.conversion import with_brackets
from shabaka.grammar.preparation import Preparation
from shabaka.lattice.lattice import Lattices, Prediction
from shabaka.lattice.segmenter import Segmenter
from shabaka.model import Scheme
from shabaka.training.annotation import gold_view
from shabaka.training.segmenter import token_lattices
from shabaka.treebank.errors import InputError
from shabaka.treebank.reading import Treebank, collector_paused
from shabaka.treebank.sentence import Sentence
from shabaka.treebank.tree import Tree


class TrainingSentences:
    """The gold sentences by scheme, in step with their brackets.

    Only the first treebank can give UD, so that list may end early, or be missing.
    """

    # From `tag`: the trees' leaves, as a tagger that never saw them tags them.
    lattices: Lattices

    @collector_paused()
    def __init__(self, treebanks: Sequence[Treebank], preparation: Preparation) -> None:
        self.treebanks, self.preparation = treebanks, preparation
        self.gold: dict[Scheme, list[Sentence]] = {"catib": []}
        self.trees: list[Tree] = []
        for treebank in treebanks:
            catib = gold_view(treebank, "catib")
            self.gold["catib"] += catib
            if treebank.kind != "brackets":
                treebank = Treebank(catib, "catib", [], treebank.record)
            self.trees += clean_trees(treebank, preparation)
        if treebanks[0].kind == "ud":
            self.gold["ud"] = gold_view(treebanks[0], "ud")

    def tag(self, segmenter: Segmenter, held_out: Sequence[Prediction] = ()) -> None:
        """If the segmenter has seen the first treebank, `held_out` has that one's tags."""
        chains = [token_lattices(each.sentences) for each in self.treebanks]
        for number, each in enumerate(chains):
            is_seen = held_out and number == 0
            each.predictions = list(held_out) if is_seen else segmenter.tagger.tag(each)
        forms = [leaf.form or "" for tree in self.trees for leaf in tree.leaves()]
        self.lattices = replace(Lattices.concatenate(chains), forms=forms)

    def hints(self) -> list[list[str]]:
        lattices = self.lattices
        return [[each.hint for each in lattices.predictions[a:b]] for a, b in lattices.ranges()]


def clean_trees(treebank: Treebank, preparation: Preparation) -> list[Tree]:
    if treebank.kind != "brackets":
        treebank.require_convertible()
    trees = (with_brackets(sentence, treebank.kind).tree for sentence in treebank.sentences)
    cleaned = [clean for tree in trees if tree and (clean := preparation.clean(tree))]
    if not cleaned:
        files = ", ".join(treebank.record["files"])
        raise InputError(f"{files}: there are no trees; give a treebank that has some")
    return cleaned
