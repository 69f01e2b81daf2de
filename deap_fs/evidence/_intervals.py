"""95% intervals for scores of held-out outputs.

A score between two ends gets Wilson's interval on an effective number of rows. A loss gets an
interval on the log scale, stretched towards the large losses that a sample tends to miss.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from deap_fs.evidence._bootstrap import bootstrap, try_score
from deap_fs.scoring import Score
from deap_fs.stats import Flags, Sample, Spread, auc_influence, effective_size, precision_influence
from deap_fs.tables import Floats, Indices, Target
from deap_fs.targets import Classes, Survival, gamma_deviance, poisson_deviance

Interval = tuple[float, float]

_CORNISH_FISHER = (2 * 1.96**2 + 1) / 6
"""The standard errors by which a skewness of 1 moves the 97.5% quantile of a t statistic."""

_DOUBT, _MAX_FEARED_RATIO = 8, 12
"""Set by simulation, to cover the absolute and squared errors of log-normal targets."""


def score_interval(
    score: Score,
    target: Target,
    outputs: Floats,
    unit: Indices,
    time: Indices | None = None,
    value: float | None = None,
) -> Interval:
    """Give a 95% interval for `score.value(target, outputs)`, which is `value` if that is known.

    `unit` numbers the independent units. With `time`, rows close in time may be alike too.
    Both ends are NaN if the score has no value on these rows, or on hardly any resample of them.
    """
    weights = np.ones(len(unit)) if target.weights is None else target.weights
    if len(rows := np.flatnonzero(weights)) < len(weights):
        target, outputs = target.take(rows), outputs[rows]
    time = None if time is None else _renumbered(time[rows])
    sample = Sample(weights[rows] / weights.sum(), _renumbered(unit[rows]), time)
    value = score.value(target, outputs) if value is None else value
    if not np.isfinite(value):
        return np.nan, np.nan
    method = _METHODS.get(score.name, partial(_black_box, score))
    low, high = method(value, target, outputs, sample)
    return float(np.minimum(low, value)), float(np.maximum(high, value))


def _renumbered(labels: Indices) -> Indices:
    return np.unique(labels, return_inverse=True)[1]


def _wilson(share: float, size: float, reach: float) -> Interval:
    share, pull = min(max(share, 0), 1), reach**2 / size
    centre, half = share + pull / 2, np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return max((centre - half) / (1 + pull), 0), min((centre + half) / (1 + pull), 1)


def _hit_rate(hits: Flags, weights: Floats, sample: Sample) -> tuple[float, float, Floats]:
    """Give the share of hits, the number of independent rows it is worth, and their influence."""
    weights = weights / weights.sum()
    share = float(weights @ hits)
    influence = weights * (hits - share)
    if np.ptp(1 * hits[weights > 0]) == 0:
        return share, sample.n_units(weights), 0 * influence
    size = share * (1 - share) / max(sample.spread(influence).variance, 1e-300)
    return share, min(size, effective_size(weights)), influence


def _accuracy(value: float, target: Target, outputs: Floats, sample: Sample) -> Interval:
    _, size, influence = _hit_rate(outputs.argmax(axis=1) == target.values, sample.weights, sample)
    return _wilson(value, size, sample.spread(influence).reach)


def _balanced_accuracy(value: float, target: Target, outputs: Floats, sample: Sample) -> Interval:
    """Add up the classes' Wilson intervals in squares (Zou and Donner's method)."""
    hits, classes = outputs.argmax(axis=1) == target.values, np.unique(target.values)
    margins, total, apart = [], np.zeros(len(hits)), 0.0
    for label in classes:
        share, size, influence = _hit_rate(hits, sample.weights * (target.values == label), sample)
        spread = sample.spread(influence)
        margins.append(np.subtract(_wilson(share, size, spread.reach), share))
        total, apart = total + influence, apart + spread.variance
    # Within a unit, the hits of different classes may go together.
    together = max(sample.spread(total).variance / apart, 1) if apart else 1
    below, above = np.linalg.norm(margins, axis=0) * np.sqrt(together) / len(classes)
    return max(value - below, 0), min(value + above, 1)


def _of_ranks(
    is_auc: bool, value: float, target: Target, outputs: Floats, sample: Sample
) -> Interval:
    weights, present = sample.weights, np.unique(target.values)
    if len(present) < 2:
        return 0.0, 1.0
    assert isinstance(target, Classes)
    classes = np.intersect1d(present, target.scored)
    if not len(classes):
        return 0.0, 1.0
    influence_of = auc_influence if is_auc else precision_influence
    influence, scarcity = np.zeros(len(weights)), 0.0
    for label in classes:
        positive = target.values == label
        influence += influence_of(positive, outputs[:, label], weights) / len(classes)
        count = sample.n_units if value > 1 - 1e-12 else effective_size
        own, rest = count(weights * positive), count(weights * ~positive)
        if is_auc:
            scarcity += (1 / own + 1 / rest) / 3
        else:  # Positives that come in runs are worth less than their number.
            runs = sample.spread(weights * (positive - weights @ positive)).design_effect
            scarcity += runs**0.7 / (1.5 * own)
    # A few lucky rows of a rare class show too little spread, so their number limits the size.
    spread, size = sample.spread(influence), len(classes) ** 2 / scarcity
    if spread.variance > 1e-20 and 0 < value < 1:
        size = min(size, value * (1 - value) / spread.variance)
    return _wilson(value, size, spread.reach)


def _concordance(value: float, target: Target, outputs: Floats, sample: Sample) -> Interval:
    """The spread is the infinitesimal jackknife's, and the number of events limits the size."""
    assert isinstance(target, Survival)
    spread = sample.spread(target.concordance(outputs)[1])
    count = sample.n_units if value > 1 - 1e-12 else effective_size
    size = 3 * count(sample.weights * target.events)  # As for an AUC with few positive rows.
    if spread.variance > 1e-20 and 0 < value < 1:
        size = min(size, value * (1 - value) / spread.variance)
    return _wilson(value, size, spread.reach)


