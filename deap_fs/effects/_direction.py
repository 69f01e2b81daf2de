"""Which way the target moves as a column rises. `levels` are higher for more of the target."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri

from deap_fs.screening import (
    MAX_LEVELS,
    adjusted_scores,
    column_terms,
    covariate_terms,
    target_views,
)
from deap_fs.stats import Span, normal_scores, standardized
from deap_fs.tables import Cases, Floats, Indices

_FIFTHS = ndtri([0.2, 0.4, 0.6, 0.8])

_CLEAR, _CLEAR_TURN = 2.0, 2.5
"""The standard errors of a slope that counts, and of one that goes against another."""

_MIN_TURN = 0.25
"""The smaller of a rise and a fall must be this share of the larger, or the larger has the word."""

_BLOCK_CELLS = 2**17


def directions(
    cases: Cases, levels: Floats, columns: Indices, covariates: Sequence[int]
) -> list[str | None]:
    """Give "up", "down", "mixed" or None for each number alone, given the covariates.

    It is "mixed" if the target both rises and falls over the fifths of the column.
    """
    weights = cases.target.row_weights
    terms = covariate_terms(cases, covariates, cases.n_rows)
    span = Span.of(terms, cases.target.weights)
    target = span.residuals(_scores(cases, levels, span))
    series = _Series(cases, terms)
    moves = series.left(target)[0]
    found, step = [], max(1, _BLOCK_CELLS // cases.n_rows)
    for start in range(0, len(columns), step):
        values = np.ascontiguousarray(cases.table.values[:, columns[start : start + step]].T)
        scores, known = adjusted_scores(values, span), ~np.isnan(values)
        own = series.left(np.where(known, span.residuals(scores), 0))
        lengths = np.maximum(np.vecdot(own, own) * (moves @ moves), 1e-100)
        z = own @ moves * np.sqrt(series.n_rows / lengths)
        words = _words(z, _CLEAR)
        # A series wanders through a column's fifths, so there they count only if no slope is clear.
        open_ = np.abs(z) < (np.inf if cases.time is None else _CLEAR)
        words[open_ & _turns(scores, known * weights, target[0])] = "mixed"
        found += words.tolist()
    return found


def directions_beside(
    cases: Cases, levels: Floats, columns: Indices, kept: Indices
) -> list[str | None]:
    """Give the sign of each number's slope in one regression on all the `kept` columns."""
    scores = normal_scores(np.ascontiguousarray(cases.table.values[:, columns].T))
    gaps = np.isnan(cases.table.values[:, columns].T)
    others = column_terms(cases, np.setdiff1d(kept, columns), MAX_LEVELS)
    others = np.vstack([others, gaps[gaps.any(axis=1)]])
    series = _Series(cases, others)
    design = series.left(standardized(scores))
    (target,) = series.left(_scores(cases, levels, Span.of(others[:0])))
    if (freedom := series.n_rows - len(columns) - len(others) - 1) < 5:
        return [None] * len(columns)
    inverse = np.linalg.inv(design @ design.T + 1e-6 * np.eye(len(columns)))
    slopes = inverse @ (cross := design @ target)
    noise = max(target @ target - slopes @ cross, 1e-6 * (target @ target), 1e-100) / freedom
    return _words(slopes / np.sqrt(noise * inverse.diagonal()), _CLEAR_TURN).tolist()


def _scores(cases: Cases, levels: Floats, covariates: Span) -> Floats:
    if cases.target.exchangeable:
        return adjusted_scores(levels[None], covariates)
    return target_views(cases.target, covariates)


class _Series:
    """Takes terms out, and weighs the rows. A shared trend says nothing, so times give steps."""

    def __init__(self, cases: Cases, terms: Floats) -> None:
        self._order, weights = None, cases.target.row_weights
        if cases.time is not None:
            keys = (cases.time,) if cases.groups is None else (cases.time, cases.groups)
            self._order = np.lexsort(keys)
            weights = weights[self._order][1:]
        self.n_rows = weights.sum() ** 2 / (weights @ weights)
        self._roots = np.sqrt(weights)
        self._span = Span.of(self._steps(terms), None if np.ptp(weights) == 0 else weights)

    def left(self, values: Floats) -> Floats:
        return self._span.residuals(self._steps(values)) * self._roots

    def _steps(self, values: Floats) -> Floats:
        return values if self._order is None else np.diff(values[:, self._order])


def _words(z: Floats, clear: float) -> np.ndarray:
    return np.array(["down", None, "up"])[1 + (z > clear).astype(int) - (z < -clear)]


def _turns(scores: Floats, weights: Floats, target: Floats) -> np.ndarray:
    """Does the target clearly rise from one fifth to a later one, and also clearly fall?"""
    n_parts = len(_FIFTHS) + 1
    part = sum((scores > cut).view(np.int8) for cut in _FIFTHS)
    cells = (part + n_parts * np.arange(len(scores))[:, None]).ravel()
    totals, squares, sums = (
        np.bincount(cells, one.ravel(), n_parts * len(scores)).reshape(-1, n_parts)
        for one in (weights, weights**2, weights * target)
    )
    filled = np.maximum(totals, 1e-100)
    means, errors = sums / filled, np.where(totals > 0, squares / filled**2, np.inf)
    noise = np.maximum(weights @ target**2 - np.vecdot(sums, means), 1e-9) / filled.sum(axis=1)
    low, high = np.triu_indices(n_parts, 1)
    change = means[:, high] - means[:, low]
    change *= change**2 > _CLEAR_TURN**2 * noise[:, None] * (errors[:, high] + errors[:, low])
    rise, fall = change.max(axis=1), -change.min(axis=1)
    return np.minimum(rise, fall) > _MIN_TURN * np.maximum(np.maximum(rise, fall), 0)
