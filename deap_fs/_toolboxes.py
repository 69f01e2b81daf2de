"""Wiring a fitness, the cache and the operators into a DEAP toolbox."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import Any

from deap import base, tools

from deap_fs._docs import shared_docs
from deap_fs._errors import InputError
from deap_fs.evaluation import BudgetSpent, Constraints, Evaluator, Objectives, make_constraints
from deap_fs.fitness import Fitness
from deap_fs.parallel import Dispatcher, Pool
from deap_fs.tables import as_seed
from deap_fs.tools import (
    Seeded,
    Stream,
    clone,
    cross_at_one_point,
    flip_and_nudge,
    flip_blocks,
    nudge,
    random_mask,
    random_mask_and_weights,
    random_weights,
    repair,
    repaired,
    replaceUniform,
    search_result,
    selIntegralRoulette,
)


@shared_docs
def selection_toolbox(
    fitness: Fitness,
    *,
    min_features: int = 1,
    max_features: int | None = None,
    fixed_features: Sequence[str | int] | None = None,
    linked_features: Sequence[Sequence[str | int]] | None = None,
    costs: Any = None,
    max_cost: float | None = None,
    penalty: float = 0.0,
    objectives: Sequence[Any] = ("error",),
    pool: Pool | None = None,
    random_state: Any = None,
    max_evaluations: int | None = None,
    max_seconds: float | None = None,
) -> base.Toolbox:
    """Make a DEAP toolbox that searches for a subset of columns.

    An individual is a mask: one gene for each column, 1 if it is selected and 0 if not.

    Parameters
    ----------
    fitness : fitness object
        Scores a mask: for example a `PNNFitness`, `EstimatorFitness` or `FunctionFitness`.
    {min_features} {max_features} {fixed_features} {linked_features} {costs} {max_cost} {penalty}
    {objectives} {pool} {random_state_toolbox}
    {toolbox_budget}

    Returns
    -------
    {returns_toolbox}

    Raises
    ------
    ValueError
        If no subset can satisfy the constraints.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from deap_fs import PNNFitness, algorithms, selection_toolbox
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> toolbox = selection_toolbox(PNNFitness(X, y, cv=5), max_features=1)
    >>> (best,), log = algorithms.eaForwardStepwise(toolbox.population(n=1), toolbox)
    >>> toolbox.features(best)
    ['petal width (cm)']
    """
    return _check_and_wire(weights=False, **locals())


@shared_docs
def weighting_toolbox(
    fitness: Fitness,
    *,
    min_features: int = 1,
    max_features: int | None = None,
    fixed_features: Sequence[str | int] | None = None,
    linked_features: Sequence[Sequence[str | int]] | None = None,
    costs: Any = None,
    max_cost: float | None = None,
    penalty: float = 0.0,
    objectives: Sequence[Any] = ("error",),
    pool: Pool | None = None,
    random_state: Any = None,
    max_evaluations: int | None = None,
    max_seconds: float | None = None,
) -> base.Toolbox:
    """Make a DEAP toolbox that searches for a weight from 0 to 1 for each column.

    Each column is multiplied by its weight, and counts as selected if that weight is not 0.
    `mutate` adds Gaussian noise with standard deviation 0.3 to one gene on average.

    Parameters
    ----------
    fitness : fitness object
        Scores a set of weights: for example a `PNNFitness`, `NeighborsFitness` or
        `FunctionFitness`.
    {min_features} {max_features} {fixed_features} {linked_features} {costs} {max_cost} {penalty}
    {objectives} {pool} {random_state_toolbox}
    {toolbox_budget}

    Returns
    -------
    {returns_toolbox}

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from deap_fs import NeighborsFitness, algorithms, weighting_toolbox
    >>> fitness = NeighborsFitness(*load_wine(return_X_y=True), cv=5)
    >>> toolbox = weighting_toolbox(fitness, random_state=0)
    >>> population, log = algorithms.eaSugal(toolbox.population(n=20), toolbox, ngen=5)
    >>> len(population[0])
    13
    """
    return _check_and_wire(weights=True, **locals())


@shared_docs
def retrieval_toolbox(
    fitness: Fitness,
    *,
    min_features: int = 1,
    max_features: int | None = None,
    penalty: float = 0.0,
    objectives: Sequence[Any] = ("error",),
    pool: Pool | None = None,
    random_state: Any = None,
    max_evaluations: int | None = None,
    max_seconds: float | None = None,
) -> base.Toolbox:
    """Make a DEAP toolbox that tunes the index and the weights of a case base together.

    An individual is a mask of the index's columns followed by the weights, each with one gene for
    every column. The limits, the penalty and `toolbox.features` refer to the mask. If the fitness
    has a fixed index, an individual is the weights alone.

    Parameters
    ----------
    fitness : RetrievalFitness
        Scores an individual.
    {min_features} {max_features} {penalty} {objectives} {pool} {random_state_toolbox}
    {toolbox_budget}

    Returns
    -------
    {returns_toolbox}

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from deap_fs import RetrievalFitness, retrieval_toolbox
    >>> toolbox = retrieval_toolbox(RetrievalFitness(*load_iris(return_X_y=True), cv=3))
    >>> len(toolbox.individual())
    8
    """
    return _check_and_wire(weights=True, paired=True, **locals())


def _check_and_wire(
    fitness: Fitness,
    *,
    weights: bool,
    paired: bool = False,
    penalty: float,
    objectives: Sequence[Any],
    pool: Pool | None,
    random_state: Any,
    max_evaluations: int | None,
    max_seconds: float | None,
    **limits: Any,
) -> base.Toolbox:
    _check_fitness(fitness, weights, paired)
    constraints = make_constraints(fitness.feature_names, **limits)
    minimised = Objectives.of(objectives, penalty, limits.get("costs"))
    toolbox = make_toolbox(fitness, weights, constraints, minimised, pool, random_state)
    if max_evaluations is not None or max_seconds is not None:
        toolbox._evaluator.open_ledger(max_evaluations, max_seconds)
    return toolbox


def make_toolbox(
    fitness: Fitness,
    weights: bool,
    constraints: Constraints,
    objectives: Objectives,
    pool: Pool | None,
    random_state: Any,
) -> base.Toolbox:
    objectives.check(fitness)
    evaluator = Evaluator(fitness, weights, constraints, objectives, pool)
    stream = Stream(None if random_state is None else as_seed(random_state))
    create: Callable[..., Any] = random_mask
    mutate: Callable[..., Any] = partial(flip_blocks, constraints=constraints)
    mate: Callable[..., Any] = cross_at_one_point
    if fitness.n_genes != fitness.n_features:
        create = random_mask_and_weights
        mutate = partial(flip_and_nudge, constraints=constraints)
    elif weights:
        create, mutate = random_weights, nudge
    if not constraints.unconstrained:
        # DEAP's own algorithms know nothing of `repair`.
        mate, mutate = (partial(repaired, step, constraints) for step in (mate, mutate))

    toolbox = _Toolbox()
    toolbox._evaluator, toolbox._stream = evaluator, stream
    individual = partial(create, constraints, len(objectives.names))
    toolbox.register("individual", Seeded(stream, individual))
    toolbox.register("population", Seeded(stream, partial(_population, toolbox._latest)))
    toolbox.register("evaluate", evaluator.evaluate)
    toolbox.register("map", _Map(toolbox._latest, pool))
    toolbox._map = toolbox.map
    toolbox.register("clone", clone)
    toolbox.register("mate", Seeded(stream, mate))
    toolbox.register("mutate", Seeded(stream, mutate))
    toolbox.register("select", Seeded(stream, selIntegralRoulette))
    toolbox.register("replace", Seeded(stream, replaceUniform))
    toolbox.register("repair", Seeded(stream, partial(repair, constraints=constraints)))
    toolbox.register("features", evaluator.features)
    toolbox.register("cache_info", evaluator.cache_info)
    toolbox.register("data", _data, fitness)
    toolbox.register("result", search_result, evaluator)
    return toolbox


def evaluator_of(toolbox: base.Toolbox) -> Evaluator:
    """Return the evaluator of a toolbox that this package made."""
    evaluator: Evaluator = toolbox._evaluator
    return evaluator


def find_evaluator(toolbox: base.Toolbox) -> Evaluator | None:
    """Return the toolbox's evaluator, or None for a plain DEAP toolbox."""
    return getattr(toolbox, "_evaluator", None)


