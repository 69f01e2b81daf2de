import numpy as np
import pandas as pd
import pytest

from deap_fs._errors import InputError
from deap_fs.tables._table import as_table
from deap_fs.tables._usable import MAX_CATEGORIES, check_categories, useless_columns

ROWS = np.random.default_rng(0).permutation(60)
DIFFERENT = "a different value in every row"


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("a", [np.nan] * 60, "no values"),
        ("a", [1.5] * 60, "the same value in every row"),
        ("a", ["x"] * 60, "the same value in every row"),
        ("a", ["x", None] * 30, None),
        ("a", [f"p{row}" for row in ROWS], DIFFERENT),
        ("a", [f"p{max(row, 2)}" for row in ROWS], "a different value in nearly every row"),
        ("a", ROWS + 100, DIFFERENT),
        ("patient_id", ROWS**2, DIFFERENT),
        ("PatientId", ROWS**2, DIFFERENT),
        ("lipid", ROWS**2, None),
        ("refractive index", ROWS / 7, None),
        ("site_id", ROWS // 2, None),
        ("a", ["x", "y", "z"] + [None] * 57, None),
        ("a", [f"p{row // 2}" for row in ROWS], None),
    ],
)
def test_only_empty_constant_and_naming_columns_are_useless(name, cells, reason):
    table = as_table(pd.DataFrame({"kept": ROWS / 3, name: cells}))
    assert useless_columns(table) == ({1: reason} if reason else {})


def test_a_column_of_too_many_categories_is_named():
    table = as_table(pd.DataFrame({"town": [f"t{n}" for n in range(MAX_CATEGORIES + 1)]}))
    check_categories(as_table(pd.DataFrame({"town": ["a", "b"]})))
    with pytest.raises(InputError, match=r"'town' has .* above the limit"):
        check_categories(table)


@pytest.mark.parametrize("step", ["s", "10min", "h", "D", "B", "W", "MS", "YE"])
@pytest.mark.parametrize("form", ["dates", "text", "durations"])
def test_a_clock_is_skipped_at_any_step_with_gaps_in_any_order(step, form):
    when = pd.date_range("2001", periods=64, freq=step).delete([7, 8, 30, 41])[ROWS]
    cells = {"dates": when, "text": when.astype(str), "durations": when - when.min()}[form]
    assert "--time" in useless_columns(as_table(pd.DataFrame({"when": cells})))[0]


@pytest.mark.parametrize("days", [ROWS // 3, np.random.default_rng(0).choice(9000, 60, False)])
def test_dates_that_recur_or_are_scattered_are_kept(days):
    assert not useless_columns(as_table(pd.DataFrame({"born": pd.to_datetime(days, unit="D")})))
