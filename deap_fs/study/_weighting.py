"""A weighting study: learn a weight for each column, and score it beside equal weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from deap_fs.study import _folds as audit
from deap_fs.study._estimate import clearly_better, estimate
from deap_fs.study._folds import Folds
from deap_fs.study._memory import check_memory
from deap_fs.study._problem import Problem
from deap_fs.study._results import Estimate, Weighting
from deap_fs.study._weighing import N_DESCENTS, Weighing, WeightRecipe
from deap_fs.study._workers import Resources, Workers, Workload, open_workers
from deap_fs.tables._errors import InputError
from deap_fs.tables._table import Floats


def weigh(
    problem: Problem, recipe: WeightRecipe, resources: Resources, random_state: Any
) -> Weighting:
    cases = problem.cases
    if "wvdm" in recipe.methods and not cases.target.n_classes:
        raise InputError("The method 'wvdm' needs classes, and this target is continuous.")
    obstacle = audit.why_no_audit(cases) if recipe.audit else None
    n_folds = audit.N_FOLDS if recipe.audit and not obstacle else 0
    check_memory(cases, resources.local_workers)
    workload = Workload(
        recipe.learner.compiled and (recipe.paper or isinstance(recipe.searcher.search, str)),
        pairs=min(cases.n_rows, recipe.most_rows) ** 2 / (1 if recipe.paper else 6),
        evaluations=0,
    )

    def identity() -> dict[str, Any]:
        return {**problem.identity(), **recipe.settings(), "folds": n_folds}

    with open_workers(resources, workload, random_state, identity) as workers:
        folds = Folds.draw(cases, workers.seed, n_folds)
        job = Weighing(problem, folds, recipe)
        learned = _Schedule(job, workers)
        weights = {method: learned.weights(method) for method in recipe.methods}
        comparison, helps = learned.judge(weights) if n_folds else ({}, True)

    first = recipe.methods[0]
    warnings = _doubts(comparison.get(first), helps) + audit.rare_class_warnings(cases)
    notes = audit.size_notes(problem, n_folds > 0, recipe.most_rows)
    if obstacle:
        warnings.insert(0, f"There was no audit: {obstacle}. The weights are unchecked.")
    if "ga" in recipe.methods and not recipe.paper:
        notes += audit.screening_note(problem)
    if "wvdm" in recipe.methods:
        notes.append(
            "WVDM is a distance, not a set of weights. Its score is that of the distance; its "
            "weights only show how much each column adds to it."
        )
    return Weighting(
        **audit.common_fields(problem),
        method={**recipe.settings(), "folds": n_folds, "seed": folds.seed},
        estimate=comparison.get(first),
        weights=weights[first][-1],
        comparison=comparison,
        warnings=warnings,
        notes=notes,
    )


@dataclass(frozen=True)
class _Schedule:
    """Hands out the tasks of every part at once, so that all workers stay busy."""

    job: Weighing
    workers: Workers

    def __post_init__(self) -> None:
        recipe, n_folds = self.job.recipe, self.job.folds.n_folds
        evolved = recipe.n_runs if recipe.paper else 1 + N_DESCENTS + recipe.n_runs
        each = sum(evolved if method == "ga" else 1 for method in recipe.methods)
        self.workers.start(self.job, each * (n_folds + 1) + n_folds * (len(recipe.methods) + 1))

    def weights(self, method: str) -> list[Floats]:
        """Give the weights of each part, scaled so that the largest is 1."""
        parts = range(self.job.folds.n_folds + 1)
        found = (
            self._evolved() if method == "ga" else self.workers.run([(method, p) for p in parts])
        )
        return [w / w.max() if w.max() > 0 else np.ones_like(w) for w in found]

    def judge(self, weights: dict[str, list[Floats]]) -> tuple[dict[str, Estimate], bool]:
        """Give each method's estimate, and whether the first clearly beats equal weights."""
        folds = self.job.folds
        equal = [np.ones(folds.cases.n_features)] * folds.n_folds
        plain, *weighted = (
            np.vstack(
                self.workers.run(
                    [("predict", f"{name} {k}", k, name, sets[k]) for k in range(folds.n_folds)]
                )
            )
            for name, sets in {"equal": equal, **weights}.items()
        )
        judged, scoring = folds.all_judged(), self.job.recipe.scoring
        estimates = [estimate(*judged, outputs, plain, scoring) for outputs in weighted]
        return dict(zip(weights, estimates, strict=True)), clearly_better(
            *judged, weighted[0], plain
        )

    def _evolved(self) -> list[Floats]:
        recipe, parts = self.job.recipe, range(self.job.folds.n_folds + 1)
        if recipe.paper and recipe.n_runs == len(parts) == 1:
            return [self.job.evolve_as_published(0, 0, self.workers)]
        if recipe.paper:
            return self._means("evolve_as_published", recipe.n_runs, [()] * len(parts))
        columns = self.workers.run([("screen", part) for part in parts])
        starts = self._means("descend", N_DESCENTS, [(kept,) for kept in columns])
        return self._means("evolve", recipe.n_runs, list(zip(columns, starts, strict=True)))

    def _means(self, name: str, runs: int, arguments: Sequence[tuple[Any, ...]]) -> list[Floats]:
        tasks = [
            (name, part * runs + run, part, *given)
            for part, given in enumerate(arguments)
            for run in range(runs)
        ]
        return list(np.reshape(self.workers.run(tasks), (len(arguments), runs, -1)).mean(axis=1))


def _doubts(found: Estimate | None, helps: bool) -> list[str]:
    if found is None:
        return []
    doubts = []
    if not found.beats_guessing:
        doubts.append(
            "On held-out rows the weighted model does no better than guessing "
            f"({found.metric} {found.score:.3f} against {found.baseline:.3f})."
        )
    if not helps or found.score <= found.all_features:
        verdict = "do not help" if found.score <= found.all_features else "do not clearly help"
        doubts.append(
            f"The weights {verdict}: held-out {found.metric} is {found.score:.3f} with them and "
            f"{found.all_features:.3f} with equal weights."
        )
    return doubts
