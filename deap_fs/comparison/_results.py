"""The runs of a comparison, as data frames."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from deap_fs.comparison._fronts import Box
from deap_fs.comparison._records import Records
from deap_fs.comparison._run import Bench, Failure, RunOutcome, RunSearch
from deap_fs.comparison._statistics import count_wins, paired_tests, summarize
from deap_fs.learners import describe
from deap_fs.tables import Floats

RUN_FIELDS = [
    *("evaluations", "train_error", "test_error", "size", "seconds"),
    *("train_hypervolume", "test_hypervolume", "starts", "stopped", "features"),
    *("chosen_hypervolume", "train_igd", "test_igd"),
]
_MAX_FAILURES_TOLD = 10

Key = tuple[Any, ...]
"""A run's table, search and seed and, if there are outer folds, its fold."""


@dataclass(frozen=True, eq=False)
class Compared:
    """`tables` has the facts of each table, and `method` the settings, both in plain values.

    `unnamed` has the runs of all columns if that is no entrant, and so joins no test.
    """

    runs: pd.DataFrame
    unnamed: pd.DataFrame
    fronts: pd.DataFrame
    history: pd.DataFrame
    failures: pd.DataFrame
    records: dict[Key, Records]
    arrivals: dict[Key, tuple[Box, Floats, int]]
    tables: list[dict[str, Any]]
    method: dict[str, Any]
    notes: list[str]
    doubts: list[str]
    _tests: dict[str, pd.DataFrame] = field(default_factory=dict)

    @property
    def searches(self) -> list[str]:
        return list(self.method["searches"])

    @property
    def all_columns(self) -> str:
        """The label of the baseline that selects nothing away."""
        return self.method["all_columns"]

    @property
    def control(self) -> str | None:
        return self.method["control"]

    @property
    def key_names(self) -> list[str]:
        return [name for name in ("table", "search", "seed", "fold") if name in self.runs]

    @property
    def table_names(self) -> list[str]:
        return [table["name"] for table in self.tables]

    @property
    def measure(self) -> str:
        """What the statistics compare, unless the user names something else."""
        return "test_hypervolume" if len(self.method["objectives"]) > 1 else "test_error"

    @property
    def every_run(self) -> pd.DataFrame:
        """The runs and, after those of each table, its unnamed ones."""
        unnamed = self.unnamed[self.unnamed["table"].isin(self.runs["table"])]
        both = pd.concat([self.runs, unnamed]) if len(unnamed) else self.runs
        places = both["table"].map(self.table_names.index).to_numpy()
        return both.iloc[np.argsort(places, kind="stable")]

    @cached_property
    def summary(self) -> pd.DataFrame:
        return summarize(self.every_run)

    def tests(self, measure: str | None = None) -> pd.DataFrame:
        measure = measure or self.measure
        if measure not in self._tests:
            self._tests[measure] = paired_tests(self.runs, measure, self.control)
        return self._tests[measure].copy()

    def wins(self, measure: str | None = None) -> pd.DataFrame:
        return count_wins(self.tests(measure), self.runs["search"].unique(), self.control)

    @cached_property
    def hypervolumes(self) -> pd.DataFrame:
        rows = [
            (*key, *step)
            for key, (box, arrivals, last) in self.arrivals.items()
            for step in box.progress(arrivals, last)
        ]
        return pd.DataFrame(rows, columns=[*self.key_names, "evaluations", "train_hypervolume"])

    @cached_property
    def logbooks(self) -> pd.DataFrame:
        """A row for each record. A chapter's fields are named as in "chapter.field"."""
        names = self.key_names
        rows = [
            dict(zip([*records, *names], (*values, *key), strict=True))
            for key, records in self.records.items()
            for values in zip(*records.values(), strict=True)
        ]
        usual = [*names, "gen", "evaluations", "size", "diversity"]
        nested = any(
            isinstance(values[0], dict) for one in self.records.values() for values in one.values()
        )
        frame = pd.json_normalize(rows) if nested else pd.DataFrame(rows)
        return frame.reindex(columns=list(dict.fromkeys([*usual, *frame])))

    @property
    def warnings(self) -> list[str]:
        """One sentence for each search and table with failed runs, then the doubts."""
        told = []
        for (table, search), failed in self.failures.groupby(["table", "search"], sort=False):
            numbers = failed["seed"].unique()
            seeds = f"seed{'s' if len(numbers) > 1 else ''} {', '.join(map(str, numbers))}"
            error = failed["error"].iloc[0]
            told.append(f"The search {search!r} failed on table {table!r} with {seeds}: {error}")
        if (more := len(told) - _MAX_FAILURES_TOLD) > 0:
            told[_MAX_FAILURES_TOLD:] = [f"And {more:,} more; `failures` lists them all."]
        return told + self.doubts