def stream_of(toolbox: base.Toolbox) -> Stream:
    """Return the toolbox's random state as a context manager. Do not yield while inside it."""
    return getattr(toolbox, "_stream", None) or Stream(None)


def evaluates_as_made(toolbox: base.Toolbox) -> bool:
    """Return True if this package made the toolbox, and `evaluate` and `map` are still its own."""
    evaluator = find_evaluator(toolbox)
    return (
        evaluator is not None
        and getattr(toolbox.evaluate, "func", None) == evaluator.evaluate
        and toolbox.map is toolbox._map
    )


def _check_fitness(fitness: Any, weights: bool, paired: bool) -> None:
    if not isinstance(fitness, Fitness):
        raise InputError(
            f"A toolbox needs a fitness such as PNNFitness(X, y); got {type(fitness).__name__}. "
            "Wrap a function of your own in FunctionFitness."
        )
    if weights and not fitness.takes_weights:
        raise InputError(f"{type(fitness).__name__} takes no weights; use selection_toolbox.")
    if fitness.n_genes != fitness.n_features and not paired:
        raise InputError("This fitness takes a mask and weights; use retrieval_toolbox.")


class _Toolbox(base.Toolbox):
    """`population` and `map` must use whatever `individual` and `evaluate` are registered later.

    They find these in `_latest`. If they held the toolbox itself, that cycle would keep the
    fitness in memory until the garbage collector ran.
    """

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if name in ("individual", "evaluate", "_evaluator"):
            setattr(self.__dict__.setdefault("_latest", SimpleNamespace()), name, value)


