import html
import json
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

from deap_fs import compare
from deap_fs.comparison import _run
from tests.cli.test_stored import holds

pytestmark = pytest.mark.filterwarnings("ignore:.*gives the target away")

SMALL = "--seeds 2 --max-evaluations 12 --jobs 1"
MINE = """
def talks(population, toolbox):
    print("a word")
    toolbox.map(toolbox.evaluate, population)

def fails(population, toolbox):
    1 / 0
"""


def runs_of(printed):
    return [run | {"seconds": None} for run in json.loads(printed)["runs"]]


@pytest.fixture
def mine(tmp_path, monkeypatch):
    (tmp_path / "my_searches.py").write_text(MINE)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("my_searches", None)


def test_the_shell_gives_the_runs_of_python(shell, table):
    printed = shell(f"compare t.csv --search pso --search ga {SMALL} --json").stdout
    runs = compare("t.csv", ["pso", "ga"], n_seeds=2, max_evaluations=12).runs
    assert runs_of(printed) == runs.assign(seconds=None).to_dict("records")


def test_own_searches_are_imported_and_neither_prints_nor_errors_spoil_the_rest(shell, table, mine):
    searches = "--search my_searches:talks --search my_searches.py:fails"
    done = shell(f"compare t.csv {searches} {SMALL} --json --out out")
    assert [run["search"] for run in runs_of(done.stdout)] == ["my_searches:talks"] * 2
    assert "a word" in done.stderr
    assert "seeds 0, 1: ZeroDivisionError" in " ".join(done.stderr.split())
    assert {"runs.csv", "tables.tex", "report.html"} <= {p.name for p in Path("out").iterdir()}
    shell(f"compare t.csv --search my_searches:fails {SMALL}", code=1)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "at least one FILE"),
        ("t.csv --seeds 0", "--seeds"),
        ("t.csv --search nowhere:f", "cannot load"),
        ("t.csv --target nope", "Table 't'"),
        ("t.csv --objective cost", "needs --cost"),
        ("t.csv --control nobody", "--control"),
        ("t.csv --outer-cv 3 --test-size 0.5", "--outer-cv takes the place of --test-size"),
        ("t.csv --reference-point 1", "--reference-point needs"),
        ("t.csv --reference-point one", "--reference-point takes"),
        ("t.csv --cv many", "--cv"),
    ],
)
def test_bad_input_is_named(words, message, shell, table):
    assert message in shell(f"compare {words}", code=2).stderr


def test_a_killed_comparison_goes_on_to_the_same_runs_without_scikit_learn(shell, table):
    command = "compare t.csv --search pbil --seeds 12 --max-evaluations 50 --jobs 1 --json"
    log, line = Path("out/checkpoint.log"), [*command.split(), "--out", "out"]
    with (
        open("imports", "w") as imports,
        subprocess.Popen(
            [sys.executable, "-X", "importtime", "-m", "deap_fs", *line], stderr=imports
        ) as run,
    ):
        while run.poll() is None and not (log.exists() and log.read_text().count("compare") > 2):
            time.sleep(0.002)
        run.kill()
    assert not Path("out/result.json").exists()
    assert "numba" in (imported := Path("imports").read_text())
    assert "sklearn" not in imported
    assert "matplotlib" not in imported
    assert runs_of(shell(f"{command} --out out").stdout) == runs_of(shell(command).stdout)


def test_the_pages_command_spells_out_the_defaults_and_repeats_the_comparison(shell, table):
    pd.read_csv("t.csv").rename_axis("day").to_csv("t.csv")
    words = "--search pso --search all --control all --outer-cv 3 --time day"
    first = shell(f"compare t.csv {words} {SMALL} --json --out out").stdout
    assert json.loads(first)["tables"][0]["in_time_order"]
    page = Path("out/report.html").read_text(encoding="utf-8")
    command = html.unescape(re.search("<code>deap-fs (.*)</code>", page)[1])
    for words in ("--fitness knn", "--neighbors 5", "--population 40", "--cv 5", "--seed 0"):
        assert words in command
    assert runs_of(shell(f"{command} --jobs 1 --json").stdout) == runs_of(first)


def test_a_folder_of_release_2_keeps_its_runs_and_fields_and_takes_more(shell, monkeypatch):
    shutil.copytree(Path(__file__).parents[1] / "stored" / "comparison_2", "out")
    stored = json.loads(Path("out/result.json").read_text())
    command = "compare out/table.csv --search ga --search annealing --search nsga2 --jobs 1 --json"
    command += " --max-evaluations 60 --population 8"
    with monkeypatch.context() as patch:
        patch.setattr(_run, "_search", None)
        resumed = json.loads(shell(f"{command} --seeds 2 --out out").stdout)
    assert resumed["summary"].pop()["search"] == "all"
    assert "An earlier release saved 6 runs" in resumed["notes"].pop()
    assert holds(resumed, stored)
    more = shell(f"{command} --seeds 3 --out out").stdout
    assert runs_of(more) == runs_of(shell(f"{command} --seeds 3").stdout)
