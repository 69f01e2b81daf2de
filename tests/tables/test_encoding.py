import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from deap_fs.tables._encoding import SCALES, Encoder
from deap_fs.tables._table import as_table


def encode(columns, scale, new=None):
    table = as_table(pd.DataFrame(columns))
    rows = table if new is None else table.schema.read(pd.DataFrame(new))
    return Encoder.fit(table, scale).transform(rows)


@pytest.mark.parametrize(
    ("scale", "scaler"), [("standard", StandardScaler()), ("minmax", MinMaxScaler()), (None, None)]
)
@given(seed=st.integers(0, 2**32))
def test_numbers_are_filled_and_scaled_as_in_scikit_learn(scale, scaler, seed):
    rng = np.random.default_rng(seed)
    X = np.where(rng.random((30, 3)) < 0.2, np.nan, rng.normal(5, 3, (30, 3)))
    expected = make_pipeline(SimpleImputer(), scaler).fit(X[:20]).transform(X[20:])
    assert_allclose(encode(X[:20], scale, X[20:]), expected, atol=1e-12)


def test_two_categories_take_one_bit_and_more_take_one_each():
    points = encode({"two": list("nyy"), "three": list("cab")}, None)
    assert points.tolist() == [[0, 0, 0, 1], [1, 1, 0, 0], [1, 0, 1, 0]]


def test_missing_categories_get_the_training_distribution_and_unseen_ones_no_mark():
    columns = {"two": list("nyyy"), "three": list("aabc")}
    points = encode(columns, None, {"two": [None, "?"], "three": [None, "?"]})
    assert points.tolist() == [[0.75, 0.5, 0.25, 0.25], [0.75, 0, 0, 0]]


def test_every_standardised_column_has_a_total_variance_of_one():
    variance = encode({"n": [1, 5, 2, 9, 4], "c": list("aabcd")}, "standard").var(axis=0)
    assert_allclose([variance[0], variance[1:].sum()], 1)


def test_yes_and_no_are_as_far_apart_as_one_and_zero():
    words = encode({"a": ["yes", "no", "no"]}, "standard")
    assert_allclose(pdist(words), pdist(encode({"a": [1, 0, 0]}, "standard")))


@pytest.mark.parametrize("scale", SCALES)
def test_constant_and_empty_columns_add_no_distance(scale):
    empty = pd.Categorical([None] * 3, ["a", "b"])
    columns = {"tenth": [0.1, 0.1, 0.1], "gaps": [np.nan] * 3, "word": ["a"] * 3, "empty": empty}
    assert_allclose(pdist(encode(columns, scale)), 0, atol=1e-12)


def test_a_layout_gives_all_parts_the_same_coordinates():
    table = as_table(pd.DataFrame({"c": list("abcd"), "n": range(4)}))
    encoder = Encoder.fit(table.take(np.arange(2)), None, layout=table)
    assert encoder.starts.tolist() == [0, 4, 5]
    assert encoder.transform(table)[3].tolist() == [0, 0, 0, 1, 3]
