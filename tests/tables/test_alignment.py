import numpy as np
import pandas as pd
import pytest

from deap_fs.tables import as_target
from deap_fs.tables._alignment import index_doubt, quantity_doubt

RNG = np.random.default_rng(0)


@pytest.mark.parametrize(
    "index",
    [range(4), list("abca"), [1, "a", None, 2.5], pd.MultiIndex.from_product([[1, 2], ["a", "b"]])],
)
def test_the_same_index_in_another_order_is_doubted(index):
    X, y = pd.DataFrame({"x": range(4)}, index), pd.Series(range(4), index)
    assert index_doubt(X, y, None, y.to_numpy()) is None
    assert "X and y have the same index" in index_doubt(X, y.iloc[::-1])
    assert "groups" in index_doubt(X, y, None, y.iloc[::-1])


def test_another_index_or_none_is_not_doubted():
    X = pd.DataFrame({"x": range(3)}, [5, 3, 9])
    assert index_doubt(X, pd.Series(range(3))) is None
    assert index_doubt(X.to_numpy(), X.x.iloc[::-1]) is None


@pytest.mark.parametrize(
    ("y", "doubted"),
    [
        (RNG.integers(100, 900, 200), True),
        (RNG.integers(1, 26, 500) * 50, True),
        (RNG.poisson(12, 500), True),
        (RNG.integers(11, size=200), False),
        (RNG.integers(26, size=2000), False),
        (RNG.choice([200, 301, 403, 404, 500], 200), False),
        (RNG.integers(100, 900, 200).astype(str), False),
    ],
)
def test_amounts_are_doubted_as_classes_but_codes_are_not(y, doubted):
    assert ("--task" in (quantity_doubt(as_target(y, "classification")) or "")) == doubted
    assert quantity_doubt(as_target(y, "regression")) is None
