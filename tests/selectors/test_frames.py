"""Polars, Arrow, sparse matrices and exact numbers give the answer that plain pandas gives."""

import datetime
import warnings
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, clone

import deap_fs
from deap_fs import FeatureWeighter, ReliefF, ResampledSelector, WrapperSelector
from deap_fs._errors import InputError
from deap_fs.tables import _foreign, as_cases, as_table, as_target
from tests.study.tables import planted

pl = pytest.importorskip("polars")
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def arrow_backed(frame):
    return pa.Table.from_pandas(frame).to_pandas(types_mapper=pd.ArrowDtype)


KINDS = {
    "polars": pl.from_pandas,
    "arrow": pa.Table.from_pandas,
    "arrow-backed": arrow_backed,
}
SERIES = {
    "polars": pl.from_pandas,
    "arrow": pa.Array.from_pandas,
    "chunked": lambda cells: pa.chunked_array([pa.Array.from_pandas(cells)]),
    "arrow-backed": lambda cells: arrow_backed(cells.to_frame("cells"))["cells"],
}
SELECTORS = [
    ReliefF(n_features_to_select=2),
    WrapperSelector(search="forward", min_features=2, max_features=2, random_state=0),
    ResampledSelector(n_runs=2, fixed_features=["colour"], random_state=0),
]


@pytest.fixture(params=KINDS.values(), ids=KINDS)
def convert(request):
    return request.param


def labels(frame):
    return list(getattr(frame, "column_names", frame.columns))


def pick(frame, names):
    return frame[names] if isinstance(frame, pd.DataFrame) else frame.select(names)


def test_every_type_of_column_is_read(convert):
    frame = pd.DataFrame(
        {
            "whole": pd.array([1, None, 3], "Int64"),
            "flag": pd.array([True, None, False], "boolean"),
            "text": ["b", None, "a"],
            "level": pd.Categorical(["low", None, "high"]),
            "day": [datetime.date(1970, 1, 2), None, datetime.date(9999, 12, 31)],
            "moment": pd.to_datetime(["1970-01-01 12:00", None, "1970-01-03 00:00"], utc=True),
            "clock": [datetime.time(6), None, datetime.time(18)],
            "span": pd.to_timedelta([1, None, 2], unit="D"),
            "price": [Decimal("1.25"), None, Decimal("2.50")],
        }
    )
    table = as_table(convert(frame))
    assert table.schema.names == tuple(frame)
    assert table.schema.n_categories.tolist() == [0, 0, 2, 2, 0, 0, 0, 0, 0]
    assert table.schema.dates == {"day", "moment", "span"}
    assert table.schema.categories[3][int(table.values[0, 3])] == "low"
    np.testing.assert_array_equal(
        np.delete(table.values, 3, axis=1),
        [[1, 1, 1, 1, 0.5, 0.25, 1, 1.25], [np.nan] * 8, [3, 0, 0, 2932896, 2, 0.75, 2, 2.5]],
    )


def test_integers_of_128_bits_and_record_batches_are_read():
    wide = pl.DataFrame({"a": pl.Series([1, 2], dtype=pl.Int128)})
    for X in (wide, pa.record_batch({"a": [1, 2]})):
        assert as_table(X).schema.names == ("a",)
        assert as_table(X).values.tolist() == [[1], [2]]


def test_a_lazy_frame_is_refused_with_advice():
    X, y = planted()
    with pytest.raises(InputError, match="collect it first"):
        ReliefF().fit(pl.from_pandas(X).lazy(), y)


@pytest.mark.parametrize("selector", SELECTORS, ids=lambda one: type(one).__name__)
def test_a_selector_gives_back_the_same_columns_in_kind(selector, convert):
    X, y = planted()
    names, frame = list(clone(selector).fit(X, y).get_feature_names_out()), convert(X)
    fitted = clone(selector).fit(frame, y)
    out = fitted.transform(frame)
    assert list(fitted.feature_names_in_) == list(X)
    assert type(out) is type(frame)
    assert out.equals(pick(frame, names))
    back = fitted.inverse_transform(out)
    assert labels(back) == list(X)
    assert pick(back, names).equals(out)
    assert not np.asarray(pick(back, [name for name in X if name not in names])).any()
    with pytest.raises(ValueError, match="same order"):
        fitted.transform(pick(frame, list(X)[::-1]))


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_set_output_gives_the_library_that_is_asked_for(convert, library):
    X, y = planted()
    selector = WrapperSelector(fixed_features=["signal", "colour"], max_features=2)
    out = selector.set_output(transform=library).fit_transform(convert(X), y)
    assert type(out).__module__.startswith(library)
    assert labels(out) == ["signal", "colour"]
    assert out["signal"].to_list() == X["signal"].to_list()
    assert out["colour"].to_list()[:3] == X["colour"].to_list()[:3]


