"""The outer folds of an audit: whether the rows allow one, and which rows each step may see."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from deap_fs.study._learners import MOST_SEARCH_ROWS
from deap_fs.study._problem import Problem
from deap_fs.tables._cases import Cases, Target
from deap_fs.tables._splits import Split, random_folds, subsample, units
from deap_fs.tables._table import Indices

N_FOLDS = 5
FEWEST_ROWS, FEWEST_GROUPS, FEWEST_IN_A_CLASS = 20, 10, 5
MOST_TRAINING_ROWS = 10_000
MOST_HELD_OUT_ROWS = 2000

_NO_COLUMNS = np.arange(0)


@dataclass(frozen=True)
class Folds:
    """Part `k` trains on `parts[k][0]` and is judged on `parts[k][1]`; the last is all the rows."""

    cases: Cases
    seed: int
    parts: list[Split]

    @classmethod
    def draw(cls, cases: Cases, seed: int, n_folds: int) -> "Folds":
        rng = np.random.default_rng([seed, 0])
        parts = [
            (train, subsample(cases, test, MOST_HELD_OUT_ROWS, rng))
            for train, test in (random_folds(cases, n_folds, rng) if n_folds else [])
        ]
        every = np.arange(cases.n_rows)
        return cls(cases, seed, [*parts, (every, every[:0])])

    @property
    def n_folds(self) -> int:
        return len(self.parts) - 1

    def rng(self, step: str, number: int) -> np.random.Generator:
        """Each task has random numbers of its own, so none depends on where or when another ran."""
        return np.random.default_rng([self.seed, number, *step.encode()])

    def resample(
        self, part: int, most: int, n_folds: int, rng: np.random.Generator
    ) -> tuple[Indices, list[Split]]:
        """Draw rows from a part's training side, and random folds of them."""
        train = self.parts[part][0]
        rows = subsample(self.cases, train, most, rng)
        if self.cases.groups is not None and np.ptp(self.cases.groups[rows]) == 0:
            other = train[self.cases.groups[train] != self.cases.groups[rows[0]]]
            rows = np.union1d(rows, other[:1])
        cases = self.cases.take(rows, _NO_COLUMNS)
        return rows, random_folds(cases, min(n_folds, units(cases).max() + 1), rng)

    def training_rows(self, part: int) -> Indices:
        rng = self.rng("train", part)
        return subsample(self.cases, self.parts[part][0], MOST_TRAINING_ROWS, rng)

    def judged(self, rows: Indices) -> tuple[Target, Indices]:
        """The target of these rows, and their units counted from 0."""
        cases = self.cases.take(rows, _NO_COLUMNS)
        return cases.target, units(cases)

    def all_judged(self) -> tuple[Target, Indices]:
        return self.judged(np.concatenate([test for _, test in self.parts]))


def why_no_audit(cases: Cases) -> str | None:
    n_units = units(cases).max() + 1
    if cases.n_rows < FEWEST_ROWS:
        return f"it needs {FEWEST_ROWS} rows and there are {cases.n_rows}"
    if n_units < FEWEST_GROUPS:
        return f"it needs {FEWEST_GROUPS} groups and there are {n_units}"
    counts = np.sort(np.unique(cases.target.values, return_counts=True)[1])
    if cases.target.n_classes and counts[-2] < FEWEST_IN_A_CLASS:
        return (
            f"it needs two classes of {FEWEST_IN_A_CLASS} rows and the second largest class "
            f"has {counts[-2]}"
        )
    return None


def rare_class_warnings(cases: Cases) -> list[str]:
    if cases.target.classes is None:
        return []
    spread = pd.Series(units(cases)).groupby(cases.target.values).nunique()
    lone = cases.target.classes[spread.index[spread == 1]].tolist()
    if not lone:
        return []
    listed = ", ".join(map(repr, lone[:5])) + (f" and {len(lone) - 5} more" * (len(lone) > 5))
    kind = "row" if cases.groups is None else "group"
    return [
        f"{'Class' if len(lone) == 1 else 'Each of the classes'} {listed} has only one {kind}, "
        f"which cannot be both learned from and tested. It was kept, but the answer says nothing "
        f"about it; that needs more {kind}s."
    ]


def size_notes(problem: Problem, audited: bool, most_rows: int = MOST_SEARCH_ROWS) -> list[str]:
    """Say where a tall or wide table was not used whole."""
    n_rows, notes = problem.cases.n_rows, []
    if n_rows * ((N_FOLDS - 1) / N_FOLDS if audited else 1) > most_rows:
        notes.append(
            f"Each run searched a random subsample of {most_rows:,} of the {n_rows:,} rows."
        )
    if audited and n_rows > N_FOLDS * MOST_HELD_OUT_ROWS:
        notes.append(
            f"In each fold the estimate trained on a subsample of at most {MOST_TRAINING_ROWS:,} "
            f"rows and was scored on {MOST_HELD_OUT_ROWS:,}."
        )
    return notes


def screening_note(problem: Problem) -> list[str]:
    if problem.n_screened is None:
        return []
    return [
        f"The table is wide, so each search saw only the {problem.n_screened} columns that score "
        "best alone on its training rows. A column that matters only with others can be missed."
    ]


def common_fields(problem: Problem) -> dict[str, Any]:
    """The fields of a `Result` that the problem alone decides."""
    cases = problem.cases
    return {
        "names": cases.table.schema.names,
        "kinds": tuple("nominal" if n else "numeric" for n in cases.table.schema.n_categories),
        "skipped": problem.skipped,
        "rows": cases.n_rows,
        "groups": None if cases.groups is None else int(units(cases).max()) + 1,
        "task": cases.target.task,
    }
