import numpy as np
import pytest
from deap import tools
from hypothesis import given
from hypothesis import strategies as st

from deap_fs import (
    FunctionFitness,
    NeighborsFitness,
    PNNFitness,
    selection_toolbox,
    weighting_toolbox,
)
from deap_fs._errors import InputError
from deap_fs.algorithms import eaNSGA2, eaSugal
from deap_fs.tools import populationStatistics
from tests import naive
from tests.problems import Landscape, genes


@given(st.integers(0, 999), st.integers(1, 9), st.floats(0, 1))
def test_the_best_error_never_rises(seed, size, rate):
    toolbox = selection_toolbox(Landscape(8, seed).fitness(), random_state=seed)
    population, log = eaSugal(
        toolbox.population(n=size),
        toolbox,
        ngen=6,
        replacement_rate=rate,
        stats=populationStatistics(),
    )
    assert log.select("error") == sorted(log.select("error"), reverse=True)
    assert log.select("nevals") == [size] + [max(1, round(rate * size))] * 6
    assert len(population) == size


def test_three_pairs_in_ten_are_crossed_and_every_child_may_mutate():
    toolbox, calls = selection_toolbox(Landscape(8).fitness(), random_state=0), []
    toolbox.register("mate", lambda *pair: calls.append("mate") or pair)
    toolbox.register("mutate", lambda *one: calls.append("mutate") or one)
    eaSugal(toolbox.population(n=20), toolbox)
    assert calls.count("mutate") == 2000
    assert calls.count("mate") == pytest.approx(300, abs=45)


def test_a_cap_of_3_in_200_is_a_rule_and_the_search_still_works():
    sizes = set()

    def error(mask):
        sizes.add(int(mask.sum()))
        return -float(mask @ np.arange(200))

    toolbox = selection_toolbox(FunctionFitness(error, 200), max_features=3, random_state=0)
    population, _ = eaSugal(toolbox.population(n=30), toolbox, ngen=30)
    assert sizes == {1, 2, 3}
    assert np.flatnonzero(tools.selBest(population, 1)[0]).min() > 180


@pytest.mark.parametrize("kind", [PNNFitness, NeighborsFitness])
def test_weights_favour_the_column_that_matters(kind):
    X = np.random.default_rng(0).normal(size=(80, 4))
    toolbox = weighting_toolbox(kind(X, X[:, 2] > 0, cv=2), random_state=0)
    population, _ = eaSugal(toolbox.population(n=20), toolbox, ngen=15)
    assert np.argmax(tools.selBest(population, 1)[0]) == 2
    assert 0 <= np.min(population) <= np.max(population) <= 1


@pytest.mark.parametrize("size", [1, 7, 30])
def test_the_front_against_cost_is_that_of_all_subsets_met(size):
    problem, costs, front = Landscape(6), np.arange(1, 7), tools.ParetoFront()
    toolbox = selection_toolbox(
        problem.fitness(), objectives=("error", "cost"), costs=costs, random_state=0
    )
    population, _ = eaNSGA2(toolbox.population(n=size), toolbox, ngen=15, halloffame=front)
    expected = naive.pareto_front((problem(mask), costs @ mask) for mask in problem.calls)
    assert {one.fitness.values for one in front} == expected
    assert len(set(genes(population))) == size


@pytest.mark.parametrize(
    ("search", "options", "message"),
    [
        (eaSugal, {"ngen": -1}, "ngen"),
        (eaSugal, {"cxpb": 2}, "cxpb"),
        (eaSugal, {"replacement_rate": 2}, "replacement_rate"),
        (eaNSGA2, {}, "two objectives"),
    ],
)
def test_bad_settings_are_named(search, options, message):
    toolbox = selection_toolbox(FunctionFitness(sum, 3))
    with pytest.raises(InputError, match=message):
        search(toolbox.population(n=4), toolbox, **options)
