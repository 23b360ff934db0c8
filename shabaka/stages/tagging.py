"""The stages that give tokens their tags, features and lemmas.

With a lexicon, all are those of the analysis on a token's arc, and the encoder only picks among
the endings that its form allows (`Inflect`). What a token's file gives stays (`KeepTokens`).

Without one, a token's UPOS and features are the first that there are of:
1. its file's, or a glossary's UPOS;
2. those that its shape fixes, as a number's does, or the encoder's (`Retag`);
3. the segmenter's, which its arc carries;
4. those that its leaf in the tree implies (`CompleteTags`).
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from shabaka.grammar.conversion.shapes import read_leaf
from shabaka.lattice.analysis import Analyzer, Reading
from shabaka.lattice.binding import listed_lemma, listed_tag
from shabaka.lattice.full_analyses import ENDINGS
from shabaka.lattice.lattice import Lattice, Lattices, Prediction
from shabaka.lattice.lemmas import Lemmatizer
from shabaka.lattice.merging import described
from shabaka.lattice.normalization import Normalization
from shabaka.model import Scheme
from shabaka.morphology import tags
from shabaka.neural.heads import Heads
from shabaka.neural.lessons import Tag
from shabaka.stages.stage import ParsingBatch
from shabaka.treebank.batch import Pairs, Tokens
from shabaka.treebank.errors import InputError
from shabaka.treebank.features import morphology
from shabaka.treebank.forms import clean, fixed_tags, fold
from shabaka.treebank.tags import CATIB_TAGS
from shabaka.treebank.tree import Tree

SEGMENTATION, ATTACHMENT = "SegConf", "AttachConf"
_SURE = 0.999


@dataclass(frozen=True)
class ShowGivenTags:
    """Puts the tokens' own tags on their arcs, where the encoder knows such a tag."""

    needs: ClassVar[str] = "tokens lattices"
    gives: ClassVar[str] = "lattices"
    heads: Heads

    def __call__(self, batch: ParsingBatch) -> None:
        arcs, tokens = batch.lattices, batch.tokens
        rows = (np.repeat(tokens.offsets[:-1], arcs.sizes) + arcs.sources).tolist()
        given = [(tokens.upos[row], tuple(sorted(tokens.feats[row]))) for row in rows]
        batch.lattices.predictions = [
            Prediction(tag[0], own.xpos, tag[1], own.hint) if tag in self.heads.known_tags else own
            for own, tag in zip(arcs.predictions, given, strict=True)
        ]


@dataclass(frozen=True)
class Inflect:
    """Case, state and mood, which the whole sentence tells better than a word's neighbours do."""

    needs: ClassVar[str] = "paths encoding"
    gives: ClassVar[str] = "paths"
    heads: Heads

    def __call__(self, batch: ParsingBatch) -> None:
        paths, classes = batch.paths, self._classes
        if not paths.forms:
            return
        codes = np.array(
            [own.codes[0] if own and own.codes else 0 for own in paths.readings], np.uint64
        )
        allowed = ((classes & ~codes[:, None]) == 0) & (_valued(classes) == _valued(codes)[:, None])
        best = np.where(allowed, self.heads.score_tags(batch.encoding), -np.inf).argmax(1)
        paths.predictions = paths.predictions.copy()
        for i in np.flatnonzero(allowed.sum(1) > 1).tolist():
            paths.predictions[i] = _inflected(
                paths.predictions[i], self.heads.classes.tags[best[i]][1]
            )

    @cached_property
    def _classes(self) -> NDArray[np.uint64]:
        known = self.heads.classes.tags
        return np.array([tags.from_features(upos, dict(own)) for upos, own in known], np.uint64)


def _valued(codes: NDArray[np.uint64]) -> NDArray[np.uint8]:
    """A bit for each of the endings that has a value."""
    masks = np.array([tags.MASKS[name] for name in ENDINGS], np.uint64)
    return np.packbits((codes[:, None] & masks) != 0, axis=1)[:, 0]


@lru_cache(4096)
def _inflected(own: Prediction, endings: Pairs) -> Prediction:
    return own._replace(feats=tuple(sorted((dict(own.feats) | dict(endings)).items())))


