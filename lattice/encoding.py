"""Words and their analyses as the rows that the CRF kernel reads."""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shabaka.lattice import evidence
from shabaka.lattice.analysis import Analysis
from shabaka.lattice.features import COLUMNS, Describer
from shabaka.lattice.labels import LabelSet
from shabaka.lattice.lexicon import Lexicon
from shabaka.lattice.settings import Settings
from shabaka.lattice.usage import Usage
from shabaka.parser_ext import crf
from shabaka.treebank.batch import transposed
from shabaka.treebank.forms import fold


class Rows(NamedTuple):
    """A word's row and then its tokens', as bytes, which join quickly."""

    attributes: bytes
    kinds: bytes
    priors: bytes
    evidence: bytes  # empty without readings


class RowEncoder:
    def __init__(
        self, lexicon: Lexicon, usage: Usage, labels: LabelSet, settings: Settings
    ) -> None:
        self.labels, self.settings, self._lexicon = labels, settings, lexicon
        self._describer = Describer(lexicon, usage)
        self._evidence = evidence.Evidence(labels.parts, settings)

    def word(self, word: str, analyses: Sequence[Analysis], weights: Sequence[float] = ()) -> Rows:
        """The rows of a clean word. `weights` add to the scores of its analyses."""
        outside, scores = [], b""
        for analysis in analyses:
            if analysis.readings:
                outside = [evidence.attributes(each) for each in analyses]
                scores = self._evidence.scores(analyses, fold(word) in self._lexicon.analyses)
                break
        attributes, kinds, priors = self._describer.describe(word, analyses, outside)
        if weights:
            values = array("f", priors)
            starts = [row for row, kind in enumerate(kinds) if kind == crf.FIRST_TOKEN]
            for row, weight in zip(starts, weights, strict=True):
                values[row] += weight
            priors = values.tobytes()
        return Rows(attributes, kinds, priors, scores)

    def batch(self, words: Sequence[Rows], offsets: list[int] | None = None) -> crf.HashedBatch:
        attributes, kinds, priors, scores = transposed(words, 4)
        matrix, width = None, len(self.labels.parts)
        if any(scores):
            filled = b"".join([each.evidence or bytes(len(each.priors) * width) for each in words])
            matrix = np.frombuffer(filled, np.float32).reshape(-1, width)
        return crf.HashedBatch(
            np.frombuffer(b"".join(attributes), np.uint32).reshape(-1, len(COLUMNS)),
            np.frombuffer(b"".join(kinds), np.uint8),
            np.frombuffer(b"".join(priors), np.float32),
            matrix,
            offsets,
        )
