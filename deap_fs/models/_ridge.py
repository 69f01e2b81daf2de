"""Ridge regression, linear or additive: one fitted model, or the held-out error of any subset."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deap_fs._errors import InputError, check_range
from deap_fs.kernels import errors_from_grams, errors_from_rows
from deap_fs.models._basis import Basis, Knots, row_blocks
from deap_fs.models._design import Design, gram_around, means_of
from deap_fs.tables import Cases, Floats, Indices, Split, Table

Alpha = float | str

DEFAULT_ALPHA = 1e-6

MIN_ALPHA = 1e-13
"""For each unit of training weight. A smaller penalty would drown in the rounding of the Gram."""

GCV_ALPHAS = 10.0 ** np.arange(4, -11.1, -0.25)
"""The penalties that "auto" tries, for each unit of training weight."""

GCV_COST = 1.2
"""What one degree of freedom counts for. At 1, a fit through every row of a wide table may win."""

MAX_GRAM_CELLS = 2**23
"""The Grams of one side of all splits may take this many cells, or as many as the rows would."""

_MAX_KERNEL_COORDINATES = 40
"""From rows, a larger subset is solved sooner by BLAS."""


def check_alpha(alpha: Alpha) -> None:
    if not isinstance(alpha, str):
        check_range("alpha", alpha, 0, 1e100)
    elif alpha != "auto":
        raise InputError(f"alpha must be a number or 'auto'; got {alpha!r}.")


class Solution(NamedTuple):
    """`coefficients[coordinate, target]`. With a fixed penalty, the degrees are an upper bound."""

    coefficients: Floats
    degrees_of_freedom: float


@dataclass(frozen=True)
class Penalty:
    """`alpha` for a training side with this total weight and this many rows that carry any."""

    alpha: Alpha
    weight: float
    n_rows: int

    @classmethod
    def of(cls, alpha: Alpha, weights: Floats) -> "Penalty":
        weight = float(weights.sum())
        if not isinstance(alpha, str):
            alpha = max(float(alpha), MIN_ALPHA * weight)
        return cls(alpha, weight, int(np.count_nonzero(weights)))

    def solve_gram(self, gram: Floats, size: int) -> Solution:
        """Solve from a centred Gram of `size` coordinates, then targets."""
        return self._solve(gram[:size, :size], gram[:size, size:], np.trace(gram[size:, size:]))

    def solve_rows(self, matrix: Floats, weights: Floats, size: int) -> tuple[Solution, Floats]:
        """Give the solution and the means, from `matrix[row, coordinate or target]`."""
        means = weights @ matrix / self.weight
        matrix = matrix - means
        matrix *= np.sqrt(weights)[:, None]
        if size <= len(matrix):
            return self.solve_gram(matrix.T @ matrix, size), means
        X, y = matrix[:, :size], matrix[:, size:]
        by_row, degrees = self._solve(X @ X.T, y, (y**2).sum(), dual=True)
        return Solution(X.T @ by_row, degrees), means

    def _solve(self, gram: Floats, right: Floats, total: float, dual: bool = False) -> Solution:
        if not isinstance(self.alpha, str):
            solved = np.linalg.solve(gram + self.alpha * np.eye(len(gram)), right)
            return Solution(np.asarray(solved, float), len(gram))
        values, vectors = np.linalg.eigh(gram)
        values, projected = np.maximum(values, 0), vectors.T @ right
        squares = (projected**2).sum(axis=1) * (values if dual else 1)
        # Generalised cross-validation: the training error over (rows - degrees of freedom)².
        alphas = GCV_ALPHAS * self.weight
        inverses = 1 / (values + alphas[:, None])
        errors = total - (inverses * (1 + alphas[:, None] * inverses)) @ squares
        free = np.maximum(self.n_rows - 1 - GCV_COST * (inverses @ values), 0)
        scores = np.full(len(alphas), np.inf)
        np.divide(np.maximum(errors, 1e-14 * total), free**2, out=scores, where=free > 0)
        best = inverses[np.argmin(scores)]
        return Solution(vectors @ (projected * best[:, None]), float(best @ values))


@dataclass(frozen=True)
class RidgeModel:
    basis: Basis
    coefficients: Floats
    intercepts: Floats

    def predict(self, table: Table) -> Floats:
        """Give the raw outputs, `[row, class]` or `[row, 1]`."""
        table = Table(table.schema, np.ascontiguousarray(table.values))
        outputs = np.empty((len(table.values), len(self.intercepts)))
        for rows in row_blocks(np.arange(len(outputs)), self.basis.n_coordinates):
            outputs[rows] = self.basis.transform(table, rows) @ self.coefficients
        return outputs + self.intercepts


def fit_ridge(
    cases: Cases,
    knots: Knots = None,
    alpha: Alpha = DEFAULT_ALPHA,
    robust: bool = False,
    sample_weight: Floats | None = None,
) -> RidgeModel:
    design, rows = Design.of(cases, knots, robust, sample_weight), np.arange(cases.n_rows)
    size, weights = design.basis.n_coordinates, design.weights_of(rows)
    penalty = Penalty.of(alpha, weights)
    if size > cases.n_rows:
        (coefficients, _), means = penalty.solve_rows(design.matrix(rows), weights, size)
    else:
        moments = design.moments(rows)
        means = means_of(moments)
        coefficients, _ = penalty.solve_gram(gram_around(moments, means), size)
    intercepts = design.target_means + means[size:] - means[:size] @ coefficients
    return RidgeModel(design.basis, coefficients, intercepts)


class RidgeScorer:
    """Scores subsets on fixed splits. Nothing changes after construction, so threads may share it.

    It keeps the Gram matrices of each split or, if those would be too large, the rows.
    """

    def __init__(self, design: Design, splits: Sequence[Split], alpha: Alpha) -> None:
        self.design, self.splits = design, list(splits)
        if design.weights is not None and not all(
            design.weights[rows].any() for split in splits for rows in split
        ):
            raise InputError("sample_weight is zero for all the rows on one side of a split.")
        self._penalties = [Penalty.of(alpha, design.weights_of(train)) for train, _ in splits]
        self._alphas = (
            None if isinstance(alpha, str) else np.array([one.alpha for one in self._penalties])
        )
        size, n_rows = design.basis.n_coordinates, design.n_rows
        fits = len(splits) * size**2 <= max(MAX_GRAM_CELLS, (size + len(splits)) * n_rows)
        self.keeps_grams = fits and size <= max(n_rows, _MAX_KERNEL_COORDINATES)
        if self.keeps_grams:
            self._sum_grams()
        else:
            self._keep_rows()

    def errors(self, masks: NDArray[np.bool_]) -> Floats:
        """Give each mask's held-out squared error, averaged over the splits."""
        # A copy is always writable and contiguous, so each kernel compiles only once.
        masks, starts = np.array(masks, dtype=bool, order="C"), self.design.basis.starts
        if self._alphas is None:
            return np.array([self._error(np.flatnonzero(mask)) for mask in masks])
        if self.keeps_grams:
            return self.errors_until(masks, np.full(len(masks), -np.inf))
        most = min(_MAX_KERNEL_COORDINATES, *(one.n_rows for one in self._penalties))
        small = np.array([self._widths[mask].sum() <= most for mask in masks], dtype=bool)
        errors = np.empty(len(masks))
        errors[small] = errors_from_rows(
            masks[small], starts, self._data, self._weights, self._alphas
        )
        errors[~small] = [self._error(np.flatnonzero(mask)) for mask in masks[~small]]
        return errors

    @property
    def stops_early(self) -> bool:
        """Does it offer `errors_until`?"""
        return self.keeps_grams and self._alphas is not None

    def errors_until(self, masks: NDArray[np.bool_], bars: Floats) -> Floats:
        """Give the `errors` up to the first that is not above its bar."""
        assert self._alphas is not None
        starts = self.design.basis.starts
        return errors_from_grams(masks, starts, self._train, self._test, self._alphas, bars)

    def outputs(self, columns: Indices) -> list[Floats]:
        """Give the raw outputs for each split's test rows, `[row, class]` or `[row, 1]`."""
        design, outputs = self.design, []
        used, size = self._used(columns)
        for (_, test), ((coefficients, _), means) in zip(
            self.splits, self._fit(used, size), strict=True
        ):
            intercepts = design.target_means + means[size:] - means[:size] @ coefficients
            parts = [
                design.basis.transform(design.table, rows, columns) @ coefficients
                for rows in row_blocks(test, size)
            ]
            outputs.append(np.concatenate(parts) + intercepts)
        return outputs

    def _sum_grams(self) -> None:
        design, n_rows = self.design, self.design.n_rows
        tests = [design.moments(test) for _, test in self.splits]
        total = None
        if _covers_once([test for _, test in self.splits], n_rows):
            total = sum(tests)
        elif len(tests) > 2 and _covers_once(self.splits[0], n_rows):
            total = tests[0] + design.moments(self.splits[0][0])
        width = len(tests[0]) - 1
        self._train, self._test = np.empty((2, len(tests), width, width))
        self._means = np.empty((len(tests), width))
        for number, (split, test) in enumerate(zip(self.splits, tests, strict=True)):
            if total is not None and _covers_once(split, n_rows):
                train = total - test
            else:
                train = design.moments(split[0])
            self._means[number] = means = means_of(train)
            self._train[number] = gram_around(train, means)
            self._test[number] = gram_around(test, means) / test[-1, -1]

    def _keep_rows(self) -> None:
        design = self.design
        self._widths = np.diff(design.basis.starts)
        self._data = design.matrix(np.arange(design.n_rows)).T.copy()
        self._weights = np.array(
            [
                [np.bincount(rows, design.weights_of(rows), design.n_rows) for rows in split]
                for split in self.splits
            ]
        )
        self._weights[:, 1] /= self._weights[:, 1].sum(axis=1, keepdims=True)

    def _used(self, columns: Indices) -> tuple[Indices, int]:
        """List the coordinates of these columns and then the targets, and count the former."""
        basis = self.design.basis
        coordinates = basis.coordinates(columns)
        targets = basis.n_coordinates + np.arange(self.design.n_targets)
        return np.concatenate([coordinates, targets]), len(coordinates)

    def _fit(self, used: Indices, size: int) -> list[tuple[Solution, Floats]]:
        """Give the solution and the training means of each split."""
        if self.keeps_grams:
            grams, means = self._train[:, used[:, None], used], self._means[:, used]
            return [
                (penalty.solve_gram(grams[number], size), means[number])
                for number, penalty in enumerate(self._penalties)
            ]
        data = self._data[used]
        return [
            penalty.solve_rows(data.take(train, axis=1).T, self.design.weights_of(train), size)
            for penalty, (train, _) in zip(self._penalties, self.splits, strict=True)
        ]

    def _error(self, columns: Indices) -> float:
        used, size = self._used(columns)
        total, minus_identity = 0.0, -np.eye(self.design.n_targets)
        for number, ((coefficients, _), means) in enumerate(self._fit(used, size)):
            to_residuals = np.concatenate([coefficients, minus_identity])
            if self.keeps_grams:
                gram = self._test[number][used[:, None], used]
                total += max(np.vdot(to_residuals, gram @ to_residuals), 0.0)
            else:
                rows = np.flatnonzero(self._weights[number, 1])
                residuals = (to_residuals.T @ self._data[used]).T[rows] - means @ to_residuals
                total += self._weights[number, 1, rows] @ (residuals**2).sum(axis=1)
        return total / len(self.splits)


def _covers_once(parts: Sequence[Indices], n_rows: int) -> bool:
    if sum(map(len, parts)) != n_rows:
        return False
    seen = np.zeros(n_rows, dtype=bool)
    for rows in parts:
        seen[rows] = True
    return bool(seen.all())
