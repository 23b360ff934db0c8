from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from shabaka.parser_ext.arrays import Ints
from shabaka.parser_ext.transitions.state import StateTemplates
from shabaka.parser_ext.transitions.weights import Weights

class TransitionParser:
    """Safe to share among threads, but for `learn`.

    `allowed` marks the labels of arcs from a token in its first row, and from the root in its
    second. `early` and `final` may have no templates.
    """

    @property
    def move_weights(self) -> Weights: ...
    @property
    def label_weights(self) -> Weights: ...
    def __init__(
        self,
        moves: StateTemplates,
        early: StateTemplates,
        final: StateTemplates,
        move_weights: Weights,
        label_weights: Weights,
        allowed: NDArray[np.uint8],
        easy_first: bool,
        single_root: bool,
    ) -> None: ...
    def parse(self, tokens: NDArray[np.uint32], guide: Ints) -> Ints:
        """Each token's head, which is 0 for a root, and its label. `guide` has other heads."""

    def learn(
        self,
        tokens: NDArray[np.uint32],
        answers: Ints,
        spans: NDArray[np.int64],
        lesson: Mapping[str, float],
        last_rate: float,
        seed: int,
    ) -> None:
        """One pass over the sentences at `spans`, each a start and an end among the tokens.

        The rows of `answers` are the guide's heads, the gold heads and the gold labels. The
        rate goes evenly from the lesson's to `last_rate`.
        """
