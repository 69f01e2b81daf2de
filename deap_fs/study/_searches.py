"""Searches by name, and running one to its answer."""

import contextlib
import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from deap import base, tools

from deap_fs import algorithms
from deap_fs.algorithms._driver import Budget, Population
from deap_fs.fitness._base import WORST
from deap_fs.study._describe import describe
from deap_fs.tables._errors import InputError, check_choice, check_count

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
        params = {
            name: value if isinstance(value, int | float | None) else describe(value)
            for name, value in self.params.items()
        }
        budget = {name: getattr(self, name) for name in _BUDGET if getattr(self, name) is not None}
        return {"search": describe(self.search), **size, **params, **budget}

    def run(self, toolbox: base.Toolbox, stats: Any = None) -> Found:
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
        else:
            logbook = self._run_own(self.search, population, toolbox, hall, stats)
        if not len(hall) or hall[0].fitness.values[0] >= WORST:
            raise InputError(
                "The search scored no allowed subset. One of your own must update the "
                "halloffame that it is given."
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
            toolbox.register("map", _map_within, toolbox, toolbox.map, budget, hall)
        extra = {"stats": stats} if "stats" in inspect.signature(search).parameters else {}
        # It may draw from the global `random` anywhere, so the seeded state stays in throughout.
        with toolbox._stream, contextlib.suppress(_Spent):
            result = search(
                population, toolbox, halloffame=hall, verbose=False, **{**extra, **self.params}
            )
            if isinstance(result, tuple) and isinstance(result[-1], tools.Logbook):
                return result[-1]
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
    usual: dict[str, Any] = {"population_size": 40}
    if not callable(search):
        check_choice("search", search, SEARCHES)
        usual = {"population_size": 1}
        if search in GENETIC:
            usual = (
                dict(population_size=100, ngen=100) if paper else dict(population_size=40, ngen=40)
            )
        elif search == "bitwise" and not paper:
            usual.update(max_passes=None, shuffle=True)
        known = set(inspect.signature(SEARCHES[search]).parameters) - _NOT_SETTINGS - set(_BUDGET)
        for name in (
            set(params or {}) - known - ({"population_size"} if search in GENETIC else set())
        ):
            raise InputError(f"The search {search!r} has no setting {name!r}.")
    settings = {**usual, **(params or {})}
    size = settings.pop("population_size")
    check_count("population_size", size)
    return Searcher(search, int(size), settings, max_evaluations, max_seconds)


class _Spent(Exception):
    """Ends a user's own search when the budget runs out."""


def _map_within(
    toolbox: base.Toolbox,
    plain_map: Callable[..., Any],
    budget: Budget,
    hall: tools.HallOfFame,
    function: Callable[..., Any],
    individuals: Iterable[Any],
) -> list[Any]:
    asked = list(individuals)
    if function is not toolbox.evaluate:
        return plain_map(function, asked)
    values = [value for part in budget.slices(asked) for value in plain_map(function, part)]
    if len(values) == len(asked):
        return values
    for individual, value in zip(asked, values, strict=False):
        individual.fitness.values = value
    hall.update(asked[: len(values)])
    raise _Spent
