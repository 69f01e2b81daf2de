import csv
import io

import pandas as pd
import pytest

from deap_fs.report._spreadsheet import as_csv


@pytest.mark.parametrize("dtype", [object, "category", "string", "string[pyarrow]"])
def test_formulas_are_disarmed_and_all_else_is_kept(dtype):
    labels = pd.Series(["=1+1", "-1", None, "a\r=b", "é"], dtype=dtype)
    frame = pd.DataFrame({"@name": labels, "n": [-1.5, 2, 3, 4, 5]})
    rows = list(csv.reader(io.StringIO(as_csv(frame).decode(), newline="")))
    assert [row[0] for row in rows] == ["'@name", "'=1+1", "-1", "", "a\r=b", "é"]
    assert rows[1][1] == "-1.5"
    assert frame.iloc[0, 0] == "=1+1"
