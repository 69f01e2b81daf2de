"""No held-out row may shape what it judges, and no group may be on both sides of a split."""

import numpy as np
import pytest

from deap_fs import FeatureWeighter, ResampledSelector, WrapperSelector
from deap_fs.learners._pairs import PairLearner, _PairPredictor
from deap_fs.study import _weigh
from deap_fs.study._problem import Problem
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


@pytest.fixture
def watch(monkeypatch):
    """Give a function that records a method's calls, as (self, arguments, result)."""
    monkeypatch.setattr(_weigh, "N_DESCENTS", 1)

    def watch(owner, name):
        calls, method = [], getattr(owner, name)

        def spy(self, *args, **kwargs):
            calls.append((self, args, method(self, *args, **kwargs)))
            return calls[-1][2]

        monkeypatch.setattr(owner, name, spy)
        return calls

    return watch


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
    predicted, scrambled = watch(_PairPredictor, "predict"), watch(_PairPredictor, "scrambled")
    selector.fit(*planted(), GROUPS)
    assert fitnesses or predicted
    for _, (rows, _, splits, *_), _ in fitnesses:
        if isinstance(splits, LeaveOut):
            splits = [(splits.units != unit, splits.units == unit) for unit in set(splits.units)]
        assert all(apart(rows[train], rows[test]) for train, test in splits)
    trained_on = {id(predictor): args[0] for _, args, predictor in predictors}
    for predictor, (rows, *_), _ in predicted + scrambled:
        assert apart(trained_on[id(predictor)], rows)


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
