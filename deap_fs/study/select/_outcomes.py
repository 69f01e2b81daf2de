"""Several outcomes: each has a study of its own rows, and all share their folds and one subset."""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from deap_fs._errors import InputError, Option, about
from deap_fs._text import shown
from deap_fs.doubts import outcome_doubts
from deap_fs.scoring import read_target
from deap_fs.study._memory import check_memory
from deap_fs.study._notes import why_no_audit
from deap_fs.study._problem import Problem
from deap_fs.study._results import Selection
from deap_fs.study._searches import check_searchable
from deap_fs.study._study import Study
from deap_fs.study.select._merge import merge_outcomes
from deap_fs.study.select._recipe import SelectRecipe
from deap_fs.study.select._runs import propose
from deap_fs.study.select._workflow import explain
from deap_fs.study.select.curve._chooser import choose_on_curve
from deap_fs.study.select.curve._rows import curve_folds
from deap_fs.tables import Cases, Folds, Indices, Split, as_cases, list_splits, random_folds
from deap_fs.targets import Classes, Survival, Target, as_survival, turns_events_round
from deap_fs.tasks import Resources, open_workers

MAX_OUTCOMES = 50
"""Each outcome costs about one study, and all of them are held in memory at once."""

Prepare = Callable[[Cases, Indices, list[Split] | None], tuple[Problem, SelectRecipe]]
"""From an outcome's cases, their places among all rows, and the user's splits of them."""


@dataclass(frozen=True)
class Outcomes:
    """`cells` has a column for each outcome or, for survival, a duration and an event.

    `task` is for the outcomes that are held as numbers, and `positive` for those that have it.
    """

    cells: Mapping[str, pd.DataFrame]
    task: str | None = None
    scoring: Any = None
    positive: Any = None

    def read(self, everyone: Cases) -> dict[str, tuple[Cases, Indices]]:
        """Give each outcome's cases, and their places among all the rows."""
        if len(self.cells) > MAX_OUTCOMES:
            raise InputError(f"There are {len(self.cells)} outcomes; the limit is {MAX_OUTCOMES}.")
        found, takers = {}, []
        for name, cells in self.cells.items():
            with _naming(name):
                if not len(rows := np.flatnonzero(cells.notna().all(axis=1))):
                    raise InputError("No row has a value.")
                try:
                    target = self._target(cells.iloc[rows], self.positive)
                    takers.append(name)
                except InputError:
                    target = self._target(cells.iloc[rows], None)
                own = everyone.take(rows)
                cases = as_cases(own.table, target, own.groups, None, own.target.weights, own.time)
                found[name] = cases, rows
        if self.positive is not None:
            self._check_positive(takers)
        return found

    def _check_positive(self, takers: list[str]) -> None:
        """`takers` have the label. One that is meant for another must not turn an event round."""
        if not takers:
            fault = f" is {self.positive!r}, but no outcome of two classes has that label."
            raise InputError(Option("pos_label"), fault)
        for name in takers if takers[1:] else ():
            if (cells := self.cells[name].dropna()).shape[1] == 2 and turns_events_round(
                cells.iloc[:, 1], self.positive
            ):
                fault = (
                    f" is {self.positive!r}, a label that several outcomes have, but in "
                    f"{shown(name)} it usually marks a censored row. Write its events as words."
                )
                raise InputError(Option("pos_label"), fault)

    def _target(self, cells: pd.DataFrame, positive: Any) -> Target:
        if cells.shape[1] == 2:
            return as_survival(cells.iloc[:, 0], cells.iloc[:, 1], positive)
        y = cells.iloc[:, 0].infer_objects()
        task = self.task if y.dtype.kind in "fiu" and self.task != Survival.task else None
        return read_target(y, task, self.scoring, positive)


