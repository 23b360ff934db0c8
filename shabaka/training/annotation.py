"""A treebank's trees with gold and with predicted morphology, for the dependency parsers.

Predictions for the training sentences are jackknifed, so they err as they will on new text.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from shabaka.dependency.attributes import Spec
from shabaka.grammar.conversion import with_catib
from shabaka.grammar.conversion.nodes import with_tokens
from shabaka.grammar.conversion.shapes import read_leaf
from shabaka.lattice.affixes import shape
from shabaka.lattice.camel_matching import Matcher
from shabaka.lattice.lattice import Lattices, Prediction
from shabaka.lattice.lemmas import Lemmatizer, jackknife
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

# A form and its predicted tag.
_Kind = tuple[str, tuple[str | None, ...]]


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
            tags = segmenter.tagger.tag(token_lattices(dev.sentences))
            dev_views.predicted.extend(with_tags(dev_views.gold, tags))
        both = train_views.predicted + dev_views.predicted
        if train.kind == "brackets":
            _read_patb_tags(both, patb_tags)
        fill_lemmas(both, lemmatizer, train_views.gold)
        gold, guessed, new = (
            [sentence.tokens for sentence in view] for view in (*train_views, dev_views.predicted)
        )
        if scheme == "catib" and not any(token.xpos for tokens in guessed for token in tokens):
            _predict_catib_tags(gold, guessed, new)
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


def _predict_catib_tags(
    gold: Sequence[list[Token]], guessed: Sequence[list[Token]], new: Sequence[list[Token]]
) -> None:
    """The commonest CATiB tag for a form and its predicted UPOS, which is all that the tagger
    learns of a treebank with both. No training token's own fold is counted."""
    counts: dict[tuple[object, ...], Counter[str | None]] = defaultdict(Counter)

    def add(fold: Iterable[int], step: int) -> None:
        pairs = (pair for i in fold for pair in zip(guessed[i], gold[i], strict=True))
        for (kind, answer), count in Counter((_kind(a), b.xpos) for a, b in pairs).items():
            for context in _contexts(kind):
                counts[context][answer] += step * count

    def predict(sentences: Iterable[list[Token]]) -> None:
        found: dict[_Kind, str | None] = {}
        for token in chain(*sentences):
            if (kind := _kind(token)) not in found:
                seen = next(filter(Counter.total, map(counts.__getitem__, _contexts(kind))), None)
                found[kind] = seen.most_common(1)[0][0] if seen else morphology(token).catib
            token.xpos = found[kind]

    add(range(len(gold)), 1)
    predict(new)
    for fold in deal_folds(len(gold)):
        add(fold, -1)
        predict(guessed[i] for i in fold)
        add(fold, 1)


def _kind(token: Token) -> _Kind:
    return token.form, (token.upos, token.feats.get("Voice"), token.feats.get("Foreign"))


def _contexts(kind: _Kind) -> list[tuple[object, ...]]:
    """From the most telling."""
    form, tag = kind
    article, _, _, suffix = shape(form)
    return [kind, (article, suffix, tag), (tag,)]
