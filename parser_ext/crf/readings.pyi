import numpy as np
from numpy.typing import NDArray

from shabaka.parser_ext.arrays import Doubles, Floats
from shabaka.parser_ext.crf.features import HashedBatch, TokenTemplates

TAG_BITS: int
BASE_TAG: int
FIRST_TAG: int
LAST_TAG: int
PROCLITICS: int
MOST_VIEWS: int

class ReadingCrf:
    """Splits are the rows of the kind FIRST_TOKEN, and readings those of the kind LATER_TOKEN.

    `weights` has a row of `TAG_BITS` for each key, and then the table, whose size is a power of
    two. Given a `step`, the keys' rows are `steps * step`, and such a kernel cannot learn.
    The first `inflected` templates of readings are joined with the state's whole tag. A view
    makes a transition of five masks: for the base and last tags of one state, and for the base
    tag, first tag and `PROCLITICS` of the next. A word keeps its `most_states` best states within
    `beam` of the best, and likewise its best answers.

    `answers` has for each reading the bits that a right state may have, or 0 if it is wrong.
    """

    def __init__(
        self,
        splits: TokenTemplates,
        readings: TokenTemplates,
        inflected: int,
        views: NDArray[np.uint64],  # (views, 5)
        open_features: NDArray[np.uint64],  # a mask for each
        most_states: int,
        beam: float,
        keys: NDArray[np.uint32],
        weights: Floats,
        steps: NDArray[np.int8] | None = None,
        step: float = 0,
    ) -> None: ...
    def decode(
        self, batch: HashedBatch, answers: NDArray[np.uint64] | None = None
    ) -> tuple[Doubles, NDArray[np.uint64]]:
        """For each reading's row, its posterior among the answers, and its base's best tag."""

    def learn(
        self,
        batch: HashedBatch,
        answers: NDArray[np.uint64],
        squares: Floats,
        rate: float,
        local_weight: float,
        dropout: float,
        seed: int,
    ) -> None:
        """An AdaGrad step for each sentence, in place, toward the sum of its answers' paths."""
