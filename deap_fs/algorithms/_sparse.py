"""An evolutionary search for small subsets of many columns."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import Any

import numpy as np
from deap import base

from deap_fs._docs import shared_docs
from deap_fs._errors import check_count
from deap_fs._toolboxes import stream_of
from deap_fs.algorithms._crowding import crowded_tournament, survivors
from deap_fs.algorithms._driver import (
    Driver,
    Generation,
    Outcome,
    Population,
    Search,
    fittest,
    merit,
)
from deap_fs.algorithms._space import Space
from deap_fs.evaluation import Bits, Budget, signature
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
        members = space.individuals(operators.starts(size, space.max_density))
        yield members
        members = _survivors(members + leader, size)
        yield Generation(members)
        for _ in range(ngen):
            parents = _parents(members, 2 * size, space)
            children = space.individuals(operators.children(parents[:size], parents[size:]))
            yield children
            members = _survivors(members + children, size)
            yield Generation(members)

    return driver.run(search(), population)


def _ranked(space: Space, most: float) -> Generator[Population, None, tuple[Indices, Population]]:
    """Rank the bits from 0, the best, in at most `most` evaluations.

    Also give the best subset among those that were scored, if there is one.
    """
    n_groups = int(min(space.n_bits, max(most, 1)))
    group = space.rng.permutation(space.n_bits) % max(n_groups, 1)
    scores: list[float] = []
    leader: Population = []
    for first in range(0, n_groups, _CANDIDATES_AT_ONCE):
        numbers = range(n_groups)[first : first + _CANDIDATES_AT_ONCE]
        probes = [space.individual(group == number) for number in numbers]
        yield probes
        scores += [weighted_fitness(probe)[0] for probe in probes]
        leader = [fittest(leader + probes)]
    return np.unique(-np.array(scores), return_inverse=True)[1][group], leader


@dataclass(frozen=True)
class _Operators:
    ranks: Indices
    tournsize: int
    rng: np.random.Generator

    def starts(self, count: int, max_density: float) -> Bits:
        n_bits = len(self.ranks)
        sizes = np.round(max(max_density * n_bits, 1) ** self.rng.random((count, 1)))
        places = np.lexsort((self.rng.random(n_bits), self.ranks)).argsort()
        chances = -np.diff(np.linspace(1, 0, n_bits + 1) ** self.tournsize)[places]
        # Those with the smallest keys are a draw without replacement, by each bit's chance of
        # winning a tournament.
        keys = self.rng.exponential(size=(count, n_bits)) / np.maximum(chances, 1e-300)
        return keys.argsort(axis=1).argsort(axis=1) < sizes

    def children(self, first: Bits, second: Bits) -> Bits:
        """Each argument is `[child, bit]`."""
        bits = first.copy()
        crossing_adds, mutation_adds = self.rng.random((2, len(bits), 1)) < 0.5
        self._flip_one(bits, (first != second) & (first != crossing_adds), crossing_adds)
        self._flip_one(bits, bits != mutation_adds, mutation_adds)
        return bits

    def _flip_one(self, bits: Bits, among: Bits, adds: Bits) -> None:
        """In each row, flip the winner of a tournament `among` its bits, if it has any."""
        places, counts = np.flatnonzero(among), np.count_nonzero(among, axis=1)
        rows = np.flatnonzero(counts)
        offsets = (self.rng.random((len(rows), self.tournsize)) * counts[rows, None]).astype(int)
        drawn = places[(counts.cumsum() - counts)[rows, None] + offsets] % max(bits.shape[1], 1)
        winners = np.where(adds[rows], self.ranks[drawn], -self.ranks[drawn]).argmin(axis=1)
        bits[rows, drawn[np.arange(len(rows)), winners]] ^= True


def _parents(members: Population, count: int, space: Space) -> Bits:
    """Hold binary tournaments. With one objective, `members` are sorted with the best first."""
    if len(members[0].fitness.weights) == 1:
        return space.bits(members)[space.rng.integers(len(members), size=(2, count)).min(axis=0)]
    with stream_of(space.toolbox):
        return space.bits([crowded_tournament(members) for _ in range(count)])


def _survivors(members: Population, size: int) -> Population:
    if len(members[0].fitness.weights) > 1:
        return survivors(members, size)
    distinct = {signature(member): member for member in members}.values()
    ranked = sorted(distinct, key=merit, reverse=True)[:size]
    return ranked + ranked[-1:] * (size - len(ranked))
