from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from deap_fs.screening import _shape_test, relatedness, scan_columns
from deap_fs.stats import benjamini_hochberg, holm, normal_equivalent
from deap_fs.tables._cases import as_cases
from experiments.dependent_tables import NOISE, PLANTED

seeded = np.random.default_rng


def cases_of(X, y, groups=None, time=None, weights=None):
    return replace(as_cases(X, y, groups, sample_weight=weights), time=time)


def quick_strength(cases, covariates=()):
    return scan_columns(cases, covariates).strength


def p_values(*table, covariates=(), **more):
    return relatedness(cases_of(*table, **more), seeded(0), covariates).p_values


def test_two_valued_columns_agree_with_the_t_test():
    rng = seeded(0)
    X, y = rng.integers(2, size=(100, 8)), rng.normal(size=100)
    y += 0.8 * X[:, 0]
    scores = stats.norm.ppf(stats.rankdata(y) / 101)
    expected = [-np.log(stats.pearsonr(column, scores).pvalue) for column in X.T]
    assert scan_columns(cases_of(X, y)).alone == pytest.approx(expected, rel=0.05, abs=0.03)


@pytest.mark.parametrize(("mean", "count"), [(0.001, 1), (0.01, 2), (0.3, 5), (2, 14)])
def test_the_tail_of_a_count_is_poissons(mean, count):
    z = np.array([(count - mean) / mean**0.5])
    deviate = normal_equivalent(z, np.array([mean**-0.5]), np.array([1 / mean]))
    assert stats.norm.sf(deviate) == pytest.approx(stats.poisson.sf(count - 1, mean), rel=0.15)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=12))
def test_corrections_follow_their_definitions(values):
    p = np.array(values)
    assert benjamini_hochberg(p) == pytest.approx(stats.false_discovery_control(p))
    naive = [min(1, max(low * (p >= low).sum() for low in p[p <= own])) for own in p]
    assert holm(p) == pytest.approx(naive)


@pytest.mark.parametrize("rarity", [0.5, 0.1, 0.03])
def test_skipping_the_tails_of_unlikely_winners_changes_nothing(monkeypatch, rarity):
    rng = seeded(1)
    X = np.c_[rng.normal(size=(120, 10)), rng.random((120, 10)) < rng.random(10) / 2]
    y = rng.random(120) < rarity
    quick = p_values(X, y)
    monkeypatch.setattr(_shape_test, "_GRID", np.zeros(1))
    assert quick == pytest.approx(p_values(X, y), abs=0.002)


def test_copies_of_a_column_cost_nothing():
    rng = seeded(2)
    x = rng.normal(size=(80, 1))
    y = 0.3 * x[:, 0] + rng.normal(size=80)
    assert p_values(np.tile(x, 30), y)[0] == pytest.approx(p_values(x, y)[0], abs=0.001)


def test_a_u_shape_is_found_among_500_columns():
    X = seeded(3).normal(size=(200, 500))
    assert np.flatnonzero(p_values(X, np.abs(X[:, 0]) > 0.67) <= 0.025).tolist() == [0]


def test_rare_flags_rare_classes_and_missing_values_are_found():
    rng = seeded(4)
    X, y = rng.normal(size=(20_000, 4)), np.arange(20_000) < 20
    X[y, 0] += 2
    X[:10, 1] = np.nan
    X[:, 2] = rng.random(20_000) < 0.001
    assert (p_values(X, y) < 0.001).tolist() == [True, True, False, False]
    assert p_values(X, rng.normal(size=20_000) + 5 * X[:, 2])[2] < 1e-9


def test_small_effects_of_4000_levels_add_up():
    rng = seeded(5)
    levels = rng.integers(4000, size=(20_000, 2))
    y = 0.3 * rng.normal(size=4000)[levels[:, 0]] + rng.normal(size=20_000)
    assert (p_values(pd.DataFrame(levels).astype("category"), y) < 0.001).tolist() == [True, False]


def test_matched_pairs_are_compared_within_pairs():
    rng, y = seeded(6), np.arange(80) % 2
    X = 10 * rng.normal(size=(40, 5)).repeat(2, axis=0) + rng.normal(size=(80, 5))
    X[:, 0] += 2 * y
    assert np.flatnonzero(p_values(X, y, np.arange(80) // 2) < 0.01).tolist() == [0]


def test_weights_decide_and_a_weight_of_0_has_no_say():
    X = seeded(7).normal(size=(600, 3))
    counts = np.arange(600) < 300
    y = np.where(counts, X[:, 0], X[:, 1]) > 0
    assert (p_values(X, y, weights=counts + 0.001) < 0.01).tolist() == [True, False, False]
    assert np.array_equal(p_values(X, y, weights=1.0 * counts), p_values(X[:300], y[:300]))


def test_a_covariate_is_taken_out_and_not_tested():
    rng = seeded(8)
    z, X = rng.normal(size=(300, 1)), rng.normal(size=(300, 10))
    y = 3 * z[:, 0] ** 2 + X[:, 0] + rng.normal(size=300)
    found = relatedness(cases_of(np.c_[X + 3 * z**2, z], y), rng, [10])
    assert np.flatnonzero(found.q_values < 0.01).tolist() == [0]
    assert (found.p_values[10], found.strength[10]) == (1, 0)
    assert np.isnan(found.q_values[10])


@pytest.mark.parametrize("kind", NOISE)
def test_dependent_noise_is_seldom_related(kind):
    assert sum(p_values(*NOISE[kind](seeded(seed), 200)).min() <= 0.05 for seed in range(10)) <= 2


@pytest.mark.parametrize("kind", [kind for kind in PLANTED if kind.endswith("numbers")])
def test_a_planted_column_is_found_in_any_row_order(kind):
    cases = cases_of(*PLANTED[kind](seeded(0), 200))
    assert relatedness(cases, seeded(0)).p_values[0] <= 0.05
    backwards = cases.take(np.arange(cases.n_rows)[::-1])
    assert quick_strength(backwards) == pytest.approx(quick_strength(cases), abs=1e-6)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.integers(0, 999),
    st.sampled_from([4, 5, 9, 30, 70]),
    st.lists(st.booleans(), min_size=5, max_size=5),
)
def test_any_awkward_table_gets_proper_p_values(seed, n_rows, choices):
    rng = seeded(seed)
    grouped, timed, weighted, adjusted, classes = choices
    X = pd.DataFrame(rng.standard_cauchy((n_rows, 3))).mask(rng.random((n_rows, 3)) < 0.2)
    X = X.add_prefix("x").assign(constant=1.0, empty=np.nan, flag=rng.random(n_rows) < 0.2)
    X["level"] = pd.Categorical(rng.integers(12, size=n_rows))
    cases = cases_of(
        X,
        np.arange(n_rows) % 3 == 0 if classes else rng.normal(size=n_rows),
        rng.integers(rng.integers(1, 2 * n_rows), size=n_rows) if grouped else None,
        rng.integers(rng.integers(1, 2 * n_rows), size=n_rows) if timed else None,
        np.append(rng.integers(3, size=n_rows - 1), 1) if weighted else None,
    )
    covariates = rng.choice(7, 2, replace=False).tolist() if adjusted else []
    found = relatedness(cases, rng, covariates)
    assert np.isfinite(found.strength).all()
    assert ((found.p_values >= 0) & (found.p_values <= 1)).all()
    assert found.p_values[3:5].tolist() == [1, 1]
    assert np.array_equal(found.strength, quick_strength(cases, covariates))
