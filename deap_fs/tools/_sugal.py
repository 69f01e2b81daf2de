"""SUGAL's normalisation, selection and replacement."""

import random
from collections.abc import Sequence
from typing import Any

from deap_fs._errors import check_choice, check_count, check_range
from deap_fs.fitness import WORST, is_scored


def reverseScale(errors: Sequence[float], bias: float = 5.0) -> list[float]:
    """Convert errors to fitnesses on a linear scale: the lowest to `bias`, the highest to 1.

    Parameters
    ----------
    errors : sequence of float
        The error of each individual.
    bias : float, default=5.0
        How many times fitter the best individual is than the worst. At least 1.

    Returns
    -------
    fitnesses : list of float
        One for each error; all 1 if the errors are equal. An empty or forbidden subset gets 0, and
        does not affect the scale.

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
    """Select individuals in proportion to their fitness, with little sampling noise.

    An individual whose expected number of copies is 2.4 gets 2 for certain. The remaining places
    are drawn by roulette on the fractional parts, with replacement. Fitnesses come from
    `reverseScale` on the first objective, whether that is minimised or maximised.

    Parameters
    ----------
    individuals : sequence of individuals
        The individuals to select from. All must have a valid fitness.
    k : int
        The number of individuals to select.
    bias : float, default=5.0
        How many times more often the best individual is selected than the worst. At least 1.

    Returns
    -------
    selected : list of individuals
        References to `k` of the individuals, in random order.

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
    """Form the next generation by putting children in the places of random parents.

    Parameters
    ----------
    parents : sequence of individuals
        The current generation, all with a valid fitness. It is not changed.
    offspring : sequence of individuals
        The children, all with a valid fitness. They are used in order, and are not changed.
    rate : float, default=1.0
        The largest share of the population that may be replaced, from 0 to 1.
    condition : {"unconditional", "if_better"}, default="unconditional"
        Whether a child always replaces the parent drawn for it, or only if the child is better.
    elitism : bool, default=True
        If True, and no individual in the result is as good as the best parent, that parent
        replaces the worst individual.

    Returns
    -------
    population : list of individuals
        The next generation, of the same size as `parents`.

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
        if condition == "unconditional" or weighted_fitness(child) > weighted_fitness(
            population[place]
        ):
            population[place] = child
    return with_elite(population, max(parents, key=weighted_fitness)) if elitism else population


def with_elite(population: list[Any], elite: Any) -> list[Any]:
    merits = [weighted_fitness(member) for member in population]
    if weighted_fitness(elite) > max(merits):
        population[merits.index(min(merits))] = elite
    return population


def weighted_fitness(individual: Any) -> tuple[float, ...]:
    """Return the weighted fitness values: larger is better, whether we minimise or maximise."""
    return individual.fitness.wvalues


def _error(individual: Any) -> float:
    return -individual.fitness.wvalues[0] / abs(individual.fitness.weights[0])
