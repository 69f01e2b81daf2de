import json

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.linear_model import LogisticRegression

from deap_fs import ResampledSelector, WrapperSelector, plots
from deap_fs.doubts import hazard_notes
from deap_fs.evidence._intervals import score_interval
from deap_fs.scoring import SCORES, read_target
from deap_fs.tables import as_cases, as_target
from tests.cli.conftest import shell  # noqa: F401
from tests.study.tables import kept, normal, study
from tests.targets import cohorts


@pytest.fixture(scope="module")
def fitted():
    X, y = cohorts.cohort(200)
    groups, weights = np.arange(200) // 2, 1 + np.arange(200) % 2
    return study(adjust=["x3"]).fit(X, y, groups, weights)


def test_survival_gets_the_whole_answer_with_groups_weights_and_a_covariate(fitted):
    found, estimate = fitted.results_, fitted.estimate_
    assert found.status.tolist() == ["confirmed", "confirmed", "no evidence", "covariate"]
    assert found.effect_high["x1"] < 1 < found.effect_low["x0"]
    assert found.direction[["x0", "x1"]].tolist() == ["up", "down"]
    assert (estimate["metric"], estimate["baseline"]) == ("concordance", 0.5)
    assert estimate["covariates"] < 0.6 < estimate["interval"][0] < estimate["selected"]
    assert fitted.path_.loss_low.iloc[0] > 0


def test_the_curves_of_survival_fall_faster_for_a_higher_risk(fitted):
    lines = plots.kaplan_meier(fitted, ax=Figure().add_subplot()).get_lines()
    left = [np.interp(2, *line.get_data()) for line in lines]
    assert left[0] > left[1] > left[2]


def test_the_shell_reads_survival_and_apply_keeps_both_its_columns(shell, tmp_path):  # noqa: F811
    X, y = cohorts.cohort(100)
    X.assign(months=y["time"], fate=np.where(y["event"], "died", "lives")).to_csv(
        "t.csv", index=False
    )
    line = "select t.csv --duration months --event fate --runs 2 --jobs 1"
    assert "with --positive" in shell(line, 2).stderr
    said = shell(f"{line} --positive died --out o").stdout
    assert f"{y['event'].sum()} events (marked 'died')" in said
    assert "Survival by predicted risk" in (tmp_path / "o" / "report.html").read_text()
    result, rows = (
        json.loads((tmp_path / "o" / "result.json").read_text()),
        pd.read_csv("o/predictions.csv"),
    )
    pairs = cohorts.pairs(y, rows.predicted.to_numpy(), np.ones(100)).sum(axis=1)
    assert result["estimate"]["selected"] == pytest.approx(pairs[0] / pairs[1])
    header = shell("apply o t.csv").stdout.splitlines()[0]
    assert header.split(",") == [*result["selected"], "months", "fate"]
    assert "both --duration" in shell("select t.csv --event fate", 2).stderr
    for command in ("weigh", "index --out i", "compare"):
        for flags in ("--duration months --event fate", "--task survival"):
            assert "Survival works only" in shell(f"{command} t.csv {flags}", 2).stderr


def test_one_search_takes_a_frame_of_survival():
    X, y = cohorts.cohort(200)
    frame = pd.DataFrame({"duration": y["time"], "event": y["event"] + 1})
    search = WrapperSelector(search="forward", max_features=2, task="survival", random_state=0)
    assert kept(search.fit(X, frame)) == ["x0", "x1"]


def test_scikit_survivals_estimators_can_judge():
    models = pytest.importorskip("sksurv.linear_model")
    X, y = cohorts.cohort(100, (1.5, 0))
    for estimator in (models.CoxPHSurvivalAnalysis(), models.IPCRidge()):
        found = study(estimator=estimator, scoring="concordance").fit(X + 50, y)
        assert "x0" in kept(found)
        assert found.estimate_["selected"] > 0.75


def test_few_events_draw_a_warning():
    with pytest.warns(UserWarning, match="There are only 1[0-9] events"):
        WrapperSelector(random_state=0).fit(*cohorts.cohort(24))


def test_an_effect_that_fades_is_named_and_a_steady_one_is_not():
    X, y = cohorts.cohort(500, (1.5, 0.5), ticks=100)
    columns = np.arange(2)
    assert hazard_notes(as_cases(X, read_target(y, None, None)), columns) == []
    late = y["time"] > np.median(y["time"])
    X.loc[late, "x0"] = X.x0[late].to_numpy()[::-1]
    (note,) = hazard_notes(as_cases(X, read_target(y, None, None)), columns)
    assert "'x0'" in note
    assert "'x1'" not in note


def test_counts_are_predicted_above_zero():
    X, rng = normal(200, 3)
    y = rng.poisson(np.exp(X.x0 - 1))
    found = study(scoring="neg_mean_poisson_deviance", task="regression").fit(X, y)
    assert "x0" in kept(found)
    assert found._result.held_out.outputs.min() > 0
    assert found.estimate_["interval"][0] > found.estimate_["baseline"]


@pytest.fixture(scope="module")
def fraud():
    X, rng = normal(150, 3)
    return X, np.where(X.x0 + 0.5 * rng.normal(size=150) > 1, "fraud", "ok")


@pytest.mark.parametrize("settings", [{"judge": "linear"}, {"estimator": LogisticRegression()}])
def test_the_score_is_that_of_the_rarer_class_unless_another_is_named(fraud, settings):
    for named, label in ((None, "fraud"), ("ok", "ok")):
        found = study(scoring="average_precision", pos_label=named, **settings).fit(*fraud)
        assert found.pos_label_ == label
        assert found.estimate_["baseline"] == pytest.approx(np.mean(fraud[1] == label))


def test_an_older_recipe_keeps_the_later_class_and_says_so(fraud):
    with pytest.warns(UserWarning, match="that of the class 'ok', and not of 'fraud'"):
        assert study(preset="audited", scoring="f1").fit(*fraud).pos_label_ == "ok"


def test_a_folder_goes_on_with_the_class_that_it_began_with(fraud, tmp_path, monkeypatch):
    def positive(folder, **settings):
        found = ResampledSelector(
            n_runs=2, judge="linear", checkpoint=tmp_path / folder, **settings
        )
        return found.fit(*fraud).pos_label_

    with monkeypatch.context() as release_2:
        release_2.setattr("deap_fs.targets.Classes.with_positive", lambda self, label: self)
        assert positive("old") == "ok"
    assert [positive(folder) for folder in ("old", "new", "new")] == ["ok", "fraud", "fraud"]
    with pytest.raises(ValueError, match="positive 'fraud', not 'ok'"):
        positive("new", pos_label="ok")


def test_the_interval_is_about_the_positive_class_whatever_the_labels():
    rng = np.random.default_rng(0)
    chance = rng.random(200) ** 4
    rare, rows = rng.random(200) < chance, np.arange(200)
    first, second = (
        score_interval(SCORES["average_precision"], as_target(y), outputs, rows)
        for y, outputs in (
            (2 - rare, np.c_[chance, 1 - chance]),
            (1 * rare, np.c_[1 - chance, chance]),
        )
    )
    assert first == pytest.approx(second)
