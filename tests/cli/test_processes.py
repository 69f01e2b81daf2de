"""What only a process of its own can show."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import scipy
from packaging.version import Version

from deap_fs.tasks._checkpoint import CHECKPOINT_FILE

DEAP_FS = [sys.executable, "-m", "deap_fs"]


@pytest.mark.parametrize("command", [[], ["select"]])
def test_help_imports_neither_numba_nor_scikit_learn(command):
    line = [sys.executable, "-X", "importtime", *DEAP_FS[1:], *command, "--help"]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    imported = {row.split("|")[-1].strip() for row in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numba", "sklearn", "pandas"}


def test_a_second_run_compiles_nothing(shell, table):
    first = shell("select t.csv --runs 2").stdout
    line = [*DEAP_FS, "select", "t.csv", "--runs", "2"]
    environment = {**os.environ, "NUMBA_DEBUG_CACHE": "1", "PYTHONUTF8": "1"}
    second = subprocess.run(line, capture_output=True, env=environment, check=True).stdout.decode()
    assert "data loaded" in second
    assert "data saved" not in second
    assert second.endswith(first)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_a_study_stopped_at_several_moments_goes_on_to_the_same_bytes(shell, table):
    command = "select t.csv --runs 150 --jobs 1 --json --out "
    shell(command + "whole")
    size, saved = Path("whole", CHECKPOINT_FILE).stat().st_size, Path("broken", CHECKPOINT_FILE)
    for share, stop in [(0, signal.SIGKILL), (0.2, signal.SIGINT), (0.5, signal.SIGKILL)]:
        with subprocess.Popen(
            [*DEAP_FS, *command.split(), "broken"],
            stderr=subprocess.PIPE,
            text=True,
            # A test run in the background would pass on that it ignores Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as run:
            while run.poll() is None and not (
                saved.exists() and saved.stat().st_size > share * size
            ):
                time.sleep(0.002)
            run.send_signal(stop)
            told = run.communicate()[1]
        assert run.returncode == (130 if stop == signal.SIGINT else -stop)
        assert stop == signal.SIGKILL or told.endswith("The same command goes on from here.\n")
        assert not Path("broken/result.json").exists()
    shell(command + "broken")
    for name in ("result.json", "reduced.csv", "report.html"):
        assert Path("broken", name).read_bytes() == Path("whole", name).read_bytes()


@pytest.mark.parametrize(
    "command", ["select --runs 2", "weigh --method relieff", "index --out o --tune none"]
)
def test_a_compiled_fitness_needs_neither_scikit_learn_nor_plotting(command, table, tmp_path):
    line = [sys.executable, "-X", "importtime", *DEAP_FS[1:], *command.split(), "t.csv"]
    done = subprocess.run(line, capture_output=True, text=True, check=True, cwd=tmp_path)
    imported = {row.split("|")[-1].strip() for row in done.stderr.splitlines()}
    assert "numba" in imported
    assert not imported & {"sklearn", "matplotlib", "jinja2"}
    if command.startswith("select"):
        # Older versions of scipy.special import scipy.sparse themselves.
        sparse = {"scipy.sparse"} if Version(scipy.__version__) >= Version("1.17") else set()
        assert not imported & {"scipy.stats", "scipy.optimize", "filelock", *sparse}
