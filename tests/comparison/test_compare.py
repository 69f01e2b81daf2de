"""What `compare` promises each search."""

import random
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import pytest
from deap.algorithms import eaSimple
from sklearn.metrics import get_scorer
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from deap_fs import compare
from deap_fs._errors import InputError
from deap_fs.comparison import _run, _splits, _table
from deap_fs.learners import FITNESSES
from deap_fs.study import SEARCHES
from tests.study.tables import planted

pytestmark = pytest.mark.filterwarnings("ignore:.*gives the target away")

TABLE = planted(n_noise=9, mixed=False)
small = partial(compare, n_seeds=2, max_evaluations=40)


def timeless(comparison):
    return comparison.runs.drop(columns="seconds")


def guesses(population, toolbox):
    """Draws from both global states, returns nothing and never ends."""
    while True:
        n = len(population[0])
        toolbox.evaluate([random.random() < chance for chance in np.random.rand(n)])


def spy(monkeypatch, owner, name):
    """List what a function returns from now on."""
    function, returned = getattr(owner, name), []
    monkeypatch.setattr(owner, name, lambda *a: returned.append(function(*a)) or returned[-1])
    return returned


def test_every_search_spends_one_budget_unless_a_restart_would_repeat_it():
    mine = partial(eaSimple, cxpb=0.5, mutpb=1, ngen=1)
    comparison = small({"t": TABLE}, [*SEARCHES, mine, guesses], n_seeds=1, max_evaluations=200)
    runs = comparison.runs.set_index("search")
    assert list(runs.index) == [*SEARCHES, "eaSimple", "guesses"]
    finished = runs.index[runs["stopped"] == "finished"]
    assert all(name.endswith("ward") or name == "guided" for name in finished)
    assert (runs.drop(finished)["evaluations"] == 200).all()
    assert (runs.loc[["bitwise", "eaSimple"], "starts"] > 1).all()
    assert "ended within the budget" in " ".join(comparison.notes)
    assert (runs["features"].map(len) == runs["size"]).all()


@pytest.mark.parametrize(
    ("task", "scoring"),
    [("classification", None), ("classification", "roc_auc"), ("regression", "r2")],
)
def test_both_errors_are_scikit_learns_on_one_split_for_all_searches(task, scoring, monkeypatch):
    X, y = planted(task, n_noise=5, mixed=False)
    trials = spy(monkeypatch, _table.ComparedTable, "trial")
    X += np.random.default_rng(0).normal(scale=0.5, size=X.shape)
    folds = spy(monkeypatch, _table, "random_folds")
    runs = small((X, y), ["random", "pso"], scoring=scoring).runs
    kind = KNeighborsRegressor if task == "regression" else KNeighborsClassifier
    model, scorer = make_pipeline(StandardScaler(), kind(5)), get_scorer(scoring or "accuracy")
    # The first trial is a check of the settings, and the last two are of all columns.
    for run, trial, cv in zip(runs.itertuples(), trials[1:-2], folds[1:-2], strict=True):
        train, test = trial.train, trial.test
        assert np.array_equal(test, trials[1 + run.seed].test)
        assert (len(test), sorted([*train, *test])) == (24, list(range(80)))
        seen, unseen = ((X.iloc[rows][run.features], y.iloc[rows]) for rows in (train, test))
        assert run.test_error == pytest.approx(1 - scorer(model.fit(*seen), *unseen))
        inner = cross_val_score(model, *seen, cv=cv, scoring=scorer).mean()
        assert run.train_error == pytest.approx(1 - inner, abs=1e-5)
    assert not np.array_equal(trials[1].test, trials[2].test)


def test_the_test_rows_do_not_steer_the_search(monkeypatch):
    (X, y), splits = TABLE, spy(monkeypatch, _splits, "_at_random")
    before, changed = small(TABLE, "ga", n_seeds=1).runs, X.copy()
    changed.iloc[splits[0][1]] *= -30
    after = small((changed, y), "ga", n_seeds=1).runs
    assert before[["train_error", "features"]].equals(after[["train_error", "features"]])
    assert after["test_error"][0] > before["test_error"][0]


def test_a_group_is_on_one_side(monkeypatch):
    groups, splits = np.arange(80) // 4, spy(monkeypatch, _splits, "_at_random")
    small((*TABLE, groups), "random")
    assert {len(set(groups[train]) & set(groups[test])) for train, test in splits} == {0}


