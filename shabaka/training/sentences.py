"""The sentences that the stages after the segmenter learn from, with the segmenter's tags."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from shabaka.grammar.conversion import with_brackets
from shabaka.grammar.conversion.nodes import with_tokens
from shabaka.grammar.preparation import Preparation
from shabaka.lattice.lattice import Lattice, Lattices, Prediction
from shabaka.lattice.segmenter import Segmenter
from shabaka.model import Scheme
from shabaka.training.annotation import gold_view
from shabaka.training.segmenter import token_lattices
from shabaka.treebank.errors import InputError
from shabaka.treebank.features import morphology
from shabaka.treebank.reading import Treebank, collector_paused
from shabaka.treebank.sentence import Sentence, Token
from shabaka.treebank.tags import CATIB_TAGS, reduce_tag
from shabaka.treebank.tree import Tree

_OPEN_CLASSES = ("NOUN", "PROPN", "ADJ", "NUM", "VERB")
# The Bies tags of the word classes that begin hints.
_LEAVES = {
    "NOUN": "NN NNS VBG WRB",
    "PROPN": "NNP NNPS",
    "ADJ": "JJ JJR VN",
    "NUM": "CD",
    "VERB.Perf AUX.Perf": "VBD",
    "VERB.Imp AUX.Imp": "VBP",
    "VERB.Command AUX.Command": "VB",
    "VERB.Pass AUX.Pass": "VBN",
    "PRON": "PRP PRP$ WP",
    "DET": "DT WP WRB PRP RP",
    "ADV": "RB WRB RP CC",
    "ADP": "IN NN RP CC WRB",
    "AUX PART CCONJ SCONJ INTJ": "CC IN RP UH WRB",
}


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
    def __init__(
        self, treebanks: Sequence[Treebank], preparation: Preparation, right: Lattices | None = None
    ) -> None:
        """`right` has a lexicon's analysis of each token, which replaces the treebank's own."""
        super().__init__([], preparation)
        self.treebanks, self.right = treebanks, right
        self.gold: dict[Scheme, list[Sentence]] = {"catib": []}
        for treebank in treebanks:
            catib = self._described(gold_view(treebank, "catib"), len(self.trees))
            self.gold["catib"] += catib
            if treebank.kind != "brackets":
                treebank = Treebank(catib, "catib", [], treebank.record)
            self.trees += clean_trees(treebank, preparation)
        if treebanks[0].kind == "ud":
            self.gold["ud"] = self._described(gold_view(treebanks[0], "ud"), 0)

    def _described(self, sentences: list[Sentence], first: int) -> list[Sentence]:
        if not (right := self.right):
            return sentences
        return [
            with_tokens(each, list(map(_analyzed, each.tokens, right.predictions[right.rows(i)])))
            for i, each in enumerate(sentences, first)
        ]

    def tag(self, segmenter: Segmenter, held_out: Sequence[Prediction] = ()) -> None:
        """Tag the lattices. If the segmenter has seen the first treebank, give its `held_out`."""
        first, *others = (token_lattices(each.sentences) for each in self.treebanks)
        first = replace(first, predictions=[*held_out]) if held_out else segmenter.tagger.tag(first)
        self.take_tags(Lattices.concatenate([first, *map(segmenter.tagger.tag, others)]))

    def take_tags(self, tagged: Lattices) -> None:
        """The chart chooses among a lexicon's analyses, so the grammar learns from the right ones.
        It cannot choose among a tagger's labels, and learns how far to trust them."""
        forms = [leaf.form or "" for tree in self.trees for leaf in tree.leaves()]
        self.lattices = replace(tagged, forms=forms)
        hints = [each.hint for each in (self.right or tagged).predictions]
        self.hints = [hints[a:b] for a, b in tagged.ranges()]

    def leaf_tags(self) -> dict[str, list[str]]:
        """For each of a lexicon's word classes, the tags that a leaf of that class may have."""
        leaves = [leaf.label for tree in self.trees for leaf in tree.leaves()]
        classes = (hint.partition("-")[0] for own in self.hints for hint in own)
        seen, found = set(zip(classes, leaves, strict=True)), {}
        for names, agreeing in _LEAVES.items():
            for name in names.split():
                # The PATB calls inna a verb.
                wanted = agreeing.split() + ["VBP"] * ("CC" in agreeing and (name, "VBP") in seen)
                found[name] = sorted(
                    each for each in {*leaves} if reduce_tag(each, "bies") in wanted
                )
        return found


def _analyzed(token: Token, own: Prediction) -> Token:
    """A CATiB tag comes to agree with an open word class."""
    upos, feats, xpos = own.upos, dict(own.feats), token.xpos
    is_open = upos in _OPEN_CLASSES or xpos in ("PROP", "VRB", "VRB-PASS")
    if is_open and xpos in CATIB_TAGS and xpos != "PNX" and upos != "X":
        is_particle = upos == "AUX" and "Person" not in feats
        xpos = "PRT" if is_particle else morphology(Token("", upos=upos, feats=feats)).catib
    return replace(token, upos=upos, feats=feats, xpos=xpos)


def clean_trees(treebank: Treebank, preparation: Preparation) -> list[Tree]:
    if treebank.kind != "brackets":
        treebank.require_convertible()
    trees = (with_brackets(sentence, treebank.kind).tree for sentence in treebank.sentences)
    cleaned = [clean for tree in trees if tree and (clean := preparation.clean(tree))]
    if not cleaned:
        files = ", ".join(treebank.record["files"])
        raise InputError(f"{files}: there are no trees; give a treebank that has some")
    return cleaned
