"""The runs of `select`: many quick searches, each on some of one fold's training rows."""

import numpy as np

from deap_fs.screening import ColumnScan
from deap_fs.study._results import FrontPoint
from deap_fs.study._study import Study
from deap_fs.study.select._choice import Proposed
from deap_fs.study.select._recipe import SelectRecipe
from deap_fs.study.select._release_2 import begun_by_release_2
from deap_fs.study.select._tasks import DrawFront, RankAlone, ScanColumns, ScanHalf, SearchHalves
from deap_fs.tables import Indices
from deap_fs.tasks import Workers

_TURNS = 2
"""In each fold, one run in this many is the additive model's, if it has a share."""


def propose(study: Study[SelectRecipe], workers: Workers) -> Proposed:
    recipe, n_folds = study.recipe, max(study.folds.n_folds, 1)
    # A folder of release 2 goes on with the screen that its saved runs had.
    if recipe.preset.scans_pairs and not begun_by_release_2(workers):
        scans = workers.run(map(ScanColumns, study.folds.numbers))
    else:
        strengths = workers.run(map(RankAlone, study.folds.numbers))
        scans = [ColumnScan(one, one, np.empty((0, 2), np.intp)) for one in strengths]
    screened = [_screened(study, scan) for scan in scans[:n_folds]]
    tasks: list[SearchHalves | ScanHalf] = []
    for run in range(max(recipe.n_runs, n_folds) if recipe.audits else 0):
        turn, part = divmod(run, n_folds)
        additive = recipe.additive is not None and turn % _TURNS == 1
        tasks.append((ScanHalf if additive else SearchHalves)(run, part, screened[part]))
    # A single run gets the workers to itself.
    runs = [tasks[0].run(study, workers)] if len(tasks) == 1 else workers.run(tasks)
    return Proposed(study, workers, scans, runs)


def draw_front(proposed: Proposed) -> list[FrontPoint]:
    """A search with two objectives also gives one front, from all the rows."""
    study = proposed.study
    if len(study.recipe.searcher.objectives) == 1 or not proposed.runs:
        return []
    names = np.array(study.problem.cases.table.schema.names, dtype=object)
    task = DrawFront(study.folds.n_folds, _screened(study, proposed.scans[-1]))
    (points,) = proposed.workers.run([task])
    return [FrontPoint(error, tuple(names[chosen])) for error, chosen in points]


def _screened(study: Study[SelectRecipe], scan: ColumnScan) -> Indices:
    screens = study.recipe.preset.screens
    return study.problem.screen(scan.strength) if screens else np.arange(len(scan.strength))
