"""Weighted distances between rows, under any metric.

A weight scales its column, so it is squared on the squared distance. A NaN coordinate marks a
missing value under "hvdm", where the column's squared difference is 1.
"""

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from deap_fs._errors import check_choice
from deap_fs.filters import VALUE_DIFFERENCES, ValueDifference
from deap_fs.kernels import sum_squares
from deap_fs.tables import SCALES, Cases, Encoder, Floats, Indices, Table

METRICS = ("euclidean", *VALUE_DIFFERENCES)

_PAIRS_IN_A_BLOCK = 2**21


class Space(Protocol):
    """Turns rows into points, in which column `c` has the coordinates `starts[c]:starts[c + 1]`."""

    @property
    def starts(self) -> Indices: ...

    def transform(self, table: Table) -> Floats: ...


def fit_space(cases: Cases, metric: str, scale: str | None) -> Space:
    """Learn a metric from training cases. Only "euclidean" uses `scale`."""
    check_choice("metric", metric, METRICS)
    check_choice("scale", scale, SCALES)
    if metric == "euclidean":
        return Encoder.fit(cases.table, scale)
    return ValueDifference.fit(cases, metric)


def rescaled(weights: Floats) -> Floats:
    """Rescale weights by a power of two: ratios stay exact, and squares cannot overflow."""
    return np.ldexp(weights, -np.frexp(np.abs(weights).max())[1])


def squared_distances(
    queries: Floats, points: Floats, starts: Indices, weights: Floats | None
) -> Floats:
    """Return `distances[query, point]`. Each depends on its own pair alone, to the last bit."""
    squares = np.ones(len(starts) - 1) if weights is None else np.square(weights, dtype=float)
    if_missing = np.zeros(starts[-1])
    if_missing[starts[:-1]] = squares
    return sum_squares(
        np.ascontiguousarray(queries, dtype=float),
        np.ascontiguousarray(points, dtype=float),
        np.repeat(squares, np.diff(starts)),
        if_missing,
    )


def column_terms(
    query_points: Floats, points: Floats, starts: Indices, weights: Floats | None
) -> Floats:
    """Return `terms[pair, column]` for aligned rows; a pair's terms sum to its squared distance."""
    terms = np.add.reduceat(np.square(query_points - points), starts[:-1], axis=-1)
    terms[np.isnan(terms)] = 1
    return terms if weights is None else terms * np.square(weights)


def row_blocks(n_queries: int, n_points: int) -> Iterator[slice]:
    """Cut the queries into blocks whose distances to all points take little memory."""
    step = max(1, _PAIRS_IN_A_BLOCK // max(1, n_points))
    for start in range(0, n_queries, step):
        yield slice(start, min(start + step, n_queries))
