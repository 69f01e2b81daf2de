"""The usual regression of each kind of target, for many small models at once.

`terms` are `[model, term, row]`. `weights` and the linear predictors `eta` are `[model, row]`, so
each model can leave out the rows that its own column lacks.
"""

from typing import Any, Protocol

import numpy as np

from deap_fs.tables import Floats
from deap_fs.targets import Target

_MAX_ETA = 300
"""Beyond this the exponential would overflow."""


class Likelihood(Protocol):
    """`start` is the intercept of a model without terms, or None if a model has no intercept."""

    start: float | None

    def derivatives(
        self, eta: Floats, terms: Floats, weights: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """Give each model's log likelihood, its gradient and its information matrix."""

    def influence(self, eta: Floats, term: Floats, weights: Floats) -> Floats:
        """Give each row's part of the gradient along `term[model, row]`."""


class LeastSquares:
    def __init__(self, target: Target) -> None:
        self._values, self.start = target.residuals()[:, 0], 0.0

    def derivatives(
        self, eta: Floats, terms: Floats, weights: Floats
    ) -> tuple[Floats, Floats, Floats]:
        left = self._values - eta
        weighted = left * weights
        return -np.vecdot(weighted, left) / 2, _sums(terms, weighted), _gram(terms, weights)

    def influence(self, eta: Floats, term: Floats, weights: Floats) -> Floats:
        return weights * term * (self._values - eta)


class Logistic:
    def __init__(self, target: Target) -> None:
        assert target.levels is not None
        share = np.clip(target.mean(target.levels), 1e-9, 1 - 1e-9)
        self._signs, self.start = 2 * target.levels - 1, float(np.log(share / (1 - share)))

    def derivatives(
        self, eta: Floats, terms: Floats, weights: Floats
    ) -> tuple[Floats, Floats, Floats]:
        right = self._right(eta)
        wrong = weights * (1 - right)
        value = np.vecdot(weights, np.log(right))
        return value, _sums(terms, wrong * self._signs), _gram(terms, wrong * right)

    def influence(self, eta: Floats, term: Floats, weights: Floats) -> Floats:
        return weights * term * self._signs * (1 - self._right(eta))

    def _right(self, eta: Floats) -> Floats:
        """Give the probability of each row's own class."""
        return 1 / (1 + np.exp(np.minimum(eta * -self._signs, _MAX_ETA)))


class Cox:
    """Cox's partial likelihood, with Breslow's handling of ties."""

    start = None

    def __init__(self, target: Any) -> None:
        self._events, durations = target.events, target.durations
        self._order = np.argsort(durations, kind="stable")
        ordered = durations[self._order]
        self._n_at_risk = len(ordered) - np.searchsorted(ordered, durations, "left")
        self._n_so_far = np.searchsorted(ordered, durations, "right")

    def derivatives(
        self, eta: Floats, terms: Floats, weights: Floats
    ) -> tuple[Floats, Floats, Floats]:
        eta, hazards, at_risk, events = self._hazards(eta, weights)
        expected = hazards * self._so_far(events / at_risk)
        means = self._at_risk(terms * hazards[:, None]) / at_risk[:, None]
        information = _gram(terms, expected) - _gram(means, events)
        return (
            np.vecdot(events, eta - np.log(at_risk)),
            _sums(terms, events - expected),
            information,
        )

    def influence(self, eta: Floats, term: Floats, weights: Floats) -> Floats:
        """These are the score residuals of Lin and Wei (1989)."""
        _, hazards, at_risk, events = self._hazards(eta, weights)
        means, jumps = self._at_risk(term * hazards) / at_risk, events / at_risk
        lived = term * self._so_far(jumps) - self._so_far(jumps * means)
        return events * (term - means) - hazards * lived

    def _hazards(self, eta: Floats, weights: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        eta = eta.clip(-_MAX_ETA, _MAX_ETA)
        hazards = weights * np.exp(eta)
        return eta, hazards, np.maximum(self._at_risk(hazards), 1e-200), weights * self._events

    def _at_risk(self, values: Floats) -> Floats:
        """Sum over the rows that last at least as long as each."""
        return values.take(self._order[::-1], -1).cumsum(-1).take(self._n_at_risk - 1, -1)

    def _so_far(self, values: Floats) -> Floats:
        """Sum over the rows that last at most as long as each."""
        return values.take(self._order, -1).cumsum(-1).take(self._n_so_far - 1, -1)


LIKELIHOODS: dict[str, Any] = {"change": LeastSquares, "odds ratio": Logistic, "hazard ratio": Cox}
"""By the name of a target's `effect`."""


def _sums(terms: Floats, per_row: Floats) -> Floats:
    return np.vecdot(terms, per_row[:, None])


def _gram(terms: Floats, weights: Floats) -> Floats:
    return (terms * weights[:, None]) @ terms.mT
