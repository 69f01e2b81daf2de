import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import BaseEstimator
from sklearn.datasets import make_classification, make_friedman1
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from deap_fs import FunctionFitness, NeighborsFitness, selection_toolbox
from deap_fs.algorithms import eaBackwardStepwise, eaForwardStepwise
from tests import naive
from tests.problems import Landscape

STEPWISE = {"forward": eaForwardStepwise, "backward": eaBackwardStepwise}
both_ways = pytest.mark.parametrize("direction", STEPWISE)


def columns(direction, fitness, size, **options):
    toolbox = selection_toolbox(fitness, min_features=size, max_features=size)
    (best,), _ = STEPWISE[direction](toolbox.population(n=1), toolbox, **options)
    return np.flatnonzero(best).tolist()


def scikit_learns_columns(direction, model, X, y, size, **options):
    selector = SequentialFeatureSelector(
        model, n_features_to_select=size, direction=direction, **options
    )
    with threadpool_limits(1):
        return selector.fit(X, y).get_support(indices=True).tolist()


@both_ways
@given(seed=st.integers(0, 999), threshold=st.sampled_from([0, 0.125, -0.125, np.inf, -np.inf]))
def test_steps_ties_and_the_threshold_are_the_papers(direction, seed, threshold):
    problem = Landscape(6, seed, levels=8)
    toolbox = selection_toolbox(problem.fitness())
    (best,), _ = STEPWISE[direction](toolbox.population(n=3), toolbox, threshold=threshold)
    assert tuple(best) == getattr(naive, direction)(problem, 6, threshold)


@both_ways
def test_a_classifier_gets_the_columns_of_scikit_learns_selector(direction):
    X, y = make_classification(128, 7, n_informative=4, random_state=0)
    model = make_pipeline(StandardScaler(), KNeighborsClassifier(3))
    expected = scikit_learns_columns(direction, model, X, y, 4, cv=2)
    assert columns(direction, NeighborsFitness(X, y, n_neighbors=3, cv=2), 4) == expected


@both_ways
def test_a_regressor_gets_the_columns_of_scikit_learns_selector(direction):
    X, y = make_friedman1(90, 7, random_state=0)
    expected = scikit_learns_columns(direction, KNeighborsRegressor(), X, y, 3, cv=3)
    fitness = NeighborsFitness(X, y, n_neighbors=5, scale=None, scoring="r2", cv=3)
    assert columns(direction, fitness, 3) == expected


@pytest.mark.parametrize(("direction", "size"), [("forward", 3), ("backward", 58)])
def test_sonar_gets_the_columns_of_scikit_learns_selector(data, direction, size):
    table = pd.read_csv(data / "uci" / "sonar.all-data", header=None)
    X, y = table.iloc[:, :60].to_numpy(), (table[60] == "R").to_numpy(int)
    cv = StratifiedKFold(5, shuffle=True, random_state=0)
    expected = scikit_learns_columns(direction, KNeighborsClassifier(1), X, y, size, cv=cv)
    assert columns(direction, NeighborsFitness(X, y, scale=None, cv=cv), size) == expected


def test_floating_drops_a_column_that_later_ones_make_needless():
    errors = {(0,): 5, (0, 1): 4, (0, 1, 2): 3, (1, 2): 1}
    fitness = FunctionFitness(lambda mask: errors.get(tuple(np.flatnonzero(mask)), 9), 4)
    toolbox = selection_toolbox(fitness)
    for floating, expected in ((False, [1, 1, 1, 0]), (True, [0, 1, 1, 0])):
        (best,), _ = eaForwardStepwise(toolbox.population(n=1), toolbox, floating=floating)
        assert list(best) == expected


def test_floating_answers_with_the_best_subset_of_its_size_that_it_met():
    for seed in range(100):
        problem = Landscape(8, seed)
        chosen = columns("forward", problem.fitness(), 5, floating=True)
        met = [mask for mask in problem.calls if sum(mask) == 5]
        assert chosen == np.flatnonzero(min(met, key=problem)).tolist()


class Idle(BaseEstimator):
    def fit(self, X, y):
        return self


@both_ways
def test_floating_gives_the_columns_of_mlxtend(direction):
    peer = pytest.importorskip("mlxtend.feature_selection").SequentialFeatureSelector
    floated = 0
    for seed in range(40):
        problem, size = Landscape(8, seed), 5 if direction == "forward" else 3

        def score(model, X, y, problem=problem):
            return -problem(np.isin(np.arange(8), X[0]))

        theirs = peer(Idle(), size, direction == "forward", floating=True, scoring=score, cv=0)
        theirs.fit(np.tile(np.arange(8), (2, 1)), np.arange(2))
        ours = columns(direction, problem.fitness(), size, floating=True)
        assert ours == list(theirs.k_feature_idx_), seed
        floated += ours != columns(direction, problem.fitness(), size)
    assert floated
