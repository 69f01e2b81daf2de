"""Scores of held-out predictions, with an interval that counts groups, not rows."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import stdtrit

from deap_fs._errors import InputError
from deap_fs.scoring import Score
from deap_fs.tables import Floats, Indices, Target

_BOOTSTRAPS = 200


@dataclass(frozen=True)
class Estimate:
    """Scores on held-out rows; higher is better. The interval is `score`'s, at 95%."""

    metric: str
    score: float
    interval: tuple[float, float]
    all_features: float
    baseline: float

    @property
    def beats_guessing(self) -> bool:
        return self.interval[0] > self.baseline

    def as_dict(self, name: str) -> dict[str, Any]:
        return {
            "metric": self.metric,
            name: self.score,
            "interval": list(self.interval),
            "all_features": self.all_features,
            "baseline": self.baseline,
        }


def estimate(
    target: Target, unit: Indices, chosen: Floats, plain: Floats, score: Score
) -> Estimate:
    """Score the answer's outputs `chosen` beside `plain`, those of all columns at equal weight.

    `unit` numbers the independent units, which are the groups or else the rows.
    """
    value = score.value(target, chosen)
    if score.name == "accuracy":
        low, high = _wilson(chosen.argmax(axis=1) == target.values, unit)
    else:
        low, high = _bootstrap(lambda rows: score.value(target.take(rows), chosen[rows]), unit)
    interval = (min(low, value), max(high, value))
    return Estimate(score.name, value, interval, score.value(target, plain), score.baseline(target))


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
