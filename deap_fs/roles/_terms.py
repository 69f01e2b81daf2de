"""The terms that stand for columns in the conditional test. Arrays are `[term, row]`."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np

from deap_fs.stats import by_frequency, normal_scores, standardized
from deap_fs.tables import Floats, Indices, Table

MAX_LEVELS = 32
"""A category's rarer levels share one term. A number with no more values has a term for each."""

_MIN_LEVEL_ROWS = 5
_KNOTS = (-0.8, 0.0, 0.8)
_CURVE_REACH = 2.5
"""Curves level off at this normal score, or a few extreme rows would decide their test."""

_NEAR_NORMAL = 0.9
"""A number is tested by its value if that has this correlation with its normal score, and else by
the score: one wild value would leave a robust test no power."""

TERMS_OF_A_NUMBER = 5 + len(_KNOTS)


class Kind(IntEnum):
    """A column is tested by its `MAIN`, `CURVE` and `PRODUCT` terms. `SHAPE` is only held still."""

    MAIN = 0
    CURVE = 1
    PRODUCT = 2
    SHAPE = 3
    TARGET = 4


@dataclass(frozen=True)
class Terms:
    """Standardised terms, column after column.

    Attributes
    ----------
    columns, kinds : ndarray of shape (n_terms,)
        Each term's column, and its `Kind`.
    shares : ndarray of shape (n_terms,)
        The share of its column's variance that a term holds: 1 for a number's normal score, parts
        of 1 for a category's levels, and 0 for the rest.
    absent : ndarray of shape (n_terms,)
        For the mark of a level, the share of the rows that lack it. 0 for other terms.
    """

    values: Floats
    columns: Indices
    kinds: Indices
    shares: Floats
    absent: Floats

    def explains(self, other: "Terms", correlations: Floats) -> Floats:
        """Give `[column here, other column]`: the R² of the other from this one, less chance's.

        `correlations` are between these terms and those of the other's that have a share.
        """
        squares, starts = correlations**2, _starts(self.columns)
        chance = np.add.reduceat(self.absent, starts)[:, None] / self.values.shape[1]
        # Levels exclude each other, so the R² from all of them is a weighted sum.
        by_levels = np.add.reduceat(squares * self.absent[:, None], starts)
        by_term = np.maximum(
            (by_levels - chance) / (1 - chance), np.maximum.reduceat(squares, starts)
        )
        held = other.shares > 0
        return np.add.reduceat(by_term * other.shares[held], _starts(other.columns[held]), axis=1)


def make_terms(table: Table, n_curved: int, room: int = 0) -> Terms:
    """Give each column its main terms, and the first `n_curved` their curves and shapes too.

    The values end in `room` further rows, which are left empty for the caller.
    """
    cells, nominal = np.ascontiguousarray(table.values.T), table.schema.n_categories > 0
    parts: list[tuple[Floats, Indices, Any, Any, Any]] = []

    def add(values: Floats, columns: Indices, *fields: Floats | Indices | float) -> None:
        kinds, shares, absent = (field + np.zeros(len(columns), int) for field in fields)
        parts.append((values, columns, kinds, shares, absent))

    numbers = np.flatnonzero(~nominal)
    scores = standardized(normal_scores(cells[numbers]))
    n_values = _count_values(cells[numbers[numbers < n_curved]])
    curved, places = numbers[: len(n_values)][n_values > 2], np.flatnonzero(n_values > 2)
    values, own = standardized(cells[curved]), scores[places]
    by_value = np.vecdot(values, own) >= _NEAR_NORMAL * len(table.values)
    add(scores, numbers, np.where(np.isin(numbers, curved[by_value]), Kind.SHAPE, Kind.MAIN), 1, 0)
    add(values, curved, np.where(by_value, Kind.MAIN, Kind.SHAPE), 0, 0)
    add(values * values, curved, Kind.SHAPE, 0, 0)
    bounded = own.clip(-_CURVE_REACH, _CURVE_REACH)
    add(bounded * bounded, curved, Kind.CURVE, 0, 0)
    add(bounded * bounded * bounded, curved, Kind.CURVE, 0, 0)
    stepped = n_values[places] <= min(MAX_LEVELS, len(table.values) // (2 * _MIN_LEVEL_ROWS))
    for knot in _KNOTS:
        add(np.maximum(own[~stepped] - knot, 0), curved[~stepped], Kind.SHAPE, 0, 0)
    gaps = np.isnan(cells[numbers])
    add(1.0 * gaps[gaps.any(axis=1)], numbers[gaps.any(axis=1)], Kind.CURVE, 0, 0)

    for column in (*np.flatnonzero(nominal), *curved[stepped]):
        marks = _marks(cells[column])
        absent = 1 - marks.mean(axis=1)
        variances = absent * (1 - absent) + 1e-12
        kind, shares = (
            (Kind.MAIN, variances / variances.sum()) if nominal[column] else (Kind.SHAPE, 0)
        )
        add(marks, np.full(len(marks), column), kind, shares, absent)

    blocks, *fields = zip(*parts, strict=True)
    columns, kinds, shares, absent = map(np.concatenate, fields)
    order, values = np.lexsort((kinds, columns)), np.empty((len(columns) + room, cells.shape[1]))
    starts = np.cumsum([len(block) for block in blocks])[:-1]
    for block, own_places in zip(blocks, np.split(np.argsort(order), starts), strict=True):
        values[own_places] = block
    rescaled(values[: len(order)])
    return Terms(values, columns[order], kinds[order], shares[order], absent[order])


def rescaled(values: Floats) -> Floats:
    """Standardise, in place, terms that are of order 1 and have no gaps."""
    values -= values.mean(axis=1, keepdims=True)
    spread = np.sqrt(np.vecdot(values, values) / values.shape[1])[:, None]
    values *= 1 / np.where(spread > 1e-8, spread, np.inf)
    return values


def _count_values(cells: Floats) -> Indices:
    return 1 + np.count_nonzero(np.diff(np.sort(cells)) > 0, axis=1)


def _marks(cells: Floats) -> Floats:
    """Mark each level, from the commonest. Missing is one of them, and the rare ones are one."""
    levels = by_frequency(cells)
    counts = np.bincount(levels)
    last = int(np.clip(np.count_nonzero(counts >= _MIN_LEVEL_ROWS), 1, MAX_LEVELS - 1))
    return 1.0 * (np.minimum(levels, last) == np.arange(min(last + 1, len(counts)))[:, None])


def _starts(columns: Indices) -> Indices:
    return np.flatnonzero(np.diff(columns, prepend=-1))
