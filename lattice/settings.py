"""The tuned constants of segmentation."""

from dataclasses import dataclass
from typing import Literal

from shabaka.treebank.options import Checked, option

Weights = Literal["contextual", "unigram", "unweighted"]

# An unpruned lattice keeps even an analysis whose posterior is too small for a float.
LEAST_PROBABILITY = 1e-30


@dataclass(frozen=True, slots=True)
class LatticeOptions(Checked):
    """How a lattice is weighted and pruned. None turns a kind of pruning off."""

    weights: Weights = option(
        "contextual", "Weigh an analysis in its context, by its word alone, or not at all."
    )
    top_k: int | None = option(None, "Keep this many analyses of a word.", (1, None))
    # Syntax never chose a weaker rival on PADT, and each opens cells in the chart.
    threshold: float | None = option(
        0.05, "Drop analyses below this posterior; 0 keeps all.", (0, 1)
    )


@dataclass(frozen=True, slots=True)
class Settings:
    """Tuned on PADT dev and on a news source held out of its training set."""

    # AdaGrad: passes, step size, the first sum of squares, and the share of features dropped.
    epochs: int = 4
    rate: float = 0.05
    first_square: float = 1.0
    dropout: float = 0.5
    # A small treebank is passed over until this many words have been seen, or this often.
    least_words: int = 20_000
    most_epochs: int = 30
    # A treebank of fewer words is also seen through its whole lexicon.
    tiny_words: int = 1_000
    # The weight of the loss without transitions, which keeps the right label in the beam.
    local_weight: float = 0.2
    # A feature must occur this often on right tokens, or this often on any.
    least_right: int = 2
    least_any: int = 6
    # Weights are stored as multiples of this. The largest features and weights are kept:
    # more gained nothing.
    weight_step: float = 0.01
    most_features: int = 100_000
    most_weights: int = 1_400_000
    # A token keeps this many labels, this many nats behind its best; but only one if its
    # analysis is this far behind its word's best.
    labels_kept: int = 12
    label_beam: float = 6.0
    analysis_beam: float = 8.0
    # A word's posteriors are raised to this power and renormalized: near the best log loss
    # on unseen words.
    sharpness: float = 0.65

    # Rarer labels give way to the nearest. PADT has 340.
    most_labels: int = 600
    # A feature with more values is a lemma or the like, and is not predicted.
    most_feature_values: int = 24
    # Parts of labels besides the tags. With PADT's, a feature has 64 weights.
    feature_parts: int = 46
    # Rarer hints give way to the bare tag.
    most_hints: int = 60
    least_hint_share: float = 0.001

    # An outside analyzer's evidence, in nats, tuned with CAMeL on a model trained without it:
    # for an analysis that has readings, for a nat of its best reading's score, for a tag that
    # a reading has, and for a feature that one has.
    licensed: float = 2.5
    reading_scale: float = 0.4
    tag_evidence: float = 1.0
    feature_evidence: float = 0.5
    # The share of the first two that counts for a word which the treebank has.
    seen_trust: float = 0.15
    # Readings this many nats behind an analysis's best support no tag or feature.
    reading_beam: float = 4.0

    # Raw text: the words recorded, those that count as neighbours, and the size of vectors;
    # then the numbers of clusters, the words that place them, and the gain that ends k-means.
    usage_words: int = 150_000
    context_words: int = 250
    vector_size: int = 64
    clusters: tuple[int, int] = (40, 256)
    clustered_words: int = 50_000
    cluster_tolerance: float = 1e-3

    # In the unigram model, a host's count grows by this to the power of its length.
    unseen_letter: float = 0.06

    # A treebank's sentences are taken to be paragraphs if a reader would split more than
    # this share of them. It is 8% in PADT, where a classifier of ends did no better.
    run_on_share: float = 0.04
    # Word types kept analyzed, at about 2 kB each. 78% of the words of Wikipedia are found
    # among them, and 81% among 30,000.
    cached_words: int = 20_000
    # With full analyses they take about 5 kB each. 20,000 would save 3% of the time, for 50 MB.
    cached_full_words: int = 8_000


@dataclass(frozen=True, slots=True)
class ReadingSettings:
    """For the CRF over a lexicon's readings. Tuned on PADT dev, PUD and vocalized books."""

    # As in `Settings`.
    epochs: int = 3
    rate: float = 0.08
    adapting_rate: float = 0.03
    dropout: float = 0.4
    local_weight: float = 0.2
    weight_step: float = 0.02
    most_features: int = 100_000
    most_weights: int = 1_200_000
    sharpness: float = 0.8
    # A feature of splits must occur this often.
    least_count: int = 5
    table_size: int = 1 << 20
    # A word keeps this many states, this many nats behind its best.
    states_kept: int = 10
    state_beam: float = 7.0
    # What a nat of the lexicon's cost counts before training.
    cost_scale: float = 0.5
    # Readings within this many nats of a word's cheapest show its neighbours what it may be.
    usual_beam: float = 4.0
    # Raw text is learned from if it has this many vowel marks a letter.
    least_vowels: float = 0.4
    # Elsewhere, this many words on each side of a marked one are, in one line in this many.
    # More finds more passives, and takes more actives for them.
    marked_reach: int = 8
    marked_period: int = 4
    # One sentence in this many is misspelled, and one keeps its case endings for the parser.
    misspelled_period: int = 10
    vocalized_period: int = 8


SETTINGS, READING_SETTINGS = Settings(), ReadingSettings()
