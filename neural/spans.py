"""The encoder's word on the chart: which cells stay open, and what each should hold."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from shabaka.lattice.lattice import Arc
from shabaka.neural.encoder import Encoder, Encoding
from shabaka.neural.layers import Floats, log_totals
from shabaka.parser_ext import network as kernels

_CLOSED, _NO_VOTES = -1, 0


def vote_on_cells(
    encoder: Encoder,
    encoding: Encoding,
    path: Sequence[Arc],
    arcs: Sequence[Arc],
    margin: float,
) -> tuple[NDArray[np.int32], Floats]:
    """The cells and votes that `kernels.Search.run` takes, for a lattice and its encoded path.

    The encoder has seen only that path. So where the lattice branches, a cell is open if one
    that ends anywhere in the same stretch is, and a cell off the path gets no votes.
    """
    scored = encoder.spans.score(encoder.fenceposts(encoding))
    gaps = np.empty_like(scored.scores)
    kernels.span_gaps(scored.scores, gaps)
    is_open = gaps < margin
    posts = np.arange(len(gaps))
    nodes, is_open_on_path = posts, is_open
    if max(len(arcs), path[-1].target - path[0].source) > len(path):
        nodes = np.array([*(arc.source for arc in path), path[-1].target]) - path[0].source
        is_open = _spread(is_open, nodes, arcs)
        is_open_on_path = is_open[nodes][:, nodes]
    starts, ends = np.nonzero(is_open_on_path & (posts > posts[:, None]))
    cells = np.add(is_open, _CLOSED, dtype=np.int32)
    cells[nodes[starts], nodes[ends]] = np.arange(1, len(starts) + 1)

    labels, symbols = encoder.spans.label(scored, starts, ends), len(encoder.classes.symbols)
    is_span = -np.logaddexp(0, -scored.scores[starts, ends]) * (ends > starts + 1)
    votes = np.empty((len(starts) + 1, 2 * symbols), np.float32)
    votes[_NO_VOTES] = 0
    lowers = labels[:, :symbols]
    np.add(lowers, (is_span - log_totals(lowers))[:, None], out=votes[1:, :symbols])
    # A unary rule's vote is against having none, which the last symbol stands for.
    np.subtract(labels[:, symbols:], labels[:, -1:], out=votes[1:, symbols:])
    return cells, votes


def _spread(
    is_open: NDArray[np.bool_], nodes: NDArray[np.intp], arcs: Sequence[Arc]
) -> NDArray[np.bool_]:
    """From pairs of the path's fenceposts, which are these `nodes`, to pairs of all nodes."""
    stretches = _branching_stretches(arcs)
    for _ in range(2):
        rows = np.zeros((nodes[-1] + 1, is_open.shape[1]), np.bool_)
        rows[nodes] = is_open
        for first, last in stretches:
            start, end = nodes.searchsorted([first, last + 1])
            rows[first : last + 1] |= is_open[start:end].any(0)
        is_open = rows.T
    return np.ascontiguousarray(is_open)


def _branching_stretches(arcs: Sequence[Arc]) -> list[tuple[int, int]]:
    """The nodes at which the paths part, and those at which they next all meet."""
    origin, reach, meetings = arcs[0].source, arcs[0].source, []
    for number, arc in enumerate(arcs):
        if arc.source == reach:
            meetings.append((number, reach - origin))
        reach = max(reach, arc.target)
    meetings.append((len(arcs), reach - origin))
    return [(first, last) for (i, first), (j, last) in pairwise(meetings) if j > i + 1]
