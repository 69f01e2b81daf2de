"""Step 3: draw the held-out curve of the ranking and the model that each part chose."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from deap_fs._errors import InputError
from deap_fs.scoring import with_factors
from deap_fs.study._results import PathPoint
from deap_fs.study.select._choice import Proposed
from deap_fs.study.select._recipe import SelectRecipe
from deap_fs.study.select.curve._paths import Paths
from deap_fs.study.select.curve._rows import HeldOutRows
from deap_fs.study.select.curve._rule import chance_shortfall, first_for_all, smallest_within
from deap_fs.study.select.curve._scoring import ScoreSteps
from deap_fs.study.select.curve._trials import Trials
from deap_fs.tables import Floats, Indices

_N_TASKS = 4
"""The steps are scored in this many tasks. More would use more cores, but each has its set-up."""


@dataclass(frozen=True)
class Curve:
    """The `steps` that were scored have `sizes`, and the fields of `Scores`.

    `judges` are the models that the parts chose, and `guess` is the error of a constant.
    """

    steps: Indices
    sizes: Indices
    errors: Floats
    shown: Floats
    blocks: Floats
    judges: list[str]
    guess: float

    def penalised(self, steps: Indices, penalty: float) -> Floats:
        """Give `[part, step]`. An error that has no value is taken for the guess's."""
        errors = np.where(np.isfinite(self.errors), self.errors, self.guess)
        return (errors + penalty * self.sizes[:, None])[np.searchsorted(self.steps, steps)].T

    def allowance(self, steps: Indices, n_outcomes: int) -> Floats:
        blocks = self.blocks[np.searchsorted(self.steps, steps)]
        return chance_shortfall(np.nan_to_num(blocks), n_outcomes)

    def point(self, paths: Paths, limit: float, features: tuple[str, ...]) -> PathPoint:
        """Between the steps that were scored, the figures lie on a straight line."""
        limits = paths.limits[self.steps]
        score, *rest = (float(np.interp(limit, limits, figures)) for figures in self.shown.T)
        held_out, loss, low, high = (None if np.isnan(one) else one for one in rest)
        return PathPoint(features, score, held_out, loss, low, high)


def draw_curve(
    outcome: Proposed, paths: Paths, trials: Trials, rankings: Sequence[int], several: bool
) -> Curve:
    recipe, rows = outcome.study.recipe, HeldOutRows(outcome.study)
    judges = trials.judges
    plans, whole = list(zip(judges, rankings, strict=True)), None
    if recipe.audits and trials.all_columns is not None:
        whole = trials.all_columns
        if recipe.score.needs_threshold:
            factors = rows.by_each_part(recipe.score, whole)
            whole = rows.own([with_factors(whole, own) for own in factors])
        whole = recipe.score.read(whole)
    distinct = list(dict.fromkeys(plans))

    def task(number: int, steps: Indices) -> ScoreSteps:
        curves = [
            (model, [[path[step] for step in steps] for path in paths.subsets[ranking][:-1]])
            for model, ranking in distinct
        ]
        return ScoreSteps(number, curves, list(map(distinct.index, plans)), whole, several)

    steps = np.flatnonzero(paths.coarse | (not trials.by_estimator))
    shares = np.array_split(steps, min(_N_TASKS, len(steps)))
    scores = outcome.workers.run(task(*share) for share in enumerate(shares))
    errors = np.concatenate([one.errors for one in scores])
    scored = np.isfinite(errors[:, -1])
    steps, errors = steps[scored], errors[scored]
    shown = np.concatenate([one.shown for one in scores])[scored]
    blocks = np.concatenate([one.blocks for one in scores])[scored]
    sizes = np.array([len(paths.subsets[rankings[-1]][-1][step]) for step in steps])
    guess = -rows.judging.score.baseline(rows.distinct)
    return Curve(steps, sizes, errors, shown, blocks, judges, guess)


def cut_curves(curves: Sequence[Curve], paths: Paths, recipe: SelectRecipe) -> list[int]:
    """Give the step that each part chooses: the first that will do for every outcome."""
    assert recipe.judging is not None
    steps = reduce(np.intersect1d, (one.steps for one in curves), np.flatnonzero(paths.open))
    if not len(steps):
        raise InputError(
            "No subset could be scored: the estimator fails on each, or the score "
            f"{recipe.judging.score.name!r} has no value on the held-out rows."
        )
    errors = np.stack([one.penalised(steps, recipe.penalty or 0.0) for one in curves], axis=1)
    guesses = np.array([one.guess for one in curves])
    allowed = recipe.judging.tolerance + np.array(
        [one.allowance(steps, len(curves)) for one in curves]
    )
    if paths.nested:
        return [int(steps[max(map(smallest_within, own, guesses, allowed))]) for own in errors]
    return [int(steps[first_for_all(own, guesses, allowed)]) for own in errors]
