"""Running a user's own DEAP algorithm."""

import contextlib
import inspect
import warnings
from collections.abc import Callable, Mapping
from typing import Any

from deap import base, tools

from deap_fs._errors import InputError
from deap_fs._toolboxes import stream_of
from deap_fs.algorithms import Population, fromGenerator
from deap_fs.evaluation import BudgetSpent

_NOTHING_EVALUATED = (
    "Your search must score individuals with toolbox.evaluate, or update the halloffame that it "
    "is given."
)


def call_own_search(
    search: Callable[..., Any],
    population: Population,
    toolbox: base.Toolbox,
    params: Mapping[str, Any],
    **offered: Any,
) -> tools.Logbook | None:
    """Run it until it ends or the toolbox stops it. Of `offered`, it gets what it takes."""
    search = _as_algorithm(search)
    settings = {**_taken(search, offered), **params}
    # It may draw from a global generator anywhere, so the seeded states stay in throughout.
    with stream_of(toolbox).with_numpy(), contextlib.suppress(BudgetSpent):
        match search(*_arguments(search, population, toolbox), **settings):
            case (last, tools.Logbook() as logbook):
                population[:] = last
                return logbook
    return None


def run_own_search(
    search: Callable[..., Any],
    population: Population,
    toolbox: base.Toolbox,
    hall: tools.HallOfFame,
    params: Mapping[str, Any],
    stats: Any,
) -> tools.Logbook | None:
    """Run it on a toolbox that has a ledger, and leave its answer in `hall`."""
    wanted = {"stats": stats} if "stats" in inspect.signature(search).parameters else {}
    logbook = call_own_search(search, population, toolbox, params, halloffame=hall, **wanted)
    result = toolbox.result()
    # It may have been stopped before it told the hall of its best, or may never tell it.
    if result.best is not None and (result.stopped or not len(hall)):
        hall.update([result.best])
    if result.stopped == "revisits":
        warnings.warn(
            "Your search was stopped, because it only revisited subsets that it had tried before.",
            stacklevel=2,
        )
    if not len(hall) and result.stopped:
        raise InputError(
            "The budget ran out before your search had scored an individual that is allowed; "
            "raise max_evaluations or max_seconds."
        )
    if not len(hall) and not result.evaluations:
        raise InputError(_NOTHING_EVALUATED)
    return logbook


def check_own_search(search: Callable[..., Any], settings: Mapping[str, Any]) -> None:
    search = _as_algorithm(search)
    try:
        settings = {**_taken(search, {"halloffame": None}), **settings}
        inspect.signature(search).bind(*_arguments(search, None, None), **settings)
    except TypeError as error:
        raise InputError(
            "Your search cannot be called as search(population, toolbox, **search_params): "
            f"{error}. "
            "Give its other arguments in search_params, or with functools.partial."
        ) from None


def _as_algorithm(search: Callable[..., Any]) -> Callable[..., Any]:
    return fromGenerator(search) if inspect.isgeneratorfunction(search) else search


def _arguments(search: Callable[..., Any], population: Any, toolbox: Any) -> tuple[Any, ...]:
    """Some algorithms, such as DEAP's `eaGenerateUpdate`, make their own population."""
    first = next(iter(inspect.signature(search).parameters), None)
    return (toolbox,) if first == "toolbox" else (population, toolbox)


def _taken(search: Callable[..., Any], offered: Mapping[str, Any]) -> dict[str, Any]:
    parameters = inspect.signature(search).parameters
    takes_all = any(one.kind is one.VAR_KEYWORD for one in parameters.values())
    offered = {"verbose": False, **offered}
    return {name: value for name, value in offered.items() if takes_all or name in parameters}
