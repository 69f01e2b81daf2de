import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, ShuffleSplit, TimeSeriesSplit
from sklearn.preprocessing import scale

from deap_fs import read_table
from deap_fs.models._design import Design
from deap_fs.models._ridge import GCV_ALPHAS, GCV_COST, RidgeScorer, fit_ridge
from deap_fs.tables._cases import as_cases
from deap_fs.tables._splits import list_splits
from tests.models.naive_ridge import held_out, mixed_table, targets_of

SPLITTERS = [
    None,
    3,
    TimeSeriesSplit(2),
    ShuffleSplit(3, test_size=0.3, random_state=0),
    [(np.arange(30) % 20, np.arange(15, 40))],
]


def check_against_scikit_learn(cases, cv, knots, alpha, weights, mask):
    design, splits = Design.of(cases, knots, False, weights), list_splits(cases, cv, 0)
    scorer, columns = RidgeScorer(design, splits, alpha), np.flatnonzero(mask)
    Z = design.basis.transform(cases.table, columns=columns)
    outputs, error = held_out(Z, targets_of(cases), splits, alpha, weights)
    assert scorer.errors(mask[None])[0] == pytest.approx(error, rel=1e-7)
    for ours, theirs in zip(scorer.outputs(columns), outputs, strict=True):
        assert ours == pytest.approx(theirs, abs=1e-7)
    return scorer


@given(
    st.integers(1, 63),
    st.sampled_from(SPLITTERS),
    st.sampled_from([None, 3]),
    st.sampled_from([0.01, 10]),
    st.sampled_from([0, 2, 3]),
    st.booleans(),
)
def test_grams_agree_with_scikit_learn(bits, cv, knots, alpha, n_classes, weighted):
    cases = as_cases(*mixed_table(bits, n_classes=n_classes))
    weights = np.random.default_rng(bits).integers(0, 4, 120) / 2 if weighted else None
    mask = (bits >> np.arange(6)) % 2 == 1
    assert check_against_scikit_learn(cases, cv, knots, alpha, weights, mask).keeps_grams


@given(st.integers(1, 150), st.sampled_from(SPLITTERS), st.sampled_from([0, 3]), st.booleans())
def test_a_wide_table_agrees_with_scikit_learn(size, cv, n_classes, weighted):
    rng = np.random.default_rng(size)
    X, y = rng.normal(size=(45, 150)), np.arange(45) % 3 if n_classes else rng.normal(size=45)
    weights = rng.random(45) if weighted else None
    for mask in (rng.permutation(150) < size, rng.permutation(150) <= size // 15):
        scorer = check_against_scikit_learn(as_cases(X, y), cv, None, 0.5, weights, mask)
        assert not scorer.keeps_grams


@pytest.mark.parametrize("n_features", [5, 200])
def test_a_fitted_model_is_scikit_learns_and_pickles(n_features):
    rng = np.random.default_rng(0)
    X, y, weights = rng.normal(3, 2, (50, n_features)), rng.normal(9, 1, 50), rng.random(50)
    cases = as_cases(X, y)
    model = pickle.loads(pickle.dumps(fit_ridge(cases, None, 2.0, False, weights)))
    expected = Ridge(2.0).fit(scale(X), y, weights).predict(scale(X))
    assert model.predict(cases.table) == pytest.approx(expected[:, None])


@pytest.mark.parametrize("n_features", [10, 80])
def test_auto_minimises_generalised_cross_validation(n_features):
    rng = np.random.default_rng(0)
    X = scale(rng.normal(size=(40, n_features)) + rng.normal(size=(40, 1)))
    y = scale(X[:, :5].sum(axis=1) + 2 * rng.normal(size=40))
    fits = []
    for alpha in 40 * GCV_ALPHAS:
        hat = X @ np.linalg.solve(X.T @ X + alpha * np.eye(n_features), X.T)
        if (free := 39 - GCV_COST * np.trace(hat)) > 0:
            fits.append((((y - hat @ y) ** 2).sum() / free**2, list(hat @ y)))
    cases = as_cases(X, y)
    assert fit_ridge(cases, alpha="auto").predict(cases.table)[:, 0] == pytest.approx(min(fits)[1])


@pytest.mark.parametrize("n_features", [4, 100])
def test_with_auto_the_error_is_that_of_the_outputs(n_features):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(45, n_features))
    cases = as_cases(X, X[:, 0] + rng.normal(size=45))
    splits, y = list_splits(cases, 3), cases.target.values
    scorer = RidgeScorer(Design.of(cases, None, False, None), splits, "auto")
    outputs = np.concatenate(scorer.outputs(np.arange(n_features)))[:, 0]
    assert scorer.errors(np.ones((1, n_features), bool)) == pytest.approx(
        np.mean((outputs - y) ** 2)
    )


@pytest.mark.parametrize(
    ("file", "most"), [("real/tecator.csv.gz", 0.06), ("wide/colon.csv", 0.75)]
)
def test_auto_suits_both_spectra_and_genes(data, file, most):
    table = read_table(data / file)
    cases = as_cases(table.iloc[:, :-1], table.iloc[:, -1])
    splits = list_splits(cases, KFold(5, shuffle=True, random_state=0))
    scorer = RidgeScorer(Design.of(cases, None, False, None), splits, "auto")
    errors = scorer.errors(np.arange(cases.n_features) < np.array([[50], [cases.n_features]]))
    assert (errors < most * targets_of(cases).var(axis=0).sum()).all()
