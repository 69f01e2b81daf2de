"""The settings of `select`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from deap_fs._errors import check_range
from deap_fs.evaluation import MAX_PENALTY
from deap_fs.learners import Learner
from deap_fs.scoring import Score
from deap_fs.study._preset import Preset
from deap_fs.study._problem import Problem
from deap_fs.study._searches import Searcher, check_runs
from deap_fs.study._study import Recipe
from deap_fs.study.select._judges import Judging
from deap_fs.tables import N_FOLDS, TALL_ROWS, Cases, Folds, Indices
from deap_fs.tasks import Workload


@dataclass(frozen=True)
class SelectRecipe(Recipe):
    """None stands for the preset's own number of runs and penalty for a column.

    `learner` and `searcher` do the runs. If there is an `additive` learner, it takes a share of
    them. `score` is the metric of the estimate. `warnings` are about the settings. `size` is
    the number of columns to keep, with the covariates. Without `audits`, there is only the subset.
    """

    learner: Learner
    searcher: Searcher
    preset: Preset
    score: Score
    runs: int | None = None
    penalty: float | None = None
    judging: Judging | None = None
    additive: Learner | None = None
    warnings: Sequence[str] = ()
    size: int | None = None
    audits: bool = True

    unchecked = (
        "The search was only repeated on random halves, so every verdict is ambiguous and the "
        "subset is unchecked."
    )

    def __post_init__(self) -> None:
        if self.runs is not None:
            check_runs(self.runs)
        if self.penalty is not None:
            check_range("penalty", self.penalty, 0, MAX_PENALTY)

    @property
    def n_runs(self) -> int:
        descends = self.searcher.search == "bitwise"
        return int(self.runs or (self.preset.n_descents if descends else self.preset.n_other_runs))

    @property
    def max_model_rows(self) -> int | None:
        return (self.judging and self.judging.max_rows) or self.preset.max_model_rows

    def n_folds(self, cases: Cases) -> int:
        n_folds = self.preset.n_tall_folds if cases.n_rows >= TALL_ROWS else N_FOLDS
        return min(n_folds, self.n_runs) if self.preset.audits else 0

    def penalty_on(self, rows: Indices) -> float:
        """Give the penalty for each column, in a search on these rows."""
        if self.penalty is not None:
            return self.penalty
        return self.preset.penalty_share * self.learner.guess_error(rows)

    def settings(self) -> dict[str, Any]:
        own = {"preset": self.preset.name, "runs": self.n_runs, "penalty": self.penalty}
        judging = self.judging.settings() if self.judging else {}
        shared: dict[str, Any] = {"additive_runs": True} if self.additive else {}
        shared |= {} if self.size is None else {"size": self.size}
        shared |= {} if self.audits else {"audit": False}
        return {**self.searcher.settings(), **self.learner.settings(), **own, **shared, **judging}

    def identity(self, n_folds: int) -> dict[str, Any]:
        return self.settings()

    def workload(self, problem: Problem, n_folds: int) -> Workload:
        width = (self.preset.screens and problem.n_screened) or problem.cases.n_features
        pairs = min(problem.cases.n_rows * (0.8 if n_folds else 1), self.preset.max_rows) ** 2 / 4
        return Workload(
            (self.judging is None or self.judging.compiled)
            and self.learner.compiled
            and isinstance(self.searcher.search, str),
            pairs=max(pairs, problem.cases.table.values.size if self.judging else 0),
            evaluations=self.searcher.evaluations(width) * self.n_runs if self.n_runs > 1 else 0,
        )

    def prepared(self, folds: Folds) -> Self:
        return replace(
            self, learner=self.learner.prepared(folds.rng("sigma", 0), self.preset.max_rows)
        )
