"""Fitting softmax(slope * output + intercept), which turns raw outputs into probabilities."""

import numpy as np

from deap_fs.kernels._arrays import Floats, Indices
from deap_fs.kernels._compile import kernel, subkernel

_MAX_STEPS = 30
_MAX_INTERCEPTS = 30
"""With more classes, the intercepts stay at the classes' shares, since each costs K per row."""

_PRIOR = 0.005
"""A weak pull of the slope to 0, which keeps it finite where the classes separate."""


@kernel
def fit_softmax(raw: Floats, labels: Indices, weights: Floats) -> Floats:
    """Give the K intercepts and then the slope, which is never negative, for `raw[row, K]`.

    Newton's method on the log loss, with steps cut short where they would overshoot.
    """
    n_rows, n = raw.shape
    found, shares = np.zeros(n + 1), np.empty(n)
    for row in range(n_rows):
        found[labels[row]] += weights[row]
    for label in range(n):
        found[label] = np.log(found[label] + 1e-3)
    start, free = found.copy(), n if n <= _MAX_INTERCEPTS else 0
    for _ in range(_MAX_STEPS):
        gradient, hessian = np.zeros(free + 1), np.zeros((free + 1, free + 1))
        for row in range(n_rows):
            top, total, mean, weight = -np.inf, 0.0, 0.0, weights[row]
            for k in range(n):
                shares[k] = found[n] * raw[row, k] + found[k]
                top = max(top, shares[k])
            for k in range(n):
                shares[k] = np.exp(shares[k] - top)
                total += shares[k]
            for k in range(n):
                shares[k] /= total
                mean += shares[k] * raw[row, k]
            gradient[free] += weight * (raw[row, labels[row]] - mean)
            for k in range(n):
                hessian[free, free] += weight * shares[k] * (raw[row, k] - mean) ** 2
            for k in range(free):
                part = weight * shares[k]
                gradient[k] += weight * (labels[row] == k) - part
                hessian[k, k] += part
                hessian[free, k] += part * (raw[row, k] - mean)
                for other in range(k + 1):
                    hessian[k, other] -= part * shares[other]
        gradient[free] -= _PRIOR * found[n]
        hessian[free, free] += _PRIOR
        _solve(hessian, gradient)
        largest = 0.0
        for k in range(free + 1):
            largest = max(largest, abs(gradient[k]) / (2 + abs(found[n])))
        for k in range(free + 1):
            found[k if k < free else n] += gradient[k] / max(1.0, largest)
        # Beside huge outputs the slope is tiny, so its step is measured against itself.
        if largest < 1e-4 and abs(gradient[free]) <= 0.01 * abs(found[n]):
            break
    # Folds of pure noise give outputs that run against the truth, which is no skill.
    return found if found[n] > 0 else start


@subkernel
def _solve(lower: Floats, right: Floats) -> None:
    """Solve a symmetric system in place, from its lower half, by Cholesky's method."""
    size = len(right)
    for i in range(size):
        lower[i, i] += 1e-3
        for j in range(i + 1):
            for k in range(j):
                lower[i, j] -= lower[i, k] * lower[j, k]
            lower[i, j] = np.sqrt(max(lower[i, i], 1e-12)) if i == j else lower[i, j] / lower[j, j]
        for k in range(i):
            right[i] -= lower[i, k] * right[k]
        right[i] /= lower[i, i]
    for i in range(size - 1, -1, -1):
        for k in range(i + 1, size):
            right[i] -= lower[k, i] * right[k]
        right[i] /= lower[i, i]
