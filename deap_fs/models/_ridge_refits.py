"""Ridge regression on many subsets of one table, each predicting the same new rows."""

import numpy as np

from deap_fs.models._basis import Knots, row_blocks
from deap_fs.models._calibration import Calibration
from deap_fs.models._design import Design, gram_around, means_of
from deap_fs.models._ridge import Alpha, Penalty
from deap_fs.tables import Cases, Floats, Indices, Table, subsample

_CALIBRATION_ROWS = 1500
"""The calibration has only a slope and the intercepts to learn."""


class RidgeRefits:
    """Call it with some columns of `cases` to get the outputs for the rows of `new`.

    The penalty and the calibration are learned from `cases` alone.
    """

    def __init__(self, cases: Cases, new: Table, knots: Knots, alpha: Alpha) -> None:
        self._design = design = Design.of(cases, knots, True, cases.target.weights)
        self._new, rows = (
            Table(new.schema, np.ascontiguousarray(new.values)),
            np.arange(cases.n_rows),
        )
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
        design, basis = self._design, self._design.basis
        coordinates = basis.coordinates(columns)
        size = len(coordinates)
        used = np.append(coordinates, basis.n_coordinates + np.arange(design.n_targets))
        if self._gram is None:
            fit, means = self._penalty.solve_rows(self._matrix[:, used], self._weights, size)
        else:
            fit = self._penalty.solve_gram(self._gram[used[:, None], used], size)
            means = self._means[used]
        intercepts = design.target_means + means[size:] - means[:size] @ fit.coefficients

        def outputs(table: Table, rows: Indices) -> Floats:
            blocks = (basis.transform(table, part, columns) for part in row_blocks(rows, size))
            return np.concatenate([block @ fit.coefficients for block in blocks]) + intercepts

        raw = outputs(self._new, np.arange(len(self._new.values)))
        if not self._target.n_classes:
            return raw
        # A row's own fit is too good. Leaving it out would divide its residual by 1 - leverage.
        leverage = min((1 + fit.degrees_of_freedom) / self._penalty.n_rows, 1 - 1e-6)
        residuals = self._target.residuals(outputs(design.table, self._sample))
        left_out = self._target.as_outputs() - residuals / (1 - leverage)
        return Calibration.fit(self._target, left_out).probabilities(raw)
