"""Trying every allowed subset."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from deap import base

from deap_fs._docs import shared_docs
from deap_fs._errors import InputError, Option
from deap_fs.algorithms._driver import (
    Driver,
    Generation,
    Outcome,
    Population,
    Search,
    constraints_of,
    fittest,
    flipped,
)
from deap_fs.evaluation import Budget, Constraints
from deap_fs.tools import in_use

MAX_SUBSETS = 2**20
_CANDIDATES_AT_ONCE = 1024


@shared_docs
def eaExhaustive(
    population: Population,
    toolbox: base.Toolbox,
    *,
    max_evaluations: int | None = None,
    max_seconds: float | None = None,
    stats: Any = None,
    halloffame: Any = None,
    verbose: bool = False,
) -> Outcome:
    """Score every allowed subset, and return the best. If subsets tie, the smallest wins.

    Subsets are tried in Gray-code order, so that most steps flip only one gene.

    Parameters
    ----------
    {population_template} {toolbox} {max_evaluations} {max_seconds} {stats} {halloffame} {verbose}

    Returns
    -------
    {returns_best}
    logbook : deap.tools.Logbook
        One record of the best subset so far for every 1,024 subsets.

    Raises
    ------
    ValueError
        If there are more than 2**20 subsets (all those of 20 columns), and neither
        `max_evaluations` nor `max_seconds` is given, here or to the toolbox.

    Examples
    --------
    >>> from deap_fs import FunctionFitness, algorithms, selection_toolbox
    >>> toolbox = selection_toolbox(FunctionFitness(lambda mask: mask @ [1, -1, 2, -3], 4))
    >>> algorithms.eaExhaustive(toolbox.population(n=1), toolbox)[0]
    [Mask([0, 1, 0, 1])]
    """
    constraints = constraints_of(toolbox, population)
    budget = Budget(max_evaluations, max_seconds)
    driver = Driver(toolbox, stats, halloffame, verbose, budget, single=True)
    if not driver.limited:
        check_subset_count(constraints)
    return driver.run(_try_all(population[0], toolbox, constraints), population)


def check_subset_count(constraints: Constraints) -> None:
    by_size = np.zeros(constraints.max_features + 1)
    by_size[constraints.fixed.sum()] = 1
    for block in constraints.moves:
        by_size[len(block) :] = np.minimum(by_size[len(block) :] + by_size[: -len(block)], 1e18)
    count = by_size[constraints.min_features :].sum()
    if count > MAX_SUBSETS and constraints.max_cost < np.inf:
        count = sum(1 for _ in itertools.islice(_gray_code(constraints), MAX_SUBSETS + 1))
    if count > MAX_SUBSETS:
        raise InputError(
            f"An exhaustive search of {len(constraints.block)} columns has more than "
            f"{MAX_SUBSETS:,} subsets to try; lower ",
            Option("max_features"),
            " or choose another search.",
        )


def _try_all(template: Any, toolbox: base.Toolbox, constraints: Constraints) -> Search:
    base_mask = flipped(toolbox, template, np.flatnonzero(in_use(template) != constraints.fixed))
    subsets = _gray_code(constraints)
    best: Population = []
    while batch := list(itertools.islice(subsets, _CANDIDATES_AT_ONCE)):
        candidates = [flipped(toolbox, base_mask, genes) for genes in batch]
        yield candidates
        best = [fittest(best + candidates)]
        yield Generation(best)


def _gray_code(constraints: Constraints) -> Iterator[list[int]]:
    """Yield the free genes of each allowed subset, in the order of the reflected Gray code.

    The code on n blocks is: none, then for each h < n, block h with the code on h blocks reversed.
    """
    blocks = constraints.moves
    prices = [float(constraints.costs[block].sum()) for block in blocks]
    bounds = _cost_bounds(blocks, prices, constraints.min_features)
    fixed = int(constraints.fixed.sum())
    # Each entry: blocks still open (None for a finished subset), reversed?, genes, cost.
    stack: list[tuple[int | None, bool, list[int], float]] = [
        (len(blocks), False, [], constraints.cost(constraints.fixed))
    ]
    while stack:
        n, reverse, genes, cost = stack.pop()
        size = fixed + len(genes)
        if n is None:
            yield genes
            continue
        parts: Any = [(None, False, genes, cost)] if size >= constraints.min_features else []
        room = n > 0 and constraints.fits(size + 1, cost + bounds[n][1])
        for h in range(n if room else 0):
            grown, spent = size + len(blocks[h]), cost + prices[h]
            need = max(constraints.min_features - grown, 0)
            if need < len(bounds[h]) and constraints.fits(grown, spent + bounds[h][need]):
                parts.append((h, not reverse, genes + blocks[h], spent))
        stack += parts if reverse else parts[::-1]


def _cost_bounds(blocks: list[list[int]], prices: list[float], most: int) -> list[list[float]]:
    """Return `bounds[h][k]`, a lower bound on the cost of k columns from the first h blocks.

    k goes up to `most`.
    """
    bounds = [[0.0]]
    cheapest: list[float] = []
    for block, price in zip(blocks, prices, strict=True):
        cheapest = sorted(cheapest + [price / len(block)] * len(block))[:most]
        bounds.append(list(itertools.accumulate(cheapest, initial=0.0)))
    return bounds
