"""Dividing rows. Where there are groups, no group is ever on both sides of a split."""

import numbers
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from deap_fs._errors import InputError, check_count
from deap_fs.tables._cases import Cases
from deap_fs.tables._table import Indices
from deap_fs.tables._time import forward_folds

Split = tuple[Indices, Indices]
"""The training rows and the test rows."""

N_FOLDS, N_TALL_FOLDS, TALL_ROWS = 5, 3, 1000
"""A tall table can spare more of its rows for testing, so fewer folds do."""


def as_seed(random_state: Any) -> int:
    """Turn scikit-learn's `random_state` into a number; None gives a fresh one."""
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**31))
    check_count("random_state", random_state, least=0)
    return int(random_state)


def units(cases: Cases) -> Indices:
    """Number the independent units from 0: the groups or, without groups, the rows."""
    return np.arange(cases.n_rows) if cases.groups is None else pd.factorize(cases.groups)[0]


def random_folds(cases: Cases, n_folds: int, rng: np.random.Generator) -> list[Split]:
    """Deal the units to folds at random, each class in turn, so that the folds are alike.

    Rows in time order get folds that train on the past. There may then be fewer than `n_folds`.
    """
    unit = units(cases)
    if cases.time is not None:
        return forward_folds(cases.time, None if cases.groups is None else unit, n_folds, rng)
    if unit.max() + 1 < n_folds:
        kind = "rows" if cases.groups is None else "groups"
        raise InputError(f"Too few {kind}: {unit.max() + 1}, where at least {n_folds} are needed.")
    order = _shuffled_by_stratum(cases, unit, rng)
    fold_of_unit = np.empty_like(order)
    fold_of_unit[order] = np.arange(len(order)) % n_folds
    fold = fold_of_unit[unit]
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(n_folds)]


def inner_folds(cases: Cases, rng: np.random.Generator, enough: int) -> list[Split]:
    """Give as many folds as it takes to hold out `enough` rows' worth of information."""
    n_folds = N_TALL_FOLDS if cases.n_rows >= TALL_ROWS else N_FOLDS
    if not units(cases).any():  # A single group cannot be held out, so its rows are divided.
        cases = replace(cases, groups=None)
    if cases.time is not None and not np.ptp(cases.time):  # Nor has a single time a past.
        cases = replace(cases, time=None)
    folds = random_folds(cases, min(n_folds, units(cases).max() + 1), rng)
    held_out = (
        np.cumsum([len(test) for _, test in folds]) / cases.n_rows * cases.target.effective_rows
    )
    return folds[: np.searchsorted(held_out, enough) + 1]


def random_halves(cases: Cases, rng: np.random.Generator) -> Split:
    """One random split into halves."""
    return random_folds(cases, 2, rng)[-1]


def subsample(cases: Cases, rows: Indices, most: int, rng: np.random.Generator) -> Indices:
    """Draw at most `most` of these rows, in order, keeping the shares of the classes."""
    if len(rows) <= most:
        return rows
    rows = rng.permutation(rows)
    if (strata := cases.target.strata) is not None:
        rows = rows[np.argsort(pd.factorize(strata[rows])[0], kind="stable")]
    return np.sort(rows[((np.arange(most) + rng.random()) * len(rows) / most).astype(np.intp)])


def list_splits(cases: Cases, cv: Any, random_state: Any = None) -> list[Split]:
    """List `cv` once: None for random halves, or a number, a splitter or pairs of indices."""
    if cv is None:
        return [random_halves(cases, np.random.default_rng(as_seed(random_state)))]
    if isinstance(cv, numbers.Integral) and cases.time is not None:
        check_count("cv", cv, least=2)
        return random_folds(cases, int(cv), np.random.default_rng(0))
    from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, check_cv

    target, groups = cases.target, cases.groups
    classifies = target.strata is not None
    y = target.values if target.n_classes or not classifies else target.strata
    try:
        if isinstance(cv, numbers.Integral) and groups is not None:
            cv = StratifiedGroupKFold(cv) if classifies else GroupKFold(cv)
            groups = units(cases)  # Respelling a group then changes no fold.
        splitter = check_cv(cv, y, classifier=classifies)
        pairs = list(splitter.split(cases.table.values, y, groups))
        rows = np.arange(cases.n_rows)
        splits = [(rows[train], rows[test]) for train, test in pairs]
    except (ValueError, IndexError, TypeError) as error:
        raise InputError(f"cv cannot split these rows: {error}") from error
    if not splits or not all(len(train) and len(test) for train, test in splits):
        raise InputError(
            "cv cannot split these rows: it must give at least one split, each with rows on both "
            "sides."
        )
    if groups is not None and any(np.isin(groups[a], groups[b]).any() for a, b in splits):
        raise InputError(
            "cv puts a group on both sides of a split; use a number or a splitter such as "
            "GroupKFold, or leave groups out."
        )
    return splits


def _shuffled_by_stratum(cases: Cases, unit: Indices, rng: np.random.Generator) -> Indices:
    order = rng.permutation(unit.max() + 1)
    if (strata := cases.target.strata) is None:
        return order
    # A group of several strata counts under that of a random row.
    shuffled = rng.permutation(cases.n_rows)
    _, first = np.unique(unit[shuffled], return_index=True)
    stratum = strata[shuffled[first]]
    return order[np.argsort(stratum[order], kind="stable")]


@dataclass(frozen=True)
class LeaveOut:
    """Every split that holds out one of these units. One matrix of distances can serve them all."""

    units: Indices

    def listed(self) -> list[Split]:
        held_out = (self.units == unit for unit in range(self.units.max() + 1))
        return [(np.flatnonzero(~rows), np.flatnonzero(rows)) for rows in held_out]


Splits = Sequence[Split] | LeaveOut


def list_or_leave_out(cases: Cases, cv: Any, random_state: Any) -> Splits:
    """List the splits, unless one matrix of distances can serve them all."""
    from sklearn.model_selection import LeaveOneGroupOut, LeaveOneOut

    if isinstance(cv, LeaveOneOut) and cases.groups is None:
        return LeaveOut(np.arange(cases.n_rows))
    if isinstance(cv, LeaveOneGroupOut):
        if cases.groups is None or np.ptp(cases.groups) == 0:
            raise InputError("LeaveOneGroupOut needs groups=, with at least two groups.")
        return LeaveOut(units(cases))
    return list_splits(cases, cv, random_state)
