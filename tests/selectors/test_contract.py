"""What scikit-learn expects of the three selectors that search."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.estimator_checks import check_estimator

from deap_fs import FeatureWeighter, ResampledSelector, WrapperSelector, process_pool
from deap_fs._errors import InputError
from deap_fs.selectors._searching import Searching
from deap_fs.study.weigh import _workflow
from tests.study.tables import SMALL_GA, planted

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(params=[WrapperSelector, ResampledSelector, FeatureWeighter])
def selector(request, monkeypatch):
    monkeypatch.setattr(_workflow, "N_DESCENTS", 2)
    settings = {
        WrapperSelector: {},
        ResampledSelector: {"n_runs": 2},
        FeatureWeighter: {"n_runs": 1, "audit": False, "search_params": SMALL_GA},
    }
    return request.param(random_state=0, **settings[request.param])


def pipeline(selector):
    return Pipeline([("select", selector), ("model", GaussianNB())])


EXPECTED_FAILURES = dict.fromkeys(
    (f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")),
    "Repeated rows give other random splits than weighted rows do, and so another search.",
)


def test_passes_the_estimator_checks(selector):
    check_estimator(selector, expected_failed_checks=EXPECTED_FAILURES)


def test_passes_the_estimator_checks_around_an_estimator():
    stump = DecisionTreeRegressor(max_depth=1, random_state=0)
    selector = WrapperSelector(stump, cv=2, max_evaluations=2, random_state=0)
    check_estimator(selector, expected_failed_checks=EXPECTED_FAILURES)


def test_is_tuned_by_a_grid_search_inside_a_pipeline(selector):
    grid = {"select__fitness": ["pnn", "knn"]}
    search = GridSearchCV(pipeline(selector), grid, cv=2, error_score="raise")
    assert search.fit(*planted(mixed=False)).best_score_ > 0.75


@pytest.mark.parametrize("as_array", [False, True])
def test_pandas_output_has_the_promised_names(selector, as_array):
    X, y = planted(mixed=not as_array)
    X.index += 100
    out = selector.set_output(transform="pandas").fit_transform(X.to_numpy() if as_array else X, y)
    assert list(out.columns) == list(selector.get_feature_names_out())
    assert ("x1" if as_array else "signal") in out
    assert as_array or out.index.equals(X.index)
    assert len(selector.results_) == X.shape[1]


@pytest.mark.parametrize("routing", [True, False])
def test_each_fit_in_a_cross_validation_gets_the_groups_of_its_rows(selector, routing, monkeypatch):
    X, y = planted(mixed=False)
    groups, matched, read = np.arange(len(y)) // 4, [], Searching._read_cases

    def spy(self, X, y, given, *rest, **named):
        matched.append(np.array_equal(given, groups[X.index]))
        return read(self, X, y, given, *rest, **named)

    monkeypatch.setattr(Searching, "_read_cases", spy)
    if routing:
        how = {"params": {"groups": groups}}
    else:
        how = {"groups": groups, "params": {"select__groups": groups}}
    with config_context(enable_metadata_routing=routing):
        cross_validate(pipeline(selector), X, y, cv=GroupKFold(2), error_score="raise", **how)
    assert matched == [True, True]


@pytest.fixture(scope="module", params=[ThreadPoolExecutor, process_pool])
def pool(request):
    with request.param(2) as pool:
        yield pool


def test_a_clone_shares_the_pool_and_gives_the_answer_of_one_core(selector, pool):
    X, y = planted()
    twin = clone(pipeline(clone(selector).set_params(pool=pool)))["select"]
    assert twin.pool is pool
    pd.testing.assert_frame_equal(twin.fit(X, y).results_, selector.fit(X, y).results_)
    assert pickle.loads(pickle.dumps(twin)).pool is None
    assert twin.pool is pool


def test_fitted_selectors_unpickle_in_a_new_interpreter():
    X, y = planted()
    fitted = [
        WrapperSelector(search="ga", search_params=SMALL_GA).fit(X, y),
        ResampledSelector(n_runs=2).fit(X, y),
        FeatureWeighter(method="relieff").fit(X, y),
    ]
    code = (
        "import pickle, sys; fitted, X = pickle.load(sys.stdin.buffer);"
        "pickle.dump([one.transform(X) for one in fitted], sys.stdout.buffer)"
    )
    sent = pickle.dumps((fitted, X))
    done = subprocess.run([sys.executable, "-c", code], input=sent, capture_output=True, check=True)
    for one, there in zip(fitted, pickle.loads(done.stdout), strict=True):
        pd.testing.assert_frame_equal(there, one.transform(X))


def test_useless_columns_are_skipped_with_a_reason(selector):
    X, y = planted()
    X = X.assign(same=1, blank=np.nan, name=[f"row {i}" for i in range(len(y))])
    selector.fit(X, y)
    assert list(selector.skipped_) == ["same", "blank", "name"]
    assert not selector.results_.iloc[-3:].select_dtypes(["number", "bool"]).iloc[:, 0].any()
    assert selector.transform(X).shape[1] == len(selector.get_feature_names_out())


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"estimator": "forward"}, "first argument"),
        ({"estimator": LogisticRegression}, "first argument"),
        ({"estimator": LogisticRegression(), "fitness": "knn"}, "with an estimator"),
        ({"search": "sideways"}, "search must be one of"),
        ({"search_params": [1]}, "search_params must be a dict"),
        ({"search_params": {"colour": 1}}, "no setting colour"),
        ({"search": lambda population: None}, "cannot be called"),
        ({"search": "ga", "search_params": {"population_size": 10**9}}, "population_size"),
        ({"max_seconds": -1}, "max_seconds"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"pool": 2}, "pool must be"),
        ({"checkpoint": True}, "checkpoint must be"),
        ({"random_state": -1}, "random_state"),
    ],
)
def test_a_bad_parameter_is_named(selector, settings, cause):
    with pytest.raises(InputError, match=cause):
        selector.set_params(**settings).fit(*planted())
