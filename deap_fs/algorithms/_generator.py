"""Turning a user's generator into a search with a log, a hall of fame and budgets."""

import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any

from deap import base

from deap_fs._errors import InputError
from deap_fs._toolboxes import stream_of
from deap_fs.algorithms._driver import (
    Driver,
    Generation,
    Outcome,
    Population,
    Search,
    check_population,
    fittest,
)
from deap_fs.evaluation import Budget

_DRIVER_OPTIONS = ("max_evaluations", "max_seconds", "stats", "halloffame", "verbose")


def fromGenerator(generator: Callable[..., Iterator[Any]]) -> Callable[..., Outcome]:
    """Make a search like those of `deap_fs.algorithms` from a generator function.

    The generator yields two kinds of value. When it yields a list of individuals, each is given
    its fitness before the generator goes on. When it yields a `Generation`, that population is
    logged. It may go on for ever if the search or the toolbox has a budget. While it runs, the
    `random` module and `numpy.random` are seeded by the toolbox's `random_state`.

    Parameters
    ----------
    generator : generator function
        It is called as `generator(population, toolbox, **settings)`.

    Returns
    -------
    search : callable
        It is called as `search(population, toolbox, **settings)`, and also takes the keywords
        `max_evaluations`, `max_seconds`, `stats`, `halloffame` and `verbose`. It returns the
        population of the last `Generation` (without any, the best individual) and a logbook.
        `logbook.stopped` is "max_evaluations", "max_seconds", "revisits" or None.

    Examples
    --------
    >>> from deap_fs import FunctionFitness, algorithms, selection_toolbox
    >>> @algorithms.fromGenerator
    ... def climb(population, toolbox):
    ...     best = population[0]
    ...     yield [best]
    ...     while True:
    ...         (child,) = toolbox.mutate(toolbox.clone(best))
    ...         yield [child]
    ...         if child.fitness > best.fitness:
    ...             best = child
    ...             yield algorithms.Generation([best])
    >>> fitness = FunctionFitness(lambda mask: mask @ [1, -1, 2, -3], 4)
    >>> toolbox = selection_toolbox(fitness, random_state=0)
    >>> climb(toolbox.population(n=1), toolbox, max_evaluations=14)[0]
    [Mask([0, 1, 0, 1])]
    """
    if not inspect.isgeneratorfunction(generator):
        raise InputError(
            f"fromGenerator needs a function that has `yield` in it; got {generator!r}."
        )
    own = inspect.signature(generator).parameters
    for name in _DRIVER_OPTIONS:
        if name in own:
            raise InputError(
                f"Leave {name} out of the generator's parameters; it is added for you."
            )

    def search(
        population: Population,
        toolbox: base.Toolbox,
        *settings: Any,
        max_evaluations: int | None = None,
        max_seconds: float | None = None,
        stats: Any = None,
        halloffame: Any = None,
        verbose: bool = False,
        **named_settings: Any,
    ) -> Outcome:
        check_population(population)
        driver = Driver(toolbox, stats, halloffame, verbose, Budget(max_evaluations, max_seconds))
        steps = generator(list(population), toolbox, *settings, **named_settings)
        return driver.run(_checked(steps, toolbox), population)

    added = [inspect.signature(search).parameters[name] for name in _DRIVER_OPTIONS]
    functools.update_wrapper(search, generator)
    vars(search)["__signature__"] = inspect.Signature(
        sorted([*own.values(), *added], key=lambda parameter: parameter.kind)
    )
    return search


def _checked(steps: Iterator[Any], toolbox: base.Toolbox) -> Search:
    """Pass on a user's steps. What is kept is copied, since the user may change it in place."""
    stream, end = stream_of(toolbox), object()
    best: Population = []
    logged = False
    while True:
        with stream.with_numpy():
            step = next(steps, end)
        if step is end:
            break
        if isinstance(step, Generation):
            members, logged = _individuals(step.population), True
            if not members or not all(member.fitness.valid for member in members):
                raise InputError(
                    "A Generation takes individuals that have been yielded to be scored."
                )
            yield Generation([toolbox.clone(member) for member in members])
        else:
            yield (members := _individuals(step))
            if members and not logged:
                best = [toolbox.clone(fittest(best + members))]
    if best and not logged:
        yield Generation(best)


def _individuals(step: Any) -> Population:
    if isinstance(step, list | tuple) and all(hasattr(one, "fitness") for one in step):
        return list(step)
    raise InputError(
        "A search must yield a list of individuals, such as [child], or a Generation of them; "
        f"got {type(step).__name__}."
    )
