"""The flexible model behind the roles, beside least squares from scratch at each step."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

from deap_fs.roles import Stepwise
from deap_fs.tables import as_table


def r_squared(model, terms, y):
    design = np.column_stack([np.ones(len(y)), model.train[terms].T])
    return 1 - (y - design @ np.linalg.lstsq(design, y)[0]).var() / y.var()


@pytest.mark.parametrize("start", [[], [3], [3, 4, 5], [3, 4, 7], list(range(2, 40))], ids=len)
def test_each_step_has_the_fit_of_least_squares(start):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 40))
    X[:, 7] = X[:, 3] - X[:, 4]
    y = X[:, 0] * X[:, 1] + np.abs(X[:, 2]) + X[:, 3] + 0.3 * rng.normal(size=300)
    model = Stepwise(as_table(X), np.arange(40), np.ones(300))
    first = model.plain(np.array(start, int))
    added, shares = model.select(y[:, None], np.array([39]), first)
    assert {0, 1, 2} <= set(model.columns(added)) <= set(range(39))
    expected = [r_squared(model, first + added[: k + 1], y) for k in range(len(added))]
    assert list(shares) == pytest.approx(expected)


def test_the_other_rows_get_the_terms_of_the_first_without_holding_them_all():
    rng = np.random.default_rng(0)
    first = pd.DataFrame(rng.normal(size=(100, 20))).mask(rng.random((100, 20)) < 0.05)
    first["kind"] = rng.choice(list("abc"), 100)
    table = as_table(pd.concat([first] * 101, ignore_index=True))
    tracemalloc.start()
    model = Stepwise(table, np.arange(21), np.ones(100))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    every = range(len(model.train))
    np.testing.assert_allclose(model.test(every), np.tile(model.train, 100))
    assert peak < model.test(every).nbytes / 2
