"""The workflow of `select`. Its steps are those of "The study" in docs/methods.md."""

from typing import Any

import numpy as np

from deap_fs.evidence import (
    MAX_TESTED_ROWS,
    Estimate,
    Run,
    combine_p_values,
    estimate,
    find_stand_ins,
    majority,
    stability,
    verdicts_of,
)
from deap_fs.scoring import estimate_score
from deap_fs.study._notes import screening_note, size_notes
from deap_fs.study._problem import Problem
from deap_fs.study._results import FrontPoint, Selection
from deap_fs.study._searches import check_searchable
from deap_fs.study._select_ranking import Cut, CutRanking
from deap_fs.study._select_recipe import SelectRecipe
from deap_fs.study._select_tasks import (
    MAX_SCRAMBLED_ROWS,
    DrawFront,
    PredictHeldOut,
    RankAlone,
    RunColumnTest,
    ScanHalf,
    SearchHalves,
)
from deap_fs.study._study import Study, open_study
from deap_fs.tables import N_FOLDS, Floats, Indices
from deap_fs.tasks import Resources, Task, Workers

_TURNS = 2
"""In each fold, one run in this many is the additive model's, if it has a share."""


def select(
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
        cuts = workers.run(CutRanking(part, answers[part], strengths[part]) for part in parts)
        selected = np.isin(every, cuts[-1].chosen)
        if preset.by_majority:
            selected = majority(frequencies, strengths[-1], problem.constraints)
        front = _front(study, workers, screened[-1])

        # 4. Audit: score the folds' subsets on their held-out rows, and test each column.
        found, p_values = _audit(study, workers, runs, cuts) if n_folds else (None, None)

    verdicts = ("ambiguous",) * len(every) if study.obstacle else verdicts_of(frequencies, p_values)
    return Selection(
        **study.common_fields(_warnings(found, verdicts), _notes(study, found, verdicts)),
        estimate=found,
        masks=masks,
        p_values=p_values,
        verdicts=verdicts,
        selected=selected,
        sizes=cuts[-1].sizes,
        errors=cuts[-1].errors,
        stability=stability(masks),
        stand_ins=find_stand_ins(problem.cases.table, masks, strengths[-1]),
        front=front,
    )


def _search(study: Study[SelectRecipe], workers: Workers, screened: list[Indices]) -> list[Run]:
    parts = [run % max(study.folds.n_folds, 1) for run in range(study.recipe.n_runs)]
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


def _audit(
    study: Study[SelectRecipe], workers: Workers, runs: list[Run], cuts: list[Cut]
) -> tuple[Estimate, Floats]:
    n_folds, cases, tests = (
        study.folds.n_folds,
        study.problem.cases,
        study.recipe.preset.column_tests,
    )
    by_fold = [runs[fold::n_folds] for fold in range(n_folds)]
    tasks: list[Task[Floats]] = [RunColumnTest(0, test, by_fold) for test in tests]
    tasks += [PredictHeldOut(fold, np.arange(cases.n_features)) for fold in range(n_folds)]
    results = workers.run(tasks)
    chosen = np.vstack([cut.outputs for cut in cuts if cut.outputs is not None])
    score = estimate_score(study.recipe.learner.settings()["scoring"], cases.target)
    found = estimate(*study.folds.held_out(), chosen, np.vstack(results[len(tests) :]), score)
    return found, combine_p_values(results[: len(tests)])


def _warnings(found: Estimate | None, verdicts: tuple[str, ...]) -> list[str]:
    warnings = []
    if found and not found.beats_guessing:
        warnings.append(
            f"On held-out rows the selected subset does no better than guessing: its "
            f"{found.metric} of {found.score:.3f} is not clearly above the constant guess's "
            f"{found.baseline:.3f}. Do not rely on it."
        )
    if found and "useful" not in verdicts:
        warnings.append("No column has enough evidence to be called useful.")
    return warnings


def _notes(
    study: Study[SelectRecipe], found: Estimate | None, verdicts: tuple[str, ...]
) -> list[str]:
    problem, preset = study.problem, study.recipe.preset
    notes = size_notes(problem, found is not None, preset.max_rows)
    if found and problem.cases.n_rows > N_FOLDS * MAX_SCRAMBLED_ROWS:
        notes.append(f"The p-values come from subsamples of at most {MAX_TESTED_ROWS:,} rows.")
    if preset.screens:
        notes += screening_note(problem)
    informative = found.beats_guessing if found else not study.obstacle
    if informative and 2 * verdicts.count("ambiguous") > len(verdicts) > 2:
        notes.append(
            "Most columns are ambiguous, which often means that they are correlated. Consider "
            "extracting principal components first."
        )
    return notes
