"""The variance of a sum over rows that may share a unit or be close in time."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from deap_fs.tables import Floats, Indices

_SHARED_TRAINING = 1.1
"""Cross-validated outputs share training rows, so the standard error is this much larger."""

_MIN_COSINES = 3


@dataclass(frozen=True)
class Spread:
    """`design_effect` is the variance over that of independent rows, and at least 1."""

    variance: float
    freedom: float
    design_effect: float

    @property
    def reach(self) -> float:
        """How many standard errors a 95% interval extends to each side."""
        return float(_SHARED_TRAINING * stdtrit(max(self.freedom, 1), 0.975))


@dataclass(frozen=True)
class Sample:
    """The rows' weights, which sum to 1, and their units and times, numbered without gaps."""

    weights: Floats
    unit: Indices
    time: Indices | None

    def n_units(self, weights: Floats | None = None) -> float:
        """Give Kish's effective number of units."""
        return effective_size(sums_by(self.unit, self.weights if weights is None else weights))

    def spread(self, influence: Floats) -> Spread:
        """Give the spread of the sum of the rows' `influence`, which is 0 in this sample."""
        independent = float(influence @ influence)
        shares = sums_by(self.unit, self.weights)
        # A heavy unit pulls the estimate towards itself, which hides part of its own deviation.
        totals = sums_by(self.unit, influence) / np.sqrt(np.maximum(1 - shares, 0.01))
        variance, freedom = float(totals @ totals), effective_size(shares) - 1
        if self.time is not None and self.time.max() > 0:
            serial, n_cosines = _serial_variance(sums_by(self.time, influence))
            # The variances by unit and by time each hold that of the rows once.
            variance = max(variance, serial, variance + serial - independent)
            freedom = min(freedom, n_cosines) if len(shares) > 1 else n_cosines
        return Spread(variance, freedom, max(variance / independent, 1) if independent else 1)

    def skewness(self, influence: Floats) -> float:
        """Give the skewness of the sum: 1 when one unit alone pulls it up."""
        totals = sums_by(self.unit, influence)
        if not (size := np.linalg.norm(totals)):
            return 0.0
        totals /= size
        return float((totals * totals) @ totals)


def sums_by(labels: Indices, values: Floats) -> Floats:
    return np.asarray(np.bincount(labels, values), dtype=float)


def effective_size(weights: Floats) -> float:
    return float(weights.sum() ** 2 / (weights @ weights))


def _serial_variance(totals: Floats) -> tuple[float, int]:
    """Estimate the variance of a series' sum from its slowest cosines, each a degree of freedom.

    The cosines must be slower than the series' memory, so a persistent series gets fewer.
    """
    length = len(totals)
    memory = np.clip(totals[1:] @ totals[:-1] / (totals @ totals or 1), 0, 0.99)
    wanted = min(0.4 * length ** (2 / 3), length * (1 - memory) / (1 + memory) / 5)
    n_cosines = min(max(int(wanted), _MIN_COSINES), length - 1)
    slowest = np.fft.rfft(np.concatenate([totals, totals[::-1]]))[1 : n_cosines + 1]
    return float((np.abs(slowest) ** 2).mean() / 2), n_cosines
