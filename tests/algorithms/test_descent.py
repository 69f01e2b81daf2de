import numpy as np
import pytest
from deap.tools import HallOfFame
from hypothesis import given
from hypothesis import strategies as st

from deap_fs import FunctionFitness, LinearFitness, NeighborsFitness, PNNFitness, selection_toolbox
from deap_fs.algorithms import eaBitwiseDescent
from deap_fs.tools import populationStatistics
from deap_fs.tools._individuals import Mask
from tests import naive
from tests.problems import Landscape, genes


@given(st.integers(0, 999), st.booleans())
def test_each_member_makes_one_pass_and_a_tie_drops_the_column_only_if_preferred(seed, smaller):
    problem = Landscape(7, seed, levels=5)
    toolbox = selection_toolbox(problem.fitness(), random_state=seed)
    population = toolbox.population(n=3)
    expected = [naive.descent(problem, start, smaller) for start in genes(population)]
    result, log = eaBitwiseDescent(population, toolbox, prefer_smaller=smaller)
    assert result is population
    assert genes(population) == expected
    assert sum(log.select("nevals")) <= 3 * (1 + 7)


@given(st.integers(0, 999), st.booleans())
def test_going_on_ends_where_no_flip_helps(seed, shuffle):
    problem = Landscape(7, seed)
    toolbox = selection_toolbox(problem.fitness(), random_state=seed)
    (best,), _ = eaBitwiseDescent(
        toolbox.population(n=1), toolbox, max_passes=None, shuffle=shuffle
    )
    assert naive.descent(problem, tuple(best)) == tuple(best)


def test_at_a_fixed_size_genes_are_swapped_and_the_start_is_kept():
    fitness = FunctionFitness(lambda mask: mask @ [5, 4, 1, 3, 2], 5)
    toolbox, start = (
        selection_toolbox(fitness, min_features=2, max_features=2),
        Mask([1, 1, 0, 0, 0]),
    )
    assert genes(eaBitwiseDescent([start], toolbox)[0]) == [(0, 0, 1, 0, 1)]
    assert list(start) == [1, 1, 0, 0, 0]


def _course(fitness, seed, penalty, start, watched):
    """Two descents on one cache. A hall of fame must see every flip, so none is tried in bulk."""
    toolbox, course = selection_toolbox(fitness, penalty=penalty, random_state=seed), []
    for _ in range(2):
        (best,), log = eaBitwiseDescent(
            [Mask(start)] if start else toolbox.population(n=1),
            toolbox,
            max_passes=None,
            shuffle=True,
            stats=populationStatistics(),
            halloffame=HallOfFame(1) if watched else None,
        )
        records = log.select("nevals", "hits", "error")
        course.append((list(best), best.fitness.values, records, toolbox.cache_info()))
    return course, toolbox._evaluator.cache.entries


@given(
    st.integers(0, 999),
    st.sampled_from([1, 2, 8, 45]),
    st.sampled_from([0, 0.003, 0.5]),
    st.sampled_from(["squared_error", "accuracy"]),
    st.sampled_from([PNNFitness, NeighborsFitness]),
    st.sampled_from([None, 3]),
    st.booleans(),
)
def test_flips_in_bulk_take_the_course_of_single_ones(seed, width, penalty, scoring, kind, cv, one):
    X = np.random.default_rng(seed).integers(3, size=(30, width))
    fitness = kind(X, np.arange(30) % 2, scoring=scoring, cv=cv, random_state=0)
    start = [int(gene == seed % width) for gene in range(width)] if one else None
    in_bulk, singly = (_course(fitness, seed, penalty, start, watched) for watched in (False, True))
    assert in_bulk == singly


@given(st.integers(0, 999), st.sampled_from([1, 8, 45]), st.sampled_from([0, 0.003, 0.5]))
def test_a_linear_fitness_takes_the_same_course_in_bulk(seed, width, penalty):
    X = np.random.default_rng(seed).integers(3, size=(60, width))
    fitness = LinearFitness(X, np.arange(60) % 2, random_state=0)
    in_bulk, singly = (_course(fitness, seed, penalty, None, watched) for watched in (False, True))
    assert fitness.stops_early
    assert in_bulk == singly


@pytest.mark.parametrize("name", [None, "evaluate", "map"])
def test_flips_go_in_bulk_unless_the_user_wraps_the_evaluation(name, monkeypatch):
    X = np.random.default_rng(0).random((30, 9))
    toolbox, calls = selection_toolbox(PNNFitness(X, np.arange(30) % 2, cv=2), random_state=0), []
    evaluate_all = toolbox._evaluator.evaluate_all
    monkeypatch.setattr(
        toolbox._evaluator, "evaluate_all", lambda many: calls.append(1) or evaluate_all(many)
    )
    if name:
        toolbox.decorate(name, lambda function: lambda *given: function(*given))
    eaBitwiseDescent([Mask([1] * 9)], toolbox)
    assert len(calls) == (10 if name else 1)
