"""Running a user's own DEAP algorithm, within a budget."""

import contextlib
import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from deap import base, tools

from deap_fs._errors import InputError
from deap_fs.algorithms import Budget, Population
from deap_fs.evaluation import WAYPOINT


def run_own_search(
    search: Callable[..., Any],
    population: Population,
    toolbox: base.Toolbox,
    hall: tools.HallOfFame,
    budget: Budget,
    params: Mapping[str, Any],
) -> tools.Logbook | None:
    if budget.limited:
        _Limit(toolbox, budget, hall).impose()
    # It may draw from the global `random` anywhere, so the seeded state stays in throughout.
    with toolbox._stream, contextlib.suppress(_Spent):
        match search(population, toolbox, halloffame=hall, verbose=False, **params):
            case (last, tools.Logbook() as logbook):
                population[:] = last
                return logbook
    return None


def check_own_search(search: Callable[..., Any], settings: Mapping[str, Any]) -> None:
    try:
        inspect.signature(search).bind(None, None, halloffame=None, verbose=False, **settings)
    except TypeError as error:
        raise InputError(
            "Your search cannot be called as search(population, toolbox, halloffame=hall, "
            f"verbose=False, **search_params): {error}."
        ) from None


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
