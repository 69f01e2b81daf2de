"""Is a candidate needed? Two tests on the held-out rows, and both must say so.

The judge's loss must rise without it. And the judge's outputs must tell something that a flexible
model of the other columns does not, or the candidate is only a handy form of those.
"""

import numpy as np
from scipy.special import stdtr

from deap_fs.evidence._roles_rival import Rebuilt
from deap_fs.evidence._spread import Sample
from deap_fs.scoring import squared_errors
from deap_fs.tables import Floats, Target

MARGIN = 0.005
"""A smaller rise, as a share of the constant guess's loss, does not count."""

_TAIL = 3.0
"""Errors count less than their square from about this many times the median error."""


def news(target: Target, outputs: Floats, without: Floats, rival: Rebuilt) -> Floats:
    """Give each row's share in the covariance of `outputs` and the target, given the rivals."""
    first = 1 if target.n_classes == 2 else 0
    known = np.hstack([np.ones((len(outputs), 1)), rival.outputs[:, first:], without[:, first:]])
    sides = np.hstack([target.as_outputs()[:, first:], outputs[:, first:]])
    left = sides - known @ np.linalg.lstsq(known, sides, rcond=1e-9)[0]
    errors, extra = np.hsplit(left, 2)
    return np.vecdot(errors, extra)


def rise_p_value(target: Target, outputs: Floats, without: Floats, sample: Sample) -> float:
    """Test the rise in loss, less the margin."""
    guess = np.broadcast_to(target.mean(target.as_outputs()), outputs.shape)
    errors = np.array([squared_errors(target, one) for one in (outputs, without, guess)])
    if not target.n_classes and (scale := _TAIL**2 * np.median(errors[:2])):
        errors = np.sqrt(1 + errors / scale) - 1
    return mean_p_value(errors[1] - errors[0] - MARGIN * (sample.weights @ errors[2]), sample)


def mean_p_value(values: Floats, sample: Sample) -> float:
    """Test that the rows' values are above 0 on average."""
    mean = sample.weights @ values
    spread = sample.spread(sample.weights * (values - mean))
    if mean <= 0 or spread.freedom < 1:
        return 1.0
    return float(stdtr(spread.freedom, -mean / np.sqrt(max(spread.variance, 1e-300))))