@pytest.mark.parametrize(
    "fitness",
    [*FITNESSES, DecisionTreeClassifier(random_state=0)],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_any_fitness_finds_the_signal_within_the_constraints(fitness):
    table = planted(mixed=isinstance(fitness, str))
    rules = {"max_features": 2, "fixed_features": ["noise 1"]}
    (run,) = small(table, "exhaustive", n_seeds=1, fitness=fitness, **rules).runs.itertuples()
    assert run.features == ["signal", "noise 1"]
    assert 0 <= run.test_error < 0.4


def test_a_loop_that_only_revisits_is_stopped_and_noted():
    def stuck(population, toolbox):
        while True:
            toolbox.map(toolbox.evaluate, population)

    comparison = small(TABLE, stuck, max_evaluations=500, population_size=3)
    assert list(comparison.runs["stopped"]) == ["revisits"] * 2
    assert "only revisited" in " ".join(comparison.notes)


def test_a_search_that_raises_is_reported_and_tried_again_next_time(tmp_path, monkeypatch):
    def fragile(population, toolbox):
        if len(population[0]) == 4:
            raise KeyError("oops")
        guesses(population, toolbox)

    tables = {"wide": TABLE, "narrow": planted(mixed=False)}
    call = partial(small, tables, [fragile, "random"], max_evaluations=7, checkpoint=tmp_path)
    with pytest.warns(UserWarning, match="'fragile' failed on table 'narrow' with seeds 0, 1: Key"):
        comparison = call()
    assert len(comparison.runs) == 6
    assert all('raise KeyError("oops")' in text for text in comparison.failures["traceback"])
    assert "failed" in comparison.to_markdown()
    assert list(comparison.ranks()["tables"]) == [1, 1]
    searched = spy(monkeypatch, _run, "_limits")
    with pytest.warns(UserWarning, match="fragile"):
        assert call().runs.equals(comparison.runs)
    assert len(searched) == 2


def test_a_seed_gives_the_same_runs_on_any_pool_and_in_any_company():
    searches, state = [guesses, "annealing", "ga"], (random.getstate(), np.random.get_state()[2])
    alone = timeless(small({"t": TABLE}, searches))
    assert (random.getstate(), np.random.get_state()[2]) == state
    with ThreadPoolExecutor(2) as pool:
        assert timeless(small({"t": TABLE}, searches, pool=pool)).equals(alone)
    assert timeless(small({"t": TABLE}, searches, n_jobs=2)).equals(alone)
    other = timeless(small({"u": planted(), "t": TABLE}, ["ga"], n_seeds=1, random_state=1))
    own = [name for name in alone if "igd" not in name]  # That is against the others' fronts.
    assert other[own].iloc[-1].equals(alone[own].iloc[-1])


def test_a_checkpoint_takes_more_seeds_and_searches_but_no_other_budget(tmp_path, monkeypatch):
    small(TABLE, ["pso"], checkpoint=tmp_path)
    searches = ["pso", ("pso", {"inertia": 0.5})]
    searched = spy(monkeypatch, _run, "_search")
    resumed = small(TABLE, searches, n_seeds=3, checkpoint=tmp_path)
    assert len(searched) == 4
    assert timeless(resumed).equals(timeless(small(TABLE, searches, n_seeds=3)))
    with pytest.raises(InputError, match="max_evaluations 40, not 41"):
        small(TABLE, ["pso"], checkpoint=tmp_path, max_evaluations=41)


def test_a_search_with_another_value_in_its_closure_is_run_again(tmp_path):
    def only(column):
        return lambda population, toolbox: toolbox.evaluate(np.arange(10) == column)

    found = [small(TABLE, only(column), checkpoint=tmp_path).runs for column in (0, 1)]
    assert [runs["features"][0] for runs in found] == [["noise 0"], ["signal"]]


@pytest.mark.parametrize("objectives", [("error", "size"), ("error", "size", "cost")])
def test_the_hypervolume_is_the_share_of_the_box_that_the_front_dominates(objectives, monkeypatch):
    costs, limits = np.arange(1.0, 11), spy(monkeypatch, _run, "_limits")
    comparison = small(TABLE, "nsga2", n_seeds=1, objectives=objectives, costs=costs)
    assert limits[0][1:] == [10, 55][: len(objectives) - 1]
    assert limits[0][0] == pytest.approx(TABLE[1].value_counts(normalize=True).min(), abs=0.02)
    box = np.random.default_rng(0).uniform(0, 1.1, (40_000, 1, len(objectives)))
    for side in ("train", "test"):
        points = comparison.fronts[[f"{side}_error", *objectives[1:]]].to_numpy() / limits[0]
        share = (points <= box).all(axis=2).any(axis=1).mean()
        assert comparison.runs[f"{side}_hypervolume"][0] == pytest.approx(share, abs=0.01)


def test_rows_without_a_target_copies_and_a_small_space_are_told():
    frame = pd.concat(planted(mixed=False), axis=1)
    frame.loc[0, "outcome"] = None
    with pytest.warns(UserWarning, match="40 of the 119 rows repeat"):
        notes = " ".join(small(pd.concat([frame, frame[40:]]), "random").notes)
    assert "1 row without a target" in notes
    assert "at most 16 subsets" in notes


def test_progress_is_shown_on_request(capsys):
    small(TABLE, "random", verbose=True)
    assert "4/4" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"searches": ["psoo"]}, "'pso'"),
        ({"searches": []}, "searches must list"),
        ({"searches": [eaSimple]}, "cxpb"),
        ({"searches": [("ga", {"rate": 1})]}, "no setting rate"),
        ({"searches": [("all", {"k": 1})]}, "no settings"),
        ({"searches": [KNeighborsClassifier()]}, "must be a selector"),
        ({"control": "gaa"}, "'ga'"),
        ({"stats": len}, "stats must be"),
        ({"reference_point": (1, 1, 1)}, "each of error, size"),
        ({"reference_point": 1}, "each of error, size"),
        ({"tables": {}}, "at least one table"),
        ({"tables": {"bad": 3}}, "Table 'bad'"),
        ({"n_seeds": 0}, "n_seeds"),
        ({"max_evaluations": None}, "needs a budget"),
        ({"test_size": 1}, "test_size"),
        ({"objectives": ("error", "cost")}, "needs costs"),
        ({"objectives": ("error", "nodes")}, "second objective"),
        ({"fitness": KNeighborsClassifier}, "fitness must be"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_refused_before_any_run(changes, message):
    with pytest.raises(InputError, match=message):
        small(**{"tables": TABLE, "searches": ["ga"], **changes})
