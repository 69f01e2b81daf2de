"""The parts of the conditional test, each against a plain computation."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from deap_fs.roles import Neighbours
from deap_fs.roles._forward import Forward, whitener
from deap_fs.roles._rows import f_ratio
from deap_fs.tables import as_table
from tests.study.tables import normal


def error(values, terms, targets):
    design = values[terms].T
    return ((values[targets].T - design @ np.linalg.lstsq(design, values[targets].T)[0]) ** 2).sum()


@pytest.mark.parametrize("seed", range(3))
def test_forward_steps_are_those_of_refitting_every_candidate(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(14, 14)) @ rng.normal(size=(14, 50))
    targets, allowed, chosen = [12, 13], [0, 1, 2, 3, 5, 6, 7, 8, 9], [10, 11]
    model = Forward(values @ values.T, np.isin(np.arange(14), allowed), 14)
    model.start(np.array(chosen))
    model.extend(np.array(targets), 0.1, 20)
    while rest := [term for term in allowed if term not in chosen]:
        best = min(rest, key=lambda term: error(values, [*chosen, term], targets))
        if error(values, [*chosen, best], targets) >= 0.9 * error(values, chosen, targets):
            break
        chosen.append(best)
    assert model.chosen == chosen
    assert len(chosen) > 2
    assert model.left[targets].sum() == pytest.approx(error(values, chosen, targets))


def test_the_f_of_a_category_is_that_of_an_analysis_of_variance():
    rng = np.random.default_rng(0)
    level, y = rng.integers(4, size=60), rng.normal(size=60)
    marks, centred = (one - one.mean(axis=1)[:, None] for one in (np.eye(4)[level].T, y[None]))
    marks, centred = (whitener(one @ one.T) @ one for one in (marks, centred))
    wanted = stats.f_oneway(*(y[level == k] for k in range(4))).statistic
    assert f_ratio(marks @ centred.T, 59) == pytest.approx((wanted, 3, 56))


def test_neighbours_are_found_whatever_their_kinds():
    X, rng = normal(1000, 2)
    level = rng.integers(5, size=1000)
    X = X.assign(
        word=pd.Categorical(level),
        cube=X.x0**3,
        blurred=X.x0 + 1.3 * rng.normal(size=1000),
        code=np.array([3, 0, 4, 1, 2])[level],
        coarse=pd.Categorical(level // 2),
        square=X.x1**2,
        noise=rng.normal(size=1000),
    )
    found = Neighbours.of(as_table(X), np.arange(3), np.arange(3, 9))
    assert found.shares[0, :2] == pytest.approx([1, 1 / (1 + 1.3**2)], abs=0.05)
    assert found.shares[2, 2:4] == pytest.approx([1, 1])
    assert [list(kept) for _, kept in found.covering()] == [[0], [0], [2], [2], [1], []]
    assert set(found.swaps()) == {(0, 3), (2, 5), (2, 6), (1, 7)}
    assert list(found.nearest(np.array([0, 3]))) == [4]
