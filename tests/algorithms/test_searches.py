"""What holds for every search."""

import random
from functools import cache

import numpy as np
import pytest
from deap import tools
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.naive_bayes import GaussianNB

from deap_fs import (
    C45Fitness,
    EstimatorFitness,
    FunctionFitness,
    NeighborsFitness,
    PNNFitness,
    algorithms,
    selection_toolbox,
    weighting_toolbox,
)
from deap_fs._errors import InputError
from deap_fs.evaluation import _budget
from tests import naive
from tests.problems import GENETIC, SEARCHES, Landscape, genes, limits, objectives, run

X, y = naive.mixed_table()
FITNESSES = {
    "pnn": lambda: PNNFitness(X, y, random_state=0),
    "grnn": lambda: PNNFitness(*naive.mixed_table(n_classes=0), random_state=0),
    "neighbours": lambda: NeighborsFitness(X, y, n_neighbors=3, cv=3),
    "c4.5": lambda: C45Fitness(X, y),
    "estimator": lambda: EstimatorFitness(
        GaussianNB(),
        naive.embed(X, [1] * 5, np.arange(60), None)[:, :5],
        y,
        cv=None,
        random_state=0,
    ),
    "function": lambda: Landscape(5).fitness(),
}
BUDGETS = st.fixed_dictionaries(
    {},
    optional={
        "max_evaluations": st.sampled_from([1, 2, 3, 7, 20]),
        "max_seconds": st.sampled_from([0, 3600]),
    },
)
every_search = pytest.mark.parametrize("search", SEARCHES)


@cache
def brute_force(name):
    fitness = FITNESSES[name]()
    return {mask: fitness(mask) for mask in naive.masks(5)}


@every_search
@pytest.mark.parametrize("name", FITNESSES)
def test_every_search_on_every_fitness_agrees_with_brute_force(search, name):
    errors = brute_force(name)
    toolbox = selection_toolbox(FITNESSES[name](), objectives=objectives(search), random_state=0)
    population = toolbox.population(n=20 if search in GENETIC else 1)
    start, options = tuple(population[0]), {"ngen": 25} if search in GENETIC else {}
    options |= {"n_steps": 400} if search == "annealing" else {}
    SEARCHES[search](population, toolbox, **options)
    assert all(one.fitness.values[0] == errors[tuple(one)] for one in population)
    best = tuple(tools.selBest(population, 1)[0])
    neighbours = [mask for gene in range(5) if any(mask := naive.flip(best, gene))]
    if search == "descent":
        assert best == naive.descent(errors.get, start)
    elif search in ("forward", "backward"):
        assert best == getattr(naive, search)(errors.get, 5)
    elif search in ("exhaustive", "annealing", *GENETIC):
        assert errors[best] == min(errors.values())
    else:
        assert errors[best] <= min(map(errors.get, neighbours))
    if search == "nsga2":
        front = naive.pareto_front((error, sum(mask)) for mask, error in errors.items())
        assert naive.pareto_front(one.fitness.values for one in population) == front


@every_search
@given(rules=limits(), budget=BUDGETS, seed=st.integers(0, 99), failures=st.sampled_from([0, 0.7]))
def test_no_rule_or_budget_is_broken_and_nothing_is_scored_twice(
    search, rules, budget, seed, failures
):
    assume(any(naive.allowed(mask, **rules) for mask in naive.masks(6)))
    problem, fame = Landscape(6, seed, levels=8, failures=failures), tools.HallOfFame(99)
    toolbox = selection_toolbox(
        problem.fitness(), objectives=objectives(search), random_state=seed, **rules
    )
    population, log = run(search, toolbox, halloffame=fame, **budget)
    assert 1 <= len(population) <= (8 if search in GENETIC else 1)
    assert all(naive.allowed(one, **rules) for one in [*population, *fame])
    assert len(set(problem.calls)) == len(problem.calls) <= budget.get("max_evaluations", 63)
    assert sum(log.select("nevals")) - sum(log.select("hits")) == len(problem.calls)
    scored = {mask for mask in problem.calls if naive.allowed(mask, **rules) and problem(mask) >= 0}
    assert set(genes(fame)) == scored
    if not search.endswith("ward"):
        assert all(naive.allowed(mask, **rules) for mask in problem.calls)
        assert not fame or max(one.fitness for one in population) == fame[0].fitness
    assert all(one.fitness.values == toolbox.evaluate(one) for one in population)


@every_search
@pytest.mark.parametrize("budget", [{}, {"max_evaluations": 12}], ids=str)
def test_a_seed_gives_one_run_warm_or_cold_and_spares_the_callers_state(search, budget):
    runs = []
    for warm in (False, True):
        random.seed(warm)
        state = random.getstate(), np.random.get_state()[1].tolist()
        toolbox = selection_toolbox(
            Landscape(7).fitness(), max_features=4, objectives=objectives(search), random_state=0
        )
        toolbox.map(toolbox.evaluate, naive.masks(7) if warm else [])
        population, log = run(search, toolbox, **budget)
        runs.append((genes(population), log.select("nevals")))
        assert (random.getstate(), np.random.get_state()[1].tolist()) == state
    assert runs[0] == runs[1]


@every_search
def test_a_budget_is_spent_and_gives_the_best_subset_seen(search):
    problem = Landscape(10)
    toolbox = selection_toolbox(problem.fitness(), objectives=objectives(search), random_state=0)
    population, _ = run(search, toolbox, max_evaluations=9)
    assert len(problem.calls) == 9
    assert min(map(problem, population)) == min(map(problem, problem.calls))


@every_search
def test_a_search_stops_when_its_seconds_are_spent(search, monkeypatch):
    problem = Landscape(12)
    clock = type("Clock", (), {"monotonic": lambda: len(problem.calls)})
    monkeypatch.setattr(_budget, "time", clock)
    toolbox = selection_toolbox(problem.fitness(), objectives=objectives(search), random_state=0)
    run(search, toolbox, max_seconds=10)
    assert len(problem.calls) == 10


@every_search
def test_one_column_is_enough(search):
    toolbox = selection_toolbox(FunctionFitness(sum, 1), objectives=objectives(search))
    assert set(genes(run(search, toolbox)[0])) == {(1,)}


@every_search
def test_bad_populations_and_budgets_are_refused_before_any_work(search):
    problem = Landscape(3)
    toolbox = selection_toolbox(problem.fitness(), objectives=objectives(search))
    for population in ([], [[1, 0, 1]], toolbox.individual(), tuple(toolbox.population(n=2))):
        with pytest.raises(InputError, match="a list of individuals"):
            SEARCHES[search](population, toolbox)
    for name, value in (("max_evaluations", 0), ("max_seconds", -1)):
        with pytest.raises(InputError, match=name):
            run(search, toolbox, **{name: value})
    assert problem.calls == []


@pytest.mark.parametrize("search", [name for name in SEARCHES if name not in ("sugal", "nsga2")])
def test_searches_that_flip_genes_refuse_weights(search):
    with pytest.raises(InputError, match="for weights use eaSugal"):
        run(search, weighting_toolbox(FunctionFitness(sum, 3)))


def test_searches_share_the_cache():
    toolbox = selection_toolbox(Landscape(5).fitness())
    algorithms.eaExhaustive(toolbox.population(n=1), toolbox)
    for search in SEARCHES.keys() - {"nsga2"}:
        run(search, toolbox)
    assert toolbox.cache_info().misses == 31
