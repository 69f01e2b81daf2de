import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import LeaveOneOut
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

from deap_fs import GRNNRegressor, PNNClassifier
from deap_fs._errors import InputError
from deap_fs.models._pair_model import PairModel
from deap_fs.tables._cases import as_cases
from tests import naive

X, CLASSES = naive.mixed_table()
_, NUMBERS = naive.mixed_table(n_classes=0)
TRAIN, TEST = np.arange(40), np.arange(40, 60)


@parametrize_with_checks([PNNClassifier(), GRNNRegressor()])
def test_scikit_learns_checks_pass(estimator, check):
    check(estimator)


@pytest.mark.parametrize("sigma", [0.03, 0.4, 2])
@pytest.mark.parametrize("scale", ["standard", "minmax", None])
def test_predictions_are_the_papers_formula(sigma, scale):
    points = naive.embed(X, [1] * 5, TRAIN, scale)
    for priors in ("empirical", "equal", {0: 5, 1: 1, 2: 2}):
        model = PNNClassifier(sigma, priors=priors, scale=scale).fit(X[:40], CLASSES[:40])
        expected = naive.pnn(points[TEST], points[TRAIN], CLASSES[:40], range(3), sigma, priors)
        np.testing.assert_allclose(model.predict_proba(X[40:]), expected, atol=1e-8)
    model = GRNNRegressor(sigma, scale=scale).fit(X[:40], NUMBERS[:40])
    expected = naive.grnn(points[TEST], points[TRAIN], NUMBERS[:40], sigma)
    np.testing.assert_allclose(model.predict(X[40:]), expected)


@pytest.mark.parametrize("y", [CLASSES, NUMBERS], ids=["pnn", "grnn"])
def test_a_predictor_on_weights_and_a_rung_is_the_papers_formula(y):
    cases, genes = as_cases(X, y), np.array([1, 0.5, 0, 1, 0.2])
    outputs = PairModel().predictor(cases.take(TRAIN), genes, rung=2)(cases.table.take(TEST))
    points = naive.embed(X, genes, TRAIN, "standard")
    sigma = np.sqrt(points[TRAIN].var(axis=0).sum() / 8)
    if y is CLASSES:
        expected = naive.pnn(points[TEST], points[TRAIN], y[TRAIN], range(3), sigma)
    else:
        expected = naive.grnn(points[TEST], points[TRAIN], y[TRAIN], sigma)[:, None]
    np.testing.assert_allclose(outputs, expected, atol=1e-4)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("sigma", [1e-4, 1e-100, 5e-324])
def test_a_tiny_sigma_gives_the_nearest_neighbour(sigma):
    points = np.random.default_rng(0).normal(size=(60, 4))
    for ours, nearest, y in (
        (PNNClassifier, KNeighborsClassifier, CLASSES),
        (GRNNRegressor, KNeighborsRegressor, NUMBERS),
    ):
        found = ours(sigma, scale=None).fit(points[:40], y[:40]).predict(points[40:])
        np.testing.assert_allclose(found, nearest(1).fit(points[:40], y[:40]).predict(points[40:]))


def test_a_huge_sigma_or_an_endless_distance_gives_the_priors():
    rows, y = [[0], [1e-20], [2e-20], [3e-20]], list("aaab")
    assert PNNClassifier(1e300).fit(rows, y).predict_proba([[0]]).tolist() == [[0.75, 0.25]]
    assert PNNClassifier(1).fit(rows, y).predict_proba([[1e149]]).tolist() == [[0.75, 0.25]]


def test_a_loss_matrix_picks_the_class_of_least_expected_cost():
    rows, y = [[0], [0], [0], [0]], ["well", "well", "well", "ill"]
    for cost, expected in ((2.9, "well"), (3.1, "ill")):
        model = PNNClassifier(1, loss_matrix=[[0, cost], [1, 0]]).fit(rows, y)
        assert model.predict([[0]]).tolist() == [expected]


@pytest.mark.parametrize(("common", "rare"), [("well", "ill"), (True, False)])
def test_a_labelled_loss_matrix_goes_by_its_labels(common, rare):
    losses = pd.DataFrame([[0, 1], [3.1, 0]], index=[common, rare], columns=[common, rare])
    model = PNNClassifier(1, loss_matrix=losses).fit([[0]] * 4, [common] * 3 + [rare])
    assert model.predict([[0]]).tolist() == [rare]


@pytest.mark.parametrize(
    ("model", "y"), [(PNNClassifier(priors="equal"), CLASSES), (GRNNRegressor(), NUMBERS)]
)
def test_the_line_search_beats_a_scan_of_the_leave_one_out_error(model, y):
    def error(sigma):
        splits = LeaveOneOut().split(y)
        return naive.pnn_error(X, y, [1] * 5, splits, sigma, priors="equal", scale_on_all=True)

    assert error(model.fit(X, y).sigma_) <= min(map(error, np.geomspace(0.05, 5, 15))) + 1e-4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sigma": -1}, "sigma must be"),
        ({"sigma": "per-subset"}, "sigma must be"),
        ({"priors": {0: 1, 1: 1}}, "for the class 2"),
        ({"loss_matrix": np.eye(2)}, r"shape \(3, 3\)"),
        ({"scale": "unit"}, "scale must be"),
    ],
)
def test_bad_parameters_are_named(options, message):
    with pytest.raises(InputError, match=message):
        PNNClassifier(**options).fit(X, CLASSES)
