"""The tasks behind the roles: find the candidates, and do without each in every audit fold."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from deap_fs.evaluation import Constraints
from deap_fs.learners import Learner, responses
from deap_fs.roles import Candidates, Rival, Stepwise, find_candidates
from deap_fs.scoring import probabilities
from deap_fs.study._study import Study
from deap_fs.study.select._cut import Cut
from deap_fs.study.select._recipe import SelectRecipe
from deap_fs.study.select._tasks import MAX_SCANNED_ROWS
from deap_fs.tables import Floats, Indices, subsample
from deap_fs.tasks import Task

_MAX_REPLACEMENTS = 4


@dataclass(frozen=True)
class FindCandidates(Task[Candidates]):
    name, returns = "candidates", Candidates
    kept: Indices
    strength: Floats

    def run(self, study: Study[SelectRecipe]) -> Candidates:
        problem = study.problem
        return find_candidates(
            problem.cases.table,
            self.kept,
            self.strength,
            problem.constraints.block,
            problem.covariates,
        )


@dataclass(frozen=True)
class Banned:
    """For each candidate that a fold's subset holds, whose places are `tried`.

    `outputs[candidate, row]` are the judge's without it, and NaN if the user's estimator failed.
    `news[candidate, row]` is what the judge with it knows beyond the flexible model.
    """

    tried: Indices
    outputs: Floats
    news: Floats


@dataclass(frozen=True)
class BanEach(Task[Banned]):
    """Ban each candidate in turn, let other columns replace it, and refit the fold's judge."""

    name, returns = "ban", Banned
    cut: Cut
    kept: Indices
    candidates: Candidates

    def run(self, study: Study[SelectRecipe]) -> Banned:
        folds, cases, found, cut = study.folds, study.problem.cases, self.candidates, self.cut
        assert cut.outputs is not None
        judging = study.recipe.judging
        judge = judging.learner(cut.judge) if judging and cut.judge else study.recipe.learner
        rows, held_out = folds.training_rows(self.number), folds.parts[self.number][1]
        tried = [k for k, ban in enumerate(found.columns) if np.isin(ban, cut.chosen).any()]
        outputs = np.empty((len(tried), *cut.outputs.shape))
        told = np.empty(outputs.shape[:2])

        sample = subsample(cases, rows, MAX_SCANNED_ROWS, folds.rng("ban", self.number))
        train, test = cases.target.take(sample), cases.target.take(held_out)
        model = Stepwise(
            cases.table.take(np.concatenate([sample, held_out])),
            pd.unique(np.concatenate([cut.chosen, self.kept, found.pool])),
            np.ones(len(sample)) if train.weights is None else train.weights,
        )
        known: dict[bytes, Floats] = {}
        for place, k in enumerate(tried):
            rival = Rival(model, train, cut.chosen, found.columns[k])
            columns = _replaced(
                np.setdiff1d(cut.chosen, found.columns[k]),
                [*found.nearest[k], *rival.replacements],
                study.problem.constraints,
            )
            if (key := columns.tobytes()) not in known:
                known[key] = _predict(study, judge, rows, held_out, columns, cut.outputs)
            outputs[place], told[place] = (
                known[key],
                rival.news(test, *map(probabilities, (cut.outputs, known[key]))),
            )
        return Banned(np.array(tried, dtype=np.intp), outputs, told)


def _replaced(rest: Indices, offers: list[int], rules: Constraints) -> Indices:
    """Add the first offers, with their linked columns, that the limits on size and cost allow."""
    mask, n_added = np.isin(np.arange(len(rules.block)), rest), 0
    for column in offers:
        longer = mask | (rules.block == rules.block[column])
        if not mask[column] and rules.fits(int(longer.sum()), rules.cost(longer)):
            mask, n_added = longer, n_added + 1
        if n_added == _MAX_REPLACEMENTS:
            break
    return np.flatnonzero(mask)


def _predict(
    study: Study[SelectRecipe],
    judge: Learner,
    rows: Indices,
    held_out: Indices,
    columns: Indices,
    like: Floats,
) -> Floats:
    target = study.problem.cases.target.take(rows)
    guess = np.broadcast_to(target.mean(target.as_outputs()), like.shape)
    try:
        if not len(columns):
            return guess
        outputs = responses(judge.predictor(rows, columns), held_out)
        return outputs if like.ndim == 3 else probabilities(outputs)
    except Exception:
        if judge.built_in:
            raise
        return guess * np.nan