def _deviance(
    deviance: Any, value: float, target: Target, outputs: Floats, sample: Sample
) -> Interval:
    guess = sample.weights @ deviance(target.values, target.guess())
    low, high = _mean_loss(deviance(target.values, outputs[:, 0]).clip(0), guess, sample)
    return -high, -low


def _stretched(spread: Spread, skewness: float, allowance: float = 2) -> float:
    """Give the margin on the side of a long tail.

    A sample understates its skewness, so Cornish and Fisher's term is multiplied by `allowance`.
    """
    skewness = min(max(skewness, 0) * np.sqrt(spread.design_effect), 1)
    reach = spread.reach + allowance * skewness * _CORNISH_FISHER
    return float(reach * np.sqrt(spread.variance))


def _relative(losses: Floats, sample: Sample) -> Floats:
    """Give each row's influence on the log of the mean loss."""
    return sample.weights * (losses / (sample.weights @ losses) - 1)


def _unseen(sample: Sample) -> float:
    """Give the share of units that may fail although none here did: the rule of three."""
    return min(3 / sample.n_units(), 1)


def _mean_loss(losses: Floats, guess: float, sample: Sample, doubt: float = 0) -> Interval:
    """Bound the mean of `losses`. `guess` is the loss of a row that is merely guessed."""
    mean = float(sample.weights @ losses)
    if mean <= 1e-24 * guess:
        return 0.0, _unseen(sample) * guess
    influence = _relative(losses, sample)
    spread = sample.spread(influence)
    below = spread.reach * np.sqrt(spread.variance)
    skewness = sample.skewness(influence)
    # Where a few units hold much of the loss, far larger ones are likely to have been missed.
    feared = min(_stretched(spread, skewness, doubt * skewness), np.log(_MAX_FEARED_RATIO))
    above = max(_stretched(spread, skewness), feared)
    return mean * np.exp(-below), mean * np.exp(above)


def _log_loss(value: float, target: Target, outputs: Floats, sample: Sample) -> Interval:
    chances = outputs[np.arange(len(outputs)), target.values]
    guess = np.log(max(target.n_classes, 2))
    low, high = _mean_loss(-np.log(np.clip(chances, np.finfo(float).eps, 1)), guess, sample)
    return -max(high, _unseen(sample) * guess - value), -low


