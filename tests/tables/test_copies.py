from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from deap_fs.tables._cases import as_cases
from deap_fs.tables._copies import find_copies


def mixed(n_rows):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(n_rows, 6))).mask(rng.random((n_rows, 6)) < 0.1)
    return X.assign(kind=rng.choice(["a", "b"], n_rows)), rng.integers(2, size=n_rows)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 39), max_size=60))
def test_each_row_points_to_its_first_copy(more):
    X, y = mixed(40)
    rows = np.random.default_rng(0).permutation([*range(40), *more]).tolist()
    first = find_copies(as_cases(X.iloc[rows], y[rows]))
    assert_array_equal(first, [rows.index(row) for row in rows] if more else None)


def test_another_target_or_time_makes_another_row():
    X, y = mixed(40)
    twice = pd.concat([X, X])
    assert find_copies(as_cases(twice, np.r_[y, 1 - y])) is None
    assert find_copies(replace(as_cases(twice, np.r_[y, y]), time=np.arange(80))) is None


@pytest.mark.parametrize("n_columns", [6, 12, 20])
@pytest.mark.parametrize("flips", [0.03, 0.5])
@pytest.mark.parametrize("formula", [False, True])
def test_bits_agree_by_chance(n_columns, flips, formula):
    rng = np.random.default_rng(0)
    X = (rng.random((600, 1)) < 0.5) ^ (rng.random((600, n_columns)) < flips)
    y = (X * rng.random(n_columns)).sum(axis=1) if formula else rng.integers(2, size=600)
    assert find_copies(as_cases(X, y)) is None


def test_an_oversampled_class_of_bits_is_beyond_chance():
    rng = np.random.default_rng(0)
    X, rows = rng.integers(2, size=(600, 12)), np.r_[:600, rng.integers(100, size=400)]
    first = find_copies(as_cases(X[rows], rows < 100))
    assert (first[600:] < 100).all()


def test_empty_rows_stay_apart_among_copies():
    rng = np.random.default_rng(0)
    X = rng.poisson(0.3, (300, 40))
    X[200:] = 0
    rows = np.r_[:300, :50]
    assert_array_equal(find_copies(as_cases(X[rows], rows < 50)), rows)
