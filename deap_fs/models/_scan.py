"""Proposing subsets cheaply, from the training error of a linear or additive model."""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from deap_fs.kernels import (
    MIN_PIVOT,
    SCAN_RIDGE,
    add_to_factor,
    best_replacement,
    drop_from_factor,
    find_gains,
    own_directions,
)
from deap_fs.models._basis import Knots
from deap_fs.models._design import Design
from deap_fs.models._gram import Gram
from deap_fs.tables import Cases, Floats, Indices

MAX_SWAPS = 10
"""For each size."""

MIN_GAIN = 1e-9
"""A swap must remove this share of the target's variance; less may be rounding."""

MIN_RANKING_ALPHA = 0.1
"""The ranking's penalty, beside variances of 1. It grows to coordinates / rows on a wide table."""


class Scan:
    """Least squares on all the rows given, for every column at once. Threads may share it.

    An error is the weighted mean over rows of the squared error, summed over classes. Each change
    of error is given less what chance would give: the residual variance for each degree of freedom.
    """

    def __init__(
        self,
        cases: Cases,
        knots: Knots = None,
        robust: bool = False,
        sample_weight: Floats | None = None,
    ) -> None:
        design = Design.of(cases, knots, robust, sample_weight)
        if cases.target.n_classes == 2:  # One class mirrors the other.
            design = replace(design, targets=design.targets[:, 1:] * np.sqrt(2))
        self.n_features, self._basis, self._gram = cases.n_features, design.basis, Gram(design)
        weights = design.weights_of(np.arange(cases.n_rows))
        self._n_rows = int(np.count_nonzero(weights))
        # Unequal weights let chance explain more: rows over Kish's effective number of rows.
        self._inflation = self._n_rows * float(((weights / weights.sum()) ** 2).sum())

    def additions(self, columns: Iterable[int]) -> Floats:
        """Give the drop in error from adding each column to these; -inf for a member."""
        fit = _Fit(self._gram, columns)
        return fit.gains(self._noise(fit))

    def removals(self, columns: Iterable[int]) -> Floats:
        """Give the rise in error from dropping each of these distinct columns, in their order."""
        fit = _Fit(self._gram, columns)
        return fit.rises(self._noise(fit))[0]

    def forward(
        self,
        max_size: int,
        start: Iterable[int] = (),
        allowed: ArrayLike | None = None,
        swaps: bool = True,
    ) -> list[Indices]:
        """Give the best subset found, sorted, of each size from `len(start) + 1` to `max_size`.

        Every subset keeps the columns of `start`. The others come from `allowed`, a mask or a list
        of columns; the list ends early if those run out.
        """
        fit = _Fit(self._gram, start)
        n_fixed, is_allowed = len(fit.columns), np.full(self.n_features, allowed is None)
        if allowed is not None and np.size(allowed):
            is_allowed[np.asarray(allowed)] = True
        is_allowed[fit.columns] = False
        records: list[tuple[list[int], float, int]] = []
        for _ in range(min(max_size - n_fixed, int(is_allowed.sum()))):
            fit.add(int(np.argmax(np.where(is_allowed, fit.gains(self._noise(fit)), -np.inf))))
            if swaps and records and self._swap(fit, n_fixed, is_allowed):
                self._revise(records, fit.copy(), n_fixed, is_allowed)
            records.append(fit.record())
        return [np.array(sorted(columns), dtype=np.intp) for columns, _, _ in records]

    def order(self, max_size: int, min_gain: float = -np.inf, start: Iterable[int] = ()) -> Indices:
        """Give `start`, then the columns in the order in which plain forward selection adds them.

        After the first, it stops at a gain below `min_gain` plus what the luckiest column might.
        """
        fit = _Fit(self._gram, start)
        for _ in range(min(max_size, self.n_features - len(fit.columns))):
            gains = fit.gains(noise := self._noise(fit))
            if fit.columns and gains.max() < min_gain + noise * np.log(self.n_features):
                break
            fit.add(int(np.argmax(gains)))
        return np.array(fit.columns, dtype=np.intp)

    def fit_within(
        self, allowed: NDArray[np.bool_], max_size: int, start: Iterable[int] = ()
    ) -> tuple[Indices, float, NDArray[np.bool_]]:
        """Select forward among the `allowed`, while a column gains more than the luckiest might.

        Give the columns, the share of the variance that is left, and the columns that would gain.
        """
        fit, luck = _Fit(self._gram, start), 2 * np.log(self.n_features)
        for size in range(max_size + 1):
            gains = fit.gains(noise := self._noise(fit)) - noise * luck
            if size == max_size or not (allowed & (gains > 0)).any():
                break
            fit.add(int(np.argmax(np.where(allowed, gains, -np.inf))))
        left = noise * (self._n_rows - 1) / self._inflation / (fit.total or 1)
        return np.array(fit.columns, dtype=np.intp), left, gains > 0

    def ridge_ranking(self, fixed: ArrayLike = False) -> Indices:
        """Rank all columns, best first, by elimination on a ridge model that keeps the `fixed`.

        A column counts for the variance of its term. Each round drops a tenth of the columns, or
        half of them while the table is wide.
        """
        gram, basis = self._gram, self._basis
        ranking, n_left = np.arange(self.n_features), self.n_features
        rows, columns = gram.block_rows, gram.block_columns
        cells, owners = gram.blocks * np.where(rows == columns, 1, 2), basis.sources[0, rows]
        while n_left > 1:
            left = np.sort(ranking[:n_left])
            used = basis.coordinates(left)
            coefficients = np.zeros((basis.n_coordinates, len(gram.cross)))
            coefficients[used] = gram.ridge(used, max(MIN_RANKING_ALPHA, len(used) / self._n_rows))
            terms = cells * np.einsum("ij,ij->i", coefficients[rows], coefficients[columns])
            variances = np.where(fixed, np.inf, np.bincount(owners, terms))[left]
            ranking[:n_left] = left[np.argsort(-variances, kind="stable")]
            is_wide = n_left > 64 and len(used) > min(self._n_rows, 1000)
            n_left -= max(1, n_left // (2 if is_wide else 10))
        return ranking

    def _noise(self, fit: "_Fit") -> float:
        """The drop in error that one useless degree of freedom is expected to give."""
        return self._inflation * fit.error / max(self._n_rows - 1 - fit.rank, 1)

    def _swap(self, fit: "_Fit", n_fixed: int, is_allowed: NDArray[np.bool_]) -> bool:
        """Make the best swap while any helps, and say whether one did."""
        noise = self._noise(fit)
        for n_swaps in range(MAX_SWAPS):
            place, column, gain = fit.best_swap(noise, n_fixed, is_allowed)
            if gain <= MIN_GAIN * fit.total:
                return n_swaps > 0
            fit.drop(place)
            fit.add(column)
        return True

    def _revise(
        self,
        records: list[tuple[list[int], float, int]],
        fit: "_Fit",
        n_fixed: int,
        is_allowed: NDArray[np.bool_],
    ) -> None:
        """Drop the weakest members of a new subset while that beats the smaller records."""
        for number in reversed(range(len(records))):
            noise = self._noise(fit)
            fit.drop(n_fixed + int(np.argmin(fit.rises(noise)[0][n_fixed:])))
            _, error, rank = records[number]
            if error - fit.error + noise * (rank - fit.rank) <= MIN_GAIN * fit.total:
                return
            self._swap(fit, n_fixed, is_allowed)
            records[number] = fit.record()


def order_together(scans: Sequence[Scan], max_size: int, start: Indices) -> Indices:
    """As `Scan.order`, for several targets. Each one's gain counts as a share of its variance."""
    fits = [_Fit(scan._gram, start) for scan in scans]
    for _ in range(min(max_size, scans[0].n_features - len(start))):
        pairs = zip(scans, fits, strict=True)
        gains = np.sum([fit.gains(one._noise(fit)) / (fit.total or 1) for one, fit in pairs], 0)
        for fit in fits:
            fit.add(int(np.argmax(gains)))
    return np.array(fits[0].columns, dtype=np.intp)


class _Fit:
    """Least squares on a subset that changes. The arrays are described in `kernels/_scan.py`."""

    def __init__(self, gram: Gram, columns: Iterable[int]) -> None:
        self.gram, self.starts = gram, gram.starts
        self.columns: list[int] = []
        self.bounds = np.zeros(1, dtype=np.intp)
        self.used = np.empty(0, dtype=np.intp)
        self.factor = np.empty((32, gram.cross.shape[1]))
        self.cross = gram.cross.copy()
        self.blocks = gram.blocks + SCAN_RIDGE * (gram.block_rows == gram.block_columns)
        self.total = self.error
        for column in dict.fromkeys(map(int, columns)):
            self.add(column)

    @property
    def error(self) -> float:
        return max(float(self.cross.trace(self.starts[-1])), 0.0)

    @property
    def rank(self) -> int:
        pivots = self.factor[np.arange(len(self.used)), self.used] ** 2
        return int(np.count_nonzero(pivots > MIN_PIVOT))

    def record(self) -> tuple[list[int], float, int]:
        return list(self.columns), self.error, self.rank

    def copy(self) -> "_Fit":
        twin = copy(self)
        twin.columns, twin.factor = list(self.columns), self.factor[: len(self.used)].copy()
        twin.blocks, twin.cross = self.blocks.copy(), self.cross.copy()
        return twin

    def add(self, column: int) -> None:
        rows, first, size = self.gram.rows_of(column), self.starts[column], len(self.used)
        end = size + len(rows)
        if end > len(self.factor):
            known, self.factor = self.factor[:size], np.empty((2 * end, rows.shape[1]))
            self.factor[:size] = known
        self.factor[size:end] = rows
        add_to_factor(self.factor[:end], size, first, self.blocks, self.cross, self.starts)
        self.columns.append(column)
        self.used = np.concatenate([self.used, np.arange(first, first + len(rows))])
        self.bounds = np.concatenate([self.bounds, [end]])

    def drop(self, place: int) -> None:
        first, end = self.bounds[place : place + 2].tolist()
        for at in reversed(range(first, end)):
            drop_from_factor(self.factor, self.used, at, self.blocks, self.cross, self.starts)
            self.used = np.concatenate([self.used[:at], self.used[at + 1 :]])
        del self.columns[place]
        self.bounds = np.concatenate(
            [self.bounds[:place], self.bounds[place + 1 :] - (end - first)]
        )

    def gains(self, noise: float) -> Floats:
        gains = np.empty(len(self.starts) - 1)
        find_gains(self.blocks, self.cross, self.starts, noise, gains)
        gains[self.columns] = -np.inf
        return gains

    def rises(self, noise: float) -> tuple[Floats, Floats]:
        """Give the rise in error from dropping each member, and the directions that it adds."""
        ranks = np.empty(len(self.columns))
        directions = own_directions(self.factor, self.used, self.bounds, ranks)
        squares = ((directions @ self.factor[: len(self.used), self.starts[-1] :]) ** 2).sum(axis=1)
        return np.add.reduceat(squares, self.bounds[:-1]) - noise * ranks, directions

    def best_swap(
        self, noise: float, n_fixed: int, is_allowed: NDArray[np.bool_]
    ) -> tuple[int, int, float]:
        """Give the place of the member to drop, the column to add, and the gain."""
        rises, directions = self.rises(noise)
        rises[:n_fixed] = np.inf
        is_open = is_allowed.copy()
        is_open[self.columns] = False
        vectors = directions @ self.factor[: len(self.used)]
        return best_replacement(
            vectors, self.blocks, self.cross, self.starts, noise, is_open, self.bounds, rises
        )
