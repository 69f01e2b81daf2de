"""Forward selection and backward elimination, plain or floating."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import Any

import numpy as np
from deap import base

from deap_fs._docs import shared_docs
from deap_fs._errors import check_range
from deap_fs.algorithms._driver import (
    Driver,
    Generation,
    Outcome,
    Population,
    Search,
    constraints_of,
    flipped,
)
from deap_fs.evaluation import WAYPOINT, Bits, Budget, Constraints
from deap_fs.fitness import is_scored
from deap_fs.tools import in_use, weighted_fitness

_CANDIDATES_AT_ONCE = 512


@shared_docs
def eaForwardStepwise(
    population: Population,
    toolbox: base.Toolbox,
    *,
    threshold: float = 0.0,
    floating: bool = False,
    prefer_smaller: bool = True,
    max_evaluations: int | None = None,
    max_seconds: float | None = None,
    stats: Any = None,
    halloffame: Any = None,
    verbose: bool = False,
) -> Outcome:
    """Start with no columns, and keep adding the column that helps most until none helps.

    If columns tie, the first is added. The search always continues until it has `min_features`.

    Parameters
    ----------
    {population_template} {toolbox}
    threshold : float, default=0.0
        Stop when the best addition improves the fitness by no more than this.
    {floating} {prefer_smaller_step} {max_evaluations} {max_seconds} {stats} {halloffame} {verbose}

    Returns
    -------
    {returns_best}
    logbook : deap.tools.Logbook
        One record for each step, and one for the result.

    Examples
    --------
    >>> from deap_fs import FunctionFitness, algorithms, selection_toolbox
    >>> toolbox = selection_toolbox(FunctionFitness(lambda mask: mask @ [1, -1, 2, -3], 4))
    >>> algorithms.eaForwardStepwise(toolbox.population(n=1), toolbox, threshold=2)[0]
    [Mask([0, 0, 0, 1])]
    """
    constraints = constraints_of(toolbox, population)
    walk = _Walk(toolbox, constraints, True, threshold, floating, prefer_smaller)
    budget = Budget(max_evaluations, max_seconds)
    driver = Driver(toolbox, stats, halloffame, verbose, budget, single=True)
    return driver.run(walk.search(population[0]), population)


@shared_docs
def eaBackwardStepwise(
    population: Population,
    toolbox: base.Toolbox,
    *,
    threshold: float = 0.0,
    floating: bool = False,
    prefer_smaller: bool = True,
    max_evaluations: int | None = None,
    max_seconds: float | None = None,
    stats: Any = None,
    halloffame: Any = None,
    verbose: bool = False,
) -> Outcome:
    """Start with all columns, and keep removing the least useful until the fitness gets worse.

    If columns tie, the first is removed. The search always continues until the subset is within
    `max_features` and `max_cost`.

    Parameters
    ----------
    {population_template} {toolbox}
    threshold : float, default=0.0
        Stop when the best removal makes the fitness worse by more than this.
    {floating} {prefer_smaller_step} {max_evaluations} {max_seconds} {stats} {halloffame} {verbose}

    Returns
    -------
    {returns_best}
    logbook : deap.tools.Logbook
        One record for each step, and one for the result.

    Examples
    --------
    >>> from deap_fs import FunctionFitness, algorithms, selection_toolbox
    >>> toolbox = selection_toolbox(FunctionFitness(lambda mask: mask @ [1, -1, 2, -3], 4))
    >>> algorithms.eaBackwardStepwise(toolbox.population(n=1), toolbox)[0]
    [Mask([0, 1, 0, 1])]
    """
    constraints = constraints_of(toolbox, population)
    walk = _Walk(toolbox, constraints, False, threshold, floating, prefer_smaller)
    budget = Budget(max_evaluations, max_seconds)
    driver = Driver(toolbox, stats, halloffame, verbose, budget, single=True)
    return driver.run(walk.search(population[0]), population)


@dataclass(frozen=True)
class _Walk:
    toolbox: base.Toolbox
    constraints: Constraints
    forward: bool
    threshold: float
    floating: bool
    prefer_smaller: bool

    def __post_init__(self) -> None:
        check_range("threshold", self.threshold, -np.inf)

    def search(self, template: Any) -> Search:
        start = self.constraints.fixed if self.forward else np.ones_like(self.constraints.fixed)
        current = self._moved(template, np.flatnonzero(in_use(template) != start).tolist())
        records: dict[int, Any] = {}
        if start.any():
            yield [current]
            yield self._arrive(current, records)
        while step := (yield from self._best_move(current, adding=self.forward)):
            if not self._worth(step[0], current):
                break
            current, block = step
            yield self._arrive(current, records)
            while self.floating and (back := (yield from self._step_back(current, block, records))):
                current = back
                yield self._arrive(current, records)
        # A floating search may return to a size with a worse subset than before.
        record = records[int(in_use(current).sum())]
        yield Generation([current if hasattr(record, WAYPOINT) else record])

    def _arrive(self, subset: Any, records: dict[int, Any]) -> Generation:
        size = int(in_use(subset).sum())
        records[size] = max(records.get(size, subset), subset, key=weighted_fitness)
        return Generation([subset])

    def _worth(self, step: Any, current: Any) -> bool:
        if hasattr(current, WAYPOINT) or not is_scored(current.fitness.values[0]):
            return True
        gain = (weighted_fitness(step)[0] - weighted_fitness(current)[0]) / abs(
            step.fitness.weights[0]
        )
        return gain > self.threshold if self.forward else gain >= -self.threshold

    def _step_back(
        self, current: Any, latest: list[int], records: dict[int, Any]
    ) -> Generator[Population, None, Any]:
        back = yield from self._best_move(current, adding=not self.forward, spare=latest)
        if back is None:
            return None
        record = records.get(int(in_use(back[0]).sum()), current)
        return (
            back[0]
            if weighted_fitness(back[0]) > max(weighted_fitness(current), weighted_fitness(record))
            else None
        )

    def _best_move(
        self, current: Any, adding: bool, spare: list[int] | None = None
    ) -> Generator[Population, None, tuple[Any, list[int]] | None]:
        blocks = [b for b in self.constraints.moves if bool(current[b[0]]) != adding and b != spare]

        def worth(move: tuple[Any, list[int]]) -> tuple[Any, int]:
            growth = len(move[1]) if adding else -len(move[1])
            return weighted_fitness(move[0]), -growth if self.prefer_smaller else 0

        best = None
        for first in range(0, len(blocks), _CANDIDATES_AT_ONCE):
            part = blocks[first : first + _CANDIDATES_AT_ONCE]
            moves = [(self._moved(current, b), b) for b in part]
            moves = [move for move in moves if self._leads_somewhere(move[0])]
            if moves:
                yield [candidate for candidate, _ in moves]
                best = max([best, *moves] if best else moves, key=worth)
        return best

    def _moved(self, subset: Any, genes: list[int]) -> Any:
        candidate = flipped(self.toolbox, subset, genes)
        vars(candidate).pop(WAYPOINT, None)
        loose = self.constraints.unconstrained
        if not (1 in candidate if loose else self.constraints.allows(in_use(candidate))):
            setattr(candidate, WAYPOINT, True)
        return candidate

    def _leads_somewhere(self, candidate: Any) -> bool:
        """Is this subset allowed, or can further steps reach one that is?"""
        if not hasattr(candidate, WAYPOINT):
            return True
        mask: Bits = in_use(candidate)
        least, most = (mask, np.ones_like(mask)) if self.forward else (self.constraints.fixed, mask)
        return bool(mask.any()) and self.constraints.reachable(least, most)
