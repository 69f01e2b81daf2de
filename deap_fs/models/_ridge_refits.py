"""Ridge regression on many subsets of one table, with probabilities that need no inner folds."""

from dataclasses import dataclass

import numpy as np

from deap_fs.models._basis import Basis, Knots, row_blocks
from deap_fs.models._calibration import Calibration
from deap_fs.models._design import Design, gram_around, means_of
from deap_fs.models._ridge import Alpha, Penalty
from deap_fs.tables import Cases, Floats, Indices, Table, subsample

_CALIBRATION_ROWS = 1000
"""The calibration has only a slope and the intercepts to learn."""


@dataclass(frozen=True)
class SubsetRidge:
    """A model of some `columns` of a table. Its methods take tables with all the columns."""

    basis: Basis
    columns: Indices
    coefficients: Floats
    intercepts: Floats
    calibration: Calibration | None = None

    def predict(self, table: Table, rows: Indices | None = None) -> Floats:
        rows = np.arange(len(table.values)) if rows is None else rows
        parts = row_blocks(rows, len(self.coefficients))
        raw = [
            self.basis.transform(table, part, self.columns) @ self.coefficients for part in parts
        ]
        return self._outputs(np.concatenate(raw) + self.intercepts)

    def scrambled(self, table: Table, donors: Indices) -> Floats:
        """Predict the rows unchanged, and then with each column in turn replaced from `donors`."""
        points = self.basis.transform(table, None, self.columns)
        ends = np.cumsum(np.diff(self.basis.starts)[self.columns])[:-1]
        parts = zip(np.split(points, ends, axis=1), np.split(self.coefficients, ends), strict=True)
        terms = [part @ coefficients for part, coefficients in parts]
        raw = sum(terms, self.intercepts)
        return np.array(
            [self._outputs(one) for one in (raw, *(raw + (t[donors] - t) for t in terms))]
        )

    def _outputs(self, raw: Floats) -> Floats:
        return raw if self.calibration is None else self.calibration.probabilities(raw)


class RidgeRefits:
    """Call it with some columns of `cases` to get the outputs for the rows of `new`.

    The penalty and the calibration are learned from `cases` alone.
    """

    def __init__(self, cases: Cases, new: Table, knots: Knots, alpha: Alpha) -> None:
        self._design = design = Design.of(cases, knots, True, cases.target.weights)
        self._new = Table(new.schema, np.ascontiguousarray(new.values))
        rows = np.arange(cases.n_rows)
        self._weights = design.weights_of(rows)
        self._penalty = Penalty.of(alpha, self._weights)
        self._sample = subsample(cases, rows, _CALIBRATION_ROWS, np.random.default_rng(0))
        self._target = cases.target.take(self._sample)
        self._gram: Floats | None = None
        if design.basis.n_coordinates > cases.n_rows:
            self._matrix = design.matrix(rows)
        else:
            moments = design.moments(rows)
            self._means = means_of(moments)
            self._gram = gram_around(moments, self._means)

    def __call__(self, columns: Indices) -> Floats:
        return self.fit(columns).predict(self._new)

    def fit(self, columns: Indices) -> SubsetRidge:
        design, basis = self._design, self._design.basis
        size = len(coordinates := basis.coordinates(columns))
        used = np.append(coordinates, basis.n_coordinates + np.arange(design.n_targets))
        if self._gram is None:
            fit, means = self._penalty.solve_rows(self._matrix[:, used], self._weights, size)
        else:
            fit = self._penalty.solve_gram(self._gram[used[:, None], used], size)
            means = self._means[used]
        intercepts = design.target_means + means[size:] - means[:size] @ fit.coefficients
        model = SubsetRidge(basis, columns, fit.coefficients, intercepts)
        if not self._target.n_classes:
            return model
        # A row's own fit is too good. Leaving it out would divide its residual by 1 - leverage.
        leverage = min((1 + fit.degrees_of_freedom) / self._penalty.n_rows, 1 - 1e-6)
        truth, fitted = self._target.as_outputs(), model.predict(design.table, self._sample)
        calibration = Calibration.fit(self._target, truth + (fitted - truth) / (1 - leverage))
        return SubsetRidge(basis, columns, fit.coefficients, intercepts, calibration)
