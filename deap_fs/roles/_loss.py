"""What a score loses between two sets of outputs for the same rows, with a 95% interval."""

import numpy as np

from deap_fs.evidence import stretches, try_score
from deap_fs.scoring import Score
from deap_fs.stats import Sample, Spread, auc_influence
from deap_fs.tables import Floats, Target
from deap_fs.targets import Survival

Loss = tuple[float, float, float]
"""A loss and its 95% limits."""

_N_BLOCKS = 20


def paired_loss(
    score: Score, target: Target, outputs: Floats, without: Floats, sample: Sample
) -> Loss:
    """Give the score of `outputs` less that of `without`, which are for the same rows."""
    weights, unseen = sample.weights, 0.0
    if np.array_equal(outputs, without):
        return 0.0, 0.0, 0.0
    if score.name == "accuracy":
        right, still = (one.argmax(axis=1) == target.values for one in (outputs, without))
        changes = 1.0 * right - still
        influence = weights * (changes - (value := weights @ changes))
        # Two models may differ on none of a few rows by luck, so one more change is assumed.
        unseen = 1 / sample.n_units() ** 2
    elif score.name == "r2" and (squares := target.residuals()[:, 0] ** 2).any():
        changes = (target.residuals(without) ** 2 - target.residuals(outputs) ** 2)[:, 0]
        value = weights @ changes / (variance := weights @ squares)
        influence = weights * (changes - value * squares) / variance
    elif score.name == "roc_auc" and target.n_classes == 2 and np.ptp(target.values[weights > 0]):
        value = score.value(target, outputs) - score.value(target, without)
        own, other = (
            auc_influence(target.values == 1, o[:, 1], weights) for o in (outputs, without)
        )
        influence = own - other
    elif isinstance(target, Survival) and score.name == "concordance":
        (value, own), (less, other) = target.concordance(outputs), target.concordance(without)
        value, influence = value - less, own - other
    else:
        return jackknifed_loss(score, target, outputs, without, sample)
    spread = sample.spread(influence)
    half = spread.reach * np.sqrt(spread.variance + unseen)
    return float(value), float(value - half), float(value + half)


def jackknifed_loss(
    score: Score, target: Target, outputs: Floats, without: Floats, sample: Sample
) -> Loss:
    """`paired_loss` for any score, by a jackknife over blocks of units or stretches of time."""

    def loss(rows: np.ndarray) -> float:
        part = target.take(rows)
        return try_score(score, part, outputs[rows]) - try_score(score, part, without[rows])

    value, halves = loss(np.arange(len(outputs))), [np.nan]
    partitions = [sample.unit % _N_BLOCKS]
    for blocks in partitions if sample.time is None else [*partitions, stretches(sample.time)]:
        others = np.array([loss(np.flatnonzero(blocks != k)) for k in range(blocks.max() + 1)])
        if len(others := others[np.isfinite(others)]) > 1:
            spread = Spread(float(others.var()) * (len(others) - 1), len(others) - 1, 1)
            halves.append(spread.reach * np.sqrt(spread.variance))
    half = float(np.fmax.reduce(halves))
    return value, value - half, value + half
