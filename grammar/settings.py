"""The tuned constants of training and of search.

"Berkeley" marks a value of the Berkeley parser, and "tuned" one chosen on the dev sets of the
Hebrew Treebank, CRAFT and converted PADT.
"""

from dataclasses import dataclass

from shabaka.grammar.guesser import Guesser


@dataclass(frozen=True)
class TrainingSettings:
    cycles: int = 5  # Berkeley
    grammars: int = 1
    seed: int = 0

    split_iterations: int = 20
    merge_iterations: int = 8
    smooth_iterations: int = 5
    split_noise: float = 0.2
    merged_share: float = 0.5  # Berkeley
    rule_smoothing: float = 0.03
    word_smoothing: float = 0.1
    kinship: float = 0.5
    # A pair of child substates is dropped when its expected count falls below this.
    least_count: float = 1e-4
    compaction_period: int = 10

    # The guess at a word's substates counts as this many sightings of it with the tag.
    substate_backoff: float = 5
    substate_guesser: Guesser = Guesser(epochs=2, rate=0.1, damping=1)
    guess_period: int = 5
    # The guess at a word's tags counts as this many sightings of it, if it is not frequent.
    tag_backoff: float = 0.3
    tag_guesser: Guesser = Guesser(epochs=5, rate=0.3, damping=1)
    rare_word: int = 5
    frequent_word: int = 100  # Berkeley
    least_feature_count: int = 3

    # The cycles whose projections prune the search.
    pruning_cycles: tuple[int, ...] = (3,)


@dataclass(frozen=True)
class SearchSettings:
    """Thresholds are posteriors; all zero turns pruning off."""

    chart_threshold: float = 1e-5
    pass_threshold: float = 1e-4
    # Relative to the word's likeliest tag.
    tag_threshold: float = 1e-4
    # Rules seen once or twice are left out of the chart, up to this share of all rules' uses.
    rare_rule_share: float = 0.004
    # A failed search is run again with every rule, and the thresholds multiplied by this.
    widening: float = 0.01

    arc_scale: float = 1
    token_bonus: float = 0
    # How much the path's posterior counts beside the rules'.
    path_weight: float = 4

    # A longer lattice is parsed in pieces, since the chart's time is cubic in its nodes.
    most_nodes: int = 600
    most_chart_bytes: int = 300_000_000
