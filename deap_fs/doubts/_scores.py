"""Columns and targets on one scale, on which no single row stands out."""

import numpy as np
import pandas as pd

from deap_fs.stats import standard_ranks
from deap_fs.tables import Floats, Indices, Target

MAX_MARKED_CLASSES = 10


def target_scores(target: Target, rows: Indices) -> Floats:
    """Give `[row, score]` of total variance 1: ranks, or marks for the largest classes."""
    values = target.values[rows]
    if not target.n_classes:
        return standard_ranks(values[None]).T
    codes = pd.factorize(values)[0]  # By first appearance, so that spelling breaks no tie.
    largest = np.argsort(-np.bincount(codes), kind="stable")[:MAX_MARKED_CLASSES]
    marks = (codes[:, None] == largest).astype(float)
    return (marks - marks.mean(axis=0)) / (np.sqrt(marks.var(axis=0).sum()) or 1)


def evenly(positions: Indices, most: int) -> Indices:
    """Keep at most `most`, evenly spread."""
    if len(positions) <= most:
        return positions
    return positions[np.arange(most) * len(positions) // most]
