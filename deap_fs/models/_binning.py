"""Turning each column into a byte a row. Bin 0 is for missing values."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from deap_fs.kernels import find_bins, find_edges
from deap_fs.tables import Floats, Indices, Table

Bytes = NDArray[np.uint8]

MAX_BINS = 255

MIN_LEVEL_ROWS = 10
"""In a column with more levels than `n_bins`, those with fewer rows than this share one bin."""

MAX_CELLS_AT_ONCE = 2**19
"""A large table is binned in parts, so that it is never copied whole."""


@dataclass(frozen=True)
class Binning:
    """Where each column is cut. It never looks at the target.

    `edges[column]` are a numeric column's cuts, filled up with infinity. `levels[column]` gives
    the bin of each category, with that of `UNSEEN` last, or is None for a numeric column.
    `sizes[column]` counts the bins, bin 0 included.
    """

    edges: Floats
    levels: tuple[Bytes | None, ...]
    sizes: Indices

    @property
    def unordered(self) -> NDArray[np.bool_]:
        """The columns whose bins a split must sort first. Two levels are in order either way."""
        return np.array([known is not None for known in self.levels], bool) & (self.sizes > 3)

    def take(self, columns: Indices) -> "Binning":
        levels = tuple(self.levels[column] for column in columns)
        return Binning(self.edges[columns], levels, self.sizes[columns])

    def apply(self, table: Table) -> Bytes:
        """Give `bins[column, row]`."""
        bins = np.empty(table.values.shape[::-1], np.uint8)
        for part, values in _parts(table):
            find_bins(values, self.edges[part], bins[part])
        for column, known in enumerate(self.levels):
            if known is not None:
                codes = table.values[:, column]
                present = ~np.isnan(codes)
                bins[column, present] = known[codes[present].astype(np.intp)]
        return bins


def fit_binning(table: Table, n_bins: int) -> Binning:
    """Cut numbers into at most `n_bins` bins, and categories into at most twice as many.

    Numbers are cut at quantiles, at wide gaps and before far values. Neighbouring numbers lose
    little by sharing a bin, but unrelated levels do, which is why categories get more.
    """
    n_rows, n_columns = table.values.shape
    edges = np.full((n_columns, n_bins - 1), np.inf)
    firsts, cuts = np.empty(n_rows + 1, np.intp), np.empty(n_rows + 1, np.uint8)
    for part, values in _parts(table):
        values.sort(axis=1)
        find_edges(values, edges[part], firsts, cuts)
    sizes = np.isfinite(edges).sum(axis=1) + 2
    levels: list[Bytes | None] = [None] * n_columns
    for column in np.flatnonzero(table.schema.n_categories):
        known = _level_bins(table.values[:, column], table.schema.n_categories[column], n_bins)
        levels[column], sizes[column] = known, int(known.max()) + 1
    return Binning(edges, tuple(levels), sizes)


def _level_bins(codes: Floats, n_categories: int, n_bins: int) -> Bytes:
    """A level with no rows joins the pooled rare levels or, if there are none, the missing."""
    positions = codes[~np.isnan(codes)].astype(np.intp) % (n_categories + 1)
    counts = np.bincount(positions, minlength=n_categories + 1)
    kept = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    pooled = 0
    if len(kept) > n_bins:
        frequent = kept[counts[kept] >= MIN_LEVEL_ROWS][: min(2 * n_bins, MAX_BINS) - 1]
        kept, pooled = frequent, len(frequent) + 1 if len(frequent) < len(kept) else 0
    bins = np.full(n_categories + 1, pooled, np.uint8)
    bins[kept] = np.arange(1, len(kept) + 1)
    return bins


def _parts(table: Table) -> Iterator[tuple[slice, Floats]]:
    """Give a few columns at a time, as a fresh `values[column, row]`."""
    n_rows, n_columns = table.values.shape
    width = max(1, MAX_CELLS_AT_ONCE // max(n_rows, 1))
    for first in range(0, n_columns, width):
        part = slice(first, first + width)
        yield part, np.array(table.values[:, part].T, dtype=float, order="C")
