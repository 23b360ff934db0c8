"""Dependencies from the encoder, with the converter's tree as a vote."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shabaka.neural.encoder import Encoder, Encoding
from shabaka.neural.layers import log_totals
from shabaka.neural.settings import DecodingSettings
from shabaka.parser_ext import network as kernels

_IMPOSSIBLE = -1e3
_UD_ROOT = "root"


class Attachments(NamedTuple):
    """A confidence is the estimated chance that both head and relation are right."""

    heads: list[int]
    relations: list[str]
    confidences: list[float]


def attach(
    encoder: Encoder,
    encoding: Encoding,
    scheme: str,
    voted: NDArray[np.intp],
    settings: DecodingSettings,
) -> Attachments:
    """The best projective tree with one root. `voted` has a CATiB head for each token."""
    pairs, names = encoder.arcs[scheme], encoder.classes.relations[scheme]
    scored = pairs.score(encoding.states[:-1])
    scores, tokens = scored.scores, np.arange(1, len(voted) + 1)
    if scheme == "catib":
        scores[tokens, voted] += settings.head_vote
    else:
        scores[tokens, voted] += settings.kin_vote
        scores[voted, tokens] += settings.kin_vote
        scores[tokens, voted[voted - 1]] += settings.kin_vote * (voted > 0)
    np.fill_diagonal(scores, _IMPOSSIBLE)
    found = kernels.best_heads(scores)
    heads, rows = np.array(found), tokens - 1
    labels = pairs.label(scored, tokens, heads)
    if _UD_ROOT in names:
        labels[:, names.index(_UD_ROOT)] = np.where(heads, _IMPOSSIBLE, -_IMPOSSIBLE)
    relations = labels.argmax(1)
    sharpness = 1 / settings.temperature
    chosen = (scores[tokens, heads] + labels[rows, relations]) * sharpness
    totals = log_totals(scores[1:], sharpness) + log_totals(labels, sharpness)
    confidences = np.exp(np.minimum(chosen - totals, 0)) * settings.most_confidence
    return Attachments(found, [names[i] for i in relations.tolist()], confidences.tolist())
