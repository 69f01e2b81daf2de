"""What `fit` takes beside X: any target, fit parameters, weights and times."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier
from sklearn.metrics import make_scorer, r2_score
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    LeaveOneOut,
    TimeSeriesSplit,
    cross_val_score,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from deap_fs import EstimatorFitness, FeatureWeighter, ResampledSelector, WrapperSelector
from deap_fs._errors import InputError
from deap_fs.learners import FITNESSES
from deap_fs.study.weigh import _workflow

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ROWS = np.arange(120)
X = pd.DataFrame(np.random.default_rng(0).normal(size=(len(ROWS), 4)), columns=list("abcd"))
RECORDS = np.rec.fromarrays([ROWS % 3 > 0, np.exp(X["c"])], names="event,time")


class Survival(BaseEstimator):
    def fit(self, X, y):
        self.model_ = LinearRegression().fit(X[y["event"]], np.log(y["time"][y["event"]]))
        return self

    def score(self, X, y):
        return self.model_.score(X, np.log(y["time"]))


@pytest.mark.parametrize(
    ("estimator", "y", "scoring"),
    [
        (Ridge(), X[["b", "d"]], None),
        (Ridge(), X[["b", "d"]].to_numpy().tolist(), "neg_mean_absolute_error"),
        (KNeighborsClassifier(), X[["b", "d"]].to_numpy() > 0, "accuracy"),
        (Survival(), RECORDS, None),
        (Survival(), pd.DataFrame(RECORDS), None),
        (GaussianMixture(), None, None),
        (GaussianMixture(), None, lambda model, X: -model.bic(X)),
    ],
)
def test_the_error_on_any_target_is_that_of_scikit_learn(estimator, y, scoring):
    selector = WrapperSelector(estimator, search="forward", scoring=scoring, cv=3).fit(X, y)
    scores = cross_val_score(estimator, selector.transform(X), y, scoring=scoring, cv=3)
    assert selector.error_ == pytest.approx(-scores.mean())
    fitness = EstimatorFitness(estimator, X, y, scoring=scoring, cv=3)
    assert fitness(selector.support_) == pytest.approx(-scores.mean())


def test_labels_may_be_a_sparse_matrix():
    labels = sparse.csr_array((X[["b", "d"]] > 0) * 1)
    selector = WrapperSelector(RidgeClassifier(), search="forward", max_features=2, cv=2)
    assert list(selector.fit_transform(X, labels)) == ["b", "d"]


def test_a_splitter_sees_the_users_own_target():
    class ByEvent:
        def split(self, X, y, groups):
            yield np.flatnonzero(y["event"]), np.flatnonzero(~y["event"])

    selector = WrapperSelector(Survival(), search="forward", max_features=1, cv=ByEvent())
    assert list(selector.fit_transform(X, RECORDS)) == ["c"]


@pytest.mark.parametrize(
    ("selector", "y", "cause"),
    [
        (WrapperSelector(), X[["b", "d"]], "give WrapperSelector an estimator"),
        (ResampledSelector(Survival()), RECORDS, "has no attribute 'predict'"),
        (WrapperSelector(), None, "requires y"),
        (WrapperSelector(Ridge()), None, "requires y"),
        (WrapperSelector(Survival()), RECORDS[1:], "120 rows, but y has 119"),
    ],
)
def test_a_target_that_cannot_be_used_is_refused(selector, y, cause):
    with pytest.raises(InputError, match=cause):
        selector.fit(X, y)


class Checking(Ridge):
    """Fails the test unless `copy` is the target of its own rows, and `whole` is whole."""

    def fit(self, X, y, copy=None, whole=None):
        if copy is None or list(copy) != list(y) or whole != [1, 2]:
            pytest.fail("The fit parameters are wrong.")
        return super().fit(X, y)


@pytest.fixture(params=[WrapperSelector, ResampledSelector, FeatureWeighter])
def selector(request, monkeypatch):
    monkeypatch.setattr(_workflow, "N_DESCENTS", 1)
    settings = {
        WrapperSelector: {"cv": 2},
        ResampledSelector: {"n_runs": 2},
        FeatureWeighter: {"n_runs": 1, "search_params": {"population_size": 2, "ngen": 0}},
    }
    return request.param(random_state=0, **settings[request.param])


def test_fit_parameters_reach_a_step_with_its_own_rows(selector):
    table = X.iloc[[0, 1, 1, 1, *ROWS[2:]]]  # An audit leaves the copies out.
    selector.set_params(estimator=make_pipeline(StandardScaler(), Checking()))
    selector.fit(table, table["b"], checking__copy=list(table["b"]), checking__whole=[1, 2])
    assert selector.results_.iloc[:, 0].idxmax() == "b"


def test_routed_parameters_reach_the_estimator_through_a_pipeline(selector):
    with config_context(enable_metadata_routing=True):
        selector.set_params(estimator=Checking().set_fit_request(copy="alias", whole=True))
        make_pipeline(selector, Ridge()).fit(X, X["b"], alias=X["b"], whole=[1, 2])
        with pytest.raises(InputError, match="set_fit_request"):
            selector.fit(X, X["b"], stray=1)
    assert selector.results_.iloc[:, 0].idxmax() == "b"


@pytest.mark.parametrize(("to_fit", "to_score"), [(True, True), (False, True), ("other", False)])
def test_routed_weights_and_groups_go_where_scikit_learn_sends_them(to_fit, to_score):
    weights, y = np.linspace(0.1, 1.9, len(X)), X["a"] + X["b"] ** 2
    given = {"sample_weight": weights} if to_score else {"other": weights}
    with config_context(enable_metadata_routing=True):
        model = Ridge().set_fit_request(sample_weight=to_fit)
        scorer = make_scorer(r2_score).set_score_request(sample_weight=to_score)
        selector = WrapperSelector(model, scoring=scorer, cv=3).fit(X, y, **given)
        scores = cross_val_score(
            model, selector.transform(X), y, scoring=scorer, cv=3, params=given
        )
    assert selector.error_ == pytest.approx(-scores.mean())


def test_routed_groups_reach_a_search_inside_the_estimator():
    tuned = GridSearchCV(Ridge(), {"alpha": [1]}, cv=GroupKFold(2))
    with config_context(enable_metadata_routing=True):
        selector = WrapperSelector(tuned, search="forward", max_features=1, cv=2)
        assert list(selector.fit_transform(X, X["b"], groups=ROWS // 10)) == ["b"]


def test_a_fit_parameter_without_an_estimator_is_refused(selector):
    with pytest.raises(TypeError, match="Did you mean 'sample_weight'"):
        selector.fit(X, X["b"], sample_weights=ROWS)


def test_a_fitness_passes_fit_parameters_on():
    given = {"copy": X["b"].to_numpy(), "whole": [1, 2]}
    assert EstimatorFitness(Checking(), X, X["b"], fit_params=given)([0, 1, 0, 0]) < -0.99


HEAVY = ROWS % 5 < 2
MIXED = np.where(HEAVY, X["b"], X["d"]) > 0


@pytest.mark.parametrize("fitness", FITNESSES)
@pytest.mark.parametrize("time", [None, ROWS], ids=["no time", "time"])
def test_the_heavy_rows_decide_for_every_fitness(fitness, time):
    selector = WrapperSelector(fitness=fitness, search="forward", max_features=1, random_state=0)
    for column, weights in (("b", HEAVY), ("d", ~HEAVY + 0.001)):
        selector.fit(X, MIXED, sample_weight=weights, time=time)
        assert list(selector.get_feature_names_out()) == [column]


@pytest.mark.parametrize("cv", [None, LeaveOneOut()])
def test_a_row_of_weight_zero_is_as_good_as_absent(cv):
    selector = WrapperSelector(cv=cv, random_state=0)
    without = clone(selector).fit(X[HEAVY], MIXED[HEAVY])
    assert selector.fit(X, MIXED, sample_weight=HEAVY).error_ == pytest.approx(without.error_)


@pytest.mark.parametrize("cv", [None, 3, TimeSeriesSplit(2)])
def test_with_times_a_search_trains_on_the_past(cv):
    def scorer(model, X, y):
        if model.last_ >= X.index.min():
            pytest.fail("It trained on the future.")
        return model.score(X, y)

    class Dated(Ridge):
        def fit(self, X, y):
            self.last_ = X.index.max()
            return super().fit(X, y)

    table = X if isinstance(cv, TimeSeriesSplit) else X.sample(frac=1, random_state=0)
    selector = WrapperSelector(Dated(), search="forward", max_features=1, scoring=scorer, cv=cv)
    assert list(selector.fit_transform(table, table["b"], time=table.index)) == ["b"]


def test_a_splitter_that_ignores_the_times_draws_a_warning():
    with pytest.warns(UserWarning, match="time has no effect"):
        WrapperSelector(cv=KFold(3)).fit(X, X["b"], time=ROWS)


@pytest.mark.parametrize(
    "settings",
    [
        {"fitness": "pnn"},
        {"fitness": "knn"},
        {"preset": "paper"},
        {"method": "relieff"},
        {"method": "wvdm"},
    ],
    ids=str,
)
@pytest.mark.parametrize("time", [None, ROWS], ids=["no time", "time"])
def test_the_heavy_rows_decide_the_column_weights(settings, time, monkeypatch):
    monkeypatch.setattr(_workflow, "N_DESCENTS", 4)
    ga = {"population_size": 20, "ngen": 10}
    weighter = FeatureWeighter(n_runs=2, search_params=ga, random_state=0, **settings)
    # Neighbours vote alike whatever their weights, so each kind of row has a region of its own.
    table = X.assign(b=X["b"] + 9 * HEAVY, d=X["d"] + 9 * HEAVY)
    shares = []
    for weights in (HEAVY + 0.001, ~HEAVY):
        found = weighter.fit(table, MIXED, sample_weight=weights, time=time).results_["weight"]
        shares.append(found["b"] / (found["b"] + found["d"]))
    assert shares[0] > shares[1] + 0.2
