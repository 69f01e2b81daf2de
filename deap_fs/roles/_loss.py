"""What a score loses between two sets of outputs for the same rows, with a 95% interval."""

import numpy as np

from deap_fs.evidence import stretches, try_score
from deap_fs.scoring import Score
from deap_fs.stats import Sample, Spread
from deap_fs.tables import Floats, Target

_N_BLOCKS = 20


def paired_loss(
    score: Score, target: Target, outputs: Floats, without: Floats, sample: Sample
) -> tuple[float, float, float]:
    """Give the loss and its limits, by a jackknife over blocks of units or stretches of time."""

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
