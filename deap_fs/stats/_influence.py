"""How much each row moves a score of ranks: its weight times the derivative by that weight."""

import numpy as np
from numpy.typing import NDArray

from deap_fs.tables import Floats

Flags = NDArray[np.bool_]


def auc_influence(positive: Flags, outputs: Floats, weights: Floats) -> Floats:
    """Give DeLong's placements, centred and scaled. A tie counts half."""
    level = np.unique(outputs, return_inverse=True)[1]
    shares = weights / np.where(positive, weights[positive].sum(), weights[~positive].sum())
    hits, others = np.bincount(level, shares * positive), np.bincount(level, shares * ~positive)
    others_below, hits_above = others.cumsum() - others / 2, 1 - hits.cumsum() + hits / 2
    placements = np.where(positive, others_below[level], hits_above[level])
    return shares * (placements - hits @ others_below)


def precision_influence(positive: Flags, outputs: Floats, weights: Floats) -> Floats:
    """A row moves average precision by its own precision, and by that of the positives below it."""
    level = np.unique(-outputs, return_inverse=True)[1]
    hits, called = np.bincount(level, weights * positive), np.bincount(level, weights).cumsum()
    precision = hits.cumsum() / called
    average = hits @ precision / hits.sum()
    rise = (hits / called)[::-1].cumsum()[::-1]
    fall = (hits * precision / called)[::-1].cumsum()[::-1]
    change = positive * (precision + rise - average)[level] - fall[level]
    return weights * change / hits.sum()
