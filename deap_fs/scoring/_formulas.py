"""The values of the built-in scores.

They need no scikit-learn, and unlike its own they accept labels such as 0.5 and an absent class.
"""

import numpy as np

from deap_fs.tables import Floats, Target


def accuracy(target: Target, outputs: Floats) -> float:
    return float((outputs.argmax(axis=1) == target.values).mean())


def neg_misclassification(target: Target, outputs: Floats) -> float:
    return accuracy(target, outputs) - 1


def balanced_accuracy(target: Target, outputs: Floats) -> float:
    counts = np.bincount(target.values)
    hits = np.bincount(target.values, outputs.argmax(axis=1) == target.values)
    return float((hits[counts > 0] / counts[counts > 0]).mean())


def neg_log_loss(target: Target, outputs: Floats) -> float:
    chances = outputs[np.arange(len(outputs)), target.values]
    return float(np.log(np.maximum(chances, np.finfo(float).eps)).mean())


def neg_squared_error(target: Target, outputs: Floats) -> float:
    return -float(((outputs - target.as_outputs()) ** 2).sum(axis=1).mean())


def r2(target: Target, outputs: Floats) -> float:
    if not np.ptp(target.values):  # There is nothing to explain.
        return 0.0
    return float(1 + neg_squared_error(target, outputs) / target.values.var())
