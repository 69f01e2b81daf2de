"""Ridge models of a log hazard or a log rate: Cox's for survival, and Poisson's for counts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from deap_fs._errors import InputError
from deap_fs.kernels import RiskSets, cox_factors, fit_cox
from deap_fs.models._basis import Basis, Knots
from deap_fs.models._ridge import Alpha
from deap_fs.scoring import SCORES
from deap_fs.tables import Cases, Floats, Indices, Split, Table
from deap_fs.targets import Target, reweighted

_MIN_ALPHA = 1e-10
"""For each event. A smaller penalty would drown in the rounding of the information."""

_ALPHAS = 10.0 ** np.arange(4, -4.1, -0.25)
"""The penalties that "auto" tries, for each event."""


def fit_logs(data: Floats, rows: RiskSets, alpha: Alpha) -> tuple[Floats, Floats]:
    """Give the coefficients of `data[coordinate, row]`, and every row's log hazard.

    They minimise minus the log partial likelihood, plus `alpha / 2` times their squares. "auto"
    takes the penalty that makes the gradient at zero likeliest (empirical Bayes).
    """
    size, n_events, used = len(data), float(rows.totals.sum()), np.flatnonzero(rows.weights)
    if not size or not n_events:
        return np.zeros(size), np.zeros(data.shape[1])
    if size > len(used):  # The answer lies in the span of the rows, which is then smaller.
        products = data[:, used].T @ data
        values, vectors = np.linalg.eigh(products[:, used])
        kept = values > 1e-10 * values[-1]
        turn = vectors[:, kept] / np.sqrt(values[kept])
        coefficients, logs = fit_logs(turn.T @ products, rows, alpha)
        return data[:, used] @ (turn @ coefficients), logs
    gradient, by_row, by_step = cox_factors(data, np.zeros(data.shape[1]), rows)
    information = by_row @ by_row.T - by_step @ by_step.T
    if isinstance(alpha, str):
        values, vectors = np.linalg.eigh(information)
        values, alphas = np.maximum(values, 0), n_events * _ALPHAS[:, None]
        evidence = (gradient @ vectors) ** 2 / (values + alphas) - np.log1p(values / alphas)
        alpha = float(alphas[np.argmax(evidence.sum(axis=1)), 0])
        inverse = (vectors / (values + alpha)) @ vectors.T
    else:
        alpha = max(float(alpha), _MIN_ALPHA * n_events)
        inverse = np.linalg.inv(information + alpha * np.eye(size))
    coefficients = np.zeros(size)
    return coefficients, fit_cox(data, rows, alpha, inverse, coefficients)


@dataclass(frozen=True)
class CoxModel:
    """`fitted` are the log hazards of the rows of `target`."""

    basis: Basis
    coefficients: Floats
    target: Target
    fitted: Floats

    @classmethod
    def fit(cls, cases: Cases, knots: Knots, alpha: Alpha, robust: bool) -> "CoxModel":
        basis, rows = Basis.fit(cases.table, knots, robust), cases.target.risk_sets
        assert rows is not None
        coefficients, logs = fit_logs(basis.transform(cases.table).T.copy(), rows, alpha)
        return cls(basis, coefficients, cases.target, logs)

    def predict(self, table: Table) -> Floats:
        return self.target.link(self.basis.transform(table) @ self.coefficients, self.fitted)


class CoxRefits:
    """Fits any subset of the columns of `cases`, and gives its outputs for the `new` rows."""

    def __init__(self, cases: Cases, new: Table, knots: Knots, alpha: Alpha) -> None:
        self._basis, self._target = Basis.fit(cases.table, knots, True), cases.target
        self._data, self._new = (self._basis.transform(one).T.copy() for one in (cases.table, new))
        self._alpha = alpha

    def __call__(self, columns: Indices) -> Floats:
        used, rows = self._basis.coordinates(columns), self._target.risk_sets
        assert rows is not None
        coefficients, fitted = fit_logs(self._data[used], rows, self._alpha)
        return self._target.link(coefficients @ self._new[used], fitted)


class CoxScorer:
    """Scores subsets on fixed splits, as `RidgeScorer` does. Threads may share it."""

    def __init__(
        self, cases: Cases, splits: Sequence[Split], knots: Knots, alpha: Alpha, robust: bool
    ) -> None:
        self._basis, self._target = Basis.fit(cases.table, knots, robust), cases.target
        self._data, self._alpha = self._basis.transform(cases.table).T.copy(), alpha
        rows = cases.target.risk_sets
        assert rows is not None
        if not all(rows.weights[side].any() for split in splits for side in split):
            raise InputError("sample_weight is zero for all the rows on one side of a split.")
        self._counts = [np.bincount(train, minlength=cases.n_rows) for train, _ in splits]
        self._trains = [reweighted(rows, counts) for counts in self._counts]
        self._tests = [test for _, test in splits]
        self._tested = [cases.target.take(test) for test in self._tests]

    def errors(self, masks: NDArray[np.bool_]) -> Floats:
        """Give each mask's held-out loss, averaged over the splits."""
        value = SCORES[self._target.own_score].value
        totals = [sum(map(value, self._tested, self.outputs(np.flatnonzero(m)))) for m in masks]
        return -np.array(totals, dtype=float) / len(self._tests)

    def outputs(self, columns: Indices) -> list[Floats]:
        """Give the outputs for each split's test rows."""
        data, outputs = self._data[self._basis.coordinates(columns)], []
        for rows, counts, test in zip(self._trains, self._counts, self._tests, strict=True):
            logs = fit_logs(data, rows, self._alpha)[1]
            outputs.append(self._target.link(logs[test], logs, counts))
        return outputs
