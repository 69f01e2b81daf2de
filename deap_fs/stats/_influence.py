"""How much each row moves a score of ranks: its weight times the derivative by that weight."""

import numpy as np
from numpy.typing import NDArray

from deap_fs.tables import Floats, Indices

Flags = NDArray[np.bool_]

_SMALL_CLASS = 16
"""In a class of under one row in this many, searching is quicker than sorting."""


def rank_levels(positive: Flags, outputs: Floats) -> Indices:
    """Number the rows from the lowest output, as finely as a score of ranks can tell.

    It cannot tell apart the rows that lie between two positives. So for a small class, as one of
    hundreds is, a search among the positives replaces the sort. Some levels are then empty.
    """
    if not 0 < np.count_nonzero(positive) * _SMALL_CLASS < len(outputs):
        return np.unique(outputs, return_inverse=True)[1]
    cuts = np.unique(outputs[positive])
    places = cuts.searchsorted(outputs)
    return 2 * places + (cuts.take(places, mode="clip") == outputs)


def auc_influence(positive: Flags, outputs: Floats, weights: Floats) -> Floats:
    """Give DeLong's placements, centred and scaled. A tie counts half."""
    level = rank_levels(positive, outputs)
    shares = weights / np.where(positive, weights[positive].sum(), weights[~positive].sum())
    hits, others = np.bincount(level, shares * positive), np.bincount(level, shares * ~positive)
    others_below, hits_above = others.cumsum() - others / 2, 1 - hits.cumsum() + hits / 2
    placements = np.where(positive, others_below[level], hits_above[level])
    return shares * (placements - hits @ others_below)


def precision_influence(positive: Flags, outputs: Floats, weights: Floats) -> Floats:
    """A row moves average precision by its own precision, and by that of the positives below it."""
    level = rank_levels(positive, -outputs)
    hits = np.bincount(level, weights * positive)
    called = np.maximum(np.bincount(level, weights).cumsum(), 1e-300)
    precision = hits.cumsum() / called
    average = hits @ precision / hits.sum()
    rise = (hits / called)[::-1].cumsum()[::-1]
    fall = (hits * precision / called)[::-1].cumsum()[::-1]
    change = positive * (precision + rise - average)[level] - fall[level]
    return weights * change / hits.sum()
