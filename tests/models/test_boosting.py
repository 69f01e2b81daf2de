import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import log_loss, roc_auc_score

from deap_fs._errors import InputError
from deap_fs.models._binning import fit_binning
from deap_fs.models._boosting import BinnedCases, Boosting, fit_booster
from deap_fs.tables._cases import as_cases
from deap_fs.tables._table import Schema, Table, as_table
from tests.models import naive_boosting

seeded = settings(max_examples=25, deadline=None, derandomize=True, database=None)
seeds = st.integers(0, 2**31)


def mixed(seed, n_rows, n_classes):
    """A category, two numbers and a flag, all related to the target and some with gaps."""
    rng = np.random.default_rng(seed)
    level, flag = rng.integers(6, size=n_rows), rng.integers(2, size=n_rows)
    a, b = rng.normal(size=(2, n_rows))
    signal = a + b * flag + rng.normal(size=6)[level] + rng.normal(size=n_rows) / 2
    X = pd.DataFrame({"level": np.array(list("uvwxyz"))[level], "a": a, "b": b, "flag": flag})
    for name in ("level", "a"):
        X.loc[rng.random(n_rows) < 0.15, name] = np.nan
    if not n_classes:
        return as_cases(X, signal)
    return as_cases(X, signal.argsort().argsort() * n_classes // n_rows, task="classification")


def halves(cases):
    return np.arange(0, cases.n_rows, 2), np.arange(1, cases.n_rows, 2)


def validate(cases, weights=None, **options):
    binned = BinnedCases(cases, weights, Boosting(**options))
    return binned.validate(np.arange(cases.n_features), *halves(cases))


def bins_of(values, n_bins=32):
    table = Table(Schema(("x",), (None,)), np.asarray(values, dtype=float)[:, None])
    return fit_binning(table, n_bins).apply(table)[0]


@seeded
@given(seeds, st.integers(150, 300), st.sampled_from([0, 2, 3, 7]), st.integers(1, 4))
def test_agrees_with_the_naive_twin(seed, n_rows, n_classes, depth):
    cases = mixed(seed, n_rows, n_classes)
    # Uneven weights also keep two different splits from having the same gain.
    weights = np.random.default_rng(seed).uniform(0.5, 2, n_rows)
    options = {"max_rounds": 5, "max_depth": depth, "n_bins": 8, "min_leaf": 6, "patience": 2}
    binning = fit_binning(cases.table, 8)
    outputs, loss, n_rounds, gains = naive_boosting.boost(
        binning.apply(cases.table),
        binning.unordered,
        cases.target.values,
        n_classes,
        weights,
        *halves(cases),
        Boosting(**options),
    )
    result = validate(cases, weights, **options)
    assert result.n_rounds == n_rounds
    assert result.loss == pytest.approx(loss, rel=1e-4)
    assert_allclose(result.outputs, outputs, atol=1e-4)
    assert_allclose(result.gains, gains, rtol=1e-3, atol=1e-3)


@seeded
@given(seeds, st.integers(20, 400), st.sampled_from([0, 2, 5]), st.integers(1, 8))
def test_a_fitted_model_repeats_the_validation(seed, n_rows, n_classes, depth):
    cases = mixed(seed, n_rows, n_classes)
    columns = np.random.default_rng(seed).permutation(4)[: 1 + seed % 4]
    train, test = halves(cases)
    binned = BinnedCases(cases, settings=Boosting(max_depth=depth))
    result = binned.validate(columns, train, test)
    model = pickle.loads(pickle.dumps(binned.fit(columns, train, result.n_rounds)))
    assert_array_equal(model.predict(cases.table.take(test, columns)), result.outputs)


@seeded
@given(seeds, st.integers(2, 255), st.integers(1, 600), st.integers(0, 3))
def test_bins_keep_the_order_of_the_values_and_their_limit(seed, n_bins, n_rows, decimals):
    values = np.sort(np.random.default_rng(seed).standard_t(2, n_rows).round(decimals))
    bins = bins_of([*values, np.nan], n_bins).astype(int)
    assert (bins[0], bins[-1]) == (1, 0)
    assert set(np.diff(bins[:-1])) <= {0, 1}
    assert bins.max() <= n_bins
    if len(set(values)) <= n_bins:
        assert bins.max() == len(set(values))


def test_bins_are_about_equally_full():
    counts = np.bincount(bins_of(np.random.default_rng(0).lognormal(size=5600)))
    assert counts.max() <= 5600 / 28 + 1


@pytest.mark.parametrize("far", [[50.0], [-9.0, -9.1, -9.2], [8.0, 8.1, 8.3, 8.4, 1e9]])
def test_far_values_share_no_bin_with_the_rest(far):
    bins = bins_of([*np.random.default_rng(0).normal(size=5000), *far])
    assert not set(bins[:5000]) & set(bins[5000:])


def test_a_rare_value_between_two_clusters_has_its_own_bin():
    values = np.random.default_rng(0).random(10_000)
    bins = bins_of([*values[:3000], *values[3000:] + 5, 3.0])
    assert bins[-1] not in bins[:-1]


@pytest.mark.parametrize("sign", [1, -1])
def test_a_dominant_value_leaves_the_other_bins_to_the_rest(sign):
    bins = bins_of(sign * np.r_[np.zeros(9900), np.arange(1, 101)])
    assert bins[0] not in bins[9900:]
    assert bins.max() >= 28


@pytest.mark.parametrize("n_common", [1, 3])
def test_finds_twenty_rows_of_a_rare_class_among_twenty_thousand(n_common):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(20_000, 5)), rng.integers(n_common, size=20_000)
    X[:, 0] += y
    y[:20] = n_common
    X[:20, 3] += 8
    result = validate(as_cases(X, y))
    assert roc_auc_score(y[1::2] == n_common, result.outputs[:, -1]) > 0.999
    assert np.median(result.outputs[:10, -1]) > 100 * 20 / 20_000


