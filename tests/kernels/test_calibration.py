import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from deap_fs.models import Calibration
from deap_fs.targets import Classes, Quantity


def drawn(seed, n_classes, weighted=True, n_rows=300):
    """The classes follow softmax(3 * raw + intercepts)."""
    rng = np.random.default_rng(seed)
    raw = rng.normal(0, 0.4, (n_rows, n_classes))
    labels = (3 * raw + rng.normal(0, 0.5, n_classes) + rng.gumbel(size=raw.shape)).argmax(axis=1)
    weights = rng.uniform(0, 2, n_rows) if weighted else None
    return Classes(labels, np.arange(n_classes), weights=weights), raw


def naive_probabilities(target, raw):
    """Minimise the log loss with a general optimiser."""

    def loss(numbers):
        logs = log_softmax(numbers[-1] * raw + numbers[:-1], axis=1)
        return -np.average(logs[np.arange(len(raw)), target.values], weights=target.weights)

    found = minimize(loss, np.zeros(raw.shape[1] + 1)).x
    return softmax(found[-1] * raw + found[:-1], axis=1)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("n_classes", [2, 3, 7])
@pytest.mark.parametrize("weighted", [False, True])
def test_the_probabilities_are_the_naive_twins(seed, n_classes, weighted):
    target, raw = drawn(seed, n_classes, weighted)
    found = Calibration.fit(target, raw).probabilities(raw)
    assert found == pytest.approx(naive_probabilities(target, raw), abs=2e-3)


def test_with_many_classes_the_true_slope_is_still_found():
    assert Calibration.fit(*drawn(0, 40, n_rows=4000)).slope == pytest.approx(3, rel=0.1)


def test_outputs_that_run_against_the_truth_give_the_shares_of_the_classes():
    target, raw = drawn(0, 3)
    shares = np.bincount(target.values, target.weights) / target.weights.sum()
    found = Calibration.fit(target, -raw).probabilities(raw)
    assert found == pytest.approx(np.tile(shares, (300, 1)), abs=1e-4)


@pytest.mark.parametrize("scale", [1, 1e6])
def test_classes_that_separate_or_are_absent_get_finite_and_right_probabilities(scale):
    labels = np.arange(60) % 2
    raw = scale * np.eye(3)[labels]
    found = Calibration.fit(Quantity(labels, np.arange(3)), raw).probabilities(raw)
    assert found == pytest.approx(np.eye(3)[labels], abs=0.01)
