"""The workflow of `index`. Its steps are those of "The case base" in docs/methods.md."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from deap_fs.casebase import CaseStore, History, loss_limit
from deap_fs.evidence import Estimate, Outputs, clearly_better, estimate
from deap_fs.scoring import SCORES
from deap_fs.study._notes import screening_note, size_notes
from deap_fs.study._problem import Problem
from deap_fs.study._results import Indexing
from deap_fs.study._study import Study, open_study
from deap_fs.study.index._recipe import (
    MAX_TUNED_COLUMNS,
    MAX_TUNING_ROWS,
    IndexRecipe,
    leaves_groups_out,
)
from deap_fs.study.index._tasks import (
    NO_INDEX,
    ScreenByRelieff,
    TuneBoth,
    Tuned,
    TuneIndex,
    TuneWeights,
    Vote,
)
from deap_fs.tables import Cases, Indices
from deap_fs.tasks import Resources, Workers


def build_case_base(
    cases: Cases,
    problem: Problem,
    recipe: IndexRecipe,
    resources: Resources,
    random_state: Any,
    row_labels: list[Any] | None = None,
    identifiers: list[str] | None = None,
    dates: Sequence[str] = (),
) -> Indexing:
    """Tune on the `problem`, and store the `cases` that it was made of, with their copied rows."""
    # 1. Split the rows into folds.
    with open_study(problem, recipe, resources, random_state) as (study, workers):
        # 2. Tune the index and the weights: in every fold, and on all the rows.
        tuned = _tune(study, workers)
        # 3. Audit: answer each fold's held-out rows, beside plain nearest neighbours.
        votes = workers.run(Vote(fold, tuned[fold]) for fold in range(study.folds.n_folds))

    found, warnings, history, target = None, [], History(), problem.cases.target
    if votes:
        ours, plain = map(np.vstack, zip(*votes, strict=True))
        score = SCORES["accuracy" if target.n_classes else "r2"]
        found = estimate(study.folds, score, Outputs(ours), Outputs(plain))
        history = History(loss_limit(target, found.interval[0]))
        warnings = _warnings(found, clearly_better(*study.folds.held_out(), plain, ours))
    stored, (index_columns, weights) = _stored_columns(cases, problem), tuned[-1]
    usable = np.searchsorted(stored, problem.columns)
    over_stored = np.zeros((len(weights), len(stored)))
    over_stored[:, usable] = weights
    model = usable[index_columns], over_stored, recipe.retrieval
    return Indexing(
        **study.common_fields(warnings, _notes(problem, recipe, found is not None)),
        estimate=found,
        store=CaseStore(
            cases.take(columns=stored), *model, row_labels, None, identifiers, history, dates
        ),
    )


def _stored_columns(cases: Cases, problem: Problem) -> Indices:
    """Skipped columns are stored without a weight, so that a retrieved case is whole.

    An empty one is not, since its type is unknown. Among positions it must keep its place.
    """
    by_position = cases.table.schema.names == tuple(f"x{c}" for c in range(cases.n_features))
    return np.flatnonzero(by_position | ~np.isnan(cases.table.values).all(axis=0))


def _tune(study: Study[IndexRecipe], workers: Workers) -> list[Tuned]:
    """Give each part's index and `weights[voter, column]`, from its own training rows."""
    recipe, parts, n_features = study.recipe, study.folds.numbers, study.problem.cases.n_features
    if recipe.tune == "none":
        return [Tuned(np.arange(n_features), np.ones((1, n_features)))] * len(parts)
    screened = workers.run(ScreenByRelieff(part) for part in parts)
    if recipe.tune == "joint":
        both = workers.run(TuneBoth(part, screened[part]) for part in parts)
        indexes, runs = [one.index_columns for one in both], [[one.weights] for one in both]
    else:
        indexes = workers.run(TuneIndex(part, screened[part].columns) for part in parts)
        runs = [[] for _ in parts]
    fixed = [NO_INDEX] * len(parts) if recipe.tune == "separate" else indexes
    tasks = [
        TuneWeights(part * recipe.n_runs + run, part, screened[part], fixed[part])
        for part in parts
        for run in range(len(runs[part]), recipe.n_runs)
    ]
    for task, weights in zip(tasks, workers.run(tasks), strict=True):
        runs[task.part].append(weights)

    tuned = []
    for (columns, _), index, found in zip(screened, indexes, runs, strict=True):
        voters = np.zeros((recipe.n_voters, n_features))
        voters[:, columns] = [some.mean(axis=0) for some in np.array_split(found, len(voters))]
        tuned.append(Tuned(columns[index], voters / voters.max(axis=1, keepdims=True)))
    return tuned


def _warnings(found: Estimate, clearly_worse: bool) -> list[str]:
    warnings, guess = [], "the commonest class" if found.metric == "accuracy" else "the mean"
    if not found.beats_guessing:
        verdict = "is worse than" if found.score < found.baseline else "is not clearly better than"
        warnings.append(
            f"On held-out rows the case base {verdict} guessing {guess} "
            f"({found.metric} {found.score:.3f} against {found.baseline:.3f})."
        )
    if found.score < found.all_features:
        advice = (
            "A larger --min-candidates brings it closer to a full scan."
            if clearly_worse
            else "A gap of this size could be chance."
        )
        warnings.append(
            "On held-out rows the case base is worse than plain nearest neighbours "
            f"({found.metric} {found.score:.3f} against {found.all_features:.3f}). {advice}"
        )
    return warnings


def _notes(problem: Problem, recipe: IndexRecipe, audited: bool) -> list[str]:
    cases = problem.cases
    notes = size_notes(problem, audited, max_rows=cases.n_rows)
    n_stored = (problem.whole or cases).n_rows
    if n_stored > cases.n_rows:
        notes.append(f"The case base stores all {n_stored:,} rows, with the copies.")
    if recipe.tune == "none":
        return notes
    if recipe.max_seconds is not None:
        notes.append(
            f"The searches shared a limit of {recipe.max_seconds:g} s, so another run may find "
            "other weights."
        )
    if cases.n_rows > MAX_TUNING_ROWS:
        notes.append(
            f"Each search tuned on a random subsample of at most {MAX_TUNING_ROWS:,} rows; the "
            f"case base stores all {n_stored:,}."
        )
    if cases.n_features > MAX_TUNED_COLUMNS:
        notes += screening_note(problem)
        notes.append(
            f"Only the {MAX_TUNED_COLUMNS} columns that ReliefF scores best on the training rows "
            "were tuned; the others have no weight and are not in the index."
        )
    if leaves_groups_out(cases, recipe):
        notes.append("Tuning left out one group at a time.")
    elif cases.groups is not None and cases.time is None:
        notes.append("Tuning held out folds of whole groups.")
    return notes
