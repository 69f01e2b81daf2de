"""Weights, times, copied rows and doubts, in every command."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from deap_fs import FeatureWeighter, read_table
from tests.cli.test_bad_input import refusal
from tests.study.tables import normal, study

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

COMMANDS = {
    "select": "select t.csv --runs 2",
    "weigh": "weigh t.csv --method relieff",
    "index": "index t.csv --tune none --out base",
}
every_command = pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)


def test_weights_and_times_mean_what_they_do_in_python(shell, table):
    rng = np.random.default_rng(0)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(40, size=80), "D")
    table.assign(day=days.strftime("%d %b %Y"), w=rng.integers(1, 9, 80)).to_csv(
        "t.csv", index=False
    )
    options = "--target outcome --weights w --time day --ignore site --json --out o"
    found, frame = json.loads(shell(f"{COMMANDS['select']} {options}").stdout), read_table("t.csv")
    selector = study().fit(frame.iloc[:, :5], frame["outcome"], sample_weight=frame["w"], time=days)
    assert [one["name"] for one in found["features"]] == list(table)[:5]
    assert (found["estimate"], found["in_time_order"]) == (selector.estimate_, True)
    assert list(pd.read_csv("o/reduced.csv")) == [*found["selected"], "w", "day", "outcome"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--weights signal", "The weight 'signal' is -"),
        ("--weights 'noise 0'", "The weight 'noise 0' is"),
        ("--weights colour", "in line 2 of t.csv"),
        ("--weights outcome", "both the target and the weight"),
        ("--weights sight", "Did you mean"),
        ("--weights site --fixed site", "is the target, the group, the weight"),
        ("--time 'noise 0'", "missing in line 5"),
        ("--time outcome", "both the target and the time"),
        ("--time outcome --target signal", "--time must hold dates or numbers"),
        ("--judge forest", "--judge must be"),
        ("--judge linear --preset paper", "--judge has no effect"),
        ("--tolerance 2", "--tolerance must be"),
    ],
)
def test_a_bad_option_is_named_and_leaves_nothing_behind(shell, table, options, cause):
    assert cause in refusal(shell(f"select t.csv {options} --out o", code=2))
    assert not Path("o").exists()


def doubtful(kind):
    """Give a table whose last column is the target, and a word that its warning must hold."""
    X, rng = normal(300, 4)
    y = X.x0 + rng.normal(size=300) > 0.5
    if kind == "time":
        return X.cumsum().assign(x3=lambda walks: walks.x3 > walks.x3.median()), "--time"
    if kind == "group":
        patient = rng.permutation(300) // 6
        X = 0.5 * X + rng.normal(size=(50, 4))[patient]
        return X.assign(patient=patient + 100, y=patient % 5 % 2), "'patient'"
    if kind == "leak":
        return X.assign(reminders=y * (1 + rng.poisson(3, 300)), y=y), "'reminders'"
    return X.assign(x2=X.x2.mask(X.index % 7 == 0, -999), y=y), "-999"


@pytest.mark.parametrize("kind", ["time", "group", "leak", "marker"])
@every_command
def test_a_doubt_reaches_the_json_and_the_terminal(shell, command, kind):
    frame, word = doubtful(kind)
    frame.to_csv("t.csv", index=False)
    assert word in json.loads(shell(f"{command} --json").stdout)["warnings"][0]
    assert word in shell(command).stdout


@pytest.mark.parametrize("kind", ["time", "group", "leak", "marker", "index"])
@pytest.mark.parametrize("selector", [study(), FeatureWeighter(method="relieff")])
def test_a_doubt_is_a_warning_in_python(selector, kind):
    frame, word = doubtful(kind)
    X, y = frame.iloc[:, :-1], frame.iloc[:, -1]
    with pytest.warns(UserWarning, match="index" if kind == "index" else word):
        selector.fit(X, y[::-1] if kind == "index" else y)


@every_command
def test_a_second_target_is_questioned(shell, table, command):
    command += " --preset audited" * command.startswith("select")  # The default takes several.
    found = json.loads(shell(f"{command} --target signal --target outcome --json").stdout)
    assert "--target was given more than once" in found["warnings"][0]


@every_command
def test_copied_rows_are_counted_and_do_not_flatter_the_estimate(shell, command):
    X, rng = normal(60, 4)
    X.assign(y=rng.choice(["a", "b"], 60)).iloc[np.tile(np.arange(60), 4)].to_csv(
        "t.csv", index=False
    )
    found = json.loads(shell(f"{command} --json").stdout)
    assert (found["rows"], found["copied_rows"]) == (240, 180)
    assert found["estimate"]["all_features"] < 0.7
