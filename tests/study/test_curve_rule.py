"""The choice of the ranking, the model and the size, from given losses."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deap_fs.study.select.curve._rule import (
    best_model,
    best_ranking,
    chance_shortfall,
    first_for_all,
    smallest_within,
)


@pytest.mark.parametrize(
    ("errors", "tolerance", "step"),
    [
        ([0.5, 0.3, 0.21, 0.2], 0.01, 3),
        ([0.5, 0.3, 0.205, 0.2], 0.01, 2),  # It loses 0.005 of a gain of 0.8.
        ([0.5, 0.3, 0.21, 0.2], 1, 0),
        ([0.5, 0.204, 0.3, 0.205, 0.2], 0.01, 3),  # A lucky dip is averaged with what follows it.
        ([0.5, 0.3, 0.2, 0.6, 0.9, 0.9], 0.01, 2),  # Harmful columns do not hide the best size.
        ([1.01, 1.02, 1.05], 0.01, 0),  # Nothing beats the guess.
    ],
)
def test_the_size_is_the_smallest_within_the_tolerance(errors, tolerance, step):
    assert smallest_within(np.array(errors), 1.0, tolerance) == step


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.integers(0, 64), min_size=1, max_size=12), st.integers(-40, 40))
def test_more_tolerance_never_keeps_more_and_units_do_not_matter(errors, power):
    errors = np.array(errors) / 64
    steps = [smallest_within(errors, 1.0, tolerance) for tolerance in (0, 0.01, 0.1, 1)]
    assert steps == sorted(steps, reverse=True)
    assert steps[0] == errors.argmin()
    assert smallest_within(errors * 2.0**power, 2.0**power, 0.1) == steps[2]


def test_the_best_model_reaches_the_lowest_loss_and_the_best_ranking_has_the_lowest_mean():
    first = [[0.30, 0.20], [0.32, 0.22]]
    second = [[0.90, 0.80], [0.40, 0.10]]
    assert best_model(np.array([first, second])) == 1
    assert (best_ranking(np.array([first])), best_ranking(np.array([second]))) == (0, 1)


def test_the_allowance_for_chance_is_what_the_unluckiest_of_equal_curves_falls_short_by():
    gains = 1 + np.random.default_rng(0).normal(size=(4000, 6, 2, 32)) / 10
    shortfalls = (gains[..., 0, :] - gains[..., 1, :]).mean(axis=-1).max(axis=1)
    allowed = [chance_shortfall(one, 6).max() for one in gains[:200, 0]]
    assert np.mean(allowed) == pytest.approx(shortfalls.mean(), rel=0.05)
    assert not chance_shortfall(gains[0, 0], 1).any()


def test_a_failure_that_all_rankings_share_does_not_hide_the_best():
    assert best_ranking(np.array([[[np.inf, 0.5], [np.inf, 0.4], [np.inf, np.inf]]])) == 1


def test_a_dearer_subset_that_serves_one_outcome_at_the_cost_of_another_will_not_do():
    errors = np.array([[0.9, 0.5, 0.1, 0.1, 0.1], [0.9, 0.2, 0.6, 0.2, 0.2]])
    assert first_for_all(errors, np.ones(2), np.full((2, 5), 0.01)) == 3
    assert first_for_all(errors[:, :3], np.ones(2), np.full((2, 3), 0.01)) == 1
