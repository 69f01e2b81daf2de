"""The default preset: cheap models rank the columns, and one held-out curve chooses."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import balanced_accuracy_score, fbeta_score, make_scorer, r2_score
from sklearn.pipeline import make_pipeline

from deap_fs import ResampledSelector
from deap_fs._errors import InputError
from deap_fs.study import _presets
from deap_fs.study.select import _workflow
from deap_fs.study.select._tasks import SearchHalves
from deap_fs.study.select.curve import _chooser
from deap_fs.study.select.curve._rankings import Rank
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
    steps = study().fit(X, 1.5 * (X.x0 > 0) + 2.0 * (X.x1 > 0.5) * (X.x2 > -0.5))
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
    assert kept(found)[:32] == list(X)[:32]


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


def refitted(model, X, y, parts, subsets):
    predicted = np.zeros(len(y))
    for (train, test), columns in zip(parts, subsets, strict=False):
        part = X.iloc[:, columns]
        predicted[test] = model.fit(part.iloc[train], y[train]).predict(part.iloc[test])
    return predicted


def test_the_estimate_and_the_path_are_those_of_the_users_model_on_each_folds_own_subset(watch):
    X, y = falling(200)
    calls = watch(_workflow, "explain")
    found = study(estimator=LinearRegression()).fit(X, y)
    proposed, choice = calls[0][0], calls[0][1][0]
    parts = proposed.study.folds.parts[:-1]

    def score(subsets):
        return r2_score(y, refitted(LinearRegression(), X, y, parts, subsets))

    whole, path = score([range(6)] * 2), found.path_.set_index("size")
    assert found.estimate_["selected"] == pytest.approx(score([c.chosen for c in choice.cuts]))
    assert found.estimate_["all_features"] == pytest.approx(whole)
    assert path["held_out"][2] == pytest.approx(score([[0, 1]] * 2))
    assert path["loss"].to_numpy() == pytest.approx(whole - path["held_out"].to_numpy())
    assert path["loss_low"][2] > 0 == path["loss_low"][6] == path["loss_high"][6]


@pytest.mark.parametrize(("settings", "n_features"), [({}, 120), ({"scoring": "f1"}, 6)])
def test_no_ranking_of_a_fold_depends_on_its_held_out_rows(settings, n_features, watch):
    X, level = falling(90, n_features)
    y, rankings = level > 3, watch(Rank, "run")
    selector = study(n_runs=6, cv=[(np.r_[:30, 50:90], np.r_[30:50]), (np.r_[:70], np.r_[70:90])])

    def first_fold():
        rankings.clear()
        selector.set_params(judge="linear", **settings).fit(X, y)
        return {name: ranking.tolist() for name, ranking in rankings[0][2].items()}

    before = first_fold()
    X.iloc[30:50] = np.random.default_rng(1).normal(5, 9, (20, n_features))
    y.iloc[30:50] = X.iloc[30:50, 5] > 5
    assert first_fold() == before


def test_a_fold_takes_the_size_that_is_best_on_the_other_folds(watch):
    """x1 matters in the first two of three folds, and works against the model in the third."""
    X, rng = normal(300, 2)
    y = 3 * X.x0 + X.x1 * np.repeat([1, 1, -1], 100) + 0.1 * rng.normal(size=300)
    extra = np.r_[:100], np.r_[100:200], np.r_[200:300]
    cv = [(extra[1], extra[0]), (extra[0], extra[1]), (extra[0], extra[2])]
    curves = watch(_chooser, "cut_curves")
    study(n_runs=3, judge="linear", cv=cv).fit(X, y)
    assert curves[0][2] == [0, 0, 1, 0]


def test_a_size_that_is_asked_for_has_the_columns_and_the_score_of_the_path():
    X, y = falling(300)
    path = study(judge="linear", adjust=["x5"]).fit(X, y).path_.set_index("size")
    found = study(judge="linear", adjust=["x5"], n_features_to_select=2).fit(X, y)
    assert kept(found) == path["features"][3] == ["x0", "x1", "x5"]
    assert found.estimate_["selected"] == pytest.approx(path["held_out"][3])


def test_a_size_that_is_asked_for_is_met_exactly_among_linked_columns():
    found = study(judge="linear", linked_features=[["x1", "x4"]], n_features_to_select=2)
    assert kept(found.fit(*falling(300))) == ["x0", "x2"]


def test_without_the_audit_there_are_no_runs_and_only_a_subset(watch, tmp_path):
    runs = watch(SearchHalves, "run")
    found = study(audit=False, judge="linear", tolerance=0.03).fit(*falling(300))
    assert (kept(found), found.estimate_, runs) == (["x0", "x1", "x2"], None, [])
    assert found.path_["score"].notna().all()
    assert found.path_["held_out"].isna().all()
    found.report(tmp_path / "report.html")
    assert "x2" in (tmp_path / "report.html").read_text()


def test_a_single_split_is_estimated_with_a_choice_from_inner_folds():
    X, y = falling(300)
    found = study(judge="linear", tolerance=0.03, cv=[(np.r_[:200], np.r_[200:300])]).fit(X, y)
    model = LinearRegression().fit(X.iloc[:200, :3], y[:200])
    assert kept(found) == ["x0", "x1", "x2"]
    assert found.estimate_["selected"] == pytest.approx(
        model.score(X.iloc[200:, :3], y[200:]), 1e-3
    )


def test_a_pair_that_works_only_together_is_found_among_many_columns():
    X, _ = normal(400, 600)
    found = study(judge="boosting").fit(X, X.x17 * X.x500 > 0)
    assert found.path_.set_index("size")["features"][2] == ["x17", "x500"]
    assert {"x17", "x500"} <= set(kept(found))


def test_an_estimator_is_fitted_at_some_sizes_only_and_not_where_it_fails():
    model = make_pipeline(PCA(3), LinearRegression())
    found = study(estimator=model).fit(*falling(120, 9))
    assert list(found.path_["size"]) == list(range(3, 10))
    assert any("sizes 7 are read off" in note for note in found.notes_)


def test_with_many_classes_the_pnn_judges():
    X, _ = normal(400, 3)
    found = study().fit(X, pd.qcut(X.x1, 40).astype(str))
    assert (found.judge_, kept(found)) == ("pnn", ["x1"])


def test_one_and_two_jobs_give_one_answer(monkeypatch):
    monkeypatch.setattr(_workers, "_PAIRS_FOR_THREADS", 0)
    one, two = (study(n_runs=10, scoring="f1", n_jobs=n).fit(*planted()) for n in (1, 2))
    pd.testing.assert_frame_equal(one.results_, two.results_, check_exact=True)
    pd.testing.assert_frame_equal(one.path_, two.path_, check_exact=True)
    assert (one.estimate_, one.class_factors_) == (two.estimate_, two.class_factors_)


def test_a_finished_study_is_read_back_whole_from_its_checkpoint(tmp_path, watch):
    first = study(scoring="f1", checkpoint=tmp_path).fit(*planted())
    cuts = watch(_workers, "_run_task")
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
        ({"n_features_to_select": 1}, {}),
        ({"audit": False}, {}),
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
    found = study(scoring=scoring, judge="linear").fit(*planted(task, 240, 1)).estimate_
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
        ({"n_features_to_select": 2, "preset": "paper"}, "n_features_to_select has no effect"),
        ({"audit": False, "preset": "audited"}, "audit has no effect"),
        ({"audit": "no"}, "audit must be"),
        ({"n_features_to_select": 0}, "n_features_to_select must be"),
        ({"n_features_to_select": 7}, "allow 1 to 6"),
        ({"n_features_to_select": 1, "fixed_features": [0, 1]}, "allow 2 to 6"),
        ({"n_features_to_select": 1, "linked_features": [range(3), range(3, 6)]}, "no subset of"),
        ({"tolerance": 5}, "tolerance must be"),
        ({"tolerance": np.nan}, "tolerance must be"),
        ({"tolerance": "1%"}, "tolerance must be"),
    ],
)
def test_a_bad_setting_is_named(settings, cause):
    with pytest.raises(InputError, match=cause):
        ResampledSelector(**settings).fit(*falling(50))


@pytest.mark.parametrize("scoring", ["f1", "balanced_accuracy", "roc_auc"])
def test_the_path_agrees_with_the_estimate_at_a_fixed_size_and_at_all_columns(scoring):
    X, rng = normal(300, 6)
    y = np.where(X.x0 + X.x1 + rng.normal(size=300) > 1.7, "sick", "well")
    found = study(scoring=scoring, n_features_to_select=2).fit(X, y)
    held_out, estimate = found.path_["held_out"].tolist(), found.estimate_
    assert held_out[1] == pytest.approx(estimate["selected"])
    assert (held_out[-1], found.path_["loss"].iloc[-1]) == (estimate["all_features"], 0)
    if scoring != "roc_auc":
        (note,) = (one for one in found.notes_ if "predict 'sick' where" in one)
        assert 0.05 < float(note.split()[-1].rstrip(".")) < 0.5


@pytest.mark.parametrize(("n_rows", "is_sampled"), [(600, False), (700, True)])
def test_a_note_tells_when_the_runs_see_only_a_sample(n_rows, is_sampled):
    notes = study(judge="linear", n_runs=5).fit(*falling(n_rows)).notes_
    assert any("runs on samples of 500 rows" in note for note in notes) == is_sampled
