"""Refitting the folds' judges on other subsets, to see what the held-out score loses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from deap_fs.evidence import pool_outputs
from deap_fs.roles import Loss, paired_loss
from deap_fs.stats import Sample
from deap_fs.study._study import Study
from deap_fs.study.select._cut import Cut
from deap_fs.study.select._recipe import SelectRecipe
from deap_fs.study.select._refitters import refitter
from deap_fs.tables import Floats, Indices
from deap_fs.tasks import Task, Workers

ENOUGH_ROWS = 1500
"""Folds are refitted, from the last, until they hold out this many effective rows."""

UNMEASURED: Loss = (np.nan, np.nan, np.nan)
"""A loss that has no value, as where the user's estimator failed."""

Change = Callable[[Indices], tuple[Indices, Indices]]
"""From the subset that a fold chose, to the two subsets that are compared in it."""


@dataclass(frozen=True)
class Refit(Task[Floats]):
    """Give a fold's held-out outputs for each subset, or NaN where the user's estimator fails."""

    name = "refit"
    judge: str | None
    subsets: list[Indices]

    def run(self, study: Study[SelectRecipe]) -> Floats:
        recipe, folds = study.recipe, study.folds
        judge = recipe.judging.learner(self.judge) if recipe.judging and self.judge else None
        judge, rows = judge or recipe.learner, folds.training_rows(self.number)
        held_out = folds.parts[self.number][1]
        refit = refitter(study, self.judge, folds, self.number, self.subsets)
        guess = np.tile(folds.cases.target.take(rows).guess(), (len(held_out), 1))
        found = []
        for subset in self.subsets:
            try:
                found.append(refit(subset) if len(subset) else guess)
            except Exception:
                if judge.built_in:
                    raise
                found.append(guess * np.nan)
        # The user's classifier gives three responses for a row, and a guess is all three.
        n_axes = max(one.ndim for one in found)
        found = [one if one.ndim == n_axes else one[:, None] for one in found]
        return np.array(np.broadcast_arrays(*found))


def measure_losses(
    study: Study[SelectRecipe], workers: Workers, cuts: list[Cut], changes: Sequence[Change]
) -> list[Loss]:
    """Give what each change costs. Each subset is fitted once in a fold, whoever needs it."""
    if not changes:
        return []
    folds, used, n_rows = study.folds, list[int](), 0.0
    while len(used) < folds.n_folds and n_rows < ENOUGH_ROWS:
        used.insert(0, folds.n_folds - 1 - len(used))
        n_rows += folds.cases.target.take(folds.parts[used[0]][1]).effective_rows

    tasks, places = [], []
    for fold in used:
        wanted = [tuple(one.tolist()) for change in changes for one in change(cuts[fold].chosen)]
        distinct = list(dict.fromkeys(wanted))
        places.append([distinct.index(one) for one in wanted])
        tasks.append(Refit(fold, cuts[fold].judge, [np.array(one, np.intp) for one in distinct]))
    outputs = workers.run(tasks)
    sides = [
        [of_fold[own[side]] for of_fold, own in zip(outputs, places, strict=True)]
        for side in range(2 * len(changes))
    ]
    scorer = LossScorer(study, cuts, used)
    return list(map(scorer.loss, sides[::2], sides[1::2]))


class LossScorer:
    """Compares two models' outputs for the held-out rows of some folds."""

    def __init__(self, study: Study[SelectRecipe], cuts: list[Cut], used: Sequence[int]) -> None:
        folds, sizes = study.folds, [len(test) for _, test in study.folds.parts]
        places = np.flatnonzero(np.isin(np.repeat(folds.numbers, sizes), used))
        rows, self.target = folds.held_out_rows[places], folds.held_out()[0].take(places)
        weights, time = self.target.row_weights, folds.cases.time
        time = None if time is None else np.unique(time[rows], return_inverse=True)[1]
        self.sample = Sample(weights / weights.sum(), folds.target_of(rows)[1], time)
        self._factors = [(cuts[fold].factors or {}).get("selected", {}) for fold in used]
        self._score = study.recipe.score

    def loss(
        self,
        before: Sequence[Floats],
        after: Sequence[Floats],
        by: Callable[..., Loss] = paired_loss,
    ) -> Loss:
        if any(np.isnan(one).any() for one in (*before, *after)):
            return UNMEASURED
        sides = (pool_outputs(one, self._factors).for_score(self._score) for one in (before, after))
        return by(self._score, self.target, *sides, self.sample)
