"""Ranks, normal scores and marks of levels. Arrays are `[column, row]`."""

from functools import lru_cache

import numpy as np
import pandas as pd
from scipy import special

from deap_fs.tables import Floats, Indices


def ranks(values: Floats) -> Floats:
    """Rank along each row, averaging ties. SciPy's stable sort would take most of the time."""
    order = values.argsort(axis=1)
    ordered = np.sort(values, axis=1)
    opens_run = np.ones(values.shape, dtype=bool)
    opens_run[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    starts = np.flatnonzero(opens_run)
    lengths = np.diff(starts, append=values.size)
    middles = np.repeat(starts % values.shape[1] + (lengths + 1) / 2, lengths)
    np.put_along_axis(ordered, order, middles.reshape(values.shape), axis=1)
    return ordered


def standard_ranks(values: Floats) -> Floats:
    """Give the ranks mean 0 and deviation 1. Missing values and constants become 0."""
    known = ~np.isnan(values)
    places = ranks(np.ascontiguousarray(np.where(known, values, np.inf)))
    centred = (places - (known.sum(axis=1, keepdims=True) + 1) / 2) * known
    spread = np.sqrt(np.vecdot(centred, centred) / values.shape[1])[:, None]
    return centred / np.where(spread > 0, spread, 1)


def normal_scores(values: Floats) -> Floats:
    """Replace each value by the normal quantile of its rank, and a missing one by the mean."""
    missing = np.isnan(values)
    if not missing.any():
        return _quantiles(values.shape[1]).take((2 * ranks(values)).astype(np.intp))
    places, n_known = ranks(np.where(missing, np.inf, values)), (~missing).sum(1, keepdims=True)
    scores = special.ndtri(np.where(missing, 0.5, places / (n_known + 1)))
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


def by_frequency(codes: Floats) -> Indices:
    """Number the categories from the commonest. Missing is one of them."""
    seen, _ = pd.factorize(codes, sort=True, use_na_sentinel=False)
    return np.argsort(np.argsort(-np.bincount(seen), kind="stable"))[seen]


def indicators(levels: Indices, limit: int) -> Floats:
    """Mark each level, the rarest beyond `limit` as one. Of two levels, one says it all."""
    n_levels = min(levels.max() + 1, limit)
    marked = np.arange(1 if n_levels <= 2 else 0, n_levels)
    return (np.minimum(levels, limit - 1) == marked[:, None]).astype(float)
