import numpy as np
import pytest
from deap import tools
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.datasets import make_friedman1
from sklearn.linear_model import LinearRegression

from deap_fs import (
    BoostingFitness,
    EstimatorFitness,
    FunctionFitness,
    LinearFitness,
    PNNFitness,
    selection_toolbox,
    weighting_toolbox,
)
from deap_fs._errors import InputError
from deap_fs.algorithms import eaGuidedStepwise
from tests import naive
from tests.problems import Landscape, genes, limits


def search(fitness, rules=None, **options):
    toolbox = selection_toolbox(fitness, random_state=0, **rules or {})
    return eaGuidedStepwise(toolbox.population(n=1), toolbox, **options)[0]


def by_size(population):
    return {int(np.count_nonzero(one)): np.flatnonzero(one).tolist() for one in population}


def linear_table(n_features):
    """Only the first four columns count, each half as much as the one before."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, n_features))
    return X, X[:, :4] @ [8, 4, 2, 1] + rng.normal(size=300)


def test_each_size_gets_the_subset_that_brute_force_finds():
    fitness = LinearFitness(*linear_table(7), cv=3)
    population = search(fitness)
    for size in range(1, 5):
        best = min((mask for mask in naive.masks(7) if sum(mask) == size), key=fitness)
        assert by_size(population)[size] == np.flatnonzero(best).tolist()
    errors = [one.fitness.values[0] for one in population]
    assert errors == sorted(map(fitness, population))


def test_every_size_to_24_and_coarser_steps_take_a_few_evaluations_each():
    toolbox = selection_toolbox(LinearFitness(*linear_table(70), cv=3))
    population, _ = eaGuidedStepwise(toolbox.population(n=1), toolbox)
    assert sorted(by_size(population)) == [*range(1, 25), 32, 48, 64, 70]
    assert toolbox.cache_info().misses < 70 + 69  # Two steps of a plain forward search.


@pytest.mark.parametrize("kind", [BoostingFitness, PNNFitness])
def test_curves_and_products_are_found(kind):
    fitness = kind(*make_friedman1(500, 15, noise=0.3, random_state=0), cv=3)
    assert by_size(search(fitness, {"max_features": 5}))[5] == [0, 1, 2, 3, 4]


def test_an_estimator_judges_what_cheap_models_propose():
    fitness = EstimatorFitness(LinearRegression(), *linear_table(40), cv=2)
    toolbox = selection_toolbox(fitness, max_features=4)
    population, _ = eaGuidedStepwise(toolbox.population(n=1), toolbox)
    assert np.flatnonzero(population[0]).tolist() == [0, 1, 2, 3]
    assert toolbox.cache_info().misses < 40


def test_without_a_table_the_columns_are_ranked_alone():
    gains = np.array([1, 5, 2, 4, 3])
    found = by_size(search(FunctionFitness(lambda mask: -gains @ mask, 5)))
    assert [found[size] for size in (1, 2, 3)] == [[1], [1, 3], [1, 3, 4]]


@pytest.mark.parametrize(("threshold", "pair"), [(0, [4, 5]), (0.9, [4, 5]), (1, [0, 1])])
def test_a_later_ranking_wins_only_by_more_than_the_threshold(threshold, pair):
    fitness = FunctionFitness(lambda mask: -float(mask[4] and mask[5]), 6)
    found = search(fitness, {"max_features": 2}, rankings=[[0, 1], [5, 4]], threshold=threshold)
    assert by_size(found)[2] == pair


@given(
    rules=limits(),
    most=st.sampled_from([None, 1, 3, 20]),
    seed=st.integers(0, 99),
    failures=st.sampled_from([0, 0.7]),
    rankings=st.lists(st.permutations(range(6)), max_size=2),
)
def test_no_rule_or_budget_is_broken(rules, most, seed, failures, rankings):
    assume(any(naive.allowed(mask, **rules) for mask in naive.masks(6)))
    problem, fame = Landscape(6, seed, levels=8, failures=failures), tools.HallOfFame(99)
    population = search(
        problem.fitness(), rules, rankings=rankings, max_evaluations=most, halloffame=fame
    )
    assert len(by_size(population)) == len(population) >= 1
    assert all(naive.allowed(one, **rules) for one in [*population, *fame])
    assert len(set(problem.calls)) == len(problem.calls) <= (most or 63)
    assert not fame or population[0].fitness == fame[0].fitness


def test_one_column_is_enough():
    X, y = linear_table(4)
    assert genes(search(LinearFitness(X[:, :1], y))) == [(1,)]


@pytest.mark.parametrize(
    "options",
    [
        {"rankings": [0, 1]},
        {"rankings": [[3]]},
        {"rankings": [[-1]]},
        {"rankings": [["a"]]},
        {"threshold": -1},
        {"max_evaluations": 0},
    ],
)
def test_a_bad_option_is_named_before_any_work(options):
    problem = Landscape(3)
    with pytest.raises(InputError, match=next(iter(options))):
        search(problem.fitness(), **options)
    assert problem.calls == []


def test_weights_are_refused():
    toolbox = weighting_toolbox(FunctionFitness(sum, 3))
    with pytest.raises(InputError, match="for weights use eaSugal"):
        eaGuidedStepwise(toolbox.population(n=1), toolbox)
