import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import load_iris
from sklearn.linear_model import Ridge
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import GroupKFold, KFold, cross_val_score
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from deap_fs import EstimatorFitness, algorithms, selection_toolbox, weighting_toolbox
from deap_fs._errors import InputError
from deap_fs.fitness._base import WORST
from tests import naive

X, y = load_iris(return_X_y=True)


class Stub(ClassifierMixin, BaseEstimator):
    def __init__(self, on_fit=None):
        self.on_fit = on_fit

    def fit(self, X, y):
        self.on_fit(X)
        return self

    def score(self, X, y):
        return 0.5


@pytest.mark.parametrize(
    ("estimator", "scoring"),
    [
        (GaussianNB(), None),
        (GaussianNB(), "neg_log_loss"),
        (GaussianNB(), make_scorer(f1_score, average="macro")),
        (make_pipeline(StandardScaler(), Ridge()), "neg_mean_absolute_error"),
    ],
)
def test_the_error_is_the_negated_cross_validated_score(estimator, scoring):
    expected = -cross_val_score(estimator, X[:, [0, 2]], y, scoring=scoring).mean()
    assert EstimatorFitness(estimator, X, y, scoring=scoring)([1, 0, 1, 0]) == expected


def test_sparse_rows_and_text_labels_work():
    labels = np.array(list("abc"))[y]
    expected = -cross_val_score(MultinomialNB(), X[:, 1:], labels).mean()
    assert EstimatorFitness(MultinomialNB(), sparse.coo_array(X), labels)([0, 1, 1, 1]) == expected


def test_groups_stay_together():
    groups = np.arange(150) % 7
    scores = cross_val_score(Ridge(), X, y, cv=GroupKFold(3), groups=groups)
    assert EstimatorFitness(Ridge(), X, y, cv=3, groups=groups)([1] * 4) == -scores.mean()


def test_a_frame_arrives_with_its_names_types_and_gaps():
    table, labels = naive.mixed_table()
    table.index = table.index[::-1]
    seen, train = [], np.arange(0, 60, 2)
    stub = Stub(lambda part: seen.append(part))
    EstimatorFitness(stub, table, labels, cv=[(train, train + 1)])([1, 0, 0, 0, 1])
    pd.testing.assert_frame_equal(seen[0], table.iloc[train, [0, 4]])


def test_a_generator_of_splits_serves_every_subset():
    cv = KFold(3, shuffle=True, random_state=0)
    fitness = EstimatorFitness(GaussianNB(), X, y, cv=cv.split(X))
    for column, mask in enumerate(np.eye(4)):
        assert fitness(mask) == -cross_val_score(GaussianNB(), X[:, [column]], y, cv=cv).mean()


def test_a_subset_that_fails_warns_and_counts_as_worst():
    fitness = EstimatorFitness(Stub(lambda part: part[0, 1]), X, y)
    with pytest.warns(UserWarning, match="IndexError"):
        assert fitness([1, 0, 0, 0]) == WORST
    assert fitness([1, 1, 0, 0]) == -0.5


@pytest.mark.parametrize(
    ("table", "scoring", "cause"),
    [(X * np.nan, None, "contains NaN"), (X, lambda *_: np.nan, "score is NaN")],
)
def test_a_search_stops_with_the_cause_if_every_score_fails(table, scoring, cause):
    toolbox = selection_toolbox(EstimatorFitness(GaussianNB(), table, y, scoring=scoring))
    with pytest.raises(InputError, match=cause):
        algorithms.eaSugal(toolbox.population(n=5), toolbox)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"estimator": GaussianNB}, "an object with a fit method"),
        ({"X": X[:, 0]}, "rows and columns"),
        ({"X": pd.DataFrame(X, columns=list("aabc"))}, "one name"),
        ({"y": y[1:]}, "inconsistent numbers"),
        ({"scoring": "acuracy"}, "acuracy"),
        ({"scoring": ["accuracy", "f1"]}, "one name or one callable"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(InputError, match=message):
        EstimatorFitness(**{"estimator": GaussianNB(), "X": X, "y": y, **options})


def test_weights_are_refused():
    with pytest.raises(InputError, match="takes no weights"):
        weighting_toolbox(EstimatorFitness(GaussianNB(), X, y))


def test_the_numbers_of_a_list_stay_numbers_beside_text():
    mixed = EstimatorFitness(GaussianNB(), [[row[2], "text"] for row in X.tolist()], y)
    assert mixed([1, 0]) == pytest.approx(-cross_val_score(GaussianNB(), X[:, [2]], y).mean())
