"""How many columns a guided study keeps."""

import math
from collections.abc import Sequence

import numpy as np

from deap_fs.learners import Judge
from deap_fs.tables import Indices

_COLUMN_PENALTY = 0.5
"""A column must gain this share of what the luckiest useless column would."""

_MAX_ERROR_LEFT = 10
"""Near a perfect score, `tolerance` is a share of this many times the error that is left."""


def chance_gain(judge: Judge, error: float) -> float:
    """Give the fall in error that the luckiest of many useless columns may bring by chance."""
    left, whole = max(error + judge.score.perfect, 0), max(judge.guess + judge.score.perfect, 0)
    return (
        2
        * math.log(max(judge.n_features, 3))
        / judge.target.effective_rows
        * math.sqrt(min(left, whole) * whole)
    )


def allowance(judge: Judge, error: float, tolerance: float) -> float:
    """Give how much more error than this a smaller subset may have."""
    return tolerance * max(
        0, min(judge.guess - error, _MAX_ERROR_LEFT * (error + judge.score.perfect))
    )


def smallest_good(
    judge: Judge, path: Sequence[Indices], tolerance: float, penalty: float | None
) -> int:
    """Give the place on the path of the smallest subset within `tolerance` of the best."""
    errors, sizes = np.array(list(map(judge.error, path))), np.array(list(map(len, path)))
    if penalty is None:
        penalty = _COLUMN_PENALTY * chance_gain(judge, errors.min())
    best = errors[np.argmin(errors + penalty * sizes)]
    return int(np.argmax(errors <= best + allowance(judge, best, tolerance)))
