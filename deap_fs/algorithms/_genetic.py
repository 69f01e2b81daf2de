"""The genetic algorithms."""

from typing import Any

from deap import algorithms, base

from deap_fs._docs import shared_docs
from deap_fs._errors import InputError, check_count, check_range
from deap_fs._toolboxes import stream_of
from deap_fs.algorithms._crowding import crowded_tournament, survivors
from deap_fs.algorithms._driver import (
    Driver,
    Generation,
    Outcome,
    Population,
    Search,
    check_population,
)
from deap_fs.evaluation import Budget
from deap_fs.tools import replaceUniform, selIntegralRoulette


@shared_docs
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
    """Run the genetic algorithm of the first paper (from the SUGAL package), on masks or weights.

    The result can be read in two ways: as the best individual,
    `deap.tools.selBest(population, 1)`, or as the gene frequencies of the last generation, which
    `tools.populationStatistics` records.

    Parameters
    ----------
    {population_first}
    toolbox : deap.base.Toolbox
        It must have `evaluate`, `mate` and `mutate`. Its `select`, `repair` and `replace` are used
        if it has them. Its fitness may be minimised or maximised.
    {ngen}
    cxpb : float, default=0.3
        The probability that a pair of parents is crossed.
    {mutpb}
    replacement_rate : float, default=1.0
        The number of children in each generation, as a share of the population. There is always
        at least one child.
    {max_evaluations} {max_seconds} {stats} {halloffame} {verbose}

    Returns
    -------
    {returns_generations}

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

    budget = Budget(max_evaluations, max_seconds)
    driver = Driver(toolbox, stats, halloffame, verbose, budget, prefer_smaller=False)
    return driver.run(search(_repaired(population, toolbox)), population)


@shared_docs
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
    """Run NSGA-II, to find the best trade-offs between error and size, cost or tree size.

    To collect these trade-offs (the Pareto front), pass a `deap.tools.ParetoFront` as
    `halloffame`. Duplicate individuals survive only if there are too few different ones.

    Parameters
    ----------
    {population_first}
    toolbox : deap.base.Toolbox
        A toolbox with two or three objectives, such as `objectives=("error", "size")`. It must
        have `evaluate`, `mate` and `mutate`. Its `select` and `replace` are not used.
    {ngen}
    cxpb : float, default=0.9
        The probability that a pair of parents is crossed.
    {mutpb} {max_evaluations} {max_seconds} {stats} {halloffame} {verbose}

    Returns
    -------
    {returns_generations}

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
        members = survivors(members, size)
        yield Generation(members)
        for _ in range(ngen):
            with stream_of(toolbox):
                parents = [crowded_tournament(members) for _ in members]
                children = _breed(parents, toolbox, cxpb, mutpb)
            yield [child for child in children if not child.fitness.valid]
            members = survivors(members + children, size)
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
