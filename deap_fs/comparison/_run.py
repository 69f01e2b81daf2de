"""One run of a comparison: one entrant, on one split of one table, with one seed."""

import math
import time
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from deap_fs._errors import InputError
from deap_fs._text import counted
from deap_fs._toolboxes import evaluator_of, make_toolbox
from deap_fs.comparison._design import Design
from deap_fs.comparison._entrants import Entrant
from deap_fs.comparison._records import Recorder, Records, records_of_answer
from deap_fs.comparison._restarts import spend_budget
from deap_fs.comparison._selectors import selected_by
from deap_fs.comparison._table import ComparedTable, Trial
from deap_fs.evaluation import Bits, Entry, Objectives
from deap_fs.fitness import is_scored
from deap_fs.tables import Floats, as_seed
from deap_fs.tasks import Task

RUN_FORMAT = 1
"""Part of a run's key in a checkpoint. Raise it when a field of `RunOutcome` changes meaning."""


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
    `arrivals` has a row for each subset that was ever on the front: the number of its evaluation,
    its error with the penalty and without, and its other objectives.
    Release 2 saved neither those nor the `records`.
    """

    evaluations: int
    seconds: float
    starts: int
    stopped: str
    best: dict[str, Any]
    front: list[dict[str, Any]]
    limits: list[float]
    history: list[list[float]]
    arrivals: Floats | None = None
    records: Records | None = None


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
    fold: int = 0

    @property
    def key(self) -> str:
        key = f"{self.name} {RUN_FORMAT} {self.table} {self.fingerprint} {self.number}"
        return f"{key} {self.fold}" if self.fold else key

    @property
    def split(self) -> tuple[int, int, int]:
        """Runs that have this in common train and test on the same rows."""
        return self.table, self.number, self.fold

    def to_saved(self, result: Any) -> Any:
        """A failure is not kept, so that the next call tries again."""
        return None if isinstance(result, Failure) else super().to_saved(result)

    def run(self, study: Bench) -> RunOutcome | Failure:
        try:
            entrant, design = study.entrants[self.entrant], study.design
            trial = study.tables[self.table].trial(design, self.number, self.fold)
            # Each fold has random numbers of its own.
            seed = as_seed(np.random.default_rng(self.split[1:])) if self.fold else self.number
            return (_search if entrant.searcher else _select)(trial, entrant, design, seed)
        except (Exception, SystemExit) as error:
            told = (
                str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            )
            return Failure(told, traceback.format_exc())


def _search(trial: Trial, entrant: Entrant, design: Design, seed: int) -> RunOutcome:
    searcher, objectives = entrant.searcher, _objectives(trial, design)
    assert searcher is not None
    if len(searcher.objectives) == 1:
        objectives = replace(objectives, names=design.objectives.names)
    # This also loads the compiled code, so that the first run's time is like the others'.
    limits = _limits(trial, design)
    rules, perfect = trial.table.problem.constraints, trial.table.score.perfect
    toolbox = make_toolbox(trial.fitness, False, rules, objectives, None, seed)
    ledger = evaluator_of(toolbox).open_ledger(design.max_evaluations, design.max_seconds)
    recorder = Recorder(evaluator_of(toolbox), entrant.stats)
    started = time.perf_counter()
    starts, stopped = spend_budget(searcher, toolbox, recorder if entrant.takes_stats else None)
    seconds = time.perf_counter() - started
    if ledger.best is None:
        raise InputError(
            "The search gave toolbox.evaluate no subset that is allowed and could be scored."
        )

    def placed(entry: Entry) -> list[float]:
        error = perfect + entry.values[0] - objectives.penalty * entry.size
        return [error, *(entry.values[1:] or [entry.size])]

    points = {
        entry: _point(trial, design, np.frombuffer(entry.genes, np.bool_), placed(entry))
        for entry in {ledger.best, *ledger.front}
    }
    return RunOutcome(
        evaluations=ledger.evaluations,
        seconds=seconds,
        starts=starts,
        stopped=stopped,
        best=points[ledger.best],
        front=[points[entry] for entry in reversed(ledger.front)],
        limits=limits,
        history=[[number, perfect + error] for number, error in ledger.history],
        arrivals=np.array([[n, one.values[0], *placed(one)] for n, one in ledger.arrivals]),
        records=recorder.records(searcher.population_size),
    )


def _select(trial: Trial, entrant: Entrant, design: Design, seed: int) -> RunOutcome:
    """Score the one answer of a selector, or all columns. Neither draws on the budget."""
    problem, fitness, limits = trial.table.problem, trial.fitness, _limits(trial, design)
    mask, started = np.ones(fitness.n_features, bool), time.perf_counter()
    if entrant.selector is not None:
        mask = selected_by(entrant.selector, problem.cases.take(trial.train), seed)
        if not (problem.constraints.unconstrained or problem.constraints.allows(mask)):
            raise InputError(
                f"Its {counted(int(mask.sum()), 'column')} break the comparison's constraints; "
                "set the same limits on the selector."
            )
    seconds, perfect = time.perf_counter() - started, trial.table.score.perfect
    measures = [trial.guess_error - perfect, *[1.0] * len(fitness.measure_names)]  # One leaf.
    if mask.any():
        measures = fitness.measure_masks(mask[None])[0].tolist()
    error = perfect + measures[0] if is_scored(measures[0]) else math.nan
    point = _point(trial, design, mask, [error, *_other_values(trial, design, mask, measures)])
    values = [measures[0] + design.objectives.penalty * point["size"]]
    values += [point[name] for name in design.objectives.names[1:]]
    records = records_of_answer(mask, tuple(values), entrant.stats)
    return RunOutcome(0, seconds, 1, "finished", point, [point], limits, [], None, records)


def _point(trial: Trial, design: Design, mask: Bits, values: Sequence[float]) -> dict[str, Any]:
    """`values` are the training error and the front's other objectives."""
    columns = np.flatnonzero(mask)
    return {
        "train_error": values[0],
        "test_error": float(trial.test_error(columns)),
        **dict(zip(design.front_objectives[1:], values[1:], strict=True)),
        "size": len(columns),
        "features": [trial.fitness.feature_names[column] for column in columns],
    }


def _objectives(trial: Trial, design: Design) -> Objectives:
    """Give those of the front. A user's function gets a mask with the skipped columns in it."""

    def widened(function: Callable[[Bits], Any]) -> Callable[[Bits], Any]:
        return lambda mask: function(trial.table.problem.over_all_columns(mask, False))

    functions = tuple((name, widened(function)) for name, function in design.objectives.functions)
    return replace(design.objectives, names=design.front_objectives, functions=functions)


def _other_values(trial: Trial, design: Design, mask: Bits, measures: list[float]) -> list[float]:
    others = _objectives(trial, design).beside_error(trial.fitness, trial.table.problem.constraints)
    return [objective(measures, mask.tobytes()) for objective in others]


def _limits(trial: Trial, design: Design) -> list[float]:
    """Give the constant guess's error, and the other objectives with all the columns."""
    every, measures = np.ones(trial.fitness.n_features, bool), []
    if trial.table.learner.built_in:
        measures = trial.fitness.measure_masks(every[None])[0].tolist()
    limits = [trial.guess_error, *_other_values(trial, design, every, measures)]
    return [float(limit) or 1.0 for limit in limits]
