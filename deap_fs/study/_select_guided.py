"""From the runs to one subset: cheap models propose, a judge chooses, and the path is cut."""

from dataclasses import dataclass

import numpy as np

from deap_fs._toolboxes import make_toolbox
from deap_fs.algorithms import EVERY_SIZE_UP_TO, Budget, Driver, GuidedWalk
from deap_fs.evaluation import Bits, Objectives
from deap_fs.fitness import Guide, Proposals
from deap_fs.study._select_judges import best_judge, open_judges
from deap_fs.study._select_ranking import Cut
from deap_fs.study._select_recipe import SelectRecipe
from deap_fs.study._select_size import chance_gain, smallest_good
from deap_fs.study._study import Study
from deap_fs.tables import Floats, Indices
from deap_fs.tasks import Task

_TRIAL_SIZES = (4, 12)
_SMOOTH_RANKS = 5


@dataclass(frozen=True)
class CutPath(Task[Cut]):
    """Find a part's best subset of each size, and keep the smallest that is good enough.

    `masks` are the answers of the part's runs.
    """

    name, returns = "path", Cut
    masks: Bits
    strength: Floats

    def run(self, study: Study[SelectRecipe]) -> Cut:
        recipe, cases, rng = study.recipe, study.problem.cases, study.folds.rng("path", self.number)
        assert recipe.judging is not None
        rows, every = study.folds.training_rows(self.number), np.arange(cases.n_features)
        judges = open_judges(recipe.judging, cases, rows, recipe.score, rng)
        guide = Guide(cases.take(rows), self.strength, study.problem.n_screened or cases.n_features)
        by_runs = np.lexsort((-self.strength, -self.masks.mean(axis=0)))
        rankings = [guide.by_boosting, by_runs, guide.alone, guide.by_ridge(None)]
        rankings.insert(0, _fused(rankings))
        of_runs = [np.flatnonzero(mask) for mask in self.masks]
        trials = [ranking[:size] for ranking in rankings[:3] for size in _TRIAL_SIZES]
        name = best_judge(judges, [*trials, guide.best_subsets(None, 12)[-1], every])
        judge = judges[name]
        knots = judge._fitness._knots
        proposals = Proposals.of(guide, knots, rankings[:3], EVERY_SIZE_UP_TO)
        threshold = THR * chance_gain(judge, min(map(judge.error, trials)))
        rules = study.problem.constraints
        toolbox = make_toolbox(judge, False, rules, Objectives(), None, 0)
        walk, population = GuidedWalk(toolbox, rules, proposals, threshold), toolbox.population(n=1)
        Driver(toolbox, None, None, False, Budget(None, None)).run(
            walk.search(population[0]), population
        )
        path = [np.flatnonzero(one) for one in population]
        DEBUG.update(locals())
        chosen = path[smallest_good(judge, path, recipe.judging.tolerance, recipe.penalty)]
        return Cut(chosen, np.array(list(map(len, path))), np.array(list(map(judge.error, path))))


THR = 0.5
DEBUG = {}


def _fused(rankings: list[Indices]) -> Indices:
    """Rank by the sum of reciprocal ranks, which is steadier than any one ranking."""
    places = np.argsort(rankings, axis=1)
    return np.argsort(-(1 / (_SMOOTH_RANKS + places)).sum(axis=0), kind="stable")
