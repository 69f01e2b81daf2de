"""The default preset: cheap models propose, a judge chooses, and the audit is nested."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import balanced_accuracy_score, fbeta_score, make_scorer, r2_score

from deap_fs import ResampledSelector
from deap_fs._errors import InputError
from deap_fs.study import _presets
from deap_fs.study.select._guided import CutPath
from deap_fs.tasks import _workers
from tests.study.tables import kept, normal, planted, study

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def falling(n_rows=1000, n_features=6):
    """Columns 0 to 3 explain 64, 16, 4 and 1 parts of 86, and noise the last part."""
    X, rng = normal(n_rows, n_features)
    return X, X.iloc[:, :4] @ [8, 4, 2, 1] + rng.normal(size=n_rows)


def test_a_line_is_judged_by_the_linear_model_and_steps_by_boosted_trees():
    X, y = falling()
    assert study().fit(X, y).judge_ == "linear"
    steps = study().fit(X, 1.5 * (X.x0 > 0) + 2.0 * (X.x1 > 0.5) * (X.x2 > -0.5) + 0.01 * X.x5)
    assert (steps.judge_, kept(steps)) == ("boosting", ["x0", "x1", "x2"])


@pytest.mark.parametrize(
    ("settings", "judge", "sees_the_square"),
    [
        ({"judge": "linear"}, "linear", False),
        ({"judge": "boosting"}, "boosting", True),
        ({"judge": "pnn"}, "pnn", True),
        ({"fitness": "additive"}, "additive", True),
        ({"fitness": "knn", "judge": "linear"}, "linear", False),
        ({"estimator": LinearRegression()}, "estimator", False),
    ],
)
def test_the_columns_serve_the_model_that_is_named(settings, judge, sees_the_square):
    half, _ = normal(150, 4)
    X = pd.concat([half, half * [1, -1, 1, 1]], ignore_index=True)  # No line fits the square.
    X[["x2", "x3"]] = np.random.default_rng(2).normal(size=(300, 2))
    found = study(**settings).fit(X, X.x0 + X.x1**2)
    assert (found.judge_, kept(found)) == (judge, ["x0", "x1"][: 1 + sees_the_square])
    assert (found.estimate_["selected"] > 0.7) == sees_the_square


@pytest.mark.parametrize(("tolerance", "size"), [(0, 4), (0.03, 3), (0.1, 2), (0.4, 1), (1, 1)])
def test_the_answer_is_the_smallest_subset_within_the_tolerance(tolerance, size):
    X, rng = normal(2000, 6)
    y = X.iloc[:, :4] @ [8, 4, 2, 1] + 4 * rng.normal(size=2000)
    assert kept(study(judge="linear", tolerance=tolerance).fit(X, y)) == list(X)[:size]


def test_the_path_has_every_size_to_24_and_reaches_all_columns():
    found = study(judge="linear").fit(*falling(n_features=40))
    path = found.path_.set_index("size")
    assert list(path.index) == [*range(1, 25), 32, 40]
    assert list(path.index) == list(map(len, path["features"]))
    assert path["features"][3] == ["x0", "x1", "x2"]
    assert list(path["score"][:4]) == pytest.approx(np.cumsum([64, 16, 4, 1]) / 86, abs=0.03)
    assert path["features"][found.support_.sum()] == kept(found)


def test_the_size_of_the_answer_has_no_cap():
    X, rng = normal(1000, 34)
    found = study(judge="linear").fit(X, X.iloc[:, :32].sum(axis=1) + rng.normal(size=1000))
    assert kept(found) == list(X)[:32]


def test_every_subset_on_the_path_keeps_the_constraints():
    rules = {
        "fixed_features": ["x5"],
        "linked_features": [["x0", "x4"]],
        "costs": [1, 9, 1, 1, 1, 1],
    }
    found = study(min_features=2, max_features=4, max_cost=5, **rules).fit(*falling(300))
    assert kept(found) == ["x0", "x2", "x4", "x5"]
    for subset in map(set, found.path_["features"]):
        assert 2 <= len(subset) <= 4
        assert subset & {"x1", "x5"} == {"x5"}
        assert ("x0" in subset) == ("x4" in subset)


def test_the_estimate_is_that_of_the_users_model_on_each_folds_own_subset(watch):
    X, y = falling(200)
    cuts = watch(CutPath, "run")
    found = study(estimator=LinearRegression()).fit(X, y)
    parts, predicted = cuts[0][1][0].folds.parts, np.zeros((2, 200))
    for task, _, cut in cuts[:-1]:
        train, test = parts[task.number]
        for row, part in enumerate([X.iloc[:, cut.chosen], X]):
            model = LinearRegression().fit(part.iloc[train], y[train])
            predicted[row, test] = model.predict(part.iloc[test])
    scores = [found.estimate_[key] for key in ("selected", "all_features")]
    assert scores == pytest.approx([r2_score(y, one) for one in predicted])


@pytest.mark.parametrize(
    ("settings", "n_features"),
    [({}, 120), ({"scoring": "f1"}, 6), ({"estimator": LogisticRegression()}, 6)],
)
def test_nothing_that_a_fold_chooses_depends_on_its_held_out_rows(settings, n_features, watch):
    X, level = falling(90, n_features)
    y, cuts = level > 3, watch(CutPath, "run")
    selector = study(n_runs=10, cv=[(np.r_[:30, 50:90], np.r_[30:50]), (np.r_[:70], np.r_[70:90])])

    def first_fold():
        cuts.clear()
        selector.set_params(**settings).fit(X, y)
        task, _, cut = cuts[0]
        return repr([task.masks.tolist(), cut.judge, cut.chosen, cut.path, cut.errors, cut.factors])

    before = first_fold()
    X.iloc[30:50] = np.random.default_rng(1).normal(5, 9, (20, n_features))
    y.iloc[30:50] = X.iloc[30:50, 5] > 5
    assert first_fold() == before


def test_one_and_two_jobs_give_one_answer(monkeypatch):
    monkeypatch.setattr(_workers, "_PAIRS_FOR_THREADS", 0)
    one, two = (study(n_runs=10, scoring="f1", n_jobs=n).fit(*planted()) for n in (1, 2))
    pd.testing.assert_frame_equal(one.results_, two.results_, check_exact=True)
    pd.testing.assert_frame_equal(one.path_, two.path_, check_exact=True)
    assert (one.estimate_, one.class_factors_) == (two.estimate_, two.class_factors_)


def test_a_finished_study_is_read_back_whole_from_its_checkpoint(tmp_path, watch):
    first = study(scoring="f1", checkpoint=tmp_path).fit(*planted())
    cuts = watch(CutPath, "run")
    second = study(scoring="f1", checkpoint=tmp_path).fit(*planted())
    assert not cuts
    pd.testing.assert_frame_equal(first.path_, second.path_, check_exact=True)
    for name in ("estimate_", "judge_", "class_factors_", "notes_"):
        assert getattr(first, name) == getattr(second, name)


@pytest.mark.parametrize(
    ("settings", "given"),
    [
        ({"judge": "linear"}, {}),
        ({"tolerance": 0.1}, {}),
        ({"scoring": "roc_auc"}, {}),
        ({"cv": 2}, {}),
        ({"adjust": ["signal"]}, {}),
        ({}, {"sample_weight": np.arange(1, 81)}),
        ({}, {"time": np.arange(80)}),
    ],
)
def test_a_checkpoint_refuses_another_setting(settings, given, tmp_path):
    study(checkpoint=tmp_path).fit(*planted())
    with pytest.raises(InputError, match="another run"):
        study(checkpoint=tmp_path, **settings).fit(*planted(), **given)


def test_a_checkpoint_goes_on_with_the_preset_that_it_recorded(tmp_path):
    first = study(preset="audited", checkpoint=tmp_path).fit(*planted())
    second = study(checkpoint=tmp_path).fit(*planted())
    assert (second.judge_, second.estimate_) == (None, first.estimate_)
    with pytest.raises(InputError, match="preset 'audited', not 'guided'"):
        study(preset="guided", checkpoint=tmp_path).fit(*planted())


@pytest.mark.parametrize(("limit", "told"), [(200, True), (300, False)])
def test_a_sample_of_the_rows_is_announced(limit, told, monkeypatch):
    guided = _presets.PRESETS["guided"]
    assert guided.max_model_rows >= 100_000
    monkeypatch.setitem(_presets.PRESETS, "guided", replace(guided, max_model_rows=limit))
    assert (
        any(f"at most {limit} of the 300" in n for n in study().fit(*falling(300)).notes_) == told
    )


def test_a_rare_class_is_reached_with_the_factors_that_are_given():
    X, _ = normal(6000, 3)
    y = np.arange(6000) % 25 == 0
    X["x0"] += 2 * y  # The best balanced accuracy is 0.84.
    found = study(scoring="balanced_accuracy").fit(X[:2000], y[:2000])
    assert "x0" in kept(found)
    assert found.estimate_["selected"] == pytest.approx(0.84, abs=0.06)
    chances = LogisticRegression().fit(X[:2000], y[:2000]).predict_proba(X[2000:])
    decided = (chances * list(found.class_factors_.values())).argmax(axis=1)
    assert balanced_accuracy_score(y[2000:], decided) > 0.79


@pytest.mark.parametrize(
    ("task", "scoring", "metric"),
    [
        (
            "classification",
            make_scorer(fbeta_score, beta=2, pos_label="yes"),
            "fbeta_score(beta=2, pos_label='yes')",
        ),
        ("regression", "neg_median_absolute_error", "neg_median_absolute_error"),
    ],
)
def test_the_estimate_has_the_users_score_and_the_usual_ones(task, scoring, metric):
    usual = {
        "classification": "accuracy balanced_accuracy roc_auc average_precision neg_log_loss",
        "regression": "r2 neg_root_mean_squared_error neg_mean_absolute_error",
    }
    found = study(scoring=scoring, judge="linear").fit(*planted(task, n_noise=1)).estimate_
    assert [found["metric"], *found["scores"]] == [metric, metric, *usual[task].split()]
    for one in found["scores"].values():
        assert one["baseline"] < one["interval"][0] <= one["selected"] <= one["interval"][1]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"judge": "forest"}, "judge must be"),
        ({"judge": LinearRegression()}, "judge must be"),
        ({"judge": "linear", "estimator": LinearRegression()}, "does not go with an estimator"),
        ({"judge": "linear", "preset": "audited"}, "judge has no effect"),
        ({"tolerance": 0.1, "preset": "paper"}, "tolerance has no effect"),
        ({"tolerance": 5}, "tolerance must be"),
        ({"tolerance": np.nan}, "tolerance must be"),
        ({"tolerance": "1%"}, "tolerance must be"),
    ],
)
def test_a_bad_setting_is_named(settings, cause):
    with pytest.raises(InputError, match=cause):
        ResampledSelector(**settings).fit(*falling(50))
