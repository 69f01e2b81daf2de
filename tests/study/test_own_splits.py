"""The user's own splits for the audit."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    PredefinedSplit,
    ShuffleSplit,
    TimeSeriesSplit,
)

from deap_fs._errors import InputError
from tests.study.tables import normal, study, useful

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

X, RNG = normal(120, 3)
Y = (X.x1 + 0.5 * RNG.normal(size=120)).to_numpy()
ROWS = np.arange(120)


@pytest.mark.parametrize(
    ("cv", "groups", "told"),
    [
        (KFold(4), None, "take the rows for independent"),
        (KFold(8), None, "take the rows for independent"),
        (PredefinedSplit(np.where(ROWS % 3, -1, 0)), None, "take the rows for independent"),
        (ShuffleSplit(3, test_size=0.5, random_state=0), None, "some rows more than once"),
        (TimeSeriesSplit(3), None, "taken to be in time order"),
        (GroupKFold(3), ROWS // 4, ""),
    ],
)
@pytest.mark.parametrize("listed", [False, True])
def test_the_estimate_is_scikit_learns_on_those_splits(cv, groups, told, listed):
    splits = list(cv.split(X, Y, groups))
    found = study(estimator=LinearRegression(), cv=splits if listed else cv).fit(X, Y, groups)
    predicted = [LinearRegression().fit(X.iloc[a], Y[a]).predict(X.iloc[b]) for a, b in splits]
    tested = np.concatenate([test for _, test in splits])
    assert found.estimate_["all_features"] == pytest.approx(
        r2_score(Y[tested], np.concatenate(predicted))
    )
    assert told in " ".join(found.notes_)
    assert useful(found) == ["x1"]


def test_testing_the_same_rows_again_does_not_narrow_the_interval():
    splits = list(KFold(2).split(X))
    once, often = (
        np.ptp(study(judge="linear", cv=splits * n).fit(X, Y).estimate_["interval"]) for n in (1, 4)
    )
    assert often > 0.9 * once


@pytest.mark.parametrize(
    ("settings", "groups", "cause"),
    [
        ({"cv": [(ROWS[:80], ROWS[60:])]}, None, "rows that it trains on"),
        ({"cv": [(ROWS, ROWS[:0])]}, None, "rows on both sides"),
        ({"cv": [(ROWS[:80], ROWS[80:] + 9)]}, None, "cannot split"),
        ({"cv": 1}, None, "cannot split"),
        ({"cv": GroupKFold(3)}, None, "groups"),
        ({"cv": KFold(3)}, ROWS % 20, "a group on both sides"),
        ({"cv": 3, "preset": "paper"}, None, "this preset has none"),
    ],
)
def test_bad_splits_are_refused(settings, groups, cause):
    with pytest.raises(InputError, match=cause):
        study(**settings).fit(X, Y, groups)
