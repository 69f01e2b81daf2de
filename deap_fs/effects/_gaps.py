"""Columns that tell about the target by being missing. That is often a leak."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from deap_fs.screening import MAX_LEVELS, covariate_terms, scan_columns, target_views
from deap_fs.stats import Span, by_frequency, ranks
from deap_fs.tables import Cases, Floats, Indices, Schema, Table
from deap_fs.targets import Target

_LEVEL = 0.05
_MIN_SHARE = 1 / 3
"""The gaps must give this share of all that the column explains. In a tall table nearly any gaps
are related to the target, and most do not matter."""

_MIN_DIFFERENCE = 0.2
"""The target must differ by this many deviations, Cohen's small effect. A column that tells
next to nothing is not worth a warning."""

_N_BINS = 8


@dataclass(frozen=True)
class Gaps:
    """The target in the `rows` that lack a column, and in the rest.

    `inside` and `outside` are the shares of the class or event `label`, or else the means.
    """

    rows: int
    inside: float
    outside: float
    label: Any = None


def find_gaps(cases: Cases, covariates: Sequence[int]) -> dict[int, Gaps]:
    """Give the columns whose gaps are related to the target, and are much of what they tell."""
    missing = np.isnan(cases.table.values)
    columns = np.setdiff1d(np.flatnonzero(missing.any(axis=0) & ~missing.all(axis=0)), covariates)
    if not len(columns):
        return {}
    related = columns[
        _strength(cases, missing, columns, covariates) > np.log(len(columns) / _LEVEL)
    ]
    span = Span.of(covariate_terms(cases, covariates, cases.n_rows), cases.target.weights)
    left, found = span.residuals(target_views(cases.target, span)), {}
    total = (left**2 @ cases.target.row_weights).sum()
    for column in related.tolist():
        gaps = missing[:, column]
        by_gaps, in_all = (
            _explained(left, bins, cases.target.row_weights)
            for bins in (gaps.astype(np.intp), _bins(cases.table, column))
        )
        share = cases.target.mean(gaps)
        least = _MIN_DIFFERENCE**2 * share * (1 - share) * total
        if by_gaps >= max(_MIN_SHARE * in_all, least):
            found[column] = _compare(cases.target, gaps)
    return found


def _strength(
    cases: Cases, missing: np.ndarray, columns: Indices, covariates: Sequence[int]
) -> Floats:
    """Test the flags of missing values like any other columns."""
    given = cases.table.take(columns=np.array(covariates, dtype=np.intp))
    names = (*given.schema.names, *(cases.table.schema.names[column] for column in columns))
    schema = Schema(names, given.schema.categories + (None,) * len(columns))
    flags = replace(cases, table=Table(schema, np.hstack([given.values, missing[:, columns]])))
    return scan_columns(flags, range(len(covariates)), "shapes").alone[len(covariates) :]


def _bins(table: Table, column: int) -> Indices:
    """Give the gaps bin 0, and cut the other rows by their values."""
    values = table.values[:, column]
    known, bins = ~np.isnan(values), np.zeros(len(values), np.intp)
    if table.schema.n_categories[column]:
        bins[known] = np.minimum(1 + by_frequency(values[known]), MAX_LEVELS)
    else:
        bins[known] = np.ceil(ranks(values[None, known])[0] * _N_BINS / known.sum())
    return bins


def _explained(left: Floats, bins: Indices, weights: Floats) -> float:
    """Give the sum of squares between the bins, less what chance gives."""
    totals = np.bincount(bins, weights)
    sums = np.array([np.bincount(bins, weights * view) for view in left])[:, totals > 0]
    chance = (sums.shape[1] - 1) * ((weights * left) ** 2).sum() / len(bins)
    return float((sums**2 / totals[totals > 0]).sum() - chance)


def _compare(target: Target, gaps: np.ndarray) -> Gaps:
    sides = [target.take(np.flatnonzero(rows)) for rows in (gaps, ~gaps)]
    if target.classes is None:
        inside, outside = (side.mean(getattr(side, "events", side.values)) for side in sides)
        label = getattr(target, "event_label", None)
        return Gaps(int(gaps.sum()), float(inside), float(outside), label)
    inside, outside = (side.guess() for side in sides)
    which = np.argmax(inside - outside) if target.positive is None else target.positive
    label = target.classes.tolist()[which]
    return Gaps(int(gaps.sum()), float(inside[which]), float(outside[which]), label)
