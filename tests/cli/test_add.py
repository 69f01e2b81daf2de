import contextlib
import errno
import io
import json
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from deap_fs import CaseBase
from deap_fs.cli import _add
from deap_fs.cli._app import app
from tests.cli.test_stored import holds
from tests.study.tables import planted

STORED = Path(__file__).parents[1] / "stored"
INDEX = "index old.csv --out cb --tune none --json"
SMALL = "--population 4 --generations 1 --json"


@pytest.fixture
def cases(shell):
    X, y = planted(n_rows=120)
    frame = X.assign(outcome=y)
    frame.insert(0, "code", [f"{row:04}" for row in range(120)])
    for name, rows in (("old", frame[:80]), ("a", frame[80:100]), ("b", frame[100:])):
        rows.to_csv(f"{name}.csv", index=False)
    shell(f"{INDEX} --id code")
    return frame


def answers(shell, text, options=""):
    return json.loads(shell(f"retrieve cb - --json {options}", input=text).stdout)["queries"]


def test_added_cases_are_scored_first_and_then_retrieved_by_name(shell, cases):
    new = cases[80:100]
    before = CaseBase.load("cb").score(new, new["outcome"])
    added = json.loads(shell("add cb a.csv --json").stdout)
    assert (added["added"], added["cases"], added["score"]) == (20, 100, pytest.approx(before))
    found = answers(shell, new.to_csv(index=False))
    assert (
        [one["cases"][0]["id"] for one in found]
        == [one["id"] for one in found]
        == list(new["code"])
    )
    base, whole = CaseBase.load("cb"), cases[:100]
    refit = clone(base).fit(whole[base.feature_names_in_], whole["outcome"])
    np.testing.assert_array_equal(base.predict_proba(cases), refit.predict_proba(cases))


def test_a_refused_addition_or_a_repeated_index_loses_nothing(shell, cases):
    shell("add cb a.csv")
    stored = Path("cb/case_base.json").read_bytes()
    assert "already holds '0080'" in shell("add cb a.csv", 2).stderr
    assert "Added 0 cases" in shell("add cb a.csv --skip-known").stdout
    for column, cause in (("code", "identifier"), ("outcome", "target"), ("signal", "column")):
        text = cases[100:].drop(columns=column).to_csv(index=False)
        assert f"lacks the {cause} '{column}'" in shell("add cb -", 2, input=text).stderr
    assert "20 added cases" in shell(f"{INDEX} --id code", 2).stderr
    assert Path("cb/case_base.json").read_bytes() == stored


@pytest.mark.parametrize("content", ['{"format": 2, "sha256": ', '{"format": 99}'])
def test_index_keeps_a_case_base_that_it_cannot_read(shell, cases, content):
    Path("cb/case_base.json").write_text(content)
    assert "was kept as it is" in shell(f"{INDEX} --id code", 2).stderr
    assert Path("cb/case_base.json").read_text() == content


@pytest.mark.parametrize("content", ["{", '{"format": 1, "dialect": {}, "offered": 7}'])
def test_the_advice_for_a_damaged_record_of_the_reading_works(shell, cases, content):
    Path("cb/reading.json").write_text(content)
    assert "or delete it" in shell("add cb a.csv", 2).stderr
    Path("cb/reading.json").unlink()
    assert "holds 100" in shell("add cb a.csv --id code").stdout


@pytest.mark.parametrize("options", [[], ["--json"]])
@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EPIPE])
def test_stored_cases_are_a_success_even_if_the_report_is_lost(cases, monkeypatch, options, code):
    class Failing(io.StringIO):
        def write(self, text):
            raise OSError(code, "failed")

        def fileno(self):
            return sink.fileno()

    with open(os.devnull, "w") as sink:
        monkeypatch.setattr(sys, "stdout", Failing())
        monkeypatch.setattr(sys, "stderr", told := io.StringIO())
        assert not app(["add", "cb", "a.csv", *options], standalone_mode=False)
    assert "20 cases added" in told.getvalue()
    assert CaseBase.load("cb").n_cases_ == 100


def test_new_classes_are_named_and_a_misspelt_one_draws_no_advice_to_retune(shell, cases):
    text = cases[80:100].assign(outcome=["_yes", "maybe"] * 10).to_csv(index=False)
    told = " ".join(shell("add cb -", input=text).stdout.split())
    assert "2 classes: '_yes', 'maybe'" in told
    assert "'_yes' looks like another spelling of 'yes'" in told
    assert "Retuning" not in told


def test_retuning_is_due_when_the_new_cases_are_answered_badly(shell, cases):
    assert "Retuning is not due" in shell("add cb a.csv").stdout
    flipped = cases[100:115].assign(outcome=np.where(cases["signal"][100:115] > 0, "no", "yes"))
    assert "clearly worse" in shell("add cb -", input=flipped.to_csv(index=False)).stdout


