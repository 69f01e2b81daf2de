"""How many columns a guided study keeps."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from deap_fs.fitness import Guide, fused
from deap_fs.learners import Judge, Learner
from deap_fs.models import Knots
from deap_fs.scoring import SCORES, squared_errors
from deap_fs.study._problem import Problem
from deap_fs.tables import Floats, Indices, Target, inner_folds

_COLUMN_PENALTY = 0.5
"""A column must gain this share of what the luckiest useless column would."""

_LEAST_ROWS_GAINED = 2
"""With classes, a column must also gain the guess's error on this many rows: one may be luck."""

_MAX_ERROR_LEFT = 10
"""Near a perfect score, `tolerance` is a share of this many times the error that is left."""

_FEW_ROWS = 800

_RELATED_FDR = 0.2
_SIZE_STEP = 1.3
_MAX_CHECKED_SIZE = 128
_STANDARD_ERRORS = 0.5


def has_few_rows(target: Target) -> bool:
    """Are there so few rows, or so few of the rarer classes, that a search overfits its folds?"""
    if target.n_classes and len(target.values) - np.bincount(target.values).max() < _FEW_ROWS / 2:
        return True
    return target.effective_rows < _FEW_ROWS


def chance_gain(judge: Judge, error: float) -> float:
    """Give the fall in error that the luckiest of many useless columns may bring by chance."""
    left, whole = max(error + judge.score.perfect, 0), max(judge.guess + judge.score.perfect, 0)
    # The largest of p chi-squares is about 2 log p. The root tempers an overfitted error.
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


def count_related(strength: Floats) -> int:
    """Count the columns that are related to the target, at a generous false discovery rate."""
    p_values = np.sort(np.exp(-strength))
    passed = p_values <= _RELATED_FDR * np.arange(1, len(p_values) + 1) / len(p_values)
    return int(np.flatnonzero(passed).max(initial=-1)) + 1


def smallest_good(
    judge: Judge, path: Sequence[Indices], n_related: int, tolerance: float, penalty: float | None
) -> int:
    """Give the place on the path of the smallest subset within `tolerance` of the best."""
    errors, sizes = np.array(list(map(judge.error, path))), np.array(list(map(len, path)))
    price = _usual_penalty(judge, errors.min()) if penalty is None else penalty
    best = errors[np.argmin(errors + price * sizes)]
    place = int(np.argmax(errors <= best + allowance(judge, best, tolerance)))
    # Beyond the number of related columns, a further one is likely noise, and must clearly help.
    for smaller in np.flatnonzero(sizes[:place] >= n_related).tolist() if penalty is None else ():
        if not _clearly_helps(judge, path[place], path[smaller]):
            return smaller
    return place


def _usual_penalty(judge: Judge, error: float) -> float:
    penalty = _COLUMN_PENALTY * chance_gain(judge, error)
    if not judge.target.n_classes:
        return penalty
    whole = judge.guess + judge.score.perfect
    return max(penalty, _LEAST_ROWS_GAINED * whole / judge.target.effective_rows)


def _clearly_helps(judge: Judge, larger: Indices, smaller: Indices) -> bool:
    """Does the squared error fall by more standard errors than the luckiest noise would give?"""
    target = judge.target
    before, after = (squared_errors(target, judge.outputs(one)) for one in (smaller, larger))
    gains = (before - after) * (1 if target.weights is None else target.weights)
    luckiest = math.sqrt(2 * math.log(max(judge.n_features, 3)))
    return bool(gains.mean() * math.sqrt(len(gains)) > luckiest * gains.std())


def larger_sizes(n_related: int, path: Sequence[Indices], least: int) -> list[int]:
    """List the sizes from `least` that columns related to the target could fill."""
    sizes = [least]
    for size in map(len, path):
        if sizes[-1] * _SIZE_STEP <= size <= min(n_related, _MAX_CHECKED_SIZE):
            sizes.append(size)
    return sizes


def size_that_holds(
    problem: Problem,
    rows: Indices,
    models: Sequence[tuple[Learner, float]],
    knots: Knots,
    sizes: Sequence[int],
    tolerance: float,
    rng: np.random.Generator,
) -> int:
    """Give the smallest size that is clearly within `tolerance` of every larger one.

    On few rows the search overfits its folds, so its small subsets look better than they are. Here
    each inner fold finds subsets of its own, and tries them on rows that played no part in that.
    `models` pairs each model that tries them with its share of the error.
    """
    cases, errors = problem.cases, []
    folds = inner_folds(cases.take(rows, np.arange(0)), rng, len(rows))
    for train, test in folds:
        guide = Guide(
            cases.take(rows[train]), problem.strength(rows[train], rng, True), problem.n_screened
        )
        core, rest = (
            guide.best_subsets(knots, sizes[0])[-1],
            fused([guide.alone, guide.by_ridge(None)]),
        )
        order = np.concatenate([core, rest[~np.isin(rest, core)]])[: sizes[-1]]
        target, blended = cases.target.take(rows[test]), np.zeros((len(sizes), len(test)))
        for learner, share in models:
            fitness: Any = learner.fitness(rows, order, [(train, test)])
            blended += [
                share * squared_errors(target, fitness.test_outputs(np.arange(size))[0])
                for size in sizes
            ]
        errors.append(blended)
    target = cases.target.take(rows[np.concatenate([test for _, test in folds])])
    by_row = np.hstack(errors) * (
        1 if target.weights is None else target.weights / target.weights.mean()
    )
    allowed = tolerance * max(
        0, SCORES["squared_error"].guess_error(target) - by_row.mean(axis=1).min()
    )
    for place, size in enumerate(sizes):
        losses = by_row[place] - by_row[place:]
        if (
            losses.mean(axis=1) + _STANDARD_ERRORS * losses.std(axis=1) / np.sqrt(losses.shape[1])
            <= allowed
        ).all():
            return size
    return sizes[-1]
