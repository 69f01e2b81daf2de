import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from deap_fs import FeatureWeighter, WrapperSelector
from deap_fs._errors import InputError
from tests.study.tables import SMALL_GA, kept, normal, study, useful

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

X, _ = normal(300, 4)
HEAVY = np.arange(300) % 3 == 0
Y = np.where(HEAVY, X.x1, 2 * X.x3)
WEIGHTS = np.where(HEAVY, 1, 0.001)


@pytest.mark.parametrize(
    "selector",
    [
        study(),
        study(judge="boosting"),
        study(estimator=make_pipeline(StandardScaler(), LinearRegression())),
        study(preset="audited", fitness="linear"),
        WrapperSelector(LinearRegression(), search="forward"),
        *(WrapperSelector(fitness=name, search="forward") for name in ("linear", "boosting")),
    ],
)
def test_the_heavy_rows_decide(selector):
    selector.set_params(max_features=1, random_state=0)
    assert kept(selector.fit(X, Y)) == ["x3"]
    assert kept(selector.fit(X, Y, sample_weight=WEIGHTS)) == ["x1"]


@pytest.mark.parametrize("method", ["ga", "relieff"])
def test_the_heavy_rows_decide_the_weights_of_columns(method, watch):
    params = {"n_runs": 1, "search_params": SMALL_GA} if method == "ga" else {}
    weighter = FeatureWeighter(method=method, random_state=0, audit=False, **params)
    assert weighter.fit(X, Y).weights_.argmax() == 3
    assert weighter.fit(X, Y, sample_weight=WEIGHTS).weights_.argmax() == 1


def test_the_tests_and_the_estimate_are_weighted():
    found = study().fit(X, Y, sample_weight=WEIGHTS)
    held_out = found._result.held_out
    expected = r2_score(Y[held_out.rows], held_out.outputs, sample_weight=WEIGHTS[held_out.rows])
    assert found.estimate_["selected"] == pytest.approx(expected)
    assert expected > 0.9
    assert useful(found) == ["x1"]


@pytest.mark.parametrize(
    ("weights", "rows", "plain"),
    [
        (np.full(300, 7), slice(None), None),
        (1024 * WEIGHTS, slice(None), WEIGHTS),
        (HEAVY, HEAVY, None),
    ],
    ids=["equal weights are none", "only ratios count", "0 leaves a row out"],
)
def test_weights_that_mean_the_same_give_one_answer(weights, rows, plain):
    found = study().fit(X, Y, sample_weight=weights)
    expected = study().fit(X[rows], Y[rows], sample_weight=plain)
    pd.testing.assert_frame_equal(found.results_, expected.results_)
    assert found.estimate_["selected"] == pytest.approx(expected.estimate_["selected"])
    assert any("200 rows with a weight of 0" in n for n in found.notes_) == (weights is HEAVY)


@pytest.mark.parametrize(
    ("weights", "cause"),
    [
        ([1, 1, -1] + [1] * 297, "is -1 in row 3"),
        ([1, None] + [1] * 298, "is missing in row 2"),
        ([1, np.inf] + [1] * 298, "is inf in row 2"),
        (["heavy"] + [1] * 299, "'heavy' in row 1"),
        ([0] * 300, "zero in every row"),
        ([1] * 299, "each of the 300 rows"),
        ([1] * 3 + [0] * 297, "Too few rows"),
        ("x0", "themselves"),
    ],
)
def test_bad_weights_are_refused_by_row(weights, cause):
    with pytest.raises(InputError, match=cause):
        study().fit(X, Y, sample_weight=weights)


def test_an_estimator_that_takes_no_weights_is_refused():
    with pytest.raises(InputError, match="KNeighborsRegressor takes no sample_weight"):
        study(estimator=KNeighborsRegressor()).fit(X, Y, sample_weight=WEIGHTS)
