"""The terms that stand for a column in a model. Arrays are `[term, row]`."""

from collections.abc import Iterable, Sequence
from itertools import combinations

import numpy as np

from deap_fs.stats import Span, by_frequency, indicators, normal_scores, standardized
from deap_fs.tables import MAX_CATEGORIES, Cases, Floats

MAX_LEVELS = 16
"""A tested category has a term for each of this many levels; the rarest share the last. A
covariate keeps them all, since what it fails to explain would pass for another column's effect."""

_MAX_STEPS = 4
_MAX_STEPPED_OUTPUTS = 10


def column_terms(cases: Cases, columns: Iterable[int], limit: int = MAX_CATEGORIES) -> Floats:
    """Give the terms of a plain regression: numbers, flags for their gaps, and marks of levels."""
    terms = [np.empty((0, cases.n_rows))]
    for column in columns:
        values = cases.table.values[:, column]
        if cases.table.schema.n_categories[column]:
            terms.append(indicators(by_frequency(values), limit))
        else:
            terms += [standardized(values[None]), indicators(np.isnan(values) * 1, 2)]
    return np.vstack(terms)


def adjusted_scores(values: Floats, covariates: Span) -> Floats:
    """Give numbers on a common scale, less what the covariates explain.

    Effects that add up in the values do not add up in their ranks. So a column keeps its own scale
    where a normal model is likelier that way, as in the method of Box and Cox.
    """
    scores = normal_scores(values)
    if len(covariates.basis) == 1:
        return scores
    scores, values = standardized(scores), standardized(values)
    ranked, plain = covariates.residuals(scores), covariates.residuals(values)
    is_plain = plain.std(axis=1) < ranked.std(axis=1) * _stretch(scores, values)
    chosen = np.where(is_plain[:, None], plain, ranked)
    spread = chosen.std(axis=1, keepdims=True)
    return chosen / np.where(spread > 1e-6, spread, np.inf)


def _stretch(scores: Floats, values: Floats) -> Floats:
    """Give the geometric mean of d value / d score, from the gaps between 21 quantiles."""
    places = np.linspace(0, values.shape[1] - 1, 21).round().astype(np.intp)
    old, new = (np.diff(np.sort(side)[:, places]) + 1e-9 for side in (values, scores))
    return np.exp(np.log(old / new).mean(axis=1))


def covariate_terms(
    cases: Cases, covariates: Sequence[int], n_units: int, steps: bool = True
) -> Floats:
    """Give indicators of categories, splines of numbers, and products of pairs of covariates.

    With `steps`, also the thresholds at which the target jumps, which no spline can follow.
    """
    terms, mains = [np.empty((0, cases.n_rows))], []
    n_knots = int(np.clip(n_units // (8 * max(len(covariates), 1)), 0, 1.7 * n_units ** (1 / 3)))
    for column in covariates:
        values = cases.table.values[:, column]
        levels = by_frequency(values)
        if cases.table.schema.n_categories[column] or levels.max() <= n_knots + 1:
            terms.append(indicators(levels, MAX_CATEGORIES))
            mains.append(terms[-1][-4:])
        else:
            mains.append(standardized(values[None]))
            terms += [mains[-1], np.isnan(values)[None] * 1.0, _spline(values, min(n_knots, 24))]
    sizes = np.array(list(map(len, mains)))
    n_products = (sizes.sum() ** 2 - sizes @ sizes) // 2
    if n_products <= min(n_units // 15, 64):
        terms += [row * other for one, other in combinations(mains, 2) for row in one]
    if steps and len(covariates):
        terms.append(_steps(cases, covariates, np.vstack(terms)))
    return np.vstack(terms)


def _steps(cases: Cases, covariates: Sequence[int], terms: Floats) -> Floats:
    """Add, one at a time, the step in a covariate that explains most of what the terms leave."""
    numbers = [column for column in covariates if not cases.table.schema.n_categories[column]]
    values = cases.table.values[:, numbers].T
    target, found = standardized(cases.target.residuals().T[:_MAX_STEPPED_OUTPUTS]), terms[:0]
    orders = values.argsort(axis=1)
    for _ in range(min(_MAX_STEPS * len(numbers), cases.n_rows // 20)):
        span = Span.of(np.vstack([terms, found]))
        left = standardized(span.residuals(target).round(9))
        gains = np.zeros((len(numbers), cases.n_rows - 1))
        for gain, cells, order in zip(gains, values, orders, strict=True):
            # The squared length of what the terms leave of each step.
            lengths = np.arange(1, len(order) + 1) - (span.basis[:, order].cumsum(1) ** 2).sum(0)
            squares = (left[:, order].cumsum(axis=1) ** 2).max(axis=0) / np.maximum(lengths, 1)
            gain[:] = squares[:-1] * (np.diff(cells[order]) > 0)
        # The largest of N squared z scores is about 2 ln N.
        if gains.max() < 2 * np.log(gains.size * len(left)):
            break
        which, place = np.unravel_index(gains.argmax(), gains.shape)
        found = np.vstack([found, values[which] <= values[which, orders[which, place]]])
    return found


def _spline(values: Floats, n_knots: int) -> Floats:
    """Give a quadratic spline of the normal scores, which is blind to skew and outliers."""
    if not n_knots:
        return np.empty((0, len(values)))
    scores = normal_scores(values[None])[0]
    knots = 0.85 * np.linspace(scores.min(), scores.max(), max(n_knots, 2))[1:-1]
    terms = np.vstack([scores, scores**2, np.maximum(scores - knots[:, None], 0) ** 2])
    return np.vstack([terms, standardized(standardized(values[None]) ** 2)])[: 2 * n_knots]
