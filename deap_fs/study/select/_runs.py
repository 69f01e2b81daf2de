"""The runs of `select`: many quick searches, each on some of one fold's training rows."""

from typing import Any

import numpy as np

from deap_fs.screening import ColumnScan, Relatedness
from deap_fs.study._results import FrontPoint
from deap_fs.study._study import Study
from deap_fs.study.select._choice import Proposed
from deap_fs.study.select._recipe import SelectRecipe
from deap_fs.study.select._release_2 import begun_by_release_2
from deap_fs.study.select._tasks import (
    DrawFront,
    RankAlone,
    Relate,
    ScanColumns,
    ScanHalf,
    SearchHalves,
)
from deap_fs.tables import Indices
from deap_fs.tasks import Task, Workers

_TURNS = 2
"""In each fold, one run in this many is the additive model's, if it has a share."""


def propose(study: Study[SelectRecipe], workers: Workers) -> Proposed:
    recipe, n_folds = study.recipe, max(study.folds.n_folds, 1)
    scans, related = _scan(study, workers)
    screened = [_screened(study, scan) for scan in scans[:n_folds]]
    tasks: list[SearchHalves | ScanHalf] = []
    for run in range(max(recipe.n_runs, n_folds) if recipe.audits else 0):
        turn, part = divmod(run, n_folds)
        additive = recipe.additive is not None and turn % _TURNS == 1
        tasks.append((ScanHalf if additive else SearchHalves)(run, part, screened[part]))
    # A single run gets the workers to itself.
    runs = [tasks[0].run(study, workers)] if len(tasks) == 1 else workers.run(tasks)
    return Proposed(study, workers, scans, runs, related)


def _scan(
    study: Study[SelectRecipe], workers: Workers
) -> tuple[list[ColumnScan], Relatedness | None]:
    """Scan each part. The audit's test of single columns goes along, so that no core waits."""
    # A folder of release 2 goes on with the screen that its saved runs had.
    in_pairs = study.recipe.preset.scans_pairs and not begun_by_release_2(workers)
    tasks: list[Task[Any]] = [Relate(0)] if study.folds.n_folds and study.recipe.audits else []
    found = workers.run([*tasks, *map(ScanColumns if in_pairs else RankAlone, study.folds.numbers)])
    related = found.pop(0) if tasks else None
    no_pairs = np.empty((0, 2), np.intp)
    return [one if in_pairs else ColumnScan(one, one, no_pairs) for one in found], related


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