def test_finds_a_flag_set_in_one_row_of_a_thousand():
    rng = np.random.default_rng(0)
    flag = np.arange(20_020) % 1001 == 0
    result = validate(as_cases(np.c_[rng.random(20_020), flag], 20 * flag + rng.random(20_020)))
    assert result.outputs[flag[1::2]].min() > 18


@pytest.mark.parametrize("like", [-1, 1])
def test_learns_the_side_of_missing_values(like):
    x = np.random.default_rng(0).choice([-2, -1, 1, 2], 400).astype(float)
    y = x > 0
    x[x == like] = np.nan
    assert validate(as_cases(x[:, None], y), max_depth=1).loss < 0.02


def test_one_split_takes_any_subset_of_levels_and_new_levels_go_with_the_most_rows():
    level = np.random.default_rng(0).integers(12, size=600)
    cases = as_cases(pd.DataFrame({"level": level.astype(str)}), level % 3 == 0)
    model = BinnedCases(cases, settings=Boosting(max_depth=1)).fit([0], np.arange(600), 1)
    new = cases.table.schema.read(pd.DataFrame({"level": [*map(str, range(12)), "new", None]}))
    p = model.predict(new)[:, 1]
    assert_array_equal(p == p.max(), [*(np.arange(12) % 3 == 0), False, False])
    assert len(set(p)) == 2


