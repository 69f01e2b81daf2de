import pickle

import numpy as np
import pytest
from sklearn.datasets import make_friedman1
from sklearn.metrics import log_loss, mean_squared_error
from sklearn.model_selection import KFold

from deap_fs import algorithms, selection_toolbox
from deap_fs._errors import InputError
from deap_fs.fitness._base import WORST
from deap_fs.fitness._boosting import BoostingFitness

X, Y = make_friedman1(600, 8, noise=0.5, random_state=0)
ALL = np.arange(8)


@pytest.mark.parametrize(("y", "metric"), [(Y, mean_squared_error), (Y > 14, log_loss)])
def test_the_error_is_the_mean_weighted_loss_of_the_outputs(y, metric):
    weights, splits = np.random.default_rng(0).random(600), list(KFold(3).split(X))
    fitness = BoostingFitness(X, y, cv=splits, sample_weight=weights)
    losses = [
        metric(y[test], outputs, sample_weight=weights[test])
        for (_, test), outputs in zip(splits, fitness.test_outputs(ALL), strict=True)
    ]
    assert fitness([1] * 8) == pytest.approx(np.mean(losses))


def test_the_real_columns_gain_most():
    gains = BoostingFitness(X, Y, cv=3).gains(ALL[::-1])[::-1]
    assert gains[:5].min() > 3 * gains[5:].max()


def test_a_descent_keeps_the_real_columns():
    toolbox = selection_toolbox(BoostingFitness(X, Y, cv=3), random_state=0)
    (best,), _ = algorithms.eaBitwiseDescent(toolbox.population(n=1), toolbox)
    assert list(best)[:5] == [1] * 5


def test_the_error_depends_on_the_mask_alone():
    fitness, mask = BoostingFitness(X, Y, random_state=0), [1, 0, 1, 1, 0, 0, 0, 1]
    first = fitness(mask)
    fitness([1] * 8)
    assert fitness(mask) == pickle.loads(pickle.dumps(fitness))(mask) == first
    assert BoostingFitness(X[:, [0, 2, 3, 7]], Y, random_state=0)([1] * 4) == first
    assert fitness([0] * 8) == WORST


def test_groups_are_held_out_whole():
    rng, groups = np.random.default_rng(0), np.arange(30).repeat(20)
    x, y = rng.normal(size=(30, 1))[groups], rng.normal(size=30)[groups]
    leaky, honest = (BoostingFitness(x, y, groups=g, random_state=0) for g in (None, groups))
    assert leaky([1]) < honest([1]) / 3


def test_refuses_real_genes_and_a_constant_target():
    with pytest.raises(InputError, match="0 or 1"):
        BoostingFitness(X, Y)([0.5] * 8)
    with pytest.raises(InputError, match="only one"):
        BoostingFitness(X, np.ones(600))
