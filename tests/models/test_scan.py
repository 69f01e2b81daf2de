import pickle
from itertools import combinations, pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import lars_path
from sklearn.preprocessing import scale

from deap_fs.models import _gram
from deap_fs.models._basis import Basis
from deap_fs.models._scan import Scan
from deap_fs.tables._cases import as_cases
from tests.models.naive_ridge import least_squares, mixed_table, targets_of


def chain(seed, n_rows=100, n_features=12):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_features)).cumsum(axis=1)
    return X, X[:, :10] @ rng.normal(size=10) + rng.normal(size=n_rows)


def error_of(X, y, columns):
    return least_squares(X[:, list(columns)], y[:, None])[0]


@given(
    st.lists(st.integers(0, 7), unique=True, max_size=7),
    st.sampled_from([None, 3]),
    st.sampled_from([0, 2, 3]),
    st.booleans(),
    st.booleans(),
)
def test_additions_and_removals_are_those_of_refitting(columns, knots, n_classes, weighted, lazy):
    X, y = mixed_table(len(columns), n_classes=n_classes)
    cases = as_cases(X.assign(copy=X.a, constant=1.0), y)
    weights = np.random.default_rng(0).random(120) if weighted else np.ones(120)
    basis = Basis.fit(cases.table, knots)

    def fit(subset):
        Z = basis.transform(cases.table, columns=np.array(subset, np.intp))
        return np.array(least_squares(Z, targets_of(cases), weights))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_gram, "MAX_WHOLE_COORDINATES", 0 if lazy else 1000)
        scan = Scan(cases, knots, False, weights)
    here = fit(columns)
    noise = here[0] / (119 - here[1]) * 120 * (weights**2).sum() / weights.sum() ** 2
    gains = [
        -np.inf if c in columns else (here - fit([*columns, c])) @ [1, noise] for c in range(8)
    ]
    rises = [(fit([k for k in columns if k != c]) - here) @ [1, noise] for c in columns]
    assert scan.additions(columns) == pytest.approx(gains, abs=1e-6)
    assert scan.removals(columns) == pytest.approx(rises, abs=1e-6)


def test_many_levels_gain_nothing_by_chance():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(30, size=(300, 50))).astype("category")
    assert abs(Scan(as_cases(X, rng.normal(size=300))).additions([]).mean()) < 0.015


@pytest.mark.parametrize("n_features", [12, 150])
def test_the_order_is_plain_forward_selection(n_features):
    X, y = chain(0, 40, n_features)
    expected = []
    for _ in range(5):
        expected.append(min(range(n_features), key=lambda c: error_of(X, y, [*expected, c])))
    scan = Scan(as_cases(X, y))
    assert scan.order(5).tolist() == expected
    assert scan.forward(5, swaps=False)[-1].tolist() == sorted(expected)


@given(st.integers(0, 1000))
def test_no_single_swap_improves_a_subset(seed):
    X, y = chain(seed)
    for size, subset in enumerate(Scan(as_cases(X, y)).forward(4), 1):
        assert len(set(subset)) == size
        swapped = [[*kept, c] for kept in combinations(subset, size - 1) for c in range(12)]
        assert error_of(X, y, subset) <= min(error_of(X, y, s) for s in swapped) + 1e-6


def test_swaps_keep_an_additive_fit_right():
    X, y = chain(3, 200)
    cases = as_cases(X, y)
    scan = Scan(cases, 3)
    path = scan.forward(6)
    assert any(not set(a) <= set(b) for a, b in pairwise(path))
    for subset in path:
        for member in subset:
            assert scan.additions(subset[subset != member]).argmax() == member


def test_it_is_no_worse_than_the_lasso():
    X, y = chain(1, 100, 40)
    path = Scan(as_cases(X, y)).forward(10)
    for coefficients in lars_path(scale(X), y - y.mean(), method="lasso")[2].T[1:11]:
        support = np.flatnonzero(coefficients)
        assert error_of(X, y, path[len(support) - 1]) <= error_of(X, y, support) + 1e-9


def test_the_start_is_kept_and_only_allowed_columns_join():
    scan = Scan(as_cases(*chain(0)))
    for allowed in ([1, 3, 5, 11], np.isin(np.arange(12), [1, 3, 5])):
        path = scan.forward(9, start=[11, 10], allowed=allowed)
        assert [len(subset) for subset in path] == [3, 4, 5]
        assert all({10, 11} <= set(subset) <= {1, 3, 5, 10, 11} for subset in path)
    assert scan.forward(3, allowed=[]) == []


def test_it_goes_on_past_an_exact_fit():
    X, y = chain(0, 8, 30)
    path = Scan(as_cases(X, y), 2).forward(40)
    assert [len(set(subset)) for subset in path] == list(range(1, 31))


@pytest.mark.parametrize(("n_features", "knots"), [(20, None), (20, 3), (600, None)])
def test_the_ranking_starts_with_the_real_columns(n_features, knots):
    X = np.random.default_rng(0).normal(size=(150, n_features))
    ranking = Scan(as_cases(X, X[:, [7, 3, 11]] @ [3, -2, 1.5]), knots).ridge_ranking()
    assert ranking[:3].tolist() == [7, 3, 11]
    assert sorted(ranking) == list(range(n_features))


def test_earlier_calls_and_pickling_change_no_bit():
    cases = as_cases(*chain(0, 30, 200))
    scan, expected = Scan(cases, 2), Scan(cases, 2).additions([3, 9])
    scan.forward(8)
    assert np.array_equal(scan.additions([3, 9]), expected)
    assert np.array_equal(pickle.loads(pickle.dumps(scan)).additions([3, 9]), expected)
