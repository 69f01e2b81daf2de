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
from experiments.one_study import RELEASE_2, release_2_environment, study, study_by_release_2

MADELON = "wide/madelon_train.csv.gz"


def big_tables(settings: Settings) -> Iterator[Row]:
    """The default select on a CSV file with five planted columns."""
    shapes = [(200, 5000, 1), (200, 50_000, 1), (200, 50_000, 2), (100_000, 50, 2), (10**6, 50, 2)]
    for n_rows, n_columns, n_jobs in [(100, 6, 2)] if settings.quick else shapes:
        X, y, _ = synthetic.planted(np.random.default_rng(1000), n_rows, n_columns)
        row, result = _select_arrays(X, y, "--jobs", n_jobs)
        useful = np.array([feature["verdict"] == "useful" for feature in result["features"]])
        found = {"planted found": useful[:5].sum(), "false": useful[5:].sum()}
        yield {"rows": f"{n_rows:,}", "columns": f"{n_columns:,}", "jobs": n_jobs, **row, **found}


def many_classes(settings: Settings) -> Iterator[Row]:
    """The default select on 10,000 rows of 20 columns, of which five tell the classes apart."""
    rng, n_rows = np.random.default_rng(1000), settings.size(10_000, 200)
    for n_classes, n_jobs in [(4, 2)] if settings.quick else [(50, 1), (500, 1), (500, 2)]:
        X, y = rng.normal(size=(n_rows, 20)), rng.integers(n_classes, size=n_rows)
        X[:, :5] += 3 * rng.normal(size=(n_classes, 5))[y]
        row, result = _select_arrays(X, [f"c{label}" for label in y], "--jobs", n_jobs)
        yield {"classes": n_classes, "jobs": n_jobs, **row, "kept": " ".join(result["selected"])}


def real_tables(settings: Settings) -> Iterator[Row]:
    """The command select on every public table that is real, wide or tall, on all cores."""
    patterns = ("real/*.csv*", "wide/*.csv*", "tall/*.data")
    files = [file for pattern in patterns for file in sorted(settings.data.glob(pattern))]
    for file in [settings.data / "real/gasoline.csv.gz"] if settings.quick else files:
        row, result = _select(file, *(["--target", "1"] if "letter" in file.name else []))
        shape = {"rows": result["rows"], "columns": len(result["features"])}
        yield {"table": file.name, **shape, **row, "kept": len(result["selected"])}


def older_presets(settings: Settings) -> Iterator[Row]:
    """The presets paper and audited beside release 2: is the answer the same, and the CPU time."""
    files = ("arff/sonar.arff", "arff/credit-g.arff", "real/tecator.csv.gz", "wide/colon.csv")
    for file in files[: settings.size(4, 1)] if RELEASE_2 else ():
        X, y = settings.load(file)
        for preset in ("paper", "audited"):
            ours, theirs = (
                [release(X, y, preset=preset, random_state=1000) for _ in range(2)][-1]
                for release in (study, study_by_release_2)
            )
            scores = [one["estimate"] and one["estimate"]["selected"] for one in (ours, theirs)]
            yield {
                "table": file,
                "preset": preset,
                "same subset": np.array_equal(ours["chosen"], theirs["chosen"]),
                "same estimate": scores[0] == scores[1],
                "times as fast": theirs["seconds"] / ours["seconds"],
            }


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
    command = ("-P", "-m", "deap_fs", "select", settings.data / "arff/sonar.arff", "--jobs", "1")
    releases = {"this": dict(os.environ)} | ({"2": release_2_environment()} if RELEASE_2 else {})
    for release, environment in releases.items():
        with tempfile.TemporaryDirectory() as cache:
            environment |= {} if settings.quick else {"NUMBA_CACHE_DIR": cache}
            first, later = (run_python(*command, environment=environment) for _ in range(2))
        yield {"release": release, "first run, s": first.seconds, "later run, s": later.seconds}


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

    def fit(folder: str | None) -> None:
        ResampledSelector(random_state=0, checkpoint=folder).fit(X, y)

    names = ("__init__", "__enter__", "get", "put", "__exit__")
    methods = {name: clocked(getattr(Checkpoint, name)) for name in names}
    with tempfile.TemporaryDirectory() as root, mock.patch.multiple(Checkpoint, **methods):
        plain, saved = best_times(
            rounds, lambda: fit(None), lambda: fit(tempfile.mkdtemp(dir=root))
        )
    return [plain, saved, sum(spent) / rounds / saved]


def _select_arrays(X: Any, y: Any, *options: Any) -> tuple[Row, Any]:
    with tempfile.TemporaryDirectory() as folder:
        columns = {f"x{i}": column for i, column in enumerate(X.T.round(6))}
        csv.write_csv(pa.table({**columns, "y": y}), Path(folder, "table.csv"))
        return _select(Path(folder, "table.csv"), *options)


def _select(*arguments: Any) -> tuple[Row, Any]:
    run = run_python("-m", "deap_fs", "select", "--json", *arguments)
    return {"seconds": run.seconds, "peak MB": run.megabytes}, json.loads(run.output)
