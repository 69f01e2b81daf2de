"""Each column's coefficient in a regression on it and the covariates, with its 95% interval."""

import numpy as np
from scipy.special import ndtri, stdtrit

from deap_fs.effects._likelihoods import LIKELIHOODS, LeastSquares, Likelihood
from deap_fs.stats import Sample, Span
from deap_fs.tables import Cases, Floats, Indices, Table, units

_BLOCK_CELLS = 2**16
_MAX_STEPS = 35
"""Newton's method needs about five. If a column separates the classes, it never ends."""

_RIDGE = 1e-10
"""This keeps a model solvable when one level of a covariate has one class only."""


def slopes(cases: Cases, columns: Indices, covariates: Span) -> Floats:
    """Give `[(coefficient, low, high), column]`, for a step of 1 in a category or 1 deviation.

    A column is fitted on the rows that have it. The answer is NaN if it has no finite one.
    """
    likelihood = LIKELIHOODS[cases.target.effect](cases.target)
    shared = covariates.basis * np.sqrt(cases.n_rows)
    start = shared @ cases.target.row_weights * (likelihood.start or 0) / cases.n_rows
    if likelihood.start is None:
        # The basis holds a constant, which is taken out by turning it towards the terms' means.
        shared = np.linalg.svd((shared @ cases.target.row_weights)[None])[2][1:] @ shared
        start = np.zeros(len(shared))
    found = np.full((3, len(columns)), np.nan)
    step = max(1, _BLOCK_CELLS // (cases.n_rows * (len(shared) + 1)))
    sample = _sample(cases)
    for first in range(0, len(columns), step):
        block = columns[first : first + step]
        term, weights, unit = _centred(cases, block)
        terms = np.empty((len(block), len(shared) + 1, cases.n_rows))
        terms[:, :-1], terms[:, -1] = shared, term
        fitted, inverse = _fit(likelihood, terms, weights, np.append(start, 0))
        reach = _reach(likelihood, terms, weights, fitted, inverse, sample)
        # What the covariates leave of such a column is rounding error.
        reach[inverse[:, -1, -1] > 1e-2 / _RIDGE] = np.nan
        found[:, first : first + step] = (fitted[:, -1] + [0 * reach, -reach, reach]) * unit
    return found


def rests_on_few_rows(table: Table, column: int) -> bool:
    """Do 1% of the rows hold most of a number's variance? Of a normal one they hold 8%."""
    values = table.values[:, column]
    values = values[~np.isnan(values)]
    squares = np.sort((values - values.mean()) ** 2)
    extreme = squares[-max(len(values) // 100, 1) :].sum()
    return len(np.unique(values)) > 2 and bool(2 * extreme > squares.sum())


def _centred(cases: Cases, columns: Indices) -> tuple[Floats, Floats, Floats]:
    """Give the columns in deviations, their rows' weights, and each one's step in deviations."""
    values = np.ascontiguousarray(cases.table.values[:, columns].T)
    known = ~np.isnan(values)
    weights, values = known * cases.target.row_weights, np.where(known, values, 0)
    total = np.maximum(weights.sum(axis=1), 1e-100)
    centred = (values - (np.vecdot(weights, values) / total)[:, None]) * known
    freedom = np.maximum(total - np.vecdot(weights, weights) / total, 1e-100)
    spread = np.sqrt(np.vecdot(weights * centred, centred) / freedom)
    spread[spread <= 1e-12 * np.abs(values).max(axis=1)] = np.inf
    nominal = cases.table.schema.n_categories[columns] > 0
    unit = np.ones(len(columns))
    if nominal.any():
        cells = np.where(known, values, np.nan)[nominal]
        unit[nominal] = (np.fmax.reduce(cells, 1) - np.fmin.reduce(cells, 1)) / spread[nominal]
    return centred / spread[:, None], weights, unit


def _fit(
    likelihood: Likelihood, terms: Floats, weights: Floats, start: Floats
) -> tuple[Floats, Floats]:
    """Give the coefficients and the inverse information, by Newton's method with halved steps."""
    n_models, ridge = len(terms), _RIDGE * np.eye(len(start))
    fitted, inverse = np.full((n_models, len(start)), np.nan), np.zeros((n_models, *ridge.shape))
    open_, best = np.arange(n_models), np.full(n_models, -np.inf)
    now, step = np.tile(start, (n_models, 1)), np.zeros(fitted.shape)
    for _ in range(_MAX_STEPS):
        trial = now + step
        value, gradient, information = likelihood.derivatives(_eta(trial, terms), terms, weights)
        inverse[open_] = np.linalg.inv(information + ridge)
        rose = value >= best - 1e-10 * np.abs(value)
        now[rose], best[rose] = trial[rose], value[rose]
        step = np.where(rose[:, None], np.vecdot(inverse[open_], gradient[:, None]), step / 2)
        # Only the column's own coefficient must settle: that of a level with one class never does.
        settled = (np.abs(step[:, -1]) < 1e-5) & (np.vecdot(step, gradient) < 1e-6)
        if (done := (rose & settled) | isinstance(likelihood, LeastSquares)).any():
            fitted[open_[done]] = (now + step)[done]
            open_, best, now, step, terms, weights = (
                part[~done] for part in (open_, best, now, step, terms, weights)
            )
        if not len(open_):
            break
    return fitted, inverse


def _eta(coefficients: Floats, terms: Floats) -> Floats:
    return (coefficients[:, None] @ terms)[:, 0]


def _sample(cases: Cases) -> Sample | None:
    """Say how the rows depend on each other; None if they are independent and count alike."""
    if cases.groups is None and cases.time is None and cases.target.weights is None:
        return None
    time = None if cases.time is None else np.unique(cases.time, return_inverse=True)[1]
    return Sample(cases.target.row_weights / cases.n_rows, units(cases), time)


def _reach(
    likelihood: Likelihood,
    terms: Floats,
    weights: Floats,
    fitted: Floats,
    inverse: Floats,
    sample: Sample | None,
) -> Floats:
    """Give half the width of each interval: Wald's, or a sandwich where that cannot be trusted."""
    is_linear = isinstance(likelihood, LeastSquares)
    if sample is None and not is_linear:
        return ndtri(0.975) * np.sqrt(np.abs(inverse[:, -1, -1]))
    eta = _eta(np.nan_to_num(fitted), terms)
    influence = likelihood.influence(eta, _eta(inverse[:, -1], terms), weights)
    if is_linear:  # HC3: a row pulls the fit towards itself, which hides part of its error.
        leverage = weights * (inverse @ terms * terms).sum(axis=1)
        influence /= np.maximum(1 - leverage, 1e-6)
        # A row that alone decides the slope leaves nothing to judge the slope by.
        influence[(leverage > 1 - 1e-6) & (np.abs(_eta(inverse[:, -1], terms)) > 1e-6)] = np.nan
    variance = np.vecdot(influence, influence)
    freedom = np.count_nonzero(weights, axis=1) - float(terms.shape[1])
    for model in () if sample is None else np.flatnonzero(np.isfinite(variance)):
        assert sample is not None
        spread = sample.spread(influence[model])
        variance[model], freedom[model] = spread.variance, min(spread.freedom, freedom[model])
    return stdtrit(freedom, 0.975) * np.sqrt(variance)
