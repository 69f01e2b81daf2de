"""The settings of `weigh`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from deap_fs._errors import InputError, Option, check_choice
from deap_fs.learners import Learner, make_learner
from deap_fs.scoring import Score, UnusableScorer, estimate_score
from deap_fs.study._preset import Preset
from deap_fs.study._presets import find_preset
from deap_fs.study._problem import Problem
from deap_fs.study._searches import Searcher, check_runs, make_searcher
from deap_fs.study._study import Recipe
from deap_fs.tables import N_FOLDS, Cases, Folds
from deap_fs.tasks import Workload

METHODS = ("ga", "relieff", "wvdm")


@dataclass(frozen=True)
class WeighRecipe(Recipe):
    """`learner` scores the candidates; `judge` is the model that the weights are meant for."""

    learner: Learner
    judge: Learner
    searcher: Searcher
    methods: tuple[str, ...]
    preset: Preset
    n_runs: int
    audit: bool
    score: Score

    unchecked = "The weights are unchecked."

    def n_folds(self, cases: Cases) -> int:
        return N_FOLDS if self.audit else 0

    def workload(self, problem: Problem, n_folds: int) -> Workload:
        weights, named = self.preset.weights, isinstance(self.searcher.search, str)
        halves = weights.starts_from_descents
        pairs = min(problem.cases.n_rows, weights.max_rows) ** 2 / (6 if halves else 1)
        return Workload(self.learner.compiled and (named or not halves), pairs, 0)

    def prepared(self, folds: Folds) -> Self:
        n_neighbors = self.judge.settings().get("n_neighbors") or 1
        if n_neighbors > (n_rows := min(len(folds.training_rows(part)) for part in folds.numbers)):
            fault = f" is {n_neighbors}, but a split has only {n_rows} training rows."
            raise InputError(Option("n_neighbors"), fault)
        return self

    def settings(self) -> dict[str, Any]:
        """Describe what shapes the answer. A filter has no search, and no fitness to guide one."""
        evolves, learner = "ga" in self.methods, self.learner.settings()
        if not evolves and self.learner is not self.judge:
            learner = {name: learner[name] for name in ("scoring", "scale")}
        return {
            "methods": list(self.methods),
            **(self.searcher.settings() if evolves else {}),
            **learner,
            "n_neighbors": self.judge.settings().get("n_neighbors"),
            "preset": self.preset.name,
            **({"runs": self.n_runs} if evolves else {}),
        }


def make_weigh_recipe(
    cases: Cases,
    *,
    methods: Sequence[str] = ("ga",),
    preset: str = "audited",
    estimator: Any = None,
    fitness: str | None = None,
    scoring: Any = None,
    n_neighbors: int = 1,
    search: Any = "ga",
    search_params: Mapping[str, Any] | None = None,
    budget: tuple[int | None, float | None] = (None, None),
    runs: int | None = None,
    audit: bool | None = None,
) -> WeighRecipe:
    chosen = find_preset(preset)
    for method in methods:
        check_choice("method", method, METHODS)
    if not callable(search):
        check_choice("search", search, ("ga",), "For weights, ")
    if runs is not None:
        check_runs(runs)
    if "wvdm" in methods and estimator is None and not cases.target.n_classes:
        raise InputError("The method 'wvdm' needs classes, and this target is continuous.")
    learner: Learner
    if estimator is None:
        fitness = fitness or chosen.weights.fitness
        check_choice("fitness", fitness, ("pnn", "knn"), "For weights, ")
        neighbors = {"n_neighbors": n_neighbors}
        judge = make_learner(cases, "knn", chosen.models, None, neighbors)
        learner = make_learner(
            cases, fitness, chosen.models, scoring, neighbors if fitness == "knn" else {}
        )
    elif "wvdm" in methods:
        raise InputError("The method 'wvdm' is a distance for neighbours and takes no estimator.")
    else:
        from deap_fs.learners import WeightedEstimatorLearner

        learner = judge = WeightedEstimatorLearner(cases, estimator, scoring, None)
    usual = {} if callable(search) else chosen.weights.search_params
    searcher = make_searcher(search, chosen, {**usual, **(search_params or {})}, *budget)
    methods = tuple(dict.fromkeys(methods))
    audit = chosen.audits or len(methods) > 1 if audit is None else audit
    n_runs = int(runs or chosen.weights.n_runs)
    try:
        score = estimate_score(scoring, cases.target)
    except UnusableScorer:  # It needs the fitted estimator. The estimate names its own metric.
        score = estimate_score(None, cases.target)
    return WeighRecipe(learner, judge, searcher, methods, chosen, n_runs, audit, score)
