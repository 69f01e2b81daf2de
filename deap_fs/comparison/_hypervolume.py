"""The hypervolume of a front."""

from collections.abc import Sequence

import numpy as np

REFERENCE = 1.1
"""In each scaled objective. It lies beyond 1, so that a subset of all the columns still counts."""


def hypervolume(points: Sequence[Sequence[float]], limits: Sequence[float]) -> float:
    """Give the share of the box from 0 to the reference point that the points dominate.

    Each objective is first divided by its limit. A point that has no test error is left out.
    """
    import moocore

    scaled = np.array(points, float) / limits
    scaled = scaled[(scaled < REFERENCE).all(axis=1)]
    if not len(scaled):
        return 0.0
    corner = np.full(len(limits), REFERENCE)
    return float(moocore.hypervolume(scaled, ref=corner) / corner.prod())
