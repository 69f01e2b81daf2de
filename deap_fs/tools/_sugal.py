"""SUGAL's normalisation, selection and replacement."""

import random
from collections.abc import Sequence
from typing import Any

from deap_fs._errors import check_choice, check_count, check_range
from deap_fs.fitness import WORST, is_scored


def reverseScale(errors: Sequence[float], bias: float = 5.0) -> list[float]:
    """Map errors linearly to fitnesses: the lowest error to `bias` and the highest to 1.

    Equal errors all give 1. An empty or forbidden subset gives 0 and does not stretch the scale.

    Examples
    --------
    >>> from deap_fs.tools import reverseScale
    >>> reverseScale([1, 2, 3, 5], bias=5)
    [5.0, 4.0, 3.0, 1.0]
    """
    check_range("bias", bias, 1, 1e100)
    errors = [max(float(error), -WORST) for error in errors]
    real = list(filter(is_scored, errors))
    if not real:
        return [1.0] * len(errors)
    highest, span = max(real), (max(real) - min(real)) or 1.0
    return [1 + (bias - 1) * ((highest - e) / span) if is_scored(e) else 0.0 for e in errors]


def selIntegralRoulette(individuals: Sequence[Any], k: int, bias: float = 5.0) -> list[Any]:
    """Select `k` individuals by expected value, in random order.

    Each gets the whole part of its expected share for certain. The places left are drawn by
    roulette on the fractional parts, with replacement. Shares come from `reverseScale` on the first
    objective, whether that is minimised or maximised.

    Examples
    --------
    >>> from deap_fs import FunctionFitness, selection_toolbox, tools
    >>> toolbox = selection_toolbox(FunctionFitness(sum, 4))
    >>> good, bad = toolbox.population(n=2)
    >>> good.fitness.values, bad.fitness.values = (1.0,), (2.0,)
    >>> sum(one is good for one in tools.selIntegralRoulette([good, bad], 6))
    5
    """
    check_count("k", k, least=0)
    scaled = reverseScale([_error(individual) for individual in individuals], bias)
    total = sum(scaled)
    # Rounding keeps a share of 2 from being computed as 1.9999999999999998.
    shares = [round(k * fitness / total, 9) for fitness in scaled]
    chosen = [
        one for one, share in zip(individuals, shares, strict=True) for _ in range(int(share))
    ]
    if len(chosen) < k:
        chosen += random.choices(individuals, [share % 1 for share in shares], k=k - len(chosen))
    random.shuffle(chosen)
    return chosen


def replaceUniform(
    parents: Sequence[Any],
    offspring: Sequence[Any],
    rate: float = 1.0,
    condition: str = "unconditional",
    elitism: bool = True,
) -> list[Any]:
    """Give the next population, in which children take the places of random parents.

    Parameters
    ----------
    parents, offspring : sequence of individuals
        All with a valid fitness. Neither is changed.
    rate : float
        The share of the population that may be replaced, by the first children.
    condition : "unconditional" or "if_better"
        Whether a child enters even if it is no better than the parent that it meets.
    elitism : bool
        If nobody in the result is as good as the best parent, that one replaces the worst.

    Examples
    --------
    >>> from deap_fs import FunctionFitness, selection_toolbox, tools
    >>> toolbox = selection_toolbox(FunctionFitness(sum, 4))
    >>> toolbox.register("replace", tools.replaceUniform, condition="if_better")
    """
    check_range("rate", rate, 0, 1)
    check_choice("condition", condition, ("unconditional", "if_better"))
    population = list(parents)
    places = random.sample(range(len(parents)), min(len(offspring), round(rate * len(parents))))
    for place, child in zip(places, offspring, strict=False):
        if condition == "unconditional" or merit(child) > merit(population[place]):
            population[place] = child
    return with_elite(population, max(parents, key=merit)) if elitism else population


def with_elite(population: list[Any], elite: Any) -> list[Any]:
    merits = [merit(member) for member in population]
    if merit(elite) > max(merits):
        population[merits.index(min(merits))] = elite
    return population


def merit(individual: Any) -> tuple[float, ...]:
    """Larger is better, whether the individual's fitness minimises or maximises."""
    return individual.fitness.wvalues


def _error(individual: Any) -> float:
    return -individual.fitness.wvalues[0] / abs(individual.fitness.weights[0])
