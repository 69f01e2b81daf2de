import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deap_fs.effects import find_effects, rests_on_few_rows
from deap_fs.screening import relatedness
from deap_fs.tables import as_cases
from deap_fs.tables._target import as_target

seeded = np.random.default_rng


def effects_of(X, y, covariates=(), kept=(), **more):
    cases = as_cases(X, y, **more)
    related = relatedness(cases, seeded(0), covariates)
    return find_effects(cases, covariates, np.array([*covariates, *kept], dtype=int), related)


def limits(found, column):
    return [found.effect[column], found.low[column], found.high[column]]


@pytest.fixture(scope="module")
def sm():
    return pytest.importorskip("statsmodels.api")


@pytest.fixture(scope="module")
def cohort():
    """A skewed dose with gaps, a sex, and two covariates."""
    rng = seeded(0)
    X = pd.DataFrame({"dose": rng.lognormal(size=150), "sex": rng.choice(["f", "m"], 150)})
    X = X.assign(age=rng.normal(50, 9, 150) + X.dose, site=rng.choice(list("abc"), 150))
    signal = 0.4 * X.dose + 0.7 * (X.sex == "m") + (X.age - 50) / 15 + rng.logistic(size=150)
    X.loc[:9, "dose"] = np.nan
    given = pd.get_dummies(X[["age", "site"]], drop_first=True, dtype=float)
    designs = [given.assign(x=x).dropna() for x in (X.dose / X.dose.std(), 1.0 * (X.sex == "m"))]
    return X, signal, designs


def test_changes_are_those_of_least_squares_with_hc3(sm, cohort):
    X, y, designs = cohort
    found = effects_of(X, y, [2, 3])
    for column, design in enumerate(designs):
        fit = sm.OLS(y[design.index], sm.add_constant(design)).fit(cov_type="HC3", use_t=True)
        assert limits(found, column) == pytest.approx([fit.params.x, *fit.conf_int().loc["x"]])
    assert found.per == ("standard deviation", "m against f", None, None)


def test_odds_ratios_are_those_of_logistic_regression(sm, cohort):
    X, signal, designs = cohort
    found = effects_of(X, y := (signal > 2).astype(int), [2, 3])
    for column, design in enumerate(designs):
        fit = sm.Logit(y[design.index], sm.add_constant(design)).fit(disp=0)
        expected = np.exp([fit.params.x, *fit.conf_int().loc["x"]])
        assert limits(found, column) == pytest.approx(expected, rel=1e-4)
    assert found.class_means[1][0] == pytest.approx(X.dose[y == 1].mean())


def test_hazard_ratios_are_those_of_cox_with_ties(sm, cohort):
    X, signal, designs = cohort
    y = np.empty(150, [("event", bool), ("time", float)])
    y["event"], y["time"] = np.arange(150) % 4 > 0, np.ceil(9 * np.exp(-signal / 3))
    found = effects_of(X, as_target(y, survival=True), [2, 3])
    for column, design in enumerate(designs):
        fit = sm.PHReg(y["time"][design.index], design, y["event"][design.index]).fit()
        expected = np.exp([fit.params[-1], *fit.conf_int()[-1]])
        assert limits(found, column) == pytest.approx(expected, rel=1e-4)
    assert effects_of(X, as_target(y, survival=True)).directions[2] == "up"


def test_groups_get_a_sandwich(sm):
    rng, groups = seeded(1), np.arange(400) // 5
    x = rng.normal(size=80)[groups]
    y = (x + 2 * rng.normal(size=80)[groups] + rng.normal(size=400) > 0).astype(int)
    design = sm.add_constant(x / x.std(ddof=1))
    fit = sm.Logit(y, design).fit(disp=0, cov_type="cluster", cov_kwds={"groups": groups})
    found = np.log(limits(effects_of(x[:, None], y, groups=groups), 0))
    assert found == pytest.approx([fit.params[1], *fit.conf_int()[1]], abs=0.015)


def test_a_shared_trend_is_no_effect():
    rng, time = seeded(0), np.arange(300)
    X = time[:, None] / 50 + rng.normal(size=(300, 2))
    y = time / 20 - 0.8 * X[:, 0] + rng.normal(size=300)
    found, truth = effects_of(X, y, time=time), [-0.8 * X[:, 0].std(), 0]
    assert (np.diff([found.low, truth, found.high], axis=0) > 0).all()


