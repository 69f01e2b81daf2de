import numpy as np
import pandas as pd
import pytest
from scipy import stats

from deap_fs.comparison import count_wins, friedman_test, mean_ranks, paired_tests
from deap_fs.stats import holm


def runs_of(values, measure="test_error"):
    """`values` is `[table, search, seed]`."""
    index = pd.MultiIndex.from_product(map(range, values.shape), names=["table", "search", "seed"])
    return pd.DataFrame({measure: values.ravel()}, index).reset_index()


@pytest.mark.parametrize(("n_seeds", "levels"), [(6, 4), (9, 10**6), (30, 10**6), (30, 8)])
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
    first, second = count_wins(runs_of(values, measure), measure).to_numpy()[:, 2:].tolist()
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
