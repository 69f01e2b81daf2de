"""The loop that all searches share: evaluation, logging, the hall of fame and the budget.

A search is a generator that yields two kinds of value. When it yields a list of candidates, the
driver sets their fitness before resuming it. When it yields a `Generation`, the driver logs that
population.
"""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from deap import base, tools

from deap_fs._errors import InputError, check_count, check_range
from deap_fs.evaluation import WAYPOINT, Constraints, can_try_flips, try_flips
from deap_fs.fitness import is_scored
from deap_fs.tools import Stream, repair, signature, weighted_fitness, with_elite

Population = list[Any]
Outcome = tuple[Population, tools.Logbook]

_SECONDS_A_SLICE = 0.05


class Generation(NamedTuple):
    population: Population


Search = Iterator[Population | Generation]


def stream_of(toolbox: base.Toolbox) -> Stream:
    """Return the toolbox's random state as a context manager. Do not yield while inside it."""
    return getattr(toolbox, "_stream", None) or Stream(None)


def constraints_of(toolbox: base.Toolbox, population: Population) -> Constraints:
    """Return the constraints of a search for masks. A plain DEAP toolbox has none."""
    check_population(population)
    evaluator = getattr(toolbox, "_evaluator", None)
    if evaluator is None:
        return Constraints.none(len(population[0]))
    if evaluator.weights:
        raise InputError("This search flips the genes of a mask; for weights use eaSugal.")
    evaluator.mask(population[0])
    return evaluator.constraints


def check_population(population: Population) -> None:
    if not (isinstance(population, list) and population and hasattr(population[0], "fitness")):
        raise InputError("population must be a list of individuals, as toolbox.population(n) is.")


def flipped(toolbox: base.Toolbox, individual: Any, genes: Iterable[int]) -> Any:
    candidate = toolbox.clone(individual)
    for gene in genes:
        candidate[gene] = 0 if candidate[gene] else 1
    return candidate


def fittest(individuals: Population) -> Any:
    """Return the best individual. Ties go to the one with the fewest columns, then to the first."""
    best = max(map(weighted_fitness, individuals))
    tied = [
        individual for individual in individuals if weighted_fitness(individual) >= best
    ] or individuals
    return min(tied, key=np.count_nonzero) if len(tied) > 1 else tied[0]


