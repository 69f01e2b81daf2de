"""A stepwise search in which cheap models propose and the fitness judges."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from deap import base

from deap_fs._docs import shared_docs
from deap_fs._errors import InputError, check_range
from deap_fs._toolboxes import find_evaluator
from deap_fs.algorithms._driver import (
    Driver,
    Generation,
    Outcome,
    Population,
    Search,
    constraints_of,
    flipped,
    merit,
)
from deap_fs.evaluation import WAYPOINT, Bits, Budget, Constraints
from deap_fs.fitness import Guide, Proposals
from deap_fs.screening import scan_columns
from deap_fs.tables import Indices
from deap_fs.tools import in_use, weighted_fitness

EVERY_SIZE_UP_TO = 24
_N_ADDITIONS = 2
_PATIENCE = 4
"""After this many sizes without a gain, only the rankings are followed."""

_FEW_COLUMNS = 12
"""Larger subsets cost more to judge and differ less, so fewer of them are tried."""


@shared_docs
def eaGuidedStepwise(
    population: Population,
    toolbox: base.Toolbox,
    *,
    rankings: Sequence[Sequence[int]] = (),
    threshold: float = 0.0,
    max_evaluations: int | None = None,
    max_seconds: float | None = None,
    stats: Any = None,
    halloffame: Any = None,
    verbose: bool = False,
) -> Outcome:
    """Find a good subset of every size, with a few evaluations for each.

    A plain forward search tries every column at every step. Here, cheap models fitted on the
    fitness's own rows propose a few: an additive model, and boosted trees with recursive
    elimination. The fitness judges the proposals. The search goes up through every size to 24, then
    in coarser steps to all columns, and on the way back down it tries dropping the weakest.

    If the fitness has no table, as with `FunctionFitness`, and no `rankings` are given, the
    columns are ranked by scoring each alone.

    Parameters
    ----------
    {population_template} {toolbox}
    rankings : sequence of sequences of int, default=()
        More proposals. Each lists positions of columns, the most promising first.
    threshold : float, default=0.0
        A later proposal replaces the best subset of its size only if it improves the fitness by
        more than this. On few rows, a value above 0 guards against overfitting.
    {max_evaluations} {max_seconds} {stats} {halloffame} {verbose}

    Returns
    -------
    population : list of individuals
        The best subset of each size, the fittest first.
    logbook : deap.tools.Logbook
        One record for each step.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from deap_fs import LinearFitness, algorithms, selection_toolbox
    >>> fitness = LinearFitness(*load_diabetes(return_X_y=True, as_frame=True), cv=5)
    >>> toolbox = selection_toolbox(fitness, max_features=3)
    >>> population, log = algorithms.eaGuidedStepwise(toolbox.population(n=1), toolbox)
    >>> [toolbox.features(subset) for subset in population]
    [['bmi', 'bp', 's5'], ['bmi', 's5'], ['bmi']]
    """
    constraints = constraints_of(toolbox, population)
    check_range("threshold", threshold, 0)
    budget, n_features = Budget(max_evaluations, max_seconds), len(population[0])
    given = [_checked(ranking, n_features) for ranking in rankings]
    proposals = Proposals(given)
    fitness = getattr(find_evaluator(toolbox), "fitness", None)
    if fitness is not None and fitness.scored_cases is not None:
        strength = scan_columns(fitness.scored_cases, depth="ranks").strength
        guide = Guide(fitness.scored_cases, strength)
        knots = fitness.guide_knots
        last = min(EVERY_SIZE_UP_TO, constraints.max_features)
        proposals = Proposals.of(guide, knots, [*given, guide.by_boosting, guide.alone], last)
    walk = GuidedWalk(toolbox, constraints, proposals, threshold)
    population, logbook = Driver(toolbox, stats, halloffame, verbose, budget).run(
        walk.search(population[0]), population
    )
    # A budget may stop it among several subsets of one size.
    best = {int(in_use(one).sum()): one for one in sorted(population, key=merit)}
    population[:] = sorted(best.values(), key=merit, reverse=True)
    return population, logbook


def path_sizes(largest: int) -> list[int]:
    """List every size up to 24, then 32, 48, 64, 96, 128, 256, 512, 1024, 4096 and so on."""
    later = [32, 48, 64, 96, 128, 256, 512, *(4**power for power in range(5, 11))]
    return [size for size in (*range(1, EVERY_SIZE_UP_TO + 1), *later) if size < largest] + [
        largest
    ]


@dataclass
class GuidedWalk:
    """`best` maps each size to the best allowed subset known."""

    toolbox: base.Toolbox
    constraints: Constraints
    proposals: Proposals
    threshold: float
    best: dict[int, Any] = field(default_factory=dict)

    def search(self, template: Any) -> Search:
        self._template, rules = template, self.constraints
        rankings = list(self.proposals.rankings) or [(yield from self._ranked_alone())]
        current, stalled, leader = rules.fixed, 0, None
        for size in path_sizes(rules.max_features):
            if size < max(rules.min_features, current.sum(), 1) or size in self.best:
                continue
            searching = stalled < _PATIENCE and size <= EVERY_SIZE_UP_TO
            yield from self._judge(self._going_up(current, size, rankings, searching))
            if self.best:
                reached = self.best[max(self.best)]
                gained = leader is None or self._beats(reached, leader)
                current, stalled = in_use(reached), 0 if gained else stalled + 1
                leader = reached if gained else leader
                yield self._generation()
        if not self.best:  # The rankings led to no subset that the constraints allow.
            yield from self._judge(
                [np.asarray(rules.cheapest(rules.fixed, np.ones_like(rules.fixed)))]
            )
        last = min(EVERY_SIZE_UP_TO, int(in_use(leader).sum()) + 1) if leader else 0
        for size in range(last, 1, -1):
            if size in self.best:
                yield from self._judge(self._going_down(in_use(self.best[size]), rankings[0]))
        yield self._generation()

    def _going_up(
        self, current: Bits, size: int, rankings: list[Indices], searching: bool
    ) -> list[Bits]:
        fixed, proposals = self.constraints.fixed, self.proposals
        widely = searching and size <= _FEW_COLUMNS
        masks = [self._grown(current, rankings[0], size)]
        if widely or size > EVERY_SIZE_UP_TO or size % 4 == 0:
            masks += [self._grown(fixed, ranking, size) for ranking in rankings]
        if searching:
            masks += [self._grown(current, ranking, size) for ranking in rankings[1:]]
        subsets = proposals.subsets if widely or (searching and size % 4 == 0) else ()
        masks += [self._grown(fixed, one, size) for one in subsets if len(one) == size]
        if proposals.additions and size <= EVERY_SIZE_UP_TO:
            order = proposals.additions(np.flatnonzero(current))
            masks += [
                self._grown(current, order[skip:], size)
                for skip in range(_N_ADDITIONS if widely else 1)
            ]
        return masks

    def _going_down(self, mask: Bits, ranking: Indices) -> list[Bits]:
        """Drop the member that the scan would miss least, or the one that is ranked last."""
        orders, rules = [ranking[mask[ranking]][::-1]], self.constraints
        if self.proposals.removals:
            orders.append(self.proposals.removals(np.flatnonzero(mask)))
        weakest = [column for order in orders for column in order[~rules.fixed[order]][:1]]
        return [mask & (rules.block != rules.block[column]) for column in weakest]

    def _grown(self, start: Bits, order: Indices, size: int) -> Bits:
        """Add columns in this order until there are `size`. Pass over any that break a rule."""
        rules, mask = self.constraints, start.copy()
        order = order[~mask[order]]
        if rules.unconstrained:
            mask[order[: size - mask.sum()]] = True
            return mask
        for column in order:
            if mask.sum() >= size:
                break
            longer = mask | (rules.block == rules.block[column])
            if rules.reachable(longer, np.ones_like(mask)):
                mask = longer
        return mask

    def _judge(self, masks: list[Bits]) -> Search:
        distinct = {mask.tobytes(): mask for mask in masks if self.constraints.allows(mask)}
        if candidates := [self._individual(mask) for mask in distinct.values()]:
            yield candidates
        for candidate in candidates:
            size = int(np.count_nonzero(candidate))
            if size not in self.best or self._beats(candidate, self.best[size]):
                self.best[size] = candidate

    def _ranked_alone(self) -> Generator[Population, None, Indices]:
        rules = self.constraints
        masks = [rules.fixed | (rules.block == rules.block[block[0]]) for block in rules.moves]
        candidates = [self._individual(mask) for mask in masks]
        for candidate, mask in zip(candidates, masks, strict=True):
            if not rules.allows(mask):
                setattr(candidate, WAYPOINT, True)
        yield candidates
        order = sorted(
            range(len(masks)), key=lambda k: weighted_fitness(candidates[k]), reverse=True
        )
        return np.array([column for k in order for column in rules.moves[k]], dtype=np.intp)

    def _individual(self, mask: Bits) -> Any:
        changed = np.flatnonzero(in_use(self._template) != mask).tolist()
        return flipped(self.toolbox, self._template, changed)

    def _beats(self, candidate: Any, other: Any) -> bool:
        gain = weighted_fitness(candidate)[0] - weighted_fitness(other)[0]
        return bool(gain / abs(candidate.fitness.weights[0]) > self.threshold)

    def _generation(self) -> Generation:
        return Generation([self.best[size] for size in sorted(self.best)])


def _checked(ranking: Sequence[int], n_features: int) -> Indices:
    """Give the ranking, followed by the columns that it leaves out."""
    columns = np.asarray(ranking)
    if (
        columns.ndim != 1
        or columns.dtype.kind not in "iu"
        or not np.isin(columns, np.arange(n_features)).all()
    ):
        raise InputError(f"Each of the rankings must list positions from 0 to {n_features - 1}.")
    return np.array(list(dict.fromkeys([*columns.tolist(), *range(n_features)])), dtype=np.intp)
