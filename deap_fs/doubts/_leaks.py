"""Does one column all but give the target away, far beyond what the others reach together?

Errors here are shares of the target's variance: of its ranks, or of the marks of its classes.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from deap_fs.models import BinnedCases
from deap_fs.stats import standard_ranks
from deap_fs.tables import Cases, Floats, Indices, Target, random_folds, units, useless_columns
from deap_fs.targets import Quantity

MAX_CLASS_ERROR, MAX_QUANTITY_ERROR = 0.15, 0.03
"""What a leak leaves unexplained. Honest columns often come closer to a quantity than a class."""

MIN_GAP, TIMES_THE_ERROR = 0.1, 4
"""The other columns together must leave `MIN_GAP + TIMES_THE_ERROR * error` unexplained."""

MAX_LEAKS = 3
"""If more columns give the target away, the task is simply easy."""

LEAK_ALPHA = 1e-6
"""It is small because in a very short table the other columns cannot show what they know."""

_MAX_ROWS, _MIN_CLASS_ROWS, _MAX_OTHERS = 1000, 20, 60
_N_FOLDS = 3


def leak_doubts(cases: Cases) -> list[str]:
    each = (replace(cases, target=target) for target in cases.target.as_recorded())
    return [doubt for one in each for doubt in _leaks(one)]


def _leaks(cases: Cases) -> list[str]:
    sample = cases.take(_sample(cases))
    if not cases.target.n_classes:
        sample = replace(sample, target=Quantity(standard_ranks(sample.target.values[None])[0]))
    if units(sample).max() + 1 < 2 * _N_FOLDS or np.ptp(sample.target.values) == 0:
        return []
    blocks = np.array_split(np.arange(cases.n_features), 1 + sample.table.values.size // 2**17)
    errors = np.concatenate([_errors_alone(sample, block) for block in blocks])
    limit = MAX_CLASS_ERROR if cases.target.n_classes else MAX_QUANTITY_ERROR
    order = np.argsort(errors, kind="stable")[: _MAX_OTHERS + MAX_LEAKS]
    if errors[order[0]] > limit:
        return []
    # A row number gives away the target of a sorted file, but it is never used.
    order = np.delete(order, list(useless_columns(cases.table.take(columns=order))))
    if not len(order) or (error := errors[order[0]]) > limit or not _beyond_luck(sample, error):
        return []
    # Two sure leaks must not vouch for each other.
    n_leaks = max(int((errors[order] <= limit / 4).sum()), 1)
    leaks, others = order[:n_leaks], order[n_leaks:]
    if n_leaks > MAX_LEAKS or not len(others):
        return []
    rest = sample.take(columns=others)
    if (together := _error_together(rest)) < MIN_GAP + TIMES_THE_ERROR * error:
        return []
    if not cases.target.n_classes and _others_complete(sample, leaks[0], rest):
        return []
    return [
        f"Column {cases.table.schema.names[leak]!r} alone all but gives the target away: it "
        f"explains about {1 - errors[leak]:.0%} of it, and the other columns together "
        f"{max(1 - together, 0):.0%}. If it is only known once the target is, it is a leak; leave "
        "it out with --ignore (drop it from X in Python)."
        for leak in leaks
    ]


def _sample(cases: Cases) -> Indices:
    """Draw rows in random order, with as many as possible of each rare class."""
    rows = np.random.default_rng(0).permutation(cases.n_rows)
    if not cases.target.n_classes:
        return rows[:_MAX_ROWS]
    labels = cases.target.values[rows]
    place = pd.Series(labels).groupby(labels).cumcount().to_numpy()
    return rows[place < max(_MAX_ROWS // cases.target.n_classes, _MIN_CLASS_ROWS)]


def _errors_alone(cases: Cases, columns: Indices) -> Floats:
    """Predict each row from the one before it in a column's order; missing values come last."""
    # The rows are in random order, so it does not matter how the sort orders ties.
    order = np.ascontiguousarray(cases.table.values[:, columns].T).argsort(axis=1)
    steps = np.diff(cases.target.values[order], axis=1)
    if cases.target.n_classes:
        losses, guess = steps != 0, _variance(cases.target)
        # Even a perfect column passes from each class to the next.
        unavoidable = len(np.unique(cases.target.values)) - 1
    else:
        losses, guess, unavoidable = steps**2, 2 * _variance(cases.target), 0
    if cases.groups is None:
        return (losses.sum(axis=1) - unavoidable) / (losses.shape[1] * guess)
    apart = np.diff(cases.groups[order], axis=1) != 0
    return ((losses * apart).sum(axis=1) - unavoidable).clip(0) / (apart.sum(axis=1) * guess)


def _beyond_luck(cases: Cases, error: float) -> bool:
    """A column of noise puts n units' classes in order with a chance near exp(-n * entropy)."""
    entropy = 1.0  # Putting a quantity in order is harder still.
    if cases.target.n_classes:
        shares = np.unique(cases.target.values, return_counts=True)[1] / cases.n_rows
        entropy = float(-shares @ np.log(shares))
    evidence = (units(cases).max() + 1) * entropy * (1 - 3 * error)
    return bool(evidence > np.log(cases.n_features / LEAK_ALPHA))


def _error_together(cases: Cases) -> float:
    binned, columns, total = BinnedCases(cases), np.arange(cases.n_features), 0.0
    truth = cases.target.as_outputs()
    for train, test in random_folds(cases, _N_FOLDS, np.random.default_rng(0)):
        total += ((binned.validate(columns, train, test).outputs - truth[test]) ** 2).sum()
    return total / (cases.n_rows * _variance(cases.target))


def _others_complete(cases: Cases, column: int, rest: Cases) -> bool:
    """The others explain what the largest of several causes leaves, but not a leak's noise."""
    order = np.argsort(cases.table.values[:, column], kind="stable")
    in_order = pd.Series(cases.target.values[order])
    left = np.empty(cases.n_rows)
    left[order] = in_order - in_order.rolling(9, center=True, min_periods=1).mean()
    return bool(left.std() > 0 and _error_together(replace(rest, target=Quantity(left))) < 0.8)


def _variance(target: Target) -> float:
    if not target.n_classes:
        return float(target.values.var())
    return float(1 - ((np.bincount(target.values) / len(target.values)) ** 2).sum())
