"""The views of a column: lists of numbers, each of which shows one way to go with the target."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from deap_fs.screening._terms import MAX_LEVELS, adjusted_scores
from deap_fs.stats import Span, by_frequency, indicators, normal_scores, standardized
from deap_fs.tables import Cases, Floats, Indices, Target, units

MAX_MARKED_CLASSES = 40

_BEND_SHARE, _MISSING_SHARE = 0.08, 0.25
"""Shares of a column's level, beside 1 for its monotone view."""

_N_STAGES = 6
_MAX_LEARNED_VIEWS = 4
BLOCK_CELLS = 2**17


@dataclass(frozen=True)
class Views:
    """`values[view, row]`, with each view's column and its share of that column's level.

    A `learned` view predicts the target, so only a positive correlation counts. The target's spread
    may vary with an `uneven` one. The first `n_factors` views are those that form pairs.
    """

    values: Floats
    columns: Indices
    shares: Floats
    learned: bool = False
    uneven: bool = False
    n_factors: int = 0

    MAX_FACTORS: ClassVar[int] = 3
    """A category forms pairs through this many of its levels, the commonest."""


def target_views(target: Target, covariates: Span) -> Floats:
    """Give each class against the rest, or else the scores of each output's residuals."""
    if target.n_classes:
        return indicators(by_frequency(target.values.astype(float)), MAX_MARKED_CLASSES)
    if not target.exchangeable:
        # Only their mean is the same for all rows, and ranks would not keep it.
        left = target.residuals()
        if len(covariates.basis) > 1:
            left = target.residuals(covariates.fitted(left.T).T)
        return standardized(left.T)
    return adjusted_scores(np.ascontiguousarray(target.as_outputs().T, dtype=float), covariates)


def column_views(
    cases: Cases, columns: Indices, covariates: Span, target: Floats
) -> Iterator[Views]:
    """Yield the views of `columns` in blocks of bounded size."""
    nominal = cases.table.schema.n_categories[columns] > 0
    numeric, step = columns[~nominal], max(4, BLOCK_CELLS // cases.n_rows)
    for start in range(0, len(numeric), step):
        block = numeric[start : start + step]
        yield _of_numbers(np.ascontiguousarray(cases.table.values[:, block].T), block, covariates)
    stage = _stages(cases) if nominal.any() else None
    leading = covariates.residuals(target[:_MAX_LEARNED_VIEWS])
    step = max(1, step // 4)
    for block in np.split(columns[nominal], np.arange(step, nominal.sum(), step)):
        factors, others, learned = [], [], []
        for column in block:
            levels = by_frequency(cases.table.values[:, column])
            marks = indicators(levels, MAX_LEVELS)
            learns = stage is not None and levels.max() >= MAX_LEVELS // 2
            shared = [(mark, column, (0.5 if learns else 1) / len(marks)) for mark in marks]
            n_factors = min(levels.max(), Views.MAX_FACTORS)
            factors += shared[:n_factors]
            others += shared[n_factors:]
            if learns and stage is not None:
                means = _earlier_means(levels, leading, stage, cases.target.weights)
                learned += [(view, column, 0.5 / len(means)) for view in means]
        if factors:
            yield _stacked([*factors, *others], n_factors=len(factors))
        if learned:
            yield _stacked(learned, learned=True)


def _stacked(
    views: list[tuple[Floats, int, float]], learned: bool = False, n_factors: int = 0
) -> Views:
    values, columns, shares = map(np.array, zip(*views, strict=True))
    return Views(values, columns, shares, learned, n_factors=n_factors)


def _of_numbers(values: Floats, columns: Indices, covariates: Span) -> Views:
    """Give the scores, their squares for a U shape, and the flags of missing values."""
    scores, missing = adjusted_scores(values, covariates), np.isnan(values)
    low, high = (end.reduce(values, axis=1, keepdims=True) for end in (np.fmin, np.fmax))
    bends, gaps = ((values > low) & (values < high)).any(axis=1), missing.any(axis=1)
    total = np.asarray(1 + _BEND_SHARE * bends + _MISSING_SHARE * gaps)
    return Views(
        np.vstack([scores, np.minimum(scores[bends] ** 2, 3), missing[gaps]]),
        np.concatenate([columns, columns[bends], columns[gaps]]),
        np.concatenate([1 / total, _BEND_SHARE / total[bends], _MISSING_SHARE / total[gaps]]),
        n_factors=len(columns),
    )


def _stages(cases: Cases) -> Indices | None:
    """Cut the rows into stages, of which no later one leaks into an earlier. A panel has none."""
    if cases.time is None:
        return units(cases) % _N_STAGES
    if cases.groups is not None:
        return None
    time = np.unique(cases.time, return_inverse=True)[1]
    return time * _N_STAGES // (time.max() + 1)


def _earlier_means(
    levels: Indices, target: Floats, stage: Indices, weights: Floats | None
) -> Floats:
    """Score each row by the target's mean in its level over the earlier stages.

    This gathers small effects of thousands of levels in one view. No row's own target enters its
    score, so the products with the target are a martingale and can be tested like any others.
    """
    weights = np.ones(len(levels)) if weights is None else weights
    means, n_levels = np.zeros(target.shape), levels.max() + 1
    for current in np.unique(stage)[1:]:
        rows, earlier = stage == current, weights * (stage < current)
        counts = np.bincount(levels, earlier, n_levels) + 3
        sums = np.array([np.bincount(levels, earlier * view, n_levels) for view in target])
        scores = normal_scores((sums / counts)[:, levels[rows]].round(10))
        means[:, rows] = scores - np.average(scores, axis=1, weights=weights[rows])[:, None]
    return means
