"""Weighted squared distances between two sets of points."""

import numpy as np

from deap_fs.kernels._arrays import Floats
from deap_fs.kernels._compile import kernel

_POINTS_IN_A_TILE = 256


@kernel
def sum_squares(queries: Floats, points: Floats, factors: Floats, if_missing: Floats) -> Floats:
    """Add up factor * difference² in coordinate order, with `if_missing` in place of NaN."""
    distances = np.zeros((len(queries), len(points)))
    used = np.flatnonzero(factors)
    tile = np.empty((len(used), min(len(points), _POINTS_IN_A_TILE)))
    for start in range(0, len(points), _POINTS_IN_A_TILE):
        size = min(_POINTS_IN_A_TILE, len(points) - start)
        # With the points along a row, the inner loop vectorises without reordering any sum.
        for point in range(size):
            for row, coordinate in enumerate(used):
                tile[row, point] = points[start + point, coordinate]
        for query in range(len(queries)):
            sums = distances[query, start : start + size]
            for row, coordinate in enumerate(used):
                value = queries[query, coordinate]
                factor, missing = factors[coordinate], if_missing[coordinate]
                for point in range(size):
                    gap = value - tile[row, point]
                    sums[point] += missing if np.isnan(gap) else factor * (gap * gap)
    return distances
