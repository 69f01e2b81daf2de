"""The outer folds of a study, and which rows each of its steps may see."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from deap_fs.tables._cases import Cases, Target
from deap_fs.tables._splits import Split, random_folds, subsample, units
from deap_fs.tables._table import Indices

MAX_TRAINING_ROWS = 10_000

MAX_HELD_OUT_ROWS = 2000

_NO_COLUMNS = np.arange(0)


@dataclass(frozen=True)
class Folds:
    """A study does the same work in each *part*: in every audit fold, and last on all the rows.

    Part `k` trains on `parts[k][0]` and holds out `parts[k][1]`, which is empty for the last.
    If copied rows were left out of `cases`, `counts` says how often each row was given.
    """

    cases: Cases
    seed: int
    parts: list[Split]
    max_training_rows: int = MAX_TRAINING_ROWS
    counts: Indices | None = None

    @classmethod
    def draw(
        cls, cases: Cases, seed: int, splits: int | Sequence[Split], max_rows: int | None = None
    ) -> "Folds":
        """`splits` is a number of folds, or the user's own splits.

        With `max_rows`, that limit holds for the training and the held-out rows alike.
        """
        rng = np.random.default_rng([seed, 0])
        if isinstance(splits, int):
            splits = random_folds(cases, splits, rng) if splits else []
        parts = [
            (train, subsample(cases, test, max_rows or MAX_HELD_OUT_ROWS, rng))
            for train, test in splits
        ]
        every = np.arange(cases.n_rows)
        return cls(cases, seed, [*parts, (every, every[:0])], max_rows or MAX_TRAINING_ROWS)

    @property
    def n_folds(self) -> int:
        return len(self.parts) - 1

    @property
    def numbers(self) -> range:
        """The number of every part."""
        return range(len(self.parts))

    def rng(self, step: str, number: int) -> np.random.Generator:
        """Each task has random numbers of its own, so none depends on where or when another ran."""
        return np.random.default_rng([self.seed, number, *step.encode()])

    def resample(
        self, part: int, max_rows: int, n_folds: int, rng: np.random.Generator
    ) -> tuple[Indices, list[Split]]:
        """Draw rows from a part's training side, and random folds of them."""
        train = self.parts[part][0]
        rows = subsample(self.cases, train, max_rows, rng)
        if self.cases.groups is not None and np.ptp(self.cases.groups[rows]) == 0:
            other = train[self.cases.groups[train] != self.cases.groups[rows[0]]]
            rows = np.union1d(rows, other[:1])
        cases = self.cases.take(rows, _NO_COLUMNS)
        if cases.time is not None and not np.ptp(cases.time):  # A single time has no past.
            cases = replace(cases, time=None)
        return rows, random_folds(cases, min(n_folds, units(cases).max() + 1), rng)

    def training_rows(self, part: int) -> Indices:
        rng = self.rng("train", part)
        return subsample(self.cases, self.parts[part][0], self.max_training_rows, rng)

    def target_of(self, rows: Indices) -> tuple[Target, Indices]:
        """The target of these rows, and their units counted from 0."""
        groups = self.cases.groups
        unit, _ = pd.factorize(rows if groups is None else groups[rows])
        return self.cases.target.take(rows), unit

    @property
    def held_out_rows(self) -> Indices:
        """Every fold's held-out rows, fold after fold."""
        return np.concatenate([test for _, test in self.parts])

    def held_out(self) -> tuple[Target, Indices]:
        """Give their target and units. A row weighs as much as all its copies."""
        target, unit = self.target_of(rows := self.held_out_rows)
        if self.counts is not None:
            weights = self.counts[rows] * (1.0 if target.weights is None else target.weights)
            target = replace(target, weights=weights.astype(float))
        return target, unit
