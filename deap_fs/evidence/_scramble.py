"""Evidence for a column: does the held-out error rise when its values are swapped between groups?

A swap touches two groups, so their rises are not independent. Crediting each rise to the group
that received the values and to the one that donated them gives an honest standard error, which a
plain test on rows does not.
"""

import numpy as np
from scipy.special import stdtr

from deap_fs.evidence._observed import Observed
from deap_fs.learners import Predictor
from deap_fs.tables import Floats, Indices, Target

SCRAMBLES = 6
_MAX_OUTPUTS_TOGETHER = 600


def scramble(
    predictor: Predictor, rows: Indices, target: Target, unit: Indices, rng: np.random.Generator
) -> Floats:
    """Give `[2, column, unit]`: the mean rise in squared error that each unit received and donated.

    `target` and `unit`, which counts from 0, belong to `rows`.
    """
    sizes = np.bincount(unit)
    by_unit, starts = np.argsort(unit, kind="stable"), np.cumsum(sizes) - sizes
    place = np.empty_like(unit)
    place[by_unit] = np.arange(len(unit)) - starts[unit[by_unit]]
    truth = target.as_outputs()
    receivers, donors = [], []
    for _ in range(SCRAMBLES):
        ring = rng.permutation(len(sizes))
        donor = np.empty_like(ring)
        donor[ring] = np.roll(ring, 1)
        # A donor's rows are recycled to fit, from a random one of them.
        turn = place + rng.integers(sizes[donor])[unit]
        donors.append(by_unit[starts[donor[unit]] + turn % sizes[donor[unit]]])
        receivers.append(np.argsort(donor))
    # One call for all the scrambles saves setting up each, where the outputs are small.
    together = SCRAMBLES if truth.size <= _MAX_OUTPUTS_TOGETHER else 1
    rises = []
    for batch in np.reshape(donors, (-1, together * len(rows))):
        outputs = predictor.scrambled(np.tile(rows, together), batch)
        errors = ((outputs - np.tile(truth, (together, 1))) ** 2).sum(axis=2)
        rises += np.hsplit(errors[1:] - errors[0], together)
    weighted = np.array(rises) * (1 if target.weights is None else target.weights)
    received = np.add.reduceat(weighted[:, :, by_unit], starts, axis=2) / sizes
    donated = np.take_along_axis(received, np.array(receivers)[:, None], axis=2)
    return np.array([received.mean(axis=0), donated.mean(axis=0)])


def scramble_test(observed: Observed, _: np.random.Generator) -> Floats:
    """Average each unit's credits over its fold's runs; a run without the column adds zero."""
    tried = np.unique(np.concatenate([r.chosen for runs in observed.runs_by_fold for r in runs]))
    by_fold = []
    for runs in observed.runs_by_fold:
        found = [(run.chosen, run.credits) for run in runs if run.credits is not None]
        credits = np.zeros((2, len(tried), found[0][1].shape[2]))
        for chosen, of_run in found:
            credits[:, np.searchsorted(tried, chosen)] += of_run / len(runs)
        by_fold.append(credits)
    p_values = np.ones(observed.cases.n_features)
    p_values[tried] = scramble_p_values(*np.concatenate(by_fold, axis=2))
    return p_values * len(p_values)


def scramble_p_values(received: Floats, donated: Floats) -> Floats:
    """One-sided p-values from `[column, unit]` credits, not yet corrected for the columns."""
    n_units = received.shape[1]
    error = (received + donated).std(axis=1, ddof=1) / np.sqrt(n_units)
    t = np.divide(received.mean(axis=1), error, out=np.zeros_like(error), where=error > 0)
    return np.where(error > 0, stdtr(n_units - 1, -t), 1.0)
