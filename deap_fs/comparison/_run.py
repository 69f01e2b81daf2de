"""One run of a comparison: one search, on one table, with one seed."""

import time
import traceback
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from deap_fs._errors import InputError
from deap_fs._toolboxes import evaluator_of, make_toolbox
from deap_fs.comparison._design import Design
from deap_fs.comparison._entrants import Entrant
from deap_fs.comparison._restarts import spend_budget
from deap_fs.comparison._table import ComparedTable, Trial
from deap_fs.evaluation import Entry
from deap_fs.study import Searcher
from deap_fs.tasks import Task

RUN_FORMAT = 1
"""Part of a run's key in a checkpoint. Raise it when the fields of `RunOutcome` change."""


@dataclass(frozen=True)
class Bench:
    """What every run is given."""

    tables: Sequence[ComparedTable]
    entrants: Sequence[Entrant]
    design: Design


@dataclass(frozen=True)
class RunOutcome:
    """`best` and each point of `front` hold the errors, the other objectives and the features.

    `limits` has the value of each objective by which the hypervolume scales it.
    """

    evaluations: int
    seconds: float
    starts: int
    stopped: str
    best: dict[str, Any]
    front: list[dict[str, Any]]
    limits: list[float]
    history: list[list[float]]


@dataclass(frozen=True)
class Failure:
    error: str
    traceback: str


@dataclass(frozen=True)
class RunSearch(Task[RunOutcome | Failure]):
    """`number` is the seed. `table` and `entrant` are positions in the bench."""

    name, returns = "compare", RunOutcome
    table: int
    entrant: int
    fingerprint: str

    @property
    def key(self) -> str:
        return f"{self.name} {RUN_FORMAT} {self.table} {self.fingerprint} {self.number}"

    def to_saved(self, result: Any) -> Any:
        """A failure is not kept, so that the next call tries again."""
        return None if isinstance(result, Failure) else super().to_saved(result)

    def run(self, study: Bench) -> RunOutcome | Failure:
        try:
            trial = study.tables[self.table].split(study.design, self.number)
            return _search(trial, study.entrants[self.entrant].searcher, study.design, self.number)
        except (Exception, SystemExit) as error:
            told = (
                str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            )
            return Failure(told, traceback.format_exc())


def _search(trial: Trial, searcher: Searcher, design: Design, seed: int) -> RunOutcome:
    objectives, rules = design.objectives, trial.table.problem.constraints
    if len(searcher.objectives) > 1:
        objectives = replace(objectives, names=design.front_objectives)
    # This also loads the compiled code, so that the first run's time is like the others'.
    limits = _limits(trial, design)
    toolbox = make_toolbox(trial.fitness, False, rules, objectives, None, seed)
    ledger = evaluator_of(toolbox).open_ledger(design.max_evaluations, design.max_seconds)
    started = time.perf_counter()
    starts, stopped = spend_budget(searcher, toolbox)
    seconds = time.perf_counter() - started
    if ledger.best is None:
        raise InputError(
            "The search gave toolbox.evaluate no subset that is allowed and could be scored."
        )
    points = {entry: _point(trial, design, entry) for entry in {ledger.best, *ledger.front}}
    perfect = trial.table.score.perfect
    return RunOutcome(
        evaluations=ledger.evaluations,
        seconds=seconds,
        starts=starts,
        stopped=stopped,
        best=points[ledger.best],
        front=[points[entry] for entry in reversed(ledger.front)],
        limits=limits,
        history=[[number, perfect + error] for number, error in ledger.history],
    )


def _point(trial: Trial, design: Design, entry: Entry) -> dict[str, Any]:
    columns = np.flatnonzero(np.frombuffer(entry.genes, np.bool_))
    penalty = design.objectives.penalty * entry.size
    return {
        "train_error": trial.table.score.perfect + entry.values[0] - penalty,
        "test_error": float(trial.test_error(columns)),
        **dict(zip(design.objectives.names[1:], entry.values[1:], strict=False)),
        "size": entry.size,
        "features": [trial.fitness.feature_names[column] for column in columns],
    }


def _limits(trial: Trial, design: Design) -> list[float]:
    """Give the constant guess's error, and the other objectives with all the columns."""
    fitness = trial.fitness
    limits = {
        "size": fitness.n_features,
        "cost": trial.table.problem.constraints.costs.sum(),
    }
    if trial.table.learner.built_in:
        measures = fitness.measure_masks(np.ones((1, fitness.n_features), bool))[0]
        limits |= dict(zip(fitness.measure_names, measures, strict=False))
    limits["error"] = trial.guess_error
    return [float(limits[name]) or 1.0 for name in design.front_objectives]
