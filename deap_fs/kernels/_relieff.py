"""ReliefF's search for neighbours, and its sums of differences.

`values[row, feature]` holds numbers scaled to 0..1, or codes of categories; NaN is missing.
`unknown[feature]` is the difference from a missing category, or NaN for a numeric feature.
"""

import numpy as np
from numpy.typing import NDArray

from deap_fs.kernels._arrays import Floats, Indices
from deap_fs.kernels._compile import kernel, subkernel

TILE = 128
"""The number of rows whose distances from one row are summed side by side."""


@kernel
def find_neighbors(
    values: Floats, unknown: Floats, classes: Indices, slots: Indices, first: int, last: int
) -> Indices:
    """Return `neighbors[row - first, slot]` for the rows `first:last`, with -1 in an empty slot.

    Class `c` owns the slots `slots[c]:slots[c + 1]`. Each row meets the others in file order,
    which decides ties. `first` is a multiple of `TILE`, and so is `last` unless it is the end.
    """
    n_rows, n_features = values.shape
    neighbors = np.full((last - first, slots[-1]), -1, dtype=np.intp)
    held = np.full(neighbors.shape, np.inf)
    farthest = np.full((last - first, len(slots) - 1), np.inf)
    plain = np.isnan(unknown) & ~np.isnan(values.sum(axis=0))
    tile, distances = np.empty((n_features, min(TILE, n_rows))), np.empty(TILE)

    def admit(row: int, other: int, distance: float) -> None:
        """Put `other` in the lowest of the farthest slots of its class."""
        start, stop = slots[classes[other]], slots[classes[other] + 1]
        limit, slot = farthest[row, classes[other]], start
        while held[row, slot] != limit:
            slot += 1
        neighbors[row, slot], held[row, slot] = other, distance
        for slot in range(start, stop):
            distance = max(distance, held[row, slot])
        farthest[row, classes[other]] = distance

    for start in range(0, n_rows, TILE):
        size = min(TILE, n_rows - start)
        for other in range(size):
            for feature in range(n_features):
                tile[feature, other] = values[start + other, feature]
        # Where both rows of a pair are ours, one distance serves both.
        shared = first <= start < last
        for row in range(first, start + size if shared else last):
            _add_differences(values[row], tile, size, unknown, plain, distances)
            for other in range(max(start, row + 1) if shared else start, start + size):
                distance = distances[other - start]
                if distance < farthest[row - first, classes[other]]:
                    admit(row - first, other, distance)
                if shared and distance < farthest[other - first, classes[row]]:
                    admit(other - first, row, distance)
    return neighbors


@kernel
def sum_differences(
    values: Floats, unknown: Floats, neighbors: Indices, weights: Floats, first: int
) -> Floats:
    """For each feature, sum the differences from `neighbors`, each times `weights[row, slot]`."""
    sums = np.zeros(values.shape[1])
    for row in range(len(neighbors)):
        for slot, other in enumerate(neighbors[row]):
            if other >= 0:
                ours, theirs, weight = values[first + row], values[other], weights[row, slot]
                for feature in range(len(sums)):
                    difference = _difference(ours[feature], theirs[feature], unknown[feature])
                    sums[feature] += weight * difference
    return sums


@kernel
def _add_differences(
    row: Floats, tile: Floats, size: int, unknown: Floats, plain: NDArray[np.bool_], sums: Floats
) -> None:
    """Set `sums[:size]` to the distances from `row` to the rows in `tile[feature, row]`.

    Ties depend on rounding, so features are added in order; the loops vectorise over rows instead.
    `plain` marks the features that are numeric and complete.
    """
    sums[:] = 0
    f = 0
    while f < len(row):
        if f + 3 < len(row) and plain[f] and plain[f + 1] and plain[f + 2] and plain[f + 3]:
            a, b, c, d = row[f], row[f + 1], row[f + 2], row[f + 3]
            for j in range(size):
                half = sums[j] + abs(a - tile[f, j]) + abs(b - tile[f + 1, j])
                sums[j] = half + abs(c - tile[f + 2, j]) + abs(d - tile[f + 3, j])
            f += 4
        else:
            value, if_missing = row[f], unknown[f]
            for j in range(size):
                sums[j] += _difference(value, tile[f, j], if_missing)
            f += 1


@subkernel
def _difference(a: float, b: float, unknown: float) -> float:
    gap = abs(a - b)
    if not np.isnan(gap):
        return min(gap, 1.0)  # Codes of two categories are at least 1 apart.
    if not np.isnan(unknown):
        return unknown
    known = b if np.isnan(a) else a
    return 1.0 if np.isnan(known) else max(known, 1 - known)
