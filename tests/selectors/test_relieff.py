import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, make_friedman1
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from deap_fs._errors import InputError
from deap_fs.models._neighbors import WeightedNeighborsClassifier
from deap_fs.selectors._relieff import ReliefF

IRIS = load_iris(return_X_y=True)


@pytest.mark.filterwarnings("ignore:No features were selected")
def test_it_is_a_scikit_learn_estimator():
    estimator_checks.check_estimator(ReliefF(), on_skip=None)


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_dataframe_column_names_consistency,
        estimator_checks.check_global_output_transform_pandas,
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
    ],
)
def test_it_treats_frames_as_scikit_learn_requires(check):
    check("ReliefF", ReliefF(n_features_to_select=2))


def test_a_search_over_a_pipeline_finds_two_columns_that_matter_only_together():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.choice(["on", "off"], size=(200, 8)), columns=list("abcdefgh"))
    pipeline = make_pipeline(ReliefF(), WeightedNeighborsClassifier())
    search = GridSearchCV(pipeline, {"relieff__n_features_to_select": [1, 2, 8]}, cv=3)
    search.fit(X, X["c"] == X["f"])
    assert search.best_estimator_[0].get_feature_names_out().tolist() == ["c", "f"]
    assert search.best_score_ == 1


def test_a_continuous_target_ranks_its_causes_first():
    X, y = make_friedman1(400, random_state=0)
    assert ReliefF(n_features_to_select=5).fit(X, y).get_support(True).tolist() == [0, 1, 2, 3, 4]


def test_the_threshold_is_strict_so_that_constant_columns_go():
    X, y = np.c_[IRIS[0], np.ones(150)], IRIS[1]
    selector = ReliefF().fit(X, y)
    assert selector.get_support(True).tolist() == [0, 1, 2, 3]
    assert selector.feature_importances_[4] == 0
    assert ReliefF(threshold=0.25).fit(X, y).get_support(True).tolist() == [2, 3]


def test_a_count_overrules_the_threshold_and_takes_the_earlier_of_equals():
    selector = ReliefF(threshold=1, n_features_to_select=1).fit(IRIS[0][:, [1, 3, 3]], IRIS[1])
    assert selector.get_support().tolist() == [False, True, False]


def test_the_task_says_whether_numbers_are_classes():
    as_names = ReliefF().fit(IRIS[0], IRIS[1].astype(str)).scores_
    assert np.allclose(ReliefF(task="classification").fit(IRIS[0], IRIS[1] / 7).scores_, as_names)
    assert not np.allclose(ReliefF(task="regression").fit(*IRIS).scores_, as_names)


@pytest.mark.parametrize(
    "parameters",
    [
        {"n_neighbors": 0},
        {"threshold": "mean"},
        {"threshold": np.nan},
        {"n_features_to_select": 0.5},
        {"n_features_to_select": 5},
        {"task": "ranking"},
    ],
)
def test_a_bad_parameter_is_named(parameters):
    with pytest.raises(InputError, match=next(iter(parameters))):
        ReliefF(**parameters).fit(*IRIS)


def test_a_single_class_is_refused():
    with pytest.raises(InputError, match="only one class"):
        ReliefF().fit(IRIS[0][:50], IRIS[1][:50])
