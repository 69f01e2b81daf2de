"""Taking covariates out by least squares. Arrays are `[term, row]`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import special

from deap_fs.filters._single_column import _ranks
from deap_fs.tables import MAX_CATEGORIES, Cases, Floats, Indices


@dataclass(frozen=True)
class Span:
    """A constant and some terms, as a `basis` that is orthonormal under the rows' `weights`."""

    basis: Floats
    weights: Floats | None

    @classmethod
    def of(cls, terms: Floats, weights: Floats | None = None) -> "Span":
        """The terms are of order 1, so that one far smaller is only rounding error."""
        terms = np.vstack([np.ones(terms.shape[1]), terms])
        squares, axes = np.linalg.eigh((terms if weights is None else terms * weights) @ terms.T)
        real = squares > 1e-10 * squares[-1]
        return cls((axes[:, real] / np.sqrt(squares[real])).T @ terms, weights)

    def fitted(self, values: Floats) -> Floats:
        weighted = self.basis if self.weights is None else self.basis * self.weights
        return (values @ weighted.T) @ self.basis

    def residuals(self, values: Floats) -> Floats:
        if len(self.basis) == 1 and self.weights is None:
            return values - values.mean(axis=1, keepdims=True)
        return values - self.fitted(values)


def normal_scores(values: Floats) -> Floats:
    """Replace each value by the normal quantile of its rank, and a missing one by the mean."""
    missing = np.isnan(values)
    if not missing.any():
        return _quantiles(values.shape[1]).take((2 * _ranks(values)).astype(np.intp))
    ranks, n_known = _ranks(np.where(missing, np.inf, values)), (~missing).sum(1, keepdims=True)
    scores = special.ndtri(np.where(missing, 0.5, ranks / (n_known + 1)))
    return np.where(missing, scores.sum(axis=1, keepdims=True) / np.maximum(n_known, 1), scores)


@lru_cache(maxsize=2)
def _quantiles(n_rows: int) -> Floats:
    """Give the normal scores of the ranks 0, 1/2, 1 and so on."""
    return special.ndtri(np.arange(2 * n_rows + 1) / (2 * n_rows + 2))


def standardized(values: Floats) -> Floats:
    """Give mean 0 and deviation 1. Missing values and constants become 0."""
    known = ~np.isnan(values)
    n_known = np.maximum(known.sum(axis=1, keepdims=True), 1)
    filled = np.where(known, values, 0)
    centred = np.where(known, filled - filled.sum(axis=1, keepdims=True) / n_known, 0)
    spread = centred.std(axis=1, keepdims=True)
    return centred / np.where(spread > 1e-12 * np.abs(filled).max(1, keepdims=True), spread, np.inf)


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


def by_frequency(codes: Floats) -> Indices:
    """Number the categories from the commonest. Missing is one of them."""
    seen, _ = pd.factorize(codes, sort=True, use_na_sentinel=False)
    return np.argsort(np.argsort(-np.bincount(seen), kind="stable"))[seen]


def indicators(levels: Indices, limit: int) -> Floats:
    """Mark each level, the rarest beyond `limit` as one. Of two levels, one says it all."""
    n_levels = min(levels.max() + 1, limit)
    marked = np.arange(1 if n_levels <= 2 else 0, n_levels)
    return (np.minimum(levels, limit - 1) == marked[:, None]).astype(float)


def covariate_terms(cases: Cases, covariates: Sequence[int], n_units: int) -> Floats:
    """Give indicators of categories, splines of numbers, and products of pairs of covariates."""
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
    return np.vstack(terms)


def _spline(values: Floats, n_knots: int) -> Floats:
    """Give a quadratic spline of the normal scores, which is blind to skew and outliers."""
    if not n_knots:
        return np.empty((0, len(values)))
    scores = normal_scores(values[None])[0]
    knots = 0.85 * np.linspace(scores.min(), scores.max(), max(n_knots, 2))[1:-1]
    terms = np.vstack([scores, scores**2, np.maximum(scores - knots[:, None], 0) ** 2])
    return np.vstack([terms, standardized(standardized(values[None]) ** 2)])[: 2 * n_knots]
