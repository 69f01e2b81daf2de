"""The paired loss and its interval."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit
from sklearn.metrics import accuracy_score, log_loss, r2_score, roc_auc_score

from deap_fs.roles import paired_loss
from deap_fs.scoring import SCORES
from deap_fs.stats import Sample
from deap_fs.tables import as_target

THEIRS = {
    "accuracy": lambda y, outputs: accuracy_score(y, outputs.argmax(axis=1)),
    "roc_auc": lambda y, outputs: roc_auc_score(y, outputs[:, 1]),
    "neg_log_loss": lambda y, outputs: -log_loss(y, outputs),
    "r2": r2_score,
}


def draw(name, rng, n_rows):
    """Give a target, and the outputs of a model with both its causes and of one with the first."""
    first, second, noise = rng.normal(size=(3, n_rows))
    both = first + 0.6 * second
    if name == "r2":
        return both + noise, both[:, None], first[:, None]
    return 1 * (both + noise > 0), *(expit(np.outer(one, [-1.6, 1.6])) for one in (both, first))


def loss(name, y, outputs, without, copies=1):
    unit = np.arange(len(y)).repeat(copies)
    sample = Sample(np.full(len(unit), 1 / len(unit)), unit, None)
    return paired_loss(SCORES[name], as_target(y[unit]), outputs[unit], without[unit], sample)


@pytest.mark.parametrize("name", THEIRS)
def test_the_loss_is_scikit_learns_and_its_interval_holds_the_true_one(name):
    rng = np.random.default_rng(0)
    y, outputs, without = draw(name, rng, 200_000)
    truth = THEIRS[name](y, outputs) - THEIRS[name](y, without)
    assert loss(name, y, outputs, without)[0] == pytest.approx(truth)
    found = np.array([loss(name, *draw(name, rng, 300)) for _ in range(150)])
    assert np.mean((found[:, 1] <= truth) & (truth <= found[:, 2])) >= 0.9
    half = np.mean(found[:, 2] - found[:, 0])
    assert half == pytest.approx(stats.norm.ppf(0.975) * found[:, 0].std(), rel=0.3)


@pytest.mark.parametrize("name", THEIRS)
def test_rows_of_one_group_do_not_narrow_the_interval(name):
    rows = draw(name, np.random.default_rng(1), 300)
    assert loss(name, *rows, copies=4) == pytest.approx(loss(name, *rows), abs=2e-3)


def test_the_same_outputs_lose_nothing():
    y, outputs, _ = draw("r2", np.random.default_rng(2), 50)
    assert loss("r2", y, outputs, outputs) == (0, 0, 0)
