"""Searches by name, and running one to its answer."""

import contextlib
import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from deap import base, tools

from deap_fs._errors import (
    InputError,
    Option,
    check_choice,
    check_count,
    check_range,
    check_settings_dict,
)
from deap_fs._toolboxes import evaluator_of, make_toolbox
from deap_fs.algorithms import (
    Population,
    check_subset_count,
    eaAnnealing,
    eaBackwardStepwise,
    eaBinaryPSO,
    eaBitwiseDescent,
    eaExhaustive,
    eaForwardStepwise,
    eaGuidedStepwise,
    eaNSGA2,
    eaPBIL,
    eaRandomSearch,
    eaSparse,
    eaSugal,
)
from deap_fs.evaluation import MAX_PENALTY, Budget, Constraints, Objectives
from deap_fs.fitness import Fitness, is_scored
from deap_fs.learners import describe
from deap_fs.study._own_search import check_own_search, run_own_search
from deap_fs.study._preset import Preset
from deap_fs.study._problem import Problem
from deap_fs.tasks import Workers
from deap_fs.tools import SmallestBest

SEARCHES: dict[str, Callable[..., Any]] = {
    "bitwise": eaBitwiseDescent,
    "forward": eaForwardStepwise,
    "backward": eaBackwardStepwise,
    "floating-forward": partial(eaForwardStepwise, floating=True),
    "floating-backward": partial(eaBackwardStepwise, floating=True),
    "guided": eaGuidedStepwise,
    "exhaustive": eaExhaustive,
    "ga": eaSugal,
    "nsga2": eaNSGA2,
    "pso": eaBinaryPSO,
    "pbil": eaPBIL,
    "annealing": eaAnnealing,
    "random": eaRandomSearch,
    "sparse": eaSparse,
}
GENETIC = ("ga", "nsga2", "pso", "pbil", "random", "sparse")
"""The searches that have a population and generations."""

POPULATION_SIZE = 40
MAX_MEMBERS = MAX_RUNS = 100_000

_NOT_SETTINGS = {"population", "toolbox", "stats", "halloffame", "verbose"}
_BUDGET = ("max_evaluations", "max_seconds")


@dataclass(frozen=True)
class Found:
    """`hall` holds the best individual or, with two objectives, the front."""

    hall: Population
    population: Population
    logbook: tools.Logbook | None


@dataclass(frozen=True)
class Searcher:
    """A name from `SEARCHES` or the user's own algorithm, with its keyword arguments.

    `prefer_smaller` is the preset's rule for subsets whose errors tie. The preset's name implies
    it, so it is not among the `settings`.
    """

    search: str | Callable[..., Any]
    population_size: int
    params: Mapping[str, Any] = field(default_factory=dict)
    max_evaluations: int | None = None
    max_seconds: float | None = None
    prefer_smaller: bool = True

    @property
    def objectives(self) -> tuple[str, ...]:
        return ("error", "size") if self.search == "nsga2" else ("error",)

    def evaluations(self, n_features: int) -> float:
        """Roughly how long a run is, counted in evaluations."""
        if self.search == "bitwise":
            return 4 * n_features
        if self.search == "exhaustive":
            return 2.0 ** min(n_features, 20)
        if self.search == "annealing":
            return 3 * self.params.get("n_steps", 2000)
        if self.population_size > 1:
            return 3 * self.population_size * self.params.get("ngen", 100)
        return n_features * (10 if str(self.search).endswith("forward") else n_features / 2)

    def settings(self) -> dict[str, Any]:
        size = {"population_size": self.population_size} if self.population_size > 1 else {}
        budget = {name: getattr(self, name) for name in _BUDGET if getattr(self, name) is not None}
        given = {"search": self.search, **size, **self.params, **budget}
        return {name: _as_json(value) for name, value in given.items()}

    def run(self, toolbox: base.Toolbox, stats: Any = None, hall: Any = None) -> Found:
        """Search once. `hall` takes the place of the usual hall of fame."""
        if hall is None:
            hall = tools.ParetoFront() if len(self.objectives) > 1 else tools.HallOfFame(1)
        population, logbook = toolbox.population(n=self.population_size), None
        if isinstance(self.search, str):
            budget = {name: getattr(self, name) for name in _BUDGET}
            # A search of one individual ends on its answer, which need not be the best it saw.
            genetic = self.search in GENETIC
            known = inspect.signature(SEARCHES[self.search]).parameters
            ties = {"prefer_smaller": self.prefer_smaller} if "prefer_smaller" in known else {}
            _, logbook = SEARCHES[self.search](
                population,
                toolbox,
                stats=stats,
                halloffame=hall if genetic else None,
                **budget,
                **{**ties, **self.params},
            )
            if not genetic:
                hall.update(population)
        else:
            evaluator_of(toolbox).open_ledger(self.max_evaluations, self.max_seconds)
            logbook = run_own_search(self.search, population, toolbox, hall, self.params, stats)
        if not len(hall) or not is_scored(hall[0].fitness.values[0]):
            raise InputError(
                "The search met no subset that is allowed and could be scored; if the estimator "
                "fails on some columns, as its warnings would say, leave them out. If the errors "
                "are 1e30 or more, rescale the target."
            )
        return Found(list(hall), population, logbook)


