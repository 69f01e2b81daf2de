import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GroupKFold, KFold, LeaveOneOut, cross_val_score

from deap_fs import algorithms, selection_toolbox
from deap_fs._errors import InputError
from deap_fs.fitness._linear import LinearFitness
from tests.models.naive_ridge import mixed_table


def regression(n_rows=90, n_features=6):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, n_features))
    return X, 50 + X[:, :4] @ [1, -2, 0.5, 3] + rng.normal(size=n_rows)


def mean_squared_error(X, y, **options):
    scores = cross_val_score(LinearRegression(), X, y, scoring="neg_mean_squared_error", **options)
    return -scores.mean()


@pytest.mark.parametrize("cv", [5, LeaveOneOut()])
def test_the_error_is_scikit_learns(cv):
    X, y = regression()
    expected = mean_squared_error(X[:, [0, 3]], y, cv=cv)
    assert LinearFitness(X, y, cv=cv)([1, 0, 0, 1, 0, 0]) == pytest.approx(expected)


def test_groups_stay_together():
    (X, y), groups = regression(), np.arange(90) // 7
    expected = mean_squared_error(X, y, cv=GroupKFold(3), groups=groups)
    assert LinearFitness(X, y, cv=3, groups=groups)([1] * 6) == pytest.approx(expected)


def test_a_weight_is_a_repeated_row():
    (X, y), weights = regression(), np.arange(90) % 3
    splits = list(KFold(3).split(X))
    repeated = [[np.repeat(rows, weights[rows]) for rows in split] for split in splits]
    weighted = LinearFitness(X, y, cv=splits, sample_weight=weights)
    assert weighted([1] * 6) == pytest.approx(mean_squared_error(X, y, cv=repeated))


@pytest.mark.parametrize("alpha", [0, 1e-6, "auto"])
@pytest.mark.parametrize("n_features", [6, 120])
def test_copies_constants_and_offsets_change_nothing(alpha, n_features):
    X, y = regression(n_features=n_features)
    mask = np.arange(n_features) < 4
    expected = LinearFitness(X, y, alpha=alpha, cv=3)(mask)
    X[:, 4], X[:, 5], mask[:6] = X[:, 0], 0.1, True
    X[:, 1] += 1e9
    found = LinearFitness(X, y + 1e9, alpha=alpha, cv=3)(mask)
    assert found == pytest.approx(expected, rel=0.01 if alpha == "auto" else 1e-5)


@pytest.mark.parametrize("alpha", [0, 1e-6])
def test_a_flag_that_only_the_test_rows_set_changes_nothing(alpha):
    X, y = regression()
    X[:, 5] = np.arange(90) == 0
    fitness = LinearFitness(X, y, alpha=alpha, cv=3)
    assert fitness([1] * 6) == pytest.approx(mean_squared_error(X, y, cv=3), rel=1e-3)


@pytest.mark.parametrize("alpha", [1e-6, "auto"])
@pytest.mark.parametrize("n_features", [12, 100])
def test_a_value_depends_on_the_subset_alone(alpha, n_features):
    fitness = LinearFitness(*regression(60, n_features), 2, alpha=alpha, cv=3)
    rng = np.random.default_rng(0)
    masks = rng.random((30, n_features)) < rng.random((30, 1))
    masks[:, 0] = True
    expected = fitness.measure_masks(masks)[:, 0].tolist()
    assert fitness._measure(masks[::-1].astype(float))[::-1, 0].tolist() == expected
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(pickle.loads(pickle.dumps(fitness)), masks)) == expected


def test_the_raw_outputs_for_classes_give_the_error_and_are_ranked_as_their_probabilities():
    X, y = mixed_table(0, n_classes=3)
    fitness, columns = LinearFitness(X, y, "auto", cv=KFold(3)), np.array([0, 1, 4])
    raw, chances = (
        np.vstack(fitness.scorer.outputs(columns)),
        np.vstack(fitness.test_outputs(columns)),
    )
    assert fitness([1, 1, 0, 0, 1, 0]) == pytest.approx(((raw - np.eye(3)[y]) ** 2).sum() / 120)
    assert raw.sum(axis=1) == pytest.approx(1)
    assert chances.sum(axis=1) == pytest.approx(1)
    assert np.corrcoef(np.log(chances[:, 1] / chances[:, 0]), raw[:, 1] - raw[:, 0])[0, 1] > 0.9999


def test_forward_selection_picks_scikit_learns_columns():
    X, y = regression(200, 8)
    toolbox = selection_toolbox(LinearFitness(X, y, cv=3), max_features=3)
    (best,), _ = algorithms.eaForwardStepwise(toolbox.population(n=1), toolbox)
    peer = SequentialFeatureSelector(LinearRegression(), n_features_to_select=3, cv=3).fit(X, y)
    assert list(best) == peer.support_.tolist()


@pytest.mark.parametrize(
    "options",
    [
        {"knots": 0},
        {"knots": "many"},
        {"knots": 2.5},
        {"alpha": -1},
        {"alpha": np.nan},
        {"alpha": "gcv"},
        {"sample_weight": np.arange(90) < 30},
    ],
)
def test_a_bad_option_is_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        LinearFitness(*regression(), cv=3, **options)
