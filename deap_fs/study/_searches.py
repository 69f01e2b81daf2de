"""Searches by name, and running one to its answer."""

import contextlib
import inspect
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from deap import base, tools

from deap_fs import algorithms
from deap_fs.algorithms._driver import Budget, Population
from deap_fs.evaluation._evaluator import WAYPOINT
from deap_fs.fitness._base import is_scored
from deap_fs.study._describe import describe
from deap_fs.tables._errors import InputError, check_choice, check_count, check_range

SEARCHES: dict[str, Callable[..., Any]] = {
    "bitwise": algorithms.eaBitwiseDescent,
    "forward": algorithms.eaForwardStepwise,
    "backward": algorithms.eaBackwardStepwise,
    "floating-forward": partial(algorithms.eaForwardStepwise, floating=True),
    "floating-backward": partial(algorithms.eaBackwardStepwise, floating=True),
    "exhaustive": algorithms.eaExhaustive,
    "ga": algorithms.eaSugal,
    "nsga2": algorithms.eaNSGA2,
}
GENETIC = ("ga", "nsga2")
PRESETS = ("audited", "paper")
MOST_MEMBERS = MOST_RUNS = 100_000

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
    """A name from `SEARCHES` or the user's own algorithm, with its keyword arguments."""

    search: str | Callable[..., Any]
    population_size: int
    params: Mapping[str, Any] = field(default_factory=dict)
    max_evaluations: int | None = None
    max_seconds: float | None = None

    @property
    def objectives(self) -> tuple[str, ...]:
        return ("error", "size") if self.search == "nsga2" else ("error",)

    def evaluations(self, n_features: int) -> float:
        """Roughly how long a run is, counted in evaluations."""
        if self.search == "bitwise":
            return 4 * n_features
        if self.search == "exhaustive":
            return 2.0 ** min(n_features, 20)
        if self.population_size > 1:
            return 3 * self.population_size * self.params.get("ngen", 100)
        return n_features * (10 if str(self.search).endswith("forward") else n_features / 2)

    def settings(self) -> dict[str, Any]:
        size = {"population_size": self.population_size} if self.population_size > 1 else {}
        budget = {name: getattr(self, name) for name in _BUDGET if getattr(self, name) is not None}
        given = {"search": self.search, **size, **self.params, **budget}
        return {name: _as_json(value) for name, value in given.items()}

    def run(self, toolbox: base.Toolbox, stats: Any = None) -> Found:
        """Search once. The toolbox is spent afterwards."""
        hall = tools.ParetoFront() if len(self.objectives) > 1 else tools.HallOfFame(1)
        population, logbook = toolbox.population(n=self.population_size), None
        if isinstance(self.search, str):
            budget = {name: getattr(self, name) for name in _BUDGET}
            # A search of one individual ends on its answer, which need not be the best it saw.
            genetic = self.search in GENETIC
            _, logbook = SEARCHES[self.search](
                population,
                toolbox,
                stats=stats,
                halloffame=hall if genetic else None,
                **budget,
                **self.params,
            )
            if not genetic:
                hall.update(population)
            # A toolbox refers to itself, so its fitness's memory would wait for the collector.
            vars(toolbox).clear()
        else:
            logbook = self._run_own(self.search, population, toolbox, hall, stats)
        if not len(hall) and callable(self.search):
            raise InputError("Your search must update the halloffame that it is given.")
        if not len(hall) or not is_scored(hall[0].fitness.values[0]):
            raise InputError(
                "The search met no subset that is allowed and could be scored; if the estimator "
                "fails on some columns, as its warnings would say, leave them out."
            )
        return Found(list(hall), population, logbook)

    def _run_own(
        self,
        search: Callable[..., Any],
        population: Population,
        toolbox: base.Toolbox,
        hall: tools.HallOfFame,
        stats: Any,
    ) -> tools.Logbook | None:
        budget = Budget(self.max_evaluations, self.max_seconds)
        if budget.limited:
            _Limit(toolbox, budget, hall).impose()
        extra = {"stats": stats} if "stats" in inspect.signature(search).parameters else {}
        # It may draw from the global `random` anywhere, so the seeded state stays in throughout.
        with toolbox._stream, contextlib.suppress(_Spent):
            result = search(
                population, toolbox, halloffame=hall, verbose=False, **{**extra, **self.params}
            )
            match result:
                case (last, tools.Logbook() as logbook):
                    population[:] = last
                    return logbook
        return None


