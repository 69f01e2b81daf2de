import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_array_equal

from deap_fs._errors import InputError
from deap_fs.tables._table import UNSEEN, as_table

NAN = np.nan


def test_categories_keep_their_declared_order_and_text_is_sorted():
    size = pd.Categorical(["big", None, "small"], ["small", "medium", "big"])
    table = as_table(pd.DataFrame({"size": size, "coat": ["wax", "film", None], "n": [1, 2, 3]}))
    assert table.schema.categories == (("small", "medium", "big"), ("film", "wax"), None)
    assert_array_equal(table.schema.n_categories, [3, 2, 0])
    assert_array_equal(table.values, [[2, 1, 1], [NAN, 0, 2], [0, NAN, 3]])


@pytest.mark.parametrize("dtype", ["Int64", "Float32", "boolean", object, "int64[pyarrow]"])
def test_nullable_columns_are_numbers_with_gaps(dtype):
    table = as_table(pd.DataFrame({"a": pd.Series([1, None, 0], dtype=dtype), "b": [1, 2, 3]}))
    assert table.schema.categories == (None, None)
    assert_array_equal(table.values[:, 0], [1, NAN, 0])


@pytest.mark.parametrize(
    "cells",
    [
        pd.to_datetime(["1970-01-03", None]),
        pd.to_datetime(["1970-01-03", None], utc=True),
        pd.to_timedelta([2, None], unit="D"),
        [datetime.date(1970, 1, 3), None],
    ],
)
def test_dates_count_in_days(cells):
    assert_array_equal(as_table(pd.DataFrame({"when": cells})).values, [[2], [NAN]])


def test_a_list_of_rows_may_mix_numbers_and_text():
    table = as_table([[1.5, "b"], [2.5, "a"]])
    assert table.schema.names == ("x0", "x1")
    assert_array_equal(table.values, [[1.5, 1], [2.5, 0]])


@given(arrays(float, (4, 3), elements=st.floats(-1e9, 1e9) | st.just(NAN)))
def test_arrays_frames_and_lists_give_the_same_private_copy(X):
    X = np.vstack([X, [[1] * 3, [2] * 3]])  # With two values, no column is a tick box.
    for form in (X, np.asfortranarray(X), pd.DataFrame(X, copy=False), X.tolist()):
        values = as_table(form).values
        assert_array_equal(values, X)
        assert values.flags.c_contiguous
        assert values.flags.writeable
        assert not np.shares_memory(values, X)


def test_new_rows_are_coded_by_label_and_may_hold_unseen_categories():
    schema = as_table(pd.DataFrame({"coat": ["film", "wax"]})).schema
    new = pd.DataFrame({"coat": pd.Categorical(["wax", "sugar", None], ["wax", "sugar"])})
    assert_array_equal(schema.read(new).values, [[1], [UNSEEN], [NAN]])


def test_take_keeps_names_with_their_columns():
    table = as_table(pd.DataFrame({"a": [1, 2], "b": ["u", "v"], "c": [5, 6]}))
    part = table.take(np.array([1]), np.array([2, 1]))
    assert (part.schema.names, part.schema.categories) == (("c", "b"), (None, ("u", "v")))
    assert_array_equal(part.values, [[6, 1]])


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (np.array([[1, 2], [3, np.inf]]), "'x1' has an infinite value in row 2"),
        (pd.DataFrame({"a": [-1e200]}), "'a' has a value too large"),
        (pd.DataFrame({"a": [np.inf], "b": ["u"]}), "'a' has an infinite value in row 1"),
        (pd.DataFrame([[1, 2]], columns=[1, "1"]), "Several columns are called '1'"),
        (pd.DataFrame({"a": [1j]}), "Complex"),
        (pd.DataFrame({"a": [{"b": 1}]}), "'a' holds something other than numbers"),
    ],
)
def test_a_bad_table_is_refused_with_the_place(X, message):
    with pytest.raises(InputError, match=message):
        as_table(X)


def test_text_in_a_numeric_column_of_new_rows_is_named():
    schema = as_table(pd.DataFrame({"dose": [1.0]})).schema
    with pytest.raises(InputError, match="'dose' holds numbers, but row 3 has 'high'"):
        schema.read(pd.DataFrame({"dose": ["2", None, "high"]}))