def test_two_additions_at_once_take_turns(cases, monkeypatch):
    loaded, add = threading.Barrier(2), _add.add_cases

    def slow(*arguments):
        with contextlib.suppress(threading.BrokenBarrierError):
            loaded.wait(0.5)  # Without a lock, both would now hold the old cases.
        return add(*arguments)

    monkeypatch.setattr(_add, "add_cases", slow)
    threads = [
        threading.Thread(target=app, args=[["add", "cb", file]], kwargs={"standalone_mode": False})
        for file in ("a.csv", "b.csv")
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert CaseBase.load("cb").n_cases_ == 120


def test_an_addition_that_is_killed_while_writing_leaves_the_case_base_usable(shell, cases):
    script = "import os; os.fsync = lambda _: os._exit(9); from deap_fs.cli import main; main()"
    assert subprocess.run([sys.executable, "-c", script, "add", "cb", "a.csv"]).returncode == 9
    assert "holds 100" in shell("add cb a.csv").stdout


def test_a_case_base_of_release_1_grows(shell, tmp_path):
    shutil.copytree(STORED / "case_base_1", tmp_path / "cb")
    shell("add cb -", input="age,dose,coat,filler\n4,17,film,talc\n")
    nearest = answers(shell, "age,dose,coat\n4,17,film\n")[0]["cases"][0]
    assert (nearest["label"], nearest["distance"]) == ("talc", 0)


@pytest.mark.parametrize("folder", ["format_1", "format_2"])
def test_a_released_case_base_gives_the_answers_that_it_gave_and_grows(shell, tmp_path, folder):
    shutil.copytree(STORED / "case_bases" / folder, tmp_path / "cb")
    text = (STORED / "case_bases" / "queries.csv").read_text()
    before = json.loads(Path("cb/answers.json").read_text())["queries"]
    assert holds(answers(shell, text), before)
    assert json.loads(shell("add cb - --json", input=text).stdout)["added"] == len(before)
    assert {one["cases"][0]["distance"] for one in answers(shell, text)} == {0}


def test_the_way_of_reading_is_remembered_but_gives_way_to_the_file(shell):
    rows = (f"{n * 250},5;0{n % 3};{'да' if n > 4 else 'нет'};{'ab'[n > 4]}\n" for n in range(10))
    Path("old.csv").write_text("mass;zone;ok;y\n" + "".join(rows), encoding="cp1251")
    shell(f"{INDEX} --na -9 --nominal zone --encoding cp1251")
    same = answers(shell, "mass,zone,ok\n1250.0,02,да\n,01,да\n")
    assert same[0]["cases"][0]["row"] == 6
    assert answers(shell, "mass;zone;ok\n1.250;02;да\n-9;01;да\n".encode("cp1251")) == same
    assert answers(shell, "ok\tzone\tmass\nда\t2\t1250.00\nда\t1\t-9.0\n") == same
    text = "mass,zone,ok\n-9,01,да\n"
    assert answers(shell, text, "--na x")[0]["cases"] != same[1]["cases"]
    assert "'-9' is now a value" in shell("retrieve cb - --na x", input=text).stderr


def test_doubts_are_in_every_output(shell, cases):
    queries = cases[80:83].copy()
    queries.iloc[1, 1:] = np.nan
    queries.loc[82, "signal"] = 99
    text = queries.to_csv(index=False)
    expected = ["", "mostly blank", "far from every case"]
    assert ["".join(one["doubts"]) for one in answers(shell, text)] == expected
    assert shell("retrieve cb -", input=text).stdout.count("DOUBTFUL") == 2
    assert "query 0081 is mostly blank" in shell("retrieve cb - --out o.csv", input=text).stderr
    written = pd.read_csv("o.csv", dtype=str, keep_default_na=False)
    assert (list(written["doubts"]), list(written["code"])) == (expected, list(queries["code"]))
    assert written["case_3"][0] == answers(shell, text)[0]["cases"][2]["id"]


def test_index_stores_copied_rows_but_does_not_audit_on_them(shell):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 5))).add_prefix("x")
    pd.concat([noise.assign(y=["a", "b"] * 20)] * 4).to_csv("old.csv", index=False)
    for command in (INDEX, "weigh old.csv --method relieff --json"):
        result = json.loads(shell(command).stdout)
        assert (result["rows"], result["copied_rows"]) == (160, 120)
        assert result["estimate"]["all_features"] < 0.75
    assert CaseBase.load("cb").n_cases_ == 160


@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize("command", ["index old.csv --out cb", "weigh old.csv --runs 1"])
def test_index_and_weigh_follow_the_time_whatever_the_order_of_the_file(shell, command, task):
    X, y = planted(task)
    frame = X.assign(day=pd.date_range("2020-01-01", periods=80), y=y)
    frame.sample(frac=1, random_state=0).to_csv("old.csv", index=False)
    result = json.loads(shell(f"{command} --time day {SMALL}").stdout)
    assert result["in_time_order"]
    assert max(result["features"], key=lambda one: one["weight"])["name"] == "signal"


def test_a_grouped_run_of_release_1_goes_on_leaving_out_groups(shell, tmp_path):
    shutil.copytree(STORED / "grouped_index_1", tmp_path / "cb")
    shutil.copy(STORED / "recipes_1" / "m.csv", tmp_path)
    old, log = json.loads(Path("cb/result.json").read_text()), Path("cb/checkpoint.log")
    log.write_bytes(log.read_bytes()[: log.stat().st_size // 3])
    new = json.loads(shell(f"index m.csv --group site --out cb {SMALL}").stdout)
    weights = [[one["weight"] for one in result["features"]] for result in (new, old)]
    assert (new["selected"], weights[0]) == (old["selected"], pytest.approx(weights[1]))