def make_searcher(
    search: Any,
    preset: Preset,
    params: Mapping[str, Any] | None = None,
    max_evaluations: int | None = None,
    max_seconds: float | None = None,
) -> Searcher:
    """Check the user's settings, and fill in the preset's."""
    Budget(max_evaluations, max_seconds)
    check_settings_dict("search_params", params)
    usual: dict[str, Any] = {"population_size": POPULATION_SIZE}
    if not callable(search):
        check_choice("search", search, SEARCHES)
        size = POPULATION_SIZE if search in GENETIC else 1
        usual = {"population_size": size, **preset.search_params.get(search, {})}
        known = set(inspect.signature(SEARCHES[search]).parameters) - _NOT_SETTINGS - set(_BUDGET)
        if search in GENETIC:
            known.add("population_size")
        for name in params or {}:
            if name not in known:
                raise InputError(f"The search {search!r} has no setting ", Option(name), ".")
    settings = {**usual, **(params or {})}
    size = settings.pop("population_size")
    check_count("population_size", size)
    check_range("population_size", size, 1, MAX_MEMBERS)
    if callable(search):
        check_own_search(search, settings)
    elif "ngen" in settings:
        check_count("ngen", settings["ngen"], least=0)
    budget = max_evaluations, max_seconds
    return Searcher(search, int(size), settings, *budget, preset.prefer_smaller)


def check_runs(runs: Any) -> None:
    check_count("n_runs", runs)
    check_range("n_runs", runs, 1, MAX_RUNS)


def _as_json(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    plain = isinstance(value, int | None) or (isinstance(value, float) and math.isfinite(value))
    return value if plain else describe(value)


def search_once(
    searcher: Searcher,
    fitness: Fitness,
    constraints: Constraints,
    penalty: float,
    seed: int,
    workers: Workers | None = None,
    stats: Any = None,
) -> tuple[Any, Found]:
    """Give a search's answer. A search that runs alone gets the `workers` to itself."""
    # A front shows the trade between error and size, so there the penalty only picks from it.
    front = len(searcher.objectives) > 1
    objectives = Objectives(searcher.objectives, 0.0 if front else min(penalty, MAX_PENALTY))
    toolbox = make_toolbox(
        fitness, False, constraints, objectives, workers.pool if workers else None, seed
    )
    with workers.saving_cache(evaluator_of(toolbox)) if workers else contextlib.nullcontext():
        hall = SmallestBest() if searcher.prefer_smaller and not front else None
        found = searcher.run(toolbox, stats, hall)
    if not front:
        return found.hall[0], found
    return min(found.hall, key=lambda one: np.dot(one.fitness.values, (1, penalty))), found


def check_searchable(problem: Problem, searcher: Searcher, screens: bool) -> None:
    if searcher.search == "exhaustive" and searcher.max_evaluations is searcher.max_seconds is None:
        strength = np.zeros(problem.cases.n_features)
        rules = problem.constraints
        check_subset_count(rules.take(problem.screen(strength)) if screens else rules)
