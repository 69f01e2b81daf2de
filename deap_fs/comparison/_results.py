"""The runs of a comparison, as data frames."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from deap_fs._text import counted
from deap_fs.comparison._design import Design
from deap_fs.comparison._hypervolume import hypervolume
from deap_fs.comparison._run import Bench, Failure, RunOutcome, RunSearch
from deap_fs.comparison._statistics import LEVEL
from deap_fs.comparison._table import MAX_PAIRED_ROWS, ComparedTable

KEYS = ["table", "search", "seed"]
RUN_FIELDS = [
    *("evaluations", "train_error", "test_error", "size", "seconds"),
    *("train_hypervolume", "test_hypervolume", "starts", "stopped", "features"),
]
_MAX_FAILURES_TOLD = 10


@dataclass(frozen=True, eq=False)
class Compared:
    """`tables` has the facts of each table, and `method` the settings, both in plain values."""

    runs: pd.DataFrame
    fronts: pd.DataFrame
    history: pd.DataFrame
    failures: pd.DataFrame
    tables: list[dict[str, Any]]
    method: dict[str, Any]
    notes: list[str]
    doubts: list[str]

    @property
    def searches(self) -> list[str]:
        return list(self.method["searches"])

    @property
    def table_names(self) -> list[str]:
        return [table["name"] for table in self.tables]

    @property
    def measure(self) -> str:
        """What the statistics compare, unless the user names something else."""
        return "test_hypervolume" if len(self.method["objectives"]) > 1 else "test_error"

    @property
    def warnings(self) -> list[str]:
        """One sentence for each search and table with failed runs, then the doubts."""
        told = []
        for (table, search), failed in self.failures.groupby(["table", "search"], sort=False):
            seeds = f"seed{'s' if len(failed) > 1 else ''} {', '.join(map(str, failed['seed']))}"
            error = failed["error"].iloc[0]
            told.append(f"The search {search!r} failed on table {table!r} with {seeds}: {error}")
        if (more := len(told) - _MAX_FAILURES_TOLD) > 0:
            told[_MAX_FAILURES_TOLD:] = [f"And {more:,} more; `failures` lists them all."]
        return told + self.doubts


def collect(
    bench: Bench,
    tasks: Sequence[RunSearch],
    outcomes: Sequence[RunOutcome | Failure],
    seed: int,
) -> Compared:
    design, others = bench.design, bench.design.front_objectives[1:]
    runs, fronts, history, failures = [], [], [], []
    for task, outcome in zip(tasks, outcomes, strict=True):
        names = bench.tables[task.table].name, bench.entrants[task.entrant].label, task.number
        key = dict(zip(KEYS, names, strict=True))
        if isinstance(outcome, Failure):
            failures.append(key | vars(outcome))
            continue
        volumes = {
            f"{side}_hypervolume": hypervolume(
                [[point[name] for name in (f"{side}_error", *others)] for point in outcome.front],
                outcome.limits,
            )
            for side in ("train", "test")
        }
        runs.append(key | vars(outcome) | outcome.best | volumes)
        fronts += [key | point for point in outcome.front]
        history += [(*names, *step) for step in outcome.history]
    point_fields = ["train_error", "test_error", *dict.fromkeys(["size", *others]), "features"]
    searches = {one.label: one.searcher.settings() for one in bench.entrants}
    frame = pd.DataFrame(runs, columns=KEYS + RUN_FIELDS)
    return Compared(
        runs=frame,
        fronts=pd.DataFrame(fronts, columns=KEYS + point_fields),
        history=pd.DataFrame(history, columns=[*KEYS, "evaluations", "train_error"]),
        failures=pd.DataFrame(failures, columns=[*KEYS, "error", "traceback"]),
        tables=[table.facts() for table in bench.tables],
        method={
            "seeds": int(design.n_seeds),
            "seed": seed,
            **design.settings(),
            "searches": searches,
        },
        notes=_notes(bench, frame),
        doubts=[f"Table {one.name!r}: {doubt}" for one in bench.tables for doubt in one.doubts],
    )


def _notes(bench: Bench, runs: pd.DataFrame) -> list[str]:
    notes = []
    n_pairs = math.comb(len(bench.entrants), 2)
    # The smallest two-sided p-value of n pairs is 2 / 2**n, and Holm multiplies it.
    if n_pairs and bench.design.n_seeds < (
        needed := math.floor(math.log2(2 * n_pairs / LEVEL)) + 1
    ):
        notes.append(
            f"With {counted(bench.design.n_seeds, 'seed')}, no test can find a difference between "
            f"{len(bench.entrants)} searches; that takes at least {needed}."
        )
    reasons = {
        "revisits": "were stopped early, because they only revisited subsets that they had tried",
        "finished": "ended within the budget, and were not restarted, as they would only repeat",
    }
    for stopped, reason in reasons.items():
        counts = runs.loc[runs["stopped"] == stopped, "search"].value_counts(sort=False)
        if len(counts):
            which = ", ".join(f"{count} of {search!r}" for search, count in counts.items())
            notes.append(f"Some runs {reason}: {which}.")
    for table in bench.tables:
        notes += [f"Table {table.name!r}: {note}" for note in _table_notes(table, bench.design)]
    if unscored := int(runs["test_error"].isna().sum()):
        notes.append(f"The statistics leave out {counted(unscored, 'run')} with no test error.")
    return notes


def _table_notes(table: ComparedTable, design: Design) -> Iterator[str]:
    problem = table.problem
    if table.n_dropped:
        yield f"{counted(table.n_dropped, 'row')} without a target left out."
    if table.learner.leaves_out and problem.cases.n_rows * (1 - design.test_size) > MAX_PAIRED_ROWS:
        yield f"each seed trained on {MAX_PAIRED_ROWS:,} rows."
    if skipped := problem.skipped:
        yield f"{counted(len(skipped), 'column')} left out as constant, empty or an identifier."
    n_subsets = 2 ** len(problem.constraints.moves)
    if 2 * (design.max_evaluations or 0) >= n_subsets:
        yield (
            f"it has at most {n_subsets:,} subsets, and the budget covers half of "
            "them or more. A smaller budget tells the searches apart better, and is much quicker."
        )
