"""The sentences that the stages after the segmenter learn from, with the segmenter's tags."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from shabaka.annotation import gold_view
from shabaka.conversion import with_brackets
from shabaka.grammar.conversion.nodes import with_tokens
from shabaka.grammar.preparation import Preparation
from shabaka.lattice.lattice import Lattice
from shabaka.lattice.lemmas import Lemmatizer, jackknife
from shabaka.model import Scheme
from shabaka.treebank.errors import InputError
from shabaka.treebank.reading import Treebank, collector_paused
from shabaka.treebank.sentence import Sentence, Token
from shabaka.treebank.tree import Tree


@dataclass
class TrainingSentences:
    """Lists in step with each other: the gold sentences by scheme, and their cleaned brackets.

    Only the first treebank can give UD, so that list may end early, or be missing.
    """

    trees: list[Tree]
    gold: dict[Scheme, list[Sentence]]
    # The gold tokens as a tagger that never saw them tags them, spelled as the trees' leaves.
    lattices: list[Lattice] = field(default_factory=list)
    # The gold heads, relations and CATiB tags, with the predicted UPOS, features and lemmas.
    predicted: dict[Scheme, list[Sentence]] = field(default_factory=dict)

    @classmethod
    @collector_paused()
    def of(cls, treebanks: Sequence[Treebank], preparation: Preparation) -> TrainingSentences:
        own = cls([], {"catib": []})
        for treebank in treebanks:
            catib = gold_view(treebank, "catib")
            own.gold["catib"] += catib
            if treebank.kind == "brackets":
                own.trees += clean_trees(treebank, preparation)
            else:
                own.trees += clean_trees(Treebank(catib, "catib", [], treebank.record), preparation)
        if treebanks[0].kind == "ud":
            own.gold["ud"] = gold_view(treebanks[0], "ud")
        return own

    @collector_paused()
    def predict(
        self, tagged: Sequence[Lattice], lemmatizer: Lemmatizer | None, held_out: int = 0
    ) -> None:
        """The lemmatizer has seen the first `held_out` sentences, so theirs are jackknifed."""
        for lattice, tree in zip(tagged, self.trees, strict=True):
            pairs = zip(lattice.arcs, tree.leaves(), strict=True)
            self.lattices.append(Lattice([a._replace(form=leaf.form or "") for a, leaf in pairs]))
        guessed = [
            [Token(arc.form, upos=arc.upos, xpos=arc.xpos, feats=dict(arc.feats)) for arc in arcs]
            for arcs in (lattice.arcs for lattice in tagged)
        ]
        if lemmatizer:
            jackknife([each.tokens for each in self.gold["catib"][:held_out]], guessed[:held_out])
            for tokens in guessed[held_out:]:
                lemmatizer.fill(tokens)
        for scheme, sentences in self.gold.items():
            self.predicted[scheme] = [
                with_tokens(sentence, _merged(sentence.tokens, tokens, scheme))
                for sentence, tokens in zip(sentences, guessed, strict=False)
            ]

    def hints(self) -> list[list[str]]:
        return [[arc.hint for arc in lattice.arcs] for lattice in self.lattices]


def clean_trees(treebank: Treebank, preparation: Preparation) -> list[Tree]:
    if treebank.kind != "brackets":
        treebank.require_convertible()
    trees = (with_brackets(sentence, treebank.kind).tree for sentence in treebank.sentences)
    cleaned = [clean for tree in trees if tree and (clean := preparation.clean(tree))]
    if not cleaned:
        files = ", ".join(treebank.record["files"])
        raise InputError(f"{files}: there are no trees; give a treebank that has some")
    return cleaned


def _merged(gold: Sequence[Token], guessed: Sequence[Token], scheme: Scheme) -> list[Token]:
    return [
        Token(
            token.form, token.start, token.end, token.role, guess.lemma, guess.upos,
            token.xpos if scheme == "catib" else None, guess.feats, token.head, token.relation,
        )
        for token, guess in zip(gold, guessed, strict=True)
    ]  # fmt: skip
