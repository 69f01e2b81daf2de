"""Binary particle swarm optimisation."""

import math
from typing import Any

import numpy as np
from deap import base

from deap_fs._docs import shared_docs
from deap_fs._errors import check_count, check_range
from deap_fs.algorithms._driver import Driver, Generation, Outcome, Population, Search, fittest
from deap_fs.algorithms._space import Space
from deap_fs.evaluation import Budget


@shared_docs
def eaBinaryPSO(
    population: Population,
    toolbox: base.Toolbox,
    *,
    ngen: int = 100,
    inertia: float = 1.0,
    cognitive: float = 2.0,
    social: float = 2.0,
    max_velocity: float = 4.0,
    max_evaluations: int | None = None,
    max_seconds: float | None = None,
    stats: Any = None,
    halloffame: Any = None,
    verbose: bool = False,
) -> Outcome:
    """Run binary particle swarm optimisation (PSO).

    Each particle has a velocity for each gene, which is pulled towards the particle's own best
    mask and towards the best mask of the swarm. The gene is then set with the probability
    `1 / (1 + exp(-velocity))`. The first velocities give masks as large as those of the first
    generation. A mask that breaks a constraint is repaired.

    Parameters
    ----------
    {population_first} {toolbox} {ngen}
    inertia : float, default=1.0
        The share of its velocity that a particle keeps, from 0 to 1.
    cognitive : float, default=2.0
        The largest pull towards the particle's own best mask.
    social : float, default=2.0
        The largest pull towards the best mask of the swarm.
    max_velocity : float, default=4.0
        The limit on each velocity. At 4, a settled gene still flips 1.8% of the time.
    {max_evaluations} {max_seconds} {stats} {halloffame} {verbose}

    Returns
    -------
    population : list of individuals
        The best mask of each particle.
    logbook : deap.tools.Logbook
        One record of those masks for each generation.

    References
    ----------
    J. Kennedy and R. C. Eberhart (1997). A discrete binary version of the particle swarm
    algorithm. IEEE International Conference on Systems, Man, and Cybernetics, 4104-4108.

    Examples
    --------
    >>> from deap.tools import selBest
    >>> from deap_fs import FunctionFitness, algorithms, selection_toolbox
    >>> fitness = FunctionFitness(lambda mask: mask @ [1, -1, 2, -3], 4)
    >>> toolbox = selection_toolbox(fitness, random_state=0)
    >>> population, log = algorithms.eaBinaryPSO(toolbox.population(n=10), toolbox, ngen=10)
    >>> selBest(population, 1)
    [Mask([0, 1, 0, 1])]
    """
    check_count("ngen", ngen, least=0)
    check_range("inertia", inertia, 0, 1)
    check_range("cognitive", cognitive, 0, 100)
    check_range("social", social, 0, 100)
    check_range("max_velocity", max_velocity, 0, 100)
    space = Space(toolbox, population)

    def search() -> Search:
        particles = bests = space.individuals(space.bits(population))
        yield particles
        yield Generation(bests)
        on = space.bits(particles)
        velocity = np.full(on.shape, math.log((on.sum() + 1) / ((~on).sum() + 1)))
        for _ in range(ngen):
            position = space.bits(particles).astype(float)
            own, shared = space.rng.random((2, *velocity.shape))
            velocity *= inertia
            velocity += cognitive * own * (space.bits(bests) - position)
            velocity += social * shared * (space.bits([fittest(bests)]) - position)
            velocity = velocity.clip(-max_velocity, max_velocity)
            chances = 1 / (1 + np.exp(-velocity))
            particles = space.individuals(space.rng.random(chances.shape) < chances)
            yield particles
            bests = [fittest([old, new]) for old, new in zip(bests, particles, strict=True)]
            yield Generation(bests)

    driver = Driver(toolbox, stats, halloffame, verbose, Budget(max_evaluations, max_seconds))
    return driver.run(search(), population)
