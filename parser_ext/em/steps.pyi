from shabaka.parser_ext.arrays import Doubles, Floats, Ints
from shabaka.parser_ext.em.inside_outside import RuleTable

LANES: int
MAX_CLASSES: int

class GoldTrees:
    """Binarized trees in postorder: a rule's number, or `~entry` for a tag over a word."""

    def __init__(
        self, nodes: Ints, starts: Ints, rules: Ints, entry_symbols: Ints, symbols: int
    ) -> None: ...
    def expect(
        self,
        first: int,
        last: int,
        table: RuleTable,
        emissions: Floats,
        rule_counts: Floats,
        entry_counts: Floats,
        shares: Doubles | None = None,
        losses: Doubles | None = None,
    ) -> float:
        """Add the expected counts of a range of trees; return their log likelihood.

        `emissions` has a padded row for each entry. Given each substate's share of its pair
        of twins, the log likelihood lost by merging a pair is added to its first in `losses`.
        """

def sum_shards(shards: Floats, total: Doubles, first: int, last: int) -> None:
    """Sum a range of columns into `total`, in order, and clear them."""

def estimate(
    counts: Doubles,
    smoother: Floats | None,
    values: Floats,
    guesses: Floats | None = None,
    backoff: float = 0,
) -> None:
    """The M-step for one symbol, whose arrays are (rows, padded substates).

    For rules, `values` becomes P(row | substate). For a tag, a row's guess counts as `backoff`
    sightings, and it becomes P(substate | row) / P(substate). Then it is multiplied by `smoother`.
    """
