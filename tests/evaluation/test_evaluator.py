import pickle
from array import array

import numpy as np
import pandas as pd
import pytest

from deap_fs import C45Fitness, FunctionFitness, selection_toolbox, weighting_toolbox
from deap_fs._errors import InputError
from deap_fs.evaluation import _cache
from deap_fs.fitness._base import WORST
from tests import naive
from tests.problems import Landscape


def test_any_sequence_of_the_same_genes_is_one_entry():
    problem, mask = Landscape(3), [1, 0, 1]
    toolbox = selection_toolbox(problem.fitness())
    forms = tuple, bytearray, bytes, np.array, np.float32, np.bool_, pd.Series, iter
    for genes in [mask, array("b", mask), *(form(mask) for form in forms)]:
        assert toolbox.evaluate(genes) == (problem(mask),)
    assert toolbox.cache_info() == (9, 1, 1)


def test_map_keeps_the_order_and_scores_each_chromosome_once():
    problem = Landscape(7)
    toolbox = selection_toolbox(problem.fitness())
    masks = naive.masks(7) + naive.masks(7)[::-1]
    assert toolbox.map(toolbox.evaluate, iter(masks)) == [(problem(mask),) for mask in masks]
    assert problem.calls == naive.masks(7)
    assert toolbox.map(toolbox.evaluate, []) == []


def test_empty_and_forbidden_subsets_never_reach_the_fitness():
    problem = Landscape(3)
    toolbox = selection_toolbox(problem.fitness(), max_features=2, objectives=("error", "size"))
    assert toolbox.map(toolbox.evaluate, [[0, 0, 0], [1, 1, 1]]) == [(WORST, WORST)] * 2
    assert weighting_toolbox(problem.fitness()).evaluate([0.0] * 3) == (WORST,)
    assert problem.calls == []


def test_the_penalty_and_the_second_objective_count_the_columns_in_use():
    fitness = FunctionFitness(lambda genes: 10, 3)
    assert selection_toolbox(fitness, penalty=0.5).evaluate([1, 0, 1]) == (11,)
    assert weighting_toolbox(fitness, objectives=["error", "size"]).evaluate([0.1, 0, 1]) == (10, 2)
    toolbox = selection_toolbox(fitness, objectives=("error", "cost"), costs=[1, 2, 4])
    assert toolbox.evaluate([1, 0, 1]) == (10, 5)


def test_nodes_are_the_size_of_the_tree():
    rows, y = [[row, row % 2] for row in range(20)], [0] * 10 + [1] * 10
    toolbox = selection_toolbox(C45Fitness(rows, y), objectives=("error", "nodes"))
    assert [toolbox.evaluate(mask)[1] for mask in ([1, 1], [0, 1])] == [3, 1]


def test_raw_measures_can_be_saved_and_replayed_under_another_penalty():
    problem, saved = Landscape(4), {}
    first, second = (selection_toolbox(problem.fitness(), penalty=amount) for amount in (1, 0))
    first._evaluator.on_measured = saved.update
    first.map(first.evaluate, naive.masks(4))
    for entries in ({}, saved):
        second._evaluator.cache.add(entries)
    assert second.map(second.evaluate, naive.masks(4)) == [(problem(m),) for m in naive.masks(4)]
    assert second.cache_info().misses == 0


def test_a_full_cache_forgets_and_stays_right(monkeypatch):
    monkeypatch.setattr(_cache, "_MAX_CACHE_BYTES", 20_000)
    problem = Landscape(9)
    toolbox = selection_toolbox(problem.fitness())
    for _ in range(2):
        values = toolbox.map(toolbox.evaluate, naive.masks(9))
        assert values == [(problem(mask),) for mask in naive.masks(9)]
        assert toolbox.cache_info().currsize < 100


def test_a_pickled_toolbox_starts_a_cache_of_its_own():
    toolbox = selection_toolbox(FunctionFitness(sum, 3))
    toolbox.map(toolbox.evaluate, naive.masks(3))
    twin = pickle.loads(pickle.dumps(toolbox))
    assert twin.map(twin.evaluate, [[1, 1, 0]] * 2) == [(2,), (2,)]
    assert twin.cache_info() == (1, 1, 1)


@pytest.mark.parametrize(
    ("make", "genes", "message"),
    [
        (selection_toolbox, [1, 0], "needs 3 genes; got 2"),
        (selection_toolbox, bytearray([1, 0, 2]), "must be 0 or 1"),
        (selection_toolbox, [1, 0, 0.5], "use weighting_toolbox"),
        (selection_toolbox, ["x0", "x1", "x2"], "sequence of numbers"),
        (selection_toolbox, np.eye(3), r"got shape \(3, 3\)"),
        (weighting_toolbox, [1, 0, np.nan], "finite"),
    ],
)
def test_a_bad_chromosome_is_named(make, genes, message):
    with pytest.raises(InputError, match=message):
        make(FunctionFitness(sum, 3)).evaluate(genes)
