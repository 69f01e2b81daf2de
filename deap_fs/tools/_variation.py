"""Making, crossing, mutating and repairing chromosomes."""

import copy
import random
from collections.abc import Callable
from typing import Any

import numpy as np
from deap import tools

from deap_fs.evaluation import Bits, Constraints, columns_used
from deap_fs.tools._individuals import Mask, Weights


def random_mask(constraints: Constraints, n_objectives: int) -> Mask:
    """Set each gene with probability 0.5. With a size limit or two objectives, vary the size."""
    n = len(constraints.block)
    density = 0.5
    if constraints.capped or n_objectives > 1:
        affordable = min(1.0, constraints.max_cost / (float(constraints.costs.sum()) or 1.0))
        density = random.random() * min(constraints.max_features / n, affordable)
    on = [random.random() < density for _ in range(n)]
    return repair(
        Mask([on[block] for block in constraints.block.tolist()], n_objectives), constraints
    )


def random_weights(constraints: Constraints, n_objectives: int) -> Weights:
    """Draw each weight uniformly. With two objectives, also vary how many weights are not zero."""
    used = (
        random_mask(constraints, n_objectives) if n_objectives > 1 else [1] * len(constraints.block)
    )
    return repair(Weights([gene * random.random() for gene in used], n_objectives), constraints)


def random_mask_and_weights(constraints: Constraints, n_objectives: int) -> Weights:
    mask = list(random_mask(constraints, n_objectives))
    return Weights([*mask, *(random.random() for _ in mask)], n_objectives)


def cross_at_one_point(first: Any, second: Any) -> tuple[Any, Any]:
    """One-point crossover. DEAP's `cxOnePoint` fails on one gene and on NumPy individuals."""
    if len(first) > 1:
        cut = random.randint(1, len(first) - 1)
        tails = second[cut:], first[cut:]
        # The slice of an array is a view.
        first[cut:], second[cut:] = tails if type(first) is Mask else map(copy.copy, tails)
    return first, second


def flip_blocks(individual: Any, constraints: Constraints) -> tuple[Any]:
    """Flip each free block with a probability that makes one flip on average."""
    chance, draw = 1 / max(len(constraints.moves), 1), random.random
    for block in constraints.moves:
        if draw() < chance:
            for gene in block:
                individual[gene] = int(individual[gene] < 0.5)
    return (individual,)


def nudge(individual: Any, sigma: float = 0.3, indpb: float | None = None) -> tuple[Any]:
    """Add Gaussian noise, by default to one gene on average, and keep genes in [0, 1]."""
    tools.mutGaussian(individual, 0, sigma, 1 / len(individual) if indpb is None else indpb)
    for gene, value in enumerate(individual):
        if not 0 <= value <= 1:
            individual[gene] = float(value > 1)
    return (individual,)


def flip_and_nudge(individual: Any, constraints: Constraints, **options: Any) -> tuple[Any]:
    """Mutate the mask half by flips and the weights half by noise."""
    n = len(constraints.block)
    flip_blocks(individual, constraints)
    (weights,) = nudge(list(individual[n:]), **options)
    for gene, weight in enumerate(weights, start=n):
        individual[gene] = weight
    return (individual,)


def repaired(
    operator: Callable[..., Any], constraints: Constraints, *individuals: Any, **options: Any
) -> tuple[Any, ...]:
    return tuple(repair(child, constraints) for child in operator(*individuals, **options))


def repair(individual: Any, constraints: Constraints) -> Any:
    """Make an individual obey the constraints, in place, by switching random blocks."""
    n = len(constraints.block)
    if constraints.unconstrained and len(individual) == n and any(individual):
        return individual
    mask = columns_used(np.asarray(individual), n)
    if not constraints.allows(mask):
        allowed = _nearby_allowed(mask, constraints)
        for gene in np.flatnonzero(allowed != mask).tolist():
            individual[gene] = int(allowed[gene])
        if hasattr(individual, "fitness"):
            del individual.fitness.values
    return individual


def _nearby_allowed(mask: Bits, constraints: Constraints) -> Bits:
    """Keep the mask's blocks in random order while they fit, then add others up to the minimum."""
    kept: list[list[int]] = []
    others: list[list[int]] = []
    for block in constraints.moves:
        # A partly set block takes the value of one of its genes.
        gene = block[0] if len(block) == 1 else random.choice(block)
        (kept if mask[gene] else others).append(block)
    random.shuffle(kept)
    result = constraints.fixed.copy()
    _fill(result, kept, constraints, until=len(mask))
    if result.sum() < constraints.min_features:
        random.shuffle(others)
        _fill(result, others, constraints, until=constraints.min_features)
    # If the kept blocks leave no room to reach the minimum size, drop some until they do.
    kept = [block for block in kept + others if result[block[0]]]
    while (allowed := constraints.cheapest(result, np.ones_like(mask))) is None:
        result[kept.pop()] = False
    return allowed


def _fill(mask: Bits, blocks: list[list[int]], constraints: Constraints, until: int) -> None:
    size, cost = int(mask.sum()), constraints.cost(mask)
    for block in blocks:
        if size >= min(until, constraints.max_features):
            return
        price = constraints.costs[block].sum()
        if constraints.fits(size + len(block), cost + price):
            mask[block] = True
            size, cost = size + len(block), cost + price
