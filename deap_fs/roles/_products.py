"""Scans for the products and steps that a list of smooth terms lacks. Arrays are `[term, row]`."""

from itertools import combinations
from math import comb, log

import numpy as np

from deap_fs.tables import Floats, Indices

_MAX_PAIRS = 12


def standing_pairs(factors: Floats, targets: Floats, n_columns: int) -> list[tuple[int, ...]]:
    """Give the pairs whose product goes with a target more than any would among noise columns."""
    squares, best = factors * factors, np.zeros((len(factors),) * 2)
    for target in targets:
        variances = (squares * target**2) @ squares.T + 1e-9
        best = np.maximum(best, ((factors * target) @ factors.T) ** 2 / variances)
    pairs = np.argwhere(np.triu(best, 1) > 2 * log(2 + comb(n_columns, 2) * len(targets)))
    order = np.argsort(-best[tuple(pairs.T)], kind="stable")[:_MAX_PAIRS]
    return list(map(tuple, pairs[order].tolist()))


def standing_triple(factors: Floats, targets: Floats, n_columns: int) -> list[tuple[int, ...]]:
    """Give the like for the one best product of three, as in parity."""
    if len(factors) < 3:
        return []
    pairs = np.array(list(combinations(range(len(factors)), 2)))
    products = factors[pairs[:, 0]] * factors[pairs[:, 1]]
    squares, best = products * products, np.zeros((len(pairs), len(factors)))
    for target in targets:
        third = factors * target
        best = np.maximum(best, (products @ third.T) ** 2 / (squares @ (third**2).T + 1e-9))
    best *= pairs[:, 1:] < np.arange(len(factors))
    pair, last = np.unravel_index(best.argmax(), best.shape)
    stands = best[pair, last] > 2 * log(2 + comb(n_columns, 3) * len(targets))
    return [(*pairs[pair].tolist(), int(last))] if stands else []


def best_step(cells: Floats, order: Indices, residuals: Floats) -> Floats:
    """Mark the rows up to the value at which the residuals jump. `order` sorts the `cells`."""
    ordered = cells[order]
    sums = np.abs(residuals[order].cumsum()[:-1]) * (ordered[1:] > ordered[:-1])
    return 1.0 * (cells <= ordered[sums.argmax()])


def level_means(codes: Floats, residuals: Floats) -> Floats:
    """Give each row its level's mean residual: one term in place of any number of marks."""
    levels = np.nan_to_num(codes, nan=-1).astype(np.intp) + 1
    return (np.bincount(levels, residuals) / np.maximum(np.bincount(levels), 1))[levels]
