import itertools
import tracemalloc
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, special, stats
from threadpoolctl import threadpool_limits

from deap_fs.screening import _rank_test, relatedness, scan_columns
from deap_fs.tables._cases import as_cases
from tests.filters.mixed_tables import mixed_table


def association(cases):
    return scan_columns(cases, depth="ranks").strength


def max_t_p_values(cases, rng, n_shuffles):
    with patch.object(_rank_test, "N_SHUFFLES", n_shuffles):
        return relatedness(cases, rng, depth="ranks").p_values


def naive_span(values, nominal, groups):
    cells = pd.Series(values)
    block = pd.get_dummies(cells, dtype=float) if nominal else cells.rank().to_frame()
    block = block.mask(cells.isna(), axis=0)
    means = block.fillna(block.mean()).fillna(0).groupby(groups).mean().to_numpy()
    if not means.size:
        return means
    axes, lengths, _ = linalg.svd(means - means.mean(axis=0), full_matrices=False)
    return axes[:, lengths > 1e-8]


def naive_spans(cases):
    groups = np.arange(cases.n_rows) if cases.groups is None else cases.groups
    columns = zip(cases.table.values.T, cases.table.schema.n_categories, strict=True)
    target = naive_span(cases.target.values, cases.target.n_classes, groups)
    return [naive_span(*column, groups) for column in columns], target


def naive_scores(columns, target):
    statistics = np.array([(len(target) - 1) * np.sum((c.T @ target) ** 2) for c in columns])
    freedom = np.array([column.shape[1] * target.shape[1] for column in columns])
    return -stats.chi2.logsf(statistics, np.maximum(freedom, 1))


def p_values(cases, n_shuffles=999):
    return max_t_p_values(cases, np.random.default_rng(0), n_shuffles)


@given(st.integers(0, 2**32), st.integers(0, 7), st.booleans(), st.integers(2, 40))
def test_association_equals_a_naive_twin(seed, n_classes, grouped, n_rows):
    rng = np.random.default_rng(seed)
    y = rng.integers(n_classes, size=40) if n_classes else rng.normal(size=40).round(1)
    groups = rng.integers(12, size=40) if grouped else None
    cases = as_cases(mixed_table(rng, 40), y, groups).take(np.arange(n_rows))
    assert_allclose(association(cases), naive_scores(*naive_spans(cases)), atol=1e-7)


def test_a_number_against_classes_is_the_kruskal_wallis_test():
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=50)
    x = y + rng.integers(4, size=50)
    expected = stats.kruskal(*(x[y == c] for c in range(3))).pvalue
    assert_allclose(association(as_cases(x[:, None], y)), -np.log(expected))


def test_very_strong_columns_keep_their_order():
    rng = np.random.default_rng(0)
    y = rng.normal(size=5000)
    X = y[:, None] + rng.normal(size=(5000, 4)) * [0, 0.05, 0.1, 1]
    z = np.sqrt(4999) * np.array([stats.spearmanr(x, y).statistic for x in X.T])
    assert_allclose(association(as_cases(X, y)), -np.log(2) - special.log_ndtr(-z), rtol=1e-9)


@pytest.mark.parametrize("y", [[0, 0, 1, 1, 2, 2], [0.1, 0.5, 0.2, 0.9, 1.3, 0.7]])
@pytest.mark.parametrize("rows_in_a_group", [1, 3])
def test_p_values_approach_those_of_all_permutations(y, rows_in_a_group):
    groups = np.repeat(np.arange(6), rows_in_a_group)
    X = mixed_table(np.random.default_rng(1), len(groups))[["real", "colour", "flag"]]
    cases = as_cases(X.assign(signal=groups), np.array(y)[groups], groups)
    columns, target = naive_spans(cases)
    orders = itertools.permutations(range(6))
    strongest = np.array([naive_scores(columns, target[list(order)]).max() for order in orders])
    exact = [np.mean(strongest >= score - 1e-9) for score in naive_scores(columns, target)]
    assert_allclose(p_values(cases, 9999), exact, atol=0.015)


