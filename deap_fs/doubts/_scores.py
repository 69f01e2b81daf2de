"""Columns and targets on one scale, on which no single row stands out."""

import numpy as np
import pandas as pd

from deap_fs.tables import Floats, Indices, Target

MAX_MARKED_CLASSES = 10


def standard_ranks(values: Floats) -> Floats:
    """Rank each column, with mean 0 and variance 1. A missing value or a constant gives 0."""
    ranks = pd.DataFrame(values).rank().to_numpy()
    known = ~np.isnan(ranks)
    ranks = np.where(known, ranks - (known.sum(axis=0) + 1) / 2, 0)
    spread = ranks.std(axis=0)
    return ranks / np.where(spread > 0, spread, 1)


def target_scores(target: Target, rows: Indices) -> Floats:
    """Give `[row, score]` of total variance 1: ranks, or marks for the largest classes."""
    values = target.values[rows]
    if not target.n_classes:
        return standard_ranks(values[:, None])
    codes = pd.factorize(values)[0]  # By first appearance, so that spelling breaks no tie.
    largest = np.argsort(-np.bincount(codes), kind="stable")[:MAX_MARKED_CLASSES]
    marks = (codes[:, None] == largest).astype(float)
    return (marks - marks.mean(axis=0)) / (np.sqrt(marks.var(axis=0).sum()) or 1)


def evenly(positions: Indices, most: int) -> Indices:
    """Keep at most `most`, evenly spread."""
    if len(positions) <= most:
        return positions
    return positions[np.arange(most) * len(positions) // most]
