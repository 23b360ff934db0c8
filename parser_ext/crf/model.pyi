import numpy as np
from numpy.typing import NDArray

from shabaka.parser_ext.arrays import Doubles, Floats, Ints
from shabaka.parser_ext.crf.features import HashedBatch, TokenTemplates

MOST_PARTS: int

def scatter(gaps: NDArray[np.uint8], steps: NDArray[np.int8], weights: NDArray[np.int8]) -> None:
    """Set `weights[cumsum(gaps)] = steps`."""

class Crf:
    """`weights` has a row of parts for each key, then a bias for each label, then transitions.

    A label's parts are those from its leaf up to node 0, whose part is 0. The transition from
    label a to b sums the weights at `left[a] + right[b]`; the last label is the sentence's edge.
    A token keeps its `most_labels` best labels within `label_beam` of the best, but only one if
    its analysis is `analysis_beam` behind the word's best.

    Given a `step`, the keys' rows are `steps * step` and `weights` has only the rest. Such a
    kernel reads a quarter of the memory, and cannot learn.
    """

    def __init__(
        self,
        templates: TokenTemplates,
        keys: NDArray[np.uint32],
        weights: Floats,
        parts: int,
        nodes: Ints,  # (nodes, 2): parent and part
        leaves: Ints,  # (labels,)
        groups: Ints,  # (labels,): the part that is decided first
        left: Ints,  # (labels + 1, views)
        right: Ints,  # (labels + 1, views)
        most_labels: int,
        label_beam: float,
        analysis_beam: float,
        steps: NDArray[np.int8] | None = None,
        step: float = 0,
    ) -> None: ...
    def decode(self, batch: HashedBatch) -> tuple[Doubles, Ints]:
        """For each token's row, its analysis's posterior and its best label given that."""

    def learn(
        self,
        batch: HashedBatch,
        answers: Ints,
        squares: Floats,
        rate: float,
        local_weight: float,
        dropout: float,
        seed: int,
    ) -> None:
        """One AdaGrad step, in place. `answers` has the right path's labels, and -1 elsewhere."""
