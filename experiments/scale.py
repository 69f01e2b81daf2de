"""Whole commands, from process start to exit: time, memory, checkpoints and a cluster."""

import json
import os
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import pyarrow as pa
from pyarrow import csv

from deap_fs import ResampledSelector
from deap_fs.tasks._checkpoint import Checkpoint
from experiments import synthetic
from experiments.harness import Row, Settings, best_times, run_python

MADELON = "wide/madelon_train.csv.gz"


def big_tables(settings: Settings) -> Iterator[Row]:
    """The default select on a CSV file with five planted columns, on all cores."""
    for n_rows, n_columns in ((100_000, 50), (1_000_000, 50), (200, 5000), (200, 50_000)):
        if settings.quick:
            n_rows, n_columns = min(n_rows, 100), 6
        X, y, _ = synthetic.planted(np.random.default_rng(1000), n_rows, n_columns)
        with tempfile.TemporaryDirectory() as folder:
            columns = {f"x{i}": column for i, column in enumerate(X.T.round(6))}
            csv.write_csv(pa.table({**columns, "y": y}), Path(folder, "table.csv"))
            row, result = _select(Path(folder, "table.csv"))
        useful = np.array([feature["verdict"] == "useful" for feature in result["features"]])
        found = {"planted found": useful[:5].sum(), "false": useful[5:].sum()}
        yield {"rows": f"{n_rows:,}", "columns": f"{n_columns:,}", **row, **found}
        if settings.quick:
            return


def real_tables(settings: Settings) -> Iterator[Row]:
    """The command select on public tables, on all cores."""
    letter = settings.data / "tall/letter-recognition.data"
    with tempfile.TemporaryDirectory() as folder:
        tenth = Path(folder, "tenth.data")
        tenth.write_text("".join(letter.read_text().splitlines(True)[: settings.size(2000, 200)]))
        commands = {
            "a tenth of letter-recognition": (tenth, "--target", "1"),
            "letter-recognition": (letter, "--target", "1"),
            "Madelon": (settings.data / MADELON,),
            "Madelon, --preset paper": (settings.data / MADELON, "--preset", "paper"),
        }
        for name in list(commands)[: settings.size(4, 1)]:
            yield {"table": name, **_select(*commands[name])[0]}


def start_up(settings: Settings) -> Iterator[Row]:
    """A whole command on Sonar on one core, beside importing pandas and numba."""
    select = ("-m", "deap_fs", "select", settings.data / "arff/sonar.arff", "--jobs", "1")
    commands = [("-c", "import pandas, numba"), select, (*select, "--preset", "audited")]
    jobs = [partial(run_python, *command) for command in commands]
    bare, *ours = best_times(settings.size(7, 1), *jobs)
    for preset, seconds in zip(("guided", "audited"), ours, strict=True):
        yield {"preset": preset, "seconds": seconds, "times the imports": seconds / bare}


def first_run(settings: Settings) -> Iterator[Row]:
    """The default study of Sonar on one core: the first run, which compiles, and a later one."""
    command = ("-m", "deap_fs", "select", settings.data / "arff/sonar.arff", "--jobs", "1")
    with tempfile.TemporaryDirectory() as cache:
        fresh = None if settings.quick else {**os.environ, "NUMBA_CACHE_DIR": cache}
        first, later = (run_python(*command, environment=fresh) for _ in range(2))
    yield {"first run, s": first.seconds, "later run, s": later.seconds}


def checkpoints(settings: Settings) -> Iterator[Row]:
    """What a checkpoint costs the default study, on one core."""
    for name, file, rounds in (("Sonar", "arff/sonar.arff", 25), ("Madelon", MADELON, 2)):
        X, y = settings.load(file)
        plain, saved, share = _with_and_without_checkpoint(X, y, settings.size(rounds, 1))
        yield {
            "table": name,
            "without, s": plain,
            "with, s": saved,
            "difference": f"{saved / plain - 1:+.1%}",
            "spent on the checkpoint": f"{share:.1%}",
        }
        if settings.quick:
            return


def cluster(settings: Settings) -> Iterator[Row]:
    """The default study of Madelon on a local Dask cluster of single-threaded workers."""
    from distributed import Client

    X, y = settings.load(MADELON)
    X, y = (X.iloc[:100, :10], y[:100]) if settings.quick else (X, y)
    times = []
    for n in (1, 2):
        options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
        with Client(n_workers=n, **options) as client:
            ResampledSelector(pool=client).fit(X.iloc[:100, :10], y[:100])  # The workers import.
            start = time.perf_counter()
            ResampledSelector(pool=client, random_state=0).fit(X, y)
            times.append(time.perf_counter() - start)
    yield {"one worker, s": times[0], "two, s": times[1], "times faster": times[0] / times[1]}


def _with_and_without_checkpoint(X: Any, y: Any, rounds: int) -> list[float]:
    """Give both times, and the share of the second that is clocked inside the checkpoint.

    The difference between two long runs is mostly the machine's noise; that share is not.
    """
    spent = []

    def clocked(method: Any) -> Any:
        def call(*arguments: Any) -> Any:
            start = time.perf_counter()
            result = method(*arguments)
            spent.append(time.perf_counter() - start)
            return result

        return call

    def study(folder: str | None) -> None:
        ResampledSelector(random_state=0, checkpoint=folder).fit(X, y)

    names = ("__init__", "__enter__", "get", "put", "__exit__")
    methods = {name: clocked(getattr(Checkpoint, name)) for name in names}
    with tempfile.TemporaryDirectory() as root, mock.patch.multiple(Checkpoint, **methods):
        plain, saved = best_times(
            rounds, lambda: study(None), lambda: study(tempfile.mkdtemp(dir=root))
        )
    return [plain, saved, sum(spent) / rounds / saved]


def _select(*arguments: Any) -> tuple[Row, Any]:
    run = run_python("-m", "deap_fs", "select", "--json", *arguments)
    return {"seconds": run.seconds, "peak MB": run.megabytes}, json.loads(run.output)
