"""Correcting p-values for their number."""

import numpy as np
from numpy.typing import ArrayLike

from deap_fs.tables import Floats


def holm(p_values: ArrayLike) -> Floats:
    """Give the p-values that bound the chance of any false discovery."""
    p = np.asarray(p_values, dtype=float)
    order = np.argsort(p)
    stepped = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1))
    return np.minimum(stepped, 1)[np.argsort(order)]


def benjamini_hochberg(p_values: ArrayLike) -> Floats:
    """Give the q-values. SciPy has them too, but `scipy.stats` is slow to import."""
    p = np.asarray(p_values, dtype=float)
    order = np.argsort(-p)
    stepped = np.minimum.accumulate(p[order] * len(order) / np.arange(len(order), 0, -1))
    return stepped[np.argsort(order)]
