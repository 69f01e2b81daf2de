"""The workflow of `weigh`. Its steps are those of "Weights" in docs/methods.md."""

from collections.abc import Callable
from typing import Any

import numpy as np

from deap_fs._text import metric_name, score_text
from deap_fs.evidence import Estimate, Outputs, clearly_better, estimate
from deap_fs.study._notes import screening_note, size_notes
from deap_fs.study._problem import Problem
from deap_fs.study._results import Weighting
from deap_fs.study._study import Study, open_study
from deap_fs.study.weigh._recipe import WeighRecipe
from deap_fs.study.weigh._tasks import (
    Descend,
    Evolve,
    EvolveAsPublished,
    Filter,
    PredictWeighted,
    Screen,
)
from deap_fs.tables import Floats
from deap_fs.tasks import Resources, Task, Workers

N_DESCENTS = 20


def run_weigh(
    problem: Problem, recipe: WeighRecipe, resources: Resources, random_state: Any
) -> Weighting:
    first = recipe.methods[0]
    # 1. Split the rows into folds.
    with open_study(problem, recipe, resources, random_state) as (study, workers):
        # 2. Learn weights by each method: in every fold, and on all the rows.
        weights = {method: _learn(study, workers, method) for method in recipe.methods}
        # 3. Audit: score each fold's weights on its held-out rows, beside equal weights.
        comparison, helps = _audit(study, workers, weights) if study.folds.n_folds else ({}, True)

    notes = size_notes(problem, study.folds.n_folds > 0, recipe.preset.weights.max_rows)
    if "ga" in recipe.methods and recipe.preset.screens:
        notes += screening_note(problem)
    if "wvdm" in recipe.methods:
        notes.append(
            "WVDM is a distance, not a set of weights. Its score is that of the distance; its "
            "weights only show how much each column adds to it."
        )
    return Weighting(
        **study.common_fields(_warnings(comparison.get(first), helps, first), notes),
        estimate=comparison.get(first),
        weights=weights[first][-1],
        comparison=comparison,
    )


def _learn(study: Study[WeighRecipe], workers: Workers, method: str) -> list[Floats]:
    """Give the weights of each part, scaled so that the largest is 1."""
    recipe, parts = study.recipe, study.folds.numbers

    def means(n_runs: int, task: Callable[[int, int], Task[Floats]]) -> list[Floats]:
        found = workers.run(task(run, run // n_runs) for run in range(n_runs * len(parts)))
        return list(np.reshape(found, (len(parts), n_runs, -1)).mean(axis=1))

    if method != "ga":
        found = workers.run(Filter(part, method) for part in parts)
    elif recipe.preset.weights.starts_from_descents:
        columns = workers.run(Screen(part) for part in parts)
        starts = means(N_DESCENTS, lambda run, part: Descend(run, part, columns[part]))
        found = means(
            recipe.n_runs, lambda run, part: Evolve(run, part, columns[part], starts[part])
        )
    elif recipe.n_runs == len(parts) == 1:  # A single run gets the workers to itself.
        found = [EvolveAsPublished(0, 0).run(study, workers)]
    else:
        found = means(recipe.n_runs, EvolveAsPublished)
    return [w / w.max() if w.max() > 0 else np.ones_like(w) for w in found]


def _audit(
    study: Study[WeighRecipe], workers: Workers, weights: dict[str, list[Floats]]
) -> tuple[dict[str, Estimate], bool]:
    """Give each method's estimate, and whether the first clearly beats equal weights."""
    cases, folds = study.problem.cases, range(study.folds.n_folds)
    plain, *weighted = (
        np.vstack(workers.run(PredictWeighted(fold, method, found[fold]) for fold in folds))
        for method, found in {"equal": [np.ones(cases.n_features)] * len(folds), **weights}.items()
    )
    held_out, score = (
        study.folds.held_out(),
        study.recipe.score,
    )
    estimates = [
        estimate(study.folds, score, Outputs(outputs), Outputs(plain)) for outputs in weighted
    ]
    return dict(zip(weights, estimates, strict=True)), clearly_better(*held_out, weighted[0], plain)


def _warnings(found: Estimate | None, helps: bool, method: str) -> list[str]:
    if found is None:
        return []
    warnings, metric = [], metric_name(found.metric)
    score, plain, guess = (
        score_text(one, found.metric) for one in (found.score, found.all_features, found.baseline)
    )
    model, subject, it = (
        ("WVDM distance", "The WVDM distance does", "it")
        if method == "wvdm"
        else ("weighted model", "The weights do", "them")
    )
    if not found.beats_guessing:
        warnings.append(
            f"On held-out rows the {model} is not clearly better than guessing "
            f"({metric} {score} against {guess})."
        )
    if not helps or found.score <= found.all_features:
        verdict = "not help" if found.score <= found.all_features else "not clearly help"
        warnings.append(
            f"{subject} {verdict}: held-out {metric} is {score} with {it} and {plain} with equal "
            "weights."
        )
    return warnings
