import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from deap_fs import CaseBase, read_table
from deap_fs.tables._table import UNSEEN, Schema, as_table

TICKED = np.arange(30) % 3 == 0


@pytest.mark.parametrize("tick", ["x", 1, True, "yes"])
@pytest.mark.parametrize("from_file", [False, True])
def test_a_tick_box_has_two_values_in_a_stored_case_base(tick, from_file, tmp_path):
    X = pd.DataFrame({"box": [tick if on else None for on in TICKED], "n": np.arange(30) % 2})
    if from_file:
        X.to_csv(tmp_path / "t.csv", index=False)
        X = read_table(tmp_path / "t.csv")
    assert_array_equal(as_table(X).values[:, 0], TICKED)
    CaseBase().fit(X, TICKED).save(tmp_path)
    base = CaseBase.load(tmp_path)
    assert_array_equal(base.predict(X), TICKED)
    assert not base.predict(X[1:2]).any()


def test_new_rows_may_spell_out_an_empty_box():
    schema = as_table(np.array([[1], [np.nan]])).schema
    new = pd.DataFrame({"x0": [1.0, None, 0, "", 2]})
    assert_array_equal(schema.read(new).values[:, 0], [1, 0, 0, 0, UNSEEN])


def test_a_schema_stored_without_a_blank_category_keeps_its_gaps():
    schema = Schema(("box",), (("x",),))
    del schema.__dict__["dates"]
    table = schema.take(np.arange(1)).read(pd.DataFrame({"box": ["x", None]}))
    assert_array_equal(table.values[:, 0], [0, np.nan])
