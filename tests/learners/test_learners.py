"""What holds for every learner."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from deap_fs._errors import InputError
from deap_fs.learners import (
    FITNESSES,
    EstimatorLearner,
    ModelDefaults,
    make_learner,
)
from deap_fs.scoring import probabilities
from deap_fs.tables import as_cases

X = np.random.default_rng(0).normal(size=(300, 4))
LEVEL = X[:, 1] + 0.3 * X[:, 2]
TARGETS = {"classes": LEVEL > 0, "numbers": LEVEL}
ROWS, TRAIN, TEST, EVERY = np.arange(300), np.arange(200), np.arange(200, 300), np.arange(4)
SPLITS = list(KFold(3).split(X))
every_learner = pytest.mark.parametrize(
    ("name", "kind"),
    [
        (name, kind)
        for name in [*FITNESSES, "estimator"]
        for kind in TARGETS
        if (name, kind) != ("c45", "numbers")
    ],
)


def learner(name, cases, scoring=None, stops_early=True, **options):
    if name != "estimator":
        return make_learner(cases, name, ModelDefaults(stops_early=stops_early), scoring, options)
    model = LogisticRegression() if cases.target.n_classes else LinearRegression()
    return EstimatorLearner(cases, model, scoring, cases.table.values)


@every_learner
def test_a_predictor_learns_from_its_own_rows_and_columns_alone(name, kind):
    y, columns = TARGETS[kind], np.array([1, 2])
    outputs = learner(name, as_cases(X, y)).predictor(TRAIN, columns).predict(TEST)
    if kind == "classes":
        assert outputs.sum(axis=1) == pytest.approx(1)
        assert roc_auc_score(y[TEST], outputs[:, 1]) > 0.9
    else:
        assert r2_score(y[TEST], outputs) > 0.9
    other_X, other_y = X * [9, 1, 1, -9], np.r_[y[TRAIN], y[TEST][::-1]]
    other_X[250:] *= 50
    other = learner(name, as_cases(other_X, other_y)).predictor(TRAIN, columns)
    assert other.predict(TEST[:50]) == pytest.approx(outputs[:50])


@every_learner
def test_scrambling_a_column_is_predicting_rows_with_their_donors_values(name, kind):
    donors, columns = np.random.default_rng(0).permutation(100), np.array([1, 2])
    changed = [X[TEST], X[TEST], X[TEST]]
    for part, column in zip(changed[1:], columns, strict=True):
        part[:, column] = part[donors, column]
    cases = as_cases(np.vstack([X[TRAIN], *changed]), np.resize(TARGETS[kind], 500))
    predictor = learner(name, cases).predictor(TRAIN, columns)
    expected = predictor.predict(np.arange(200, 500)).reshape(3, 100, -1)
    assert predictor.scrambled(TEST, donors) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("name", FITNESSES)
def test_a_fitness_gives_the_users_score_of_its_outputs(name):
    y, weights = TARGETS["classes"] ^ (ROWS % 7 == 0), 1 + ROWS % 3
    one = learner(name, as_cases(X, y, sample_weight=weights), "roc_auc")
    fitness = one.fitness(ROWS, EVERY, SPLITS)
    areas = [
        roc_auc_score(y[test], outputs[:, 1], sample_weight=weights[test])
        for (_, test), outputs in zip(SPLITS, fitness.test_outputs(np.array([1, 3])), strict=True)
    ]
    assert fitness([0, 1, 0, 1]) == pytest.approx(-np.mean(areas))
    assert (one.settings()["scoring"], one.guess_error(ROWS)) == ("roc_auc", pytest.approx(0.5))


def test_the_linear_fitness_in_another_score_is_scikit_learns():
    scoring = "neg_mean_absolute_error"
    fitness = learner("linear", as_cases(X, LEVEL), scoring, alpha=0).fitness(ROWS, EVERY, SPLITS)
    expected = cross_val_score(LinearRegression(), X[:, :2], LEVEL, scoring=scoring, cv=SPLITS)
    assert fitness([1, 1, 0, 0]) == pytest.approx(-expected.mean(), rel=1e-5)


@pytest.mark.parametrize("name", FITNESSES)
def test_a_setting_of_no_use_is_refused(name):
    with pytest.raises(InputError, match=f"{name!r} has no setting depth"):
        learner(name, as_cases(X, TARGETS["classes"]), depth=3)


@every_learner
@pytest.mark.parametrize("stops_early", [True, False])
def test_a_refit_of_some_columns_is_their_predictor_and_sees_no_held_out_target(
    name, kind, stops_early
):
    def outputs(y, columns):
        one = learner(name, as_cases(X, y), stops_early=stops_early)
        refit = one.refitter(TRAIN, columns, TEST)
        refit(columns)  # What was fitted before must not matter.
        return refit(np.array([1, 2])), one.predictor(TRAIN, np.array([1, 2])).predict(TEST)

    y = TARGETS[kind] ^ (ROWS % 9 == 0) if kind == "classes" else TARGETS[kind]
    found, expected = outputs(y, EVERY)
    # The linear model's two ways of making probabilities differ a little.
    near = 0.05 if name in ("linear", "additive") and kind == "classes" else 1e-5
    assert probabilities(found) == pytest.approx(expected, abs=near)
    other, _ = outputs(np.r_[y[TRAIN], y[TEST][::-1]], np.array([1, 2, 3]))
    assert other == pytest.approx(found, abs=1e-5)


def test_a_ridge_refit_of_a_wide_table_is_scikit_learns():
    wide = np.random.default_rng(1).uniform(size=(40, 60))
    one = learner("linear", as_cases(wide, wide[:, 0] - wide[:, 1]), alpha=2.0)
    refit = one.refitter(np.arange(30), np.arange(60), np.arange(30, 40))
    for columns in (np.arange(3), np.arange(50)):
        model = make_pipeline(StandardScaler(), Ridge(2.0))
        model.fit(wide[:30, columns], wide[:30, 0] - wide[:30, 1])
        assert refit(columns)[:, 0] == pytest.approx(model.predict(wide[30:, columns]))
