"""Scores of held-out predictions, with an interval that counts groups, not rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.special import stdtrit

from deap_fs._errors import InputError, Option
from deap_fs.evidence._intervals import score_interval
from deap_fs.scoring import (
    DECISIONS,
    SCORES,
    Score,
    probabilities,
    response,
    with_factors,
)
from deap_fs.stats import Sample
from deap_fs.tables import Floats, Folds, Indices, Target


@dataclass(frozen=True)
class Estimate:
    """Scores on held-out rows; higher is better. The interval is `score`'s, at 95%.

    `covariates` is the score of those alone. `scores` holds the like for each usual metric.
    A score that is not `meaningful` for the model stays in the JSON, but is not shown.
    """

    metric: str
    score: float
    interval: tuple[float, float]
    all_features: float
    baseline: float
    covariates: float | None = None
    scores: "dict[str, Estimate] | None" = None
    meaningful: bool = True

    @property
    def beats_guessing(self) -> bool:
        return self.interval[0] > self.baseline

    @property
    def hides_skill(self) -> bool:
        """Is accuracy no better than guessing, though the rows are ranked better than by chance?"""
        ranking = (self.scores or {}).get("roc_auc")
        return (
            self.metric == "accuracy"
            and not self.beats_guessing
            and bool(ranking and ranking.beats_guessing)
        )

    def as_dict(self, name: str) -> dict[str, Any]:
        scores = {metric: one._numbers(name) for metric, one in (self.scores or {}).items()}
        return {"metric": self.metric, **self._numbers(name), "scores": scores}

    def _numbers(self, name: str) -> dict[str, Any]:
        return {
            name: self.score,
            "interval": list(self.interval),
            "all_features": self.all_features,
            "baseline": self.baseline,
            **({} if self.covariates is None else {"covariates": self.covariates}),
        }


@dataclass(frozen=True)
class Outputs:
    """A model's outputs for the held-out rows, and their form for each score with a threshold.

    `given` are the outputs or, for the user's classifier, its three responses.
    """

    given: Floats
    decided: Mapping[str, Floats] = field(default_factory=dict)

    @property
    def plain(self) -> Floats:
        return probabilities(self.given)

    def for_score(self, score: Score) -> Floats:
        return score.read(self.decided.get(score.name, self.given))

    def decisions(self, score: Score) -> Floats:
        """Give outputs that are largest for the class that is predicted under this score."""
        return response(self.decided.get(score.name, self.given), DECISIONS)


def pool_outputs(by_fold: Sequence[Any], factors: Sequence[Mapping[str, Floats]]) -> Outputs:
    """Stack the folds' outputs. Each fold decides with the factors from its own training rows."""
    pairs = list(zip(by_fold, factors, strict=True))
    decided = {
        name: np.vstack([with_factors(outputs, own.get(name)) for outputs, own in pairs])
        for name in set().union(*factors)
    }
    return Outputs(np.vstack(by_fold), decided)


def estimate(
    folds: Folds, metric: Score, chosen: Outputs, every: Outputs, covariates: Outputs | None = None
) -> Estimate:
    """Score the answer's outputs beside those of all columns, in `metric` and the usual scores."""
    target, unit = folds.held_out()
    time = None if folds.cases.time is None else folds.cases.time[folds.held_out_rows]
    found = {}
    for score in (metric, *(SCORES[name] for name in target.usual_scores)):
        outputs = chosen.for_score(score)
        if score.name not in found and np.isfinite(value := score.value(target, outputs)):
            low, high = score_interval(score, target, outputs, unit, time, value)
            if np.isnan([low, high]).any():
                continue
            found[score.name] = Estimate(
                score.name,
                value,
                (low, high),
                score.value(target, every.for_score(score)),
                score.baseline(target),
                None if covariates is None else score.value(target, covariates.for_score(score)),
                meaningful=all(_suits(score, target, one.plain) for one in (chosen, every)),
            )
    if metric.name not in found:
        raise InputError(
            Option("scoring"),
            f" {metric.name!r} has no value on the held-out rows; drop or merge the rare classes, "
            "or choose another.",
        )
    return replace(found[metric.name], scores=found)


def _suits(score: Score, target: Target, outputs: Floats) -> bool:
    """One neighbour gives no probabilities to rank by, and one of 0 has an infinite log loss."""
    if score.name == "neg_log_loss":
        return bool(outputs[np.arange(len(outputs)), target.values].all())
    return score.name not in ("roc_auc", "average_precision") or outputs.max(axis=1).min() < 1


def held_out_sample(folds: Folds) -> Sample:
    """Say how the folds' held-out rows are weighted, and how they depend on each other."""
    (target, unit), time = folds.held_out(), folds.cases.time
    if time is not None:
        time = np.unique(time[folds.held_out_rows], return_inverse=True)[1]
    return Sample(target.row_weights / target.row_weights.sum(), unit, time)


def clearly_better(target: Target, unit: Indices, chosen: Floats, plain: Floats) -> bool:
    """Is the paired gain in hits, or in squared error, more than its own noise (one-sided, 5%)?"""
    if target.n_classes:
        chosen, plain = response(chosen, DECISIONS), response(plain, DECISIONS)
        gain = 1.0 * (chosen.argmax(axis=1) == target.values) - (
            plain.argmax(axis=1) == target.values
        )
    else:
        gain = (plain[:, 0] - target.values) ** 2 - (chosen[:, 0] - target.values) ** 2
    gain = gain if target.weights is None else gain * target.weights
    return bool(gain.mean() > stdtrit(unit.max(), 0.95) * np.sqrt(_variance_of_mean(gain, unit)))


def _variance_of_mean(values: Floats, unit: Indices) -> float:
    totals = np.bincount(unit, values - values.mean())
    return float(totals @ totals / len(values) ** 2 * len(totals) / (len(totals) - 1))
