import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deap_fs.models._basis import MAX_LEVELS, Basis
from deap_fs.tables._table import as_table
from tests.models.naive_ridge import least_squares, mixed_table

NORMAL = np.random.default_rng(0).normal(size=1000)


def coordinates(cells, **options):
    table = as_table(pd.DataFrame({"x": cells}))
    return Basis.fit(table, **options).transform(table)


def standardised(x):
    return (x - x.mean()) / x.std()


@pytest.mark.parametrize("offset", [0, 1e9])
def test_a_number_is_standardised(offset):
    assert coordinates(NORMAL + offset)[:, 0] == pytest.approx(standardised(NORMAL), abs=1e-6)


@pytest.mark.parametrize("knots", [None, 3])
def test_a_missing_number_is_the_mean_and_sets_a_flag(knots):
    missing = np.arange(1000) % 7 == 0
    Z = coordinates(np.where(missing, np.nan, NORMAL), knots=knots)
    assert Z.shape[1] == (knots or 1) + 1
    assert not Z[missing, :-1].any()
    assert Z[:, -1] == pytest.approx(standardised(missing))


@pytest.mark.parametrize("knots", [None, 3])
@pytest.mark.parametrize("cell", [0.1, 1e9 + 0.1, np.nan, "a"])
def test_a_constant_is_all_zeros(cell, knots):
    Z = coordinates([cell] * 37, knots=knots, robust=True)
    assert Z.size
    assert not Z.any()


@given(
    st.lists(st.sampled_from([np.nan, 0, 1, 1e9]) | st.integers(-50, 50), min_size=1, max_size=60),
    st.sampled_from([None, 1, 2, 8, 100]),
    st.booleans(),
)
def test_any_column_gives_standard_coordinates(cells, knots, robust):
    Z = coordinates(np.array(cells, float), knots=knots, robust=robust)
    assert 1 <= Z.shape[1] <= (knots or 1) + 1
    assert Z.mean(axis=0) == pytest.approx(0, abs=1e-6)
    assert Z.std(axis=0) == pytest.approx(Z.any(axis=0).astype(float))


@pytest.mark.parametrize(("n_rows", "n_ramps"), [(799, 2), (800, 5), (2999, 5), (3000, 8)])
def test_auto_knots_grow_with_the_rows(n_rows, n_ramps):
    assert coordinates(np.arange(n_rows), knots="auto").shape[1] == n_ramps


@pytest.mark.parametrize("knots", [2, 8])
def test_ramps_are_blind_to_skew_and_outliers(knots):
    skewed = np.exp(3 * NORMAL)
    skewed[NORMAL.argmax()] = 1e100
    Z = coordinates(skewed, knots=knots)
    assert least_squares(Z, standardised(NORMAL)[:, None])[0] < 0.02
    assert least_squares(Z, standardised(NORMAL**2)[:, None])[0] < 0.2


def test_a_column_of_mostly_zeros_keeps_several_ramps():
    assert coordinates(np.where(NORMAL > 1.4, NORMAL, 0), knots=8).shape[1] >= 3


@pytest.mark.parametrize("options", [{"knots": 8}, {"robust": True}])
def test_a_rare_flag_keeps_its_coordinate(options):
    flag = (np.arange(1000) == 500).astype(float)
    assert coordinates(flag, **options) == pytest.approx(standardised(flag)[:, None])


@pytest.mark.parametrize(
    "cells",
    [
        NORMAL,
        np.linspace(0, 1, 1000),
        np.where(NORMAL > 2, 100 + NORMAL, 0),
        np.where(NORMAL > 1.5, NORMAL - 1.5, 0),
        np.where(NORMAL > 2, NORMAL.round(), 0),
    ],
)
def test_robust_leaves_tame_and_sparse_columns_alone(cells):
    assert np.array_equal(coordinates(cells, robust=True), coordinates(cells))


def test_robust_clips_a_wild_value_in_old_and_new_rows():
    Z = coordinates(np.append(NORMAL, 9999), robust=True)
    assert Z[:-1, 0] == pytest.approx(standardised(NORMAL), abs=0.05)
    table = as_table(NORMAL[:, None])
    assert Basis.fit(table, robust=True).transform(table.schema.read([[9999]])) < 15


def test_a_category_is_one_of_n_and_missing_is_a_level():
    cells = pd.Series(["a", "b", "c", None] * 5)
    assert least_squares(coordinates(cells), np.eye(4)[np.arange(20) % 4]) == pytest.approx((0, 3))
    assert coordinates(["a", "b"] * 5).shape[1] == 1


def test_many_levels_are_capped():
    assert coordinates([f"v{i % 4000}" for i in range(16000)]).shape[1] == MAX_LEVELS


def test_a_new_level_joins_the_rare_ones_or_else_is_the_mean():
    for rare in ([], ["x", "y"]):
        table = as_table(pd.DataFrame({"x": ["a", "b", "c"] * 5 + rare}))
        basis = Basis.fit(table)
        new = basis.transform(table.schema.read(pd.DataFrame({"x": ["z", None]})))
        assert (new == (basis.transform(table)[-1] if rare else 0)).all()


def test_a_part_is_transformed_as_in_the_whole():
    table = as_table(mixed_table(0)[0])
    basis, rows, columns = Basis.fit(table, 3), np.array([5, 2]), np.array([4, 2])
    assert np.diff(basis.starts).tolist() == [3, 3, 4, 3, 4, 1]
    whole = basis.transform(table)[rows][:, [13, 14, 15, 16, 6, 7, 8, 9]]
    assert np.array_equal(basis.transform(table, rows, columns), whole)
