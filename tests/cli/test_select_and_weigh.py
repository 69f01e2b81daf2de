import csv
import html
import json
import re
from pathlib import Path

import pandas as pd
import pytest

from deap_fs import FeatureWeighter, ResampledSelector, read_table
from deap_fs.study.weigh import _workflow
from deap_fs.tasks import _workers
from tests.study.tables import SMALL_GA

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

GA = "--population 6 --generations 2"


@pytest.fixture(autouse=True)
def _few_descents(monkeypatch):
    monkeypatch.setattr(_workflow, "N_DESCENTS", 2)


def test_the_json_describes_the_table_and_the_answer(shell, table):
    table.loc[:1, "outcome"] = None
    table.assign(same=1).to_csv("t.csv", index=False)
    run = shell("select t.csv --target outcome --group site --ignore 1 --runs 5 --json")
    found = json.loads(run.stdout)
    counts = [found[key] for key in ("format", "rows", "dropped_rows", "groups")]
    assert counts == [1, 78, 2, 20]
    assert (found["target"], found["task"]) == ("outcome", "classification")
    assert {"search": "bitwise", "fitness": "pnn", "seed": 0}.items() <= found["method"].items()
    assert [one["name"] for one in found["features"]] == list(table.columns[1:5])
    assert [one["kind"] for one in found["features"]] == ["numeric"] * 3 + ["nominal"]
    assert set(found["features"][0]) > {"name", "kind", "frequency", "p_value", "verdict", "role"}
    assert found["skipped"] == [{"name": "same", "reason": "the same value in every row"}]
    assert "signal" in found["selected"]
    numbers = {"selected", "interval", "all_features", "baseline"}
    assert set(found["estimate"]) == {"metric", "scores", *numbers}
    assert found["estimate"]["scores"]["accuracy"] == {
        key: found["estimate"][key] for key in numbers
    }
    assert "Read 80 rows" in run.stderr


@pytest.mark.parametrize("preset", ["audited", "paper"])
def test_the_shell_and_the_selectors_give_one_answer(shell, table, preset):
    frame = read_table("t.csv")
    fit = frame.iloc[:, :-2], frame["outcome"], frame["site"]
    options = f"t.csv --group site --seed 7 --runs 2 --preset {preset} --json"
    settings = {"n_runs": 2, "preset": preset, "random_state": 7}

    found = json.loads(shell(f"select {options}").stdout)
    selector = ResampledSelector(**settings).fit(*fit)
    assert [one["frequency"] for one in found["features"]] == list(selector.frequencies_)
    assert found["selected"] == list(selector.get_feature_names_out())
    assert found["estimate"] == selector.estimate_

    found = json.loads(shell(f"weigh {options} {GA}").stdout)
    weighter = FeatureWeighter(search_params=SMALL_GA, **settings).fit(*fit)
    assert [one["weight"] for one in found["features"]] == list(weighter.weights_)
    assert found["estimate"] == weighter.estimate_


@pytest.mark.parametrize(
    "command",
    [
        "select t.csv --runs 5",
        f"select t.csv --runs 1 --search ga {GA}",
        f"weigh t.csv --runs 2 --method all {GA}",
        f"weigh t.csv --preset paper {GA}",
    ],
)
def test_one_and_two_jobs_give_the_same_bytes(shell, table, command, monkeypatch):
    monkeypatch.setattr(_workers, "_PAIRS_FOR_THREADS", 0)
    assert shell(f"{command} --json --jobs 1").stdout == shell(f"{command} --json --jobs 2").stdout


@pytest.mark.parametrize(
    ("name", "target", "rows", "columns"),
    [
        ("sonar.all-data", 61, 208, 60),
        ("ionosphere.data", 35, 351, 34),
        ("horse-colic.data", 23, 299, 27),
        ("anneal.data", 39, 798, 38),
    ],
)
def test_the_papers_tables_run_as_they_stand(data, shell, name, target, rows, columns):
    command = f"select '{data / 'uci' / name}' --target {target} --preset paper --json --jobs "
    text = shell(command + "1").stdout
    found = json.loads(text)
    assert (found["rows"], len(found["features"]) + len(found["skipped"])) == (rows, columns)
    assert found["estimate"] is found["features"][0]["p_value"] is None
    assert shell(command + "2").stdout == text


@pytest.mark.parametrize(
    ("example", "heading"),
    [("breast-cancer", "2 classes. 569"), ("wine", "3 classes. 178"), ("diabetes", "regression")],
)
def test_the_examples_run_and_name_their_target(shell, example, heading):
    first = shell(f"select --example {example} --runs 2").stdout.splitlines()[0]
    assert "(the last column)" in first
    assert heading in first


def test_standard_input_gives_the_answer_of_the_file(shell, table):
    piped = shell("select - --runs 2", input=Path("t.csv").read_bytes())
    assert piped.stdout == shell("select t.csv --runs 2").stdout


def test_constraints_are_read_from_names_and_positions(shell, table):
    table.rename(columns={"noise 1": "a,b=c"}).to_csv("t.csv", index=False)
    rules = """--fixed 1 --linked 'signal, "a,b=c"' --cost a,b=c=0.5 --max-cost 2.5"""
    found = json.loads(shell(f"select t.csv --runs 5 --json {rules}").stdout)
    assert found["selected"] == ["noise 0", "signal", "a,b=c"]


def test_an_endless_budget_is_still_json(shell, table):
    found = json.loads(shell("select t.csv --runs 2 --max-seconds inf --json").stdout)
    assert found["method"]["max_seconds"] == "inf"


def test_out_holds_the_result_the_reduced_table_and_a_command_that_repeats_it(shell, table):
    printed = shell("select t.csv --group site --runs 3 --seed 4 --jobs 1 --json --out o").stdout
    assert Path("o/result.json").read_text() == printed
    kept = [*json.loads(printed)["selected"], "site", "outcome"]
    pd.testing.assert_frame_equal(pd.read_csv("o/reduced.csv"), pd.read_csv("t.csv")[kept])
    command = re.search(
        r"deap-fs (select t.csv[^<]*)", re.sub("</?bdi>", "", Path("o/report.html").read_text())
    )[1]
    assert shell(f"{html.unescape(command)} --json").stdout == printed


@pytest.mark.parametrize(
    ("command", "saved"),
    [("select --runs 2 --min-features 6", "reduced"), ("weigh --method relieff", "weights")],
)
def test_names_stay_text_in_the_terminal_and_in_csv(shell, table, command, saved):
    names = ["=1+1", "[red]x[/b]", "\x1b[2Jx", "@a", ":smile:", "-b", "+y"]
    table.set_axis(names, axis=1).to_csv("t.csv", index=False)
    run = shell(f"{command} t.csv --out o")
    assert "\x1b" not in run.stdout + run.stderr
    assert all(name in run.stdout for name in ["[red]x[/b]", r"\x1b[2Jx", ":smile:"])
    with open(f"o/{saved}.csv", newline="", encoding="utf-8") as file:
        cells = {cell for row in csv.reader(file) for cell in row}
    assert {"'=1+1", "'@a", "'-b"} <= cells


def test_the_diabetes_example_is_in_its_own_units(shell):
    shell("select --example diabetes --runs 2 --fixed age --fixed bmi --out o")
    assert pd.read_csv("o/reduced.csv").loc[0, ["age", "bmi"]].tolist() == [59, 32.1]
