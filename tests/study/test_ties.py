"""Among subsets with equal error the smaller is kept, except by the paper's recipe."""

import numpy as np
import pytest

from deap_fs import FunctionFitness, WrapperSelector
from deap_fs.evaluation import make_constraints
from deap_fs.study import SEARCHES, find_preset, make_searcher
from deap_fs.study._searches import search_once


def reports_all(population, toolbox):
    for _ in range(10):
        toolbox.map(toolbox.evaluate, toolbox.population(n=40))


def answer(search, preset, error=lambda mask: 1.0 - mask[3], seed=0, budget=None, **rules):
    fitness = FunctionFitness(error, 6)
    params = {"population_size": 20, "ngen": 30} if search == "ga" else {}
    searcher = make_searcher(search, find_preset(preset), params, budget)
    best, _ = search_once(
        searcher, fitness, make_constraints(fitness.feature_names, **rules), 0, seed
    )
    return np.flatnonzero(best).tolist()


@pytest.mark.parametrize("search", [*SEARCHES, reports_all])
def test_every_search_keeps_only_the_column_that_matters(search):
    assert answer(search, "audited") == [3]


@pytest.mark.parametrize("budget", [None, 5, 1000])
def test_the_papers_descent_keeps_its_start_where_all_subsets_tie(budget):
    seen = []
    kept = answer("bitwise", "paper", lambda mask: seen.append(mask.copy()) or 0, 1, budget)
    assert kept == np.flatnonzero(seen[0]).tolist()
    assert len(kept) > 1


@pytest.mark.parametrize(("preset", "expected"), [("audited", [2]), ("paper", [0, 1])])
def test_a_step_to_linked_columns_loses_a_tie(preset, expected):
    kept = answer("forward", preset, lambda mask: 1.0 - mask[:3].any(), linked_features=[[0, 1]])
    assert kept == expected


def test_a_compiled_descent_drops_columns_that_change_nothing():
    y = np.arange(60) % 2
    X = np.random.default_rng(0).normal(size=(60, 6))
    X[:, 3] = y
    selector = WrapperSelector(fitness="knn", scoring="accuracy", cv=3, random_state=0)
    assert selector.fit(X, y).get_support(indices=True).tolist() == [3]
