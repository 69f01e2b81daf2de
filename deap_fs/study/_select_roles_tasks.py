"""The tasks behind the roles: find the candidates, and do without each in every audit fold."""

from dataclasses import dataclass

import numpy as np

from deap_fs.evaluation import Constraints
from deap_fs.evidence import MIN_CLOSENESS, Candidates, Rival, find_candidates, news
from deap_fs.learners import Learner
from deap_fs.study._select_cut import Cut
from deap_fs.study._select_recipe import SelectRecipe
from deap_fs.study._select_tasks import MAX_SCANNED_ROWS
from deap_fs.study._study import Study
from deap_fs.tables import Floats, Indices, subsample
from deap_fs.tasks import Task

_MAX_RIVAL_COLUMNS = 60
_MAX_REPLACEMENTS = 4
_N_FORCED, _LEAST_FORCED = 3, 0.3
"""The flexible model starts with this many of a candidate's neighbours, if they are this close."""


@dataclass(frozen=True)
class FindCandidates(Task[Candidates]):
    name, returns = "candidates", Candidates
    kept: Indices

    def run(self, study: Study[SelectRecipe]) -> Candidates:
        problem = study.problem
        return find_candidates(
            problem.cases.table, self.kept, problem.constraints.block, problem.covariates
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
    candidates: Candidates
    strength: Floats

    def run(self, study: Study[SelectRecipe]) -> Banned:
        folds, cases, found, cut = study.folds, study.problem.cases, self.candidates, self.cut
        assert cut.outputs is not None
        judging = study.recipe.judging
        judge = judging.learner(cut.judge) if judging and cut.judge else study.recipe.learner
        rows, held_out = folds.training_rows(self.number), folds.parts[self.number][1]
        tried = [k for k, ban in enumerate(found.columns) if np.isin(ban, cut.chosen).any()]
        outputs = np.empty((len(tried), *cut.outputs.shape))
        told = np.empty(outputs.shape[:2])

        seen = self._seen(tried)
        sample = subsample(cases, rows, MAX_SCANNED_ROWS, folds.rng("ban", self.number))
        rival = Rival(cases.take(np.concatenate([sample, held_out]), seen), len(sample))
        known: dict[bytes, Floats] = {}
        for place, k in enumerate(tried):
            rest, closeness = np.setdiff1d(cut.chosen, found.columns[k]), found.closeness[k]
            order = np.argsort(-closeness, kind="stable")[:_N_FORCED]
            near, closeness = found.neighbours[k][order], closeness[order]
            start = np.union1d(rest, near[closeness >= _LEAST_FORCED])
            rebuilt = rival.without(
                np.flatnonzero(np.isin(seen, found.columns[k])),
                np.flatnonzero(np.isin(seen, start)),
            )
            offers = [*near[closeness >= MIN_CLOSENESS][:2], *seen[rebuilt.columns]]
            columns = _replaced(rest, offers, study.problem.constraints)
            if (key := columns.tobytes()) not in known:
                known[key] = _predict(study, judge, rows, held_out, columns)
            outputs[place] = known[key]
            without = np.nan_to_num(known[key])
            told[place] = news(cases.target.take(held_out), cut.outputs, without, rebuilt)
        return Banned(np.array(tried, dtype=np.intp), outputs, told)

    def _seen(self, tried: list[int]) -> Indices:
        """List the subset, then in turn each candidate's next neighbour and the next best alone."""
        lists = [*(self.candidates.neighbours[k] for k in tried), np.argsort(-self.strength)]
        places = np.concatenate([np.arange(len(one)) for one in lists])
        others = np.concatenate(lists)[np.argsort(places, kind="stable")]
        seen = list(dict.fromkeys([*self.cut.chosen.tolist(), *others.tolist()]))
        return np.array(seen[: max(_MAX_RIVAL_COLUMNS, 3 * len(self.cut.chosen))])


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
    study: Study[SelectRecipe], judge: Learner, rows: Indices, held_out: Indices, columns: Indices
) -> Floats:
    target = study.problem.cases.target.take(rows)
    guess = np.tile(target.mean(target.as_outputs()), (len(held_out), 1))
    try:
        return judge.predictor(rows, columns).predict(held_out) if len(columns) else guess
    except Exception:
        if judge.built_in:
            raise
        return guess * np.nan