def test_a_perfect_column_gets_the_smallest_p_value_and_a_constant_gets_one():
    y = np.arange(60) % 3
    X = pd.DataFrame({"n": y, "c": pd.Categorical(y), "same": 0.1, "word": "a", "empty": np.nan})
    assert p_values(as_cases(X, y), 99).tolist() == [0.01, 0.01, 1, 1, 1]


def test_a_shuffle_that_ties_counts_against_the_column():
    # Whichever row is the odd one out, it has a category to itself.
    cases = as_cases(pd.DataFrame({"id": list("abcdefg")}), [1, 0, 0, 0, 0, 0, 0])
    assert p_values(cases).tolist() == [1]


def test_a_target_with_the_same_mean_in_every_group_gives_no_evidence():
    y = np.arange(20) % 2
    cases = as_cases(np.c_[y, np.arange(20)], y, np.arange(20) // 2)
    assert (association(cases).tolist(), p_values(cases).tolist()) == ([0, 0], [1, 1])


def test_blocks_and_threads_do_not_change_the_p_values(monkeypatch):
    rng = np.random.default_rng(0)
    cases = as_cases(mixed_table(rng, 300), rng.integers(3, size=300), rng.integers(99, size=300))
    expected = p_values(cases)
    monkeypatch.setattr(_rank_test, "_CELLS", 900)
    with threadpool_limits(1):
        assert_array_equal(p_values(cases), expected)


def test_a_column_of_thousands_of_categories_is_tested_in_little_memory():
    rng = np.random.default_rng(0)
    town = np.where(rng.random(4000) < 0.3, 9999, np.arange(4000))
    X = pd.DataFrame({"id": np.arange(4000), "town": town}).astype("category")
    cases = as_cases(X, (town == 9999) ^ (rng.random(4000) < 0.1))
    tracemalloc.start()
    p = p_values(cases, 99)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert p[1] == 0.01 < 0.05 < p[0]
    assert peak < 4000**2 * 8 / 2


def heavy_tails(rng):
    return as_cases(rng.standard_cauchy((40, 20)), rng.standard_cauchy(40))


def rare_binary(rng):
    return as_cases(rng.random((80, 20)) < 0.05, np.arange(80) < 8)


def mixed_columns(rng):
    return as_cases(mixed_table(rng, 40), rng.integers(3, size=40))


def constant_in_groups(rng):
    groups = np.repeat(np.arange(30), rng.integers(1, 15, size=30))
    return as_cases(rng.normal(size=(30, 20))[groups], rng.integers(2, size=30)[groups], groups)


def varying_in_unequal_groups(rng):
    groups = np.repeat(np.arange(40), [1, 12, 20, 9] * 10)
    return as_cases(rng.normal(size=(len(groups), 20)), rng.normal(size=len(groups)), groups)


def rare_class_in_small_groups(rng):
    groups = np.repeat(np.arange(40), [1, 12, 20, 9] * 10)
    return as_cases(rng.normal(size=(len(groups), 20)), groups % 8 == 0, groups)


@pytest.mark.parametrize(
    "noise",
    [
        heavy_tails,
        rare_binary,
        mixed_columns,
        constant_in_groups,
        varying_in_unequal_groups,
        rare_class_in_small_groups,
    ],
)
def test_one_table_of_noise_in_ten_has_a_p_value_of_a_tenth(noise):
    rng = np.random.default_rng(0)
    with threadpool_limits(1):
        alarms = sum(max_t_p_values(noise(rng), rng, 39).min() <= 0.1 for _ in range(200))
    assert 5 <= alarms <= stats.binom.ppf(0.999, 200, 0.1)


def test_a_real_column_is_found_among_groups_of_unequal_size():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(40), rng.integers(1, 30, size=40))
    X = rng.normal(size=(len(groups), 50)) + rng.normal(size=(40, 50))[groups]
    X[:, 7] += 2 * (groups % 2)
    assert np.flatnonzero(p_values(as_cases(X, groups % 2, groups)) <= 0.025).tolist() == [7]
