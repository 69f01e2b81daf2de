import gc

import numpy as np
import pytest

from deap_fs import ResampledSelector, WrapperSelector
from deap_fs._errors import InputError
from deap_fs.fitness._base import Fitness
from deap_fs.study import _memory
from deap_fs.study._searches import SEARCHES
from tests.study.tables import planted, small

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

KINDS = [
    *((fitness, "classification") for fitness in ("pnn", "knn", "c45")),
    *((fitness, "regression") for fitness in ("pnn", "knn")),
]


def study(search="bitwise", n_runs=3, **settings):
    return ResampledSelector(
        search=search, search_params=small(search), n_runs=n_runs, random_state=0, **settings
    )


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize(("fitness", "task"), KINDS)
def test_every_search_and_fitness_finds_the_signal_in_a_mixed_table(search, fitness, task):
    X, y = planted(task)
    found = study(search, fitness=fitness).fit(X, y)
    assert found.results_.loc["signal", ["verdict", "selected"]].tolist() == ["useful", True]
    low, high = found.estimate_["interval"]
    assert found.estimate_["baseline"] < low <= found.estimate_["selected"] <= high


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("preset", ["audited", "paper"])
def test_no_run_and_no_answer_breaks_a_constraint(search, preset):
    X, y = planted(n_noise=5)
    costs = np.array([1, 2, 1, 1, 1, 3, 1])
    rules = {
        "min_features": 3,
        "max_features": 4,
        "fixed_features": ["noise 0"],
        "linked_features": [["signal", "noise 2"]],
        "costs": costs,
        "max_cost": 4,
    }
    found = study(search, 2, preset=preset, **rules).fit(X, y)
    single = WrapperSelector(search=search, search_params=small(search), **rules).fit(X, y)
    for mask in [*found._result.masks, found.support_, single.support_]:
        assert 3 <= mask.sum() <= 4
        assert mask[0]
        assert mask[1] == mask[3]
        assert costs[mask].sum() <= 4


def test_a_constant_column_goes_with_the_one_that_it_is_linked_to():
    X, y = planted()
    found = study(linked_features=[["signal", "unit"]]).fit(X.assign(unit="mg"), y)
    assert {"signal", "unit"} <= set(found.get_feature_names_out())


def test_a_wide_table_is_screened_but_keeps_its_fixed_columns():
    found = study(fixed_features=["noise 7"]).fit(*planted(n_rows=40, n_noise=300))
    assert {"signal", "noise 7"} <= set(found.get_feature_names_out())
    assert found.results_.loc["signal", "verdict"] == "useful"
    assert any("wide" in note for note in found.notes_)


def test_pure_noise_is_not_clearly_better_than_guessing():
    X, y = planted(n_noise=10)
    with pytest.warns(UserWarning, match="not clearly better than guessing"):
        found = study(n_runs=5).fit(X.filter(like="noise"), y)
    assert "useful" not in set(found.results_["verdict"])


def test_the_papers_verdicts_follow_the_frequencies():
    found = study(n_runs=None, preset="paper").fit(*planted(n_noise=10))
    assert len(found._result.masks) == 20
    assert found.estimate_ is found.p_values_ is None
    for frequency, verdict in found.results_[["frequency", "verdict"]].to_numpy():
        expected = "useful" if frequency > 0.7 else "useless" if frequency < 0.3 else "ambiguous"
        assert verdict == expected


@pytest.mark.parametrize(
    ("n_rows", "groups", "labels", "cause"),
    [
        (12, None, None, "rows"),
        (80, np.arange(80) % 4, None, "groups"),
        (80, None, ["rare"] + ["usual"] * 79, "class"),
    ],
)
def test_too_little_to_audit_never_gives_a_confident_answer(n_rows, groups, labels, cause):
    X, y = planted(n_rows=n_rows)
    with pytest.warns(UserWarning, match=f"no audit.*{cause}"):
        found = study().fit(X, labels or y, groups)
    assert set(found.results_["verdict"]) == {"ambiguous"}
    assert found.estimate_ is None


@pytest.mark.parametrize("fitness", ["pnn", "knn", "c45"])
def test_a_class_of_one_row_is_named_and_the_rest_is_audited(fitness):
    X, y = planted()
    y[0] = "odd"
    with pytest.warns(UserWarning, match="'odd' has only one row"):
        assert study(fitness=fitness).fit(X, y).estimate_["selected"] > 0.7


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda X, y: (X[:5], y[:5]), "Too few rows"),
        (lambda X, y: (X, y, np.zeros(80)), "one group"),
        (lambda X, y: (X, y * 0), "only one"),
        (lambda X, y: (X, y * 1e100), "rescale"),
        (lambda X, y: (X, y * 1e-200), "rescale"),
        (lambda X, y: (X, y.astype(str)), "too many to learn"),
        (lambda X, y: (np.ones((80, 2)), y), "No usable column"),
    ],
)
def test_a_hopeless_table_is_refused_with_the_cause(change, cause):
    with pytest.raises(InputError, match=cause):
        study().fit(*change(*planted("regression")))


def test_a_run_too_large_for_the_memory_is_refused_before_it_starts(monkeypatch, tmp_path):
    assert _memory.free_memory() > 0
    monkeypatch.setattr(_memory, "free_memory", lambda: 1000)
    with pytest.raises(InputError, match="GB of memory"):
        study(checkpoint=tmp_path / "saved").fit(*planted())
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("preset", ["audited", "guided"])
def test_columns_that_few_runs_find_together_are_selected_without_frequent_noise(preset, seed):
    X = np.random.default_rng(seed).normal(size=(600, 40))
    found = ResampledSelector(preset=preset, random_state=seed).fit(
        X, (X[:, :3] > 0).sum(axis=1) % 2
    )
    assert np.flatnonzero(found.support_).tolist() == [0, 1, 2]


def test_screening_sees_an_effect_within_pairs():
    X, y = np.random.default_rng(0).normal(size=(60, 400)), np.arange(60) % 2
    X[:, -1] += 4 * y
    found = study(n_runs=5).fit(X, y, groups=np.arange(60) // 2)
    assert found.results_.iloc[-1][["verdict", "selected"]].tolist() == ["useful", True]


def test_pure_noise_gets_no_advice_to_extract_components():
    rng = np.random.default_rng(0)
    found = study(n_runs=10).fit(rng.normal(size=(60, 4)), rng.integers(2, size=60))
    assert (found.results_["verdict"] == "ambiguous").sum() > 2
    assert not any("components" in note for note in found._result.notes)


@pytest.mark.parametrize("search", SEARCHES)
def test_a_finished_run_frees_its_fitness_without_the_collector(search):
    def count():
        return sum(issubclass(type(thing), Fitness) for thing in gc.get_objects())

    study(search).fit(*planted())  # Compiling leaves garbage of its own.
    gc.collect()
    gc.disable()
    try:
        before = count()
        study(search).fit(*planted())
        assert count() == before
    finally:
        gc.enable()
