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