def test_thousands_of_meaningless_levels_gain_little():
    rng = np.random.default_rng(0)
    x = rng.normal(size=12_000)
    X = pd.DataFrame({"x": x, "code": rng.integers(4000, size=12_000).astype(str)})
    cases = as_cases(X, x + rng.normal(size=12_000) > 0)
    both, alone = validate(cases), validate(cases.take(columns=np.array([0])))
    assert both.gains[1] < 0.02 * both.gains[0]
    assert both.loss == pytest.approx(alone.loss, rel=0.01)


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_a_weight_of_two_is_a_repeated_row(n_classes):
    # Bins and `min_leaf` count rows, and `l2` is relative to the mean weight.
    rng = np.random.default_rng(0)
    X = rng.integers(5, size=(400, 3))
    y = X @ [1, 2, -1] + rng.normal(size=400)
    cases = as_cases(X, y.argsort().argsort() * n_classes // 400 if n_classes else y)
    times, own = rng.integers(3, size=400), Boosting(5, max_depth=2, min_leaf=1, l2=0)
    train, test = halves(cases)
    weighted = BinnedCases(cases, times * 1e-9, own).validate(np.arange(3), train, test)
    repeated = BinnedCases(cases, None, own).validate(
        np.arange(3), train.repeat(times[train]), test.repeat(times[test])
    )
    assert weighted.loss == pytest.approx(repeated.loss, rel=1e-5)
    assert_allclose(weighted.outputs.repeat(times[test], axis=0), repeated.outputs, atol=1e-4)


@pytest.mark.parametrize(("scale", "shift"), [(1e-100, 0), (1e100, 0), (1, 1e9)])
def test_the_units_of_the_target_do_not_matter(scale, shift):
    cases = mixed(0, 300, 0)
    X, y = cases.table.values, cases.target.values
    plain, moved = validate(as_cases(X, y)), validate(as_cases(X, y * scale + shift))
    assert moved.loss / scale**2 == pytest.approx(plain.loss, rel=0.01)
    assert_allclose(moved.gains / scale**2, plain.gains, rtol=0.05)


def test_many_classes_of_which_one_is_absent_from_training():
    rng = np.random.default_rng(0)
    y = rng.integers(25, size=2000)
    y[1] = 25
    X = np.c_[y // 5, y % 5] + rng.normal(size=(2000, 2)) / 10
    result = validate(as_cases(X, y))
    assert (result.outputs.argmax(axis=1) == y[1::2]).mean() > 0.97
    assert result.loss == pytest.approx(log_loss(y[1::2], result.outputs, labels=range(26)))


@pytest.mark.parametrize("value", [1.0, np.nan])
def test_a_column_that_says_nothing_gives_the_prior(value):
    result = validate(as_cases(np.full((40, 1), value), np.arange(40) < 10))
    assert (result.n_rounds, result.gains[0]) == (0, 0)
    assert_allclose(result.outputs, [[0.75, 0.25]] * 20, rtol=1e-6)


def test_finds_one_column_among_thousands():
    X = np.random.default_rng(0).normal(size=(70, 7000))
    assert validate(as_cases(X, X[:, 6543] > 0)).gains.argmax() == 6543


def test_threads_may_share_the_bins():
    cases = mixed(0, 2000, 3)
    binned, subsets = BinnedCases(cases), [np.arange(1 + n % 4) for n in range(12)]

    def loss(columns):
        return binned.validate(columns, *halves(cases)).loss

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(loss, subsets)) == list(map(loss, subsets))


@pytest.mark.parametrize("n_rows", [20, 300])
def test_fit_booster_learns_a_plain_rule(n_rows):
    x = np.linspace(-1, 1, n_rows)[:, None]
    model = fit_booster(as_cases(x, x[:, 0] > 0))
    assert_array_equal(model.predict(as_table([[-0.7], [0.7]])).argmax(axis=1), [0, 1])


def test_fit_booster_does_not_reward_remembering_groups():
    rng = np.random.default_rng(0)
    groups = np.arange(60).repeat(10)
    X, y = rng.normal(size=(60, 5))[groups], rng.normal(size=60)[groups]
    assert fit_booster(as_cases(X, y, groups)).n_rounds < 15 < fit_booster(as_cases(X, y)).n_rounds
    assert fit_booster(as_cases(X, y, np.zeros(600))).n_rounds > 15


@pytest.mark.parametrize(
    ("name", "value"),
    [("max_depth", 9), ("n_bins", 256), ("learning_rate", 0), ("min_leaf", 0), ("l2", -1)],
)
def test_refuses_a_setting_out_of_range(name, value):
    with pytest.raises(InputError, match=name):
        Boosting(**{name: value})