def test_a_column_that_separates_the_classes_has_a_direction_but_no_odds_ratio():
    x = seeded(2).normal(size=(60, 1))
    found = effects_of(np.c_[x, x > 1], x[:, 0] > 0)
    assert np.isnan(found.effect).all()
    assert found.directions[0] == "up"


def test_a_wild_value_is_noticed_but_a_rare_flag_is_not():
    x = seeded(2).normal(size=200)
    table = as_cases(np.c_[x, np.append(x[1:], 40), x == x.max()], x).table
    assert [rests_on_few_rows(table, column) for column in range(3)] == [False, True, False]


def test_directions_follow_each_column_alone():
    rng = seeded(3)
    X = rng.normal(size=(3000, 5))
    y = 3 * (X[:, 0] > 0) - np.exp(X[:, 1] / 2) + X[:, 2] ** 2 + np.maximum(X[:, 3], 0)
    assert effects_of(X, y).directions == ("up", "down", "mixed", "up", None)


def test_a_direction_that_turns_round_is_marked():
    rng = seeded(4)
    area = rng.normal(size=300)
    rooms = area + 0.5 * rng.normal(size=300)
    found = effects_of(np.c_[area, rooms], 3 * area - rooms + rng.normal(size=300), kept=[0, 1])
    assert (found.directions, found.beside_kept) == (("up", "up"), ("up", "down"))
    assert found.turns_round == [False, True]


@pytest.mark.parametrize("levels", [["low", "high"], ["a", "b"], ["low", "mid", "high"]])
def test_direction_follows_a_declared_order(levels):
    x = seeded(5).normal(size=120)
    y = pd.Series(pd.qcut(x + seeded(6).normal(size=120), len(levels), labels=levels))
    assert effects_of(np.c_[x, -x], y).directions == ("up", "down")


def test_words_speak_of_the_positive_class_and_the_json_of_the_last():
    x = seeded(7).normal(size=200)
    found = effects_of(x[:, None], np.where(x + seeded(8).normal(size=200) > 1, 1, 2))
    assert (found.rising, found.directions, found.towards) == (("up",), ("down",), 2)
    assert found.low[0] > 1


def test_only_gaps_that_tell_much_are_reported():
    rng = seeded(9)
    X = rng.normal(size=(4000, 3))
    y = X[:, 1] + 0.3 * rng.normal(size=4000) > 1.3
    X[y & (rng.random(4000) < 0.3) | (rng.random(4000) < 0.002), 0] = np.nan
    X[rng.random(4000) < np.where(y, 0.15, 0.05), 1] = np.nan
    X[:400, 2] = np.nan
    (column, gaps), *others = effects_of(X, y).gaps.items()
    lacks = np.isnan(X[:, 0])
    assert (column, others, gaps.rows, gaps.label) == (0, [], lacks.sum(), True)
    assert [gaps.inside, gaps.outside] == pytest.approx([y[lacks].mean(), y[~lacks].mean()])


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.lists(st.booleans(), min_size=4, max_size=4))
@pytest.mark.filterwarnings("error")
def test_any_awkward_table_gets_ordered_limits_or_none(seed, choices):
    rng = seeded(seed)
    n = rng.choice([8, 20, 50])
    grouped, timed, weighted, adjusted = choices
    X = pd.DataFrame(rng.standard_cauchy((n, 3))).mask(rng.random((n, 3)) < rng.random(3))
    X = X.add_prefix("x").assign(constant=1.0, empty=np.nan, flag=rng.random(n) < 0.1)
    X["level"] = pd.Categorical(rng.integers(6, size=n))
    found = effects_of(
        X,
        [np.arange(n) % 3 == 0, np.arange(n) % 3, rng.normal(size=n)][seed % 3],
        rng.choice(np.arange(2, 7), 2, replace=False).tolist() if adjusted else [],
        [0, 1],
        groups=rng.integers(n // 2, size=n) if grouped else None,
        time=rng.integers(n, size=n) if timed else None,
        sample_weight=np.append(rng.integers(3, size=n - 3), [1, 1, 1]) if weighted else None,
    )
    known = ~np.isnan(found.effect)
    assert (np.diff([found.low, found.effect, found.high], axis=0)[:, known] >= 0).all()
    assert not known[3:5].any()
    assert known.tolist() == [step is not None for step in found.per]
