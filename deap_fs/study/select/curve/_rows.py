"""The rows on which the curve is drawn, and the models' outputs for them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from deap_fs._errors import InputError
from deap_fs.learners import Refit
from deap_fs.scoring import Score, choose_factors
from deap_fs.study._study import Study
from deap_fs.study.select._judges import ESTIMATOR
from deap_fs.study.select._recipe import SelectRecipe
from deap_fs.study.select._refitters import refitter
from deap_fs.tables import Floats, Folds, Indices, inner_folds
from deap_fs.tasks import Task


def curve_folds(study: Study[SelectRecipe]) -> Folds:
    """Give the study's folds. If one has no others to choose by, inner folds go before them."""
    folds = study.folds
    n_held_out = np.count_nonzero(np.bincount(folds.held_out_rows))
    if all(len(test) < n_held_out for _, test in folds.parts):
        return folds
    rows = folds.training_rows(0)
    inner = inner_folds(folds.cases.take(rows, np.arange(0)), folds.rng("inner", 0), len(rows))
    return replace(folds, parts=[*((rows[a], rows[b]) for a, b in inner), *folds.parts])


class HeldOutRows:
    """Every fold's held-out rows, fold after fold.

    In `target`, which gives the scores, a row counts as often as it was copied. In `distinct`,
    which makes the choices, it counts once.
    """

    def __init__(self, study: Study[SelectRecipe]) -> None:
        assert study.recipe.judging is not None
        self.folds, self.judging = curve_folds(study), study.recipe.judging
        self._study = study
        self.distinct = self.folds.cases.target.take(self.folds.held_out_rows)
        self.target = self.distinct if self.folds.counts is None else self.folds.held_out()[0]
        ends = np.cumsum([len(test) for _, test in self.folds.parts[:-1]])
        self.of_fold = np.split(np.arange(ends[-1]), ends[:-1])

    @cached_property
    def others(self) -> list[Indices]:
        """For each part, the rows that may choose for it: all but those that it holds out."""
        rows = self.folds.held_out_rows
        return [np.flatnonzero(~np.isin(rows, test)) for _, test in self.folds.parts]

    def refitter(self, model: str, fold: int, subsets: Iterable[Indices]) -> Refit:
        """Prepare to fit a model on the fold's training rows, for any of these subsets."""
        return refitter(self._study, model, self.folds, fold, subsets)

    def own(self, outputs: list[Floats]) -> Floats:
        """From one array of pooled outputs for each fold, take each fold's own rows."""
        return np.concatenate([outputs[fold][rows] for fold, rows in enumerate(self.of_fold)])

    def by_each_part(self, score: Score, outputs: Floats) -> list[Floats]:
        """For each part, choose the factors of a score's threshold on the other folds' outputs."""
        return [
            choose_factors(score, self.target.take(rows), outputs[rows]) for rows in self.others
        ]


@dataclass(frozen=True)
class Predict(Task[Floats]):
    """Give a model's outputs for a fold's held-out rows. `what` names the columns."""

    what: str
    model: str
    columns: Indices

    @property
    def key(self) -> str:
        return f"{self.what} by {self.model} {self.number}"

    def run(self, study: Study[SelectRecipe]) -> Floats:
        rows = HeldOutRows(study)
        try:
            return rows.refitter(self.model, self.number, [self.columns])(self.columns)
        except Exception as failure:
            if self.model != ESTIMATOR:
                raise
            raise InputError(
                f"The estimator fails on {self.what} with {type(failure).__name__}: {failure}"
            ) from failure


def attempt(model: str, refit: Refit, subset: Indices) -> Floats | None:
    """Give None if the user's estimator fails. It may need more columns, as a PCA does."""
    try:
        return refit(subset)
    except Exception:
        if model != ESTIMATOR:
            raise
        return None
