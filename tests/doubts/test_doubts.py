import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from deap_fs.doubts._doubts import find_doubts
from deap_fs.tables._cases import Cases, as_cases
from deap_fs.targets import as_survival


def noise(n_rows=200, n_columns=6):
    rng = np.random.default_rng(0)
    return pd.DataFrame(rng.normal(size=(n_rows, n_columns))).add_prefix("x"), rng


def doubts(X, y, groups=None):
    return find_doubts(as_cases(X, y, groups))


@pytest.mark.parametrize("classes", [False, True])
def test_walks_are_a_series_until_the_time_is_named(classes):
    walks = noise()[0].cumsum()
    y = walks.pop("x0")
    cases = as_cases(walks, y > y.median() if classes else y)
    (doubt,) = find_doubts(cases)
    assert "--time (time= in Python)" in doubt
    assert not find_doubts(Cases(cases.table, cases.target, time=np.arange(200)))


@pytest.mark.parametrize("as_text", [False, True])
def test_a_shuffled_series_is_found_by_its_dates(as_text):
    dates = pd.date_range("2024", periods=200)
    table = noise()[0].cumsum().assign(when=dates.astype(str) if as_text else dates)
    table = table.sample(frac=1, random_state=0)
    assert "drift with 'when'" in doubts(table.drop(columns="x0"), table.x0)[0]


@pytest.mark.parametrize("by", [["y"], ["x0"], ["kind"], ["kind", "x0"], ["kind", "y"]])
def test_a_sorted_file_is_no_series(by):
    X, rng = noise(400)
    table = X.add(2 * X.x0, axis=0).assign(kind=np.where(X.x0 + X.x1 > 0, "a", "b"))
    table = table.assign(y=X.x0 + rng.normal(size=400)).sort_values(by)
    assert not doubts(table.drop(columns="y"), table.y)


def test_batches_are_a_doubt_only_if_the_columns_do_not_account_for_them():
    X, rng = noise(300)
    batch = np.arange(300) // 10
    X += rng.normal(size=(30, 6))[batch]
    y = X.x0 + X.x1 + 0.3 * rng.normal(size=300)
    assert not doubts(X, y)
    assert "drift with the order" in doubts(X, y + 1.5 * rng.normal(size=30)[batch])[0]


def test_classes_that_take_turns_are_no_series():
    y = np.arange(200) % 2
    assert not doubts(noise()[0].add(y, axis=0), y)


def test_patients_are_a_group_until_they_are_named():
    X, rng = noise()
    patient = np.repeat(np.arange(40), 5)
    X, y = X + 2 * rng.normal(size=(40, 6))[patient], rng.normal(size=40)[patient]
    assert not doubts(X, y, patient)
    for labels in (patient, patient.astype(str)):
        assert any("'u'" in d and "--group" in d for d in doubts(X.assign(u=labels), y))


def test_an_age_is_no_group():
    X, rng = noise(2000)
    age = rng.integers(18, 80, 2000)
    assert not doubts(X.add(age / 10, axis=0).assign(age=age), age / 20 + rng.normal(size=2000))


def test_gaps_that_give_the_target_away_are_a_leak():
    X, rng = noise()
    y = X.x0 + rng.normal(size=200) > 0.5
    (doubt,) = doubts(X.assign(refund=X.x1.where(y)), y)
    assert "'refund'" in doubt
    assert "leak" in doubt


def test_a_column_that_gives_away_the_duration_or_the_event_is_a_leak():
    X, rng = noise()
    failure, end = rng.exponential(size=200) / np.exp(X.x0), rng.uniform(0, 3, 200)
    months, died = np.minimum(failure, end), failure <= end
    y = as_survival(months, died)
    assert not doubts(X, y)
    for cells in (30.4 * months, np.where(died, rng.choice(["heart", "lung"], 200), "none")):
        (doubt,) = doubts(X.assign(given=cells), y)
        assert "'given' alone all but gives the target away" in doubt


def test_the_largest_of_several_causes_is_no_leak():
    X, _ = noise(500)
    assert not doubts(X, 10 * X.x0 + X.x1)


def test_a_row_number_in_a_sorted_file_is_no_leak():
    assert not doubts(noise()[0].assign(row=np.arange(200)), np.arange(200) < 80)


def test_one_warning_covers_all_that_share_a_marker():
    X, _ = noise()
    X.loc[:9, ["x0", "x1", "x2"]] = -999
    X.loc[10:14, "x1"] = 9999
    X = X.sample(frac=1, random_state=0)
    low, high = doubts(X.drop(columns="x0"), X.x0)
    assert "-999 occurs 30 times" in low
    assert "the target and in columns 'x1', 'x2'" in low
    assert "9999 occurs 5 times" in high


@pytest.mark.parametrize(
    "levels",
    [[0] * 50 + [40, 50, 70], [-999, 1], [-1, 0, 1], range(-1, 5), [*range(99), *[99] * 20]],
)
def test_zeros_short_scales_and_a_top_code_are_no_markers(levels):
    X, rng = noise()
    assert not doubts(X.assign(a=rng.choice(levels, 200)), rng.normal(size=200))


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    arrays(
        float,
        st.tuples(st.integers(1, 60), st.integers(2, 4)),
        elements=st.sampled_from([np.nan, -999.0, 0.0, 1.0, 1e50]) | st.integers(0, 20).map(float),
    ),
    st.sampled_from(["classification", "regression"]),
    st.sampled_from([0, 1, 3]),
)
def test_any_table_is_checked_quietly_and_repeatably(cells, task, group_size):
    groups = np.arange(len(cells)) // group_size if group_size else None
    cases = as_cases(cells[:, 1:], np.nan_to_num(cells[:, 0]), groups, task)
    with np.errstate(divide="raise", invalid="raise"):
        assert find_doubts(cases) == find_doubts(cases)
