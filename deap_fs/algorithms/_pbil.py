"""Population-based incremental learning."""

from typing import Any

import numpy as np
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
def eaPBIL(
    population: Population,
    toolbox: base.Toolbox,
    *,
    ngen: int = 100,
    learning_rate: float = 0.1,
    mutation_rate: float = 0.02,
    mutation_shift: float = 0.05,
    max_evaluations: int | None = None,
    max_seconds: float | None = None,
    stats: Any = None,
    halloffame: Any = None,
    verbose: bool = False,
) -> Outcome:
    """Run population-based incremental learning (PBIL).

    Each generation is drawn from one probability for each gene. These probabilities then move
    towards the best mask of that generation. They start at the share of genes that are set in the
    first generation. A mask that breaks a constraint is repaired.

    Parameters
    ----------
    {population_first} {toolbox} {ngen}
    learning_rate : float, default=0.1
        The share of the way to the best mask that the probabilities move in each generation.
    mutation_rate : float, default=0.02
        The chance, in each generation, that a gene's probability is mutated.
    mutation_shift : float, default=0.05
        The share of the way to 0 or to 1, chosen at random, that a mutation moves it.
    {max_evaluations} {max_seconds} {stats} {halloffame} {verbose}

    Returns
    -------
    population : list of individuals
        The last generation. The best mask of the run replaces its worst, if it has none as good.
    logbook : deap.tools.Logbook
        One record for each generation.

    References
    ----------
    S. Baluja (1994). Population-based incremental learning: a method for integrating genetic
    search based function optimization and competitive learning. Technical Report CMU-CS-94-163,
    Carnegie Mellon University.

    Examples
    --------
    >>> from deap.tools import selBest
    >>> from deap_fs import FunctionFitness, algorithms, selection_toolbox
    >>> fitness = FunctionFitness(lambda mask: mask @ [1, -1, 2, -3], 4)
    >>> toolbox = selection_toolbox(fitness, random_state=0)
    >>> population, log = algorithms.eaPBIL(toolbox.population(n=10), toolbox, ngen=10)
    >>> selBest(population, 1)
    [Mask([0, 1, 0, 1])]
    """
    check_count("ngen", ngen, least=0)
    check_range("learning_rate", learning_rate, 0, 1)
    check_range("mutation_rate", mutation_rate, 0, 1)
    check_range("mutation_shift", mutation_shift, 0, 1)
    space = Space(toolbox, population)
    rng, n_bits = space.rng, space.n_bits

    def search() -> Search:
        samples = space.individuals(space.bits(population))
        yield samples
        yield Generation(samples)
        best = fittest(samples)
        chances = np.full(n_bits, space.bits(samples).sum() / max(len(samples) * n_bits, 1))
        for _ in range(ngen):
            chances += learning_rate * (space.bits([fittest(samples)])[0] - chances)
            shifts = mutation_shift * (rng.random(n_bits) < mutation_rate)
            chances += shifts * (rng.integers(2, size=n_bits) - chances)
            samples = space.individuals(rng.random((len(samples), n_bits)) < chances)
            yield samples
            best = fittest([best, *samples])
            yield Generation(with_best(samples, best))

    driver = Driver(toolbox, stats, halloffame, verbose, Budget(max_evaluations, max_seconds))
    return driver.run(search(), population)
