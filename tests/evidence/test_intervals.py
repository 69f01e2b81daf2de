from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats
from sklearn import metrics

from deap_fs.evidence._intervals import score_interval
from deap_fs.scoring import SCORES as BUILT_IN
from deap_fs.scoring._score import Score
from deap_fs.stats import Sample, auc_influence, precision_influence
from deap_fs.targets import Classes, Quantity
from experiments.dependent_tables import autoregression

seeded = np.random.default_rng


def of_labels(metric, target, outputs):
    return metric(target.values, outputs.argmax(axis=1), sample_weight=target.weights)


def of_numbers(metric, sign, target, outputs):
    return sign * metric(target.values, outputs[:, -1], sample_weight=target.weights)


CLASSES = {
    "accuracy": partial(of_labels, metrics.accuracy_score),
    "balanced_accuracy": partial(of_labels, metrics.balanced_accuracy_score),
    "roc_auc": partial(of_numbers, metrics.roc_auc_score, 1),
    "average_precision": partial(of_numbers, metrics.average_precision_score, 1),
    "neg_log_loss": partial(of_numbers, metrics.log_loss, -1),
}
NUMBERS = {
    "r2": partial(of_numbers, metrics.r2_score, 1),
    "neg_mean_squared_error": partial(of_numbers, metrics.mean_squared_error, -1),
    "neg_root_mean_squared_error": partial(of_numbers, metrics.root_mean_squared_error, -1),
    "neg_mean_absolute_error": partial(of_numbers, metrics.mean_absolute_error, -1),
}
SCORES = {name: Score(name, value) for name, value in (CLASSES | NUMBERS).items()}


def held_out(name, rng, n_rows, weights=None):
    """A rare class, or a log-normal number, with the best outputs for it."""
    x, noise = rng.normal(size=(2, n_rows))
    if name in NUMBERS:
        return Quantity(np.exp(0.8 * x + 0.6 * noise), weights=weights), np.exp(0.8 * x + 0.18)[
            :, None
        ]
    chance = special.ndtr(x - 1.8)
    return Classes(1 * (x + noise > 1.8), np.arange(2), weights=weights), np.c_[1 - chance, chance]


@pytest.mark.parametrize("name", SCORES)
def test_intervals_hold_the_true_score(name):
    truth = SCORES[name].value(*held_out(name, seeded(999), 200_000))
    tables = (held_out(name, seeded(seed), 200) for seed in range(60))
    found = [score_interval(SCORES[name], *table, np.arange(200)) for table in tables]
    assert sum(low <= truth <= high for low, high in found) >= 54


@pytest.mark.parametrize("seed", range(5))
def test_where_only_the_errors_have_long_tails_rmse_and_r2_allow_the_same(seed):
    rng = seeded(seed)
    outputs = 7 * rng.normal(size=(200, 1))
    target = Quantity(outputs[:, 0] + rng.standard_t(3, 200))
    r2, rmse = (
        score_interval(SCORES[name], target, outputs, np.arange(200))[0]
        for name in ("r2", "neg_root_mean_squared_error")
    )
    assert -rmse == pytest.approx(np.sqrt(1 - r2) * target.values.std(), rel=0.1)


def test_accuracy_gets_wilsons_interval_a_little_wider():
    target, outputs = held_out("accuracy", seeded(0), 1000)
    hits = int((outputs.argmax(axis=1) == target.values).sum())
    level = 2 * stats.norm.cdf(1.1 * 1.96) - 1
    expected = stats.binomtest(hits, 1000).proportion_ci(level, "wilson")
    found = score_interval(SCORES["accuracy"], target, outputs, np.arange(1000))
    assert found == pytest.approx(tuple(expected), abs=1e-4)


