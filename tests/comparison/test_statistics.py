import numpy as np
import pandas as pd
import pytest
from scipy import stats

from deap_fs.comparison import by_seed, friedman_test, mean_ranks, tables_needed
from deap_fs.comparison._statistics import count_wins, paired_tests
from deap_fs.stats import holm


def runs_of(values, measure="test_error"):
    """`values` is `[table, search, seed]`."""
    index = pd.MultiIndex.from_product(map(range, values.shape), names=["table", "search", "seed"])
    return pd.DataFrame({measure: values.ravel()}, index).reset_index()


@pytest.mark.parametrize(("n_seeds", "levels"), [(6, 4), (8, 3), (9, 10**6), (30, 10**6), (201, 8)])
def test_the_p_values_are_scipys_with_runs_paired_by_seed(n_seeds, levels):
    counts = np.random.default_rng(n_seeds).integers(levels, size=(1, 3, n_seeds))
    # As shares, equal differences come out unequal in their last bits.
    tests = paired_tests(runs_of(counts / 63).sample(frac=1, random_state=0), "test_error")
    assert len(tests) == 3
    for test in tests.itertuples():
        gaps = counts[0, test.search] - counts[0, test.against]
        assert test.p_value == pytest.approx(stats.wilcoxon(gaps).pvalue)
        assert test.difference == pytest.approx(gaps.mean() / 63)


def test_holms_correction_of_a_worked_example():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert list(holm([0.6, 0.9])) == [1, 1]


@pytest.mark.parametrize(
    ("measure", "expected"), [("test_error", [2, 1, 0]), ("test_hypervolume", [0, 1, 2])]
)
def test_wins_ties_and_losses_follow_the_direction_of_the_measure(measure, expected):
    values = np.random.default_rng(0).random((3, 1, 12)).repeat(2, axis=1)
    values[:2, 1] += 0.1
    tests = paired_tests(runs_of(values, measure), measure)
    first, second = count_wins(tests, range(2)).to_numpy()[:, 2:].tolist()
    assert (first, second) == (expected, expected[::-1])


def test_a_difference_that_holm_does_not_confirm_is_a_tie():
    values = np.arange(3)[None, :, None] * np.arange(1.0, 7)
    tests = paired_tests(runs_of(values), "test_error")
    assert list(tests["p_value"]) == [2 / 64] * 3
    assert set(tests["outcome"]) == {"tie"}


def test_friedmans_test_is_scipys_and_the_critical_difference_is_nemenyis():
    values = np.random.default_rng(0).integers(5, size=(14, 4, 2)).astype(float)
    test, means = friedman_test(runs_of(values), "test_error"), values.mean(axis=2)
    expected = stats.friedmanchisquare(*means.T)
    assert (test["statistic"], test["p_value"]) == pytest.approx(tuple(expected))
    # The studentised range of four means at 5% is 3.633.
    assert test["critical_difference"] == pytest.approx(3.633 * (20 / 12 / 14) ** 0.5, rel=1e-3)
    ranks = mean_ranks(runs_of(values), "test_error").sort_values("search")["rank"]
    assert list(ranks) == pytest.approx(stats.rankdata(means, axis=1).mean(axis=0))


def test_one_table_has_no_friedman_test():
    assert np.isnan(friedman_test(runs_of(np.ones((1, 3, 4))), "test_error")["p_value"])


def p_of(gaps):
    values = np.array([[gaps, np.zeros(len(gaps))]])
    return paired_tests(runs_of(values), "test_error")["p_value"][0]


@pytest.mark.parametrize("losses", [0, 3])
def test_with_ties_the_p_value_is_exact_and_falls_with_each_win(losses):
    wins = range(losses + 1, 31 - losses)
    found = [p_of([-1] * n + [1] * losses + [0] * (30 - n - losses)) for n in wins]
    # If all the differences are of one size, this is the sign test.
    assert found == pytest.approx([stats.binomtest(losses, n + losses).pvalue for n in wins])
    assert found == sorted(found, reverse=True)


def test_with_a_control_holm_covers_only_its_tests():
    values = np.arange(4)[None, :, None] * np.arange(1.0, 8)
    tests = paired_tests(runs_of(values), "test_error", control=1)
    assert tests[["search", "against"]].to_numpy().tolist() == [[0, 1], [2, 1], [3, 1]]
    assert list(tests["p_holm"]) == [3 * 2 / 128] * 3
    assert list(tests["outcome"]) == ["win", "loss", "loss"]


def test_a_seed_is_the_mean_of_its_folds_and_needs_them_all():
    runs = runs_of(np.arange(8.0).reshape(1, 2, 4)).assign(seed=[0, 0, 1, 1] * 2, fold=[0, 1] * 4)
    means = by_seed(runs[:-1])["test_error"]
    assert list(means) == pytest.approx([0.5, 2.5, 4.5, np.nan], nan_ok=True)


@pytest.mark.parametrize("k", [2, 3, 6, 9, 20])
def test_the_tables_needed_are_the_fewest_on_which_ranks_can_differ(k):
    def differ(n):
        test = friedman_test(runs_of(np.tile(np.arange(k)[:, None], (n, 1, 1))), "test_error")
        return test["p_value"] < 0.05 and test["critical_difference"] <= k - 1

    assert differ(tables_needed(k))
    assert not differ(tables_needed(k) - 1)
