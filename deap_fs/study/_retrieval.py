"""A retrieval study: tune a case base, and score it beside plain nearest neighbours."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from deap_fs.models._case_store import CaseStore
from deap_fs.study import _folds as audit
from deap_fs.study._estimate import clearly_better, estimate
from deap_fs.study._folds import Folds
from deap_fs.study._memory import check_memory
from deap_fs.study._problem import Problem
from deap_fs.study._results import Estimate, Result
from deap_fs.study._retrieval_tuning import (
    MOST_COLUMNS,
    MOST_ROWS,
    NO_INDEX,
    RetrievalRecipe,
    Tuning,
    leaves_groups_out,
)
from deap_fs.study._workers import Resources, Task, Workers, Workload, open_workers
from deap_fs.tables._table import Floats, Indices

_Tuned = tuple[Indices, Floats]
"""The columns that the index may test, and `weights[voter, column]`."""


@dataclass(frozen=True, kw_only=True)
class Indexing(Result):
    """`store` holds every row. `estimate.all_features` is the score of plain neighbours."""

    store: CaseStore

    @property
    def weights(self) -> Floats:
        """The voters' mean."""
        return self.store.weights.mean(axis=0)

    @property
    def selected(self) -> list[str]:
        return [self.names[column] for column in self.store.index_columns]

    @property
    def tested(self) -> list[str]:
        return [self.names[column] for column in self.store.index.tree.tested]


def build_case_base(
    problem: Problem,
    recipe: RetrievalRecipe,
    resources: Resources,
    random_state: Any,
    row_labels: list[Any] | None = None,
) -> Indexing:
    cases = problem.cases
    obstacle = audit.why_no_audit(cases)
    n_folds = 0 if obstacle else audit.N_FOLDS
    check_memory(cases, resources.local_workers)
    workload = Workload(True, pairs=min(cases.n_rows, MOST_ROWS) ** 2 / 2, evaluations=0)

    def identity() -> dict[str, Any]:
        return {**problem.identity(), **recipe.settings(), "folds": n_folds}

    with open_workers(resources, workload, random_state, identity) as workers:
        folds = Folds.draw(cases, workers.seed, n_folds)
        job = Tuning(problem, folds, recipe)
        tuning = {"none": 0, "joint": 1 + recipe.n_runs}.get(recipe.tune, 2 + recipe.n_runs)
        workers.start(job, tuning * (n_folds + 1) + n_folds)
        tuned = _tune(job, workers)
        votes = workers.run([("predict", part, *tuned[part]) for part in range(n_folds)])

    found = None
    warnings = [f"There was no audit: {obstacle}. The case base is unchecked."]
    if n_folds:
        ours, plain = map(np.vstack, zip(*votes, strict=True))
        found = estimate(*folds.all_judged(), ours, plain, None)
        warnings = _doubts(found, clearly_better(*folds.all_judged(), plain, ours))
    return Indexing(
        **audit.common_fields(problem),
        method={**recipe.settings(), "folds": n_folds, "seed": folds.seed},
        estimate=found,
        store=CaseStore(cases, *tuned[-1], recipe.retrieval, row_labels),
        warnings=warnings + audit.rare_class_warnings(cases),
        notes=_notes(problem, recipe, n_folds > 0),
    )


def _tune(job: Tuning, workers: Workers) -> list[_Tuned]:
    """Tune each part from its own training rows, a stage of all the parts at a time."""
    recipe, n_features = job.recipe, job.problem.cases.n_features
    parts = range(job.folds.n_folds + 1)
    if recipe.tune == "none":
        return [(np.arange(n_features), np.ones((1, n_features)))] * len(parts)
    screened = workers.run([("screen", part) for part in parts])
    if recipe.tune == "joint":
        both = workers.run([("both", part, *screened[part]) for part in parts])
        masks, runs = [mask for mask, _ in both], [[weights] for _, weights in both]
    else:
        masks = workers.run([("index", part, screened[part][0]) for part in parts])
        runs = [[] for _ in parts]
    fixed = [NO_INDEX] * len(parts) if recipe.tune == "separate" else masks
    tasks: list[Task] = [
        ("weights", part * recipe.n_runs + run, part, *screened[part], fixed[part])
        for part in parts
        for run in range(len(runs[part]), recipe.n_runs)
    ]
    for task, weights in zip(tasks, workers.run(tasks), strict=True):
        runs[task[2]].append(weights)

    tuned = []
    for (columns, _), mask, found in zip(screened, masks, runs, strict=True):
        voters = np.zeros((recipe.n_voters, n_features))
        voters[:, columns] = [some.mean(axis=0) for some in np.array_split(found, len(voters))]
        tuned.append((columns[mask], voters / voters.max(axis=1, keepdims=True)))
    return tuned


def _doubts(found: Estimate, clearly_worse: bool) -> list[str]:
    doubts = []
    if not found.beats_guessing:
        verdict = "is worse than" if found.score < found.baseline else "is not clearly better than"
        doubts.append(
            f"On held-out rows the case base {verdict} guessing the commonest class "
            f"(accuracy {found.score:.3f} against {found.baseline:.3f})."
        )
    if found.score < found.all_features:
        advice = (
            "A larger --min-candidates brings it closer to a full scan."
            if clearly_worse
            else "A gap of this size could be chance."
        )
        doubts.append(
            "On held-out rows the case base is worse than plain nearest neighbours "
            f"(accuracy {found.score:.3f} against {found.all_features:.3f}). {advice}"
        )
    return doubts


def _notes(problem: Problem, recipe: RetrievalRecipe, audited: bool) -> list[str]:
    cases = problem.cases
    notes = audit.size_notes(problem, audited, most_rows=cases.n_rows)
    if recipe.tune == "none":
        return notes
    if cases.n_rows > MOST_ROWS:
        notes.append(
            f"Each search tuned on a random subsample of at most {MOST_ROWS:,} rows; the case "
            f"base stores all {cases.n_rows:,}."
        )
    if cases.n_features > MOST_COLUMNS:
        notes += audit.screening_note(problem)
        notes.append(
            f"Only the {MOST_COLUMNS} columns that ReliefF scores best on the training rows were "
            "tuned; the others have no weight and are not in the index."
        )
    if leaves_groups_out(cases):
        notes.append("Tuning left out one group at a time.")
    elif cases.groups is not None:
        notes.append(
            f"Leaving out one group at a time would be slow here, so tuning used {audit.N_FOLDS} "
            "folds of whole groups."
        )
    return notes
