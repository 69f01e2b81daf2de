import json

import numpy as np
import pandas as pd
import pytest

from deap_fs import CaseBase, index_cases
from tests.cli.conftest import shell  # noqa: F401
from tests.study.tables import planted

SMALL = {"search_params": {"population_size": 4, "ngen": 1}}

pytestmark = pytest.mark.filterwarnings("ignore:.*doubtful answer")


def test_python_and_the_shell_build_one_case_base_and_the_audit_changes_no_weight(shell):  # noqa: F811
    X, y = planted("regression", n_rows=40)
    X.assign(unit="mg", y=y).to_csv("t.csv", index=False)
    table = pd.read_csv("t.csv", float_precision="round_trip").set_axis(range(1, 41))
    X, command = table.drop(columns="y"), "index t.csv --population 4 --generations 1 --json --out"
    result, ours = json.loads(shell(f"{command} a").stdout), index_cases(X, table["y"], **SMALL)
    assert ours.estimate_["selected"] == result["estimate"]["selected"]
    assert ours.retrieve(X) == CaseBase.load("a").retrieve(X)
    assert list(ours.skipped_) == ["unit"]
    assert ours.retrieve(X[:1])[0].cases[0].values == X.iloc[0].to_dict()
    quick = json.loads(shell(f"{command} b --no-audit").stdout)
    assert (quick["estimate"], quick["features"]) == (None, result["features"])


def test_a_skipped_column_keeps_its_place_in_an_array():
    X = np.column_stack([np.ones(20), np.full(20, np.nan), np.arange(20) / 7])
    base = index_cases(X, X[:, 2] > 1, audit=False, **SMALL)
    assert (base.weights, base.estimate_, base.score(X, X[:, 2] > 1)) == ([0, 0, 1], None, 1)


def test_a_limit_of_time_ends_a_search_that_would_never_end():
    endless = {"search_params": {"ngen": 10**9}, "audit": False}
    base = index_cases(*planted(n_rows=30), max_seconds=0.01, **endless)
    assert any("limit of 0.01 s" in note for note in base.notes_)
    with pytest.raises(ValueError, match="max_seconds"):
        index_cases(*planted(n_rows=30), max_seconds=-1)
