"""Turning a table into points in space, as the first paper does."""

from dataclasses import dataclass

import numpy as np

from deap_fs.tables._table import Floats, Indices, Table

SCALES = ("standard", "minmax", None)

MAX_ROBUST_CATEGORIES = 32
_ROWS_FOR_FENCES = 200


@dataclass(frozen=True)
class Encoder:
    """What the training rows say about scaling and missing values.

    Column `c` of the table becomes the coordinates `starts[c]:starts[c + 1]`: one for a number,
    one bit for two categories, and otherwise one for each category. A missing number gets the
    training mean and a missing category the training distribution. Under "standard" every column,
    nominal ones too, has a total variance of 1, so yes/no and 1/0 give the same distances.
    """

    starts: Indices
    category: Floats  # For each coordinate: the code that it marks, or NaN for a number.
    fill: Floats
    centre: Floats
    spread: Floats
    fences: Floats | None = None  # The lowest and the highest value of each coordinate.

    @classmethod
    def fit(
        cls, table: Table, scale: str | None, layout: Table | None = None, robust: bool = False
    ) -> "Encoder":
        """Learn from `table`. The categories in `layout`, or else in it, get coordinates.

        With `robust`, wild numbers are clipped and only the commonest categories get coordinates.
        """
        starts, category = _coordinates(layout or table, robust)
        raw = _expand(table, starts, category)
        if (fences := _fences(raw) if robust else None) is not None:
            np.clip(raw, *fences, out=raw)
        gaps = np.isnan(raw)
        np.copyto(raw, 0, where=gaps)
        fill = raw.sum(axis=0) / np.maximum(len(raw) - gaps.sum(axis=0), 1)
        np.copyto(raw, fill, where=gaps)
        centre, spread = np.zeros_like(fill), np.ones_like(fill)
        if scale == "minmax":
            numeric, low, span = np.isnan(category), raw.min(axis=0), np.ptp(raw, axis=0)
            centre, spread = np.where(numeric, low, 0), np.where(numeric, span, 1)
        elif scale == "standard":
            variance = np.add.reduceat(raw.var(axis=0), starts[:-1])
            centre, spread = fill, np.repeat(np.sqrt(variance), np.diff(starts))
        # The mean of a constant is not always that constant, so its spread is not always 0.
        spread = np.where(spread > 1e-13 * np.abs(fill), spread, 1)
        return cls(starts, category, fill, centre, spread, fences)

    def transform(self, table: Table) -> Floats:
        """Give `points[row, coordinate]`."""
        points = _expand(table, self.starts, self.category)
        if self.fences is not None:
            np.clip(points, *self.fences, out=points)
        np.copyto(points, self.fill, where=np.isnan(points))
        points -= self.centre
        points /= self.spread
        return points


def _fences(raw: Floats) -> Floats | None:
    """Give limits well outside the middle 90% of each coordinate, if any value lies beyond them."""
    ordered = np.sort(raw[:: -(-len(raw) // _ROWS_FOR_FENCES)], axis=0)
    last = np.maximum(np.count_nonzero(ordered == ordered, axis=0) - 1, 0)
    low, high = ordered[np.outer([0.05, 0.95], last).round().astype(np.intp), np.arange(len(last))]
    reach = np.where(high > low, 1.5 * (high - low), np.inf)
    fences = np.nan_to_num([low, high]) + np.array([-reach, reach])
    return fences if (raw < fences[0]).any() or (raw > fences[1]).any() else None


def _coordinates(table: Table, robust: bool) -> tuple[Indices, Floats]:
    marks = {}
    for column in np.flatnonzero(table.schema.n_categories):
        codes = table.values[:, column]
        present, counts = np.unique(codes[codes >= 0], return_counts=True)
        if robust:
            present = np.sort(present[np.argsort(-counts, kind="stable")[:MAX_ROBUST_CATEGORIES]])
        marks[column] = present if len(present) > 2 else np.append(0.0, present)[-1:]
    widths = np.ones(table.values.shape[1], dtype=np.intp)
    widths[list(marks)] = [len(codes) for codes in marks.values()]
    starts = np.append(0, np.cumsum(widths))
    category = np.full(starts[-1], np.nan)
    for column, codes in marks.items():
        category[starts[column] : starts[column + 1]] = codes
    return starts, category


def _expand(table: Table, starts: Indices, category: Floats) -> Floats:
    widths = np.diff(starts)
    raw = table.values.take(np.repeat(np.arange(len(widths)), widths), axis=1)
    nominal = np.flatnonzero(~np.isnan(category))
    codes = raw[:, nominal]
    # One bit has no room for a third value, so there an unseen category counts as missing.
    unknown = np.isnan(codes) | ((codes < 0) & (np.repeat(widths, widths)[nominal] == 1))
    raw[:, nominal] = np.where(unknown, np.nan, codes == category[nominal])
    return raw
