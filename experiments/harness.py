"""What the experiments share: their options, the public tables, timing and printing."""

import argparse
import os
import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from deap_fs import read_table

Row = Mapping[str, Any]

FIRST_SEED = 1000
"""Seeds below this one are for tuning, and these are not."""

GROUPED = {
    "Parkinsons": ("grouped/parkinsons_subject.csv", "status", "subject", ["name"]),
    "tablet_filler": ("grouped/tablet_filler.csv", "main_filler", "drug", []),
    "vowel": ("arff/vowel.arff", "Class", "Speaker Number", ["Train or Test", "Sex"]),
}
"""The file, target, group and unused columns of each grouped table."""


@dataclass(frozen=True)
class Settings:
    """In `quick` mode an experiment runs all its code on little data; its figures mean nothing."""

    data: Path
    quick: bool

    def size(self, full: int, quick: int) -> int:
        return quick if self.quick else full

    def load(
        self, file: str, target: str | None = None, drop: Sequence[str] = ()
    ) -> tuple[pd.DataFrame, pd.Series]:
        """Give the features and the target, by default the last column, of a public table."""
        table = read_table(self.data / file).drop(columns=list(drop))
        target = target or table.columns[-1]
        table = table[table[target].notna()].reset_index(drop=True)
        return table.drop(columns=target), table[target]


def load_grouped(settings: Settings, name: str) -> tuple[Any, Any, Any]:
    file, target, group, drop = GROUPED[name]
    X, y = settings.load(file, target, drop)
    return X.drop(columns=group), y, X[group]


def main(description: str | None, parts: Sequence[Callable[[Settings], Iterable[Row]]]) -> None:
    """Run the parts that are asked for, and print the rows of each as a Markdown table."""
    named = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", help=f"by default all of: {', '.join(named)}")
    parser.add_argument("--quick", action="store_true", help="only check that it runs")
    parser.add_argument("--data", default=os.environ.get("DEAP_FS_DATA"), help="or DEAP_FS_DATA")
    asked = parser.parse_args()
    if not asked.data or not Path(asked.data).is_dir():
        parser.error("name the folder of public tables with --data or DEAP_FS_DATA")
    for name in set(asked.parts) - set(named):
        parser.error(f"there is no part {name!r}; choose from {', '.join(named)}")
    warnings.simplefilter("ignore")
    for name in asked.parts or named:
        print(f"\n### {(named[name].__doc__ or name).splitlines()[0]}\n", flush=True)
        print_rows(named[name](Settings(Path(asked.data), asked.quick)))


def print_rows(rows: Iterable[Row]) -> None:
    for index, row in enumerate(rows):
        if index == 0:
            print(f"| {' | '.join(row)} |\n|{'---|' * len(row)}")
        print(f"| {' | '.join(map(_cell, row.values()))} |", flush=True)


def best_times(rounds: int, *jobs: Callable[[], Any]) -> list[float]:
    """Give each job's shortest wall time. They take turns, so that all meet the same noise."""
    times = [float("inf")] * len(jobs)
    for _ in range(rounds):
        for index, job in enumerate(jobs):
            start = time.perf_counter()
            job()
            times[index] = min(times[index], time.perf_counter() - start)
    return times


class Finished(NamedTuple):
    output: str
    seconds: float
    megabytes: float


# A child's peak memory starts from its parent's, so a small process stands between.
_MEASURING = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run([sys.executable, *sys.argv[1:]], check=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(time.perf_counter() - start, peak / 1e6 * (1 if sys.platform == "darwin" else 1024))
"""


def run_python(*arguments: Any, environment: Mapping[str, str] | None = None) -> Finished:
    """Run a new interpreter, and give its output, its wall time and its peak memory."""
    command = [sys.executable, "-c", _MEASURING, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    if done.returncode:
        raise RuntimeError(done.stderr)
    output, _, figures = done.stdout.rstrip().rpartition("\n")
    return Finished(output, *map(float, figures.split()))


def _cell(value: Any) -> str:
    if not isinstance(value, float):
        return str(value)
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