def select_for_several(
    everyone: Cases,
    outcomes: Outcomes,
    prepare: Prepare,
    resources: Resources,
    random_state: Any,
    cv: Any = None,
) -> tuple[Problem, Selection]:
    """Give the first outcome's problem, and the answer. The target of `everyone` is not read."""
    read = outcomes.read(everyone)
    everyone = replace(everyone, target=_strata(everyone.n_rows, list(read.values())))
    given = None if cv is None else list_splits(everyone, cv)
    asked: dict[str, tuple[Problem, SelectRecipe]] = {}
    for name, (cases, rows) in read.items():
        with _naming(name):
            asked[name] = problem, recipe = prepare(cases, rows, given and _among(rows, given))
            _check(problem, recipe, resources)
    first, recipe = next(iter(asked.values()))
    n_folds = len(given) if given else max(one.n_folds(p.cases) for p, one in asked.values())

    def identity() -> dict[str, Any]:
        each = {name: p.identity() | one.identity(n_folds) for name, (p, one) in asked.items()}
        own = {f"{key} of {name}": one for name, of in each.items() for key, one in of.items()}
        return {"outcomes": list(asked), "preset": recipe.preset.name, "positive": "each", **own}

    workload = recipe.workload(first, n_folds)
    with open_workers(resources, workload, random_state, identity) as workers:
        splits = given or random_folds(everyone, n_folds, np.random.default_rng([workers.seed, 0]))
        proposed = []
        for number, (name, (problem, recipe)) in enumerate(asked.items()):
            with _naming(name):
                rows = read[name][1] if problem.rows is None else read[name][1][problem.rows]
                own = _among(rows, splits)
                folds = Folds.draw(problem.cases, workers.seed, own, recipe.max_model_rows)
                study = Study(
                    problem, replace(folds, counts=problem.counts), recipe.prepared(folds)
                )
                proposed.append(propose(study, workers.branch(f"outcome {number}", study)))
        if len({curve_folds(one.study).n_folds for one in proposed}) > 1:
            raise InputError("These outcomes need more splits; raise ", Option("n_runs"), " or cv.")
        each = dict(zip(asked, map(explain, proposed, choose_on_curve(proposed)), strict=True))
    places = {name: rows for name, (_, rows) in read.items()}
    return first, merge_outcomes(each, places, outcome_doubts(outcomes.cells))


def _check(problem: Problem, recipe: SelectRecipe, resources: Resources) -> None:
    if recipe.judging is None:
        fault = f" is {recipe.preset.name!r}, but only 'guided' takes several outcomes."
        raise InputError(Option("preset"), fault)
    if obstacle := why_no_audit(problem.cases, recipe.n_folds(problem.cases)):
        raise InputError(f"There can be no audit: {obstacle}. Study it on its own.")
    check_searchable(problem, recipe.searcher, recipe.preset.screens)
    check_memory(problem.cases, resources.local_workers, recipe.max_model_rows)


def _strata(n_rows: int, outcomes: Sequence[tuple[Cases, Indices]]) -> Classes:
    """Rows that agree in every outcome's stratum, or in lacking it, are dealt to folds in turn."""
    codes = np.full((n_rows, len(outcomes)), -1)
    for own, (cases, rows) in zip(codes.T, outcomes, strict=True):
        own[rows] = 0 if cases.target.strata is None else cases.target.strata
    strata = np.unique(codes, axis=0, return_inverse=True)[1].ravel()
    labels = np.arange(strata.max() + 1)
    return Classes(strata, labels, tuple(labels.tolist()))


def _among(rows: Indices, splits: Sequence[Split]) -> list[Split]:
    """Give the splits of all the rows as splits of these."""
    own = [(np.flatnonzero(np.isin(rows, a)), np.flatnonzero(np.isin(rows, b))) for a, b in splits]
    if not all(len(train) and len(test) for train, test in own):
        raise InputError("One side of a split has no row with a value. Study it on its own.")
    return own


def _naming(outcome: str) -> contextlib.AbstractContextManager[None]:
    return about(f"For the outcome {shown(outcome)}")
