"""Scores of held-out predictions, with an interval that counts groups, not rows."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import stdtrit
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer, get_scorer_names

from deap_fs.study._results import Estimate
from deap_fs.tables._cases import Target
from deap_fs.tables._errors import InputError
from deap_fs.tables._table import Floats, Indices

_BOOTSTRAPS = 200


def estimate(
    target: Target, unit: Indices, chosen: Floats, plain: Floats, scoring: Any
) -> Estimate:
    """Score the answer's outputs `chosen` beside `plain`, those of all columns at equal weight.

    The metric is `scoring` if scikit-learn knows it by name, and otherwise accuracy or R².
    The baseline is the best constant for these very rows, so chance cannot look better than it.
    """
    usual = "accuracy" if target.n_classes else "r2"
    metric = scoring if isinstance(scoring, str) and scoring in get_scorer_names() else usual
    score, rows = _scorer(metric, target), np.arange(len(unit))
    truth = np.eye(target.n_classes)[target.values] if target.n_classes else target.values[:, None]
    constant = np.broadcast_to(truth.mean(axis=0), chosen.shape)
    value = score(chosen, rows)
    if metric == "accuracy":
        low, high = _wilson(chosen.argmax(axis=1) == target.values, unit)
    else:
        low, high = _bootstrap(lambda rows: score(chosen, rows), unit)
    interval = (min(low, value), max(high, value))
    return Estimate(metric, value, interval, score(plain, rows), score(constant, rows))


def clearly_better(target: Target, unit: Indices, chosen: Floats, plain: Floats) -> bool:
    """Is the paired gain in hits, or in squared error, more than its own noise (one-sided, 5%)?"""
    if target.n_classes:
        gain = 1.0 * (chosen.argmax(axis=1) == target.values) - (
            plain.argmax(axis=1) == target.values
        )
    else:
        gain = (plain[:, 0] - target.values) ** 2 - (chosen[:, 0] - target.values) ** 2
    return bool(gain.mean() > stdtrit(unit.max(), 0.95) * np.sqrt(_variance_of_mean(gain, unit)))


def _variance_of_mean(values: Floats, unit: Indices) -> float:
    totals = np.bincount(unit, values - values.mean())
    return float(totals @ totals / len(values) ** 2 * len(totals) / (len(totals) - 1))


def _wilson(hits: Any, unit: Indices) -> tuple[float, float]:
    """Wilson's interval, on as many independent rows as the spread between units is worth."""
    p, n_units = hits.mean(), unit.max() + 1
    variance = _variance_of_mean(hits.astype(float), unit)
    n = min(len(hits), p * (1 - p) / variance) if variance > 0 else n_units
    z = stdtrit(n_units - 1, 0.975)
    centre, half = p + z**2 / (2 * n), z * np.sqrt(p * (1 - p) / n + z**2 / (4 * n**2))
    low, high = np.clip(np.array([centre - half, centre + half]) / (1 + z**2 / n), 0, 1)
    return float(low), float(high)


def _bootstrap(score: Callable[[Indices], float], unit: Indices) -> tuple[float, float]:
    rng, n_units, rows = np.random.default_rng(0), unit.max() + 1, np.arange(len(unit))
    scores = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for _ in range(_BOOTSTRAPS):
            copies = np.bincount(rng.integers(n_units, size=n_units), minlength=n_units)
            try:
                scores.append(score(np.repeat(rows, copies[unit])))
            except ValueError:  # This draw lacks a class that the metric needs.
                continue
    if not np.isfinite(scores).any():
        raise InputError(
            "The scoring has no value on resamples of the held-out rows; drop or merge the rare "
            "classes, or choose another scoring."
        )
    low, high = np.nanpercentile(scores, [2.5, 97.5])
    return float(low), float(high)


def _scorer(metric: str, target: Target) -> Callable[[Floats, Indices], float]:
    def score(outputs: Floats, rows: Indices) -> float:
        values = target.values[rows]
        if metric == "accuracy":
            return float((outputs[rows].argmax(axis=1) == values).mean())
        # scikit-learn's own versions of these two refuse labels such as 0.5, or an absent class.
        if metric == "balanced_accuracy":
            counts = np.bincount(values)
            hits = np.bincount(values, outputs[rows].argmax(axis=1) == values)
            return float((hits[counts > 0] / counts[counts > 0]).mean())
        if metric == "neg_log_loss":
            return float(np.log(np.maximum(outputs[rows, values], np.finfo(float).eps)).mean())
        if metric == "r2":
            error = ((outputs[rows, 0] - values) ** 2).mean()
            # Where the target does not vary, there is nothing to explain.
            return float(1 - error / values.var()) if np.ptp(values) else 0.0
        model = _Classified(target.classes) if target.n_classes else _Regressed()
        return float(get_scorer(metric)(model, outputs[rows], target.labels[rows]))

    return score


class _Classified(ClassifierMixin, BaseEstimator):
    """Lets a scikit-learn scorer read probabilities that are already there."""

    def __init__(self, classes: Any) -> None:
        self.classes = self.classes_ = classes

    def predict(self, outputs: Floats) -> Any:
        return self.classes[outputs.argmax(axis=1)]

    def predict_proba(self, outputs: Floats) -> Floats:
        return outputs


class _Regressed(RegressorMixin, BaseEstimator):
    def predict(self, outputs: Floats) -> Floats:
        return outputs[:, 0]
