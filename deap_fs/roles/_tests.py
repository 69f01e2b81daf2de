"""Is a candidate needed? Two tests on the held-out rows, and both must say so.

The judge's loss must rise without it. And the judge's outputs must tell something that a flexible
model of the other columns does not, or the candidate is only a handy form of those.
"""

import numpy as np
from scipy.special import stdtr

from deap_fs.roles._stepwise import Stepwise
from deap_fs.scoring import squared_errors
from deap_fs.stats import Sample, Span, standardized
from deap_fs.tables import Floats, Indices, Target

MARGIN = 0.005
"""A smaller rise, as a share of the constant guess's loss, does not count."""

_MAX_REBUILT = 6
_UNCLIPPED = 0.95

_TAIL = 3.0
"""Errors count less than their square from about this many times the median error."""


class Rival:
    """The flexible model of one fold, without the `banned` columns of the fold's `subset`."""

    def __init__(self, model: Stepwise, train: Target, subset: Indices, banned: Indices) -> None:
        truth, rest = train.as_outputs(), model.plain(np.setdiff1d(subset, banned))
        self._first = 1 if train.n_classes else 0  # One class follows from the others.
        added, _ = model.select(truth, banned, rest)
        self.replacements = model.columns(added)
        # The terms that rebuild the banned columns are found more surely than the target's own.
        lost = model.train[model.plain(np.intersect1d(subset, banned))].T
        makers, _ = model.select(lost, banned)
        outputs = model.predict(truth, rest + added + makers)[:, self._first :]
        known = [outputs, model.predict(lost[:, :_MAX_REBUILT], makers)]
        if train.n_classes:  # Probabilities level off, and least squares does not.
            known.append(np.tanh(4 * outputs - 2))
        self._known = np.hstack(known)

    def news(self, target: Target, outputs: Floats, without: Floats) -> Floats:
        """Give each held-out row's part in the covariance of the judge's `outputs` and the target.

        What this model knows is taken out of both, and so are the judge's outputs `without`.
        """
        known = np.hstack([self._known, without[:, self._first :]])
        sides = np.hstack([target.as_outputs()[:, self._first :], outputs[:, self._first :]])
        span = Span.of(standardized(known.T), target.weights)
        left = span.residuals(sides.T)
        if not target.n_classes:  # A few wild rows would drown the rest.
            limits = np.quantile(np.abs(left), _UNCLIPPED, axis=1)[:, None]
            left = span.residuals(left.clip(-limits, limits))
        errors, extra = np.vsplit(left, 2)
        return np.vecdot(errors.T, extra.T)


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