class Budget:
    """Limits one run by the number of different chromosomes tried, and by time."""

    def __init__(self, max_evaluations: int | None, max_seconds: float | None) -> None:
        if max_evaluations is not None:
            check_count("max_evaluations", max_evaluations)
        if max_seconds is not None:
            check_range("max_seconds", max_seconds, 0)
        self.limited = max_evaluations is not None or max_seconds is not None
        self._most = max_evaluations
        self._deadline = None if max_seconds is None else time.monotonic() + max_seconds
        self._seen: set[Any] = set()
        self._slice = 1
        self._started = False

    def slices(self, candidates: Population, reserve: int = 0) -> Iterator[Population]:
        """Yield the candidates that fit the budget, in batches, and check the time between them."""
        if self._most is not None:
            for count, candidate in enumerate(candidates):
                genes = signature(candidate)
                if genes not in self._seen and len(self._seen) >= self._most - reserve:
                    candidates = candidates[:count]
                    break
                self._seen.add(genes)
        if self._deadline is None:
            yield candidates
            return
        while candidates and ((now := time.monotonic()) < self._deadline or not self._started):
            self._started = True
            part, candidates = candidates[: self._slice], candidates[self._slice :]
            yield part
            spent = time.monotonic() - now
            # Batches grow while there is time, to keep all workers busy.
            if spent < max(_SECONDS_A_SLICE, (self._deadline - now) / 20):
                self._slice = max(self._slice, 2 * len(part))
            else:
                self._slice = max(1, self._slice // 2)


@dataclass
class Driver:
    toolbox: base.Toolbox
    stats: Any
    halloffame: Any
    verbose: bool
    budget: Budget
    single: bool = False  # True if the result is one individual, not a population.

    def run(self, search: Search, population: Population) -> Outcome:
        """Run a search until it ends or the budget is used up, and update `population` in place."""
        self._logbook = tools.Logbook()
        counters = ["hits"] if hasattr(self.toolbox, "cache_info") else []
        self._logbook.header = ["gen", "nevals", *counters, *getattr(self.stats, "fields", [])]
        self._nevals, self._hits = 0, self._cache_hits()
        self._best: Any = None
        current: Population = []
        for step in search:
            if isinstance(step, Generation):
                current = self._record(step.population)
            elif len(scored := self._evaluate(step)) < len(step):
                current = self._record(self._best_so_far(current, scored, step))
                break
        population[:] = current
        return population, self._logbook

    def can_batch(self, individual: Any) -> bool:
        """Return True if flips can be scored in batches: no user code needs to see each one."""
        toolbox = self.toolbox
        return (
            hasattr(toolbox, "_evaluator")
            and getattr(toolbox.evaluate, "func", None) == toolbox._evaluator.evaluate
            and toolbox.map is toolbox._map
            and self.halloffame is None
            and not self.budget.limited
            and tuple(individual.fitness.weights) == (-1,)
            and can_try_flips(toolbox._evaluator)
        )

    def kept_flips(self, mask: Any, genes: list[int]) -> Iterator[Any]:
        """Flip each gene in turn, and yield the mask after each flip that made it better."""
        evaluator = self.toolbox._evaluator
        for count, gene, error in try_flips(evaluator, mask, mask.fitness.values[0], genes):
            self._nevals += count
            if gene is not None:
                mask = flipped(self.toolbox, mask, (gene,))
                mask.fitness.wvalues = (-error,)
                yield mask

    def _evaluate(self, candidates: Population) -> Population:
        if not self.budget.limited:
            return self._score(candidates)
        # Until an allowed subset is found, reserve one evaluation for the result.
        reserve = self._best is None and any(hasattr(one, WAYPOINT) for one in candidates)
        return [
            one for part in self.budget.slices(candidates, reserve) for one in self._score(part)
        ]

    def _score(self, candidates: Population) -> Population:
        allowed, for_hall_of_fame = [], []
        values = self.toolbox.map(self.toolbox.evaluate, candidates)
        for candidate, value in zip(candidates, values, strict=True):
            candidate.fitness.values = value
            if not hasattr(candidate, WAYPOINT):
                allowed.append(candidate)
                if self.halloffame is not None and is_scored(value[0]):
                    for_hall_of_fame.append(candidate)
        self._nevals += len(candidates)
        if for_hall_of_fame:
            self.halloffame.update(for_hall_of_fame)
        if self.budget.limited and allowed:
            self._best = fittest(allowed if self._best is None else [self._best, *allowed])
        return candidates

    def _best_so_far(
        self, current: Population, scored: Population, asked: Population
    ) -> Population:
        """Return the population after an early stop, with the best allowed subset seen."""
        if self._best is None:
            answer = self.toolbox.clone((current or asked)[0])
            vars(answer).pop(WAYPOINT, None)
            with stream_of(self.toolbox):
                repair(answer, constraints_of(self.toolbox, [answer]))
            return self._score([answer])
        return [self._best] if self.single else with_elite(current or scored, self._best)

    def _record(self, population: Population) -> Population:
        record = self.stats.compile(population) if self.stats else {}
        if (hits := self._cache_hits()) is not None:
            record = {"hits": hits - self._hits, **record}
        self._logbook.record(gen=len(self._logbook), nevals=self._nevals, **record)
        self._nevals, self._hits = 0, hits
        if self.verbose:
            print(self._logbook.stream)
        return list(population)

    def _cache_hits(self) -> Any:
        return self.toolbox.cache_info().hits if hasattr(self.toolbox, "cache_info") else None