@pytest.mark.parametrize(
    ("influence", "metric"),
    [
        (auc_influence, metrics.roc_auc_score),
        (precision_influence, metrics.average_precision_score),
    ],
)
@pytest.mark.parametrize("n_positive", [2, 14])
def test_influence_is_the_derivative_by_a_rows_weight(influence, metric, n_positive):
    rng = seeded(1)
    positive, outputs, weights = np.arange(35) < n_positive, rng.random(35).round(1), rng.random(35)
    nudged = [metric(positive, outputs, sample_weight=weights * (1 + 1e-6 * e)) for e in np.eye(35)]
    expected = (np.array(nudged) - metric(positive, outputs, sample_weight=weights)) / 1e-6
    assert influence(positive, outputs, weights) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("name", ["roc_auc", "average_precision"])
def test_scores_of_many_small_classes_are_scikit_learns(name):
    rng = seeded(6)
    y, outputs, weights = np.arange(120) % 30, rng.random((120, 30)).round(1), rng.random(120)
    expected = getattr(metrics, f"{name}_score")(np.eye(30)[y], outputs, sample_weight=weights)
    target = Classes(y, np.arange(30), weights=weights)
    assert BUILT_IN[name].value(target, outputs) == pytest.approx(expected)


def test_the_variance_of_a_series_follows_the_formula_for_autoregression():
    series = autoregression(seeded(2), (2000, 60), 0.7).T
    sample = Sample(np.full(2000, 1 / 2000), np.arange(2000), np.arange(2000))
    found = np.mean([sample.spread(one - one.mean()).variance for one in series])
    assert found == pytest.approx(2000 / (1 - 0.7) ** 2, rel=0.15)


@pytest.mark.parametrize("name", SCORES)
def test_copies_in_one_unit_do_not_narrow_the_interval(name):
    target, outputs = held_out(name, seeded(3), 300)
    rows = np.arange(300).repeat(5)
    once = np.ptp(score_interval(SCORES[name], target, outputs, np.arange(300)))
    assert (
        np.ptp(score_interval(SCORES[name], target.take(rows), outputs[rows], rows)) > 0.85 * once
    )


@pytest.mark.parametrize("known", [True, False])
@pytest.mark.parametrize("name", SCORES)
def test_a_perfect_score_has_a_width(name, known):
    target, _ = held_out(name, seeded(4), 100)
    score = SCORES[name] if known else Score("unknown", SCORES[name].value)
    low, high = score_interval(score, target, target.as_outputs(), np.arange(100))
    assert high == pytest.approx(0 if name.startswith("neg") else 1)
    assert low < high - 0.01


@pytest.mark.parametrize("name", ["accuracy", "r2"])
def test_a_black_box_agrees_with_the_formula_in_few_calls(name):
    target, outputs = held_out(name, seeded(5), 1000)
    calls = []
    unknown = Score("unknown", lambda *given: calls.append(1) or SCORES[name].value(*given))
    expected = score_interval(SCORES[name], target, outputs, np.arange(1000))
    found = score_interval(unknown, target, outputs, np.arange(1000))
    assert found == pytest.approx(expected, abs=0.2 * np.ptp(expected))
    assert len(calls) <= 200


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.sampled_from(list(SCORES)), st.integers(0, 999), st.integers(2, 200), st.booleans())
def test_an_interval_holds_its_value_within_the_range(name, seed, n_units, timed):
    rng = seeded(seed)
    target, outputs = held_out(name, rng, 200, rng.integers(4, size=200) * 1.0)
    time = rng.integers(n_units, size=200) if timed else None
    low, high = score_interval(SCORES[name], target, outputs, rng.integers(n_units, size=200), time)
    assert low <= SCORES[name].value(target, outputs) <= high <= (0 if "neg" in name else 1)
    assert low >= 0 if name in CLASSES and "neg" not in name else np.isfinite(low)


def test_a_perfect_precision_is_worth_only_its_few_predictions():
    target = Classes(np.repeat([1, 0], [45, 355]), np.arange(2), (0, 1))
    outputs = np.eye(2)[1 * (np.arange(400) < 4)]
    precision = Score(
        "precision", partial(of_labels, partial(metrics.precision_score, zero_division=1))
    )
    low, high = score_interval(precision, target, outputs, np.arange(400))
    assert high == pytest.approx(1)
    assert low == pytest.approx(stats.binomtest(4, 4).proportion_ci(method="wilson").low, abs=0.06)