@pytest.mark.parametrize("library", ["default", "pandas", "polars"])
def test_the_weighter_gives_a_frame(convert, library):
    X, y = planted()
    X["colour"] = X["colour"].astype(object)
    weighter = FeatureWeighter(method="relieff", audit=False, random_state=0)
    expected, frame = weighter.fit_transform(X, y), convert(X)
    out = weighter.set_output(transform=library).fit_transform(frame, y)
    wanted = type(frame).__module__ if library == "default" else library
    assert type(out).__module__.startswith(wanted)
    assert labels(out) == list(expected)
    np.testing.assert_allclose(np.asarray(out), expected)


@pytest.mark.parametrize("name", ["PNN", "Neighbors", "C45", "Linear", "Boosting", "Retrieval"])
def test_a_fitness_has_the_names_and_the_error(name, convert):
    X, y = planted()
    make = getattr(deap_fs, f"{name}Fitness")
    plain, other = (make(one, y, cv=3) for one in (X, convert(X)))
    genes = np.ones(plain.n_genes)
    assert other.feature_names == tuple(X)
    assert other(genes) == pytest.approx(plain(genes))


@pytest.mark.parametrize(
    "name",
    ["PNNClassifier", "GRNNRegressor", "C45Classifier", "WeightedNeighborsClassifier", "CaseBase"],
)
def test_a_model_predicts_the_same(name, convert):
    X, y = planted("regression" if "Regressor" in name else "classification")
    expected = getattr(deap_fs, name)().fit(X, y).predict(X)
    fitted = getattr(deap_fs, name)().fit(convert(X), pl.from_pandas(y))
    for queries in (X, convert(X)):
        assert fitted.predict(queries).tolist() == pytest.approx(expected.tolist())


def test_a_case_base_matches_the_columns_by_name(convert):
    X, y = planted()
    base = deap_fs.CaseBase().fit(convert(X), y)
    assert base.predict(convert(X[X.columns[::-1]])).tolist() == base.predict(X).tolist()


@pytest.mark.parametrize("convert", SERIES.values(), ids=SERIES)
def test_series_serve_as_target_groups_weights_and_times(convert):
    X, y = planted()
    rows = pd.Series(np.arange(len(y)))
    given = {
        "y": y.astype("category"),
        "groups": "site " + (rows % 7).astype(str),
        "sample_weight": rows.map(Decimal),
        "time": rows.map(lambda k: datetime.date(2024, 1, 1) - datetime.timedelta(k)),
    }
    cases = as_cases(X, **{name: convert(cells) for name, cells in given.items()})
    assert cases.target.labels.tolist() == y.tolist()
    assert cases.groups.tolist() == (rows % 7).tolist()
    assert cases.time.tolist() == rows[::-1].tolist()
    np.testing.assert_allclose(cases.target.weights, rows / rows.mean())


@pytest.mark.parametrize(
    "hold", [list, np.array, pd.Series, *(lambda v, f=f: f(pd.Series(v)) for f in SERIES.values())]
)
def test_decimals_are_a_quantity(hold):
    target = as_target(hold([Decimal(f"{k / 4:.2f}") for k in range(10)]))
    assert target.task == "regression"
    assert target.values.tolist() == [k / 4 for k in range(10)]


def test_exact_numbers_are_read_as_floats_would_be():
    assert as_target([1, Decimal("0.5"), Fraction(1, 4)]).values.tolist() == [1, 0.5, 0.25]
    assert as_target([Decimal(k % 2) for k in range(6)]).classes.tolist() == [0, 1]
    with pytest.raises(InputError, match="missing"):
        as_target([Decimal(1), Decimal("NaN")])


