import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

from deap_fs import CaseBase
from deap_fs.models._distance import METRICS
from tests.models.invented import mixed_cases, tablets

pytestmark = pytest.mark.filterwarnings("ignore:.*doubtful answer", "ignore:Retuning")


def named(X):
    return X.set_axis(pd.Index([f"{row:03}" for row in range(len(X))], name="code"))


@given(st.integers(0, 999), st.sampled_from([*METRICS, "numbers"]), st.booleans())
def test_after_adding_the_answers_are_those_of_a_fit_on_all_cases(seed, metric, as_text):
    X, y = mixed_cases(seed, 70, missing=0.1)
    X = X.astype(dict.fromkeys(X.select_dtypes("category"), object)) if as_text else X
    y = y + np.arange(70) / 99 if metric == "numbers" else np.where(np.arange(70) == 55, -1, y)
    weights = np.random.default_rng(seed).random((2, 4))
    base = CaseBase(weights=weights, n_neighbors=2, metric=metric.replace("numbers", "euclidean"))
    base.fit(X[:20], y[:20]).add(X[20:21], y[20:21]).add(X[21:60].iloc[:, ::-1], y[21:60])
    assert base.retrieve(X[60:]) == clone(base).fit(X[:60], y[:60]).retrieve(X[60:])


@pytest.mark.parametrize(
    "cells",
    [
        ["x", None, "x", None, "x", None],
        ["x", None, "x", None, "a", None],
        ["x", "x", "x", "x", None, "x"],
        [1, None, 1, None, 2.5, None],
        [1, None, 1, None, None, 1],
        [1, 1, 1, 1, None, 1],
    ],
)
def test_a_column_may_become_a_tick_box_or_cease_to_be_one(cells):
    X, y = pd.DataFrame({"box": cells, "size": [1, 5, 2, 7, 3, 4]}), list("ababba")
    grown = CaseBase(n_neighbors=3).fit(X[:4], y[:4]).add(X[4:], y[4:])
    assert grown.retrieve(X) == clone(grown).fit(X, y).retrieve(X)


def test_new_cases_are_scored_before_they_are_stored():
    X = pd.DataFrame({"x": [0.0, 1, 10, 11, 12, 0.4, 10.4, 9, 0.9]})
    base = CaseBase().fit(X[:5], list("aabbb")).add(X[5:], list("abaa"))
    assert (base.addition_.score, base.addition_.baseline, base.n_cases_) == (0.75, 0.25, 9)
    assert base.addition_.retune == ("it has grown by 80% since it was tuned",)
    numbers = CaseBase(index_features=[]).fit(X[:5], X["x"][:5] + 0.5).add(X[5:7], [1.5, 13.5])
    assert (numbers.addition_.score, numbers.addition_.retune) == (2, ())


def test_a_new_class_makes_retuning_due():
    X, y = tablets()
    with pytest.warns(UserWarning, match="did not see the class 'gum'"):
        CaseBase().fit(X[1:], y[1:]).add(X[:1], ["gum"])


@pytest.mark.parametrize(
    ("known", "new", "alike"),
    [
        ("'+", "+", True),
        ("corn starch", "Corn_Starch", True),
        ("lactose", "lactoze", True),
        ("caf\u00e9", "cafe", True),
        ("class 3", "class 4", False),
        ("type A", "type B", False),
        ("stage II", "stage III", False),
        ("grade B+", "grade B-", False),
        ("talc", "gum", False),
    ],
)
def test_a_new_class_is_named_and_questioned_if_it_looks_like_a_known_one(known, new, alike):
    base = CaseBase().fit([[0], [1], [2], [3]], [known, "other"] * 2)
    with pytest.warns(UserWarning, match="another spelling" if alike else "Retuning") as told:
        base.add([[1.5]], [new])
    assert (len(told), base.addition_.new_classes) == (1, (new,))
    assert base.addition_.lookalikes == ({new: known} if alike else {})


def test_new_cases_take_the_stored_spellings():
    base = CaseBase().fit(*tablets())
    base.add(pd.DataFrame({"Dose": [9], "coat": ["Film "], "age": [1]}), ["TALC"])
    (case,) = base.retrieve({"dose": 9, "coat": "film"})[0].cases
    assert (case.values["coat"], case.label, base.addition_.new_classes) == ("film", "talc", ())


def test_known_identifiers_are_refused_or_skipped_and_a_refusal_changes_nothing():
    X, y = tablets()
    X = named(X)
    base = CaseBase().fit(X[:9], y[:9])
    for rows, message in (([8, 9], "already holds '008'"), ([9, 9], "same identifier: '009'")):
        with pytest.raises(ValueError, match=message):
            base.add(X.iloc[rows], ["talc"] * 2)
    with pytest.raises(ValueError, match="need them too"):
        base.add(X[9:].reset_index(drop=True), y[9:])
    with pytest.raises(ValueError, match="lack the column 'dose'"):
        base.add(X[9:].drop(columns="dose"), y[9:])
    base.add(X[8:], y[8:], skip_known=True)
    assert (base.n_cases_, base.addition_.skipped) == (12, ("008",))
    assert base.retrieve(X[10:11])[0].cases[0].identifier == "010"


def test_without_identifiers_the_same_rows_are_not_added_twice_running():
    X, y = tablets()
    base = CaseBase().fit(X[:9], y[:9]).add(X[9:], y[9:])
    with pytest.raises(ValueError, match="added already"):
        base.add(X[9:], y[9:])


def test_saving_does_not_overwrite_the_cases_that_another_program_added(tmp_path):
    X, y = tablets()
    CaseBase().fit(X[:9], y[:9]).save(tmp_path)
    one, other = CaseBase.load(tmp_path), CaseBase.load(tmp_path)
    one.add(X[9:10], y[9:10]).save(tmp_path)
    one.add(X[10:11], y[10:11]).save(tmp_path)
    with pytest.raises(ValueError, match="has changed since"):
        other.add(X[11:], y[11:]).save(tmp_path)
    assert CaseBase.load(tmp_path).n_cases_ == 11


def test_a_case_base_of_the_first_format_is_migrated_whole_and_grows(tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "stored" / "case_base_1", tmp_path / "old")
    base = CaseBase.load(tmp_path / "old")
    base.save(tmp_path / "new")
    old, new = (json.loads((tmp_path / n / "case_base.json").read_text()) for n in ("old", "new"))
    assert (old["format"], new["format"]) == (1, 2)
    assert old["case_base"].items() <= new["case_base"].items()
    query = pd.DataFrame({"age": [4], "dose": [17], "coat": ["film"]})
    base.add(query, ["talc"]).save(tmp_path / "old")
    assert CaseBase.load(tmp_path / "old").retrieve(query)[0].cases[0].distance == 0


def test_blank_and_far_queries_are_doubted_and_ordinary_ones_seldom():
    X = np.random.default_rng(0).normal(size=(600, 4))
    base = CaseBase().fit(X[:300], X[:300, 0] > 0)
    odd = np.array([[np.nan] * 4, [0, np.nan, np.nan, np.nan], [0, 0, 0, np.nan], [0, 0, 0, 9]])
    expected = [("mostly blank",), ("mostly blank",), (), ("far from every case",)]
    assert [one.doubts for one in base.retrieve(odd)] == expected
    for method in (base.retrieve, base.predict, base.predict_proba):
        with pytest.warns(UserWarning, match="queries 1, 2 are mostly blank; query 4 is far"):
            method(odd)
    assert sum(bool(one.doubts) for one in base.retrieve(X[300:])) <= 6
