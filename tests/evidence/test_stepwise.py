"""The flexible model behind the roles, beside least squares from scratch at each step."""

import numpy as np
import pytest

from deap_fs.evidence import Stepwise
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
