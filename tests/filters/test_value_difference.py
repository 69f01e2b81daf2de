import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris, load_wine

from deap_fs._errors import InputError
from deap_fs.files._read import read_table
from deap_fs.filters._value_difference import VALUE_DIFFERENCES, ValueDifference, wvdm_contributions
from deap_fs.models._neighbors import WeightedNeighborsClassifier
from deap_fs.tables._cases import as_cases
from tests.filters.mixed_tables import mixed_table


def naive_point(x, column, nominal, y, n_classes, metric):
    def shares(members):
        return np.array([np.sum(y[members] == c) / max(1, sum(members)) for c in range(n_classes)])

    def line(knots, heights):
        knots, zero = [low - width / 2, *knots, high + width / 2], np.zeros(n_classes)
        for a, b, p, q in zip(knots, knots[1:], [zero, *heights], [*heights, zero], strict=False):
            if a <= x < b:
                return p + (x - a) / (b - a) * (q - p)
        return zero

    def in_bin(number):
        return shares([not math.isnan(value) and bin_of(value) == number for value in column])

    def bin_of(value):
        return min(max(math.floor((value - low) / width), 0), n_bins - 1)

    known = sorted({value for value in column if not math.isnan(value)})
    if metric == "hvdm" and not nominal:
        return [x / (4 * np.nanstd(column)) if len(known) > 1 else x]
    if math.isnan(x):
        return [np.nan] * n_classes if metric == "hvdm" else shares(np.isnan(column))
    if nominal or len(known) < 2:
        return shares(column == x)
    low, high, n_bins = known[0], known[-1], max(5, len(set(y)))
    width = (high - low) / n_bins
    if metric == "vdm":
        return in_bin(bin_of(x))
    if metric == "ivdm":
        bins = range(n_bins)
        return line([low + (k + 0.5) * width for k in bins], [in_bin(k) for k in bins])
    return line(
        known, [shares((v - width / 2 <= column) & (column < v + width / 2)) for v in known]
    )


@given(
    st.integers(0, 2**32), st.sampled_from(VALUE_DIFFERENCES), st.integers(2, 8), st.integers(1, 18)
)
def test_points_equal_a_naive_twin(seed, metric, n_classes, n_training):
    rng = np.random.default_rng(seed)
    X = mixed_table(rng, 24).drop(columns=["count2", "count3", "count4"])
    cases = as_cases(X, rng.integers(n_classes, size=24), task="classification")
    part = cases.take(np.arange(n_training))
    columns = list(zip(part.table.values.T, part.table.schema.n_categories, strict=True))
    solved = part.target.values, cases.target.n_classes, metric
    expected = [
        np.concatenate([naive_point(x, *c, *solved) for x, c in zip(row, columns, strict=True)])
        for row in cases.table.values[-10:]
    ]
    space = ValueDifference.fit(part, metric)
    assert_allclose(space.transform(cases.table)[-10:], expected, atol=1e-12)
    assert_array_equal(space.starts, ValueDifference.fit(cases, metric).starts)


@pytest.mark.parametrize("metric", VALUE_DIFFERENCES)
def test_a_category_stands_for_its_classes_and_an_unseen_one_for_none(metric):
    cases = as_cases(pd.DataFrame({"coat": list("aaaab")}), [0, 0, 0, 1, 1])
    new = cases.table.schema.read(pd.DataFrame({"coat": list("abc")}))
    points = ValueDifference.fit(cases, metric).transform(new)
    assert points.tolist() == [[0.75, 0.25], [0, 1], [0, 0]]


@pytest.mark.parametrize("metric", VALUE_DIFFERENCES)
@pytest.mark.parametrize("ends", [(0, 5e-324), (1e16, 1e16 + 2), (-1e150, 1e150)])
def test_extreme_ranges_give_finite_points(metric, ends):
    cases = as_cases(np.array([*ends, *ends], dtype=float)[:, None], [0, 1, 0, 1])
    assert np.isfinite(ValueDifference.fit(cases, metric).transform(cases.table)).all()


def test_contributions_on_iris_are_the_mean_squared_differences():
    X, y = load_iris(return_X_y=True)
    X[[34, 37]] = 4.9, 3.1, 1.5, 0.1  # As in the UCI file, on which the figures were taken.
    contributions = wvdm_contributions(as_cases(X, y))
    assert_allclose(contributions, [0.5279, 0.2579, 1.0658, 1.1544], atol=5e-5)


def test_a_continuous_target_is_refused():
    with pytest.raises(InputError, match="'wvdm' compares classes, but the target is continuous"):
        ValueDifference.fit(as_cases(np.eye(3), [0.1, 0.2, 0.3]), "wvdm")


def accuracies(X, y):
    """Percent right under each binned or windowed metric, with row i in fold i mod 10."""
    fold = np.arange(len(y)) % 10
    for metric in ("vdm", "ivdm", "wvdm"):
        model, right = WeightedNeighborsClassifier(metric=metric), 0
        for test in (fold == k for k in range(10)):
            right += np.sum(model.fit(X[~test], y[~test]).predict(X[test]) == y[test])
        yield round(100 * right / len(y), 2)


def test_accuracy_on_wine_equals_another_implementation():
    assert list(accuracies(*load_wine(return_X_y=True))) == [95.51, 97.75, 98.31]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("ionosphere", [92.59, 91.45, 92.31]),
        ("sonar", [84.62, 84.62, 85.10]),
        ("anneal", [98.11, 99.55, 99.67]),
        ("colic", [79.08, 80.71, 77.45]),
        ("iris", [86.67, 96.00, 96.67]),
        ("glass", [55.14, 66.36, 69.63]),
        ("vowel", [94.55, 98.89, 97.88]),
    ],
)
@pytest.mark.filterwarnings("ignore:Column 'Class' has the labels")
def test_accuracy_on_public_tables_equals_another_implementation(data, name, expected):
    table = read_table(data / "arff" / f"{name}.arff")
    X = table.select_dtypes("number") if name == "vowel" else table.iloc[:, :-1]
    assert list(accuracies(X, table.iloc[:, -1].to_numpy())) == expected
