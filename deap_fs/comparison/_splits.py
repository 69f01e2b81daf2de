"""The outer splits of a comparison: which rows a run trains on, and which test its answer."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from deap_fs._errors import InputError, Option
from deap_fs.comparison._design import Design
from deap_fs.study import Problem, looks_ahead
from deap_fs.tables import Cases, Split, list_splits, random_folds, units

_MAX_SHARES = 100


def outer_splits(problem: Problem, design: Design, rng: np.random.Generator) -> list[Split]:
    if problem.splits:
        return list(problem.splits)
    if isinstance(design.outer_cv, int):
        return random_folds(problem.cases, design.outer_cv, rng)
    hold_out = _at_random if problem.cases.time is None else _latest
    return [hold_out(problem.cases, design.test_size, rng)]


def with_given_splits(problem: Problem, splits: Any) -> Problem:
    """Check the user's own splits, and keep them in the problem."""
    cases = replace(problem.cases, groups=problem.given_groups)
    with naming_outer_cv():
        listed = list_splits(cases, splits)
    if any(np.isin(test, train).any() for train, test in listed):
        raise InputError("outer_cv tests on rows that it trains on; keep the two sides apart.")
    if looks_ahead(cases, listed):
        raise InputError("outer_cv trains on rows that are later than those it tests on.")
    return replace(problem, splits=listed)


@contextlib.contextmanager
def naming_outer_cv() -> Iterator[None]:
    """The checks of a splitter call it `cv`, which in a comparison is the inner folds."""
    try:
        yield
    except InputError as error:
        raise InputError(re.sub(r"^cv\b", "outer_cv", str(error))) from error


def _at_random(cases: Cases, share: float, rng: np.random.Generator) -> Split:
    """Deal the rows or groups into many small folds, class by class, and hold out every few."""
    n_folds = min(_MAX_SHARES, int(units(cases).max()) + 1)
    folds = random_folds(cases, n_folds, rng)
    n_held = min(max(round(share * n_folds), 1), n_folds - 1)
    chosen = ((np.arange(n_held) + 0.5) * n_folds / n_held).astype(int)
    test = np.sort(np.concatenate([folds[fold][1] for fold in chosen]))
    return np.setdiff1d(np.arange(cases.n_rows), test), test


def _latest(cases: Cases, share: float, rng: np.random.Generator) -> Split:
    """Hold out the latest rows. With groups, test some groups' future on the others' past."""
    time = np.asarray(cases.time)
    future = time >= max(np.sort(time)[-max(round(share * len(time)), 1)], time.min() + 1)
    train, test = ~future, future
    if cases.groups is not None:
        present = rng.permutation(np.unique(cases.groups[future]))
        held_out = np.isin(cases.groups, present[: max(round(share * len(present)), 1)])
        train, test = train & ~held_out, test & held_out
    if not train.any():
        raise InputError(
            "No other group has rows before those that are held out; leave out ",
            *(Option("groups"), " or ", Option("time"), "."),
        )
    return np.flatnonzero(train), np.flatnonzero(test)
