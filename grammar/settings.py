"""The tuned constants of training and of search.

Those not marked as the Berkeley parser's were chosen by bracket F1 and speed on the dev sets of
the Hebrew Treebank, CRAFT and converted PADT.
"""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple


class Guesser(NamedTuple):
    """AdaGrad, regularized by stopping early and by damping the steps of rare features."""

    epochs: int
    rate: float
    damping: float


@dataclass(frozen=True)
class TrainingSettings:
    cycles: int = 5  # Berkeley's
    grammars: int = 1
    seed: int = 0

    # Berkeley runs 50, 20 and 10 iterations from 1% of noise. More noise parts the twins in far
    # fewer, and stopping there overfits less.
    split_iterations: int = 20
    merge_iterations: int = 8
    smooth_iterations: int = 5
    split_noise: float = 0.25
    merged_share: float = 0.5  # Berkeley's
    rule_smoothing: float = 0.03
    word_smoothing: float = 0.1  # Berkeley's
    # In smoothing, a substate that parted one cycle earlier counts this much.
    kinship: float = 0.5
    # Every so many iterations, pairs of child substates with a lower expected count are dropped.
    least_count: float = 1e-5
    compaction_period: int = 10

    # The guess at a word's substates counts as this many sightings of it with the tag.
    substate_backoff: float = 2
    substate_guesser: Guesser = Guesser(epochs=2, rate=0.1, damping=1)  # noqa: RUF009
    guess_period: int = 5
    # The guess at a word's tags counts as this many sightings of it, unless it is frequent.
    tag_backoff: float = 0.3
    tag_guesser: Guesser = Guesser(epochs=5, rate=0.2, damping=1)  # noqa: RUF009
    rare_word: int = 5
    frequent_word: int = 100  # Berkeley's
    least_feature_count: int = 3

    # The cycles whose projections prune the search. The third's substates fill one vector, and
    # an earlier level before it lost accuracy and saved no time.
    pruning_cycles: tuple[int, ...] = (3,)


@dataclass(frozen=True)
class SearchSettings:
    """With the three thresholds and `rare_rule_share` at zero, nothing is pruned."""

    # The least posterior of an edge, in the chart and in a pruning pass.
    chart_threshold: float = 1e-5
    pass_threshold: float = 3e-4
    # Multiplies the first where an encoder has closed cells, which leaves fewer rivals.
    guided_narrowing: float = 20
    # The least probability of a tag that a word never had, relative to its likeliest.
    tag_threshold: float = 1e-3
    # Rules seen once or twice are left out of the chart, up to this share of all rules' uses.
    rare_rule_share: float = 0.004
    # A failed search is run again with every rule, and the thresholds multiplied by this.
    widening: float = 0.01

    # These four were chosen on PADT train, jackknifed; docs/design.md has the reasons.
    # The first multiplies the arcs' weights, and the second the log frequency of their tokens.
    arc_scale: float = 2
    frequency_weight: float = 0.3
    unseen_count: float = 0.3
    # In nats, for a token that the segmenter takes to be unanalyzed.
    unanalyzed_penalty: float = 1.8
    # The last pruning pass overfits less, and votes in decoding as this much of a grammar.
    pruning_weight: float = 0.3
    # How much the path's log posterior counts in decoding, beside those of the rules and an
    # encoder's votes: enough to decide the path.
    path_weight: float = 200

    # A longer lattice is parsed in pieces, since the chart's time is cubic in its nodes.
    most_nodes: int = 600
    most_chart_bytes: int = 300_000_000

    def beam(self, is_guided: bool, is_widened: bool) -> "SearchSettings":
        """With the thresholds of one attempt."""
        wider = self.widening if is_widened else 1
        narrower = self.guided_narrowing if is_guided else 1
        return replace(
            self,
            chart_threshold=self.chart_threshold * narrower * wider,
            pass_threshold=self.pass_threshold * wider,
            tag_threshold=self.tag_threshold * wider,
        )


Beam = Literal["narrow", "normal", "wide"]
BEAMS: dict[Beam, SearchSettings] = {
    "narrow": SearchSettings(chart_threshold=5e-5, pass_threshold=1e-3, tag_threshold=1e-2),
    "normal": SearchSettings(),
    "wide": SearchSettings(chart_threshold=1e-6, pass_threshold=3e-5, tag_threshold=1e-4),
}
