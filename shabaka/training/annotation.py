"""A treebank's trees with gold and with predicted morphology, for the dependency parsers.

Predictions for the training sentences are jackknifed, so they err as they will on new text.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from shabaka.dependency.attributes import Spec
from shabaka.grammar.conversion import with_catib
from shabaka.grammar.conversion.nodes import with_tokens
from shabaka.grammar.conversion.shapes import read_leaf
from shabaka.lattice.affixes import shape
from shabaka.lattice.lattice import Lattices, Prediction
from shabaka.lattice.lemmas import Lemmatizer, jackknife
from shabaka.lattice.matching import Matcher
from shabaka.lattice.training import train_segmenter
from shabaka.model import Scheme
from shabaka.training.options import Condition
from shabaka.training.segmenter import Trained, token_lattices
from shabaka.treebank.errors import InputError, Place
from shabaka.treebank.features import morphology
from shabaka.treebank.folds import deal_folds
from shabaka.treebank.reading import Treebank
from shabaka.treebank.sentence import Sentence, Token
from shabaka.treebank.tags import stem_tag


class Views(NamedTuple):
    """The same tokens and trees twice. `predicted` is empty unless it was asked for."""

    gold: list[Sentence]
    predicted: list[Sentence]

    def of(self, condition: Condition) -> list[Sentence]:
        if condition == "g+p":
            return self.gold + self.predicted
        return self.gold if condition == "gold" else self.predicted


class Annotation(NamedTuple):
    train: Views
    dev: Views
    lemmatizer: Lemmatizer | None


def annotate(
    train: Treebank,
    dev: Treebank | None,
    scheme: Scheme,
    *,
    predicted: bool,
    matcher: Matcher | None = None,
    threads: int = 1,
    trained: Trained | None = None,
    patb_tags: bool = False,
) -> Annotation:
    """With a matcher, both views get the analyses that match their own lemmas and tags.

    `patb_tags` keeps each PATB tag as the feature `patb`. A model that will parse other input
    must go without, and sees the tag that the token's features spell.
    """
    train_views = Views(gold_view(train, scheme, patb_tags), [])
    dev_views = Views(gold_view(dev, scheme, patb_tags) if dev else [], [])
    lemmatizer = Lemmatizer.learn(each.tokens for each in train_views.gold)
    if predicted:
        if not trained:
            segmenter, tagged = train_segmenter(train.sentences, threads=threads)
            trained = segmenter, Lattices.of(tagged).predictions
        segmenter, held_out = trained
        train_views.predicted.extend(with_tags(train_views.gold, held_out))
        if dev and dev_views.gold:
            tags = segmenter.tagger.tag(token_lattices(dev.sentences)).predictions
            dev_views.predicted.extend(with_tags(dev_views.gold, tags))
        both = train_views.predicted + dev_views.predicted
        if train.kind == "brackets":
            _read_patb_tags(both, patb_tags)
        fill_lemmas(both, lemmatizer, train_views.gold)
        if scheme == "catib" and not any(token.xpos for each in both for token in each.tokens):
            _predict_catib_tags(both, train_views.gold)
    if matcher:
        train_views, dev_views = matched(train_views, matcher), matched(dev_views, matcher)
    return Annotation(train_views, dev_views, lemmatizer)


def with_tags(gold: Iterable[Sentence], predictions: Iterable[Prediction]) -> list[Sentence]:
    """Nothing of a gold token stays but its form, place and attachment."""
    remaining = iter(predictions)

    def retagged(gold: Token) -> Token:
        upos, xpos, feats, _ = next(remaining)
        return Token(
            gold.form, gold.start, gold.end, gold.role, None, upos, xpos, dict(feats),
            gold.head, gold.relation,
        )  # fmt: skip

    return [with_tokens(each, list(map(retagged, each.tokens))) for each in gold]


def fill_lemmas(
    predicted: Sequence[Sentence], lemmatizer: Lemmatizer | None, seen: Sequence[Sentence]
) -> None:
    """`seen` are the gold twins of the first sentences, which the lemmatizer was learned from."""
    if lemmatizer:
        tokens = [each.tokens for each in predicted]
        jackknife([each.tokens for each in seen], tokens[: len(seen)])
        for own in tokens[len(seen) :]:
            lemmatizer.fill(own)


def matched(views: Views, matcher: Matcher) -> Views:
    return Views(
        *([with_tokens(each, matcher.filled(each.tokens)) for each in view] for view in views)
    )


def needs_analyzer(spec: Spec, sentences: Iterable[Sentence]) -> bool:
    """Whether the analyses of these annotated sentences change what a parser sees of them."""
    return any(
        spec.rows(tokens) != spec.rows(replace(token, analysis={}) for token in tokens)
        for tokens in ([t for t in each.tokens if t.analysis] for each in sentences)
    )


def gold_view(treebank: Treebank, scheme: Scheme, patb_tags: bool = False) -> list[Sentence]:
    """The sentences that have tokens, in the scheme."""
    if scheme == "ud" and treebank.kind != "ud":
        raise InputError(
            "this treebank has no UD trees; give CoNLL-U of Universal Dependencies, "
            "or use --scheme catib",
            Place(treebank.record["files"][0]),
        )
    if scheme != treebank.kind:
        treebank.require_convertible()
    view = []
    for sentence in (each for each in treebank.sentences if each.words):
        if treebank.kind != "brackets":
            _require_tree(sentence)
        converted = sentence if scheme == "ud" else with_catib(sentence, treebank.kind)
        if patb_tags and treebank.kind == "brackets":
            _keep_patb_tags(converted, [token.xpos for token in sentence.tokens])
        view.append(converted)
    return view


def _require_tree(sentence: Sentence) -> None:
    for number, token in enumerate(sentence.tokens, 1):
        if token.head is None or token.relation is None:
            message = f"token {number} has no head or no relation; give a parsed treebank"
            raise InputError(message, sentence.place)


def _keep_patb_tags(sentence: Sentence, tags: Iterable[str | None]) -> None:
    for token, tag in zip(sentence.tokens, tags, strict=True):
        if tag and stem_tag(tag):
            token.feats["patb"] = tag


def _read_patb_tags(sentences: Iterable[Sentence], keep: bool) -> None:
    """Turn predicted PATB tags into UPOS and CATiB's."""
    for sentence in sentences:
        if keep:
            _keep_patb_tags(sentence, [token.xpos for token in sentence.tokens])
        for token in sentence.tokens:
            if token.xpos:
                leaf = read_leaf(token.xpos, token.form)
                token.upos, token.xpos = leaf.upos, leaf.shape.catib


def _predict_catib_tags(predicted: Sequence[Sentence], gold: Sequence[Sentence]) -> None:
    """The commonest CATiB tag for a form and its predicted UPOS, which is all that the tagger
    learns of a treebank with both. The first sentences are `gold`'s, and are jackknifed."""
    contexts = [list(map(_contexts, each.tokens)) for each in predicted]
    for fold in [*deal_folds(len(gold)), range(len(gold), len(predicted))]:
        counts: dict[object, Counter[str | None]] = defaultdict(Counter)
        for i in sorted({*range(len(gold))} - {*fold}):
            for own, token in zip(contexts[i], gold[i].tokens, strict=True):
                for context in own:
                    counts[context][token.xpos] += 1
        for i in fold:
            for own, token in zip(contexts[i], predicted[i].tokens, strict=True):
                seen = next(filter(None, map(counts.get, own)), None)
                token.xpos = seen.most_common(1)[0][0] if seen else morphology(token).catib


def _contexts(token: Token) -> tuple[object, ...]:
    """From the most telling."""
    tag = token.upos, token.feats.get("Voice"), token.feats.get("Foreign")
    article, _, _, suffix = shape(token.form)
    return (token.form, tag), (article, suffix, tag), (tag,)
