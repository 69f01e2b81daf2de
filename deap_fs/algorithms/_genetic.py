"""The genetic algorithms."""

import random
from typing import Any

from deap import algorithms, base, tools

from deap_fs._errors import InputError, check_count, check_range
from deap_fs.algorithms._driver import (
    Budget,
    Driver,
    Generation,
    Outcome,
    Population,
    Search,
    check_population,
    stream_of,
)
from deap_fs.tools import replaceUniform, selIntegralRoulette, signature


def eaSugal(
    population: Population,
    toolbox: base.Toolbox,
    *,
    ngen: int = 100,
    cxpb: float = 0.3,
    mutpb: float = 1.0,
    replacement_rate: float = 1.0,
    max_evaluations: int | None = None,
    max_seconds: float | None = None,
    stats: Any = None,
    halloffame: Any = None,
    verbose: bool = False,
) -> Outcome:
    """The first paper's genetic algorithm, for masks or weights.

    Each generation calls the toolbox's `select`, `mate`, `mutate`, `repair` and `replace`. A plain
    toolbox needs only `evaluate`, `mate` and `mutate`.

    A run can be read in two ways: by its best member, `deap.tools.selBest(population, 1)`, or by
    the gene frequencies of its last population, which `populationStatistics` logs.

    Parameters
    ----------
    population : list of individuals
        The first generation. The list is updated in place.
    ngen : int
        The number of generations after the first.
    cxpb, mutpb : float
        The probabilities that a pair is crossed and that a child goes through `mutate`.
    replacement_rate : float
        The number of children, as a share of the population; there is always at least one.
    toolbox, max_evaluations, max_seconds, stats, halloffame, verbose
        As in `eaBitwiseDescent`.

    Returns
    -------
    population : list of individuals
    logbook : Logbook
        A record for each generation.

    Examples
    --------
    >>> from deap.tools import selBest
    >>> from deap_fs import FunctionFitness, algorithms, selection_toolbox
    >>> fitness = FunctionFitness(lambda mask: mask @ [1, -1, 2, -3], 4)
    >>> toolbox = selection_toolbox(fitness, random_state=0)
    >>> population, log = algorithms.eaSugal(toolbox.population(n=20), toolbox, ngen=10)
    >>> selBest(population, 1)
    [Mask([0, 1, 0, 1])]
    """
    _check(population, ngen, cxpb, mutpb)
    check_range("replacement_rate", replacement_rate, 0, 1)
    n_children = max(1, round(replacement_rate * len(population)))
    select = getattr(toolbox, "select", selIntegralRoulette)
    replace = getattr(toolbox, "replace", replaceUniform)

    def search(members: Population) -> Search:
        yield members
        yield Generation(members)
        for _ in range(ngen):
            with stream_of(toolbox):
                children = _breed(select(members, n_children), toolbox, cxpb, mutpb)
            yield [child for child in children if not child.fitness.valid]
            with stream_of(toolbox):
                members = replace(members, children)
            yield Generation(members)

    driver = Driver(toolbox, stats, halloffame, verbose, Budget(max_evaluations, max_seconds))
    return driver.run(search(_repaired(population, toolbox)), population)


def eaNSGA2(
    population: Population,
    toolbox: base.Toolbox,
    *,
    ngen: int = 100,
    cxpb: float = 0.9,
    mutpb: float = 1.0,
    max_evaluations: int | None = None,
    max_seconds: float | None = None,
    stats: Any = None,
    halloffame: Any = None,
    verbose: bool = False,
) -> Outcome:
    """NSGA-II, for the front of error against size, cost or nodes.

    The toolbox needs two `objectives`. Pass a `deap.tools.ParetoFront` as `halloffame` to collect
    the front. Copies of a chromosome survive only if there are too few distinct ones. The
    parameters are those of `eaSugal`; `select` and `replace` are NSGA-II's own.

    Returns
    -------
    population : list of individuals
    logbook : Logbook

    Examples
    --------
    >>> from deap.tools import ParetoFront
    >>> from deap_fs import FunctionFitness, algorithms, selection_toolbox
    >>> fitness = FunctionFitness(lambda mask: mask @ [1, -1, 2, -3], 4)
    >>> toolbox = selection_toolbox(fitness, objectives=("error", "size"), random_state=0)
    >>> front = ParetoFront()
    >>> _ = algorithms.eaNSGA2(toolbox.population(n=20), toolbox, ngen=10, halloffame=front)
    >>> [member.fitness.values for member in front]
    [(-4.0, 2.0), (-3.0, 1.0)]
    """
    _check(population, ngen, cxpb, mutpb)
    if len(population[0].fitness.weights) < 2:
        raise InputError("eaNSGA2 needs two objectives, such as objectives=('error', 'size').")
    size = len(population)

    def search(members: Population) -> Search:
        yield members
        members = _survivors(members, size)
        yield Generation(members)
        for _ in range(ngen):
            with stream_of(toolbox):
                parents = [_crowded_tournament(members) for _ in members]
                children = _breed(parents, toolbox, cxpb, mutpb)
            yield [child for child in children if not child.fitness.valid]
            members = _survivors(members + children, size)
            yield Generation(members)

    driver = Driver(toolbox, stats, halloffame, verbose, Budget(max_evaluations, max_seconds))
    return driver.run(search(_repaired(population, toolbox)), population)


def _check(population: Population, ngen: int, cxpb: float, mutpb: float) -> None:
    check_population(population)
    check_count("ngen", ngen, least=0)
    check_range("cxpb", cxpb, 0, 1)
    check_range("mutpb", mutpb, 0, 1)


def _breed(parents: Population, toolbox: base.Toolbox, cxpb: float, mutpb: float) -> Population:
    return _repaired(algorithms.varAnd(parents, toolbox, cxpb, mutpb), toolbox)


def _repaired(members: Population, toolbox: base.Toolbox) -> Population:
    if not hasattr(toolbox, "repair"):
        return list(members)
    with stream_of(toolbox):
        return [toolbox.repair(member) for member in members]


def _survivors(members: Population, size: int) -> Population:
    distinct = list({signature(member): member for member in members}.values())
    kept = set(map(id, distinct))
    copies = [member for member in members if id(member) not in kept]
    for member in copies:
        member.fitness.crowding_dist = 0.0
    return (tools.selNSGA2(distinct, min(size, len(distinct)), nd="log") + copies)[:size]


def _crowded_tournament(members: Population) -> Any:
    """As DEAP's `selTournamentDCD`, which works only on multiples of four."""
    first, second = random.choices(members, k=2)
    if first.fitness.dominates(second.fitness):
        return first
    if second.fitness.dominates(first.fitness):
        return second
    return max(first, second, key=lambda member: member.fitness.crowding_dist)
