"""From the user's cases to a problem: the rows and columns that are used, and the doubts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from deap_fs._errors import InputError, Option
from deap_fs._text import and_more, counted
from deap_fs.doubts import find_doubts
from deap_fs.evaluation import check_possible, column_positions, make_constraints, make_panels
from deap_fs.study._positive import with_older_class
from deap_fs.study._problem import Problem, looks_ahead
from deap_fs.tables import (
    Cases,
    Table,
    check_categories,
    check_learnable,
    find_copies,
    list_splits,
    quantity_doubt,
    units,
    useless_columns,
    useless_in_release_1,
)
from deap_fs.tasks import recorded_settings

MIN_STUDY_ROWS = 8

MAX_CLASSES = 1000

_MAX_NAMED = 10

# The variance of squared errors holds the target's fourth power.
_WIDEST_TARGET = 1e60


def make_problem(
    cases: Cases,
    rules: Mapping[str, Any],
    skip: bool = True,
    *,
    adjust: Any = None,
    doubts: Sequence[str] = (),
    scoring: Any = None,
    older_class: bool = True,
    whole: Table | None = None,
) -> Problem:
    """Leave out the useless columns that no constraint needs, and check that the rest will do.

    Recipes and folders that are older than the rule of the rarer class keep their `older_class`.
    Outcomes that have some rows of a `whole` table all skip the columns that are useless in it.
    """
    _check_rows(cases)
    cases, of_class = with_older_class(cases, scoring) if older_class else (cases, [])
    doubts = [*doubts, *of_class, *cases.target.doubts()]
    reasons = useless_columns(whole or cases.table) if skip else {}
    problem = _without_columns(cases, rules, reasons, adjust)
    if skip:
        check_categories(problem.cases.table)
    return replace(problem, doubts=list(filter(None, [*doubts, quantity_doubt(cases.target)])))


def with_panels(problem: Problem, panels: Any, prices: Any) -> Problem:
    """Add the user's panels and their prices, if there are any."""
    if panels is None and prices is None:
        return problem
    found = make_panels(problem.names, panels, prices).take(problem.columns)
    names = problem.cases.table.schema.names
    free = [names[column] for column in np.flatnonzero(~found.holds.any(axis=0))]
    listed = ", ".join(free[:_MAX_NAMED]) + and_more(len(free), _MAX_NAMED)
    notes = [f"In no panel, and so taken to be free: {listed}."] * bool(free)
    return replace(problem, panels=found, notes=[*problem.notes, *notes])


def check_for_study(
    problem: Problem, cases: Cases, audits: bool, checkpoint: Any = None, cv: Any = None
) -> Problem:
    """Add the doubts about `cases`, from which `problem` was made, and the user's own splits.

    For an audit, a row that copies an earlier one is left out, and so is a row of weight 0.
    """
    if cv is not None:
        problem = _with_splits(problem, cv, audits)
        cases = replace(cases, time=problem.cases.time)
    problem = replace(problem, doubts=[*problem.doubts, *find_doubts(cases)])
    checked = _without_idle_rows(problem, audits)
    recorded = recorded_settings(checkpoint).get("data")
    if recorded is None or recorded == checked.identity()["data"]:
        return checked
    older = _as_in_release_1(problem, cases)
    return older if recorded == older.identity()["data"] else checked


def _check_rows(cases: Cases) -> None:
    if cases.n_rows < MIN_STUDY_ROWS:
        raise InputError(
            f"Too few rows: {cases.n_rows} sample(s) with a target, where {MIN_STUDY_ROWS} are "
            "needed."
        )
    check_learnable(cases.target)
    _check_classes(cases)
    _check_range(cases)
    if units(cases).max() == 0:
        raise InputError("All rows are in one group, so none can be held out; two are needed.")
    if cases.time is not None and not np.ptp(cases.time):
        raise InputError(
            Option("time"), " is the same in every row, so there is no past to train on."
        )


def _without_columns(
    cases: Cases, rules: Mapping[str, Any], reasons: dict[int, str], adjust: Any
) -> Problem:
    names = cases.table.schema.names
    position = {name: column for column, name in enumerate(names)}
    covariates, fixed = (
        [] if columns is None else column_positions(option, columns, position)
        for option, columns in (("adjust", adjust), ("fixed_features", rules.get("fixed_features")))
    )
    always = [names[column] for column in fixed + covariates]
    constraints = make_constraints(names, **{**rules, "fixed_features": always})
    useless = np.isin(np.arange(len(names)), list(reasons))
    kept = constraints.whole_blocks(constraints.fixed | ~useless)
    skipped = {names[column]: why for column, why in reasons.items() if not kept[column]}
    columns = np.flatnonzero(kept)
    if not len(columns):
        raise InputError(
            f"No usable column: each is constant, empty or an identifier ({names[0]!r} has "
            f"{reasons[0]})."
        )
    if len(set(covariates)) == len(columns):
        raise InputError(Option("adjust"), " names every usable column, so none is left to test.")
    if skipped:
        cases, constraints = cases.take(columns=columns), constraints.take(columns)
        check_possible(constraints)
    adjusted = tuple(np.searchsorted(columns, sorted(set(covariates))).tolist())
    return Problem(
        _without_lone_groups(cases),
        names,
        columns,
        skipped,
        constraints,
        cases.groups,
        adjusted,
        rules=rules,
    )


