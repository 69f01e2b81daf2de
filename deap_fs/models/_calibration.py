"""Probabilities from a linear model's raw outputs for classes."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from deap_fs.kernels import fit_softmax
from deap_fs.tables import Floats, Target


@dataclass(frozen=True)
class Calibration:
    """Platt's scaling, with one slope for all classes. Least squares alone is too timid."""

    intercepts: Floats
    slope: float

    @classmethod
    def fit(cls, target: Target, raw: Floats) -> Self:
        """Learn from outputs for rows that the model was not fitted on."""
        weights = np.ones(len(raw)) if target.weights is None else np.array(target.weights)
        found = fit_softmax(np.array(raw, order="C"), np.array(target.values, np.intp), weights)
        return cls(found[:-1], float(found[-1]))

    def probabilities(self, raw: Floats) -> Floats:
        logs = self.slope * raw.T + self.intercepts[:, None]
        odds = np.exp(logs - logs.max(axis=0))
        return (odds / odds.sum(axis=0)).T
