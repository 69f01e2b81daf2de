"""Bitwise gradient descent."""

import itertools
import random
from typing import Any

from deap import base

from deap_fs._docs import shared_docs
from deap_fs._errors import check_count
from deap_fs._toolboxes import stream_of
from deap_fs.algorithms._driver import (
    Driver,
    Generation,
    Outcome,
    Population,
    Search,
    constraints_of,
    fittest,
    flipped,
    merit,
)
from deap_fs.evaluation import Budget, Constraints
from deap_fs.fitness import is_scored
from deap_fs.tools import in_use, repair, weighted_fitness


@shared_docs
def eaBitwiseDescent(
    population: Population,
    toolbox: base.Toolbox,
    *,
    max_passes: int | None = 1,
    shuffle: bool = False,
    prefer_smaller: bool = True,
    max_evaluations: int | None = None,
    max_seconds: float | None = None,
    stats: Any = None,
    halloffame: Any = None,
    verbose: bool = False,
) -> Outcome:
    """Flip each gene in turn, and keep a flip only if the fitness improves.

    If a constraint forbids a flip, the best allowed swap with another gene is tried instead.

    Parameters
    ----------
    population : list of individuals
        The starting masks, usually one. Each is improved separately. The list is updated in place.
    {toolbox}
    max_passes : int or None, default=1
        The maximum number of passes over the genes; the paper makes one. If None, the search
        continues until a pass changes nothing.
    shuffle : bool, default=False
        If True, visit the genes in a new random order on each pass.
    prefer_smaller : bool, default=True
        If True, also keep a flip that drops a column and leaves the fitness as it was. The paper
        does not.
    {max_evaluations} {max_seconds} {stats} {halloffame} {verbose}

    Returns
    -------
    population : list of individuals
        The improved masks.
    logbook : deap.tools.Logbook
        One record for the start, for each kept flip and for the end. `nevals` is the number of
        candidates since the previous record, and `hits` is how many of those were in the cache.

    Examples
    --------
    >>> from deap_fs import FunctionFitness, algorithms, selection_toolbox
    >>> toolbox = selection_toolbox(FunctionFitness(lambda mask: mask @ [1, -1, 2, -3], 4))
    >>> algorithms.eaBitwiseDescent(toolbox.population(n=1), toolbox, max_passes=None)[0]
    [Mask([0, 1, 0, 1])]
    """
    if max_passes is not None:
        check_count("max_passes", max_passes)
    constraints = constraints_of(toolbox, population)
    budget = Budget(max_evaluations, max_seconds)
    driver = Driver(toolbox, stats, halloffame, verbose, budget, prefer_smaller=prefer_smaller)
    return driver.run(_descend(population, driver, constraints, max_passes, shuffle), population)


def _descend(
    starts: Population,
    driver: Driver,
    constraints: Constraints,
    max_passes: int | None,
    shuffle: bool,
) -> Search:
    toolbox = driver.toolbox
    with stream_of(toolbox):
        masks = [repair(toolbox.clone(start), constraints) for start in starts]
    yield masks
    yield Generation(masks)
    for member in range(len(masks)):
        for _ in itertools.islice(itertools.count(), max_passes):
            before = masks[member]
            order = _order(toolbox, constraints, shuffle)
            if driver.can_batch(before):
                # The same pass, but compiled code skips the flips that do not help.
                for better in driver.kept_flips(before, [gene for (gene,) in order]):
                    masks[member] = better
                    yield Generation(masks)
            else:
                yield from _pass(masks, member, order, toolbox, constraints, driver.prefer_smaller)
            if masks[member] is before:
                break
    yield Generation(masks)


def _pass(
    masks: Population,
    member: int,
    order: list[list[int]],
    toolbox: base.Toolbox,
    constraints: Constraints,
    prefer_smaller: bool,
) -> Search:
    for block in order:
        if candidates := _neighbours(toolbox, masks[member], block, constraints):
            yield candidates
            best = fittest(candidates) if prefer_smaller else max(candidates, key=weighted_fitness)
            if _improves(best, masks[member], prefer_smaller):
                masks[member] = best
                yield Generation(masks)


def _improves(candidate: Any, mask: Any, prefer_smaller: bool) -> bool:
    if weighted_fitness(candidate) != weighted_fitness(mask):
        return weighted_fitness(candidate) > weighted_fitness(mask)
    # Two subsets that could not be scored do not tie: nothing is known of either.
    return prefer_smaller and is_scored(mask.fitness.values[0]) and merit(candidate) > merit(mask)


def _order(toolbox: base.Toolbox, constraints: Constraints, shuffle: bool) -> list[list[int]]:
    if not shuffle:
        return constraints.moves
    with stream_of(toolbox):
        return random.sample(constraints.moves, len(constraints.moves))


def _neighbours(
    toolbox: base.Toolbox, mask: Any, block: list[int], constraints: Constraints
) -> Population:
    """Return the mask with this block flipped or, if that is forbidden, all its allowed swaps."""
    candidate = flipped(toolbox, mask, block)
    if constraints.unconstrained:
        return [candidate] if 1 in candidate else []
    if constraints.allows(in_use(candidate)):
        return [candidate]
    others = (other for other in constraints.moves if mask[other[0]] != mask[block[0]])
    swaps = (flipped(toolbox, candidate, other) for other in others)
    return [swap for swap in swaps if constraints.allows(in_use(swap))]