def _data(fitness: Fitness) -> tuple[Any, Any]:
    """Give the rows on which subsets are scored: a frame with a column for each gene, and y."""
    if (cases := fitness.scored_cases) is None:
        raise InputError(f"This {type(fitness).__name__} has no table that toolbox.data can give.")
    return cases.table.to_frame(), cases.target.labels.copy()


def _population(toolbox: Any, n: int) -> list[Any]:
    return tools.initRepeat(list, toolbox.individual, n)


@dataclass(frozen=True, slots=True, eq=False)
class _Map:
    toolbox: Any
    pool: Pool | None

    def __call__(self, function: Callable[..., Any], *items: Iterable[Any]) -> list[Any]:
        evaluator = self.toolbox._evaluator
        if getattr(function, "func", None) == evaluator.evaluate:
            return evaluator.evaluate_all(*items)
        # A decorated `evaluate` stays in this process, where the cache is.
        if self.pool is None or function is getattr(self.toolbox, "evaluate", None):
            return _map_here(function, items)
        dispatcher = Dispatcher(self.pool, partial(_apply, function))
        results = dict(dispatcher.run(zip(*items, strict=False)))
        return [results[index] for index in range(len(results))]


def _map_here(function: Callable[..., Any], items: Sequence[Iterable[Any]]) -> list[Any]:
    results: list[Any] = []
    try:
        for arguments in zip(*items, strict=False):
            results.append(function(*arguments))
    except BudgetSpent as spent:
        spent.values_so_far = results
        raise
    return results


def _apply(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    return function(*arguments)
