"""Doubts about how the target was handed over: in another order, or as the wrong kind."""

from typing import Any

import numpy as np
import pandas as pd

from deap_fs.tables._table import Floats, Indices
from deap_fs.targets import Classes, Target

MAX_RATING_LEVELS = 11
"""A scale from 0 to 10."""

_MIN_ROWS_OF_A_CODE = 5
_SHARE_OF_RARE_LEVELS = 0.2


def index_doubt(X: Any, y: Any, *others: Any) -> str | None:
    """Warn if `y` or one of `others`, such as the groups, has X's index in another order."""
    indexed = [
        (place, part.index)
        for place, part in enumerate((X, y, *others))
        if isinstance(part, pd.DataFrame | pd.Series)
    ]
    for place, index in indexed[1:]:
        if _reordered(indexed[0][1], index):
            first = {0: "X", 1: "y"}.get(indexed[0][0], "The groups")
            second = "y" if place == 1 else "the groups, times or weights"
            return (
                f"{first} and {second} have the same index in different orders. Rows are matched "
                "by position, so they are probably mismatched; put them in one order first, as in "
                "y.loc[X.index]."
            )
    return None


def quantity_doubt(target: Target) -> str | None:
    """Warn if the classes are numbers that look like amounts rather than codes."""
    if not isinstance(target, Classes) or target.classes.dtype.kind not in "fiu":
        return None
    levels, counts = target.classes.astype(float), np.bincount(target.values)
    if target.guessed and _thin_out(levels, counts):
        is_quantity = True
    elif target.n_classes < 5:
        return None
    elif target.n_classes <= MAX_RATING_LEVELS:
        # Codes and ratings are small numbers, or they recur.
        is_quantity = bool(np.ptp(levels) > 2 * MAX_RATING_LEVELS and np.median(counts) <= 2)
    else:
        # Codes run on without gaps and are all in use; amounts leave gaps or thin out.
        scattered = np.ptp(levels) > 2 * len(levels) or (levels % 1).any()
        rare = counts < max(_MIN_ROWS_OF_A_CODE, counts.max() / 50)
        is_quantity = scattered or rare.mean() >= _SHARE_OF_RARE_LEVELS
    if not is_quantity:
        return None
    return (
        f"The target was taken for {target.n_classes:,} classes, but its values, from "
        f"{levels[0]:.10g} to {levels[-1]:.10g}, look like counts or amounts. If they are, give "
        "--task regression (task='regression' in Python)."
    )


def _thin_out(levels: Floats, counts: Indices) -> bool:
    """Do they start at 0, or outrun any rating, and grow rare towards the top, as counts do?"""
    if len(levels) < 4 or (levels[0] != 0 and len(levels) <= MAX_RATING_LEVELS):
        return False
    return bool(counts[-len(levels) // 3 :].max() < counts.max() / 4)


def _reordered(one: pd.Index, other: pd.Index) -> bool:
    if len(one) != len(other) or one.nlevels != other.nlevels or one.equals(other):
        return False
    codes = one.append(other).factorize(use_na_sentinel=False)[0].reshape(2, -1)
    return not np.array_equal(*codes) and np.array_equal(*np.sort(codes))
