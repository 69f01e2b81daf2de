"""The skeleton that `select`, `weigh` and `index` share: workers, folds and common warnings."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Generic, Protocol, Self, TypeVar

from deap_fs.study._memory import check_memory
from deap_fs.study._notes import rare_class_warnings, why_no_audit
from deap_fs.study._problem import Problem
from deap_fs.tables import N_FOLDS, Cases, Folds, units
from deap_fs.tasks import Resources, Workers, Workload, open_workers


class Recipe(Protocol):
    """A workflow's settings, checked."""

    unchecked: ClassVar[str]
    """What the lack of an audit means for the answer."""

    def n_folds(self, cases: Cases) -> int:
        """The number of audit folds, if the rows allow an audit."""
        return N_FOLDS

    @property
    def max_model_rows(self) -> int | None:
        """The most rows that a fold's model is fitted or scored on, if not the usual limits."""
        return None

    def settings(self) -> dict[str, Any]:
        """Describe all that shapes the answer, in plain values."""

    def identity(self, n_folds: int) -> dict[str, Any]:
        """Give the settings by which a checkpoint knows its own run."""
        return {**self.settings(), "folds": n_folds}

    def workload(self, problem: Problem, n_folds: int) -> Workload: ...

    def prepared(self, folds: Folds) -> Self:
        """Settle, or check, whatever needs the folds and is shared by all tasks."""
        return self


R = TypeVar("R", bound=Recipe)


@dataclass(frozen=True)
class Study(Generic[R]):
    """What every task is given. `obstacle` says why an audit that was asked for cannot be done."""

    problem: Problem
    folds: Folds
    recipe: R
    obstacle: str | None = None
    # Work that tasks in one process may share. No result may depend on what is here.
    kept: dict[Any, Any] = field(default_factory=dict, init=False, compare=False, repr=False)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "kept": {}}

    def common_fields(self, warnings: list[str], notes: list[str]) -> dict[str, Any]:
        """Give the fields that every `Result` has, with a workflow's own warnings and notes."""
        cases = self.problem.whole or self.problem.cases
        schema = cases.table.schema
        if self.obstacle:
            warnings = [f"There was no audit: {self.obstacle}. {self.recipe.unchecked}", *warnings]
        return {
            "names": schema.names,
            "kinds": tuple("nominal" if n else "numeric" for n in schema.n_categories),
            "skipped": self.problem.skipped,
            "rows": cases.n_rows,
            "groups": None if cases.groups is None else int(units(cases).max()) + 1,
            "task": cases.target.task,
            "description": cases.target.description,
            "positive": cases.target.positive_label,
            "method": {
                **self.recipe.settings(),
                "folds": self.folds.n_folds,
                "seed": self.folds.seed,
            },
            "warnings": [*self.problem.doubts, *warnings, *rare_class_warnings(self.problem.cases)],
            "notes": [*self.problem.notes, *notes],
            "copies": self.problem.n_copies,
            "in_time_order": cases.time is not None,
            "rows_weighted": cases.target.weights is not None,
        }


@contextlib.contextmanager
def open_study(
    problem: Problem, recipe: R, resources: Resources, random_state: Any
) -> Iterator[tuple[Study[R], Workers]]:
    """Check that the study can run, open its checkpoint and workers, and draw its folds."""
    wanted = recipe.n_folds(problem.cases)
    wanted = len(problem.splits) if problem.splits and wanted else wanted
    obstacle = why_no_audit(problem.cases, recipe.n_folds(problem.cases)) if wanted else None
    n_folds = 0 if obstacle else wanted
    check_memory(problem.cases, resources.local_workers, recipe.max_model_rows)

    def identity() -> dict[str, Any]:
        return {**problem.identity(), **recipe.identity(n_folds)}

    workload = recipe.workload(problem, n_folds)
    with open_workers(resources, workload, random_state, identity) as workers:
        folds = Folds.draw(
            problem.cases,
            workers.seed,
            (n_folds and problem.splits) or n_folds,
            recipe.max_model_rows,
        )
        study = Study(
            problem, replace(folds, counts=problem.counts), recipe.prepared(folds), obstacle
        )
        workers.start(study)
        yield study, workers
