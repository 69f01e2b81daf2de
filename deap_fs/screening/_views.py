"""The views of a column: lists of numbers, each of which shows one way to go with the target."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from deap_fs.screening._terms import adjusted_scores
from deap_fs.stats import Span, by_frequency, indicators, normal_scores
from deap_fs.tables import Cases, Floats, Indices, Target, units

MAX_MARKED_CLASSES = 40
MAX_MARKED_LEVELS = 16

_BEND_SHARE, _MISSING_SHARE = 0.08, 0.25
"""Shares of a column's level, beside 1 for its monotone view."""

_N_STAGES = 6
_MAX_LEARNED_VIEWS = 4
_BLOCK_CELLS = 2**17


@dataclass(frozen=True)
class Views:
    """`values[view, row]`, with each view's column and its share of that column's level.

    A `learned` view predicts the target, so only a positive correlation counts.
    """

    values: Floats
    columns: Indices
    shares: Floats
    learned: bool = False


def target_views(target: Target, covariates: Span) -> Floats:
    """Give a number's scores, or each class against the rest."""
    values = target.values.astype(float)
    if target.n_classes:
        return indicators(by_frequency(values), MAX_MARKED_CLASSES)
    return adjusted_scores(values[None], covariates)


def column_views(
    cases: Cases, columns: Indices, covariates: Span, target: Floats
) -> Iterator[Views]:
    """Yield the views of `columns` in blocks of bounded size."""
    nominal = cases.table.schema.n_categories[columns] > 0
    numeric, step = columns[~nominal], max(4, _BLOCK_CELLS // cases.n_rows)
    for start in range(0, len(numeric), step):
        block = numeric[start : start + step]
        yield _of_numbers(np.ascontiguousarray(cases.table.values[:, block].T), block, covariates)
    stage = _stages(cases) if nominal.any() else None
    for column in columns[nominal]:
        levels = by_frequency(cases.table.values[:, column])
        marks = indicators(levels, MAX_MARKED_LEVELS)
        if stage is not None and levels.max() >= MAX_MARKED_LEVELS // 2:
            leading = covariates.residuals(target[:_MAX_LEARNED_VIEWS])
            means = _earlier_means(levels, leading, stage, cases.target.weights)
            yield _sharing(marks, column, 0.5)
            yield _sharing(means, column, 0.5, learned=True)
        elif len(marks):
            yield _sharing(marks, column, 1)


def _sharing(values: Floats, column: int, share: float, learned: bool = False) -> Views:
    n_views = len(values)
    return Views(values, np.full(n_views, column), np.full(n_views, share / n_views), learned)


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
