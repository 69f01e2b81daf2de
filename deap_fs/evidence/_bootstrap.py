"""The spread of a score whose formula is unknown."""

import warnings

import numpy as np

from deap_fs.scoring import Score
from deap_fs.stats import Sample, Spread, effective_size, sums_by
from deap_fs.tables import Floats, Indices, Target

_N_DRAWS = 160


def bootstrap(
    score: Score, target: Target, outputs: Floats, sample: Sample
) -> tuple[Floats, Spread]:
    """Resample the units and, apart from them, stretches of time. The wider spread counts."""
    rng, rows = np.random.default_rng(0), np.arange(len(outputs))
    partitions = [sample.unit] if sample.time is None else [sample.unit, stretches(sample.time)]
    found = []
    for blocks in partitions:
        n_blocks, values = blocks.max() + 1, []
        for _ in range(_N_DRAWS // len(partitions)):
            copies = np.bincount(rng.integers(n_blocks, size=n_blocks), minlength=n_blocks)
            drawn = np.repeat(rows, copies[blocks])
            values.append(try_score(score, target.take(drawn), outputs[drawn]))
        draws = np.array(values)[np.isfinite(values)]
        freedom = max(effective_size(sums_by(blocks, sample.weights)) - 1, 1)
        variance = float(draws.var()) * (1 + 1 / freedom) if len(draws) else 0.0
        found.append((draws, Spread(variance, freedom, 1)))
    return max(found, key=lambda one: one[1].variance * one[1].reach ** 2)


def try_score(score: Score, target: Target, outputs: Floats) -> float:
    """Give NaN where the score has no value, as on a resample that lacks a class."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            value = score.value(target, outputs)
        except (ValueError, ZeroDivisionError):
            return np.nan
    return value if np.isfinite(value) else np.nan


def stretches(time: Indices) -> Indices:
    n_times = time.max() + 1
    return time * min(max(int(n_times ** (1 / 3)), 5), n_times) // n_times
