import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal
from sklearn.exceptions import NotFittedError

from deap_fs._errors import InputError
from deap_fs.selectors._base import TableSelector

Y = [0, 1, 1]
FRAME = pd.DataFrame(
    {
        "coat": pd.Categorical(["wax", None, "film"], ["wax", "film", "sugar"]),
        "dose": [1.5, np.nan, 2],
        "count": pd.array([1, None, 3], dtype="Int64"),
        "note": ["a", "b", "c"],
    },
    index=[7, 3, 3],
)


class Keep(TableSelector):
    def __init__(self, columns=(0, 2)):
        self.columns = columns

    def fit(self, X, y):
        self.support_ = np.isin(np.arange(self._read_cases(X, y).n_features), self.columns)
        return self


@pytest.mark.parametrize("output", ["default", "pandas"])
def test_a_frame_keeps_its_names_types_and_index(output):
    selector = Keep().set_output(transform=output)
    assert_frame_equal(selector.fit_transform(FRAME, Y), FRAME[["coat", "count"]])
    assert selector.get_feature_names_out().tolist() == ["coat", "count"]


@pytest.mark.parametrize("dtype", [np.float32, np.int8, object, str])
def test_an_array_stays_an_array_of_its_type(dtype):
    X = np.arange(9).reshape(3, 3).astype(dtype)
    selector = Keep().fit(X, Y)
    assert_array_equal(selector.transform(X), X[:, [0, 2]], strict=True)
    restored = selector.inverse_transform(X[:, [0, 2]])
    assert_array_equal(restored[:, [0, 2]], X[:, [0, 2]], strict=True)
    assert not any(restored[:, 1].tolist())


def test_an_array_becomes_a_frame_on_request():
    result = Keep().set_output(transform="pandas").fit_transform(np.eye(3), Y)
    assert_frame_equal(result, pd.DataFrame({"x0": [1.0, 0, 0], "x2": [0.0, 0, 1]}))


def test_numbers_in_a_list_with_text_stay_numbers():
    rows = [[1.5, 0, "a"], [2.5, 0, "b"], [3.5, 0, "a"]]
    assert Keep().fit_transform(rows, Y).tolist() == [[1.5, "a"], [2.5, "b"], [3.5, "a"]]


def test_the_inverse_of_a_frame_has_zeros_in_the_dropped_columns():
    selector = Keep().fit(FRAME, Y)
    restored = selector.inverse_transform(selector.transform(FRAME))
    assert_frame_equal(restored, FRAME.assign(dose=0, note=0))


@pytest.mark.parametrize("X", [FRAME, np.ones((3, 4))])
def test_an_empty_selection_warns_and_can_be_inverted(X):
    selector = Keep(()).fit(X, Y)
    with pytest.warns(UserWarning, match="No features were selected"):
        nothing = selector.transform(X)
    assert_array_equal(selector.inverse_transform(nothing), np.zeros((3, 4)))


def test_other_columns_than_those_fitted_are_refused():
    with pytest.raises(NotFittedError):
        Keep().transform(FRAME)
    selector = Keep().fit(FRAME, Y)
    with pytest.raises(ValueError, match="same order"):
        selector.transform(FRAME.iloc[:, ::-1])
    with pytest.raises(InputError, match="4 columns, but 2 were selected"):
        selector.inverse_transform(FRAME)