def _without_lone_groups(cases: Cases) -> Cases:
    return replace(cases, groups=None) if units(cases).max() + 1 == cases.n_rows else cases


def _with_splits(problem: Problem, cv: Any, audits: bool) -> Problem:
    if not audits:
        raise InputError(Option("cv"), " gives the splits of the audit, and this preset has none.")
    cases, notes = problem.cases, []
    splits = list_splits(replace(cases, groups=problem.given_groups), cv)
    if any(np.isin(test, train).any() for train, test in splits):
        raise InputError(
            Option("cv"), " tests on rows that it trains on; keep the two sides apart."
        )
    if looks_ahead(cases, splits):
        raise InputError(
            Option("cv"),
            " trains on rows that are later than those it tests on, which flatters a series; "
            "leave it out, or give splits that train on the past.",
        )
    if (
        cases.time is None
        and cases.groups is None
        and all(train.max() < test.min() for train, test in splits)
    ):
        cases = replace(cases, time=np.arange(cases.n_rows))
        notes.append(
            "Every split of cv tests on later rows than it trains on, so the rows were taken to "
            "be in time order."
        )
    elif cases.time is None and cases.groups is None:
        notes.append(
            "The estimate comes from your splits. The p-values and intervals cannot tell why you "
            "chose them, and take the rows for independent; if they are not, give groups= or "
            "time= too."
        )
    return replace(problem, cases=cases, splits=splits, notes=[*problem.notes, *notes])


def _without_idle_rows(problem: Problem, audits: bool) -> Problem:
    cases, notes = problem.cases, []
    weights = np.ones(cases.n_rows) if cases.target.weights is None else cases.target.weights
    rows = np.flatnonzero(weights)
    if len(rows) < cases.n_rows:
        notes.append(f"Left out: {counted(cases.n_rows - len(rows), 'row')} with a weight of 0.")
        cases = cases.take(rows)
    # An identifier that an estimator keeps would hide the copies.
    telling = np.setdiff1d(np.arange(cases.n_features), list(useless_columns(cases.table)))
    first = find_copies(cases.take(columns=telling)) if audits and len(telling) else None
    counts = None
    if first is not None:
        distinct, counts = np.unique(first, return_counts=True)
        notes.append(
            f"Copied rows: {len(rows) - len(distinct):,} of the {len(rows):,} repeat an earlier "
            "row, target and all. Each counted once in the models and the tests, so no copy was "
            "on both sides of a split. The held-out score counts a row as often as it occurs."
        )
        rows = rows[distinct]
    if len(rows) == problem.cases.n_rows:
        return problem
    cases = problem.cases.take(rows)
    _check_rows(cases)
    splits = [
        tuple(np.flatnonzero(np.isin(rows, side)) for side in split) for split in problem.splits
    ]
    return replace(
        problem,
        cases=_without_lone_groups(cases),
        splits=[(train, test) for train, test in splits if len(train) and len(test)],
        notes=[*problem.notes, *notes],
        whole=problem.cases,
        rows=rows,
        counts=counts,
    )


def _as_in_release_1(problem: Problem, cases: Cases) -> Problem:
    """Release 1 kept copied rows and hourly dates, and skipped tick boxes. Its runs go on so."""
    doubt = (
        "This folder was begun before copied rows, tick boxes and dates were checked, and it was "
        "finished in the same way. For the corrected answer, choose another folder."
    )
    cases = replace(cases, target=problem.cases.target)
    older = _without_columns(cases, problem.rules, useless_in_release_1(cases.table), None)
    return replace(older, doubts=[*problem.doubts, doubt])


def _check_classes(cases: Cases) -> None:
    n_classes = cases.target.n_classes
    if n_classes > MAX_CLASSES or n_classes > max(2, 0.9 * cases.n_rows):
        limit = f" (the limit is {MAX_CLASSES:,})" if n_classes > MAX_CLASSES else ""
        raise InputError(
            f"The target has {n_classes:,} classes in {cases.n_rows:,} rows, too many to learn"
            f"{limit}; choose another target or, for a quantity, set ",
            Option("task"),
            " to regression.",
        )


def _check_range(cases: Cases) -> None:
    span = np.ptp(cases.target.values)
    if not 1 / _WIDEST_TARGET <= span <= _WIDEST_TARGET:
        raise InputError(
            f"The target spans {span:.3g}, too {'much' if span > 1 else 'little'} to compute its "
            "errors; rescale it."
        )
