"""Scans for the products and steps that a list of smooth terms lacks. Arrays are `[term, row]`."""

from itertools import combinations
from math import comb, log

import numpy as np
from numpy.typing import NDArray

from deap_fs.tables import Floats, Indices

MAX_PAIRS = 12
_MAX_SCANNED_ROWS = 1000


def standing_pairs(factors: Floats, targets: Floats, n_columns: int) -> list[tuple[int, ...]]:
    """Give the pairs whose product goes with a target more than any would among noise columns."""
    singles = factors.astype(np.float32)
    squares, best = singles * singles, np.zeros((len(factors),) * 2)
    for target in targets.astype(np.float32):
        variances = (squares * target**2) @ squares.T + 1e-9
        best = np.maximum(best, ((singles * target) @ singles.T) ** 2 / variances)
    pairs = np.argwhere(np.triu(best, 1) > 2 * log(2 + comb(n_columns, 2) * len(targets)))
    order = np.argsort(-best[tuple(pairs.T)], kind="stable")[:MAX_PAIRS]
    return list(map(tuple, pairs[order].tolist()))


def standing_triple(factors: Floats, targets: Floats, n_columns: int) -> list[tuple[int, ...]]:
    """Give the like for the one best product of three, as in parity."""
    if len(factors) < 3:
        return []
    pairs = np.array(list(combinations(range(len(factors)), 2)))
    singles = factors.astype(np.float32)
    products = singles[pairs[:, 0]] * singles[pairs[:, 1]]
    squares, best = products * products, np.zeros((len(pairs), len(factors)))
    for target in targets.astype(np.float32):
        third = singles * target
        best = np.maximum(best, (products @ third.T) ** 2 / (squares @ (third**2).T + 1e-9))
    best *= pairs[:, 1:] < np.arange(len(factors))
    pair, last = np.unravel_index(best.argmax(), best.shape)
    stands = best[pair, last] > 2 * log(2 + comb(n_columns, 3) * len(targets))
    return [(*pairs[pair].tolist(), int(last))] if stands else []


class PairScan:
    """Finds the product of two `factors` among the `terms` that goes most with some residuals."""

    def __init__(self, terms: Floats, factors: Indices) -> None:
        self._terms, self._factors = terms, factors
        self._rows = slice(None, None, -(-terms.shape[1] // _MAX_SCANNED_ROWS))
        self._values = terms[factors, self._rows].astype(np.float32)
        squares = self._values**2
        self._spreads = np.sqrt(squares @ squares.T) + 1e-9

    def best(self, residuals: Floats, allowed: NDArray[np.bool_]) -> Floats:
        sums = (self._values * residuals[self._rows].astype(np.float32)) @ self._values.T
        sizes = np.abs(sums) / self._spreads * allowed * allowed[:, None]
        first, second = self._factors[list(divmod(sizes.argmax(), len(sizes)))]
        return self._terms[first] * self._terms[second] * (sizes.max() > 0)


class StepScan:
    """Finds the value of a column at which some residuals jump, and marks the rows up to it."""

    def __init__(self, cells: Floats) -> None:
        self._cells, self._order = np.ascontiguousarray(cells), cells.argsort()
        self._ends = np.append(np.flatnonzero(np.diff(cells[self._order]) > 0), len(cells) - 1)

    def best(self, residuals: Floats) -> Floats:
        sums = np.abs(residuals.take(self._order).cumsum().take(self._ends))
        return 1.0 * (self._cells <= self._cells[self._order[self._ends[sums.argmax()]]])


def level_means(codes: Floats, residuals: Floats) -> Floats:
    """Give each row its level's mean residual: one term in place of any number of marks."""
    levels = np.nan_to_num(codes, nan=-1).astype(np.intp) + 1
    return (np.bincount(levels, residuals) / np.maximum(np.bincount(levels), 1))[levels]
