"""Softmax regression from word features, for tags and for the substates of one tag."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shabaka.parser_ext import em as kernels

Floats = NDArray[np.float32]


class Guesser(NamedTuple):
    """AdaGrad, regularized by stopping early and by damping the steps of rare features."""

    epochs: int
    rate: float
    damping: float

    def fit(
        self, examples: NDArray[np.int32], targets: Floats, prior: Floats, weights: Floats
    ) -> None:
        random = np.random.default_rng(0)
        order = np.concatenate([random.permutation(len(examples)) for _ in range(self.epochs)])
        weights[:] = 0
        kernels.fit_softmax(
            examples, targets, order.astype(np.int32), prior, weights, self.rate, self.damping
        )
