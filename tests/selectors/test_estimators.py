"""The selectors around a user's own estimator."""

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from deap_fs import FeatureWeighter, ResampledSelector, WrapperSelector
from deap_fs._errors import InputError
from deap_fs.study.weigh import _workflow
from tests.study.tables import SMALL_GA, planted

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_a_pipeline_that_picks_columns_by_type_runs_in_a_study():
    prepare = make_column_transformer(
        (SimpleImputer(), make_column_selector(dtype_include="number")),
        (OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_include="category")),
    )
    X, y = planted("regression", n_noise=1)
    X.index = X.index[::-1]
    selector = ResampledSelector(make_pipeline(prepare, Ridge()), n_runs=2, random_state=0)
    assert selector.fit(X, y).results_.loc["signal", "verdict"] == "useful"
    assert selector.estimate_["selected"] > 0.8


def test_cells_reach_the_estimator_untouched():
    X, y = planted(n_noise=1)
    X["text"] = [f"remark {row}" for row in range(len(y))]
    same = []

    class Witness(ClassifierMixin, BaseEstimator):
        def fit(self, part, y):
            same.append(part.equals(X.loc[part.index, part.columns]))
            self.classes_ = np.unique(y)
            return self

        def predict(self, part):
            same.append(part.dtypes.equals(X.dtypes[part.columns]))
            return np.where(part.get("signal", np.zeros(len(part))) > 0, "yes", "no")

    selector = ResampledSelector(Witness(), n_runs=2, random_state=0).fit(X, y)
    assert list(selector.get_feature_names_out()) == ["signal"]
    assert selector.skipped_ == {}
    assert set(same) == {True}


def test_the_held_out_auc_of_a_classifier_without_probabilities_ranks_by_margin():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, 1))
    # So strong a penalty predicts the majority everywhere, but keeps the order.
    selector = ResampledSelector(RidgeClassifier(1e3), scoring="roc_auc", n_runs=2, random_state=0)
    estimate = selector.fit(X, X[:, 0] > 0.8).estimate_
    assert (estimate["metric"], estimate["baseline"]) == ("roc_auc", 0.5)
    assert estimate["selected"] > 0.8


def test_an_estimator_that_always_fails_stops_with_its_cause():
    with pytest.raises(InputError, match="var_smoothing"):
        WrapperSelector(GaussianNB(var_smoothing=-1)).fit(*planted(mixed=False))


def test_weights_are_learned_for_an_estimator_that_takes_no_missing_values(monkeypatch):
    monkeypatch.setattr(_workflow, "N_DESCENTS", 1)
    weighter = FeatureWeighter(Ridge(), n_runs=1, search_params=SMALL_GA, random_state=0)
    weighter.fit(*planted("regression", n_noise=1))
    assert weighter.results_.loc["signal", "weight"] > 0.5
    assert weighter.estimate_["weighted"] > 0.8