@dataclass(frozen=True)
class Retag:
    needs: ClassVar[str] = "paths encoding"
    gives: ClassVar[str] = "paths"
    heads: Heads

    def __call__(self, batch: ParsingBatch) -> None:
        paths, found = batch.paths, self.heads.tags(batch.encoding)
        paths.predictions = [
            own
            if tag == (own.upos, own.feats) or listed_tag(reading) not in (None, tag[0])
            else self._retagged(own, tag, form)
            for own, tag, form, reading in zip(
                paths.predictions, found, paths.forms, paths.readings, strict=True
            )
        ]

    def _retagged(self, own: Prediction, tag: Tag, form: str) -> Prediction:
        """Unless its shape fixes its tag, or its own is too rare for the encoder to give."""
        fixed = fixed_tags(form)
        if (fixed and fixed.upos != tag[0]) or (own.upos, own.feats) not in self.heads.known_tags:
            return own
        return own._replace(upos=tag[0], feats=tag[1])


@dataclass(frozen=True)
class ReadGivenArcs:
    """Of a file's arcs that `MergePaths` made one, that with the chosen tag describes the token."""

    needs: ClassVar[str] = "given_lattices parses paths"
    gives: ClassVar[str] = "paths"
    normalization: Normalization | None

    def __call__(self, batch: ParsingBatch) -> None:
        spell, paths = self.normalization.treebank_form if self.normalization else str, []
        for i, (given, parse) in enumerate(zip(batch.given_lattices, batch.parses, strict=True)):
            path = batch.paths.lattice(i).arcs
            for best in parse.derivations[:1]:
                leaves = Tree.from_outline(best.outline, [arc.form for arc in path]).leaves()
                path = described(given.arcs, path, [leaf.label for leaf in leaves], spell)
            paths.append(Lattice(path))
        batch.paths = Lattices.of(paths)


@dataclass(frozen=True)
class MakeTokens:
    needs: ClassVar[str] = "words paths"
    gives: ClassVar[str] = "tokens"
    treebank_spelling: bool

    def __call__(self, batch: ParsingBatch) -> None:
        batch.tokens = batch.paths.tokens(batch.words, self.treebank_spelling)
        batch.treebank_spelling = self.treebank_spelling


@dataclass(frozen=True)
class NoteChances:
    """`most` is how often a token is right that nothing casts doubt on. An encoder that weighs
    also knows the chances of the splits that were pruned."""

    needs: ClassVar[str] = "tokens paths chances"
    gives: ClassVar[str] = "misc"
    most: float
    knows_pruned: bool

    def __call__(self, batch: ParsingBatch) -> None:
        chances = np.array(batch.chances)
        # Given arcs have no other splits, and their words may be numbered otherwise.
        if self.knows_pruned and len(chances) and not hasattr(batch, "routes"):
            unrivalled = batch.weighed.surest_analyses()[batch.paths.word_rows(batch.words)]
            chances = np.where(chances < _SURE, chances, unrivalled)
        batch.tokens.note(SEGMENTATION, self.most * chances)


class ForgetDependencies:
    """Given tokens lose those of an earlier parse, and its confidences."""

    needs: ClassVar[str] = "tokens"
    gives: ClassVar[str] = "misc"

    def __call__(self, batch: ParsingBatch) -> None:
        tokens, stale = batch.tokens, (SEGMENTATION, ATTACHMENT)
        tokens.heads, tokens.relations = [None] * len(tokens.forms), [None] * len(tokens.forms)
        tokens.misc = [tuple([item for item in own if item[0] not in stale]) for own in tokens.misc]


