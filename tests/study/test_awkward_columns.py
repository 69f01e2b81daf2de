"""The shape of a column must not decide the answer."""

import numpy as np
import pytest

from tests.study.tables import kept, normal, study, useful

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize("judge", [None, "pnn", "linear"])
def test_one_wild_value_does_not_hide_its_column(judge):
    X, _ = normal(200, 5)
    y = X.x2 > 0
    X.loc[7, "x2"] = 1e6
    found = study(judge=judge).fit(X, y)
    assert kept(found) == ["x2"]
    assert found.estimate_["selected"] > 0.9


def test_a_log_normal_column_serves_as_well_as_its_logarithm():
    X, rng = normal(500, 5)
    y = X.x2 + 0.5 * rng.normal(size=500)  # The best R² is 0.8.
    found = study().fit(np.exp(3 * X), y)
    assert kept(found) == useful(found) == ["x2"]
    assert found.estimate_["selected"] > 0.72


def test_a_flag_in_one_row_of_a_thousand_is_kept():
    X, rng = normal(20_000, 4)
    X["x2"] = 1 * (np.arange(20_000) % 1000 == 500)
    found = study().fit(X, 5 * X.x2 + rng.normal(size=20_000))
    assert kept(found) == useful(found) == ["x2"]


def test_a_u_shape_is_found_among_500_columns():
    X, _ = normal(200, 500)
    found = study().fit(X, X.x321.abs() > 0.67)
    assert useful(found) == found.path_["features"][0] == ["x321"]
    assert found.results_.loc["x321", "role"] == "needed"
    assert len(kept(found)) <= 2


def test_thousands_of_levels_without_an_effect_are_left_out():
    X, rng = normal(6000, 3)
    y = X.x1 + rng.normal(size=6000)  # The best R² is 0.5.
    found = study().fit(X.assign(shop=rng.integers(4000, size=6000).astype(str)), y)
    assert (kept(found), useful(found), found.skipped_) == (["x1"], ["x1"], {})
    assert found.estimate_["all_features"] > 0.45


def test_the_common_levels_among_thousands_are_used():
    X, rng = normal(6000, 3)
    shop = np.where(
        rng.random(6000) < 0.5, rng.integers(10, size=6000), rng.integers(4000, size=6000)
    )
    found = study().fit(X.assign(shop=shop.astype(str)), 2 * (shop < 5) + rng.normal(size=6000))
    assert kept(found) == useful(found) == ["shop"]


def test_a_column_that_helps_only_by_luck_is_seldom_kept():
    n_extra = 0
    for seed in range(8):
        X = np.random.default_rng(seed).normal(size=(200, 5))
        y = X[:, 0] + X[:, 1] > 0
        X[:, 0] = X[:, 0] > 0
        support = study().fit(X, y).support_
        assert support[:2].all()
        n_extra += support[2:].sum()
    assert n_extra <= 4