def picky(kind):
    """Make a classifier that fails the test if it is given another kind of table."""

    class Picky(ClassifierMixin, BaseEstimator):
        def cells(self, X):
            if not isinstance(X, kind):
                pytest.fail(f"The estimator got {type(X)}.")
            return X.toarray() if sparse.issparse(X) else np.asarray(X, dtype=float)

        def fit(self, X, y):
            self.classes_, cells = np.unique(y), self.cells(X)
            self.means_ = np.array([cells[y == label].mean(axis=0) for label in self.classes_])
            return self

        def predict(self, X):
            distances = ((self.cells(X)[:, None] - self.means_) ** 2).sum(axis=2)
            return self.classes_[distances.argmin(axis=1)]

    return Picky()


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas, sparse.csr_array])
@pytest.mark.parametrize("selector", [WrapperSelector(cv=2), ResampledSelector(n_runs=2)])
def test_an_estimator_gets_the_table_in_kind(selector, convert):
    X, y = planted(mixed=False)
    plain, other = (
        clone(selector).set_params(estimator=picky(type(one)), random_state=0).fit(one, y)
        for one in (X, convert(X))
    )
    pd.testing.assert_frame_equal(
        other.results_.set_axis(X.columns), plain.results_, check_names=False
    )


@pytest.mark.parametrize("search", ["forward", "guided"])
def test_a_single_search_never_makes_a_matrix_dense(search, monkeypatch, tmp_path):
    monkeypatch.setattr(_foreign, "free_memory", lambda: pytest.fail("It was made dense."))
    X, y = planted(mixed=False)
    matrix = sparse.coo_matrix(X.clip(lower=0))
    selector = WrapperSelector(
        picky(sparse.csr_matrix), search=search, max_features=1, checkpoint=tmp_path, random_state=0
    )
    out = selector.fit_transform(matrix, y)
    np.testing.assert_array_equal(out.toarray(), X[["signal"]].clip(lower=0))
    back = selector.inverse_transform(out)
    np.testing.assert_array_equal(back.toarray(), matrix.toarray() * [0, 1, 0, 0])


def test_built_in_models_read_a_sparse_matrix_if_memory_allows(monkeypatch):
    X, y = planted(mixed=False)
    scores = ReliefF().fit(sparse.csc_array(X), y).scores_
    np.testing.assert_array_equal(scores, ReliefF().fit(X, y).scores_)
    monkeypatch.setattr(_foreign, "free_memory", lambda: 1000)
    with pytest.raises(InputError, match=r"dense copy.*WrapperSelector"):
        ReliefF().fit(sparse.csc_array(X), y)


@pytest.mark.parametrize(
    "rule",
    [
        {"fixed_features": [1]},
        {"adjust": [np.int64(1)]},
        {"linked_features": [[1, 2]]},
        {"costs": dict.fromkeys(range(4), 1), "max_cost": 3},
    ],
    ids=lambda rule: next(iter(rule)),
)
def test_a_number_that_is_also_another_columns_label_draws_one_warning(rule):
    X, y = planted(mixed=False)

    def told(labels):
        with warnings.catch_warnings(record=True, action="always") as caught:
            ResampledSelector(n_runs=2, **rule).fit(X.set_axis(labels, axis=1), y)
        return [str(one.message) for one in caught if "position" in str(one.message)]

    for labels in ([1, 2, 3, 4], [1, 0, 3, 2]):
        (message,) = told(labels)
        assert next(iter(rule)) in message
    assert not told([0, 1, 2, 3])


def test_a_number_stays_a_position_and_text_is_a_label():
    X, y = planted(mixed=False)
    X.columns = [1, 2, 3, 4]
    with pytest.warns(UserWarning, match="For the column labelled 1, write '1'"):
        by_position = WrapperSelector(fixed_features=[1], max_features=1).fit(X, y)
    with warnings.catch_warnings(action="error"):
        by_label = WrapperSelector(fixed_features=["3"], max_features=1).fit(X, y)
        assert (list(by_position.transform(X)), list(by_label.transform(X))) == ([2], [3])
    with pytest.warns(UserWarning, match="in another order"):
        by_label.transform(X[[4, 3, 2, 1]])
