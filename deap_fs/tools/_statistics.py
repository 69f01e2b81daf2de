"""Statistics of a population, for a DEAP logbook."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from deap import tools
from numpy.typing import NDArray

from deap_fs.fitness import is_scored
from deap_fs.tools._sugal import weighted_fitness


def populationStatistics() -> tools.Statistics:
    """Make DEAP statistics for masks or weights. They also work with DEAP's own algorithms.

    Empty and forbidden subsets are left out. A logbook prints the first four fields;
    `pandas.DataFrame(logbook)` holds all six.

    - `error`: the error of the best individual.
    - `mean_error`: the mean error of the individuals.
    - `size`: the mean number of genes that are not zero.
    - `diversity`: the mean difference in a gene between two individuals; 0 if all are the same.
    - `frequencies`: the mean of each gene. The first paper ranks the columns by these values in
      the last generation.
    - `front`: with two objectives, the pairs of values on the Pareto front.

    Returns
    -------
    stats : deap.tools.Statistics
        Pass it to an algorithm as `stats`.

    Examples
    --------
    >>> from deap_fs import FunctionFitness, algorithms, selection_toolbox, tools
    >>> toolbox = selection_toolbox(FunctionFitness(sum, 6), random_state=0)
    >>> _, log = algorithms.eaSugal(
    ...     toolbox.population(n=20), toolbox, ngen=10, stats=tools.populationStatistics()
    ... )
    >>> log[-1]["error"]
    1.0
    """
    statistics = tools.Statistics()
    for field in (error, mean_error, size, diversity, frequencies, front):
        statistics.register(field.__name__, field)
    statistics.fields = statistics.fields[:4]
    return statistics


def error(population: Sequence[Any]) -> float:
    scored = _scored(population)
    return max(scored, key=weighted_fitness).fitness.values[0] if scored else np.nan


def mean_error(population: Sequence[Any]) -> float:
    errors = [member.fitness.values[0] for member in _scored(population)]
    return sum(errors) / len(errors) if errors else np.nan


def size(population: Sequence[Any]) -> float:
    return float(np.count_nonzero(_genes(population), axis=1).mean())


def diversity(population: Sequence[Any]) -> float:
    return mean_difference(_genes(population))


def mean_difference(genes: NDArray[Any]) -> float:
    """Give the mean difference in a gene between two rows of `[member, gene]`."""
    n = len(genes)
    if genes.dtype == np.uint8:  # A mask's gene differs between each member with it and without.
        having = np.ones(n) @ genes
        total = having @ (n - having)
    else:
        genes = np.sort(genes, axis=0)
        # In a sorted column, the value of rank i is added i times and subtracted n - 1 - i times.
        total = ((2 * np.arange(n) - n + 1) @ (genes - genes[0])).sum()
    return float(total / genes.shape[1] / max(n * (n - 1) / 2, 1))


def frequencies(population: Sequence[Any]) -> list[float]:
    return _genes(population).mean(axis=0).tolist()


def front(population: Sequence[Any]) -> list[tuple[float, ...]]:
    scored = _scored(population)
    if not scored or len(weighted_fitness(scored[0])) < 2:
        return []
    best = tools.sortLogNondominated(scored, len(scored), first_front_only=True)
    return sorted({member.fitness.values for member in best})


def genes_of(population: Sequence[Any]) -> NDArray[Any]:
    """Give `[member, gene]`."""
    if isinstance(population[0], bytearray):
        return np.frombuffer(b"".join(population), np.uint8).reshape(len(population), -1)
    return np.array([np.asarray(member) for member in population], float)


def _scored(population: Sequence[Any]) -> list[Any]:
    return [one for one in population if one.fitness.valid and is_scored(one.fitness.values[0])]


def _genes(population: Sequence[Any]) -> Any:
    return genes_of(_scored(population) or population)
