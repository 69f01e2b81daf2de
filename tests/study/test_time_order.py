"""With times, every split trains on the past, whatever the order of the rows."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold

from deap_fs import FeatureWeighter, WrapperSelector
from deap_fs._errors import InputError
from deap_fs.fitness import BoostingFitness, EstimatorFitness, LinearFitness, PairFitness
from deap_fs.tables import Folds, as_cases
from tests.study.tables import SMALL_GA, normal, study, useful

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

# 12 shops on each of 20 days, in no order.
DAY, SHOP = np.divmod(np.random.default_rng(0).permutation(240), 12)
X, RNG = normal(240, 4)
Y = X.x1 + 0.3 * RNG.normal(size=240)
ROW_OF = {value: row for row, value in enumerate(Y)}


@pytest.fixture
def splits(watch, monkeypatch):
    """Give a function that lists the splits of every fitness and of the audit, as rows of `X`."""
    inner, outer = [], watch(Folds, "training_rows")
    for kind in (BoostingFitness, EstimatorFitness, LinearFitness, PairFitness):

        def spy(*args, make=kind.from_cases, own=kind is EstimatorFitness):
            target, listed = (args[2], args[4]) if own else (args[0].target, args[1])
            rows = np.array([ROW_OF[value] for value in target.values])
            inner.extend((rows[train], rows[test]) for train, test in listed)
            return make(*args)

        monkeypatch.setattr(kind, "from_cases", spy)
    return lambda: inner + [split for folds, _, _ in outer for split in folds.parts[:-1]]


@pytest.mark.parametrize("groups", [None, SHOP], ids=["series", "panel"])
@pytest.mark.parametrize(
    "selector",
    [
        study(),
        study(cv=3),
        study(estimator=LinearRegression()),
        study(preset="audited", search="nsga2", search_params=SMALL_GA),
        study(preset="paper"),
        WrapperSelector(search="guided"),
        WrapperSelector(cv=3),
        FeatureWeighter(n_runs=1, search_params=SMALL_GA),
        FeatureWeighter(preset="paper", audit=True, search_params=SMALL_GA),
    ],
)
def test_every_split_trains_on_earlier_days_and_other_groups(selector, groups, splits):
    selector.set_params(random_state=0).fit(X, Y, groups, time=DAY)
    assert len(splits()) > 1
    for train, test in splits():
        assert DAY[train].max() < DAY[test].min()
        assert groups is None or not set(groups[train]) & set(groups[test])


def test_splits_that_train_on_the_future_are_refused():
    selector = study(cv=KFold(3))
    with pytest.raises(InputError, match="cv trains on rows that are later"):
        selector.fit(X, Y, time=DAY)


DATES = pd.Timestamp("2023-12-25") + pd.to_timedelta(DAY, "D")


@pytest.mark.parametrize(
    "time",
    [
        DAY / 7 - 1,
        DATES,
        DATES.tz_localize("Asia/Tokyo"),
        DATES.to_period("D"),
        DATES.date,
        DATES.strftime("%Y-%m-%d").tolist(),
        pd.Categorical(DATES.strftime("%Y-%m-%d"), DATES.strftime("%Y-%m-%d").unique()),
        pd.Categorical(DAY, range(19, -1, -1)),
        pd.Categorical.from_codes(DAY, [f"day {day}" for day in range(20)], ordered=True),
    ],
)
def test_times_of_any_type_are_put_in_order(time):
    assert as_cases(X, Y, time=time).time.tolist() == DAY.tolist()


@pytest.mark.parametrize(
    ("time", "cause"),
    [
        (np.where(np.arange(240) == 4, np.nan, DAY), "missing in row 5"),
        (DATES.strftime("%d/%m/%Y"), "must hold dates or numbers, but row 1"),
        (pd.Categorical(DATES.strftime("%b %d")), "must hold dates or numbers, but row 1"),
        (np.zeros(240), "the same in every row"),
        (DAY[:9], "time has 9"),
        ("day", r"time=X\['day'\]"),
    ],
)
def test_bad_times_are_refused(time, cause):
    with pytest.raises(InputError, match=cause):
        study().fit(X, Y, time=time)


def test_unrelated_walks_are_not_useful_and_a_real_cause_is():
    steps, rng = normal(300, 6)
    order = rng.permutation(300)
    walks = steps.cumsum().iloc[order]
    X, y = walks.iloc[:, 1:].assign(x3=steps.x3), walks.x0
    assert len(useful(study().fit(X, y))) >= 3
    found = study().fit(X, y, time=order)
    assert useful(found) == []
    assert any("guessing" in note for note in found.notes_)
    assert useful(study().fit(X, y + 2 * X.x3, time=order)) == ["x3"]


def test_a_score_that_only_a_shared_season_explains_is_doubted():
    X, rng = normal(300, 3)
    season = 3 * np.sin(np.arange(300) * np.pi / 6)
    with pytest.warns(UserWarning, match="a trend or a season"):
        found = study().fit(X.add(season, axis=0), season + rng.normal(size=300), time=range(300))
    assert useful(found) == []
