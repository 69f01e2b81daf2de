"""An evolutionary search for small subsets of many columns."""

import random
from collections.abc import Generator
from dataclasses import dataclass
from typing import Any

import numpy as np
from deap import base

from deap_fs._docs import shared_docs
from deap_fs._errors import check_count
from deap_fs.algorithms._crowding import crowded_tournament, survivors
from deap_fs.algorithms._driver import (
    Driver,
    Generation,
    Outcome,
    Population,
    Search,
    fittest,
    merit,
    stream_of,
)
from deap_fs.algorithms._space import Space
from deap_fs.evaluation import WAYPOINT, Bits, Budget, signature
from deap_fs.tables import Indices
from deap_fs.tools import weighted_fitness

_SHARE_FOR_RANKING = 0.5
_CANDIDATES_AT_ONCE = 512


@shared_docs
def eaSparse(
    population: Population,
    toolbox: base.Toolbox,
    *,
    ngen: int = 100,
    tournsize: int = 2,
    max_evaluations: int | None = None,
    max_seconds: float | None = None,
    stats: Any = None,
    halloffame: Any = None,
    verbose: bool = False,
) -> Outcome:
    """Run a sparse evolutionary search for wide tables, in the manner of SparseEA.

    Each column is first scored alone. Those scores then steer the search: wherever a column is
    added, it is the best of a few that are drawn at random, and wherever one is dropped, it is the
    worst of a few. Crossover adds or drops one column in which the parents differ, and mutation
    adds or drops any one column. The best of the parents and children survive, as in NSGA-II if
    there are several objectives. A mask that breaks a constraint is repaired.

    Two things differ from the paper. The sizes of the first subsets are spread evenly on a
    logarithmic scale, so most are small. And if scoring each column alone would take more than
    half of the evaluations that are left, the columns are scored in random groups.

    Parameters
    ----------
    population : list of individuals
        Such as `toolbox.population(n=50)`. Only their number, type and length are used. The list
        is updated in place.
    {toolbox} {ngen}
    tournsize : int, default=2
        The number of columns from which the best or the worst is taken. The paper has 2; more
        trusts the scores of the single columns more.
    {max_evaluations} {max_seconds} {stats} {halloffame} {verbose}

    Returns
    -------
    {returns_generations}

    References
    ----------
    Y. Tian, X. Zhang, C. Wang and Y. Jin (2020). An evolutionary algorithm for large-scale sparse
    multiobjective optimization problems. IEEE Transactions on Evolutionary Computation, 24(2),
    380-393.

    Examples
    --------
    >>> from deap.tools import selBest
    >>> from deap_fs import FunctionFitness, algorithms, selection_toolbox
    >>> fitness = FunctionFitness(lambda mask: mask @ [1, -1, 2, -3], 4)
    >>> toolbox = selection_toolbox(fitness, random_state=0)
    >>> population, log = algorithms.eaSparse(toolbox.population(n=10), toolbox, ngen=10)
    >>> selBest(population, 1)
    [Mask([0, 1, 0, 1])]
    """
    check_count("ngen", ngen, least=0)
    check_count("tournsize", tournsize)
    space, size = Space(toolbox, population), len(population)
    driver = Driver(toolbox, stats, halloffame, verbose, Budget(max_evaluations, max_seconds))

    def search() -> Search:
        ranks, leader = yield from _ranked(space, _SHARE_FOR_RANKING * driver.evaluations_left)
        operators = _Operators(ranks, tournsize, space.rng)
        members = [space.individual(operators.start(space.max_density)) for _ in range(size)]
        yield members
        members = _survivors(members + leader, size)
        yield Generation(members)
        for _ in range(ngen):
            bits = space.bits(_parents(members, 2 * size, toolbox))
            children = [space.individual(operators.child(*pair)) for pair in np.split(bits, size)]
            yield children
            members = _survivors(members + children, size)
            yield Generation(members)

    return driver.run(search(), population)


def _ranked(space: Space, most: float) -> Generator[Population, None, tuple[Indices, Population]]:
    """Rank the bits from 0, the best, in at most `most` evaluations.

    Also give the best allowed subset among those that were scored, if there is one.
    """
    n_groups = int(min(space.n_bits, max(most, 1)))
    group = space.rng.permutation(space.n_bits) % max(n_groups, 1)
    scores: list[float] = []
    leader: Population = []
    for first in range(0, n_groups, _CANDIDATES_AT_ONCE):
        numbers = range(n_groups)[first : first + _CANDIDATES_AT_ONCE]
        probes = [space.probe(group == number) for number in numbers]
        yield probes
        scores += [weighted_fitness(probe)[0] for probe in probes]
        if allowed := [probe for probe in probes if not hasattr(probe, WAYPOINT)]:
            leader = [fittest(leader + allowed)]
    return np.unique(-np.array(scores), return_inverse=True)[1][group], leader


@dataclass(frozen=True)
class _Operators:
    ranks: Indices
    tournsize: int
    rng: np.random.Generator

    def start(self, max_density: float) -> Bits:
        bits = np.zeros(len(self.ranks), bool)
        for _ in range(round((max_density * len(bits)) ** self.rng.random())):
            self._flip_one(bits, ~bits, add=True)
        return bits

    def child(self, first: Bits, second: Bits) -> Bits:
        bits = first.copy()
        crossing_adds, mutation_adds = self.rng.random(2) < 0.5
        self._flip_one(bits, second & ~first if crossing_adds else first & ~second, crossing_adds)
        self._flip_one(bits, ~bits if mutation_adds else bits, mutation_adds)
        return bits

    def _flip_one(self, bits: Bits, among: Bits, add: bool) -> None:
        if len(places := among.nonzero()[0]):
            drawn = places[(self.rng.random(self.tournsize) * len(places)).astype(np.intp)]
            ranks = self.ranks[drawn]
            bits[drawn[ranks.argmin() if add else ranks.argmax()]] = add


def _parents(members: Population, count: int, toolbox: base.Toolbox) -> Population:
    with stream_of(toolbox):
        if len(members[0].fitness.weights) > 1:
            return [crowded_tournament(members) for _ in range(count)]
        return [fittest(random.choices(members, k=2)) for _ in range(count)]


def _survivors(members: Population, size: int) -> Population:
    if len(members[0].fitness.weights) > 1:
        return survivors(members, size)
    distinct = {signature(member): member for member in members}.values()
    return [*sorted(distinct, key=merit, reverse=True), *members][:size]
