"""The standardised coordinates in which a linear or additive model sees each column."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from deap_fs._errors import InputError, check_count
from deap_fs.kernels import (
    GRID_POINTS,
    LEVEL,
    MISSING,
    NUMBER,
    RAMP,
    expand,
    find_fences,
    place_knots,
)
from deap_fs.tables import Floats, Indices, Table

Knots = int | str | None

MAX_LEVELS = 50
MIN_LEVEL_ROWS = 3
"""Levels with fewer rows are pooled."""

_CELLS_IN_BLOCK = 2**15
_MIN_BLOCK_ROWS = 512
_CELLS_SORTED_AT_ONCE = 2**22


def check_knots(knots: Knots) -> None:
    if isinstance(knots, str):
        if knots != "auto":
            raise InputError(f"knots must be None, 'auto' or a whole number; got {knots!r}.")
    elif knots is not None:
        check_count("knots", knots)


def row_blocks(rows: Indices, width: int) -> Iterator[Indices]:
    """Cut rows into blocks that stay in the processor's cache if `width` allows."""
    size = max(_MIN_BLOCK_ROWS, _CELLS_IN_BLOCK // max(width, 1))
    return (rows[first : first + size] for first in range(0, len(rows), size))


@dataclass(frozen=True)
class Basis:
    """Column c has the coordinates `starts[c]:starts[c + 1]`, at least one.

    On the fitted rows each has mean 0 and variance 1, or is all zero. The other fields are the
    arguments of the kernel `expand`.
    """

    starts: Indices
    sources: Indices
    numbers: Floats
    grids: Floats
    levels: Indices

    @classmethod
    def fit(cls, table: Table, knots: Knots = None, robust: bool = False) -> Self:
        """Learn the coordinates, without the target.

        A number is one coordinate, clipped if `robust` and wild, or up to `knots` ramps between
        quantiles. Ramps rise with the rank and not the value, so skew and outliers do not matter.
        A missing number is the mean and sets a flag. A category is one-of-N.
        """
        values, n_categories = table.values, table.schema.n_categories
        if isinstance(knots, str):
            knots = 2 if len(values) < 800 else 5 if len(values) < 3000 else 8
        numeric = n_categories == 0
        limits, grids = _limits(values, numeric, int(knots or 0), robust)
        has_ramps = np.isfinite(grids[:, 0, 0]) if knots else np.zeros_like(numeric)
        is_missing = np.isnan(values)
        flagged = numeric & (is_missing.any(axis=0) if is_missing.any() else False)

        widths = (~np.isnan(limits)).sum(axis=1) - 1 + flagged
        tables, offsets, offset = [np.empty(0, np.intp)], np.zeros_like(widths), 0
        for column in np.flatnonzero(~numeric):
            tables.append(_levels(values[:, column], n_categories[column]))
            n_levels = tables[-1].max() + 1
            widths[column] = n_levels if n_levels > 2 else 1
            offsets[column], offset = offset, offset + len(tables[-1])

        starts = np.concatenate([[0], np.cumsum(widths)])
        columns = np.repeat(np.arange(len(widths)), widths)
        places = np.arange(starts[-1]) - starts[columns]
        kinds = np.where(numeric, np.where(has_ramps, RAMP, NUMBER), LEVEL)[columns]
        kinds[starts[1:][flagged] - 1] = MISSING
        ramps = np.minimum(places, limits.shape[1] - 2)
        numbers = np.ones((4, len(columns)))
        numbers[0] = np.where(kinds == LEVEL, places, limits[columns, ramps])
        numbers[1] = limits[columns, ramps + 1]
        sources = np.array([columns, kinds, offsets[columns]], dtype=np.intp)
        basis = cls(starts, sources, numbers, grids, np.concatenate(tables))
        basis._standardise(table, is_missing if flagged.any() else None)
        return basis

    @property
    def n_coordinates(self) -> int:
        return int(self.starts[-1])

    def coordinates(self, columns: Indices) -> Indices:
        """List the coordinates of these columns, in their order."""
        widths = self.starts[columns + 1] - self.starts[columns]
        return np.repeat(self.starts[columns + 1] - widths.cumsum(), widths) + np.arange(
            widths.sum()
        )

    def transform(
        self,
        table: Table,
        rows: Indices | None = None,
        columns: Indices | None = None,
        spare: int = 0,
    ) -> Floats:
        """Give `[row, coordinate]`, followed by `spare` columns for the caller to fill."""
        sources, numbers = self.sources, self.numbers
        if columns is not None:
            wanted = self.coordinates(columns)
            sources, numbers = sources.take(wanted, axis=1), numbers.take(wanted, axis=1)
        if rows is None:
            rows = np.arange(len(table.values))
        out = np.empty((len(rows), sources.shape[1] + spare))
        values, rows = np.ascontiguousarray(table.values), np.ascontiguousarray(rows, np.intp)
        expand(values, rows, sources, numbers, self.grids, self.levels, out)
        return out

    def _standardise(self, table: Table, is_missing: np.ndarray | None) -> None:
        (columns, kinds, _), (lows, highs, means, scales) = self.sources, self.numbers
        n_rows = len(table.values)
        n_known, first_known = np.full(len(means), n_rows), np.zeros_like(columns)
        if is_missing is not None:
            n_known -= np.where(kinds <= RAMP, is_missing.sum(axis=0)[columns], 0)
            first_known = is_missing.argmin(axis=0)[columns]
        # Sums are taken around one of the coordinate's own values. Then 1e9 + noise loses no
        # digits, and a constant gives exactly zero.
        cells = np.clip(table.values[first_known, columns], lows, highs)
        means[:] = np.where(kinds == NUMBER, np.nan_to_num(cells), 0.0)
        means += self.transform(table, np.arange(1))[0]
        sums, squares = np.zeros((2, len(means)))
        for rows in row_blocks(np.arange(n_rows), len(means)):
            block = self.transform(table, rows)
            sums += np.einsum("ij->j", block)
            squares += np.einsum("ij,ij->j", block, block)
        shifts = sums / np.maximum(n_known, 1)
        deviations = np.sqrt(np.maximum(squares - sums * shifts, 0) / n_rows)
        means += shifts
        scales[:] = np.divide(1, deviations, out=np.zeros_like(sums), where=deviations > 0)


def _limits(
    values: Floats, numeric: np.ndarray, n_ramps: int, robust: bool
) -> tuple[Floats, Floats]:
    """Give each column's knots or else its two fences, padded with NaN, and its grid of scores."""
    n_rows, n_features = values.shape
    n_ramps = min(n_ramps, n_rows)
    limits = np.full((n_features, max(n_ramps, 1) + 1), np.nan)
    limits[:, :2] = -np.inf, np.inf
    grids = np.full((n_features if n_ramps else 0, 2, GRID_POINTS), np.inf)
    if n_ramps or robust:
        step = max(1, _CELLS_SORTED_AT_ONCE // n_rows)
        for first in range(0, n_features, step):
            part = slice(first, first + step)
            ordered = values[:, part].T.copy()
            ordered[~numeric[part]] = np.nan
            ordered.sort(axis=1)
            if n_ramps:
                place_knots(ordered, n_ramps, grids[part], limits[part])
            else:
                find_fences(ordered, limits[part])
    return limits, grids


def _levels(cells: Floats, n_categories: int) -> Indices:
    """Map missing, unseen and each category to a level, from the rarest to the commonest.

    Rare categories share level 0, as do those without rows. If none is rare, those get -1.
    """
    codes = np.where(np.isnan(cells), 0, cells + 2).astype(np.intp)
    counts = np.bincount(codes, minlength=n_categories + 2)
    order = np.argsort(-counts, kind="stable")
    n_present, n_kept = np.count_nonzero(counts), np.count_nonzero(counts >= MIN_LEVEL_ROWS)
    pooled = n_kept < n_present or n_present > MAX_LEVELS
    if pooled:
        n_kept = np.minimum(n_kept, MAX_LEVELS - 1)
    levels = np.full(len(counts), 0 if pooled else -1, dtype=np.intp)
    levels[order[:n_kept][::-1]] = np.arange(n_kept) + pooled
    return levels
