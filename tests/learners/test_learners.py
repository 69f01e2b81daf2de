"""What holds for every learner, and for a judge that is made of one."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import KFold, cross_val_predict, cross_val_score

from deap_fs._errors import InputError
from deap_fs.fitness import WORST
from deap_fs.learners import (
    FITNESSES,
    EstimatorLearner,
    Judge,
    ModelDefaults,
    SecondOpinion,
    make_learner,
)
from deap_fs.scoring import SCORES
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


def learner(name, cases, scoring=None, **options):
    if name != "estimator":
        return make_learner(cases, name, ModelDefaults(), scoring, options)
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


def judge(one, score="neg_mean_absolute_error"):
    return Judge(one, one.cases, ROWS, SPLITS, SCORES[score], SCORES["r2"])


def test_a_judge_scores_the_pooled_outputs_of_its_folds():
    found = judge(learner("estimator", as_cases(X, LEVEL)))
    predicted = cross_val_predict(LinearRegression(), X[:, :2], LEVEL, cv=SPLITS)
    assert found([1, 1, 0, 0]) == pytest.approx(np.abs(predicted - LEVEL).mean())
    assert found.reported(np.array([1, 0])) == pytest.approx(r2_score(LEVEL, predicted))
    assert found.guess == pytest.approx(np.abs(LEVEL - np.median(LEVEL)).mean())


def test_a_second_opinion_is_a_weighted_mean():
    cases, mask = as_cases(X, LEVEL), [0, 1, 0, 1]
    own, other = judge(learner("linear", cases)), judge(learner("boosting", cases))
    assert SecondOpinion(own, other, 0.25)(mask) == pytest.approx(
        0.75 * own(mask) + 0.25 * other(mask)
    )


def test_a_subset_on_which_the_estimator_fails_is_the_worst_and_the_cause_is_kept():
    gappy = np.where(EVERY == 3, np.nan, X)
    found = judge(replace(learner("estimator", as_cases(X, LEVEL)), X=gappy))
    assert found([0, 1, 0, 0]) < found([0, 1, 0, 1]) == WORST
    assert "NaN" in found.cause