@dataclass(frozen=True)
class KeepTokens:
    """Given tokens get the predictions that they lack, and an outside analyzer's readings.

    Where other tokens of its sentence have features, one without any is taken to have none.
    """

    needs: ClassVar[str] = "words tokens paths"
    gives: ClassVar[str] = "upos feats lemmas misc"
    analyzer: Analyzer | None

    def __call__(self, batch: ParsingBatch) -> None:
        tokens, predictions = batch.tokens, batch.paths.predictions
        for start, end in tokens.ranges():
            has_features = any(tokens.feats[start:end])
            for i in range(start, end):
                tokens.upos[i] = _own_upos(tokens, i) or predictions[i].upos
                if not has_features and tokens.upos[i] == predictions[i].upos:
                    tokens.feats[i] = predictions[i].feats
        for sentence in range(len(batch)) if self.analyzer else ():
            written = batch.words.forms[batch.words.rows(sentence)]
            for word, start, end in tokens.by_word(sentence):
                self._read(batch, written[word], start, end)
        for i, reading in enumerate(batch.paths.readings):
            if reading:
                _add_reading(tokens, i, reading)

    def _read(self, batch: ParsingBatch, word: str, start: int, end: int) -> None:
        """Add the best reading of these tokens, by preference one with their predicted tag."""
        assert self.analyzer
        tokens, forms = batch.tokens, [fold(clean(form)) for form in batch.paths.forms[start:end]]
        for own, base, readings in self.analyzer.analyze(clean(word)):
            if readings and list(map(fold, own)) == forms:
                i = start + base
                upos = (batch.paths.predictions[i].upos,)
                best: Reading = max(readings, key=lambda each: each.tags[base : base + 1] == upos)
                _add_reading(tokens, i, best)
                return


def _add_reading(tokens: Tokens, row: int, reading: Reading) -> None:
    tokens.lemmas[row] = tokens.lemmas[row] or reading.lemma
    tokens.misc[row] = (*(dict(reading.misc) | dict(tokens.misc[row])).items(),)
    tokens.analyses[row] = tokens.analyses[row] or reading.feats


@dataclass(frozen=True)
class RequireTags:
    """For a model that has no tagger."""

    needs: ClassVar[str] = "tokens"
    gives: ClassVar[str] = ""
    scheme: Scheme

    def __call__(self, batch: ParsingBatch) -> None:
        tokens, is_catib = batch.tokens, self.scheme == "catib"
        for own in (range(start, end) for start, end in tokens.ranges() if start < end):
            if not any(_own_upos(tokens, i) or (is_catib and tokens.xpos[i]) for i in own):
                raise InputError(
                    f"the tokens have no {'' if is_catib else 'UPOS '}tags, and this model has no "
                    "tagger; give tagged CoNLL with --from conllu, or make a model with "
                    "`shabaka train all`"
                )


@dataclass(frozen=True)
class Lemmatize:
    needs: ClassVar[str] = "tokens"
    gives: ClassVar[str] = "lemmas"
    lemmatizer: Lemmatizer
    keeps_lemmas: bool

    def __call__(self, batch: ParsingBatch) -> None:
        if not self.keeps_lemmas:
            batch.tokens.lemmas = list(map(listed_lemma, batch.paths.readings))
        batch.tokens.lemmas = self.lemmatizer.lemmas(batch.tokens)


@dataclass(frozen=True)
class CompleteTags:
    """The tags that follow from the tokens' leaves or, without a tree, from their other tags.

    This comes last, since the lemmatizer and the dependency parsers were trained without them.
    """

    needs: ClassVar[str] = "tokens"
    gives: ClassVar[str] = "upos xpos feats"
    scheme: Scheme
    has_trees: bool

    def __call__(self, batch: ParsingBatch) -> None:
        tokens = batch.tokens
        if self.has_trees:
            for i in [i for i, upos in enumerate(tokens.upos) if not upos]:
                leaf = read_leaf(batch.converted.labels[i], tokens.forms[i])
                tokens.upos[i], tokens.feats[i] = (
                    leaf.upos,
                    tokens.feats[i] or (*leaf.features.items(),),
                )
        else:
            objects = (token for i in range(len(batch)) for token in tokens.objects(i))
            for i, token in enumerate(objects):
                if self.scheme == "catib" and token.xpos not in CATIB_TAGS:
                    tokens.xpos[i] = morphology(token).catib
                tokens.upos[i] = _own_upos(tokens, i)
        if self.scheme == "ud":
            tokens.feats = [() if _are_camels(own) else own for own in tokens.feats]


def _own_upos(tokens: Tokens, row: int) -> str | None:
    return tokens.upos[row] or dict(tokens.feats[row]).get("ud")


def _are_camels(feats: Pairs) -> bool:
    """CamelParser's features are not valid in UD."""
    return any(name in ("ud", "pos") for name, _ in feats)