def make_searcher(
    search: Any,
    paper: bool,
    params: Mapping[str, Any] | None = None,
    max_evaluations: int | None = None,
    max_seconds: float | None = None,
) -> Searcher:
    """Check the user's settings, and fill in those of the recipe or, with `paper`, the paper's."""
    Budget(max_evaluations, max_seconds)
    check_settings("search_params", params)
    usual: dict[str, Any] = {"population_size": 40}
    if not callable(search):
        check_choice("search", search, SEARCHES)
        usual = {"population_size": 1}
        known = set(inspect.signature(SEARCHES[search]).parameters) - _NOT_SETTINGS - set(_BUDGET)
        if search in GENETIC:
            usual = dict.fromkeys(("population_size", "ngen"), 100 if paper else 40)
            known.add("population_size")
        elif search == "bitwise" and not paper:
            usual.update(max_passes=None, shuffle=True)
        for name in params or {}:
            if name not in known:
                raise InputError(f"The search {search!r} has no setting {name!r}.")
    settings = {**usual, **(params or {})}
    size = settings.pop("population_size")
    check_count("population_size", size)
    check_range("population_size", size, 1, MOST_MEMBERS)
    if callable(search):
        _check_call(search, settings)
    elif "ngen" in settings:
        check_count("ngen", settings["ngen"], least=0)
    return Searcher(search, int(size), settings, max_evaluations, max_seconds)


def check_runs(runs: Any) -> None:
    check_count("The number of runs", runs)
    check_range("The number of runs", runs, 1, MOST_RUNS)


def check_settings(parameter: str, settings: Any) -> None:
    if not isinstance(settings, Mapping | None):
        raise InputError(f"{parameter} must be a dict or None; got {settings!r}.")


def _check_call(search: Callable[..., Any], settings: Mapping[str, Any]) -> None:
    try:
        inspect.signature(search).bind(None, None, halloffame=None, verbose=False, **settings)
    except TypeError as error:
        raise InputError(
            "Your search cannot be called as search(population, toolbox, halloffame=hall, "
            f"verbose=False, **search_params): {error}."
        ) from None


def _as_json(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    plain = isinstance(value, int | None) or (isinstance(value, float) and math.isfinite(value))
    return value if plain else describe(value)


class _Spent(Exception):
    """Ends a user's own search when the budget runs out."""


class _Limit:
    """Holds a user's own search to a budget, whether it calls `evaluate` or maps it."""

    def __init__(self, toolbox: base.Toolbox, budget: Budget, hall: tools.HallOfFame) -> None:
        self._toolbox, self._budget, self._hall = toolbox, budget, hall
        self._plain_map, self._plain_evaluate = toolbox.map, toolbox.evaluate
        self._best: Population = []

    def impose(self) -> None:
        self._toolbox.register("evaluate", self._evaluate)
        self._toolbox.register("map", self._map)

    def _evaluate(self, individual: Any) -> Any:
        return self._score([individual])[0]

    def _map(self, function: Callable[..., Any], *items: Iterable[Any]) -> list[Any]:
        if getattr(function, "func", None) == self._evaluate:
            return self._score(list(items[0]))
        return self._plain_map(function, *items)

    def _score(self, asked: Population) -> list[Any]:
        parts = self._budget.slices(asked)
        values = [value for part in parts for value in self._plain_map(self._plain_evaluate, part)]
        # The search may be ended before it has told the hall of its best.
        for individual, value in zip(asked, values, strict=False):
            answers = hasattr(individual, "fitness") and not hasattr(individual, WAYPOINT)
            if answers and (not self._best or value < self._best[0].fitness.values):
                self._best = [self._toolbox.clone(individual)]
                self._best[0].fitness.values = value
        if len(values) < len(asked):
            self._hall.update(self._best)
            if not len(self._hall):
                raise InputError(
                    "The budget ran out before your search had scored an individual that is "
                    "allowed; raise max_evaluations or max_seconds."
                )
            raise _Spent
        return values
