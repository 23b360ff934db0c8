"""Training a dependency parser with a dynamic oracle."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from shabaka.dependency.attributes import Spec
from shabaka.dependency.configurations import choose_templates
from shabaka.dependency.parser import DependencyParser, Description, rounded
from shabaka.dependency.rows import TokenRows
from shabaka.dependency.settings import Algorithm, Configuration, ParserSettings
from shabaka.parser_ext.transitions import LANES, MOST_LABELS, Weights, projective_heads
from shabaka.treebank.errors import InputError
from shabaka.treebank.sentence import Token

_DEFAULTS = ParserSettings()


def train_parser(
    sentences: Sequence[Sequence[Token]],
    spec: Spec,
    algorithm: Algorithm = "arc-eager",
    configuration: Configuration = "rich",
    settings: ParserSettings = _DEFAULTS,
    *,
    guides: Sequence[Sequence[Token]] | None = None,
    single_root: bool | None = None,
) -> DependencyParser:
    """Learn the tokens' heads and relations. Non-projective arcs are lifted.

    `guides` are the same sentences as parsed by something that was not trained on them. Unless
    `single_root` is given, the parser may give several roots if a training sentence has them.
    """
    sentences = [tokens for tokens in sentences if tokens]
    if not sentences:
        raise InputError("there are no sentences to train a parser on; give a treebank with some")
    tokens = [token for sentence in sentences for token in sentence]
    heads = np.concatenate([tree_heads(sentence) for sentence in sentences])
    relations = [token.relation or "" for token in tokens]
    uses = set(zip(relations, (heads == 0).tolist(), strict=True))
    description = Description(
        algorithm,
        configuration,
        str(spec),
        guides is not None,
        bool((heads == 0).sum() == len(sentences)) if single_root is None else single_root,
        sorted(label for label, is_root in uses if not is_root) or ["dep"],
        sorted(label for label, is_root in uses if is_root),
    )
    numbers = {label: number for number, label in enumerate(description.labels)}
    if len(numbers) > MOST_LABELS:
        raise InputError(
            f"the treebank has {len(numbers)} relations, and a parser takes {MOST_LABELS}; "
            "check that DEPREL is the eighth column"
        )
    rows = TokenRows.learn(spec, tokens, settings.function_words)
    guide = None if guides is None else [token for sentence in guides for token in sentence]
    matrix, guide_heads = rows.encode(tokens, guide)
    answers = np.array([guide_heads, heads, [numbers[each] for each in relations]], np.int32)
    templates = choose_templates(configuration, algorithm, spec, description.is_guided)
    moves, labels = _no_weights(LANES), _no_weights(description.label_width)
    parser = DependencyParser(description, rows, templates, moves, labels)
    ends = np.cumsum([len(sentence) for sentence in sentences], dtype=np.int64)
    _learn(parser, matrix, answers, np.stack([np.r_[0, ends[:-1]], ends], 1), settings)
    return DependencyParser(description, rows, templates, rounded(moves), rounded(labels))


def tree_heads(tokens: Sequence[Token]) -> NDArray[np.int32]:
    """The heads of the nearest projective tree."""
    if any(token.head is None or not token.relation for token in tokens):
        raise InputError("a token has no head or no relation; train on parsed sentences")
    try:
        return projective_heads(np.array([token.head for token in tokens], np.int32))
    except ValueError as error:
        raise InputError(f"{error}; correct the sentence's tree") from None


def _no_weights(width: int) -> Weights:
    return Weights(np.zeros(0, np.uint32), np.zeros((0, width), np.float32))


def _learn(
    parser: DependencyParser,
    tokens: NDArray[np.uint32],
    answers: NDArray[np.int32],
    spans: NDArray[np.int64],
    settings: ParserSettings,
) -> None:
    kernel, random = parser.kernel, np.random.default_rng(settings.seed)
    epochs = max(settings.epochs, min(settings.least_tokens // len(tokens), settings.most_epochs))
    growing = max(round(settings.pruning_time * epochs), 1)
    for epoch in range(epochs):
        lesson = vars(settings) | {
            "rate": settings.rate * (1 - epoch / epochs),
            "admission": settings.admission * (epoch < growing),
            "exploration": settings.exploration * (epoch > 0),
        }
        last_rate = lesson["rate"] - settings.rate / epochs
        seed = int(random.integers(1 << 63))
        kernel.learn(tokens, answers, random.permutation(spans), lesson, last_rate, seed)
        if epoch + 1 == growing:
            _prune(kernel.move_weights, settings.most_move_features)
            _prune(kernel.label_weights, settings.most_label_features)


def _prune(weights: Weights, most: int) -> None:
    """Keep the features whose loss would cost most, to second order (LeCun et al. 1990)."""
    _, values, squares = weights.arrays()
    if len(values) > most:
        saliency = (values * values * squares).sum(1)
        weights.keep((saliency > np.partition(saliency, -most - 1)[-most - 1]).view(np.uint8))
