"""Several outcomes, served by one subset."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold

from deap_fs import ResampledSelector, plots, process_pool
from deap_fs._errors import InputError
from tests.cli.conftest import shell  # noqa: F401

QUICK = {"random_state": 0, "judge": "linear", "n_runs": 5}


def table(n_rows=300):
    """x0 serves all, and each outcome has one column of its own. Each lacks other rows."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(n_rows, 12))).add_prefix("x")
    noise = rng.normal(size=(3, n_rows)) / 2
    y = pd.DataFrame(
        {
            "dose": X.x0 + X.x1 + noise[0],
            "sick": np.where(X.x0 - X.x2 + noise[1] > 0.5, "yes", "no"),
            "cost": 1e6 * (X.x0 + X.x3 + noise[2]),
        }
    )
    y.loc[:59, "dose"], y.loc[40:89, "sick"] = np.nan, None
    return X, y


@pytest.fixture(scope="module")
def fitted():
    return ResampledSelector(**QUICK).fit(*table())


def test_one_subset_serves_all_and_each_outcome_confirms_its_own(fitted):
    assert fitted.support_[:4].all()
    assert fitted.support_.sum() <= 5
    each = fitted.estimate_["targets"]
    confirmed = {name: one["confirmed"] for name, one in each.items()}
    assert confirmed == {"dose": ["x0", "x1"], "sick": ["x0", "x2"], "cost": ["x0", "x3"]}
    assert [(one["metric"], one["rows"]) for one in each.values()] == [
        ("r2", 240),
        ("accuracy", 250),
        ("r2", 300),
    ]
    assert all(one["interval"][0] > one["baseline"] for one in each.values())


def test_under_a_limit_no_outcomes_own_column_gives_way_to_one_of_no_use():
    found = ResampledSelector(random_state=0, n_runs=5, max_features=2).fit(*table())
    assert found.support_[:4].sum() == 2


def test_older_fields_describe_the_first_outcome_and_a_role_is_the_strongest(fitted):
    found, first = fitted.results_, fitted.estimate_["targets"]["dose"]
    assert fitted.estimate_["selected"] == first["selected"]
    assert found["effect"].equals(found["effect:dose"])
    assert found.loc["x2", ["role", "role:dose", "role:sick"]].tolist() == [
        "needed",
        "unproven",
        "needed",
    ]
    assert found["p_needed"].equals(found.filter(like="p_needed:").min(axis=1))
    assert set(found.loc["x0":"x3", "status"]) == {"confirmed"}


def test_outcomes_share_their_folds_and_keep_groups_whole():
    X, y = table()
    groups = np.arange(300) // 5
    found = ResampledSelector(**QUICK).fit(X, y, groups)._result.outcomes
    folds = pd.DataFrame(
        {name: pd.Series(one.held_out.folds, one.held_out.rows) for name, one in found.items()}
    )
    assert folds.notna().equals(y.notna())
    assert (folds.stack().groupby(lambda key: groups[key[0]]).nunique() == 1).all()


