"""No held-out row may shape what it judges, and no group may be on both sides of a split."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from deap_fs import FeatureWeighter, ResampledSelector, WrapperSelector
from deap_fs.learners import FITNESSES, EstimatorLearner, ModelDefaults, make_learner
from deap_fs.learners._learner import FittedPredictor
from deap_fs.learners._pairs import PairLearner
from deap_fs.study._problem import Problem
from deap_fs.tables import _splits, as_cases
from deap_fs.tables._folds import Folds
from deap_fs.tables._splits import LeaveOut
from tests.study.tables import SMALL_GA, planted

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

GROUPS = np.random.default_rng(0).integers(25, size=80)
STUDIES = [
    ResampledSelector(preset="audited", n_runs=5, random_state=0),
    ResampledSelector(
        preset="audited", n_runs=5, search="nsga2", search_params=SMALL_GA, random_state=0
    ),
    FeatureWeighter(n_runs=1, search_params=SMALL_GA, random_state=0),
    FeatureWeighter(preset="paper", audit=True, search_params=SMALL_GA, random_state=0),
    FeatureWeighter(method="relieff", random_state=0),
]


def apart(first, second):
    return not set(GROUPS[first]) & set(GROUPS[second])


@pytest.mark.parametrize(
    "selector",
    [
        *STUDIES,
        WrapperSelector(),
        ResampledSelector(n_runs=5),
        ResampledSelector(preset="paper", n_runs=2),
    ],
)
def test_no_group_is_on_both_sides_of_any_split(selector, watch):
    fitnesses, predictors = watch(PairLearner, "fitness"), watch(PairLearner, "predictor")
    predicted, scrambled = watch(FittedPredictor, "predict"), watch(FittedPredictor, "scrambled")
    of_runs = watch(PairLearner, "run_predictor")
    selector.fit(*planted(), GROUPS)
    assert fitnesses or predicted
    for _, (rows, _, splits, *_), _ in fitnesses:
        if isinstance(splits, LeaveOut):
            splits = [(splits.units != unit, splits.units == unit) for unit in set(splits.units)]
        assert all(apart(rows[train], rows[test]) for train, test in splits)
    trained_on = {id(predictor): args[0] for _, args, predictor in predictors + of_runs}
    for predictor, (rows, *_), _ in predicted + scrambled:
        assert apart(trained_on[id(predictor)], rows)


@pytest.mark.parametrize("judge", [*FITNESSES, "estimator"])
def test_no_learner_fits_or_tunes_on_a_group_that_it_is_tested_on(judge, watch):
    X, y = planted(mixed=False)
    named = {"estimator": LogisticRegression()} if judge == "estimator" else {"fitness": judge}
    selector = ResampledSelector(n_runs=2, random_state=0, **named)
    if judge == "estimator":
        kind = EstimatorLearner
    else:
        kind = type(make_learner(as_cases(X, y), judge, ModelDefaults(), None, {}))
    refits, fitnesses = watch(kind, "refitter"), watch(kind, "fitness")
    inner = watch(_splits, "random_folds")
    selector.fit(X, y, GROUPS)
    assert refits
    assert all(apart(rows, held_out) for _, (rows, _, held_out), _ in refits)
    for _, (rows, _, splits), _ in fitnesses:
        assert isinstance(splits, LeaveOut) or all(apart(rows[a], rows[b]) for a, b in splits)
    assert inner  # The rankings' booster, at least, stops early on inner folds.
    for cases, _, folds in inner:
        assert not any(set(cases.groups[a]) & set(cases.groups[b]) for a, b in folds)


@pytest.mark.parametrize("selector", STUDIES)
def test_a_folds_columns_and_weights_do_not_depend_on_its_held_out_rows(selector, watch):
    X, y = planted("regression", n_noise=120)
    drawn, predictors = watch(Folds, "training_rows"), watch(PairLearner, "predictor")
    strengths = watch(Problem, "strength")
    selector.fit(X, y, GROUPS)
    held_out = drawn[0][0].parts[0][1]

    def fold():
        """All that was screened, found or cut without a held-out row."""
        scores = [found.tolist() for _, args, found in strengths if apart(args[0], held_out)]
        models = [
            [np.asarray(part).tolist() for part in args]
            for _, args, _ in predictors
            if apart(args[0], held_out)
        ]
        strengths.clear()
        predictors.clear()
        return scores, models

    before = fold()
    X.iloc[held_out, :-1] = np.random.default_rng(1).normal(5, 9, (len(held_out), X.shape[1] - 1))
    y.iloc[held_out] = 40 * X.iloc[held_out, 7]
    selector.fit(X, y, GROUPS)
    assert len(before[1]) >= 2
    assert fold() == before
