"""The values of the built-in scores. Each honours the target's sample weights.

They need no scikit-learn, and unlike its own they accept labels such as 0.5 and an absent class.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from deap_fs._errors import InputError, Option
from deap_fs.stats import rank_levels
from deap_fs.tables import Floats
from deap_fs.targets import (
    Classes,
    Survival,
    Target,
    gamma_deviance,
    partial_loss,
    poisson_deviance,
)


def accuracy(target: Target, outputs: Floats) -> float:
    return float(target.mean(outputs.argmax(axis=1) == target.values))


def neg_misclassification(target: Target, outputs: Floats) -> float:
    return accuracy(target, outputs) - 1


def balanced_accuracy(target: Target, outputs: Floats) -> float:
    counts = np.bincount(target.values, target.weights)
    hits = np.bincount(
        target.values, target.row_weights * (outputs.argmax(axis=1) == target.values)
    )
    return float((hits[counts > 0] / counts[counts > 0]).mean())


def f1(target: Target, outputs: Floats) -> float:
    if target.n_classes > 2:
        raise InputError(Option("scoring"), " 'f1' is for two classes; for more, use 'f1_macro'.")
    said, true = outputs.argmax(axis=1) == target.positive, target.values == target.positive
    return float(2 * target.mean(said & true) / (target.mean(said) + target.mean(true) or 1))


def neg_log_loss(target: Target, outputs: Floats) -> float:
    chances = outputs[np.arange(len(outputs)), target.values]
    return float(target.mean(np.log(np.maximum(chances, np.finfo(float).eps))))


def roc_auc(target: Target, outputs: Floats, labels: Sequence[int] = ()) -> float:
    """The mean over these classes, or else the scored ones, each against the rest."""
    areas = [
        (true * (false.sum() - false.cumsum() + false / 2)).sum() / (true.sum() * false.sum())
        for true, false in _ranked(target, outputs, labels)
    ]
    return float(np.mean(areas)) if areas else np.nan


def multiclass_auc(target: Classes, outputs: Floats, in_pairs: bool, by_size: bool) -> float:
    """Average the AUC of each scored class against the rest, or against each other one."""
    counts = np.bincount(target.values, target.weights, target.n_classes)
    present, areas, sizes = [label for label in target.scored if counts[label]], [], []
    for labels in combinations(present, 2 if in_pairs else 1):
        rows = np.flatnonzero(np.isin(target.values, labels) | (not in_pairs))
        areas.append(roc_auc(target.take(rows), outputs[rows], labels))
        sizes.append(counts[list(labels)].sum() if by_size else 1)
    return float(np.average(areas, weights=sizes)) if areas else np.nan


def average_precision(target: Target, outputs: Floats) -> float:
    """With more than two classes, the mean over the classes, each against the rest."""
    areas = [
        (true * true.cumsum() / np.maximum((true + false).cumsum(), 1e-300)).sum() / true.sum()
        for true, false in _ranked(target, outputs)
    ]
    return float(np.mean(areas)) if areas else np.nan


def neg_squared_error(target: Target, outputs: Floats) -> float:
    """A row's error is summed over the classes."""
    return -float(target.mean(((outputs - target.as_outputs()) ** 2).sum(axis=1)))


def neg_root_squared_error(target: Target, outputs: Floats) -> float:
    return -math.sqrt(-neg_squared_error(target, outputs))


def neg_absolute_error(target: Target, outputs: Floats) -> float:
    return -float(target.mean(np.abs(outputs[:, 0] - target.values)))


def r2(target: Target, outputs: Floats) -> float:
    variance = target.mean((target.values - target.mean(target.values)) ** 2)
    if not np.ptp(target.values) or not variance:  # There is nothing to explain.
        return 0.0
    return float(1 + neg_squared_error(target, outputs) / variance)


def concordance(target: Target, outputs: Floats) -> float:
    """Harrell's: the share of comparable pairs in which the higher risk fails sooner."""
    assert isinstance(target, Survival)
    return target.concordance(outputs)[0]


def partial_likelihood(target: Target, outputs: Floats) -> float:
    """Cox's log partial likelihood for each row, with Breslow's rule for ties."""
    assert isinstance(target, Survival)
    return -partial_loss(target.risk_sets, outputs[:, 0])


def neg_loss(target: Target, outputs: Floats) -> float:
    return -float(target.mean(target.losses(outputs)))


def half_the_events(target: Target) -> float:
    """Give the unit in which a gain of log partial likelihood is about an R²."""
    assert isinstance(target, Survival)
    return float(target.mean(target.events)) / 2


def neg_poisson_deviance(target: Target, outputs: Floats) -> float:
    _refuse(target, target.values < 0, "neg_mean_poisson_deviance", "of at least 0")
    return _neg_deviance(poisson_deviance, target, outputs)


def neg_gamma_deviance(target: Target, outputs: Floats) -> float:
    _refuse(target, target.values <= 0, "neg_mean_gamma_deviance", "above 0")
    return _neg_deviance(gamma_deviance, target, outputs)


def _refuse(target: Target, bad: Any, name: str, needed: str) -> None:
    if bad.any():
        fault = f" {name!r} needs a target {needed}, but it holds {target.values[bad][0]:g}."
        raise InputError(Option("scoring"), fault)


def _neg_deviance(deviance: Any, target: Target, outputs: Floats) -> float:
    """A prediction below zero, by more than rounding, has no deviance."""
    if outputs.min() < -1e-6 * target.values.max():
        return np.nan
    return -float(target.mean(deviance(target.values, outputs[:, 0])))


def _ranked(
    target: Target, outputs: Floats, labels: Sequence[int] = ()
) -> Iterator[tuple[Any, Any]]:
    """For each class: the weight of its own rows and of the rest, by falling output."""
    weights = target.row_weights
    assert isinstance(target, Classes)
    for label in labels or target.scored:
        positive = target.values == label
        own = weights * positive
        if own.any() and (rest := weights - own).any():
            place = rank_levels(positive, -outputs[:, label])
            yield np.bincount(place, own), np.bincount(place, rest)
