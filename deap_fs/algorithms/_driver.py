"""The loop that all searches share: evaluation, logging, the hall of fame and the budget.

A search is a generator that yields two kinds of value. When it yields a list of candidates, the
driver sets their fitness before resuming it. When it yields a `Generation`, the driver logs that
population.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from deap import base, tools

from deap_fs._errors import InputError
from deap_fs._toolboxes import evaluates_as_made, evaluator_of, find_evaluator, stream_of
from deap_fs.evaluation import (
    WAYPOINT,
    Budget,
    BudgetSpent,
    Constraints,
    Ledger,
    can_try_flips,
    try_flips,
)
from deap_fs.fitness import is_scored
from deap_fs.tools import n_in_use, repair, weighted_fitness, with_elite

Population = list[Any]
Outcome = tuple[Population, tools.Logbook]


class Generation(NamedTuple):
    """What a search that is written as a generator yields, to log its current population.

    See `fromGenerator` for an example.

    Parameters
    ----------
    population : list of individuals
        The individuals that the statistics describe, all with a valid fitness. The last
        population that is yielded is the result of the search.
    """

    population: Population


Search = Iterator[Population | Generation]


def constraints_of(toolbox: base.Toolbox, population: Population) -> Constraints:
    """Return the constraints of a search for masks. A plain DEAP toolbox has none."""
    check_population(population)
    evaluator = find_evaluator(toolbox)
    if evaluator is None:
        return Constraints.none(len(population[0]))
    if evaluator.weights:
        raise InputError("This search flips the genes of a mask; for weights use eaSugal.")
    evaluator.mask(population[0])
    return evaluator.constraints


def ledger_of(toolbox: base.Toolbox) -> Ledger | None:
    """Return what counts the toolbox's evaluations, if it has a budget of its own."""
    return getattr(find_evaluator(toolbox), "ledger", None)


def check_population(population: Population) -> None:
    if not (isinstance(population, list) and population and hasattr(population[0], "fitness")):
        raise InputError("population must be a list of individuals, as toolbox.population(n) is.")


def flipped(toolbox: base.Toolbox, individual: Any, genes: Iterable[int]) -> Any:
    candidate = toolbox.clone(individual)
    for gene in genes:
        candidate[gene] = 0 if candidate[gene] else 1
    return candidate


def merit(individual: Any) -> tuple[tuple[float, ...], int]:
    """Larger is better: the fitness and, if that ties, having fewer columns."""
    return individual.fitness.wvalues, -n_in_use(individual)


def fittest(individuals: Population) -> Any:
    """Return the best individual. Ties go to the one with the fewest columns, then to the first."""
    best = individuals[0]
    ours = best.fitness.wvalues
    for other in individuals[1:]:
        theirs = other.fitness.wvalues
        if theirs >= ours and (theirs > ours or n_in_use(other) < n_in_use(best)):
            best, ours = other, theirs
    return best


def with_best(population: Population, best: Any) -> Population:
    """Return a copy in which `best` replaces the worst, unless a member is as good and as small."""
    members = list(population)
    if merit(best) > merit(fittest(members)):
        merits = [weighted_fitness(member) for member in members]
        members[merits.index(min(merits))] = best
    return members


