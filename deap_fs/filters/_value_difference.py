"""The value difference metrics of Wilson and Martinez (1997), as points in space.

A value stands for the shares of the classes among the training rows that have it, or one near it.
Each metric is then the Euclidean distance between rows whose values are replaced by those shares.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from deap_fs._errors import InputError, check_choice
from deap_fs.tables import Cases, Floats, Indices, Table, Target

VALUE_DIFFERENCES = ("vdm", "hvdm", "ivdm", "wvdm")

_MIN_BINS = 5
_REPEATS = 10

_Embedding = Callable[[Floats], Floats]
"""Maps one column's known `values[row]` to `points[row, coordinate]`."""


@dataclass(frozen=True)
class ValueDifference:
    """Column `c` becomes the coordinates `starts[c]:starts[c + 1]`, one for each class.

    The metrics differ in numeric columns: "vdm" bins them, "ivdm" interpolates between the bins,
    "wvdm" centres a window on each training value, and "hvdm" keeps the number, as one coordinate.
    Missing is one more value, but under "hvdm" it gives NaN, which stands for a difference of 1.
    """

    starts: Indices
    embeddings: tuple[_Embedding, ...]
    missing: Floats  # For each coordinate: what a missing value gets.

    @classmethod
    def fit(cls, cases: Cases, metric: str) -> "ValueDifference":
        check_choice("metric", metric, VALUE_DIFFERENCES)
        target, nominal = cases.target, cases.table.schema.n_categories > 0
        if not target.n_classes:
            raise InputError(
                f"The metric {metric!r} compares classes, but the target is continuous; "
                "use 'euclidean'."
            )
        n_bins = max(_MIN_BINS, len(np.unique(target.values)))
        embeddings, missing = [], []
        for values, is_nominal in zip(cases.table.values.T, nominal, strict=True):
            known = ~np.isnan(values)
            solved = values[known], target.take(np.flatnonzero(known))
            embeddings.append(
                _Lookup.fit(*solved) if is_nominal else _fit_numeric(*solved, metric, n_bins)
            )
            missing.append(_shares(np.bincount(target.values[~known], minlength=target.n_classes)))
        widths = np.where(nominal | (metric != "hvdm"), target.n_classes, 1)
        fill = np.full(widths.sum(), np.nan) if metric == "hvdm" else np.concatenate(missing)
        return cls(np.append(0, np.cumsum(widths)), tuple(embeddings), fill)

    def transform(self, table: Table) -> Floats:
        """Return `points[row, coordinate]`."""
        points = np.tile(self.missing, (len(table.values), 1))
        for column, (values, embed) in enumerate(zip(table.values.T, self.embeddings, strict=True)):
            known = ~np.isnan(values)
            points[known, self.starts[column] : self.starts[column + 1]] = embed(values[known])
        return points


def wvdm_contributions(cases: Cases) -> Floats:
    """Return each column's mean part in the squared WVDM distance, over all pairs of rows.

    These are weights on the squared distance: take the root for weights that scale a column.
    """
    if (weights := cases.target.weights) is not None:
        # The metric only counts rows, so each is repeated in proportion to its sample weight.
        ends = np.round(np.cumsum(weights) * _REPEATS / weights.mean()).astype(np.intp)
        cases = cases.take(np.repeat(np.arange(cases.n_rows), np.diff(ends, prepend=0)))
    space = ValueDifference.fit(cases, "wvdm")
    return 2 * np.add.reduceat(space.transform(cases.table).var(axis=0), space.starts[:-1])


@dataclass(frozen=True)
class _Lookup:
    """`shares[key, class]` for the sorted `keys` seen in training; any other key gets zeros."""

    keys: Floats
    shares: Floats

    @classmethod
    def fit(cls, values: Floats, target: Target) -> "_Lookup":
        keys, counts = _count_classes(values, target)
        return cls(np.append(keys, np.inf), _shares(np.vstack([counts, np.zeros(counts.shape[1])])))

    def __call__(self, values: Floats) -> Floats:
        position = np.searchsorted(self.keys, values)
        return self.shares[np.where(self.keys[position] == values, position, -1)]


@dataclass(frozen=True)
class _Bins:
    """Equal bins from `low` to `high`; a value beyond them counts in the nearest."""

    low: float
    high: float
    n_bins: int

    @property
    def width(self) -> float:
        return (self.high - self.low) / self.n_bins

    def number(self, values: Floats) -> Floats:
        offsets = np.clip(values, self.low, self.high) - self.low
        return np.minimum(np.floor(offsets / self.width), self.n_bins - 1)


@dataclass(frozen=True)
class _Binned:
    bins: _Bins
    lookup: _Lookup

    def __call__(self, values: Floats) -> Floats:
        return self.lookup(self.bins.number(values))


@dataclass(frozen=True)
class _Interpolated:
    """Straight lines through `shares[knot, class]`, which is zero at both ends and beyond."""

    knots: Floats
    shares: Floats

    @classmethod
    def through(cls, knots: Floats, shares: Floats, bins: _Bins) -> "_Interpolated":
        ends = bins.low - bins.width / 2, bins.high + bins.width / 2
        return cls(np.hstack([ends[0], knots, ends[1]]), np.pad(shares, ((1, 1), (0, 0))))

    def __call__(self, values: Floats) -> Floats:
        return np.column_stack([np.interp(values, self.knots, share) for share in self.shares.T])


@dataclass(frozen=True)
class _Scaled:
    spread: float

    def __call__(self, values: Floats) -> Floats:
        return values[:, None] / self.spread


def _fit_numeric(values: Floats, target: Target, metric: str, n_bins: int) -> _Embedding:
    low, high = (values.min(), values.max()) if len(values) else (0.0, 0.0)
    # A range lost in rounding, or in underflow, cannot be divided.
    constant = high - low <= max(1e-13 * abs(low), 1e-150)
    if metric == "hvdm":
        return _Scaled(1.0 if constant else 4 * values.std())
    if constant:
        return _Lookup.fit(values, target)
    bins = _Bins(low, high, n_bins)
    if metric == "wvdm":
        return _Interpolated.through(*_windows(values, target, bins.width), bins)
    lookup = _Lookup.fit(bins.number(values), target)
    if metric == "vdm":
        return _Binned(bins, lookup)
    numbers = np.arange(n_bins, dtype=float)
    return _Interpolated.through(low + (numbers + 0.5) * bins.width, lookup(numbers), bins)


def _windows(values: Floats, target: Target, width: float) -> tuple[Floats, Floats]:
    """Return each distinct value x, and the shares of the classes in [x - width/2, x + width/2)."""
    keys, counts = _count_classes(values, target)
    below = np.pad(counts.cumsum(axis=0), ((1, 0), (0, 0)))
    first, last = np.searchsorted(keys, [keys - width / 2, keys + width / 2])
    return keys, _shares(below[last] - below[first])


def _count_classes(values: Floats, target: Target) -> tuple[Floats, Indices]:
    """Return the distinct values, sorted, and `counts[value, class]`."""
    keys, position = np.unique(values, return_inverse=True)
    cells = position * target.n_classes + target.values
    counts = np.bincount(cells, minlength=len(keys) * target.n_classes)
    return keys, counts.reshape(len(keys), target.n_classes)


def _shares(counts: Floats | Indices) -> Floats:
    return counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1)
