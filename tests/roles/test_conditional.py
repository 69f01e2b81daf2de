"""The conditional test alone, on tables whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from deap_fs.roles import confirm, worth_keeping
from deap_fs.screening import scan_columns
from deap_fs.tables import as_cases
from tests.study.tables import normal


def run(X, y, kept=None, adjust=(), block=None, **rows):
    cases, covariates = as_cases(X, y, **rows), [X.columns.get_loc(name) for name in adjust]
    strength = scan_columns(cases, covariates, "shapes").strength
    kept = np.argsort(-strength)[:5] if kept is None else X.columns.get_indexer(kept)
    return confirm(cases, strength, kept, covariates, block)


def named(X, y, **options):
    """Give the confirmed columns, and each confirmed set as a tuple."""
    found = run(X, y, **options)
    return {*X.columns[found.p_values <= 0.05], *(tuple(X.columns[one]) for one in found.sets)}


def test_a_lone_column_has_the_p_value_of_least_squares_over_its_share():
    # With both sides at plus or minus 1, the sandwich is no larger than the classical variance.
    x = np.repeat([-1.0, 1.0], 100)
    y = np.where(np.arange(200) % 100 < 62, x, -x)
    (p_value,) = run(pd.DataFrame({"x": x}), y).p_values
    assert p_value == pytest.approx(stats.linregress(x, y).pvalue / 0.8, rel=1e-6)


@pytest.mark.parametrize(
    ("form", "noise"),
    [
        (lambda X: X.x0**2, 0.5),
        (lambda X: X.x0 * X.x1, 0.4),
        (lambda X: np.exp(0.5 * (X.x0 + X.x1)), 0.5),
        (lambda X: 1.0 * (X.x0 > 0.67), 0.15),
        (lambda X: np.abs(X.x0 + X.x1), 0.3),
        (lambda X: np.maximum(X.x0, X.x1), 0.3),
    ],
    ids=["square", "product", "exponential of a sum", "step", "size of a sum", "larger of two"],
)
def test_a_noisy_form_of_real_columns_is_not_confirmed(form, noise):
    X, rng = normal(2000, 4)
    X["form"] = form(X) + noise * rng.normal(size=2000)
    found = named(X, 2 * form(X) + X.x2 + 0.5 * rng.normal(size=2000))
    assert "x2" in found
    assert found <= {"x0", "x1", "x2", ("x0", "form")}


def test_a_column_that_repeats_a_step_in_a_covariate_is_not_confirmed():
    X, rng = normal(800, 3, seed=1)
    X["age"] = rng.uniform(20, 80, 800)
    X["pension"] = (X.age > 65) + 0.15 * rng.normal(size=800)
    y = 2 * (X.age > 65) + X.x1 + 0.5 * rng.normal(size=800)
    assert named(X, y, adjust=["age"]) == {"x1"}
    assert np.isnan(run(X, y, adjust=["age"]).p_values[3])


def test_the_effects_of_a_category_with_many_levels_are_all_held_still():
    X, rng = normal(1500, 1)
    level = rng.integers(80, size=1500)
    effect = rng.normal(size=80)[level]
    X = X.assign(place=pd.Categorical(level), index=effect + 0.5 * rng.normal(size=1500))
    assert named(X, effect + rng.normal(size=1500)) == {"place"}


@pytest.mark.parametrize("n_factors", [2, 3])
def test_columns_that_work_only_together_are_confirmed(n_factors):
    X, _ = normal(400, 20)
    real = list(X.columns[:n_factors])
    assert named(X, X[real].prod(axis=1) > 0, kept=["x7", *real]) == set(real)


def test_columns_that_help_only_as_a_difference_are_confirmed():
    X, rng = normal(400, 40)
    X["x1"] = X.x0 + 0.15 * X.x1
    assert named(X, 2.5 * (X.x0 - X.x1) + rng.normal(size=400)) == {"x0", "x1"}


def test_twins_are_confirmed_only_together_and_a_far_neighbour_is_left_out():
    X, rng = normal(300, 3)
    X = X.assign(twin=np.exp(X.x0), far=X.x0 + rng.normal(size=300))
    assert named(X, X.x0 + rng.normal(size=300)) == {("x0", "twin")}


def test_linked_columns_are_confirmed_as_a_set_unless_one_is_alone():
    X, rng = normal(200, 3)
    X["twin"] = -X.x0
    y, block = X.x0 + rng.normal(size=200), np.array([0, 0, 1, 0])
    assert named(X, y, block=block) == {("x0", "x1", "twin")}
    assert named(X.drop(columns="twin"), y, block=block[:3]) == {"x0"}


def test_a_column_that_shows_only_beside_a_strong_one_is_found_in_a_wide_table():
    X, rng = normal(100, 3000)
    assert named(X, 8 * X.x5 + X.x2900 + 0.5 * rng.normal(size=100)) == {"x5", "x2900"}


def test_hundreds_of_classes():
    X, rng = normal(1500, 4)
    level = np.arange(1500) % 300
    X["x1"] += 2 * rng.normal(size=300)[level]
    assert named(X, level.astype(str)) == {"x1"}


def test_a_row_counts_by_its_weight():
    X, rng = normal(400, 3)
    is_heavy = np.arange(400) < 200
    y = np.where(is_heavy, X.x0, X.x1) + 0.5 * rng.normal(size=400)
    assert named(X, y) == {"x0", "x1"}
    assert named(X, y, sample_weight=np.where(is_heavy, 1, 0.001)) == {"x0"}


def test_pairs_are_compared_within_themselves():
    X, rng = normal(120, 4)
    groups, y = np.divmod(np.arange(120), 2)
    X = X + 4 * rng.normal(size=(60, 4))[groups]
    X["x0"] += 1.5 * y
    assert (named(X, y), named(X, y, groups=groups)) == (set(), {"x0"})


def in_groups(rng):
    groups = np.arange(300) // 10
    values = rng.normal(size=(30, 9))[groups] + 0.3 * rng.normal(size=(300, 9))
    return values, {"groups": groups}


def random_walks(rng):
    order = rng.permutation(300)
    return rng.normal(size=(300, 9)).cumsum(axis=0)[order], {"time": order}


@pytest.mark.parametrize("make", [in_groups, random_walks])
def test_dependent_noise_passes_only_if_its_layout_is_withheld(make):
    n_wrong = np.zeros(2, int)
    for seed in range(10):
        values, layout = make(np.random.default_rng(seed))
        X, y = pd.DataFrame(values[:, 1:]), values[:, 0]
        n_wrong += [bool(named(X, y, **layout)), bool(named(X, y))]
    assert n_wrong[0] <= 1 < 7 <= n_wrong[1]


def test_rare_flags_that_meet_or_miss_a_rare_class_by_chance_do_not_pass():
    y = np.arange(1000) < 30
    X = pd.DataFrame({"meets": np.isin(np.arange(1000), [0, 1]), "misses": np.arange(1000) > 950})
    assert named(X.astype(float), y) == set()


@pytest.mark.parametrize(
    ("tolerance", "kept", "wanted"), [(0.01, [], [2, 0]), (0.2, [], [2]), (0.01, [2], [0])]
)
def test_a_confirmed_column_is_worth_keeping_if_its_own_gain_is_over_the_tolerance(
    tolerance, kept, wanted
):
    # The gains are 9%, 0.3% and 90% of the whole, and all three are confirmed.
    X, rng = normal(1000, 5)
    y = X.x0 + 0.18 * X.x1 + 3.2 * X.x2 + 0.5 * rng.normal(size=1000)
    assert named(X, y) == {"x0", "x1", "x2"}
    found = worth_keeping(as_cases(X, y), np.arange(1000), np.arange(4), tolerance, kept=kept)
    assert list(found) == wanted


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(8, 60), st.integers(1, 6), st.sampled_from([0, 2, 5]))
def test_any_small_table_gets_p_values_that_ignore_units_and_the_order_of_columns(
    seed, n_rows, n_columns, n_classes
):
    X, rng = normal(n_rows, n_columns, seed)
    y = X.x0 + 0.5 * rng.normal(size=n_rows)
    y = pd.qcut(y, n_classes, labels=False).astype(str) if n_classes else y
    X = X.mask(rng.random(X.shape) < 0.1)
    X["word"], X["flag"] = (
        pd.Categorical(rng.integers(4, size=n_rows)),
        1.0 * (np.arange(n_rows) < 2),
    )
    rows = [{}, {"groups": np.arange(n_rows) // 3}, {"time": np.arange(n_rows) // 2}][seed % 3]
    found = run(X, y, **rows).p_values
    assert ((found >= 0) & (found <= 1)).all()
    other = X.assign(x0=1e12 * X.x0 + 5e12).iloc[:, ::-1]
    again = run(other, y if n_classes else 1e-15 * y, **rows).p_values
    assert again[::-1] == pytest.approx(found, rel=1e-3)
