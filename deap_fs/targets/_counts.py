"""A target of counts, rates or amounts, which a model must predict above zero."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import xlogy

from deap_fs.kernels import RiskSets
from deap_fs.targets._quantity import Quantity
from deap_fs.targets._risk_sets import risk_sets
from deap_fs.targets._target import Floats

_FLOOR = 1e-9
"""A prediction counts as at least this share of the mean, so that no deviance is infinite."""


@dataclass(frozen=True)
class Counts(Quantity):
    """A quantity of at least 0. Models predict its log, and the loss is Poisson's deviance."""

    own_score = loss = "neg_mean_poisson_deviance"

    @cached_property
    def risk_sets(self) -> RiskSets:
        """The unit is that in which the variance equals the mean, so the user's does not matter."""
        mean = self.mean(self.values)
        unit = self.mean((self.values - mean) ** 2) / mean if np.ptp(self.values) and mean else 1.0
        return risk_sets(np.ones(len(self.values), np.intp), self.values / unit, self.row_weights)

    def losses(self, outputs: Floats) -> Floats:
        return poisson_deviance(self.values, outputs[..., 0])

    def link(self, logs: Floats, fitted: Floats, counts: Any = 1.0) -> Floats:
        weights = self.row_weights * counts
        fitted, values, weights = (one[weights > 0] for one in (fitted, self.values, weights))
        # Beyond the fitted range the exponential would let one wild row decide the deviance.
        low, high = fitted.min(), fitted.max()
        level = (weights @ values) / (weights @ np.exp(fitted - high))
        return (level * np.exp(logs.clip(low, high) - high))[:, None]


@dataclass(frozen=True)
class Amounts(Counts):
    """A quantity above 0, whose errors count in proportion: the loss is the gamma deviance."""

    loss = "neg_mean_gamma_deviance"

    def losses(self, outputs: Floats) -> Floats:
        return gamma_deviance(self.values, outputs[..., 0])


def poisson_deviance(values: Floats, predicted: Floats) -> Floats:
    predicted = _floored(values, predicted)
    return 2 * (xlogy(values, values / predicted) - values + predicted)


def gamma_deviance(values: Floats, predicted: Floats) -> Floats:
    ratios = values / _floored(values, predicted)
    return 2 * (ratios - 1 - np.log(ratios))


def _floored(values: Floats, predicted: Floats) -> Floats:
    return np.maximum(predicted, _FLOOR * (values.mean() or 1))
