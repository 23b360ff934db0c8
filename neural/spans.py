"""The encoder's word on the chart: which cells stay open, and what each should hold."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray


def spread(
    is_open: NDArray[np.bool_],
    nodes: NDArray[np.intp],
    sources: Sequence[int],
    targets: Sequence[int],
) -> NDArray[np.bool_]:
    """From pairs of the path's fenceposts, which are these `nodes`, to pairs of all nodes."""
    stretches = _branching_stretches(sources, targets)
    for _ in range(2):
        rows = np.zeros((nodes[-1] + 1, is_open.shape[1]), np.bool_)
        rows[nodes] = is_open
        for first, last in stretches:
            start, end = nodes.searchsorted([first, last + 1])
            rows[first : last + 1] |= is_open[start:end].any(0)
        is_open = rows.T
    return np.ascontiguousarray(is_open)


def _branching_stretches(sources: Sequence[int], targets: Sequence[int]) -> list[tuple[int, int]]:
    """The nodes at which the paths part, and those at which they next all meet."""
    reach, meetings = 0, []
    for number, (source, target) in enumerate(zip(sources, targets, strict=True)):
        if source == reach:
            meetings.append((number, reach))
        reach = max(reach, target)
    meetings.append((len(sources), reach))
    return [(first, last) for (i, first), (j, last) in pairwise(meetings) if j > i + 1]