def collect(
    bench: Bench, tasks: Sequence[RunSearch], outcomes: Sequence[RunOutcome | Failure], seed: int
) -> Compared:
    """Give all but the notes."""
    design, others = bench.design, bench.design.front_objectives[1:]
    names = ["table", "search", "seed", *(["fold"] if design.outer_cv is not None else [])]
    runs, unnamed, fronts, history, failures, notes = [], [], [], [], [], {}
    records, arrivals = {}, {}
    for task, outcome, measured in _measured(bench, tasks, outcomes):
        table, entrant = bench.tables[task.table], bench.entrants[task.entrant]
        key = (table.name, entrant.label, task.number, task.fold)[: len(names)]
        named = dict(zip(names, key, strict=True))
        if isinstance(outcome, Failure) and entrant.named:
            failures.append(named | vars(outcome))
        elif isinstance(outcome, Failure):
            notes[table.name] = f"Table {table.name!r}: all columns failed: {outcome.error}"
        elif not entrant.named:
            unnamed.append(named | vars(outcome) | outcome.best | measured)
        else:
            runs.append(named | vars(outcome) | outcome.best | measured)
            fronts += [named | point for point in outcome.front]
            history += [(*key, *step) for step in outcome.history]
            if outcome.records is not None:
                records[key] = outcome.records
            if outcome.arrivals is not None:
                arrivals[key] = _box(bench, task, outcome), outcome.arrivals, outcome.evaluations
    point_fields = ["train_error", "test_error", *dict.fromkeys(["size", *others]), "features"]
    return Compared(
        runs=pd.DataFrame(runs, columns=names + RUN_FIELDS),
        unnamed=pd.DataFrame(unnamed, columns=names + RUN_FIELDS),
        fronts=pd.DataFrame(fronts, columns=names + point_fields),
        history=pd.DataFrame(history, columns=[*names, "evaluations", "train_error"]),
        failures=pd.DataFrame(failures, columns=[*names, "error", "traceback"]),
        records=records,
        arrivals=arrivals,
        tables=[table.facts(design) for table in bench.tables],
        method=_method(bench, seed),
        notes=list(notes.values()),
        doubts=[f"Table {one.name!r}: {doubt}" for one in bench.tables for doubt in one.doubts],
    )


def _measured(
    bench: Bench, tasks: Sequence[RunSearch], outcomes: Sequence[RunOutcome | Failure]
) -> list[tuple[RunSearch, RunOutcome | Failure, dict[str, float]]]:
    """Add each front's measures. Its IGD is against the entrants' fronts on the same split."""
    others, sides = bench.design.front_objectives[1:], ("train", "test")
    points, pools = {}, defaultdict[Any, list[Any]](list)
    for task, outcome in zip(tasks, outcomes, strict=True):
        for side in () if isinstance(outcome, Failure) else sides:
            front: Any = getattr(outcome, "front", ())
            own = np.array([[one[name] for name in (f"{side}_error", *others)] for one in front])
            points[task, side] = own
            pools[task.split, side] += [own if bench.entrants[task.entrant].named else own[:0]]

    def measures(task: RunSearch, outcome: RunOutcome) -> dict[str, float]:
        box, own = _box(bench, task, outcome), [points[task, side] for side in sides]
        found = {"chosen_hypervolume": box.chosen_hypervolume(*own)}
        for side, front in zip(sides, own, strict=True):
            found[f"{side}_hypervolume"] = box.hypervolume(front)
            found[f"{side}_igd"] = box.igd(front, np.vstack(pools[task.split, side]))
        return found

    return [
        (task, outcome, {} if isinstance(outcome, Failure) else measures(task, outcome))
        for task, outcome in zip(tasks, outcomes, strict=True)
    ]


def _box(bench: Bench, task: RunSearch, outcome: RunOutcome) -> Box:
    if (corner := bench.design.reference_point) is None:
        return Box.scaled(outcome.limits)
    n_columns = len(bench.tables[task.table].problem.names)
    return Box.plain(bench.design.front_objectives, n_columns, corner)


def _method(bench: Bench, seed: int) -> dict[str, Any]:
    design, named = bench.design, [one for one in bench.entrants if one.named]
    corner = design.reference_point or Box.scaled([1] * len(design.front_objectives)).corner
    return {
        "seeds": int(design.n_seeds),
        "seed": seed,
        **design.settings(),
        "searches": {one.label: one.settings() for one in named},
        "entrants": {one.label: one.described() for one in named},
        "all_columns": next(one.label for one in bench.entrants if one.keeps_all),
        "limits": _limits(bench.tables[0].problem.rules),
        "control": design.control,
        "hypervolume": {
            "form": "scaled" if design.reference_point is None else "plain",
            "objectives": list(design.front_objectives),
            "reference_point": list(map(float, corner)),
        },
        "version": version("deap-fs"),
    }


def _limits(rules: Mapping[str, Any]) -> dict[str, str]:
    """Spell the constraints that are in force. The costs are too many to list."""
    spelled = {name: describe(value) for name, value in rules.items() if name != "costs"}
    idle = ("None", "[]", "inf")
    return {k: v for k, v in spelled.items() if v not in idle and (k, v) != ("min_features", "1")}
