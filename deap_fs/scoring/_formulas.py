"""The values of the built-in scores. Each honours the target's sample weights.

They need no scikit-learn, and unlike its own they accept labels such as 0.5 and an absent class.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from deap_fs._errors import InputError, Option
from deap_fs.tables import Floats, Target


def accuracy(target: Target, outputs: Floats) -> float:
    return float(target.mean(outputs.argmax(axis=1) == target.values))


def neg_misclassification(target: Target, outputs: Floats) -> float:
    return accuracy(target, outputs) - 1


def balanced_accuracy(target: Target, outputs: Floats) -> float:
    counts = np.bincount(target.values, target.weights)
    hits = np.bincount(target.values, _weights(target) * (outputs.argmax(axis=1) == target.values))
    return float((hits[counts > 0] / counts[counts > 0]).mean())


def f1(target: Target, outputs: Floats) -> float:
    if target.n_classes > 2:
        raise InputError(Option("scoring"), " 'f1' is for two classes; for more, use 'f1_macro'.")
    said, true = (
        outputs.argmax(axis=1) == positive_class(target),
        target.values == positive_class(target),
    )
    return float(2 * target.mean(said & true) / (target.mean(said) + target.mean(true) or 1))


def neg_log_loss(target: Target, outputs: Floats) -> float:
    chances = outputs[np.arange(len(outputs)), target.values]
    return float(target.mean(np.log(np.maximum(chances, np.finfo(float).eps))))


def roc_auc(target: Target, outputs: Floats) -> float:
    """With more than two classes, the mean over the classes, each against the rest."""
    areas = [
        (true * (false.sum() - false.cumsum() + false / 2)).sum() / (true.sum() * false.sum())
        for true, false in _ranked(target, outputs)
    ]
    return float(np.mean(areas)) if areas else np.nan


def average_precision(target: Target, outputs: Floats) -> float:
    """With more than two classes, the mean over the classes, each against the rest."""
    areas = [
        (true * true.cumsum() / np.maximum((true + false).cumsum(), 1e-300)).sum() / true.sum()
        for true, false in _ranked(target, outputs)
    ]
    return float(np.mean(areas)) if areas else np.nan


def squared_errors(target: Target, outputs: Floats) -> Floats:
    """Give each row's squared error, summed over the classes."""
    return ((outputs - target.as_outputs()) ** 2).sum(axis=1)


def neg_squared_error(target: Target, outputs: Floats) -> float:
    return -float(target.mean(squared_errors(target, outputs)))


def neg_root_squared_error(target: Target, outputs: Floats) -> float:
    return -math.sqrt(-neg_squared_error(target, outputs))


def neg_absolute_error(target: Target, outputs: Floats) -> float:
    return -float(target.mean(np.abs(outputs[:, 0] - target.values)))


def r2(target: Target, outputs: Floats) -> float:
    variance = target.mean((target.values - target.mean(target.values)) ** 2)
    if not np.ptp(target.values) or not variance:  # There is nothing to explain.
        return 0.0
    return float(1 + neg_squared_error(target, outputs) / variance)


def positive_class(target: Target) -> int:
    """Of two classes, the one labelled 1, as in scikit-learn; or else the later one."""
    return 0 if np.asarray(target.classes).tolist()[0] == 1 else 1


def _weights(target: Target) -> Floats:
    return np.ones(len(target.values)) if target.weights is None else target.weights


def _ranked(target: Target, outputs: Floats) -> Iterator[tuple[Any, Any]]:
    """For each class: the weight of its own rows and of the rest, by falling output."""
    weights = _weights(target)
    for label in [positive_class(target)] if target.n_classes == 2 else range(target.n_classes):
        own = weights * (target.values == label)
        if own.any() and (weights - own).any():
            place = np.unique(-outputs[:, label], return_inverse=True)[1]
            yield np.bincount(place, own), np.bincount(place, weights - own)