def _squared_error(value: float, target: Target, outputs: Floats, sample: Sample) -> Interval:
    """The squared error is (1 - R²) times the variance, so it can be no worse than they allow.

    Their margins add in squares, on the log scale.
    """
    squares = (target.values - sample.weights @ target.values) ** 2
    variance, error = float(sample.weights @ squares), -value
    low, high = _mean_loss((outputs[:, 0] - target.values) ** 2, variance, sample, 2 * _DOUBT)
    if 1e-12 * variance < error and np.ptp(target.values):
        share = (1 - _r2(1 - error / variance, target, outputs, sample)[0]) * variance / error
        spread = _mean_loss(squares, variance, sample, 2 * _DOUBT)[1] / variance
        high = min(high, error * np.exp(np.hypot(np.log(share), np.log(spread))))
    return -high, -low


def _root_squared_error(value: float, target: Target, outputs: Floats, sample: Sample) -> Interval:
    high, low = np.sqrt(np.abs(_squared_error(-(value**2), target, outputs, sample)))
    return -high, -low


def _absolute_error(value: float, target: Target, outputs: Floats, sample: Sample) -> Interval:
    guess = sample.weights @ np.abs(target.values - sample.weights @ target.values)
    low, high = _mean_loss(np.abs(outputs[:, 0] - target.values), guess, sample, _DOUBT)
    return -high, -low


def _r2(value: float, target: Target, outputs: Floats, sample: Sample) -> Interval:
    """Bound log(1 - R²), the log of the squared error less the log of the variance."""
    if not np.ptp(target.values):
        return value, value
    if value >= 1:
        return 1 - _unseen(sample), 1.0
    errors = _relative((outputs[:, 0] - target.values) ** 2, sample)
    influence = errors - _relative((target.values - sample.weights @ target.values) ** 2, sample)
    spread = sample.spread(influence)
    # Large errors cancel in the ratio where they also make the variance, but the next may not.
    worse = _stretched(spread, max(sample.skewness(errors), sample.skewness(influence)))
    better = _stretched(spread, max(sample.skewness(errors) / 2, -sample.skewness(influence)))
    return 1 - (1 - value) * np.exp(worse), 1 - (1 - value) * np.exp(-better)


def _black_box(
    score: Score, value: float, target: Target, outputs: Floats, sample: Sample
) -> Interval:
    """Take the spread from a bootstrap, and the range from right and from wrong outputs."""
    draws, spread = bootstrap(score, target, outputs, sample)
    if len(draws) < 10:
        return np.nan, np.nan
    truth = target.as_outputs()
    best = np.nanmax([try_score(score, target, truth), value, draws.max()])
    if target.n_classes:
        wrong = try_score(score, target, (1 - truth) / max(target.n_classes - 1, 1))
        worst = np.nanmin([wrong, value, draws.min()])
        if best == worst:
            return value, value
        share = (value - worst) / (best - worst)
        # A perfect score shows no spread. It may rest on a rare class, or on a rare prediction.
        marks = [*truth.T, *(outputs.argmax(axis=1) == np.arange(target.n_classes)[:, None])]
        size = min(sample.n_units(sample.weights * column) for column in marks if column.any())
        if spread.variance > 1e-20 and 0 < share < 1:
            size = share * (1 - share) * (best - worst) ** 2 / spread.variance
        low, high = _wilson(share, size, spread.reach)
        return worst + low * (best - worst), worst + high * (best - worst)
    if (gap := best - value) <= 0:
        guess = try_score(score, target, np.full(truth.shape, sample.weights @ target.values))
        return value - _unseen(sample) * np.nan_to_num(abs(best - guess)), best
    squares = (outputs[:, 0] - target.values) ** 2
    skewness = sample.skewness(sample.weights * (squares - sample.weights @ squares))
    below = min(_stretched(spread, skewness) / gap, 20)
    above = spread.reach * np.sqrt(spread.variance) / gap
    return best - gap * np.exp(below), best - gap * np.exp(-above)


_METHODS: dict[str, Callable[[float, Target, Floats, Sample], Interval]] = {
    "accuracy": _accuracy,
    "balanced_accuracy": _balanced_accuracy,
    "roc_auc": partial(_of_ranks, True),
    "average_precision": partial(_of_ranks, False),
    "neg_log_loss": _log_loss,
    "concordance": _concordance,
    "neg_mean_poisson_deviance": partial(_deviance, poisson_deviance),
    "neg_mean_gamma_deviance": partial(_deviance, gamma_deviance),
    "r2": _r2,
    "neg_mean_absolute_error": _absolute_error,
    "neg_mean_squared_error": _squared_error,
    "neg_root_mean_squared_error": _root_squared_error,
}
