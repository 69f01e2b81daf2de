"""The workflow of `select`. Its steps are those of "The study" in docs/methods.md."""

from typing import Any

import numpy as np

from deap_fs.evidence import (
    Run,
    find_spectrum,
    find_stand_ins,
    majority,
    stability,
    verdicts_of,
)
from deap_fs.study._problem import Problem
from deap_fs.study._results import FrontPoint, PathPoint, Selection
from deap_fs.study._searches import check_searchable
from deap_fs.study._study import Study, open_study
from deap_fs.study._vocabulary import without_contradiction
from deap_fs.study.select._audit import audit
from deap_fs.study.select._cut import Cut
from deap_fs.study.select._effects import describe_columns
from deap_fs.study.select._guided import CutPath
from deap_fs.study.select._notes import class_factors, select_notes, select_warnings
from deap_fs.study.select._ranking import CutRanking
from deap_fs.study.select._recipe import SelectRecipe
from deap_fs.study.select._roles import find_roles
from deap_fs.study.select._tasks import (
    DrawFront,
    RankAlone,
    ScanHalf,
    SearchHalves,
)
from deap_fs.tables import Indices
from deap_fs.tasks import Resources, Workers

_TURNS = 2
"""In each fold, one run in this many is the additive model's, if it has a share."""


def run_select(
    problem: Problem, recipe: SelectRecipe, resources: Resources, random_state: Any
) -> Selection:
    preset, every = recipe.preset, np.arange(problem.cases.n_features)
    check_searchable(problem, recipe.searcher, preset.screens)
    # 1. Split the rows into folds.
    with open_study(problem, recipe, resources, random_state) as (study, workers):
        parts, n_folds = study.folds.numbers, study.folds.n_folds

        # 2. Search many times, each run in one fold.
        strengths = workers.run(RankAlone(part) for part in parts)
        screened = [problem.screen(one) if preset.screens else every for one in strengths]
        runs = _search(study, workers, screened)
        masks = np.array([np.isin(every, run.chosen) for run in runs])
        frequencies = masks.mean(axis=0)

        # 3. Choose a subset: each fold from its own runs, and the answer from all of them.
        answers = [*(masks[fold::n_folds] for fold in range(n_folds)), masks]
        task = CutPath if preset.guided else CutRanking
        cuts = workers.run(task(part, answers[part], strengths[part]) for part in parts)
        selected = np.isin(every, cuts[-1].chosen)
        if preset.by_majority:
            selected = majority(frequencies, strengths[-1], problem.constraints)
        front = _front(study, workers, screened[-1])

        # 4. Audit: score the folds' subsets on their held-out rows, and test each column.
        checked = audit(study, workers, runs, cuts) if n_folds else None

        # 5. Say what each column is for: do without it, and see what the held-out rows lose.
        roles = find_roles(study, workers, cuts, strengths, checked) if checked else None
        effects = describe_columns(study, selected, checked.related) if checked else None

    found, p_values = (checked.estimate, checked.p_values) if checked else (None, None)
    verdicts = ("ambiguous",) * len(every) if study.obstacle else verdicts_of(frequencies, p_values)
    verdicts = tuple("covariate" if k in problem.covariates else v for k, v in enumerate(verdicts))
    if preset.guided:
        verdicts = without_contradiction(verdicts, selected, roles)
    fields = study.common_fields(
        select_warnings(study, found, verdicts, roles),
        select_notes(study, found, verdicts, cuts[-1]),
    )
    if cuts[-1].judge is not None:
        fields["method"]["judge"] = cuts[-1].judge
    return Selection(
        **fields,
        path=_path(problem, cuts[-1]),
        class_factors=class_factors(study, cuts[-1]),
        estimate=found,
        masks=masks,
        p_values=p_values,
        q_values=checked.related.q_values if checked else None,
        roles=roles,
        effects=effects,
        held_out=checked.held_out if checked else None,
        verdicts=verdicts,
        selected=selected,
        sizes=cuts[-1].sizes,
        errors=cuts[-1].errors,
        stability=stability(masks),
        stand_ins=find_stand_ins(problem.cases.table, masks, strengths[-1]),
        front=front,
        constraints=problem.constraints,
        spectrum=find_spectrum(problem.cases.table),
    )


def _search(study: Study[SelectRecipe], workers: Workers, screened: list[Indices]) -> list[Run]:
    parts = [
        run % max(study.folds.n_folds, 1)
        for run in range(max(study.recipe.n_runs, study.folds.n_folds))
    ]
    tasks: list[SearchHalves | ScanHalf] = []
    for run, part in enumerate(parts):
        turn = run // max(study.folds.n_folds, 1)
        scans = study.recipe.additive is not None and turn % _TURNS == 1
        tasks.append((ScanHalf if scans else SearchHalves)(run, part, screened[part]))
    # A single run gets the workers to itself.
    return workers.run(tasks) if len(tasks) > 1 else [tasks[0].run(study, workers)]


def _front(study: Study[SelectRecipe], workers: Workers, columns: Indices) -> list[FrontPoint]:
    if len(study.recipe.searcher.objectives) == 1:
        return []
    names = np.array(study.problem.cases.table.schema.names, dtype=object)
    (points,) = workers.run([DrawFront(study.folds.n_folds, columns)])
    return [FrontPoint(error, tuple(names[chosen])) for error, chosen in points]


def _path(problem: Problem, cut: Cut) -> list[PathPoint]:
    if cut.path is None or cut.scores is None:
        return []
    names = np.array(problem.cases.table.schema.names, dtype=object)
    return [
        PathPoint(tuple(names[columns]), score)
        for columns, score in zip(cut.path, cut.scores.tolist(), strict=True)
    ]