@dataclass
class Driver:
    toolbox: base.Toolbox
    stats: Any
    halloffame: Any
    verbose: bool
    budget: Budget
    single: bool = False  # True if the result is one individual, not a population.
    prefer_smaller: bool = True  # After an early stop, the best also gets in if it ties.

    @cached_property
    def limited(self) -> bool:
        """Does the search or its toolbox have a budget?"""
        return self.budget.limited or ledger_of(self.toolbox) is not None

    @property
    def evaluations_left(self) -> float:
        ledger = ledger_of(self.toolbox)
        shared = ledger.budget.evaluations_left if ledger else math.inf
        return min(self.budget.evaluations_left, shared)

    def run(self, search: Search, population: Population) -> Outcome:
        """Run a search until it ends or the budget is used up, and update `population` in place."""
        self._logbook = tools.Logbook()
        counters = ["hits"] if hasattr(self.toolbox, "cache_info") else []
        self._logbook.header = ["gen", "nevals", *counters, *getattr(self.stats, "fields", [])]
        if isinstance(self.stats, tools.MultiStatistics):
            # DEAP copies the counters into each chapter, which would print them again.
            for name, chapter in self.stats.items():
                self._logbook.chapters[name].header = list(chapter.fields)
        self._logbook.stopped = None
        self._nevals, self._hits = 0, self._cache_hits()
        self._best: Any = None
        self._spent: BudgetSpent | None = None
        current: Population = []
        for step in search:
            if isinstance(step, Generation):
                current = self._record(step.population)
                continue
            scored = self._within_budget(step) if self.budget.limited else self._score(step)
            if self._spent or self.budget.stopped:
                self._logbook.stopped = self._why_stopped()
                current = self._record(self._best_so_far(current, scored, step))
                break
        population[:] = current
        return population, self._logbook

    def can_batch(self, individual: Any) -> bool:
        """Return True if flips can be scored in batches: no user code needs to see each one."""
        toolbox = self.toolbox
        return (
            evaluates_as_made(toolbox)
            and self.halloffame is None
            and not self.limited
            and tuple(individual.fitness.weights) == (-1,)
            and can_try_flips(evaluator_of(toolbox))
        )

    def kept_flips(self, mask: Any, genes: list[int]) -> Iterator[Any]:
        """Flip each gene in turn, and yield the mask after each flip that made it better."""
        evaluator, start = evaluator_of(self.toolbox), mask.fitness.values[0]
        for count, gene, error in try_flips(evaluator, mask, start, genes, self.prefer_smaller):
            self._nevals += count
            if gene is not None:
                mask = flipped(self.toolbox, mask, (gene,))
                mask.fitness.wvalues = (-error,)
                yield mask

    def _within_budget(self, candidates: Population) -> Population:
        # Until an allowed subset is found, reserve one evaluation for the result.
        reserve = self._best is None and any(hasattr(one, WAYPOINT) for one in candidates)
        scored = []
        for part in self.budget.slices(candidates, reserve):
            scored += self._score(part)
            if self._spent:
                break
        return scored

    def _why_stopped(self) -> str | None:
        ledger = ledger_of(self.toolbox) if self._spent else None
        return ledger.budget.stopped if ledger else self.budget.stopped

    def _score(self, candidates: Population) -> Population:
        allowed, for_hall_of_fame = [], []
        try:
            values = list(self.toolbox.map(self.toolbox.evaluate, candidates))
        except BudgetSpent as spent:
            if ledger_of(self.toolbox) is None:  # It is the budget of a toolbox behind this one.
                raise
            self._spent, values = spent, spent.values_so_far
            candidates = candidates[: len(values)]
        for candidate, value in zip(candidates, values, strict=True):
            candidate.fitness.values = value
            if not hasattr(candidate, WAYPOINT):
                allowed.append(candidate)
                if self.halloffame is not None and is_scored(value[0]):
                    for_hall_of_fame.append(candidate)
        self._nevals += len(candidates)
        if for_hall_of_fame:
            self.halloffame.update(for_hall_of_fame)
        if allowed and self.limited:
            best = fittest(allowed if self._best is None else [self._best, *allowed])
            # A copy, because a user's search may go on to change the individual in place.
            self._best = best if best is self._best else self.toolbox.clone(best)
        return candidates

    def _best_so_far(
        self, current: Population, scored: Population, asked: Population
    ) -> Population:
        """Return the population after an early stop, with the best allowed subset seen."""
        if self._best is None:
            if self._spent and not any(hasattr(one, WAYPOINT) for one in asked):
                raise self._spent  # This also ends a loop that calls one search after another.
            answer = self.toolbox.clone((current or asked)[0])
            vars(answer).pop(WAYPOINT, None)
            with stream_of(self.toolbox):
                repair(answer, constraints_of(self.toolbox, [answer]))
            if not self._score([answer]) and self._spent:
                raise self._spent
            return [answer]
        if self.single or not (current or scored):
            return [self._best]
        return (with_best if self.prefer_smaller else with_elite)(current or scored, self._best)

    def _record(self, population: Population) -> Population:
        record = {"gen": len(self._logbook), "nevals": self._nevals}
        if (hits := self._cache_hits()) is not None:
            record["hits"] = hits - self._hits
        if self.stats:
            self._logbook.record(**record | self.stats.compile(population))
        else:
            self._logbook.append(record)
        self._nevals, self._hits = 0, hits
        if self.verbose:
            print(self._logbook.stream)
        return list(population)

    def _cache_hits(self) -> Any:
        return self.toolbox.cache_info().hits if hasattr(self.toolbox, "cache_info") else None