def test_a_pool_and_a_checkpoint_change_nothing(fitted, tmp_path):
    with process_pool(2) as pool:
        first = ResampledSelector(**QUICK, pool=pool, checkpoint=tmp_path).fit(*table())
    log = tmp_path / "checkpoint.log"
    lines = log.read_bytes().splitlines(keepends=True)
    log.write_bytes(b"".join(lines[: 3 * len(lines) // 4]))
    resumed = ResampledSelector(**QUICK, checkpoint=tmp_path).fit(*table())
    assert first.estimate_ == resumed.estimate_ == fitted.estimate_
    X, y = table()
    with pytest.raises(InputError, match="cost"):
        ResampledSelector(**QUICK, checkpoint=tmp_path).fit(X, y.assign(cost=-y.cost))


def test_the_users_estimator_splits_and_size_hold_for_an_array_of_outcomes():
    X, y = table()
    cv = KFold(3, shuffle=True, random_state=0)
    selector = ResampledSelector(Ridge(), cv=cv, n_features_to_select=3, n_runs=3, random_state=0)
    selector.fit(X, y[["dose", "cost"]].to_numpy())
    assert selector.get_feature_names_out().tolist() == ["x0", "x1", "x3"]
    assert [one["selected"] > 0.8 for one in selector.estimate_["targets"].values()] == [True] * 2


def test_survival_can_be_one_of_the_outcomes_and_is_doubted_if_not_declared():
    X, y = table()
    failure = np.random.default_rng(1).exponential(size=300) / np.exp(X.x5)
    y = y[["cost"]].assign(duration=failure.clip(upper=2), event=failure < 2)
    each = ResampledSelector(**QUICK, task="survival").fit(X, y).estimate_["targets"]
    assert (each["duration"]["metric"], each["duration"]["confirmed"]) == ("concordance", ["x5"])
    with pytest.warns(UserWarning, match="took them for two outcomes"):
        ResampledSelector(**QUICK, audit=False).fit(X, y)


def test_an_outcome_that_nothing_predicts_is_named_and_costs_few_columns():
    X, y = table()
    y["luck"] = np.random.default_rng(2).normal(size=300)
    with pytest.warns(UserWarning, match="For 'luck': "):
        found = ResampledSelector(**QUICK).fit(X, y)
    assert found.support_[:4].all()
    assert found.support_.sum() <= 6


@pytest.mark.parametrize(
    ("settings", "change", "message"),
    [
        ({"preset": "audited", "judge": None}, {}, "only 'guided' takes several"),
        ({"scoring": "roc_auc"}, {}, "For the outcome 'dose'"),
        ({"pos_label": "maybe"}, {}, "no outcome of two classes has that label"),
        ({}, {"cost": np.nan}, "'cost': No row has a value"),
        ({}, {"cost": pd.Series(np.arange(10) / 3)}, "'cost': There can be no audit"),
    ],
)
def test_what_cannot_be_done_is_refused_by_name(settings, change, message):
    X, y = table()
    with pytest.raises(InputError, match=message):
        ResampledSelector(**QUICK | settings).fit(X, y.assign(**change))


def test_the_shell_gives_pythons_answer_and_predictions_for_each(shell, fitted, tmp_path):  # noqa: F811
    X, y = table()
    X.join(y).rename(columns={"sick": "<b>sick"}).to_csv("t.csv", index=False)
    command = "select t.csv --target dose --target <b>sick --target cost --judge linear --runs 5"
    printed = shell(f"{command} --out s").stdout
    assert f"Keep {fitted.support_.sum()} of 12 columns." in printed
    assert "Outcome '<b>sick'" in printed
    result = json.loads((tmp_path / "s/result.json").read_text())
    assert (result["target"], result["task"], result["rows"]) == ("dose", "regression", 300)
    rows = pd.read_csv("s/predictions.csv").query("outcome == 'cost'")
    again = r2_score(rows["cost"], rows["predicted"].astype(float))
    assert result["estimate"]["targets"]["cost"]["selected"] == pytest.approx(again)
    assert fitted.estimate_["targets"]["cost"]["selected"] == pytest.approx(again)
    page = (tmp_path / "s/report.html").read_text()
    assert "<b>sick" not in page
    assert page.count('<section id="outcome-') == 3
    header = shell("apply s t.csv").stdout.splitlines()[0].split(",")
    assert header == [*fitted.get_feature_names_out(), "dose", "<b>sick", "cost"]


def with_survival(events):
    X, y = table()
    rng = np.random.default_rng(1)
    failure, end = rng.exponential(size=300) / np.exp(X.x4), rng.uniform(0, 3, 300)
    return X, pd.DataFrame(
        {
            "sick": (X.x2 + rng.normal(size=300) > 0).astype(int),
            "cost": y.cost,
            "duration": np.minimum(failure, end),
            "event": np.where(failure <= end, *events),
        }
    )


def test_survival_among_several_has_its_curves_and_lends_its_p_values(tmp_path):
    found = ResampledSelector(**QUICK, task="survival").fit(*with_survival((1, 0)))
    found.report(tmp_path / "report.html")
    assert "Survival by predicted risk" in (tmp_path / "report.html").read_text()
    assert len(plots.kaplan_meier(found).lines) == 3
    each = found.results_.filter(like="p_alone:")
    assert each.loc["x4"].iloc[0] > 0.01 > found.results_.loc["x4", "p_alone"]
    assert found.results_["p_alone"].tolist() == each.min(axis=1).tolist()


def test_a_label_that_two_outcomes_have_does_not_turn_the_events_round():
    with pytest.raises(InputError, match="usually marks a censored row"):
        ResampledSelector(**QUICK, task="survival", pos_label=1).fit(*with_survival((2, 1)))
