"""Simulated annealing."""

import math
from typing import Any

from deap import base

from deap_fs._docs import shared_docs
from deap_fs._errors import check_count, check_range
from deap_fs.algorithms._driver import Driver, Generation, Outcome, Population, Search, fittest
from deap_fs.algorithms._space import Space
from deap_fs.evaluation import Budget
from deap_fs.fitness import is_scored

_N_PROBES = 20
_STEPS_A_RECORD = 50


@shared_docs
def eaAnnealing(
    population: Population,
    toolbox: base.Toolbox,
    *,
    n_steps: int = 2000,
    temperature: float | None = None,
    cooling: float = 0.01,
    max_evaluations: int | None = None,
    max_seconds: float | None = None,
    stats: Any = None,
    halloffame: Any = None,
    verbose: bool = False,
) -> Outcome:
    """Run simulated annealing.

    Each step flips a random gene or, half of the time, swaps a selected column for another. A step
    that makes the fitness worse by `d` is kept with the probability `exp(-d / temperature)`. The
    temperature falls by the same factor at each step. A mask that breaks a constraint is repaired.

    Parameters
    ----------
    population : list of individuals
        The starting masks, usually one. Each is annealed separately. The list is updated in place.
    {toolbox}
    n_steps : int, default=2000
        The number of steps from each start.
    temperature : float, default=None
        The first temperature, in the units of the fitness. If None, 20 neighbours of the start are
        scored first, and it is set so that a step of their mean size is kept half of the time.
    cooling : float, default=0.01
        The last temperature, as a share of the first.
    {max_evaluations} {max_seconds} {stats} {halloffame} {verbose}

    Returns
    -------
    population : list of individuals
        The best mask that was seen from each start.
    logbook : deap.tools.Logbook
        One record of those masks for the start, for every 50 steps and for the end.

    References
    ----------
    S. Kirkpatrick, C. D. Gelatt and M. P. Vecchi (1983). Optimization by simulated annealing.
    Science, 220(4598), 671-680.

    Examples
    --------
    >>> from deap.tools import selBest
    >>> from deap_fs import FunctionFitness, algorithms, selection_toolbox
    >>> fitness = FunctionFitness(lambda mask: mask @ [1, -1, 2, -3], 4)
    >>> toolbox = selection_toolbox(fitness, random_state=0)
    >>> population, log = algorithms.eaAnnealing(toolbox.population(n=1), toolbox, n_steps=200)
    >>> selBest(population, 1)
    [Mask([0, 1, 0, 1])]
    """
    check_count("n_steps", n_steps, least=0)
    if temperature is not None:
        check_range("temperature", temperature, 0, 1e30)
    check_range("cooling", cooling, 0, 1)
    space = Space(toolbox, population)

    def search() -> Search:
        states = space.individuals(space.bits(population))
        yield states
        yield Generation(bests := list(states))
        first = temperature
        if first is None:
            probes = [_neighbour(space, states[0]) for _ in range(_N_PROBES)]
            yield probes
            first = _mean_change(states[0], probes) / math.log(2)
            bests[0] = fittest([bests[0], *probes])
        for step in range(1, n_steps + 1):
            heat = first * cooling ** (step / n_steps)
            candidates = [_neighbour(space, state) for state in states]
            yield candidates
            for chain, candidate in enumerate(candidates):
                # An exponential variate exceeds x with the probability exp(-x).
                if _loss(states[chain], candidate) <= heat * space.rng.exponential():
                    states[chain] = candidate
                if candidate.fitness.wvalues >= bests[chain].fitness.wvalues:
                    bests[chain] = fittest([bests[chain], candidate])
            if step % _STEPS_A_RECORD == 0 and step < n_steps:
                yield Generation(bests)
        yield Generation(bests)

    driver = Driver(toolbox, stats, halloffame, verbose, Budget(max_evaluations, max_seconds))
    return driver.run(search(), population)


def _neighbour(space: Space, state: Any) -> Any:
    where, swap, partner = space.rng.random(3).tolist()
    flips = [int(where * space.n_bits)] if space.n_bits else []
    if flips and swap < 0.5:
        bits = space.bit_string(state)
        other = b"\0" if bits[flips[0]] else b"\1"
        if n_others := bits.count(other):
            after = bits.split(other, int(partner * n_others) + 1)[-1]
            flips.append(len(bits) - len(after) - 1)
    return space.flipped(state, flips)


def _loss(state: Any, candidate: Any) -> float:
    """How much worse the candidate is in the first objective, whether that is minimised or not."""
    change = state.fitness.wvalues[0] - candidate.fitness.wvalues[0]
    return change / abs(state.fitness.weights[0])


def _mean_change(start: Any, probes: Population) -> float:
    scored = [one for one in (start, *probes) if is_scored(one.fitness.values[0])]
    changes = [abs(_loss(scored[0], one)) for one in scored[1:]]
    return sum(changes) / max(len(changes), 1)
