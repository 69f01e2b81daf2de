"""ReliefF for classes and RReliefF for a continuous target, as Weka computes them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from deap_fs.kernels import TILE, find_neighbors, sum_differences
from deap_fs.tables import Cases, Floats, Indices, Table

_SMALLEST_RANGE = 1e-6
"""A numeric column with a smaller range than this counts as constant, as in Weka."""

_NEIGHBORS_IN_A_BLOCK = 2**21


def relieff_scores(cases: Cases, n_neighbors: int) -> Floats:
    """Score each column from -1 to 1. A high score means it differs where the target differs.

    A row's differences from its neighbours count by its sample weight.
    """
    rows, weights = _Rows.scale(cases.table), cases.target.weights
    counts = np.ones(cases.n_rows) if weights is None else weights / weights.mean()
    score = _score_classes if cases.target.n_classes else _score_quantity
    return score(rows, cases.target.values, counts[:, None], min(n_neighbors, cases.n_rows))


@dataclass(frozen=True)
class _Rows:
    """A table in the form that the kernels take."""

    values: Floats
    unknown: Floats

    @classmethod
    def scale(cls, table: Table) -> "_Rows":
        n_categories = table.schema.n_categories
        numeric = n_categories == 0
        low = np.where(numeric, np.fmin.reduce(table.values), 0)
        span = np.where(numeric, np.fmax.reduce(table.values) - low, 1)
        values = np.subtract(table.values, low, order="C")
        values /= np.where(span < _SMALLEST_RANGE, np.inf, span)
        return cls(values, 1 - 1 / np.where(numeric, np.nan, n_categories))

    def neighbors(self, classes: Indices, n_slots: Indices) -> Iterator[tuple[slice, Indices]]:
        """Yield blocks of rows, each with `neighbors[row, slot]`: `n_slots[c]` for each class."""
        slots = np.append(0, n_slots.cumsum())
        step = TILE * max(1, _NEIGHBORS_IN_A_BLOCK // (TILE * int(slots[-1])))
        for first in range(0, len(classes), step):
            last = min(first + step, len(classes))
            found = find_neighbors(self.values, self.unknown, classes, slots, first, last)
            yield slice(first, last), found

    def differences(self, block: slice, neighbors: Indices, weights: Floats) -> Floats:
        return sum_differences(self.values, self.unknown, neighbors, weights, block.start)


def _score_classes(rows: _Rows, classes: Indices, counts: Floats, k: int) -> Floats:
    """ReliefF: the mean difference from misses minus the mean difference from hits.

    Hits are a row's neighbours in its own class, and misses those in other classes. Each other
    class is weighted by its share of the rows outside the row's class.
    """
    sizes = np.bincount(classes)
    n_slots = np.minimum(sizes, k)
    slot_class = np.repeat(np.arange(len(sizes)), n_slots)
    scores = np.zeros(len(rows.unknown))
    for block, neighbors in rows.neighbors(classes, n_slots):
        own = classes[block, None]
        hit = -1 / np.clip(sizes[own] - 1, 1, k)
        miss = sizes[slot_class] / n_slots[slot_class] / np.maximum(len(classes) - sizes[own], 1)
        weights = counts[block] * np.where(slot_class == own, hit, miss)
        scores += rows.differences(block, neighbors, weights)
    return scores / len(classes)


def _score_quantity(rows: _Rows, target: Floats, counts: Floats, k: int) -> Floats:
    """RReliefF: the mean difference from neighbours with different targets, minus similar ones."""
    k, span = max(1, min(k, len(target) - 1)), np.ptp(target) or 1.0
    sums, totals = np.zeros((2, len(rows.unknown))), np.zeros((2, 1))
    for block, neighbors in rows.neighbors(np.zeros(len(target), dtype=np.intp), np.array([k])):
        unlike = np.abs(target[block, None] - target[neighbors]) / span
        for side, weights in enumerate((counts[block] * unlike, counts[block] * (1 - unlike))):
            sums[side] += rows.differences(block, neighbors, weights)
            totals[side] += weights.sum()
    means = sums / np.where(totals > 0, totals, 1)
    return means[0] - means[1]
