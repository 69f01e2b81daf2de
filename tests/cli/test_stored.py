"""Folders and results that release 1 wrote. They are never written again."""

import json
import shutil
from pathlib import Path

import pytest

from deap_fs.evaluation._evaluator import Evaluator

STORED = Path(__file__).parents[1] / "stored" / "studies_1"
COMMANDS = {
    "select": "select table.csv --runs 5",
    "search": "select table.csv --runs 1 --search forward",
    "weigh": "weigh table.csv --runs 1 --population 4 --generations 1",
    "index": "index table.csv --population 4 --generations 1",
}


def holds(new, old, field=None):
    """Is everything of `old` in `new`? Fields and doubts may have been added.

    Release 1's intervals were too narrow, so each may have grown, up to twice its width.
    """
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value, key) for key, value in old.items())
    if field == "interval":
        return new[0] <= old[0] <= old[1] <= new[1] + 1e-9 < new[0] + 2 * (old[1] - old[0])
    if field == "warnings":
        return [warning for warning in new if "it is a leak" not in warning] == old
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == (pytest.approx(old, rel=1e-5) if isinstance(old, float) else old)


@pytest.fixture(params=COMMANDS)
def study(request, tmp_path):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    folder = tmp_path / request.param
    result = json.loads((folder / "result.json").read_text())
    return f"{COMMANDS[request.param]} --jobs 1 --json --out {request.param}", folder, result


def test_a_finished_run_gives_its_stored_result_without_a_new_evaluation(study, shell, monkeypatch):
    command, _, result = study
    monkeypatch.setattr(Evaluator, "remember", lambda *_: pytest.fail("A subset was scored again."))
    assert holds(json.loads(shell(command).stdout), result)


def test_a_run_that_was_cut_off_halfway_is_finished(study, shell):
    command, folder, result = study
    log = folder / "checkpoint.log"
    log.write_bytes(log.read_bytes()[: log.stat().st_size * 2 // 3])
    assert holds(json.loads(shell(command).stdout), result)


RECIPES = STORED.with_name("recipes_1")
RESULTS = json.loads((RECIPES / "results.json").read_text())


@pytest.mark.parametrize("command", RESULTS)
def test_the_recipes_of_release_1_give_its_answers(command, shell, tmp_path):
    shutil.copytree(RECIPES, tmp_path, dirs_exist_ok=True)
    out = "--out base" if command.startswith("index") else ""
    assert holds(json.loads(shell(f"{command} {out} --jobs 1 --json").stdout), RESULTS[command])


RELEASE_2 = STORED.with_name("studies_2")


def of_release_2(shell, tmp_path, folder):
    shutil.copytree(RELEASE_2, tmp_path, dirs_exist_ok=True)
    return json.loads(shell(f"select table.csv --runs 5 --jobs 1 --json --out {folder}").stdout)


def test_a_folder_that_release_2_finished_keeps_its_roles_and_has_no_new_ones(shell, tmp_path):
    old = json.loads((RELEASE_2 / "finished" / "result.json").read_text())
    new = of_release_2(shell, tmp_path, "finished")
    for field in ("features", "sets", "selected", "path"):
        assert holds(new[field], old[field]), field
    assert [one["role"] for one in new["features"]].count("replaceable") == 2
    assert ({one["p_needed"] for one in new["features"]}, new["swaps"]) == ({None}, [])
    assert {one["effect"] for one in new["features"]} == {None}


def test_a_folder_that_release_2_left_unfinished_gets_the_conditional_test(shell, tmp_path):
    new = of_release_2(shell, tmp_path, "unfinished")
    assert [one["name"] for one in new["features"] if one["p_needed"] <= 0.05] == ["b"]
    assert [one["features"] for one in new["sets"]] == [["a", "twin"]]
