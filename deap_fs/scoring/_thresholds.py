"""Turning probabilities into the decisions that suit a score.

Each class's probability is multiplied by a factor, and the largest product wins. With two classes
that is a threshold: the second wins where its probability exceeds `factors[0] / factors.sum()`.
The user's classifier makes its own decisions, so its responses are left as they are.
"""

import numpy as np

from deap_fs.scoring._score import Score
from deap_fs.tables import Floats, Target

_MAX_CLASSES_TUNED_ALONE = 10
_SMOOTHING = np.array([1, 2, 3, 2, 1]) / 9
_COARSE_SMOOTHING = np.array([1, 7, 1]) / 9  # As wide, on a grid that is a third as fine.


def with_factors(outputs: Floats, factors: Floats | None) -> Floats:
    if factors is None or outputs.ndim == 3:
        return outputs
    products = outputs * factors
    return products / np.maximum(products.sum(axis=1, keepdims=True), 1e-300)


def best_value(score: Score, target: Target, outputs: Floats) -> float:
    """Give the score at the best of a few thresholds. It is quick enough for a search."""
    if not score.needs_threshold or outputs.ndim == 3:
        return score.value(target, score.read(outputs))
    return max(score.value(target, outputs * factors) for factors in _candidates(target, 1.0, 7))


def choose_factors(score: Score, target: Target, outputs: Floats) -> Floats:
    """Choose the factors on held-out outputs of the training rows. A slow score tries fewer."""
    if outputs.ndim == 3:
        return np.ones(target.n_classes)

    stride, window = (1, _SMOOTHING) if score.compiled else (3, _COARSE_SMOOTHING)

    def best_of(candidates: Floats) -> Floats:
        candidates = candidates[::stride]
        values = np.nan_to_num(
            [score.value(target, outputs * one) for one in candidates], nan=-1e300
        )
        # The middle of a broad peak holds on new rows; a lone spike does not.
        smooth = np.convolve(np.pad(values, len(window) // 2, "edge"), window, "valid")
        tied = np.flatnonzero(smooth >= smooth.max() - 1e-12 * abs(smooth.max()))
        return candidates[tied[len(tied) // 2]]

    factors = best_of(_candidates(target, 4.0, 49))
    if 2 < target.n_classes <= _MAX_CLASSES_TUNED_ALONE and not score.balance:
        for label in np.eye(target.n_classes):
            factors = best_of(factors * np.exp(np.outer(np.linspace(-3, 3, 13), label)))
    return factors


def _candidates(target: Target, margin: float, count: int) -> Floats:
    """Run from the likeliest class to equal priors, and `margin` in log odds beyond both."""
    shares = np.bincount(target.values, target.weights, target.n_classes)
    rarity = np.log(shares.max() / np.maximum(shares, shares.max() * 1e-9)) * (shares > 0)
    if target.n_classes > 2:
        return np.exp(np.outer(np.linspace(0, 1 + margin / 8, count), rarity))
    low, high = sorted([0, rarity[1] - rarity[0]])
    return np.exp(np.outer(np.linspace(low - margin, high + margin, count), [0, 1]))
