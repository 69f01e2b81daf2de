"""The statistics of a study, against plain versions of their formulas."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from deap_fs import disparity
from deap_fs.evidence._estimate import Outputs, clearly_better, estimate
from deap_fs.evidence._frequencies import stability
from deap_fs.evidence._scramble import scramble, scramble_p_values
from deap_fs.evidence._stand_ins import find_stand_ins
from deap_fs.scoring._scores import estimate_score
from deap_fs.tables import Cases, as_target
from deap_fs.tables._folds import Folds
from deap_fs.tables._table import as_table

seeds = st.integers(0, 10**6)


@given(seeds, st.integers(2, 9), st.integers(2, 9))
def test_stability_is_nogueiras_index(seed, m, d):
    masks = np.random.default_rng(seed).random((m, d)) < 0.4
    masks[0, :2] = True, False
    variances = [m / (m - 1) * p * (1 - p) for p in (sum(column) / m for column in masks.T)]
    k = masks.sum() / m
    assert stability(masks) == pytest.approx(1 - sum(variances) / d / (k / d * (1 - k / d)))


@pytest.mark.parametrize("frequencies", [{"a": 1}, ["useful"]])
def test_disparity_refuses_what_is_not_numbers(frequencies):
    with pytest.raises(ValueError, match="lists or Series of numbers"):
        disparity(frequencies, frequencies)


def test_disparity_matches_series_by_label():
    assert disparity(pd.Series({"a": 1, "b": 0}), pd.Series({"b": 0.5, "a": 1})) == 0.25


@given(seeds, st.integers(3, 30))
def test_the_scramble_test_is_a_t_test_on_units(seed, n):
    received, donated = np.random.default_rng(seed).normal(0.3, size=(2, n))
    t = received.mean() / stats.sem(received + donated)
    assert scramble_p_values(received[None], donated[None]) == pytest.approx([stats.t.sf(t, n - 1)])


def test_a_scramble_credits_each_rise_to_the_group_and_to_its_one_donor():
    rng = np.random.default_rng(0)
    unit = rng.permutation(np.repeat(np.arange(5), [1, 2, 3, 4, 6]))
    x, y, swaps = rng.normal(size=16), rng.normal(size=16), []

    class Identity:
        def scrambled(self, rows, donors):
            swaps.extend(donors.reshape(-1, 16))
            return np.array([x[rows], x[rows[donors]]])[:, :, None]

    credits = scramble(Identity(), np.arange(16), as_target(y), unit, rng)
    expected = np.zeros((2, 1, 5))
    for donors in swaps:
        for group in range(5):
            rows = unit == group
            (donor,) = set(unit[donors[rows]])
            assert donor != group
            rise = np.mean((x[donors[rows]] - y[rows]) ** 2 - (x[rows] - y[rows]) ** 2)
            expected[0, 0, group] += rise / len(swaps)
            expected[1, 0, donor] += rise / len(swaps)
    np.testing.assert_allclose(credits, expected)


def predictions(hits):
    y = np.arange(len(hits)) % 2
    return as_target(y), np.eye(2)[np.where(hits, y, 1 - y)]


def estimate_of(target, outputs, scoring=None, groups=None):
    """Estimate from one fold that holds out all the rows."""
    rows = np.arange(len(outputs))
    folds = Folds.draw(Cases(as_table(rows[:, None]), target, groups), 0, [(rows, rows)])
    return estimate(folds, estimate_score(scoring, target), Outputs(outputs), Outputs(outputs))


@given(st.integers(0, 200))
def test_the_interval_of_an_accuracy_is_wilsons_with_a_tenth_more_reach(k):
    found = estimate_of(*predictions(np.arange(200) < k))
    level = 2 * stats.norm.cdf(1.1 * stats.t.ppf(0.975, 199)) - 1
    wilson = stats.binomtest(k, 200).proportion_ci(level, "wilson")
    assert (found.score, found.baseline) == (k / 200, 0.5)
    assert found.interval == pytest.approx(tuple(wilson), abs=1e-3)


@pytest.mark.parametrize("scoring", [None, "balanced_accuracy"])
def test_copies_of_a_row_within_a_group_do_not_narrow_the_interval(scoring):
    target, outputs = predictions(np.arange(30) < 21)
    rows = np.repeat(np.arange(30), 10)
    copied = estimate_of(target.take(rows), outputs[rows], scoring, groups=rows)
    assert copied.interval == pytest.approx(estimate_of(target, outputs, scoring).interval)


@pytest.mark.parametrize("scoring", ["balanced_accuracy", "neg_log_loss", "f1_macro"])
def test_class_scores_are_scikit_learns_even_with_many_classes_of_one_row(scoring):
    y = np.array([*range(2, 14), *[0, 1] * 20])
    outputs = np.random.default_rng(0).dirichlet(np.ones(14), len(y))
    expected = {
        "balanced_accuracy": metrics.balanced_accuracy_score(y, outputs.argmax(axis=1)),
        "neg_log_loss": -metrics.log_loss(y, outputs),
        "f1_macro": metrics.f1_score(y, outputs.argmax(axis=1), average="macro"),
    }
    found = estimate_of(as_target(y), outputs, scoring)
    assert found.score == pytest.approx(expected[scoring])
    assert found.interval[0] < found.interval[1]


def test_r2_is_scikit_learns_and_a_lone_spike_does_not_flatter_it():
    y, outputs = np.array([0.0] * 48 + [1.5, 2.5]), np.full((50, 1), 0.01)
    found = estimate_of(as_target(y), outputs)
    assert found.score == pytest.approx(metrics.r2_score(y, outputs))
    assert found.interval[0] < 0
    assert found.interval[1] < 0.1  # A constant explains nothing.


@given(seeds)
def test_a_clear_gain_is_a_paired_t_test(seed):
    y, first, second = np.random.default_rng(seed).normal(size=(3, 20)) * [[1], [1], [1.7]]
    test = stats.ttest_rel((second - y) ** 2, (first - y) ** 2, alternative="greater")
    clear = clearly_better(as_target(y), np.arange(20), first[:, None], second[:, None])
    assert clear == (test.pvalue < 0.05)


def test_stand_ins_are_the_related_columns_of_either_kind():
    rng = np.random.default_rng(0)
    a, kind = rng.normal(size=200), rng.choice(list("pqr"), 200, p=[0.8, 0.1, 0.1])
    b = -np.exp(a + 0.3 * rng.normal(size=200))
    columns = {"a": a, "b": b, "kind": kind, "alias": np.char.upper(kind)}
    table = as_table(pd.DataFrame({**columns, "other": rng.permutation(kind), "flat": 1.0}))
    masks = np.array([[1, 0, 1, 0, 1, 1], [0, 1, 0, 0, 1, 1], [1, 1, 0, 0, 1, 1]], bool)
    first, second = find_stand_ins(table, masks, np.zeros(6))
    assert (first.features, first.together, first.either) == (("a", "b"), 1 / 3, 1)
    assert first.correlation == pytest.approx(stats.spearmanr(a, b).statistic, abs=1e-4)
    assert (second.features, second.correlation) == (("kind", "alias"), 1)
