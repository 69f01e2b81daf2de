import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_wine
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from deap_fs._errors import InputError
from deap_fs.models import _distance
from deap_fs.models._distance import METRICS
from deap_fs.models._neighbors import WeightedNeighborsClassifier

TABLETS = pd.DataFrame({"dose": [1, 2, 8, 9], "coat": ["film", "none", "film", "none"]})


@pytest.mark.parametrize("parameters", [{}, {"metric": "wvdm", "n_neighbors": 3}])
def test_it_is_a_scikit_learn_estimator(parameters):
    check_estimator(WeightedNeighborsClassifier(**parameters), on_skip=None)


@pytest.mark.parametrize("k", [1, 5])
def test_votes_equal_those_of_scikit_learn_on_scaled_columns(k, monkeypatch):
    monkeypatch.setattr(_distance, "_PAIRS_IN_A_BLOCK", 1000)
    X, y = load_wine(return_X_y=True)
    weights = np.random.default_rng(0).random(13)
    scaled = StandardScaler().fit(X[::2]).transform(X) * weights
    expected = KNeighborsClassifier(k).fit(scaled[::2], y[::2]).predict_proba(scaled[1::2])
    model = WeightedNeighborsClassifier(k, weights=weights).fit(X[::2], y[::2])
    assert_allclose(model.predict_proba(X[1::2]), expected)


@given(st.integers(0, 2**32), st.integers(1, 20))
def test_ties_go_to_the_earliest_row_and_the_lowest_class(seed, k):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(3, size=(20, 2)), rng.integers(3, size=20)
    voters = [sorted(range(20), key=lambda j: sum((x - X[j]) ** 2))[:k] for x in X]
    expected = [max(range(3), key=y[rows].tolist().count) for rows in voters]
    assert WeightedNeighborsClassifier(k, scale=None).fit(X, y).predict(X).tolist() == expected


@pytest.mark.parametrize(
    "weights",
    [[0, 1], [0, 1e-200], [1, 1e200], {"coat": 1, "dose": 0}, pd.Series({"coat": 1, "dose": 0})],
)
def test_weights_go_by_position_or_name_and_only_their_ratios_matter(weights):
    model = WeightedNeighborsClassifier(weights=weights).fit(TABLETS, list("abcd"))
    assert model.predict(TABLETS).tolist() == list("abab")


@pytest.mark.parametrize("metric", METRICS)
def test_a_query_may_have_gaps_and_unseen_categories(metric):
    model = WeightedNeighborsClassifier(metric=metric).fit(TABLETS, list("aabb"))
    queries = pd.DataFrame({"dose": [8.5, 1.5, 8.5], "coat": ["wax", None, None]})
    assert_array_equal(model.predict(queries), list("bab"))


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"weights": "distance"}, "not a rule for voting such as 'distance'"),
        ({"weights": "uniform"}, "not a rule for voting"),
        ({"weights": [1]}, "each of the 2 columns"),
        ({"weights": [1, "much"]}, "one number for each column"),
        ({"weights": [1, -1]}, "column 'coat' is -1"),
        ({"weights": [np.nan, 1]}, "column 'dose' is nan"),
        ({"weights": [0, 0]}, "All weights are 0"),
        ({"weights": {"dose": 1}}, "lacks the column 'coat'"),
        ({"weights": {"dose": 1, "cote": 1}}, "'cote', which is not a column"),
        ({"weights": pd.Series(1, ["dose", "coat", "dose"])}, "more than once"),
        ({"n_neighbors": 0}, "at least 1"),
        ({"n_neighbors": 5}, "only 4 sample"),
    ],
)
def test_bad_parameters_are_refused(parameters, message):
    with pytest.raises(InputError, match=message):
        WeightedNeighborsClassifier(**parameters).fit(TABLETS, list("aabb"))
