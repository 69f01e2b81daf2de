"""A query is matched on what it gives, in any form, and its answer says why."""

import datetime
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import NearestNeighbors

from deap_fs import CaseBase
from tests.models.invented import mixed_cases, tablets

pytestmark = pytest.mark.filterwarnings("ignore:.*doubtful answer")


@pytest.fixture(scope="module")
def base():
    return CaseBase(weights=[3, 2, 1], n_neighbors=2).fit(*tablets())


def test_a_partial_query_gets_the_neighbours_of_its_columns_alone():
    rng = np.random.default_rng(0)
    X, weights = pd.DataFrame(rng.normal(size=(90, 5)), columns=list("abcde")), rng.random(5)
    base = CaseBase(index_features=[], weights=weights, n_neighbors=3, scale=None)
    answers = base.fit(X[:70], X["a"][:70]).retrieve(X[["d", "b"]][70:])
    points = (X * weights)[["b", "d"]].to_numpy() / np.hypot(*weights[[1, 3]])
    distances, rows = NearestNeighbors(n_neighbors=3).fit(points[:70]).kneighbors(points[70:])
    assert [[case.row for case in one.cases] for one in answers] == rows.tolist()
    np.testing.assert_allclose([[c.distance for c in one.cases] for one in answers], distances)
    assert {*answers[0].columns} == {*answers[0].cases[0].shares} == {"b", "d"}
    assert answers == base.retrieve(X[70:].assign(a=np.nan, c=None, e=" "))


@pytest.mark.parametrize("metric", ["euclidean", "hvdm", "wvdm"])
def test_a_stored_case_finds_itself_or_a_tie_by_any_of_its_columns(metric):
    X, y = mixed_cases(7, 60, n_columns=6, missing=0.1)
    queries = X.mask(np.random.default_rng(0).random(X.shape) < 0.5).dropna(how="all")
    answers = CaseBase(metric=metric).fit(X, y).retrieve(queries)
    assert {one.cases[0].distance for one in answers} == {0}


def test_every_form_of_a_query_gives_one_answer(base):
    query = {"dose": 21.5, "coat": "film"}
    typed = {" Dose": "21.5", "COAT": "Film ", "age": ""}
    forms = [query], pd.Series(query), pd.DataFrame([query]), [[21.5, "film", None]], typed
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Column|The case base")
        warnings.filterwarnings("ignore", "X does not have valid")
        assert all(base.retrieve(form) == base.retrieve(query) for form in forms)
    assert base.predict([query, {"dose": 2}]).tolist() == ["starch", "lactose"]
    assert base.retrieve([]) == []


def test_a_case_base_of_an_array_takes_a_dict_or_a_row_of_a_frame():
    base = CaseBase().fit([[0, 0], [0, 1], [5, 0], [5, 1]], list("abcd"))
    assert base.predict({"x0": 5, "x1": 1}) == base.predict(pd.Series([5, 1])) == ["d"]


def test_reasons_have_both_values_and_the_case_is_whole(base):
    case = base.retrieve({"dose": 24.5, "coat": "none"})[0].cases[0]
    assert case.values == {"dose": 25, "coat": "none", "age": None}
    assert (case.matched, case.differs) == ({"coat": "none"}, {"dose": (24.5, 25)})
    far = base.retrieve({"dose": 24.5, "coat": "none", "age": 40})[0].cases[0]
    assert list(far.differs) == ["age", "dose"]


def test_dates_are_asked_and_answered_as_dates_after_saving_too(tmp_path):
    X = pd.DataFrame({"sold": pd.date_range("2024-01-01 06:00", periods=4, freq="7D")})
    CaseBase().fit(X, list("aabb")).save(tmp_path)
    base = CaseBase.load(tmp_path)
    for day in ("2024-01-16", datetime.date(2024, 1, 16), np.datetime64("2024-01-16", "ns")):
        (case,) = base.retrieve({"sold": day})[0].cases
        assert case.differs == {"sold": (datetime.datetime(2024, 1, 16), X["sold"][2])}
    with pytest.raises(ValueError, match="holds dates, such as"):
        base.retrieve({"sold": "3/4/2024"})


def test_an_empty_tick_box_is_not_ticked_but_an_absent_one_is_unknown():
    X = pd.DataFrame({"box": ["x", None, "x", None], "size": [1, 2, 8, 9]})
    base = CaseBase(index_features=[]).fit(X, list("abcd"))
    boxes = {}, {"box": None}, {"box": False}, {"box": "X"}
    assert base.predict([{"size": 1, **box} for box in boxes]).tolist() == list("abba")


def test_a_misspelt_column_is_told_or_refused(base):
    with pytest.warns(UserWarning, match=r"no column 'dosse'.*mean 'dose'.* 1 of 3 columns: 'age'"):
        assert base.retrieve({"dosse": 21, "age": 3})[0].columns == ("age",)
    for queries in ({"dosse": 21}, pd.DataFrame({"dosse": [21]})):
        with pytest.raises(ValueError, match=r"No column of the queries.*Did you mean 'dose'"):
            base.predict(queries)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"coat": ["film"]}, "'coat' takes one value"),
        ({"dose": "1,5"}, "'dose' holds numbers"),
        ({"dose": "inf"}, "'dose' has an infinite value"),
        ({"Dose": 1, "DOSE": 2}, "Several columns"),
        (pd.Series([1, 2], ["dose", "dose"]), "Several columns"),
    ],
)
def test_a_query_that_cannot_be_read_is_refused(base, query, message):
    with pytest.raises(ValueError, match=message):
        base.retrieve(query)


def test_an_unknown_category_is_told_with_the_nearest_spelling(base):
    query = {"dose": 21, "coat": "flim"}
    for queries in ([query] * 2, pd.DataFrame([query] * 2)):
        with pytest.warns(UserWarning, match=r"in 2 rows: 'flim' \(nearest known: 'film'\)"):
            assert base.retrieve(queries)[1].cases[0].differs["coat"].query == "flim"


def test_a_blank_query_gets_the_most_average_case_and_a_doubt():
    base = CaseBase(index_features=[]).fit(pd.DataFrame({"x": [0, 1, 4, 9]}), list("abcd"))
    for one in base.retrieve([{}, {"x": None}]):
        assert (one.prediction, one.doubts, one.columns) == ("c", ("mostly blank",), ())
        assert one.cases[0].shares == one.cases[0].differs == {}


def test_far_is_judged_in_the_columns_that_are_given():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"fine": rng.random(50), "coarse": 1000 * rng.random(50)})
    base = CaseBase(index_features=[], scale=None).fit(X, X["fine"])
    queries = [{"fine": 0.5}, {"fine": 5}, {"fine": 5, "coarse": 500}]
    assert [one.doubts for one in base.retrieve(queries)] == [(), ("far from every case",), ()]


def test_a_case_base_that_has_answered_can_be_pickled(base):
    before = base.retrieve({"dose": 3})
    assert pickle.loads(pickle.dumps(base)).retrieve({"dose": 3}) == before
