from collections.abc import Sequence

from shabaka.parser_ext.arrays import Doubles, Floats, Ints
from shabaka.parser_ext.chart.coarse import CoarseGrammar
from shabaka.parser_ext.chart.emissions import LatentPass, TagScorer

MAX_WEIGHT: float

class Search:
    """A workspace for one thread: the chart, the pruning passes, then a product of grammars."""

    @property
    def log_scores(self) -> list[float]:
        """The lattice's total score in each pass of the last run that found a tree."""

    @property
    def sizes(self) -> list[int]:
        """The forest's edges after each pruning of the last run."""

    def __init__(
        self,
        tags: TagScorer,
        pruning: Sequence[LatentPass],
        final: Sequence[LatentPass],
    ) -> None: ...
    def run(
        self,
        coarse: CoarseGrammar,
        arcs: Ints,
        terminals: Ints,
        weights: Doubles,
        thresholds: Sequence[float],
        tag_threshold: float,
        pruning_weight: float,
        path_weight: float,
        k: int,
        viterbi: bool,
        cells: Ints | None = None,
        votes: Floats | None = None,
    ) -> list[tuple[float, list[int], list[int]]]:
        """The best trees: score, nodes in postorder (a rule, or `~symbol` for a tag) and arcs.

        `arcs` is (arcs, 3), sorted by source: source, target, and a given tag or -1. A terminal
        is a word or -1, then MAX_FEATURES features padded with -1. `thresholds` has the least
        posterior of an edge in the chart and in each pruning pass.

        `cells` has, for each start and end node, a row of `votes`, or -1 to close the cell. A
        row adds to the score of an edge by its parent: first each symbol as the parent of a
        binary rule or a token, then each as the parent of a unary rule.
        """

    def arc_posteriors(self) -> list[float]: ...
    def rule_posteriors(self) -> list[tuple[int, int, int, float]]:
        """Each edge's rule, start node, end node and posterior."""

    def likeliest_tags(self) -> dict[int, int]:
        """Each arc's symbol by the lexicon alone."""
