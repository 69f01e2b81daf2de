"""From the runs to one subset: cheap models propose, a judge chooses, and the path is cut."""

from dataclasses import dataclass, replace

import numpy as np

from deap_fs._errors import InputError
from deap_fs._toolboxes import make_toolbox
from deap_fs.algorithms import EVERY_SIZE_UP_TO, Budget, Driver, GuidedWalk
from deap_fs.evaluation import Bits, Constraints, Objectives
from deap_fs.fitness import Fitness, Guide, Proposals, fused, is_scored
from deap_fs.learners import Judge
from deap_fs.scoring import SCORES, USUAL_SCORES, Score, choose_factors
from deap_fs.study._study import Study
from deap_fs.study.select._cut import Cut
from deap_fs.study.select._judges import Panel
from deap_fs.study.select._recipe import SelectRecipe
from deap_fs.study.select._size import (
    allowance,
    chance_gain,
    count_related,
    has_few_rows,
    larger_sizes,
    size_that_holds,
    smallest_good,
)
from deap_fs.tables import Floats, Indices
from deap_fs.tasks import Task

_TRIAL_SIZES = (4, 12)
"""The candidates for judge are tried on this many of the best columns of each ranking."""

_MARGIN = 0.5
"""A proposal must beat a more trusted one by this share of what chance alone might gain."""

_LEAST_GAIN = 0.25
"""A further column that gains less than this share of the tolerance is not worth a wide search."""

_MAX_RUN_PROPOSALS = 3
_ESTIMATOR_STEP = 1.4
"""In an audit fold, the user's estimator tries sizes that grow by this factor."""


@dataclass(frozen=True)
class CutPath(Task[Cut]):
    """Find a part's best subset of each size, and keep the smallest that is good enough.

    `masks` are the answers of the part's runs.
    """

    name, returns = "path", Cut
    masks: Bits
    strength: Floats

    def run(self, study: Study[SelectRecipe]) -> Cut:
        problem, judging, rng = (
            study.problem,
            study.recipe.judging,
            study.folds.rng("path", self.number),
        )
        assert judging is not None
        rows, last = study.folds.training_rows(self.number), self.number == study.folds.n_folds

        # Cheap models rank the columns.
        guide = Guide(problem.cases.take(rows), self.strength, problem.n_screened)
        by_runs = np.lexsort((-self.strength, -self.masks.mean(axis=0)))
        rankings = [guide.by_boosting, by_runs]
        rankings.insert(0, fused([*rankings, guide.alone, guide.by_ridge(None)]))

        # Few runs find columns that work only together, so their best answers are proposals too.
        panel = Panel(judging, problem.cases, rows, study.recipe.score, rng)
        of_runs = _best_answers(self.masks, panel.models.get("pnn"))

        # The best model on a few of the proposals is the judge.
        trials = [ranking[:size] for ranking in rankings for size in _TRIAL_SIZES] + of_runs
        every = np.arange(problem.cases.n_features)
        name, judge = panel.best([*trials, guide.best_subsets(None, _TRIAL_SIZES[-1])[-1], every])
        searcher = panel.searcher(judge, trials[1])

        # It finds the best subset of each size.
        proposals = Proposals.of(guide, searcher.knots, rankings, EVERY_SIZE_UP_TO)
        proposals = replace(proposals, favourites=of_runs)
        error = min(map(searcher.error, trials[:2]))
        gains = (
            _MARGIN * chance_gain(searcher, error),
            _LEAST_GAIN * allowance(searcher, error, judging.tolerance),
        )
        path = _walk(panel.fitness(searcher), problem.constraints, proposals, last, *gains)
        if judge is not searcher and not last:
            path = _thinned(path)
        path = [subset for subset in path if is_scored(judge.error(subset))]
        if not path:
            raise InputError(f"No subset could be scored. {judge.cause}") from judge.failure

        n_related = count_related(self.strength)
        chosen = path[
            smallest_good(judge, path, n_related, judging.tolerance, study.recipe.penalty)
        ]
        sizes = larger_sizes(n_related, path, len(chosen))
        few = has_few_rows(problem.cases.target.take(rows))
        if few and len(sizes) > 1 and study.recipe.penalty is None and searcher.learner.built_in:
            size = size_that_holds(
                problem,
                rows,
                panel.opinions(searcher),
                searcher.knots,
                sizes,
                judging.tolerance,
                rng,
            )
            chosen = next(subset for subset in path if len(subset) == size)

        tried = {"selected": (judge, chosen)}
        if not last:
            tried["all_features"] = panel.best([every])[1], every
            if problem.covariates:
                tried["covariates"] = judge, np.array(problem.covariates)
        held_out = study.folds.parts[self.number][1]
        outputs = (
            {}
            if last
            else {
                key: model.learner.predictor(rows, columns).predict(held_out)
                for key, (model, columns) in tried.items()
            }
        )
        return Cut(
            chosen,
            np.array(list(map(len, path))),
            np.array(list(map(judge.error, path))),
            outputs.pop("selected", None),
            outputs,
            {key: _factors(*pair, study.recipe.score) for key, pair in tried.items()},
            name,
            path,
            np.array(list(map(judge.reported, path))),
        )


def _best_answers(masks: Bits, pnn: Judge | None) -> list[Indices]:
    """Rank the runs' answers by the PNN or, without one, by how often their columns were chosen."""
    answers, frequencies = (
        [np.flatnonzero(mask) for mask in np.unique(masks, axis=0)],
        masks.mean(axis=0),
    )
    answers.sort(key=lambda one: -frequencies[one].mean() if pnn is None else pnn.error(one))
    return answers[:_MAX_RUN_PROPOSALS]


def _walk(
    fitness: Fitness,
    rules: Constraints,
    proposals: Proposals,
    every_size: bool,
    margin: float,
    least_gain: float,
) -> list[Indices]:
    toolbox = make_toolbox(fitness, False, rules, Objectives(), None, 0)
    walk = GuidedWalk(toolbox, rules, proposals, margin, every_size, least_gain)
    population = toolbox.population(n=1)
    Driver(toolbox, None, None, False, Budget(None, None)).run(
        walk.search(population[0]), population
    )
    return [np.flatnonzero(subset) for subset in population]


def _thinned(path: list[Indices]) -> list[Indices]:
    kept = path[:1]
    for subset in path[1:]:
        if len(subset) >= _ESTIMATOR_STEP * len(kept[-1]) or subset is path[-1]:
            kept.append(subset)
    return kept


def _factors(judge: Judge, columns: Indices, metric: Score) -> dict[str, Floats]:
    """Choose the threshold of each score that needs one, on the training rows' inner folds."""
    usual = [SCORES[name] for name in USUAL_SCORES[judge.target.task]]
    scores = {score.name: score for score in (*usual, metric) if score.needs_threshold}
    if not scores or not is_scored(judge.error(columns)):
        return {}
    outputs = judge.outputs(columns)
    return {name: choose_factors(score, judge.target, outputs) for name, score in scores.items()}
