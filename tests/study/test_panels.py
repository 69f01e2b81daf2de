"""Panels with prices."""

import itertools
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deap_fs import ResampledSelector, WrapperSelector
from deap_fs._errors import InputError
from deap_fs.evaluation import Panels
from tests.cli.conftest import shell  # noqa: F401

QUICK = {"random_state": 0, "judge": "linear", "n_runs": 5}
PANELS = {"all": ["a", "b", "c"], "left": ["a", "n1"], "copy": ["b2", "n1"], "idle": ["n2"]}
PRICES = {"all": 100, "left": 10, "copy": 15.5, "idle": 1}


def table():
    """The target needs age, a and b. A cheap panel has a close copy of b."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(400, 7)), columns=["age", "a", "b", "c", "n1", "n2", "b2"])
    X["b2"] = X.b + X.b2 / 50
    return X, (X.age + X.a + X.b + rng.normal(size=400)).rename("y")


@given(st.integers(0, 1000))
def test_a_subset_costs_what_the_cheapest_of_all_covers_does(seed):
    rng = np.random.default_rng(seed)
    panels = Panels(tuple("abcde"), rng.integers(0, 9, 5) * 1.0, rng.random((5, 7)) < 0.4)
    columns = np.flatnonzero(rng.random(7) < 0.6)
    every = map(np.array, itertools.product([False, True], repeat=5))
    prices = [panels.prices[one].sum() for one in every if panels.paid_for(one)[columns].all()]
    assert panels.price(columns) == min(prices)
    assert panels.paid_for(panels.needed_for(columns))[columns].all()


def test_the_answer_is_the_cheapest_that_will_do_and_the_path_runs_over_the_price():
    found = ResampledSelector(**QUICK, panels=PANELS, panel_costs=PRICES).fit(*table())
    assert (found.panels_, found.cost_) == (["left", "copy"], 25.5)
    assert {"age", "a", "b2"} <= set(found.get_feature_names_out()) <= {"age", "a", "b2", "n1"}
    path = found.path_.set_index("cost")
    assert path.index.is_monotonic_increasing
    assert path.loc[0, "features"] == ["age"]
    assert path.loc[10, "loss_low"] > 0.1
    assert [sum(map(PRICES.get, panels)) for panels in path["panels"]] == path.index.tolist()
    assert "In no panel, and so taken to be free: age." in found.notes_


def test_free_columns_of_no_use_are_left_out():
    X, y = table()
    X = X.join(pd.DataFrame(np.random.default_rng(1).normal(size=(400, 200))).add_prefix("w"))
    found = ResampledSelector(**QUICK, panels=PANELS, panel_costs=PRICES).fit(X, y)
    assert found.panels_ == ["left", "copy"]
    assert found.support_.sum() <= 5


def test_the_users_rules_hold_at_every_price():
    rules = {"fixed_features": ["c"], "max_features": 3}
    found = ResampledSelector(**QUICK, **rules, panels=PANELS, panel_costs=PRICES).fit(*table())
    assert found.panels_ == ["all"]
    assert all("c" in one and len(one) <= 3 for one in found.path_["features"])


def test_a_panel_that_works_only_with_another_is_bought():
    X, _ = table()
    panels, prices = {name: [name] for name in X}, dict.fromkeys(X, 1)
    selector = ResampledSelector(panels=panels, panel_costs=prices, random_state=0)
    path = selector.fit(X, X.a * X.c > 0).path_.set_index("cost")
    assert path.loc[2, "panels"] == ["a", "c"]
    assert {"a", "c"} <= set(selector.panels_)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"panel_costs": None}, "go together"),
        ({"panel_costs": {"all": 1}}, "'left' needs a price"),
        ({"panel_costs": PRICES | {"idle": -1}}, "at least 0; got -1"),
        ({"panel_costs": PRICES | {"lefty": 1}}, "Did you mean 'left'"),
        ({"panels": PANELS | {"idle": ["agee"]}}, "Did you mean 'age'"),
        ({"n_features_to_select": 2}, "does not go with panels"),
        ({"preset": "audited"}, "panels has no effect"),
    ],
)
def test_bad_panels_are_refused_by_name(settings, message):
    with pytest.raises(InputError, match=message):
        ResampledSelector(**{"panels": PANELS, "panel_costs": PRICES} | settings).fit(*table())


@pytest.mark.parametrize("selector", [WrapperSelector(), ResampledSelector(**QUICK, audit=False)])
def test_costs_without_a_limit_draw_a_warning(selector):
    with pytest.warns(UserWarning, match="costs has no effect without max_cost"):
        selector.set_params(costs=[1] * 7).fit(*table())


CLEAN = "column,panel,price\na,all,100\nb,all,100\nc,all,100\na,left,10\nn1,left,10\nb2,copy,15.5\n"
TYPED = "Our prices\n\nPanel;Column;Price\nall;A;100\nAll;b;\nall;c;\n\n"
TYPED += "left;a;10\nleft;n1;10\ncopy;b2 ;15,5\n"


@pytest.mark.parametrize("text", [CLEAN, TYPED])
def test_the_shell_names_the_panels_to_buy(shell, tmp_path, text):  # noqa: F811
    pd.concat(table(), axis=1).to_csv("t.csv", index=False)
    (tmp_path / "p.csv").write_text(text)
    printed = shell("select t.csv --panels p.csv --judge linear --runs 5 --out s").stdout
    assert "Buy 2 of 3 panels, for 25.5: left, copy." in printed
    result = json.loads((tmp_path / "s/result.json").read_text())
    assert (result["panels"], result["cost"]) == (["left", "copy"], 25.5)
    assert "Buy 2 of 3 panels" in (tmp_path / "s/report.html").read_text()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "n2,left,11\n", "costs both 10"),
        (CLEAN + "agee,left,10\n", "Did you mean 'age'"),
        (CLEAN + "n2,idle,\n", "'idle' needs a price"),
        (CLEAN + "n2,idle,cheap\n", "cheap"),
        (CLEAN + "n2,idle,free\n", "correct the file itself"),
        (CLEAN.replace("price", "prize"), "'price' is not a column"),
    ],
)
def test_the_shell_refuses_a_bad_list(shell, tmp_path, text, message):  # noqa: F811
    pd.concat(table(), axis=1).to_csv("t.csv", index=False)
    (tmp_path / "p.csv").write_text(text)
    assert message in shell("select t.csv --panels p.csv", code=2).stderr


@pytest.mark.parametrize("several", [False, True])
def test_a_cheap_panel_survives_the_screen_of_a_dear_one(several):
    rng = np.random.default_rng(1)
    causes = rng.normal(size=(150, 3))
    total = causes.sum(axis=1)
    X = pd.DataFrame(np.c_[total[:, None] + 0.3 * rng.normal(size=(150, 600)), causes])
    X, y = X.add_prefix("x"), pd.DataFrame(total[:, None] + rng.normal(size=(150, 2)))
    panels, prices = {"dear": X.columns[:600], "cheap": X.columns[600:]}, {"dear": 99, "cheap": 1}
    found = ResampledSelector(**QUICK, audit=False, panels=panels, panel_costs=prices)
    assert found.fit(X, y.add_prefix("y") if several else y[0]).path_["cost"].min() == 1


@pytest.mark.parametrize("seed", range(5))
def test_a_dear_twin_of_a_cheap_column_does_not_lower_the_estimate(seed):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(240, 6))).add_prefix("x")
    X, y = X.assign(twin=X.x0), X.x0 + X.x1 + 0.7 * rng.normal(size=240)
    panels, prices = {"a": ["x0"], "b": ["x1"], "c": ["twin"]}, {"a": 100, "b": 5, "c": 1}
    found = ResampledSelector(**QUICK | {"random_state": seed}, panels=panels, panel_costs=prices)
    estimate = found.fit(X, y).estimate_
    assert found.panels_ == ["b", "c"]
    assert estimate["selected"] == pytest.approx(estimate["all_features"], abs=0.02)
