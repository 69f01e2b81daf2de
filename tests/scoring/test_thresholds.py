"""A score that counts decisions gets a threshold, so that a rare class is not lost."""

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import norm
from sklearn.metrics import balanced_accuracy_score, f1_score, get_scorer, precision_recall_curve

from deap_fs.scoring import SCORES, best_value, choose_factors, find_score, with_factors
from deap_fs.tables import as_target


def normal_classes(shares, seed=0, n_rows=10_000):
    """Class k is normal about 2k. The outputs are the true probabilities."""
    rng, means = np.random.default_rng(seed), 2 * np.arange(len(shares))
    y = rng.choice(len(shares), n_rows, p=shares)
    x = rng.normal(means[y])[:, None]
    return as_target(y), softmax(np.log(shares) - (x - means) ** 2 / 2, axis=1)


def test_two_factors_are_a_threshold():
    chances = np.linspace(0.005, 0.995, 100)
    decided = with_factors(np.c_[1 - chances, chances], np.array([1.0, 4.0]))
    assert decided.argmax(axis=1).tolist() == (chances > 0.2).tolist()
    assert decided.sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize(
    ("shares", "best"),
    [
        ([0.98, 0.02], norm.cdf(1)),
        ([0.02, 0.98], norm.cdf(1)),
        ([0.96, 0.02, 0.02], (4 * norm.cdf(1) - 1) / 3),
    ],
)
def test_balanced_accuracy_reaches_the_bayes_rate_on_new_rows(shares, best):
    factors = choose_factors(SCORES["balanced_accuracy"], *normal_classes(shares))
    target, outputs = normal_classes(shares, seed=1, n_rows=50_000)
    decided = with_factors(outputs, factors).argmax(axis=1)
    assert balanced_accuracy_score(target.values, decided) == pytest.approx(best, abs=0.02)
    assert balanced_accuracy_score(target.values, outputs.argmax(axis=1)) < best - 0.1


def test_f1_comes_near_the_best_of_all_thresholds():
    target, outputs = normal_classes([0.97, 0.03])
    precision, recall, _ = precision_recall_curve(target.values, outputs[:, 1])
    best = (2 * precision * recall / np.maximum(precision + recall, 1e-9)).max()
    decided = with_factors(outputs, choose_factors(SCORES["f1"], target, outputs)).argmax(axis=1)
    assert best - 0.02 < f1_score(target.values, decided) <= best
    assert best - 0.03 < best_value(SCORES["f1"], target, outputs) <= best


def test_a_scorer_of_many_classes_gains_from_its_factors():
    target, outputs = normal_classes([0.94, 0.03, 0.03], n_rows=3000)
    factors = choose_factors(find_score(get_scorer("recall_macro"), target), target, outputs)
    plain, tuned = (
        balanced_accuracy_score(target.values, one.argmax(axis=1))
        for one in (outputs, outputs * factors)
    )
    assert tuned > plain + 0.1


def test_accuracy_keeps_the_likeliest_class():
    target, outputs = normal_classes([0.7, 0.3], n_rows=200)
    expected = np.mean(outputs.argmax(axis=1) == target.values)
    assert best_value(SCORES["accuracy"], target, outputs) == expected
