"""The measures of a front."""

import moocore
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deap_fs import compare
from deap_fs.comparison._fronts import Box
from tests import naive
from tests.study.tables import planted

pytestmark = pytest.mark.filterwarnings("ignore:.*gives the target away")

X, y = planted(n_noise=9, mixed=False)
X.insert(0, "constant", 1.0)


def latest(mask):
    return np.flatnonzero(mask)[-1]


@pytest.fixture(scope="module")
def plain():
    options = {"n_seeds": 2, "max_evaluations": 60, "population_size": 8}
    entrants, objectives = ["nsga2", "random"], ("error", "size")
    return compare((X, y), entrants, objectives=objectives, reference_point=(1, 1), **options)


def fronts_of(comparison, side):
    """Give each run, its front and its seed's pooled fronts, with the size as a share."""
    for run in comparison.runs.itertuples():
        pool = comparison.fronts[comparison.fronts["seed"] == run.seed]
        points = pool[[f"{side}_error", "size"]].to_numpy() / (1, X.shape[1])
        yield run._asdict(), points[pool["search"] == run.search], points


@pytest.mark.parametrize("side", ["train", "test"])
def test_with_a_reference_point_hypervolume_and_igd_are_the_plain_ones(plain, side):
    for run, own, pool in fronts_of(plain, side):
        assert run[f"{side}_hypervolume"] == pytest.approx(moocore.hypervolume(own, ref=(1, 1)))
        best = np.array([*naive.pareto_front(map(tuple, pool))])
        nearest = np.linalg.norm(best[:, None] - own, axis=2).min(axis=1)
        assert run[f"{side}_igd"] == pytest.approx(nearest.mean())
    assert "reference point (1, 1)" in plain.to_markdown()


@pytest.mark.parametrize("side", ["train", "test"])
def test_hypervolume_and_igd_are_pymoos(plain, side):
    igd, hv = (pytest.importorskip(f"pymoo.indicators.{name}") for name in ("igd", "hv"))
    for run, own, pool in fronts_of(plain, side):
        best = np.array([*naive.pareto_front(map(tuple, pool))])
        assert run[f"{side}_igd"] == pytest.approx(igd.IGD(best)(own))
        assert run[f"{side}_hypervolume"] == pytest.approx(hv.HV(ref_point=np.ones(2))(own))


def test_the_test_rows_cannot_choose_a_lucky_subset():
    train, test = np.array([[0.3, 0.2], [0.1, 0.6]]), np.array([[0.1, 0.2], [0.5, 0.6]])
    box = Box(np.ones(2), np.ones(2), 1.0)
    assert box.hypervolume(test) == pytest.approx(0.8 * 0.9)
    assert box.chosen_hypervolume(train, test) == pytest.approx(0.4 * 0.9 + 0.4 * 0.5)


@given(st.integers(0, 999), st.integers(1, 12), st.sampled_from([2, 3]))
def test_where_test_and_training_errors_agree_so_do_the_hypervolumes(seed, n, n_objectives):
    points = np.random.default_rng(seed).integers(7, size=(n, n_objectives)).astype(float)
    box = Box.scaled([5] * n_objectives)
    assert box.chosen_hypervolume(points, points) == pytest.approx(box.hypervolume(points))


@pytest.mark.parametrize("penalty", [0, 0.02])
def test_the_hypervolume_on_the_way_is_that_of_a_run_with_that_budget(penalty):
    def run(budget):
        return compare((X, y), "random", n_seeds=1, max_evaluations=budget, penalty=penalty)

    steps = run(50)._result.hypervolumes.set_index("evaluations")["train_hypervolume"]
    for budget in (4, 16, 50):
        assert steps[budget] == pytest.approx(run(budget).runs["train_hypervolume"][0])


def test_an_objective_of_the_users_sees_all_the_tables_columns(tmp_path):
    options = {"n_seeds": 1, "max_evaluations": 40, "checkpoint": tmp_path}
    fronts = compare((X, y), "nsga2", objectives=("error", latest), **options).fronts
    assert list(fronts["latest"]) == [list(X).index(names[-1]) for names in fronts["features"]]

    def changed(mask):
        return 1

    changed.__name__ = "latest"
    with pytest.raises(ValueError, match="changed: latest"):
        compare((X, y), "nsga2", objectives=("error", changed), **options)
