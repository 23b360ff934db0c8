from shabaka.parser_ext.arrays import Floats, Ints
from shabaka.parser_ext.em.inside_outside import RuleTable

MAX_FEATURES: int

class TagScorer:
    """P(tag | word) = (count + novelty of the word * guess) / (total + novelty).

    `entries` is (entries, 3), grouped by word: a tag, a row among that tag's, and a count.
    """

    def __init__(
        self,
        first_tag: int,
        tags: int,
        word_starts: Ints,
        entries: Ints,
        novelty: Floats,
        prior: Floats,
        weights: Floats,
    ) -> None: ...

class SubstateScorer:
    """One grammar's scores for a tag's substates: a row of `emissions`, or else a guess.

    `feature_rows` is (features, tags): the row of `weights` among the tag's, or -1.
    """

    def __init__(
        self,
        tags: TagScorer,
        substates: Ints,
        entry_totals: Ints,
        emissions: Floats,
        feature_rows: Ints,
        feature_totals: Ints,
        weights: Floats,
        priors: Floats,
    ) -> None: ...

class LatentPass:
    """Rules with a lexicon, each of whose substates has a share in one of the table's."""

    def __init__(
        self, table: RuleTable, lexicon: SubstateScorer, ancestors: Ints, shares: Floats
    ) -> None: ...
