"""Random search."""

from typing import Any

from deap import base

from deap_fs._docs import shared_docs
from deap_fs._errors import check_count, check_range
from deap_fs.algorithms._driver import (
    Driver,
    Generation,
    Outcome,
    Population,
    Search,
    fittest,
    with_best,
)
from deap_fs.algorithms._space import Space
from deap_fs.evaluation import Budget


@shared_docs
def eaRandomSearch(
    population: Population,
    toolbox: base.Toolbox,
    *,
    ngen: int = 100,
    density: float | None = None,
    max_evaluations: int | None = None,
    max_seconds: float | None = None,
    stats: Any = None,
    halloffame: Any = None,
    verbose: bool = False,
) -> Outcome:
    """Score random subsets, and keep the best. Any other search should beat this one.

    A mask that breaks a constraint is repaired.

    Parameters
    ----------
    {population_first} {toolbox} {ngen}
    density : float, default=None
        The probability that a gene is set; with 0.5, all subsets are equally likely. If None, it
        is drawn anew for each subset, so that all allowed sizes are about equally likely.
    {max_evaluations} {max_seconds} {stats} {halloffame} {verbose}

    Returns
    -------
    population : list of individuals
        The last generation. The best mask of the run replaces its worst, if it has none as good.
    logbook : deap.tools.Logbook
        One record for each generation.

    References
    ----------
    S. H. Brooks (1958). A discussion of random methods for seeking maxima. Operations Research,
    6(2), 244-251.

    Examples
    --------
    >>> from deap.tools import selBest
    >>> from deap_fs import FunctionFitness, algorithms, selection_toolbox
    >>> fitness = FunctionFitness(lambda mask: mask @ [1, -1, 2, -3], 4)
    >>> toolbox = selection_toolbox(fitness, random_state=0)
    >>> population, log = algorithms.eaRandomSearch(toolbox.population(n=10), toolbox, ngen=20)
    >>> selBest(population, 1)
    [Mask([0, 1, 0, 1])]
    """
    check_count("ngen", ngen, least=0)
    if density is not None:
        check_range("density", density, 0, 1)
    space, size = Space(toolbox, population), len(population)

    def search() -> Search:
        samples = space.individuals(space.bits(population))
        yield samples
        yield Generation(samples)
        best = fittest(samples)
        for _ in range(ngen):
            chances = (
                space.rng.random((size, 1)) * space.max_density if density is None else density
            )
            samples = space.individuals(space.rng.random((size, space.n_bits)) < chances)
            yield samples
            best = fittest([best, *samples])
            yield Generation(with_best(samples, best))

    driver = Driver(toolbox, stats, halloffame, verbose, Budget(max_evaluations, max_seconds))
    return driver.run(search(), population)
