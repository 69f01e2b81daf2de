"""Who was at risk at each event: what Cox's model and Poisson's need to know of a target."""

import numpy as np

from deap_fs.kernels import RiskSets, cox_loss
from deap_fs.targets._target import Floats, Indices


def risk_sets(steps: Indices, events: Floats, weights: Floats) -> RiskSets:
    """`steps[row]` numbers, from 1, the last time of an event at which the row was at risk."""
    # Copies are writable and contiguous, so each kernel compiles only once.
    steps, weights = np.array(steps, dtype=np.intp), np.array(weights, dtype=float)
    events = weights * events
    return RiskSets(steps, weights, events, np.bincount(steps, events).astype(float))


def reweighted(rows: RiskSets, counts: Indices) -> RiskSets:
    """Let each row count so many times, which may be 0."""
    events = rows.events * counts
    return RiskSets(
        rows.steps, rows.weights * counts, events, np.bincount(rows.steps, events).astype(float)
    )


def partial_loss(rows: RiskSets, logs: Floats) -> float:
    """Give minus the log partial likelihood of the log hazards, for a row of weight 1."""
    scratch = np.empty(len(logs)), np.empty(len(rows.totals)), np.empty(len(rows.totals))
    return cox_loss(np.array(logs, dtype=float), rows, *scratch) / float(rows.weights.sum())
