"""All columns and selectors as entrants, and what every entrant records."""

from functools import partial

import numpy as np
import pytest
from deap import tools
from deap.algorithms import eaSimple
from sklearn.feature_selection import (
    RFECV,
    SelectFromModel,
    SelectKBest,
    SequentialFeatureSelector,
    f_classif,
)
from sklearn.linear_model import Lasso, RidgeClassifier
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import ExtraTreeClassifier

from deap_fs import ReliefF, ResampledSelector, compare
from tests.study.tables import planted

pytestmark = pytest.mark.filterwarnings("ignore:.*gives the target away")

TABLE = X, y = planted(n_noise=9, mixed=False)
HALVES = [(np.arange(50), np.arange(50, 80))]
small = partial(compare, n_seeds=2, max_evaluations=40, population_size=8)


def everything(population, toolbox):
    toolbox.evaluate([1] * len(population[0]))


def test_all_columns_is_in_every_summary_but_in_the_tests_only_if_named():
    unnamed, named = small(TABLE, [everything, "ga"]), small(TABLE, [everything, "all"])
    assert set(unnamed.runs["search"]) == set(unnamed.ranks()["search"]) == {"everything", "ga"}
    assert list(named.wilcoxon()["against"]) == ["all"]
    for comparison in (unnamed, named):
        means = comparison.summary().set_index("search").filter(regex="error|size|volume")
        assert list(means.loc["all"]) == list(means.loc["everything"])
        assert "| all |" in comparison.to_markdown()


def test_a_search_that_is_labelled_all_does_not_pass_for_all_columns():
    sizes = small(TABLE, {"all": "forward"}).summary().set_index("search")["size_mean"]
    assert sizes["all"] < sizes["all 2"] == 10


def test_a_selector_is_fitted_on_the_training_rows_alone():
    runs = small(TABLE, [(SelectKBest(f_classif), {"k": 4})], n_seeds=1, outer_cv=HALVES).runs
    on_training, on_all = (SelectKBest(k=4).fit(X[:n], y[:n]).get_support() for n in (50, 80))
    assert runs["features"][0] == list(X.columns[on_training]) != list(X.columns[on_all])
    assert runs["evaluations"][0] == 0


def test_our_selectors_and_a_pipeline_can_enter():
    study = ResampledSelector(preset="audited", fitness="linear", n_runs=2)
    lasso = make_pipeline(StandardScaler(), SelectFromModel(Lasso(0.3)))
    entrants = [ReliefF(n_features_to_select=1), study, lasso]
    runs = small(planted("regression", mixed=False), entrants, n_seeds=1).runs
    assert list(runs["features"]) == [["signal"]] * 3


def test_an_unseeded_selector_gets_the_runs_seed_and_a_changed_one_is_run_again(tmp_path):
    def chosen(most, **options):
        selector = SelectFromModel(ExtraTreeClassifier(), threshold=0, max_features=most)
        return list(small(TABLE, selector, outer_cv=HALVES, **options).runs["features"])

    first, second = chosen(3)
    assert first != second
    assert chosen(3, checkpoint=tmp_path) == [first, second]
    assert list(map(len, chosen(2, checkpoint=tmp_path))) == [2, 2]


def test_a_selector_that_keeps_nothing_is_scored_as_a_guess():
    comparison = small(TABLE, SelectKBest(k=0), n_seeds=1, outer_cv=HALVES)
    assert comparison.runs["test_error"][0] == pytest.approx(np.mean(y[50:] != y[:50].mode()[0]))
    assert "constant guess" in " ".join(comparison.notes)


def test_a_selector_that_breaks_the_constraints_has_failed():
    with pytest.warns(UserWarning, match="3 columns break the comparison's constraints"):
        assert small(TABLE, SelectKBest(k=3), max_features=2).runs.empty


def test_a_search_can_read_its_training_rows_and_no_others():
    def reads(population, toolbox):
        rows, target = toolbox.data()
        assert rows.equals(X[:50])
        assert list(target) == list(y[:50])
        toolbox.evaluate(rows.columns == "signal")

    assert list(small(TABLE, reads, outer_cv=HALVES).runs["features"]) == [["signal"]] * 2


def test_stats_work_for_every_entrant_and_outlast_a_checkpoint(tmp_path):
    def no_stats(population, toolbox):
        while True:
            toolbox.map(toolbox.evaluate, toolbox.population(n=8))

    def steps(population, toolbox):
        yield population

    stats = tools.Statistics(lambda one: (one.fitness.values[0], sum(one)))
    stats.register("means", np.mean, axis=0)
    stats.register("n", len)
    stopped = partial(eaSimple, cxpb=0.5, mutpb=1, ngen=999)
    entrants = ["ga", "annealing", stopped, no_stats, steps, "all", SelectKBest(k=2)]
    call = partial(small, {"t": TABLE}, entrants, n_seeds=1, stats=stats, checkpoint=tmp_path)
    logbooks = call().logbooks
    assert [log[0]["n"] for log in logbooks.values()] == [8, 1, 8, 8, 1, 1, 1]
    for log in logbooks.values():
        assert [size for _, size in log.select("means")] == log.select("size")
    assert logbooks["t", "no_stats", 0].select("evaluations") == [8, 16, 24, 32, 40]
    assert len(logbooks["t", "eaSimple", 0]) > 3
    assert call().logbooks == logbooks


def test_an_entrants_own_stats_come_first_and_may_have_chapters():
    stats = tools.MultiStatistics(genes=tools.Statistics(list))
    stats.register("all", list)
    mine = partial(eaSimple, cxpb=0.5, mutpb=1, ngen=2, stats=stats)
    comparison = small(TABLE, [("pso", {"stats": stats}), mine], stats=tools.Statistics())
    for log in comparison.logbooks.values():
        genes = np.array(log.chapters["genes"][-1]["all"])
        assert log[-1]["diversity"] == pytest.approx((genes != genes[:, None]).mean() * 8 / 7)
    assert "genes.all" in comparison.to_csv("logbooks")


def test_a_selectors_own_splitter_gets_the_groups():
    forward = SequentialFeatureSelector(RidgeClassifier(), n_features_to_select=1, cv=GroupKFold(2))
    entrants = [
        RFECV(RidgeClassifier(), cv=GroupKFold(2)),
        make_pipeline(StandardScaler(), forward),
    ]
    comparison = small((X, y, np.arange(len(X)) // 8), entrants, n_seeds=1)
    assert (len(comparison.runs), len(comparison.failures)) == (2, 0)


def test_a_negative_objective_asks_for_a_reference_point():
    negative = partial(small, TABLE, ["random"], objectives=("error", lambda mask: -mask.sum()))
    assert "reference_point=" in " ".join(negative().notes)
    assert "reference_point=" not in " ".join(negative(reference_point=(1, 0)).notes)
