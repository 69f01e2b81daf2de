"""Roles, sets, losses and q-values, on tables whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from tests.study.tables import normal, study

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def table():
    """`x0` has an exact twin, `x1` a poor copy, and `x2` a U shape. The others are noise."""
    X, rng = normal(600, 4)
    y = X.x0 - 2 * X.x1 + X.x2**2 + 0.5 * rng.normal(size=600)
    return X.assign(twin=np.exp(X.x0), blurred=X.x1 + rng.normal(size=600)), y


@pytest.fixture(scope="module")
def found():
    return study().fit(*table())


def test_each_column_gets_the_role_that_it_was_made_for(found):
    assert found.results_["role"].to_dict() == {
        "x0": "replaceable",
        "x1": "needed",
        "x2": "needed",
        "x3": "no evidence",
        "twin": "replaceable",
        "blurred": "redundant",
    }
    assert [set(one) for one in found.sets_["features"]] == [{"x0", "twin"}]
    assert found.results_.loc[["x0", "twin"], "selected"].sum() == 1
    assert list(found.results_.loc["blurred", "covered_by"]) == ["x1"]


def test_directions_are_those_of_the_formula(found):
    directions = found.results_["direction"][["x0", "x1", "x2", "blurred"]]
    assert list(directions) == ["up", "down", "mixed", "down"]


def test_a_loss_is_the_share_of_the_variance_that_no_other_column_explains(found):
    # The variance is 1 + 4 + 2 + 0.25, and the poor copy gives back half of the 4.
    losses = found.results_["loss"][["x0", "x1", "x2"]]
    assert list(losses) == pytest.approx(np.array([1, 2, 2]) / 7.25, abs=0.07)


@pytest.mark.parametrize("seed", [6, 14, 15])
def test_a_weak_columns_loss_is_not_thinned_by_the_folds_that_left_it_out(seed):
    # Two weak columns have 0.0081 each of a variance of 1.376. One of them is kept and confirmed.
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(1000, 5))
    y = X[:, 0] + 0.09 * X[:, 1] + 0.09 * X[:, 2] + 0.6 * rng.normal(size=1000)
    results = study(judge="linear", n_runs=3).fit(X, y).results_
    _, weak = results.query("role == 'needed'")["loss"]
    assert weak == pytest.approx(0.0081 / 1.376, abs=0.002)


def test_p_needed_confirms_the_needed_columns_alone(found):
    assert list(found.results_.query("p_needed <= 0.05").index) == ["x1", "x2"]


def test_a_swap_loses_what_its_stand_in_does_not_explain():
    # The copy has 80% of its column, which has 4 of the target's variance of 5.25.
    X, rng = normal(600, 2)
    X["copy"], y = X.x0 + 0.5 * rng.normal(size=600), 2 * X.x0 + X.x1 + rng.normal(size=600) / 2
    (swap,) = study(judge="linear").fit(X, y).swaps_.itertuples()
    assert (swap.column, swap.stand_in) == ("x0", "copy")
    assert 0.1 < swap.loss_interval[0] < 0.2 * 4 / 5.25 < swap.loss_interval[1] < 0.2
    for limit in ({"fixed_features": ["x0"]}, {"costs": [1, 1, 5], "max_cost": 3}):
        assert study(judge="linear", **limit).fit(X, y).swaps_.empty


def test_a_confirmed_column_that_a_limit_drops_is_redundant_and_covered_by_nothing():
    X, rng = normal(300, 3)
    X["x1"] += X.x0
    results = (
        study(judge="linear", max_features=1)
        .fit(X, 3 * X.x0 + X.x1 + rng.normal(size=300))
        .results_
    )
    assert results.loc["x1", "p_needed"] <= 0.05
    assert list(results.loc["x1", ["role", "covered_by"]]) == ["redundant", []]


def test_series_that_share_only_a_season_confirm_nothing():
    X, rng = normal(300, 3)
    season = 2 * np.sin(np.arange(300) * np.pi / 6)
    X["x0"] += season
    found = study(judge="linear").fit(X, season + X.x1 + rng.normal(size=300), time=np.arange(300))
    assert list(found.results_.query("p_needed <= 0.05").index) == ["x1"]


@pytest.mark.parametrize("layout", [{"groups": np.arange(600) // 4}, {"time": np.arange(600)}])
@pytest.mark.parametrize("n_classes", [0, 3])
def test_roles_hold_with_classes_groups_and_time(layout, n_classes):
    X, y = table()
    y = pd.qcut(y, n_classes, labels=False) if n_classes else y
    roles = study().fit(X, y, **layout).results_["role"]
    assert roles["x1"] == "needed"
    assert not roles[["x0", "twin", "x3", "blurred"]].eq("needed").any()


def test_a_category_and_its_number_are_one_set():
    X, rng = normal(400, 3)
    level = rng.integers(5, size=400)
    X = X.assign(word=np.array(list("qzamc"))[level], number=level)
    found = study().fit(X, level + X.x0 + rng.normal(size=400))
    assert [set(one) for one in found.sets_["features"]] == [{"word", "number"}]


def test_a_product_that_helps_a_linear_model_is_not_called_needed():
    X, rng = normal(600, 4)
    X["product"] = X.x0 * X.x1 + 0.3 * rng.normal(size=600)
    y = X.x0 + X.x1 + X.x0 * X.x1 + 0.5 * rng.normal(size=600)
    results = study(estimator=LinearRegression()).fit(X, y).results_
    assert results.loc["product", "selected"]
    assert results.loc["product", "role"] != "needed"


def test_q_values_have_no_floor_and_a_covariate_is_taken_out():
    X, rng = normal(200, 30)
    batch = rng.integers(2, size=200)
    X["x1"] += 3 * batch
    X, y = X.assign(batch=batch), X.x0 + 2 * batch + rng.normal(size=200)
    plain, adjusted = (study(judge="linear", adjust=one).fit(X, y) for one in (None, ["batch"]))
    assert (plain.results_["q_value"][["x0", "x1"]] < 1e-6).all()
    assert list(adjusted.results_.index[adjusted.results_["q_value"] < 0.01]) == ["x0"]
    assert list(adjusted.results_.loc["batch", ["role", "selected"]]) == ["covariate", True]
    # The batch has a variance of 1 among 3.
    assert adjusted.estimate_["covariates"] == pytest.approx(1 / 3, abs=0.12)
